package plan

import (
	"iter"
	"slices"

	"github.com/samber/lo"
)

// Operands returns the parts of an analysed expression. A subquery's plan is not one.
func Operands(e Expr) []Expr {
	switch e := e.(type) {
	case *Call:
		return e.Args
	case *Lambda:
		return []Expr{e.Body}
	case *Subquery:
		if e.Test != nil {
			return []Expr{e.Test}
		}
	}
	return nil
}

// MapOperands returns e with each operand replaced by f's result, which must be of
// the same type: e itself if none changed.
func MapOperands(e Expr, f func(Expr) Expr) Expr {
	before := Operands(e)
	var after []Expr
	for i, operand := range before {
		mapped := f(operand)
		if mapped != operand && after == nil {
			after = slices.Clone(before)
		}
		if after != nil {
			after[i] = mapped
		}
	}
	if after == nil {
		return e
	}
	switch e := e.(type) {
	case *Call:
		return NewCall(e.Bound, after, e.Pos)
	case *Lambda:
		return &Lambda{Params: e.Params, Body: after[0]}
	}
	subquery := *e.(*Subquery)
	subquery.Test = after[0]
	return &subquery
}

// Rewrite applies f to every part of e, the innermost first.
func Rewrite(e Expr, f func(Expr) Expr) Expr {
	return f(MapOperands(e, func(operand Expr) Expr { return Rewrite(operand, f) }))
}

// ReplaceParts returns n with a column in place of each outermost part of its expressions that find has one for.
func ReplaceParts(n Operator, find func(Expr) (Column, bool)) Operator {
	var replace func(Expr) Expr
	replace = func(e Expr) Expr {
		if col, ok := find(e); ok {
			return Ref(col)
		}
		return MapOperands(e, replace)
	}
	return MapExprs(n, replace)
}

// Walk yields e and every part of it, the outermost first.
func Walk(e Expr) iter.Seq[Expr] {
	return func(yield func(Expr) bool) { walk(e, yield) }
}

func walk(e Expr, yield func(Expr) bool) bool {
	if !yield(e) {
		return false
	}
	for _, operand := range Operands(e) {
		if !walk(operand, yield) {
			return false
		}
	}
	return true
}

// HasAtMost reports whether some expressions have no more than so many parts, and looks at no more.
func HasAtMost(parts int, exprs ...Expr) bool {
	count := func(Expr) bool {
		parts--
		return parts >= 0
	}
	return lo.EveryBy(exprs, func(e Expr) bool { return walk(e, count) })
}

// References yields the columns that e reads from outside itself, with repeats. It
// doesn't look into a subquery's plan.
func References(e Expr) iter.Seq[Column] {
	return func(yield func(Column) bool) {
		var params []Column
		for part := range Walk(e) {
			switch part := part.(type) {
			case *Lambda:
				params = append(params, part.Params...)
			case *ColumnRef:
				isParam := slices.ContainsFunc(params, func(p Column) bool { return p.ID == part.Column.ID })
				if !isParam && !yield(part.Column) {
					return
				}
			}
		}
	}
}

// HasCall reports whether any call in e meets a test.
func HasCall(e Expr, test func(*Call) bool) bool {
	for part := range Walk(e) {
		if c, ok := part.(*Call); ok && test(c) {
			return true
		}
	}
	return false
}

// IsVolatile reports whether e may differ between two evaluations on one row.
func IsVolatile(e Expr) bool { return HasCall(e, func(c *Call) bool { return c.Bound.Func.Volatile }) }

// HasUserCode reports whether e calls a function that is not built in.
func HasUserCode(e Expr) bool { return HasCall(e, func(c *Call) bool { return !c.Bound.Func.Builtin }) }

// IsHarmless reports whether e may run on rows that a guard would have kept from it:
// it can't fail, and is not volatile. User code can fail unless it says otherwise.
func IsHarmless(e Expr) bool {
	return !HasCall(e, func(c *Call) bool { return !c.Bound.Infallible || c.Bound.Func.Volatile })
}
