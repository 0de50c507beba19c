package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// A domain is the distinct values that a lateral join's right side reads from its left.
// The right side is run for all of them at once: they become columns that every
// operator passes on, groups by or partitions by (Neumann and Kemper, "Unnesting
// Arbitrary Queries"). Nothing sees a value that it would not have seen row by row.
type domain struct {
	*optimizer
	outer  []plan.Column
	isRead columnSet
	values *plan.SharedResult
	keys   int // how many of the first columns tell the values apart
}

// newDomain may replace j's left side, which is now read twice.
func (o *optimizer) newDomain(j *plan.Join, outer []plan.Column) *domain {
	d := &domain{optimizer: o, outer: outer, isRead: setOf(outer), keys: len(outer)}
	byRow := slices.ContainsFunc(outer, func(c plan.Column) bool { return !function.Orderable(c.Type) })
	for n := range plan.Operators(j.Right) {
		byRow = byRow || isVolatile(n)
	}
	if byRow {
		numbered, number := o.RowNumber(j.Left, nil, nil)
		j.Left, d.outer, d.keys = numbered, append([]plan.Column{number.(*plan.ColumnRef).Column}, outer...), 1
	}
	if !plan.IsRepeatable(j.Left) {
		j.Left = readShared(&plan.SharedResult{Input: j.Left}, j.Left.Columns())
	}
	guards, _ := leadingGuards(*j)
	d.values = &plan.SharedResult{Input: &plan.Aggregate{Input: o.Filter(j.Left, guards...), Keys: plan.Keep(d.outer)}}
	return d
}

func (d *domain) read() (plan.Operator, []plan.Column) {
	cols := d.freshColumns(d.outer)
	return readShared(d.values, cols), cols
}

// equal is the condition that two rows are for the same value.
func (d *domain) equal(x, y []plan.Column) plan.Expr {
	return d.And(lo.Times(d.keys, func(i int) plan.Expr {
		return d.Call(lo.Ternary(x[i].Nullable, plan.EqNull, plan.Eq), plan.Ref(x[i]), plan.Ref(y[i]))
	})...)
}

// over returns n on a new input, reading cols in place of the outer columns.
func (d *domain) over(n, input plan.Operator, cols []plan.Column) plan.Operator {
	renamed := renaming(d.outer, cols)
	return plan.SubstituteIn(plan.WithInput(n, input), renamed)
}

// push returns n's rows for every value, and the further columns that hold the value.
func (d *domain) push(n plan.Operator) (plan.Operator, []plan.Column) {
	if !readsOuter(n, d.isRead) {
		values, cols := d.read()
		if isOneRow(n) {
			return values, cols
		}
		return &plan.Join{Left: n, Right: values}, cols
	}
	switch n := n.(type) {
	case *plan.Join:
		return d.pushJoin(*n)
	case *plan.Union:
		return d.pushUnion(n)
	case *plan.Limit:
		return d.pushLimit(n)
	case *plan.Aggregate:
		if len(n.Keys) == 0 {
			return d.pushUngrouped(n)
		}
		return d.pushGrouped(n)
	}
	input, cols := d.push(plan.Inputs(n)[0])
	switch n := d.over(n, input, cols).(type) { // a copy, as its input is new
	case *plan.Project:
		n.Items = slices.Concat(n.Items, plan.Keep(cols))
		return n, cols
	case *plan.Window:
		n.PartitionBy = append(plan.Refs(cols[:d.keys]), n.PartitionBy...)
		return n, cols
	case *plan.GenerateByKey:
		n.Keys = slices.Concat(n.Keys, plan.Keep(cols))
		return n, cols
	case *plan.Expand:
		copies := d.freshColumns(cols)
		n.Cols = slices.Concat(n.Cols, copies)
		n.Rows = lo.Map(n.Rows, func(row []plan.Expr, _ int) []plan.Expr { return slices.Concat(row, plan.Refs(cols)) })
		return n, copies
	case *plan.Filter:
		if join, ok := input.(*plan.Join); ok && join.Kind == plan.Inner && join.On == nil && !join.Lateral {
			join.On = n.Cond
			return join, cols
		}
		return n, cols
	case *plan.Sort: // the order of a subquery's rows matters only to a limit
		return n, cols
	default:
		if traits := plan.TraitsOf(n); traits.Needs != plan.OneRow || !traits.PassesColumns {
			failInSubquery(n, "can't be in a subquery that reads the outer query's columns")
		}
		return n, cols
	}
}

