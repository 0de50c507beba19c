package expr

import "strings"

// Year is the year of a date or a timestamp.
func (e Expr) Year() Expr { return e.operator("year") }

// Quarter is the quarter of the year, from 1 to 4.
func (e Expr) Quarter() Expr { return e.operator("quarter") }

// Month is the month, from 1 to 12.
func (e Expr) Month() Expr { return e.operator("month") }

// Day is the day of the month, from 1.
func (e Expr) Day() Expr { return e.operator("day") }

// Hour is the hour of the day.
func (e Expr) Hour() Expr { return e.operator("hour") }

// Minute is the minute of the hour.
func (e Expr) Minute() Expr { return e.operator("minute") }

// Second is the whole second of the minute.
func (e Expr) Second() Expr { return e.operator("second") }

// DayOfWeek is 1 for a Sunday, up to 7 for a Saturday: one more than a time.Weekday.
func (e Expr) DayOfWeek() Expr { return e.operator("dayofweek") }

// DayOfYear is the day of the year, from 1.
func (e Expr) DayOfYear() Expr { return e.operator("dayofyear") }

// WeekOfYear is the week's number in ISO 8601.
func (e Expr) WeekOfYear() Expr { return e.operator("weekofyear") }

// A Unit is a period of the calendar or the clock.
type Unit string

// The units. A week starts on Monday.
const (
	Year    Unit = "year"
	Quarter Unit = "quarter"
	Month   Unit = "month"
	Week    Unit = "week"
	Day     Unit = "day"
	Hour    Unit = "hour"
	Minute  Unit = "minute"
	Second  Unit = "second"
)

// DateTrunc is the timestamp at which e's year, month or other unit starts.
func (e Expr) DateTrunc(unit Unit) Expr {
	switch unit {
	case Year, Quarter, Month, Week, Day, Hour, Minute, Second:
		return Lit(string(unit)).operator("date_trunc", e)
	}
	return invalid("DateTrunc takes a unit from expr.Year to expr.Second, not %q", unit) // SQL would give NULL
}

// DateAdd is the date some days later. To keep a time of day, give [Expr.Add] a time.Duration.
func (e Expr) DateAdd(days any) Expr { return e.operator("date_add", days) }

// AddMonths is the date some months later, or the last day of that month if it is shorter.
func (e Expr) AddMonths(months any) Expr { return e.operator("add_months", months) }

// DateDiff counts the days from start to e.
func (e Expr) DateDiff(start any) Expr { return e.operator("datediff", start) }

// LastDay is the last date of e's month.
func (e Expr) LastDay() Expr { return e.operator("last_day") }

// UnixSeconds counts the whole seconds from the start of 1970 to a timestamp.
func (e Expr) UnixSeconds() Expr { return e.operator("unix_seconds") }

// FromUTC is what the clocks of a zone, such as Europe/Oslo, show at a timestamp.
func (e Expr) FromUTC(zone any) Expr { return e.operator("from_utc_timestamp", zone) }

// DateFormat writes a date or a timestamp by a pattern of SQL's, such as yyyy-MM-dd HH:mm.
//
// A layout of package time is refused.
func (e Expr) DateFormat(pattern string) Expr { return e.byPattern("date_format", pattern) }

// ToDate reads a date by a pattern, as [Expr.DateFormat] has them. [Expr.Cast] reads ISO 8601.
func (e Expr) ToDate(pattern string) Expr { return e.byPattern("to_date", pattern) }

// ToTimestamp is [Expr.ToDate] for a timestamp.
func (e Expr) ToTimestamp(pattern string) Expr { return e.byPattern("to_timestamp", pattern) }

// byPattern refuses a layout of package time, whose digits SQL would take for fixed text.
func (e Expr) byPattern(function, pattern string) Expr {
	if strings.Contains(pattern, "2006") || strings.Contains(pattern, "15:04") {
		return invalid("%q is a layout of package time; %s takes a pattern such as yyyy-MM-dd HH:mm:ss", pattern, function)
	}
	return e.operator(function, pattern)
}
