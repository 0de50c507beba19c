package eval

import (
	"cmp"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/growth"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
)

// count adds a step's result to what its program holds.
// Taken is what the arena has taken from the heap for it.
func (e *Evaluator) count(c *callState, result *vec.Vector, taken int64) error {
	const worthMeasuring = 1 << 20
	switch {
	case taken == 0 || c.runsUserCode():
		return nil
	case c.lazy != nil && taken > worthMeasuring:
		taken = min(taken, result.CopySize()) // the rest is garbage by now, and its own evaluator has checked that
	}
	switch {
	case c.depends != onNothing:
		e.made += taken
	case result.Layout() == vec.String:
		e.madeForGood += taken
	default:
		e.made, e.madeForGood = e.made+taken, e.madeForGood+taken // for the copy that outlasts the batch
	}
	return e.checkRoom(0)
}

// alwaysMost is what the steps of any query may make.
const alwaysMost = 2 * vec.MaxBatchBytes

func (e *Evaluator) room() int64 {
	return max(alwaysMost, e.program.query.MemoryLimit/8) - e.made - e.madeForGood
}

// checkRoom refuses so many more bytes, if the program has no room for them.
func (e *Evaluator) checkRoom(more int64) error {
	if more > e.room() {
		return fault.New("EXCEED_LIMIT_LENGTH", "expressions would together make %d bytes for one batch of rows; "+
			"the limit is %d, or an eighth of the MemoryLimit option (--memory-limit) if that is more", e.made+e.madeForGood+more, int64(alwaysMost))
	}
	return nil
}

type chainKey struct{}

// ChainOf returns a query's chain. Each call counts once in it, so rows that come in order of size are none.
func ChainOf(q *function.Query) *growth.Chain {
	chain, _ := function.Shared(q, chainKey{}, func() (*growth.Chain, error) {
		return cmp.Or(growth.ChainOf(q.Ctx), new(growth.Chain)), nil
	})
	return chain
}

// mayGrow reports whether a step's result is to be looked at as a link of a chain.
func (e *Evaluator) mayGrow(st *step) bool {
	isUnlikely := e.batch.Len > growth.FewRows && st.depends != onNothing
	return !isUnlikely && st.call.Bound.Func.Builtin && !vec.LayoutOf(st.call.Type()).IsFixed() && atomic.LoadUint32(&st.hasCounted) == 0
}

func (e *Evaluator) checkGrowth(st *step, result *vec.Vector) error {
	if result.Layout().IsFixed() || !e.mayGrow(st) {
		return nil
	}
	size := growth.SizeOfRow(result)
	if size < growth.LeastWatched || atomic.SwapUint32(&st.hasCounted, 1) != 0 {
		return nil
	}
	return ChainOf(e.program.query).Step(st.call.Bound.Func.Name, e.largestRead(st), size)
}

// foreseeGrowth is [Evaluator.checkGrowth] for a call that has only asked for so many bytes.
func (e *Evaluator) foreseeGrowth(c *callState, bytes int64) error {
	if c.lazy != nil || !e.mayGrow(c.step) {
		return nil
	}
	ahead := ChainOf(e.program.query).Record()
	rows := lo.Ternary(c.depends == onNothing, 1, e.batch.Len)
	return ahead.Step(c.call.Bound.Func.Name, e.largestRead(c.step), bytes/int64(rows))
}

func (e *Evaluator) largestRead(st *step) (size int64) {
	for _, read := range st.reads {
		size = max(size, growth.SizeOfRow(e.value(read)))
	}
	return size
}
