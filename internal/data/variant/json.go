package variant

import (
	"encoding/base64"
	"errors"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/numtext"
	"github.com/weft/weft/internal/base/uuid"
	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/data/vec"
)

// A Dialect says what JSON may hold.
type Dialect uint8

// The dialects.
const (
	// Strict is that of parse_json. It refuses NaN and Infinity, and reads only the first value.
	Strict Dialect = iota
	// Printed reads back what [Value.AppendJSON] wrote, in which only a double ends in ".0".
	Printed
	// Stored is Printed for the first release's files, which kept text as it came. A repeated
	// key has its first value, as it had in a path.
	Stored
)

// Parse appends the variant of a JSON text. A number of up to 38 digits is exact, unless it has an exponent.
// The arena, which may be nil, only stops long work.
func Parse(a *vec.Arena, dst []byte, text string, d Dialect) ([]byte, error) {
	var s jsontext.Scanner
	s.Reset(jsontext.ValidUTF8(text))
	b, start := newBuilder(), len(dst)
	b.arena, b.keepsFirst, b.dropped = a, d == Stored, false
	b.json(&s, d)
	if d != Strict {
		s.End()
	}
	if err := s.Err(); err != nil {
		b.err = err
	}
	dst, err := b.finish(dst)
	if err == nil && b.dropped { // keys that are no longer used must go
		dst = Of(string(dst[start:])).AppendTo(dst[:start])
	}
	b.release()
	return dst, err
}

func (b *builder) json(s *jsontext.Scanner, d Dialect) {
	switch s.Peek() {
	case jsontext.Array:
		array := b.begin(basicArray)
		for more := s.Enter(); more; more = s.NextElement() {
			b.json(s, d)
		}
		b.end(array)
	case jsontext.Object:
		object := b.begin(basicObject)
		for more := s.Enter(); more; more = s.NextMember() {
			b.name(s.Key())
			b.json(s, d)
		}
		b.end(object)
	case jsontext.String:
		if quoted := s.Skip(); s.Err() == nil {
			b.escaped(quoted[1 : len(quoted)-1])
		}
	case jsontext.Number:
		if text := s.Skip(); s.Err() == nil {
			b.number(text, d)
		}
	case jsontext.Bool:
		b.bool(s.Skip() == "true")
	case jsontext.Null, jsontext.Invalid:
		s.Skip()
		b.null()
	}
}

func (b *builder) escaped(content string) {
	if strings.IndexByte(content, '\\') >= 0 {
		b.text = jsontext.AppendUnescaped(b.text[:0], content)
		content = vec.StringOf(b.text)
	}
	b.string(content)
}

func (b *builder) number(text string, d Dialect) {
	if d != Strict && strings.HasSuffix(text, ".0") {
		f, _ := numtext.ParseDouble(text) // the scanner has checked it
		if b.spell(f) == text {
			b.double(f)
			return
		}
	}
	switch n, scale, ok := shortNumber(text); {
	case ok && scale == 0:
		b.int(n)
	case ok:
		b.decimal(decimal.FromInt64(n), scale)
	case d == Strict && strings.ContainsAny(text, "NI"):
		b.fail(errors.New(text + " is not a JSON number"))
	default:
		b.longNumber(text)
	}
}

// shortNumber reads a valid number, if it has few digits and no exponent.
func shortNumber(text string) (n int64, scale int, ok bool) {
	digits, isNegative := strings.CutPrefix(text, "-")
	if len(digits) > decimal8Digits {
		return 0, 0, false
	}
	for i := range len(digits) {
		switch c := digits[i]; {
		case c-'0' <= 9:
			n = 10*n + int64(c-'0')
		case c == '.':
			scale = len(digits) - i - 1
		default:
			return 0, 0, false
		}
	}
	if isNegative {
		n = -n
	}
	return n, scale, true
}

