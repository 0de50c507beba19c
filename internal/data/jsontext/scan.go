// Package jsontext scans JSON, and reads it into vectors, for files and
// for the built-in functions alike.
//
// It opens no files, and leaves the conversion of scalars from text to its callers.
package jsontext

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weft/weft/internal/data/vec"
)

// MaxDepth is how deep arrays and objects may nest.
const MaxDepth = 500

// A Kind is a sort of JSON value.
type Kind uint8

// The kinds. NaN, Infinity and -Infinity count as numbers.
const (
	Invalid Kind = iota // no value starts here
	Null
	Bool
	Number
	String
	Array
	Object
)

var kinds = [256]Kind{
	'n': Null, 't': Bool, 'f': Bool, '"': String, '[': Array, '{': Object, '-': Number, 'N': Number, 'I': Number,
	'0': Number, '1': Number, '2': Number, '3': Number, '4': Number, '5': Number, '6': Number, '7': Number, '8': Number, '9': Number,
}

// A SyntaxError says where text stops being JSON.
type SyntaxError struct {
	Offset int
	Reason string
}

func (e *SyntaxError) Error() string { return e.Reason }

// A Scanner reads values from the front of a text. A failure sticks and ends every
// loop, so a caller checks [Scanner.Err] once, at the end.
//
//	for more := s.Enter(); more; more = s.NextMember() {
//		key := s.Key()
//		s.Skip()
//	}
type Scanner struct {
	// Arena, unless nil, may stop a built-in that is reading a long text.
	Arena *vec.Arena

	text  string
	at    int
	depth int
	err   *SyntaxError

	halfPair bool
	careful  bool // [passValue] has failed, and would only fail again at each level
}

// Reset starts on another text.
func (s *Scanner) Reset(text string) { *s = Scanner{Arena: s.Arena, text: text} }

// Offset returns how many bytes have been read.
func (s *Scanner) Offset() int { return s.at }

// Err returns the first failure, a [*SyntaxError].
func (s *Scanner) Err() error {
	if s.err == nil {
		return nil
	}
	return s.err
}

// SawHalfPair reports whether a string had half of a surrogate pair, which reads as U+FFFD.
func (s *Scanner) SawHalfPair() bool { return s.halfPair }

func (s *Scanner) fail(reason string) {
	if s.err == nil {
		s.err = &SyntaxError{s.at, reason}
	}
	s.at = len(s.text)
}

func (s *Scanner) expected(what string) {
	switch {
	case s.err != nil:
	case s.at >= len(s.text):
		s.fail("the JSON ends where " + what + " should be")
	default:
		found, _ := utf8.DecodeRuneInString(s.text[s.at:])
		s.fail(fmt.Sprintf("the JSON has %q where %s should be", found, what))
	}
}

