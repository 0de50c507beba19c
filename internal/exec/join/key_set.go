package join

import (
	"math"
	"math/bits"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
)

// A keySet has a bit for each value in the range of one of the build side's keys.
type keySet struct {
	least  uint64   // the ordinal of the first bit
	bitmap []uint32 // whose last bit is clear
	// run, unless nil, has the first and the last value, between which none is missing.
	run *vec.Vector
}

// newKeySet returns nil if the values lie too far apart, or there is no memory to spare. None may be NULL.
func (j *join) newKeySet(v *vec.Vector) *keySet {
	const cachedBytes, mostBitsPerRow = 1 << 20, 64
	if !sortkey.HasOrdinals(v.Layout()) {
		return nil
	}
	var a vec.Arena
	eachRun := func(visit func(words []uint64)) {
		_ = vec.Chunk{Len: v.Len, Cols: []*vec.Vector{v}}.Each(&a, vec.BatchRows, func(b *vec.Batch) error {
			visit(sortkey.Ordinals(&a, b.Col(0)))
			return nil
		})
	}
	least, greatest := uint64(math.MaxUint64), uint64(0)
	eachRun(func(words []uint64) {
		low, high := sortkey.Extent(words, nil)
		least, greatest = min(least, low), max(greatest, high)
	})
	least = min(least, greatest) // if there are no keys
	mostBits := max(8*int(j.query.Memory.Buffer(cachedBytes)), mostBitsPerRow*v.Len)
	if greatest-least >= uint64(j.query.Thresholds().IndexedKeys.Or(mostBits)) {
		return nil
	}
	size := (greatest-least+1)/32 + 1
	if j.held.Grow(4*int64(size)) != nil {
		return nil
	}
	bitmap := make([]uint32, size)
	eachRun(func(words []uint64) {
		for _, word := range words {
			bitmap[(word-least)/32] |= 1 << ((word - least) % 32)
		}
	})
	set := &keySet{least: least, bitmap: bitmap}
	if uint64(lo.SumBy(bitmap, bits.OnesCount32)) == greatest-least+1 && (v.Layout() == vec.Int32 || v.Layout() == vec.Int64) {
		values := vec.Flatten(nil, v)
		first, last := vec.Extremes(values)
		set.run = vec.Take(nil, values, []int32{int32(first), int32(last)})
	}
	return set
}

// outside marks the values that lie beyond the ends of a run.
func outside[T int32 | int64](a *vec.Arena, v, run *vec.Vector) []bool {
	values, ends := vec.Values[T](vec.Flatten(a, v))[:v.Len], vec.Values[T](run)
	below, above := vec.Scratch[bool](a, v.Len), vec.Scratch[bool](a, v.Len)
	kernel.Less(below, values, ends[:1])
	kernel.Less(above, ends[1:2], values)
	return vec.Or(a, below, above)
}

// find selects the rows whose values are in the set.
func (s *keySet) find(a *vec.Arena, v *vec.Vector) []int32 {
	switch {
	case s.run != nil && v.Layout() == vec.Int32:
		return vec.Where(a, vec.Or(a, outside[int32](a, v, s.run), v.Nulls), false)
	case s.run != nil:
		return vec.Where(a, vec.Or(a, outside[int64](a, v, s.run), v.Nulls), false)
	}
	rows := vec.Scratch[int32](a, v.Len)
	defer a.Release(a.Open())
	var n int
	switch least := sortkey.IntegerOf(s.least); v.Layout() {
	case vec.Int32:
		n = kernel.SelectSet(rows, s.bitmap, vec.Values[int32](vec.Flatten(a, v)), uint64(least))
	case vec.Int64:
		n = kernel.SelectSet(rows, s.bitmap, vec.Values[int64](vec.Flatten(a, v)), uint64(least))
	default:
		n = kernel.SelectSet(rows, s.bitmap, sortkey.Ordinals(a, v), s.least)
	}
	return present(rows[:n], v)
}

// present drops from some rows, in place, those in which v is NULL.
func present(rows []int32, v *vec.Vector) []int32 {
	if v.Nulls == nil {
		return rows
	}
	nulls, n := vec.Reinterpret[uint8](v.Nulls), 0
	for _, row := range rows {
		rows[n] = row
		n += int(1 - nulls[row])
	}
	return rows[:n]
}

// meets reports whether the set has a value between two bounds, which must both be known.
func (s *keySet) meets(r function.Range) bool {
	low, high := sortkey.Ordinals(nil, r.Min)[0], sortkey.Ordinals(nil, r.Max)[0]
	if high < s.least {
		return false
	}
	first, last := max(low, s.least)-s.least, min(high-s.least, uint64(len(s.bitmap))*32-1)
	for ; first <= last; first = first&^31 + 32 {
		within := s.bitmap[first/32] >> (first % 32)
		if last-first < 31 {
			within &= 2<<(last-first) - 1
		}
		if within != 0 {
			return true
		}
	}
	return false
}
