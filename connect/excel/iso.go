package excel

import (
	"regexp"
	"strings"
	"time"
)

var isoDuration = regexp.MustCompile(`^(-?)PT((?:[\d.]+[HMS])+)$`)

// appendISO spells a cell that is in ISO 8601, as those of a strict workbook are, just as its serial
// would be spelt. Such a cell may show a double's error, as 11:29:59.99999999999680725.
func appendISO(dst []byte, raw string, s style) []byte {
	if parts := isoDuration.FindStringSubmatch(raw); parts != nil {
		if d, err := time.ParseDuration(strings.ToLower(parts[2])); err == nil {
			d = d.Round(time.Millisecond)
			return appendInterval(dst, parts[1] != "", int(d/day), d%day)
		}
	}
	t, hasZone, ok := parseISO(raw)
	if !ok {
		return append(dst, raw...)
	}
	t = t.Round(time.Millisecond)
	sinceEpoch := t.Sub(epoch1900)
	isMidnight := t.Hour()+t.Minute()+t.Second()+t.Nanosecond() == 0
	switch isClock := sinceEpoch >= 0 && sinceEpoch < day; {
	case isClock && s.isElapsed:
		return appendInterval(dst, false, 0, sinceEpoch)
	case isClock && (!s.hasDay || !strings.Contains(raw, "-")):
		return t.AppendFormat(dst, clockLayout)
	case isMidnight && !s.hasClock && (s.hasDay || len(raw) == len(time.DateOnly)):
		return t.AppendFormat(dst, time.DateOnly)
	case hasZone:
		return t.AppendFormat(dst, time.RFC3339Nano)
	}
	return t.AppendFormat(dst, time.DateOnly+" "+clockLayout)
}

// parseISO gives a time of day the date that a serial below 1 has.
func parseISO(raw string) (t time.Time, hasZone, ok bool) {
	const local = "2006-01-02T15:04:05"
	if !strings.Contains(raw, "-") {
		raw = "1899-12-30T" + strings.TrimPrefix(raw, "T")
	}
	for _, layout := range []string{time.DateOnly, local, time.RFC3339} {
		if t, err := time.Parse(layout, raw); err == nil {
			return t, layout == time.RFC3339, true
		}
	}
	return t, false, false
}
