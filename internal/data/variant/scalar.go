package variant

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/uuid"
	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

func (b *builder) primitive(id byte, bits int64) {
	b.push(appendNumber(append(b.scalars, id<<2), bits, primitives[id].size))
}

func (b *builder) null() { b.primitive(idNull, 0) }

func (b *builder) bool(value bool) {
	if value {
		b.primitive(idTrue, 0)
	} else {
		b.primitive(idFalse, 0)
	}
}

func (b *builder) int(n int64) { b.primitive(integerID(n), n) }

func integerID(n int64) byte {
	switch n {
	case int64(int8(n)):
		return idInt8
	case int64(int16(n)):
		return idInt16
	case int64(int32(n)):
		return idInt32
	}
	return idInt64
}

func (b *builder) float(f float32) {
	if math.IsNaN(float64(f)) {
		f = float32(math.NaN())
	}
	b.primitive(idFloat, int64(math.Float32bits(f)))
}

func (b *builder) double(f float64) {
	if math.IsNaN(f) {
		f = math.NaN()
	}
	b.primitive(idDouble, int64(math.Float64bits(f)))
}

// The most digits, and places, of the narrower decimals.
const (
	decimal4Digits = 9
	decimal8Digits = 18
)

// decimal adds an integer if it can, which the encoding takes to be the same number.
func (b *builder) decimal(unscaled decimal.Int128, scale int) {
	n, isShort := unscaled.Int64()
	for !isShort && scale > 0 {
		tenth, _ := decimal.Round(unscaled, scale, scale-1, decimal.Down)
		if tenth.Mul(decimal.Pow10(1)) != unscaled {
			break
		}
		unscaled, scale = tenth, scale-1
		n, isShort = unscaled.Int64()
	}
	if isShort {
		for scale > 0 && n%10 == 0 {
			n, scale = n/10, scale-1
		}
		unscaled = decimal.FromInt64(n)
	}
	switch id := decimalID(unscaled, scale); {
	case isShort && scale == 0:
		b.int(n)
	case id == idDecimal16:
		low := appendNumber(append(b.scalars, id<<2, byte(scale)), int64(unscaled.Lo), 8)
		b.push(appendNumber(low, unscaled.Hi, 8))
	default:
		b.push(appendNumber(append(b.scalars, id<<2, byte(scale)), n, primitives[id].size-1))
	}
}

func decimalID(unscaled decimal.Int128, scale int) byte {
	switch {
	case scale <= decimal4Digits && decimal.Fits(unscaled, decimal4Digits):
		return idDecimal4
	case scale <= decimal8Digits && decimal.Fits(unscaled, decimal8Digits):
		return idDecimal8
	}
	return idDecimal16
}

const longestShort = 63

// string takes UTF-8.
func (b *builder) string(s string) {
	if len(s) > longestShort {
		b.bytes(idString, s)
		return
	}
	b.push(append(append(b.scalars, byte(len(s))<<2|basicShortString), s...))
}

func (b *builder) bytes(id byte, s string) {
	b.push(append(appendNumber(append(b.scalars, id<<2), len(s), 4), s...))
}

// timestamp adds text for a time that has nanoseconds and lies beyond the years that those span.
// A cast makes the same time of that.
func (b *builder) timestamp(kind Kind, micros, nanos int64) {
	coarse, fine := byte(idMicros), byte(idNanos)
	if kind == TimestampNTZ {
		coarse, fine = idMicrosNTZ, idNanosNTZ
	}
	switch count, fits := calendar.JoinNanos(micros, nanos).Int64(); {
	case nanos == 0:
		b.primitive(coarse, micros)
	case fits:
		b.primitive(fine, count)
	default:
		b.text = appendTimestamp(b.text[:0], kind, micros, nanos, calendar.UTC)
		b.string(vec.StringOf(b.text))
	}
}

