package iceberg_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/samber/lo"

	"github.com/weft/weft/connect/iceberg"
	"github.com/weft/weft/connect/internal/laketest"
	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/source"
	"github.com/weft/weft/source/parquet"
	"github.com/weft/weft/sourcetest"
	"github.com/weft/weft/udf"
)

// everyType has values on both sides of zero and of 1970, and a row of NULLs.
const everyType = `SELECT id, int(n) AS i, n * 1000000007 AS big, float(n / 4) AS f, IF(n = 5, double('NaN'), n / 3) AS x, n > 0 AS yes,
	CAST(n * 1.25 AS decimal(7,2)) AS price, CAST(n * 1000000000000000000000.5 AS decimal(30,4)) AS wide,
	substr(repeat('é/ ' || n, 40), 1 + abs(n) % 3, n * n) AS s, CAST(string(n) AS binary) AS bytes, date_add(DATE '1970-01-01', int(n * 20)) AS day,
	timestamp_micros(n * 40000000001) AS ts, CAST(timestamp_micros(n * 1000000001) AS timestamp_ntz) AS ` + "`local time`" + `,
	array(n, NULL) AS list, map('k', n) AS map, IF(n = 2, NULL, named_struct('a', n, 'b', array(string(n)))) AS point
	FROM (SELECT id, nullif(id - 12, 7) AS n FROM range(25))`

var partitionings = [][]string{
	nil, {"yes", "truncate(2, s)"}, {"year(day)", "months(ts)"}, {"day(ts)"}, {"hour(local time)"}, {"bucket(3, big)", "bucket(2, s)"},
	{"truncate(10, i)", "bucket(2, price)"}, {"price", "ts", "day", "bytes", "local time"}, {"truncate(500, price)", "bucket(2, day)"}, {"x", "s"},
}

func TestEveryTypeAndPartitioning(t *testing.T) {
	for _, partitions := range partitionings {
		t.Run(fmt.Sprint(partitions), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			write(t, everyType, iceberg.Create(dir, iceberg.PartitionBy(partitions...)))
			laketest.Same(t, frame.Read(dir), frame.SQL(everyType), onCluster())
			const conditions = `SELECT * FROM t WHERE ts < '1969-12-30' UNION ALL SELECT * FROM t WHERE big = 3000000021 UNION ALL SELECT * FROM t WHERE x > 9
				UNION ALL SELECT * FROM t WHERE day IS NULL UNION ALL SELECT * FROM t WHERE price = -2.5 UNION ALL SELECT * FROM t WHERE s = '' UNION ALL SELECT * FROM t WHERE day = '1969-12-12'`
			laketest.Same(t, query(frame.Read(dir), conditions), query(frame.SQL(everyType), conditions))
			write(t, "SELECT * FROM ("+everyType+") WHERE id % 2 = 0", iceberg.Overwrite(dir, expr.Parse("id % 2 = 0")))
			laketest.Same(t, frame.Read(dir), frame.SQL(everyType))
		})
	}
}

func TestTheContracts(t *testing.T) {
	dir := t.TempDir()
	rows := lo.Must(frame.SQL("SELECT id, string(id) AS s FROM range(9000)").Collect(t.Context()))
	if err := sourcetest.Sink(t.Context(), rows, iceberg.Append(dir), iceberg.Open(dir, source.Version{})); err != nil {
		t.Error(err)
	}
	dir = t.TempDir()
	write(t, everyType, iceberg.Create(dir, iceberg.PartitionBy("year(ts)")))
	if err := sourcetest.Source(t.Context(), iceberg.Open(dir, source.Version{})); err != nil {
		t.Error(err)
	}
}

