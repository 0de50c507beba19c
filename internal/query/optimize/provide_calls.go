package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// provide returns n with a column that holds e, or nil if neither n nor its inputs compute e.
func (o *optimizer) provide(n plan.Operator, e plan.Expr) (plan.Operator, plan.Column) {
	switch n := n.(type) {
	case *plan.Project:
		return o.provideFromProject(n, e)
	case *plan.Join:
		return o.provideFromJoin(*n, e)
	case *plan.Union:
		return o.provideFromUnion(n, e)
	case *plan.Shared:
		return o.provideFromShared(n, e)
	case *plan.Aggregate:
		// A function of the keys is the same for a whole group, so it can be one more key.
		keys := wholeGroups(n.Keys)
		if !setOf((&plan.Aggregate{Keys: keys}).Columns()).covers(e) || len(keys) == 0 || plan.HasFloat(plan.TypeOf(e)) || !function.Orderable(plan.TypeOf(e)) {
			break
		}
		if input, col := o.provide(n.Input, plan.Substitute(e, definitions(keys))); input != nil && !setOf(n.Columns())[col.ID] {
			return &plan.Aggregate{Input: input, Keys: slices.Concat(n.Keys, plan.Keep([]plan.Column{col})), Measures: n.Measures}, col
		}
	case *plan.Filter, *plan.Sort, *plan.Limit, *plan.Window, *plan.Generate:
		return o.provideFromInput(n, e)
	}
	return nil, plan.Column{}
}

// provideFromInput is for operators that pass their input's columns on.
func (o *optimizer) provideFromInput(n plan.Operator, e plan.Expr) (plan.Operator, plan.Column) {
	input := plan.Inputs(n)[0]
	cols := setOf(input.Columns())
	generate, _ := n.(*plan.Generate)
	pads := generate != nil && !generate.Bound.Func.Builtin
	if !cols.covers(e) || pads && !cols.makeNull(e) {
		return nil, plan.Column{}
	}
	provider, col := o.provide(input, e)
	if provider == nil {
		certain := unguarded(n)
		place := slices.IndexFunc(certain, func(part plan.Expr) bool { return o.alwaysComputes(part, e) })
		if place < 0 {
			return nil, col
		}
		if _, ok := n.(*plan.Filter); ok {
			input, n = o.Filter(input, certain[:place]...), o.Filter(input, certain[place:]...)
		}
		provider, col = o.withColumn(input, e)
	}
	n = o.reading(plan.WithInput(n, provider), e, col)
	col.Nullable = col.Nullable || pads
	return n, col
}

// unguarded returns the expressions that n computes for all the rows that it gives.
func unguarded(n plan.Operator) []plan.Expr {
	switch n := n.(type) {
	case *plan.Filter:
		return plan.Conjuncts(n.Cond)
	case *plan.Window:
		all := *n
		all.Measures = lo.Filter(n.Measures, func(m plan.Measure, _ int) bool { return m.Filter == nil })
		return plan.Exprs(&all)
	}
	return plan.Exprs(n)
}

func (o *optimizer) provideFromProject(n *plan.Project, e plan.Expr) (plan.Operator, plan.Column) {
	e = plan.Substitute(e, definitions(n.Items))
	if plan.IsVolatile(e) {
		return nil, plan.Column{}
	}
	for _, item := range n.Items {
		if !isTrivial(item.Expr) && o.same.Of(item.Expr) == o.same.Of(e) {
			return n, item.Column
		}
	}
	provider, col := o.provide(n.Input, e)
	if provider == nil {
		if !slices.ContainsFunc(n.Items, func(item plan.Item) bool { return o.alwaysComputes(item.Expr, e) }) {
			return nil, col
		}
		item := o.IDs.Item("shared", e) // the evaluator computes it once for both items
		return &plan.Project{Input: n.Input, Items: append(slices.Clip(n.Items), item)}, item.Column
	}
	if setOf(n.Columns())[col.ID] {
		return &plan.Project{Input: provider, Items: n.Items}, col
	}
	// A plan may stand in several places, each under a projection that hides its ids from the others.
	item := o.IDs.Item(col.Name, plan.Ref(col))
	return &plan.Project{Input: provider, Items: append(slices.Clip(n.Items), item)}, item.Column
}

