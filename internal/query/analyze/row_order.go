package analyze

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// Windows, and the joins that subqueries become, give their rows in any order. Where an order
// was promised and can be seen, the rows are numbered before them and sorted afterwards.

type rowOrder struct {
	atRisk   bool                   // the query has a window or a subquery
	promised map[plan.Operator]bool // the operators of verbs that keep their input's order
	done     map[plan.Operator]plan.Operator
}

// promiseOrder marks a chain of operators, from the top down to its input.
func (a *analyzer) promiseOrder(top, input plan.Operator) {
	if !a.order.atRisk {
		return
	}
	if a.order.promised == nil {
		a.order.promised = map[plan.Operator]bool{}
	}
	for n := top; n != input; n = plan.Inputs(n)[0] {
		a.order.promised[n] = true
	}
}

func (a *analyzer) keepOrder(root plan.Operator) plan.Operator {
	if !a.order.atRisk {
		return root
	}
	a.order.done = map[plan.Operator]plan.Operator{}
	return a.ordered(root, true)
}

// ordered returns n with its rows in the promised order, if that is seen.
func (a *analyzer) ordered(n plan.Operator, seen bool) plan.Operator {
	if _, ok := n.(*plan.Project); ok && !mayReorder(n) {
		return a.withOrderedInputs(n, seen) // so that a limit can spare it rows
	}
	op := sortedBy(a.numbered(n, seen))
	if op == n {
		return n
	}
	if cols := n.Columns(); len(op.Columns()) > len(cols) {
		return &plan.Project{Input: op, Items: plan.Keep(cols)}
	}
	return op
}

func sortedBy(n plan.Operator, position *plan.ColumnRef) plan.Operator {
	if position == nil {
		return n
	}
	return &plan.Sort{Input: n, Keys: []plan.SortKey{plan.KeyOf(position)}, Limit: plan.NoLimit}
}

func (a *analyzer) withOrderedInputs(n plan.Operator, seen bool) plan.Operator {
	return plan.MapInputs(n, func(input plan.Operator) plan.Operator { return a.ordered(input, seen) })
}

// numbered is [analyzer.ordered], but leaves the last sort to its caller: position, unless it
// is nil, is a further column to sort by. So a chain of windows needs only one.
func (a *analyzer) numbered(n plan.Operator, seen bool) (_ plan.Operator, position *plan.ColumnRef) {
	switch op := n.(type) {
	case *plan.Filter, *plan.Project, *plan.Extend, *plan.Window:
		return a.numberedRowwise(n, seen)
	case *plan.Sort:
		input, position := a.numbered(op.Input, seen)
		if position != nil {
			return &plan.Sort{Input: input, Keys: append(slices.Clip(op.Keys), plan.KeyOf(position)), Limit: op.Limit}, nil
		}
		return plan.WithInput(n, input), nil
	case *plan.Join:
		return plan.MapInputs(n, func(side plan.Operator) plan.Operator {
			return a.ordered(side, seen && side == op.Left && (op.Lateral || op.Kind == plan.Semi || op.Kind == plan.Anti))
		}), nil
	case *plan.Shared:
		op.Result.Input = a.orderedOnce(op.Result.Input, true)
	case *plan.Aggregate:
		seen = slices.ContainsFunc(op.Measures, usesOrder)
	case *plan.Generate:
		seen = seen || !op.Bound.Func.Builtin
		if mayReorder(n) {
			return sortedBy(a.numberedRowwise(n, seen)), nil // now, since the rows that it yields share a position
		}
	case *plan.Union:
	default: // what looks at several rows at once, as a limit does, may see their order
		seen = seen || plan.TraitsOf(n).Needs != plan.OneRow
	}
	return a.withOrderedInputs(n, seen), nil
}

func (a *analyzer) numberedRowwise(n plan.Operator, seen bool) (_ plan.Operator, position *plan.ColumnRef) {
	input, reorders := plan.Inputs(n)[0], mayReorder(n)
	if reorders {
		seen = seen && (a.order.promised[n] || isSorted(input))
		a.orderSubqueries(n)
	}
	w, _ := n.(*plan.Window)
	seesTies := w != nil && slices.ContainsFunc(w.Measures, plan.Measure.SeesTies)
	input, position = a.numbered(input, seen || seesTies)
	if seesTies { // the same numbers serve again afterwards
		input, position = sortedBy(input, position), lo.Ternary(seen, position, nil)
	}
	if seen && reorders && position == nil {
		item := a.IDs.Item("position", a.Call(plan.RowPosition))
		input, position = bind.Extend(input, item), plan.Ref(item.Column)
	}
	if project, ok := n.(*plan.Project); ok && position != nil {
		return &plan.Project{Input: input, Items: append(slices.Clip(project.Items), plan.Item{Column: position.Column, Expr: position})}, position
	}
	return plan.WithInput(n, input), position
}

// orderSubqueries is for those that have a LIMIT, or another way to see an order. It changes them
// in place, since an alias may repeat one.
func (a *analyzer) orderSubqueries(n plan.Operator) {
	for _, e := range plan.Exprs(n) {
		for part := range plan.Walk(e) {
			if subquery, ok := part.(*plan.Subquery); ok {
				subquery.Query = a.orderedOnce(subquery.Query, false)
			}
		}
	}
}

// orderedOnce is [analyzer.ordered] for a plan that may be reached again, before or after the change.
func (a *analyzer) orderedOnce(n plan.Operator, seen bool) plan.Operator {
	if a.order.done[n] == nil {
		result := a.ordered(n, seen)
		a.order.done[n], a.order.done[result] = result, result
	}
	return a.order.done[n]
}

func mayReorder(n plan.Operator) bool {
	if w, ok := n.(*plan.Window); ok && len(w.PartitionBy)+len(w.OrderBy) > 0 {
		return true
	}
	return slices.ContainsFunc(plan.Exprs(n), plan.HasSubquery)
}

// isSorted reports whether n's rows have an order that the query asked for.
func isSorted(n plan.Operator) bool {
	switch n := n.(type) {
	case *plan.Sort:
		return true
	case *plan.Shared:
		return isSorted(n.Result.Input)
	case *plan.Window:
		return isSorted(n.Input)
	}
	return plan.TraitsOf(n).KeepsOrder && isSorted(plan.Inputs(n)[0])
}

func usesOrder(m plan.Measure) bool { return m.Bound.UsesOrder || !m.Bound.Func.Builtin }
