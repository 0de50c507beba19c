package optimize

import (
	"slices"

	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// batchAppends finds each aggregate whose step only adds to one end of a string or an array, and
// never looks at it. What a step adds then doesn't depend on the others, so they can run together.
func (o *optimizer) batchAppends(n plan.Operator) plan.Operator {
	return plan.MapExprs(o.MapInputs(n, o.batchAppends), func(e plan.Expr) plan.Expr {
		if isTrivial(e) {
			return e
		}
		return plan.Rewrite(e, o.batchAppend)
	})
}

func (o *optimizer) batchAppend(e plan.Expr) plan.Expr {
	fold, ok := plan.AsBuiltin(e, "aggregate")
	if !ok || slices.ContainsFunc(fold.Args[2:], func(arg plan.Expr) bool { _, ok := arg.(*plan.Lambda); return !ok }) {
		return e
	}
	merge := fold.Args[2].(*plan.Lambda)
	state := merge.Params[0]
	kind := state.Type.Kind()
	if kind != types.KindString && kind != types.KindBinary && kind != types.KindArray || plan.HasUserType(state.Type) || !canRunTwice(merge.Body) {
		return e
	}
	switch {
	case onlyAdds(merge.Body, state, false):
		return o.CallAt(fold.Pos, plan.AggregateAppend, fold.Args...)
	case onlyAdds(merge.Body, state, true):
		return o.CallAt(fold.Pos, plan.AggregatePrepend, fold.Args...)
	}
	return e
}

func canRunTwice(e plan.Expr) bool {
	return !plan.HasCall(e, func(c *plan.Call) bool {
		return c.Bound.Func.Volatile || !c.Bound.Func.Builtin || slices.ContainsFunc(c.Bound.Params, plan.HasUserType)
	})
}

// onlyAdds reports whether e is the state with something at one end, or NULL if either is.
func onlyAdds(e plan.Expr, state plan.Column, atStart bool) bool {
	call, ok := e.(*plan.Call)
	if !ok {
		c, ok := asColumn(e)
		return ok && c.ID == state.ID
	}
	var isState func(arg int) bool
	switch name, last := call.Bound.Func.Name, len(call.Args)-1; {
	case call.Type() != state.Type || last < 0:
		return false
	case name == "concat" && atStart:
		isState = func(arg int) bool { return arg == last }
	case name == "concat", name == "array_append" && !atStart, name == "array_prepend" && atStart:
		isState = func(arg int) bool { return arg == 0 }
	case (name == plan.Case || name == "if") && last%2 == 0: // with an ELSE
		isState = func(arg int) bool { return arg%2 == 1 || arg == last }
	default:
		return false
	}
	for i, arg := range call.Args {
		if isState(i) && !onlyAdds(arg, state, atStart) || !isState(i) && (columnSet{state.ID: true}).touches(arg) {
			return false
		}
	}
	return true
}
