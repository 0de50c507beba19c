package vec

// window returns rows lo up to hi of v, at a cost that doesn't depend on their
// number. The result may be in the stored form even if v is not.
func window(a *Arena, v *Vector, lo, hi int) *Vector {
	if lo == 0 && hi == v.Len {
		return v
	}
	if lo < 0 || lo > hi || hi > v.Len {
		panic("vec: slice out of range")
	}
	if lo == hi {
		return AllNull(a, v.Type, 0)
	}
	out := a.vector(*v)
	out.Len, out.ownsText, out.lasting = hi-lo, false, false
	if v.Nulls != nil {
		out.Nulls = v.Nulls[lo:hi]
	}
	switch {
	case v.encoding == Constant:
	case v.encoding == Flat && v.layout == Struct:
		out.children, out.stored = a.Vectors(len(v.children)), true
		for i, field := range v.children {
			out.children[i] = window(a, field, lo, hi)
		}
	default:
		out.data = v.dataFrom(lo)
		out.stored = v.stored || v.encoding == Flat && v.layout == List
	}
	return out
}

// Slice returns rows lo up to hi of v, sharing its values where it can.
func Slice(a *Arena, v *Vector, lo, hi int) *Vector { return unpack(a, window(a, v, lo, hi)) }

// unpack returns v in the batch form.
func unpack(a *Arena, v *Vector) *Vector {
	if !v.stored {
		return v
	}
	if v.encoding == packed {
		out, strings := NewUnset[string](a, v.Type, v.Len)
		text, offsets := v.packedText(), v.packedOffsets()
		from := offsets[0]
		for i, to := range offsets[1:][:len(strings)] {
			strings[i], from = text[from:to], to
		}
		out.Nulls = v.Nulls
		return out
	}
	out := a.vector(*v)
	out.children, out.stored = a.Vectors(len(v.children)), false
	lo, hi := 0, v.Len
	if v.layout == List {
		offsets := v.Offsets()
		lo, hi = int(offsets[0]), int(offsets[v.Len])
		if shared := EvenOffsets(v.Len, int(v.even)); shared != nil {
			out.data = start(shared)
		} else if lo != 0 {
			rebased := Scratch[int32](a, len(offsets))
			for i, offset := range offsets {
				rebased[i] = offset - int32(lo)
			}
			out.data = start(rebased)
		}
	}
	for i, child := range v.children {
		out.children[i] = Flatten(a, window(a, child, lo, hi))
	}
	return out
}

// Flatten returns v as a flat vector in the batch form.
func Flatten(a *Arena, v *Vector) *Vector {
	switch v.encoding {
	case Constant:
		if v.layout.IsNested() && v.Len == 1 && a != nil { // which may be a long array
			return v.base
		}
		if v.layout.IsNested() {
			return Take(a, v.base, Alloc[int32](a, v.Len))
		}
		out := newFlat(a, v.Type, v.Len, false)
		movers[v.layout].fill(out, v.base)
		return out
	case Dictionary:
		return WithNulls(a, Take(a, v.base, v.Codes()), v.Nulls)
	}
	return unpack(a, v)
}

// Take returns the selected rows of v, in v's encoding. Strings are not copied.
func Take(a *Arena, v *Vector, rows []int32) *Vector {
	nulls := Pick(a, v.Nulls, rows)
	var out *Vector
	switch {
	case v.encoding == Constant:
		return Repeat(a, v.base, len(rows))
	case v.encoding == Dictionary:
		return NewDictionary(a, v.base, Pick(a, v.Codes(), rows), nulls)
	case v.encoding == packed:
		warm(a, v, rows)
		var strings []string
		out, strings = NewUnset[string](a, v.Type, len(rows))
		text, offsets := v.packedText(), v.packedOffsets()
		for i, row := range rows {
			strings[i] = text[offsets[row]:offsets[row+1]]
		}
	case v.layout == List:
		return takeLists(a, v, rows, nulls)
	case v.layout == Struct:
		out = a.vector(Vector{Type: v.Type, Len: len(rows), layout: Struct, children: a.Vectors(len(v.children))})
		for i, field := range v.children {
			out.children[i] = Flatten(a, Take(a, field, rows))
		}
	default:
		out = newFlat(a, v.Type, len(rows), false)
		movers[v.layout].gather(out, v, rows)
	}
	out.Nulls = nulls
	return out
}

// takeLists gives a negative row no elements.
func takeLists(a *Arena, v *Vector, rows []int32, nulls []bool) *Vector {
	from, offsets := v.Offsets(), Scratch[int32](a, len(rows)+1)
	total := 0
	for i, row := range rows {
		offsets[i] = int32(total)
		if row >= 0 {
			total += int(from[row+1] - from[row])
		}
	}
	checkRepeatedElements(total, v.children[0].Len)
	offsets[len(rows)] = offsetOf(total)
	elements := Scratch[int32](a, total)
	for i, row := range rows {
		for at := offsets[i]; at < offsets[i+1]; at++ {
			elements[at] = from[row] + at - offsets[i]
		}
	}
	children := a.Vectors(len(v.children))
	for i, child := range v.children {
		children[i] = Take(a, child, elements)
	}
	return NewList(a, v.Type, offsets, nulls, children...)
}

// TakeOrNull is [Take], but gives NULL for a negative row.
func TakeOrNull(a *Arena, v *Vector, rows []int32) *Vector {
	if v.Len == 0 {
		return AllNull(a, v.Type, len(rows))
	}
	present, missing := splitMissing(a, rows)
	if v.encoding == Flat && v.layout == List {
		return takeLists(a, v, rows, Or(a, Pick(a, v.Nulls, present), missing))
	}
	return WithNulls(a, Take(a, v, present), missing)
}

// splitMissing marks the negative rows, and puts row 0 in their place. It has no branch to mispredict.
func splitMissing(a *Arena, rows []int32) (present []int32, missing []bool) {
	present = Scratch[int32](a, len(rows))[:len(rows)]
	marks := Scratch[uint8](a, len(rows))[:len(rows)]
	for i, row := range rows {
		present[i], marks[i] = row&^(row>>31), uint8(uint32(row)>>31)
	}
	return present, Reinterpret[bool](marks)
}
