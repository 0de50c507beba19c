package plan

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A Literal is a constant. It serves as syntax too.
type Literal struct {
	isExpr
	Value *vec.Vector // one row, not in an arena
	// Spelling, if not empty, is that of a date or a timestamp whose value depends on the zone and
	// the time of the query. Analysis settles it, and until then Value is that in UTC.
	Spelling string
}

// Lit returns a literal of type t.
func Lit[T vec.Value](t types.Type, value T) *Literal { return &Literal{Value: vec.Scalar(t, value)} }

// Null returns the NULL of type t.
func Null(t types.Type) *Literal { return &Literal{Value: vec.AllNull(nil, t, 1)} }

// A ColumnRef reads a column of the input, of an outer query, or a lambda's parameter.
type ColumnRef struct {
	isExpr
	Column Column
}

// Ref returns a reference to c.
func Ref(c Column) *ColumnRef { return &ColumnRef{Column: c} }

// IsColumn reports whether e is just the column of an id.
func IsColumn(e Expr, id ColumnID) bool {
	ref, ok := e.(*ColumnRef)
	return ok && ref.Column.ID == id
}

// A Call applies a scalar function to arguments of exactly its parameters' types.
// Operators, casts, CASE and field access are all calls. Make one with [NewCall].
type Call struct {
	isExpr
	Bound *function.Bound
	Args  []Expr
	Pos   fault.Pos

	nullable bool
}

// NewCall returns a call.
func NewCall(bound *function.Bound, args []Expr, pos fault.Pos) *Call {
	c := &Call{Bound: bound, Args: args, Pos: pos, nullable: bound.Nullable}
	for i, arg := range args {
		c.nullable = c.nullable || bound.Mode(i) == function.Strict && IsNullable(arg)
	}
	return c
}

// AsBuiltin returns e if it calls a built-in function of one of the given names.
func AsBuiltin(e Expr, names ...string) (*Call, bool) {
	c, ok := e.(*Call)
	return c, ok && c.Bound.Func.Builtin && slices.Contains(names, c.Bound.Func.Name)
}

// AsEquality returns the sides of x = y or x <=> y.
func AsEquality(e Expr) (x, y Expr, ok bool) {
	if call, ok := AsBuiltin(e, Eq, EqNull); ok {
		return call.Args[0], call.Args[1], true
	}
	return nil, nil, false
}

// AsField returns the argument of a call that reads a field of a struct, or of each struct in
// an array, and that field's place.
func AsField(e Expr) (of Expr, field int, ok bool) {
	call, ok := AsBuiltin(e, GetField, Subscript)
	if !ok || call.Bound.Mode(1) != function.Consumed { // as a key or an index is not
		return nil, 0, false
	}
	name, ok := call.Args[1].(*Literal)
	if !ok {
		return nil, 0, false
	}
	record := TypeOf(call.Args[0])
	if record.Kind() == types.KindArray {
		record = record.Elem()
	}
	for i := range record.NumFields() {
		if strings.EqualFold(record.Field(i).Name, vec.At[string](name.Value, 0)) {
			return call.Args[0], i, true
		}
	}
	return nil, 0, false
}

// Conjuncts splits a condition at its ANDs, keeping their order. Nil has none.
func Conjuncts(e Expr) []Expr { return appendConjuncts(nil, e) }

func appendConjuncts(all []Expr, e Expr) []Expr {
	and, ok := AsBuiltin(e, And)
	switch {
	case ok:
		for _, arg := range and.Args {
			all = appendConjuncts(all, arg)
		}
	case e != nil:
		all = append(all, e)
	}
	return all
}

// A Lambda is a lazy argument with parameters. Its type is its body's.
type Lambda struct {
	isExpr
	Params []Column
	Body   Expr
}

// A Subquery is a value computed by a query, which may refer to outer columns.
// The optimizer turns every one into a join, even when it is switched off.
type Subquery struct {
	isExpr
	Kind  SubqueryKind
	Query Operator
	// Test, for IN, compares outer expressions with Query's columns. The result is
	// its three-valued OR over Query's rows.
	Test Expr
	Pos  fault.Pos
}

// A SubqueryKind is the way a subquery's rows become a value.
type SubqueryKind uint8

// The kinds of subquery.
const (
	ScalarSubquery SubqueryKind = iota
	ExistsSubquery
	InSubquery
)

// Type implements [Value].
func (e *Literal) Type() types.Type { return e.Value.Type }

// Type implements [Value].
func (e *ColumnRef) Type() types.Type { return e.Column.Type }

// Type implements [Value].
func (e *Call) Type() types.Type { return e.Bound.Result }

// Type implements [Value].
func (e *Lambda) Type() types.Type { return TypeOf(e.Body) }

// Type implements [Value].
func (e *Subquery) Type() types.Type {
	if e.Kind == ScalarSubquery {
		return e.Query.Columns()[0].Type
	}
	return types.BooleanType
}

// Nullable implements [Value].
func (e *Literal) Nullable() bool { return e.Value.IsNull(0) }

// Nullable implements [Value].
func (e *ColumnRef) Nullable() bool { return e.Column.Nullable }

// Nullable implements [Value].
func (e *Call) Nullable() bool { return e.nullable }

// Nullable implements [Value].
func (e *Lambda) Nullable() bool { return IsNullable(e.Body) }

// Nullable implements [Value].
func (e *Subquery) Nullable() bool {
	return e.Kind == ScalarSubquery || e.Kind == InSubquery && IsNullable(e.Test)
}
