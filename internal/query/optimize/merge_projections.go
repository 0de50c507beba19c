package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
)

// mergeProjections joins two projections in one where that repeats no work, and removes
// one that changes nothing. An expression that moves up runs on the same rows or, under
// a guard, on fewer.
func (o *optimizer) mergeProjections(n plan.Operator) plan.Operator {
	n = o.MapInputs(n, o.mergeProjections)
	upper, ok := n.(*plan.Project)
	if !ok {
		return n
	}
	if lower, ok := upper.Input.(*plan.Project); ok {
		if defined := definitions(lower.Items); canInline(defined, upper.Items) {
			upper = &plan.Project{Input: lower.Input, Items: lo.Map(upper.Items, func(item plan.Item, _ int) plan.Item {
				return plan.Item{Column: item.Column, Expr: plan.Substitute(item.Expr, defined)}
			})}
		}
	}
	if lo.EveryBy(upper.Items, passesOn) &&
		slices.EqualFunc(upper.Items, upper.Input.Columns(), func(item plan.Item, c plan.Column) bool { return item.ID == c.ID }) {
		return upper.Input
	}
	return upper
}

func canInline(defined substitution, items []plan.Item) bool {
	used := columnSet{}
	var fits func(e plan.Expr, inLambda bool) bool
	fits = func(e plan.Expr, inLambda bool) bool {
		if c, ok := asColumn(e); ok {
			definition := defined[c.ID]
			if definition == nil || isTrivial(definition) {
				return true
			}
			repeated := used[c.ID] || inLambda
			used[c.ID] = true
			return !repeated && !plan.IsVolatile(definition)
		}
		_, isLambda := e.(*plan.Lambda)
		return lo.EveryBy(plan.Operands(e), func(operand plan.Expr) bool { return fits(operand, inLambda || isLambda) })
	}
	return lo.EveryBy(items, func(item plan.Item) bool { return fits(item.Expr, false) })
}
