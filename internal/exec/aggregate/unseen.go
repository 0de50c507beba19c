package aggregate

import (
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// Unseen returns the distinct rows of a stream, less any that are among the seen ones. Those may be nil.
func Unseen(q *pipeline.Query, columns []types.Type, rows, seen pipeline.Stream) pipeline.Stream {
	return func(out pipeline.Consumer) error {
		const fresh, old = 0, 1
		wasSeen := &function.Bound{
			Func: &function.Function{Builtin: true}, Result: types.BooleanType,
			NewAccumulator: func(*function.Query) (function.Accumulator, error) { return new(marks), nil },
		}
		g := newGrouping(q, physical.KeyShortcuts, columns, []plan.Measure{{Application: plan.Application{Bound: wasSeen}}},
			[]*payload{fresh: {types: columns}, old: {types: columns, feeds: []feed{{filter: none}}}})
		defer g.release()

		// Most of the seen rows are like none of the others, which a bit for each hash can tell.
		const mostBytes = 4 << 20
		bits := make([]atomic.Uint32, q.Memory.Buffer(mostBytes)/4)
		bitOf := func(hash uint64) (*atomic.Uint32, uint32) {
			return &bits[hash>>32*uint64(len(bits))>>32], 1 << (hash & 31)
		}
		err := rows(pipeline.Consumer{Push: func(w *pipeline.Worker, b *vec.Batch) error {
			for _, hash := range g.hash(b) {
				word, bit := bitOf(hash)
				word.Or(bit)
			}
			return g.add(w, fresh, b)
		}})
		if err == nil && seen != nil {
			err = seen(pipeline.Consumer{Push: func(w *pipeline.Worker, b *vec.Batch) error {
				alike := vec.Scratch[int32](w.Arena, b.Len)[:0]
				for row, hash := range g.hash(b) {
					if word, bit := bitOf(hash); word.Load()&bit != 0 {
						alike = append(alike, int32(row))
					}
				}
				if len(alike) == 0 {
					return nil
				}
				return g.add(w, old, b.Take(alike))
			}})
		}
		if err != nil {
			return err
		}
		return g.finish(out.Through(func(w *pipeline.Worker, b *vec.Batch) error {
			unseen := vec.Where(w.Arena, vec.Values[bool](b.Col(len(columns))), false)
			return w.Emit(out, b.Pick(lo.Range(len(columns))).Take(unseen))
		}))
	}
}

// marks is an accumulator that tells which groups were given any rows.
type marks struct{ given []bool }

func (m *marks) Resize(groups int) error {
	m.given = append(m.given[:min(groups, len(m.given))], make([]bool, max(groups-len(m.given), 0))...)
	return nil
}

func (m *marks) Update(_ *function.Input, groups []int32) error {
	for _, group := range groups {
		m.given[group] = true
	}
	return nil
}

func (m *marks) Merge(into []int32, other function.Accumulator, from []int32) error {
	for i, group := range into {
		m.given[group] = m.given[group] || other.(*marks).given[from[i]]
	}
	return nil
}

func (m *marks) Finish(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	return vec.Of(a, types.BooleanType, vec.Pick(a, m.given, groups), nil), nil
}

func (m *marks) Size() int64 { return int64(cap(m.given)) }
