package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/stats"
	"github.com/weft/weft/source"
)

// recomputeShared has each reader run for itself a join that gives many more rows than it reads.
// Those cost more to store than to find again, and runtime filters can then reach its tables.
func (o *optimizer) recomputeShared(n plan.Operator) plan.Operator {
	reader, ok := n.(*plan.Shared)
	if !ok {
		return o.MapInputs(n, o.recomputeShared)
	}
	const leastGain = 2
	result := reader.Result.Input
	scans, ok := repeatableScans(result)
	if !ok || len(scans) < 2 || !o.isLarge(result) || !o.pays(o.stats.Rows(result), lo.SumBy(scans, o.stats.Rows), leastGain) {
		return n
	}
	return inlined(reader)
}

// repeatableScans returns the scans of a small plan that only filters and joins, if that
// would give the same rows again.
func repeatableScans(root plan.Operator) (scans []plan.Operator, ok bool) {
	const mostOperators = 24
	operators := 0
	for n := range plan.Operators(root) {
		switch n := n.(type) {
		case *plan.Scan:
			if stats.SourceRows(n).Certainty != source.Exact { // as it is not of a stream, or of a table that may be changing
				return nil, false
			}
			scans = append(scans, n)
		case *plan.Filter, *plan.Project, *plan.Join:
		default:
			return nil, false
		}
		operators++
		if operators > mostOperators || slices.ContainsFunc(plan.Exprs(n), func(e plan.Expr) bool { return !isPure(e) }) {
			return nil, false
		}
	}
	return scans, true
}
