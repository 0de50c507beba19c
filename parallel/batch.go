package parallel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/base/wait"
)

// A Job is one named piece of a [Batch]. A Session of package frame makes jobs whose
// queries share its workers and its memory.
type Job struct {
	Name string
	// After names the jobs that must succeed before this one starts.
	After []string
	// Run does the work, and returns the rows that it wrote. It may be called again after it fails.
	Run func(ctx context.Context) (rows int64, err error)
}

// A Batch says how jobs are run. The zero value runs GOMAXPROCS of them at once, and
// stops at the first failure.
type Batch struct {
	// AtOnce is the most jobs that run together.
	AtOnce int
	// KeepGoing runs, after a failure, all the jobs that don't wait for the failed one.
	KeepGoing bool
	// Retries is how many more times a job is tried if it fails.
	Retries int
	// RetryDelay is the wait before each retry.
	RetryDelay time.Duration
	// Logger, unless nil, is told of each attempt.
	Logger *slog.Logger
}

// ErrSkipped matches, under [errors.Is], the error of a job that never started.
var ErrSkipped = errors.New("skipped")

// errStopped is the reason given to the jobs that another's failure interrupts.
var errStopped = errors.New("another job failed")

// Run starts each job as soon as it may, those listed first before the others, and returns
// when none is running. The report has the jobs in the given order. The error joins those
// of the jobs that failed of themselves, and ctx's if that cut the batch short.
//
// A name that is empty, repeated or unknown, or jobs that wait for each other, are an
// error before any job starts.
func (b Batch) Run(ctx context.Context, jobs ...Job) (Report, error) {
	s, err := newSchedule(jobs)
	if err != nil {
		return nil, err
	}
	b.Logger = cmp.Or(b.Logger, slog.New(slog.DiscardHandler))
	jobCtx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	report, ended, running := make(Report, len(jobs)), make(chan int), 0
	var failures []error
	for {
		for ; running < orAllCores(b.AtOnce) && len(s.ready) > 0 && jobCtx.Err() == nil; running++ {
			i := s.take()
			go func() {
				defer func() { ended <- i }()
				b.try(jobCtx, jobs[i], &report[i])
			}()
		}
		if running == 0 {
			break
		}
		i := <-ended
		running--
		switch err := report[i].Err; {
		case err == nil:
			s.succeed(i)
		case jobCtx.Err() == nil || !errors.Is(err, jobCtx.Err()) && !errors.Is(err, context.Cause(jobCtx)):
			failures = append(failures, fmt.Errorf("job %q: %w", jobs[i].Name, err))
			if !b.KeepGoing {
				stop(errStopped)
			}
		}
	}
	s.explainSkipped(report, context.Cause(jobCtx))
	if slices.ContainsFunc(report, func(o Outcome) bool { return o.Err != nil }) {
		failures = append(failures, ctx.Err())
	}
	return report, errors.Join(failures...)
}

// try fills in the outcome as it goes, so that it is true even if the job ends the goroutine.
func (b Batch) try(ctx context.Context, job Job, o *Outcome) {
	start := time.Now()
	defer func() { o.Time = time.Since(start) }()
	o.Name = job.Name
	for {
		var rows int64
		o.Attempts, o.Err = o.Attempts+1, errGoexit
		log := b.Logger.With("job", job.Name, "attempt", o.Attempts)
		log.DebugContext(ctx, "job started")
		o.Err = callRecovering(ctx, 0, func(ctx context.Context, _ int) (err error) {
			rows, err = job.Run(ctx)
			return err
		})
		switch {
		case o.Err == nil:
			o.Rows = rows
			log.InfoContext(ctx, "job finished", "rows", rows, "elapsed", time.Since(start))
			return
		case o.Attempts > b.Retries || ctx.Err() != nil:
			log.ErrorContext(ctx, "job failed", "error", o.Err)
			return
		}
		log.WarnContext(ctx, "job will be retried", "error", o.Err)
		if wait.For(ctx, b.RetryDelay) != nil {
			return
		}
	}
}

// A schedule knows which jobs may start. Jobs go by their places in the list.
type schedule struct {
	jobs    []Job
	places  map[string]int
	waiters [][]int // for each job
	waits   []int   // for how many more jobs
	ready   []int   // sorted
}

func newSchedule(jobs []Job) (*schedule, error) {
	s := &schedule{jobs: jobs, places: map[string]int{}, waiters: make([][]int, len(jobs)), waits: make([]int, len(jobs))}
	for i, job := range jobs {
		switch _, taken := s.places[job.Name]; {
		case job.Name == "":
			return nil, fmt.Errorf("job %d has no name", i+1)
		case taken:
			return nil, fmt.Errorf("two jobs are named %q", job.Name)
		case job.Run == nil:
			return nil, fmt.Errorf("job %q has nothing to run", job.Name)
		}
		s.places[job.Name] = i
	}
	for i, job := range jobs {
		for _, name := range job.After {
			first, known := s.places[name]
			if !known {
				return nil, fmt.Errorf("job %q waits for %q, but no job has that name", job.Name, name)
			}
			s.waiters[first] = append(s.waiters[first], i)
		}
		s.waits[i] = len(job.After)
		if s.waits[i] == 0 {
			s.ready = append(s.ready, i)
		}
	}
	return s, s.checkCycles()
}

func (s *schedule) take() (i int) {
	i, s.ready = s.ready[0], s.ready[1:]
	return i
}

func (s *schedule) succeed(i int) {
	for _, waiter := range s.waiters[i] {
		s.waits[waiter]--
		if s.waits[waiter] == 0 {
			at, _ := slices.BinarySearch(s.ready, waiter)
			s.ready = slices.Insert(s.ready, at, waiter)
		}
	}
}

// checkCycles rehearses the batch. Any job that is left waits for another that is left,
// so following those leads into a cycle.
func (s *schedule) checkCycles() error {
	trial := schedule{waiters: s.waiters, waits: slices.Clone(s.waits), ready: slices.Clone(s.ready)}
	for len(trial.ready) > 0 {
		trial.succeed(trial.take())
	}
	i := slices.IndexFunc(trial.waits, func(n int) bool { return n > 0 })
	if i < 0 {
		return nil
	}
	var path []string
	for step := map[int]int{}; ; {
		path = append(path, fmt.Sprintf("%q", s.jobs[i].Name))
		if first, seen := step[i]; seen {
			return fmt.Errorf("jobs wait for each other: %s", strings.Join(path[first:], " after "))
		}
		step[i] = len(path) - 1
		after := s.jobs[i].After
		i = s.places[after[slices.IndexFunc(after, func(name string) bool { return trial.waits[s.places[name]] > 0 })]]
	}
}

// explainSkipped gives an error to each job that never started.
func (s *schedule) explainSkipped(report Report, stopped error) {
	for i, job := range s.jobs {
		if report[i].Attempts > 0 {
			continue
		}
		reason := stopped
		for _, name := range slices.Backward(job.After) {
			if first := report[s.places[name]]; first.Attempts == 0 || first.Err != nil {
				reason = fmt.Errorf("job %q did not succeed", name)
			}
		}
		report[i] = Outcome{Name: job.Name, Err: fmt.Errorf("%w: %w", ErrSkipped, reason)}
	}
}
