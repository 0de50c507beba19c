package sql

import (
	"strings"

	"github.com/weft/weft/internal/query/plan"
)

func (p *parser) query() plan.Node {
	defer p.leave(p.enter())
	if p.is("WITH") {
		with := p.commonTables()
		with.Input = p.query()
		return with
	}
	n := p.organize(p.union(p.intersection()))
	for p.accept("|>") {
		n = p.organize(p.union(p.pipe(n)))
		p.grow()
	}
	return n
}

// organize reads the clauses that order and limit a query's rows.
func (p *parser) organize(input plan.Node) plan.Node {
	ordered := p.order(input)
	if block, ok := input.(*plan.Select); ok && block.Windows == nil {
		block.Windows = p.namedWindows()
	}
	return p.page(ordered)
}

// maxCommonTables is the most steps that analysis allows. It counts those of a table that is never read too.
const maxCommonTables = 400_000

// commonTables reads a WITH clause, up to its input.
func (p *parser) commonTables() *plan.With {
	p.expect("WITH")
	with := &plan.With{Recursive: p.ahead(1).isName() && p.ahead(1).key != "AS" && p.accept("RECURSIVE")}
	seen := map[string]bool{}
	with.Tables = list(p, func() *plan.Named {
		if len(seen) == maxCommonTables {
			p.fail(p.pos(), limitExceeded, "a query may have %d steps at most, and each table of WITH is one or more", maxCommonTables)
		}
		table := &plan.Named{Pos: p.pos(), Name: p.name("a name for the query")}
		if seen[strings.ToLower(table.Name)] {
			p.fail(table.Pos, "DUPLICATED_CTE_NAMES", "WITH defines %s twice", quote(table.Name))
		}
		seen[strings.ToLower(table.Name)] = true
		if p.is("(") && !p.isSubquery() {
			table.Columns = p.names()
		}
		if with.Recursive && p.accept("MAX", "RECURSION", "LEVEL") {
			if with.MaxLevels == nil {
				with.MaxLevels = map[*plan.Named]int64{}
			}
			with.MaxLevels[table] = p.count()
		}
		p.accept("AS")
		table.Input = p.subquery()
		return table
	})
	return with
}

// count reads a positive integer.
func (p *parser) count() int64 {
	pos := p.pos()
	n, ok := p.primary().(*plan.Literal)
	if !ok || !n.Type().Kind().IsInteger() || n.Nullable() || n.Value.IntAt(0) < 1 {
		p.fail(pos, syntaxError, "syntax error: expected a positive integer")
	}
	return n.Value.IntAt(0)
}

var setKinds = map[string]plan.SetKind{
	"UNION": plan.SetUnion, "INTERSECT": plan.SetIntersect, "EXCEPT": plan.SetExcept, "MINUS": plan.SetExcept,
}

func (p *parser) union(left plan.Node) plan.Node {
	for p.is("UNION") || p.is("EXCEPT") || p.is("MINUS") {
		left = p.setOperation(left, p.intersection)
	}
	return left
}

func (p *parser) intersection() plan.Node {
	left := p.simpleQuery()
	for p.is("INTERSECT") {
		left = p.setOperation(left, p.simpleQuery)
	}
	return left
}

func (p *parser) setOperation(left plan.Node, right func() plan.Node) plan.Node {
	op := &plan.SetOp{Pos: p.pos(), Kind: setKinds[p.next().key], Left: left}
	op.All = !p.accept("DISTINCT") && p.accept("ALL")
	outer := p.enter()
	op.Right = right()
	p.leave(outer)
	p.grow()
	return op
}

func (p *parser) simpleQuery() plan.Node {
	switch {
	case p.is("SELECT"):
		return p.selectBlock(nil)
	case p.accept("FROM"):
		from := p.tables()
		if !p.is("SELECT") {
			return from
		}
		n := p.selectBlock(from)
		for p.is("SELECT") { // each reads the same tables
			n = &plan.SetOp{Pos: p.pos(), Kind: plan.SetUnion, All: true, Left: n, Right: p.selectBlock(from)}
			p.grow()
		}
		return n
	case p.accept("TABLE"):
		return p.relation()
	case p.is("VALUES"):
		return p.tableAlias(p.values())
	case !p.is("("):
		p.unexpected("a query")
	}
	return p.subquery()
}

// selectBlock reads SELECT and its clauses, less FROM if that came first.
func (p *parser) selectBlock(from plan.Node) plan.Node {
	s := p.selectList(from)
	if from == nil && p.accept("FROM") {
		s.From = p.tables()
	}
	if p.accept("WHERE") {
		s.Where = p.expr()
	}
	if p.accept("GROUP", "BY") {
		s.GroupBy = p.grouping()
	}
	if p.accept("HAVING") {
		s.Having = p.expr()
	}
	s.Windows = p.namedWindows()
	if p.accept("QUALIFY") {
		s.Qualify = p.expr()
	}
	return s
}

