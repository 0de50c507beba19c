package sql

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	wordToken             // a keyword or a plain name
	quotedToken           // a name in backquotes
	numberToken
	stringToken
	symbolToken
)

// A lexeme is what is kept of a token. It is small and has no pointers, since a statement may have millions.
type lexeme struct {
	kind       tokenKind
	computed   int16 // its place, from 1, in a name that IDENTIFIER gave
	closer     int32 // of an opening round bracket: the index of its partner, or of the end
	start, end int32
}

// is reports whether l is a symbol of one byte that starts no longer one.
func (l lexeme) is(source string, symbol byte) bool {
	return l.kind == symbolToken && source[l.start] == symbol
}

// endsOperand reports whether l is sure to, as a word that may be an operator is not.
func (l lexeme) endsOperand(source string) bool {
	return l.kind == numberToken || l.kind == stringToken || l.kind == quotedToken || l.is(source, ')')
}

type token struct {
	lexeme
	key string // a word with its ASCII in upper case, or a symbol; empty for other kinds
}

// upperASCII keeps each byte in its place.
func upperASCII(s string) string {
	upper := []byte(s)
	for i, c := range upper {
		if c-'a' < 26 {
			upper[i] -= 'a' - 'A'
		}
	}
	return vec.StringOf(upper)
}

// longSymbols is ordered so that the first match is the longest.
var longSymbols = []string{"<=>", ">>>", "<=", ">=", "<>", "!=", "==", "!<", "!>", "<<", ">>", "||", "|>", "::", "->", "=>"}

// lex returns all the tokens of a text, ending with an endToken.
func lex(source *string, params Params) (tokens []lexeme, err error) {
	if len(*source) > MaxLength {
		return nil, errTooLong
	}
	room := min(len(*source)/2+2, 1024)
	if len(*source) > longText {
		room, err = countTokens(*source, params)
		if err != nil {
			return nil, err
		}
	}
	tokens = make([]lexeme, 0, room)
	for offset, depth := 0, 0; ; {
		kind, start, end, err := scan(source, offset)
		if err = cmp.Or(err, params.poll(len(tokens))); err != nil {
			return nil, err
		}
		t := lexeme{kind: kind, start: int32(start), end: int32(end)}
		switch {
		case t.is(*source, '('):
			depth++
			if depth > maxNesting {
				return nil, fault.At(fault.Pos{Text: source, Offset: start}, errTooDeep)
			}
		case t.is(*source, ')'):
			depth = max(depth-1, 0)
		case t.kind == endToken:
			return pair(*source, append(tokens, t)), nil
		}
		tokens, offset = append(tokens, t), end
	}
}

// The tokens of a long text are counted before any is kept.
const longText = 64 << 10

// countTokens stops at a comment or a quote that is not closed.
func countTokens(text string, params Params) (n int, err error) {
	for n = 1; ; n++ {
		rest, closed := skipBlanks(text)
		_, size := measure(rest)
		switch {
		case n > maxSize:
			return 0, errTooLarge
		case !closed || size <= 0:
			return n, nil
		}
		if err := params.poll(n); err != nil {
			return 0, err
		}
		text = rest[size:]
	}
}

// poll looks at the context once in many tokens.
func (p *Params) poll(tokens int) error {
	if (tokens+1)%4096 != 0 || p.Ctx == nil {
		return nil
	}
	return p.Ctx.Err()
}

// pair tells each opening bracket where it is closed.
func pair(source string, tokens []lexeme) []lexeme {
	var open []int
	for i, t := range tokens {
		switch {
		case t.is(source, '('):
			tokens[i].closer, open = int32(len(tokens)-1), append(open, i)
		case t.is(source, ')') && len(open) > 0:
			tokens[open[len(open)-1]].closer, open = int32(i), open[:len(open)-1]
		}
	}
	return tokens
}

// scan returns the first token at or after an offset.
func scan(source *string, offset int) (kind tokenKind, start, end int, err error) {
	rest, closed := skipBlanks((*source)[offset:])
	start = len(*source) - len(rest)
	pos := fault.Pos{Text: source, Offset: start}
	if !closed {
		return 0, 0, 0, fault.At(pos, fault.New("UNCLOSED_BRACKETED_COMMENT", "this comment is never closed"))
	}
	kind, size := measure(rest)
	if size < 0 {
		return 0, 0, 0, fault.At(pos, fault.New(syntaxError, "this quote is never closed"))
	}
	return kind, start, start + size, nil
}

