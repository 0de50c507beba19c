package physical

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// implied returns comparisons that hold wherever e does. An index of them leaves e to be tested.
func (s *splitter) implied(e plan.Expr) []candidate {
	if !isRepeatable(e) {
		return nil
	}
	return slices.Concat(s.withinDistance(e), s.overlapping(e), s.withPrefix(e), s.amongElements(e))
}

// overlapping returns a <= d and c <= b for greatest(a, c) < least(b, d). Those functions pass over NULL.
func (s *splitter) overlapping(e plan.Expr) (all []candidate) {
	call, ok := plan.AsBuiltin(e, plan.Lt, plan.Le, plan.Gt, plan.Ge)
	if !ok {
		return nil
	}
	lesser, greater := call.Args[0], call.Args[1]
	if relations[call.Bound.Func.Name].Greater {
		lesser, greater = greater, lesser
	}
	lows, highs := operandsOf(lesser, "greatest"), operandsOf(greater, "least")
	if len(lows)+len(highs) == 2 || len(lows)*len(highs) > mostBounds*mostBounds {
		return nil
	}
	for _, pair := range lo.CrossJoin2(lows, highs) {
		if k, ok := s.comparison(s.binder.Call(plan.Le, pair.A, pair.B)); ok {
			k.NullSafe = true
			all = append(all, k)
		}
	}
	return all
}

func operandsOf(e plan.Expr, name string) []plan.Expr {
	if call, ok := plan.AsBuiltin(e, name); ok {
		return lo.FlatMap(call.Args, func(arg plan.Expr, _ int) []plan.Expr { return operandsOf(arg, name) })
	}
	return []plan.Expr{e}
}

// withPrefix returns the bounds of a string that starts with another, or as a pattern does.
func (s *splitter) withPrefix(e plan.Expr) []candidate {
	call, ok := plan.AsBuiltin(e, "startswith", "like")
	if !ok || len(call.Args) != 2 || plan.TypeOf(call.Args[0]) != types.StringType {
		return nil
	}
	text, prefix := call.Args[0], call.Args[1]
	if call.Bound.Func.Name == "like" {
		prefix = s.binder.Call("like_prefix", prefix)
	}
	from, ok := s.compare(plan.Ge, text, prefix)
	to, _ := s.compare(plan.Le, text, s.binder.Call("prefix_end", prefix))
	to.NullSafe = true
	return lo.Ternary(ok, []candidate{from, to}, nil)
}

// amongElements returns the equality in array_contains. It leaves out floats, since a row must be
// found once, and array_distinct may keep two that a join takes for equal.
func (s *splitter) amongElements(e plan.Expr) []candidate {
	call, ok := plan.AsBuiltin(e, "array_contains")
	if !ok {
		return nil
	}
	t := plan.TypeOf(call.Args[1])
	if vec.LayoutOf(t).IsNested() || vec.HasFloats(t) || plan.HasUserType(t) {
		return nil
	}
	k, ok := s.compare(plan.Eq, s.binder.Call("array_distinct", call.Args[0]), call.Args[1])
	k.ByElements = true
	return lo.Ternary(ok, []candidate{k}, nil)
}