func (o *optimizer) provideFromJoin(j plan.Join, e plan.Expr) (plan.Operator, plan.Column) {
	for _, side := range []*plan.Operator{&j.Left, &j.Right} {
		cols := setOf((*side).Columns())
		pads := j.Kind == plan.Full || side == &j.Left && j.Kind == plan.Right || side == &j.Right && (j.Kind == plan.Left || j.Kind == plan.Single)
		if !cols.covers(e) || !cols.touches(e) || pads && !cols.makeNull(e) {
			continue
		}
		provider, col := o.provide(*side, e)
		if conds := plan.Conjuncts(j.On); provider == nil && len(conds) > 0 && o.alwaysComputes(conds[0], e) {
			provider, col = o.withColumn(*side, e) // the join computes its first key for every row
		}
		if provider != nil {
			*side = provider
			join := o.reading(&j, e, col)
			col.Nullable = col.Nullable || pads
			return join, col
		}
	}
	return nil, plan.Column{}
}

func (o *optimizer) provideFromUnion(n *plan.Union, e plan.Expr) (plan.Operator, plan.Column) {
	result := nullable(o.IDs.Item("shared", e).Column)
	union := &plan.Union{Cols: append(slices.Clip(n.Cols), result)}
	for _, input := range n.Inputs {
		provider, col := o.provide(input, plan.Substitute(e, renaming(n.Cols, input.Columns())))
		if provider == nil {
			return nil, col
		}
		union.Inputs = append(union.Inputs, o.appended(provider, input.Columns(), col))
	}
	return union, result
}

// provideFromShared has the result store one more column, which its other readers pass over.
func (o *optimizer) provideFromShared(n *plan.Shared, e plan.Expr) (plan.Operator, plan.Column) {
	stored := n.Result.Input.Columns()
	provider, col := o.provide(n.Result.Input, plan.Substitute(e, renaming(n.Cols, at(stored, n.Fields))))
	if provider == nil {
		return nil, col
	}
	n.Result.Input = o.appended(provider, stored, col)
	col = o.IDs.New(col.Name, col.Type, col.Nullable)
	return &plan.Shared{Result: n.Result, Cols: append(slices.Clip(n.Cols), col), Fields: append(slices.Clip(n.Fields), len(stored))}, col
}

// appended returns exactly the given columns of n, then a copy of col.
func (o *optimizer) appended(n plan.Operator, cols []plan.Column, col plan.Column) plan.Operator {
	return &plan.Project{Input: n, Items: append(plan.Keep(cols), o.IDs.Item(col.Name, plan.Ref(col)))}
}

func (o *optimizer) withColumn(input plan.Operator, e plan.Expr) (plan.Operator, plan.Column) {
	item := o.IDs.Item("shared", e)
	return bind.Extend(input, item), item.Column
}

// alwaysComputes reports whether part is in e, and under no guard there.
func (o *optimizer) alwaysComputes(e, part plan.Expr) bool {
	call, ok := e.(*plan.Call)
	if !ok {
		return false
	}
	for i, arg := range call.Args {
		if call.Bound.Mode(i) < function.Lazy && o.alwaysComputes(arg, part) {
			return true
		}
	}
	return o.same.Of(e) == o.same.Of(part)
}

// reading returns n with col in place of part.
func (o *optimizer) reading(n plan.Operator, part plan.Expr, col plan.Column) plan.Operator {
	return plan.ReplaceParts(n, func(e plan.Expr) (plan.Column, bool) { return col, o.same.Of(e) == o.same.Of(part) })
}
