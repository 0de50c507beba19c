package aggregate

import (
	"math"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func moments() []udf.Function {
	const spaced = " FROM VALUES (1), (3), (5) AS t(x)"
	const ends = " FROM VALUES (1), (5) AS t(x)"
	bySpread := func(result func(*spread) (float64, bool)) factory.Binder {
		return ofDoubles(fold[spread]{addSpread, (*spread).merge, each(types.DoubleType, result)}, 1)
	}
	byShape := func(result func(*shape) float64) factory.Binder {
		return ofDoubles(fold[shape]{addShape, (*shape).merge, each(types.DoubleType, func(s *shape) (float64, bool) {
			return result(s), s.n > 0 && s.m2 != 0
		})}, 1)
	}
	return []udf.Function{
		factory.Aggregate("var_samp", "value", bySpread(func(s *spread) (float64, bool) { return s.m2 / (s.n - 1), s.n > 1 }), udf.Aliases("variance"),
			udf.Doc("Gives the variance of a sample."), udf.Example("var_samp(x)"+spaced, "4.0")),
		factory.Aggregate("var_pop", "value", bySpread(func(s *spread) (float64, bool) { return s.m2 / s.n, s.n > 0 }),
			udf.Doc("Gives the variance of a population."), udf.Example("var_pop(x)"+ends, "4.0")),
		factory.Aggregate("stddev_samp", "value", bySpread(func(s *spread) (float64, bool) { return math.Sqrt(s.m2 / (s.n - 1)), s.n > 1 }), udf.Aliases("stddev", "std"),
			udf.Doc("Gives the standard deviation of a sample."), udf.Example("stddev(x)"+spaced, "2.0")),
		factory.Aggregate("stddev_pop", "value", bySpread(func(s *spread) (float64, bool) { return math.Sqrt(s.m2 / s.n), s.n > 0 }),
			udf.Doc("Gives the standard deviation of a population."), udf.Example("stddev_pop(x)"+ends, "2.0")),
		factory.Aggregate("skewness", "value", byShape(func(s *shape) float64 { return math.Sqrt(s.n) * s.m3 / math.Sqrt(s.m2*s.m2*s.m2) }),
			udf.Doc("Gives the skewness of a population."), udf.Example("skewness(x)"+ends, "0.0")),
		factory.Aggregate("kurtosis", "value", byShape(func(s *shape) float64 { return s.n*s.m4/(s.m2*s.m2) - 3 }),
			udf.Doc("Gives the excess kurtosis of a population."), udf.Example("kurtosis(x)"+ends, "-2.0")),
	}
}

// ofDoubles binds a fold of one or two numbers, as doubles, to a double.
func ofDoubles[S any](f fold[S], arity int) factory.Binder {
	b := bound(types.DoubleType, f.new, []types.Type{types.DoubleType, types.DoubleType}[:arity]...)
	return func(*function.Request) (*function.Bound, error) { return b, nil }
}

// A spread is a count, a mean, and the sum of squared distances from it. Keeping those, as Welford
// and Chan do, and a large mean as an offset from the first value, loses few digits.
type spread struct{ n, origin, offset, m2 float64 }

func (s *spread) mean() float64 { return s.origin + s.offset }

// distanceTo returns another's mean less this one's.
func (s *spread) distanceTo(other *spread) float64 {
	return (other.origin - s.origin) + (other.offset - s.offset)
}

// largeValue is the least origin. Smaller values lose little, and so are given the very digits that Spark gives.
const largeValue = 1 << 20

// add returns how far x is from the mean before it.
func (s *spread) add(x float64) (delta float64) {
	if s.n == 0 && math.Abs(x) > largeValue {
		s.origin = x
	}
	s.n++
	delta = x - s.origin - s.offset
	step := delta / s.n
	s.offset += step
	s.m2 += float64(delta * (delta - step))
	return delta
}

func (s *spread) merge(from *spread) {
	other := *from
	if s.n == 0 || other.n == 0 {
		if s.n == 0 {
			*s = other
		}
		return
	}
	delta, n := s.distanceTo(&other), s.n+other.n
	*s = spread{n, s.origin, s.offset + float64(delta/n*other.n), s.m2 + other.m2 + float64(delta*(delta/n)*s.n*other.n)}
}

func addSpread(states []spread, in *function.Input, groups []int32) {
	values := vec.Values[float64](in.Args[0])
	for i, group := range groupsOf(in, groups)[:len(values)] {
		states[group].add(values[i])
	}
}

// A shape adds the third and fourth powers, by Pébay's formulas.
type shape struct {
	spread
	m3, m4 float64
}

func (s *shape) merge(from *shape) {
	x, y := *s, *from
	if x.n == 0 || y.n == 0 {
		if x.n == 0 {
			*s = y
		}
		return
	}
	delta := x.distanceTo(&y.spread)
	d := delta / (x.n + y.n)
	s.spread.merge(&y.spread)
	xx, xy, yy := float64(x.n*x.n), float64(x.n*y.n), float64(y.n*y.n)
	s.m3 = x.m3 + y.m3 + float64(d*d*delta*x.n*y.n*(x.n-y.n)) + float64(3*d*(float64(x.n*y.m2)-float64(y.n*x.m2)))
	s.m4 = x.m4 + y.m4 + float64(d*d*d*delta*x.n*y.n*(xx-xy+yy)) +
		float64(6*d*d*(float64(xx*y.m2)+float64(yy*x.m2))) + float64(4*d*(float64(x.n*y.m3)-float64(y.n*x.m3)))
}

func addShape(states []shape, in *function.Input, groups []int32) {
	values := vec.Values[float64](in.Args[0])
	for i, group := range groupsOf(in, groups) {
		var one shape
		one.add(values[i])
		states[group].merge(&one)
	}
}
