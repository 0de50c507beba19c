package types

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/typedesc"
)

// maxParseDepth is how deeply the text of a type may nest.
const maxParseDepth = 256

// kindsByName has the words that begin a built-in type, but for sizedStrings.
var kindsByName = func() map[string]Kind {
	all := map[string]Kind{}
	for k, traits := range kinds {
		if !Kind(k).IsInterval() {
			for _, name := range append([]string{traits.Name}, traits.Aliases...) {
				all[name] = Kind(k)
			}
		}
	}
	return all
}()

var sizedStrings = []string{"char", "character", "varchar"}

// isReserved leaves out time and uuid, which programs may have defined before they were built in.
func isReserved(name string) bool {
	kind, isKind := kindsByName[name]
	return isKind && kind != KindTime && kind != KindUUID || slices.Contains(sizedStrings, name)
}

// Parse reads a type as Spark spells it, such as map<string,decimal(10,2)>, in any
// letter case. It also knows datetime, for timestamp, and the names of user-defined
// types, such as netip.Addr. char(n) and varchar(n) are string.
//
// timestamp(6) and timestamp(9) are timestamps that a cast or a file's schema holds to
// microseconds or nanoseconds. Frames and tables report both as [TimestampType].
func Parse(text string) (Type, error) {
	p := newParser(text)
	t := p.parseType()
	p.expect("")
	if p.err != nil {
		return VoidType, p.err
	}
	return t, nil
}

// ParseSchema reads a list of columns, such as "id bigint NOT NULL, `full name` string",
// or a struct type.
func ParseSchema(text string) (Schema, error) {
	p := newParser(text)
	end := ""
	if ahead := *p; ahead.accept("struct") && ahead.accept("<") {
		*p, end = ahead, ">"
	}
	schema := p.parseFields(end)
	p.expect("")
	if p.err != nil {
		return nil, p.err
	}
	return schema, nil
}

// A parser looks one token ahead. After its first error it sees only the end of the text.
type parser struct {
	text   *string
	token  string // a word, quoted text with its quotes, one other character, or "" at the end
	offset int
	depth  int
	fields int // so far, at all depths
	err    error
}

func newParser(text string) *parser {
	p := &parser{text: &text}
	p.next()
	return p
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// next returns the current token and moves past it.
func (p *parser) next() string {
	current := p.token
	rest := strings.TrimLeftFunc((*p.text)[p.offset+len(current):], unicode.IsSpace)
	p.offset = len(*p.text) - len(rest)
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case isWordRune(first):
		size = len(rest) - len(strings.TrimLeftFunc(rest, isWordRune))
	case first == '`' || first == '\'' || first == '"':
		size = quotedLength(rest)
	}
	p.token = rest[:max(size, 0)]
	if size < 0 {
		p.fail(p.offset, "PARSE_SYNTAX_ERROR", "this quote is never closed")
	}
	return current
}

// quotedLength returns the length of the quoted text that s starts with, or -1.
func quotedLength(s string) int {
	quote := s[0]
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && quote != '`', s[i] == quote && i+1 < len(s) && s[i+1] == quote:
			i++
		case s[i] == quote:
			return i + 1
		}
	}
	return -1
}

func (p *parser) fail(offset int, condition, format string, args ...any) {
	if p.err == nil {
		p.err = fault.At(fault.Pos{Text: p.text, Offset: offset}, fault.New(condition, format, args...))
	}
	p.token, p.offset = "", len(*p.text)
}

func (p *parser) unexpected(want string) {
	p.fail(p.offset, "PARSE_SYNTAX_ERROR", "expected %s, but found %s", want, describeToken(p.token))
}

func describeToken(token string) string {
	if token == "" {
		return "the end"
	}
	return strconv.Quote(fault.Shorten(token, 40))
}

