package optimize

import "github.com/weft/weft/internal/query/plan"

// raiseOuterJoins does a left join after an inner join that leaves it no more rows, and reads none
// of its right side. Each row of its left side has the same partners in both, whichever comes first.
func (o *optimizer) raiseOuterJoins(n plan.Operator) plan.Operator {
	n = o.mapInputs(n, o.raiseOuterJoins)
	inner, ok := n.(*plan.Join)
	if !ok || inner.Kind != plan.Inner || inner.On == nil || !plan.IsHarmless(inner.On) || !isPure(inner.On) {
		return n
	}
	for _, sides := range [][2]plan.Operator{{inner.Left, inner.Right}, {inner.Right, inner.Left}} {
		if raised := o.raise(sides[0], sides[1], inner); raised != nil {
			return raised
		}
	}
	return n
}

// raise returns nil unless side is a left join, perhaps with a filter, that can be done last.
func (o *optimizer) raise(side, other plan.Operator, inner *plan.Join) plan.Operator {
	const mostGrowth = 1.1
	side = underPassing(side)
	filter, isFiltered := side.(*plan.Filter)
	if isFiltered {
		side = filter.Input
	}
	outer, ok := side.(*plan.Join)
	if !ok || outer.Kind != plan.Left || setOf(outer.Right.Columns()).touches(inner.On) || !o.isLarge(outer.Left) {
		return nil
	}
	if outer.On != nil && !isPure(outer.On) || isFiltered && !isPure(filter.Cond) {
		return nil
	}
	first := &plan.Join{Left: outer.Left, Right: other, On: inner.On, Pos: inner.Pos}
	if !o.pays(mostGrowth*o.stats.Rows(outer.Left), o.stats.Rows(first), 1) {
		return nil
	}
	last := *outer
	last.Left = first
	if raised := o.raise(first.Left, other, first); raised != nil {
		last.Left = raised
	}
	if isFiltered {
		return plan.WithInput(filter, &last)
	}
	return &last
}
