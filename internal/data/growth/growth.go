// Package growth refuses a value that grows step by step, before the steps have cost much.
package growth

import (
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A value that doubles at each step would be refused only at [vec.MaxValueBytes], after seconds and
// gigabytes of steps. So one that has grown in that way has a lower limit.
const (
	// LeastWatched is the size from which a value's growth counts.
	LeastWatched = 4 << 10
	// FewRows are those of a batch that is worth watching. The pace sees to it that large values come in such.
	FewRows = vec.BatchRows / 8
	// MaxBytes is that lower limit.
	MaxBytes = 16 << 20

	maxGrowth = 512
	// A step counts if it adds a tenth, which leaves out those that only append. No four are enough.
	leastStep, mostStep = 1.1, 4
)

// SizeOfRow returns the mean size of v's rows, as a [Record] goes by it.
func SizeOfRow(v *vec.Vector) int64 { return SizeOf(v, 0, v.Len) / int64(v.Len) }

// SizeOf returns the whole size of rows lo up to hi.
func SizeOf(v *vec.Vector, lo, hi int) int64 {
	const valueBytes, variantWeight = 16, 8
	values, bytes := v.Measure(lo, hi)
	if v.Type.Kind() == types.KindVariant { // whose values take a few bytes each, and far more to copy
		bytes *= variantWeight
	}
	return valueBytes*values + bytes
}

// A Record follows a value from step to step. It knows the value by its size.
type Record struct{ size, factor float64 }

// Step notes that a function has made a value of so many bytes from one of fewer.
func (r *Record) Step(function string, from, to int64) error {
	before, after, factor := float64(from), float64(to), r.factor
	switch {
	case to < LeastWatched || after < leastStep*before || leastStep*before < r.size:
		return nil
	case before > 2*r.size || factor == 0: // another value, and a larger
		factor = 1
	}
	factor *= min(after/before, mostStep)
	if factor > maxGrowth && to > MaxBytes {
		return fault.New("LIMIT_EXCEEDED", "%s has grown a value step by step, over %d times; the limit is then %d MiB of text, "+
			"or a million elements; make a larger value in one step from a small one, as repeat and array_repeat can", function, maxGrowth, MaxBytes>>20)
	}
	r.size, r.factor = after, factor
	return nil
}

// A Trend follows a value that a known number of steps may each add a little to. Since each copies
// it, to reach [vec.MaxValueBytes] would take minutes.
type Trend struct {
	steps, made int64 // so far
	// As they were when what was made had last doubled.
	stepsThen, madeThen, sizeThen int64
}

// Step notes the value's size, and how many more steps to expect. Growth may stop at any of them,
// so this judges only a value that is already past the lower limit.
func (t *Trend) Step(function string, size, left int64, remedy string) error {
	const leastMade = 64 << 20
	t.steps, t.made = t.steps+1, t.made+size
	isJudged := size > MaxBytes && t.stepsThen > 0 && t.made >= 2*leastMade
	if isJudged && IsSteep(size, size-t.sizeThen, t.steps-t.stepsThen, left) {
		return TooSteep(function, left, remedy)
	}
	if t.made >= max(leastMade, 2*t.madeThen) {
		t.stepsThen, t.madeThen, t.sizeThen = t.steps, t.made, size
	}
	return nil
}

// IsSteep reports whether a value that has gained so many bytes in so many steps would pass [vec.MaxValueBytes] in those that are left.
func IsSteep(size, gained, steps, left int64) bool { return size+gained*left/steps > vec.MaxValueBytes }

// TooSteep is the refusal of such a value.
func TooSteep(function string, left int64, remedy string) error {
	return fault.New("EXCEED_LIMIT_LENGTH", "%s would grow a value past %d MiB in %d more steps, at its latest rate; %s",
		function, vec.MaxValueBytes>>20, left, remedy)
}
