package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/frame"
)

// onScreen returns what a terminal would show of text that has carriage returns.
func onScreen(text string) string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		var shown []rune
		for part := range strings.SplitSeq(line, "\r") {
			over := []rune(part)
			shown = slices.Concat(over, shown[min(len(over), len(shown)):])
		}
		lines = append(lines, strings.Join(strings.Fields(string(shown)), " "))
	}
	return strings.Join(lines, "\n")
}

func TestTheBarMakesWay(t *testing.T) {
	var out strings.Builder
	c := &console{out: &out}
	check := func(want string) {
		t.Helper()
		if got := onScreen(out.String()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	c.show(frame.Progress{Elapsed: time.Millisecond})
	check("")
	c.show(frame.Progress{Elapsed: time.Second, RowsRead: 2500, RowsToRead: 10_000})
	check("1s, 2.5k rows in, 0 out 25% |█████ |")
	fmt.Fprintln(c, "note")
	check("note\n")
	c.show(frame.Progress{Elapsed: time.Minute, RowsRead: 1e6, RowsToRead: 1e6, RowsWritten: 7, Spilled: 3 << 20})
	if got := onScreen(out.String()); !strings.HasSuffix(got, "1m0s, 1M rows in, 7 out, 3.0 MiB spilled") {
		t.Errorf("got %q", got)
	}
	c.show(frame.Progress{Elapsed: time.Minute, Done: true})
	check("note\n")
}
