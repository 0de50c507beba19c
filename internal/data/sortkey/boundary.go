package sortkey

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/vec"
)

// Before selects the rows of cols that come strictly before a row of boundary. It is
// quick when the first column rules most of them out.
func (o Order) Before(a *vec.Arena, cols, boundary []*vec.Vector, row int) []int32 {
	rows := o[0].contenders(a, vec.Flatten(a, cols[0]), boundary[0], row)
	before := rows[:0]
	for _, i := range rows {
		if o.Compare(cols, int(i), boundary, row) < 0 {
			before = append(before, i)
		}
	}
	return before
}

// Reaching selects the rows of v that don't come after a row of boundary.
func (d Direction) Reaching(a *vec.Arena, v, boundary *vec.Vector, row int) []int32 {
	return slices.DeleteFunc(d.contenders(a, vec.Flatten(a, v), boundary, row), func(i int32) bool {
		return d.Compare(v, int(i), boundary, row) > 0
	})
}

// contenders selects at least the rows of v that don't come after the boundary.
func (d Direction) contenders(a *vec.Arena, v, boundary *vec.Vector, row int) []int32 {
	if boundary.IsNull(row) {
		switch {
		case !d.NullsFirst:
			return vec.Sequence(a, 0, v.Len)
		case v.Nulls == nil:
			return nil
		}
		return vec.Where(a, v.Nulls, true)
	}
	switch v.Layout() {
	case vec.Int32:
		return contendersOf(a, d, v, vec.At[int32](boundary, row))
	case vec.Int64:
		return contendersOf(a, d, v, vec.At[int64](boundary, row))
	case vec.Float32:
		return contendersOf(a, d, v, vec.At[float32](boundary, row))
	case vec.Float64:
		return contendersOf(a, d, v, vec.At[float64](boundary, row))
	case vec.String:
		return contendersOf(a, d, v, vec.At[string](boundary, row))
	}
	rows, last := vec.Scratch[int32](a, v.Len)[:0], d.Abbreviations(a, vec.Slice(a, boundary, row, row+1))[0]
	for i, word := range d.Abbreviations(a, v) {
		if word <= last {
			rows = append(rows, int32(i))
		}
	}
	return rows
}

// Abbreviations returns words that never descend as v goes on in d's order. Values that differ may have the same.
func (d Direction) Abbreviations(a *vec.Arena, v *vec.Vector) (words []uint64) {
	switch layout := v.Layout(); {
	case HasOrdinals(layout):
		words = d.Ordinals(a, v)
	case layout == vec.String:
		words = vec.Scratch[uint64](a, v.Len)
		for i, s := range vec.Values[string](vec.Flatten(a, v)) {
			words[i] = leadingBytes(s)
		}
		d.orient(words)
	case layout == vec.Int128:
		words = vec.Scratch[uint64](a, v.Len)
		for i, x := range vec.Values[decimal.Int128](vec.Flatten(a, v)) {
			words[i] = x.Lo ^ signBit
			if x.Hi != int64(x.Lo)>>63 {
				words[i] = ^uint64(x.Hi >> 63)
			}
		}
		d.orient(words)
	case layout == vec.Struct && len(vec.ChildTypes(v.Type)) > 0:
		words = d.within().Abbreviations(a, vec.Flatten(a, v).Child(0))
	default:
		words = vec.Alloc[uint64](a, v.Len)
	}
	if v.HasNulls() {
		ofNull := lo.Ternary[uint64](d.NullsFirst, 0, math.MaxUint64)
		for _, row := range vec.Where(a, v.Nulls, true) {
			words[row] = ofNull
		}
	}
	return words
}

// contendersOf keeps NaN, which fails every comparison.
func contendersOf[T interface {
	cmp.Ordered
	vec.Value
}](a *vec.Arena, d Direction, v *vec.Vector, boundary T) []int32 {
	rows, values := vec.Scratch[int32](a, v.Len)[:0], vec.Values[T](v)
	var nulls []bool
	if d.NullsFirst {
		nulls = v.Nulls
	}
	for i, x := range values {
		if (d.Descending && x < boundary || !d.Descending && x > boundary) && (nulls == nil || !nulls[i]) {
			continue
		}
		if d.NullsFirst || !v.IsNull(i) {
			rows = append(rows, int32(i))
		}
	}
	return rows
}
