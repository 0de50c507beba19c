package analyze

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/growth"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// A routineCall is a function that is written in SQL, with a value for each parameter.
type routineCall struct {
	*plan.Routine
	values []plan.Expr
	// computed has the arguments that are more than a column or a constant, and the columns that stand for them.
	computed []plan.Item
}

// find returns the argument that a name starts with, and how many of its parts that took.
func (r *routineCall) find(id *plan.Ident) (plan.Expr, int) {
	if r == nil {
		return nil, 0
	}
	if len(id.Parts) > 1 && strings.EqualFold(id.Parts[0], r.Name) {
		if at := plan.FindSlot(r.Params, id.Parts[1]); at >= 0 {
			return r.values[at], 2
		}
	}
	if at := plan.FindSlot(r.Params, id.Parts[0]); at >= 0 {
		return r.values[at], 1
	}
	return nil, 0
}

// enterRoutine analyses a call's arguments in s, and returns the namespace of the function's body.
func (a *analyzer) enterRoutine(call *plan.Invoke, r *plan.Routine, s scope) namespace {
	if call.Distinct || call.IgnoreNulls || call.Filter != nil || call.OrderBy != nil || call.Over != nil {
		bind.Fail(call.Pos, "INVALID_SQL_SYNTAX", "%s is not an aggregate, so it takes only plain arguments", r.Name)
	}
	if start := slices.Index(s.routines, r); start >= 0 {
		chain := lo.Map(s.routines[start:], func(r *plan.Routine, _ int) string { return r.Name })
		bind.Fail(call.Pos, "CYCLIC_FUNCTION_REFERENCE", "the function %s calls itself: %s -> %s", quoteName(r.Name), strings.Join(chain, " -> "), r.Name)
	}
	a.grow(stepSize)
	syntax, err := plan.Arrange(a.withoutStars(call, s), r.Params)
	bind.Check(call.Pos, err)
	within := s.enclosing
	within.routines = append(slices.Clip(within.routines), r)
	body := a.enter(r.Names, within)
	args := &routineCall{Routine: r}
	for i, param := range r.Params {
		value := a.expr(cmp.Or(syntax[i], param.Default), lo.Ternary(syntax[i] != nil, s, body.over(nil, "a default")))
		value = a.convert(value, param.Type, call.Pos)
		switch {
		case is[*plan.Literal](value):
			value = a.opaque(value)
		case !is[*plan.ColumnRef](value) && (!plan.IsConstant(value) || !isSmall(value)):
			item := a.IDs.Item(param.Name, value)
			item.Nullable = true // as it is for the rows that a guard keeps from it
			args.computed, value = append(args.computed, item), plan.Ref(item.Column)
		}
		args.values = append(args.values, value)
	}
	body.arguments = args
	return body
}

func (a *analyzer) withoutStars(call *plan.Invoke, s scope) *plan.Invoke {
	flat := *call
	flat.Args = lo.FlatMap(call.Args, func(arg plan.Expr, i int) []plan.Expr {
		star, ok := arg.(*plan.Star)
		if !ok || i >= len(call.Args)-len(call.ArgNames) {
			return []plan.Expr{arg}
		}
		return lo.Map(a.star(star, s), func(out *output, _ int) plan.Expr { return out.expr })
	})
	return &flat
}

// convert casts e as a user's CAST does.
func (a *analyzer) convert(e plan.Expr, t types.Type, pos fault.Pos) plan.Expr {
	return a.Cast(e, function.CastTarget(a.Arg(e), t), pos)
}

// opaque keeps a literal from narrowing to its digits, which only one that is written out does.
func (a *analyzer) opaque(literal plan.Expr) plan.Expr {
	if t := plan.TypeOf(literal); t.Kind().IsInteger() && t.Name() == "" {
		return a.Call(plan.Cast, literal, plan.Null(t))
	}
	return literal
}

// isSmall bounds what is copied, so that calls within calls don't double in size at each step.
func isSmall(e plan.Expr) bool { return plan.HasAtMost(16, e) }

