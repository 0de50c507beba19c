package eval

import (
	"cmp"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
)

// What the steps make lasts until their batch is done, which for large values soon comes to
// gigabytes. So once a batch has used much memory, each step gets a scope of its own. Steps are in
// postfix order, so those that only led to the latest result are on top, and can be released.

// A region is a scope that holds the result of its last step, and those that only led to that.
type region struct {
	first, last             int
	scope                   vec.Scope
	used, made, madeForGood int64 // the readings at its start
}

// reclaimedBytes are those that a batch uses before any is reclaimed.
func (p *Program) reclaimedBytes() int64 {
	return int64(p.query.Settings.Thresholds.ReclaimedBytes.Or(reviewBytes))
}

func (e *Evaluator) isReclaiming() bool {
	return len(e.regions) > 0 || e.batch.Arena().Used() > e.reclaimAt
}

func (e *Evaluator) openRegion(step int) region {
	a := e.batch.Arena()
	return region{first: step, last: step, scope: a.Open(), used: a.Used(), made: e.made, madeForGood: e.madeForGood}
}

// closeRegion joins the latest step's region to those that it was the last to read.
// If its result is far smaller than all that, a copy takes their place.
func (e *Evaluator) closeRegion(r region) {
	const leastGain = 3
	last := r.last
	for len(e.regions) > 0 {
		below := e.regions[len(e.regions)-1]
		if st := &e.program.steps[below.last]; st.isOutput || st.lastUse > last {
			break
		}
		r, e.regions = below, e.regions[:len(e.regions)-1]
	}
	r.last = last
	used, worthCopying := e.batch.Arena().Used()-r.used, e.program.reclaimedBytes()/512
	if used > worthCopying && e.calls[last] != nil && used > leastGain*e.resultOf(last).CopySize() {
		r = e.reclaim(r)
	}
	e.regions = append(e.regions, r)
}

// resultOf returns just one row of a constant.
func (e *Evaluator) resultOf(step int) *vec.Vector {
	return cmp.Or(e.calls[step].constant, e.values[step])
}

func (e *Evaluator) reclaim(r region) region {
	a, c := e.batch.Arena(), e.calls[r.last]
	kept := vec.Store(a, e.resultOf(r.last))
	a.Discard(r.scope)
	r.scope, r.used = a.Open(), a.Used()-kept.Size()
	if c.constant == nil {
		e.values[r.last], e.made = a.Lend(kept), r.made+kept.Size()
		return r
	}
	for _, spent := range lo.Compact(e.calls[r.first:r.last]) {
		spent.constant = vec.AllNull(nil, spent.call.Type(), 1) // it only led to c, which has its value for good
	}
	c.constant, e.made, e.madeForGood = vec.Slice(nil, kept, 0, 1), r.made, r.madeForGood+kept.Size()
	e.values[r.last] = vec.Repeat(a, c.constant, e.batch.Len)
	return r
}
