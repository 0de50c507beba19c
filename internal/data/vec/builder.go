package vec

import (
	"slices"

	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/types"
)

// A Builder copies values into the stored form, a vector or a value at a time.
// It keeps a dictionary for as long as all that it is given shares that one.
type Builder struct {
	typ    types.Type
	layout Layout
	len    int
	nulls  []bool // nil until there is one; may stop short of len

	data     []byte  // fixed-width values, or the bytes of strings
	isLent   bool    // data or offsets may be another's, and are never written to
	ends     []int   // String: 0, then where each ends in data
	longest  int     // of the strings
	offsets  []int32 // List
	even     uint8   // the length of each of the first evenRows lists
	evenRows int
	children []*Builder

	entries *Vector // the dictionary that codes refer to, if any
	codes   []int32
	isChild bool
}

// NewBuilder returns an empty builder of values of type t.
func NewBuilder(t types.Type) *Builder {
	b := &Builder{typ: t, layout: LayoutOf(t)}
	if b.layout.IsNested() {
		for _, childType := range ChildTypes(t) {
			child := NewBuilder(childType)
			child.isChild = true
			b.children = append(b.children, child)
		}
	}
	b.Reset()
	return b
}

// Reset empties b. Vectors that it has returned keep their memory.
func (b *Builder) Reset() {
	*b = Builder{typ: b.typ, layout: b.layout, children: b.children, isChild: b.isChild}
	switch b.layout {
	case String:
		b.ends = []int{0}
	case List:
		b.offsets = []int32{0}
	}
	for _, child := range b.children {
		child.Reset()
	}
}

// Recycle empties b and keeps its memory for the next rows. Nothing may read the
// vectors that it has returned again, and user code must not have seen their strings.
func (b *Builder) Recycle() {
	b.len, b.evenRows, b.longest, b.nulls, b.entries = 0, 0, 0, nil, nil
	if b.isLent {
		b.data, b.offsets, b.isLent = nil, slices.Clone(b.offsets[:min(len(b.offsets), 1)]), false
	}
	b.data, b.codes = b.data[:0], b.codes[:0]
	b.ends, b.offsets = b.ends[:min(len(b.ends), 1)], b.offsets[:min(len(b.offsets), 1)]
	for _, child := range b.children {
		child.Recycle()
	}
}

// Type returns the type of the values.
func (b *Builder) Type() types.Type { return b.typ }

// Len returns the number of rows so far.
func (b *Builder) Len() int { return b.len }

// Size returns the bytes of memory that b holds.
func (b *Builder) Size() int64 {
	size := int64(cap(b.nulls) + cap(b.data) + 8*cap(b.ends) + 4*cap(b.offsets) + 4*cap(b.codes))
	for _, child := range b.children {
		size += child.Size()
	}
	return size
}

func (b *Builder) used() int64 {
	size := int64(len(b.nulls) + len(b.data) + 8*len(b.ends) + 4*len(b.offsets) + 4*len(b.codes))
	for _, child := range b.children {
		size += child.used()
	}
	return size
}

// Grow makes room for more rows, and for the bytes of their strings.
func (b *Builder) Grow(rows, textBytes int) {
	switch {
	case b.entries != nil:
		b.codes = grow(b.codes, rows)
	case b.layout == String:
		b.ends, b.data = grow(b.ends, rows), grow(b.data, textBytes)
	case b.layout == List:
		b.offsets = grow(b.offsets, rows)
	default:
		b.data = grow(b.data, rows*b.layout.Width())
	}
}

// grow doubles, where append would add a quarter and so copy large columns many times.
// What lies past the length is arbitrary.
func grow[T Fixed](s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	return reallocate(s, max(n, len(s)))
}

func reallocate[T Fixed](s []T, room int) []T {
	const alignedBytes = 256 // from which on any allocation suits any type
	size := (len(s) + room) * sizeOf[T]()
	if size < alignedBytes {
		return slices.Grow(slices.Clip(s), room)
	}
	bytes := Unzeroed(size)
	return append(Reinterpret[T](bytes[:cap(bytes)])[:0], s...)
}

