package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// decorrelate removes lateral joins, the outermost first, so that the left side of
// each reads no outer column by the time that it is reached.
func (o *optimizer) decorrelate(n plan.Operator) plan.Operator {
	if j, ok := n.(*plan.Join); ok && j.Lateral {
		plain := *j
		plain.Left, plain.Lateral = o.decorrelate(j.Left), false
		n = o.unlink(plain)
	}
	return o.mapInputs(n, o.decorrelate)
}

// unlink returns j with a right side that no longer reads the left, by the cheapest form that fits.
func (o *optimizer) unlink(j plan.Join) plan.Operator {
	if isOneRow(j.Right) && j.Kind != plan.Mark && j.On == nil && j.Kind != plan.Anti {
		return j.Left
	}
	o.Poll()
	outer := plan.OuterColumns(j.Right)
	if len(outer) == 0 {
		return &j
	}
	if (j.Kind == plan.Single || j.Kind == plan.Left) && j.On == nil && o.stats.Bounds(j.Right).Is(1) {
		j.Kind = plan.Inner
	}
	if j.Kind == plan.Inner {
		// What works on a row at a time does the same after the join.
		switch right := j.Right.(type) {
		case *plan.Project, *plan.Generate:
			on := j.On
			j.Right, j.On = plan.Inputs(right)[0], nil
			if project, ok := right.(*plan.Project); ok {
				return o.Filter(&plan.Project{Input: o.unlink(j), Items: append(plan.Keep(j.Left.Columns()), project.Items...)}, on)
			}
			return o.Filter(plan.WithInput(right, o.unlink(j)), on)
		case *plan.Filter:
			j.Right, j.On = right.Input, o.And(right.Cond, j.On)
			return o.unlink(j)
		}
	}
	if right, conds, ok := o.pullConditions(j.Right, setOf(outer)); ok {
		guards, rest := leadingGuards(j)
		j.Right, j.On = right, o.And(slices.Concat(guards, conds, rest)...)
		return &j
	}
	if aggregate, ok := j.Right.(*plan.Aggregate); ok && j.Kind == plan.Inner && len(aggregate.Keys) == 0 && hasKnownEmptyValues(aggregate) {
		grouped := o.groupByEqualities(j.Left, aggregate, setOf(outer))
		if grouped == nil {
			d := o.newDomain(&j, outer)
			right, cols := d.pushGrouped(aggregate)
			grouped = &plan.Join{Kind: plan.Left, Left: j.Left, Right: right, On: d.equal(d.outer, cols)}
		}
		return o.Filter(o.fillEmptyGroups(grouped, aggregate), j.On)
	}
	d := o.newDomain(&j, outer)
	right, cols := d.push(j.Right)
	j.Right, j.On = right, o.And(d.equal(d.outer, cols), j.On)
	return &j
}

// leadingGuards splits off the columns of the left side that a join's condition starts with.
func leadingGuards(j plan.Join) (guards, rest []plan.Expr) {
	left, conds := setOf(j.Left.Columns()), plan.Conjuncts(j.On)
	n := 0
	for n < len(conds) && isTrivial(conds[n]) && left.covers(conds[n]) {
		n++
	}
	return conds[:n], conds[n:]
}

func isOneRow(n plan.Operator) bool {
	values, ok := n.(*plan.Values)
	return ok && len(values.Rows) == 1 && len(values.Cols) == 0
}

