package infer

import (
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/numtext"
	"github.com/weft/weft/internal/base/uuid"
	"github.com/weft/weft/internal/data/variant"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A Parser reads text as a type that isn't nested. Unlike CAST, it refuses to round,
// to cut off a time of day, or to choose between two readings.
type Parser struct {
	Type     types.Type
	Readings Readings
	Rules    *Rules
}

// Append appends the value of text, or NULL for a word that stands for it. If text
// is neither, it appends nothing and reports false.
func (p *Parser) Append(b *vec.Builder, text string) bool {
	layout := vec.LayoutOf(p.Type)
	if p.Rules.NullWords != nil && p.Rules.IsMissing(text) {
		b.AppendNull()
		return true
	}
	if p.Type.Kind() == types.KindVariant {
		return appendVariant(b, text)
	}
	if layout == vec.String {
		b.AppendString(text)
		return true
	}
	switch v, ok := p.Parse(text); {
	case !ok && (text == "" || p.Rules.IsMissing(text)):
		b.AppendNull()
	case !ok:
		return false
	case layout.Width() == 1:
		vec.AppendValue(b, uint8(v.Lo))
	case layout.Width() == 2:
		vec.AppendValue(b, uint16(v.Lo))
	case layout.Width() == 4:
		vec.AppendValue(b, uint32(v.Lo))
	case layout.Width() == 8:
		vec.AppendValue(b, v.Lo)
	default:
		vec.AppendValue(b, v)
	}
	return true
}

func appendVariant(b *vec.Builder, text string) bool {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	stored, err := variant.Parse(nil, (*buffer)[:0], text, variant.Printed)
	if err != nil {
		return false
	}
	*buffer = stored
	b.AppendString(vec.StringOf(stored))
	return true
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Parse returns the bits of a value of fixed width, in as many of the low ones as it has.
func (p *Parser) Parse(text string) (bits decimal.Int128, ok bool) {
	var n, nanos int64
	switch kind := p.Type.Kind(); kind {
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt, types.KindDecimal, types.KindFloat, types.KindDouble:
		return p.parseNumber(kind, text)
	case types.KindBoolean:
		value, ok := numtext.ParseBool(text)
		if value {
			bits.Lo = 1
		}
		return bits, ok
	case types.KindDate, types.KindTimestamp, types.KindTimestampNTZ:
		n, nanos, ok = p.parseMoment(kind, text)
	case types.KindYearMonthInterval, types.KindDayTimeInterval:
		n, nanos, ok = parseInterval(p.Type, text)
	case types.KindCalendarInterval:
		m, exact, ok := calendar.ParseMixed(text)
		return m.Bits(), ok && exact
	case types.KindTime:
		n, ok = calendar.ParseStoredTime(text, p.Type.Precision())
	case types.KindUUID:
		return uuid.Parse(text)
	case types.KindVoid, types.KindString, types.KindBinary, types.KindVariant, types.KindArray, types.KindMap, types.KindStruct:
	}
	if vec.HasNanos(p.Type) {
		bits = calendar.JoinNanos(n, nanos)
		return bits, ok && calendar.FitsNanos(bits)
	}
	return decimal.FromInt64(n), ok && nanos == 0
}

// plainNumber spells a number with a decimal point, and nothing between its thousands.
func (p *Parser) plainNumber(text string) (string, bool) {
	if p.Readings&Numbers == Comma {
		return respell(text)
	}
	if !strings.Contains(text, ",") {
		return text, true
	}
	if plain, isSure := ungroup(text); plain != "" {
		return plain, isSure || p.Readings&Thousands != 0 || p.Rules.ThousandsCommas
	}
	if p.Readings&Comma != 0 {
		return respell(text)
	}
	return "", false
}

func (p *Parser) parseNumber(kind types.Kind, text string) (bits decimal.Int128, ok bool) {
	text, ok = p.plainNumber(text)
	if !ok {
		return bits, false
	}
	switch {
	case kind == types.KindDouble:
		f, ok := parseFloat(text, 64)
		return decimal.Int128{Lo: math.Float64bits(f)}, ok
	case kind.IsFloat():
		f, ok := parseFloat(text, 32)
		return decimal.Int128{Lo: uint64(math.Float32bits(float32(f)))}, ok
	case kind == types.KindDecimal:
		return parseExact(text, p.Type.Precision(), p.Type.Scale())
	}
	n, ok := numtext.ParseInt(text)
	if !ok { // 12.0 and 1e3 are whole too
		bits, ok = parseExact(text, 18, 0)
		n = int64(bits.Lo)
	}
	unused := 64 - 8*vec.LayoutOf(p.Type).Width()
	return decimal.FromInt64(n), ok && n<<unused>>unused == n
}

func parseFloat(text string, size int) (float64, bool) {
	if !new(numeral).scan(strings.TrimPrefix(text, "+")) {
		f, _ := numtext.ParseDouble(text)
		return f, isNonFinite(text)
	}
	if size == 64 {
		f, _ := numtext.ParseDouble(text)
		return f, !math.IsInf(f, 0)
	}
	f, err := strconv.ParseFloat(text, size)
	return f, err == nil
}

func parseExact(text string, precision, scale int) (decimal.Int128, bool) {
	written, _, writtenScale, ok := decimal.Parse(text)
	if !ok {
		return written, false
	}
	v, ok := decimal.Rescale(written, writtenScale, scale)
	return v, ok && decimal.Fits(v, precision) && (writtenScale <= scale || decimal.Compare(v, scale, written, writtenScale) == 0)
}

func (p *Parser) parseMoment(kind types.Kind, text string) (count, nanos int64, ok bool) {
	m := readMoment(text, p.Readings, p.Rules.Pattern)
	if m.fits == MonthFirst {
		m.days = m.swapped
	}
	if m.fits == 0 || m.fits&MonthFirst != 0 && m.days != m.swapped {
		return 0, 0, false
	}
	if kind == types.KindDate {
		return int64(m.days), m.nanos, m.clock == 0
	}
	local, ok := calendar.Join(m.days, m.clock)
	if kind == types.KindTimestamp && !m.hasZone {
		return p.Rules.Zone.ToUTC(local), m.nanos, ok
	}
	return local - m.offset, m.nanos, ok && (kind == types.KindTimestamp || m.offset == 0)
}

// Advice goes on from "is not of type T" to say what would make text a value. It may be empty.
func (p *Parser) Advice(text string) string {
	switch kind := p.Type.Kind(); {
	case kind.IsNumber() && strings.Contains(text, ","):
		return "; the decimal comma option says whether commas mark decimals or thousands"
	case kind.IsDatetime():
		return "; the date format option says how dates are written"
	}
	return ""
}
