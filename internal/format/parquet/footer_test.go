package parquet_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	goarrow "github.com/apache/arrow-go/v18/arrow"
	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/format/parquet"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/internal/testenv"
)

func encode(t *testing.T, df *frame.DataFrame) []byte {
	t.Helper()
	var out bytes.Buffer
	check(t, df.WriteParquet(t.Context(), "", frame.Output(&out)))
	return out.Bytes()
}

func TestFootersAreDecodedAsTheLibraryDoes(t *testing.T) {
	check(t, parquet.CheckDecoders(encode(t, events(0, 3000))))
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "data", "parquet"), "*.parquet"))
	if len(paths) == 0 {
		t.Fatal("there are no files", err)
	}
	for _, path := range paths {
		if err := parquet.CheckDecoders(readFile(t, path)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestFootersAreEncodedAsTheLibraryDoes(t *testing.T) {
	for _, df := range []*frame.DataFrame{events(0, 3000), events(0, 0), frame.SQL("SELECT double('NaN') AS unbounded, 1 AS bounded")} {
		check(t, parquet.CheckEncoder(encode(t, df)))
	}
}

func TestShortcutsWithMissingAndCutStatistics(t *testing.T) {
	folder, r := t.TempDir(), rand.New(rand.NewPCG(3, 4))
	for i := range 12 {
		data, err := parquet.Blur(encode(t, events(i*700, (i+1)*700)), r)
		check(t, err)
		check(t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%02d.parquet", i)), data, 0o600))
	}
	checkShortcuts(t, folder, 8400, 150)
	checkShortcuts(t, filepath.Join(folder, "00.parquet"), 700, 60)
}

func TestStatisticsThatWritersGotWrongAreIgnored(t *testing.T) {
	category := arrowSchema(t, goarrow.Field{Name: "v", Type: &goarrow.DictionaryType{IndexType: goarrow.PrimitiveTypes.Int8, ValueType: goarrow.BinaryTypes.String}})
	for _, c := range []struct {
		createdBy, typ string
		isBelieved     bool
	}{
		{"parquet-cpp version 1.5.1-SNAPSHOT", "decimal(20, 0)", false},
		{"parquet-cpp version 1.5.1-SNAPSHOT", "string", false},
		{"parquet-cpp-arrow version 11.0.0", "string", false},
		{"Arrow2 - Native Rust implementation of Arrow", "string", false},
		{"parquet-cpp-arrow version 12.0.0", "string", true},
	} {
		data, err := parquet.Misdescribe(encode(t, frame.SQL("SELECT v::"+c.typ+" AS v FROM VALUES (1), (NULL), (2) t(v)")))
		check(t, err)
		data, err = parquet.Relabel(data, c.createdBy, []string{"ARROW:schema", category}[:lo.Ternary(c.typ == "string", 2, 0)]...)
		check(t, err)
		path := filepath.Join(t.TempDir(), "t.parquet")
		check(t, os.WriteFile(path, data, 0o600))
		const query = "SELECT count(v), max(v), (SELECT count(*) FROM t WHERE v = '2'), (SELECT count(*) FROM t WHERE v IS NULL) FROM t"
		sqltest.Want(t, frame.SQL(query, frame.View("t", frame.ReadParquet(path))), lo.Ternary(c.isBelieved, "3, 1, 0, 0", "2, 2, 1, 1"))
	}
}

// Files of three kinds take turns. One has nanoseconds, and so another type, under the same stored schema.
func TestATableOfManyFilesKeepsFewFooters(t *testing.T) {
	const files, columns = 600, 100
	padding := strings.Join(lo.Times(columns, func(i int) string { return fmt.Sprint("id AS c", i) }), ", ")
	folder := t.TempDir()
	for kind, time := range []string{"00", "00.000000001", "01"} {
		data := encode(t, frame.SQL(fmt.Sprintf("SELECT id + %d AS k, TIMESTAMP '2026-01-01 00:00:%s' AS ts, %s FROM range(2)", 10*kind, time, padding)))
		for i := kind; i < files; i += 3 {
			check(t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%03d.parquet", i)), data, 0o600))
		}
	}
	for _, df := range []*frame.DataFrame{frame.ReadParquet(folder), frame.ReadParquet(folder, frame.Schema("k bigint, ts timestamp"))} {
		before := testenv.LiveBytes()
		for query, want := range map[string]string{
			"SELECT count(*), min(k), max(k) FROM t":                "1200, 0, 21",
			"SELECT sum(k), count(DISTINCT ts) FROM t WHERE k < 20": "4400, 2",
			"SELECT k FROM t ORDER BY ts DESC, k DESC LIMIT 1":      "21",
		} {
			sqltest.Want(t, frame.SQL(query, frame.View("t", df)), want)
		}
		if held := testenv.LiveBytes() - before; held > 20<<20 { // all the footers come to over 50 MiB
			t.Errorf("the frame holds %d MiB", held>>20)
		}
		runtime.KeepAlive(df)
	}
}
