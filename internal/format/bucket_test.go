package format_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/cluster/inprocess"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/parallel"
	"github.com/weft/weft/source"
	"github.com/weft/weft/sourcetest"
	"github.com/weft/weft/udf"
)

func TestStoreInMemory(t *testing.T) {
	if err := sourcetest.Store(t.Context(), newMemStore(t)); err != nil {
		t.Error(err)
	}
}

func TestStoreFoldersAndGlobs(t *testing.T) {
	s := newMemStore(t, "t/", "", "t/d=1", "", "t/d=1/a.csv", "n\n1\n", "t/d=2//b[1].csv", "n\n2\n", "t/d=10/c", "n\n4\n", "t/README.md", "hello",
		"t/_SUCCESS", "", "t/.x/a.csv", "n\n8\n", "t2/a.csv", "n\n16\n", "plain", "n\n32\n", "u/a", "n\n1\n", "u/a/b.csv", "n\n1\n",
		"delta/_delta_log/0.json", "{}", "delta/d=1/a.csv", "n\n1\n", "ice/metadata/v1.metadata.json", "{}", "ice/data/a.csv", "n\n1\n")
	for path, want := range map[string]string{
		"t": "7", "t/": "7", "t/d=1": "1", "t/d=?/*": "3", "t/d=1*": "5", "t*/a.csv": "16", "t/**/*.csv": "3", "t/d=2//b[1].csv": "2", "plain": "32", "t2/*.csv": "16",
	} {
		sqltest.Want(t, s.query("SELECT sum(n) FROM '@/"+path+"'"), want)
	}
	sqltest.Want(t, frame.Read(s.url+"/t2", frame.FileColumn("f")).Select("f"), s.url+"/t2/a.csv")
	for path, want := range map[string]string{
		"none": "PATH_NOT_FOUND", "none.csv": s.url + "/none.csv", "t/*.json": "PATH_NOT_FOUND", "u": "both an object and a folder",
		"delta/d=1": "Delta", "ice/data/*": "Iceberg", "t/a.csv?sig=secret": "takes no query",
	} {
		sqltest.WantError(t, frame.ReadCSV(s.url+"/"+path), want)
	}
	for path, want := range map[string]string{"delta/x.csv": "Delta", "t2": "is a folder", "a/../b.csv": "a part of its path"} {
		if err := frame.SQL("SELECT 1").WriteCSV(t.Context(), s.url+"/"+path); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("writing %s: got %v, want %q", path, err, want)
		}
	}
}

func TestStoreWriteModes(t *testing.T) {
	s := newMemStore(t, "t/K=01/old.csv", "n\n1\n", "t/_SUCCESS", "", "other/a.csv", "n\n1\n")
	if err := s.write(t, "(1, 2)"); !errors.Is(err, fs.ErrExist) {
		t.Errorf("with no mode, got %v", err)
	}
	for _, step := range []struct {
		rows, want string
		opt        frame.Option
	}{
		{"(1, 2), (2, 3), (NULL, 4)", "NULL, 4; 1, 1; 1, 2; 2, 3", frame.Mode(frame.Append)},
		{"(1, 5), (3, 6)", "NULL, 4; 1, 5; 2, 3; 3, 6", frame.Mode(frame.ReplacePartitions)},
		{"(3, 7)", "NULL, 4; 1, 5; 3, 7", frame.Replacing(frame.Partition{"k": 2}, frame.Partition{"k": 3})},
		{"('', 8), (NULL, 9), ('a/b', 1)", "NULL, 9; , 8; a/b, 1", frame.Mode(frame.ReplaceAll)},
		{"('', 2)", "NULL, 9; , 2; a/b, 1", frame.Mode(frame.ReplacePartitions)},
	} {
		if err := s.write(t, step.rows, step.opt); err != nil {
			t.Fatal(err)
		}
		sqltest.Want(t, s.rows(), step.want)
		s.wantTidy(t)
		if slices.ContainsFunc(s.names(), func(name string) bool { return strings.Contains(name, "=1/") }) {
			t.Errorf("the earlier spelling of a partition is lost: %q", s.names())
		}
	}
	for path, want := range map[string]string{"t": "partitioned by other columns", "other": "not a partition", "other/a.csv": "is an object"} {
		err := frame.SQL("SELECT 1 AS j, 2 AS n").WriteCSV(t.Context(), s.url+"/"+path, frame.PartitionBy("j"), frame.Mode(frame.Append))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("writing %s: got %v, want %q", path, err, want)
		}
	}
}

