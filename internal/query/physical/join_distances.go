package physical

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

const countUnits = "timestampdiff"

// A distance says how x - y, or else its absolute value, is related to a limit.
type distance struct {
	x, y, limit plan.Expr
	unit        plan.Expr // of timestampdiff, or nil
	zone        calendar.Zone
	relation    string
	isAbsolute  bool
}

func (d distance) isFloat() bool { return plan.TypeOf(d.limit).Kind().IsFloat() }
func (d distance) isUpper() bool { return d.relation != plan.Gt && d.relation != plan.Ge }

// withinDistance returns x <= y + 5 for x - y < 5, and the like. They may overflow where e doesn't.
func (s *splitter) withinDistance(e plan.Expr) (all []candidate) {
	d, ok := distanceIn(e)
	if !ok || d.isAbsolute && !d.isUpper() {
		return nil
	}
	defer s.binder.InZone(d.zone)()
	// The limit goes to an operand of its own side.
	add := func(relation string, x, y, limit plan.Expr) {
		for _, move := range []func() plan.Expr{
			func() plan.Expr { return s.binder.Call(relation, x, s.binder.Call(plan.Plus, y, limit)) },
			func() plan.Expr { return s.binder.Call(relation, s.binder.Call(plan.Minus, x, limit), y) },
		} {
			moved, _ := bind.Catch(move)
			if k, ok := s.comparison(moved); ok {
				all = append(all, k)
				return
			}
		}
	}
	if d.isAbsolute {
		d.relation = plan.Le
	}
	for _, d := range s.restated(d) {
		if d.isAbsolute {
			add(d.relation, d.y, d.x, d.limit)
		}
		add(d.relation, d.x, d.y, d.limit)
	}
	return all
}

// restated returns distances that follow from d, and whose limits can be moved to an operand with no loss.
func (s *splitter) restated(d distance) []distance {
	switch t := plan.TypeOf(d.x); {
	case d.unit != nil:
		return s.inUnits(d)
	case d.isFloat():
		wider, ok := s.widened(d)
		return lo.Ternary(ok, []distance{wider}, nil)
	case t == types.DateType:
		d = s.doubled(d, func(date plan.Expr) plan.Expr { return s.binder.Call("unix_date", date) })
	case t.Kind() == types.KindTimestamp: // whose difference is that of the clocks
		local := vec.InUnit(types.TimestampNTZType, vec.UnitOf(t))
		d.x, d.y = s.binder.Cast(d.x, local, fault.Pos{}), s.binder.Cast(d.y, local, fault.Pos{})
	}
	return []distance{d}
}

// inUnits counts each operand's units from the epoch. Either count and the distance may be a unit short.
func (s *splitter) inUnits(d distance) (all []distance) {
	slack, epoch := plan.Lit(types.BigIntType, int64(3)), s.binder.Cast(plan.Lit(types.IntType, int32(0)), plan.TypeOf(d.x), fault.Pos{})
	add := func(relation, outwards string) {
		wider := d
		wider.relation, wider.limit = relation, s.binder.Call(outwards, d.limit, slack)
		all = append(all, s.doubled(wider, func(t plan.Expr) plan.Expr { return s.binder.Call(countUnits, d.unit, epoch, t) }))
	}
	if d.isUpper() {
		add(plan.Le, plan.Plus)
	}
	if !d.isUpper() || d.relation == plan.Eq {
		add(plan.Ge, plan.Minus)
	}
	return all
}

// doubled restates a distance of dates or times in numbers, since their own arithmetic wraps around. The
// doubling fails for any so remote that the distance may wrap, and its pairs are then tested one by one.
func (s *splitter) doubled(d distance, count func(plan.Expr) plan.Expr) distance {
	wide := func(e plan.Expr) plan.Expr { return s.binder.Cast(e, types.BigIntType, fault.Pos{}) }
	twice := func(e plan.Expr) plan.Expr { return s.binder.Call(plan.Multiply, e, plan.Lit(types.IntType, int32(2))) }
	d.x, d.y, d.limit = wide(twice(count(d.x))), wide(twice(count(d.y))), twice(wide(d.limit))
	return d
}

