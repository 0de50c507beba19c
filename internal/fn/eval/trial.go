package eval

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A yield is what one step makes for the rows that were tried.
type yield struct {
	bytes    int64 // of all kinds
	text     int64
	elements int64
	read     int64 // the length of the longest string that it is made from
}

// A trial runs the built-ins that an evaluator has left, on a few of its rows at a time.
type trial struct {
	actual, evaluator *Evaluator
	arena             vec.Arena // the real one may be in the middle of a string
	spent             int64     // in bytes made or worked on

	// A lone row is first tried with an excerpt of each long string, which shows what a step does to its length.
	excerpted  []yield
	isAbridged bool
}

func newTrial(e *Evaluator) *trial {
	t := &trial{actual: e, evaluator: e.program.NewEvaluator()}
	if e.batch.Len == 1 {
		t.isAbridged = true
		t.excerpted = t.run(0, 1, e.until)
		t.isAbridged = false
		clear(t.evaluator.calls) // which remember constants
	}
	return t
}

// run returns the yield of each step up to some one, for rows lo up to hi. That of one which reads what was not made is 0, unless it keeps lengths.
func (t *trial) run(lo, hi, until int) []yield {
	a, actual, e := &t.arena, t.actual, t.evaluator
	defer a.Release(a.Open())
	e.ctx, e.batch, e.reviewAt = actual.ctx, vec.NewBatch(a, hi-lo, a.Vectors(actual.batch.Width())...), math.MaxInt64
	e.order = (&function.Input{Order: actual.order, Orders: actual.orders}).OrderOf(lo)
	clear(e.values)
	yields, spentBefore := make([]yield, until-actual.current), t.spent
	for i := actual.current; i < until && actual.ctx.Err() == nil; i++ {
		st, y := &e.program.steps[i], &yields[i-actual.current]
		switch {
		case st.literal != nil:
			e.values[i] = vec.Repeat(a, st.literal, hi-lo)
			continue
		case actual.calls[i] != nil && actual.calls[i].constant != nil:
			e.values[i] = vec.Repeat(a, actual.calls[i].constant, hi-lo)
			continue
		case st.runsUserCode(), st.call.Bound.MayTakeLong, st.lazy != nil && t.isAbridged:
			continue
		}
		longest, isKnown := t.load(st, lo, yields)
		text, isJudged := t.byExcerpt(i, longest)
		switch {
		case isJudged:
			*y = yield{bytes: text, text: text}
		case isKnown:
			*y = t.step(i, max(vec.BatchBytes-(t.spent-spentBefore), vec.Stint))
		}
		if isKnown && st.isOutput && st.call.Bound.KeepsLength {
			y.bytes = max(y.bytes, t.leastBytesOfList(st))
		}
		y.read = longest
	}
	return yields
}

// leastBytesOfList is for a step whose result has as many elements as its first argument.
func (t *trial) leastBytesOfList(st *step) int64 {
	list, at := t.evaluator.value(st.args[0]).Resolve(0)
	if layout := vec.LayoutOf(st.call.Type().Elem()); layout.IsFixed() && !t.evaluator.value(st.args[0]).IsNull(0) {
		return int64(list.Offsets()[at+1]-list.Offsets()[at]) * int64(layout.Width())
	}
	return 0
}

const excerptBytes = 5600

// byExcerpt returns the text that a step would make from a long string, unless it has lengthened the excerpt.
// To try it on the whole would take as long as the query. What is well short of the excerpt counts for nothing.
func (t *trial) byExcerpt(i int, length int64) (text int64, ok bool) {
	const long = 256 << 10
	if t.excerpted == nil || length < long {
		return 0, false
	}
	small := t.excerpted[i-t.actual.current]
	switch slack := small.read / 8; {
	case small.read < excerptBytes/2 || small.bytes > small.read+slack:
		return 0, false
	case small.text < small.read-slack:
		return 0, true
	}
	return length * min(small.text, small.read) / small.read, true
}

