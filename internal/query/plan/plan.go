// Package plan is the one description of a query that SQL and the verbs share.
//
// The parser and the verbs build syntax: nodes and expressions that speak of
// names. The analyzer replaces all of it with operators, whose expressions speak of
// typed columns with unique ids. Plans are immutable: a rule builds new nodes.
// They say what is computed and never how, which is for package physical.
package plan

import (
	"github.com/samber/lo"

	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A Node is a table, as syntax or as an operator.
type Node interface {
	// describe writes its line of a drawn plan.
	describe(p *printer)
}

// An Expr is a value for each row, as syntax or as a [Value].
type Expr interface{ expr() }

// A Value is an analysed expression. Operators hold only these.
type Value interface {
	Expr
	Type() types.Type
	Nullable() bool
}

// TypeOf returns the type of an analysed expression.
func TypeOf(e Expr) types.Type { return e.(Value).Type() }

// IsNullable reports whether an analysed expression may be NULL.
func IsNullable(e Expr) bool { return e.(Value).Nullable() }

// A ColumnID names one column throughout a plan, whatever it is called and wherever it stands.
type ColumnID int32

// A Column is an operator's output or a lambda's parameter.
type Column struct {
	ID       ColumnID
	Name     string
	Type     types.Type
	Nullable bool
}

// IDs hands out the column ids of one plan.
type IDs struct{ last ColumnID }

// New returns a column with an unused id.
func (ids *IDs) New(name string, t types.Type, nullable bool) Column {
	ids.last++
	return Column{ID: ids.last, Name: name, Type: t, Nullable: nullable}
}

// Item returns e under a new column.
func (ids *IDs) Item(name string, e Expr) Item {
	return Item{Column: ids.New(name, TypeOf(e), IsNullable(e)), Expr: e}
}

// An Item is a column and the expression that computes it. One that only passes a
// column on may keep its id.
type Item struct {
	Column
	Expr Expr
}

// Keep returns items that pass the columns on.
func Keep(cols []Column) []Item {
	return lo.Map(cols, func(c Column, _ int) Item { return Item{c, Ref(c)} })
}

// ItemExprs returns what the items compute.
func ItemExprs(items []Item) []Expr { return each(items, func(item Item) Expr { return item.Expr }) }

func itemColumns(items []Item) []Column {
	return lo.Map(items, func(item Item, _ int) Column { return item.Column })
}

// A SortKey is one term of an ORDER BY.
type SortKey struct {
	Expr Expr
	function.Direction
}

// Schema describes columns as users see them.
func Schema(cols []Column) types.Schema {
	return lo.Map(cols, func(c Column, _ int) types.Field {
		return types.Field{Name: c.Name, Type: c.Type, Nullable: c.Nullable}
	})
}

// Types returns the types of columns.
func Types(cols []Column) []types.Type {
	return lo.Map(cols, func(c Column, _ int) types.Type { return c.Type })
}

// Positions maps each column's id to its place.
func Positions(cols []Column) map[ColumnID]int {
	places := make(map[ColumnID]int, len(cols))
	for i, c := range cols {
		places[c.ID] = i
	}
	return places
}

// A Handle carries an expression through the public API: expr.Expr is defined over it.
type Handle struct{ e Expr }

// Wrap puts e in a handle.
func Wrap(e Expr) Handle { return Handle{e} }

// Unwrap returns a handle's expression, which is nil for the zero handle.
func Unwrap(h Handle) Expr { return h.e }

type isExpr struct{}

func (isExpr) expr() {}
