package aggregate

import (
	"math"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func regressions() []udf.Function {
	pair := func(name, doc, result string, finish finisher[joint]) udf.Function {
		return factory.Aggregate(name, "y, x", ofDoubles(fold[joint]{addJoint, (*joint).merge, finish}, 2),
			udf.Doc(doc), udf.Example(name+"(y, x)"+pairs, result))
	}
	by := func(result func(*joint) (float64, bool)) finisher[joint] { return each(types.DoubleType, result) }
	return []udf.Function{
		pair("covar_pop", "Gives the covariance of a population.", "1.3333333333333333",
			by(func(j *joint) (float64, bool) { return j.product / j.x.n, j.x.n > 0 })),
		pair("covar_samp", "Gives the covariance of a sample.", "2.0",
			by(func(j *joint) (float64, bool) { return j.product / (j.x.n - 1), j.x.n > 1 })),
		pair("corr", "Gives Pearson's coefficient of correlation.", "1.0", finishCorrelation),
		factory.Aggregate("regr_avgx", "y, x", bindPairedMean(1),
			udf.Doc("Gives the mean of x, over the pairs that have no NULL."), udf.Example("regr_avgx(y, x)"+pairs, "2.0")),
		factory.Aggregate("regr_avgy", "y, x", bindPairedMean(0),
			udf.Doc("Gives the mean of y, over the pairs that have no NULL."), udf.Example("regr_avgy(y, x)"+pairs, "3.0")),
		pair("regr_sxx", "Gives the sum of the squared distances of x from its mean, over the pairs that have no NULL.", "2.0",
			by(func(j *joint) (float64, bool) { return j.x.m2, j.x.n > 0 })),
		pair("regr_syy", "Is regr_sxx for y.", "8.0",
			by(func(j *joint) (float64, bool) { return j.y.m2, j.x.n > 0 })),
		pair("regr_sxy", "Gives the sum of the products of the distances of x and y from their means.", "4.0",
			by(func(j *joint) (float64, bool) { return j.product, j.x.n > 0 })),
		pair("regr_slope", "Gives the slope of the least-squares line of y on x.", "2.0",
			by(func(j *joint) (float64, bool) { return j.product / j.x.m2, j.x.m2 != 0 })),
		pair("regr_intercept", "Gives where the least-squares line of y on x meets the y axis.", "-1.0",
			by(func(j *joint) (float64, bool) { return j.y.mean() - float64(j.product/j.x.m2*j.x.mean()), j.x.m2 != 0 })),
		pair("regr_r2", "Gives the share of y's variance that the least-squares line explains.", "1.0",
			by(func(j *joint) (float64, bool) {
				if j.y.m2 == 0 {
					return 1, j.x.m2 != 0
				}
				return j.correlation() * j.correlation(), j.x.m2 != 0
			})),
	}
}

// bindPairedMean is avg of one argument. The other, being strict too, only removes rows.
func bindPairedMean(arg int) factory.Binder {
	return func(req *function.Request) (*function.Bound, error) {
		if !isNumeric(req.Args[0].Type) || !isNumeric(req.Args[1].Type) {
			return nil, function.ErrNoMatch
		}
		mean, err := summing{average: true}.bind(&function.Request{Args: req.Args[arg : arg+1]})
		if err != nil {
			return nil, err
		}
		b := *mean
		b.Params = []types.Type{types.DoubleType, types.DoubleType}
		b.Params[arg] = mean.Params[0]
		b.NewAccumulator = func(q *function.Query) (function.Accumulator, error) {
			inner, err := mean.NewAccumulator(q)
			return oneArgument{inner.(function.Portable), arg}, err
		}
		return &b, nil
	}
}

type oneArgument struct {
	function.Portable
	arg int
}

func (o oneArgument) Update(in *function.Input, groups []int32) error {
	narrowed := *in
	narrowed.Args = in.Args[o.arg : o.arg+1]
	return o.Portable.Update(&narrowed, groups)
}

func (o oneArgument) Merge(into []int32, other function.Accumulator, from []int32) error {
	return o.Portable.Merge(into, other.(oneArgument).Portable, from)
}

// A joint is the spreads of two values, and the sum of the products of their distances from their means.
type joint struct {
	y, x    spread
	product float64
}

func addJoint(states []joint, in *function.Input, groups []int32) {
	ys := vec.Values[float64](in.Args[0])
	xs := vec.Values[float64](in.Args[1])[:len(ys)]
	for i, group := range groupsOf(in, groups)[:len(ys)] {
		j, y, x := &states[group], ys[i], xs[i]
		delta := j.y.add(y)
		j.x.add(x)
		j.product += float64(delta * (x - j.x.origin - j.x.offset))
	}
}

func (j *joint) merge(from *joint) {
	other := *from
	if j.x.n > 0 && other.x.n > 0 {
		j.product += float64(j.x.distanceTo(&other.x) * j.y.distanceTo(&other.y) / (j.x.n + other.x.n) * j.x.n * other.x.n)
	}
	j.product += other.product
	j.x.merge(&other.x)
	j.y.merge(&other.y)
}

func (j *joint) correlation() float64 { return j.product / math.Sqrt(j.x.m2*j.y.m2) }

func finishCorrelation(a *vec.Arena, states []joint, groups []int32) (*vec.Vector, error) {
	for _, group := range groups {
		if j := &states[group]; j.x.n > 1 && j.x.m2*j.y.m2 == 0 {
			return nil, fault.New("DIVIDE_BY_ZERO", "corr has no value where one of its arguments doesn't vary")
		}
	}
	return each(types.DoubleType, func(j *joint) (float64, bool) { return j.correlation(), j.x.n > 1 })(a, states, groups)
}
