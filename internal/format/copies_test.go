package format_test

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

func ones(rows int) io.Reader { return strings.NewReader("n\n" + strings.Repeat("1\n", rows)) }

// besideKept returns a function that counts the rows of a new stream and of one that the session keeps, with 2 MiB of disk.
func besideKept(t *testing.T, keptRows int) func(io.Reader) string {
	session := frame.NewSession(frame.SpillTo(t.TempDir(), 2<<20), frame.View("kept", frame.Read("t.csv", frame.Input(ones(keptRows)))))
	return func(other io.Reader) string {
		both := session.SQL("SELECT sum(n) FROM (FROM kept UNION ALL FROM other)")
		result, err := sqltest.Collect(t.Context(), both, frame.View("other", frame.Read("t.csv", frame.Input(other))))
		if err != nil {
			return err.Error()
		}
		return result.String()
	}
}

func TestAFailedCopyGivesItsDiskBack(t *testing.T) {
	for _, keptRows := range []int{1, 200_000} {
		for failure, lost := range map[string]io.Reader{
			"SPILL_LIMIT": ones(2_000_000),
			"cut off":     io.MultiReader(ones(700_000), iotest.ErrReader(errors.New("cut off"))),
		} {
			sum := besideKept(t, keptRows)
			if got := sum(lost); !strings.Contains(got, failure) {
				t.Errorf("got %s, want %s", got, failure)
			}
			if got := sum(ones(600_000)); got != fmt.Sprint(keptRows+600_000) {
				t.Errorf("after %s, beside %d rows: %s", failure, keptRows, got)
			}
		}
	}
}

func TestASmallCopyKeepsNoLargeOne(t *testing.T) {
	sum := besideKept(t, 1)
	for range 2 {
		got := sum(ones(600_000))
		for try := 0; try < 100 && strings.Contains(got, "SPILL_LIMIT"); try++ { // until the collector has closed the last one
			runtime.GC()
			time.Sleep(10 * time.Millisecond)
			got = sum(ones(600_000))
		}
		if got != "600001" {
			t.Fatal(got)
		}
	}
}

func TestManyLargeCopiesInOneRun(t *testing.T) {
	const files = 20
	var views []frame.Option
	var selects []string
	for i := range files {
		text := "n,s\n" + strings.Repeat(fmt.Sprintf("%d,%s\n", i, strings.Repeat("x", 300)), 1000)
		views = append(views, frame.View(fmt.Sprint("t", i), frame.Read("t.csv", frame.Input(strings.NewReader(text)))))
		selects = append(selects, fmt.Sprint("FROM t", i))
	}
	all := frame.SQL("SELECT sum(n + length(s)) AS n FROM ("+strings.Join(selects, " UNION ALL ")+")", views...)
	for range 2 {
		sqltest.Want(t, all, "6190000")
	}
}
