package aggregate

import (
	"reflect"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A fold keeps a state S, free of pointers and fresh when zero, for each group.
type fold[S any] struct {
	update func(states []S, in *function.Input, groups []int32)
	merge  func(into, from *S)
	finish finisher[S]
}

type finisher[S any] func(a *vec.Arena, states []S, groups []int32) (*vec.Vector, error)

func (f fold[S]) new() function.Accumulator { return &folding[S]{fold: f} }

type folding[S any] struct {
	fold[S]
	states   []S
	subtotal func(states []S, in *function.Input, groups []int32) (isDone bool) // may be nil
}

func (f *folding[S]) Resize(groups int) error {
	f.states = resized(f.states, groups)
	return nil
}

func (f *folding[S]) Update(in *function.Input, groups []int32) error {
	f.update(f.states, in, groups)
	return nil
}

func (f *folding[S]) Merge(into []int32, other function.Accumulator, from []int32) error {
	theirs := other.(*folding[S]).states
	for i, group := range into {
		f.merge(&f.states[group], &theirs[from[i]])
	}
	return nil
}

func (f *folding[S]) Finish(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	return f.finish(a, f.states, groups)
}

func (f *folding[S]) Size() int64 { return int64(cap(f.states)) * int64(reflect.TypeFor[S]().Size()) }

// each returns a finisher that gives NULL where result is not ok.
func each[S any, R vec.Value](t types.Type, result func(*S) (value R, ok bool)) finisher[S] {
	return func(a *vec.Arena, states []S, groups []int32) (*vec.Vector, error) {
		out, values := vec.NewUnset[R](a, t, len(groups))
		for i, group := range groups {
			var ok bool
			values[i], ok = result(&states[group])
			if !ok {
				out.SetNull(a, i)
			}
		}
		return out, nil
	}
}
