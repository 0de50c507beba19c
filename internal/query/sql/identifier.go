package sql

import (
	"slices"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// computeNames puts a name's tokens in place of each IDENTIFIER(text), so that the clause goes
// wherever a name does. The text can only ever be names: it is never read as other SQL.
func (p *parser) computeNames() {
	if !slices.ContainsFunc(p.tokens, p.isIdentifier) {
		return
	}
	done := make([]lexeme, 0, len(p.tokens))
	var open []int
	for _, t := range p.tokens {
		done = append(done, t)
		switch {
		case t.is(*p.source, '('):
			open = append(open, len(done)-1)
		case t.is(*p.source, ')') && len(open) > 0:
			bracket := open[len(open)-1]
			open = open[:len(open)-1]
			if bracket > 0 && p.isIdentifier(done[bracket-1]) {
				done = append(done[:bracket-1], p.computeName(done[bracket-1], done[bracket:])...)
			}
		}
	}
	p.tokens, p.at = pair(*p.source, done), 0
}

func (p *parser) isIdentifier(l lexeme) bool { return p.keyOf(l) == "IDENTIFIER" }

func (p *parser) computeName(keyword lexeme, brackets []lexeme) (name []lexeme) {
	end := brackets[len(brackets)-1].end
	p.tokens, p.at = pair(*p.source, append(slices.Clone(brackets), lexeme{start: end, end: end})), 1
	pos := fault.Pos{Text: p.source, Offset: int(keyword.start)}
	text := p.constantText(p.expr(), pos)
	p.expect(")")
	const mostParts = 256
	words, rest := firstWords(text, 2*mostParts)
	isName := rest == "" && len(words)%2 == 1
	if p.computed == nil {
		p.computed = map[lexeme]string{}
	}
	for i, w := range words {
		t := lexeme{kind: symbolToken, computed: int16(i + 1), start: keyword.start, end: end}
		spelling := "."
		if i%2 == 0 {
			t.kind, spelling = quotedToken, backquote(w.Value)
		}
		isName = isName && (i%2 == 0 && w.Name || i%2 == 1 && w.Key == ".")
		p.computed[t], name = spelling, append(name, t)
	}
	if !isName {
		p.fail(pos, syntaxError, "%s is not a name; one with spaces or signs in it needs backquotes", quote(text))
	}
	return name
}

// constantText returns the value of an expression that reads no table.
func (p *parser) constantText(e plan.Expr, pos fault.Pos) string {
	literal, isLiteral := e.(*plan.Literal)
	if !isLiteral && p.params.Evaluate != nil {
		var err error
		literal, err = p.params.Evaluate(e)
		if err != nil {
			panic(bailout{fault.At(pos, err)})
		}
	}
	if literal == nil || literal.Type() != types.StringType || literal.Nullable() {
		p.fail(pos, "NOT_A_CONSTANT_STRING", "IDENTIFIER needs a constant string that is not NULL")
	}
	return vec.At[string](literal.Value, 0)
}
