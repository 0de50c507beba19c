package summary_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/cli/internal/screen"
	"github.com/weft/weft/cli/internal/summary"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

var _ = types.Define("address", netip.Addr.AsSlice, func(b []byte) (netip.Addr, error) {
	address, _ := netip.AddrFromSlice(b)
	return address, nil
})

func summarise(t *testing.T, query string) []summary.Column { return summariseIn(t, "UTC", query) }

func summariseIn(t *testing.T, zone, query string) []summary.Column {
	t.Helper()
	df := frame.SQL(query, frame.TimeZone(zone), frame.Functions(udf.TryFunc1("address", netip.ParseAddr)))
	columns, err := summary.Of(t.Context(), frame.NewSession(frame.View("v", df), frame.TimeZone(zone)), "v")
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return columns
}

func TestEveryType(t *testing.T) {
	const twelve = "[1 0 0 0 0 0 0 0 0 0 0 1]"
	// Each gives NULLs, distinct values, the range, the histogram and the top values.
	for values, want := range map[string]string{
		"3Y, 1Y, 1Y, NULL":                          "1 2 1..3 [2 0 1] []",
		"9223372036854775807, 9223372036854775806":  "0 2 9223372036854775806..9223372036854775807 [2] []",
		"9223372036854775807, -9223372036854775808": "0 2 -9223372036854775808..9223372036854775807 " + twelve + " []",
		"1.10, 2.20":                                  "0 2 1.10..2.20 " + twelve + " []",
		"1.7976931348623157e308, -1.5e308":            "0 2 -1.5E308..1.7976931348623157E308 " + twelve + " []",
		"0.0D, -0.0D, 4.9e-324":                       "0 2 0.0..4.9E-324 [3] []",
		"double('nan'), double('nan'), double('inf')": "0 2 .. [] [{NaN 2} {Infinity 1}]",
		"float('-inf'), 0.1F, NULL":                   "1 2 0.1..0.1 [1] [{-Infinity 1}]",
		"NULL, NULL":                                  "2 0 .. [] []",
		"int(NULL)":                                   "1 0 .. [] []",
		"true, false, true":                           "0 2 false..true [] [{true 2} {false 1}]",
		"'g', 'b', '', 'g', 'c', 'd', 'e', NULL":      "1 6 ..g [] [{g 2} { 1} {b 1} {c 1} {d 1}]",
		"x'FF', x'00'":                                "0 2 00..FF [] [{00 1} {FF 1}]",
		"date'2024-02-28', date'2024-03-01'":          "0 2 2024-02-28..2024-03-01 [1 0 1] []",
		"timestamp_ntz'9999-01-01', timestamp_ntz'9999-01-01 00:00:00.000001'": "0 2 9999-01-01 00:00:00..9999-01-01 00:00:00.000001 [2] []",
		"timestamp_micros(0), timestamp_micros(1)":                             "0 2 1970-01-01 00:00:00..1970-01-01 00:00:00.000001 [1 1] []",
		"INTERVAL 1 DAY, INTERVAL 2 DAY":                                       "0 2 INTERVAL '1' DAY..INTERVAL '2' DAY " + twelve + " []",
		"INTERVAL 1 MONTH, INTERVAL 2 MONTH":                                   "0 2 INTERVAL '1' MONTH..INTERVAL '2' MONTH " + twelve + " []",
		"array('a, b'), array('a', 'b'), array('a', 'b'), NULL":                "1 2 length 1..length 2 [1 2] []",
		"array(timestamp_micros(1)), array(timestamp_micros(2))":               "0 2 length 1..length 1 [2] []",
		"map(array(1), INTERVAL 1 DAY), map()":                                 "0 2 length 0..length 1 [1 1] []",
		`parse_json('1'), parse_json('"1"')`:                                   `0 2 .. [] [{"1" 1} {1 1}]`,
		"address('10.0.0.1'), address('9.0.0.1')":                              "0 2 9.0.0.1..10.0.0.1 [] [{10.0.0.1 1} {9.0.0.1 1}]",
		"array(address('::1')), NULL":                                          "1 1 length 1..length 1 [1] []",
	} {
		c := summarise(t, "SELECT explode(array("+values+"))")[0]
		if got := fmt.Sprintf("%d %d %s..%s %v %v", c.Nulls, c.Distinct, lo.FromPtr(c.Min), lo.FromPtr(c.Max), c.Histogram, c.Top); got != want {
			t.Errorf("%s:\n got %s\nwant %s", values, got, want)
		}
	}
}

func TestCloseTimesStayApart(t *testing.T) {
	for _, values := range []string{
		"timestamp_nanos(1), timestamp_nanos(2)",
		"timestamp_ntz'2024-01-01 00:00:00.000000001', timestamp_ntz'2024-01-01'",
		"timestamp_ntz'2024-03-10 02:30:00', timestamp_ntz'2024-03-10 03:30:00'", // the zone skips the first
		"timestamp_ntz'2024-03-10 02:45:00', timestamp_ntz'2024-03-10 03:00:00'",
		"timestamp'2024-11-03 05:30:00.000000001Z', timestamp'2024-11-03 06:30:00.000000001Z'", // and prints these alike
	} {
		if c := summariseIn(t, "America/New_York", "SELECT explode(array("+values+"))")[0]; c.Distinct != 2 || lo.Sum(c.Histogram) != 2 {
			t.Errorf("%s: %d distinct values in the bins %v, want 2", values, c.Distinct, c.Histogram)
		}
	}
}

func TestEvenNumbersGiveEvenBins(t *testing.T) {
	for _, n := range []int{7, 24, 60, 100, 3000} {
		if bins := summarise(t, fmt.Sprintf("FROM range(%d)", n))[0].Histogram; len(lo.Uniq(bins)) != 1 || lo.Sum(bins) != int64(n) {
			t.Errorf("%d numbers give %v", n, bins)
		}
	}
}

func TestPrint(t *testing.T) {
	columns := summarise(t, "SELECT id AS `*`, ' \\u001b' AS `*`, if(id = 0, NULL, named_struct('a', 'name number ' || id, 'A', id % 2)) AS `名.x` FROM range(8)")
	for width, want := range map[int]string{
		screen.Unlimited: `column  type    nulls  distinct  min            max            histogram or top values
*       bigint      0         8  0              7              ████████
*       string      0         1  " \x1b"        " \x1b"        " \x1b" (8)
名.x    struct      1         7
名.x.a  string      1         7  name number 1  name number 7  all different
名.x.A  bigint      1         2  0              1              ▆█
8 rows
`,
		49: `column  type    nulls  distinct  min      max
*       bigint      0         8  0        7
    ████████
*       string      0         1  " \x1b"  " \x1b"
    " \x1b" (8)
名.x    struct      1         7
名.x.a  string      1         7  name n…  name n…
    all different
名.x.A  bigint      1         2  0        1
    ▆█
8 rows
`,
	} {
		var got strings.Builder
		if err := summary.Print(&got, columns, width); err != nil || got.String() != want {
			t.Errorf("got %v\n%swant\n%s", err, &got, want)
		}
	}
}
