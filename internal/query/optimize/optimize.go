// Package optimize rewrites analysed plans, one rule to a file; rules.go lists them. It
// binds built-ins and asks [stats] for sizes, but reads no rows and runs no user code.
//
// Every rule keeps three promises. Only a harmless expression ([plan.IsHarmless]) moves
// ahead of a guard, be that an earlier filter, conjunct or join, so no rewrite brings
// an error. No user code is copied to where it would run twice on a row. And an estimate
// only chooses among plans that have the same result.
//
// A rule may add columns to an operator's output, or reorder them, since columns go by
// id. Where position matters, [exactly] puts that right.
package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/settings"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/stats"
)

// Run returns a plan with the same rows, and without subqueries or lateral joins. If the
// query's settings switch the optimizer off, nothing else changes but that live sources are scanned once.
func Run(q *function.Query, op plan.Operator, ids *plan.IDs, workers int) (plan.Operator, error) {
	o := &optimizer{Binder: bind.Binder{IDs: ids, Query: q}, rules: rules, stats: stats.New()}
	return bind.Catch(func() plan.Operator { return o.run(op) })
}

type optimizer struct {
	bind.Binder
	rules []rule
	stats *stats.Model
	same  plan.Identities

	outputs  []plan.Column // what is read of the plan in hand
	demands  []demand      // and which of its rows, by each reader
	unnested map[*plan.SharedResult]*plan.SharedResult
	ordered  map[plan.Operator]bool // inputs of joins whose own joins are in order
}

func (o *optimizer) thresholds() *settings.Thresholds { return &o.Query.Settings.Thresholds }

// isLarge reports whether n seems to have so many rows that it may pay to regroup them.
func (o *optimizer) isLarge(n plan.Operator) bool {
	return o.stats.Rows(n) >= stats.Estimate(o.thresholds().RegroupedRows.Or(1<<15))
}

// pays reports whether a sound rewrite is expected to be so many times cheaper. Tests have every one made.
func (o *optimizer) pays(before, after, leastGain stats.Estimate) bool {
	return after*leastGain <= before || o.thresholds().RegroupedRows != 0
}

func (o *optimizer) run(analysed plan.Operator) plan.Operator {
	cols := analysed.Columns()
	o.verify(analysed, cols, "analysis")
	root := &plan.SharedResult{Input: o.apply(unnesting, analysed, cols)}
	results := inlineShared(root)
	o.verify(root.Input, cols, "inlining shared results")
	if o.Query.Settings.NoOptimizer {
		o.shareLiveScans(results)
	} else {
		o.improve(root, results)
	}
	return named(root.Input, cols)
}

// improve rewrites the results, each of which is listed after those that it reads.
// Rules may add results and take readers away, so each phase lists them anew.
func (o *optimizer) improve(root *plan.SharedResult, results []*plan.SharedResult) {
	demands := map[*plan.SharedResult][]demand{}
	for _, r := range slices.Backward(results) {
		o.demands = demands[r]
		r.Input = o.apply(filtering, r.Input, r.Input.Columns())
		if len(results) > 1 {
			noteDemands(demands, r.Input)
		}
		r.Input = o.apply(sharing, r.Input, r.Input.Columns())
	}
	for _, r := range inlineShared(root) {
		r.Input = o.apply(ordering, r.Input, r.Input.Columns())
	}
	o.shareLiveScans(inlineShared(root))
	readers, limits := map[*plan.SharedResult][]*plan.Shared{}, readerLimits{}
	for _, r := range slices.Backward(inlineShared(root)) {
		r.Input = limits.cut(r, len(readers[r]))
		r.Input = o.apply(trimming, r.Input, narrowShared(r, readers[r]))
		for n := range plan.Operators(r.Input) {
			limits.note(n)
			if reader, ok := n.(*plan.Shared); ok {
				readers[reader.Result] = append(readers[reader.Result], reader)
			}
		}
	}
}

// apply runs the rules of a phase, and returns exactly the given columns of the result.
func (o *optimizer) apply(p phase, n plan.Operator, cols []plan.Column) plan.Operator {
	for _, r := range o.rules {
		if r.phase != p {
			continue
		}
		o.Poll()
		o.outputs = cols
		n = r.rewrite(o, n)
		o.verify(n, cols, "the rule ", r.name)
	}
	return exactly(n, cols)
}

// mapInputs is [bind.Binder.MapInputs] for a rule that may add columns or reorder them.
func (o *optimizer) mapInputs(n plan.Operator, f func(plan.Operator) plan.Operator) plan.Operator {
	if _, ok := n.(*plan.Union); ok {
		return o.MapInputs(n, func(input plan.Operator) plan.Operator { return exactly(f(input), input.Columns()) })
	}
	return o.MapInputs(n, f)
}

// exactly returns just the given columns of n, in order.
func exactly(n plan.Operator, cols []plan.Column) plan.Operator {
	if project, ok := n.(*plan.Project); ok {
		if slices.EqualFunc(project.Items, cols, func(item plan.Item, c plan.Column) bool { return item.ID == c.ID }) {
			return n
		}
		items := lo.KeyBy(project.Items, func(item plan.Item) plan.ColumnID { return item.ID })
		return &plan.Project{Input: project.Input, Items: lo.Map(cols, func(c plan.Column, _ int) plan.Item { return items[c.ID] })}
	}
	if slices.EqualFunc(n.Columns(), cols, func(x, y plan.Column) bool { return x.ID == y.ID }) {
		return n
	}
	return &plan.Project{Input: n, Items: plan.Keep(cols)}
}

// named gives the result the names and nullability that analysis promised.
func named(n plan.Operator, cols []plan.Column) plan.Operator {
	if slices.Equal(n.Columns(), cols) {
		return n
	}
	items := plan.Keep(cols)
	if project, ok := n.(*plan.Project); ok {
		n = project.Input
		for i := range items {
			items[i].Expr = project.Items[i].Expr
		}
	}
	return &plan.Project{Input: n, Items: items}
}
