package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// liftSubqueries puts a column in place of each subquery, and gives the operator's input
// that column by a lateral join: the subquery's value for each row, which is its meaning.
func (o *optimizer) liftSubqueries(n plan.Operator) plan.Operator {
	if reader, ok := n.(*plan.Shared); ok {
		return &plan.Shared{Result: o.unnestShared(reader.Result), Cols: reader.Cols, Fields: reader.Fields}
	}
	n = o.mapInputs(n, o.liftSubqueries)
	if !slices.ContainsFunc(plan.Exprs(n), plan.HasSubquery) {
		return n
	}
	switch n := n.(type) {
	case *plan.Filter:
		return o.liftFromFilter(n.Input, plan.Conjuncts(n.Cond))
	case *plan.Join:
		return o.liftFromJoin(*n)
	}
	if len(plan.Inputs(n)) != 1 {
		failInSubquery(n, "can't hold a subquery")
	}
	l := &lifter{optimizer: o, input: plan.Inputs(n)[0]}
	if _, ok := n.(*plan.Project); ok {
		l.certain = plan.Exprs(n)
	}
	n = plan.MapExprs(o.guardMeasures(n), func(e plan.Expr) plan.Expr { return l.lift(e, nil) })
	return plan.WithInput(n, l.input)
}

// failInSubquery refuses an operator whose traits don't say enough.
func failInSubquery(n plan.Operator, reason string) {
	bind.Fail(fault.Pos{}, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "%s %s", plan.Describer()(n), reason)
}

func (o *optimizer) unnestShared(r *plan.SharedResult) *plan.SharedResult {
	if o.unnested == nil {
		o.unnested = map[*plan.SharedResult]*plan.SharedResult{}
	}
	if o.unnested[r] == nil {
		o.unnested[r] = &plan.SharedResult{Input: o.apply(unnesting, r.Input, r.Input.Columns())}
	}
	return o.unnested[r]
}

// guardMeasures writes an aggregate's FILTER into the arguments whose subqueries it guards.
func (o *optimizer) guardMeasures(n plan.Operator) plan.Operator {
	aggregate, ok := n.(*plan.Aggregate)
	if !ok {
		return n
	}
	return &plan.Aggregate{Input: aggregate.Input, Keys: aggregate.Keys, Measures: lo.Map(aggregate.Measures, func(m plan.Measure, _ int) plan.Measure {
		m.Args = lo.Map(m.Args, func(arg plan.Expr, _ int) plan.Expr {
			if needsGuard(arg) {
				return o.Guarded(m.Filter, arg)
			}
			return arg
		})
		return m
	})}
}

// liftFromFilter applies conditions in order, but for the harmless ones, which go first.
func (o *optimizer) liftFromFilter(input plan.Operator, conds []plan.Expr) plan.Operator {
	first := slices.IndexFunc(conds, plan.HasSubquery)
	early, late := lo.FilterReject(conds, func(e plan.Expr, i int) bool { return i < first || !plan.HasSubquery(e) && plan.IsHarmless(e) })
	l := &lifter{optimizer: o, input: o.Filter(input, early...)}
	for _, cond := range late {
		l.certain = []plan.Expr{cond}
		not, negated := plan.AsBuiltin(cond, plan.Not)
		subquery, ok := cond.(*plan.Subquery)
		if negated {
			// NOT IN is an anti join only if no comparison can be NULL.
			subquery, ok = not.Args[0].(*plan.Subquery)
			ok = ok && !subquery.Nullable()
		}
		if ok && subquery.Kind != plan.ScalarSubquery {
			join := l.join(subquery, nil)
			join.Kind, join.On, join.Test = lo.Ternary(negated, plan.Anti, plan.Semi), o.And(join.On, join.Test), nil
			continue
		}
		cond = l.lift(cond, nil)
		l.input = o.Filter(l.input, cond)
	}
	return l.input
}

func (o *optimizer) liftFromJoin(j plan.Join) plan.Operator {
	conds := plan.Conjuncts(j.On)
	j.On = nil
	if j.Kind == plan.Inner {
		first := slices.IndexFunc(conds, plan.HasSubquery)
		j.On = o.And(conds[:first]...)
		return o.liftFromFilter(&j, conds[first:])
	}
	left, right := &lifter{optimizer: o, input: j.Left}, &lifter{optimizer: o, input: j.Right}
	leftCols, rightCols := setOf(j.Left.Columns()), setOf(j.Right.Columns())
	on := o.And(conds...)
	readsParams := plan.HasCall(on, func(c *plan.Call) bool { return bindsSubquery(c) })
	on = plan.Rewrite(on, func(e plan.Expr) plan.Expr {
		switch _, ok := e.(*plan.Subquery); {
		case !ok || readsParams || j.Kind != plan.Full && needsGuard(e):
		case !rightCols.touches(e):
			e = left.lift(e, nil)
			leftCols.add(e)
		case !leftCols.touches(e):
			e = right.lift(e, nil)
			rightCols.add(e)
		}
		return e
	})
	if !plan.HasSubquery(on) {
		j.Left, j.Right, j.On = left.input, right.input, on
		return &j
	}
	// A row's matches are the other side, filtered with that row in view.
	switch j.Kind {
	case plan.Full:
		bind.Fail(j.Pos, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "a subquery in the condition of a full join can't use both sides")
	case plan.Right:
		j.Kind, j.Left, j.Right = plan.Left, j.Right, j.Left
	case plan.Inner, plan.Left, plan.Semi, plan.Anti, plan.Single, plan.Mark:
	}
	j.Right, j.Lateral = o.liftFromFilter(j.Right, conds), true
	return &j
}

// needsGuard reports whether e has a subquery that may do harm with the values of an outer row.
func needsGuard(e plan.Expr) bool {
	for part := range plan.Walk(e) {
		subquery, ok := part.(*plan.Subquery)
		if bindsSubquery(part) || ok && (!plan.IsHarmless(subquery) || len(plan.OuterColumns(subquery.Query)) > 0 && !isHarmlessPlan(subquery.Query)) {
			return true
		}
	}
	return false
}

func isHarmlessPlan(root plan.Operator) bool {
	for n := range plan.Operators(root) {
		harmless := plan.TraitsOf(n).Purity == plan.Harmless
		if aggregate, ok := n.(*plan.Aggregate); ok {
			harmless = lo.EveryBy(aggregate.Measures, isHarmlessMeasure)
		}
		if !harmless {
			return false
		}
		if exprs := plan.Exprs(n); !allHarmless(exprs...) || slices.ContainsFunc(exprs, plan.HasSubquery) {
			return false
		}
	}
	return true
}

func isHarmlessMeasure(m plan.Measure) bool {
	f := m.Bound.Func
	adds := (f.Name == "sum" || f.Name == "avg") && m.Type == types.DoubleType // which can't overflow
	if f.Name == "avg" && m.Type.Kind() == types.KindDecimal {
		adds = m.Type.Precision() < types.MaxPrecision // it has its argument's whole digits
	}
	return f.Builtin && (m.Bound.Infallible || adds || f.Name == "count" || f.Name == "min" || f.Name == "max")
}
