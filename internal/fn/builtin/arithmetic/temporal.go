package arithmetic

import (
	"math"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/cast"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

var (
	yearsToMonths = types.IntervalType(types.Year, types.Month)
	daysToSeconds = vec.InMicros(types.IntervalType(types.Day, types.Second))
	wholeDays     = types.IntervalType(types.Day, types.Day)

	errIntervalOverflow = fault.New("INTERVAL_ARITHMETIC_OVERFLOW", "the interval is too long")
	errIntervalByZero   = fault.New("INTERVAL_DIVIDED_BY_ZERO", "division by zero (use try_divide to get NULL instead)")
)

func isTimestamp(t types.Type) bool { return t.Kind().IsDatetime() && t.Kind() != types.KindDate }

func isLength(t types.Type) bool { return t.Kind().IsInterval() || t == types.CalendarIntervalType }

func addTemporal(x, y types.Type) (scalar.Op, bool) {
	if op, ok := move(x, y, exactAdd); ok {
		return op, true
	}
	if op, ok := move(y, x, exactAdd); ok {
		return op.Swap(), true
	}
	return combineIntervals(x, y, exactAdd)
}

func subtractTemporal(x, y types.Type) (scalar.Op, bool) {
	common, _ := function.CommonArgType(function.Arg{Type: x}, function.Arg{Type: y})
	switch {
	case isTimestamp(common):
		return exactSubtract.overTimes(common, common, daysToSeconds, errOverflow).OnClocks(0).OnClocks(1), true
	case common.Kind() == types.KindTime:
		return subtractTimesOfDay(common), true
	case common == types.DateType:
		return scalar.Try2(common, common, wholeDays, func(a, b int64) (int64, error) {
			micros, ok := multiplyExact(a-b, calendar.MicrosPerDay)
			return scalar.Checked(micros, ok, errOverflow)
		}).Monotonic(2), true
	}
	if op, ok := move(x, y, exactSubtract); ok {
		return op, true
	}
	return combineIntervals(x, y, exactSubtract)
}

func combineIntervals(x, y types.Type, e exactOp) (scalar.Op, bool) {
	common, _ := function.CommonType(x, y)
	if common == types.CalendarIntervalType {
		return combineCalendarIntervals(e), true
	}
	if !common.Kind().IsInterval() {
		return scalar.Op{}, false
	}
	return e.overTimes(common, common, common, errIntervalOverflow), true
}

// move adds a length of time to a point in time, or subtracts it.
func move(point, by types.Type, e exactOp) (scalar.Op, bool) {
	sign, _ := e.row(0, 1)
	isDate, dayTime := point == types.DateType, by.Kind() == types.KindDayTimeInterval
	switch {
	case point == types.StringType && (dayTime || by == types.CalendarIntervalType):
		op, _ := move(types.TimestampType, by, e)
		return op.Then(cast.Must(op.Result, point)), true
	case point.Kind() == types.KindTime && (dayTime || by == types.VoidType):
		return moveTimeOfDay(point, by, e), true
	case !isDate && !isTimestamp(point):
	case by == types.CalendarIntervalType:
		return moveByCalendar(point, sign), true
	case by.Kind() == types.KindYearMonthInterval && vec.HasNanos(point):
		return MoveByMonths(vec.InMicros(point), by, sign).KeepNanos(0, point), true
	case by.Kind() == types.KindYearMonthInterval:
		return MoveByMonths(point, by, sign), true
	case isDate && by.Kind().IsInteger() && by != types.BigIntType:
		return MoveByDays(sign), true
	case isDate && by == wholeDays:
		days := scalar.Map1(by, types.IntType, func(micros int64) int32 { return int32(micros / calendar.MicrosPerDay) })
		return MoveByDays(sign).Through(1, days.Monotonic(1)), true
	case dayTime || by == types.VoidType:
		if isDate {
			point = vec.MicroTimestamp
		}
		return keepingClocks(e.overTimes(point, vec.InUnit(daysToSeconds, vec.PlainUnit(by)), point, errOverflow), sign), true
	}
	return scalar.Op{}, false
}

// MoveByDays moves a date by an int number of days, forward if sign is 1 and back if it is -1.
// Like Spark it wraps around after five million years, so it is not monotonic.
func MoveByDays(sign int64) scalar.Op {
	run := kernel.Add[int32]
	if sign < 0 {
		run = kernel.Sub[int32]
	}
	return totalOp(types.DateType, types.IntType, types.DateType, run).Monotonic(0)
}

// MoveByMonths is [MoveByDays] for months, and for timestamps too.
func MoveByMonths(point, months types.Type, sign int64) scalar.Op {
	if point == types.DateType {
		return scalar.Try2(point, months, point, func(days, n int32) (int32, error) {
			days, ok := calendar.AddMonths(days, sign*int64(n))
			return scalar.Checked(days, ok, errOverflow)
		}).Monotonic(2)
	}
	op := scalar.Try2(point, months, point, func(micros int64, n int32) (int64, error) {
		micros, ok := calendar.AddMonthsToTimestamp(micros, sign*int64(n))
		return scalar.Checked(micros, ok, errOverflow)
	})
	if point.Kind() != types.KindTimestamp {
		return op
	}
	return op.Zoned(moveOnCalendar(point, sign, func(n int32) calendar.Mixed { return calendar.Mixed{Months: n} }))
}

// keepingClocks has the whole days of an interval move a timestamp to the same time on the zone's
// clocks. It adds what those days gain or lose, and leaves the rest to op.
func keepingClocks(op scalar.Op, sign int64) scalar.Op {
	if op.Result.Kind() != types.KindTimestamp {
		return op
	}
	elapse := op.Run
	return op.Zoned(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		micros, nanos := vec.SplitTimes(c.Arena, args[0])
		lengths := scalar.Load[int64](c.Arena, vec.ConvertTimes(c.Arena, vec.Flatten(c.Arena, args[1]), daysToSeconds))
		corrected := vec.Scratch[int64](c.Arena, c.Len)
		for row, length := range lengths {
			days := sign * (length / calendar.MicrosPerDay)
			moved, ok := c.Zone.Add(micros[row], 0, days, 0)
			if !ok {
				c.Fail(row, errOverflow)
			}
			corrected[row] = moved - days*calendar.MicrosPerDay
		}
		return elapse(c, append(c.Arena.Vectors(2)[:0], scalar.Times(c.Arena, args[0].Type, corrected, nanos), args[1]))
	})
}