func TestFilesAndManifestsAreSkipped(t *testing.T) {
	dir := t.TempDir()
	rows := func(day string) string {
		return fmt.Sprintf("SELECT id, id %% 4 AS k, TIMESTAMP '%s 12:00:00' AS ts FROM range(40)", day)
	}
	write(t, rows("2024-01-01"), iceberg.Create(dir, iceberg.PartitionBy("day(ts)", "bucket(8, k)")))
	old := lo.Must(filepath.Glob(filepath.Join(dir, "metadata", "*-m*.avro")))
	write(t, rows("2024-01-02"), iceberg.Append(dir))
	lo.Must0(os.Remove(old[0]))
	lo.Must0(os.RemoveAll(filepath.Join(dir, "data", "ts_day=2024-01-02", "k_bucket_8=3"))) // where k is 3
	check(t, query(frame.Read(dir), "SELECT sum(id) FROM t WHERE ts >= '2024-01-02' AND k = 2"), "200")
	check(t, query(frame.Read(dir), "SELECT id FROM t WHERE ts >= '2024-01-02' AND id < 2"), "0 | 1")
	check(t, query(frame.Read(dir), "SELECT count(*) FROM t"), "80")
	check(t, query(frame.Read(dir), "SELECT id FROM t WHERE ts >= '2024-01-02'"), "error: k_bucket_8=3")
	check(t, frame.Read(dir), "error: .avro")
}

func TestColumnsMeetTheTables(t *testing.T) {
	h := newHandmade(t, 2, `1 id int ,"required":true; 2 x double; 3 ts timestamptz; 4 u uuid; 5 at time; `+
		`6 s {"type":"struct","fields":[{"id":7,"name":"a","required":true,"type":"long"},{"id":8,"name":"b","required":false,"type":"string"}]}`, "")
	write(t, `SELECT named_struct('B', 'b', 'a', 1) AS s, 1.5 AS X, 1L AS id, CAST('00010203-0405-0607-0809-0a0b0c0d0e0f' AS uuid) AS u,
		CAST('01:02:03.123456789' AS time(9)) AS at`, iceberg.Append(h.dir))
	type row struct {
		ID int8
		TS time.Time
	}
	lo.Must0(frame.FromStructs([]row{{2, time.Unix(-1, 999).UTC()}}).WriteSink(t.Context(), iceberg.Append(h.dir)))
	const want = "1,1.5,,00010203-0405-0607-0809-0a0b0c0d0e0f,01:02:03.123456,1,b | 2,,-1000000,,,,"
	rows, before := query(h.read(), "SELECT id, x, unix_micros(ts), u, at, s.* FROM t"), filesIn(h.dir)
	check(t, rows, want)
	for sql, failure := range map[string]string{
		"SELECT 1.0D AS x": "requires a value",
		"SELECT 1 AS id, named_struct('b', 'b') AS s":        "requires a value",
		"SELECT 1 AS id, named_struct('c', 1) AS s":          "no field s.c",
		"SELECT 1 AS id, 2 AS other":                         `"other" is not in the table`,
		"SELECT '1' AS id":                                   "cast it",
		"SELECT 1.5 AS id":                                   "cast it",
		"SELECT id * 10000000 AS id FROM range(1000)":        "OVERFLOW",
		"SELECT nullif(id, 299999) AS id FROM range(300000)": "requires a value",
	} {
		refused(t, sql, iceberg.Append(h.dir), failure)
	}
	refused(t, "SELECT 1 AS id", iceberg.Append(h.dir, iceberg.PartitionBy("id")), "partitioned by [], and not by [identity(id)]")
	refused(t, "SELECT 1 AS id", iceberg.Append(h.dir, iceberg.Compression("rar")), "rar")
	refused(t, "SELECT 1 AS id", iceberg.Overwrite(h.dir, expr.Parse("id = 2")), "not true of all the new rows")
	refused(t, "SELECT 1 AS id", iceberg.Overwrite(h.dir, expr.Parse("nope = 2")), "nope")
	refused(t, "SELECT 1 AS id", iceberg.Overwrite(h.dir, expr.Expr{}), "condition")
	if err := frame.SQL("SELECT 1 AS id").WriteSink(t.Context(), iceberg.Create(h.dir)); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating it again: %v", err)
	}
	if after := filesIn(h.dir); !slices.Equal(before, after) {
		t.Errorf("failed writes left %v of %v", after, before)
	}
}

