package analyze

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// A projection lists all its columns, so a chain of them that each add one grows as its square.
// Long chains are analysed as one block, and computed by one operator.

func (a *analyzer) longChain() int { return a.Query.Settings.Thresholds.ChainedColumns.Or(16) }

// extendBy adds some levels of items to op. Each may read those before.
func (a *analyzer) extendBy(op plan.Operator, levels [][]plan.Item, isLong bool) plan.Operator {
	items := slices.Concat(levels...)
	if isLong && items != nil && lo.EveryBy(plan.ItemExprs(items), isChainable) {
		return &plan.Extend{Input: op, Items: items}
	}
	if len(levels) > 1 {
		a.grow(len(levels) * (len(op.Columns()) + len(items)/2)) // each level passes on all before it
	}
	for _, level := range levels {
		op = bind.Extend(op, level...)
	}
	return op
}

func isChainable(e plan.Expr) bool { return !plan.HasSubquery(e) && !plan.IsVolatile(e) }

// verb analyses the input of a verb that goes row by row. If many such are below it, join may make
// the verb part of their chain, and reports whether it has. The first few stay apart, where the
// optimizer can do most with them.
func (a *analyzer) verb(from plan.Node, in namespace, join func(*verbChain) bool) (t *table, isDone bool) {
	t = a.openNode(from, in)
	a.verbs++
	if t.chain == nil {
		t = a.closed(t)
		if a.verbs <= 2*a.longChain() || slices.ContainsFunc(t.fields, func(f field) bool { return f.hidden }) {
			return t, false
		}
		t = a.newChain(t, in)
	}
	if join(t.chain) {
		return t, true
	}
	return a.closed(t), false
}

// A verbChain is a table whose fields change in place, while a block gathers the steps that compute them.
// A field that was dropped stays, hidden and with no name.
type verbChain struct {
	*analyzer
	input     *table
	scope     scope
	extend    *plan.Extend // that has the latest filter
	isChanged bool         // in its fields
}

func (a *analyzer) newChain(input *table, in namespace) *table {
	t := &table{op: input.op, fields: slices.Clone(input.fields)}
	t.chain = &verbChain{analyzer: a, input: input, scope: in.over(t, "the select list").withWindows(true)}
	return t
}

// The methods that take a verb leave any that is not plain to the usual way, which also words the errors.

func (c *verbChain) addDerived(n *plan.Derived) bool {
	places, ok := c.placesOf(n.Touches)
	if !ok || len(n.Touches) == 0 {
		return false
	}
	refs := lo.Map(places, func(at, _ int) *plan.ColumnRef { return plan.Ref(c.scope.table.fields[at].Column) })
	syntax, err := n.Build(nil, refs)
	switch block, _ := syntax.(*plan.Select); {
	case err != nil:
		return false
	case block.Where != nil:
		return c.filter(block.Where)
	default:
		return c.set(places, block.Items)
	}
}

// addSelect takes Filter, Drop, and a Select of a star and then more.
func (c *verbChain) addSelect(n *plan.Select) bool {
	if n.Where != nil {
		return n.Items == nil && c.filter(n.Where)
	}
	star, ok := lo.FirstOrEmpty(n.Items).(*plan.Star)
	if !ok || len(star.Qualifier) > 0 || star.Replace != nil {
		return false
	}
	dropped, ok := c.placesOf(lo.FlatMap(star.Except, func(id *plan.Ident, _ int) []string { return id.Parts }))
	isNested := slices.ContainsFunc(star.Except, func(id *plan.Ident) bool { return len(id.Parts) > 1 })
	if !ok || isNested || len(dropped) < len(star.Except) || !c.set(nil, n.Items[1:]) {
		return false
	}
	for _, at := range dropped {
		c.put(at, field{hidden: true})
	}
	return true
}

// placesOf returns where those of the names are that there are, unless one is ambiguous.
func (c *verbChain) placesOf(names []string) (places []int, ok bool) {
	t := c.scope.table
	for _, name := range names {
		found := t.index.find(name, len(t.fields), func(i int) string { return t.fields[i].Name })
		if len(found) > 1 || name == "" {
			return nil, false
		}
		places = append(places, found...)
	}
	return lo.Uniq(places), true
}

// value returns nil unless the expression has one value for each row, and needs no operator but a window.
func (c *verbChain) value(analyse func() plan.Expr) plan.Expr {
	e, err := bind.Catch(analyse)
	if err != nil || !isChainable(e) {
		return nil
	}
	return e
}

// set replaces the fields at some places with the first of the items, and adds the rest.
func (c *verbChain) set(places []int, list []plan.Expr) bool {
	items := make([]plan.Item, len(list))
	for i, syntax := range list {
		if ref, ok := syntax.(*plan.ColumnRef); ok && i < len(places) {
			syntax = &plan.Alias{Expr: ref, Names: []string{ref.Column.Name}}
		}
		alias, ok := syntax.(*plan.Alias)
		if !ok || len(alias.Names) != 1 {
			return false
		}
		value := c.value(func() plan.Expr { return c.selected(alias.Expr, c.scope) })
		if value == nil {
			return false
		}
		items[i] = c.IDs.Item(alias.Names[0], value)
	}
	t := c.scope.table
	for i, item := range items {
		c.scope.block.addStep(&plan.Project{Items: []plan.Item{item}}, fault.Pos{}, item.Column)
		f := field{Column: item.Column}
		switch {
		case i >= len(places):
			t.fields, c.isChanged = append(t.fields, f), true
		case is[*plan.ColumnRef](list[i]): // it is only passed on
		default:
			c.put(places[i], f)
		}
	}
	return true
}

func (c *verbChain) put(at int, f field) {
	t := c.scope.table
	t.index.rename(at, t.fields[at].Name, f.Name)
	t.fields[at], c.isChanged = f, true
}

func (c *verbChain) filter(syntax plan.Expr) bool {
	cond := c.value(func() plan.Expr { return c.condition(syntax, c.scope, "DATATYPE_MISMATCH") })
	if cond == nil {
		return false
	}
	c.takeAll()
	if t := c.scope.table; t.op != plan.Operator(c.extend) {
		c.extend = &plan.Extend{Input: t.op}
		t.op = c.extend
	}
	c.extend.Tests = append(c.extend.Tests, plan.Test{After: len(c.extend.Items), Cond: cond})
	return true
}

// takeAll computes the steps so far, by the operator of the latest filter if it can.
func (c *verbChain) takeAll() {
	t, steps := c.scope.table, c.scope.block.steps
	hasWindow := slices.ContainsFunc(steps, func(s *step) bool { _, ok := s.op.(*plan.Window); return ok })
	if t.op == plan.Operator(c.extend) && !hasWindow {
		for _, s := range steps {
			c.extend.Items = append(c.extend.Items, s.op.(*plan.Project).Items...)
		}
	} else {
		t.op = c.takeWindows(c.scope)
	}
	c.scope = c.scope.withWindows(true)
	c.scope.block.isChained = true
}

func (c *verbChain) finish() *table {
	c.takeAll()
	t := c.input.on(c.scope.table.op)
	if c.isChanged {
		t.fields = c.scope.table.visible()
		t.op = &plan.Project{Input: t.op, Items: plan.Keep(lo.Map(t.fields, func(f field, _ int) plan.Column { return f.Column }))}
	}
	c.promiseOrder(t.op, c.input.op)
	return t
}
