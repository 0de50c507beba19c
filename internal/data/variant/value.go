// Package variant holds values of any shape in Parquet's binary encoding, which
// VariantEncoding.md and VariantShredding.md in apache/parquet-format describe.
//
//	stored, err := variant.Parse(nil, nil, `{"a": [7]}`, variant.Strict)
//	text := variant.Of(string(stored)).AppendJSON(nil)
//
// A vector holds each variant as one string: its metadata, and then its value. Of the many
// encodings that a value may have, that is always the same one, so equal values have equal bytes.
// The metadata lists just the keys in use, in order; sizes and numbers take as few bytes as they
// can; and decimals have no trailing zeros. Bytes from elsewhere become so through [Join].
package variant

import (
	"math"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/uuid"
	"github.com/weft/weft/internal/data/vec"
)

// A Kind is a sort of value, whatever its width.
type Kind uint8

// The kinds. Those before Array are scalars.
const (
	Null Kind = iota
	Boolean
	Integer
	Float
	Double
	String
	Binary
	Date
	Time
	Timestamp
	TimestampNTZ
	UUID
	Decimal
	Array
	Object
)

// The basic types, in the low two bits of a value's first byte.
const (
	basicPrimitive = iota
	basicShortString
	basicObject
	basicArray

	basicMask = 3
)

// The primitive types, in its other six.
const (
	idNull = iota
	idTrue
	idFalse
	idInt8
	idInt16
	idInt32
	idInt64
	idDouble
	idDecimal4
	idDecimal8
	idDecimal16
	idDate
	idMicros
	idMicrosNTZ
	idFloat
	idBinary
	idString
	idTime
	idNanos
	idNanosNTZ
	idUUID
)

// primitives gives the bytes that follow each one's first. For binary and a string, those count the rest.
var primitives = [...]struct {
	kind Kind
	size int
}{
	idNull: {Null, 0}, idTrue: {Boolean, 0}, idFalse: {Boolean, 0},
	idInt8: {Integer, 1}, idInt16: {Integer, 2}, idInt32: {Integer, 4}, idInt64: {Integer, 8},
	idFloat: {Float, 4}, idDouble: {Double, 8},
	idDecimal4: {Decimal, 5}, idDecimal8: {Decimal, 9}, idDecimal16: {Decimal, 17},
	idDate: {Date, 4}, idTime: {Time, 8},
	idMicros: {Timestamp, 8}, idNanos: {Timestamp, 8}, idMicrosNTZ: {TimestampNTZ, 8}, idNanosNTZ: {TimestampNTZ, 8},
	idBinary: {Binary, 4}, idString: {String, 4}, idUUID: {UUID, 16},
}

// A Value is a view of a variant, or of a part of one. The zero Value is missing.
type Value struct {
	metadata metadata
	data     string
}

// Of returns the variant that a vector holds.
func Of(stored string) Value {
	if stored == "" {
		return Value{}
	}
	size := metadata(stored).size()
	return Value{metadata(stored[:size]), stored[size:]}
}

// IsMissing reports whether there is no value, which differs from JSON's null.
func (v Value) IsMissing() bool { return v.data == "" }

// Kind returns [Null] for a missing value too.
func (v Value) Kind() Kind {
	if v.IsMissing() {
		return Null
	}
	switch v.data[0] & basicMask {
	case basicShortString:
		return String
	case basicObject:
		return Object
	case basicArray:
		return Array
	}
	return primitives[v.id()].kind
}

// Len returns how many elements an array has, or members an object.
func (v Value) Len() int { return containerOf(v.data).len }

// Index returns an element. It is missing unless v is an array that has so many.
func (v Value) Index(i int) Value {
	return Value{v.metadata, element(v.data, i)}
}

// Member returns one of an object's, which are in the order of their keys.
func (v Value) Member(i int) (key string, value Value) {
	c := containerOf(v.data)
	return v.metadata.dictionary().key(c.id(v.data, i)), Value{v.metadata, c.value(v.data, i)}
}

// Decimal returns an integer or a decimal.
func (v Value) Decimal() (unscaled decimal.Int128, scale int) {
	switch v.id() {
	case idDecimal4, idDecimal8:
		return decimal.FromInt64(signed(v.data[2:])), int(v.data[1])
	case idDecimal16:
		return decimal.Int128{Lo: uint64(signed(v.data[2:10])), Hi: signed(v.data[10:])}, int(v.data[1])
	}
	return decimal.FromInt64(v.int()), 0
}

// Each of these reads the kinds that its name suggests, given data that ends where the value does.

func (v Value) id() byte         { return v.data[0] >> 2 }
func (v Value) bool() bool       { return v.id() == idTrue }
func (v Value) int() int64       { return signed(v.data[1:]) }
func (v Value) float() float32   { return math.Float32frombits(uint32(v.int())) }
func (v Value) double() float64  { return math.Float64frombits(uint64(v.int())) }
func (v Value) timeOfDay() int64 { return v.int() * calendar.NanosPerMicro }

func (v Value) uuid() decimal.Int128 { return uuid.FromBytes([16]byte(vec.BytesOf(v.data[1:]))) }

func (v Value) bytes() string {
	if v.data[0]&basicMask == basicShortString {
		return v.data[1:]
	}
	return v.data[1+4:]
}

func (v Value) timestamp() (micros, nanos int64) {
	if v.id() == idNanos || v.id() == idNanosNTZ {
		return calendar.SplitNanos(decimal.FromInt64(v.int()))
	}
	return v.int(), 0
}
