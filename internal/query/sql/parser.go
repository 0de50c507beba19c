package sql

import (
	"strconv"
	"strings"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/typedesc"
	"github.com/weft/weft/internal/query/plan"
)

// MaxLength is the most bytes that a statement may have.
const MaxLength = 16 << 20

// The limits keep the recursion and the work of every later step in bounds.
const (
	maxSize         = 4_000_000 // tokens, counting again those that BETWEEN and CASE repeat
	maxNesting      = 1_000     // brackets, subqueries and prefix operators within each other
	maxHeight       = 20_000    // operators on the longest path of the tree, as in a + b + c + …
	maxGroupingSets = 4_096
)

const (
	syntaxError   = "PARSE_SYNTAX_ERROR"
	limitExceeded = "LIMIT_EXCEEDED"
)

var (
	errTooLong  = fault.New(limitExceeded, "SQL text may be %d MiB long at most", MaxLength>>20)
	errTooLarge = fault.New(limitExceeded, "a statement may have %d tokens at most", maxSize)
	errTooDeep  = fault.New(limitExceeded, "SQL may nest %d deep at most", maxNesting)
)

// A parser never backtracks: brackets are paired beforehand, so it can look past them.
// Its methods stop at the first error by panicking with a bailout.
type parser struct {
	source *string
	upper  string // the source, for the keys of its tokens
	tokens []lexeme
	at     int

	nesting  int // of the construct being read
	height   int // of the tallest part of it so far
	repeated int // tokens that lowering has used more than once

	begun    Statement         // one that changes the session, as far as it has been read
	computed map[lexeme]string // the spellings of the names that IDENTIFIER gave

	params         Params
	markers        []int // where each ? starts
	usedPositional int
	usedNames      map[string]bool
	bound          map[plan.Expr]bool
	files          map[string]plan.Node // so that a file named twice is inferred once
}

type bailout struct{ err error }

// parse applies a rule to the whole of a text.
func parse[T any](text string, params Params, rule func(*parser) T) (result T, err error) {
	p := &parser{source: &text, params: params, usedNames: map[string]bool{}, bound: map[plan.Expr]bool{}, files: map[string]plan.Node{}}
	if p.tokens, err = lex(&text, params); err != nil {
		return result, err
	}
	p.upper = upperASCII(text)
	defer func() {
		switch r := recover().(type) {
		case nil:
		case bailout:
			err = r.err
		default:
			panic(r)
		}
	}()
	p.findMarkers()
	p.computeNames()
	parsed := rule(p)
	if p.peek().kind != endToken {
		p.unexpected("the end")
	}
	p.checkParamsUsed()
	return parsed, nil
}

func (p *parser) fail(pos fault.Pos, condition, format string, args ...any) {
	panic(bailout{fault.At(pos, fault.New(condition, format, args...))})
}

func (p *parser) unexpected(want string) {
	found := "the end"
	if t := p.peek(); t.kind != endToken {
		found = quote(p.spelling(t))
	}
	p.fail(p.pos(), syntaxError, "syntax error: expected %s, but found %s", want, found)
}

func (p *parser) unsupported(what string) {
	p.fail(p.pos(), "UNSUPPORTED_FEATURE", "%s is not supported", what)
}

func quote(text string) string { return strconv.Quote(fault.Shorten(text, 40)) }

// enter starts a nested construct. Its result goes to leave.
func (p *parser) enter() (outerHeight int) {
	p.nesting++
	if p.nesting > maxNesting {
		panic(bailout{fault.At(p.pos(), errTooDeep)})
	}
	outerHeight, p.height = p.height, 0
	return outerHeight
}

func (p *parser) leave(outerHeight int) {
	p.nesting--
	p.height = max(p.height, outerHeight)
}

// grow notes that a loop has put one more node on top of what it has read.
func (p *parser) grow() {
	p.height++
	if p.height > maxHeight {
		p.fail(p.pos(), limitExceeded, "a chain of operators may be %d long at most", maxHeight)
	}
}

// size counts the tokens so far as later steps will meet them.
func (p *parser) size() int { return p.at + p.repeated }

// repeat notes that an operand of the given size is used once more. Nested repeats
// would otherwise let a short text stand for an enormous tree.
func (p *parser) repeat(size int) {
	p.repeated += size
	if p.size() > maxSize {
		panic(bailout{fault.At(p.pos(), errTooLarge)})
	}
}

func (p *parser) keyOf(l lexeme) string {
	switch {
	case l.kind != wordToken && l.kind != symbolToken:
		return ""
	case l.computed > 0:
		return "."
	}
	return p.upper[l.start:l.end]
}

func (p *parser) token(i int) token {
	l := p.tokens[min(i, len(p.tokens)-1)]
	return token{l, p.keyOf(l)}
}

func (p *parser) peek() token       { return p.token(p.at) }
func (p *parser) ahead(n int) token { return p.token(p.at + n) }
func (p *parser) pos() fault.Pos    { return fault.Pos{Text: p.source, Offset: int(p.peek().start)} }