// skipBlanks drops leading space and comments, hints among them. It stops at a comment that is not closed.
func skipBlanks(s string) (rest string, closed bool) {
	for {
		if s != "" && s[0] > ' ' && s[0] < utf8.RuneSelf && s[0] != '-' && s[0] != '/' {
			return s, true
		}
		s = strings.TrimLeftFunc(s, unicode.IsSpace)
		switch {
		case strings.HasPrefix(s, "--"):
			end := strings.IndexAny(s, "\r\n")
			if end < 0 {
				return "", true
			}
			s = s[end:]
		case strings.HasPrefix(s, "/*"):
			size := commentLength(s)
			if size < 0 {
				return s, false
			}
			s = s[size:]
		default:
			return s, true
		}
	}
}

// commentLength measures a bracketed comment, which may hold others. It is -1 if not closed.
func commentLength(s string) int {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			depth, i = depth-1, i+1
			if depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// measure finds the token that s starts with. Its size is -1 for an open quote.
func measure(s string) (kind tokenKind, size int) {
	if s == "" {
		return endToken, 0
	}
	switch c := s[0]; {
	case isSymbol[c]:
		return symbolToken, symbolLength(s)
	case c == '`':
		return quotedToken, quotedLength(s, false)
	case isQuote(c):
		return stringToken, quotedLength(s, true)
	case (c == 'r' || c == 'R') && len(s) > 1 && isQuote(s[1]):
		if end := strings.IndexByte(s[2:], s[1]); end >= 0 {
			return stringToken, end + 3
		}
		return stringToken, -1
	}
	if size := numberLength(s); size > 0 {
		return numberToken, size
	}
	if size := wordLength(s); size > 0 {
		return wordToken, size
	}
	_, size = utf8.DecodeRuneInString(s)
	return symbolToken, size
}

// isSymbol has the bytes that start symbols, and no other token.
var isSymbol = func() (table [256]bool) {
	for _, c := range "!%&()*+,-/:;<=>?[]^|~" {
		table[c] = true
	}
	return table
}()

func symbolLength(s string) int {
	if len(s) > 1 && isSymbol[s[1]] {
		for _, symbol := range longSymbols {
			if symbol[0] == s[0] && strings.HasPrefix(s, symbol) {
				return len(symbol)
			}
		}
	}
	return 1
}

func isQuote(c byte) bool { return c == '\'' || c == '"' }

func quotedLength(s string, escapes bool) int {
	quote := s[0]
	for i := 1; i < len(s); i++ {
		if escapes && s[i] == '\\' || s[i] == quote && i+1 < len(s) && s[i+1] == quote {
			i++
		} else if s[i] == quote {
			return i + 1
		}
	}
	return -1
}

func wordLength(s string) int {
	if s == "" || s[0] < '0' || isSymbol[s[0]] {
		return 0
	}
	return len(s) - len(strings.TrimLeftFunc(s, func(r rune) bool {
		return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
	}))
}

func skipDigits(s string, i int) int {
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return i
}

// numberLength measures a number and its suffix. It is 0 for a name such as 2nd.
func numberLength(s string) int {
	whole := skipDigits(s, 0)
	i := whole
	if i < len(s) && s[i] == '.' {
		i = skipDigits(s, i+1)
	}
	if i == 0 || i == 1 && whole == 0 {
		return 0
	}
	if digits := i + 1; digits < len(s) && (s[i] == 'e' || s[i] == 'E') {
		if s[digits] == '+' || s[digits] == '-' {
			digits++
		}
		if end := skipDigits(s, digits); end > digits {
			i = end
		}
	}
	end := i + wordLength(s[i:])
	if end == i {
		return end
	}
	switch strings.ToUpper(s[i:end]) {
	case "D", "F", "BD":
		return end
	case "Y", "S", "L":
		if i == whole {
			return end
		}
	}
	if strings.Contains(s[:i], ".") {
		return whole
	}
	return 0
}
