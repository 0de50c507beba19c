package analyze

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// window adds a call with OVER to its block, and returns its column.
func (a *analyzer) window(call *plan.Invoke, c callee, s scope) plan.Expr {
	switch {
	case c.class != function.Aggregate && c.class != function.Window:
		bind.Fail(call.Pos, "UNSUPPORTED_EXPR_FOR_WINDOW", "%s is neither an aggregate nor a window function, so it takes no OVER", c.name)
	case !s.windows:
		bind.Fail(call.Pos, "UNSUPPORTED_EXPR_FOR_OPERATOR", "a window function can't be used in %s; use a subquery", s.clause)
	case call.Distinct:
		bind.Fail(call.Pos, "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED", "a window function does not take DISTINCT")
	}
	a.order.atRisk = true
	b := s.block
	spec := b.windowSpec(*call.Over, call.Pos)
	s.params, s.aliases = nil, afterColumns
	m := a.measure(call, c, s)
	if c.class == function.Window && len(spec.OrderBy) == 0 && !m.Bound.UsesOrder {
		bind.Fail(call.Pos, "WINDOW_FUNCTION_FRAME_NOT_ORDERED", "%s needs an ORDER BY in its window", c.name)
	}
	w := &plan.Window{PartitionBy: a.exprs(spec.PartitionBy, s), OrderBy: a.sortKeys(spec.OrderBy, s)}
	for _, e := range w.PartitionBy {
		if t := plan.TypeOf(e); !function.Orderable(t) {
			bind.Fail(call.Pos, "EXPRESSION_TYPE_IS_NOT_ORDERABLE", "a window can't be partitioned by values of type %v", t)
		}
	}
	m.Frame = a.frame(spec.Frame, w, s, call.Pos)
	w.Measures = []plan.Measure{m}
	f := m.Frame
	frame := numbersKey(lo.Ternary(f.Range, 1, 0), int(f.Start.Kind), int(f.End.Kind)) + b.keyOf(f.Start.Offset, f.End.Offset)
	col, known := b.remember(m, call, b.windowKey(w)+frame)
	if !known {
		b.addStep(w, call.Pos, col)
	}
	return plan.Ref(col)
}

// withWindows lets a clause outside a select list hold windows, as those of the verbs may.
func (s scope) withWindows(allowed bool) scope {
	if allowed {
		s.block, s.windows = &block{syntax: &plan.Select{}, width: len(s.table.fields)}, true
	}
	return s
}

// takeWindows returns the table of such a clause, with the windows that it held.
func (a *analyzer) takeWindows(s scope) plan.Operator {
	if s.block == nil {
		return s.table.op
	}
	return a.takeSteps(s.block, s.table.op, s.block.steps)
}

// windowSpec fills in what a window takes from those of the WINDOW clause.
func (b *block) windowSpec(spec plan.WindowSpec, pos fault.Pos) plan.WindowSpec {
	for steps := 0; spec.Base != ""; steps++ {
		base := b.syntax.Windows[strings.ToLower(spec.Base)]
		if base == nil || steps == len(b.syntax.Windows) {
			bind.Fail(pos, "MISSING_WINDOW_SPECIFICATION", "the WINDOW clause doesn't define %s", quoteName(spec.Base))
		}
		spec.Base, spec.Frame = base.Base, cmp.Or(spec.Frame, base.Frame)
		spec.PartitionBy, spec.OrderBy = slices.Concat(base.PartitionBy, spec.PartitionBy), slices.Concat(base.OrderBy, spec.OrderBy)
	}
	return spec
}