func (p *parser) accept(token string) bool {
	found := strings.EqualFold(p.token, token)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(tokens ...string) {
	for _, token := range tokens {
		if !p.accept(token) {
			p.unexpected(describeToken(token))
		}
	}
}

func (p *parser) parseName(what string) string {
	if strings.HasPrefix(p.token, "`") {
		quoted := p.next()
		return strings.ReplaceAll(quoted[1:len(quoted)-1], "``", "`")
	}
	if first, _ := utf8.DecodeRuneInString(p.token); !isWordRune(first) {
		p.unexpected(what)
	}
	return p.next()
}

func (p *parser) parseNumber() int {
	n, err := strconv.Atoi(p.token)
	if err != nil {
		p.unexpected("a number")
	}
	p.next()
	return n
}

func (p *parser) parseType() Type {
	start := p.offset
	name := p.parseName("a type")
	if p.accept(".") {
		name += "." + p.parseName("a type")
	}
	lower := strings.ToLower(name)
	if !isReserved(lower) {
		if t, ok := lookupUser(name); ok {
			return t
		}
	}
	switch kind, isKind := kindsByName[lower]; {
	case kind == KindTime:
		return p.parseTime(start)
	case kind.IsNested():
		return p.parseNested(start, lower)
	case kind == KindDecimal:
		return p.parseDecimal(start)
	case lower == "timestamp" && strings.EqualFold(p.token, "without"):
		p.expect("without", "time", "zone")
		return TimestampNTZType
	case (kind == KindTimestamp || kind == KindTimestampNTZ) && p.token == "(":
		return p.parseTimestamp(start, kind)
	case kind == KindCalendarInterval && slices.Contains(unitNames[:], strings.ToLower(p.token)):
		return p.parseInterval(start)
	case isKind:
		return plain(kind)
	case slices.Contains(sizedStrings, lower):
		if !p.accept("(") {
			p.fail(start, "DATATYPE_MISSING_SIZE", "%s needs a length, as in %[1]s(10); string has none", lower)
		}
		p.parseNumber()
		p.expect(")")
		return StringType
	}
	var names []string
	for _, traits := range kinds {
		names = append(names, traits.Name)
	}
	p.fail(start, "UNSUPPORTED_DATATYPE", "there is no type named %s%s", describeToken(name), fault.Suggest(name, names))
	return VoidType
}

func (p *parser) parseNested(start int, kind string) (t Type) {
	p.depth++
	if p.depth > maxParseDepth {
		p.fail(start, "LIMIT_EXCEEDED", "a type may nest %d deep at most", maxParseDepth)
	}
	if !p.accept("<") {
		p.fail(start, "INCOMPLETE_TYPE_DEFINITION", "%s must say what it holds, between < and >", kind)
		return VoidType
	}
	switch kind {
	case "array":
		t = ArrayType(p.parseType())
		p.expect(">")
	case "map":
		key := p.parseType()
		p.expect(",")
		t = MapType(key, p.parseType())
		p.expect(">")
	default:
		t = StructType(p.parseFields(">")...)
	}
	p.depth--
	return t
}

// parseFields reads fields up to and including end.
func (p *parser) parseFields(end string) (fields Schema) {
	if end != "" && p.accept(end) {
		return nil
	}
	for more := true; more; more = p.accept(",") {
		p.fields++
		if p.fields > typedesc.MaxFields {
			p.fail(p.offset, "LIMIT_EXCEEDED", "a type may have %d fields at most", typedesc.MaxFields)
		}
		field := Field{Name: p.parseName("a name"), Nullable: true}
		p.accept(":")
		field.Type = p.parseType()
		if p.accept("not") {
			p.expect("null")
			field.Nullable = false
		}
		if p.accept("comment") {
			if strings.IndexAny(p.token, `'"`) != 0 {
				p.unexpected("a quoted comment")
			}
			p.next()
		}
		fields = append(fields, field)
	}
	p.expect(end)
	return fields
}

func (p *parser) parseDecimal(start int) Type {
	precision, scale := 10, 0
	if p.accept("(") {
		precision = p.parseNumber()
		if p.accept(",") {
			scale = p.parseNumber()
		}
		p.expect(")")
	}
	switch {
	case precision > MaxPrecision:
		p.fail(start, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "a decimal holds %d digits at most, not %d", MaxPrecision, precision)
	case precision < 1 || scale > precision:
		p.fail(start, "UNSUPPORTED_DATATYPE", "a decimal needs at least one digit, and no more after the point than in all")
	default:
		return DecimalType(precision, scale)
	}
	return VoidType
}

func (p *parser) parseTime(start int) Type {
	precision := calendar.MicroDigits
	if p.accept("(") {
		precision = p.parseNumber()
		p.expect(")")
	}
	if p.accept("without") {
		p.expect("time", "zone")
	}
	if precision > calendar.NanoDigits {
		p.fail(start, "UNSUPPORTED_TIME_PRECISION", "a time has 0 to 9 digits after the point, not %d", precision)
		return VoidType
	}
	return TimeType(precision)
}

func (p *parser) parseTimestamp(start int, kind Kind) Type {
	p.expect("(")
	digits := p.parseNumber()
	p.expect(")")
	unit, ok := map[int]typedesc.Unit{calendar.MicroDigits: typedesc.Micros, calendar.NanoDigits: typedesc.Nanos}[digits]
	if !ok {
		p.fail(start, "UNSUPPORTED_DATATYPE", "a timestamp has 6 or 9 digits after the point, not %d", digits)
	}
	return intern(kind, typedesc.Descriptor{Unit: unit})
}

func (p *parser) parseInterval(start int) Type {
	from := p.parseUnit()
	if !p.accept("to") {
		return IntervalType(from, from)
	}
	to := p.parseUnit()
	if from >= to || (from <= Month) != (to <= Month) {
		p.fail(start, "UNSUPPORTED_DATATYPE", "an interval can't run from %v to %v", from, to)
		return VoidType
	}
	return IntervalType(from, to)
}

func (p *parser) parseUnit() IntervalUnit {
	for unit, name := range unitNames {
		if p.accept(name) {
			return IntervalUnit(unit)
		}
	}
	p.unexpected("year, month, day, hour, minute or second")
	return Year
}
