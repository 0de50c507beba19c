package collection

import (
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

// Steps returns the planner's posexplode(sequence(...)), which holds only a batch of the elements.
func Steps() udf.Function {
	return factory.Generator("sequence_steps", "start, stop, step", func(r *function.Request) (*function.Bound, error) {
		s, elem, params, err := seriesFor(r)
		if err != nil {
			return nil, err
		}
		return &function.Bound{
			Params: params, Columns: types.Schema{{Name: "pos", Type: types.IntType}, {Name: "col", Type: elem}},
			NewProducer: func(*function.Query) (function.Producer, error) { return stepper{s}, nil },
		}, nil
	})
}

type stepper struct{ series }

func (stepper) Close(*function.Input, function.Yield) error { return nil }

func (s stepper) Process(in *function.Input, yield function.Yield) error {
	next := stretch{offsets: vec.Alloc[int32](in.Arena, in.Len+1)[:1]}
	size := s.sizer(in.Arena, in.Args)
	for row := range in.Len {
		n, err := size(row)
		if err == nil && n > limit.MaxElements {
			err = (&limit.Tally{Function: "sequence"}).Elements(n)
		}
		if err != nil {
			return err
		}
		for done := int64(0); done < n; {
			if next.len() == vec.BatchRows {
				if err := s.emit(in, next, yield); err != nil {
					return err
				}
				next = stretch{first: row, skipped: done, offsets: next.offsets[:1]}
			}
			taken := min(n-done, int64(vec.BatchRows-next.len()))
			next.offsets = append(next.offsets, int32(next.len())+int32(taken))
			done += taken
		}
	}
	return s.emit(in, next, yield)
}

func (s stepper) emit(in *function.Input, some stretch, yield function.Yield) error {
	a := in.Arena
	defer a.Release(a.Open())
	cols, rows := a.Vectors(2), vec.Scratch[int32](a, some.len())
	positions, values := vec.NewUnset[int32](a, types.IntType, some.len())
	some.each(func(row int, from, to int32, skipped int64) {
		for i := from; i < to; i++ {
			rows[i], values[i] = int32(row), int32(skipped)+i-from
		}
	})
	cols[0], cols[1] = positions, s.elements(a, in.Args, some)
	return yield(cols, rows)
}
