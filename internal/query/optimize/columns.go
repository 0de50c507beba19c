package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

type columnSet map[plan.ColumnID]bool

func setOf(cols []plan.Column) columnSet {
	set := make(columnSet, len(cols))
	for _, c := range cols {
		set[c.ID] = true
	}
	return set
}

// add includes the columns that the expressions read.
func (s columnSet) add(exprs ...plan.Expr) columnSet {
	for _, e := range exprs {
		if ref, ok := e.(*plan.ColumnRef); ok {
			s[ref.Column.ID] = true
			continue
		}
		for c := range plan.Reads(e) {
			s[c.ID] = true
		}
	}
	return s
}

// covers reports whether e reads no other columns.
func (s columnSet) covers(e plan.Expr) bool {
	for c := range plan.Reads(e) {
		if !s[c.ID] {
			return false
		}
	}
	return true
}

// touches reports whether e reads any of the columns.
func (s columnSet) touches(e plan.Expr) bool {
	for c := range plan.Reads(e) {
		if s[c.ID] {
			return true
		}
	}
	return false
}

func (s columnSet) pick(cols []plan.Column) []plan.Column {
	return lo.Filter(cols, func(c plan.Column, _ int) bool { return s[c.ID] })
}

// A substitution gives expressions to put in place of columns.
type substitution = map[plan.ColumnID]plan.Expr

// definitions returns what the items compute, but for those that only pass a column on.
func definitions(items []plan.Item) substitution {
	defined := substitution{}
	for _, item := range items {
		if !passesOn(item) {
			defined[item.ID] = item.Expr
		}
	}
	return defined
}

func renaming(from, to []plan.Column) substitution {
	renamed := make(substitution, len(from))
	for i, c := range from {
		renamed[c.ID] = plan.Ref(to[i])
	}
	return renamed
}

func substituteAll(exprs []plan.Expr, with substitution) []plan.Expr {
	return lo.Map(exprs, func(e plan.Expr, _ int) plan.Expr { return plan.Substitute(e, with) })
}

func passesOn(item plan.Item) bool { return plan.IsColumn(item.Expr, item.ID) }

func asColumn(e plan.Expr) (plan.Column, bool) {
	if ref, ok := e.(*plan.ColumnRef); ok {
		return ref.Column, true
	}
	return plan.Column{}, false
}

// isTrivial reports whether e costs nothing to repeat.
func isTrivial(e plan.Expr) bool {
	switch e.(type) {
	case *plan.ColumnRef, *plan.Literal:
		return true
	}
	return false
}

// isVolatile reports whether what n itself computes depends on which rows it is given.
func isVolatile(n plan.Operator) bool {
	if project, ok := n.(*plan.Project); ok {
		return slices.ContainsFunc(project.Items, func(item plan.Item) bool {
			_, isPosition := plan.AsBuiltin(item.Expr, plan.RowPosition) // of which only the order matters
			return !isPosition && !isTrivial(item.Expr) && plan.IsVolatile(item.Expr)
		})
	}
	return plan.TraitsOf(n).Purity == plan.Volatile || slices.ContainsFunc(plan.Exprs(n), plan.IsVolatile)
}

// runsUserCode also counts the built-ins that do, to print or compare a user's type.
func runsUserCode(e plan.Expr) bool {
	return plan.HasCall(e, func(c *plan.Call) bool {
		return !c.Bound.Func.Builtin || slices.ContainsFunc(c.Bound.Params, plan.HasUserType)
	})
}

// isPure reports whether e may be computed more or fewer times, for the same rows.
func isPure(e plan.Expr) bool { return !plan.IsVolatile(e) && !runsUserCode(e) }

// isGroupable reports whether values of a type that are equal are alike to every expression.
func isGroupable(t types.Type) bool {
	return function.Orderable(t) && !plan.HasFloat(t) && !plan.HasUserType(t)
}

// withoutIndex fits a function to lo's helpers.
func withoutIndex[T, U any](f func(T) U) func(T, int) U { return func(x T, _ int) U { return f(x) } }

func allHarmless(exprs ...plan.Expr) bool { return lo.EveryBy(exprs, plan.IsHarmless) }

// equalColumns returns the columns of x = y, if they are of one type.
func equalColumns(e plan.Expr) (x, y plan.Column, ok bool) {
	call, ok := plan.AsBuiltin(e, plan.Eq)
	if !ok {
		return x, y, false
	}
	x, xOK := asColumn(call.Args[0])
	y, yOK := asColumn(call.Args[1])
	return x, y, xOK && yOK && x.Type == y.Type && x.ID != y.ID
}

func (o *optimizer) freshColumns(cols []plan.Column) []plan.Column {
	return lo.Map(cols, func(c plan.Column, _ int) plan.Column { return o.IDs.New(c.Name, c.Type, c.Nullable) })
}

func nullable(c plan.Column) plan.Column {
	c.Nullable = true
	return c
}
