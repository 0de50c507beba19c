package parallel_test

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weft/weft/parallel"
)

var errBroken = errors.New("broken")

// job fails its first few attempts, in half a second each, and then takes a second.
func job(name string, failures int, after ...string) parallel.Job {
	return parallel.Job{Name: name, After: after, Run: func(ctx context.Context) (int64, error) {
		if failures--; failures >= 0 {
			time.Sleep(time.Second / 2)
			return 1, errBroken
		}
		select {
		case <-time.After(time.Second):
			return 7, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}}
}

func TestBatch(t *testing.T) {
	type jobs = []parallel.Job
	for name, c := range map[string]struct {
		batch       parallel.Batch
		jobs        jobs
		took        time.Duration // on synctest's clock
		report, err string
	}{
		"none": {},
		"together": {
			batch: parallel.Batch{AtOnce: 2}, jobs: jobs{job("a", 0), job("b", 0), job("c", 0)},
			took: 2 * time.Second, report: "a 7 1 1s ok b 7 1 1s ok c 7 1 1s ok",
		},
		"waiting": {
			batch: parallel.Batch{AtOnce: 9}, jobs: jobs{job("c", 0, "a", "b", "a"), job("b", 0, "a"), job("a", 0)},
			took: 3 * time.Second, report: "c 7 1 1s ok b 7 1 1s ok a 7 1 1s ok",
		},
		"stopping": {
			batch: parallel.Batch{AtOnce: 2}, jobs: jobs{job("a", 0), job("b", 1), job("c", 0)},
			took: time.Second / 2, err: `job "b": broken`,
			report: "a 0 1 500ms context canceled b 0 1 500ms broken c 0 0 0s skipped: another job failed",
		},
		"carrying on": {
			batch: parallel.Batch{AtOnce: 1, KeepGoing: true}, jobs: jobs{job("c", 0, "b"), job("a", 1), job("b", 0, "a"), job("d\x1b", 0), job("e", 1)},
			took: 2 * time.Second, err: "job \"a\": broken\njob \"e\": broken",
			report: `c 0 0 0s skipped: job "b" did not succeed a 0 1 500ms broken b 0 0 0s skipped: job "a" did not succeed "d\x1b" 7 1 1s ok e 0 1 500ms broken`,
		},
		"retrying": {
			batch: parallel.Batch{AtOnce: 2, KeepGoing: true, Retries: 2, RetryDelay: time.Second}, jobs: jobs{job("a", 2), job("b", 3)},
			took: 4 * time.Second, err: `job "b": broken`, report: "a 7 3 4s ok b 0 3 3.5s broken",
		},
		"past the deadline": {
			batch: parallel.Batch{AtOnce: 1, Retries: 1, RetryDelay: time.Hour}, jobs: jobs{job("a", 1), job("b", 0)},
			took: time.Minute, err: "job \"a\": broken\ncontext deadline exceeded", report: "a 0 1 1m0s broken b 0 0 0s skipped: context deadline exceeded",
		},
		"panic": {
			jobs: jobs{{Name: "a", Run: func(context.Context) (int64, error) { panic("no") }}},
			err:  `job "a": panic: no`, report: "a 0 1 0s panic: no",
		},
		"exit": {
			jobs: jobs{{Name: "a", Run: func(context.Context) (int64, error) { runtime.Goexit(); return 0, nil }}},
			err:  `job "a": runtime.Goexit was called in a worker`, report: "a 0 1 0s runtime.Goexit was called in a worker",
		},
		"cycle":    {jobs: jobs{job("z", 0), job("a", 0, "b"), job("b", 0, "z", "c"), job("c", 0, "b")}, err: `jobs wait for each other: "b" after "c" after "b"`},
		"itself":   {jobs: jobs{job("a", 0, "a")}, err: `jobs wait for each other: "a" after "a"`},
		"unknown":  {jobs: jobs{job("a", 0, "b")}, err: `job "a" waits for "b", but no job has that name`},
		"repeated": {jobs: jobs{job("a", 0), job("a", 0)}, err: `two jobs are named "a"`},
		"nameless": {jobs: jobs{job("", 0)}, err: "job 1 has no name"},
		"empty":    {jobs: jobs{{Name: "a"}}, err: `job "a" has nothing to run`},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				start := time.Now()
				report, err := c.batch.Run(ctx, c.jobs...)
				if got := strings.Join(strings.Fields(report.String())[5:], " "); got != c.report || time.Since(start) != c.took {
					t.Errorf("after %v, the report is\n%v", time.Since(start), report)
				}
				if (err == nil) != (c.err == "") || err != nil && err.Error() != c.err {
					t.Errorf("got %v, want %s", err, c.err)
				}
			})
		})
	}
}

func TestBatchLogsAndKeepsCauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		batch := parallel.Batch{Retries: 1, Logger: slog.New(slog.NewTextHandler(&log, nil))}
		report, err := batch.Run(t.Context(), job("a", 1), job("b", 2, "a"), job("c", 0, "b"))
		if !errors.Is(err, errBroken) || !errors.Is(report[2].Err, parallel.ErrSkipped) {
			t.Errorf("got %v\n%v", err, report)
		}
		for _, line := range []string{`retried" job=a attempt=1 error=broken`, `finished" job=a attempt=2 rows=7 elapsed=1.5s`, `failed" job=b attempt=2`} {
			if !strings.Contains(log.String(), line) {
				t.Errorf("the log lacks %s:\n%s", line, &log)
			}
		}
	})
}