// inline returns the body of a scalar function. An argument is written into it where that
// changes nothing, and is otherwise computed once beforehand.
func (a *analyzer) inline(call *plan.Invoke, r *plan.Routine, s scope) plan.Expr {
	in := a.enterRoutine(call, r, s)
	defer a.enterZone(r.Names.Zone)()
	body := a.expr(r.Value, in.over(nil, "a function's body"))
	if r.Result != nil {
		body = a.convert(body, *r.Result, call.Pos)
	}
	hasSubquery := plan.HasSubquery(body)
	written, lambda := map[plan.ColumnID]plan.Expr{}, new(plan.Lambda)
	var bound []plan.Expr
	for _, arg := range in.arguments.computed {
		isPure := !plan.IsVolatile(arg.Expr) && !plan.HasUserCode(arg.Expr) && !plan.HasSubquery(arg.Expr)
		if !hasSubquery && isPure && isSmall(arg.Expr) {
			written[arg.ID] = arg.Expr
			continue
		}
		lambda.Params, bound = append(lambda.Params, arg.Column), append(bound, arg.Expr)
	}
	body = plan.Substitute(body, written)
	if bound != nil {
		lambda.Body = body
		body = a.CallAt(call.Pos, plan.Let, append(bound, lambda)...)
	}
	if hasSubquery && len(s.params) > 0 && (bound != nil || readsAny(body, among(s.params))) {
		bind.Fail(call.Pos, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "%s has a subquery, so it can't be called in a lambda", r.Name)
	}
	return body
}

// inlineTable returns the body of a table function, beside one row of its computed arguments.
func (a *analyzer) inlineTable(call *plan.Invoke, r *plan.Routine, in namespace) *table {
	body := a.enterRoutine(call, r, in.over(nil, "a table function's arguments"))
	defer a.enterZone(r.Names.Zone)()
	body.outer = &scope{namespace: body} // so that its common tables know that they may be correlated
	result := a.node(r.Query, body)
	if r.Columns != nil {
		fields := result.visible()
		if len(fields) != len(r.Columns) {
			bind.Fail(call.Pos, "USER_DEFINED_FUNCTIONS", "%s declares %d columns, but its query has %d", r.Name, len(r.Columns), len(fields))
		}
		result = tableOf(&plan.Project{Input: result.op, Items: lo.Map(r.Columns, func(c plan.Slot, i int) plan.Item {
			return a.IDs.Item(c.Name, a.convert(a.usage.read(plan.Ref(fields[i].Column)), c.Type, call.Pos))
		})})
	}
	result = a.renumber(result.named(&plan.Named{Name: r.Name}))
	if computed := body.arguments.computed; computed != nil {
		return result.on(&plan.Join{Left: bind.Extend(bind.OneRow(), computed...), Right: result.op, Lateral: true, Pos: call.Pos})
	}
	return result
}

// sessionValue returns the variable that a name starts with, and how many of its parts that took.
func (a *analyzer) sessionValue(id *plan.Ident, in namespace) (plan.Expr, int) {
	name, used := plan.VariableName(id.Parts)
	if in.variables[name] == nil {
		name, used = strings.ToLower(id.Parts[0]), 1
	}
	variable := in.variables[name]
	if variable == nil {
		return nil, 0
	}
	growth.ChainOf(a.ctx).Continue(variable.Chain)
	return a.opaque(variable.Value), used
}

// whereabouts returns the value of a built-in that depends on where the query was written, or nil for another call.
func (in namespace) whereabouts(call *plan.Invoke, c callee) plan.Expr {
	if len(call.Args) > 0 || c.layers == nil || !c.layers[0][0].Builtin {
		return nil
	}
	switch name := c.layers[0][0].Name; {
	case name == "current_database" && in.names.Database != "":
		return plan.Lit(types.StringType, in.names.Database)
	case name == "current_user" && in.names.User != "":
		return plan.Lit(types.StringType, in.names.User)
	}
	return nil
}
