package analyze

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

func (a *analyzer) setOp(n *plan.SetOp, in namespace) *table {
	return a.combine(n, a.node(n.Left, in), a.node(n.Right, in))
}

func (a *analyzer) combine(n *plan.SetOp, sides ...*table) *table {
	names, exprs := matchColumns(n, sides[0], sides[1])
	left, right := &plan.Project{Input: sides[0].op}, &plan.Project{Input: sides[1].op}
	cols := make([]plan.Column, len(names))
	for i, name := range names {
		x, y, result := a.meet(n, exprs[0][i], exprs[1][i])
		if x == nil {
			bind.Fail(n.Pos, "INCOMPATIBLE_COLUMN_TYPE", "column %d (%s) is %v on one side and %v on the other",
				i+1, quoteName(name), plan.TypeOf(exprs[0][i]), plan.TypeOf(exprs[1][i]))
		}
		left.Items, right.Items = append(left.Items, a.IDs.Item(name, x)), append(right.Items, a.IDs.Item(name, y))
		cols[i] = a.IDs.New(name, result, plan.IsNullable(x) || plan.IsNullable(y))
	}
	var op plan.Operator
	if n.Kind == plan.SetUnion {
		op = a.union(n, left, right, cols)
	} else {
		op = a.matchRows(n, left, right, plan.Types(cols))
	}
	result := tableOf(op)
	for i, f := range sides[0].visible() {
		result.fields[i].qualifier = f.qualifier
	}
	return result
}

// meet brings a column of each side to one type, and returns the type of the result's column
// too. It returns nil if they have none in common.
func (a *analyzer) meet(n *plan.SetOp, x, y plan.Expr) (_, _ plan.Expr, result types.Type) {
	left, right := plan.TypeOf(x), plan.TypeOf(y)
	common, ok := lo.Ternary(n.ByName, function.CommonTypeByName, commonByPosition)(left, right)
	switch {
	case !ok:
		return nil, nil, result
	case n.ByName:
		return a.castByName(x, common, n.Pos), a.castByName(y, common, n.Pos), common
	case n.Kind == plan.SetUnion || !function.LosesDigits(left, common) && !function.LosesDigits(right, common):
		return a.Cast(x, common, n.Pos), a.Cast(y, common, n.Pos), common
	}
	// Rows must match exactly. Those that both sides have fit the common type, but the left's own may not.
	matched, _ := function.MatchedType(left, right)
	if n.Kind == plan.SetExcept && function.LosesDigits(left, common) {
		common = matched
	}
	return a.Cast(x, matched, n.Pos), a.CastToCompare(y, matched, n.Pos), common
}

func commonByPosition(x, y types.Type) (types.Type, bool) {
	if common, ok := function.CommonArgType(function.Arg{Type: x}, function.Arg{Type: y}); ok {
		return common, true
	}
	if !function.SameShape(x, y) { // perhaps in other units
		x, y = vec.Declared(x), vec.Declared(y)
	}
	return x, function.SameShape(x, y)
}

func (a *analyzer) castByName(e plan.Expr, t types.Type, pos fault.Pos) plan.Expr {
	if from := plan.TypeOf(e); from == t || !from.Kind().IsNested() {
		return a.Cast(e, t, pos)
	}
	return a.CallAt(pos, "cast_by_name", e, plan.Null(t))
}

func (a *analyzer) union(n *plan.SetOp, left, right *plan.Project, cols []plan.Column) plan.Operator {
	union := &plan.Union{Inputs: append(branches(left, n.Left, n.All), branches(right, n.Right, n.All)...), Cols: cols}
	if n.All {
		return union
	}
	return a.distinct(union, n.Pos)
}

// branches takes over the inputs of a union that was written as a side of another and
// needs no casts, so that a long chain is one operator, with duplicates removed once.
func branches(side *plan.Project, syntax plan.Node, all bool) []plan.Operator {
	input := side.Input
	if distinct, ok := input.(*plan.Aggregate); ok && !all {
		input = distinct.Input
	}
	_, written := syntax.(*plan.SetOp)
	union, ok := input.(*plan.Union)
	if written && ok && slices.EqualFunc(side.Items, union.Cols, func(item plan.Item, c plan.Column) bool { return plan.IsColumn(item.Expr, c.ID) }) {
		return union.Inputs
	}
	return []plan.Operator{side}
}

// matchColumns returns the names of a set operation's columns, and what each side has for them.
func matchColumns(n *plan.SetOp, left, right *table) (names []string, exprs [2][]plan.Expr) {
	l, r := left.visible(), right.visible()
	if !n.ByName && len(l) != len(r) {
		bind.Fail(n.Pos, "NUM_COLUMNS_MISMATCH", "one side of the set operation has %d columns and the other has %d", len(l), len(r))
	}
	places := lo.Range(len(r))
	if n.ByName {
		places = function.MatchFields(right.uniqueNames(n.Pos), left.uniqueNames(n.Pos))
	}
	absent := plan.Null(types.VoidType)
	for _, f := range l {
		names, exprs[0], exprs[1] = append(names, f.Name), append(exprs[0], plan.Ref(f.Column)), append(exprs[1], absent)
	}
	for i, f := range r {
		if places[i] >= 0 {
			exprs[1][places[i]] = plan.Ref(f.Column)
		} else {
			names, exprs[0], exprs[1] = append(names, f.Name), append(exprs[0], absent), append(exprs[1], plan.Ref(f.Column))
		}
	}
	return names, exprs
}

// uniqueNames returns the names of t's columns, and fails if two are the same.
func (t *table) uniqueNames(pos fault.Pos) []types.Field {
	names := lo.Map(t.visible(), func(f field, _ int) types.Field { return types.Field{Name: f.Name} })
	if repeated := lo.FindDuplicates(names); len(repeated) > 0 {
		bind.Fail(pos, "AMBIGUOUS_REFERENCE", "columns can't be matched by name while two are named %s; rename one", quoteName(repeated[0].Name))
	}
	return names
}

// matchRows lowers INTERSECT and EXCEPT to a join on all columns. With ALL, the copies
// of each row are numbered, so that one on the right matches just one on the left.
func (a *analyzer) matchRows(n *plan.SetOp, left, right plan.Operator, results []types.Type) plan.Operator {
	checkComparable(left, n.Pos)
	items := plan.Keep(left.Columns())
	l, r := plan.Refs(left.Columns()), plan.Refs(right.Columns())
	conds := lo.Map(l, func(x plan.Expr, i int) plan.Expr { return a.CallAt(n.Pos, plan.EqNull, x, r[i]) })
	if n.All {
		var x, y plan.Expr
		left, x = a.RowNumber(left, l, nil)
		right, y = a.RowNumber(right, r, nil)
		conds = append(conds, a.Call(plan.Eq, x, y))
	}
	kind := lo.Ternary(n.Kind == plan.SetIntersect, plan.Semi, plan.Anti)
	var op plan.Operator = &plan.Join{Kind: kind, Left: left, Right: right, On: a.And(conds...), Pos: n.Pos}
	if !n.All {
		op = bind.Distinct(op)
	}
	for i, item := range items {
		if item.Type != results[i] {
			items[i] = a.IDs.Item(item.Name, a.Cast(item.Expr, results[i], n.Pos))
		}
	}
	return &plan.Project{Input: op, Items: items}
}
