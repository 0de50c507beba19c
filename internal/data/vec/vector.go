// Package vec lays out columns in memory.
//
// A [Vector] is immutable once it has been handed on. It is in one of two forms.
// The batch form is what operators and functions see: it lives in a worker's
// [Arena] until the scope that made it is released, and its strings are views of
// bytes that are never recycled. The stored form comes from a [Builder]: it holds
// no pointers for the collector to scan, and lasts. [Slice] and [Take] read either
// form and return the batch form; [Compare] and the row accessors read either.
//
// What lies under a NULL is arbitrary but harmless: a valid bool, string or
// dictionary code. A NULL array or map has no elements, and the fields of a NULL
// struct are NULL. In the batch form, the children of a nested vector are flat.
//
// It knows layouts, and nothing of Go types, functions or plans.
package vec

// Invariant: a vector's pointers are as unsafe.go describes them.

import (
	"unsafe"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/typedesc"
	"github.com/weft/weft/types"
)

// BatchRows is the usual size of a batch: small enough to stay in cache, and large enough that
// the few rows which a selective filter leaves of it still repay the operators above.
const BatchRows = 4096

// FullRows are enough for a batch to be stored as a chunk of its own.
const FullRows = BatchRows * 3 / 4

// MaxShortPrecision is the most digits of a decimal that is held in an int64.
const MaxShortPrecision = 18

// A Layout is the Go representation of a type's values.
type Layout = typedesc.Layout

// The layouts. The table in types/kind.go says which each kind has.
const (
	Bool    = typedesc.Bool
	Int8    = typedesc.Int8
	Int16   = typedesc.Int16
	Int32   = typedesc.Int32
	Int64   = typedesc.Int64
	Int128  = typedesc.Int128
	Float32 = typedesc.Float32
	Float64 = typedesc.Float64
	String  = typedesc.String
	List    = typedesc.List
	Struct  = typedesc.Struct
)

// LayoutOf returns the layout of t.
func LayoutOf(t types.Type) Layout {
	d := typedesc.Of(t)
	if d.Precision > MaxShortPrecision {
		return Int128
	}
	if d.Layout == Int128 && d.Unit.IsCoarse() {
		return Int64
	}
	return d.Layout
}

// ChildTypes returns the types of the children that a vector of type t has.
func ChildTypes(t types.Type) []types.Type {
	if t.Kind() == types.KindArray {
		return []types.Type{t.Elem()}
	}
	if t.Kind() == types.KindMap {
		return []types.Type{t.Key(), t.Elem()}
	}
	children := make([]types.Type, t.NumFields())
	for i := range children {
		children[i] = t.Field(i).Type
	}
	return children
}

// WithChildTypes returns a type like t, which is nested, with other children.
func WithChildTypes(t types.Type, children []types.Type) types.Type {
	if t.Kind() == types.KindArray {
		return types.ArrayType(children[0])
	}
	if t.Kind() == types.KindMap {
		return types.MapType(children[0], children[1])
	}
	fields := t.Fields()
	for i := range fields {
		fields[i].Type = children[i]
	}
	return types.StructType(fields...)
}

// Fixed is a Go type that holds no pointer.
type Fixed interface {
	~bool | ~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 |
		~float32 | ~float64 | decimal.Int128
}

// Value is a Go type that the values of a flat vector can be seen as.
type Value interface{ Fixed | string }

// An Encoding says how a vector's rows map to values.
type Encoding uint8

// The encodings.
const (
	Flat       Encoding = iota // one value for each row
	Constant                   // one value, never NULL, for all rows
	Dictionary                 // one code for each row
	packed                     // stored strings: byte offsets into one buffer
)

