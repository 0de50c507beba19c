package aggregate

import (
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// withSubtotals is [bound] for a fold that is a [function.Subtotaller].
func withSubtotals[S any](result types.Type, f fold[S], subtotal func([]S, *function.Input, []int32) bool, param types.Type) *function.Bound {
	b := bound(result, func() function.Accumulator { return &folding[S]{fold: f, subtotal: subtotal} }, param)
	b.Subtotals = true
	return b
}

func (f *folding[S]) Subtotal(in *function.Input, groups []int32) bool {
	return f.subtotal != nil && f.subtotal(f.states, in, groups)
}

func subtotalIntegers[T kernel.Integer](sums []exactSum, in *function.Input, groups []int32) bool {
	totals := subtotals(in.Arena, vec.Values[T](in.Args[0]), groups, len(sums))
	for group, total := range totals {
		sums[group].add(total.sum())
		sums[group].count += total.count()
	}
	return totals != nil
}

// A subtotal is the sum of some of a batch's values above their count, so one addition keeps both.
type subtotal int64

const (
	countBits = 13
	valueBits = 64 - 2*countBits // with the sign
)

func (s subtotal) sum() int64   { return int64(s >> countBits) }
func (s subtotal) count() int64 { return int64(s & (1<<countBits - 1)) }

func suitsSubtotals(rows, groupCount int) bool {
	const leastRowsPerGroup = 16
	return max(groupCount, 1)*leastRowsPerGroup <= rows && rows < 1<<countBits
}

// subtotals adds a batch up by group, or returns nil unless its groups are few and its values
// modest. Neighbouring rows go to different words, so that no addition waits for the last.
func subtotals[T kernel.Integer](a *vec.Arena, values []T, groups []int32, groupCount int) []subtotal {
	const lanes, half = 4, 1 << (valueBits - 1)
	if !suitsSubtotals(len(values), groupCount) || uint64(int64(values[0])+half)>>valueBits != 0 {
		return nil
	}
	totals := vec.Alloc[subtotal](a, lanes*groupCount)
	var all int64
	for groups = groups[:len(values)]; len(values) >= lanes && len(groups) >= lanes; values, groups = values[lanes:], groups[lanes:] {
		w, x, y, z := int64(values[0]), int64(values[1]), int64(values[2]), int64(values[3])
		totals[lanes*int(groups[0])] += subtotal(w<<countBits + 1)
		totals[lanes*int(groups[1])+1] += subtotal(x<<countBits + 1)
		totals[lanes*int(groups[2])+2] += subtotal(y<<countBits + 1)
		totals[lanes*int(groups[3])+3] += subtotal(z<<countBits + 1)
		all |= (w + half) | (x + half) | (y + half) | (z + half)
	}
	for i, x := range values {
		totals[lanes*int(groups[i])] += subtotal(int64(x)<<countBits + 1)
		all |= int64(x) + half
	}
	if all>>valueBits != 0 {
		return nil
	}
	for group := range groupCount {
		own := totals[lanes*group:]
		totals[group] = own[0] + own[1] + own[2] + own[3]
	}
	return totals[:groupCount]
}

func subtotalLongDecimals(sums []longSum, in *function.Input, groups []int32) bool {
	if !suitsSubtotals(in.Len, len(sums)) {
		return false
	}
	short := vec.Scratch[int64](in.Arena, in.Len)
	fits := kernel.Narrow128(short, vec.Values[decimal.Int128](in.Args[0]))
	if !fits {
		return false
	}
	totals := subtotals(in.Arena, short, groups, len(sums))
	for group, total := range totals {
		sums[group].add(decimal.FromInt64(total.sum()))
		sums[group].count += total.count()
	}
	return totals != nil
}
