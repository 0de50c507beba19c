package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// pruneColumns drops what no one reads, and the calls that would compute it.
func (o *optimizer) pruneColumns(n plan.Operator) plan.Operator { return o.prune(n, setOf(o.outputs)) }

// prune returns at least those of n's columns that are needed. It may add to the set.
func (o *optimizer) prune(n plan.Operator, needed columnSet) plan.Operator {
	isNeeded := func(m plan.Measure, _ int) bool { return needed[m.ID] }
	switch n := n.(type) {
	case *plan.Scan:
		places := needed.places(n.Cols)
		pruned := *n
		pruned.Cols, pruned.Fields = at(n.Cols, places), at(n.Fields, places)
		return &pruned
	case *plan.Shared:
		places := needed.places(n.Cols)
		return &plan.Shared{Result: n.Result, Cols: at(n.Cols, places), Fields: at(n.Fields, places)}
	case *plan.Values:
		places := needed.places(n.Cols)
		return &plan.Values{Cols: at(n.Cols, places), Rows: rowsAt(n.Rows, places), SummaryOf: n.SummaryOf}
	case *plan.Union:
		places := needed.places(n.Cols)
		return &plan.Union{Cols: at(n.Cols, places), Inputs: lo.Map(n.Inputs, func(input plan.Operator, _ int) plan.Operator {
			cols := at(input.Columns(), places)
			return exactly(o.prune(input, setOf(cols)), cols)
		})}
	case *plan.Expand:
		places := needed.places(n.Cols)
		return o.pruneInput(&plan.Expand{Input: n.Input, Cols: at(n.Cols, places), Rows: rowsAt(n.Rows, places)}, columnSet{})
	case *plan.Project:
		items := lo.Filter(n.Items, func(item plan.Item, _ int) bool { return needed[item.ID] })
		read := make(columnSet, len(items))
		for _, item := range items {
			read.add(item.Expr)
		}
		return &plan.Project{Input: o.prune(n.Input, read), Items: items}
	case *plan.Extend:
		return o.pruneExtend(n, needed)
	case *plan.Aggregate:
		pruned := &plan.Aggregate{Input: n.Input, Keys: n.Keys, Measures: lo.Filter(n.Measures, isNeeded)}
		if len(pruned.Keys)+len(pruned.Measures) == 0 {
			return bind.OneRow()
		}
		return o.pruneInput(pruned, columnSet{})
	case *plan.GenerateByKey:
		return o.pruneInput(n, columnSet{})
	case *plan.Window:
		pruned := *n
		pruned.Measures = lo.Filter(n.Measures, isNeeded)
		if len(pruned.Measures) == 0 {
			return o.prune(n.Input, needed)
		}
		return o.pruneInput(&pruned, needed)
	case *plan.Join:
		if n.Kind == plan.Mark && !needed[n.MarkColumn.ID] || n.Kind == plan.Single && len(needed.pick(n.Right.Columns())) == 0 {
			return o.prune(n.Left, needed)
		}
	}
	return o.pruneInput(n, needed)
}

func (o *optimizer) pruneExtend(n *plan.Extend, needed columnSet) plan.Operator {
	needed.add(n.Conds()...)
	for _, item := range slices.Backward(n.Items) {
		if needed[item.ID] {
			needed.add(item.Expr)
		}
	}
	pruned, before := new(plan.Extend), make([]int, len(n.Items)+1)
	for i, item := range n.Items {
		if needed[item.ID] {
			pruned.Items = append(pruned.Items, item)
		}
		before[i+1] = len(pruned.Items)
	}
	pruned.Tests = lo.Map(n.Tests, func(t plan.Test, _ int) plan.Test { return plan.Test{After: before[t.After], Cond: t.Cond} })
	pruned.Input = o.prune(n.Input, needed)
	if len(pruned.Items)+len(pruned.Tests) == 0 {
		return pruned.Input
	}
	return pruned
}

// pruneInput keeps of n's inputs the columns that n passes on and those that it reads.
func (o *optimizer) pruneInput(n plan.Operator, passed columnSet) plan.Operator {
	passed.add(plan.Exprs(n)...)
	return o.MapInputs(n, func(input plan.Operator) plan.Operator {
		if plan.TraitsOf(n).HoldsRows {
			cols := passed.pick(input.Columns())
			pruned := o.prune(input, setOf(cols))
			if len(pruned.Columns()) > len(cols) {
				return exactly(pruned, cols)
			}
			return pruned
		}
		return o.prune(input, passed)
	})
}

func (s columnSet) places(cols []plan.Column) []int {
	return lo.Filter(lo.Range(len(cols)), func(i, _ int) bool { return s[cols[i].ID] })
}

func at[T any](all []T, places []int) []T {
	return lo.Map(places, func(i, _ int) T { return all[i] })
}

func rowsAt(rows [][]plan.Expr, places []int) [][]plan.Expr {
	return lo.Map(rows, func(row []plan.Expr, _ int) []plan.Expr { return at(row, places) })
}
