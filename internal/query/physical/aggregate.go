package physical

import (
	"slices"

	"github.com/weft/weft/internal/data/hashtable"
	"github.com/weft/weft/internal/query/plan"
)

func (p *planner) aggregate(n *Node, op *plan.Aggregate, filters []runtimeFilter) {
	p.lowerInputs(n, filters)
	n.Strategy = HashAggregate
	if len(op.Keys) == 0 {
		n.Strategy = SingleGroup
	}
	if len(op.Keys) > 0 || hasDistinct(op) {
		n.Alternatives = MergeTables | HotKeys | PartitionKeys | Spill
	}
	if !p.Query.Settings.NoOptimizer {
		n.Alternatives |= shortcuts(op)
	}
	if slices.ContainsFunc(op.Measures, HasSweep) {
		n.Alternatives |= Spill | SortValues
	}
	sets, ok := op.Input.(*plan.Expand)
	if ok && len(sets.Cols) > 0 && !usesOrder(op) {
		n.Inputs[0].Strategy = BatchwiseExpand
	}
}

// shortcuts returns what may be quicker than hashing each row's key and adding it to its group.
func shortcuts(op *plan.Aggregate) (set Alternative) {
	switch {
	case hasDistinct(op): // whose arguments become keys too
		set = KeyShortcuts
	case len(op.Keys) > 0:
		for _, way := range hashtable.WaysFor(plan.Types(op.Columns()[:len(op.Keys)])) {
			set |= KeyShortcut(way)
		}
	}
	if len(op.Keys) > 0 && slices.ContainsFunc(op.Measures, func(m plan.Measure) bool { return m.Bound.Subtotals }) {
		set |= Subtotals
	}
	return set
}

// KeyShortcuts are the ways to find groups other than by hash.
const KeyShortcuts = KeyRuns | PackedKeys | ArrayIndex | DictionaryCodes

// KeyShortcut returns the name of a grouper's way, which is empty for hashing.
func KeyShortcut(way hashtable.Way) Alternative {
	return [...]Alternative{
		hashtable.Runs: KeyRuns, hashtable.Packing: PackedKeys, hashtable.Array: ArrayIndex, hashtable.Entries: DictionaryCodes,
	}[way]
}

func hasDistinct(op *plan.Aggregate) bool {
	return slices.ContainsFunc(op.Measures, func(m plan.Measure) bool { return m.Distinct })
}

// HasSweep reports whether a measure may use [SortValues].
func HasSweep(m plan.Measure) bool { return m.Bound.Sweep != nil }

func usesOrder(op *plan.Aggregate) bool {
	return slices.ContainsFunc(op.Measures, func(m plan.Measure) bool { return m.Bound.UsesOrder })
}
