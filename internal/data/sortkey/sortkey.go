// Package sortkey orders rows by several columns, as SQL does.
//
// Values are normalised to unsigned words that sort as the values do, so one radix
// sort serves every type. [Order.Compare] states the order that all else agrees with.
package sortkey

import (
	"math"

	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
)

// A Direction is how one column is ordered.
type Direction struct{ Descending, NullsFirst bool }

// Compare orders row i of v against row j of w.
func (d Direction) Compare(v *vec.Vector, i int, w *vec.Vector, j int) int {
	order, reverse := vec.Compare(v, i, w, j), d.Descending
	if v.IsNull(i) || w.IsNull(j) {
		reverse = !d.NullsFirst
	}
	if reverse {
		return -order
	}
	return order
}

// within is the direction of a nested value's parts, among which NULL is the least.
func (d Direction) within() Direction {
	return Direction{Descending: d.Descending, NullsFirst: !d.Descending}
}

// An Order has a direction for each key column, the most significant first.
type Order []Direction

// Compare orders row i of the columns x against row j of y.
func (o Order) Compare(x []*vec.Vector, i int, y []*vec.Vector, j int) int {
	for k, d := range o {
		if order := d.Compare(x[k], i, y[k], j); order != 0 {
			return order
		}
	}
	return 0
}

const signBit = 1 << 63

// HasOrdinals reports whether the values of a layout fit in a word.
func HasOrdinals(l vec.Layout) bool { return l.IsFixed() && l != vec.Int128 }

// Ordinals returns words that compare as v's values do, and are equal exactly when
// those are. Integers of all widths share one scale, as do floats. A NULL's is arbitrary.
func Ordinals(a *vec.Arena, v *vec.Vector) []uint64 { return OrdinalsFrom(a, v, 0) }

// OrdinalsFrom returns how far each of v's [Ordinals] lies past least, modulo 1<<64.
func OrdinalsFrom(a *vec.Arena, v *vec.Vector, least uint64) []uint64 {
	words := vec.Alloc[uint64](a, v.Len)
	defer a.Release(a.Open())
	v = vec.Flatten(a, v)
	switch v.Layout() {
	case vec.Bool, vec.Int8:
		kernel.Pack(words, vec.Values[int8](v), least^signBit, 0)
	case vec.Int16:
		kernel.Pack(words, vec.Values[int16](v), least^signBit, 0)
	case vec.Int32:
		kernel.Pack(words, vec.Values[int32](v), least^signBit, 0)
	case vec.Float32:
		floatOrdinals(words, vec.Values[float32](v), least)
	case vec.Float64:
		floatOrdinals(words, vec.Values[float64](v), least)
	default:
		kernel.Pack(words, vec.Values[int64](v), least^signBit, 0)
	}
	return words
}

// IntegerOf returns the integer that has an ordinal.
func IntegerOf(ordinal uint64) int64 { return int64(ordinal ^ signBit) }

// Ordinals is [Ordinals], but the words ascend in d's order.
func (d Direction) Ordinals(a *vec.Arena, v *vec.Vector) []uint64 { return d.orient(Ordinals(a, v)) }

func (d Direction) orient(words []uint64) []uint64 {
	if d.Descending {
		for i, word := range words {
			words[i] = ^word
		}
	}
	return words
}

func floatOrdinals[T float32 | float64](words []uint64, values []T, least uint64) {
	for i, x := range values[:len(words)] {
		bits := vec.FloatKey(float64(x))
		words[i] = bits ^ (uint64(int64(bits)>>63) | signBit) - least
	}
}

// Extent returns the least and greatest of the words that are not marked. If all are,
// the least is the greater.
func Extent(words []uint64, skip []bool) (least, greatest uint64) {
	least = math.MaxUint64
	if skip == nil {
		for _, word := range words {
			least, greatest = min(least, word), max(greatest, word)
		}
		return least, greatest
	}
	for i, bit := range vec.Reinterpret[uint8](skip)[:len(words)] {
		skipped := -uint64(bit)
		least, greatest = min(least, words[i]|skipped), max(greatest, words[i]&^skipped)
	}
	return least, greatest
}
