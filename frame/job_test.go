package frame_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/parallel"
	"github.com/weft/weft/udf"
)

// crowded returns the function busy, which gives its argument, and the most workers that were ever in it.
func crowded() (frame.Option, *atomic.Int64) {
	var now, most atomic.Int64
	var mu sync.Mutex
	return frame.Functions(udf.Vector1("busy", func(in, out []int64) error {
		mu.Lock()
		most.Store(max(most.Load(), now.Add(1)))
		mu.Unlock()
		defer now.Add(-1)
		time.Sleep(50 * time.Microsecond)
		copy(out, in)
		return nil
	})), &most
}

func TestFiftyGoroutinesShareASession(t *testing.T) {
	const workers, limit = 3, 8 << 20 // each query would hold megabytes if it were alone
	busy, most := crowded()
	s := frame.NewSession(frame.Workers(workers), frame.MemoryLimit(limit), busy)
	s.CreateView("t", s.SQL("SELECT busy(id) AS id, lpad(string(id * 7919 % 10000), 64, '-') AS s FROM range(20000)"))
	queries := [][2]string{
		{"SELECT count(*), sum(n * n) FROM (SELECT count(*) AS n FROM t GROUP BY s)", "10000|40000"},
		{"SELECT count(*), sum(a.id) FROM t a JOIN t b USING (s)", "40000|399980000"},
		{"SELECT count(*), sum(n) FROM (SELECT row_number() OVER (ORDER BY s, id) AS n FROM t)", "20000|200010000"},
		{"SELECT count(DISTINCT s), sum(id) FROM t", "10000|199990000"},
	}
	r := rand.New(rand.NewPCG(1, 0))
	var group sync.WaitGroup
	var spilled atomic.Int64
	for i := range 50 {
		query, want := queries[i%len(queries)][0], strings.Split(queries[i%len(queries)][1], "|")
		cancelled, after := r.IntN(4) == 0, time.Duration(r.IntN(300))*time.Millisecond
		group.Go(func() {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if cancelled {
				defer time.AfterFunc(after, cancel).Stop()
			}
			s.CreateView(fmt.Sprint("v", i), s.SQL(query))
			got, err := frame.ToStructs[[]any](ctx, s.Table(fmt.Sprint("v", i)), frame.OnProgress(func(p frame.Progress) { spilled.Add(p.Spilled) }))
			if right := err == nil && fmt.Sprint(got[0]) == fmt.Sprint(want); !right && (!cancelled || !errors.Is(err, context.Canceled)) {
				t.Errorf("%s gives %v, %v", query, got, err)
			}
		})
	}
	group.Wait()
	if most.Load() > workers || spilled.Load() == 0 {
		t.Errorf("%d workers ran at once, and spilled %d bytes", most.Load(), spilled.Load())
	}
	if _, err := s.SQL("FROM range(?)", limit/8*9/10).Collect(t.Context()); err != nil {
		t.Errorf("the budget was not given back: %v", err)
	}
}

func TestJobsShareTheirSession(t *testing.T) {
	busy, most := crowded()
	var log strings.Builder
	s := frame.NewSession(frame.Workers(2), frame.MemoryLimit(8<<20), frame.Logger(slog.New(slog.NewTextHandler(&log, nil))))
	out := filepath.Join(t.TempDir(), "out")
	var jobs []parallel.Job
	for i := range 12 {
		df := frame.SQL(fmt.Sprintf("SELECT busy(id) AS id, %d AS k FROM range(%d)", i%3, 1000*i), busy, frame.Workers(8))
		jobs = append(jobs, s.Job(fmt.Sprint(i), func(ctx context.Context) error {
			return df.WriteParquet(ctx, out, frame.PartitionBy("k"), frame.Mode(frame.Append))
		}))
	}
	jobs = append(jobs, s.Job("greedy", func(ctx context.Context) error {
		_, err := frame.SQL("FROM range(2000000)").Collect(ctx)
		return err
	}, "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"))
	report, err := parallel.Batch{AtOnce: 12}.Run(t.Context(), jobs...)
	if err == nil || !strings.HasPrefix(err.Error(), `job "greedy": weft: memory limit`) || report[11].Rows != 11000 || most.Load() > 2 {
		t.Errorf("%d workers ran at once, and gave %v\n%v", most.Load(), err, report)
	}
	sqltest.Want(t, frame.SQL("SELECT count(*) FROM t", frame.View("t", frame.ReadParquet(out))), "66000")
	for _, line := range []string{`INFO msg="query finished" job=11 rows_read=11000 rows_written=11000`, `ERROR msg="query failed" job=greedy`} {
		if !strings.Contains(log.String(), line) {
			t.Errorf("the log lacks %s:\n%s", line, &log)
		}
	}
}

