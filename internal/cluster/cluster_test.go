package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/cluster/inprocess"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/sqltest/clustertest"
	"github.com/weft/weft/udf"
)

func onCluster(t *inprocess.Transport, smallBytes float64) frame.Option {
	return frame.Option(option.Cluster(&cluster.Driver{Transport: t, SmallBytes: smallBytes}, nil))
}

var usual = onCluster(&inprocess.Transport{Width: 3}, cluster.SmallBytes)

func TestAnswers(t *testing.T) {
	for name, c := range map[string]frame.Option{"broadcast": usual, "shuffled": onCluster(&inprocess.Transport{Width: 4}, 0)} {
		t.Run(name, func(t *testing.T) {
			t.Run("tour", func(t *testing.T) { clustertest.Tour(t, c) })
			t.Run("queries", func(t *testing.T) { clustertest.Queries(t, c) })
			t.Run("reads", func(t *testing.T) { clustertest.Reads(t, c) })
			t.Run("tpch", func(t *testing.T) {
				clustertest.TPCH(t, c, lo.RangeWithSteps(1, 23, lo.Ternary(testing.Short(), 7, 1))...)
			})
		})
	}
}

func TestResources(t *testing.T) { clustertest.Resources(t, usual) }
func TestErrors(t *testing.T)    { clustertest.Errors(t, usual) }
func TestMemory(t *testing.T)    { clustertest.Memory(t, usual) }
func TestWrites(t *testing.T)    { clustertest.Writes(t, usual) }

func TestRoundTrips(t *testing.T) {
	for _, name := range []string{"t.parquet", "t.csv", "t.tsv.gz", "t.jsonl", "t.jsonl.zst", "t.arrow", "folder"} {
		for _, rows := range []int{0, 2, 3000} {
			if rows > 0 || name != "folder" { // a folder with no files can't be read
				t.Run(fmt.Sprint(name, "/", rows), func(t *testing.T) { clustertest.RoundTrip(t, usual, name, rows) })
			}
		}
	}
}

func TestRowsThatLookLikeAnEndSurviveTheJoiningOfParts(t *testing.T) {
	for _, sql := range []string{
		"SELECT if(id % 3000 = 0, id, NULL) AS a, if(id % 3000 = 0, 'x', NULL) AS b FROM range(200000)",
		"SELECT * FROM VALUES ('x', 1L), ('y', 2L), ('Total', 3L) AS t(b, a)",
	} {
		for _, name := range []string{"t.csv", "t.csv.gz", "t.tsv.zst", "t.csv.xz"} {
			for _, where := range []frame.Option{{}, onCluster(&inprocess.Transport{Width: 3}, 0)} {
				path, df := filepath.Join(t.TempDir(), name), frame.SQL(sql)
				if err := df.Write(t.Context(), path, where); err != nil {
					t.Fatal(err)
				}
				differ := frame.Read(path).ExceptAll(df).Union(df.ExceptAll(frame.Read(path)))
				if rows, err := frame.ToMaps(t.Context(), differ.Limit(3)); err != nil || len(rows) > 0 {
					t.Errorf("%s of %s: got %v, %v", name, sql, rows, err)
				}
			}
		}
	}
}

func TestEveryRowOfEveryFileIsReadOnce(t *testing.T) {
	dir := t.TempDir()
	for i, rows := range []int{140000, 0, 1, 300, 20000} {
		df := frame.SQL(fmt.Sprintf("SELECT id + %d AS id FROM range(%d)", i*1000000, rows))
		for _, name := range []string{"t.parquet", "t.csv"} {
			folder := filepath.Join(dir, fmt.Sprint("part=", i))
			if err := errors.Join(os.MkdirAll(folder, 0o700), df.Write(t.Context(), filepath.Join(folder, name))); err != nil {
				t.Fatal(err)
			}
		}
	}
	t.Chdir(dir)
	for _, width := range []int{1, 2, 7} {
		for _, df := range []*frame.DataFrame{frame.ReadParquet("*/*.parquet"), frame.ReadCSV("*/*.csv")} {
			for _, where := range []string{"true", "part = 4", "part > 9"} {
				sums := frame.SQL("SELECT count(*), sum(id), first(id), last(id) FROM t WHERE "+where, frame.View("t", df))
				clustertest.Agree(t, sums, onCluster(&inprocess.Transport{Width: width}, 0), true)
			}
		}
	}
}

