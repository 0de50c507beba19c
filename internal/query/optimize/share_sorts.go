package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
)

// shareSorts lets one sort serve windows that have the same partitions, where the order of
// one is the start of the other's. The further keys only arrange rows that tie in the first,
// so a measure that can't see the order of ties gives the same results.
func (o *optimizer) shareSorts(n plan.Operator) plan.Operator {
	const reach = 16 // operators, which keeps a long chain of windows linear
	n = o.mapInputs(n, o.shareSorts)
	if w, ok := n.(*plan.Window); ok {
		if merged := o.sinkWindow(w, w.Input, reach, true); merged != nil {
			return merged
		}
	}
	return n
}

// sinkWindow returns n with w's measures as further columns, or nil if no window in n can take
// them. Unless mayReorder, an operator above n sees the order of its rows.
func (o *optimizer) sinkWindow(w *plan.Window, n plan.Operator, reach int, mayReorder bool) plan.Operator {
	if reach == 0 {
		return nil
	}
	switch n := n.(type) {
	case *plan.Project:
		if slices.ContainsFunc(n.Items, func(item plan.Item) bool { return plan.IsVolatile(item.Expr) || !passesOn(item) && reads(w, item.ID) }) {
			return nil
		}
		if below := o.sinkWindow(w, n.Input, reach-1, mayReorder); below != nil {
			added := lo.Map(w.Measures, func(m plan.Measure, _ int) plan.Column { return m.Column })
			return &plan.Project{Input: below, Items: slices.Concat(n.Items, plan.Keep(added))}
		}
	case *plan.Window:
		if slices.ContainsFunc(n.Measures, func(m plan.Measure) bool { return reads(w, m.ID) }) {
			return nil
		}
		if (mayReorder || len(w.OrderBy) <= len(n.OrderBy)) && o.canShareSort(n, w) {
			return shareSort(n, w)
		}
		if below := o.sinkWindow(w, n.Input, reach-1, mayReorder && !seesTies(n)); below != nil {
			return plan.WithInput(n, below)
		}
	}
	return nil
}

func reads(w *plan.Window, id plan.ColumnID) bool {
	return slices.ContainsFunc(plan.Exprs(w), columnSet{id: true}.touches)
}

func seesTies(w *plan.Window) bool { return slices.ContainsFunc(w.Measures, plan.Measure.SeesTies) }

func (o *optimizer) canShareSort(short, long *plan.Window) bool {
	if len(short.OrderBy) > len(long.OrderBy) {
		short, long = long, short
	}
	identity := func(e plan.Expr, _ int) int { return o.same.Of(e) }
	return lo.ElementsMatch(lo.Map(short.PartitionBy, identity), lo.Map(long.PartitionBy, identity)) &&
		(len(short.OrderBy) == len(long.OrderBy) || !seesTies(short)) &&
		slices.EqualFunc(short.OrderBy, long.OrderBy[:len(short.OrderBy)], func(x, y plan.SortKey) bool {
			return x.Direction == y.Direction && o.same.Of(x.Expr) == o.same.Of(y.Expr)
		})
}

func shareSort(lower, upper *plan.Window) *plan.Window {
	merged := &plan.Window{Input: lower.Input, PartitionBy: lower.PartitionBy, OrderBy: lower.OrderBy}
	if len(upper.OrderBy) > len(lower.OrderBy) {
		merged.OrderBy = upper.OrderBy
	}
	for _, w := range []*plan.Window{lower, upper} {
		for _, m := range w.Measures {
			m.SkippedKeys += len(merged.OrderBy) - len(w.OrderBy)
			merged.Measures = append(merged.Measures, m)
		}
	}
	return merged
}
