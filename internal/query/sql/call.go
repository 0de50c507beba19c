package sql

import (
	"cmp"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// invoke reads a call's brackets and all that may follow them.
func (p *parser) invoke(pos fault.Pos, name string) *plan.Invoke {
	c := call(pos, name)
	c.Spelt = true
	p.expect("(")
	if !p.is(")") {
		p.arguments(c)
	}
	p.expect(")")
	if p.accept("WITHIN", "GROUP") {
		p.expect("(", "ORDER", "BY")
		c.OrderBy = list(p, p.sortKey)
		p.expect(")")
	}
	if p.accept("FILTER", "(") {
		p.expect("WHERE")
		c.Filter = p.expr()
		p.expect(")")
	}
	p.nullTreatment(c)
	if after := p.ahead(1); p.is("OVER") && (after.key == "(" || after.isName() && after.key != "FROM") {
		p.next()
		c.Over = p.window()
	}
	return c
}

func (p *parser) nullTreatment(c *plan.Invoke) {
	if !p.accept("RESPECT", "NULLS") && p.accept("IGNORE", "NULLS") {
		c.IgnoreNulls = true
	}
}

// arguments reads what is between a call's brackets, which for some functions has keywords in it.
func (p *parser) arguments(c *plan.Invoke) {
	switch name := strings.ToLower(c.Name); name {
	case plan.Cast, plan.TryCast:
		operand := p.expr()
		p.expect("AS")
		c.Name, c.Args = name, []plan.Expr{operand, plan.Null(p.dataType())}
	case rowFunction:
		c.Name, c.Args = name, list(p, columns(p, p.item))
	case "extract":
		if p.peek().isName() && p.ahead(1).key == "FROM" {
			c.Args = []plan.Expr{stringLiteral(p.name("a field"))}
			p.next()
			c.Args = append(c.Args, p.expr())
		} else {
			c.Args = p.separated(p.expr, "FROM")
		}
	case "substring", "substr":
		c.Args = p.separated(p.expr, "FROM", "FOR")
	case "overlay":
		c.Args = p.separated(p.expr, "PLACING", "FROM", "FOR")
	case "position":
		c.Args = p.separated(p.value, "IN")
	case "trim":
		p.trim(c)
	default:
		if after := p.ahead(1).key; after != ")" && after != "," {
			c.Distinct = !p.accept("ALL") && p.accept("DISTINCT")
		}
		p.plainArguments(c, signatures[name])
		p.nullTreatment(c)
		if unitFunction, ok := unitFunctions[name]; ok && len(c.Args) == 3 {
			p.lowerUnit(c, unitFunction)
		}
	}
}

// A parameter is one that a call may name, with its value if the call leaves it out.
type parameter struct {
	name     string
	fallback plan.Expr
}

// signatures lists the functions whose arguments may be given as name => value.
var signatures = map[string][]parameter{
	"mask": {
		{"str", nil}, {"upperChar", stringLiteral("X")}, {"lowerChar", stringLiteral("x")},
		{"digitChar", stringLiteral("n")}, {"otherChar", plan.Null(types.StringType)},
	},
	"explode": {{name: "collection"}}, "explode_outer": {{name: "collection"}},
	"posexplode": {{name: "collection"}}, "posexplode_outer": {{name: "collection"}},
	"inline": {{name: "input"}}, "inline_outer": {{name: "input"}},
	"variant_explode": {{name: "input"}}, "variant_explode_outer": {{name: "input"}},
}

// plainArguments leaves those that have names to the analyzer, unless it knows the signature.
func (p *parser) plainArguments(c *plan.Invoke, signature []parameter) {
	c.Args = list(p, func() plan.Expr {
		switch {
		case p.ahead(1).key == "=>":
			c.ArgNames = append(c.ArgNames, p.name("a parameter's name"))
			p.next()
		case c.ArgNames != nil:
			p.fail(p.pos(), "UNEXPECTED_POSITIONAL_ARGUMENT", "an argument without a name can't follow a named one")
		}
		return p.argument()
	})
	if c.ArgNames == nil || signature == nil {
		return
	}
	params := lo.Map(signature, func(param parameter, _ int) plan.Slot { return plan.Slot{Name: param.name, Default: param.fallback} })
	args, err := plan.Arrange(c, params)
	if err != nil {
		panic(bailout{fault.At(c.Pos, err)})
	}
	c.Args, c.ArgNames = lo.Map(args, func(arg plan.Expr, i int) plan.Expr { return cmp.Or(arg, params[i].Default) }), nil
}

func (p *parser) argument() plan.Expr {
	switch {
	case p.is("TABLE") && p.isQuery(p.at):
		return p.tableArgument()
	case p.is("SELECT") && p.isQuery(p.at):
		p.fail(p.pos(), syntaxError, "syntax error: a subquery needs brackets of its own here")
	}
	return p.expr()
}

// separated reads arguments with commas between them, or else the given keywords in turn.
func (p *parser) separated(argument func() plan.Expr, keywords ...string) []plan.Expr {
	args := []plan.Expr{argument()}
	for p.accept(",") || len(args) <= len(keywords) && p.accept(keywords[len(args)-1]) {
		args = append(args, argument())
	}
	return args
}

var trimSides = map[string]string{"BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}

// trim reads [BOTH|LEADING|TRAILING] [chars] FROM text, or plain arguments.
func (p *parser) trim(c *plan.Invoke) {
	if name, ok := trimSides[p.peek().key]; ok && p.ahead(1).key != ")" && p.ahead(1).key != "," {
		p.next()
		c.Name = name
	}
	if p.is("FROM") && p.ahead(1).key != ")" {
		p.next()
	}
	c.Args = p.separated(p.expr, "FROM")
	if len(c.Args) == 2 && strings.EqualFold(c.Name, "trim") {
		c.Name, c.Args = "btrim", []plan.Expr{c.Args[1], c.Args[0]}
	}
}

var (
	// unitFunctions take a unit of time as a bare word when they have three arguments.
	unitFunctions = map[string]string{
		"timestampadd": "timestampadd", "dateadd": "timestampadd", "date_add": "timestampadd",
		"timestampdiff": "timestampdiff", "datediff": "timestampdiff", "date_diff": "timestampdiff", "timediff": "timestampdiff",
	}
	timeUnits = setOf(`YEAR QUARTER MONTH WEEK DAY DAYOFYEAR HOUR MINUTE SECOND MILLISECOND MICROSECOND`)
)

func (p *parser) lowerUnit(c *plan.Invoke, name string) {
	switch unit := c.Args[0].(type) {
	case *plan.Ident:
		if word := strings.ToUpper(strings.Join(unit.Parts, ".")); timeUnits[word] {
			c.Name, c.Args[0] = name, stringLiteral(word)
		}
	case *plan.Literal:
		p.fail(c.Pos, "INVALID_PARAMETER_VALUE", "%s takes its unit as a bare word, such as DAY", c.Name)
	}
}

// tableArgument reads TABLE(t) PARTITION BY k ORDER BY ts.
func (p *parser) tableArgument() plan.Expr {
	p.next()
	arg := &plan.TableArg{}
	switch {
	case p.isSubquery():
		arg.Input = p.subquery()
	case p.accept("("):
		arg.Input = p.relation()
		p.expect(")")
	default:
		arg.Input = p.relation()
	}
	if !p.accept("WITH", "SINGLE", "PARTITION") && (p.accept("PARTITION", "BY") || p.accept("DISTRIBUTE", "BY")) {
		arg.PartitionBy = keyList(p, p.expr)
	}
	if p.accept("ORDER", "BY") || p.accept("SORT", "BY") {
		arg.OrderBy = keyList(p, p.sortKey)
	}
	return arg
}

var keyListEnders = setOf(`, ) ORDER SORT`)

// keyList reads a list that may be in brackets as a whole.
func keyList[T any](p *parser, item func() T) []T {
	if p.isBracketedList() {
		return bracketed(p, item)
	}
	return list(p, item)
}

// isBracketedList tells (a, b) among keys from the start of an expression such as (a + b) * 2.
func (p *parser) isBracketedList() bool {
	return p.is("(") && keyListEnders[p.afterBrackets(p.at).key] && !p.isSubquery()
}
