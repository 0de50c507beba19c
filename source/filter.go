package source

import (
	"fmt"
	"strings"

	"github.com/samber/lo"
)

// A Filterer is a source that applies some filters itself, so the engine need not.
type Filterer interface {
	Source
	// Applies reports whether a scan that is given f returns no row that fails it.
	// Mind that values compare as [Compare] says, which may not be as a database does.
	Applies(f Filter) bool
}

// A Filter is a condition on a row. A NULL meets none but IsNull, and there is no
// negation, so a filter is simply true or false.
type Filter struct {
	Op Op
	// Column and Name are the place in the source's schema, and the name, of the column
	// that is tested. And and Or have none.
	Column int
	Name   string
	// Values are of the column's type, and never NULL. In and NotIn have one or more, the
	// comparisons and HasPrefix have one, and the rest none.
	Values []Value
	// Filters are the operands of And and Or.
	Filters []Filter
}

// An Op is a kind of filter. Later versions may add more, so a [Filterer] must
// answer false for one that it doesn't know.
type Op uint8

// The kinds of filter. Equality is In with one value, and inequality NotIn.
const (
	In Op = iota
	NotIn
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	HasPrefix // of a string's bytes
	IsNull
	IsNotNull
	And
	Or
)

var opNames = map[Op]string{
	In: "IN", NotIn: "NOT IN", Less: "<", LessOrEqual: "<=", Greater: ">", GreaterOrEqual: ">=",
	HasPrefix: "STARTS WITH", IsNull: "IS NULL", IsNotNull: "IS NOT NULL", And: "AND", Or: "OR",
}

func (op Op) String() string { return opNames[op] }

// String spells f for people to read. It is not for building a query.
func (f Filter) String() string {
	switch {
	case f.Op == And || f.Op == Or:
		return "(" + join(f.Filters, " "+f.Op.String()+" ") + ")"
	case f.Op == In || f.Op == NotIn:
		return fmt.Sprintf("%s %v (%s)", f.Name, f.Op, join(f.Values, ", "))
	case len(f.Values) > 0:
		return fmt.Sprint(f.Name, " ", f.Op, " ", f.Values[0])
	}
	return fmt.Sprint(f.Name, " ", f.Op)
}

func join[T fmt.Stringer](items []T, separator string) string {
	return strings.Join(lo.Map(items, func(item T, _ int) string { return item.String() }), separator)
}
