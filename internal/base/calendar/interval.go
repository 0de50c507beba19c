package calendar

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/weft/weft/internal/base/numtext"
)

// A Unit is a field of an interval. An interval of years and months counts
// months, and one of days to seconds counts microseconds.
type Unit uint8

// The units, largest first.
const (
	Year Unit = iota
	Month
	Day
	Hour
	Minute
	Second
)

var units = [...]struct {
	name      string
	size      int64
	separator byte // comes before the field, when a larger one leads
}{
	Year:   {"YEAR", 12, 0},
	Month:  {"MONTH", 1, '-'},
	Day:    {"DAY", MicrosPerDay, 0},
	Hour:   {"HOUR", MicrosPerHour, ' '},
	Minute: {"MINUTE", MicrosPerMinute, ':'},
	Second: {"SECOND", MicrosPerSecond, ':'},
}

// String returns the unit's SQL keyword.
func (u Unit) String() string { return units[u].name }

// Size returns the unit's length, in months or in microseconds.
func (u Unit) Size() int64 { return units[u].size }

// AppendInterval writes a literal, such as INTERVAL '1-2' YEAR TO MONTH or INTERVAL '1 02:03:04.5' DAY TO SECOND.
// Its length is in months, or in microseconds and 0 to 999 nanoseconds more.
func AppendInterval(dst []byte, length, nanos int64, from, to Unit) []byte {
	dst = append(dst, "INTERVAL '"...)
	rest := uint64(length)
	if length < 0 {
		dst, rest = append(dst, '-'), -rest
	}
	if length < 0 && nanos > 0 {
		rest, nanos = rest-1, NanosPerMicro-nanos
	}
	for u := from; u <= to; u++ {
		if u != from {
			dst = append(dst, units[u].separator)
		}
		if n := int64(rest / uint64(u.Size())); u <= Day {
			dst = strconv.AppendInt(dst, n, 10)
		} else {
			dst = appendPair(dst, n)
		}
		rest %= uint64(u.Size())
	}
	if to == Second {
		dst = appendFraction(dst, int64(rest)*NanosPerMicro+nanos)
	}
	dst = append(append(dst, "' "...), from.String()...)
	if to != from {
		dst = append(append(dst, " TO "...), to.String()...)
	}
	return dst
}

// ParseInterval reads the quoted part of an interval literal, such as 1-2 for
// YEAR TO MONTH or 1 02:03:04.5 for DAY TO SECOND. It returns months or microseconds.
func ParseInterval(text string, from, to Unit) (int64, bool) {
	text, negative := numtext.CutSign(numtext.Trim(text))
	s := scanner{text: text}
	over, total := bits.Mul64(uint64(s.number(1, 18)), uint64(from.Size()))
	if over != 0 || total > 1<<63 {
		return 0, false
	}
	for u := from + 1; u <= to; u++ {
		if !s.skip(units[u].separator) {
			return 0, false
		}
		part := s.number(1, 2) * u.Size()
		s.failed = s.failed || part >= (u-1).Size()
		total += uint64(part)
	}
	if to == Second && s.skip('.') {
		s.failed = s.failed || s.text == "" || len(s.text) > 9
		total += uint64(s.fraction() / NanosPerMicro)
	}
	limit := uint64(math.MaxInt64)
	if to <= Month {
		limit = math.MaxInt32
	}
	ok := !s.failed && s.text == ""
	if negative {
		return -int64(total), ok && total <= limit+1
	}
	return int64(total), ok && total <= limit
}
