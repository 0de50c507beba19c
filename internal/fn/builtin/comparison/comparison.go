// Package comparison holds the built-in comparisons. NaN equals itself and is above
// every other number, -0.0 equals 0.0, and nested values compare element by element.
package comparison

import (
	"math"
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
		factory.Scalar("eq", "a, b", relation{}.bind, udf.Doc("Reports whether a = b."), udf.Example("1 = 1.0", "true")),
		factory.Scalar("ne", "a, b", relation{negated: true}.bind, udf.Doc("Reports whether a <> b."), udf.Example("'a' <> 'A'", "true")),
		factory.Scalar("lt", "a, b", relation{less: true}.bind, udf.Doc("Reports whether a < b."), udf.Example("1 < 2", "true")),
		factory.Scalar("le", "a, b", relation{less: true, swapped: true, negated: true}.bind,
			udf.Doc("Reports whether a <= b."), udf.Example("2 <= 2", "true")),
		factory.Scalar("gt", "a, b", relation{less: true, swapped: true}.bind,
			udf.Doc("Reports whether a > b."), udf.Example("array(1, 2) > array(1)", "true")),
		factory.Scalar("ge", "a, b", relation{less: true, negated: true}.bind, udf.Doc("Reports whether a >= b."), udf.Example("1 >= 2", "false")),
		factory.Scalar("equal_null", "a, b", bindEqualNull,
			udf.Doc("Reports whether a and b are equal or both NULL, as a <=> b does."), udf.Example("equal_null(NULL, NULL)", "true")),
		factory.Scalar("in", "value, candidates...", bindIn,
			udf.Doc("Reports whether a value equals any candidate, or gives NULL if a NULL leaves that open."), udf.Example("2 IN (1, 2, 3)", "true")),
		factory.Scalar("isnull", "value", nullTest(true), udf.Doc("Reports whether a value is NULL."), udf.Example("isnull(1)", "false")),
		factory.Scalar("isnotnull", "value", nullTest(false), udf.Doc("Reports whether a value is not NULL."), udf.Example("isnotnull(1)", "true")),
		factory.Scalar("isnan", "number", bindIsNaN, udf.Doc("Reports whether a number is NaN. NULL is not."), udf.Example("isnan(double('nan'))", "true")),
		factory.Scalar("greatest", "value, values...", extreme(true),
			udf.Doc("Returns the largest value that is not NULL."), udf.Example("greatest(1, NULL, 3)", "3")),
		factory.Scalar("least", "value, values...", extreme(false),
			udf.Doc("Returns the smallest value that is not NULL."), udf.Example("least(1, NULL, 3)", "1")),
	}
}

// Params returns the types at which two arguments are compared, if they can be.
func Params(x, y function.Arg) ([]types.Type, bool) {
	a, b := scalar.OperandTypes(x, y)
	if common, ok := function.ComparedType(a, b); ok {
		common = function.WithText(common, x, y)
		return []types.Type{common, common}, function.Orderable(common)
	}
	if !function.SameShape(a, b) { // perhaps in units too
		a, b = vec.Declared(a), vec.Declared(b)
	}
	return []types.Type{a, b}, function.Orderable(a) && function.SameShape(a, b)
}

// A relation is equality or less-than, perhaps with its operands swapped and its result negated.
type relation struct{ less, swapped, negated bool }

func (r relation) bind(req *function.Request) (*function.Bound, error) {
	params, ok := Params(req.Args[0], req.Args[1])
	if !ok {
		return nil, function.ErrNoMatch
	}
	b := factory.Bound(types.BooleanType, factory.Masked|factory.Encoded|factory.Infallible|factory.Compares, r.run, params...)
	b.Domain = r.domain
	return b, nil
}

func (r relation) run(in *function.Input) (*vec.Vector, error) {
	x, y := in.Args[0], in.Args[1]
	if r.swapped {
		x, y = y, x
	}
	var out []bool
	if r.less {
		out = less(in.Arena, x, y)
	} else {
		out = Equal(in.Arena, x, y)
	}
	if r.negated {
		scalar.Invert(out)
	}
	return vec.Of(in.Arena, types.BooleanType, out, nil), nil
}

