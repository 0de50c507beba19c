package aggregate

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func percentiles() []udf.Function {
	return []udf.Function{
		factory.Aggregate("percentile_cont", "fraction", bindInverse(false), factory.Ordered,
			udf.Doc("Gives a percentile of the WITHIN GROUP key, between two values if need be."),
			udf.Example("percentile_cont(0.75) WITHIN GROUP (ORDER BY x)"+numbers, "4.0")),
		factory.Aggregate("percentile_disc", "fraction", bindInverse(true), factory.Ordered,
			udf.Doc("Gives the first value of the WITHIN GROUP key at or past a percentile."),
			udf.Example("percentile_disc(0.75) WITHIN GROUP (ORDER BY x)"+numbers, "6.0")),
		factory.Aggregate("median", "value", func(req *function.Request) (*function.Bound, error) {
			return quantiles{fractions: []float64{0.5}}.bind(req, 0, function.Strict)
		}, udf.Doc("Gives the middle value, or the mean of the two in the middle."), udf.Example("median(x)"+numbers, "2.0")),
		factory.Aggregate("percentile", "value, fraction, [frequency]", bindPercentile,
			udf.Doc("Gives one or an array of exact percentiles; a third argument counts each value so many times."),
			udf.Example("percentile(x, array(0, 0.75))"+numbers, "[1.0, 4.0]")),
		factory.Aggregate("percentile_approx", "value, fraction, [accuracy]", bindApproximate, udf.Aliases("approx_percentile"),
			udf.Doc("Estimates one or an array of percentiles in the value's type, within 1/accuracy of the rows. It is exact for few rows."),
			udf.Example("percentile_approx(x, 0.5)"+numbers, "2")),
	}
}

// quantiles says which percentiles are wanted, and how they are taken.
type quantiles struct {
	fractions            []float64
	asArray              bool
	discrete, descending bool
}

func readFractions(req *function.Request, i int) (q quantiles, err error) {
	q.asArray = req.Args[i].Type.Kind() == types.KindArray
	v := req.Args[i].Const(q.wrap(types.DoubleType))
	if v != nil && q.asArray && !v.IsNull(0) {
		v = vec.Flatten(nil, v).Child(0)
	}
	if v != nil && !v.HasNulls() {
		q.fractions = vec.Values[float64](vec.Flatten(nil, v))
		if !slices.ContainsFunc(q.fractions, func(f float64) bool { return f < 0 || f > 1 || math.IsNaN(f) }) {
			return q, nil
		}
	}
	return q, fault.New("DATATYPE_MISMATCH", "the percentiles of %s must be constants from 0 to 1", req.Name)
}

func (q quantiles) wrap(t types.Type) types.Type {
	if q.asArray {
		return types.ArrayType(t)
	}
	return t
}

// arrange makes a result of values, which has a run of one for each fraction for each group.
func (q quantiles) arrange(a *vec.Arena, values *vec.Vector, empty []bool) *vec.Vector {
	if q.asArray {
		offsets := vec.Scratch[int32](a, len(empty)+1)
		for i := range offsets {
			offsets[i] = int32(i * len(q.fractions))
		}
		values = vec.NewList(a, q.wrap(values.Type), offsets, nil, values)
	}
	if len(q.fractions) == 0 {
		return vec.AllNull(a, values.Type, len(empty))
	}
	return vec.WithNulls(a, values, empty)
}

func bindInverse(discrete bool) factory.Binder {
	return func(req *function.Request) (*function.Bound, error) {
		if len(req.OrderBy) != 1 || req.Distinct {
			return nil, fault.New("INVALID_WITHIN_GROUP_EXPRESSION", "%s needs WITHIN GROUP with one key, and no DISTINCT", req.Name)
		}
		q, err := readFractions(req, 0)
		if err != nil {
			return nil, err
		}
		q.discrete, q.descending = discrete, req.OrderBy[0].Descending
		return q.bind(req, 1, function.Consumed, function.Strict)
	}
}

