package join

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// markByBlocks is for an existence join that must hold its right side, and can't. The left rows
// pass one block of that after another, and carry their answer so far as a last column.
func (e *external) markByBlocks(left pipeline.Stream, right spill.Part) error {
	blocks := right.Split(e.fits(false))
	if len(blocks) <= 1 {
		return e.joinHeld(e.node.Kind, false, left, right.Stream)
	}
	e.query.Measures().Took(physical.Blocks)
	width, marking := len(e.node.Left.Columns()), *e.node
	marking.Kind = plan.Mark
	columns := append(slices.Clip(e.node.Left.Columns()), plan.Column{ID: -1, Type: types.BooleanType, Nullable: true})
	var rows pipeline.Stream = func(out pipeline.Consumer) error {
		return left(out.Through(func(w *pipeline.Worker, b *vec.Batch) error {
			return out.Push(w, b.With(vec.Of(w.Arena, types.BooleanType, vec.Alloc[bool](w.Arena, b.Len), nil)))
		}))
	}
	carried := spill.Scratch(e.query, plan.Types(columns))
	defer func() { carried.Close() }()
	for _, block := range blocks {
		j, next := newJoin(e.query, &marking, e.method, rows, block.Stream), spill.Scratch(e.query, plan.Types(columns))
		j.probe.columns, j.probe.isKept = columns, true
		store := pipeline.Encode(e.query, next.NewWriter)
		err := j.run(nil, store.Through(func(w *pipeline.Worker, b *vec.Batch) error {
			return store.Push(w, b.Pick(lo.Range(width)).With(either(w.Arena, b.Col(width), b.Col(width+1))))
		}))
		carried.Close()
		carried, rows = next, next.Stream(e.query)
		if err != nil {
			return err
		}
	}
	return rows(e.out.Through(func(w *pipeline.Worker, b *vec.Batch) error {
		mark := b.Col(width)
		return w.Emit(e.out, (&join{node: e.node}).answer(b.Pick(lo.Range(width)), vec.Values[bool](mark), mark.Nulls))
	}))
}

// either is SQL's OR of two marks, which are false under a NULL.
func either(a *vec.Arena, x, y *vec.Vector) *vec.Vector {
	found, unknown := vec.Or(a, vec.Values[bool](x), vec.Values[bool](y)), vec.Alloc[bool](a, x.Len)
	for i := range unknown {
		unknown[i] = !found[i] && (x.IsNull(i) || y.IsNull(i))
	}
	return vec.Of(a, types.BooleanType, found, unknown)
}