// pullConditions takes the conditions that read outer columns out of n, if nothing else
// there reads them. They then guard nothing in n, so all that they pass must be harmless.
func (o *optimizer) pullConditions(n plan.Operator, outer columnSet) (rest plan.Operator, conds []plan.Expr, ok bool) {
	if !readsOuter(n, outer) {
		return n, nil, true
	}
	switch n := n.(type) {
	case *plan.Filter:
		rest, conds, ok = o.pullConditions(n.Input, outer)
		if !ok || isVolatile(n) {
			return nil, nil, false
		}
		var kept []plan.Expr
		for _, cond := range plan.Conjuncts(n.Cond) {
			if outer.touches(cond) || len(conds) > 0 && !plan.IsHarmless(cond) {
				conds = append(conds, cond)
			} else {
				kept = append(kept, cond)
			}
		}
		return o.Filter(rest, kept...), conds, true
	case *plan.Project:
		exprs := plan.Exprs(n)
		rest, conds, ok = o.pullConditions(n.Input, outer)
		if !ok || !allHarmless(exprs...) || slices.ContainsFunc(exprs, outer.touches) {
			return nil, nil, false
		}
		needed := columnSet{}.add(conds...)
		for _, item := range n.Items {
			delete(needed, item.ID)
		}
		return &plan.Project{Input: rest, Items: slices.Concat(n.Items, plan.Keep(needed.pick(rest.Columns())))}, conds, true
	case *plan.Join:
		exprs := plan.Exprs(n)
		if n.Kind == plan.Right || n.Kind == plan.Full || n.Kind == plan.Single || !allHarmless(exprs...) ||
			slices.ContainsFunc(exprs, outer.touches) || readsOuter(n.Right, outer) || n.Lateral && !isHarmlessPlan(n.Right) {
			return nil, nil, false
		}
		join := *n
		join.Left, conds, ok = o.pullConditions(n.Left, outer)
		return &join, conds, ok
	}
	return nil, nil, false
}

func readsOuter(root plan.Operator, outer columnSet) bool {
	for n := range plan.Operators(root) {
		if slices.ContainsFunc(plan.Exprs(n), outer.touches) {
			return true
		}
	}
	return false
}

// groupByEqualities computes an aggregate whose rows are picked by inner = outer for
// every value of inner at once, and joins left to the groups. Some groups are not wanted,
// so it returns nil unless the aggregate is harmless.
func (o *optimizer) groupByEqualities(left plan.Operator, aggregate *plan.Aggregate, outer columnSet) *plan.Join {
	exprs := plan.Exprs(aggregate)
	if !lo.EveryBy(aggregate.Measures, isHarmlessMeasure) || !allHarmless(exprs...) || slices.ContainsFunc(exprs, outer.touches) {
		return nil
	}
	input, conds, ok := o.pullConditions(aggregate.Input, outer)
	if !ok || !allHarmless(conds...) {
		return nil
	}
	grouped := &plan.Aggregate{Input: input, Measures: aggregate.Measures}
	join := &plan.Join{Kind: plan.Left, Left: left, Right: grouped}
	for _, cond := range conds {
		inner, other, ok := plan.AsEquality(cond)
		if ok && outer.touches(inner) {
			inner, other = other, inner
		}
		if !ok || outer.touches(inner) || !outer.covers(other) || plan.IsConstant(inner) {
			return nil
		}
		key := o.IDs.Item("key", inner)
		grouped.Keys = append(grouped.Keys, key)
		join.On = o.And(join.On, o.Call(cond.(*plan.Call).Bound.Func.Name, other, plan.Ref(key.Column)))
	}
	return join
}

// hasKnownEmptyValues reports whether each measure is NULL over no rows, or is a count.
func hasKnownEmptyValues(aggregate *plan.Aggregate) bool {
	return lo.EveryBy(aggregate.Measures, func(m plan.Measure) bool {
		return m.Bound.Func.Builtin && slices.Contains([]string{"count", "sum", "avg", "min", "max"}, m.Bound.Func.Name)
	})
}

// fillEmptyGroups makes a count 0 where a left join found no group of the aggregate on its right.
func (o *optimizer) fillEmptyGroups(join *plan.Join, aggregate *plan.Aggregate) plan.Operator {
	grouped := *join.Right.(*plan.Aggregate)
	grouped.Measures = slices.Clone(grouped.Measures)
	var counts []plan.Item
	for i, m := range aggregate.Measures {
		if m.Bound.Func.Name == "count" {
			found := o.IDs.New(m.Name, m.Type, false)
			grouped.Measures[i].Column = found
			counts = append(counts, plan.Item{Column: m.Column, Expr: o.Call("coalesce", plan.Ref(nullable(found)), plan.Lit(m.Type, int64(0)))})
		}
	}
	join.Right = &grouped
	return bind.Extend(join, counts...)
}
