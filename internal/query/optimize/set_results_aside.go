package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// setResultsAside spares each of a tall stack of windows the results of all those below it. The rows
// are numbered, and stored every few windows. Only the columns that are still to be read go on, and
// the others are joined back by number. Each operator meets the same rows in the same order as before.
func (o *optimizer) setResultsAside(n plan.Operator) plan.Operator {
	if _, isSort := n.(*plan.Sort); !isStackable(n) || !isSort && !isWindow(n) { // what reads the results stays above
		return o.mapInputs(n, o.setResultsAside)
	}
	var stack []plan.Operator
	bottom := n
	for ; isStackable(bottom); bottom = plan.Inputs(bottom)[0] {
		stack = append(stack, bottom)
	}
	slices.Reverse(stack)
	rows, every := o.setResultsAside(bottom), o.thresholds().StackedWindows.Or(16)
	if lo.CountBy(stack, isWindow) <= 2*every {
		if rows == bottom {
			return n
		}
		return lo.Reduce(stack, func(input, op plan.Operator, _ int) plan.Operator { return plan.WithInput(op, input) }, rows)
	}
	lastRead := lastReads(stack)
	number := o.IDs.Item("row", o.Call(plan.RowPosition))
	lastRead[number.ID], rows = len(stack), bind.Extend(rows, number)
	var aside []*plan.Shared
	windows := 0
	for i, op := range stack {
		if isWindow(op) && windows > 0 && windows%every == 0 {
			going, staying := o.divideColumns(rows, number.Column, func(c plan.Column) bool { return lastRead[c.ID] >= i })
			rows, aside = going, append(aside, staying)
		}
		windows += lo.Ternary(isWindow(op), 1, 0)
		rows = plan.WithInput(op, rows)
		if project, ok := rows.(*plan.Project); ok {
			present := setOf(project.Input.Columns())
			items := lo.Filter(project.Items, func(item plan.Item, _ int) bool { return !passesOn(item) || present[item.ID] })
			rows = &plan.Project{Input: project.Input, Items: append(items, plan.Keep([]plan.Column{number.Column})...)}
		}
	}
	position := o.IDs.Item("position", o.Call(plan.RowPosition)) // since a join may lose the order
	rows = bind.Extend(rows, position)
	for _, part := range aside {
		rows = &plan.Join{Left: rows, Right: part, On: o.Call(plan.Eq, plan.Ref(number.Column), plan.Ref(part.Cols[0]))}
	}
	return exactly(&plan.Sort{Input: rows, Keys: []plan.SortKey{plan.KeyOf(plan.Ref(position.Column))}, Limit: plan.NoLimit}, n.Columns())
}

func isWindow(n plan.Operator) bool {
	_, ok := n.(*plan.Window)
	return ok
}

// isStackable reports whether n gives some of its input's rows, each once, whatever other columns they have.
func isStackable(n plan.Operator) bool {
	switch n := n.(type) {
	case *plan.Project, *plan.Extend, *plan.Window, *plan.Filter:
		return true
	case *plan.Sort:
		return n.Limit == plan.NoLimit
	}
	return false
}

// lastReads returns the place of the last operator that does more with each column than to pass it on.
func lastReads(stack []plan.Operator) map[plan.ColumnID]int {
	last := map[plan.ColumnID]int{}
	for i, op := range stack {
		exprs := plan.Exprs(op)
		if project, ok := op.(*plan.Project); ok {
			exprs = lo.Values(definitions(project.Items))
		}
		for id := range (columnSet{}).add(exprs...) {
			last[id] = i
		}
	}
	return last
}

// divideColumns stores some rows. It returns a reader of the columns that go on, and one of a copy of
// the rows' number and then the other columns.
func (o *optimizer) divideColumns(rows plan.Operator, number plan.Column, goesOn func(plan.Column) bool) (going, staying *plan.Shared) {
	result, cols := &plan.SharedResult{Input: rows}, rows.Columns()
	going = &plan.Shared{Result: result}
	staying = &plan.Shared{Result: result, Cols: o.freshColumns([]plan.Column{number}), Fields: []int{plan.Positions(cols)[number.ID]}}
	for field, c := range cols {
		reader := lo.Ternary(goesOn(c), going, staying)
		reader.Cols, reader.Fields = append(reader.Cols, c), append(reader.Fields, field)
	}
	return going, staying
}
