package sql

import (
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// tables reads what follows FROM. As in Spark, a comma binds as tightly as JOIN.
func (p *parser) tables() plan.Node {
	defer p.leave(p.enter())
	p.acceptLateral()
	n := p.table()
	for {
		if pos := p.pos(); p.accept(",") {
			n = &plan.JoinClause{Left: n, Lateral: p.acceptLateral(), Right: p.table(), Pos: pos}
		} else if extended := p.extension(n); extended != nil {
			n = extended
		} else {
			return n
		}
		p.grow()
	}
}

func (p *parser) acceptLateral() bool {
	return (p.ahead(1).key == "(" || p.ahead(1).isName() && !clauseWords[p.ahead(1).key]) && p.accept("LATERAL")
}

var joinWords = setOf(`JOIN INNER CROSS LEFT RIGHT FULL SEMI ANTI NATURAL`)

func (p *parser) isAsOf() bool { return p.is("ASOF") && joinWords[p.ahead(1).key] }

// extension reads a join, LATERAL VIEW, PIVOT or UNPIVOT of input, or returns nil.
func (p *parser) extension(input plan.Node) plan.Node {
	switch {
	case joinWords[p.peek().key] || p.isAsOf():
		return p.join(input)
	case p.accept("LATERAL", "VIEW"):
		return p.lateralView(input)
	case p.is("PIVOT"):
		return p.tableAlias(p.pivot(input))
	case p.is("UNPIVOT"):
		return p.tableAlias(p.unpivot(input))
	}
	return nil
}

// table reads one table with its alias.
func (p *parser) table() (n plan.Node) {
	pos := p.pos()
	switch after := p.ahead(1); {
	case p.isSubquery():
		// Without an alias it still hides the names of the tables inside it.
		named := &plan.Named{Input: p.sample(p.subquery()), Pos: pos}
		named.Name, named.Columns = p.tableNames()
		return named
	case p.accept("("):
		n = p.tables()
		p.expect(")")
	case p.is("VALUES") && (after.key == "-" || p.isQuery(p.at) && after.kind != endToken && !clauseWords[after.key]):
		n = p.values()
	case p.isCall():
		n = &plan.TableCall{Call: p.invoke(pos, p.fullName("a function"))}
	default:
		n = p.relation()
		p.refuseTimeTravel()
	}
	return p.tableAlias(p.sample(n))
}

func (p *parser) refuseTimeTravel() {
	at := 0
	if p.is("FOR") {
		at++
	}
	if travelWords[p.ahead(at).key] && p.ahead(at+1).key == "AS" && p.ahead(at+2).key == "OF" {
		p.fail(p.pos(), "UNSUPPORTED_FEATURE", "AS OF is not supported; read the table with AtVersion or AtTime (--at-version or --at-time)")
	}
}

var travelWords = setOf("VERSION SYSTEM_VERSION TIMESTAMP SYSTEM_TIME")

// isCall reports whether a name is next, perhaps with dots in it, and then a bracket.
func (p *parser) isCall() bool {
	last := 0
	for p.ahead(last).isName() && p.ahead(last+1).key == "." {
		last += 2
	}
	return p.ahead(last).isName() && p.ahead(last+1).key == "("
}

func (p *parser) relation() plan.Node {
	if p.isFileName() {
		return p.fileName()
	}
	if p.peek().kind == stringToken {
		return p.file()
	}
	return p.namedTable()
}

func (p *parser) tableNames() (name string, columns []string) {
	if p.is("AS", "(") {
		p.next()
		return "", p.names()
	}
	name, ok := p.alias()
	if ok && p.is("(") {
		columns = p.names()
	}
	return name, columns
}

func (p *parser) tableAlias(input plan.Node) plan.Node {
	named := &plan.Named{Input: input, Pos: p.pos()}
	named.Name, named.Columns = p.tableNames()
	if named.Name == "" && named.Columns == nil {
		return input
	}
	return named
}

func (p *parser) values() plan.Node {
	pos := p.pos()
	p.next()
	return &plan.Rows{Rows: list(p, func() []plan.Expr { return fieldsOf(p.expr()) }), Pos: pos}
}

// sample reads TABLESAMPLE, if that is next.
func (p *parser) sample(input plan.Node) plan.Node {
	pos := p.pos()
	if !p.accept("TABLESAMPLE", "(") {
		return input
	}
	var fraction plan.Expr
	if p.accept("BUCKET") {
		bucket := p.value()
		p.expect("OUT", "OF")
		fraction = call(pos, plan.Divide, bucket, p.value())
	} else {
		amount := p.value()
		if p.accept("ROWS", ")") {
			if p.accept("REPEATABLE") {
				bracketed(p, p.value) // the first rows are the same each time
			}
			return &plan.Page{Input: input, Limit: amount, Pos: pos}
		}
		p.expect("PERCENT")
		fraction = call(pos, plan.Divide, amount, plan.Lit(types.DoubleType, 100.0))
	}
	p.expect(")")
	draw := call(pos, "rand")
	if p.accept("REPEATABLE") {
		draw.Args = bracketed(p, p.value)
	}
	return &plan.Select{From: input, Where: call(pos, plan.Lt, draw, fraction), Pos: pos}
}

func (p *parser) join(left plan.Node) plan.Node {
	j := &plan.JoinClause{Left: left, Pos: p.pos(), Natural: p.accept("NATURAL")}
	if p.accept("ASOF") {
		j.AsOf = new(plan.AsOf)
	}
	cross := p.is("CROSS")
	j.Kind = p.joinKind()
	p.expect("JOIN")
	j.Lateral = p.acceptLateral()
	j.Right = p.table()
	switch {
	case j.Natural:
	case p.accept("ON"):
		j.On = p.expr()
	case p.accept("USING"):
		j.Using = p.names()
	}
	switch {
	case j.Natural && (cross || j.Lateral || j.Kind > plan.Full):
		p.fail(j.Pos, "INCOMPATIBLE_JOIN_TYPES", "a NATURAL join can't be CROSS, SEMI, ANTI or LATERAL")
	case j.Lateral && j.Using != nil:
		p.fail(j.Pos, "UNSUPPORTED_FEATURE", "a LATERAL join can't have USING")
	case j.Lateral && j.Kind > plan.Left:
		p.fail(j.Pos, "INVALID_LATERAL_JOIN_TYPE", "a LATERAL join must be INNER, CROSS or LEFT")
	}
	return j
}

var outerJoins = map[string]plan.JoinKind{"LEFT": plan.Left, "RIGHT": plan.Right, "FULL": plan.Full}

func (p *parser) joinKind() plan.JoinKind {
	switch {
	case p.accept("INNER"), p.accept("CROSS"):
		return plan.Inner
	case p.accept("SEMI"), p.accept("LEFT", "SEMI"):
		return plan.Semi
	case p.accept("ANTI"), p.accept("LEFT", "ANTI"):
		return plan.Anti
	}
	kind, ok := outerJoins[p.peek().key]
	if !ok {
		return plan.Inner
	}
	p.next()
	p.accept("OUTER")
	return kind
}

func (p *parser) lateralView(input plan.Node) plan.Node {
	view := &plan.LateralView{Input: input, Outer: p.accept("OUTER")}
	view.Call = p.invoke(p.pos(), p.name("a table function"))
	if p.isBareAlias() {
		view.Name = p.name("an alias")
	}
	if p.accept("AS") || p.isBareAlias() {
		view.Columns = list(p, p.columnName)
	}
	return view
}

func (p *parser) column() plan.Expr { return p.ident() }

func (p *parser) pivot(input plan.Node) plan.Node {
	pivot := &plan.Pivot{Input: input, Pos: p.pos()}
	p.expect("PIVOT", "(")
	pivot.Aggregates = list(p, p.item)
	p.expect("FOR")
	pivot.For = oneOrBracketed(p, p.column)
	p.expect("IN")
	if !p.accept("(", "ANY", ")") {
		pivot.Values = bracketed(p, p.item)
	}
	p.expect(")")
	return pivot
}

func (p *parser) unpivot(input plan.Node) plan.Node {
	unpivot := &plan.Unpivot{Input: input, Pos: p.pos()}
	p.next()
	unpivot.IncludeNulls = !p.accept("EXCLUDE", "NULLS") && p.accept("INCLUDE", "NULLS")
	p.expect("(")
	unpivot.ValueColumns = oneOrBracketed(p, p.columnName)
	p.expect("FOR")
	unpivot.NameColumn = p.columnName()
	p.expect("IN")
	unpivot.Groups = bracketed(p, func() plan.UnpivotGroup {
		group := plan.UnpivotGroup{Columns: oneOrBracketed(p, p.column)}
		group.Label, _ = p.alias()
		return group
	})
	p.expect(")")
	return unpivot
}
