package vec

import (
	"encoding/binary"
	"slices"

	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/types"
)

// The binary form of a vector is its memory as this process lays it out, in sections
// padded to whole words. It is for files that don't outlive the process.

// AppendBinary appends v's binary form to dst, whose length must be whole words.
func AppendBinary(dst []byte, a *Arena, v *Vector) []byte {
	defer a.Release(a.Open())
	v = Flatten(a, v)
	if v.HasNulls() {
		dst = appendSection(dst, Reinterpret[byte](v.Nulls))
	} else {
		dst = appendSection(dst, nil)
	}
	switch v.layout {
	case String:
		texts, ends := Values[string](v), Scratch[int](a, v.Len+1)
		ends[0] = 0
		for i, text := range texts {
			ends[i+1] = ends[i] + len(text)
		}
		dst = appendSection(dst, Reinterpret[byte](ends))
		dst = binary.LittleEndian.AppendUint64(dst, uint64(ends[v.Len]))
		var text []byte
		dst, text = extend(dst, ends[v.Len])
		kernel.Concatenate(text, texts)
		dst = appendZeros(dst, -len(dst)&7)
	case List:
		dst = appendSection(dst, Reinterpret[byte](v.Offsets()))
	default:
		dst = appendSection(dst, v.Bytes())
	}
	for _, child := range v.children {
		dst = AppendBinary(dst, a, child)
	}
	return dst
}

func appendSection(dst, section []byte) []byte {
	dst = append(binary.LittleEndian.AppendUint64(dst, uint64(len(section))), section...)
	return appendZeros(dst, -len(dst)&7)
}

// AreFixed reports whether all of some types have a fixed width. Nothing keeps a view of such values, so their memory can be reused.
func AreFixed(columns []types.Type) bool {
	return !slices.ContainsFunc(columns, func(t types.Type) bool { return !LayoutOf(t).IsFixed() })
}

// ChunkFromBinary is [FromBinary] for several columns, whose binary forms lie end to end.
func ChunkFromBinary(src []byte, columns []types.Type, n int) Chunk {
	chunk := Chunk{Len: n, Cols: make([]*Vector, len(columns))}
	for i, t := range columns {
		chunk.Cols[i], src = FromBinary(src, t, n)
	}
	return chunk
}

// FromBinary returns the n rows that src starts with, in the stored form, and the bytes
// after them. The vector shares src, which must be unchanged since it was written and stay so.
func FromBinary(src []byte, t types.Type, n int) (v *Vector, rest []byte) {
	section := func() []byte {
		size := int(binary.LittleEndian.Uint64(src))
		content := src[8 : 8+size : 8+size]
		src = src[8+size+-size&7:]
		return content
	}
	layout := LayoutOf(t)
	v = &Vector{Type: t, Len: n, layout: layout, stored: !layout.IsFixed()}
	if nulls := section(); len(nulls) > 0 {
		v.Nulls = Reinterpret[bool](nulls)
	}
	v.data = start(section())
	switch layout {
	case String:
		v.encoding, v.text = packed, (*byte)(start(section()))
	case List:
		n = int(v.Offsets()[n])
	}
	for _, childType := range ChildTypes(t) {
		var child *Vector
		child, src = FromBinary(src, childType, n)
		v.children = append(v.children, child)
	}
	return v, src
}