// rowsOf returns the trial's rows of what the evaluator has, which start at the given one.
func (t *trial) rowsOf(at slot, row int) *vec.Vector {
	const pieces, pieceBytes = 8, excerptBytes / 8
	v := vec.Slice(&t.arena, t.actual.value(at), row, row+t.evaluator.batch.Len)
	if !t.isAbridged || v.Type != types.StringType || lengthOf(v) <= excerptBytes {
		return v
	}
	whole := vec.At[string](v.Resolve(0))
	var excerpt strings.Builder
	excerpt.Grow(excerptBytes)
	for i := range pieces {
		excerpt.WriteString(whole[(len(whole)-pieceBytes)*i/(pieces-1):][:pieceBytes])
	}
	return vec.Scalar(v.Type, excerpt.String())
}

// lengthOf returns the bytes of the first row, if that is a string.
func lengthOf(v *vec.Vector) int64 {
	if v.Layout() != vec.String {
		return 0
	}
	_, bytes := v.Measure(0, 1)
	return bytes
}

// load gives the trial what a step reads. It returns the length of the longest string, and whether all have been made.
func (t *trial) load(st *step, row int, yields []yield) (longest int64, isKnown bool) {
	actual, e := t.actual, t.evaluator
	if st.depends >= 0 {
		e.batch.Set(st.depends, t.rowsOf(slot{index: st.depends}, row), nil)
	}
	isKnown = true
	for _, read := range st.reads {
		switch {
		case !read.isStep:
			e.batch.Set(read.index, t.rowsOf(read, row), nil)
		case read.index < actual.current:
			e.values[read.index] = t.rowsOf(read, row)
		case e.values[read.index] == nil:
			longest, isKnown = max(longest, yields[read.index-actual.current].text), false
			continue
		}
		longest = max(longest, lengthOf(e.value(read)))
	}
	return longest, isKnown
}

// step runs one for so many bytes at most. If it fails or is stopped, its value stays nil.
func (t *trial) step(i int, bytes int64) yield {
	a, e := &t.arena, t.evaluator
	st := &e.program.steps[i]
	if e.calls[i] == nil {
		e.calls[i] = newCallState(e, st)
	}
	ration := &rationed{Context: t.actual.ctx, most: 4 + bytes/vec.Stint}
	e.ctx = ration
	var value *vec.Vector
	before, textBefore := a.Used(), a.Sealed()
	fitted, err := within(a, bytes, func() (err error) {
		value, err = e.calls[i].evaluate()
		return err
	})
	used := max(a.Used(), a.Wanted()) - before
	t.spent += max(min(a.Used()-before, bytes), ration.looks*vec.Stint)
	if fitted && err == nil {
		e.values[i] = value
		return yieldOf(value, used, a.Sealed()-textBefore)
	}
	e.calls[i] = nil // a kernel may have been stopped anywhere
	// What these ask for need not last from row to row, nor what a lambda asks for from step to step.
	isLazy, readsNested := st.lazy != nil, slices.ContainsFunc(st.reads, func(read slot) bool { return e.value(read).Layout().IsNested() })
	switch layout := vec.LayoutOf(st.call.Type()); {
	case a.Wanted() == 0, layout.IsFixed(), isLazy && readsNested, (isLazy || readsNested) && t.actual.batch.Len > 1:
		return yield{}
	case layout == vec.String:
		return yield{bytes: used, text: used}
	}
	return yield{bytes: used}
}

// yieldOf measures a result that so many bytes were used for, some of them as text. It leaves out views, and scratch.
func yieldOf(result *vec.Vector, used, sealed int64) yield {
	values, text := result.Measure(0, result.Len)
	text, size := min(text, sealed), min(result.Size(), used-sealed)
	y := yield{bytes: size + text, text: text}
	if result.Layout() == vec.List {
		y.elements = min(values, size)
	}
	return y
}

// A rationed context ends once it has been looked at so many times, which bounds a built-in's work.
type rationed struct {
	context.Context
	looks, most int64
}

func (r *rationed) Err() error {
	r.looks++
	if r.looks > r.most {
		return context.Canceled
	}
	return r.Context.Err()
}
