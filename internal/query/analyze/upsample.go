package analyze

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// upsample repeats each row for the steps up to the next one's time, and blanks the repeats.
func (a *analyzer) upsample(n *plan.Upsample, in namespace) *table {
	input := a.node(n.Input, in)
	s := in.over(input, "a series")
	kept := a.exprs(append(a.expandSelectors(n.Keys, input, false), n.Time), s)
	if !lo.EveryBy(kept, is[*plan.ColumnRef]) {
		bind.Fail(n.Pos, "UNSUPPORTED_FEATURE", "the time and the keys of a series must be columns")
	}
	keys, time := kept[:len(kept)-1], kept[len(kept)-1]
	step := a.seriesStep(n, plan.TypeOf(time), in)

	next := a.Measure("lead", time)
	next.Frame = &plan.Frame{End: plan.Bound{Kind: plan.UnboundedFollowing}}
	window := &plan.Window{Input: input.op, PartitionBy: keys, OrderBy: []plan.SortKey{plan.KeyOf(time)}, Measures: []plan.Measure{next}}
	steps := a.Apply(n.Pos, "sequence_steps", time, a.Call("coalesce", plan.Ref(next.Column), time), step)
	repeated := &plan.Generate{Input: window, Application: steps, Outer: true}
	repeated.Cols = []plan.Column{a.IDs.New("step", types.IntType, true), a.IDs.New("time", steps.Bound.Columns[1].Type, true)}
	stepTime := plan.Ref(repeated.Cols[1])
	isOwn := a.Call(plan.Eq, a.Call("coalesce", plan.Ref(repeated.Cols[0]), plan.Lit(types.IntType, int32(0))), plan.Lit(types.IntType, int32(0)))

	project, fields := &plan.Project{Input: a.Filter(repeated, a.Or(isOwn, a.Call(plan.Lt, stepTime, plan.Ref(next.Column))))}, input.visible()
	for i, f := range fields {
		isColumn := func(e plan.Expr) bool { return e.(*plan.ColumnRef).Column.ID == f.ID }
		var value plan.Expr = plan.Ref(f.Column)
		switch {
		case isColumn(time):
			value = stepTime
		case !slices.ContainsFunc(keys, isColumn):
			value = a.Guarded(isOwn, value)
		}
		project.Items = append(project.Items, a.IDs.Item(f.Name, value))
		fields[i] = field{Column: project.Items[i].Column, qualifier: f.qualifier}
	}
	return &table{op: project, fields: fields}
}

// seriesStep reads a step that suits a time. Text is an interval, as it is to time_bucket.
func (a *analyzer) seriesStep(n *plan.Upsample, time types.Type, in namespace) plan.Expr {
	step := a.expr(n.Step, in.over(nil, "the step of a series"))
	if plan.TypeOf(step) == types.StringType {
		step = a.Cast(step, types.CalendarIntervalType, n.Pos)
	}
	value, kind := a.Fold(step), plan.TypeOf(step).Kind()
	isInterval := kind.IsInterval() || kind == types.KindCalendarInterval
	suits := time.Kind().IsInteger() && kind.IsInteger() || time.Kind().IsDatetime() && isInterval
	if value == nil || value.IsNull(0) || !suits {
		bind.Fail(n.Pos, "DATATYPE_MISMATCH", "a series of %v can't have the step %s: integers take a constant integer, and dates and timestamps a constant interval", time, a.quote(n.Step))
	}
	return step
}
