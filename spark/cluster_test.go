//go:build spark && linux

// These tests need the cluster that dev-cluster starts:
//
//	WEFT_SPARK=$(spark/dev-cluster start) go test -tags spark -timeout 30m ./spark

package spark_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/internal/sqltest/clustertest"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/spark"
	"github.com/weft/weft/udf"
)

var address = testenv.Spark

func cluster(t testing.TB, opts ...spark.Option) frame.Option {
	return spark.Cluster(address(t), append(opts, spark.KeepSession())...)
}

func long(t *testing.T) {
	if testing.Short() {
		t.Skip("not in the short form")
	}
}

func TestTour(t *testing.T)      { clustertest.Tour(t, cluster(t)) }
func TestErrors(t *testing.T)    { clustertest.Errors(t, cluster(t)) }
func TestMemory(t *testing.T)    { clustertest.Memory(t, cluster(t)) }
func TestQueries(t *testing.T)   { long(t); clustertest.Queries(t, cluster(t, spark.Tasks(3))) }
func TestResources(t *testing.T) { long(t); clustertest.Resources(t, cluster(t)) }
func TestReads(t *testing.T)     { long(t); clustertest.Reads(t, cluster(t)) }
func TestWrites(t *testing.T)    { long(t); clustertest.Writes(t, cluster(t)) }

func TestRoundTrips(t *testing.T) {
	for _, name := range lo.Ternary(testing.Short(), []string{"folder"}, []string{"folder", "t.parquet", "t.csv", "t.jsonl.zst", "t.arrow"}) {
		t.Run(name, func(t *testing.T) { clustertest.RoundTrip(t, cluster(t), name, 50000) })
	}
}

func TestTPCH(t *testing.T) {
	clustertest.TPCH(t, cluster(t), lo.Ternary(testing.Short(), []int{1, 5, 15}, lo.RangeFrom(1, 22))...)
}

func TestEachAreaOfSQL(t *testing.T) {
	s := frame.NewSession(append(sqltest.Tables(t), cluster(t))...)
	sqltest.Sample(t, s, filepath.Join(testenv.Shared(t, "sql", "cases"), "*.jsonl"), lo.Ternary(testing.Short(), 1000, 8))
}

func TestRowsAndStructs(t *testing.T) {
	df := frame.SQL("SELECT id FROM range(300000) ORDER BY -id", cluster(t))
	all, err := frame.ToStructs[int](t.Context(), df)
	if err != nil || len(all) != 300000 || all[0] != 299999 {
		t.Fatalf("got %d rows, %v", len(all), err)
	}
	next := 0
	for id, err := range frame.Rows[int](t.Context(), df) {
		if err != nil || id != all[next] {
			t.Fatalf("row %d is %d, %v", next, id, err)
		}
		if next++; next == 200000 {
			return
		}
	}
	t.Errorf("got %d rows", next)
}

func TestEachSlotIsATaskOfItsOwn(t *testing.T) {
	got, err := frame.ToStructs[int](t.Context(), frame.SQL(
		"SELECT count(DISTINCT process(n)) FROM (SELECT count(*) AS n FROM range(1000) GROUP BY id)", frame.Functions(mishaps...)), cluster(t, spark.Tasks(5)))
	if fmt.Sprint(got, err) != "[5] <nil>" {
		t.Errorf("got %v, %v; want 5 processes", got, err)
	}
}

func TestPathsThatExecutorsCannotSee(t *testing.T) {
	dir := t.TempDir()
	lo.Must0(one.WriteParquet(t.Context(), filepath.Join(dir, "in.parquet")))
	private := fmt.Sprint("/proc/self/task/", os.Getpid(), "/root", dir) // only this process has such a task
	clustertest.WantError(t, collect(t.Context(), frame.ReadParquet(private+"/in.parquet"), address(t)), "an executor can't see "+private+"/in.parquet")
	clustertest.WantError(t, one.WriteParquet(t.Context(), private+"/out.parquet", cluster(t)), "an executor can't see "+private)
	if left := lo.Must(os.ReadDir(dir)); len(left) != 1 {
		t.Errorf("the write left %v", left)
	}
}

func TestCommands(t *testing.T) {
	dir := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", dir, "../cmd/weft", "./testdata/command", "./testdata/flags", "../examples/cluster")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	weft, command := filepath.Join(dir, "weft"), filepath.Join(dir, "command")
	expect := func(t *testing.T, want, program string, args ...string) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader("s\nA\nB\n")
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("got %v and\n%s\nwant %s", err, out, want)
		}
	}
	sql := func(args ...string) []string {
		return append([]string{"sql", "--spark", address(t), "--format", "csv"}, args...)
	}
	t.Run("example", func(t *testing.T) { expect(t, "| 524| 837799|", filepath.Join(dir, "cluster"), address(t)) })
	t.Run("own functions", func(t *testing.T) {
		expect(t, "", command, sql("-t", "t=-", "-o", clustertest.Awkward+".parquet", "SELECT whisper(s) AS s FROM t")...)
		expect(t, "s\na\nb\n", weft, sql("-t", "t="+clustertest.Awkward+".parquet", "FROM t")...)
	})
	t.Run("workers get no argument unasked", func(t *testing.T) {
		expect(t, "[6 ] <nil>", filepath.Join(dir, "flags"), "-late", "-address", address(t), "-factor", "7")
	})
	t.Run("workers get the flags, less an address's parameters", func(t *testing.T) {
		expect(t, "[42 -send -late -address "+address(t)+" -factor 7 sc://h/] <nil>",
			filepath.Join(dir, "flags"), "-send", "-late", "-address", address(t), "-factor", "7", "sc://h/;token=secret;a=b")
	})
	t.Run("worker lacks a function", func(t *testing.T) {
		df := one.Select(udf.Apply(udf.Func1("unknown", strings.ToLower), "1"))
		clustertest.WantError(t, collect(t.Context(), df, address(t), spark.WorkerBinary(weft)), "the worker lacks the function unknown(string)")
	})
	t.Run("plugin", func(t *testing.T) {
		long(t)
		lo.Must0(testenv.BuildPlugin(t.Context(), "../examples/plugin", filepath.Join(dir, "plugin.wasm")))
		expect(t, "k,t\n0,98.0°C\n1,99.0°C\n", weft, sql("--plugin", "plugin.wasm",
			"SELECT id % 2 AS k, string(hottest(celsius(w))) AS t FROM range(100) LATERAL VIEW words(id || 'C 0K') AS w GROUP BY k ORDER BY k")...)
	})
}
