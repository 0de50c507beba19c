package sql

import "github.com/weft/weft/internal/query/plan"

// A Cache keeps the rows of a view, or frees them.
type Cache struct {
	Action   CacheAction
	Name     string    // empty for every view
	Query    plan.Node // if not nil, it first becomes the temporary view of that name
	IfExists bool
}

// A CacheAction is what a [Cache] does.
type CacheAction uint8

// The actions.
const (
	Keep CacheAction = iota
	Release
	Refresh // keeps them afresh, if they are kept
)

// Inserts are several of [Insert] and [Export] that read the same tables, in one pass.
type Inserts struct{ Each []Statement }

func (*Cache) statement()   {}
func (*Inserts) statement() {}

func (p *parser) cache() Statement {
	c := &Cache{Action: Release}
	p.begun = c
	switch {
	case p.accept("CLEAR", "CACHE"):
		return c
	case p.accept("UNCACHE", "TABLE"):
		c.IfExists = p.accept("IF", "EXISTS")
	case p.accept("REFRESH", "TABLE"):
		c.Action = Refresh
	default:
		c.Action = Keep
		p.expect("CACHE")
		p.accept("LAZY")
		p.expect("TABLE")
	}
	c.Name = p.fullName("a table")
	if c.Action != Keep {
		return c
	}
	p.properties("OPTIONS")
	if p.accept("AS") || !p.peek().ends() {
		c.Query = p.query()
	}
	return c
}

func (p *parser) isInsert(ahead int) bool {
	after := p.ahead(ahead + 1).key
	return p.ahead(ahead).key == "INSERT" && (after == "INTO" || after == "OVERWRITE")
}

// fromFirst reads FROM t INSERT … SELECT … INSERT … SELECT …, or else a query.
func (p *parser) fromFirst(with *plan.With) Statement {
	ahead := 0
	for !p.ahead(ahead).ends() && !p.isInsert(ahead) {
		ahead++
	}
	if !p.isInsert(ahead) {
		return &Query{within(with, p.query())}
	}
	all := new(Inserts)
	p.begun = all
	p.expect("FROM")
	from := p.tables()
	for more := true; more; more = p.is("INSERT") {
		all.Each = append(all.Each, p.insertOf(func() plan.Node { return within(with, p.organize(p.selectBlock(from))) }))
		p.grow()
	}
	return all
}

// within puts a query under a WITH clause, unless that is nil.
func within(with *plan.With, query plan.Node) plan.Node {
	if with == nil {
		return query
	}
	own := *with
	own.Input = query
	return &own
}

// assertion reads what follows |> ASSERT: conditions, or UNIQUE and a key in brackets.
func (p *parser) assertion(input plan.Node) plan.Node {
	for more := true; more; more = p.accept(",") {
		check := &plan.Assertion{Input: input, Pos: p.pos()}
		if p.is("UNIQUE", "(") {
			p.next()
			check.Unique = bracketed(p, p.expr)
		} else {
			check.Cond = p.expr()
		}
		input = check
		p.grow()
	}
	return input
}

// upsample reads what follows |> UPSAMPLE: a column, EVERY and a step, and perhaps PARTITION BY and keys.
func (p *parser) upsample(input plan.Node) plan.Node {
	n := &plan.Upsample{Input: input, Pos: p.pos(), Time: p.column()}
	p.expect("EVERY")
	n.Step = p.value()
	if p.accept("PARTITION", "BY") {
		n.Keys = list(p, p.expr)
	}
	return n
}