func (b *builder) longNumber(text string) {
	if exact, _, scale, ok := decimal.Parse(text); ok && !strings.ContainsAny(text, "eE") {
		b.decimal(exact, scale)
		return
	}
	f, _ := numtext.ParseDouble(text) // the scanner has checked it
	// What prints as a decimal does is one, so that JSON which prints alike is equal.
	if n, scale, ok := shortNumber(b.spell(f)); ok && n%10 != 0 {
		b.decimal(decimal.FromInt64(n), scale)
		return
	}
	b.double(f)
}

// spell returns a double's text, which lasts until the next value.
func (b *builder) spell(f float64) string {
	b.text = numtext.AppendDouble(b.text[:0], f)
	return vec.StringOf(b.text)
}

// AppendJSON writes v as Spark does: compactly, with keys in order, and with strings for what JSON lacks.
func (v Value) AppendJSON(dst []byte) []byte { return v.AppendJSONIn(nil, dst, calendar.Zone{}) }

// AppendJSONIn is [Value.AppendJSON] with a zone's clocks and offset for timestamps.
// The arena, which may be nil, is told of long values by [vec.Arena.Writing].
func (v Value) AppendJSONIn(a *vec.Arena, dst []byte, zone calendar.Zone) []byte {
	switch kind := v.Kind(); kind {
	case Null:
		return append(dst, "null"...)
	case Boolean:
		return strconv.AppendBool(dst, v.bool())
	case Integer:
		return numtext.AppendInt(dst, v.int())
	case Decimal:
		unscaled, scale := v.Decimal()
		return decimal.Append(dst, unscaled, scale)
	case Float:
		f := float64(v.float())
		return jsontext.QuoteUnlessFinite(numtext.AppendFloat(jsontext.QuoteUnlessFinite(dst, f), v.float()), f)
	case Double:
		f := v.double()
		return jsontext.QuoteUnlessFinite(numtext.AppendDouble(jsontext.QuoteUnlessFinite(dst, f), f), f)
	case String:
		dst = a.AppendInStints(append(dst, '"'), v.bytes(), jsontext.AppendEscaped)
	case Array, Object:
		return v.appendContainer(a, dst, zone)
	case Binary:
		a.Expect(len(dst) + base64.StdEncoding.EncodedLen(len(v.bytes())))
		dst = base64.StdEncoding.AppendEncode(append(dst, '"'), vec.BytesOf(v.bytes()))
	case Date:
		dst = calendar.AppendDate(append(dst, '"'), int32(v.int()))
	case Time:
		dst = calendar.AppendTimeOfDay(append(dst, '"'), v.timeOfDay())
	case Timestamp, TimestampNTZ:
		micros, nanos := v.timestamp()
		dst = appendTimestamp(append(dst, '"'), kind, micros, nanos, zone)
	case UUID:
		dst = uuid.Append(append(dst, '"'), v.uuid())
	}
	return append(dst, '"')
}

func (v Value) appendContainer(a *vec.Arena, dst []byte, zone calendar.Zone) []byte {
	c, keys := containerOf(v.data), v.metadata.dictionary()
	opener, closer := byte('['), byte(']')
	if c.idWidth > 0 {
		opener, closer = '{', '}'
	}
	dst = append(dst, opener)
	for i := range c.len {
		if i > 0 {
			dst = append(dst, ',')
		}
		if c.idWidth > 0 {
			dst = append(jsontext.AppendQuoted(dst, keys.key(c.id(v.data, i))), ':')
		}
		dst = a.Writing(Value{v.metadata, c.value(v.data, i)}.AppendJSONIn(a, dst, zone))
	}
	return append(dst, closer)
}

func appendTimestamp(dst []byte, kind Kind, micros, nanos int64, zone calendar.Zone) []byte {
	if kind == Timestamp {
		return calendar.AppendInstant(dst, micros, nanos, zone)
	}
	return calendar.AppendTimestampNanos(dst, micros, nanos)
}
