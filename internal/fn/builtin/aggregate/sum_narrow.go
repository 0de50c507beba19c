package aggregate

import (
	"math"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A narrowSum is twice the sum of some integers of up to 32 bits, plus 1 if there were any.
// Being one word, three times as many fit the cache as of an exactSum. It takes over two
// thousand million rows to overflow, and then it stays at overflowed.
type narrowSum int64

const overflowed narrowSum = math.MinInt64

func (s *narrowSum) add(twice, seen narrowSum) {
	sum := *s + twice
	if (sum^*s)&(sum^twice) < 0 || *s == overflowed {
		sum, seen = overflowed, 0
	}
	*s = sum | seen
}

func (s *narrowSum) merge(from *narrowSum) {
	if *from == overflowed {
		*s = overflowed
	}
	s.add(*from&^1, *from&1)
}

func sumNarrow[T int8 | int16 | int32](t types.Type) *function.Bound {
	results := each(types.BigIntType, func(s *narrowSum) (int64, bool) { return int64(*s >> 1), *s != 0 })
	finish := func(a *vec.Arena, sums []narrowSum, groups []int32) (*vec.Vector, error) {
		for _, group := range groups {
			if sums[group] == overflowed {
				return nil, fault.New("ARITHMETIC_OVERFLOW", "a sum of %v values is past 2^62; cast them to bigint or decimal", t)
			}
		}
		return results(a, sums, groups)
	}
	return bound(types.BigIntType, fold[narrowSum]{addNarrow[T], (*narrowSum).merge, finish}.new, t)
}

func addNarrow[T int8 | int16 | int32](sums []narrowSum, in *function.Input, groups []int32) {
	values := vec.Values[T](in.Args[0])
	if groups == nil {
		high, low := kernel.SumHalves(values)
		sums[0].add(2*narrowSum(high<<32+low), 1)
		return
	}
	for i, group := range groups[:len(values)] {
		s, twice := &sums[group], 2*narrowSum(values[i])
		if isLarge := *s+1<<62 < 0; isLarge {
			s.add(twice, 1)
		} else {
			*s = (*s + twice) | 1
		}
	}
}
