package physical

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// choices returns a condition with an index for each side of the first OR whose every side
// leaves fewer pairs than c does.
func (s *splitter) choices(c Condition) (Condition, bool) {
	const mostSides, mostTried = 16, 8 // each side has an index, and each try splits all the conjuncts
	tried := 0
	for at, e := range s.conjuncts {
		onBuild, onProbe := s.reads(e)
		sides := s.sidesOf(e, mostSides)
		if !onBuild || !onProbe || len(sides) < 2 || len(sides) > mostSides || tried == mostTried {
			continue
		}
		tried++
		if found, ok := s.choose(c, at, sides); ok {
			return found, true
		}
	}
	return Condition{}, false
}

// sidesOf takes x IN (a, b) for x = a OR x = b, unless the list is too long.
func (s *splitter) sidesOf(e plan.Expr, most int) []plan.Expr {
	if or, ok := plan.AsBuiltin(e, plan.Or); ok {
		return lo.FlatMap(or.Args, func(side plan.Expr, _ int) []plan.Expr { return s.sidesOf(side, most) })
	}
	if in, ok := plan.AsBuiltin(e, plan.In); ok && len(in.Args) <= 1+most && !plan.IsVolatile(e) {
		return lo.Map(in.Args[1:], func(candidate plan.Expr, _ int) plan.Expr {
			return s.binder.CallAt(in.Pos, plan.Eq, in.Args[0], candidate)
		})
	}
	return []plan.Expr{e}
}

// choose splits the condition once for each side of one conjunct, with that side in its place.
func (s *splitter) choose(plain Condition, at int, sides []plan.Expr) (c Condition, pays bool) {
	before, after := s.conjuncts[:at], s.conjuncts[at+1:]
	var guards []plan.Expr
	unanswered := map[plan.Expr]bool{}
	for _, side := range sides {
		own, one := plainly(s.binder, side), *s
		one.conjuncts, one.guarded, one.inChoice = slices.Concat(before, guards, own, after), len(after), true
		choice := one.split(true, adoptEquality)
		if len(choice.Equalities) <= len(plain.Equalities) {
			choice = one.split(true, adoptAny)
		}
		open := lo.Intersect(own, choice.Residual)
		if len(open) == len(own) && choice.strength() <= plain.strength() {
			return c, false
		}
		for _, e := range choice.Residual {
			unanswered[e] = true
		}
		unanswered[s.conjuncts[at]] = unanswered[s.conjuncts[at]] || len(open) > 0
		pays = pays || plain.strength() == 0 || choice.strength() > plain.strength()
		choice.Residual = nil
		c.Choices = append(c.Choices, choice)

		// A side that tests one table keeps the rows that pass it from the later sides' keys.
		if onBuild, onProbe := s.reads(side); !onBuild || !onProbe {
			guards = append(guards, s.binder.Call(plan.Not, s.binder.Call(plan.EqNull, side, plan.Lit(types.BooleanType, true))))
		}
	}
	c.Residual = lo.Filter(s.conjuncts, func(e plan.Expr, _ int) bool { return unanswered[e] })
	return c, pays
}
