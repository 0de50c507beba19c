package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
)

// joinLast spares a list of tables their product, where some are tied to the rest only by a key that
// is not harmless. They are joined last, so the key still follows all its guards. It returns nil
// if n has no such key.
func (o *optimizer) joinLast(n plan.Operator) plan.Operator {
	var above []plan.Expr
	if filter, ok := n.(*plan.Filter); ok {
		n, above = filter.Input, plan.Conjuncts(filter.Cond)
	}
	j, ok := n.(*plan.Join)
	if !ok || j.Kind != plan.Inner {
		return nil
	}
	free, last := o.freeConditions(append(plan.Conjuncts(j.On), above...))
	if len(last) == 0 || len(last) == 1 && above == nil || slices.ContainsFunc(last, plan.IsVolatile) {
		return nil
	}
	g := &joinGraph{optimizer: o, isOrdered: true}
	free = append(g.flatten(&plan.Join{Left: j.Left, Right: j.Right}, mostTables), free...)
	for i, key := range slices.Backward(last) {
		x, y, ok := plan.AsEquality(key)
		if !ok || len(g.tables) == 2 {
			continue
		}
		for _, sides := range [][2]plan.Expr{{x, y}, {y, x}} {
			late, early, cols := tiedTo(sides[1], g.tables, free)
			if len(late) == 0 || len(early) < 2 || cols.covers(sides[0]) || cols.touches(sides[0]) || slices.ContainsFunc(last[:i], cols.touches) {
				continue
			}
			lateConds, earlyConds := lo.FilterReject(free, withoutIndex(cols.touches))
			right := o.joinAll(late, lateConds)
			if i > 0 && o.stats.Bounds(right).AtLeast == 0 { // the earlier conditions met no rows unless it had some
				result := &plan.SharedResult{Input: right}
				early[0], right = &plan.Join{Kind: plan.Semi, Left: early[0], Right: readShared(result, nil)}, readShared(result, right.Columns())
			}
			joined := &plan.Join{Left: o.joinAll(early, append(earlyConds, last[:i]...)), Right: right, On: key, Pos: j.Pos}
			o.markOrdered(joined)
			return o.Filter(joined, last[i+1:]...)
		}
	}
	return nil
}

// tiedTo returns the tables that e reads or that the conditions tie to those, the others, and the columns of the first.
func tiedTo(e plan.Expr, tables []plan.Operator, conds []plan.Expr) (tied, others []plan.Operator, cols columnSet) {
	cols, others = columnSet{}, slices.Clone(tables)
	for read := (columnSet{}).add(e); ; read.add(lo.Filter(conds, withoutIndex(cols.touches))...) {
		at := slices.IndexFunc(others, func(table plan.Operator) bool { return len(read.pick(table.Columns())) > 0 })
		if at < 0 {
			return tied, others, cols
		}
		cols.add(plan.Refs(others[at].Columns())...)
		tied = append(tied, others[at])
		others = slices.Delete(others, at, at+1)
	}
}

func (o *optimizer) joinAll(tables []plan.Operator, conds []plan.Expr) plan.Operator {
	product := tables[0]
	for _, table := range tables[1:] {
		product = &plan.Join{Left: product, Right: table}
	}
	return o.orderJoins(o.push(product, conds))
}
