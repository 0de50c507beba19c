package types

import (
	"fmt"
	"time"

	"github.com/weft/weft/internal/base/calendar"
)

// A Date is a day of the Gregorian calendar, counted from 1970-01-01. Dates compare
// with < and move by adding days.
type Date int32

// DateOf returns the day that t falls on in its own location.
func DateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date(calendar.Days(year, int(month), day))
}

// ParseDate reads a date as CAST does: 2024-02-29.
func ParseDate(text string) (Date, error) {
	days, ok := calendar.ParseDate(text)
	if !ok {
		return 0, fmt.Errorf("%q is not a date", text)
	}
	return Date(days), nil
}

// Time returns the start of the day in UTC.
func (d Date) Time() time.Time { return time.Unix(int64(d)*24*60*60, 0).UTC() }

// String returns the date as 2024-02-29.
func (d Date) String() string { return string(calendar.AppendDate(nil, int32(d))) }

// A LocalTime is a date and a time of day in no zone, counted in microseconds from
// 1970-01-01 00:00:00. Its column type is timestamp_ntz.
//
// Read a timestamp_ntz that has nanoseconds as a time.Time, which is also what any gets for it.
type LocalTime int64

// LocalTimeOf returns what a clock in t's own location shows.
func LocalTimeOf(t time.Time) LocalTime {
	_, offset := t.Zone()
	return LocalTime(t.UnixMicro() + int64(offset)*calendar.MicrosPerSecond)
}

// In returns the instant at which clocks in loc show t.
func (t LocalTime) In(loc *time.Location) time.Time {
	u := time.UnixMicro(int64(t)).UTC()
	return time.Date(u.Year(), u.Month(), u.Day(), u.Hour(), u.Minute(), u.Second(), u.Nanosecond(), loc)
}

// String returns the time as 2024-02-29 13:05:00, with any fraction of a second.
func (t LocalTime) String() string { return string(calendar.AppendTimestamp(nil, int64(t))) }

// A TimeOfDay is a time on a clock, counted in nanoseconds from midnight. Its column
// type is time(9). A [time.Duration] converts to it: TimeOfDay(9 * time.Hour).
type TimeOfDay int64

// TimeOfDayOf returns what a clock in t's own location shows.
func TimeOfDayOf(t time.Time) TimeOfDay {
	hour, minute, second := t.Clock()
	return TimeOfDay(int64(3600*hour+60*minute+second)*calendar.NanosPerSecond + int64(t.Nanosecond()))
}

// ParseTimeOfDay reads a time as 13:05 or 13:05:00, with any fraction of a second.
func ParseTimeOfDay(text string) (TimeOfDay, error) {
	nanos, ok := calendar.ParseStoredTime(text, calendar.NanoDigits)
	if !ok {
		return 0, fmt.Errorf("%q is not a time of day", text)
	}
	return TimeOfDay(nanos), nil
}

// String returns the time as 13:05:00, with any fraction of a second.
func (t TimeOfDay) String() string {
	if !calendar.IsTimeOfDay(int64(t), calendar.NanoDigits) {
		return fmt.Sprintf("TimeOfDay(%d)", int64(t))
	}
	return string(calendar.AppendTimeOfDay(nil, int64(t)))
}
