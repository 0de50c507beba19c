package lambda

import (
	"cmp"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// bindQuantifier binds exists, which a true test decides, or forall, which a false one does.
// An element after the deciding one is never tested, so it can't fail the query.
func bindQuantifier(deciding bool) factory.Binder {
	return func(r *function.Request) (*function.Bound, error) {
		t, ok := listType(r.Args[0], types.KindArray)
		if !ok {
			return nil, function.ErrNoMatch
		}
		test, err := bindTest(r, t.Elem())
		return factory.WithModes(factory.Bound(types.BooleanType, factory.Masked|factory.Nullable|factory.Infallible, func(in *function.Input) (*vec.Vector, error) {
			return quantify(in, test, deciding)
		}, t, test.result), function.Strict, function.Lazy), err
	}
}

func quantify(in *function.Input, test body, deciding bool) (*vec.Vector, error) {
	a, offsets, elements := in.Arena, in.Args[0].Offsets(), in.Args[0].Child(0)
	results, unknown := vec.Scratch[bool](a, in.Len), vec.Alloc[bool](a, in.Len)
	vec.Fill(results, !deciding)
	rows, picked := vec.Sequence(a, 0, in.Len), vec.Scratch[int32](a, in.Len)
	for position := int32(0); ; position++ {
		open := rows[:0]
		for _, row := range rows {
			if at := offsets[row] + position; at < offsets[row+1] && results[row] != deciding {
				picked[len(open)], open = at, append(open, row)
			}
		}
		rows = open
		if len(rows) == 0 {
			return vec.Of(a, types.BooleanType, results, unknown), nil
		}
		scope := a.Open()
		passed, err := test.run(in, rows, vec.Take(a, elements, picked[:len(rows)]))
		if err = cmp.Or(err, in.Ctx.Err()); err != nil {
			a.Release(scope)
			return nil, err
		}
		for i, value := range vec.Values[bool](passed) {
			if passed.IsNull(i) {
				unknown[rows[i]] = true
			} else if value == deciding {
				results[rows[i]], unknown[rows[i]] = deciding, false
			}
		}
		a.Release(scope)
	}
}