// The store fails at each request in turn: once, or for good, as when the writer is killed.
func TestStoreCommitIsWholeOrNothing(t *testing.T) {
	const before, after = "1, 1; 2, 2", "1, 1; 2, 20; 3, 30"
	for _, isKilled := range []bool{false, true} {
		for at, hasFailed := int64(1), true; hasFailed; at++ {
			s := newMemStore(t, "t/k=1/a.csv", "n\n1\n", "t/k=2/a.csv", "n\n2\n")
			var count atomic.Int64
			s.meddle.Store(new(func(string) error {
				n := count.Add(1)
				return lo.Ternary(n == at || n > at && isKilled, errStoreDown, nil)
			}))
			failure := s.write(t, "(2, 20), (3, 30)", frame.Mode(frame.ReplacePartitions))
			hasFailed = count.Load() >= at
			s.meddle.Store(nil)
			s.age(48 * time.Hour)

			mayStand := failure == nil || strings.Contains(failure.Error(), "the rows are in") || strings.Contains(failure.Error(), "may or may not")
			check := func(got string) {
				if got != lo.Ternary(mayStand, after, before) && (got != before || !strings.Contains(fmt.Sprint(failure), "may or may not")) {
					t.Errorf("killed %v, at request %d: after %v, got %s", isKilled, at, failure, got)
				}
			}
			if got, err := sqltest.Collect(t.Context(), s.rows()); err == nil {
				check(got.String())
			} else if failure == nil || !strings.Contains(err.Error(), "_UNFINISHED") {
				t.Errorf("killed %v, at request %d: after %v, reading gives %v", isKilled, at, failure, err)
			}
			if err := s.write(t, "(9, 9)", frame.Mode(frame.Append)); err != nil {
				t.Fatalf("killed %v, at request %d: the next write gives %v", isKilled, at, err)
			}
			check(strings.TrimSuffix(lo.Must(sqltest.Collect(t.Context(), s.rows())).String(), "; 9, 9"))
			s.wantTidy(t)
		}
	}
}

