package sqldb

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A Comparison says how the database tests a column just as weft would.
type Comparison struct {
	// Key is NULL where the column is, and compares with parameters as [source.Compare] says.
	Key string
	// Indexed, unless empty, equals a parameter at least where Key does, and may have an index.
	Indexed string
	// Cast, unless empty, is the format of what stands around a parameter's marker.
	Cast string
	// Prefix, unless empty, is the format of a test that Key starts with a parameter.
	Prefix string
	// Unordered says that only equality is the same.
	Unordered bool
	// Argument returns the parameter for a value, if the database has that value. If it is nil,
	// only NULL is tested for.
	Argument func(source.Value) (any, bool)
}

// Limits on one filter, well within those of every database on parameters and on depth.
const (
	mostArguments = 2000
	mostTests     = 200
)

// A condition is a WHERE clause in the making.
type condition[S any] struct {
	table *Table[S]
	terms []string
	args  []any
	tests int
}

// Applies is that of [source.Filterer].
func (t *Table[S]) Applies(f source.Filter) bool { return t.newCondition().add(f) }

func (t *Table[S]) newCondition() *condition[S] {
	return &condition[S]{table: t, args: slices.Clone(t.Args)}
}

// add reports whether the database can apply f, and otherwise changes nothing.
func (c *condition[S]) add(f source.Filter) bool {
	before := len(c.args)
	c.tests = 0
	term, ok := c.spell(f)
	if !ok || len(c.args)-before > mostArguments || c.tests > mostTests {
		c.args = c.args[:before]
		return false
	}
	c.terms = append(c.terms, term)
	return true
}

func (c *condition[S]) clause() string {
	if len(c.terms) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.terms, " AND ")
}

func (c *condition[S]) spell(f source.Filter) (string, bool) {
	if f.Op == source.And || f.Op == source.Or {
		return c.spellAll(f)
	}
	c.tests++
	how := c.table.Columns[f.Column].Compare
	if how == nil {
		return "", false
	}
	test := func(key string) (string, bool) {
		markers, ok := c.markers(how, f.Values)
		return fmt.Sprintf("%s %v (%s)", key, f.Op, markers), ok
	}
	switch f.Op {
	case source.IsNull, source.IsNotNull:
		return fmt.Sprint(how.Key, " ", f.Op), true
	case source.In:
		exact, ok := test(how.Key)
		if how.Indexed == "" {
			return exact, ok
		}
		loose, _ := test(how.Indexed)
		return "(" + exact + " AND " + loose + ")", ok
	case source.NotIn:
		return test(how.Key)
	case source.Less, source.LessOrEqual, source.Greater, source.GreaterOrEqual:
		term, ok := test(how.Key)
		return term, ok && !how.Unordered
	case source.HasPrefix:
		marker, ok := c.markers(how, f.Values)
		prefix, _ := source.As[string](f.Values[0])
		return fmt.Sprintf(how.Prefix, how.Key, marker), ok && how.Prefix != "" && prefix != ""
	case source.And, source.Or:
	}
	return "", false
}

func (c *condition[S]) spellAll(f source.Filter) (string, bool) {
	terms := make([]string, len(f.Filters))
	for i, operand := range f.Filters {
		var ok bool
		terms[i], ok = c.spell(operand)
		if !ok {
			return "", false
		}
	}
	return "(" + strings.Join(terms, " "+f.Op.String()+" ") + ")", len(terms) > 0
}

func (c *condition[S]) markers(how *Comparison, values []source.Value) (string, bool) {
	if how.Argument == nil || len(values) > mostArguments {
		return "", false
	}
	markers := make([]string, len(values))
	for i, value := range values {
		arg, ok := how.Argument(value)
		if !ok {
			return "", false
		}
		c.args = append(c.args, arg)
		markers[i] = c.table.Reader.Marker(len(c.args))
		if how.Cast != "" {
			markers[i] = fmt.Sprintf(how.Cast, markers[i])
		}
	}
	return strings.Join(markers, ", "), true
}

// Argument returns a [Comparison.Argument] that reads values as T.
func Argument[T any](convert func(T) (any, bool)) func(source.Value) (any, bool) {
	return func(v source.Value) (any, bool) {
		value, err := source.As[T](v)
		if err != nil {
			return nil, false
		}
		return convert(value)
	}
}

// The arguments of types that the databases take alike.
var (
	BooleanArgument = Argument(func(b bool) (any, bool) { return b, true })
	IntegerArgument = Argument(func(n int64) (any, bool) { return n, true })
	FiniteArgument  = Argument(func(x float64) (any, bool) { return x, !math.IsNaN(x) && !math.IsInf(x, 0) })
	DecimalArgument = Argument(func(d types.Decimal) (any, bool) { return d.String(), true })
	TextArgument    = Argument(func(s string) (any, bool) { return s, utf8.ValidString(s) && !strings.Contains(s, "\x00") })
	BinaryArgument  = Argument(func(s string) (any, bool) { return append([]byte{}, s...), true })
	UUIDArgument    = Argument(func(id types.UUID) (any, bool) { return id.String(), true })
	ClockArgument   = Argument(func(t types.TimeOfDay) (any, bool) { return t.String(), time.Duration(t)%time.Microsecond == 0 })
)

// Layouts of times in SQL.
const (
	MicrosLayout = "2006-01-02 15:04:05.999999"
	NanosLayout  = "2006-01-02 15:04:05.999999999"
)

// TimeArgument spells the dates or times of some years, if they are whole microseconds.
func TimeArgument(layout string, firstYear, lastYear int) func(source.Value) (any, bool) {
	return Argument(func(t time.Time) (any, bool) {
		return t.Format(layout), firstYear <= t.Year() && t.Year() <= lastYear && t.Nanosecond()%int(time.Microsecond) == 0
	})
}
