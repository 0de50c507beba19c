package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/eval"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// foldConstants computes the built-in calls whose arguments are known. One that fails is
// left for the first row that reaches it, if any does.
func (o *optimizer) foldConstants(n plan.Operator) plan.Operator {
	return plan.MapExprs(o.MapInputs(n, o.foldConstants), o.fold)
}

func (o *optimizer) fold(e plan.Expr) plan.Expr {
	if isTrivial(e) {
		return e
	}
	return plan.Rewrite(e, func(part plan.Expr) plan.Expr {
		o.Poll()
		call, ok := part.(*plan.Call)
		if !ok || !call.Bound.Func.Builtin {
			return part
		}
		switch call.Bound.Func.Name {
		case plan.And:
			return o.foldConnective(call, false)
		case plan.Or:
			return o.foldConnective(call, true)
		case plan.Eq, plan.Ne, plan.Lt, plan.Le, plan.Gt, plan.Ge:
			if number, literal, ok := plan.Narrowed(call.Args[0], call.Args[1]); ok {
				return o.CallAt(call.Pos, call.Bound.Func.Name, number, literal)
			}
		}
		if !call.Type().Kind().IsNested() && !call.Bound.MayTakeLong && lo.EveryBy(call.Args, isTrivial) && plan.IsConstant(call) {
			if value := eval.SmallConstant(o.Query, call); value != nil { // a large one is left for the evaluator, which limits their sum
				return &plan.Literal{Value: value}
			}
		}
		return call
	})
}

// foldConnective simplifies AND or OR, given the value that decides it.
func (o *optimizer) foldConnective(call *plan.Call, decisive bool) plan.Expr {
	if slices.ContainsFunc(call.Args, func(arg plan.Expr) bool { return isBoolean(arg, decisive) }) {
		return plan.Lit(types.BooleanType, decisive)
	}
	open := lo.Reject(call.Args, func(arg plan.Expr, _ int) bool { return isBoolean(arg, !decisive) })
	switch len(open) {
	case 0:
		return plan.Lit(types.BooleanType, !decisive)
	case 1:
		return open[0]
	case len(call.Args):
		return call
	}
	return o.Call(call.Bound.Func.Name, open...)
}

func isBoolean(e plan.Expr, value bool) bool {
	literal, ok := e.(*plan.Literal)
	return ok && !literal.Nullable() && vec.At[bool](literal.Value, 0) == value
}
