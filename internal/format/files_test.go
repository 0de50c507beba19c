package format_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
)

func files(namesAndTexts ...string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for pair := range slices.Chunk(namesAndTexts, 2) {
		fsys[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return fsys
}

func TestManyFilesAreOneTable(t *testing.T) {
	in := frame.InputFS(files("d/1.csv", "id,zip,x\n1,417,\n", "d/2.csv", "ZIP;id;x;y\n00417;2.5;3;z\n", "d/empty.csv", "",
		"d/_SUCCESS", "?", "d/.hidden.csv", "?", "d/README.md", "?", "e/deep/3.csv", "id\n3\n"))
	check(t, frame.Read("d", in, frame.FileColumn("file")), "id double, zip string, x bigint, y string, file string | 1.0, 417, NULL, NULL, d/1.csv; 2.5, 00417, 3, z, d/2.csv")
	check(t, frame.Read("*/[13].csv", in), "id bigint, zip bigint, x string | 1, 417, NULL")
	check(t, frame.Read("**/3.csv", in), "id bigint | 3")
	check(t, frame.Read("d/*.jsonl", in), "error: d/*.jsonl has no json files")
	check(t, frame.Read("d/README.md", in), "error: can't tell the format")
	check(t, frame.Read("d", in, frame.FileColumn("ID")), "error: already")
	if _, err := frame.ReadCSV("missing.csv", in).Schema(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestTypesWidenAcrossParquetFiles(t *testing.T) {
	dir := t.TempDir()
	for name, sql := range map[string]string{
		"a": "SELECT 1 AS n, named_struct('x', 1) AS s, 1.5 AS d",
		"b": "SELECT named_struct('y', 'z', 'x', 2L) AS s, 5000000000 AS N, 100 AS d, true AS late",
		"c": "SELECT true AS n",
	} {
		must(t, frame.SQL(sql).WriteParquet(t.Context(), filepath.Join(dir, name+".parquet")))
	}
	both := filepath.Join(dir, "[ab].parquet")
	check(t, frame.Read(both), "n bigint, s struct<x:bigint,y:string>, d decimal(11,1), late boolean | 1, {1, null}, 1.5, NULL; 5000000000, {2, z}, 100.0, true")
	check(t, frame.Read(dir), "error: b.parquet but boolean in "+filepath.Join(dir, "c.parquet"))
	check(t, frame.Read(both, frame.Schema("s struct<y:string>, no int")), "s struct<y:string>, no int | {null}, NULL; {z}, NULL")
	check(t, frame.Read(both, frame.Schema("n int")), "error: CAST_OVERFLOW")
	check(t, frame.Read(both, frame.Schema("d int")), "error: without loss")
}

// A watchedFS notes the files that are opened.
type watchedFS struct {
	fstest.MapFS
	opened *warnings
}

func (w watchedFS) Open(name string) (fs.File, error) {
	w.opened.add(name)
	return w.MapFS.Open(name)
}

func TestPartitionFoldersArePruned(t *testing.T) {
	fsys := watchedFS{files("t/day=2024-01-01/k=007/a.csv", "n\n1\n", "t/day=2024-01-02/k=a%2Fb/a.csv", "n\n2\n",
		"t/day=2024-01-03/k=__HIVE_DEFAULT_PARTITION__/a.csv", "n\n3\n", "t/day=2024-01-04/k=x/a.csv", "n\n\"broken\n"), new(warnings)}
	df := frame.ReadCSV("t", frame.InputFS(fsys), frame.Schema("k string, n int"))
	check(t, query("SELECT * FROM t WHERE day = '2024-01-02'", df), "k string, n int, day date | a/b, 2, 2024-01-02")
	if want := "t/day=2024-01-02/k=a%2Fb/a.csv\n"; fsys.opened.text != want {
		t.Errorf("opened %q, want %q", fsys.opened.text, want)
	}
	df = frame.ReadCSV("t", frame.InputFS(fsys))
	check(t, query("SELECT * FROM t WHERE day < '2024-01-04'", df), "n bigint, day date, k string | 1, 2024-01-01, 007; 2, 2024-01-02, a/b; 3, 2024-01-03, NULL")
	check(t, df, "error: never closed")
}

func TestStreams(t *testing.T) {
	const text = "a\n1\n"
	spooled := frame.ReadCSV("in", frame.Input(iotest.OneByteReader(strings.NewReader(text))))
	check(t, spooled, "a bigint | 1")
	check(t, spooled, "a bigint | 1")
	once := frame.ReadCSV("in", frame.Input(strings.NewReader(text)), frame.Schema("a int"))
	check(t, once, "a int | 1")
	check(t, once, "error: read already")
	check(t, frame.ReadCSV("in", frame.Input(iotest.TimeoutReader(strings.NewReader(text)))), "error: in: timeout")

	for _, name := range []string{"t.parquet", "t.csv.gz", "t.tsv.zst", "t.jsonl.gz"} {
		var out bytes.Buffer
		must(t, frame.SQL("SELECT id, 'x' AS s FROM range(2)").Write(t.Context(), name, frame.Output(&out)))
		if strings.Contains(out.String()[:4], "id") {
			t.Errorf("%s is plain text", name)
		}
		check(t, frame.Read(name, frame.InputAt(bytes.NewReader(out.Bytes()), int64(out.Len()))), "id bigint, s string | 0, x; 1, x")
		check(t, frame.Read(name, frame.Input(&out)), "id bigint, s string | 0, x; 1, x")
	}
}

func TestAFileMayBeWrittenFromItself(t *testing.T) {
	path := filepath.Join(writeFiles(t, "t.csv", "a\n1\n"), "t.csv")
	df := frame.ReadCSV(path)
	must(t, query("SELECT a + 10 AS a FROM t", df).WriteCSV(t.Context(), path))
	check(t, df, "a bigint | 11")
}

func TestRejects(t *testing.T) {
	var rejected []frame.BadRow
	df := frame.ReadCSV("t.csv", frame.InputFS(files("t.csv", "a,b\r\n1,2\r\n3\r\n4,x\r\n")), frame.Schema("a int, b int"),
		frame.OnWarning(func(string) {}), frame.Rejects(func(row frame.BadRow) error { rejected = append(rejected, row); return nil }))
	check(t, df.Select("a"), "a int | 1")
	want := []frame.BadRow{
		{File: "t.csv", Line: 3, Text: "3", Reason: "the row has 1 field where 2 are expected, with ',' as the separator"},
		{File: "t.csv", Line: 4, Text: "4,x", Reason: `column "b": "x" is not of type int`},
	}
	if !slices.Equal(rejected, want) {
		t.Errorf("got %v, want %v", rejected, want)
	}
}

func TestWrittenText(t *testing.T) {
	df := frame.SQL(`SELECT '' AS e, CAST(NULL AS int) AS n, ' a"b' AS q, '=1+1' AS f, -1 AS m, array(1, 2) AS l, timestamp'2024-01-02 03:04:05.000006' AS t`)
	for _, c := range []struct {
		name, want string
		opts       []frame.Option
	}{
		{"t.csv", "e,n,q,f,m,l,t\n" + `"",," a""b",=1+1,-1,"[1, 2]",2024-01-02 03:04:05.000006+00:00`, nil},
		{"t.csv", `"";;" a""b";'=1+1;-1;[1, 2];2024-01-02 03:04:05.000006+00:00`, with(frame.Header(false), frame.Separator(';'), frame.EscapeFormulas())},
		{"t.jsonl", `{"e":"","n":null,"q":" a\"b","f":"=1+1","m":-1,"l":[1,2],"t":"2024-01-02T03:04:05.000006Z"}`, nil},
	} {
		var out strings.Builder
		must(t, df.Write(t.Context(), c.name, append(c.opts, frame.Output(&out))...))
		if out.String() != c.want+"\n" {
			t.Errorf("\n got %q\nwant %q", out.String(), c.want)
		}
	}
}

// tree lists all that lies under dir, with a file that a partitioned write names as *, and no locks.
func tree(t *testing.T, dir string) string {
	t.Helper()
	var names []string
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if before, _, isPart := strings.Cut(name, "part-"); isPart {
			names = append(names, before+"*")
		} else if err == nil && !strings.Contains(name, "_weft.") && (!e.IsDir() || strings.Contains(name, ".weft")) {
			names = append(names, name)
		}
		return err
	}))
	return strings.Join(names, " ")
}

func TestAFailedWriteLeavesEarlierOutput(t *testing.T) {
	dir := writeFiles(t, "t.csv", "earlier", "p/k=1/a.csv", "earlier")
	failing := frame.SQL("SELECT 1 AS k, 1 / (id - 50000) AS x FROM range(60000)")
	for _, err := range []error{
		failing.WriteCSV(t.Context(), filepath.Join(dir, "t.csv")),
		failing.WriteCSV(t.Context(), filepath.Join(dir, "p"), frame.PartitionBy("k"), frame.Mode(frame.ReplaceAll)),
		frame.SQL("SELECT 1").WriteCSV(t.Context(), filepath.Join(dir, "t.csv"), frame.Mode(frame.FailIfPresent)),
		frame.SQL("SELECT 1 AS k, 2").WriteCSV(t.Context(), dir, frame.PartitionBy("k"), frame.Mode(frame.ReplaceAll)),
	} {
		if got := tree(t, dir); err == nil || got != "p/k=1/a.csv t.csv" || readFile(t, filepath.Join(dir, "t.csv")) != "earlier" {
			t.Errorf("after the error %v, the folder has %s", err, got)
		}
	}
}

func TestPartitionedWriteModes(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	write := func(values string, opts ...frame.Option) error {
		return frame.SQL("SELECT * FROM VALUES "+values+" AS t(day, n)").WriteParquet(t.Context(), dir, append(opts, frame.PartitionBy("day"))...)
	}
	holds := func(rows string) { t.Helper(); check(t, frame.Read(dir), "n int, day int | "+rows) }
	must(t, write("(1, 10), (2, 20), (1, 11)"))
	if err := write("(3, 30)"); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a second write gave %v", err)
	}
	holds("10, 1; 11, 1; 20, 2")
	must(t, write("(2, 21), (3, 30)", frame.Mode(frame.Append)))
	holds("10, 1; 11, 1; 20, 2; 21, 2; 30, 3")
	must(t, write("(2, 22), (4, 40)", frame.Mode(frame.ReplacePartitions)))
	holds("10, 1; 11, 1; 22, 2; 30, 3; 40, 4")
	if err := frame.SQL("SELECT 1 AS day, 2 AS hour, 3").WriteParquet(t.Context(), dir, frame.PartitionBy("day", "hour"), frame.Mode(frame.Append)); err == nil {
		t.Error("a write with other partitions was appended")
	}
	must(t, write("(5, 50)", frame.Mode(frame.ReplaceAll)))
	if got := tree(t, filepath.Dir(dir)); got != "out/day=5/*" {
		t.Errorf("left %s", got)
	}
	must(t, os.WriteFile(filepath.Join(dir, "_UNFINISHED"), nil, 0o666))
	check(t, frame.Read(dir), "error: cut short")
}

