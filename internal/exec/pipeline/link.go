package pipeline

import (
	"slices"
	"sync"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/growth"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/eval"
	"github.com/weft/weft/internal/query/plan"
)

// A Link makes an operator one step of its query's [growth.Chain], as a call is. It is nil if
// none of the operator's measures can make a large value.
type Link struct {
	query   *Query
	measure *plan.Measure // that a refusal names

	mu         sync.Mutex
	read       int64
	hasCounted bool
}

// NewLink returns the link of an operator that has some measures.
func NewLink(q *Query, measures []plan.Measure) *Link {
	at := slices.IndexFunc(measures, func(m plan.Measure) bool { return m.Bound.Func.Builtin && !vec.LayoutOf(m.Bound.Result).IsFixed() })
	if at < 0 {
		return nil
	}
	l := &Link{query: q, measure: &measures[at]}
	for _, m := range measures {
		for _, arg := range m.Args {
			if constant, ok := arg.(*plan.Literal); ok { // which is in no batch
				l.read = max(l.read, growth.SizeOfRow(constant.Value))
			}
		}
	}
	return l
}

// Reading notes the size of what the operator is given.
func (l *Link) Reading(in Consumer) Consumer {
	return l.watch(in, func(size int64) error {
		l.read = max(l.read, size)
		return nil
	})
}

// Making takes the step, with the first large value that the operator gives.
func (l *Link) Making(out Consumer) Consumer {
	return l.watch(out, func(size int64) error {
		if l.hasCounted || size < growth.LeastWatched {
			return nil
		}
		l.hasCounted = true
		return fault.At(l.measure.Pos, eval.ChainOf(l.query.Functions).Gather(l.measure.Bound.Func.Name, l.read, size))
	})
}

func (l *Link) watch(next Consumer, note func(size int64) error) Consumer {
	if l == nil {
		return next
	}
	return next.Before(func(w *Worker, b *vec.Batch) error {
		size := largestIn(b)
		if size == 0 {
			return next.Push(w, b)
		}
		l.mu.Lock()
		err := note(size)
		l.mu.Unlock()
		if err != nil {
			return err
		}
		return next.Push(w, b)
	})
}

// TakeApart tells the query's chain of the arguments of a table function.
func (q *Query) TakeApart(args *vec.Batch) {
	if size := largestIn(args); size >= growth.LeastWatched {
		eval.ChainOf(q.Functions).TakeApart(size)
	}
}

// largestIn returns the mean size of the rows of a batch's largest column, or 0 if they are too many to be large.
func largestIn(b *vec.Batch) (size int64) {
	if b.Len == 0 || b.Len > growth.FewRows {
		return 0
	}
	for i := range b.Width() {
		size = max(size, growth.SizeOfRow(b.Col(i)))
	}
	return size
}
