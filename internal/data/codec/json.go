package codec

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/calendar/pattern"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/numtext"
	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/data/variant"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A JSONEncoder writes values as JSON. The zero one loses nothing. A user-defined
// type is written as it is stored, unless it [IsWrittenAsText], and binary in Base64.
type JSONEncoder struct {
	OmitNulls bool // leave out the fields that are NULL
	// Exponents writes a decimal below 0.000001, or a zero of that scale, as Java does: 1.5E-7.
	Exponents bool
	// KeysAsLists writes a map's key that is a struct or an array as Spark does: [1,a].
	KeysAsLists bool
	// ForFile writes floats of everyday size without an exponent. It leaves bytes that aren't
	// UTF-8 as they are, for the caller to refuse.
	ForFile bool
	// Dates, timestamps and local timestamps are in ISO 8601, unless given a pattern.
	Date, Timestamp, Local *pattern.Pattern
	Zone                   calendar.Zone // whose clocks and offset show timestamps
	Arena                  *vec.Arena    // unless nil, is told of long values by [vec.Arena.Writing]
}

// AppendValue writes one row of v, which may be in any encoding and form.
func (e *JSONEncoder) AppendValue(dst []byte, v *vec.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "null"...)
	}
	v, row = v.Resolve(row)
	if v.Type.Name() != "" {
		if text, ok := e.appendNamed(dst, v, row); ok {
			return text
		}
	}
	switch kind := v.Type.Kind(); {
	case kind == types.KindString:
		return e.appendString(dst, vec.At[string](v, row))
	case kind.IsInteger():
		return strconv.AppendInt(dst, v.IntAt(row), 10)
	case kind == types.KindDouble:
		return e.appendFloat(dst, vec.At[float64](v, row), 64)
	case kind == types.KindFloat:
		return e.appendFloat(dst, float64(vec.At[float32](v, row)), 32)
	case kind == types.KindDecimal:
		return e.appendDecimal(dst, v.DecimalAt(row), v.Type.Scale())
	case kind == types.KindBoolean:
		return AppendScalar(dst, v, row)
	case kind == types.KindVariant:
		return variant.Of(vec.At[string](v, row)).AppendJSONIn(e.Arena, dst, e.Zone)
	case kind == types.KindArray, kind == types.KindMap:
		return e.appendList(dst, v, row)
	case kind == types.KindStruct:
		dst = append(dst, '{')
		for i, field := range v.Children() {
			if !e.OmitNulls || !field.IsNull(row) {
				dst = append(jsontext.AppendString(dst, v.Type.Field(i).Name), ':')
				dst = append(e.AppendValue(dst, field, row), ',')
			}
		}
		return jsontext.CloseWith(dst, '}')
	}
	return append(e.appendContent(append(dst, '"'), v, row), '"')
}

// IsWrittenAsText reports whether JSON has a user-defined type's own text, in place of Base64.
func IsWrittenAsText(t types.Type) bool { return t.Kind() == types.KindBinary && HasOwnText(t) }

// appendNamed reports false for a value that is written as it is stored.
func (e *JSONEncoder) appendNamed(dst []byte, v *vec.Vector, row int) (_ []byte, ok bool) {
	if IsWrittenAsText(v.Type) {
		text, ok, _ := AppendOwnText(nil, v, row) // the stored form reads back too
		return e.appendString(dst, vec.StringOf(text)), ok
	}
	if !jsontext.IsRaw(v.Type) {
		return dst, false
	}
	raw := vec.BytesOf(vec.At[string](v, row))
	if !bytes.ContainsAny(raw, "\r\n") {
		return append(dst, raw...), json.Valid(raw)
	}
	line := bytes.NewBuffer(dst)
	err := json.Compact(line, raw)
	return line.Bytes(), err == nil
}

func (e *JSONEncoder) appendFloat(dst []byte, f float64, size int) []byte {
	dst = jsontext.QuoteUnlessFinite(dst, f)
	switch {
	case e.ForFile:
		dst = numtext.AppendShortest(dst, f, size)
	case size == 32:
		dst = numtext.AppendFloat(dst, float32(f))
	default:
		dst = numtext.AppendDouble(dst, f)
	}
	return jsontext.QuoteUnlessFinite(dst, f)
}

func (e *JSONEncoder) appendString(dst []byte, s string) []byte {
	if e.ForFile {
		return jsontext.AppendQuoted(dst, s)
	}
	if len(s) > vec.Stint {
		return append(e.Arena.AppendInStints(append(dst, '"'), jsontext.ValidUTF8(s), jsontext.AppendEscaped), '"')
	}
	return jsontext.AppendString(dst, s)
}