func bindPercentile(req *function.Request) (*function.Bound, error) {
	q, err := readFractions(req, 1)
	if err != nil {
		return nil, err
	}
	return q.bind(req, 0, function.Strict, function.Consumed, function.Strict)
}

// bind takes the values from the given argument, and their weights from the third if there is one.
func (q quantiles) bind(req *function.Request, arg int, modes ...function.Mode) (*function.Bound, error) {
	params, element := factory.TypesOf(req.Args), types.DoubleType
	switch t := params[arg].Stored(); {
	case t.Kind() == types.KindYearMonthInterval:
		element = types.IntervalType(types.Year, types.Month)
	case t.Kind() == types.KindDayTimeInterval:
		element = vec.InUnit(types.IntervalType(types.Day, types.Second), vec.UnitOf(function.Computed(t)))
	case !isNumeric(t):
		return nil, function.ErrNoMatch
	}
	params[arg] = element
	if len(params) == 3 {
		params[2] = types.BigIntType
	}
	b := bound(q.wrap(element), func() function.Accumulator { return &sampling{quantiles: q, arg: arg, element: element} }, params...)
	b.Modes, b.Sweep = modes, q.sweep(element, len(params) == 3)
	if len(q.fractions) > 0 {
		b.OrderStatistic = q.statistic(arg, element)
		if len(params) == 3 {
			b.OrderStatistic.Weight = 2
		}
	}
	return b, nil
}

// statistic picks the two values around each percentile.
func (q quantiles) statistic(arg int, element types.Type) *function.OrderStatistic {
	return &function.OrderStatistic{
		Arg: arg, Picks: 2 * len(q.fractions),
		Places: func(places []int64, n int64) {
			for f, fraction := range q.fractions {
				places[2*f], places[2*f+1] = q.around(fraction, n)
			}
		},
		Finish: func(a *vec.Arena, picked *vec.Vector, sizes []int64) *vec.Vector {
			values, results := asDoubles(a, picked), vec.Scratch[float64](a, picked.Len/2)[:0]
			for _, n := range sizes {
				for _, fraction := range q.fractions {
					results, values = append(results, interpolate(fraction, n, values[0], values[1])), values[2:]
				}
			}
			return q.arrange(a, fromDoubles(a, element, results), areZero(a, sizes))
		},
	}
}

func areZero(a *vec.Arena, sizes []int64) []bool {
	zero := vec.Scratch[bool](a, len(sizes))
	for i, n := range sizes {
		zero[i] = n == 0
	}
	return zero
}

// sampling holds each group's values as doubles, side by side, so that selecting among them is quick.
type sampling struct {
	quantiles
	arg     int
	element types.Type
	values  [][]float64
	weights [][]int64 // nil if each is 1
	entries int64
}

func (s *sampling) Resize(groups int) error {
	for _, gone := range s.values[min(groups, len(s.values)):] {
		s.entries -= int64(len(gone))
	}
	s.values = resized(s.values, groups)
	if s.weights != nil {
		s.weights = resized(s.weights, groups)
	}
	return nil
}

func (s *sampling) Size() int64 {
	size := 24*int64(cap(s.values)) + 12*s.entries
	if s.weights != nil {
		return 2 * size
	}
	return size
}

func (s *sampling) Update(in *function.Input, groups []int32) error {
	values, groups := asDoubles(in.Arena, in.Args[s.arg]), groupsOf(in, groups)
	for i, group := range groups[:len(values)] {
		s.values[group] = append(s.values[group], values[i])
	}
	s.entries += int64(in.Len)
	if len(in.Args) < 3 {
		return nil
	}
	s.weights = resized(s.weights, len(s.values))
	for i, weight := range vec.Values[int64](in.Args[2]) {
		s.weights[groups[i]] = append(s.weights[groups[i]], weight)
	}
	return nil
}

// asDoubles keeps the order of stored values, though not their scale.
func asDoubles(a *vec.Arena, v *vec.Vector) []float64 {
	if v.Layout() == vec.Float32 || v.Layout() == vec.Float64 {
		return scalar.Load[float64](a, v)
	}
	doubles := vec.Scratch[float64](a, v.Len)
	for i, x := range scalar.Load[decimal.Int128](a, v) {
		doubles[i] = decimal.Float64(x, 0)
	}
	return doubles
}

