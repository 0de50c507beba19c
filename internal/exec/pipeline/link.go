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
	// regathers says that its rows may be the parts of the chain's value, which it then never reads whole.
	regathers bool

	mu         sync.Mutex
	read       int64
	hasCounted bool
}

// NewLink returns the link of an operator that has some measures.
func NewLink(q *Query, input plan.Operator, measures []plan.Measure) *Link {
	at := slices.IndexFunc(measures, func(m plan.Measure) bool { return m.Bound.Func.Builtin && !vec.LayoutOf(m.Bound.Result).IsFixed() })
	if at < 0 {
		return nil
	}
	l := &Link{query: q, measure: &measures[at], regathers: isExploded(input)}
	for _, m := range measures {
		for _, arg := range m.Args {
			if constant, ok := arg.(*plan.Literal); ok { // which is in no batch
				l.read = max(l.read, growth.SizeOfRow(constant.Value))
			}
		}
	}
	return l
}

// isExploded reports whether rows have come from a table function, since they were last grouped.
func isExploded(rows plan.Operator) bool {
	for op := range plan.Operators(rows) {
		if _, ok := op.(*plan.Generate); ok {
			return true
		}
		if _, ok := op.(*plan.Aggregate); ok {
			return false
		}
	}
	return false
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
		chain := eval.ChainOf(l.query.Functions)
		if l.regathers {
			l.read = max(l.read, chain.Record().Size())
		}
		return fault.At(l.measure.Pos, chain.Step(l.measure.Bound.Func.Name, l.read, size))
	})
}

func (l *Link) watch(next Consumer, note func(size int64) error) Consumer {
	if l == nil {
		return next
	}
	return next.Before(func(w *Worker, b *vec.Batch) error {
		if b.Len == 0 || b.Len > growth.FewRows {
			return next.Push(w, b)
		}
		var size int64
		for i := range b.Width() {
			size = max(size, growth.SizeOfRow(b.Col(i)))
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
