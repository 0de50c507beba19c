package eval

import (
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/internal/fn/function"
)

// checkMade bounds the results of a program's steps together, since all last until the
// batch is done. Before is what the arena had taken when the step began.
func (e *Evaluator) checkMade(st *step, result *vec.Vector, before int) error {
	const always = 2 * vec.MaxBatchBytes
	// A lambda's steps are mostly garbage by now, and its own evaluator has checked them.
	if st.lazy != nil || !st.call.Bound.Func.Builtin {
		return nil
	}
	taken := int64(e.batch.Arena().Taken() - before)
	e.made += taken
	if st.depends == onNothing && result.Layout() != vec.String {
		e.made += taken // for the copy that outlasts the batch
	}
	if most := max(always, e.program.query.MemoryLimit/8); e.made > most {
		return fault.New("EXCEED_LIMIT_LENGTH", "expressions would together make %d bytes for one batch of rows; "+
			"the limit is %d, or an eighth of the MemoryLimit option (--memory-limit) if that is more", e.made, int64(always))
	}
	return nil
}

// A growth follows the largest value of a whole query, since a chain of calls may run through
// any operators. Each call counts once, so rows that come in order of size are no chain.
type growth struct {
	sync.Mutex
	limit.Growth
}

type growthKey struct{}

func (e *Evaluator) checkGrowth(st *step, result *vec.Vector) error {
	const fewRows = vec.BatchRows / 8 // the pace sees to it that large values come in such batches
	isUnlikely := result.Len > fewRows && st.depends != onNothing
	if isUnlikely || !st.call.Bound.Func.Builtin || result.Layout().IsFixed() || atomic.LoadUint32(&st.hasCounted) != 0 {
		return nil
	}
	size := limit.SizeOfRow(result)
	if size < limit.LeastWatched || atomic.SwapUint32(&st.hasCounted, 1) != 0 {
		return nil
	}
	var largest int64
	for i, at := range st.args {
		var reads []slot
		if mode := st.call.Bound.Mode(i); mode.IsEager() {
			reads = []slot{at}
		} else if mode == function.Lazy {
			reads = st.lazy[i].captures
		}
		for _, read := range reads {
			largest = max(largest, limit.SizeOfRow(e.value(read)))
		}
	}
	g, _ := function.Shared(e.program.query, growthKey{}, func() (*growth, error) { return new(growth), nil })
	g.Lock()
	defer g.Unlock()
	return g.Step(st.call.Bound.Func.Name, largest, size)
}
