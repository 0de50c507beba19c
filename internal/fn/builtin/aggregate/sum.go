package aggregate

import (
	"math/bits"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func sums() []udf.Function {
	const huge = " FROM VALUES (9223372036854775807), (1) AS t(x)"
	return []udf.Function{
		factory.Aggregate("sum", "value", summing{}.bind, udf.Doc("Adds the values up."), udf.Example("sum(x)"+numbers, "9")),
		factory.Aggregate("try_sum", "value", summing{try: true}.bind,
			udf.Doc("Adds the values up, giving NULL if the sum overflows."), udf.Example("try_sum(x)"+huge, "NULL")),
		factory.Aggregate("avg", "value", summing{average: true}.bind, udf.Aliases("mean"), udf.Doc("Gives the mean."), udf.Example("avg(x)"+numbers, "3.0")),
		factory.Aggregate("try_avg", "value", summing{average: true, try: true}.bind,
			udf.Doc("Gives the mean, or NULL if the sum overflows."), udf.Example("try_avg(x)"+numbers, "3.0")),
	}
}

// summing is one of sum, avg and their try_ forms.
type summing struct{ average, try bool }

func (s summing) bind(req *function.Request) (*function.Bound, error) {
	t := function.Computed(req.Args[0].Type.Stored())
	result := t
	switch kind := t.Kind(); {
	case kind.IsInteger() && s.average:
		result = types.DoubleType
	case kind == types.KindTinyInt && !s.try:
		return sumNarrow[int8](t), nil
	case kind == types.KindSmallInt && !s.try:
		return sumNarrow[int16](t), nil
	case kind == types.KindInt && !s.try:
		return sumNarrow[int32](t), nil
	case kind.IsInteger():
		result = types.BigIntType
	case kind == types.KindDecimal && s.average:
		result = types.DecimalType(min(t.Precision()+4, types.MaxPrecision), min(t.Scale()+4, types.MaxPrecision))
	case kind == types.KindDecimal:
		result = types.DecimalType(min(t.Precision()+10, types.MaxPrecision), t.Scale())
	case kind == types.KindYearMonthInterval && s.average:
		result = types.IntervalType(types.Year, types.Month)
	case kind == types.KindDayTimeInterval && s.average:
		result = vec.InUnit(types.IntervalType(types.Day, types.Second), vec.UnitOf(t))
	case t.Kind().IsInterval():
	case isNumeric(t):
		return s.ofDoubles(), nil
	default:
		return nil, function.ErrNoMatch
	}
	if vec.LayoutOf(t) == vec.Int128 {
		finish := finishExact(s, t, result, func(sum *longSum) (*exactSum, int64) { return &sum.exactSum, sum.wraps })
		return withSubtotals(result, fold[longSum]{addLongDecimals, (*longSum).merge, finish}, subtotalLongDecimals, t), nil
	}
	loops := [...]struct {
		update   func([]exactSum, *function.Input, []int32)
		subtotal func([]exactSum, *function.Input, []int32) bool
	}{
		vec.Int8: {addIntegers[int8], subtotalIntegers[int8]}, vec.Int16: {addIntegers[int16], subtotalIntegers[int16]},
		vec.Int32: {addIntegers[int32], subtotalIntegers[int32]}, vec.Int64: {addIntegers[int64], subtotalIntegers[int64]},
	}[vec.LayoutOf(t)]
	finish := finishExact(s, t, result, func(sum *exactSum) (*exactSum, int64) { return sum, 0 })
	if result == types.DoubleType {
		finish = each(result, func(sum *exactSum) (float64, bool) {
			return decimal.Float64(sum.total, 0) / float64(sum.count), sum.count > 0
		})
	}
	return withSubtotals(result, fold[exactSum]{loops.update, (*exactSum).merge, finish}, loops.subtotal, t), nil
}

// An exactSum adds 64-bit values in 128 bits, so whether it overflows doesn't depend on their order.
type exactSum struct {
	total decimal.Int128
	count int64
}

func (s *exactSum) add(x int64) {
	var carry uint64
	s.total.Lo, carry = bits.Add64(s.total.Lo, uint64(x), 0)
	s.total.Hi += x>>63 + int64(carry)
}

func (s *exactSum) merge(from *exactSum) {
	s.total, s.count = s.total.Add(from.total), s.count+from.count
}

// A longSum does the same for 128-bit values. Its value is total + wraps * 2^128.
type longSum struct {
	exactSum
	wraps int64
}

func (s *longSum) add(x decimal.Int128) {
	sum := s.total.Add(x)
	wrapped := (sum.Hi ^ x.Hi) & (sum.Hi ^ s.total.Hi) >> 63
	s.total, s.wraps = sum, s.wraps+wrapped&(x.Hi>>63|1)
}

func (s *longSum) merge(from *longSum) {
	other := *from
	s.add(other.total)
	s.count, s.wraps = s.count+other.count, s.wraps+other.wraps
}

func sumOf[T int8 | int16 | int32 | int64](values []T) exactSum {
	high, low := kernel.SumHalves(values)
	sum := exactSum{decimal.Int128{Lo: uint64(high) << 32, Hi: high >> 32}, int64(len(values))}
	sum.add(low)
	return sum
}

func addIntegers[T int8 | int16 | int32 | int64](sums []exactSum, in *function.Input, groups []int32) {
	values := vec.Values[T](in.Args[0])
	if groups == nil {
		sums[0].merge(new(sumOf(values)))
		return
	}
	for i, group := range groups[:len(values)] {
		s := &sums[group]
		s.add(int64(values[i]))
		s.count++
	}
}

func addLongDecimals(sums []longSum, in *function.Input, groups []int32) {
	values := vec.Values[decimal.Int128](in.Args[0])
	if groups == nil {
		short := vec.Scratch[int64](in.Arena, len(values))
		fits := kernel.Narrow128(short, values)
		if fits {
			sums[0].merge(&longSum{exactSum: sumOf(short)})
			return
		}
	}
	for i, group := range groupsOf(in, groups)[:len(values)] {
		s := &sums[group]
		s.add(values[i])
		s.count++
	}
}

func finishExact[S any](s summing, arg, result types.Type, read func(*S) (sum *exactSum, wraps int64)) finisher[S] {
	condition := "ARITHMETIC_OVERFLOW"
	if result.Kind().IsInterval() {
		condition = "INTERVAL_ARITHMETIC_OVERFLOW"
	}
	shift, fits := result.Scale()-arg.Scale(), scalar.FitsIn(result)
	return func(a *vec.Arena, sums []S, groups []int32) (*vec.Vector, error) {
		values, nulls := vec.Alloc[decimal.Int128](a, len(groups)), vec.Alloc[bool](a, len(groups))
		for i, group := range groups {
			sum, wraps := read(&sums[group])
			value, ok := sum.total, wraps == 0
			if s.average && sum.count > 0 {
				value, ok = decimal.Mean(value, wraps, sum.count, shift)
			}
			ok = ok && fits(value)
			if !ok && !s.try {
				return nil, fault.New(condition, "the sum does not fit in %v; try_sum and try_avg give NULL instead", result)
			}
			values[i], nulls[i] = value, !ok || sum.count == 0
		}
		return vec.WithNulls(a, scalar.Store(a, result, values), nulls), nil
	}
}

type doubleSum struct {
	total float64
	count int64
}

func (s *doubleSum) merge(from *doubleSum) { s.total, s.count = s.total+from.total, s.count+from.count }

func (s summing) ofDoubles() *function.Bound {
	b := bound(types.DoubleType, fold[doubleSum]{addDoubles, (*doubleSum).merge,
		each(types.DoubleType, func(sum *doubleSum) (float64, bool) {
			if s.average {
				return sum.total / float64(sum.count), sum.count > 0
			}
			return sum.total, sum.count > 0
		}),
	}.new, types.DoubleType)
	b.Infallible = true
	return b
}

func addDoubles(sums []doubleSum, in *function.Input, groups []int32) {
	values := vec.Values[float64](in.Args[0])
	if groups != nil {
		for i, group := range groups[:len(values)] {
			s := &sums[group]
			s.total += values[i]
			s.count++
		}
		return
	}
	sums[0].count += int64(len(values))
	if len(values) >= 256 {
		sums[0].total += kernel.SumFloats(values)
		return
	}
	for _, x := range values { // a short run is added in order, as a reader would check it
		sums[0].total += x
	}
}
