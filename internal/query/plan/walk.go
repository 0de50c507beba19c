package plan

import (
	"iter"
	"slices"

	"github.com/weft/weft/internal/fn/function"
)

// Inputs returns n's inputs, left to right, in a new slice.
func Inputs(n Operator) (inputs []Operator) {
	for input := n.input(0); input != nil; input = n.input(len(inputs)) {
		inputs = append(inputs, input)
	}
	return inputs
}

// WithInput returns n, which has one input, over another.
func WithInput(n, input Operator) Operator {
	return MapInputs(n, func(Operator) Operator { return input })
}

// MapInputs returns n with each input replaced by f's result: n itself if none changed.
func MapInputs(n Operator, f func(Operator) Operator) Operator {
	if before := n.input(0); before != nil && n.input(1) == nil { // the commonest case needs no slice
		after := f(before)
		if after == before {
			return n
		}
		return n.rebuild(rebuilder{mapInput: func(Operator) Operator { return after }})
	}
	before := Inputs(n)
	after := each(before, f)
	if slices.Equal(before, after) {
		return n
	}
	return n.rebuild(rebuilder{mapInput: inTurn(after)})
}

// Exprs returns n's own expressions, in a new slice.
func Exprs(n Operator) []Expr {
	if n, ok := n.(interface{ exprs() []Expr }); ok { // the commonest are spared a copy of the operator
		return n.exprs()
	}
	exprs := make([]Expr, 0, 4)
	n.rebuild(rebuilder{mapExpr: func(e Expr) Expr {
		exprs = append(exprs, e)
		return e
	}})
	return exprs
}

// MapExprs returns n with each of its own expressions replaced by f's result: n
// itself if none changed.
func MapExprs(n Operator, f func(Expr) Expr) Operator {
	after, changed := Exprs(n), false
	for i, e := range after {
		after[i] = f(e)
		changed = changed || after[i] != e
	}
	if !changed {
		return n
	}
	return n.rebuild(rebuilder{mapExpr: inTurn(after)})
}

// inTurn returns a function that gives the next of the values at each call.
func inTurn[T any](values []T) func(T) T {
	next := -1
	return func(T) T {
		next++
		return values[next]
	}
}

// Operators yields n and all below it, the topmost first. It enters neither
// subqueries nor shared results.
func Operators(n Operator) iter.Seq[Operator] {
	return func(yield func(Operator) bool) { walkOperators(n, yield) }
}

func walkOperators(n Operator, yield func(Operator) bool) bool {
	if !yield(n) {
		return false
	}
	for i := 0; n.input(i) != nil; i++ {
		if !walkOperators(n.input(i), yield) {
			return false
		}
	}
	return true
}

// Bounds lists every bound function of an optimised plan and its shared results, with repeats.
func Bounds(root Operator) (bounds []*function.Bound) {
	note := func(b *function.Bound) { bounds = append(bounds, b) }
	lister := rebuilder{onApplication: note, mapExpr: func(e Expr) Expr {
		for part := range Walk(e) {
			if call, ok := part.(*Call); ok {
				note(call.Bound)
			}
		}
		return e
	}}
	for n := range AllOperators(root) {
		n.rebuild(lister)
	}
	return bounds
}

// AllOperators is [Operators] for an optimised plan and its shared results.
func AllOperators(root Operator) iter.Seq[Operator] {
	return func(yield func(Operator) bool) {
		seen := map[*SharedResult]bool{}
		for pending := []Operator{root}; len(pending) > 0; pending = pending[1:] {
			for n := range Operators(pending[0]) {
				if !yield(n) {
					return
				}
				if reader, ok := n.(*Shared); ok && !seen[reader.Result] {
					seen[reader.Result] = true
					pending = append(pending, reader.Result.Input)
				}
			}
		}
	}
}
