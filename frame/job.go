package frame

import (
	"context"
	"log/slog"
	"time"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/parallel"
)

// Job returns a job for a [parallel.Batch], which waits for the jobs named after it. Every
// query that run starts with the context it is given shares the session's workers and
// memory, and has the session's other settings unless it has its own. The job's rows are
// those that its queries write or return.
func (s *Session) Job(name string, run func(ctx context.Context) error, after ...string) parallel.Job {
	job := parallel.Job{Name: name, After: after}
	if run == nil {
		return job // which the batch refuses
	}
	config := s.frame(nil).env.config
	if config.Logger != nil {
		config.Logger = config.Logger.With("job", name)
	}
	job.Run = func(ctx context.Context) (int64, error) {
		if s.err != nil {
			return 0, ours(s.err)
		}
		scope := &engine.Scope{Config: config}
		err := run(scope.Context(ctx))
		return scope.Rows.Load(), err
	}
	return job
}

// Progress is how far a query has come.
type Progress struct {
	RowsRead    int64 // from its files and tables
	RowsToRead  int64 // an estimate of what RowsRead will come to, and no less; 0 while there is none
	RowsWritten int64 // of its result
	PeakMemory  int64 // the most bytes that it has held against the memory limit
	Spilled     int64 // bytes written to temporary files
	Elapsed     time.Duration
	Done        bool // this is the last report: the query has succeeded or failed
}

// OnProgress has f called about ten times a second while a query runs, and once at its end.
// One query's calls never overlap, but those of queries that run together do.
func OnProgress(f func(Progress)) Option {
	return Option{"OnProgress", anyCall, func(s *settings) error {
		s.config.OnProgress = func(p engine.Progress) { f(Progress(p)) }
		return unless(f != nil, "%w", errNil)
	}}
}

// Logger has each query's start logged at the debug level, and its end at the info or
// error level, with the figures of [Progress]. Given to a reader, it also gets the
// warnings, unless [OnWarning] does.
func Logger(l *slog.Logger) Option {
	return Option{"Logger", anyCall, func(s *settings) error {
		s.config.Logger = l
		return unless(l != nil, "%w", errNil)
	}}
}
