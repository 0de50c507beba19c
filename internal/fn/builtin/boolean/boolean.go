// Package boolean holds AND, OR and NOT, in three-valued logic.
package boolean

import (
	"slices"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

// Functions returns the family.
func Functions() []udf.Function {
	return []udf.Function{
		factory.Scalar("and", "condition, conditions...", connective{decisive: false}.bind,
			udf.Doc("Reports whether all conditions hold, stopping at the first that is false."), udf.Example("false AND NULL", "false")),
		factory.Scalar("or", "condition, conditions...", connective{decisive: true}.bind,
			udf.Doc("Reports whether any condition holds, stopping at the first that is true."), udf.Example("NULL OR true", "true")),
		factory.Scalar("not", "condition", bindNot, udf.Doc("Negates a condition."), udf.Example("NOT true", "false")),
	}
}

func bindNot(*function.Request) (*function.Bound, error) {
	return &function.Bound{
		Params: []types.Type{types.BooleanType}, Result: types.BooleanType, Masked: true, Infallible: true,
		Domain: func(_ *function.Query, args []function.Range) function.Range {
			return scalar.Truth(scalar.CanBe(args[0], false), scalar.CanBe(args[0], true), args[0].NoNulls)
		},
		NewKernel: function.Stateless(func(in *function.Input) (*vec.Vector, error) {
			return vec.Of(in.Arena, types.BooleanType, scalar.Not(in.Arena, vec.Values[bool](in.Args[0]), in.Len), nil), nil
		}),
	}, nil
}

// A connective is AND or OR, told apart by the value that decides the result.
type connective struct{ decisive bool }

func (c connective) bind(req *function.Request) (*function.Bound, error) {
	modes := slices.Repeat([]function.Mode{function.Lazy}, len(req.Args))
	modes[0] = function.Nullable
	return &function.Bound{
		Params: slices.Repeat([]types.Type{types.BooleanType}, len(req.Args)), Modes: modes, Result: types.BooleanType,
		Nullable:   slices.ContainsFunc(req.Args, func(arg function.Arg) bool { return arg.Nullable }),
		Infallible: true, Domain: c.domain, NewKernel: function.Stateless(c.run),
	}, nil
}

func (c connective) run(in *function.Input) (*vec.Vector, error) {
	a := in.Arena
	decided := c.decides(a, in.Args[0])
	var nulls []bool
	if in.Args[0].Nulls != nil {
		nulls = vec.Clone(a, in.Args[0].Nulls)
	}
	for _, next := range in.Lazy[1:] {
		if in.Light {
			v, err := next(nil)
			if err != nil {
				return nil, err
			}
			v = vec.Flatten(a, v)
			decided, nulls = vec.Or(a, decided, c.decides(a, v)), vec.Or(a, nulls, v.Nulls)
			continue
		}
		open := vec.Where(a, decided, false)
		if len(open) == 0 {
			break
		}
		v, err := next(scalar.RowsOrAll(open, in.Len))
		if err != nil {
			return nil, err
		}
		for i, decides := range c.decides(a, vec.Flatten(a, v)) {
			decided[open[i]] = decides
		}
		if nulls == nil && v.Nulls != nil {
			nulls = vec.Alloc[bool](a, in.Len)
		}
		marks := vec.Reinterpret[uint8](nulls)
		for i, null := range vec.Reinterpret[uint8](v.Nulls) {
			marks[open[i]] |= null
		}
	}
	if nulls != nil {
		nulls = vec.And(a, nulls, decided, false)
	}
	if !c.decisive {
		scalar.Invert(decided)
	}
	return vec.Of(a, types.BooleanType, decided, nulls), nil
}

// decides returns a new mask of the rows of v that have the decisive value.
func (c connective) decides(a *vec.Arena, v *vec.Vector) []bool {
	mask := vec.Clone(a, vec.Values[bool](v))
	if !c.decisive {
		scalar.Invert(mask)
	}
	return scalar.Without(mask, v.Nulls)
}

func (c connective) domain(_ *function.Query, args []function.Range) function.Range {
	canDecide, canPass, noNulls, mustDecide := false, true, true, false
	for _, arg := range args {
		passes := scalar.CanBe(arg, !c.decisive)
		canDecide, canPass = canDecide || scalar.CanBe(arg, c.decisive), canPass && passes
		noNulls, mustDecide = noNulls && arg.NoNulls, mustDecide || arg.NoNulls && !passes
	}
	if c.decisive {
		return scalar.Truth(canDecide, canPass, noNulls || mustDecide)
	}
	return scalar.Truth(canPass, canDecide, noNulls || mustDecide)
}
