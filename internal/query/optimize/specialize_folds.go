package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// specializeFolds finds each aggregate whose step only adds to one end of a string or an array, and
// never looks at it. What a step adds then doesn't depend on the others, so they can run together.
// Failing that, it marks one whose growth can be foreseen.
func (o *optimizer) specializeFolds(n plan.Operator) plan.Operator {
	return plan.MapExprs(o.MapInputs(n, o.specializeFolds), func(e plan.Expr) plan.Expr {
		if isTrivial(e) {
			return e
		}
		return plan.Rewrite(e, o.specializeFold)
	})
}

func (o *optimizer) specializeFold(e plan.Expr) plan.Expr {
	fold, ok := plan.AsBuiltin(e, "aggregate")
	if !ok || slices.ContainsFunc(fold.Args[2:], func(arg plan.Expr) bool { _, ok := arg.(*plan.Lambda); return !ok }) {
		return e
	}
	merge := fold.Args[2].(*plan.Lambda)
	state := merge.Params[0]
	kind := state.Type.Kind()
	if !slices.Contains([]types.Kind{types.KindString, types.KindBinary, types.KindArray, types.KindStruct}, kind) || plan.HasUserType(state.Type) || !canRunTwice(merge.Body) {
		return e
	}
	switch {
	case kind != types.KindStruct && onlyAdds(merge.Body, state, false):
		return o.CallAt(fold.Pos, plan.AggregateAppend, fold.Args...)
	case kind != types.KindStruct && onlyAdds(merge.Body, state, true):
		return o.CallAt(fold.Pos, plan.AggregatePrepend, fold.Args...)
	case isBlind(merge.Body, state):
		return o.CallAt(fold.Pos, plan.AggregateBlind, fold.Args...)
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

// isBlind reports whether a step keeps the strings and arrays of its state whole, never tests them, and takes no
// number from them but a size. Any other might end the growth at some exact length, by a counter, or by a trim now and then.
func isBlind(step plan.Expr, state plan.Column) bool {
	isLarge := func(e plan.Expr) bool { return !vec.LayoutOf(plan.TypeOf(e)).IsFixed() }
	made := []plan.Expr{step}
	if row, ok := plan.AsBuiltin(step, "struct", "named_struct"); ok {
		made = lo.Filter(row.Args, func(field plan.Expr, _ int) bool { return isLarge(field) })
	}
	fromState := columnSet{state.ID: true}
	looks := func(c *plan.Call) bool {
		if !fromState.touches(c) {
			return false
		}
		for _, arg := range c.Args {
			if inner, ok := arg.(*plan.Lambda); ok {
				for _, param := range inner.Params {
					fromState[param.ID] = true
				}
			}
		}
		_, isSize := plan.AsBuiltin(c, "length", "octet_length", "size")
		readsLarge := slices.ContainsFunc(c.Args, func(arg plan.Expr) bool { return fromState.touches(arg) && isLarge(arg) })
		if isLarge(c) {
			return readsLarge && !keepsWhole(c)
		}
		return !isSize && !testsEmpty(c) && (readsLarge || c.Type() == types.BooleanType)
	}
	return !slices.ContainsFunc(made, func(e plan.Expr) bool { return plan.HasCall(e, looks) })
}

// keepsWhole reports whether a call, if it gives any of an argument, gives all of it.
func keepsWhole(c *plan.Call) bool {
	switch c.Bound.Func.Name {
	case "transform":
		return vec.LayoutOf(c.Type().Elem()).IsFixed()
	case "concat", "concat_ws", "format_string", "upper", "lower", "initcap", "reverse", "array", "array_append", "array_prepend", "array_insert",
		"sort_array", "array_sort", "flatten", "struct", "named_struct", "if", "coalesce", "nvl", plan.Case, plan.Cast, plan.GetField:
		return true
	}
	return false
}

// testsEmpty reports whether a call compares a column with the empty string, as a step does to leave out its first separator.
func testsEmpty(c *plan.Call) bool {
	if _, ok := plan.AsBuiltin(c, plan.Eq, plan.Ne); !ok {
		return false
	}
	_, isColumn := asColumn(c.Args[0])
	other, isConstant := c.Args[1].(*plan.Literal)
	return isColumn && isConstant && other.Type() == types.StringType && !other.Nullable() && vec.At[string](other.Value, 0) == ""
}