// widened allows for a difference that was rounded.
func (s *splitter) widened(d distance) (distance, bool) {
	limit, ok := finiteLimit(d)
	if !ok {
		return d, false
	}
	slack := math.Abs(limit) / (1 << 20)
	if d.isUpper() {
		d.relation, d.limit = plan.Le, plan.Lit(types.DoubleType, limit+slack)
		return d, true
	}
	d.relation, d.limit = plan.Ge, plan.Lit(types.DoubleType, limit-slack)
	// NaN meets a lower limit whatever it came of, so there must be an upper one too.
	return d, slices.ContainsFunc(s.conjuncts, func(e plan.Expr) bool {
		other, ok := distanceIn(e)
		if !ok || !other.isUpper() || s.ids.Of(other.x) != s.ids.Of(d.x) || s.ids.Of(other.y) != s.ids.Of(d.y) {
			return false
		}
		_, ok = finiteLimit(other)
		return ok
	})
}

func finiteLimit(d distance) (float64, bool) {
	literal, ok := d.limit.(*plan.Literal)
	if !ok || literal.Type() != types.DoubleType || literal.Nullable() {
		return 0, false
	}
	limit := vec.At[float64](literal.Value, 0)
	return limit, math.Abs(limit) < math.MaxFloat32
}

func distanceIn(e plan.Expr) (distance, bool) {
	call, ok := e.(*plan.Call)
	if !ok || !call.Bound.Func.Builtin || mirrored[call.Bound.Func.Name] == "" {
		return distance{}, false
	}
	name := call.Bound.Func.Name
	if d, ok := newDistance(call.Args[0], name, call.Args[1]); ok {
		return d, true
	}
	return newDistance(call.Args[1], mirrored[name], call.Args[0])
}

func newDistance(e plan.Expr, relation string, limit plan.Expr) (distance, bool) {
	d := distance{relation: relation, limit: limit}
	if cast, ok := plan.AsBuiltin(e, plan.Cast); ok && isExactCast(cast) {
		e = cast.Args[0]
	}
	if abs, ok := plan.AsBuiltin(e, "abs"); ok {
		e, d.isAbsolute = abs.Args[0], true
	}
	difference, ok := plan.AsBuiltin(e, plan.Minus, "datediff", countUnits)
	if !ok || len(difference.Args) < 2 {
		return d, false
	}
	d.zone = difference.Bound.Request.Zone()
	if difference.Bound.Func.Name == countUnits {
		d.unit, d.y, d.x = difference.Args[0], difference.Args[1], difference.Args[2]
		return d, plan.TypeOf(limit).Kind().IsInteger()
	}
	d.x, d.y = difference.Args[0], difference.Args[1]
	t := plan.TypeOf(d.x)
	switch kind := t.Kind(); {
	case plan.HasUserType(t) || plan.TypeOf(d.y).Kind() != kind:
		return d, false
	case kind == types.KindDate:
		return d, plan.TypeOf(limit).Kind().IsInteger() || plan.TypeOf(limit) == types.IntervalType(types.Day, types.Day)
	case kind.IsFloat() || kind.IsDatetime():
		return d, true
	}
	return d, hasRoom(difference.Type()) && hasRoom(plan.TypeOf(limit))
}

// hasRoom reports whether t is an exact number that can be added to another such without rounding.
func hasRoom(t types.Type) bool {
	const mostWhole, mostScale = 24, 12
	return t.Kind().IsInteger() || t.Kind() == types.KindDecimal && t.Precision()-t.Scale() <= mostWhole && t.Scale() <= mostScale
}

func isExactCast(cast *plan.Call) bool {
	from, to := plan.TypeOf(cast.Args[0]), cast.Type()
	if from.Kind() == types.KindDecimal {
		return to.Kind() == types.KindDecimal && to.Scale() >= from.Scale()
	}
	return from.Kind().IsInteger() && hasRoom(to)
}
