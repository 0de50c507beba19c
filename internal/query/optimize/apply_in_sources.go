package optimize

import (
	"slices"

	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// applyInSources hands a source the conditions that it applies exactly, and drops them from the
// filter above it. They can't fail, so to test them first only spares the other conditions some rows.
func (o *optimizer) applyInSources(n plan.Operator) plan.Operator {
	filter, ok := n.(*plan.Filter)
	if !ok {
		return o.MapInputs(n, o.applyInSources)
	}
	scan, ok := filter.Input.(*plan.Scan)
	if !ok {
		return o.MapInputs(n, o.applyInSources)
	}
	filterer, ok := scan.Source.(source.Filterer)
	if !ok {
		return n
	}
	applying := *scan
	var kept []plan.Expr
	for _, cond := range plan.Conjuncts(filter.Cond) {
		if f, ok := scan.FilterOf(cond); ok && filterer.Applies(f) {
			applying.Applied = append(slices.Clip(applying.Applied), f)
		} else {
			kept = append(kept, cond)
		}
	}
	if len(applying.Applied) == len(scan.Applied) {
		return n
	}
	applying.Selectivity = float64(o.stats.Rows(n) / o.stats.Rows(o.Filter(scan, kept...)))
	return o.Filter(&applying, kept...)
}
