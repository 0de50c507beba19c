package physical

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
)

// recursion has what is the same at every level computed once, so each source is read once too.
func (p *planner) recursion(n *Node, op *plan.Recursion) {
	h := newHoister(func(constant plan.Operator) plan.Operator { return constant })
	n.Alternatives = Spill
	if op.Distinct { // whose rows are grouped once they spill
		n.Alternatives |= MergeTables | HotKeys | PartitionKeys
	}
	n.Inputs = []*Node{p.lower(op.Anchor, nil), p.lower(h.hoist(op.Step), nil)}
	for _, result := range h.varying {
		n.Stale = append(n.Stale, p.results[result])
	}
}

// recursion runs every level in one task. What is the same for all is computed by the whole cluster first.
func (c *cutter) recursion(n *plan.Recursion) relation {
	h := newHoister(func(constant plan.Operator) plan.Operator { return c.broadcast(c.cut(constant)) })
	own := *n
	own.Anchor, own.Step = c.broadcast(c.cut(n.Anchor)), h.hoist(n.Step)
	return spread(&own, 1)
}

// A hoister puts the largest parts of a step that don't change between levels into shared results.
type hoister struct {
	compute func(constant plan.Operator) plan.Operator
	varying map[*plan.SharedResult]*plan.SharedResult // those that do change, with their parts hoisted
	loops   map[plan.Operator][]plan.LoopID
}

func newHoister(compute func(plan.Operator) plan.Operator) *hoister {
	return &hoister{compute, map[*plan.SharedResult]*plan.SharedResult{}, map[plan.Operator][]plan.LoopID{}}
}

func (h *hoister) hoist(n plan.Operator) plan.Operator {
	_, isValues := n.(*plan.Values)
	reader, isShared := n.(*plan.Shared)
	switch varies := len(h.loopsRead(n)) > 0; {
	case varies && isShared:
		if h.varying[reader.Result] == nil {
			h.varying[reader.Result] = &plan.SharedResult{Input: h.hoist(reader.Result.Input)}
		}
		own := *reader
		own.Result = h.varying[reader.Result]
		return &own
	case varies, isValues, takesChances(n):
		return plan.MapInputs(n, h.hoist)
	}
	computed := h.compute(n)
	if isShared && computed == n {
		return n
	}
	cols := n.Columns()
	return &plan.Shared{Result: &plan.SharedResult{Input: computed}, Cols: cols, Fields: lo.Range(len(cols))}
}

// loopsRead lists the recursions around n whose levels it reads.
func (h *hoister) loopsRead(n plan.Operator) []plan.LoopID {
	loops, known := h.loops[n]
	if known {
		return loops
	}
	for _, input := range plan.Inputs(n) {
		loops = lo.Union(loops, h.loopsRead(input))
	}
	switch n := n.(type) {
	case *plan.LastLevel:
		loops = []plan.LoopID{n.Loop}
	case *plan.Shared:
		loops = h.loopsRead(n.Result.Input)
	case *plan.Recursion:
		loops = lo.Without(loops, n.Loop)
	}
	h.loops[n] = loops
	return loops
}

// takesChances reports whether a plan calls a volatile function, which each level must call afresh.
func takesChances(root plan.Operator) bool {
	for n := range plan.Operators(root) {
		_, isLevel := n.(*plan.LastLevel)
		if !isLevel && plan.TraitsOf(n).Purity == plan.Volatile || slices.ContainsFunc(plan.Exprs(n), plan.IsVolatile) {
			return true
		}
	}
	return false
}
