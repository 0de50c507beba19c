package analyze

import (
	"cmp"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// selectBlock analyses a SELECT, and the ORDER BY over it if there is one.
func (a *analyzer) selectBlock(n *plan.Select, order *plan.OrderBy, in namespace) *table {
	return a.selectOver(a.node(n.From, in), n, order, in)
}

func (a *analyzer) selectVerb(n *plan.Select, in namespace) *table {
	input, isDone := a.verb(n.From, in, func(c *verbChain) bool { return c.addSelect(n) })
	if isDone {
		return input
	}
	return a.selectOver(input, n, nil, in)
}

func (a *analyzer) selectOver(input *table, n *plan.Select, order *plan.OrderBy, in namespace) *table {
	n, order = a.withoutSelectors(input, n, order)
	windowed, n, order := a.withTimeWindow(input, n, order, in)
	result := a.selectFrom(windowed, n, order, in)
	if n.KeepsOrder {
		a.promiseOrder(result.op, input.op)
	}
	return result
}

func (a *analyzer) selectFrom(input *table, n *plan.Select, order *plan.OrderBy, in namespace) *table {
	where := in.over(input, "WHERE").withWindows(n.KeepsOrder)
	cond := a.condition(n.Where, where, "DATATYPE_MISMATCH")
	input = input.on(a.Filter(a.takeWindows(where), cond))
	if n.Items == nil && !n.Distinct && n.GroupBy == nil && n.Having == nil && n.Qualify == nil && order == nil {
		return input
	}
	b := &block{syntax: n, width: len(input.fields)}
	if b.hasSets() {
		input.fields = padded(input.fields)
	}
	s := scope{namespace: in, table: input, block: b, clause: "the select list", aliases: afterColumns, aggregates: true, windows: true}
	a.selectList(s)
	a.groupBy(s)
	grouped := n.GroupBy != nil || n.Having != nil || len(b.measures) > 0

	s.clause, s.aliases, s.windows = "HAVING", afterKeys, false
	having := orElse(s, outputsFirst, func(s scope) plan.Expr { return a.condition(n.Having, s, "DATATYPE_MISMATCH") })
	s.clause, s.aliases, s.windows, s.aggregates = "QUALIFY", lo.Ternary(grouped, afterKeys, afterColumns), true, grouped
	b.qualify = a.condition(n.Qualify, s, "DATATYPE_MISMATCH")
	qualifying := b.steps
	s.clause, s.aliases, s.windows, s.aggregates = "ORDER BY", outputsFirst, true, grouped
	keys := a.orderKeys(order, s)

	if !b.hasSets() && len(b.groupings) > 0 {
		bind.Fail(b.groupings[0].pos, "UNSUPPORTED_GROUPING_EXPRESSION", "grouping and grouping_id need ROLLUP, CUBE or GROUPING SETS")
	}
	op := input.op
	if grouped {
		op = a.group(b, input.op, having, keys)
	}
	if b.qualify != nil { // the windows of ORDER BY see only the rows that it keeps
		op = a.Filter(a.takeSteps(b, op, qualifying), b.qualify)
	}
	if n.KeepsHidden {
		b.hidden = lo.Filter(input.fields, func(f field, _ int) bool { return f.hidden })
	}
	return a.project(b, a.takeSteps(b, op, b.steps), keys)
}

func (a *analyzer) selectList(s scope) {
	b, items := s.block, s.block.syntax.Items
	if g := b.syntax.GroupBy; g != nil && g.Verb {
		for _, key := range g.Keys {
			if place, ok := ordinal(key); ok && g.Piped {
				fields := s.table.visible()
				if place < 1 || place > len(fields) {
					bind.Fail(b.syntax.Pos, "GROUP_BY_POS_OUT_OF_RANGE", "GROUP BY %d is not among the %d columns of the input", place, len(fields))
				}
				key = plan.Ref(fields[place-1].Column)
			}
			a.selectItem(key, s.over(s.table, "GROUP BY"), b)
		}
		b.keys = lo.Map(b.outputs, func(out *output, _ int) plan.Expr { return out.expr })
	} else if items == nil {
		items = []plan.Expr{&plan.Star{}}
	}
	checkWidth(len(items), b.syntax.Pos)
	for _, item := range items {
		a.selectItem(item, s, b)
	}
}

func (a *analyzer) selectItem(syntax plan.Expr, s scope, b *block) {
	inner, names := syntax, []string(nil)
	for alias, ok := inner.(*plan.Alias); ok; alias, ok = inner.(*plan.Alias) {
		inner = alias.Expr
		if names == nil {
			names = alias.Names
		}
	}
	switch e := inner.(type) {
	case *plan.Star:
		if names == nil {
			b.outputs = append(b.outputs, a.star(e, s)...)
			checkWidth(len(b.outputs), e.Pos)
			return
		}
	case *plan.Invoke:
		if c := s.callee(e); c.class == function.Generator && e.Over == nil && s.block != nil {
			generate := a.generator(e, c, names, s)
			b.addStep(generate, e.Pos, generate.Cols...)
			b.pads = b.pads || mayPad(generate.Bound)
			for _, col := range generate.Cols {
				b.outputs = append(b.outputs, &output{name: col.Name, expr: plan.Ref(col), aliased: names != nil, pos: e.Pos})
			}
			return
		}
	}
	out := &output{syntax: inner, expr: a.selected(inner, s), aliased: names != nil, pos: posOf(inner)}
	out.name = a.columnName(syntax)
	if id, ok := inner.(*plan.Ident); ok && len(id.Parts) > 1 && !is[*plan.ColumnRef](out.expr) {
		out.aliased = true // a field is its own alias
	}
	if ref, ok := out.expr.(*plan.ColumnRef); ok && names == nil {
		out.qualifier = s.table.qualifierOf(ref.Column)
	}
	b.outputs = append(b.outputs, out)
}

func (a *analyzer) orderBy(n *plan.OrderBy, in namespace) *table {
	if block, ok := n.Input.(*plan.Select); ok && !sortsBySelector(n) && (block.Items != nil || block.GroupBy != nil || block.Having != nil) {
		if t := a.sortApart(n, in); t != nil {
			return t
		}
		return a.selectBlock(block, n, in)
	}
	block, _ := n.Input.(*plan.Select)
	return a.selectBlock(&plan.Select{From: n.Input, KeepsHidden: block != nil && block.KeepsHidden}, n, in)
}

func (a *analyzer) orderKeys(n *plan.OrderBy, s scope) (keys []plan.SortKey) {
	if n == nil {
		return nil
	}
	b := s.block
	if n.All != nil && s.ordersByName(all) {
		return a.sortKeys([]plan.SortKey{{Expr: all, Direction: *n.All}}, s)
	}
	if n.All != nil {
		return lo.Map(b.outputs, func(out *output, _ int) plan.SortKey {
			return sortKey(a.orderKey(a.refer(b, out), out.pos), *n.All, out.pos)
		})
	}
	for _, key := range n.Keys {
		if place, ok := ordinal(key.Expr); ok && !n.Verb {
			if place < 1 || place > len(b.outputs) {
				bind.Fail(b.syntax.Pos, "ORDER_BY_POS_OUT_OF_RANGE", "ORDER BY %d is not among the %d selected columns", place, len(b.outputs))
			}
			key.Expr = a.refer(b, b.outputs[place-1])
		}
		keys = append(keys, orElse(s, afterColumns, func(s scope) []plan.SortKey { return a.sortKeys([]plan.SortKey{key}, s) })...)
	}
	return keys
}

// ordersByName reports whether ORDER BY can take a name for a column of the select list or the input.
func (s scope) ordersByName(id *plan.Ident) bool {
	if s.block.find(id, false) != nil {
		return true
	}
	f, used := s.table.find(id)
	return used > 0 && !s.block.syntax.Distinct && (!s.aggregates || s.block.groupsBy(f.Column))
}

// ordinal returns the value of an integer that stands for a column of the select list.
func ordinal(syntax plan.Expr) (int, bool) {
	if literal, ok := syntax.(*plan.Literal); ok && literal.Type() == types.IntType && !literal.Nullable() {
		return int(literal.Value.IntAt(0)), true
	}
	return 0, false
}

// project ends a block: it computes the outputs, removes duplicates and sorts.
func (a *analyzer) project(b *block, input plan.Operator, keys []plan.SortKey) *table {
	inputCols := input.Columns()
	unused := plan.Positions(inputCols) // a column can pass its id to one output only
	project := &plan.Project{Input: input, Items: make([]plan.Item, len(b.outputs))}
	result := &table{op: project, fields: make([]field, len(b.outputs))}
	for i, out := range b.outputs {
		e := cmp.Or(out.named, out.expr)
		var read plan.Column
		if ref, ok := e.(*plan.ColumnRef); ok {
			read = ref.Column
		}
		if _, ok := unused[read.ID]; ok {
			delete(unused, read.ID)
			project.Items[i] = plan.Item{Column: read, Expr: e}
			project.Items[i].Name = out.name
		} else {
			project.Items[i] = a.IDs.Item(out.name, e)
		}
		project.Items[i].Nullable = project.Items[i].Nullable || b.pads
		result.fields[i] = field{Column: project.Items[i].Column, qualifier: out.qualifier, copyOf: read.ID}
	}
	for _, f := range b.hidden {
		if place, ok := unused[f.ID]; ok {
			delete(unused, f.ID)
			project.Items, result.fields = append(project.Items, plan.Item{Column: inputCols[place], Expr: plan.Ref(f.Column)}), append(result.fields, f)
		}
	}
	if len(keys) > 0 {
		keys = b.overOutputs(keys, project, unused, inputCols)
	}
	if b.syntax.Distinct {
		result.op = a.distinct(project, b.syntax.Pos)
	}
	if len(keys) > 0 {
		result.op = &plan.Sort{Input: result.op, Keys: keys, Limit: plan.NoLimit}
	}
	return result
}

// overOutputs rewrites sort keys to read what a projection gives, and has it pass on
// those of the unused columns that they still need.
func (b *block) overOutputs(keys []plan.SortKey, project *plan.Project, unused map[plan.ColumnID]int, inputCols []plan.Column) []plan.SortKey {
	computed := map[int]plan.Expr{}
	for i, out := range b.outputs {
		if !plan.IsConstant(out.expr) {
			computed[b.sameKey.of(out.expr)] = plan.Ref(project.Items[i].Column)
		}
	}
	for i, key := range keys {
		keys[i].Expr = b.replace(key.Expr, computed)
		for c := range plan.Reads(keys[i].Expr) {
			place, ok := unused[c.ID]
			if !ok {
				continue
			}
			if b.syntax.Distinct {
				bind.Fail(b.syntax.Pos, "UNRESOLVED_COLUMN", "SELECT DISTINCT can't be ordered by %s, which it doesn't select", quoteName(c.Name))
			}
			delete(unused, c.ID)
			project.Items = append(project.Items, plan.Item{Column: inputCols[place], Expr: plan.Ref(c)})
		}
	}
	return keys
}

func (a *analyzer) distinct(input plan.Operator, pos fault.Pos) plan.Operator {
	checkComparable(input, pos)
	return bind.Distinct(input)
}

func checkComparable(op plan.Operator, pos fault.Pos) {
	for _, c := range op.Columns() {
		if !function.Orderable(c.Type) {
			bind.Fail(pos, "UNSUPPORTED_FEATURE", "rows can't be compared for DISTINCT or a set operation, because %s is %v", quoteName(c.Name), c.Type)
		}
	}
}
