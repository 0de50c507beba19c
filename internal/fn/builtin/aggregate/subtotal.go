package aggregate

import (
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
)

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

func longSubtotals(a *vec.Arena, values []decimal.Int128, groups []int32, groupCount int) []subtotal {
	if !suitsSubtotals(len(values), groupCount) {
		return nil
	}
	short := vec.Scratch[int64](a, len(values))
	fits := kernel.Narrow128(short, values)
	if !fits {
		return nil
	}
	return subtotals(a, short, groups, groupCount)
}