type frames = []inprocess.Frame

// The first time round, these do to one slot what a transport might.
var mishaps = map[string]func(run func() (frames, error)) (frames, error){
	"output lost":  func(func() (frames, error)) (frames, error) { return nil, nil },
	"block lost":   changed(func(sent frames) frames { return sent[1:] }),
	"block twice":  changed(func(sent frames) frames { return append(sent, sent[0]) }),
	"output twice": changed(func(sent frames) frames { return append(sent, sent...) }),
	"line cut":     changed(func(sent frames) frames { sent[0].Data = sent[0].Data[:len(sent[0].Data)-1]; return sent }),
	"run again after some have read it": func(run func() (frames, error)) (frames, error) {
		first, _ := run()
		second, err := run()
		early := func(f inprocess.Frame, _ int) bool { return f.Slot == 1 }
		return slices.Concat(lo.Filter(first, early), lo.Reject(second, early)), err
	},
}

func changed(change func(frames) frames) func(func() (frames, error)) (frames, error) {
	return func(run func() (frames, error)) (frames, error) {
		sent, err := run()
		return change(sent), err
	}
}

func TestMishapsNeitherLoseNorDoubleRows(t *testing.T) {
	df := frame.SQL("SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY int(rand() * 99) ORDER BY id) AS n FROM range(5000)) WHERE n > 0")
	for name, mishap := range mishaps {
		for wave := range 2 {
			t.Run(fmt.Sprint(name, "/", wave), func(t *testing.T) {
				var struck atomic.Bool
				c := onCluster(&inprocess.Transport{Width: 3, Meddle: func(w, slot int, run func() (frames, error)) (frames, error) {
					if w == wave && slot == 2 && !struck.Swap(true) {
						return mishap(run)
					}
					return run()
				}}, 0)
				path := filepath.Join(t.TempDir(), "ids.parquet")
				err := df.Write(t.Context(), path, c)
				ids, readErr := frame.ToStructs[int](t.Context(), frame.Read(path).Sort("id"))
				if err != nil || readErr != nil || !struck.Load() || !slices.Equal(ids, lo.Range(5000)) {
					t.Errorf("got %d rows, %v, %v", len(ids), err, readErr)
				}
			})
		}
	}
}

func TestALastingMishapIsAnError(t *testing.T) {
	_, err := frame.SQL("SELECT count(*) FROM range(10)").Collect(t.Context(),
		onCluster(&inprocess.Transport{Width: 2, Meddle: func(_, slot int, run func() (frames, error)) (frames, error) {
			sent, err := run()
			return sent[:len(sent)*slot], err
		}}, 0))
	clustertest.WantError(t, err, "rows were lost")
}

// A narrow transport brings only results that it is told are large.
type narrow struct {
	inprocess.Transport
	runs []bool
}

func (n *narrow) Run(ctx context.Context, p *cluster.Parcel, receive func([]byte) error) error {
	n.runs = append(n.runs, p.IsLarge)
	err := n.Transport.Run(ctx, p, receive)
	if !p.IsLarge {
		return cluster.ErrTooLarge
	}
	return err
}