func (e *JSONEncoder) appendDecimal(dst []byte, v decimal.Int128, scale int) []byte {
	if e.Exponents {
		if decimals := decimal.Digits(v) - 1; decimals-scale < -6 {
			return strconv.AppendInt(append(decimal.Append(dst, v, decimals), 'E'), int64(decimals-scale), 10)
		}
	}
	return decimal.Append(dst, v, scale)
}

func (e *JSONEncoder) appendList(dst []byte, v *vec.Vector, row int) []byte {
	from, to := int(v.Offsets()[row]), int(v.Offsets()[row+1])
	if v.Type.Kind() == types.KindArray {
		dst = append(dst, '[')
		for i := from; i < to; i++ {
			dst = e.Arena.Writing(append(e.AppendValue(dst, v.Child(0), i), ','))
		}
		return jsontext.CloseWith(dst, ']')
	}
	dst = append(dst, '{')
	for i := from; i < to; i++ {
		dst = append(e.appendKey(dst, v.Child(0), i), ':')
		dst = e.Arena.Writing(append(e.AppendValue(dst, v.Child(1), i), ','))
	}
	return jsontext.CloseWith(dst, '}')
}

// appendKey writes a map's key as a string.
func (e *JSONEncoder) appendKey(dst []byte, keys *vec.Vector, row int) []byte {
	start := len(dst)
	switch {
	case keys.Type == types.StringType:
		return e.AppendValue(dst, keys, row)
	case e.KeysAsLists && keys.Type.Kind().IsNested():
		dst = appendAsList(dst, keys, row)
	default:
		whole := *e
		whole.Arena = nil // which might drop the text that is read below
		dst = whole.AppendValue(dst, keys, row)
	}
	if dst[start] == '"' {
		return dst
	}
	return e.appendString(dst[:start], string(dst[start:]))
}

func appendAsList(dst []byte, v *vec.Vector, row int) []byte {
	if v.IsNull(row) || !v.Type.Kind().IsNested() {
		return AppendText(dst, v, row)
	}
	v, row = v.Resolve(row)
	from, to := row, row+1
	if v.Layout() == vec.List {
		from, to = int(v.Offsets()[row]), int(v.Offsets()[row+1])
	}
	dst = append(dst, '[')
	for i := from; i < to; i++ {
		for _, child := range v.Children() {
			dst = append(appendAsList(dst, child, i), ',')
		}
	}
	return jsontext.CloseWith(dst, ']')
}

// appendContent writes the values that JSON holds as strings, without the quotes.
func (e *JSONEncoder) appendContent(dst []byte, v *vec.Vector, row int) []byte {
	switch kind := v.Type.Kind(); {
	case kind == types.KindBinary:
		value := vec.At[string](v, row)
		e.Arena.Expect(len(dst) + base64.StdEncoding.EncodedLen(len(value)))
		return base64.StdEncoding.AppendEncode(dst, vec.BytesOf(value))
	case kind == types.KindDate && e.Date != nil:
		return appendPattern(dst, e.Date, v.IntAt(row)*calendar.MicrosPerDay, 0, calendar.UTC)
	case kind == types.KindTimestamp && e.Timestamp != nil:
		micros, nanos := v.TimeAt(row)
		return appendPattern(dst, e.Timestamp, micros, nanos, e.Zone)
	case kind == types.KindTimestampNTZ && e.Local != nil:
		micros, nanos := v.TimeAt(row)
		return appendPattern(dst, e.Local, micros, nanos, calendar.UTC)
	case kind == types.KindTimestamp || kind == types.KindTimestampNTZ:
		start := len(dst)
		switch micros, nanos := v.TimeAt(row); {
		case kind == types.KindTimestampNTZ:
			dst = calendar.AppendTimestampNanos(dst, micros, nanos)
		case e.Zone.Offset(micros) == 0:
			dst = append(calendar.AppendTimestampNanos(dst, micros, nanos), 'Z')
		default:
			dst = calendar.AppendInstant(dst, micros, nanos, e.Zone)
		}
		dst[start+strings.IndexByte(vec.StringOf(dst[start:]), ' ')] = 'T'
		return dst
	}
	start := len(dst)
	dst = AppendScalar(dst, v, row)
	if text := vec.StringOf(dst[start:]); jsontext.NeedsEscapes(text) {
		return jsontext.AppendEscaped(dst[:start], strings.Clone(text))
	}
	return dst
}

func appendPattern(dst []byte, p *pattern.Pattern, micros, nanos int64, zone calendar.Zone) []byte {
	var buf [64]byte
	return jsontext.AppendEscaped(dst, string(p.Append(buf[:0], micros, nanos, zone)))
}