// frame analyses a frame of w. For a RANGE it may widen w's sort key.
func (a *analyzer) frame(syntax *plan.Frame, w *plan.Window, s scope, pos fault.Pos) *plan.Frame {
	whole := &plan.Frame{End: plan.Bound{Kind: plan.UnboundedFollowing}}
	switch {
	case syntax == nil && len(w.OrderBy) > 0:
		return &plan.Frame{Range: true, End: plan.Bound{Kind: plan.CurrentRow}}
	case syntax == nil, syntax.Start.Kind == plan.UnboundedPreceding && syntax.End.Kind == plan.UnboundedFollowing:
		return whole
	case syntax.Start.Kind == plan.UnboundedFollowing || syntax.End.Kind == plan.UnboundedPreceding:
		bind.Fail(pos, "DATATYPE_MISMATCH", "a frame can't start at UNBOUNDED FOLLOWING or end at UNBOUNDED PRECEDING")
	case syntax.Range && len(w.OrderBy) == 0:
		bind.Fail(pos, "DATATYPE_MISMATCH", "a RANGE frame needs an ORDER BY in its window")
	}
	f := *syntax
	var offsets []*plan.Bound
	for _, bound := range []*plan.Bound{&f.Start, &f.End} {
		if bound.Kind != plan.Preceding && bound.Kind != plan.Following {
			continue
		}
		value := a.Fold(a.expr(bound.Offset, s))
		if value == nil || value.IsNull(0) || !f.Range && !value.Type.Kind().IsInteger() {
			bind.Fail(pos, "DATATYPE_MISMATCH", "a frame's bound must be a constant %s, not %s", lo.Ternary(f.Range, "distance", "integer"), a.quote(bound.Offset))
		}
		bound.Offset, offsets = &plan.Literal{Value: value}, append(offsets, bound)
	}
	if len(offsets) == 2 && a.startsAfterEnd(f, pos) {
		bind.Fail(pos, "DATATYPE_MISMATCH", "a frame can't start after its end")
	}
	if f.Range {
		a.rangeBounds(offsets, w, pos)
		return &f
	}
	for _, bound := range offsets {
		rows := bound.Offset.(*plan.Literal).Value.IntAt(0)
		if rows < 0 {
			bound.Kind, rows = plan.Preceding+plan.Following-bound.Kind, -max(rows, -math.MaxInt64)
		}
		bound.Offset = plan.Lit(types.BigIntType, rows)
	}
	return &f
}

func (a *analyzer) startsAfterEnd(f plan.Frame, pos fault.Pos) bool {
	if !function.Orderable(plan.TypeOf(f.Start.Offset)) || !function.Orderable(plan.TypeOf(f.End.Offset)) {
		return false
	}
	signed := func(b plan.Bound) plan.Expr {
		if b.Kind == plan.Preceding {
			return a.CallAt(pos, plan.Minus, b.Offset)
		}
		return b.Offset
	}
	after, _ := function.ConstOf[bool](a.Arg(a.CallAt(pos, plan.Gt, signed(f.Start), signed(f.End))), types.BooleanType)
	return after
}

// rangeBounds turns distances into values of the sort key.
func (a *analyzer) rangeBounds(bounds []*plan.Bound, w *plan.Window, pos fault.Pos) {
	if len(bounds) == 0 {
		return
	}
	if len(w.OrderBy) != 1 {
		bind.Fail(pos, "DATATYPE_MISMATCH", "a RANGE frame with a distance needs one sort key, not %d", len(w.OrderBy))
	}
	key := &w.OrderBy[0]
	t := plan.TypeOf(key.Expr)
	common := t
	for _, bound := range bounds {
		distance, kind := bound.Offset, plan.TypeOf(bound.Offset).Kind()
		switch {
		case t.Kind().IsNumber() && (kind.IsNumber() || kind == types.KindString):
			distance = a.Cast(distance, t.Stored(), pos)
		case t.Kind() == types.KindTime && kind == types.KindDayTimeInterval: // a bound may lie outside the day
			key.Expr = a.Cast(key.Expr, types.IntervalType(types.Hour, types.Second), pos)
			t = plan.TypeOf(key.Expr)
			common = t
		case t.Kind() == types.KindDate && kind.IsInteger():
			distance = a.Cast(distance, types.IntType, pos)
		case !kind.IsInterval() && kind != types.KindCalendarInterval || !t.Kind().IsDatetime() && !t.Kind().IsInterval():
			bind.Fail(pos, "DATATYPE_MISMATCH", "a RANGE over %v can't have a distance of type %v", t, plan.TypeOf(distance))
		}
		bound.Offset = a.CallAt(pos, lo.Ternary((bound.Kind == plan.Following) != key.Descending, plan.Plus, plan.Minus), key.Expr, distance)
		common, _ = function.CommonType(common, plan.TypeOf(bound.Offset))
	}
	key.Expr = a.Cast(key.Expr, common, pos)
	for _, bound := range bounds {
		bound.Offset = a.Cast(bound.Offset, common, pos)
	}
}