func (r relation) domain(_ *function.Query, args []function.Range) function.Range {
	x, y := args[0], args[1]
	if r.swapped {
		x, y = y, x
	}
	nulls := scalar.StrictNulls(x, y)
	if nulls.NoValues {
		return nulls
	}
	canHold, canFail := overlap(x, y), !atMost(x.Max, y.Min) || !atMost(y.Max, x.Min)
	if r.less {
		canHold, canFail = !atMost(y.Max, x.Min), !below(x.Max, y.Min)
	}
	if r.negated {
		canHold, canFail = canFail, canHold
	}
	return scalar.Truth(canHold, canFail, nulls.NoNulls)
}

// atMost and below are false for a bound that is unknown.
func atMost(x, y *vec.Vector) bool { return x != nil && y != nil && scalar.Order(x, y) <= 0 }
func below(x, y *vec.Vector) bool  { return x != nil && y != nil && scalar.Order(x, y) < 0 }

func overlap(x, y function.Range) bool {
	return !x.NoValues && !y.NoValues && !below(x.Max, y.Min) && !below(y.Max, x.Min)
}

func allNullable(n int) []function.Mode { return slices.Repeat([]function.Mode{function.Nullable}, n) }

func bindEqualNull(req *function.Request) (*function.Bound, error) {
	params, ok := Params(req.Args[0], req.Args[1])
	if !ok {
		return nil, function.ErrNoMatch
	}
	return &function.Bound{
		Params: params, Modes: allNullable(2), Result: types.BooleanType, Encoded: true, Infallible: true, Compares: true,
		Domain: func(_ *function.Query, args []function.Range) function.Range {
			return scalar.Truth(overlap(args[0], args[1]) || !args[0].NoNulls && !args[1].NoNulls, true, true)
		},
		NewKernel: function.Stateless(func(in *function.Input) (*vec.Vector, error) {
			x, y := in.Args[0], in.Args[1]
			out := Equal(in.Arena, x, y)
			for i, null := range vec.Or(in.Arena, x.Nulls, y.Nulls) {
				if null {
					out[i] = x.IsNull(i) == y.IsNull(i)
				}
			}
			return vec.Of(in.Arena, types.BooleanType, out, nil), nil
		}),
	}, nil
}

func nullTest(want bool) func(*function.Request) (*function.Bound, error) {
	return func(req *function.Request) (*function.Bound, error) {
		return &function.Bound{
			Params: []types.Type{req.Args[0].Type}, Modes: allNullable(1), Result: types.BooleanType, Encoded: true, Infallible: true,
			Domain: func(_ *function.Query, args []function.Range) function.Range {
				if want {
					return scalar.Truth(!args[0].NoNulls, !args[0].NoValues, true)
				}
				return scalar.Truth(!args[0].NoValues, !args[0].NoNulls, true)
			},
			NewKernel: function.Stateless(func(in *function.Input) (*vec.Vector, error) {
				v, out := vec.New[bool](in.Arena, types.BooleanType, in.Len)
				copy(out, in.Args[0].Nulls)
				if !want {
					scalar.Invert(out)
				}
				return v, nil
			}),
		}, nil
	}
}

func bindIsNaN(*function.Request) (*function.Bound, error) {
	return &function.Bound{
		Params: []types.Type{types.DoubleType}, Modes: allNullable(1), Result: types.BooleanType, Infallible: true,
		NewKernel: function.Stateless(func(in *function.Input) (*vec.Vector, error) {
			v, out := vec.NewUnset[bool](in.Arena, types.BooleanType, in.Len)
			for i, x := range vec.Values[float64](in.Args[0]) {
				out[i] = math.IsNaN(x) && !in.Args[0].IsNull(i)
			}
			return v, nil
		}),
	}, nil
}
