// Package control holds the built-ins that choose between values, and those that raise errors.
// A branch is evaluated only for the rows that take it.
package control

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/cast"
	"github.com/weft/weft/internal/fn/builtin/comparison"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

// Functions returns the family.
func Functions() []udf.Function {
	return append(sessionFunctions(), []udf.Function{
		decode(),
		factory.Scalar("case", "condition, value, [more...]", bindCase,
			udf.Doc("Returns the value after the first condition that holds, or else the last value."), udf.Example("CASE WHEN 1 > 2 THEN 'a' ELSE 'b' END", "b")),
		factory.Scalar("if", "condition, then, else", bindCase,
			udf.Doc("Returns then if the condition holds, and otherwise else."), udf.Example("if(1 < 2, 'a', 'b')", "a")),
		factory.Scalar("coalesce", "values...", bindCoalesce, udf.Doc("Returns the first value that is not NULL."), udf.Example("coalesce(NULL, 2, 3)", "2")),
		factory.Scalar("nvl", "value, fallback", bindCoalesce, udf.Aliases("ifnull"),
			udf.Doc("Returns the value, or the fallback if it is NULL."), udf.Example("nvl(NULL, 2)", "2")),
		factory.Scalar("nvl2", "value, then, else", bindNvl2,
			udf.Doc("Returns then if the value is not NULL, and otherwise else."), udf.Example("nvl2(NULL, 1, 2)", "2")),
		factory.Scalar("nanvl", "number, fallback", bindNanvl,
			udf.Doc("Returns the number, or the fallback if it is NaN."), udf.Example("nanvl(double('nan'), 0)", "0.0")),
		factory.Scalar("zeroifnull", "number", bindZeroIfNull, udf.Doc("Returns the number, or 0 if it is NULL."), udf.Example("zeroifnull(NULL)", "0")),
		factory.Scalar("nullif", "value, other", bindNullIf,
			udf.Doc("Returns the value, or NULL if it equals the other."), udf.Example("nullif(2, 2) IS NULL", "true")),
		factory.Scalar("nullifzero", "number", scalar.Choose(nullIfZero),
			udf.Doc("Returns the number, or NULL if it is 0."), udf.Example("nullifzero(0) IS NULL", "true")),
		factory.Scalar("assert_true", "condition, [message]", bindAssert,
			udf.Doc("Returns NULL if the condition holds, and otherwise ends the query."), udf.Example("assert_true(1 < 2) IS NULL", "true")),
		factory.Scalar("raise_error", "message", bindRaise,
			udf.Doc("Ends the query with a message."), udf.Example("if(1 < 2, 'fine', raise_error('broken'))", "fine")),
		factory.Scalar("typeof", "value", scalar.Choose(typeOf), udf.Doc("Returns the name of a value's type."), udf.Example("typeof(1.50)", "decimal(3,2)")),
	}...)
}

func bindNanvl(req *function.Request) (*function.Bound, error) {
	t := types.DoubleType
	if other := req.Args[1].Type; req.Args[0].Type == types.FloatType && (other == types.FloatType || other == types.VoidType) {
		t = types.FloatType
	}
	b := guarded(t, []types.Type{t, t}, func(in *function.Input) (*vec.Vector, error) {
		v, nan := in.Args[0], vec.Scratch[bool](in.Arena, in.Len)
		for i, x := range scalar.Load[float64](in.Arena, v) {
			nan[i] = math.IsNaN(x)
		}
		return replace(in, v, scalar.Without(nan, v.Nulls), in.Lazy[1])
	})
	b.Nullable = req.Args[0].Nullable || req.Args[1].Nullable
	return b, nil
}

var zero = vec.Scalar(types.IntType, int32(0))

// zeroAs returns n zeros of a type that int casts to.
func zeroAs(a *vec.Arena, t types.Type, n int) *vec.Vector {
	return vec.Repeat(a, cast.Must(types.IntType, t).Run(&scalar.Call{Len: 1}, []*vec.Vector{zero}), n)
}

func bindZeroIfNull(req *function.Request) (*function.Bound, error) {
	t, ok := function.CommonType(req.Args[0].Type, types.IntType)
	if !ok {
		return nil, function.ErrNoMatch
	}
	fallback := zeroAs(nil, t, 1)
	return guarded(t, []types.Type{t}, func(in *function.Input) (*vec.Vector, error) {
		return replace(in, in.Args[0], in.Args[0].Nulls, func([]int32, ...*vec.Vector) (*vec.Vector, error) {
			return vec.Repeat(in.Arena, fallback, vec.Count(in.Args[0].Nulls)), nil
		})
	}), nil
}

// nullWhenEqual keeps the type of the value, and casts only the copy that it compares.
func nullWhenEqual(value types.Type, compared []types.Type) scalar.Op {
	widen := cast.ToCompare(value, compared[0])
	op := scalar.New(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		equal := comparison.Equal(c.Arena, widen.Run(c, args[:1]), args[1])
		return vec.WithNulls(c.Arena, args[0], scalar.Without(equal, args[1].Nulls))
	}, value, value, compared[1]).OrNull()
	op.Fallible = widen.Fallible
	return op
}

func bindNullIf(req *function.Request) (*function.Bound, error) {
	compared, ok := comparison.Params(req.Args[0], req.Args[1])
	if !ok {
		return nil, function.ErrNoMatch
	}
	b := nullWhenEqual(req.Args[0].Type, compared).Bind(req)
	b.Modes[1], b.Domain, b.Compares = function.Nullable, nil, true
	return b, nil
}

func nullIfZero(args []function.Arg) (scalar.Op, error) {
	t := args[0].Type
	if !t.Kind().IsNumber() {
		var ok bool
		t, ok = function.CommonType(t, types.IntType)
		if !ok {
			return scalar.NoMatch()
		}
	}
	return nullWhenEqual(args[0].Type, []types.Type{t, t}).Default(zeroAs(nil, t, 1)), nil
}

func raised(message *vec.Vector) error {
	text := "null"
	if !message.IsNull(0) {
		text = vec.At[string](message, 0)
	}
	return fault.New("USER_RAISED_EXCEPTION", "%s", text)
}

func bindRaise(*function.Request) (*function.Bound, error) {
	b := guarded(types.VoidType, []types.Type{types.StringType}, func(in *function.Input) (*vec.Vector, error) {
		return nil, raised(in.Args[0])
	})
	b.Nullable, b.Infallible = true, false
	return b, nil
}

func bindAssert(req *function.Request) (*function.Bound, error) {
	if !isCondition(req.Args[0]) {
		return nil, function.ErrNoMatch
	}
	params := []types.Type{types.BooleanType, types.StringType}[:len(req.Args)]
	b := guarded(types.VoidType, params, func(in *function.Input) (*vec.Vector, error) {
		row := slices.Index(holds(in.Arena, in.Args[0]), false)
		if row < 0 {
			return vec.AllNull(in.Arena, types.VoidType, in.Len), nil
		}
		if len(params) == 1 {
			return nil, raised(vec.Scalar(types.StringType, "the condition of assert_true is not true"))
		}
		message, err := in.Lazy[1]([]int32{int32(row)})
		if err != nil {
			return nil, err
		}
		return nil, raised(message)
	})
	b.Nullable, b.Infallible = true, false
	return b, nil
}

func typeOf(args []function.Arg) (scalar.Op, error) {
	return scalar.Constant(types.StringType, args[0].Type.String()), nil
}
