package datetime

import (
	"strings"

	"github.com/weft/weft/internal/builtin/scalar"
	"github.com/weft/weft/internal/calendar"
	"github.com/weft/weft/internal/function"
	"github.com/weft/weft/internal/vec"
)

func truncateFunctions() []*function.Function {
	return []*function.Function{
		scalar.Describe("trunc(date, unit)", "Returns the first day of a date's year, quarter, month or week, or NULL for any other unit.",
			"trunc('2024-05-17', 'quarter')", "2024-04-01").Of(scalar.New(truncateDates, date, date, text).OrNull().Monotonic(1)),
		scalar.Describe("date_trunc(unit, timestamp)", "Returns the start of a timestamp's year, quarter and so on to microsecond, or NULL for any other unit.",
			"date_trunc('hour', '2024-05-17 13:45')", "2024-05-17 13:00:00").Of(scalar.New(truncateTimestamps, timestamp, timestamp, text).OrNull().Monotonic(1).Swap()),
	}
}

var unitAliases = map[string]string{"YYYY": "YEAR", "YY": "YEAR", "MON": "MONTH", "MM": "MONTH", "DD": "DAY", "DAYOFYEAR": ""}

func truncationUnit(name string) (unit, error) {
	name = strings.ToUpper(name)
	if full, ok := unitAliases[name]; ok {
		name = full
	}
	u, ok := units[name]
	return scalar.Checked(u, ok, scalar.ErrNull)
}

func (u unit) spansDays() bool { return u.months > 0 || u.micros > calendar.MicrosPerDay }

// firstDay is for the units that span days.
func (u unit) firstDay(days int32) int32 {
	if u.months == 0 {
		return days - int32(calendar.Weekday(days))
	}
	year, month, day := calendar.Civil(days)
	if u.months == 1 {
		return days + 1 - int32(day)
	}
	return calendar.Days(year, month-(month-1)%int(u.months), 1)
}

func truncateDates(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	days, names := scalar.Load[int32](c.Arena, args[0]), scalar.Load[string](c.Arena, args[1])
	memo := scalar.Memo[unit]{Make: truncationUnit}
	return scalar.Each(c, date, func(i int) (int32, error) {
		u, _ := memo.Get(names[i])
		return scalar.Checked(u.firstDay(days[i]), u.spansDays(), scalar.ErrNull)
	})
}

func truncateTimestamps(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	micros, names := scalar.Load[int64](c.Arena, args[0]), scalar.Load[string](c.Arena, args[1])
	memo := scalar.Memo[unit]{Make: truncationUnit}
	return scalar.Each(c, timestamp, func(i int) (int64, error) {
		u, err := memo.Get(names[i])
		switch {
		case err != nil:
			return 0, err
		case u.spansDays():
			days, _ := calendar.Split(micros[i])
			return int64(u.firstDay(days)) * calendar.MicrosPerDay, nil
		}
		return calendar.FloorDiv(micros[i], u.micros) * u.micros, nil
	})
}
