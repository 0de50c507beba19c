package join

import (
	"math"
	"math/bits"
	"slices"
	"sort"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/query/physical"
)

// An axis is the rows in the order of one bound.
type axis struct {
	physical.Comparison
	rows     []int32
	values   *vec.Vector // not sorted
	ordinals []uint64    // ascending within each group, if the values have them
	sorted   *vec.Vector // if they are wider numbers or strings
}

// newAxis sorts by the heads first, unless they are nil.
func newAxis(a *vec.Arena, bound physical.Comparison, heads, values *vec.Vector) axis {
	x := axis{Comparison: bound, values: values}
	order, cols := sortkey.Order{x.direction()}, []*vec.Vector{values}
	if heads != nil {
		order, cols = sortkey.Order{{}, x.direction()}, []*vec.Vector{heads, values}
	}
	x.rows = new(sortkey.Sorter).Sort(a, order, cols, values.Len)
	switch layout := values.Layout(); {
	case sortkey.HasOrdinals(layout):
		x.ordinals = x.ordinalsOf(nil, vec.Take(nil, values, x.rows), 0)
	case layout == vec.Int128 || layout == vec.String:
		x.sorted = vec.Flatten(nil, vec.Take(nil, values, x.rows))
	}
	return x
}

// direction puts NULLs first. Only a bound that they meet has any.
func (x *axis) direction() sortkey.Direction {
	return sortkey.Direction{Descending: x.Greater, NullsFirst: true}
}

func (x *axis) ordinalsOf(a *vec.Arena, v *vec.Vector, ofNull uint64) []uint64 {
	ordinals := x.direction().Ordinals(a, v)
	if v.HasNulls() {
		for _, row := range vec.Where(a, v.Nulls, true) {
			ordinals[row] = ofNull
		}
	}
	return ordinals
}

func (x *axis) meets(row int32, probe *vec.Vector, key int) bool {
	sign := x.direction().Compare(x.values, int(row), probe, key)
	return sign < 0 || sign == 0 && x.Inclusive || probe.IsNull(key)
}

// prefixes returns where the rows that meet the bound end, for each value of the probe side
// and the stretch of rows that it may match.
func (x *axis) prefixes(a *vec.Arena, probe *vec.Vector, starts, sizes []int32) []int32 {
	ends := vec.Clone(a, starts)
	switch {
	case x.sorted != nil && probe.Layout() == vec.String:
		return bisect(x, vec.Flatten(a, probe), ends, sizes, strings.Compare)
	case x.sorted != nil && probe.Layout() == vec.Int128:
		return bisect(x, vec.Flatten(a, probe), ends, sizes, decimal.Int128.Cmp)
	case x.ordinals == nil:
		for i, start := range starts {
			ends[i] += int32(sort.Search(int(sizes[i]), func(at int) bool {
				return !x.meets(x.rows[int(start)+at], probe, i)
			}))
		}
		return ends
	}
	var inclusive uint64
	if x.Inclusive {
		inclusive = 1
	}
	// All the binary searches advance together and without branches, so their loads overlap.
	sought := x.ordinalsOf(a, probe, math.MaxUint64)
	for round := range bits.Len32(uint32(slices.Max(sizes))) {
		for i, end := range ends {
			half := (sizes[i]>>round + 1) / 2 // 0 once this search is over
			_, meets := bits.Sub64(x.ordinals[max(end+half-1, 0)], sought[i], inclusive)
			ends[i] = end + half&-int32(meets)
		}
	}
	return ends
}

// bisect moves each of the ends from the start of its stretch.
func bisect[T string | decimal.Int128](x *axis, probe *vec.Vector, ends, sizes []int32, compare func(T, T) int) []int32 {
	sorted, sought := vec.Values[T](x.sorted), vec.Values[T](probe)
	direction, below := lo.Ternary(x.Greater, -1, 1), lo.Ternary(x.Inclusive, 1, 0)
	for round := range bits.Len32(uint32(slices.Max(sizes))) {
		for i, end := range ends {
			half := (sizes[i]>>round + 1) / 2
			at := int(max(end+half-1, 0))
			meets := int32((direction*compare(sorted[at], sought[i]) - below) >> 31) // all ones, or none
			if x.sorted.IsNull(at) || probe.IsNull(i) {
				meets = -1
			}
			ends[i] = end + half&meets
		}
	}
	return ends
}
