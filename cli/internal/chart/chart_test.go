package chart_test

import (
	"slices"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/cli/internal/chart"
	"github.com/weft/weft/frame"
)

// Oslo's clocks went from 02:00 to 03:00 on 31 March 2024.
func TestTimesAreDrawnAsTheTableShowsThem(t *testing.T) {
	for times, want := range map[string][]string{
		"(TIMESTAMP '2024-03-31 00:30:00Z'), (TIMESTAMP '2024-03-31 01:30:00Z')":                                     {"03-31 01:30", "03-31 03:30"},
		"(TIMESTAMP_NTZ '2024-03-31 03:15'), (TIMESTAMP_NTZ '2024-03-31 02:30'), (TIMESTAMP_NTZ '2024-03-31 01:30')": {"03-31 01:30", "03-31 02:30", "03-31 03:15"},
		"(DATE '2024-03-31'), (DATE '2024-04-01')":                                                                   {"03-31 00:00", "04-01 00:00"},
	} {
		df := frame.SQL("SELECT at, 1 AS y FROM VALUES "+times+" AS t(at)", frame.TimeZone("Europe/Oslo"))
		c, err := chart.Of(t.Context(), df, chart.Line)
		if err != nil {
			t.Fatal(err)
		}
		got := lo.Map(c.Places, func(at float64, _ int) string { return time.Unix(int64(at), 0).UTC().Format("01-02 15:04") })
		if !slices.Equal(got, want) {
			t.Errorf("%s are drawn at %q, want %q", times, got, want)
		}
	}
}
