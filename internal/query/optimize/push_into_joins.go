package optimize

import (
	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
)

// pushIntoJoin applies conditions to a join's result.
func (o *optimizer) pushIntoJoin(j plan.Join, conds []plan.Expr) plan.Operator {
	if j.Kind == plan.Mark {
		if semi := o.markToSemi(j, conds); semi != nil {
			return o.push(semi, conds)
		}
	}
	left, right := setOf(j.Left.Columns()), setOf(j.Right.Columns())
	j.Kind = strengthen(j.Kind, conds, left, right)
	on := o.conjuncts(j.On)
	var toLeft, toRight, kept []plan.Expr
	switch j.Kind {
	case plan.Inner:
		toLeft, toRight, on = o.splitInner(&j, append(on, conds...), left, right)
		on, kept = residue(on, left, right)
		j.Left, j.Right = withoutPadding(j.Left, on), withoutPadding(j.Right, on)
	case plan.Full:
		kept = conds
	case plan.Right:
		toRight, kept = split(conds, false, right.covers)
		toLeft, on = split(on, true, left.covers)
	case plan.Left, plan.Semi, plan.Anti, plan.Single, plan.Mark:
		toLeft, kept = split(conds, j.Kind == plan.Semi || j.Kind == plan.Anti, left.covers)
		toRight, on = split(on, true, right.covers)
		if j.Kind == plan.Semi {
			var early []plan.Expr
			early, on = split(on, true, left.covers)
			toLeft = append(toLeft, early...)
		}
	}
	// A side whose unmatched rows are dropped can lose those that could match nothing.
	var moreLeft, moreRight []plan.Expr
	if j.Kind == plan.Inner || j.Kind == plan.Semi || j.Kind == plan.Right {
		moreLeft = append(o.carryOver(on, toRight, left), o.implied(on, left)...)
	}
	if j.Kind != plan.Right && j.Kind != plan.Full {
		moreRight = append(o.carryOver(on, toLeft, right), o.implied(on, right)...)
	}
	j.Left, j.Right = o.push(j.Left, append(toLeft, moreLeft...)), o.push(j.Right, append(toRight, moreRight...))
	j.On = o.And(o.unique(on)...)
	return o.keep(&j, kept)
}

// splitInner divides an inner join's conditions among its sides and itself. A cross join
// with a side that has rows drops none of the other's, so it is no guard.
func (o *optimizer) splitInner(j *plan.Join, conds []plan.Expr, left, right columnSet) (toLeft, toRight, on []plan.Expr) {
	unguarded := func(e plan.Expr, other plan.Operator, toOther []plan.Expr) bool {
		return plan.IsHarmless(e) || len(on) == 0 && len(toOther) == 0 && !plan.IsVolatile(e) && o.stats.Bounds(other).AtLeast > 0
	}
	for _, cond := range conds {
		switch {
		case left.covers(cond) && unguarded(cond, j.Right, toRight):
			toLeft = append(toLeft, cond)
		case right.covers(cond) && unguarded(cond, j.Left, toLeft):
			toRight = append(toRight, cond)
		default:
			on = append(on, cond)
		}
	}
	return toLeft, toRight, on
}

// residue moves out of an inner join the conditions that can neither find matches nor
// be reordered. In a filter, their calls can be shared with what follows.
func residue(conds []plan.Expr, left, right columnSet) (on, after []plan.Expr) {
	last, isGuarded := -1, false
	for i, cond := range conds {
		call, ok := cond.(*plan.Call)
		testsPairs := left.touches(cond) && right.touches(cond)
		if ok && testsPairs && !plan.IsHarmless(cond) && mayFindMatches(call, isGuarded) {
			last = i
		}
		isGuarded = isGuarded || testsPairs
	}
	return lo.FilterReject(conds, func(e plan.Expr, i int) bool { return i <= last || plan.IsHarmless(e) })
}

func mayFindMatches(call *plan.Call, isGuarded bool) bool {
	switch call.Bound.Func.Name {
	case plan.Eq, plan.EqNull, plan.Lt, plan.Le, plan.Gt, plan.Ge:
		return call.Bound.Func.Builtin
	case plan.Or, plan.In, plan.Not:
		return call.Bound.Func.Builtin && (!isGuarded || !plan.HasUserCode(call))
	case "startswith", "like", "array_contains":
		return !plan.HasUserCode(call)
	}
	return false
}

// carryOver returns what the conditions on one side say of the other, whose columns are
// to, through the join's equalities: x = y and x < 5 give y < 5.
func (o *optimizer) carryOver(on, conds []plan.Expr, to columnSet) (carried []plan.Expr) {
	for _, e := range on {
		x, y, ok := equalColumns(e)
		if to[x.ID] {
			x, y = y, x
		}
		if !ok || to[x.ID] || !to[y.ID] || plan.HasFloat(x.Type) {
			continue
		}
		for _, cond := range conds {
			if only := (columnSet{x.ID: true}); only.covers(cond) && only.touches(cond) && plan.IsHarmless(cond) {
				carried = append(carried, plan.Substitute(cond, substitution{x.ID: plan.Ref(y)}))
			}
		}
	}
	return o.unique(carried)
}
