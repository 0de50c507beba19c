package physical

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
)

// A runtimeFilter is on its way down from the operator that will make it to the scans that will use it.
type runtimeFilter struct {
	key plan.Expr
	// number is its maker's field, which stays 0 unless the filter reaches a scan.
	number *int
	build  plan.Operator // whose rows make it, unless a top-k does
	order  *plan.SortKey // of a top-k, which learns most from the rows that sort first
	// testsRows says that its maker may be able to test single keys, and not only their bounds.
	// With isExact it surely can, and passes no key that it lacks.
	testsRows, isExact bool
}

// pushDown restates filters of n's rows in terms of its ith input. It keeps only what holds row by
// row: that to drop a row of the input which fails one only drops rows of n that would fail it.
func (p *planner) pushDown(n *Node, filters []runtimeFilter, i int) (kept []runtimeFilter) {
	op := n.Op
	if len(filters) == 0 || slices.ContainsFunc(plan.Exprs(op), plan.IsVolatile) {
		return nil
	}
	sources := map[plan.ColumnID]plan.Expr{}
	switch op := op.(type) {
	case *plan.Filter:
		return slices.Clip(filters)
	case *plan.Project:
		define(sources, op.Items)
	case *plan.Extend:
		define(sources, plan.Keep(op.Input.Columns()))
	case *plan.Aggregate:
		define(sources, op.Keys)
	case *plan.Window:
		for _, key := range op.PartitionBy {
			if ref, ok := key.(*plan.ColumnRef); ok {
				sources[ref.Column.ID] = ref
			}
		}
	case *plan.Union:
		for place, c := range op.Inputs[i].Columns() {
			sources[op.Cols[place].ID] = plan.Ref(c)
		}
	case *plan.Join:
		// A row that loses its match could come out padded with NULLs.
		if op.Kind == plan.Inner || i == 0 && !op.Kind.KeepsRight() {
			define(sources, plan.Keep(plan.Inputs(op)[i].Columns()))
		}
		kept = acrossEqualities(filters, op, i)
	}
	_, isUnion := op.(*plan.Union)
	for _, f := range filters {
		key, ok := restate(f.key, sources)
		f.key = key
		if !ok || needsGuards(op) && !p.mayGuard(op, f) {
			continue
		}
		if plan.TraitsOf(op).Needs != plan.OneRow && !isUnion {
			f.order = nil // it would change the order of op's rows, and so of ties
		}
		kept = append(kept, f)
	}
	return kept
}

// acrossEqualities restates the filters on one side of a join for the other: if x = y, y must pass as x must.
func acrossEqualities(filters []runtimeFilter, op *plan.Join, i int) (kept []runtimeFilter) {
	if op.Kind != plan.Inner && (op.Kind != plan.Semi || i == 0) {
		return nil
	}
	sides, sources := newSplitter(plan.Inputs(op)[i], nil), map[plan.ColumnID]plan.Expr{}
	for _, cond := range plan.Conjuncts(op.On) {
		e, ok := sides.comparison(cond)
		other, isColumn := e.Probe.(*plan.ColumnRef)
		if ok && e.name == plan.Eq && isColumn && e.hasOneType() && !plan.HasFloat(other.Type()) && isRepeatable(e.Build) {
			sources[other.Column.ID] = e.Build
		}
	}
	for _, f := range filters {
		if key, ok := restate(f.key, sources); ok && f.build != nil {
			f.key = key
			kept = append(kept, f)
		}
	}
	return kept
}

// needsGuards reports whether op computes results from all the rows of a key.
func needsGuards(op plan.Operator) bool {
	switch op := op.(type) {
	case *plan.Aggregate:
		return !lo.EveryBy(op.Measures, func(m plan.Measure) bool { return m.Phase.GivesStates() })
	case *plan.Window:
		return true
	}
	return false
}

// mayGuard reports whether a filter would drop whole groups of op's input, and enough of them to pay.
func (p *planner) mayGuard(op plan.Operator, f runtimeFilter) bool {
	const leastGain = 2
	if !f.isExact || !p.mayTest(f.key) {
		return false
	}
	for c := range plan.References(f.key) {
		if plan.HasFloat(c.Type) {
			return false
		}
	}
	rows := p.options.Stats.Rows
	return p.Query.Settings.Thresholds.RegroupedRows != 0 || leastGain*rows(f.build) <= rows(op)
}

// guardsFor returns those of the filters that have reached a scan.
func guardsFor(filters []runtimeFilter) []plan.RuntimeFilter {
	return lo.FilterMap(filters, func(f runtimeFilter, _ int) (plan.RuntimeFilter, bool) {
		return plan.RuntimeFilter{Number: *f.number, Key: f.key, TestsRows: true}, *f.number != 0
	})
}

func define(sources map[plan.ColumnID]plan.Expr, items []plan.Item) {
	for _, item := range items {
		sources[item.ID] = item.Expr
	}
}

// restate takes only keys that read one column once, so that they don't double at each step.
func restate(key plan.Expr, sources map[plan.ColumnID]plan.Expr) (plan.Expr, bool) {
	read := slices.Collect(plan.References(key))
	if len(read) != 1 || sources[read[0].ID] == nil {
		return nil, false
	}
	return plan.Substitute(key, sources), true
}
