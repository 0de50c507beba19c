package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// A lifter adds the values of subqueries to an input.
type lifter struct {
	*optimizer
	input   plan.Operator
	certain []plan.Expr // what is computed for every row of the input
	lifted  map[plan.Operator]liftedValue
}

type liftedValue struct{ value, guard plan.Expr }

// lift returns e without subqueries. Guard is the column that says which rows reach e, or nil for all.
func (l *lifter) lift(e, guard plan.Expr) plan.Expr {
	switch e := e.(type) {
	case *plan.Subquery:
		return l.value(e, guard)
	case *plan.Lambda:
		// What guards a subquery in the body differs from element to element.
		return plan.Rewrite(e, func(part plan.Expr) plan.Expr {
			if _, ok := part.(*plan.Subquery); ok {
				return l.lift(part, guard)
			}
			return part
		})
	case *plan.Call:
		if bindsSubquery(e) {
			return l.liftLet(e, guard)
		}
		if e.Bound.Func.Builtin && needsGuard(e) {
			return l.liftBranches(e, guard)
		}
	}
	l.Poll()
	return plan.MapOperands(e, func(operand plan.Expr) plan.Expr { return l.lift(operand, guard) })
}

// value returns the column for a subquery. One that an alias repeats is joined only
// once, or its columns would be in the input twice.
func (l *lifter) value(subquery *plan.Subquery, guard plan.Expr) plan.Expr {
	if earlier, ok := l.lifted[subquery.Query]; ok {
		if earlier.guard != nil && earlier.guard != guard {
			bind.Fail(subquery.Pos, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "a subquery can't be repeated under different conditions; select it in FROM")
		}
		return earlier.value
	}
	join, col := l.join(subquery, guard), lo.FirstOrEmpty(subquery.Query.Columns())
	col.Nullable = true
	if subquery.Kind != plan.ScalarSubquery {
		col = l.IDs.New("found", types.BooleanType, subquery.Nullable())
		join.Kind, join.MarkColumn = plan.Mark, col
	}
	if l.lifted == nil {
		l.lifted = map[plan.Operator]liftedValue{}
	}
	l.lifted[subquery.Query] = liftedValue{plan.Ref(col), guard}
	return plan.Ref(col)
}

// join adds a subquery's rows to the input, and returns the join for its caller to finish.
func (l *lifter) join(subquery *plan.Subquery, guard plan.Expr) *plan.Join {
	join := &plan.Join{Kind: plan.Single, Right: subquery.Query, On: guard, Lateral: true, Pos: subquery.Pos}
	if subquery.Kind == plan.ExistsSubquery {
		join.Right = existence(join.Right)
	}
	inner := setOf(subquery.Query.Columns())
	for _, test := range plan.Conjuncts(subquery.Test) {
		test = plan.MapOperands(test, func(side plan.Expr) plan.Expr {
			if inner.touches(side) || plan.IsHarmless(side) && !plan.HasSubquery(side) {
				return side
			}
			return l.compute(l.lift(side, guard), guard) // once for a row, not for each pair
		})
		if plan.IsNullable(test) {
			join.Test = l.And(join.Test, test)
		} else {
			join.On = l.And(join.On, test)
		}
	}
	join.Right = l.liftSubqueries(join.Right)
	if !l.Query.Settings.NoOptimizer && !l.Query.Settings.NoReuse {
		join.Right = l.shareWithSubquery(join.Right)
	}
	join.Left, l.input = l.input, join
	return join
}

// existence strips from a plan what has no bearing on whether it has a row.
func existence(n plan.Operator) plan.Operator {
	switch n := n.(type) {
	case *plan.Project, *plan.Sort, *plan.Window:
		return existence(plan.Inputs(n)[0])
	case *plan.Limit:
		if n.Rows != 0 && n.Offset == 0 && len(plan.OuterColumns(n)) > 0 {
			return existence(n.Input)
		}
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			return existence(n.Input)
		}
		return bind.OneRow()
	}
	return n
}

// compute adds e to the input, for the rows that meet a guard.
func (l *lifter) compute(e, guard plan.Expr) plan.Expr {
	if _, ok := e.(*plan.ColumnRef); ok {
		return e
	}
	item := l.IDs.Item("value", l.Guarded(guard, e))
	l.input = bind.Extend(l.input, item)
	return plan.Ref(item.Column)
}

// bindsSubquery reports whether e is a let with a subquery in its body.
func bindsSubquery(e plan.Expr) bool {
	let, ok := plan.AsBuiltin(e, plan.Let)
	return ok && plan.HasSubquery(let.Args[len(let.Args)-1])
}

// liftLet computes the arguments as columns, which a subquery can read.
func (l *lifter) liftLet(let *plan.Call, guard plan.Expr) plan.Expr {
	lambda, columns := let.Args[len(let.Args)-1].(*plan.Lambda), substitution{}
	for i, param := range lambda.Params {
		columns[param.ID] = l.compute(l.lift(let.Args[i], guard), guard)
	}
	return l.lift(plan.Substitute(lambda.Body, columns), guard)
}

// liftBranches computes the deciding arguments of AND, OR, CASE, IF and COALESCE as
// columns, from which it knows the rows that reach each later argument.
func (l *lifter) liftBranches(call *plan.Call, guard plan.Expr) plan.Expr {
	narrow := func(cond plan.Expr) plan.Expr { return l.compute(l.And(guard, cond), nil) }
	isNot := func(e plan.Expr, value bool) plan.Expr {
		return l.Call(plan.Not, l.Call(plan.EqNull, e, plan.Lit(types.BooleanType, value)))
	}
	args := slices.Clone(call.Args)
	for i := 0; i < len(args); i++ {
		args[i] = l.lift(args[i], guard)
		if i+1 == len(args) {
			break
		}
		switch name := call.Bound.Func.Name; name {
		case plan.And, plan.Or:
			args[i] = l.compute(args[i], guard)
			guard = narrow(isNot(args[i], name == plan.Or))
		case "coalesce", "nvl", "ifnull":
			args[i] = l.compute(args[i], guard)
			guard = narrow(l.Call(plan.IsNull, args[i]))
		case plan.Case, "if":
			when := l.compute(args[i], guard)
			args[i], args[i+1] = when, l.lift(args[i+1], narrow(when))
			guard = narrow(isNot(when, true))
			i++
		}
	}
	return plan.NewCall(call.Bound, args, call.Pos)
}
