package lambda

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/growth"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A [growth.Trend] judges a state once it is past the lower limit. If each step reads all of it and
// adds little, to get there takes minutes. So a step that is blind to its state is tried on the elements that
// lie between, with an excerpt of the state, and then on a state of that size.

const foldRemedy = "array_join and flatten take one step"

// A lookout watches the state of one row of a fold.
type lookout struct {
	in    *function.Input
	merge body
	row   int32 // which has the most elements
	// passed is the bytes of all the rows' states so far.
	passed int64
	// As they were at the last look.
	passedThen, sizeThen, stepsThen int64
	isDone                          bool
}

// step notes the states after so many steps. The first is the watched one.
func (l *lookout) step(states *vec.Vector, meanSize, steps int64) error {
	const leastPassed, leastLeft = 8 << 20, 256
	l.passed += meanSize * int64(states.Len)
	if l.passed < max(leastPassed, 2*l.passedThen) || l.isDone {
		return nil
	}
	state, offsets := vec.Slice(l.in.Arena, states, 0, 1), l.in.Args[0].Offsets()
	next := int64(offsets[l.row]) + steps
	size, left := growth.SizeOfRow(state), int64(offsets[l.row+1])-next
	gained, taken := size-l.sizeThen, steps-l.stepsThen
	isDue := l.passedThen > 0 && left >= leastLeft && size >= growth.LeastWatched && size <= growth.MaxBytes
	l.passedThen, l.sizeThen, l.stepsThen = l.passed, size, steps
	l.isDone = isDue && growth.IsSteep(size, gained, taken, left)
	if l.isDone && l.goesOn(state, int(next), int(left), max(gained/taken, 1)) {
		return growth.TooSteep("aggregate", left, foldRemedy)
	}
	return nil
}

// goesOn reports whether a state that has been gaining so much at a step will pass the lower limit, and still be steep.
func (l *lookout) goesOn(state *vec.Vector, next, left int, rate int64) bool {
	const excerptBytes, runBytes, mostSlowing = 128, 1 << 20, 2
	a, size := l.in.Arena, growth.SizeOfRow(state)
	defer a.Release(a.Open())
	excerpt := scale(a, state, excerptBytes, size)
	if growth.SizeOfRow(excerpt) > growth.LeastWatched { // it has large elements
		return false
	}
	var latest gains
	run, end := int(min(max(runBytes/rate, 1), vec.BatchRows)), next+left
	for reached, until := size, min(end, next+run+int(mostSlowing*growth.MaxBytes/rate)); reached <= growth.MaxBytes; next += run {
		if next+run > until {
			return false
		}
		var ok bool
		latest, ok = l.try(excerpt, next, next+run)
		if !ok {
			return false
		}
		reached += latest.sum
	}
	if !growth.IsSteep(growth.MaxBytes, latest.sum-latest.most*min(int64(run-1), 1), int64(run), int64(end-next)) { // the most may be rare
		return false
	}
	large := scale(a, state, growth.MaxBytes, size)
	larger, err := l.take(large, latest.mostAt)
	return err == nil && 2*(growth.SizeOfRow(larger)-growth.SizeOfRow(large)) >= latest.most
}

// take takes a step from each of some states, with the elements from the given one on.
func (l *lookout) take(states *vec.Vector, from int) (*vec.Vector, error) {
	elements := vec.Slice(l.in.Arena, l.in.Args[0].Child(0), from, from+states.Len)
	return l.merge.run(l.in, slices.Repeat([]int32{l.row}, states.Len), states, elements)
}

// gains are the bytes that some elements would each add to a state.
type gains struct {
	sum, most int64
	mostAt    int
}

// try takes a step from one state with each of some elements. It fails if one takes away from the
// state, or adds much less when it is taken again, since that may be how the growth ends.
func (l *lookout) try(state *vec.Vector, from, to int) (g gains, ok bool) {
	a := l.in.Arena
	defer a.Release(a.Open())
	once, err := l.take(vec.Repeat(a, state, to-from), from)
	if err != nil {
		return g, false
	}
	twice, err := l.take(once, from)
	if err != nil {
		return g, false
	}
	before := growth.SizeOfRow(state)
	for i := range to - from {
		between, after := growth.SizeOf(once, i, i+1), growth.SizeOf(twice, i, i+1)
		gain := between - before
		if gain < 0 || 2*(after-between) < gain {
			return g, false
		}
		g.sum += gain
		if gain > g.most {
			g.most, g.mostAt = gain, from+i
		}
	}
	return g, true
}

// scale cuts or repeats the strings and arrays of a value, by a ratio. Its other parts become NULL, so a step that needs them fails its trial.
func scale(a *vec.Arena, v *vec.Vector, to, from int64) *vec.Vector {
	scaled := func(length int) int { return int(int64(length)*to/from) + 1 }
	v = vec.Flatten(a, v)
	switch kind := v.Type.Kind(); {
	case v.IsNull(0) || growth.SizeOfRow(v) < growth.LeastWatched:
	case kind == types.KindString || kind == types.KindBinary:
		s := vec.At[string](v, 0)
		length := scaled(len(s))
		return vec.Of(a, v.Type, []string{strings.Repeat(s, length/len(s)+1)[:length]}, nil)
	case kind == types.KindArray:
		elements := vec.Scratch[int32](a, scaled(v.Child(0).Len))
		for i := range elements {
			elements[i] = int32(i % v.Child(0).Len)
		}
		return vec.NewList(a, v.Type, []int32{0, int32(len(elements))}, nil, vec.Take(a, v.Child(0), elements))
	case kind == types.KindStruct:
		fields := lo.Map(v.Children(), func(field *vec.Vector, _ int) *vec.Vector { return scale(a, field, to, from) })
		return vec.NewStruct(a, v.Type, 1, nil, fields...)
	}
	return vec.AllNull(a, v.Type, 1)
}