// next skips white space and returns the byte after it, or 0 at the end.
func (s *Scanner) next() byte {
	if s.at < len(s.text) && s.text[s.at] > ' ' {
		return s.text[s.at]
	}
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

// Peek skips white space and returns the kind of the next value.
func (s *Scanner) Peek() Kind { return kinds[s.next()] }

// End fails unless only white space is left.
func (s *Scanner) End() {
	s.next()
	if s.at < len(s.text) {
		s.expected("the end")
	}
}

// Enter goes into the array or object that [Scanner.Peek] has found, and reports
// whether it has an element or a member. If not, it has been read to its end.
func (s *Scanner) Enter() bool {
	s.depth++
	if s.depth > MaxDepth {
		s.fail(fmt.Sprintf("the JSON is nested deeper than the limit of %d levels", MaxDepth))
		return false
	}
	closer := s.text[s.at] + ']' - '['
	s.at++
	if s.next() != closer {
		return true
	}
	s.at++
	s.depth--
	return false
}

// NextElement follows an element, and reports whether the array has another.
func (s *Scanner) NextElement() bool { return s.more(']', "a comma or ]") }

// NextMember follows a member's value, and reports whether the object has another.
func (s *Scanner) NextMember() bool { return s.more('}', "a comma or }") }

func (s *Scanner) more(closer byte, what string) bool {
	switch s.next() {
	case ',':
		s.at++
		s.Arena.Spend(1)
		return true
	case closer:
		s.at++
		s.depth--
	default:
		s.expected(what)
	}
	return false
}

// Key reads a member's name and the colon after it.
func (s *Scanner) Key() string {
	if rest := s.text[s.at:]; len(rest) >= 2*8+3 && rest[0] == '"' { // short, with no space or escape, as most are
		end := 1 + bits.TrailingZeros64(stopsIn(rest[1:9]))/8
		if end == 9 {
			end += bits.TrailingZeros64(stopsIn(rest[9:17])) / 8
		}
		if rest[end] == '"' && rest[end+1] == ':' {
			s.at += end + 2
			return rest[1:end]
		}
	}
	if s.next() != '"' {
		s.expected("a key in double quotes")
		return ""
	}
	key := s.Text()
	if s.next() != ':' {
		s.expected("a colon")
		return ""
	}
	s.at++
	return key
}

// Text reads any value. It returns a string's content, and another value as it is
// written. The result is a view of the text, unless the string has escapes.
func (s *Scanner) Text() string {
	if s.next() != '"' {
		return s.Skip()
	}
	content, escaped := s.quoted()
	if escaped {
		return Unescape(content)
	}
	return content
}

// Skip reads any value, and returns it as it is written.
func (s *Scanner) Skip() string {
	if s.careful || s.depth > MaxDepth-passedDepth {
		return s.skipCarefully()
	}
	from := passSpace(s.text, s.at)
	if end := passValue(s.text, from); end != odd {
		s.at = end
		return s.text[from:end]
	}
	s.careful = true
	value := s.skipCarefully()
	s.careful = false
	return value
}

func (s *Scanner) skipCarefully() string {
	kind := s.Peek()
	from := s.at
	switch kind {
	case String:
		s.quoted()
	case Number:
		s.number()
	case Array:
		for more := s.Enter(); more; more = s.NextElement() {
			s.Skip()
		}
	case Object:
		for more := s.Enter(); more; more = s.NextMember() {
			s.Key()
			s.Skip()
		}
	default:
		if !s.word("null") && !s.word("true") && !s.word("false") {
			s.expected("a value")
		}
	}
	return s.text[from:s.at]
}

func (s *Scanner) skip(c byte) bool {
	found := s.at < len(s.text) && s.text[s.at] == c
	if found {
		s.at++
	}
	return found
}

func (s *Scanner) word(w string) bool {
	found := strings.HasPrefix(s.text[s.at:], w)
	if found {
		s.at += len(w)
	}
	return found
}

func (s *Scanner) number() {
	s.skip('-')
	if !s.skip('0') && !s.digits() {
		if !s.word("NaN") && !s.word("Infinity") {
			s.expected("a value")
		}
		return
	}
	if s.skip('.') && !s.digits() {
		s.expected("a digit")
	}
	if s.skip('e') || s.skip('E') {
		if !s.skip('+') {
			s.skip('-')
		}
		if !s.digits() {
			s.expected("a digit")
		}
	}
}

func (s *Scanner) digits() bool {
	from, at := s.at, s.at
	for at < len(s.text) && s.text[at]-'0' <= 9 {
		at++
	}
	s.at = at
	return at > from
}

// quoted reads a string, and returns what is between its quotes.
func (s *Scanner) quoted() (content string, escaped bool) {
	from := s.at + 1
	for s.at = from; ; escaped = true {
		s.at = plainUntil(s.text, s.at)
		switch rest := s.text[s.at:]; {
		case rest == "":
			s.expected("a closing quote")
		case rest[0] == '"':
			s.at++
			return s.text[from : s.at-1], escaped
		case rest[0] != '\\':
			s.fail(fmt.Sprintf("a JSON string has the control character %q, which needs an escape", rest[0]))
		case len(rest) > 1 && unescaped[rest[1]] != 0:
			s.at += 2
			continue
		case codeUnit(rest) >= 0:
			s.passCodeUnits(rest)
			continue
		default:
			s.fail("a JSON string has a backslash that starts no escape")
		}
		return "", false
	}
}

// passCodeUnits reads the \u escape that rest starts with, or the pair of them.
func (s *Scanner) passCodeUnits(rest string) {
	const size = len(`\u0000`)
	s.at += size
	switch first := codeUnit(rest); {
	case !utf16.IsSurrogate(first):
	case utf16.DecodeRune(first, codeUnit(rest[size:])) == utf8.RuneError:
		s.halfPair = true
	default:
		s.at += size
	}
}

// plainUntil returns the first quote, backslash or control character from at on, or the end.
func plainUntil(text string, at int) int {
	for ; at+8 <= len(text); at += 8 {
		if found := stopsIn(text[at : at+8]); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

// stopsIn marks such bytes among eight. A borrow can mark a wrong one, but only after a right one.
func stopsIn(eight string) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	w := binary.LittleEndian.Uint64(vec.BytesOf(eight))
	return ((w ^ '"'*ones - ones) | (w ^ '\\'*ones - ones) | (w - ' '*ones)) &^ w & highs
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// codeUnit returns the value of the \u escape that text starts with, or -1.
func codeUnit(text string) rune {
	if len(text) >= 6 && text[:2] == `\u` {
		if n, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
			return rune(n)
		}
	}
	return -1
}

// Unescape returns what a string's content stands for, which is a view unless that has escapes.
func Unescape(text string) string {
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	return vec.StringOf(AppendUnescaped(make([]byte, 0, len(text)), text))
}

// AppendUnescaped appends what a string's content stands for. It takes valid escapes. Half a surrogate pair becomes U+FFFD.
func AppendUnescaped(out []byte, text string) []byte {
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 {
			return append(out, text...)
		}
		out, text = append(out, text[:i]...), text[i:]
		if c := unescaped[text[1]]; c != 0 {
			out, text = append(out, c), text[2:]
			continue
		}
		r := codeUnit(text)
		text = text[6:]
		if pair := utf16.DecodeRune(r, codeUnit(text)); pair != utf8.RuneError {
			r, text = pair, text[6:]
		}
		out = utf8.AppendRune(out, r)
	}
}