// extend returns s with n more values, and those for the caller to set.
func extend[T Fixed](s []T, n int) (all, added []T) {
	all = grow(s, n)[:len(s)+n]
	return all, all[len(s):]
}

func appendAll[T Fixed](s, more []T) []T { return append(grow(s, len(more)), more...) }

// Append copies all the rows of v. The arena is for scratch.
func (b *Builder) Append(a *Arena, v *Vector) {
	if v.Len == 0 {
		return
	}
	if v.layout != b.layout {
		panic("vec: values of the wrong layout for " + b.typ.String())
	}
	defer a.Release(a.Open())
	if b.keepsCodesOf(v) {
		b.entries, b.codes = v.base, appendAll(b.codes, v.Codes())
	} else {
		b.dropDictionary()
		b.appendValues(a, v)
	}
	b.endRows(v.Len, v.Nulls)
}

func (b *Builder) keepsCodesOf(v *Vector) bool {
	return v.encoding == Dictionary && (!b.isChild || b.layout == String) && (b.len == 0 || b.entries == v.base)
}

// endRows follows the values of n rows.
func (b *Builder) endRows(n int, nulls []bool) {
	if Any(nulls) {
		b.nulls = appendAll(appendZeros(b.nulls, b.len-len(b.nulls)), nulls)
	}
	b.len += n
	b.padNulls()
}

func (b *Builder) padNulls() {
	if b.nulls != nil && len(b.nulls) < b.len {
		b.nulls = appendZeros(b.nulls, b.len-len(b.nulls))
	}
}

func (b *Builder) appendValues(a *Arena, v *Vector) {
	if v.encoding == packed {
		offsets := v.packedOffsets()
		shift := len(b.data) - offsets[0]
		if text := BytesOf(v.packedText()[offsets[0]:]); v.ownsText && cap(b.data) == 0 {
			b.data, b.isLent = text, true
		} else {
			b.data = appendAll(b.data, text)
		}
		b.ends = appendShifted(b.ends, offsets[1:], shift)
		b.longest = max(b.longest, v.longestString())
		return
	}
	if v.encoding != Flat { // stored children are copied as they are, and so keep their dictionaries
		v = Flatten(a, v)
	}
	lo, hi := 0, v.Len // of the children
	switch b.layout {
	case String:
		b.appendStrings(a, Values[string](v), v.Nulls)
	case List:
		base := b.offsets[len(b.offsets)-1]
		lo, hi = int(v.Offsets()[0]), int(v.Offsets()[v.Len])
		offsetOf(int(base) + hi - lo)
		if known := len(b.offsets) - 1; known == 0 || known == b.evenRows && v.even == b.even {
			b.even, b.evenRows = v.even, known+v.Len
		}
		if shared := EvenOffsets(v.Len, int(v.even)); shared != nil && cap(b.offsets) == 1 {
			b.offsets, b.isLent = shared, true
		} else {
			b.offsets = appendShifted(b.offsets, v.Offsets()[1:], base-int32(lo))
		}
	default:
		if v.lasting && cap(b.data) == 0 {
			b.data, b.isLent = v.Bytes(), true
		} else {
			b.data = appendAll(b.data, v.Bytes())
		}
	}
	for i, child := range b.children {
		child.Append(a, window(a, v.children[i], lo, hi))
	}
}

func appendShifted[T int | int32](offsets, more []T, shift T) []T {
	offsets, added := extend(offsets, len(more))
	for i, offset := range more[:len(added)] {
		added[i] = offset + shift
	}
	return offsets
}

func (b *Builder) appendStrings(a *Arena, strings []string, nulls []bool) {
	if Any(nulls) {
		strings = Clone(a, strings)
		for _, row := range Where(a, nulls, true) {
			strings[row] = ""
		}
	}
	from, first := len(b.data), len(b.ends)
	b.ends = grow(b.ends, len(strings))[:first+len(strings)]
	end, ends, longest := from, b.ends[first:][:len(strings)], b.longest
	for i, s := range strings {
		end += len(s)
		ends[i], longest = end, max(longest, len(s))
	}
	b.longest = longest
	checkRepeatedText(strings, end-from)
	b.data = grow(b.data, end-from)[:end]
	kernel.Concatenate(b.data[from:], strings)
}