func TestNewTables(t *testing.T) {
	dir := t.TempDir()
	refused(t, "SELECT INTERVAL 1 DAY AS i", iceberg.Create(dir), "no type for interval day")
	refused(t, "SELECT 1 AS a, 2 AS a", iceberg.Create(dir), "two columns")
	refused(t, "SELECT 1 AS a", iceberg.Create(dir, iceberg.PartitionBy("day(a)")), "of the type int")
	refused(t, "SELECT 1 AS a", iceberg.Create(dir, iceberg.PartitionBy("bucket(0, a)")), "can't partition")
	refused(t, "SELECT 1 AS a", iceberg.Create(dir, iceberg.PartitionBy("b")), "must be a column")
	refused(t, "SELECT 1 / (id - 5) AS a FROM range(9)", iceberg.Create(dir), "DIVIDE_BY_ZERO")
	if left := filesIn(dir); left != nil {
		t.Errorf("failed writes left %v", left)
	}
	unseen := func() { check(t, frame.Read(dir), "error: no such table") }
	write(t, "SELECT 1 AS a WHERE false", meanwhile(iceberg.Create(dir), unseen))
	check(t, query(frame.Read(dir), "SELECT count(a) FROM t"), "0")
	refused(t, "SELECT 1 AS a", iceberg.Create(filepath.Dir(dir)), "choose an empty one")

	dir = t.TempDir()
	const variants = `SELECT array(parse_json('{"a": 1}')) AS v`
	refused(t, variants, iceberg.Create(dir, iceberg.Properties(map[string]string{"format-version": "2"})), "needs format-version 3")
	write(t, variants, iceberg.Create(dir))
	check(t, query(frame.Read(dir), "SELECT variant_get(v[0], '$.a', 'int') FROM t"), "1")
	dir = t.TempDir()
	write(t, `SELECT parse_json('{"a": 1}') AS v`, iceberg.Create(dir, iceberg.Properties(map[string]string{"format-version": "3"})))
	check(t, query(frame.Read(dir), "SELECT variant_get(v, '$.a', 'int') FROM t"), "1")
}

func TestOpenFilesKeepToTheMemoryLimit(t *testing.T) {
	const limit, rows = 32 << 20, 80_000
	for _, c := range []struct {
		key   string
		disk  int64
		files string
	}{
		{"0", 1, "= 1"},
		{"id DIV 8000", 1, "= 10"},
		{"id % 20", 0, "= 20"},
		{"id % 20", 30 << 20, "BETWEEN 21 AND 80"},
		{"id % 20", 1, "> 80"},
	} {
		dir, before := t.TempDir(), testenv.LiveBytes()
		var most int64
		watched := udf.Func1("watched", func(id int64) int64 {
			if id%20_000 == 19_999 {
				most = max(most, testenv.LiveBytes()-before)
			}
			return id
		})
		df := frame.SQL(fmt.Sprintf("SELECT watched(id) AS id, %s AS k, space(1000) || id AS s FROM range(%d)", c.key, rows), frame.Functions(watched))
		to := iceberg.Create(dir, iceberg.PartitionBy("k"), iceberg.Compression("snappy"))
		lo.Must0(df.WriteSink(t.Context(), to, frame.MemoryLimit(limit), frame.Workers(1), frame.SpillTo(t.TempDir(), c.disk)))
		if most > limit {
			t.Errorf("%v: the write holds %d MiB", c, most>>20)
		}
		check(t, query(frame.Read(dir), "SELECT count(DISTINCT id), count_if(s = space(1000) || id AND k = "+c.key+") FROM t"), "80000,80000")
		written := lo.Must(filepath.Glob(filepath.Join(dir, "data", "*", "*.parquet")))
		check(t, frame.SQL(fmt.Sprint("SELECT ", len(written), " ", c.files)), "true")
	}
}

