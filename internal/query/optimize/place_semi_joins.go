package optimize

import (
	"maps"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
)

// placeSemiJoin moves a semi or anti join down the inner joins on its left, to where the
// fewest rows have the columns that it reads. It is a filter of those columns, and with a
// harmless condition can move as one.
func (o *optimizer) placeSemiJoin(semi *plan.Join) plan.Operator {
	if semi.Kind != plan.Semi && semi.Kind != plan.Anti || semi.On == nil || !plan.IsHarmless(semi.On) {
		return semi
	}
	own := setOf(semi.Right.Columns())
	path := []plan.Operator{semi.Left}
	for {
		j, ok := underPassing(path[len(path)-1]).(*plan.Join)
		if !ok || j.Kind != plan.Inner {
			break
		}
		side, ok := lo.Find(plan.Inputs(j), func(side plan.Operator) bool {
			cols := setOf(side.Columns())
			maps.Copy(cols, own)
			return cols.covers(semi.On)
		})
		if !ok {
			break
		}
		path = append(path, side)
	}
	best := 0
	for i := 1; i < len(path); i++ {
		if o.stats.Rows(path[i]) <= o.stats.Rows(path[best]) {
			best = i
		}
	}
	if best == 0 {
		return semi
	}
	moved := *semi
	moved.Left = path[best]
	var n plan.Operator = &moved
	o.markOrdered(n)
	for i := best - 1; i >= 0; i-- {
		n = o.MapInputs(underPassing(path[i]), func(side plan.Operator) plan.Operator { return lo.Ternary(side == path[i+1], n, side) })
	}
	return o.orderJoins(n)
}