// timeOfDay adds text for a time that has nanoseconds, for which the encoding has no type.
func (b *builder) timeOfDay(nanos int64) {
	if nanos%calendar.NanosPerMicro == 0 {
		b.primitive(idTime, nanos/calendar.NanosPerMicro)
		return
	}
	b.text = calendar.AppendTimeOfDay(b.text[:0], nanos)
	b.string(vec.StringOf(b.text))
}

// Holds reports whether a cast makes variants of values of type t: scalars but for intervals, and arrays of them.
func Holds(t types.Type) bool {
	if t.Kind() == types.KindArray {
		return Holds(t.Elem())
	}
	return !t.Kind().IsNested() && !t.Kind().IsInterval() && t.Kind() != types.KindCalendarInterval
}

// HoldsWithObjects is [Holds], but also allows structs, and maps with strings for keys.
func HoldsWithObjects(t types.Type) bool {
	if t.Kind() == types.KindMap && t.Key().Kind() != types.KindString {
		return false
	}
	if t.Kind().IsNested() {
		return !slices.ContainsFunc(vec.ChildTypes(t), func(child types.Type) bool { return !HoldsWithObjects(child) })
	}
	return Holds(t)
}

// Encode appends the variant of a row of v, which may be in any encoding and form. The arena is as for [Parse].
func Encode(a *vec.Arena, dst []byte, v *vec.Vector, row int) ([]byte, error) {
	b := newBuilder()
	b.arena = a
	b.row(v, row)
	dst, err := b.finish(dst)
	b.release()
	return dst, err
}

func (b *builder) row(v *vec.Vector, row int) {
	if v.IsNull(row) {
		b.null()
		return
	}
	v, row = v.Resolve(row)
	switch v.Type.Kind() {
	case types.KindBoolean:
		b.bool(vec.At[bool](v, row))
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt:
		b.int(v.IntAt(row))
	case types.KindDecimal:
		b.decimal(v.DecimalAt(row), v.Type.Scale())
	case types.KindFloat:
		b.float(vec.At[float32](v, row))
	case types.KindDouble:
		b.double(vec.At[float64](v, row))
	case types.KindString:
		b.string(jsontext.ValidUTF8(vec.At[string](v, row)))
	case types.KindBinary:
		b.bytes(idBinary, vec.At[string](v, row))
	case types.KindDate:
		b.primitive(idDate, v.IntAt(row))
	case types.KindTime:
		b.timeOfDay(v.IntAt(row))
	case types.KindTimestamp:
		micros, nanos := v.TimeAt(row)
		b.timestamp(Timestamp, micros, nanos)
	case types.KindTimestampNTZ:
		micros, nanos := v.TimeAt(row)
		b.timestamp(TimestampNTZ, micros, nanos)
	case types.KindUUID:
		id := uuid.Bytes(v.DecimalAt(row))
		b.push(append(append(b.scalars, idUUID<<2), id[:]...))
	case types.KindVariant:
		b.value(Of(vec.At[string](v, row)))
	case types.KindArray:
		array := b.begin(basicArray)
		for i := v.Offsets()[row]; i < v.Offsets()[row+1]; i++ {
			b.row(v.Child(0), int(i))
		}
		b.end(array)
	case types.KindMap:
		object := b.begin(basicObject)
		for i := int(v.Offsets()[row]); i < int(v.Offsets()[row+1]); i++ {
			keys, at := v.Child(0).Resolve(i)
			b.name(jsontext.ValidUTF8(vec.At[string](keys, at)))
			b.row(v.Child(1), i)
		}
		b.end(object)
	case types.KindStruct:
		object := b.begin(basicObject)
		for i, field := range v.Children() {
			b.name(jsontext.ValidUTF8(v.Type.Field(i).Name))
			b.row(field, row)
		}
		b.end(object)
	case types.KindVoid, types.KindYearMonthInterval, types.KindDayTimeInterval, types.KindCalendarInterval:
		panic("variant: it can't hold a " + v.Type.String())
	}
}
