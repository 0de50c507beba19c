package join

import (
	"sync/atomic"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/query/plan"
)

// A pairing runs the kinds of join that give the columns of both sides.
type pairing struct {
	*matcher
	out     pipeline.Consumer
	matched marks // if the build side is kept
	// answered has the build rows that have their value, if they are a scalar subquery's outer rows.
	answered []atomic.Bool
}

func (j *join) runPairing(out pipeline.Consumer) error {
	m, err := j.newMatcher(j.method.Conditions[0])
	if err != nil {
		return err
	}
	p := &pairing{matcher: m, out: out}
	if j.build.isKept {
		p.matched, err = j.newMarks()
		if err != nil {
			return err
		}
	}
	if j.node.Kind == plan.Single && j.method.BuildLeft {
		p.answered = make([]atomic.Bool, j.rows.Len)
	}
	if m.index != nil || j.probe.isKept {
		err = j.probe.stream(out.Through(p.push))
	}
	if err != nil || !j.build.isKept {
		return err
	}
	return p.emitUnmatchedBuildRows()
}

func (p *pairing) push(w *pipeline.Worker, b *vec.Batch) error {
	s, err := p.start(w, b)
	if err != nil {
		return err
	}
	if g, ok := s.exactGroups(); ok && g.isUnique() {
		return p.emitUnique(w, b, s.heads(g))
	}
	answered := int32(0) // the rows before this one have been given
	err = s.pairs(func(probe, build []int32) error {
		if err := p.mark(w, build); err != nil {
			return err
		}
		if !p.probe.isKept {
			return w.Emit(p.out, p.zip(b.Take(probe), p.buildBatch(w.Arena).Take(build)))
		}
		if p.node.Kind == plan.Single && repeats(probe, answered-1) {
			return p.tooManyRows()
		}
		probe, build = fillGaps(w.Arena, answered, probe, build)
		answered = probe[len(probe)-1] + 1
		return w.Emit(p.out, p.zip(b.Take(probe), p.buildBatch(w.Arena).TakeOrNull(build)))
	})
	if err != nil || !p.probe.isKept || int(answered) == b.Len {
		return err
	}
	rest := b.Slice(int(answered), b.Len)
	return w.Emit(p.out, p.zip(rest, pipeline.NullRows(w.Arena, p.build.columns, rest.Len)))
}

// mark notes that some build rows have met a match. It passes over negative ones.
func (p *pairing) mark(w *pipeline.Worker, rows []int32) error {
	if p.build.isKept {
		p.matched.set(w, rows)
	}
	if p.answered == nil {
		return nil
	}
	for _, row := range rows {
		if row >= 0 && p.answered[row].Swap(true) {
			return p.tooManyRows()
		}
	}
	return nil
}

func (p *pairing) tooManyRows() error {
	return fault.At(p.node.Pos, fault.New("SCALAR_SUBQUERY_TOO_MANY_ROWS", "a subquery used as a value gave more than one row"))
}

// emitUnique gives each probe row beside its only match, so the probe side's columns
// mostly pass through as they are.
func (p *pairing) emitUnique(w *pipeline.Worker, b *vec.Batch, matches []int32) error {
	if err := p.mark(w, matches); err != nil {
		return err
	}
	build := p.buildBatch(w.Arena)
	switch found := whereFound(w.Arena, matches); {
	case len(found) == b.Len:
		build = build.Take(matches)
	case p.probe.isKept:
		build = build.TakeOrNull(matches)
	default:
		b, build = b.Take(found), build.Take(vec.Pick(w.Arena, matches, found))
	}
	return w.Emit(p.out, p.zip(b, build))
}

func repeats(rows []int32, previous int32) bool {
	for _, row := range rows {
		if row == previous {
			return true
		}
		previous = row
	}
	return false
}

// fillGaps pairs each probe row that was passed over, from next on, with -1.
func fillGaps(a *vec.Arena, next int32, probe, build []int32) (allProbe, allBuild []int32) {
	most := len(probe) + int(probe[len(probe)-1]+1-next)
	allProbe, allBuild = vec.Scratch[int32](a, most)[:0], vec.Scratch[int32](a, most)[:0]
	for i, row := range probe {
		for ; next < row; next++ {
			allProbe, allBuild = append(allProbe, next), append(allBuild, -1)
		}
		allProbe, allBuild, next = append(allProbe, row), append(allBuild, build[i]), row+1
	}
	return allProbe, allBuild
}

func (p *pairing) emitUnmatchedBuildRows() error {
	matched := p.matched.merge(p.rows.Len)
	return scan(p.query, p.rows, p.out, func(w *pipeline.Worker, b *vec.Batch, first int) error {
		b = b.Take(vec.Where(w.Arena, matched[first:first+b.Len], false))
		return w.Emit(p.out, p.zip(pipeline.NullRows(w.Arena, p.probe.columns, b.Len), b))
	})
}
