package physical

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// A Window is what was decided for one, besides its strategy.
type Window struct {
	// Ranks is the greatest rank that is wanted, for LeadingRows.
	Ranks int
	// OrderStatistics has the measures that [FollowsFrames] keep their frame's values in order as it moves.
	OrderStatistics bool
	// Sliders has the measures that [Slides] forget the rows that leave their frames.
	Sliders bool
}

// Slides reports whether a measure has a [function.Slider], and frames whose starts move.
func Slides(m plan.Measure) bool {
	return m.Bound.NewSlider != nil && m.Frame.Start.Kind != plan.UnboundedPreceding
}

// FollowsFrames reports whether a measure is a median or the like, over frames that move.
func FollowsFrames(m plan.Measure) bool { return m.Bound.OrderStatistic != nil && !m.Frame.IsWhole() }

func (p *planner) window(n *Node, op *plan.Window, filters []runtimeFilter) {
	p.lowerInputs(n, filters)
	n.Strategy, n.Alternatives = SortByKey, Spill
	if slices.ContainsFunc(op.Measures, HasSweep) {
		n.Alternatives |= SortValues
	}
	if p.Query.Settings.NoOptimizer {
		return
	}
	n.Window.OrderStatistics = slices.ContainsFunc(op.Measures, FollowsFrames)
	n.Window.Sliders = slices.ContainsFunc(op.Measures, Slides)
	if len(op.OrderBy) == 0 && lo.EveryBy(op.Measures, isSmallTotal) {
		n.Strategy, n.Alternatives = HashPartitions, Spill|SortAll
	}
}

// isSmallTotal leaves out users' aggregates, to which a window gives their rows in order.
func isSmallTotal(m plan.Measure) bool {
	return m.Bound.Func.Class == function.Aggregate && m.Bound.Func.Builtin && m.Frame.IsWhole() && m.Bound.State != types.VoidType
}

// limitRanks tells a window that the filter above wants only the first few rows of each
// partition. The rest may go, since no row's number or rank depends on later rows.
func (p *planner) limitRanks(n *Node, filter *plan.Filter) {
	const mostRanks = 128
	op, ok := n.Op.(*plan.Window)
	if !ok || p.Query.Settings.NoOptimizer || !lo.EveryBy(op.Measures, isRank) ||
		len(op.OrderBy) == 0 || vec.LayoutOf(plan.TypeOf(op.OrderBy[0].Expr)) == vec.List {
		return
	}
	for _, cond := range plan.Conjuncts(filter.Cond) {
		column, most := upperBound(cond)
		if most >= 1 && most <= mostRanks && slices.ContainsFunc(op.Measures, func(m plan.Measure) bool { return m.ID == column }) {
			n.Strategy, n.Alternatives, n.Window.Ranks = LeadingRows, Spill|SortAll, int(most)
		}
	}
}

func isRank(m plan.Measure) bool {
	return m.Bound.Func.Builtin && (m.Bound.Func.Name == "row_number" || m.Bound.Func.Name == "rank")
}

// upperBound returns the integer that a comparison keeps a column from passing, or 0.
func upperBound(cond plan.Expr) (plan.ColumnID, int64) {
	for _, form := range []struct {
		name string
		side int // of the column
	}{{plan.Eq, 0}, {plan.Eq, 1}, {plan.Le, 0}, {plan.Lt, 0}, {plan.Ge, 1}, {plan.Gt, 1}} {
		call, ok := plan.AsBuiltin(cond, form.name)
		if !ok {
			continue
		}
		side := call.Args[form.side]
		if widened, ok := plan.AsBuiltin(side, plan.Cast); ok {
			side = widened.Args[0]
		}
		ref, isColumn := side.(*plan.ColumnRef)
		bound, isLiteral := call.Args[1-form.side].(*plan.Literal)
		if isColumn && isLiteral && bound.Value.Type.Kind().IsInteger() && !bound.Value.IsNull(0) {
			return ref.Column.ID, bound.Value.IntAt(0)
		}
	}
	return 0, 0
}
