package collection

import (
	"math"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
)

// enumerateNanos is [enumerate] for timestamps that have nanoseconds.
func (p progression) enumerateNanos(in *function.Input) (*vec.Vector, error) {
	starts, stops := vec.Values[decimal.Int128](in.Args[0]), vec.Values[decimal.Int128](in.Args[1])
	steps := vec.Scratch[decimal.Int128](in.Arena, in.Len)
	offsets, total, err := sequenceOffsets(in, func(row int) (int64, error) {
		if len(in.Args) == 2 {
			steps[row] = calendar.JoinNanos(p.unitStep*int64(stops[row].Cmp(starts[row])), 0)
		} else {
			steps[row] = calendar.JoinNanos(in.Args[2].TimeAt(row))
		}
		return countNanos(starts[row], stops[row], steps[row])
	})
	if err != nil {
		return nil, err
	}
	elements, values := vec.NewUnset[decimal.Int128](in.Arena, p.array.Elem(), total)
	for row, start := range starts {
		run := values[offsets[row]:offsets[row+1]]
		for i := range run {
			run[i] = start.Add(steps[row].Mul(decimal.FromInt64(int64(i))))
		}
	}
	return vec.NewList(in.Arena, p.array, offsets, nil, elements), nil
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
