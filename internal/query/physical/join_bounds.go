package physical

import (
	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// These hold for NaN too, which has its place in the order.
var (
	opposites = map[string]string{plan.Lt: plan.Ge, plan.Le: plan.Gt, plan.Gt: plan.Le, plan.Ge: plan.Lt, plan.Ne: plan.Eq}
	mirrored  = map[string]string{plan.Lt: plan.Gt, plan.Le: plan.Ge, plan.Gt: plan.Lt, plan.Ge: plan.Le, plan.Eq: plan.Eq}
)

// plainly returns the conjuncts of some conditions, with NOT (a < b OR c > d) as a >= b and c <= d.
func plainly(b *bind.Binder, conds ...plan.Expr) (all []plan.Expr) {
	for _, cond := range conds {
		for _, e := range plan.Conjuncts(cond) {
			all = append(all, withoutNot(b, e)...)
		}
	}
	return all
}

func withoutNot(b *bind.Binder, e plan.Expr) []plan.Expr {
	not, ok := plan.AsBuiltin(e, plan.Not)
	if !ok {
		return []plan.Expr{e}
	}
	call, ok := not.Args[0].(*plan.Call)
	switch {
	case !ok || !call.Bound.Func.Builtin:
	case call.Bound.Func.Name == plan.Or:
		return lo.FlatMap(call.Args, func(side plan.Expr, _ int) []plan.Expr { return withoutNot(b, b.Call(plan.Not, side)) })
	case opposites[call.Bound.Func.Name] != "":
		return []plan.Expr{b.CallAt(call.Pos, opposites[call.Bound.Func.Name], call.Args...)}
	}
	return []plan.Expr{e}
}