// The limit leaves room for two files, and the others' rows pass through the spill file.
func TestSpooledFilesAreLikeOthers(t *testing.T) {
	const rows = `SELECT t.*, r.id AS turn, CAST('00010203-0405-0607-0809-0a0b0c0d0e0f' AS uuid) AS u, CAST('01:02:03.123456' AS time) AS at,
		parse_json(string(r.id)) AS v FROM range(1000) r, (` + everyType + ") t ORDER BY turn, t.id"
	written := func(opts ...frame.Option) (files []string) {
		dir := t.TempDir()
		lo.Must0(frame.SQL(rows).WriteSink(t.Context(), iceberg.Create(dir, iceberg.PartitionBy("id")), opts...))
		const texts = "SELECT string(struct(*)) FROM t"
		laketest.Same(t, query(frame.Read(dir), texts), query(frame.SQL(rows), texts))
		for _, path := range lo.Must(filepath.Glob(filepath.Join(dir, "data", "*", "*.parquet"))) {
			data := lo.Must(os.ReadFile(path))
			file := lo.Must(parquet.Open(t.Context(), path, bytes.NewReader(data), int64(len(data)), parquet.ReadOptions{}))
			check(t, query(frame.FromSource(file), "SELECT collect_list(turn) = sequence(0L, 999L) FROM t"), "true")
			files = append(files, fmt.Sprint(file.IDs()))
		}
		manifest := lo.Must(filepath.Glob(filepath.Join(dir, "metadata", "*-m*.avro")))[0]
		entries := lo.Must(ice.ReadManifest(ice.NewManifestFile(3, manifest, 0, 0, 1).Build(), bytes.NewReader(lo.Must(os.ReadFile(manifest))), false))
		for _, e := range entries {
			f := e.DataFile()
			files = append(files, fmt.Sprint(f.Count(), f.ValueCounts(), f.NullValueCounts(), f.LowerBoundValues(), f.UpperBoundValues()))
		}
		return slices.Sorted(slices.Values(files))
	}
	plain, spooled := written(), written(frame.MemoryLimit(16<<20), frame.Workers(2))
	if len(plain) != 2*25 || !slices.Equal(plain, spooled) {
		t.Errorf("got %v, want %v", spooled, plain)
	}
}

func TestSpooledFilesOfManyWorkers(t *testing.T) {
	const rows = "SELECT id, id % 30 AS k, array(repeat(id, 20), NULL) AS list FROM range(100000)"
	dir, small := t.TempDir(), []frame.Option{frame.MemoryLimit(16 << 20), frame.Workers(4)}
	lo.Must0(frame.SQL(rows).WriteSink(t.Context(), iceberg.Create(dir, iceberg.PartitionBy("k")), small...))
	lo.Must0(frame.SQL(rows+" WHERE id < 50000").WriteSink(t.Context(), iceberg.Overwrite(dir, expr.Parse("id < 50000")), small...))
	const sums = "SELECT k, count(*), bit_xor(xxhash64(id, list)) FROM t GROUP BY k"
	laketest.Same(t, query(frame.Read(dir), sums), query(frame.SQL(rows), sums))

	before := filesIn(dir)
	err := frame.SQL(rows+" WHERE 1 / (id - 99999) < 1").WriteSink(t.Context(), iceberg.Append(dir), small...)
	if after := filesIn(dir); err == nil || !slices.Equal(before, after) {
		t.Errorf("a write gave %v, and left %d files of %d", err, len(after), len(before))
	}
}

func TestOverwriteInEachFormatVersion(t *testing.T) {
	for _, version := range []string{"1", "2", "3"} {
		dir := t.TempDir()
		properties := iceberg.Properties(map[string]string{"format-version": version, "write.metadata.compression-codec": "gzip"})
		write(t, "FROM VALUES ('a', 1), ('a', NULL), ('b', 2), ('b', 3), ('c', 4) AS v(k, n)", iceberg.Create(dir, properties, iceberg.PartitionBy("k")))
		write(t, "SELECT 'd' AS k, 0 AS n", iceberg.Overwrite(dir, expr.Parse("n < 3")))
		check(t, frame.Read(dir), "a, | b,3 | c,4 | d,0")
		write(t, "SELECT 'c' AS k WHERE false", iceberg.Overwrite(dir, expr.Col("k").Eq("c")))
		check(t, frame.Read(dir), "a, | b,3 | d,0")
		check(t, query(frame.Read(dir), "SELECT count(*) FROM t"), "3")
		lo.Must0(query(frame.Read(dir), "SELECT k, n + 1 AS n FROM t").WriteSink(t.Context(), iceberg.Overwrite(dir, expr.Lit(true))))
		check(t, frame.Read(dir), "a, | b,4 | d,1")
	}
}

