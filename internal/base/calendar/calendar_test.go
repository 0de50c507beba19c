package calendar_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/internal/base/calendar"
)

func TestDatesAgreeWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 50000 {
		days := [...]int32{int32(r.Uint32()), int32(r.IntN(1e5)), int32(i), math.MinInt32, math.MaxInt32}[i%5]
		want := time.Unix(int64(days)*86400, 0).UTC()
		year, month, day := calendar.Civil(days)
		if year != want.Year() || month != int(want.Month()) || day != want.Day() ||
			calendar.DayOfYear(days) != want.YearDay() || (calendar.Weekday(days)+1)%7 != int(want.Weekday()) {
			t.Fatalf("day %d is %d-%d-%d, want %v", days, year, month, day, want)
		}
		text := string(calendar.AppendDate(nil, days))
		if back, ok := calendar.ParseDate(text); !ok || back != days {
			t.Fatalf("day %d is written %s, which reads as %d, %v", days, text, back, ok)
		}
	}
}

func TestTimestampsSurviveARoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for i := range 20000 {
		micros := [...]int64{int64(r.Uint64()), r.Int64N(1e12) * 1000, math.MinInt64, math.MaxInt64}[i%4]
		text := string(calendar.AppendTimestamp(nil, micros))
		if back, ok := calendar.ParseLocal(text); !ok || back != micros {
			t.Fatalf("%d is written %s, which reads as %d, %v", micros, text, back, ok)
		}
	}
}

func TestParseTimestamp(t *testing.T) {
	for text, want := range map[string]string{
		" 2020 ":                               "2020-01-01 00:00:00",
		"2020-2-3T4":                           "2020-02-03 04:00:00",
		"2020-02-03 04:05:06.1234567Z":         "2020-02-03 04:05:06.123456",
		"2020-02-03 04:05:06 UTC+1:30":         "2020-02-03 02:35:06",
		"2020-02-03 04:05:06-0800":             "2020-02-03 12:05:06",
		"2024-03-10 02:30:00 America/New_York": "2024-03-10 07:30:00",
		"2024-11-03 01:30:00 America/New_York": "2024-11-03 05:30:00",
		"2024-11-03 02:30:00 America/New_York": "2024-11-03 07:30:00",
		"2023-02-29":                           "",
		"2020-02-03 24:00":                     "",
		"2020-02-03 04:05Z":                    "",
		"2020-02-03 04:05:06 Local":            "",
		"300000-01-01":                         "",
	} {
		got := ""
		if micros, _, ok := calendar.ParseTimestamp(text, calendar.UTC); ok {
			got = string(calendar.AppendTimestamp(nil, micros))
		}
		if got != want {
			t.Errorf("%q reads as %q, want %q", text, got, want)
		}
	}
}

func TestIntervalsSurviveARoundTrip(t *testing.T) {
	for _, c := range []struct {
		literal  string
		from, to calendar.Unit
		length   int64
	}{
		{"INTERVAL '-1-2' YEAR TO MONTH", calendar.Year, calendar.Month, -14},
		{"INTERVAL '1 02:03:04.5' DAY TO SECOND", calendar.Day, calendar.Second, 93784500000},
		{"INTERVAL '100:01' HOUR TO MINUTE", calendar.Hour, calendar.Minute, 360060000000},
		{"INTERVAL '05' SECOND", calendar.Second, calendar.Second, 5000000},
		{"INTERVAL '-106751991 04:00:54.775808' DAY TO SECOND", calendar.Day, calendar.Second, math.MinInt64},
	} {
		length, ok := calendar.ParseInterval(strings.Split(c.literal, "'")[1], c.from, c.to)
		text := calendar.AppendInterval(nil, c.length, 0, c.from, c.to)
		if !ok || length != c.length || string(text) != c.literal {
			t.Errorf("%s reads as %d, %v and is written %s", c.literal, length, ok, text)
		}
	}
	for _, text := range []string{"1-12", "1", "1-", "178956971-0"} {
		if _, ok := calendar.ParseInterval(text, calendar.Year, calendar.Month); ok {
			t.Errorf("%q reads as years and months", text)
		}
	}
}

func TestCutClock(t *testing.T) {
	const hour, minute, second = calendar.MicrosPerHour, calendar.MicrosPerMinute, calendar.MicrosPerSecond
	for _, c := range []struct {
		text, rest string
		want       calendar.Clock
	}{
		{"7 PM", " PM", calendar.Clock{Micros: 7 * hour, Fields: 1, Padded: true}},
		{"7:5.5", ".5", calendar.Clock{Micros: 7*hour + 5*minute, Fields: 2}},
		{"23:59:59.250000000Z", "Z", calendar.Clock{Micros: 24*hour - 3*second/4, Fields: 3, Padded: true}},
		{"0:00:00.0000011", "", calendar.Clock{Micros: 1, Nanos: 100, Fields: 3, Padded: true}},
		{"0:00:00.0000000011", "", calendar.Clock{Nanos: 1, Fields: 3, Padded: true, TooFine: true}},
		{"24:00", "24:00", calendar.Clock{}},
		{"1:60", "1:60", calendar.Clock{}},
		{"1:", "1:", calendar.Clock{}},
	} {
		if got, rest := calendar.CutClock(c.text); got != c.want || rest != c.rest {
			t.Errorf("%s is %+v and %q", c.text, got, rest)
		}
	}
}

func TestOffsets(t *testing.T) {
	for name, want := range map[string]time.Duration{
		"+1": time.Hour, "-08:00": -8 * time.Hour, "+1:5": 65 * time.Minute, "UTC+0530": 330 * time.Minute,
		"+010203": 3723 * time.Second, "+1:02:03": 3723 * time.Second, "+18": 18 * time.Hour,
	} {
		if zone, ok := calendar.LoadZone(name); !ok || zone.FromUTC(0) != want.Microseconds() {
			t.Errorf("%s is %d, %v", name, zone.FromUTC(0), ok)
		}
	}
	for name := range strings.FieldsSeq("+ +123 +12345 +0160 +18:01 +1:2:3 +1:2:3.4 +01:02:03. +01: +01ab") {
		if _, ok := calendar.LoadZone(name); ok {
			t.Errorf("%s is taken for a zone", name)
		}
	}
}