func TestPartitionValuesStayText(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	df := frame.SQL("SELECT * FROM VALUES (1, '../../x'), (2, ''), (3, NULL), (4, 'a=b%41 é.'), (5, '__HIVE_DEFAULT_PARTITION__'), (6, 'NA') AS t(n, _k)")
	must(t, df.WriteJSONL(t.Context(), dir, frame.PartitionBy("_k"), frame.Compression("gzip")))
	check(t, frame.Read(dir).Sort("n"), "n bigint, _k string | 1, ../../x; 2, ; 3, NULL; 4, a=b%41 é.; 5, __HIVE_DEFAULT_PARTITION__; 6, NA")
}

func TestPartitionsAreReplacedHoweverTheyAreEscaped(t *testing.T) {
	dir := writeFiles(t, "City=S%C3%A3o%20Paulo/day=1/t.csv", "n\n1\n", "City=S%C3%A3o%20Paulo/day=2/t.csv", "n\n2\n", "City=Lima/day=1/t.csv", "n\n3\n")
	again := frame.SQL("SELECT 10 AS n, 'São Paulo' AS city, 1 AS day")
	must(t, again.WriteCSV(t.Context(), dir, frame.PartitionBy("city", "day"), frame.Mode(frame.ReplacePartitions)))
	check(t, frame.Read(dir).Sort("n"), "n bigint, City string, day int | 2, São Paulo, 2; 3, Lima, 1; 10, São Paulo, 1")
}

