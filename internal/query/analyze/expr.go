package analyze

import (
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

func (a *analyzer) expr(syntax plan.Expr, s scope) plan.Expr {
	a.grow(1)
	switch e := syntax.(type) {
	case *plan.Literal:
		return a.literal(e)
	case *plan.ColumnRef, *plan.Call:
		return a.usage.read(e)
	case *plan.Ident:
		return a.usage.read(a.ident(e, s))
	case *plan.Invoke:
		return a.invokeOrSketch(e, s)
	case *plan.Alias:
		return a.expr(e.Expr, s)
	case *plan.Nested:
		return a.subqueryOnce(e, s)
	case *plan.Invalid:
		bind.Check(fault.Pos{}, e.Err)
	case *plan.Star:
		bind.Fail(e.Pos, "INVALID_USAGE_OF_STAR_OR_REGEX", "* can't be used as a value in %s", s.clause)
	case *plan.Selector:
		bind.Fail(e.Pos, "INVALID_USAGE_OF_STAR_OR_REGEX", "%s stands for several columns, so it can't be used in %s", e.Text, s.clause)
	case *plan.Arrow:
		bind.Fail(e.Pos, "INVALID_LAMBDA_FUNCTION_CALL", "a lambda can only be the argument of a function such as transform")
	case *plan.Ordering:
		bind.Fail(posOf(e), "UNSUPPORTED_EXPR_FOR_OPERATOR", "a sort order can't be used as a value in %s", s.clause)
	case *plan.TableArg:
		bind.Fail(posOf(e), "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "a table can only be the argument of a table function in FROM")
	}
	bind.Fail(fault.Pos{}, "UNSUPPORTED_EXPR_FOR_OPERATOR", "an expression is missing in %s", s.clause)
	return nil
}

// selected is [analyzer.expr] for an item of a select list, where to name a column is not yet to use it.
func (a *analyzer) selected(syntax plan.Expr, s scope) plan.Expr {
	switch e := syntax.(type) {
	case *plan.ColumnRef:
		a.grow(1)
		return e
	case *plan.Ident:
		a.grow(1)
		return a.ident(e, s)
	}
	return a.expr(syntax, s)
}

func (a *analyzer) exprs(syntax []plan.Expr, s scope) []plan.Expr {
	return lo.Map(syntax, func(e plan.Expr, _ int) plan.Expr { return a.expr(e, s) })
}

// condition analyses a boolean, which may be absent.
func (a *analyzer) condition(syntax plan.Expr, s scope, ifNotBoolean string) plan.Expr {
	if syntax == nil {
		return nil
	}
	e := a.expr(syntax, s)
	if t := plan.TypeOf(e); t.Kind() != types.KindBoolean && t != types.VoidType && (s.clause != "HAVING" || !t.Kind().IsNumber()) {
		bind.Fail(posOf(syntax), ifNotBoolean, "%s needs a boolean, but %s is %v", s.clause, a.quote(syntax), t)
	}
	return a.Cast(e, types.BooleanType, posOf(syntax))
}

func (a *analyzer) sortKeys(keys []plan.SortKey, s scope) []plan.SortKey {
	return lo.Map(a.sortValues(keys, s), func(key plan.SortKey, i int) plan.SortKey {
		key.Expr = a.orderKey(key.Expr, posOf(keys[i].Expr))
		return key
	})
}

// sortValues is sortKeys before [analyzer.orderKey].
func (a *analyzer) sortValues(keys []plan.SortKey, s scope) []plan.SortKey {
	return lo.Map(keys, func(key plan.SortKey, _ int) plan.SortKey {
		if ordering, ok := key.Expr.(*plan.Ordering); ok {
			key = ordering.Key
		}
		return sortKey(a.expr(key.Expr, s), key.Direction, posOf(key.Expr))
	})
}

func sortKey(e plan.Expr, direction function.Direction, pos fault.Pos) plan.SortKey {
	if t := plan.TypeOf(e); !function.Orderable(t) {
		bind.Fail(pos, "DATATYPE_MISMATCH", "values of type %v can't be sorted", t)
	}
	return plan.SortKey{Expr: e, Direction: direction}
}

func (a *analyzer) subquery(n *plan.Nested, s scope) plan.Expr {
	a.order.atRisk = true
	query := a.exact(a.node(n.Query, s.nested()))
	subquery, cols := &plan.Subquery{Kind: n.Kind, Query: query, Pos: n.Pos}, query.Columns()
	if n.Kind != plan.ExistsSubquery {
		a.usage.use(cols...)
	}
	switch n.Kind {
	case plan.ExistsSubquery: // of any columns
	case plan.ScalarSubquery:
		if len(cols) != 1 {
			bind.Fail(n.Pos, "INVALID_SUBQUERY_EXPRESSION", "a subquery that is used as a value must have one column, not %d", len(cols))
		}
	case plan.InSubquery:
		operands := n.Operands
		if len(operands) == 1 && len(cols) > 1 {
			operands = tupleParts(operands[0])
		}
		if len(operands) != len(cols) {
			bind.Fail(n.Pos, "DATATYPE_MISMATCH", "IN has %d values on its left and %d columns on its right", len(operands), len(cols))
		}
		subquery.Test = a.And(lo.Map(a.exprs(operands, s), func(e plan.Expr, i int) plan.Expr {
			return a.CallAt(n.Pos, plan.Eq, e, plan.Ref(cols[i]))
		})...)
	}
	if len(s.params) > 0 && readsAny(subquery, among(s.params)) {
		bind.Fail(n.Pos, "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "a subquery can't use a lambda's parameters")
	}
	return subquery
}

// tupleParts returns a and b of (a, b), and any other expression alone.
func tupleParts(e plan.Expr) []plan.Expr {
	if call, ok := e.(*plan.Invoke); ok && strings.EqualFold(call.Name, "struct") {
		return call.Args
	}
	return []plan.Expr{e}
}

func is[T plan.Expr](e plan.Expr) bool {
	_, ok := e.(T)
	return ok
}

func posOf(syntax plan.Expr) fault.Pos {
	switch e := syntax.(type) {
	case *plan.Ident:
		return e.Pos
	case *plan.Invoke:
		return e.Pos
	case *plan.Nested:
		return e.Pos
	case *plan.Star:
		return e.Pos
	case *plan.Alias:
		return posOf(e.Expr)
	case *plan.Ordering:
		return posOf(e.Key.Expr)
	}
	return fault.Pos{}
}