func (b *Builder) dropDictionary() {
	if b.entries == nil {
		return
	}
	var scratch Arena
	coded := b.Vector()
	b.entries, b.codes = nil, nil
	for lo := 0; lo < coded.Len; lo += BatchRows {
		scope := scratch.Open()
		b.appendValues(&scratch, Slice(&scratch, coded, lo, min(lo+BatchRows, coded.Len)))
		scratch.Release(scope)
	}
}

// AppendValue adds one value of fixed width.
func AppendValue[T Fixed](b *Builder, value T) {
	if b.entries != nil {
		b.dropDictionary()
	}
	if sizeOf[T]() != b.layout.Width() {
		panic("vec: a value of the wrong layout for " + b.typ.String())
	}
	one := [1]T{value}
	b.data = append(grow(b.data, sizeOf[T]()), Reinterpret[byte](one[:])...)
	b.len++
}

// AppendString adds a copy of one string.
func (b *Builder) AppendString(s string) {
	if b.entries != nil {
		b.dropDictionary()
	}
	b.data = append(grow(b.data, len(s)), s...)
	b.ends, b.longest = append(grow(b.ends, 1), len(b.data)), max(b.longest, len(s))
	b.len++
}

// AppendNull adds one NULL.
func (b *Builder) AppendNull() {
	b.nulls = append(appendZeros(b.nulls, b.len-len(b.nulls)), true)
	switch {
	case b.entries != nil:
		b.codes = append(b.codes, 0)
	case b.layout == String:
		b.ends = append(b.ends, len(b.data))
	case b.layout == List:
		b.offsets = append(b.offsets, b.offsets[b.len])
	case b.layout == Struct:
		for _, field := range b.children {
			field.AppendNull()
		}
	default:
		b.data = appendZeros(b.data, b.layout.Width())
	}
	b.len++
}

// Child returns the builder of a nested type's child i. Add a row's elements, or
// one value of each field, to the children, then call [Builder.EndRow].
func (b *Builder) Child(i int) *Builder {
	b.dropDictionary()
	return b.children[i]
}

// EndRow makes one array, map or struct of what its children gained since the last.
func (b *Builder) EndRow() {
	if b.layout == List {
		b.offsets = append(b.offsets, offsetOf(b.children[0].len))
	}
	b.len++
}

// Vector returns the rows so far, in the stored form. Later calls leave them as they are.
// After [Builder.Append] it only reads b, so goroutines may call it at once.
func (b *Builder) Vector() *Vector {
	b.padNulls()
	if b.entries != nil {
		return NewDictionary(nil, b.entries, b.codes, b.nulls)
	}
	v := &Vector{Type: b.typ, Len: b.len, Nulls: b.nulls, layout: b.layout, stored: !b.layout.IsFixed(), data: start(b.data)}
	switch b.layout {
	case String:
		v.encoding, v.data, v.text = packed, start(b.ends), (*byte)(v.data)
		v.boundStrings(b.longest)
	case List:
		v.data = start(b.offsets)
		if b.evenRows == b.len {
			v.even = b.even
		}
	}
	for _, child := range b.children {
		v.children = append(v.children, child.Vector())
	}
	return v
}

// Store returns a lasting copy of v, in the stored form. The arena is for scratch.
func Store(a *Arena, v *Vector) *Vector {
	b := NewBuilder(v.Type)
	b.Append(a, v)
	return b.Vector()
}

// StoreRows returns a lasting copy of the selected rows of v, in the stored form.
// It makes room for strings as if each row were selected once.
func StoreRows(a *Arena, v *Vector, rows []int32) *Vector {
	if v.layout.IsFixed() || v.encoding == Dictionary {
		return Take(nil, v, rows)
	}
	b := NewBuilder(v.Type)
	if v.encoding == packed && v.Len > 0 {
		b.Grow(len(rows), len(v.packedText())*len(rows)/v.Len)
	}
	for part := range slices.Chunk(rows, BatchRows) {
		scope := a.Open()
		b.Append(a, Take(a, v, part))
		a.Release(scope)
	}
	return b.Vector()
}
