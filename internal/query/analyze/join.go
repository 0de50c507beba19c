package analyze

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

func (a *analyzer) join(n *plan.JoinClause, in namespace) *table {
	n = a.withTablesAnalysed(n, in)
	left, rightNames := a.node(n.Left, in), in
	if n.Lateral {
		if n.Kind != plan.Inner && n.Kind != plan.Left {
			bind.Fail(n.Pos, "INVALID_LATERAL_JOIN_TYPE", "LATERAL needs an inner, cross or left join")
		}
		rightNames = in.over(left, "LATERAL").nested()
	}
	right := a.node(n.Right, rightNames)
	if slices.ContainsFunc(left.op.Columns(), among(right.op.Columns())) {
		right = a.renumber(right) // both sides are the input of one verb
	}
	if n.UniqueLeft {
		left = a.verifyKeys(n, left, right, 0, in)
	}
	if n.UniqueRight {
		right = a.verifyKeys(n, left, right, 1, in)
	}
	if n.AsOf != nil {
		return a.asOfJoin(n, left, right, in)
	}
	if generate, ok := right.op.(*plan.Generate); ok && n.Lateral && mayPad(generate.Bound) {
		left = &table{op: left.op, fields: padded(left.fields)}
	}
	join := &plan.Join{Kind: n.Kind, Left: left.op, Right: right.op, Lateral: n.Lateral, Pos: n.Pos}
	if n.Natural || len(n.Using) > 0 {
		return a.using(n, join, left, right)
	}
	both := &table{op: &plan.Join{Left: left.op, Right: right.op}, fields: slices.Concat(left.fields, right.fields)}
	join.On = a.condition(n.On, in.over(both, "a join's condition"), "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE")
	return &table{op: join, fields: slices.Concat(joinedFields(n.Kind, left, right))}
}

func (a *analyzer) renumber(t *table) *table {
	project, fields := &plan.Project{Input: t.op}, slices.Clone(t.fields)
	for i, f := range fields {
		project.Items = append(project.Items, a.IDs.Item(f.Name, plan.Ref(f.Column)))
		fields[i].Column, fields[i].copyOf = project.Items[i].Column, 0
	}
	return &table{op: project, fields: fields}
}

// joinedFields returns the fields that each side has in a join's result.
func joinedFields(kind plan.JoinKind, left, right *table) (l, r []field) {
	l, r = left.fields, right.fields
	if kind == plan.Right || kind == plan.Full {
		l = padded(l)
	}
	switch kind {
	case plan.Inner, plan.Right:
	case plan.Left, plan.Full, plan.Single:
		r = padded(r)
	case plan.Semi, plan.Anti, plan.Mark:
		r = nil
	}
	return l, r
}

// using joins on columns of one name. Each pair becomes one column at the front, and
// what that column doesn't stand for is hidden.
func (a *analyzer) using(n *plan.JoinClause, join *plan.Join, left, right *table) *table {
	names := n.Using
	if n.Natural {
		for _, f := range left.visible() {
			if _, ok := right.first(f.Name); ok {
				names = append(names, f.Name)
			}
		}
	}
	l, r := joinedFields(n.Kind, left, right)
	rest := slices.Concat(l, r)
	take := func(key field) field {
		at := slices.IndexFunc(rest, func(f field) bool { return f.ID == key.ID })
		if at >= 0 {
			key = rest[at]
			rest = slices.Delete(rest, at, at+1)
		}
		return key
	}
	var keys, hidden []field
	var merged []plan.Item
	var conds []plan.Expr
	for _, name := range lo.UniqBy(names, strings.ToLower) {
		x, _ := left.first(name)
		y, _ := right.first(name)
		if !n.Natural {
			x, y = usingColumn(left, name, "left", n.Pos), usingColumn(right, name, "right", n.Pos)
		}
		conds = append(conds, a.CallAt(n.Pos, plan.Eq, plan.Ref(x.Column), plan.Ref(y.Column)))
		x, y = take(x), take(y)
		switch n.Kind {
		case plan.Semi, plan.Anti, plan.Mark:
			keys = append(keys, x)
		case plan.Right:
			keys, hidden = append(keys, y), append(hidden, x)
		case plan.Full:
			item := a.IDs.Item(x.Name, a.CallAt(n.Pos, "coalesce", plan.Ref(x.Column), plan.Ref(y.Column)))
			merged, keys, hidden = append(merged, item), append(keys, field{Column: item.Column}), append(hidden, x, y)
		case plan.Inner, plan.Left, plan.Single:
			keys, hidden = append(keys, x), append(hidden, y)
		}
	}
	for i := range hidden {
		hidden[i].hidden = true
	}
	join.On = a.And(conds...)
	return &table{op: bind.Extend(join, merged...), fields: slices.Concat(hidden, keys, rest)}
}

// first returns the first column of a name, which is the one that NATURAL takes of several.
func (t *table) first(name string) (field, bool) {
	places := t.index.find(name, len(t.fields), func(i int) string { return t.fields[i].Name })
	at, ok := lo.Find(places, func(i int) bool { return !t.fields[i].hidden && t.fields[i].Name == name })
	if !ok {
		at, ok = lo.Find(places, func(i int) bool { return !t.fields[i].hidden })
	}
	return lo.NthOrEmpty(t.fields, at), ok
}

func usingColumn(t *table, name, side string, pos fault.Pos) field {
	f, used := t.find(&plan.Ident{Parts: []string{name}, Pos: pos})
	if used == 0 {
		bind.Fail(pos, "UNRESOLVED_USING_COLUMN_FOR_JOIN", "the %s side of the join has no column %s%s",
			side, quoteName(name), fault.Suggest(name, (&scope{table: t}).names(false)))
	}
	return f
}
