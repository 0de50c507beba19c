package analyze

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/analyze/bind"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/function"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/types"
)

// misplacedAggregate has the conditions for an aggregate in a clause that takes none.
var misplacedAggregate = map[string]string{
	"WHERE": "INVALID_WHERE_CONDITION", "GROUP BY": "GROUP_BY_AGGREGATE", "VALUES": "INVALID_INLINE_TABLE",
	"FILTER": "INVALID_AGGREGATE_FILTER", aggregateArguments: "NESTED_AGGREGATE_FUNCTION",
}

const aggregateArguments = "an aggregate's arguments"

// aggregate adds a call to the block that it belongs to, and returns its column.
func (a *analyzer) aggregate(call *plan.Invoke, c callee, s scope) plan.Expr {
	inner := s
	inner.params, inner.clause, inner.aggregates, inner.windows = nil, aggregateArguments, false, false
	if inner.aliases != noAliases {
		inner.aliases = inlined
	}
	m := a.measure(call, c, inner)
	exprs := plan.Exprs(&plan.Aggregate{Measures: []plan.Measure{m}})
	owner := s.ownerOf(exprs)
	if !owner.aggregates {
		bind.Fail(call.Pos, cmp.Or(misplacedAggregate[s.clause], "UNSUPPORTED_EXPR_FOR_OPERATOR"), "the aggregate %s can't be used in %s here", c.name, s.clause)
	}
	b := owner.block
	if s.aliases != noAliases && slices.ContainsFunc(exprs, b.isLate) {
		bind.Fail(call.Pos, "UNSUPPORTED_FEATURE", "%s can't take a column that is computed after grouping; use a subquery", c.name)
	}
	col, known := b.remember(m, call, "")
	if !known {
		b.measures = append(b.measures, m)
		b.markMeasured(col)
	}
	return plan.Ref(col)
}

func (b *block) markMeasured(c plan.Column) {
	if b.measured == nil {
		b.measured = map[plan.ColumnID]bool{}
	}
	b.measured[c.ID] = true
}

// isMeasured reports whether a column has a value for each group, and not for each row.
func (b *block) isMeasured(c plan.Column) bool { return b.measured[c.ID] }

// isLate reports whether e can only be computed after grouping.
func (b *block) isLate(e plan.Expr) bool {
	return readsAny(e, func(c plan.Column) bool { return b.isMeasured(c) || b.stepOf[c.ID] != nil })
}

// ownerOf returns the query that an aggregate of the given arguments belongs to: the
// innermost one whose columns they read, if it takes aggregates there.
func (s *scope) ownerOf(exprs []plan.Expr) *scope {
	for level := s; s.outer != nil && level != nil; level = level.outer {
		if level.table == nil {
			continue
		}
		local := among(level.table.op.Columns())
		if slices.ContainsFunc(exprs, func(e plan.Expr) bool { return readsAny(e, local) }) {
			return lo.Ternary(level.aggregates, level, s)
		}
	}
	return s
}

func (a *analyzer) measure(call *plan.Invoke, c callee, s scope) plan.Measure {
	m := plan.Measure{Application: a.apply(call, c, s), Distinct: call.Distinct}
	s.clause = "FILTER"
	m.Filter = a.condition(call.Filter, s, "INVALID_AGGREGATE_FILTER")
	nullable := m.Bound.Nullable || c.class == function.Window && slices.ContainsFunc(m.Args, plan.IsNullable)
	m.Column = a.IDs.New(fault.Shorten(a.spellCall(call), 64), m.Bound.Result, nullable)
	return m
}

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
	b.keys = lo.UniqBy(b.keys, b.same.Of)
	if b.hasSets() {
		numbers := b.numbers(b.keys...)
		for _, set := range g.Sets {
			b.sets = append(b.sets, lo.Map(b.numbers(lo.Map(set, key)...), func(n, _ int) int { return slices.Index(numbers, n) }))
		}
	}
}

func (a *analyzer) groupKey(syntax plan.Expr, s scope) plan.Expr {
	b, pos := s.block, cmp.Or(posOf(syntax), s.block.syntax.Pos)
	var key plan.Expr
	place, isOrdinal := ordinal(syntax)
	switch {
	case !isOrdinal || b.syntax.GroupBy.Verb:
		key = a.expr(syntax, s)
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

func (b *block) groupsBy(c plan.Column) bool {
	return slices.ContainsFunc(b.keys, func(key plan.Expr) bool {
		ref, ok := key.(*plan.ColumnRef)
		return ok && ref.Column.ID == c.ID
	})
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

// keyColumns returns the column for each way to write a key.
func (b *block) keyColumns(keys []plan.Item) map[int]plan.Expr {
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
		columns[b.same.Of(key)] = column
		if call, ok := key.(*plan.Call); ok && commutes(call) {
			columns[b.same.Of(plan.NewCall(call.Bound, []plan.Expr{call.Args[1], call.Args[0]}, call.Pos))] = column
		}
	}
	return columns
}

func commutes(call *plan.Call) bool {
	f := call.Bound.Func
	return f.Builtin && len(call.Args) == 2 && slices.Contains([]string{plan.Plus, plan.Multiply, plan.Eq, plan.Ne, plan.EqNull}, f.Name)
}

// group builds the aggregation and HAVING, and rewrites all that follows them, the
// sort keys too, to read the groups.
func (a *analyzer) group(b *block, input plan.Operator, having plan.Expr, order []plan.SortKey) plan.Operator {
	local := among(input.Columns())
	aggregate := &plan.Aggregate{Input: input, Measures: b.measures}
	aggregate.Keys = lo.Map(b.keys, func(key plan.Expr, _ int) plan.Item { return a.keyItem(key, local) })
	if b.hasSets() {
		aggregate = a.expandSets(b, aggregate)
	}
	columns := b.keyColumns(aggregate.Keys)
	grouped := among(aggregate.Columns())
	regroup := func(e plan.Expr, pos fault.Pos, condition string) plan.Expr {
		e = b.replace(e, columns)
		for c := range plan.Reads(e) {
			if local(c) && !grouped(c) {
				bind.Fail(cmp.Or(pos, b.syntax.Pos), condition, "%s is neither in GROUP BY nor inside an aggregate", quoteName(c.Name))
			}
		}
		return e
	}
	missing := "MISSING_AGGREGATION"
	switch g := b.syntax.GroupBy; {
	case len(b.keys) > 0:
	case g != nil && g.All:
		missing = "UNRESOLVED_ALL_IN_GROUP_BY"
	case !b.hasSets():
		missing = "MISSING_GROUP_BY"
	}
	for _, out := range b.outputs {
		out.expr = regroup(out.expr, out.pos, missing)
	}
	for _, s := range b.steps {
		s.op = plan.MapExprs(s.op, func(e plan.Expr) plan.Expr { return regroup(e, s.pos, missing) })
	}
	for i, key := range order {
		order[i].Expr = regroup(key.Expr, fault.Pos{}, "UNRESOLVED_COLUMN")
	}
	if having == nil {
		return aggregate
	}
	having = regroup(having, posOf(b.syntax.Having), "UNRESOLVED_COLUMN")
	return a.Filter(b.takeSteps(aggregate, b.stepsNeeded(having)), having)
}
