package analyze

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

func (a *analyzer) pivot(n *plan.Pivot, in namespace) *table {
	input := a.node(n.Input, in)
	plain := in.over(input, "PIVOT")
	on, values := a.exprs(n.For, plain), n.Values
	if values == nil {
		values = a.valuesToPivot(n, input, on)
	}
	b, s := &block{syntax: &plan.Select{}}, plain
	s.block, s.aggregates = b, true
	local := among(input.op.Columns())
	for _, syntax := range n.Aggregates {
		e := a.expr(syntax, s)
		if readsAny(e, local) || !readsAny(e, b.isMeasured) {
			bind.Fail(cmp.Or(posOf(syntax), n.Pos), "INVALID_PIVOT_AGGREGATE", "PIVOT needs an aggregate, not %s", a.quote(syntax))
		}
		b.outputs = append(b.outputs, &output{name: a.columnName(syntax), expr: e})
	}
	aggregate := &plan.Aggregate{Input: input.op, Measures: b.measures}
	groups := a.outputs(a.expandSelectors(n.GroupBy, input, true), plain)
	if !n.Verb {
		groups = a.unmentioned(plain, slices.Concat(on, plan.Exprs(aggregate)))
	}
	aggregate.Keys = lo.Map(groups, func(out *output, _ int) plan.Item { return a.IDs.Item(out.name, out.expr) })

	checkWidth(len(values)*len(b.outputs), n.Pos)
	a.grow(len(values) * len(b.measures) * callSize)
	cell := a.filteredCell
	if !slices.ContainsFunc(b.outputs, func(out *output) bool { return !isPlainValue(plan.TypeOf(out.expr)) }) {
		aggregate, on = a.aggregateFirst(aggregate, on)
		cell = a.pickedCell
	}
	measures := aggregate.Measures
	aggregate.Measures = nil
	project := &plan.Project{Input: aggregate, Items: plan.Keep(aggregate.Columns())}
	known := []plan.Expr{plan.Lit(types.BooleanType, false)}
	for _, value := range values {
		label, matches := a.pivotValue(value, on, plain, n.Pos)
		known = append(known, matches)
		for _, out := range b.outputs {
			name := lo.Ternary(len(b.outputs) == 1, label, label+"_"+out.name)
			project.Items = append(project.Items, a.IDs.Item(name, cell(aggregate, measures, out.expr, matches)))
		}
	}
	if n.Values == nil { // a volatile input may have other values the second time
		aggregate.Input = &plan.Check{
			Input: aggregate.Input, Fails: a.Call(plan.Not, a.Or(known...)), Claim: "a pivot's input gives the same values twice, as it would after Cache,", Pos: n.Pos,
			Shown: lo.Map(on, func(e plan.Expr, _ int) plan.Item { return a.IDs.Item("value", e) }),
		}
	}
	return tableOf(project)
}

// valuesToPivot runs the input, once in all the rounds, to list what a pivot's columns hold.
func (a *analyzer) valuesToPivot(n *plan.Pivot, input *table, on []plan.Expr) []plan.Expr {
	const most = 10_000
	if values, known := a.inference.pivoted[n]; known {
		return values
	}
	if a.usage.isPartial {
		bind.Check(n.Pos, errors.New("a pivot that finds its values needs every type")) // which the next round has
	}
	distinct := &plan.Aggregate{Input: input.op, Keys: lo.Map(on, func(e plan.Expr, _ int) plan.Item { return a.IDs.Item("value", e) })}
	if len(plan.OuterColumns(distinct)) > 0 {
		bind.Fail(n.Pos, "NON_LITERAL_PIVOT_VALUES", "a pivot that reads the outer query's columns must list its values")
	}
	keys := lo.Map(distinct.Columns(), func(c plan.Column, _ int) plan.SortKey { return plan.KeyOf(a.orderKey(plan.Ref(c), n.Pos)) })
	rows, err := a.collect(a.keepOrder(&plan.Limit{Input: &plan.Sort{Input: distinct, Keys: keys, Limit: plan.NoLimit}, Rows: most + 1}))
	bind.Check(fault.Pos{}, err)
	values := []plan.Expr{}
	for _, chunk := range rows {
		for row := range chunk.Len {
			parts := lo.Map(chunk.Cols, func(v *vec.Vector, _ int) plan.Expr {
				return &plan.Literal{Value: vec.Flatten(nil, vec.Slice(nil, v, row, row+1))}
			})
			values = append(values, lo.Ternary[plan.Expr](len(parts) == 1, parts[0], plan.NewInvoke("struct", parts...)))
		}
	}
	if len(values) > most {
		bind.Fail(n.Pos, "LIMIT_EXCEEDED", "a pivot finds %d values at most; list those that you want", most)
	}
	a.inference.pivoted = lo.Assign(a.inference.pivoted, map[*plan.Pivot][]plan.Expr{n: values})
	return values
}

