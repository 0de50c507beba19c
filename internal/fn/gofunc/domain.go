package gofunc

import (
	"math"
	"sync"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// domain returns the function's map from its arguments' ranges to its result's, or nil.
// Whatever fails in it only leaves the range unknown.
func (b *binding) domain(open Opener) func(*function.Query, []function.Range) function.Range {
	s := b.spec
	declared := s.Monotonic || s.Domain != nil
	if b.self.Volatile || !declared && !b.self.Builtin {
		return nil
	}
	return func(q *function.Query, args []function.Range) (result function.Range) {
		noNulls, bounded := !b.bound.Nullable, declared
		for i, arg := range args {
			strict := b.bound.Mode(i) == function.Strict
			if strict && arg.NoValues {
				return function.Range{NoValues: true}
			}
			bounded = bounded && (strict || arg.NoNulls) && isBound(arg.Min) && isBound(arg.Max)
			noNulls = noNulls && arg.NoNulls
		}
		if !bounded {
			return function.Range{NoNulls: noNulls}
		}
		err := protect(func() (err error) {
			if s.Domain != nil {
				result = s.Domain(args, b.bound.Result)
			} else {
				result, err = b.corners(q, open, args)
			}
			return err
		})
		if err != nil || !isBound(result.Min) || !isBound(result.Max) || vec.Compare(result.Min, 0, result.Max, 0) > 0 {
			result = function.Range{}
		}
		result.NoNulls = noNulls
		return result
	}
}

// isBound refuses NaN, which Go's comparisons don't order.
func isBound(v *vec.Vector) bool { return v != nil && isOrdinary(v, 0) }

func isOrdinary(v *vec.Vector, row int) bool {
	switch {
	case v.IsNull(row):
		return false
	case v.Layout() == vec.Float64:
		return !math.IsNaN(vec.At[float64](v, row))
	case v.Layout() == vec.Float32:
		return !math.IsNaN(float64(vec.At[float32](v, row)))
	}
	return true
}

// A prober is the instance that a query calls on bounds.
type prober struct {
	sync.Mutex
	*caller
}

// corners bounds a function that is monotonic in each argument, whose extremes
// therefore lie where every argument is at one of its own.
func (b *binding) corners(q *function.Query, open Opener, args []function.Range) (function.Range, error) {
	const mostCorners = 16
	in := &function.Input{Ctx: q.Ctx, Len: 1}
	period := make([]int, len(args)) // how many corners pass before an argument changes ends
	for i, arg := range args {
		period[i] = mostCorners
		if vec.Compare(arg.Min, 0, arg.Max, 0) != 0 {
			period[i], in.Len = in.Len, 2*in.Len
		}
		if in.Len > mostCorners {
			return function.Range{}, nil
		}
	}
	for i, arg := range args {
		ends := make([]int32, in.Len)
		for corner := range ends {
			ends[corner] = int32(corner / period[i] % 2)
		}
		in.Args = append(in.Args, vec.Take(nil, vec.Concat(nil, b.bound.Params[i], arg.Min, arg.Max), ends))
	}
	p, err := function.Shared(q, b, func() (*prober, error) {
		loop, err := b.openLoop(q, open)
		p := &prober{caller: b.newCaller(loop)}
		p.tolerant = false // a failure here is not a row's, so it isn't counted
		return p, err
	})
	if err != nil {
		return function.Range{}, err
	}
	p.Lock()
	defer p.Unlock()
	results, err := p.kernel(in)
	if err != nil {
		return function.Range{}, err
	}
	r := extremes(results)
	if b.self.Builtin && r.Min != nil && r.Min.Type == types.DoubleType {
		r.Min, r.Max = loosen(r.Min, -1), loosen(r.Max, 1)
	}
	return r, nil
}

func extremes(v *vec.Vector) function.Range {
	least, most := 0, 0
	for row := range v.Len {
		switch {
		case !isOrdinary(v, row):
			return function.Range{}
		case vec.Compare(v, row, v, least) < 0:
			least = row
		case vec.Compare(v, row, v, most) > 0:
			most = row
		}
	}
	return function.Range{Min: vec.Slice(nil, v, least, least+1), Max: vec.Slice(nil, v, most, most+1)}
}

// loosen allows for package math, whose results may be off in their last digits, and so not quite monotonic.
func loosen(bound *vec.Vector, direction float64) *vec.Vector {
	x := vec.At[float64](bound, 0)
	return vec.Scalar(bound.Type, x+float64(direction*max(math.Abs(x)*1e-12, 1e-15)))
}