func (p *parser) selectList(from plan.Node) *plan.Select {
	s := &plan.Select{From: from, Pos: p.pos()}
	p.expect("SELECT")
	if after := p.ahead(1).key; !p.is("ALL") || after != "," && after != "FROM" && after != "AS" { // or it is a column
		s.Distinct = !p.accept("ALL") && p.accept("DISTINCT")
	}
	item := columns(p, p.item)
	s.Items = []plan.Expr{item()}
	for p.accept(",") {
		if p.isFromClause() {
			p.fail(p.pos(), "TRAILING_COMMA_IN_SELECT", "syntax error: a comma comes just before FROM")
		}
		s.Items = append(s.Items, item())
	}
	return s
}

func (p *parser) namedWindows() map[string]*plan.WindowSpec {
	if !p.accept("WINDOW") {
		return nil
	}
	windows := map[string]*plan.WindowSpec{}
	for more := true; more; more = p.accept(",") {
		pos, name := p.pos(), strings.ToLower(p.name("a window's name"))
		if windows[name] != nil {
			p.fail(pos, "INVALID_SQL_SYNTAX", "the window %s is defined twice", quote(name))
		}
		p.expect("AS")
		windows[name] = p.window()
	}
	return windows
}

// order reads ORDER BY and its kin. A result is one partition in Spark's terms, so
// SORT BY and CLUSTER BY sort all of it and DISTRIBUTE BY changes nothing.
func (p *parser) order(input plan.Node) plan.Node {
	p.distribution()
	if !p.accept("ORDER", "BY") && !p.accept("SORT", "BY") && !p.accept("CLUSTER", "BY") {
		return input
	}
	order := &plan.OrderBy{Input: input}
	if p.acceptAll() {
		order.All = new(p.direction())
	} else {
		order.Keys = list(p, p.sortKey)
	}
	p.distribution()
	return order
}

func (p *parser) distribution() {
	if p.accept("DISTRIBUTE", "BY") {
		list(p, p.expr)
	}
}

// acceptAll reads ALL where it is a whole clause, and not a column's name.
func (p *parser) acceptAll() bool {
	after := p.ahead(1)
	endsClause := after.kind != symbolToken && !afterOperand[after.key] || queryEnders[after.key] || after.key == ";"
	return endsClause && p.accept("ALL")
}

var afterOperand = setOf(`AND OR NOT IS IN BETWEEN LIKE ILIKE RLIKE DIV WITH GROUPING`)

func (p *parser) page(input plan.Node) plan.Node {
	page := &plan.Page{Input: input, Pos: p.pos()}
	if p.accept("LIMIT") && !p.acceptAll() {
		page.Limit = p.expr()
	}
	if p.accept("OFFSET") {
		page.Offset = p.expr()
	}
	if page.Limit == nil && page.Offset == nil {
		return input
	}
	return page
}

// pipe reads what follows |>.
func (p *parser) pipe(input plan.Node) plan.Node {
	pos, start := p.pos(), p.at
	block := &plan.Select{From: input, KeepsHidden: !p.is("AGGREGATE"), Pos: pos}
	switch _, isSetOp := setKinds[p.peek().key]; {
	case p.is("SELECT"):
		block = p.selectList(input)
		block.Windows = p.namedWindows()
	case p.accept("EXTEND"):
		block.Items = append([]plan.Expr{&plan.Star{}}, list(p, p.item)...)
	case p.accept("DROP"):
		block.Items = []plan.Expr{&plan.Star{Except: list(p, p.ident)}}
	case p.accept("WHERE"):
		block.Where = p.expr()
	case p.accept("AGGREGATE"):
		block.Items, block.GroupBy = []plan.Expr{}, &plan.Grouping{Verb: true, Piped: true}
		if !p.is("GROUP", "BY") {
			block.Items = list(p, p.item)
		}
		if p.accept("GROUP", "BY") {
			block.GroupBy.Keys = list(p, p.pipeKey)
		}
		block.GroupBy.Sets = [][]plan.Expr{block.GroupBy.Keys}
	case p.is("AS"):
		return p.tableAlias(input)
	case p.accept("ASSERT"):
		return p.assertion(input)
	case p.accept("UPSAMPLE"):
		return p.upsample(input)
	case p.accept("SET"):
		for _, star := range list(p, p.replacement) { // each sees those before it
			input = &plan.Select{From: input, Items: []plan.Expr{star}, KeepsHidden: true, Pos: pos}
			p.grow()
		}
		return input
	case isSetOp:
		return p.setOperation(input, p.simpleQuery)
	default:
		if n := p.extension(input); n != nil {
			return n
		}
		// The empty block hides the columns that an earlier SELECT dropped.
		n := p.page(p.order(p.sample(block)))
		if p.at == start {
			p.unexpected("an operator after |>")
		}
		return n
	}
	return block
}

// replacement reads name = value.
func (p *parser) replacement() *plan.Star {
	star := &plan.Star{Pos: p.pos(), Replace: &plan.Alias{Names: []string{p.columnName()}}}
	p.expect("=")
	star.Replace.Expr = p.expr()
	return star
}