func TestALargeResultRunsAgainUnlessItWasForeseen(t *testing.T) {
	unrun := func(int, int, func() (frames, error)) (frames, error) { return nil, errors.New("unrun") }
	for _, c := range []struct {
		rows int
		narrow
		want string
	}{
		{3, narrow{Transport: inprocess.Transport{Width: 2}}, "[0 1 2] <nil> [false true]"},
		{1 << 30, narrow{Transport: inprocess.Transport{Width: 2, Meddle: unrun}}, "[] weft: unrun [true]"},
	} {
		where := frame.Option(option.Cluster(&cluster.Driver{Transport: &c.narrow}, nil))
		ids, err := frame.ToStructs[int](t.Context(), frame.SQL(fmt.Sprintf("SELECT id FROM range(%d)", c.rows)), where)
		if got := fmt.Sprint(ids, err, c.runs); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestKeysAreComputedOnce(t *testing.T) {
	var calls atomic.Int64
	f := udf.Func1("f", func(n int64) int64 { calls.Add(1); return n % 10 })
	for _, text := range []string{
		"SELECT f(id), collect_list(f(id)) FROM range(100) GROUP BY 1",
		"SELECT count(DISTINCT f(id)), sum(f(id)) FROM range(100)",
		"SELECT sum(f(id)) OVER (PARTITION BY f(id)) FROM range(100)",
		"SELECT id FROM range(100) ORDER BY f(id)",
		"SELECT a.id FROM range(100) a JOIN range(100) b ON f(a.id) = b.id",
	} {
		calls.Store(0)
		if _, err := frame.SQL(text, frame.Functions(f)).Collect(t.Context(), onCluster(&inprocess.Transport{Width: 3}, 0)); err != nil || calls.Load() != 100 {
			t.Errorf("%s: %d calls, %v", text, calls.Load(), err)
		}
	}
}

func TestNamesakesClash(t *testing.T) {
	upper, lower := udf.Func1("f", strings.ToUpper), udf.Func1("f", strings.ToLower)
	_, err := frame.SQL("SELECT 'a' AS s").Select(udf.Apply(upper, "s"), udf.Apply(lower, "s")).Collect(t.Context(), usual)
	clustertest.WantError(t, err, "ROUTINE_ALREADY_EXISTS", "f(string)")
}

func TestExplainShowsTheStages(t *testing.T) {
	s := frame.NewSession(usual, frame.Functions(clustertest.Functions...))
	s.CreateView("big", frame.SQL("SELECT id, id % 999983 AS k FROM range(1000000000)"))
	titles := regexp.MustCompile(`(?m)^Stage.*: (.*)|; (partial|final)\)$`)
	for text, want := range map[string]string{
		"SELECT k, average(id) FROM big GROUP BY k":     "3 tasks, shuffled by k to stage 2; partial; 3 tasks, giving the result; final",
		"SELECT k, closed(id) FROM big GROUP BY k":      "3 tasks, shuffled by k to stage 2; 3 tasks, giving the result",
		"SELECT k FROM big JOIN range(9) USING (id)":    "3 tasks, broadcast to stage 2; 3 tasks, giving the result",
		"SELECT 1 FROM big a JOIN big b ON a.k = b.id":  "3 tasks, shuffled by k to stage 3; 3 tasks, shuffled by id to stage 3; 3 tasks, giving the result",
		"SELECT id FROM big ORDER BY id DESC":           "3 tasks, sampled for stage 2; 3 tasks, shuffled by ranges of id to stage 3; 3 tasks, giving the result",
		"SELECT rank() OVER (ORDER BY k) FROM big":      "3 tasks, gathered in stage 2; 1 task, giving the result",
		"SELECT max(id) OVER (PARTITION BY k) FROM big": "3 tasks, shuffled by k to stage 2; 3 tasks, giving the result",
	} {
		plan, err := s.SQL(text).Explain()
		told, toldErr := frame.ToStructs[string](t.Context(), s.SQL("EXPLAIN "+text))
		got := strings.Join(lo.Map(titles.FindAllStringSubmatch(plan, -1), func(m []string, _ int) string { return m[1] + m[2] }), "; ")
		if regexp.MustCompile(`#\d+`).ReplaceAllString(got, "") != want || !slices.Equal(told, []string{plan}) {
			t.Errorf("%s gives %v, %v and\n%s\nwant %s", text, err, toldErr, plan, want)
		}
	}
}

func TestAnalyzeSaysWhatEachStageDid(t *testing.T) {
	text, err := frame.SQL("SELECT a.id FROM range(900) a JOIN range(9) b ON a.id = b.id").ExplainAnalyze(t.Context(), usual)
	if want := "makes runtime filter 1; rows=9; used array index)"; err != nil || !strings.Contains(text, want) {
		t.Errorf("got %v and\n%s\nwant %s", err, text, want)
	}
}
