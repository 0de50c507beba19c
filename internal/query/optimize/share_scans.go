package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// A liveRead is a scan of a [source.Live], with the conditions of the filter right above it.
type liveRead struct {
	scan  *plan.Scan
	conds []plan.Expr
}

// shareLiveScans has all the scans of a live source read one result, and so see one state of it.
// No scan may have been trimmed yet.
func (o *optimizer) shareLiveScans(results []*plan.SharedResult) {
	var sources []source.Live
	reads := map[source.Live][]liveRead{}
	var find func(n, parent plan.Operator)
	find = func(n, parent plan.Operator) {
		for _, input := range plan.Inputs(n) {
			find(input, n)
		}
		live := liveSource(n)
		if live == nil {
			return
		}
		read := liveRead{scan: n.(*plan.Scan)}
		if filter, ok := parent.(*plan.Filter); ok {
			read.conds = plan.Conjuncts(filter.Cond)
		}
		sources, reads[live] = append(sources, live), append(reads[live], read)
	}
	for _, r := range results {
		find(r.Input, nil)
	}
	sources = lo.FindDuplicates(sources)
	if len(sources) == 0 {
		return
	}
	shared := lo.Map(sources, func(live source.Live, _ int) *plan.SharedResult {
		return &plan.SharedResult{Input: o.scanForAll(reads[live])}
	})
	var replace func(plan.Operator) plan.Operator
	replace = func(n plan.Operator) plan.Operator {
		if i := slices.Index(sources, liveSource(n)); i >= 0 {
			return readShared(shared[i], n.Columns())
		}
		return o.MapInputs(n, replace)
	}
	for _, r := range results {
		r.Input = replace(r.Input)
	}
}

// liveSource returns nil unless n scans one.
func liveSource(n plan.Operator) source.Live {
	scan, ok := n.(*plan.Scan)
	if !ok {
		return nil
	}
	live, _ := scan.Source.(source.Live)
	return live
}

// scanForAll has the source leave out the rows that none of the reads wants, if it can.
func (o *optimizer) scanForAll(reads []liveRead) *plan.Scan {
	all := *reads[0].scan
	all.Cols = o.freshColumns(all.Cols)
	filterer, ok := all.Source.(source.Filterer)
	if !ok {
		return &all
	}
	either := source.Filter{Op: source.Or}
	for _, read := range reads {
		own := lo.FilterMap(read.conds, func(cond plan.Expr, _ int) (source.Filter, bool) {
			f, ok := read.scan.FilterOf(cond)
			return f, ok && filterer.Applies(f)
		})
		if len(own) == 0 {
			return &all
		}
		either.Filters = append(either.Filters, source.Filter{Op: source.And, Filters: own})
	}
	if filterer.Applies(either) {
		all.Applied = []source.Filter{either}
	}
	return &all
}
