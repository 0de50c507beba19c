package expr

import (
	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
)

// inputOrder is the window of a function of series until [Expr.Over] gives it another. It is known by its address.
var inputOrder = new(plan.WindowSpec)

func (e Expr) series(name string, args ...any) Expr {
	return e.operator(name, args...).modify(name, func(call *plan.Invoke) { call.Over = inputOrder })
}

// setWindow also gives the window's keys and order to the functions of series that the call is built on,
// if they have no window yet. They would otherwise read across its partitions.
func setWindow(call *plan.Invoke, spec *plan.WindowSpec) {
	unframed := *spec
	unframed.Frame = nil
	done := map[*plan.Invoke]*plan.Invoke{}
	var inherit func(plan.Expr) plan.Expr
	inheritAll := func(args []plan.Expr) []plan.Expr {
		return lo.Map(args, func(arg plan.Expr, _ int) plan.Expr { return plan.ReplaceSyntax(arg, inherit) })
	}
	inherit = func(part plan.Expr) plan.Expr {
		inner, ok := part.(*plan.Invoke)
		if !ok || inner.Over != inputOrder {
			return part
		}
		if done[inner] == nil {
			own := *inner
			own.Args, own.Over = inheritAll(inner.Args), &unframed
			done[inner] = &own
		}
		return done[inner]
	}
	call.Args, call.Over = inheritAll(call.Args), spec
}

// FillForward is e, or else the last value before it that is not NULL. Like the methods down to
// [Expr.EWMeanBy], it takes the rows in the order that they have, or as [Expr.Over] says.
// One Over serves a whole chain of them.
//
//	expr.Col("reading").FillForward().Over(expr.PartitionBy("sensor").OrderBy("at"))
func (e Expr) FillForward() Expr { return e.series("fill_forward") }

// FillBackward is e, or else the first value after it that is not NULL.
func (e Expr) FillBackward() Expr { return e.series("fill_backward") }

// Interpolate is e as a double, or else the value on the line between its neighbours, with rows equally far apart.
//
// NULLs at the ends stay NULL.
func (e Expr) Interpolate() Expr { return e.series("interpolate") }

// InterpolateBy is [Expr.Interpolate] along a time or a number.
func (e Expr) InterpolateBy(position Expr) Expr { return e.series("interpolate", position) }

// Diff is e less its value some rows earlier.
//
// Of timestamps, it is the time that has elapsed.
func (e Expr) Diff(rows int) Expr { return e.series("diff", rows) }

// PctChange is [Expr.Diff] as a fraction of the earlier value, or NULL if that is 0.
func (e Expr) PctChange(rows int) Expr { return e.series("pct_change", rows) }

// EWMean is the exponentially weighted mean so far. Each row's weight is 1 - alpha times the next one's.
func (e Expr) EWMean(alpha float64) Expr { return e.series("ewm_mean", alpha) }

// EWMeanBy is [Expr.EWMean] for rows at uneven times. The half-life is a time.Duration, or a number.
//
// The mean moves halfway to each value in one half-life.
func (e Expr) EWMeanBy(time Expr, halfLife any) Expr { return e.series("ewm_mean", halfLife, time) }

// Cumulative frames the window from its first row to the current one. With no
// [Window.OrderBy], the rows are in the order that they have.
//
//	agg.Sum("qty").Over(expr.PartitionBy("shop").Cumulative())
func (w Window) Cumulative() Window { return w.Rows(UnboundedPreceding(), CurrentRow()) }

// Rolling frames the window from a distance before the current row's sort key, such as a
// time.Duration, up to that key. Both ends are included.
func (w Window) Rolling(distance any) Window { return w.Range(Preceding(distance), CurrentRow()) }

// TimeBucket is the start of e's period on the session's clock. The width is a time.Duration, or
// text such as "15 minutes", "1 week" or "3 months". Weeks start on Monday.
func (e Expr) TimeBucket(width any) Expr { return Call("time_bucket", Lit(width), e) }

// TimeWindow is each window that holds e, as a struct of its start and end. They last a
// duration and start a slide apart, which are given as to [Expr.TimeBucket]. Its name is window.
//
//	clicks.GroupBy("page", expr.Col("at").TimeWindow(time.Hour, 10*time.Minute)).Agg(agg.Count("*"))
func (e Expr) TimeWindow(duration, slide any) Expr { return e.operator("window", duration, slide) }

// SessionWindow is the start and end of the row's session, which lasts until a gap after its last row.
// Among the keys of a GroupBy it finds sessions within the others. Its name is session_window.
func (e Expr) SessionWindow(gap any) Expr { return e.operator("session_window", gap) }
