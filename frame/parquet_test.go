package frame_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
)

func TestParquetStatisticsSkipRowGroups(t *testing.T) {
	folder := t.TempDir()
	for name, query := range map[string]string{
		"a": "SELECT id, 1D AS x FROM range(0, 10)",
		"b": "SELECT id, IF(id = 15, double('NaN'), 1D) AS x FROM range(10, 20)",
		"c": "SELECT id, double(NULL) AS x FROM range(20, 30)",
	} {
		if err := frame.SQL(query).WriteParquet(t.Context(), filepath.Join(folder, name+".parquet")); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		filter  string
		rows    int
		skipped string
	}{
		{"id = 12", 1, "skipped=2"},
		{"x > 2", 1, "skipped=2"},
		{"x IS NULL", 10, "skipped=2"},
		{"x IS NOT NULL", 20, "skipped=1"},
	} {
		df := frame.SQL("SELECT id FROM t WHERE "+c.filter, frame.View("t", frame.ReadParquet(folder)))
		if table, err := df.Collect(t.Context()); err != nil || table.NumRows() != c.rows {
			t.Errorf("%s: got %v, %v", c.filter, table, err)
		}
		if text, err := df.ExplainAnalyze(t.Context()); err != nil || !strings.Contains(text, c.skipped) {
			t.Errorf("%s: got %s, %v", c.filter, text, err)
		}
	}
}

func TestParquetKeepsNamesThatDifferInCase(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	if err := frame.SQL("SELECT 1 AS a, 'x' AS A").WriteParquet(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	rows, err := frame.ToStructs[[]any](t.Context(), frame.ReadParquet(path))
	if err != nil || len(rows[0]) != 2 || rows[0][0] != int32(1) || rows[0][1] != "x" {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestParquetFileThatIsReplacedBetweenRuns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	df := frame.ReadParquet(path)
	for _, value := range []string{"'first'", "'a second, longer value'"} {
		if err := frame.SQL("SELECT "+value+" AS s").WriteParquet(t.Context(), path); err != nil {
			t.Fatal(err)
		}
		rows, err := frame.ToStructs[string](t.Context(), df)
		if err == nil && "'"+rows[0]+"'" != value || err != nil && !strings.Contains(err.Error(), "changed") {
			t.Errorf("got %v, %v", rows, err)
		}
	}
}