func TestTheConditionHasTheQuerysTimeZone(t *testing.T) {
	dir := t.TempDir()
	write(t, "FROM VALUES (1, TIMESTAMP '2024-01-01 23:30:00'), (2, TIMESTAMP '2024-01-02 23:30:00') AS v(n, ts)", iceberg.Create(dir))
	day := frame.SQL("SELECT 3 AS n, TIMESTAMP '2024-01-02 12:00:00' AS ts", frame.TimeZone("Europe/Paris"))
	lo.Must0(day.WriteSink(t.Context(), iceberg.Overwrite(dir, expr.Parse("date(ts) = '2024-01-02'"))))
	check(t, query(frame.Read(dir), "SELECT n FROM t"), "2 | 3")
}

func TestFilesRollOver(t *testing.T) {
	dir := t.TempDir()
	to := iceberg.Create(dir, iceberg.Compression("none"), iceberg.Properties(map[string]string{"write.target-file-size-bytes": "1"}))
	// Under the limit, few rows can be on their way to a file when it fills.
	lo.Must0(frame.SQL("SELECT id, xxhash64(id) AS h FROM range(2200000)").WriteSink(t.Context(), to, frame.Workers(1), frame.MemoryLimit(16<<20)))
	check(t, query(frame.Read(dir), "SELECT count(h), sum(id) FROM t"), "2200000,2419998900000")
	if files := filesIn(filepath.Join(dir, "data")); len(files) < 2 {
		t.Errorf("got %v", files)
	}
}

func wantConflict(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, iceberg.ErrConflict) {
		t.Errorf("got %v, want a conflict", err)
	}
}

// checkRivalWriters takes a table that doesn't exist yet.
func checkRivalWriters(t *testing.T, path string) {
	var writers sync.WaitGroup
	for n := range 6 {
		writers.Go(func() {
			if err := frame.SQL(fmt.Sprintf("SELECT %d AS n", n)).WriteSink(t.Context(), iceberg.Append(path)); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	check(t, frame.Read(path), "0 | 1 | 2 | 3 | 4 | 5")
	checkRivalOverwrites(t, path)
}

// checkRivalOverwrites takes a table with a file for each number from 0 to 5.
func checkRivalOverwrites(t *testing.T, path string) {
	overwrite := func(rival string, to source.Destination) error {
		return frame.SQL("SELECT 10 AS n").WriteSink(t.Context(), meanwhile(iceberg.Overwrite(path, expr.Parse("n > 3")), func() { write(t, rival, to) }))
	}
	wantConflict(t, overwrite("SELECT 6 AS n", iceberg.Append(path)))
	wantConflict(t, overwrite("SELECT 5 AS n WHERE false", iceberg.Overwrite(path, expr.Parse("n = 5"))))
	check(t, frame.Read(path), "0 | 1 | 2 | 3 | 4 | 6")
	if err := overwrite("SELECT -1 AS n", iceberg.Overwrite(path, expr.Parse("n < 1"))); err != nil {
		t.Error(err)
	}
	check(t, frame.Read(path), "-1 | 1 | 10 | 2 | 3")
}

func TestRivalWriters(t *testing.T) {
	checkRivalWriters(t, t.TempDir())

	dir := t.TempDir()
	err := frame.SQL("SELECT 1 AS n").WriteSink(t.Context(), meanwhile(iceberg.Create(dir), func() { write(t, "SELECT 2 AS n", iceberg.Create(dir)) }))
	if !errors.Is(err, fs.ErrExist) {
		t.Errorf("the second to create it got %v", err)
	}
	h := &handmade{TB: t, dir: dir}
	wantConflict(t, frame.SQL("SELECT 3 AS n").WriteSink(t.Context(), meanwhile(iceberg.Append(dir), func() { h.setSchema("1 m long") })))
	check(t, frame.Read(dir), "2")
	if files := filesIn(filepath.Join(dir, "data")); len(files) != 1 {
		t.Errorf("got %v", files)
	}
}
