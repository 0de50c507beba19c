package sql

import (
	"errors"
	"strings"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// rowFunction is what (a, b) calls.
const rowFunction = "struct"

// primary reads an expression that has no operator outside brackets.
func (p *parser) primary() plan.Expr {
	t, pos := p.peek(), p.pos()
	switch {
	case t.kind == numberToken, t.key == "-":
		return p.number()
	case t.kind == stringToken, p.markerLength() > 0 && p.ahead(p.markerLength()).kind == stringToken:
		return stringLiteral(p.joinedText())
	case t.key == "?", t.key == ":":
		return p.parameter()
	case t.key == "*":
		return p.star(pos, nil)
	case t.isName() && p.ahead(1).key == "->", t.key == "(" && p.afterBrackets(p.at).key == "->":
		params := oneOrBracketed(p, p.columnName)
		p.expect("->")
		return &plan.Arrow{Params: params, Body: p.expr(), Pos: pos}
	case p.isSubquery():
		return &plan.Nested{Kind: plan.ScalarSubquery, Query: p.subquery(), Pos: pos}
	case t.key == "(":
		return p.row()
	case p.isSelector():
		return p.selector()
	case !t.isName(), p.isFromClause():
		p.unexpected("an expression")
	}
	if e := p.keywordExpr(); e != nil {
		return e
	}
	parts := p.dottedName("a name")
	switch {
	case p.is(".", "*"):
		p.next()
		return p.star(pos, parts)
	case p.is("("):
		return p.invoke(pos, strings.Join(parts, "."))
	}
	return &plan.Ident{Parts: parts, Pos: pos}
}

// isFromClause tells the keyword FROM from a column of that name.
func (p *parser) isFromClause() bool {
	after := p.ahead(1)
	return p.is("FROM") && (after.key == "(" || after.kind == stringToken || after.isName() && !infixWords[after.key] && !clauseWords[after.key])
}

// keywordExpr reads an expression that starts with a keyword, or returns nil.
func (p *parser) keywordExpr() plan.Expr {
	t, after, pos := p.peek(), p.ahead(1), p.pos()
	switch t.key {
	case "NULL":
		p.next()
		return plan.Null(types.VoidType)
	case "TRUE", "FALSE":
		p.next()
		return plan.Lit(types.BooleanType, t.key == "TRUE")
	case "CASE":
		if after.key != "," && after.key != ")" && !infixWords[after.key] {
			return p.caseExpr()
		}
	case "EXISTS":
		if after.key == "(" && p.isQuery(p.at+2) {
			p.next()
			return &plan.Nested{Kind: plan.ExistsSubquery, Query: p.subquery(), Pos: pos}
		}
	case "INTERVAL":
		if p.isIntervalValue(1) {
			return p.interval()
		}
	}
	if t.kind == wordToken && after.kind == stringToken {
		return p.typedLiteral()
	}
	return nil
}

func (p *parser) star(pos fault.Pos, qualifier []string) plan.Expr {
	p.expect("*")
	star := &plan.Star{Qualifier: qualifier, Pos: pos}
	if p.is("EXCEPT", "(") && !p.isQuery(p.at+2) {
		p.next()
		star.Except = bracketed(p, p.ident)
	}
	return star
}

func (p *parser) ident() *plan.Ident {
	return &plan.Ident{Pos: p.pos(), Parts: p.dottedName("a column's name")}
}

// row reads an expression in brackets, or several, which make a struct.
func (p *parser) row() plan.Expr {
	pos := p.pos()
	p.expect("(")
	first := p.expr()
	if p.accept(")") {
		return first
	}
	fields := []plan.Expr{p.aliased(first)}
	if !p.accept(",") {
		p.unexpected(`")" or ","`)
	}
	fields = append(fields, list(p, columns(p, p.item))...)
	p.expect(")")
	return call(pos, rowFunction, fields...)
}

// item reads an expression that may have an alias.
func (p *parser) item() plan.Expr { return p.aliased(p.expr()) }

func (p *parser) aliased(e plan.Expr) plan.Expr {
	if _, ok := e.(*plan.Star); ok {
		return e
	}
	if p.is("AS", "(") {
		p.next()
		return &plan.Alias{Expr: e, Names: p.names()}
	}
	if name, ok := p.alias(); ok {
		return &plan.Alias{Expr: e, Names: []string{name}}
	}
	return e
}

func (p *parser) caseExpr() plan.Expr {
	e := call(p.pos(), plan.Case)
	p.next()
	var operand plan.Expr
	start := p.size()
	if !p.is("WHEN") {
		operand = p.expr()
	}
	size := p.size() - start
	p.foreseeBranches(size)
	for len(e.Args) == 0 || p.is("WHEN") {
		p.expect("WHEN")
		pos, condition := p.pos(), p.expr()
		if operand != nil {
			p.repeat(size)
			condition = call(pos, plan.Eq, operand, condition)
		}
		p.expect("THEN")
		e.Args = append(e.Args, condition, p.expr())
	}
	if p.accept("ELSE") {
		e.Args = append(e.Args, p.expr())
	}
	p.expect("END")
	return e
}

// foreseeBranches refuses a CASE whose branches are sure to repeat its operand too often. It counts
// each WHEN that can't be a column's name, as far as the next word that may start or end a CASE.
func (p *parser) foreseeBranches(operandSize int) {
	repeated := p.repeated
	for i := p.at; operandSize > 0; i++ {
		switch t := p.token(i); {
		case t.kind == endToken || t.key == "CASE" || t.key == "END":
			return
		case t.key == "(":
			i = int(t.closer)
		case t.key == "WHEN" && p.tokens[i-1].endsOperand(*p.source):
			repeated += operandSize
			if i+repeated > maxSize {
				panic(bailout{fault.At(p.pos(), errTooLarge)})
			}
		}
	}
}

// postfix reads the subscripts, fields, casts and paths that follow e.
func (p *parser) postfix(e plan.Expr) plan.Expr {
	for {
		switch pos := p.pos(); {
		case p.accept("["):
			e = call(pos, plan.Subscript, e, p.expr())
			p.expect("]")
		case p.accept("."):
			e = call(pos, plan.GetField, e, stringLiteral(p.name("a field's name")))
		case p.accept("::"):
			e = call(pos, plan.Cast, e, plan.Null(p.dataType()))
		case p.accept(":"):
			e = call(pos, "variant_get", e, stringLiteral(p.variantPath()), stringLiteral("variant"))
		case p.is("COLLATE") && p.ahead(1).isName():
			p.unsupported("COLLATE")
		default:
			return e
		}
		p.grow()
	}
}

// variantPath reads a.b[0]['c'], and spells it as variant_get wants.
func (p *parser) variantPath() string {
	path := []byte("$")
	key := func(name string) {
		mark := `'`
		if strings.Contains(name, mark) {
			mark = `"`
		}
		path = append(path, "["+mark+name+mark+"]"...)
	}
	if !p.is("[") {
		key(p.name("a field's name"))
	}
	for {
		switch {
		case p.accept("."):
			key(p.name("a field's name"))
		case !p.accept("["):
			return string(path)
		case p.peek().kind == numberToken:
			path = append(path, "["+p.spelling(p.next())+"]"...)
			p.expect("]")
		default:
			key(p.text())
			p.expect("]")
		}
	}
}

// dataType finds where a type ends, and leaves its grammar to [types.Parse].
func (p *parser) dataType() types.Type {
	pos, first := p.pos(), p.at
	p.name("a type")
	switch key := p.token(first).key; {
	case p.is("."):
		p.next()
		p.name("a type")
	case p.is("("):
		p.at = int(p.peek().closer) + 1
		if key == "TIME" {
			p.accept("WITHOUT", "TIME", "ZONE")
		}
	case key == "INTERVAL":
		if _, hasUnit := lookupUnit(p.peek().key); hasUnit {
			p.next()
		}
		if p.accept("TO") {
			p.next()
		}
	case key == "TIMESTAMP", key == "TIME":
		p.accept("WITHOUT", "TIME", "ZONE")
	case (key == "ARRAY" || key == "MAP" || key == "STRUCT") && (p.is("<") || p.is("<>")):
		for depth := 0; p.peek().kind != endToken; {
			symbol := p.next().key
			depth += strings.Count(symbol, "<") - strings.Count(symbol, ">")
			if depth <= 0 {
				break
			}
		}
	}
	var text strings.Builder
	for i := first; i < p.at; i++ {
		text.WriteString(p.spelling(p.token(i)))
		text.WriteByte(' ')
	}
	t, err := types.Parse(text.String())
	if cause, ok := errors.AsType[*fault.Error](err); ok {
		panic(bailout{fault.At(pos, cause)})
	}
	return t
}
