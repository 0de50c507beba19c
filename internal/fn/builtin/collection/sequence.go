package collection

import (
	"math"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/internal/fn/builtin/scalar"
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
	elem     types.Type
	scale    int64 // from an element to the unit of the step
	unitStep int64 // the size of the step if none is given
}

var (
	errWrongStep = fault.New("INVALID_PARAMETER_VALUE", "the step of a sequence must lead from its start towards its stop")
	errShortStep = fault.New("INVALID_PARAMETER_VALUE", "a sequence of dates needs a step of at least a day")
	errFarDates  = fault.New("DATETIME_OVERFLOW", "a sequence of dates must stay within the range of timestamps")
)

// A series works out the sequence of each row of some arguments.
type series interface {
	sizer(a *vec.Arena, args []*vec.Vector) func(row int) (int64, error)
	elements(a *vec.Arena, args []*vec.Vector, s stretch) *vec.Vector
}

// A stretch is the elements of consecutive rows, but for some at its ends.
type stretch struct {
	first   int     // row
	skipped int64   // of that row's elements
	offsets []int32 // of each row's, and of the end
}

func (s stretch) len() int { return int(s.offsets[len(s.offsets)-1]) }

// each visits the rows, with the places of their elements and how many come before those.
func (s stretch) each(visit func(row int, from, to int32, skipped int64)) {
	skipped := s.skipped
	for i, to := range s.offsets[1:] {
		visit(s.first+i, s.offsets[i], to, skipped)
		skipped = 0
	}
}

func bindSequence(r *function.Request) (*function.Bound, error) {
	s, elem, params, err := seriesFor(r)
	if err != nil {
		return nil, err
	}
	array := types.ArrayType(elem)
	return factory.Bound(array, 0, func(in *function.Input) (*vec.Vector, error) {
		offsets, tally := vec.Alloc[int32](in.Arena, in.Len+1), limit.Tally{Function: "sequence"}
		size := s.sizer(in.Arena, in.Args)
		for row := range in.Len {
			n, err := size(row)
			if err == nil {
				err = tally.Elements(n)
			}
			if err != nil {
				return nil, err
			}
			offsets[row+1] = int32(tally.Total())
		}
		return vec.NewList(in.Arena, array, offsets, nil, s.elements(in.Arena, in.Args, stretch{offsets: offsets})), nil
	}, params...), nil
}

func seriesFor(r *function.Request) (s series, elem types.Type, params []types.Type, err error) {
	var ok bool
	elem, _ = function.CommonArgType(r.Args[:2]...) // void if there is none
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
		return nil, elem, nil, factory.Mismatch(r, "integers, or dates or timestamps with an interval as the step")
	}
	elem = elem.Stored()
	if vec.HasUnit(elem) && vec.HasNanos(step) && !vec.HasNanos(elem) {
		elem = vec.Declared(elem)
	}
	p.elem, params = elem, factory.Spread(r, elem, elem, step)
	if w, ok := walkFor(r, elem); ok {
		return w, elem, params, nil
	}
	return map[vec.Layout]series{
		vec.Int8: integers[int8]{p}, vec.Int16: integers[int16]{p}, vec.Int32: integers[int32]{p}, vec.Int64: integers[int64]{p},
		vec.Int128: nanoseconds{p},
	}[vec.LayoutOf(elem)], elem, params, nil
}

// integers is a progression of elements that are stored as T.
type integers[T int8 | int16 | int32 | int64] struct{ progression }

func (p integers[T]) steps(a *vec.Arena, args []*vec.Vector) []int64 {
	if len(args) > 2 && vec.HasNanos(args[2].Type) {
		micros, _ := vec.SplitTimes(a, args[2])
		return micros
	}
	if len(args) > 2 {
		return scalar.Load[int64](a, args[2])
	}
	steps, stops := vec.Scratch[int64](a, args[0].Len), vec.Values[T](args[1])
	for row, start := range vec.Values[T](args[0]) {
		steps[row] = p.unitStep
		if start > stops[row] {
			steps[row] = -p.unitStep
		}
	}
	return steps
}

func (p integers[T]) sizer(a *vec.Arena, args []*vec.Vector) func(row int) (int64, error) {
	starts, stops, steps := vec.Values[T](args[0]), vec.Values[T](args[1]), p.steps(a, args)
	return func(row int) (int64, error) { return p.count(int64(starts[row]), int64(stops[row]), steps[row]) }
}

func (p integers[T]) elements(a *vec.Arena, args []*vec.Vector, s stretch) *vec.Vector {
	elements, values := vec.NewUnset[T](a, p.elem, s.len())
	starts, steps := vec.Values[T](args[0]), p.steps(a, args)
	s.each(func(row int, from, to int32, skipped int64) {
		run, step := values[from:to], steps[row]
		start := int64(starts[row])*p.scale + skipped*step
		if p.scale == 1 {
			for i := range run {
				run[i] = T(start + int64(i)*step)
			}
			return
		}
		for i := range run {
			run[i] = T(calendar.FloorDiv(start+int64(i)*step, p.scale))
		}
	})
	return elements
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
