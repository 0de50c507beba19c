package analyze

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// groupBy finds a block's keys and grouping sets.
func (a *analyzer) groupBy(s scope) {
	b, g := s.block, s.block.syntax.GroupBy
	if g == nil {
		return
	}
	s.clause, s.aliases, s.aggregates, s.windows = "GROUP BY", inlined, false, false
	analysedKeys := map[plan.Expr]plan.Expr{} // the sets repeat the syntax of the keys
	key := func(syntax plan.Expr, _ int) plan.Expr {
		if analysedKeys[syntax] == nil {
			analysedKeys[syntax] = a.groupKey(syntax, s)
		}
		return analysedKeys[syntax]
	}
	switch {
	case g.All && s.groupsByName(all):
		b.keys = []plan.Expr{a.groupKey(all, s)}
	case g.All:
		for _, out := range b.outputs {
			if !b.isLate(out.expr) {
				b.keys = append(b.keys, out.expr)
			}
		}
	case !g.Verb:
		b.keys = lo.Map(g.Keys, key)
	case len(b.keys) == len(g.Keys):
		for i, syntax := range g.Keys {
			analysedKeys[syntax] = b.keys[i]
		}
	}
	b.keys = lo.UniqBy(b.keys, b.sameKey.of)
	if b.hasSets() {
		numbers := b.sameKey.all(b.keys)
		for _, set := range g.Sets {
			b.sets = append(b.sets, lo.Map(b.sameKey.all(lo.Map(set, key)), func(n, _ int) int { return slices.Index(numbers, n) }))
		}
	}
}

// all is what ALL means after GROUP BY and ORDER BY, if there is such a column.
var all = &plan.Ident{Parts: []string{"all"}}

// groupsByName reports whether GROUP BY can take a name for a column of the input or the select list.
func (s scope) groupsByName(id *plan.Ident) bool {
	if _, used := s.table.find(id); used > 0 {
		return true
	}
	out := s.block.find(id, false)
	return out != nil && !s.block.isLate(out.expr)
}

func (a *analyzer) groupKey(syntax plan.Expr, s scope) plan.Expr {
	b, pos := s.block, cmp.Or(posOf(syntax), s.block.syntax.Pos)
	var key plan.Expr
	place, isOrdinal := ordinal(syntax)
	switch {
	case !isOrdinal || b.syntax.GroupBy.Verb:
		key = a.expr(syntax, s)
		if plan.HasSubquery(key) {
			if out, ok := lo.Find(b.outputs, func(out *output) bool { return sameSyntax(out.syntax, syntax) }); ok {
				key = out.expr
			}
		}
	case place < 1 || place > len(b.outputs):
		bind.Fail(pos, "GROUP_BY_POS_OUT_OF_RANGE", "GROUP BY %d is not among the %d selected columns", place, len(b.outputs))
	default:
		key = b.outputs[place-1].expr
	}
	switch {
	case readsAny(key, b.isMeasured):
		bind.Fail(pos, lo.Ternary(isOrdinal, "GROUP_BY_POS_AGGREGATE", "GROUP_BY_AGGREGATE"), "GROUP BY %s refers to an aggregate", a.quote(syntax))
	case b.isLate(key):
		bind.Fail(pos, "UNSUPPORTED_FEATURE", "GROUP BY %s refers to a column that is computed after grouping; use a subquery", a.quote(syntax))
	}
	return key
}

// subqueryOnce gives one analysed form to all the mentions of a subquery that varies within a grouping key.
func (a *analyzer) subqueryOnce(n *plan.Nested, s scope) plan.Expr {
	b := s.block
	if b == nil || b.syntax.GroupBy == nil || len(s.params) > 0 {
		return a.subquery(n, s)
	}
	inKey := findSubquery(b.syntax.GroupBy.Keys, n)
	if e := b.subqueries[inKey]; e != nil {
		return e
	}
	e := a.subquery(n, s)
	if inKey != nil && readsAny(e, among(s.table.op.Columns())) {
		if b.subqueries == nil {
			b.subqueries = map[*plan.Nested]plan.Expr{}
		}
		b.subqueries[inKey] = e
	}
	return e
}

// findSubquery returns the first part of some syntax that is written as n is, or nil.
func findSubquery(syntax []plan.Expr, n *plan.Nested) *plan.Nested {
	for _, e := range syntax {
		switch e := e.(type) {
		case *plan.Nested:
			if sameSyntax(e, n) {
				return e
			}
		case *plan.Invoke:
			if found := findSubquery(e.Args, n); found != nil {
				return found
			}
		}
	}
	return nil
}

func (b *block) groupsBy(c plan.Column) bool {
	return slices.ContainsFunc(b.keys, func(key plan.Expr) bool { return plan.IsColumn(key, c.ID) })
}

// keyItem returns a grouping key. One that is a column of the input keeps its id.
func (a *analyzer) keyItem(e plan.Expr, local func(plan.Column) bool) plan.Item {
	if plan.TypeOf(e).Kind() == types.KindVariant {
		bind.Fail(fault.Pos{}, "GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", "rows can't be grouped by a variant")
	}
	if t := plan.TypeOf(e); t.Kind() == types.KindMap && t.Name() == "" && function.Orderable(t.Elem()) {
		// Maps of the same entries are one key, whatever their order.
		e = a.Call("map_from_entries", a.Call("sort_array", a.Call("map_entries", e)))
	}
	if ref, ok := e.(*plan.ColumnRef); ok && local(ref.Column) {
		return plan.Item{Column: ref.Column, Expr: e}
	}
	return a.IDs.Item("key", e)
}

// keyColumns returns the column for each key, by its identity.
func (a *analyzer) keyColumns(b *block, keys []plan.Item) map[int]plan.Expr {
	columns := map[int]plan.Expr{}
	for i, key := range b.keys {
		column := plan.Ref(keys[i].Column)
		if plan.IsConstant(key) {
			// It is not replaced inside a call, which may have read it as it was bound.
			for _, out := range b.outputs {
				if out.expr == key {
					out.expr = column
				}
			}
			continue
		}
		columns[b.sameKey.of(key)] = column
	}
	return columns
}