// isPlainValue picks the types for which Spark leaves a cell without rows NULL, even for a count.
func isPlainValue(t types.Type) bool {
	return t.Name() == "" && (t.Kind().IsNumber() || t == types.BooleanType)
}

// aggregateFirst groups by the pivoted expressions as well, which leaves one row for each
// cell. It returns an aggregate over those rows, and the pivoted columns among them.
func (a *analyzer) aggregateFirst(first *plan.Aggregate, on []plan.Expr) (*plan.Aggregate, []plan.Expr) {
	second := &plan.Aggregate{Keys: plan.Keep((&plan.Aggregate{Keys: first.Keys}).Columns())}
	on = lo.Map(on, func(e plan.Expr, _ int) plan.Expr {
		key := a.IDs.Item("pivot", e)
		first.Keys = append(first.Keys, key)
		return plan.Ref(key.Column)
	})
	second.Input = first
	return second, on
}

// pickedCell takes e from the one row of [analyzer.aggregateFirst] that matches.
func (a *analyzer) pickedCell(aggregate *plan.Aggregate, _ []plan.Measure, e, matches plan.Expr) plan.Expr {
	m := a.Measure("max", e)
	m.Filter = matches
	aggregate.Measures = append(aggregate.Measures, m)
	return plan.Ref(m.Column)
}

// filteredCell computes e's measures over the rows that match.
func (a *analyzer) filteredCell(aggregate *plan.Aggregate, measures []plan.Measure, e, matches plan.Expr) plan.Expr {
	copies := map[plan.ColumnID]plan.Expr{}
	for _, m := range measures {
		if id := m.ID; readsAny(e, func(c plan.Column) bool { return c.ID == id }) {
			m.Column, m.Filter = a.IDs.New(m.Name, m.Type, m.Nullable), a.And(matches, m.Filter)
			aggregate.Measures, copies[id] = append(aggregate.Measures, m), plan.Ref(m.Column)
		}
	}
	return plan.Substitute(e, copies)
}

// pivotValue returns the name of a value's column, and the condition that picks its rows.
func (a *analyzer) pivotValue(syntax plan.Expr, on []plan.Expr, s scope, pos fault.Pos) (label string, matches plan.Expr) {
	alias, aliased := syntax.(*plan.Alias)
	if aliased {
		syntax = alias.Expr
	}
	parts := []plan.Expr{syntax}
	if len(on) > 1 {
		parts = tupleParts(syntax)
	}
	if len(parts) != len(on) {
		bind.Fail(pos, "PIVOT_VALUE_DATA_TYPE_MISMATCH", "%s has %d parts, but PIVOT is over %d columns", a.quote(syntax), len(parts), len(on))
	}
	var texts []string
	for i, value := range a.exprs(parts, s) {
		if !plan.IsConstant(value) {
			bind.Fail(pos, "NON_LITERAL_PIVOT_VALUES", "the values of PIVOT must be constants, not %s", a.quote(parts[i]))
		}
		t := plan.TypeOf(on[i])
		cast, err := bind.Catch(func() plan.Expr { return a.Cast(value, function.CastTarget(a.Arg(value), vec.Declared(t)), pos) })
		if err != nil {
			bind.Fail(pos, "PIVOT_VALUE_DATA_TYPE_MISMATCH", "%s is %v, but the column is %v", a.quote(parts[i]), plan.TypeOf(value), t)
		}
		texts, matches = append(texts, a.pivotLabel(value, pos)), a.And(matches, a.CallAt(pos, plan.EqNull, on[i], cast))
	}
	switch {
	case aliased:
		return aliasName(alias), matches
	case len(texts) > 1:
		return "{" + strings.Join(texts, ", ") + "}", matches
	}
	return lo.FirstOrEmpty(texts), matches
}