func (s *sampling) Merge(into []int32, other function.Accumulator, from []int32) error {
	theirs := other.(*sampling)
	for i, group := range into {
		s.entries += int64(len(theirs.values[from[i]]))
		s.values[group] = append(s.values[group], theirs.values[from[i]]...)
		if theirs.weights != nil {
			s.weights = resized(s.weights, len(s.values))
			s.weights[group] = append(s.weights[group], theirs.weights[from[i]]...)
		}
	}
	return nil
}

func (s *sampling) Finish(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	results, empty := vec.Alloc[float64](a, len(groups)*len(s.fractions)), vec.Alloc[bool](a, len(groups))
	for i, group := range groups {
		n, nth := int64(len(s.values[group])), func(k int64) float64 { return selectNth(s.values[group], int(k)) }
		if s.weights != nil {
			var err error
			n, nth, err = weighted(s.values[group], s.weights[group])
			if err != nil {
				return nil, err
			}
		}
		empty[i] = n == 0
		if !empty[i] {
			for f, fraction := range s.fractions {
				results[i*len(s.fractions)+f] = s.at(fraction, n, nth)
			}
		}
	}
	return s.arrange(a, fromDoubles(a, s.element, results), empty), nil
}

// fromDoubles is the reverse of [asDoubles], for doubles and intervals.
func fromDoubles(a *vec.Arena, t types.Type, doubles []float64) *vec.Vector {
	if t == types.DoubleType {
		return vec.Of(a, t, doubles, nil)
	}
	if vec.HasNanos(t) {
		v, lengths := vec.NewUnset[decimal.Int128](a, t, len(doubles))
		for i, x := range doubles {
			lengths[i], _ = decimal.FromFloat64(math.Trunc(x), types.MaxPrecision, 0) // it lies between two values
		}
		return v
	}
	whole := vec.Scratch[int64](a, len(doubles))
	for i, x := range doubles {
		whole[i] = scalar.Saturate(x)
	}
	return scalar.Store(a, t, whole)
}

// at takes a percentile of n values, of which nth gives each in ascending order.
func (q quantiles) at(fraction float64, n int64, nth func(int64) float64) float64 {
	low, high := q.around(fraction, n)
	if low == high {
		return nth(low)
	}
	return interpolate(fraction, n, nth(low), nth(high))
}

// around returns the places of the values on each side of a percentile, among n that ascend. They may be one.
func (q quantiles) around(fraction float64, n int64) (low, high int64) {
	if q.discrete {
		low = rank(fraction, n)
		high = low
	} else {
		position := min(fraction*float64(n-1), 1<<63-1024)
		low, high = min(int64(position), n-1), min(int64(math.Ceil(position)), n-1) // a large n may be rounded up
	}
	if q.descending {
		return n - 1 - low, n - 1 - high
	}
	return low, high
}

func interpolate(fraction float64, n int64, low, high float64) float64 {
	if low == high {
		return low
	}
	position := float64(fraction * float64(n-1))
	return float64((math.Ceil(position)-position)*low) + float64((position-math.Floor(position))*high)
}

// rank returns the place of the first of n values that is at or past a fraction of them.
func rank(fraction float64, n int64) int64 { return max(int64(math.Ceil(fraction*float64(n)))-1, 0) }

// weighted returns how many values there are when each is repeated, and the nth of them.
func weighted(values []float64, weights []int64) (n int64, nth func(int64) float64, err error) {
	order := vec.Sequence(nil, 0, len(values))
	slices.SortFunc(order, func(i, j int32) int { return vec.CompareFloat(values[i], values[j]) })
	ends := make([]int64, len(order))
	for i, at := range order {
		n, err = function.AddWeight(n, weights[at])
		if err != nil {
			return 0, nil, err
		}
		ends[i] = n
	}
	return n, func(k int64) float64 {
		i, _ := slices.BinarySearch(ends, k+1)
		return values[order[i]]
	}, nil
}
