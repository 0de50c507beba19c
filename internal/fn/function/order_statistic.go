package function

import (
	"math"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
)

// An OrderStatistic describes an aggregate that needs only a few of its values, which are
// known by their places in order or by being the commonest. NULLs don't count.
type OrderStatistic struct {
	Arg        int
	Descending bool
	// Weight, unless 0, is the bigint argument that says how many times each value counts.
	Weight int
	// Picks is how many values it needs.
	Picks int
	// Places sets where those are among n values in order, from 0. If it is nil, the one value
	// is the commonest, and of several the first.
	Places func(places []int64, n int64)
	// Finish makes a result for each frame, from how many values it has and those that were
	// picked, which are NULL if it has none.
	Finish func(a *vec.Arena, picked *vec.Vector, sizes []int64) *vec.Vector
}

// AddWeight returns how many values there are with one more, which counts so many times.
func AddWeight(total, weight int64) (int64, error) {
	switch {
	case weight < 0:
		return 0, fault.New("NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "a value can't be counted %d times", weight)
	case weight > math.MaxInt64-total:
		return 0, fault.New("ARITHMETIC_OVERFLOW", "the frequencies add up to more than a bigint holds")
	}
	return total + weight, nil
}