func TestAJobsFunctionMayRunAQuery(t *testing.T) {
	inner := udf.Stateful1("inner_rows", func(c *udf.Context) (func(int64) (int, error), error) {
		rows, err := frame.ToStructs[int64](c.Context(), frame.SQL("FROM range(5)"))
		return func(int64) (int, error) { return len(rows), nil }, err
	})
	rows, err := frame.NewSession(frame.Workers(1)).Job("outer", func(ctx context.Context) error {
		_, err := frame.SQL("SELECT id FROM range(3) WHERE inner_rows(id) = 5", frame.Functions(inner)).Collect(ctx)
		return err
	}).Run(t.Context())
	if rows != 3 || err != nil {
		t.Errorf("got %d, %v", rows, err)
	}
}

func TestAFunctionMayQueryItsOwnSession(t *testing.T) {
	var s *frame.Session
	s = frame.NewSession(frame.Workers(1), frame.Functions(udf.Stateful1("inner_rows", func(c *udf.Context) (func(int64) (int, error), error) {
		rows, err := frame.ToStructs[int64](c.Context(), s.SQL("FROM range(5)"))
		return func(int64) (int, error) { return len(rows), nil }, err
	})))
	sqltest.Want(t, s.SQL("SELECT sum(inner_rows(id)) FROM range(3)"), "15")
}

// A watchedText counts the readers that are in it at once.
type watchedText struct {
	*strings.Reader
	now, most *atomic.Int64
}

func (w watchedText) ReadAt(p []byte, offset int64) (int, error) {
	if now := w.now.Add(1); now > w.most.Load() {
		w.most.Store(now)
	}
	defer w.now.Add(-1)
	time.Sleep(time.Millisecond)
	return w.Reader.ReadAt(p, offset)
}

func TestInferenceKeepsToTheSessionsWorkers(t *testing.T) {
	var now, most atomic.Int64
	var all sync.WaitGroup
	s := frame.NewSession(frame.Workers(1))
	for range 8 {
		text := watchedText{strings.NewReader("n\n" + strings.Repeat("7\n", 1000)), &now, &most}
		df := frame.ReadCSV("t.csv", frame.InputAt(text, text.Size()))
		all.Go(func() {
			if _, err := s.Job("read", func(ctx context.Context) error { _, err := df.Collect(ctx); return err }).Run(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	if all.Wait(); most.Load() != 1 {
		t.Errorf("%d files were read at once", most.Load())
	}
}

func TestProgress(t *testing.T) {
	var reports []frame.Progress
	begun := make(chan struct{})
	release := sync.OnceFunc(func() { close(begun) })
	wait := udf.Func1("wait", func(id int64) int64 { <-begun; return id })
	_, err := frame.SQL("SELECT id FROM range(100000) WHERE wait(id) % 10 = 0", frame.Functions(wait)).Collect(t.Context(), frame.OnProgress(func(p frame.Progress) {
		if p.RowsRead > 0 {
			reports = append(reports, p)
			release()
		}
	}))
	if err != nil {
		t.Fatal(err)
	}
	first, last := reports[0], reports[len(reports)-1]
	if first.Done || first.RowsToRead != 100000 || first.RowsRead >= 100000 || first.RowsWritten != 0 ||
		!last.Done || last.RowsRead != 100000 || last.RowsWritten != 10000 || last.PeakMemory < 80000 || last.Elapsed < first.Elapsed {
		t.Errorf("got %+v", reports)
	}
}

func TestAPanicInProgressFailsTheQuery(t *testing.T) {
	endless := frame.SQL("SELECT max(id % 7) FROM range(1000000000000000)", frame.OnProgress(func(p frame.Progress) {
		if !p.Done {
			panic("no progress")
		}
	}))
	sqltest.WantError(t, endless, "panic: no progress")
}