func multiplyInterval(x, y types.Type) (scalar.Op, bool) {
	if isLength(y) && !isLength(x) {
		op, ok := multiplyInterval(y, x)
		if ok {
			op = op.Swap()
		}
		return op, ok
	}
	return scaleInterval(x, y, nil, func(a, b float64) float64 { return a * b },
		func(a, b decimal.Int128, scale int) (decimal.Int128, bool) { return decimal.Multiply(a, b, -scale) })
}

func divideInterval(x, y types.Type) (scalar.Op, bool) {
	return scaleInterval(x, y, errIntervalByZero, func(a, b float64) float64 { return a / b },
		func(a, b decimal.Int128, scale int) (decimal.Int128, bool) {
			return decimal.Divide(a, b, scale, decimal.HalfUp)
		})
}

// scaleInterval applies a factor to an interval, rounding half up.
func scaleInterval(interval, factor types.Type, byZero error, float func(a, b float64) float64,
	exact func(a, b decimal.Int128, scale int) (decimal.Int128, bool),
) (scalar.Op, bool) {
	result := daysToSeconds
	if interval.Kind() == types.KindYearMonthInterval {
		result = yearsToMonths
	} else if vec.HasNanos(interval) {
		result = vec.InUnit(daysToSeconds, vec.UnitOf(interval))
	}
	bits, fits, scale := scalar.Bits(result), scalar.FitsIn(result), factor.Scale()
	check := func(ok, zero bool) error {
		if zero && byZero != nil {
			return byZero
		}
		return lo.Ternary(ok, nil, errIntervalOverflow)
	}
	switch k := factor.Kind(); {
	case !isLength(interval), !k.IsNumber() && k != types.KindString && k != types.KindVoid:
		return scalar.Op{}, false
	case interval == types.CalendarIntervalType:
		return scaleCalendarInterval(byZero, float), true
	case k.IsInteger() || k == types.KindDecimal:
		return scalar.Try2(interval, factor, result, func(a, b decimal.Int128) (decimal.Int128, error) {
			length, ok := exact(a, b, scale)
			return length, check(ok && fits(length), b.Sign() == 0)
		}), true
	case vec.HasNanos(interval):
		return scalar.Try2(interval, types.DoubleType, result, func(a decimal.Int128, b float64) (decimal.Int128, error) {
			length, status := decimal.FromFloat64(math.Round(float(decimal.Float64(a, 0), b)), types.MaxPrecision, 0)
			return length, check(status == decimal.OK && fits(length), b == 0)
		}), true
	}
	return scalar.Try2(interval, types.DoubleType, result, func(a int64, b float64) (int64, error) {
		length := math.Round(float(float64(a), b))
		return int64(length), check(math.Abs(length) < 1<<63 && scalar.Wrap(int64(length), bits) == int64(length), b == 0)
	}), true
}

func intervalQuotient(x, y types.Type) (scalar.Op, bool) {
	common, _ := function.CommonType(x, y)
	if vec.HasNanos(common) {
		return decimalQuotient(common, common), common.Kind().IsInterval()
	}
	return quotientOf(common), common.Kind().IsInterval()
}
