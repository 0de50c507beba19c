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

// overlaps returns what greatest(a, b) < least(c, d) says of each operand and each other, such as a <= d.
// Those functions pass over NULL, so each of these either holds or has a NULL operand.
func (s *splitter) overlaps(e plan.Expr) (all []plan.Expr) {
	call, ok := plan.AsBuiltin(e, plan.Lt, plan.Le, plan.Gt, plan.Ge)
	if !ok || !isRepeatable(e) {
		return nil
	}
	lesser, greater := call.Args[0], call.Args[1]
	if relations[call.Bound.Func.Name].Greater {
		lesser, greater = greater, lesser
	}
	lows, highs := operandsOf(lesser, "greatest"), operandsOf(greater, "least")
	if len(lows)+len(highs) == 2 || len(lows)*len(highs) > mostBounds*mostBounds {
		return nil
	}
	return lo.CrossJoinBy2(lows, highs, func(low, high plan.Expr) plan.Expr { return s.binder.Call(plan.Le, low, high) })
}

func operandsOf(e plan.Expr, name string) []plan.Expr {
	if call, ok := plan.AsBuiltin(e, name); ok {
		return lo.FlatMap(call.Args, func(arg plan.Expr, _ int) []plan.Expr { return operandsOf(arg, name) })
	}
	return []plan.Expr{e}
}
