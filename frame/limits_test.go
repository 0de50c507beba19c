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

func TestRefusalsAreShortAndNameTheLimit(t *testing.T) {
	const deep = 200_000
	value := func(expression string) *frame.DataFrame { return frame.SQL("SELECT " + expression) }
	for i, c := range []struct {
		df    *frame.DataFrame
		limit string
	}{
		{value(strings.Repeat("(", deep) + "1" + strings.Repeat(")", deep)), "1000 deep"},
		{value(strings.Repeat("NOT ", deep) + "true"), "1000 deep"},
		{frame.ReadJSONL("t", text(`{"a":`+strings.Repeat("[", deep)+strings.Repeat("]", deep)+"}")), "500 levels"},
		{value("parse_json(repeat('[', 200000))"), "500 levels"},
		{frame.ReadCSV("t", text(list(100_001, "c%d"))), "100000 columns"},
		{value("repeat('abcd', 2000000000)"), "268435456"},
		{value("sequence(1, 20000000000)"), "16777216"},
		{value("array_repeat(1, 2000000000)"), "16777216"},
		{value("array_repeat(sequence(1, 1000), 1000000)"), "16777216"},
		{value("array_repeat(named_struct('a', array(space(100000))), 100000)"), "268435456"},
		{value("transform(sequence(1, 100000), x -> space(100000))"), "1073741824"},
		{value("transform(sequence(1, 100000), x -> sequence(1, 10000))"), "67108864"},
	} {
		if _, err := c.df.Collect(t.Context()); err == nil || !strings.Contains(err.Error(), c.limit) || len(err.Error()) > 500 {
			t.Errorf("case %d gives %.600v", i, err)
		}
	}
}

func TestLargeQueriesWithinTheLimits(t *testing.T) {
	wide := frame.ReadCSV("t", text(list(10_000, "c%d")+"\n"+list(10_000, "%d")))
	sqltest.Want(t, wide.Distinct().Select("c9999"), "9999")
	sqltest.Want(t, frame.SQL("SELECT count(*) FROM range(2000) WHERE id IN ("+list(100_000, "%d0")+")"), "200")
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
