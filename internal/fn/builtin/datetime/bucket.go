package datetime

import (
	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func bucketFunctions() []udf.Function {
	return []udf.Function{
		factory.Scalar("time_bucket", "width, time", scalar.Choose(scalar.IgnoringNanos(chooseBucket)),
			udf.Doc("Returns the start of a time's period, on the session's clock. Periods of months count from January 2000, and others from its first Monday."),
			udf.Example("time_bucket(INTERVAL 15 MINUTES, TIMESTAMP '2024-05-17 13:50')", "2024-05-17 13:45:00")),
		factory.Generator("window", "time, duration, [slide], [start]", bindWindow,
			udf.Doc("Gives each window that holds a time, as a struct of its start and end. Windows count from 1970 in UTC, plus start."),
			udf.Example("window(TIMESTAMP '2024-05-17 13:50', '1 hour')", "{2024-05-17 13:00:00, 2024-05-17 14:00:00}")),
		factory.Scalar("window_time", "window", bindWindowTime,
			udf.Doc("Returns the last microsecond of a window."), udf.Example("window_time(window(TIMESTAMP '2024-05-17 13:50', '1 hour'))", "2024-05-17 13:59:59.999999")),
	}
}

// spanOf reads a constant interval of any type, or its text. A day counts as 24 hours.
func spanOf(arg function.Arg) (months, micros int64, ok bool) {
	v := arg.Const(arg.Type)
	if v == nil || v.IsNull(0) {
		return 0, 0, false
	}
	var mixed calendar.Mixed
	switch kind := arg.Type.Kind(); {
	case kind == types.KindYearMonthInterval:
		return v.IntAt(0), 0, true
	case kind == types.KindDayTimeInterval:
		micros, nanos := v.TimeAt(0)
		return 0, micros, nanos == 0
	case kind == types.KindCalendarInterval:
		mixed, ok = calendar.MixedOf(vec.At[decimal.Int128](v, 0)), true
	case kind == types.KindString && arg.Type.Name() == "":
		var exact bool
		mixed, exact, ok = calendar.ParseMixed(vec.At[string](v, 0))
		ok = ok && exact
	}
	const mostDays = longestSpan / calendar.MicrosPerDay
	ok = ok && max(mixed.Days, -mixed.Days) <= mostDays && max(mixed.Micros, -mixed.Micros) <= longestSpan
	return int64(mixed.Months), int64(mixed.Days)*calendar.MicrosPerDay + mixed.Micros, ok
}

// longestSpan and furthestTime leave room to add any few of them.
const (
	longestSpan  = 10_000 * 366 * calendar.MicrosPerDay
	furthestTime = 25 * longestSpan
)

func chooseBucket(args []function.Arg) (scalar.Op, error) {
	months, micros, ok := spanOf(args[0])
	if !ok || months < 0 || micros < 0 || micros > longestSpan || months > 120_000 || (months == 0) == (micros == 0) {
		return scalar.Op{}, badSpan("time_bucket", "a constant, positive width, either of months or of days and time")
	}
	b := bucket{months, micros}
	t := args[1].Type
	switch {
	case t.Kind() == types.KindDate && micros%calendar.MicrosPerDay == 0:
		return scalar.NewFallible(b.ofDates, date, date).After(), nil
	case t.Kind() == types.KindTimestampNTZ:
		t = vec.InMicros(t.Stored())
	default:
		t = timestamp
	}
	return scalar.NewFallible(func(c *scalar.Call, args []*vec.Vector) *vec.Vector { return b.ofTimes(c, t, args[0]) }, t, t).After(), nil
}

// A bucket has a width of either months or microseconds.
type bucket struct{ months, micros int64 }

// start takes a time that is within furthestTime.
func (b bucket) start(local int64) int64 {
	const firstMonday, firstMonth = 10959 * calendar.MicrosPerDay, 2000 * 12
	if b.months == 0 {
		return firstMonday + calendar.FloorDiv(local-firstMonday, b.micros)*b.micros
	}
	days, _ := calendar.Split(local)
	year, month, _ := calendar.Civil(days)
	first := firstMonth + calendar.FloorDiv(int64(year)*12+int64(month)-1-firstMonth, b.months)*b.months
	year = int(calendar.FloorDiv(first, 12))
	return int64(calendar.Days(year, int(first)-12*year+1, 1)) * calendar.MicrosPerDay
}

func (b bucket) ofDates(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	const furthestDay = furthestTime / calendar.MicrosPerDay
	days := scalar.Load[int32](c.Arena, args[0])
	return scalar.Each(c, date, func(i int) (int32, error) {
		start := b.start(int64(days[i])*calendar.MicrosPerDay) / calendar.MicrosPerDay
		return scalar.Checked(int32(start), -furthestDay < days[i] && days[i] < furthestDay, errTooFar)
	})
}

func (b bucket) ofTimes(c *scalar.Call, t types.Type, v *vec.Vector) *vec.Vector {
	instants, starts := scalar.Load[int64](c.Arena, v), vec.Scratch[int64](c.Arena, c.Len)
	locals, isZoned := instants, t == timestamp && !c.Zone.IsUTC()
	if isZoned {
		locals = vec.Scratch[int64](c.Arena, c.Len)
		c.Zone.AllFromUTC(locals, instants)
	}
	for i, local := range locals {
		if local <= -furthestTime || local >= furthestTime {
			c.Fail(i, errTooFar)
		}
		starts[i] = b.start(local)
	}
	if !isZoned {
		return scalar.Store(c.Arena, t, starts)
	}
	wanted, starts := starts, vec.Scratch[int64](c.Arena, c.Len)
	c.Zone.AllToUTC(starts, wanted)
	if b.micros%calendar.MicrosPerDay != 0 {
		for i, start := range starts {
			offset := locals[i] - instants[i]
			switch own := wanted[i] - offset; {
			case start == own:
			case c.Zone.Offset(own) == offset: // an hour that the clocks repeat has periods of its own
				starts[i] = own
			default: // a period whose start they skip begins as they do
				starts[i] = c.Zone.FirstReaching(wanted[i])
			}
		}
	}
	return scalar.Store(c.Arena, t, starts)
}
