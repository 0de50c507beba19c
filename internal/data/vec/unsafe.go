package vec

// This file holds the package's pointer arithmetic.
//
// Invariant: Vector.data points at Len values of the vector's layout (Len int32
// codes for a dictionary, Len+1 int32 offsets for a list, Len+1 int offsets for
// packed strings). Memory that holds strings is only ever seen as strings, and
// bytes that a string views are never written again.

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/weft/weft/internal/base/decimal"
)

// view doesn't convert p for no values, since there may be no room for a T where it points.
func view[T any](p unsafe.Pointer, n int) []T {
	if n == 0 && p != nil {
		return []T{}
	}
	return unsafe.Slice((*T)(p), n)
}

func start[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

func sizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

func isString[T any]() bool {
	_, ok := any((*T)(nil)).(*string)
	return ok
}

func holds[T Value](l Layout) bool {
	if isString[T]() {
		return l == String
	}
	return sizeOf[T]() == l.Width()
}

// Values returns the values of a flat vector in the batch form. T must be the
// layout's Go type, or another of the same width.
func Values[T Value](v *Vector) []T {
	if v.encoding != Flat || !holds[T](v.layout) {
		panic(fmt.Sprintf("vec: a %v vector in encoding %d read as flat %T", v.Type, v.encoding, *new(T)))
	}
	return view[T](v.data, v.Len)
}

// Codes returns, for each row of a Dictionary vector, its index in [Vector.Base].
func (v *Vector) Codes() []int32 {
	if v.encoding != Dictionary {
		panic("vec: codes of a vector that has no dictionary")
	}
	return view[int32](v.data, v.Len)
}

// Offsets returns the Len+1 bounds of a flat array or map: row i has the children's
// rows from offsets[i] up to offsets[i+1]. In the batch form they run from 0 to
// the children's length.
func (v *Vector) Offsets() []int32 {
	if v.encoding != Flat || v.layout != List {
		panic("vec: offsets of a vector that is not a flat list")
	}
	return view[int32](v.data, v.Len+1)
}

// Bytes returns the memory of a flat vector of fixed width.
func (v *Vector) Bytes() []byte {
	if v.encoding != Flat {
		panic("vec: bytes of a vector that is not flat")
	}
	return view[byte](v.data, v.Len*v.layout.Width())
}

// Reinterpret sees the memory of s as values of another type.
func Reinterpret[To, From Fixed](s []From) []To {
	return view[To](start(s), len(s)*sizeOf[From]()/sizeOf[To]())
}

// StringOf returns b as a string without copying. Nothing may write to b again.
func StringOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Unzeroed returns n new bytes of arbitrary content, for a caller that writes what it reads.
func Unzeroed(n int) []byte {
	var b strings.Builder // the one way to ask for memory that isn't cleared
	b.Grow(n)
	b.WriteByte(0)
	return unsafe.Slice(unsafe.StringData(b.String()), b.Cap())[:n]
}

// BytesOf returns the bytes of s without copying, for reading only.
func BytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func (v *Vector) packedOffsets() []int { return view[int](v.data, v.Len+1) }

// packedText returns the buffer up to the end of v's last string.
func (v *Vector) packedText() string { return unsafe.String(v.text, v.packedOffsets()[v.Len]) }

func (v *Vector) packedAt(row int) string {
	offsets := v.packedOffsets()
	return v.packedText()[offsets[row]:offsets[row+1]]
}

// dataFrom returns where a row's value, code or offset lies. Row must be below Len.
func (v *Vector) dataFrom(row int) unsafe.Pointer {
	width := v.layout.Width()
	switch {
	case v.encoding == packed:
		width = sizeOf[int]()
	case v.encoding == Dictionary, v.layout == List:
		width = sizeOf[int32]()
	case v.layout == String:
		width = sizeOf[string]()
	}
	return unsafe.Add(v.data, row*width)
}

// A mover copies flat values without regard to their meaning.
type mover interface {
	alloc(a *Arena, n int, zero bool) unsafe.Pointer
	gather(dst, src *Vector, rows []int32)
	scatter(dst, src *Vector, rows []int32)
	fill(dst, value *Vector)
	copy(dst *Vector, at int, src *Vector)
}

var movers = [...]mover{
	Bool: moverOf[uint8]{}, Int8: moverOf[uint8]{}, Int16: moverOf[uint16]{},
	Int32: moverOf[uint32]{}, Float32: moverOf[uint32]{}, Int64: moverOf[uint64]{}, Float64: moverOf[uint64]{},
	Int128: moverOf[decimal.Int128]{}, String: moverOf[string]{},
}

type moverOf[T Value] struct{}

func (moverOf[T]) alloc(a *Arena, n int, zero bool) unsafe.Pointer {
	if zero {
		return start(Alloc[T](a, n))
	}
	return start(Scratch[T](a, n))
}

func (moverOf[T]) gather(dst, src *Vector, rows []int32) {
	Gather(view[T](dst.data, dst.Len), view[T](src.data, src.Len), rows)
}

func (moverOf[T]) scatter(dst, src *Vector, rows []int32) {
	out, in := view[T](dst.data, dst.Len), view[T](src.data, len(rows))
	for i, row := range rows {
		out[row] = in[i]
	}
}

func (moverOf[T]) fill(dst, value *Vector) { Fill(view[T](dst.data, dst.Len), At[T](value, 0)) }

func (moverOf[T]) copy(dst *Vector, at int, src *Vector) {
	copy(view[T](dst.data, dst.Len)[at:], view[T](src.data, src.Len))
}
