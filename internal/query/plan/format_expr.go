package plan

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/fn/function"
)

var symbols = map[string]string{
	Plus: "+", Minus: "-", Multiply: "*", Divide: "/", Div: "div", Mod: "%", BitAnd: "&", BitOr: "|", BitXor: "^",
	And: "AND", Or: "OR", Eq: "=", Ne: "!=", Lt: "<", Le: "<=", Gt: ">", Ge: ">=", EqNull: "<=>",
}

// Symbol returns the infix operator that calls the named function, or "".
func Symbol(name string) string { return symbols[name] }

// FormatExpr spells syntax or a value on one line. An analysed column carries its id, as in price#3.
func FormatExpr(e Expr) string {
	var p printer
	p.write(e)
	return p.String()
}

// A printer writes plans. It gathers the subqueries of a line, to print them below it.
type printer struct {
	strings.Builder
	queries []Node
	inputs  []Node // to draw below the line
	shared  map[*SharedResult]int
}

// A label is a name that a user chose, as opposed to our own text.
type label string

// A joined is a list whose items are not separated by commas.
type joined[T any] struct {
	items     []T
	separator string
}

// A part is something that knows how to print itself.
type part interface{ print(*printer) }

func (l label) print(p *printer) {
	if l != "" && !strings.ContainsFunc(string(l), func(r rune) bool { return !unicode.IsGraphic(r) }) {
		p.WriteString(string(l))
		return
	}
	quoted := strconv.QuoteToGraphic(string(l))
	p.write("`", quoted[1:len(quoted)-1], "`")
}

func (l joined[T]) print(p *printer) {
	const most = 100
	for i, item := range l.items {
		if i > 0 {
			p.WriteString(l.separator)
		}
		if i == most {
			p.write("… ", len(l.items)-most, " more")
			return
		}
		p.write(item)
	}
}

func commas[T any](items []T) joined[T] { return joined[T]{items, ", "} }

func labels(names []string) []label { return each(names, func(s string) label { return label(s) }) }

// write prints the parts of plans, and anything else as fmt does.
func (p *printer) write(parts ...any) {
	for _, x := range parts {
		switch x := x.(type) {
		case part:
			x.print(p)
		case Expr:
			p.expr(x)
		case []Expr:
			p.write("(", commas(x), ")")
		default:
			fmt.Fprint(p, x)
		}
	}
}

// writeIf prints the parts of an optional clause.
func (p *printer) writeIf(present bool, parts ...any) {
	if present {
		p.write(parts...)
	}
}

func (c Column) print(p *printer) { p.write(label(c.Name), "#", c.ID) }

func (item Item) print(p *printer) {
	p.writeIf(!IsColumn(item.Expr, item.ID), item.Expr, " AS ")
	p.write(item.Column)
}

func (k SortKey) print(p *printer) {
	p.write(k.Expr)
	p.writeIf(k.Descending, " DESC")
	p.writeIf(k.Descending && k.NullsFirst, " NULLS FIRST")
	p.writeIf(!k.Descending && !k.NullsFirst, " NULLS LAST")
}

var boundNames = [...]string{"UNBOUNDED PRECEDING", "PRECEDING", "CURRENT ROW", "FOLLOWING", "UNBOUNDED FOLLOWING"}

func (b Bound) print(p *printer) {
	p.writeIf(b.Offset != nil, b.Offset, " ")
	p.write(boundNames[b.Kind])
}

func (f *Frame) print(p *printer) {
	p.writeIf(f.Range, "RANGE")
	p.writeIf(!f.Range, "ROWS")
	p.write(" BETWEEN ", f.Start, " AND ", f.End)
}

func (w *WindowSpec) print(p *printer) {
	p.writeIf(w.Base != "", " ", label(w.Base))
	p.partitioning(w.PartitionBy, w.OrderBy)
	p.writeIf(w.Frame != nil, " ", w.Frame)
}

