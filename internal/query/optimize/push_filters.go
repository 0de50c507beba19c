package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// pushFilters moves each condition as near to the scans as it can go. Testing a row
// sooner changes no result if the test reads the same values there. A condition that is
// not harmless keeps its place among the others, and passes no operator that drops rows.
func (o *optimizer) pushFilters(n plan.Operator) plan.Operator { return o.push(n, nil) }

// push returns the rows of n that meet the conditions, each of which guards the next.
func (o *optimizer) push(n plan.Operator, conds []plan.Expr) plan.Operator {
	o.Poll()
	conds = lo.Reject(conds, func(e plan.Expr, _ int) bool { return isBoolean(e, true) })
	if slices.ContainsFunc(conds, func(e plan.Expr) bool { _, ok := e.(*plan.Literal); return ok }) {
		return &plan.Values{Cols: n.Columns()}
	}
	if len(conds) > 0 && isVolatile(n) {
		return o.keep(o.push(n, nil), conds)
	}
	switch n := n.(type) {
	case *plan.Filter:
		return o.push(n.Input, append(o.conjuncts(n.Cond), conds...))
	case *plan.Join:
		return o.pushIntoJoin(*n, conds)
	case *plan.Extend:
		if len(n.Tests)+len(conds) > 0 {
			return o.pushIntoExtend(n, conds)
		}
	}
	if len(conds) == 0 {
		return o.mapInputs(n, o.pushFilters)
	}
	switch n := n.(type) {
	case *plan.Project:
		return o.pushIntoProject(n, conds)
	case *plan.Union:
		fits := o.fitsCopies(conds, len(n.Inputs))
		down, kept := split(conds, false, func(plan.Expr) bool { return fits })
		return o.keep(o.mapInputs(n, func(input plan.Operator) plan.Operator {
			return o.push(input, substituteAll(down, renaming(n.Cols, input.Columns())))
		}), kept)
	case *plan.Sort:
		return o.pushThrough(n, conds, false, plan.Keep(n.Columns()))
	case *plan.Aggregate:
		return o.pushThrough(n, conds, true, wholeGroups(n.Keys))
	case *plan.GenerateByKey:
		return o.pushThrough(n, conds, true, wholeGroups(n.Keys))
	case *plan.Window:
		keys := lo.FilterMap(n.PartitionBy, func(e plan.Expr, _ int) (plan.Column, bool) { return asColumn(e) })
		return o.pushThrough(n, conds, true, wholeGroups(plan.Keep(keys)))
	case *plan.AsOfJoin: // each left row gives one row, whatever the others are
		down, kept := split(conds, true, setOf(n.Left.Columns()).covers)
		pushed := *n
		pushed.Left, pushed.Right = o.push(n.Left, down), o.pushFilters(n.Right)
		return o.keep(&pushed, kept)
	case *plan.Expand:
		return o.pushThrough(n, conds, true, o.constantColumns(n))
	case *plan.Generate:
		input := n.Input.Columns()
		if n.Bound.Func.Builtin {
			return o.pushThrough(n, conds, true, plan.Keep(input))
		}
		// The rows that a user's function gives as it closes may depend on all that it saw.
		// A condition can go down if it rules those out, and it stays above to do so.
		cols := setOf(input)
		down, _ := split(conds, true, func(e plan.Expr) bool { return cols.covers(e) && cols.rejectsNulls(e) })
		return o.keep(plan.WithInput(n, o.push(n.Input, down)), conds)
	}
	return o.keep(o.mapInputs(n, o.pushFilters), conds)
}

// fitsCopies reports whether so many copies of the conditions are few enough parts to plan.
func (o *optimizer) fitsCopies(conds []plan.Expr, copies int) bool {
	return plan.HasAtMost(o.thresholds().CopiedParts.Or(1<<20)/max(copies, 1), conds...)
}

// keep tests the conditions on n's output, each once.
func (o *optimizer) keep(n plan.Operator, conds []plan.Expr) plan.Operator {
	return o.Filter(n, o.unique(conds)...)
}

func (o *optimizer) unique(conds []plan.Expr) []plan.Expr {
	if len(conds) < 2 {
		return conds
	}
	seen := map[int]bool{}
	return lo.Filter(conds, func(e plan.Expr, _ int) bool {
		id := o.same.Of(e)
		repeated := seen[id] && plan.IsHarmless(e)
		seen[id] = true
		return !repeated
	})
}

// split divides conditions into those that go below an operator and those that stay.
func split(conds []plan.Expr, isGuard bool, fits func(plan.Expr) bool) (down, kept []plan.Expr) {
	for _, cond := range conds {
		if fits(cond) && (plan.IsHarmless(cond) || !isGuard && len(kept) == 0 && !plan.IsVolatile(cond)) {
			down = append(down, cond)
		} else {
			kept = append(kept, cond)
		}
	}
	return down, kept
}