// A Vector is a run of values of one type.
type Vector struct {
	Type types.Type
	Len  int
	// Nulls marks the NULL rows, in every encoding. It may be nil if there are none.
	Nulls []bool

	layout   Layout
	encoding Encoding
	stored   bool           // not yet in the batch form
	ownsText bool           // packed: nothing else lies in the text's allocation
	lasting  bool           // fixed width: the values are never recycled, so a builder may keep them
	distinct bool           // entries: no two are equal
	even     uint8          // List: the length of every row, or 0 if they may differ
	shorter  uint16         // String: every value is shorter than this, unless it is 0
	data     unsafe.Pointer // Len values or codes; Len+1 offsets if List or packed
	text     *byte          // packed: what the offsets count from
	base     *Vector        // Constant: the value; Dictionary: the entries
	children []*Vector
}

// Layout returns the layout of v's type.
func (v *Vector) Layout() Layout { return v.layout }

// Encoding returns v's encoding.
func (v *Vector) Encoding() Encoding { return v.encoding }

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool { return v.Nulls != nil && v.Nulls[row] }

// HasNulls reports whether any row is NULL.
func (v *Vector) HasNulls() bool { return Any(v.Nulls) }

// SetNull makes a row of a vector under construction NULL. It is not for nested
// vectors, whose constructors take the mask.
func (v *Vector) SetNull(a *Arena, row int) {
	if v.Nulls == nil {
		v.Nulls = Alloc[bool](a, v.Len)
	}
	v.Nulls[row] = true
}

// Base returns the single value of a Constant vector, or the entries of a
// Dictionary one. Entries are never NULL, never change and never live in an
// arena, so the pointer may key a cache. They may be in the stored form.
func (v *Vector) Base() *Vector { return v.base }

// DistinctCodes is [Vector.Codes], but gives NULL rows a code of their own, one past the last.
func (v *Vector) DistinctCodes(a *Arena) []int32 {
	codes := v.Codes()
	if v.HasNulls() {
		codes = Clone(a, codes)
		for _, row := range Where(a, v.Nulls, true) {
			codes[row] = int32(v.base.Len)
		}
	}
	return codes
}

// Size returns the bytes of v's own rows, without a dictionary's entries or what strings view.
func (v *Vector) Size() int64 {
	size := int64(len(v.Nulls))
	switch {
	case v.encoding == packed:
		offsets := v.packedOffsets()
		size += int64(8*v.Len + offsets[v.Len] - offsets[0])
	case v.encoding == Dictionary, v.layout == List:
		size += int64(4 * v.Len)
	case v.layout == String:
		size += int64(16 * v.Len)
	default:
		size += int64(v.layout.Width() * v.Len)
	}
	for _, child := range v.children {
		size += child.Size()
	}
	return size
}

// Child returns a flat nested vector's elements (0), keys (0) and values (1), or field i.
func (v *Vector) Child(i int) *Vector { return v.children[i] }

// Children returns all the children of a flat nested vector.
func (v *Vector) Children() []*Vector { return v.children }

// Resolve returns the vector and row that hold the value of a row that is not
// NULL, looking through constants and dictionaries.
func (v *Vector) Resolve(row int) (*Vector, int) {
	switch v.encoding {
	case Constant:
		return v.base, 0
	case Dictionary:
		return v.base, int(v.Codes()[row])
	}
	return v, row
}

// At returns the value of a row that is not NULL, from any encoding and form.
// Loops over a batch use [Values] instead.
func At[T Value](v *Vector, row int) T {
	v, row = v.Resolve(row)
	if v.encoding == packed {
		var value T
		*any(&value).(*string) = v.packedAt(row)
		return value
	}
	return Values[T](v)[row]
}

// IntAt is [At] for any of the layouts Int8 to Int64.
func (v *Vector) IntAt(row int) int64 {
	switch v.layout {
	case Int8:
		return int64(At[int8](v, row))
	case Int16:
		return int64(At[int16](v, row))
	case Int32:
		return int64(At[int32](v, row))
	}
	return At[int64](v, row)
}

// DecimalAt is [At] for the unscaled value of a short or long decimal.
func (v *Vector) DecimalAt(row int) decimal.Int128 {
	if v.layout == Int128 {
		return At[decimal.Int128](v, row)
	}
	return decimal.FromInt64(v.IntAt(row))
}
