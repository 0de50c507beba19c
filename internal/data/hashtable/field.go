package hashtable

import (
	"math/bits"

	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A field is one column's part of a packed key: its distance from a base, and a bit
// for NULL once there has been one.
type field struct {
	texts *Grouper // numbers the strings of a string column

	seen, nullable bool
	least, most    int64

	placed      bool
	base        uint64
	width       int
	value, null position
}

type position struct{ word, shift int }

// number returns a flat integer for each key, equal exactly where the keys are.
func (f *field) number(a *vec.Arena, key *vec.Vector) *vec.Vector {
	if f.texts != nil {
		return vec.Of(a, types.IntType, f.texts.Assign(a, []*vec.Vector{key}), nil)
	}
	key = vec.Flatten(a, key)
	switch key.Layout() {
	case vec.Bool:
		return vec.Of(a, types.TinyIntType, vec.Values[int8](key), key.Nulls)
	case vec.Float32:
		return floatKeys[float32](a, key)
	case vec.Float64:
		return floatKeys[float64](a, key)
	}
	return key
}

func floatKeys[F float32 | float64](a *vec.Arena, v *vec.Vector) *vec.Vector {
	keys := vec.Scratch[uint64](a, v.Len)
	for i, x := range vec.Values[F](v) {
		keys[i] = vec.FloatKey(float64(x))
	}
	return vec.Of(a, types.BigIntType, keys, v.Nulls)
}

func (f *field) observe(v *vec.Vector) {
	f.nullable = f.nullable || v.HasNulls()
	least, most := vec.Extremes(v)
	if least < 0 {
		return
	}
	if !f.seen {
		f.seen, f.least, f.most = true, v.IntAt(least), v.IntAt(most)
	}
	f.least, f.most = min(f.least, v.IntAt(least)), max(f.most, v.IntAt(most))
}

// place takes bits for the values seen, with room on both sides, and some spare ones. Values that
// go on spreading therefore double their range between rebuilds, near enough.
func (f *field) place(used *[2]int, spare int) (ok bool) {
	span := uint64(f.most - f.least)
	f.width = 64
	if span < 1<<62 {
		f.width = bits.Len64(span+span/4) + spare
	}
	f.base, f.placed = uint64(f.least)-(1<<f.width-1-span)/2, true
	f.value, ok = take(used, f.width)
	if ok && f.nullable {
		f.null, ok = take(used, 1)
	}
	return ok
}

func take(used *[2]int, width int) (position, bool) {
	for word := range used {
		if used[word]+width <= 64 {
			used[word] += width
			return position{word, used[word] - width}, true
		}
	}
	return position{}, false
}

// pack adds the field to each row's words, and reports whether every value fitted.
func (f *field) pack(words [2][]uint64, v *vec.Vector) bool {
	nulls := v.Nulls
	if !v.HasNulls() {
		nulls = nil
	}
	if !f.placed || nulls != nil && !f.nullable {
		return false
	}
	for i, null := range vec.Reinterpret[uint8](nulls) {
		words[f.null.word][i] |= uint64(null) << (f.null.shift & 63)
	}
	var all uint64
	switch into := words[f.value.word]; v.Layout() {
	case vec.Int8:
		all = packValues(into, vec.Values[int8](v), nulls, f.base, f.value.shift)
	case vec.Int16:
		all = packValues(into, vec.Values[int16](v), nulls, f.base, f.value.shift)
	case vec.Int32:
		all = packValues(into, vec.Values[int32](v), nulls, f.base, f.value.shift)
	default:
		all = packValues(into, vec.Values[int64](v), nulls, f.base, f.value.shift)
	}
	return all>>f.width == 0
}

// packValues returns the union of the bits of all the distances.
func packValues[T int8 | int16 | int32 | int64](words []uint64, values []T, nulls []bool, base uint64, shift int) (all uint64) {
	if nulls == nil {
		return kernel.Pack(words, values, base, shift)
	}
	words, shift = words[:len(values)], shift&63
	for i, null := range vec.Reinterpret[uint8](nulls)[:len(values)] {
		distance := (uint64(values[i]) - base) & (uint64(null) - 1)
		words[i] |= distance << shift
		all |= distance
	}
	return all
}