func (p *parser) spelling(t token) string {
	if t.computed > 0 {
		return p.computed[t.lexeme]
	}
	return (*p.source)[t.start:t.end]
}

// afterBrackets returns the token after the partner of the opening bracket at index i.
func (p *parser) afterBrackets(i int) token { return p.token(int(p.token(i).closer) + 1) }

func (p *parser) next() token {
	p.at++
	if err := p.params.poll(p.at); err != nil {
		panic(bailout{err})
	}
	return p.ahead(-1)
}

// is reports whether the coming tokens are these keywords and symbols.
func (p *parser) is(keys ...string) bool {
	for i, key := range keys {
		if p.ahead(i).key != key {
			return false
		}
	}
	return true
}

func (p *parser) accept(keys ...string) bool {
	found := p.is(keys...)
	if found {
		p.at += len(keys)
	}
	return found
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.accept(key) {
			p.unexpected(quote(key))
		}
	}
}

func (t token) isName() bool { return t.kind == wordToken || t.kind == quotedToken }

func (p *parser) name(what string) string {
	if !p.peek().isName() {
		p.unexpected(what)
	}
	return unquoteName(p.spelling(p.next()))
}

func unquoteName(text string) string {
	if text[0] == '`' {
		return strings.ReplaceAll(text[1:len(text)-1], "``", "`")
	}
	return text
}

func (p *parser) dottedName(what string) []string {
	parts := []string{p.name(what)}
	for p.is(".") && p.ahead(1).isName() {
		if len(parts) == maxHeight {
			p.fail(p.pos(), limitExceeded, "a name may have %d parts at most", maxHeight)
		}
		p.next()
		parts = append(parts, p.name(what))
	}
	return parts
}

// fullName reads a name that may have a database before it.
func (p *parser) fullName(what string) string { return strings.Join(p.dottedName(what), ".") }

func (p *parser) columnName() string { return p.name("a column's name") }

// names reads (a, b, …).
func (p *parser) names() []string { return bracketed(p, columns(p, p.columnName)) }

// list reads one or more items with commas between them.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// columns makes a rule count its items, where each stands for a column or a field.
func columns[T any](p *parser, item func() T) func() T {
	n := 0
	return func() T {
		n++
		if n > typedesc.MaxFields {
			p.fail(p.pos(), limitExceeded, "a table may have %d columns at most, and a type %[1]d fields", typedesc.MaxFields)
		}
		return item()
	}
}

// bracketed reads a list in round brackets.
func bracketed[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.expect(")")
	return items
}

// oneOrBracketed reads a single item, or a list in round brackets.
func oneOrBracketed[T any](p *parser, item func() T) []T {
	if p.is("(") {
		return bracketed(p, item)
	}
	return []T{item()}
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// clauseWords may follow an expression or a table, so they aren't taken for an alias that lacks AS.
	clauseWords = setOf(`FROM WHERE HAVING WINDOW LIMIT OFFSET UNION INTERSECT EXCEPT MINUS SELECT FOR ON USING
		JOIN INNER CROSS LEFT RIGHT FULL SEMI ANTI NATURAL LATERAL PIVOT UNPIVOT TABLESAMPLE QUALIFY AS INSERT`)
	// queryEnders may follow a query in brackets, but not an expression or a table.
	queryEnders = setOf(`) UNION INTERSECT EXCEPT MINUS ORDER SORT CLUSTER DISTRIBUTE LIMIT OFFSET |>`)
)

// isBareAlias reports whether an alias without AS is next.
func (p *parser) isBareAlias() bool {
	t, after := p.peek(), p.ahead(1)
	if clauseWords[t.key] {
		return t.key != "AS" && (after.key == "," || after.key == "FROM")
	}
	return t.isName() && after.key != "BY" && !p.isAsOf()
}

// alias reads [AS] name, if that is next.
func (p *parser) alias() (name string, found bool) {
	if p.accept("AS") || p.isBareAlias() {
		return p.name("an alias"), true
	}
	return "", false
}

// isQuery reports whether a query starts at index i, just inside an opening bracket.
func (p *parser) isQuery(i int) bool {
	for p.token(i).key == "(" && queryEnders[p.afterBrackets(i).key] {
		i++
	}
	after := p.token(i + 1)
	switch p.token(i).key {
	case "SELECT":
		return after.key != ")" && after.key != ","
	case "WITH", "TABLE", "FROM", "VALUES":
		return after.key == "(" || after.kind != symbolToken && !infixWords[after.key]
	}
	return false
}

// isSubquery reports whether a query in brackets is next.
func (p *parser) isSubquery() bool { return p.is("(") && p.isQuery(p.at+1) }

func (p *parser) subquery() plan.Node {
	p.expect("(")
	query := p.query()
	p.expect(")")
	return query
}
