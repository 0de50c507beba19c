package optimize

import (
	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
)

// deduplicateEarly removes repeated rows ahead of a join that only asks for a match. Repeats
// mean nothing on its right, nor on its left if they would be removed just after it, as by INTERSECT.
func (o *optimizer) deduplicateEarly(n plan.Operator) plan.Operator {
	switch op := n.(type) {
	case *plan.Aggregate:
		if join := o.distinctFirst(op); join != nil {
			return o.deduplicateEarly(join)
		}
	case *plan.Join:
		if op.Kind.IsExistence() {
			n = o.distinctRight(*op)
		}
	}
	return o.mapInputs(n, o.deduplicateEarly)
}

// distinctFirst returns nil unless n is a DISTINCT of the columns that a join below it reads.
func (o *optimizer) distinctFirst(n *plan.Aggregate) plan.Operator {
	const leastShrinking = 8
	semi, ok := underPassing(n.Input).(*plan.Join)
	if !ok || semi.Kind != plan.Semi && semi.Kind != plan.Anti || len(n.Measures) > 0 || len(n.Keys) == 0 || semi.On == nil || !isPure(semi.On) {
		return nil
	}
	if !lo.EveryBy(n.Keys, func(key plan.Item) bool { return passesOn(key) && isGroupable(key.Type) }) ||
		!setOf(append(n.Columns(), semi.Right.Columns()...)).covers(semi.On) || !o.isLarge(semi.Left) {
		return nil
	}
	groups, isFounded := o.stats.Groups(semi.Left, plan.ItemExprs(n.Keys))
	if !isFounded || !o.pays(o.stats.Rows(semi.Left), groups, leastShrinking) {
		return nil
	}
	moved := *semi
	moved.Left = &plan.Aggregate{Input: semi.Left, Keys: plan.Keep(setOf(n.Columns()).pick(semi.Left.Columns()))}
	return &moved
}

// distinctRight pays only where a join on the right is then spared most of its rows.
func (o *optimizer) distinctRight(j plan.Join) plan.Operator {
	read := columnSet{}.add(plan.Exprs(&j)...).pick(j.Right.Columns())
	if len(read) == 0 || !lo.EveryBy(plan.Exprs(&j), isPure) || !lo.EveryBy(read, func(c plan.Column) bool { return isGroupable(c.Type) }) {
		return &j
	}
	if distinct := o.aggregateEarly(&plan.Aggregate{Input: j.Right, Keys: plan.Keep(read)}); distinct != nil {
		j.Right = distinct
	}
	return &j
}
