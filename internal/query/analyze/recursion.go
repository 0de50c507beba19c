package analyze

import (
	"cmp"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// Spark's limits on a recursive query, unless the settings have others.
const (
	defaultLevels = 100
	defaultRows   = 1_000_000
)

// A selfReference is what a recursive table's name means inside its own definition.
type selfReference struct {
	cols     []plan.Column // nil outside the step
	loop     plan.LoopID
	isRead   bool
	endsWith string // a clause that follows the whole union, if any
}

func (a *analyzer) lastLevel(c *cte, n *plan.Relation) *table {
	if c.self.endsWith != "" {
		bind.Fail(n.Pos, "INVALID_RECURSIVE_CTE", "the recursive definition of %s can't end with %s; put that in the query that reads it, "+
			"or in brackets with one side of UNION", quoteName(n.Name), c.self.endsWith)
	}
	if c.self.cols == nil {
		bind.Fail(n.Pos, "INVALID_RECURSIVE_CTE", "%s may read itself only after the last UNION of its definition", quoteName(n.Name))
	}
	c.self.isRead = true
	return tableOf(&plan.LastLevel{Loop: c.self.loop, Cols: a.newColumns(plan.Schema(c.self.cols))}).named(c.syntax)
}

// recursiveTable analyses a table of WITH RECURSIVE, which need not read itself.
func (a *analyzer) recursiveTable(n *plan.Named, maxLevels int64, in namespace) *table {
	a.loops++
	self := &selfReference{loop: a.loops}
	in.ctes = &cte{syntax: n, namespace: in, self: self}
	inner, body := in, n.Input
	if with, ok := body.(*plan.With); ok && !with.Recursive {
		// These may read the last level, so each is analysed where it is used.
		for _, named := range with.Tables {
			outer := inner
			inner.ctes = &cte{syntax: named, namespace: outer, define: func() *table { return a.node(named, outer) }}
		}
		body = with.Input
	} else if ok {
		inner, body = a.commonTables(with, in), with.Input
	}
	union, ok := body.(*plan.SetOp)
	if !ok || union.Kind != plan.SetUnion {
		self.endsWith = clauseOverUnion(body)
		return a.node(n, in)
	}
	anchor := a.node(union.Left, inner)
	self.cols = lo.Map(anchor.visible(), func(f field, _ int) plan.Column { return a.IDs.New(f.Name, f.Type, true) })
	step := a.node(union.Right, inner)
	if !self.isRead {
		return a.combine(union, anchor, step).named(n)
	}
	const mostRounds = 3 // one column may take its type from another
	for round := 0; ; round++ {
		c := widen(self.cols, union, anchor, step)
		if c == nil {
			break
		}
		if round == mostRounds {
			bind.Fail(union.Pos, "CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE",
				"the type of column %s widens at each level, as to %v; cast it on both sides of UNION", quoteName(c.Name), c.Type)
		}
		step = a.node(union.Right, inner)
	}
	settings := a.Query.Settings
	op := &plan.Recursion{
		Cols: self.cols, Loop: self.loop, Distinct: !union.All,
		MaxLevels: cmp.Or(maxLevels, settings.RecursionLevels, defaultLevels), MaxRows: cmp.Or(settings.RecursionRows, defaultRows),
	}
	op.Anchor, op.FromAnchor = a.fit(anchor, self.cols, union)
	op.Step, op.FromStep = a.fit(step, self.cols, union)
	if op.Distinct {
		checkComparable(op, union.Pos)
	}
	return tableOf(op).named(n)
}

// clauseOverUnion names the first ORDER BY, LIMIT or OFFSET that a query applies to a union, or returns "".
func clauseOverUnion(query plan.Node) (clause string) {
	if page, ok := query.(*plan.Page); ok {
		query, clause = page.Input, lo.Ternary(page.Limit != nil, "LIMIT", "OFFSET")
	}
	if order, ok := query.(*plan.OrderBy); ok {
		query, clause = order.Input, "ORDER BY"
	}
	union, ok := query.(*plan.SetOp)
	return lo.Ternary(ok && union.Kind == plan.SetUnion, clause, "")
}

// widen gives each column a type that holds the step's values too. It returns one that changed, or nil.
func widen(cols []plan.Column, union *plan.SetOp, anchor, step *table) (changed *plan.Column) {
	_, values := matchColumns(union, anchor, step)
	for i, value := range values[1] {
		common, ok := commonByPosition(cols[i].Type, plan.TypeOf(value))
		if !ok {
			bind.Fail(union.Pos, "INCOMPATIBLE_COLUMN_TYPE", "column %d (%s) is %v on one side and %v on the other",
				i+1, quoteName(cols[i].Name), cols[i].Type, plan.TypeOf(value))
		}
		if common != cols[i].Type {
			cols[i].Type, changed = common, &cols[i]
		}
	}
	return changed
}

// fit casts a side of a recursion to its columns' types.
func (a *analyzer) fit(side *table, cols []plan.Column, union *plan.SetOp) (plan.Operator, []plan.Expr) {
	project := &plan.Project{Input: side.op, Items: lo.Map(side.visible(), func(f field, i int) plan.Item {
		return a.IDs.Item(f.Name, a.Cast(plan.Ref(f.Column), cols[i].Type, union.Pos))
	})}
	return project, plan.Refs(project.Columns())
}
