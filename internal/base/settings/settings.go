// Package settings holds what SET can change. Binding, planning and execution all read it, and
// it imports none of them.
package settings

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
)

// Settings are those of a session, or of one query. The zero value of each is its default.
type Settings struct {
	TimeZone       calendar.Zone
	NoOptimizer    bool
	NoReuse        bool  // identical calls run separately
	MaxBufferBytes int64 // of a user aggregate's serialised buffer
	// The limits of WITH RECURSIVE. Each is -1 for none.
	RecursionLevels, RecursionRows int64

	// The rest are for tests.
	Verify, Poison, ForceSpill bool
	BatchRows                  int64
	Thresholds                 Thresholds
}

// Or returns s, with other's settings where it has the defaults.
func (s Settings) Or(other Settings) Settings {
	s.NoOptimizer, s.NoReuse = s.NoOptimizer || other.NoOptimizer, s.NoReuse || other.NoReuse
	s.Verify, s.Poison, s.ForceSpill = s.Verify || other.Verify, s.Poison || other.Poison, s.ForceSpill || other.ForceSpill
	s.MaxBufferBytes, s.BatchRows = cmp.Or(s.MaxBufferBytes, other.MaxBufferBytes), cmp.Or(s.BatchRows, other.BatchRows)
	s.RecursionLevels, s.RecursionRows = cmp.Or(s.RecursionLevels, other.RecursionLevels), cmp.Or(s.RecursionRows, other.RecursionRows)
	s.Thresholds, s.TimeZone = cmp.Or(s.Thresholds, other.Thresholds), cmp.Or(s.TimeZone, other.TimeZone)
	return s
}

const mostBatchRows = 4096

// TimeZoneKey is the name of the session's zone.
const TimeZoneKey = "spark.sql.session.timeZone"

// setters are by name. Each returns what it expects if the value is not that.
var setters = map[string]func(s *Settings, value string) (expected string){
	"spark.sql.session.timezone":  func(s *Settings, v string) string { return setZone(&s.TimeZone, v) },
	"udf.optimize.reuse":          func(s *Settings, v string) string { return setFlag(&s.NoReuse, v, false) },
	"odps.sql.udf.optimize.reuse": func(s *Settings, v string) string { return setFlag(&s.NoReuse, v, false) },
	"udf.buffer.bytes":            func(s *Settings, v string) string { return setCount(&s.MaxBufferBytes, v, math.MaxInt32) },
	"weft.optimizer":              func(s *Settings, v string) string { return setFlag(&s.NoOptimizer, v, false) },
	"weft.verify":                 func(s *Settings, v string) string { return setFlag(&s.Verify, v, true) },
	"weft.poison":                 func(s *Settings, v string) string { return setFlag(&s.Poison, v, true) },
	"weft.spill":                  func(s *Settings, v string) string { return setFlag(&s.ForceSpill, v, true) },
	"weft.batch.rows":             func(s *Settings, v string) string { return setCount(&s.BatchRows, v, mostBatchRows) },
	"weft.thresholds":             func(s *Settings, v string) string { return s.Thresholds.set(v) },

	"spark.sql.cterecursionlevellimit": func(s *Settings, v string) string { return setLimit(&s.RecursionLevels, v) },
	"spark.sql.cterecursionrowlimit":   func(s *Settings, v string) string { return setLimit(&s.RecursionRows, v) },
	"spark.sql.ansi.enabled":           func(_ *Settings, v string) string { return requireTrue(v) },
}

// Set changes the setting of a name, which ignores case.
func (s *Settings) Set(name, value string) error {
	set, ok := setters[strings.ToLower(name)]
	if !ok {
		return fault.New("SQL_CONF_NOT_FOUND", "there is no setting named %q%s",
			fault.Shorten(name, 64), fault.Suggest(name, slices.Collect(maps.Keys(setters))))
	}
	if expected := set(s, value); expected != "" {
		return fault.New("INVALID_CONF_VALUE", "%s must be %s, not %q", name, expected, fault.Shorten(value, 64))
	}
	return nil
}

// setFlag raises the flag if the value is raisedBy.
func setFlag(flag *bool, value string, raisedBy bool) (expected string) {
	b, err := strconv.ParseBool(strings.ToLower(value))
	if err != nil {
		return "true or false"
	}
	*flag = b == raisedBy
	return ""
}

func requireTrue(value string) (expected string) {
	if strings.EqualFold(value, "true") {
		return ""
	}
	return "true"
}

func setLimit(limit *int64, value string) (expected string) {
	if value == "-1" {
		*limit = -1
		return ""
	}
	if setCount(limit, value, math.MaxInt64) != "" {
		return "a positive number, or -1 for no limit"
	}
	return ""
}

func setCount(count *int64, value string, most int64) (expected string) {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil || n < 1 || n > most {
		return "a number from 1 to " + strconv.FormatInt(most, 10)
	}
	*count = n
	return ""
}

func setZone(zone *calendar.Zone, value string) (expected string) {
	found, ok := calendar.LoadZone(value)
	expected = "a region such as Europe/Paris, an offset such as +01:00, or Local"
	if strings.EqualFold(value, "local") {
		found, ok = calendar.LocalZone()
		expected = "a region or an offset, since this machine's zone has no name"
	}
	if !ok {
		return expected
	}
	*zone = found
	return ""
}