func TestPartitionValuesKeepTheirSpelling(t *testing.T) {
	for values, want := range map[string]string{
		"1.1 1.10": "string | 1.1; 1.10", "-0 1e3": "string | -0; 1e3", "007 7": "string | 007; 7", "no yes": "string | no; yes",
		"0.5 1.5": "double | 0.5; 1.5", "-1 2": "bigint | -1; 2", "false true": "boolean | false; true",
	} {
		a, b, _ := strings.Cut(values, " ")
		check(t, frame.Read(writeFiles(t, "k="+a+"/t.csv", "n\n1\n", "k="+b+"/t.csv", "n\n2\n")).Select("k"), "k "+want)
	}
}

func TestPartitionedWriteKeepsToTheMemoryLimit(t *testing.T) {
	for _, c := range []struct{ rows, width, folders, files int }{{200_000, 10, 40, 40}, {2400, 10_000, 2, 4}} {
		dir := filepath.Join(t.TempDir(), "out")
		df := frame.SQL(fmt.Sprintf("SELECT id, array(repeat('x', %d) || id) AS a, id %% %d AS k FROM range(%d)", c.width, c.folders, c.rows))
		var peak int64
		options := []frame.Option{frame.PartitionBy("k"), frame.MemoryLimit(4 << 20), frame.OnProgress(func(p frame.Progress) { peak = p.PeakMemory })}
		err := df.WriteParquet(t.Context(), dir, append(options, frame.SpillTo(t.TempDir(), 1<<20))...)
		if err == nil || !strings.Contains(err.Error(), "SPILL_LIMIT") {
			t.Fatalf("with no room on disk it gave %v", err)
		}
		must(t, df.WriteParquet(t.Context(), dir, options...))
		if files := lo.Must(filepath.Glob(filepath.Join(dir, "k=*", "*"))); len(files) != c.files || peak > 2<<20 {
			t.Errorf("%d folders have %d files, and took %d KiB", c.folders, len(files), peak>>10)
		}
		inOrder := fmt.Sprintf(`SELECT count_if(id = place * %d + k AND a[0] = repeat('x', %d) || id) AS n
			FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY 0) - 1 AS place FROM t)`, c.folders, c.width)
		check(t, query(inOrder, frame.Read(dir)), fmt.Sprint("n bigint | ", c.rows))
	}
}

func TestWideRowsInManyPartitions(t *testing.T) {
	columns := lo.Times(100, func(i int) string { return fmt.Sprintf("nullif(string(id + %d), '500') AS c%[1]d", i) })
	df := frame.SQL("SELECT id, " + strings.Join(columns, ", ") + ", nullif(id % 60, 7) AS k FROM range(1200)")
	dir := filepath.Join(t.TempDir(), "out")
	must(t, df.WriteParquet(t.Context(), dir, frame.PartitionBy("k"), frame.MemoryLimit(4<<20)))
	const inOrder = `SELECT count_if(id = place * 60 + nvl(k, 7) AND c99 <=> nullif(string(id + 99), '500')) AS n
		FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY 0) - 1 AS place FROM t)`
	check(t, query(inOrder, frame.Read(dir)), "n bigint | 1200")
}
