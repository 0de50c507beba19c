package plan

import (
	"iter"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// Substitute returns e with the given columns replaced, in its subqueries' plans too.
func Substitute(e Expr, with map[ColumnID]Expr) Expr {
	if ref, ok := e.(*ColumnRef); ok || len(with) == 0 {
		if ok && with[ref.Column.ID] != nil {
			return with[ref.Column.ID]
		}
		return e
	}
	return Rewrite(e, func(part Expr) Expr {
		switch part := part.(type) {
		case *ColumnRef:
			if replacement, ok := with[part.Column.ID]; ok {
				return replacement
			}
		case *Subquery:
			if query := SubstituteOuter(part.Query, with); query != part.Query {
				return &Subquery{Kind: part.Kind, Query: query, Test: part.Test, Pos: part.Pos}
			}
		}
		return part
	})
}

// SubstituteIn is [Substitute] for an operator's own expressions.
func SubstituteIn(n Operator, with map[ColumnID]Expr) Operator {
	return MapExprs(n, func(e Expr) Expr { return Substitute(e, with) })
}

// SubstituteOuter returns a plan with the given columns of outer queries replaced.
func SubstituteOuter(n Operator, with map[ColumnID]Expr) Operator {
	return SubstituteIn(MapInputs(n, func(input Operator) Operator { return SubstituteOuter(input, with) }), with)
}

// Reads is [References], along with the outer columns of e's subqueries.
func Reads(e Expr) iter.Seq[Column] {
	return func(yield func(Column) bool) {
		var inner map[ColumnID]bool // parameters, and the results of subqueries
		hide := func(cols []Column) {
			if inner == nil {
				inner = map[ColumnID]bool{}
			}
			for _, c := range cols {
				inner[c.ID] = true
			}
		}
		for part := range Walk(e) {
			switch part := part.(type) {
			case *Lambda:
				hide(part.Params)
			case *ColumnRef:
				if !inner[part.Column.ID] && !yield(part.Column) {
					return
				}
			case *Subquery:
				hide(part.Query.Columns())
				for _, c := range OuterColumns(part.Query) {
					if !inner[c.ID] && !yield(c) {
						return
					}
				}
			}
		}
	}
}

// OuterColumns lists the columns that a plan reads but doesn't produce, each once.
func OuterColumns(root Operator) (outer []Column) {
	known := map[ColumnID]bool{}
	var read []Column
	for n := range Operators(root) {
		for _, c := range n.Columns() {
			known[c.ID] = true
		}
		for _, e := range Exprs(n) {
			for c := range Reads(e) {
				read = append(read, c)
			}
		}
	}
	for _, c := range read {
		if !known[c.ID] {
			known[c.ID], outer = true, append(outer, c)
		}
	}
	return outer
}

// HasSubquery reports whether a subquery is part of e.
func HasSubquery(e Expr) bool {
	for part := range Walk(e) {
		if _, ok := part.(*Subquery); ok {
			return true
		}
	}
	return false
}

// IsConstant reports whether e has one value that can be found while planning.
func IsConstant(e Expr) bool {
	if _, ok := e.(*Literal); ok {
		return true
	}
	for range References(e) {
		return false
	}
	return !HasSubquery(e) && !HasCall(e, func(c *Call) bool {
		return c.Bound.Func.Volatile || !c.Bound.Func.Builtin || slices.ContainsFunc(c.Bound.Params, HasUserType)
	})
}

// HasUserType reports whether a user-defined type is part of t. Built-ins run user code to print one.
func HasUserType(t types.Type) bool {
	return t.Name() != "" || slices.ContainsFunc(vec.ChildTypes(t), HasUserType)
}

// HasFloat reports whether a float is part of t. Values that are equal, as 0.0 and -0.0 are, can then be told apart.
func HasFloat(t types.Type) bool {
	return t.Kind() == types.KindFloat || t.Kind() == types.KindDouble || slices.ContainsFunc(vec.ChildTypes(t), HasFloat)
}

// Refs returns a reference to each column.
func Refs(cols []Column) []Expr {
	return lo.Map(cols, func(c Column, _ int) Expr { return Ref(c) })
}

// IsRepeatable reports whether a plan may be run again in place of being stored: it is
// little more than a scan, and neither user code nor chance has a part in it.
func IsRepeatable(op Operator) bool { return IsRepeatableGiven(op, nil) }

// IsRepeatableGiven is [IsRepeatable] for a plan that may be built on one known to be so.
func IsRepeatableGiven(op Operator, known map[Operator]bool) bool {
	for n := op; n != nil && !known[n]; n = n.input(0) {
		switch n.(type) {
		case *Scan, *Values, *Shared, *Filter, *Project, *Extend:
		default:
			return false
		}
		for _, e := range Exprs(n) {
			if IsVolatile(e) || HasUserCode(e) || HasSubquery(e) {
				return false
			}
		}
	}
	return true
}
