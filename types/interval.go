package types

import (
	"fmt"

	"github.com/weft/weft/internal/base/calendar"
)

// A CalendarInterval mixes months, days and time. The parts are kept apart, since months
// vary in length, as days do in most time zones. Its column type is interval.
//
// It moves a time by months, days and microseconds in that order. In SQL it can be added, negated,
// scaled and taken apart by extract, and can be a key of GROUP BY, the step of sequence or the
// distance of a RANGE. Scaling drops a fraction of a month, and only one with no Micros can move a
// date. As in Spark, a cast of text that is no interval gives NULL.
type CalendarInterval struct {
	Months, Days int32
	Micros       int64
}

// ParseCalendarInterval reads amounts of units from years to microseconds: 1 month -2 days 3.5 seconds.
func ParseCalendarInterval(text string) (CalendarInterval, error) {
	m, exact, ok := calendar.ParseMixed(text)
	if !ok || !exact {
		return CalendarInterval{}, fmt.Errorf("%q is not an interval of years to microseconds", text)
	}
	return CalendarInterval(m), nil
}

// String returns the interval as Spark writes it: 1 months -2 days 3.5 seconds.
func (i CalendarInterval) String() string { return string(calendar.Mixed(i).Append(nil)) }

// MarshalText gives the text of [CalendarInterval.String].
func (i CalendarInterval) MarshalText() ([]byte, error) { return []byte(i.String()), nil }

// UnmarshalText reads what [ParseCalendarInterval] does.
func (i *CalendarInterval) UnmarshalText(text []byte) (err error) {
	*i, err = ParseCalendarInterval(string(text))
	return err
}
