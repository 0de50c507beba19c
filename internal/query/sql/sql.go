// Package sql parses Spark SQL's queries, and the statements around them, straight into
// the syntax nodes of package plan. It knows no names and no types but those of literals.
//
// As in Spark, no keyword is reserved: a word is a keyword only where one would make sense.
package sql

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// A Statement is a [Query] or an [Explain], or one that changes, describes or shows what a session has.
type Statement interface{ statement() }

// A Query gives rows.
type Query struct{ Node plan.Node }

// A Set changes a setting.
type Set struct{ Key, Value string }

// An Explain describes a query.
type Explain struct {
	Mode ExplainMode
	Node plan.Node
}

// An ExplainMode is the word after EXPLAIN.
type ExplainMode uint8

// The modes of EXPLAIN.
const (
	Plain ExplainMode = iota
	Extended
	Codegen
	Analyze
)

func (*Query) statement()   {}
func (*Set) statement()     {}
func (*Explain) statement() {}

// Params are what a statement takes from outside. Each value of a ? or :name marker must be used.
type Params struct {
	Ctx        context.Context // unless nil, stops the parsing of a long text
	Positional []plan.Expr
	Named      map[string]plan.Expr
	Open       func(path string) plan.Node // gives the table in a file; if nil, none may be named
	OpenAs     func(Files) plan.Node       // likewise, in a given format
	// Evaluate gives the value of an expression, for IDENTIFIER. If it is nil, that takes only a literal or a marker.
	Evaluate func(plan.Expr) (*plan.Literal, error)
	// Spare lets values go unused, as EXECUTE IMMEDIATE does.
	Spare bool
	// Attached, unless nil, gives the table of a dotted name if that is in an attached catalog.
	Attached func(name []string) plan.Node
}

// Parse reads one statement, which may end with a semicolon.
// Beside an error it gives what it had read of one that would have changed the session.
func Parse(text string, params Params) (Statement, error) {
	var used *parser
	statement, err := parse(text, params, func(p *parser) Statement {
		used = p
		if p.peek().kind == endToken {
			p.fail(p.pos(), "PARSE_EMPTY_STATEMENT", "there is no statement")
		}
		statement := p.statement()
		for p.is(";") {
			p.next()
		}
		return statement
	})
	if err != nil && used != nil {
		return used.begun, err
	}
	return statement, err
}

// ParseExpr reads one expression, which may have an alias or a sort direction.
func ParseExpr(text string) (plan.Expr, error) {
	return parse(text, Params{}, func(p *parser) plan.Expr {
		e := p.expr()
		if p.is("ASC") || p.is("DESC") || p.is("NULLS", "FIRST") || p.is("NULLS", "LAST") {
			return &plan.Ordering{Key: plan.SortKey{Expr: e, Direction: p.direction()}}
		}
		return p.aliased(e)
	})
}

// ParseName reads a table's name, whose parts may be in backticks.
func ParseName(text string) ([]string, error) {
	return parse(text, Params{}, func(p *parser) []string { return p.dottedName("a table") })
}

func (p *parser) statement() Statement {
	switch p.peek().key {
	case "SET":
		if (p.ahead(1).key == "VAR" || p.ahead(1).key == "VARIABLE") && p.ahead(2).key != "=" && p.ahead(2).key != "." {
			return p.setVariables()
		}
		return p.set()
	case "CREATE":
		return p.create()
	case "DROP":
		return p.drop()
	case "ALTER":
		return p.alter()
	case "INSERT":
		return p.insert(nil)
	case "TRUNCATE":
		return p.truncate()
	case "DECLARE":
		return p.declare()
	case "EXECUTE":
		return p.execute()
	case "USE":
		return p.use()
	case "CACHE", "UNCACHE", "CLEAR", "REFRESH":
		return p.cache()
	case "FROM":
		return p.fromFirst(nil)
	case "ANALYZE", "COMMENT":
		return p.upkeep()
	case "WITH":
		with := p.commonTables()
		if p.is("INSERT") {
			return p.insert(with)
		}
		if p.is("FROM") {
			return p.fromFirst(with)
		}
		return &Query{within(with, p.query())}
	case "EXPLAIN":
		p.next()
		mode, ok := explainModes[p.peek().key]
		if ok {
			p.next()
		}
		return &Explain{Mode: mode, Node: p.query()}
	case "DESCRIBE", "DESC":
		return p.describe()
	case "SHOW":
		return p.show()
	case "UPDATE", "DELETE", "MERGE":
		p.unsupported(p.peek().key)
	}
	return &Query{p.query()}
}

