package excel

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A style is what a cell's format says of its value.
type style struct {
	hasDay, hasClock bool
	isElapsed        bool
	isText           bool // even if it looks like a number
	isNumber         bool // although weft had to write it as text
	width            int  // of a code such as 00417
}

// builtIn has a format of the kind of each that a workbook may use without spelling it out.
func builtIn(id int) string {
	within := func(first, last int) bool { return first <= id && id <= last }
	switch {
	case id == 49:
		return "@"
	case id == 46, id == 79:
		return "[h]"
	case id == 22, id == 77:
		return "d h"
	case within(18, 21), within(32, 33), id == 45, id == 47, within(75, 76), id == 78, id == 80:
		return "h"
	case within(14, 17), within(27, 36), within(50, 58), within(71, 74), id == 81:
		return "d"
	}
	return ""
}

var (
	literals = regexp.MustCompile(`"[^"]*"|[\\_*].`)
	brackets = regexp.MustCompile(`\[[^\]]*\]|general|am/pm|e[-+]`)
	elapsed  = regexp.MustCompile(`\[(h+|m+|s+)\]`)
)

func styleOf(format string) (s style) {
	if len(format) > 1 && strings.Trim(format, "0") == "" {
		return style{width: len(format)}
	}
	format, _, _ = strings.Cut(literals.ReplaceAllString(strings.ToLower(format), ""), ";")
	s.isText = format == "@"
	s.isElapsed = elapsed.MatchString(format)
	format = brackets.ReplaceAllString(format, "")
	s.hasClock = strings.ContainsAny(format, "hs")
	s.hasDay = strings.ContainsAny(format, "dy") || !s.hasClock && strings.Contains(format, "m")
	return s
}

func (b *book) readStyles(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
		// IsQuoted says that the cell was typed with an apostrophe first.
		IsQuoted bool `xml:"quotePrefix,attr"`
	}
	var sheet struct {
		Formats []format `xml:"numFmts>numFmt"`
		Cells   []format `xml:"cellXfs>xf"`
	}
	err := b.decode(part, &sheet)
	own := map[int]style{}
	for _, f := range sheet.Formats {
		own[f.ID] = styleOf(f.Code)
	}
	for _, cell := range sheet.Cells {
		s, isOwn := own[cell.ID]
		if !isOwn {
			s = styleOf(builtIn(cell.ID))
		}
		s.isText = s.isText || cell.IsQuoted
		b.styles = append(b.styles, s)
	}
	return err
}

// Days are counted from these. The first holds from March 1900, since Excel gives that year a leap day.
var (
	epoch1900 = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	epoch1904 = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
)

const (
	day         = 24 * time.Hour
	leapDay     = 60
	serialLimit = 2958466 // the year 10000
	// maxElapsed is about as many days as a time.Duration holds.
	maxElapsed = 100_000
)

// split returns the whole days in a serial, and the rest to the nearest tick.
func split(serial float64, tick time.Duration) (days int, rest time.Duration) {
	whole := math.Floor(serial)
	rest = time.Duration(math.Round((serial-whole)*float64(day/tick))) * tick
	return int(whole) + int(rest/day), rest % day
}

// isShortest reports whether a number is already spelt as one of no style would be.
func isShortest(raw []byte) bool {
	raw = bytes.TrimPrefix(raw, []byte{'-'})
	point := -1
	for i, c := range raw {
		if c == '.' && point < 0 {
			point = i
		} else if c < '0' || c > '9' {
			return false
		}
	}
	switch size := len(raw); {
	case size == 0, size > maxDigits, point == 0, raw[0] == '0' && size > 1 && point != 1:
		return false
	case point > 0:
		return raw[size-1] > '0' && !bytes.HasPrefix(raw, []byte("0.000000"))
	}
	return true
}

// appendNumber spells a cell's number as CSV's types are inferred from.
func (b *book) appendNumber(dst []byte, raw string, s style) ([]byte, error) {
	x, err := strconv.ParseFloat(raw, 64)
	if err != nil {
		return nil, fmt.Errorf("%.40q is no number", raw)
	}
	// Spreadsheets keep milliseconds, and may save too few digits for more.
	tick := time.Millisecond
	if b.isOurs {
		tick = time.Microsecond
	}
	switch size := math.Abs(x); {
	case s.isElapsed && size < maxElapsed:
		days, rest := split(size, tick)
		return appendInterval(dst, x < 0, days, rest), nil
	case (s.hasDay || s.hasClock) && x >= 0 && x < serialLimit:
		days, rest := split(x, tick)
		return b.appendTime(dst, days, rest, s), nil
	case s.width > 0 && x >= 0 && x == math.Trunc(x):
		return fmt.Appendf(dst, "%0*.0f", s.width, x), nil
	case size >= 1<<53 && strings.Trim(raw, "-0123456789") == "": // a program wrote every digit
		return append(dst, raw...), nil
	case size >= 1<<53 || size != 0 && size < 1e-7:
		return strconv.AppendFloat(dst, x, 'e', -1, 64), nil
	}
	return strconv.AppendFloat(dst, x, 'f', -1, 64), nil
}

const clockLayout = "15:04:05.999999999"

func (b *book) appendTime(dst []byte, days int, rest time.Duration, s style) []byte {
	epoch := epoch1900
	switch {
	case days == 0 && (!s.hasDay || !b.from1904):
		return epoch.Add(rest).AppendFormat(dst, clockLayout)
	case b.from1904:
		epoch = epoch1904
	case days == leapDay:
		return append(dst, "1900-02-29"...)
	case days < leapDay:
		days++
	}
	t := epoch.AddDate(0, 0, days).Add(rest)
	if rest == 0 && !s.hasClock {
		return t.AppendFormat(dst, time.DateOnly)
	}
	return t.AppendFormat(dst, time.DateOnly+" "+clockLayout)
}

func appendInterval(dst []byte, isNegative bool, days int, rest time.Duration) []byte {
	sign := ""
	if isNegative {
		sign = "-"
	}
	return fmt.Appendf(dst, "INTERVAL '%s%d %s' DAY TO SECOND", sign, days, epoch1900.Add(rest).Format(clockLayout))
}