// pivotLabel returns the text of a constant. Only a query runs user code, so one prints a user-defined type.
func (a *analyzer) pivotLabel(value plan.Expr, pos fault.Pos) string {
	if !plan.HasUserType(plan.TypeOf(value)) {
		text, ok := a.text(value)
		return lo.Ternary(ok, text, "null")
	}
	label := a.IDs.Item("label", a.Cast(value, types.StringType, pos))
	rows, err := a.collect(&plan.Project{Input: bind.OneRow(), Items: []plan.Item{label}})
	bind.Check(fault.Pos{}, err)
	if text := rows[0].Cols[0]; !text.IsNull(0) {
		return vec.At[string](text, 0)
	}
	return "null"
}

// unmentioned returns the columns in scope that none of the expressions reads.
func (a *analyzer) unmentioned(s scope, exprs []plan.Expr) []*output {
	var read []plan.Column
	for _, e := range exprs {
		read = slices.AppendSeq(read, plan.Reads(e))
	}
	mentioned := among(read)
	return lo.Reject(a.star(&plan.Star{}, s), func(out *output, _ int) bool { return readsAny(out.expr, mentioned) })
}

func (a *analyzer) unpivot(n *plan.Unpivot, in namespace) *table {
	input := a.node(n.Input, in)
	s := in.over(input, "UNPIVOT")
	if len(n.Groups) == 0 {
		bind.Fail(n.Pos, "UNPIVOT_REQUIRES_VALUE_COLUMNS", "UNPIVOT needs at least one column")
	}
	values := lo.Map(n.Groups, func(g plan.UnpivotGroup, _ int) []plan.Expr {
		if len(g.Columns) != len(n.ValueColumns) {
			bind.Fail(n.Pos, "UNPIVOT_VALUE_SIZE_MISMATCH", "UNPIVOT makes %d value columns, but a group has %d", len(n.ValueColumns), len(g.Columns))
		}
		return a.exprs(g.Columns, s)
	})
	expand := &plan.Expand{Input: input.op}
	var kept, present []plan.Expr
	for _, out := range a.unmentioned(s, slices.Concat(values...)) {
		expand.Cols, kept = append(expand.Cols, a.IDs.Item(out.name, out.expr).Column), append(kept, out.expr)
	}
	expand.Cols = append(expand.Cols, a.IDs.New(n.NameColumn, types.StringType, false))
	for j, name := range n.ValueColumns {
		col, ok := a.unify(name, values, j, n.Pos)
		if !ok {
			found := lo.Uniq(lo.Map(values, func(row []plan.Expr, _ int) string { return plan.TypeOf(row[j]).String() }))
			bind.Fail(n.Pos, "UNPIVOT_VALUE_DATA_TYPE_MISMATCH", "the columns for %s have no type in common: %s", quoteName(name), strings.Join(found, ", "))
		}
		expand.Cols, present = append(expand.Cols, col), append(present, a.Call(plan.IsNotNull, plan.Ref(col)))
	}
	a.grow(len(n.Groups) * len(expand.Cols) * callSize)
	for i, g := range n.Groups {
		label := cmp.Or(g.Label, strings.Join(lo.Map(g.Columns, func(e plan.Expr, _ int) string { return a.columnName(e) }), "_"))
		expand.Rows = append(expand.Rows, slices.Concat(kept, []plan.Expr{plan.Lit(types.StringType, label)}, values[i]))
	}
	if n.IncludeNulls {
		return tableOf(expand)
	}
	return tableOf(a.Filter(expand, a.Or(present...)))
}
