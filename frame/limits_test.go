package frame_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/udf"
)

func text(s string) frame.Option { return frame.Input(strings.NewReader(s)) }

func list(n int, format string) string {
	return strings.Join(lo.Times(n, func(i int) string { return fmt.Sprintf(format, i) }), ",")
}

func TestLargeQueriesWithinTheLimits(t *testing.T) {
	wide := frame.ReadCSV("t", text(list(10_000, "c%d")+"\n"+list(10_000, "%d")))
	sqltest.Want(t, wide.Distinct().Select("c9999"), "9999")
	aliases := lo.Times(10_000, func(i int) string { return fmt.Sprintf("a%d + 1 AS a%d", i, i+1) })
	sqltest.Want(t, frame.SQL("SELECT 1 AS a0, "+strings.Join(aliases, ",")).Select("a10000"), "10001")
	sqltest.Want(t, frame.SQL("SELECT count(*) FROM range(2000) WHERE id IN ("+list(100_000, "%d0")+")"), "200")
	union := strings.Repeat("SELECT id FROM range(3) UNION ALL ", 299) + "SELECT 1"
	sqltest.Want(t, frame.SQL("SELECT count(*) FROM ("+union+") WHERE id IN ("+list(5000, "%d1")+")"), "300")
	joins := lo.Times(300, func(i int) string { return fmt.Sprintf("LEFT JOIN range(3) t%d ON t%[1]d.id = t%d.id", i+1, i) })
	sqltest.Want(t, frame.SQL("SELECT sum(t300.id) FROM range(3) t0 "+strings.Join(joins, " ")), "3")
}

func TestLargeValuesAreLimitedTogether(t *testing.T) {
	if testing.Short() {
		t.Skip("makes gigabytes")
	}
	df := frame.SQL("SELECT " + list(12, "ascii(space(250000000 + id + %d))") + " FROM range(1)")
	if _, err := df.Collect(t.Context(), frame.MemoryLimit(1<<30)); err == nil || !strings.Contains(err.Error(), "together make") {
		t.Errorf("gives %v", err)
	}
}

// Each lambda's results are done with before the next are made. Together they would pass the limit.
func TestLargeValuesAreNotHeldOnceRead(t *testing.T) {
	if testing.Short() {
		t.Skip("makes gigabytes")
	}
	sum := links(150, "array_max(transform(a, x -> x + #)) + size(transform(a, x -> x * 2 + 1 - #))", " + ")
	sqltest.Want(t, frame.SQL("SELECT "+sum+" FROM (SELECT sequence(id, 2000000) AS a FROM range(1))"), "600011325")
	constants := links(6, "ascii(upper(repeat('x', 200000000 + #)))", " + ")
	sqltest.Want(t, frame.SQL("SELECT sum(id + "+constants+") FROM range(10000)"), "55275000")
}

func TestASlowPatternMayFinish(t *testing.T) {
	sqltest.Want(t, frame.SQL(`SELECT repeat('ab ', 2500) || '\nbar foo' RLIKE '(?=.*foo)(?=.*bar)'`), "true")
}

func liveBytes() int64 {
	runtime.GC()
	runtime.GC() // the second empties the pools of free buffers
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestFileToFileKeepsToTheLimit(t *testing.T) {
	const limit, rows = 8 << 20, 300_000 // the table is about three times the limit
	for _, extension := range []string{".parquet", ".csv", ".jsonl"} {
		in, out := filepath.Join(t.TempDir(), "in"+extension), filepath.Join(t.TempDir(), "out"+extension)
		must(t, frame.SQL(fmt.Sprintf("SELECT id, lpad(string(id), 64, '-') AS s FROM range(%d)", rows)).Write(t.Context(), in))
		var grown []int64
		before := liveBytes()
		probe := udf.Func2("probe", func(id int64, s string) string {
			if id%(rows/5) == rows/10 {
				grown = append(grown, liveBytes()-before)
			}
			return strings.Clone(s)
		})
		df := frame.Read(in).Filter(expr.Parse("id % 10 <> 1")).WithColumn(udf.Apply(probe, "id", "s").As("s"))
		must(t, df.Write(t.Context(), out, frame.MemoryLimit(limit), frame.Workers(1)))
		if len(grown) != 5 || slices.Max(grown) > limit {
			t.Errorf("%s: the heap grew by %v", extension, grown)
		}
	}
}
