package limit

import (
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A value that doubles at each step would be refused only at [MaxBytes], after seconds and
// gigabytes of steps. So one that has grown in that way has a lower limit.
const (
	// LeastWatched is the size from which a value's growth counts.
	LeastWatched = 4 << 10

	maxGrownBytes = 16 << 20
	maxGrowth     = 512
	// A step counts if it adds a tenth, which leaves out those that only append. No four are enough.
	leastStep, mostStep = 1.1, 4
)

// SizeOfRow returns the mean size of v's rows, as a [Growth] goes by it.
func SizeOfRow(v *vec.Vector) int64 {
	const valueBytes, variantWeight = 16, 8
	values, bytes := v.Measure(0, v.Len)
	if v.Type.Kind() == types.KindVariant { // whose values take a few bytes each, and far more to copy
		bytes *= variantWeight
	}
	return (valueBytes*values + bytes) / int64(v.Len)
}

// A Growth follows a value from step to step. It knows the value by its size.
type Growth struct{ size, factor float64 }

// Step notes that a function has made a value of so many bytes from one of fewer.
func (g *Growth) Step(function string, from, to int64) error {
	before, after, factor := float64(from), float64(to), g.factor
	switch {
	case to < LeastWatched || after < leastStep*before || leastStep*before < g.size:
		return nil
	case before > 2*g.size || factor == 0: // another value, and a larger
		factor = 1
	}
	factor *= min(after/before, mostStep)
	if factor > maxGrowth && to > maxGrownBytes {
		return fault.New("LIMIT_EXCEEDED", "%s has grown a value step by step, over %d times; the limit is then %d MiB of text, "+
			"or a million elements; repeat and array_repeat make larger values in one step", function, maxGrowth, maxGrownBytes>>20)
	}
	g.size, g.factor = after, factor
	return nil
}

// A Trend follows a value that a known number of steps may each add a little to. Since each copies
// it, to reach [MaxBytes] would take minutes.
type Trend struct {
	steps, made int64 // so far
	// As they were when what was made had last doubled.
	stepsThen, madeThen, sizeThen int64
}

// Step notes the value's size, and how many more steps to expect. Growth may stop at any of them,
// so only a value that is already past the lower limit is judged by its rate.
func (t *Trend) Step(function string, size, left int64, remedy string) error {
	const leastMade = 64 << 20
	t.steps, t.made = t.steps+1, t.made+size
	isJudged := size > maxGrownBytes && t.stepsThen > 0 && t.made >= 2*leastMade
	if isJudged && size+(size-t.sizeThen)*left/(t.steps-t.stepsThen) > MaxBytes {
		return fault.New("EXCEED_LIMIT_LENGTH", "%s would grow a value past %d MiB in %d more steps, at its latest rate; %s",
			function, MaxBytes>>20, left, remedy)
	}
	if t.made >= max(leastMade, 2*t.madeThen) {
		t.stepsThen, t.madeThen, t.sizeThen = t.steps, t.made, size
	}
	return nil
}
