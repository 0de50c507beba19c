package collection

import (
	"math"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func sequences() []udf.Function {
	return []udf.Function{
		factory.Scalar("sequence", "start, stop, [step]", bindSequence,
			udf.Doc("Lists the integers, dates or timestamps from start to stop, by 1 or a day unless given a step."),
			udf.Example("sequence(1, 7, 3)", "[1, 4, 7]")),
	}
}

// A progression is a sequence whose steps are all of one length. Dates are worked in microseconds.
type progression struct {
	array    types.Type
	scale    int64 // from an element to the unit of the step
	unitStep int64 // the size of the step if none is given
}

var (
	errWrongStep = fault.New("INVALID_PARAMETER_VALUE", "the step of a sequence must lead from its start towards its stop")
	errShortStep = fault.New("INVALID_PARAMETER_VALUE", "a sequence of dates needs a step of at least a day")
	errFarDates  = fault.New("DATETIME_OVERFLOW", "a sequence of dates must stay within the range of timestamps")
)

func bindSequence(r *function.Request) (*function.Bound, error) {
	var ok bool
	elem, _ := function.CommonArgType(r.Args[:2]...) // void if there is none
	p, step := progression{scale: 1, unitStep: calendar.MicrosPerDay}, r.Args[len(r.Args)-1].Type
	if kind := elem.Kind(); kind.IsDatetime() {
		ok = len(r.Args) == 2 || step.Kind().IsInterval() || step == types.CalendarIntervalType
		if kind == types.KindDate {
			p.scale = calendar.MicrosPerDay
		}
	} else {
		elem, ok = function.CommonArgType(r.Args...)
		ok, step, p.unitStep = ok && elem.Kind().IsInteger(), elem, 1
	}
	if !ok {
		return nil, factory.Mismatch(r, "integers, or dates or timestamps with an interval as the step")
	}
	elem = elem.Stored()
	if vec.HasUnit(elem) && vec.HasNanos(step) && !vec.HasNanos(elem) {
		elem = vec.Declared(elem)
	}
	p.array = types.ArrayType(elem)
	if w, ok := walkFor(r, elem); ok {
		return factory.Bound(p.array, 0, w.enumerate, factory.Spread(r, elem, elem, step)...), nil
	}
	return factory.Bound(p.array, 0, map[vec.Layout]function.Kernel{
		vec.Int8: enumerate[int8](p), vec.Int16: enumerate[int16](p), vec.Int32: enumerate[int32](p), vec.Int64: enumerate[int64](p),
		vec.Int128: p.enumerateNanos,
	}[vec.LayoutOf(elem)], factory.Spread(r, elem, elem, step)...), nil
}

// sequenceOffsets returns those of each row's sequence, and their total length, if that is within the limits.
func sequenceOffsets(in *function.Input, count func(row int) (int64, error)) (offsets []int32, total int, err error) {
	offsets, tally := vec.Alloc[int32](in.Arena, in.Len+1), limit.Tally{Function: "sequence"}
	for row := range in.Len {
		n, err := count(row)
		if err == nil {
			err = tally.Elements(n)
		}
		if err != nil {
			return nil, 0, err
		}
		offsets[row+1] = int32(tally.Total())
	}
	return offsets, tally.Total(), nil
}

func enumerate[T int8 | int16 | int32 | int64](p progression) function.Kernel {
	return func(in *function.Input) (*vec.Vector, error) {
		starts, stops := vec.Values[T](in.Args[0]), vec.Values[T](in.Args[1])
		steps := vec.Scratch[int64](in.Arena, in.Len)
		offsets, total, err := sequenceOffsets(in, func(row int) (int64, error) {
			steps[row] = p.unitStep
			switch {
			case len(in.Args) > 2 && vec.HasNanos(in.Args[2].Type):
				steps[row], _ = in.Args[2].TimeAt(row)
			case len(in.Args) > 2:
				steps[row] = in.Args[2].IntAt(row)
			case starts[row] > stops[row]:
				steps[row] = -p.unitStep
			}
			return p.count(int64(starts[row]), int64(stops[row]), steps[row])
		})
		if err != nil {
			return nil, err
		}
		elements, values := vec.NewUnset[T](in.Arena, p.array.Elem(), total)
		for row, start := range starts {
			run, step := values[offsets[row]:offsets[row+1]], steps[row]
			if p.scale == 1 {
				for i := range run {
					run[i] = start + T(int64(i)*step)
				}
				continue
			}
			for i := range run {
				run[i] = T(calendar.FloorDiv(int64(start)*p.scale+int64(i)*step, p.scale))
			}
		}
		return vec.NewList(in.Arena, p.array, offsets, nil, elements), nil
	}
}

func (p progression) count(start, stop, step int64) (int64, error) {
	switch {
	case p.scale > 1 && step/p.scale == 0:
		return 0, errShortStep
	case p.scale > 1 && max(start, -start, stop, -stop) > math.MaxInt64/p.scale:
		return 0, errFarDates
	case start == stop:
		return 1, nil
	case step == 0 || (start < stop) != (step > 0):
		return 0, errWrongStep
	}
	start, stop = start*p.scale, stop*p.scale
	distance, stride := uint64(stop-start), uint64(step)
	if step < 0 {
		distance, stride = -distance, -stride
	}
	return int64(min(distance/stride, math.MaxInt64-1)) + 1, nil
}