func TestStoreWritersTakeTurns(t *testing.T) {
	s, racing := newMemStore(t), newMemStore(t)
	var wins atomic.Int64
	err := parallel.ForEach(t.Context(), 6, 6, func(_ context.Context, i int) error {
		if err := racing.write(t, fmt.Sprintf("(%d, 1)", i)); err == nil {
			wins.Add(1)
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
		return s.write(t, fmt.Sprintf("(1, %d), (2, %[1]d)", i), frame.Mode(frame.ReplacePartitions))
	})
	if err != nil || wins.Load() != 1 {
		t.Errorf("%d writers have made one folder, and the others got %v", wins.Load(), err)
	}
	sqltest.Want(t, s.query("SELECT count(*), count(DISTINCT n) FROM '@/t'"), "2, 1")
}

func manyPartitions(t *testing.T) *memStore {
	s := newMemStore(t)
	for i := range 1200 {
		s.put(fmt.Sprintf("t/m=%02d/d=%d/%d.csv", i/100+1, i%100/10, i%10), []byte("n,none\n1,\n"))
	}
	return s
}

func TestStoreListingMissesNoCommit(t *testing.T) {
	s := manyPartitions(t)
	var pages atomic.Int64
	s.meddle.Store(new(func(request string) error {
		if request != "list t/" || pages.Add(1) != 3 { // the second page of the whole listing
			return nil
		}
		rows := frame.SQL("FROM VALUES ('01', 77, 1000), ('12', 77, 1000) AS v(m, d, n)")
		return rows.WriteCSV(t.Context(), s.url+"/t", frame.PartitionBy("m", "d"), frame.Mode(frame.Append))
	}))
	sqltest.Want(t, s.query("SELECT sum(n) FROM '@/t'"), "3200")
}

func TestStoreListingIsPruned(t *testing.T) {
	s := manyPartitions(t)
	s.put("t/m=11/d=3/more.csv", []byte("n,none,extra\n1,x,5\n"))
	for _, c := range []struct {
		query, want string
		most        int // requests, or 0 if it must list and read all
	}{
		{"SELECT sum(n), typeof(min(m)) FROM '@/t' WHERE m = '12' AND d = 3", "10, string", 30},
		{"SELECT sum(n) FROM '@/t' WHERE d + 1 = 4 AND m > '10'", "21", 45},
		{"SELECT count(*) FROM '@/t' WHERE m = 'none'", "0", 20},
		{"SELECT count(*) FROM '@/t' a JOIN '@/t' b USING (d) WHERE a.m = '02' AND b.m = '03' AND d = 1", "100", 45},
		{"SELECT sum(n) FROM '@/t/m=1[12]/d=3'", "21", 45},
		{"SELECT sum(n) FROM '@/t/*/d=3/*.csv' WHERE m = '11'", "11", 45},
		{"SELECT sum(n) FROM '@/t/**/more.csv'", "1", 20},
		{"SELECT count(*) FROM '@/t' WHERE m = '01' AND d = 0 AND n < (SELECT count(*) / 1000 FROM '@/t')", "10", 0},
		{"SELECT count(*) FROM '@/t' WHERE m = '01' OR none IS NOT NULL", "101", 0},
		{"SELECT count(extra) FROM '@/t' WHERE m = '01'", "0", 0},
	} {
		sqltest.Want(t, s.query(c.query), c.want)
		if requests, _ := s.seen(); c.most > 0 && len(requests) > c.most {
			t.Errorf("%s: %d requests, starting %q", c.query, len(requests), requests[:c.most])
		}
	}
}

func TestStorePrunesLocalTimes(t *testing.T) {
	s := newMemStore(t, "t/k=2026-01-01 09%3A00%3A00/a.csv", "n\n1\n")
	inTokyo := frame.NewSession(frame.TimeZone("Asia/Tokyo"), frame.AllowFiles(frame.AllowURLs()))
	lo.Must0(inTokyo.SQL("SELECT timestamp'2026-01-01 09:00' AS k, 2 AS n").WriteCSV(t.Context(), s.url+"/t", frame.PartitionBy("k"), frame.Mode(frame.Append)))
	lo.Must0(s.write(t, "(timestamp'2026-01-01 00:00', 4), (timestamp'2026-01-02 00:00', 8)", frame.Mode(frame.Append)))
	all := lo.Must(inTokyo.SQL("FROM '" + s.url + "/t'").Collect(t.Context()))
	for _, from := range []*frame.DataFrame{all.Frame(), frame.Read(s.url + "/t")} {
		sqltest.Want(t, frame.SQL("SELECT sum(n) FROM t WHERE k = timestamp'2026-01-01 09:00'", frame.View("t", from), frame.TimeZone("Asia/Tokyo")), "7")
	}
}

func TestStoreReadsOnlyWhatIsNeeded(t *testing.T) {
	s := newMemStore(t)
	wide := frame.SQL("SELECT id % 8 AS k, id, hash(id) AS a, hash(id, 1) AS b, hash(id, 2) AS c, md5(string(id)) AS s FROM range(160000)")
	lo.Must0(wide.WriteParquet(t.Context(), s.url+"/t", frame.PartitionBy("k")))
	lo.Must0(wide.WriteCSV(t.Context(), s.url+"/t.csv"))
	s.seen()
	want := lo.Must(sqltest.Collect(t.Context(), wide.Agg(agg.Sum("a"), agg.Sum("b")))).String()
	sqltest.Want(t, s.query("SELECT sum(a), sum(b) FROM '@/t'"), want)
	if requests, fetched := s.seen(); fetched > 160000*8*11/10 || lo.CountBy(requests, func(r string) bool { return r[0] == 'r' }) != 16 {
		t.Errorf("two neighbouring columns take %d bytes in %q", fetched, requests)
	}
	lo.Must0(wide.Limit(2000).WriteParquet(t.Context(), s.url+"/small.parquet"))
	sqltest.Want(t, s.query("SELECT count(DISTINCT id), count(nullif(c, 0)) FROM '@/small.parquet'"), "2000, 2000")
	if requests, _ := s.seen(); lo.Count(requests, "read small.parquet") != 3 {
		t.Errorf("a footer and two columns of a small row group take %q", requests)
	}
	sqltest.Want(t, frame.ReadCSV(s.url+"/t.csv", frame.Schema("id bigint")).Limit(1), "0", frame.Workers(1))
	if _, fetched := s.seen(); fetched > s.objects["t.csv"].Size/2 {
		t.Errorf("one row of text takes %d bytes", fetched)
	}
	for _, path := range []string{"'@/t'", "'@/t.csv'"} {
		sqltest.Want(t, s.query("SELECT sum(a), sum(b) FROM "+path+" WHERE length(s) = 32"), want, frame.MemoryLimit(4<<20))
		sqltest.Want(t, s.query("SELECT id, k FROM "+path+" ORDER BY id DESC LIMIT 2"), "159999, 7; 159998, 6")
		sqltest.Want(t, s.query("SELECT count(*) FROM (FROM "+path+" LIMIT 30000)"), "30000")
	}
}

// Each read waits for a hundred others, so a scan that fetched on its workers would never end.
func TestStoreRequestsWaitTogether(t *testing.T) {
	s := newMemStore(t)
	rows := frame.SQL("SELECT id % 101 AS k, id FROM range(1010)")
	lo.Must0(rows.WriteParquet(t.Context(), s.url+"/p", frame.PartitionBy("k")))
	lo.Must0(rows.WriteCSV(t.Context(), s.url+"/c", frame.PartitionBy("k")))
	for _, path := range []string{"/p", "/c"} {
		var mu sync.Mutex
		reads, rounds := map[string]int{}, [2]sync.WaitGroup{}
		rounds[0].Add(100)
		rounds[1].Add(100)
		s.meddle.Store(new(func(request string) error { //nolint:unparam // others fail requests
			if request[0] != 'r' || strings.Contains(request, "k=0/") {
				return nil
			}
			mu.Lock()
			round := &rounds[min(reads[request], 1)]
			reads[request]++
			mu.Unlock()
			round.Done()
			round.Wait()
			return nil
		}))
		sqltest.Want(t, frame.Read(s.url+path).Agg(agg.Sum("id")), "509545", frame.Workers(1))
	}
}

func TestStoreObjectMustNotChange(t *testing.T) {
	for _, name := range []string{"a.parquet", "a.csv"} {
		s := newMemStore(t)
		lo.Must0(frame.SQL("FROM range(200000)").Write(t.Context(), s.url+"/"+name))
		df := frame.Read(s.url + "/" + name).Agg(agg.Sum("id"))
		var reads atomic.Int64
		s.meddle.Store(new(func(request string) error {
			if request[0] != 'r' || reads.Add(1) == 1 {
				return nil
			}
			return source.WriteObject(t.Context(), s, name, s.dataOf(name), source.Precondition{})
		}))
		sqltest.WantCause(t, df, source.ErrChanged, name)
		s.meddle.Store(nil)
		sqltest.Want(t, df, "19999900000")
		lo.Must0(frame.SQL("FROM range(3)").Write(t.Context(), s.url+"/"+name))
		sqltest.Want(t, df, "3")
	}
}

func TestStoreOnACluster(t *testing.T) {
	twice := func(_, _ int, run func() ([]inprocess.Frame, error)) ([]inprocess.Frame, error) {
		_, _ = run()
		return run()
	}
	onCluster := frame.Option(option.Cluster(&cluster.Driver{Transport: &inprocess.Transport{Width: 3, Meddle: twice}}, nil))
	s := newMemStore(t)
	rows := frame.SQL("SELECT CASE id % 4 WHEN 0 THEN '' WHEN 1 THEN NULL ELSE string(id % 4) END AS k, id FROM range(40000)")
	lo.Must0(rows.WriteCSV(t.Context(), s.url+"/a.csv", onCluster))
	lo.Must0(frame.Read(s.url+"/a.csv").WriteParquet(t.Context(), s.url+"/t", frame.PartitionBy("k"), onCluster))
	if requests, _ := s.seen(); !slices.ContainsFunc(requests, func(r string) bool { return strings.HasSuffix(r, "/index") }) {
		t.Error("the workers have not written their own files")
	}
	s.wantTidy(t)
	df := s.query("SELECT k, count(*), min(id) FROM '@/t' WHERE k IS NULL OR k <> '2' GROUP BY k ORDER BY k")
	sqltest.Want(t, df, "NULL, 10000, 1; , 10000, 0; 3, 10000, 3", onCluster)
	if plan := lo.Must(frame.SQL("FROM t", frame.View("t", df), onCluster).Explain()); strings.Contains(plan, "sent with the job") {
		t.Errorf("the workers don't read the store:\n%s", plan)
	}
}

func TestSQLNamesOnlyAllowedURLs(t *testing.T) {
	s := newMemStore(t, "pub/a.csv", "n\n1\n", "public/a.csv", "n\n2\n")
	from := func(path string, opts ...frame.Option) *frame.DataFrame {
		return frame.SQL("FROM '"+s.url+path+"'", frame.AllowFiles(opts...))
	}
	onlyPub, noFiles := frame.AllowURLs(s.url+"/pub"), frame.InputFS(emptyFS{})
	for _, df := range []*frame.DataFrame{
		from("/pub"), from("/pub", noFiles), from("/public", onlyPub), from("/pub*", onlyPub), from("/pub/../public", onlyPub), from("/pub/%2e%2E/public", onlyPub),
	} {
		sqltest.WantError(t, df, "INSUFFICIENT_PERMISSIONS", "AllowURLs")
	}
	sqltest.WantCause(t, frame.Read(s.url+"/pub", noFiles), fs.ErrNotExist)
	if requests, _ := s.seen(); requests != nil {
		t.Errorf("the store was asked to %q", requests)
	}
	sqltest.Want(t, from("/pub/*.csv", onlyPub, noFiles), "1")
	sqltest.WantError(t, frame.Read("s3://bucket/a.csv"), `import _ "github.com/weft/weft/connect/s3"`)
	sqltest.WantError(t, frame.Read("ftp://host/a.csv"), "driver for ftp://")
}

type emptyFS struct{}

func (emptyFS) Open(string) (fs.File, error) { return nil, fs.ErrNotExist }

func TestPrunedStoreKeepsTheFirstFilesColumns(t *testing.T) {
	s := newMemStore(t)
	lo.Must0(frame.SQL("SELECT 0.5D AS a, 'x' AS old, 1 AS b").WriteParquet(t.Context(), s.url+"/t/k=1/a.parquet"))
	lo.Must0(frame.SQL("SELECT 2 AS b, 3 AS a").WriteParquet(t.Context(), s.url+"/t/k=2/a.parquet"))
	sqltest.Want(t, s.query("SELECT * FROM '@/t' WHERE k = 2"), "3.0, NULL, 2, 2")
	sqltest.Want(t, s.query("SELECT count(*), typeof(min(a)) FROM '@/t' WHERE k = 2"), "1, double")
}

func TestStoreRowGroupsKeepToTheMemoryLimit(t *testing.T) {
	const rows = 3_000_000
	s := newMemStore(t)
	lo.Must0(frame.SQL(fmt.Sprintf("SELECT id, xxhash64(id) AS a FROM range(%d)", rows)).WriteParquet(t.Context(), s.url+"/t.parquet", frame.Compression("none"), frame.Workers(1)))
	before := testenv.LiveBytes()
	var held atomic.Int64
	measure := udf.Func1("measure", func(id int64) int64 {
		if id%(rows/3) == rows/6 {
			held.Store(max(held.Load(), testenv.LiveBytes()-before))
		}
		return id
	})
	query := frame.SQL("SELECT max(measure(id)), count(nullif(a, 0)) FROM t", frame.Functions(measure), frame.View("t", frame.Read(s.url+"/t.parquet")))
	sqltest.Want(t, query, fmt.Sprintf("%d, %d", rows-1, rows), frame.MemoryLimit(16<<20), frame.Workers(1))
	if held.Load() > 8<<20 { // of 46 MiB, which with no limit are all fetched at once
		t.Errorf("the scan holds %d MiB", held.Load()>>20)
	}
}

func TestStoreFootersKeepToTheMemoryLimit(t *testing.T) {
	const files = 600
	var data bytes.Buffer
	columns := lo.Times(150, func(i int) string { return fmt.Sprint("repeat('x', 128) AS c", i) })
	lo.Must0(frame.SQL("SELECT 1 AS n, "+strings.Join(columns, ", ")).WriteParquet(t.Context(), "", frame.Output(&data)))
	s := newMemStore(t)
	for i := range files {
		s.put(fmt.Sprintf("t/%d.parquet", i), data.Bytes())
	}
	session, before := frame.NewSession(frame.MemoryLimit(16<<20), frame.View("t", frame.Read(s.url+"/t"))), testenv.LiveBytes()
	sqltest.Want(t, session.SQL("SELECT sum(n) FROM t"), fmt.Sprint(files))
	if held := testenv.LiveBytes() - before; held > 24<<20 { // of 32 MiB
		t.Errorf("the table holds %d MiB", held>>20)
	}
	runtime.KeepAlive(session)
}
