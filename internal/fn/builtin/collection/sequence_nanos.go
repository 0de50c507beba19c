package collection

import (
	"math"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/vec"
)

// nanoseconds is a progression of timestamps that have them.
type nanoseconds struct{ progression }

func (p nanoseconds) at(args []*vec.Vector, row int) (start, stop, step decimal.Int128) {
	start, stop = vec.Values[decimal.Int128](args[0])[row], vec.Values[decimal.Int128](args[1])[row]
	if len(args) == 2 {
		return start, stop, calendar.JoinNanos(p.unitStep*int64(stop.Cmp(start)), 0)
	}
	return start, stop, calendar.JoinNanos(args[2].TimeAt(row))
}

func (p nanoseconds) sizer(_ *vec.Arena, args []*vec.Vector) func(row int) (int64, error) {
	return func(row int) (int64, error) { return countNanos(p.at(args, row)) }
}

func (p nanoseconds) elements(a *vec.Arena, args []*vec.Vector, s stretch) *vec.Vector {
	elements, values := vec.NewUnset[decimal.Int128](a, p.elem, s.len())
	s.each(func(row int, from, to int32, skipped int64) {
		start, _, step := p.at(args, row)
		for i := range to - from {
			values[from+i] = start.Add(step.Mul(decimal.FromInt64(skipped + int64(i))))
		}
	})
	return elements
}

func countNanos(start, stop, step decimal.Int128) (int64, error) {
	direction := stop.Cmp(start)
	switch {
	case direction == 0:
		return 1, nil
	case direction != step.Sign():
		return 0, errWrongStep
	}
	wide, _ := decimal.Divide(stop.Sub(start), step, 0, decimal.Down)
	if steps, fits := wide.Int64(); fits && steps < math.MaxInt64 {
		return steps + 1, nil
	}
	return math.MaxInt64, nil
}