// pushThrough moves below n the conditions that read only the given items of its output.
func (o *optimizer) pushThrough(n plan.Operator, conds []plan.Expr, isGuard bool, items []plan.Item) plan.Operator {
	down, kept := o.translate(conds, isGuard, items)
	return o.keep(plan.WithInput(n, o.push(plan.Inputs(n)[0], down)), kept)
}

// translate splits conditions, and writes those that go down in terms of the items' input.
func (o *optimizer) translate(conds []plan.Expr, isGuard bool, items []plan.Item) (down, kept []plan.Expr) {
	repeatable := columnSet{}
	for _, item := range items {
		if isCheap(item.Expr) {
			repeatable[item.ID] = true
		}
	}
	moved, kept := split(conds, isGuard, func(e plan.Expr) bool { return len(items) > 0 && repeatable.covers(e) })
	defined := definitions(items)
	for _, cond := range moved {
		if rewritten := plan.Substitute(cond, defined); rewritten != cond {
			down = append(down, o.conjuncts(o.fold(rewritten))...)
		} else {
			down = append(down, cond)
		}
	}
	return down, kept
}

// isCheap reports whether e may be copied into a condition. It reads a column at most
// once, so a chain of projections doesn't multiply the condition's size.
func isCheap(e plan.Expr) bool {
	if isTrivial(e) {
		return true
	}
	const mostCalls = 2
	calls, columns := 0, 0
	for part := range plan.Walk(e) {
		switch part.(type) {
		case *plan.Call:
			calls++
		case *plan.ColumnRef:
			columns++
		}
	}
	return calls <= mostCalls && columns <= 1 && plan.IsHarmless(e)
}

// pushIntoProject tests what can't go below a projection in the midst of it: after the
// items that the conditions read, and before the rest.
func (o *optimizer) pushIntoProject(n *plan.Project, conds []plan.Expr) plan.Operator {
	down, kept := o.translate(conds, false, n.Items)
	input := o.push(n.Input, down)
	tested := columnSet{}.add(kept...)
	untested := func(item plan.Item) bool { return !tested[item.ID] && !isTrivial(item.Expr) }
	if len(kept) == 0 || !slices.ContainsFunc(n.Items, untested) {
		return o.keep(&plan.Project{Input: input, Items: n.Items}, kept)
	}
	var first []plan.Item
	rest := slices.Clone(n.Items)
	for i, item := range rest {
		if tested[item.ID] && !passesOn(item) {
			first, rest[i].Expr = append(first, item), plan.Ref(item.Column)
		}
	}
	return &plan.Project{Input: o.keep(bind.Extend(input, first...), kept), Items: rest}
}

// pushIntoExtend moves below n those of its own conditions, and then of the others, that read none of its items.
func (o *optimizer) pushIntoExtend(n *plan.Extend, conds []plan.Expr) plan.Operator {
	const mostCarried = 32 // or each part of a long chain of verbs would take those of all above it
	if len(n.Tests) > 0 && len(conds) > mostCarried {
		return o.keep(o.pushIntoExtend(n, nil), conds)
	}
	made, pushed := columnSet{}, &plan.Extend{Items: n.Items}
	for _, item := range n.Items {
		made[item.ID] = true
	}
	var below []plan.Expr
	moveDown := func(conds []plan.Expr) []plan.Expr {
		down, kept := split(conds, len(pushed.Tests) > 0, func(e plan.Expr) bool { return !made.touches(e) })
		below = append(below, down...)
		return kept
	}
	for _, t := range n.Tests {
		if kept := moveDown(o.conjuncts(t.Cond)); kept != nil {
			pushed.Tests = append(pushed.Tests, plan.Test{After: t.After, Cond: o.And(kept...)})
		}
	}
	kept := moveDown(conds)
	pushed.Input = o.push(n.Input, below)
	if len(pushed.Items) == 0 {
		return o.keep(pushed.Input, append(pushed.Conds(), kept...))
	}
	return o.keep(pushed, kept)
}

// wholeGroups returns the keys by which a condition keeps or drops whole groups. One
// could tell 0.0 from -0.0, which are in one group.
func wholeGroups(keys []plan.Item) []plan.Item {
	return lo.Reject(keys, func(key plan.Item, _ int) bool { return plan.HasFloat(key.Type) })
}

// constantColumns returns the columns that are the same in each copy of a row.
func (o *optimizer) constantColumns(n *plan.Expand) (items []plan.Item) {
	for i, c := range n.Cols {
		first := n.Rows[0][i]
		if lo.EveryBy(n.Rows, func(row []plan.Expr) bool { return o.same.Of(row[i]) == o.same.Of(first) }) {
			items = append(items, plan.Item{Column: c, Expr: first})
		}
	}
	return items
}
