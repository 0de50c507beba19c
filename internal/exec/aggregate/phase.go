package aggregate

import (
	"slices"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// inPhases returns an aggregation whose functions do only their measures' phases of the work.
func inPhases(n *plan.Aggregate) *plan.Aggregate {
	phased := *n
	phased.Measures = slices.Clone(n.Measures)
	for i, m := range n.Measures {
		if m.Phase != plan.Whole {
			phased.Measures[i].Bound = phaseOf(m.Bound, m.Phase)
		}
	}
	return &phased
}

func phaseOf(b *function.Bound, phase plan.Phase) *function.Bound {
	step := *b
	if phase.GivesStates() {
		step.Result, step.Nullable = b.State, true
	}
	if phase.TakesStates() {
		step.Params, step.Modes, step.Masked, step.Encoded = []types.Type{b.State}, []function.Mode{function.Nullable}, false, false
		step.Subtotals = false
	}
	step.NewAccumulator = func(q *function.Query) (function.Accumulator, error) {
		whole, err := b.NewAccumulator(q)
		if err != nil {
			return nil, err
		}
		return &phaseAccumulator{whole.(function.Portable), phase, b.UsesOrder}, nil
	}
	return &step
}

type phaseAccumulator struct {
	function.Portable
	phase     plan.Phase
	usesOrder bool
}

func (p *phaseAccumulator) Merge(into []int32, other function.Accumulator, from []int32) error {
	return p.Portable.Merge(into, other.(*phaseAccumulator).Portable, from)
}

func (p *phaseAccumulator) Finish(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	if p.phase.GivesStates() {
		return p.Export(a, groups)
	}
	return p.Portable.Finish(a, groups)
}

func (p *phaseAccumulator) Subtotal(in *function.Input, groups []int32) bool {
	sums, ok := p.Portable.(function.Subtotaller)
	return ok && sums.Subtotal(in, groups)
}

func (p *phaseAccumulator) Update(in *function.Input, groups []int32) error {
	if p.phase == plan.Partial {
		return p.Portable.Update(in, groups)
	}
	a, states := in.Arena, in.Args[0]
	if groups == nil {
		groups = vec.Alloc[int32](a, in.Len)
	}
	if p.usesOrder { // each task numbered its own rows, but their states arrive in order
		numbers, values := vec.NewUnset[uint64](a, types.BigIntType, in.Len)
		for i := range values {
			values[i] = in.OrderOf(i)
		}
		fields := slices.Clone(states.Children())
		fields[len(fields)-1] = numbers
		states = vec.NewStruct(a, states.Type, in.Len, states.Nulls, fields...)
	}
	return p.Import(a, groups[:in.Len], states)
}