var explainModes = map[string]ExplainMode{"FORMATTED": Plain, "COST": Plain, "EXTENDED": Extended, "CODEGEN": Codegen, "ANALYZE": Analyze}

func (p *parser) set() Statement {
	p.next()
	p.begun = new(Set)
	if p.accept("TIME", "ZONE") {
		return p.timeZone()
	}
	key := strings.Join(p.dottedName("a setting's name"), ".")
	p.expect("=")
	first := p.peek()
	if first.kind == stringToken {
		return &Set{key, p.text()}
	}
	last := first
	for !p.peek().ends() {
		last = p.next()
	}
	if first.ends() {
		p.unexpected("a value")
	}
	return &Set{key, (*p.source)[first.start:last.end]}
}

func (p *parser) findMarkers() {
	for _, t := range p.tokens {
		if t.is(*p.source, '?') {
			p.markers = append(p.markers, int(t.start))
		}
	}
}

// parameter reads ? or :name.
func (p *parser) parameter() plan.Expr {
	pos := p.pos()
	var value plan.Expr
	if p.accept("?") {
		if i, _ := slices.BinarySearch(p.markers, pos.Offset); i < len(p.params.Positional) {
			value = p.params.Positional[i]
		}
		p.usedPositional++
	} else {
		p.next()
		name := p.name("a parameter's name")
		value, p.usedNames[name] = p.params.Named[name], true
	}
	if value == nil {
		p.fail(pos, "UNBOUND_SQL_PARAMETER", "no value was given for this parameter")
	}
	p.bound[value] = true
	return value
}

// markerLength returns how many tokens a marker has that is next and stands apart from what is before it, or 0.
func (p *parser) markerLength() int {
	switch {
	case p.is("?"):
		return 1
	case p.is(":") && p.ahead(1).isName() && (p.at == 0 || p.ahead(-1).end < p.peek().start || p.ahead(-1).kind == symbolToken):
		return 2
	}
	return 0
}

// joinedText reads strings, and markers of strings, that stand side by side.
func (p *parser) joinedText() string {
	var text strings.Builder
	for more := true; more; more = p.peek().kind == stringToken || p.markerLength() > 0 {
		if p.markerLength() == 0 {
			text.WriteString(p.text())
			continue
		}
		pos := p.pos()
		value, ok := p.parameter().(*plan.Literal)
		if !ok || value.Type() != types.StringType || value.Nullable() {
			p.fail(pos, "INVALID_PARAMETER_VALUE", "this parameter must be a string")
		}
		text.WriteString(vec.At[string](value.Value, 0))
	}
	return text.String()
}

// notOrdinal keeps a parameter that is a whole key of ORDER BY or GROUP BY from naming a column.
func (p *parser) notOrdinal(e plan.Expr) plan.Expr {
	if literal, ok := e.(*plan.Literal); ok && p.bound[e] {
		return plan.NewInvoke(plan.Cast, e, plan.Null(literal.Type()))
	}
	return e
}

func (p *parser) checkParamsUsed() {
	if p.params.Spare {
		return
	}
	if given := len(p.params.Positional); given > p.usedPositional {
		p.fail(fault.Pos{}, "UNUSED_SQL_PARAMETER", "%d values were given, but the statement has %d ? markers", given, p.usedPositional)
	}
	for _, name := range slices.Sorted(maps.Keys(p.params.Named)) {
		if !p.usedNames[name] {
			p.fail(fault.Pos{}, "UNUSED_SQL_PARAMETER", "a value was given for %s, which the statement doesn't use", quote(":"+name))
		}
	}
}