func (p *printer) partitioning(keys []Expr, order []SortKey) {
	p.writeIf(len(keys) > 0, " PARTITION BY ", commas(keys))
	p.writeIf(len(order) > 0, " ORDER BY ", commas(order))
}

func (m Measure) print(p *printer) {
	p.boundCall(m.Bound, m.Distinct, m.Args)
	p.writeIf(m.Filter != nil, " FILTER (", m.Filter, ")")
	p.writeIf(m.Frame != nil, " ", m.Frame)
	p.writeIf(m.SkippedKeys > 0, " SKIPPING ", strconv.Itoa(m.SkippedKeys), " KEYS")
	p.write(" AS ", m.Column)
}

func (p *printer) expr(e Expr) {
	switch e := e.(type) {
	case *Literal:
		p.write(codec.Excerpt(e.Value, 0))
	case *ColumnRef:
		p.write(e.Column)
	case *Call:
		p.boundCall(e.Bound, false, e.Args)
	case *Lambda:
		p.write("(", commas(e.Params), ") -> ", e.Body)
	case *Subquery:
		p.subquery(e.Kind, e.Query)
		p.writeIf(e.Test != nil, " ", e.Test)
	case *Ident:
		p.write(joined[label]{labels(e.Parts), "."})
	case *Star:
		p.writeIf(len(e.Qualifier) > 0, joined[label]{labels(e.Qualifier), "."}, ".")
		p.write("*")
		p.writeIf(len(e.Except) > 0, " EXCEPT (", commas(e.Except), ")")
		p.writeIf(e.Replace != nil, " REPLACE (", e.Replace, ")")
	case *Selector:
		p.write(e.Text)
	case *Invoke:
		p.invoke(e)
	case *Alias:
		p.write(e.Expr, " AS ", commas(labels(e.Names)))
	case *Ordering:
		p.write(e.Key)
	case *Arrow:
		p.write("(", commas(labels(e.Params)), ") -> ", e.Body)
	case *Nested:
		p.writeIf(len(e.Operands) > 0, e.Operands, " ")
		p.subquery(e.Kind, e.Query)
	case *TableArg:
		p.queries = append(p.queries, e.Input)
		p.write("TABLE")
		p.writeIf(len(e.Args) > 0, e.Args)
		p.partitioning(e.PartitionBy, e.OrderBy)
	case *Invalid:
		p.write("invalid(", strconv.Quote(e.Err.Error()), ")")
	}
}

func (p *printer) subquery(kind SubqueryKind, query Node) {
	p.queries = append(p.queries, query)
	p.write([...]string{"", "EXISTS ", "IN "}[kind], "(subquery ", len(p.queries), ")")
}

func (p *printer) invoke(e *Invoke) {
	p.call(e.Name, e.Distinct, e.Args)
	p.writeIf(len(e.OrderBy) > 0, " WITHIN GROUP (", commas(e.OrderBy), ")")
	p.writeIf(e.Filter != nil, " FILTER (", e.Filter, ")")
	p.writeIf(e.IgnoreNulls, " IGNORE NULLS")
	if e.Over != nil {
		spec := printer{queries: p.queries}
		spec.write(e.Over)
		p.queries = spec.queries
		p.write(" OVER (", strings.TrimSpace(spec.String()), ")")
	}
}

func (p *printer) boundCall(bound *function.Bound, distinct bool, args []Expr) {
	p.call(bound.Func.Name, distinct, args)
	p.writeIf(bound.Source != "", " [generated]")
}

func (p *printer) call(name string, distinct bool, args []Expr) {
	if (name == Cast || name == TryCast) && len(args) == 2 {
		if target, ok := args[1].(Value); ok {
			p.write(name, "(", args[0], " AS ", label(target.Type().String()), ")")
			return
		}
	}
	if symbol := symbols[name]; symbol != "" && len(args) > 1 {
		p.write("(", joined[Expr]{args, " " + symbol + " "}, ")")
		return
	}
	p.write(label(name), "(")
	p.writeIf(distinct, "DISTINCT ")
	p.write(commas(args), ")")
}