// pushGrouped gives no row for a value that has none.
func (d *domain) pushGrouped(n *plan.Aggregate) (*plan.Aggregate, []plan.Column) {
	input, cols := d.push(n.Input)
	grouped := d.over(n, input, cols).(*plan.Aggregate)
	grouped.Keys = slices.Concat(grouped.Keys, plan.Keep(cols))
	return grouped, cols
}

// pushUngrouped gives a row for every value, as an aggregate without keys does over no rows.
func (d *domain) pushUngrouped(n *plan.Aggregate) (plan.Operator, []plan.Column) {
	values, cols := d.read()
	if hasKnownEmptyValues(n) {
		grouped, keys := d.pushGrouped(n)
		return d.fillEmptyGroups(&plan.Join{Kind: plan.Left, Left: values, Right: grouped, On: d.equal(cols, keys)}, n), cols
	}
	input, keys := d.push(n.Input)
	matched := d.IDs.Item("matched", plan.Lit(types.BooleanType, true))
	padded := &plan.Join{Kind: plan.Left, Left: values, Right: bind.Extend(input, matched), On: d.equal(cols, keys)}
	asPadded := renaming(padded.Columns(), padded.Columns()) // the same ids, but nullable
	grouped := plan.SubstituteIn(d.over(n, padded, cols), asPadded).(*plan.Aggregate)
	grouped.Keys, grouped.Measures = plan.Keep(cols), slices.Clone(grouped.Measures)
	for i, m := range grouped.Measures {
		grouped.Measures[i].Filter = plan.Ref(nullable(matched.Column))
		if m.Filter != nil {
			grouped.Measures[i].Filter = d.Guarded(grouped.Measures[i].Filter, m.Filter)
		}
	}
	return grouped, cols
}

// pushLimit numbers each value's rows, in the order of the sort below if there is one.
func (d *domain) pushLimit(n *plan.Limit) (plan.Operator, []plan.Column) {
	if project, ok := n.Input.(*plan.Project); ok {
		return d.push(plan.WithInput(project, plan.WithInput(n, project.Input)))
	}
	sort, ok := n.Input.(*plan.Sort)
	if !ok {
		sort = &plan.Sort{Input: n.Input}
	}
	input, cols := d.push(sort.Input)
	window, number := d.RowNumber(input, plan.Refs(cols[:d.keys]), d.over(sort, input, cols).(*plan.Sort).Keys)
	var conds []plan.Expr
	if n.Offset > 0 {
		conds = append(conds, d.Call(plan.Gt, number, plan.Lit(types.BigIntType, n.Offset)))
	}
	if n.Rows != plan.NoLimit {
		conds = append(conds, d.Call(plan.Le, number, plan.Lit(types.BigIntType, plan.AddRows(n.Rows, n.Offset))))
	}
	return d.Filter(window, conds...), cols
}

func (d *domain) pushUnion(n *plan.Union) (plan.Operator, []plan.Column) {
	cols := d.freshColumns(d.outer)
	return &plan.Union{Cols: slices.Concat(n.Cols, cols), Inputs: lo.Map(n.Inputs, func(branch plan.Operator, _ int) plan.Operator {
		pushed, own := d.push(branch)
		return exactly(pushed, slices.Concat(branch.Columns(), own))
	})}, cols
}

// pushJoin gives the values to each side that reads them or whose unmatched rows are kept.
func (d *domain) pushJoin(j plan.Join) (plan.Operator, []plan.Column) {
	var cols, left, right []plan.Column
	switch {
	case j.Lateral:
		j.Left, cols = d.push(j.Left)
		j.Right = plan.SubstituteOuter(j.Right, renaming(d.outer, cols))
	case j.Kind != plan.Right && j.Kind != plan.Full && !readsOuter(j.Right, d.isRead):
		j.Left, cols = d.push(j.Left)
	case (j.Kind == plan.Inner || j.Kind == plan.Right) && !readsOuter(j.Left, d.isRead):
		j.Right, cols = d.push(j.Right)
	default:
		j.Left, left = d.push(j.Left)
		j.Right, right = d.push(j.Right)
		j.On, cols = d.And(d.equal(left, right), j.On), lo.Ternary(j.Kind == plan.Right, right, left)
	}
	renamed := renaming(d.outer, cols)
	join := plan.SubstituteIn(&j, renamed)
	if j.Kind != plan.Full {
		return join, cols
	}
	cols = d.freshColumns(cols)
	return bind.Extend(join, lo.Map(cols, func(c plan.Column, i int) plan.Item {
		return plan.Item{Column: c, Expr: d.Call("coalesce", plan.Ref(nullable(left[i])), plan.Ref(nullable(right[i])))}
	})...), cols
}
