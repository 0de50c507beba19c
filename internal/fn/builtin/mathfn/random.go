package mathfn

import (
	"math"
	"math/rand/v2"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/cast"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func randomFunctions() []udf.Function {
	return []udf.Function{
		factory.Scalar("rand", "[seed]", random((*rand.Rand).Float64), udf.Volatile(), udf.Aliases("random"),
			udf.Doc("Returns a random double from 0 up to 1."), udf.Example("rand() < 1", "true")),
		factory.Scalar("randn", "[seed]", random((*rand.Rand).NormFloat64), udf.Volatile(),
			udf.Doc("Returns a random double from the standard normal distribution."), udf.Example("randn(1) = randn(1)", "true")),
		factory.Scalar("uniform", "min, max, [seed]", bindUniform, udf.Volatile(),
			udf.Doc("Returns a random number from one constant up to another, of the type that they have in common."), udf.Example("uniform(10, 20) BETWEEN 10 AND 19", "true")),
	}
}

func random(draw func(*rand.Rand) float64) factory.Binder {
	return func(req *function.Request) (*function.Bound, error) {
		return scalar.Random(req, 0, double, func(in *function.Input, dice *scalar.Dice) *vec.Vector {
			v, out := vec.NewUnset[float64](in.Arena, double, in.Len)
			for i := range out {
				dice.Turn(in, i)
				out[i] = draw(dice.Rand)
			}
			return v
		})
	}
}

func bindUniform(req *function.Request) (*function.Bound, error) {
	x, y := req.Args[0], req.Args[1]
	t, ok := function.CommonType(x.Type.Stored(), y.Type.Stored())
	if t == types.VoidType {
		t = double
	}
	if !ok || !t.Kind().IsNumber() || x.Const(double) == nil || y.Const(double) == nil {
		return nil, factory.Mismatch(req, "two constant numbers")
	}
	if t == double && x.Type != double && y.Type != double && (x.Type == types.FloatType || y.Type == types.FloatType) {
		t = types.FloatType
	}
	from, hasFrom := function.ConstOf[float64](x, double)
	to, hasTo := function.ConstOf[float64](y, double)
	convert := cast.Must(double, t)
	b, err := scalar.Random(req, 2, t, func(in *function.Input, dice *scalar.Dice) *vec.Vector {
		if !hasFrom || !hasTo {
			return vec.AllNull(in.Arena, t, in.Len)
		}
		v, out := vec.NewUnset[float64](in.Arena, double, in.Len)
		for i := range out {
			dice.Turn(in, i)
			out[i] = linear(from, to-from, dice.Float64())
			if t.Kind().IsInteger() {
				out[i] = math.Floor(out[i]) // a cast would give zero twice its share
			}
		}
		return (&scalar.Call{Arena: in.Arena}).Try(convert, v)
	})
	if err == nil {
		b.Nullable = true
	}
	return b, err
}
