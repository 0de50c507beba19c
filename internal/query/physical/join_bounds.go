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

// These hold for NaN too, which has its place in the order.
var (
	opposites = map[string]string{plan.Lt: plan.Ge, plan.Le: plan.Gt, plan.Gt: plan.Le, plan.Ge: plan.Lt, plan.Ne: plan.Eq}
	mirrored  = map[string]string{plan.Lt: plan.Gt, plan.Le: plan.Ge, plan.Gt: plan.Lt, plan.Ge: plan.Le, plan.Eq: plan.Eq}
)

// plainly returns the conjuncts of some conditions, with NOT (a < b OR c > d) as a >= b and c <= d.
func plainly(b *bind.Binder, conds ...plan.Expr) (all []plan.Expr) {
	for _, cond := range conds {
		for _, e := range plan.Conjuncts(cond) {
			all = append(all, withoutNot(b, e)...)
		}
	}
	return all
}

func withoutNot(b *bind.Binder, e plan.Expr) []plan.Expr {
	not, ok := plan.AsBuiltin(e, plan.Not)
	if !ok {
		return []plan.Expr{e}
	}
	call, ok := not.Args[0].(*plan.Call)
	switch {
	case !ok || !call.Bound.Func.Builtin:
	case call.Bound.Func.Name == plan.Or:
		return lo.FlatMap(call.Args, func(side plan.Expr, _ int) []plan.Expr { return withoutNot(b, b.Call(plan.Not, side)) })
	case opposites[call.Bound.Func.Name] != "":
		return []plan.Expr{b.CallAt(call.Pos, opposites[call.Bound.Func.Name], call.Args...)}
	}
	return []plan.Expr{e}
}

// A distance says how x - y, or else its absolute value, is related to a limit.
type distance struct {
	x, y, limit plan.Expr
	relation    string
	isAbsolute  bool
}

func (d distance) isFloat() bool { return plan.TypeOf(d.limit).Kind().IsFloat() }
func (d distance) isUpper() bool { return d.relation != plan.Gt && d.relation != plan.Ge }

// implied returns comparisons of the two sides that hold wherever e does: x <= y + 5 for x - y < 5.
// They may overflow where e doesn't.
func (s *splitter) implied(e plan.Expr) []plan.Expr {
	d, ok := distanceIn(e)
	if !ok || !isRepeatable(e) || d.isAbsolute && !d.isUpper() {
		return nil
	}
	defer s.binder.InZone(calendar.UTC)()
	if d.isFloat() {
		d, ok = s.widened(d)
		if !ok {
			return nil
		}
	}
	if plan.TypeOf(d.x) == types.DateType {
		d = s.inHalfDays(d)
	}
	var all []plan.Expr
	// The limit goes to an operand of its own side.
	add := func(relation string, x, y plan.Expr) {
		for _, move := range []func() plan.Expr{
			func() plan.Expr { return s.binder.Call(relation, x, s.binder.Call(plan.Plus, y, d.limit)) },
			func() plan.Expr { return s.binder.Call(relation, s.binder.Call(plan.Minus, x, d.limit), y) },
		} {
			moved, _ := bind.Catch(move)
			if _, _, ok := s.comparison(moved); ok {
				all = append(all, moved)
				return
			}
		}
	}
	if d.isAbsolute {
		add(plan.Le, d.y, d.x)
		d.relation = plan.Le
	}
	add(d.relation, d.x, d.y)
	return all
}

// inHalfDays restates a distance of dates in numbers, since arithmetic on dates wraps around. The doubling
// fails for any date so remote that datediff may wrap, and its pairs are then tested one by one.
func (s *splitter) inHalfDays(d distance) distance {
	wide := func(e plan.Expr) plan.Expr { return s.binder.Cast(e, types.BigIntType, fault.Pos{}) }
	doubled := func(e plan.Expr) plan.Expr { return s.binder.Call(plan.Multiply, e, plan.Lit(types.IntType, int32(2))) }
	d.x, d.y = wide(doubled(s.binder.Call("unix_date", d.x))), wide(doubled(s.binder.Call("unix_date", d.y)))
	d.limit = doubled(wide(d.limit))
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
	difference, ok := plan.AsBuiltin(e, plan.Minus, "datediff")
	if !ok || len(difference.Args) != 2 {
		return d, false
	}
	d.x, d.y = difference.Args[0], difference.Args[1]
	t := plan.TypeOf(d.x)
	switch kind := t.Kind(); {
	case plan.HasUserType(t) || plan.TypeOf(d.y).Kind() != kind:
		return d, false
	case kind == types.KindTimestamp: // a region's days differ in length
		return d, difference.Bound.Request.Zone().IsFixed()
	case kind == types.KindDate:
		return d, plan.TypeOf(limit).Kind().IsInteger() || plan.TypeOf(limit) == types.IntervalType(types.Day, types.Day)
	case kind.IsFloat():
		return d, true
	}
	return d, t.Kind() == types.KindTimestampNTZ || hasRoom(difference.Type()) && hasRoom(plan.TypeOf(limit))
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
