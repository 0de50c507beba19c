package eval

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/limit"
)

// To reach the limits on a batch would take seconds and gigabytes. So an evaluator that is about to
// use much memory first surveys the steps that it has left: it tries them on a sample of its
// rows, which in a lambda are elements, and stops each before it has made anything large.

// reviewBytes is more than a paced batch may use, so ordinary queries never come here.
const reviewBytes = 2 * vec.BatchBytes

// A progress is how far an evaluator has come with its batch.
type progress struct {
	current, until int // the step in hand, and the end of those that all the rows will reach
	surveyed       int // the step after the one that the last survey started from
	// Readings of [vec.Arena.Used].
	usedBefore, usedBeforeStep, reviewAt int64
}

func newProgress(a *vec.Arena) progress {
	return progress{usedBefore: a.Used(), reviewAt: a.Used() + reviewBytes}
}

// Review implements [vec.Reviewer].
func (e *Evaluator) Review(used int64) (next int64, err error) {
	if e.outer != nil {
		if _, err := e.outer.Review(used); err != nil {
			return 0, err
		}
	}
	if used <= e.reviewAt {
		return e.reviewAt, nil
	}
	e.reviewAt = used + max(reviewBytes, (used-e.usedBefore)/2)
	err = e.foreseeGrowth(e.calls[e.current], used-e.usedBeforeStep)
	if err == nil && e.surveyed <= e.current && e.mayPassLimits() {
		e.surveyed = e.current + 1
		err = e.survey(used - e.usedBeforeStep)
	}
	return e.reviewAt, err
}

// mayPassLimits leaves out the batches that have too few values for that, however large each is.
func (e *Evaluator) mayPassLimits() bool {
	calls := lo.CountBy(e.program.steps[e.current:e.until], func(st step) bool {
		return st.call != nil && !vec.LayoutOf(st.call.Type()).IsFixed()
	})
	rows := int64(e.batch.Len)
	return rows*vec.MaxValueBytes > vec.MaxBatchBytes || rows*int64(calls)*vec.MaxValueBytes > e.room()
}

// A stepSample has the yields of one step for the rows that were tried.
type stepSample struct{ bytes, text, elements sample }

// survey refuses the rest of the steps, if they would pass a limit. The one in hand has asked for so many bytes.
func (e *Evaluator) survey(asked int64) error {
	const fewest, usual, most, margin = 4, 512, 8192, 3
	t := newTrial(e)
	steps := make([]stepSample, e.until-e.current)
	isEnough := func(rows int) bool {
		if rows < fewest || rows < usual && t.spent < vec.BatchBytes {
			return false
		}
		isInDoubt := e.judge(steps, 0) != nil && e.judge(steps, margin) == nil
		return !isInDoubt || rows == most || t.spent > 8*vec.BatchBytes
	}
	dice, seen := rand.New(rand.NewPCG(0, 0)), map[int]bool{}
	for len(seen) < e.batch.Len && !isEnough(len(seen)) {
		row := dice.IntN(e.batch.Len)
		if seen[row] {
			continue
		}
		seen[row] = true
		for i, y := range t.run(row, row+1, e.until) {
			steps[i].bytes.add(y.bytes)
			steps[i].text.add(y.text)
			steps[i].elements.add(y.elements)
		}
		if err := e.ctx.Err(); err != nil {
			return err
		}
	}
	if err := e.judge(steps, margin); err != nil || len(seen) == e.batch.Len || 2*steps[0].bytes.total(e.batch.Len, margin) >= asked {
		return err
	}
	return e.census(t) // since the sample has missed the large rows
}

// census tries the step in hand on all the rows, a run at a time, for as long as that takes little work.
func (e *Evaluator) census(t *trial) error {
	st := &e.program.steps[e.current]
	if st.lazy != nil || st.runsUserCode() || st.call.Bound.MayTakeLong || e.isComputedPerValue(st) || vec.LayoutOf(st.call.Type()) != vec.String {
		return nil
	}
	var text int64
	t.spent = 0
	for lo := 0; lo < e.batch.Len && t.spent < 8*vec.BatchBytes; lo += vec.BatchRows {
		text += t.run(lo, min(lo+vec.BatchRows, e.batch.Len), e.current+1)[0].text
		if err := cmp.Or(limit.CheckBatch(st.call.Bound.Func.Name, 0, text), e.ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// judge holds the steps that are left to the limits, with a margin of so many standard errors in their favour.
func (e *Evaluator) judge(steps []stepSample, margin float64) error {
	var bytes int64
	for i, made := range steps {
		st, rows := &e.program.steps[e.current+i], e.batch.Len
		if st.call == nil || e.isComputedPerValue(st) {
			continue
		}
		if err := limit.CheckBatch(st.call.Bound.Func.Name, made.elements.total(rows, margin), made.text.total(rows, margin)); err != nil {
			return err
		}
		bytes += made.bytes.total(rows, margin)
	}
	return e.checkRoom(bytes)
}

// isComputedPerValue reports whether a step may run on far fewer rows than the batch has.
func (e *Evaluator) isComputedPerValue(st *step) bool {
	return e.batch.Len > 1 && (st.depends == onNothing || st.depends >= 0 && e.batch.Col(st.depends).Encoding() != vec.Flat)
}

// A sample is some of a batch's numbers, drawn at random.
type sample struct{ n, sum, squares float64 }

func (s *sample) add(value int64) {
	x := float64(value)
	s.n, s.sum, s.squares = s.n+1, s.sum+x, s.squares+float64(x*x)
}

// total returns what all the rows come to, less some standard errors. With three, a few large values among small ones count for nothing.
func (s *sample) total(rows int, margin float64) int64 {
	all, mean := float64(rows), s.sum/s.n
	variance, unseen := max(s.squares-float64(s.sum*mean), 0)/max(s.n-1, 1), 1-s.n/all
	doubt := float64(margin * math.Sqrt(variance/s.n*unseen))
	// A small sample may be all alike by chance, and so have missed this share of rows that make nothing.
	missed := float64(unseen * (1 - math.Exp(-margin*margin/s.n)))
	return int64(max(mean-max(doubt, mean*missed), 0) * all)
}
