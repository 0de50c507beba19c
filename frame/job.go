package frame

import (
	"context"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/parallel"
)

// Job returns a job for a [parallel.Batch], which waits for the jobs in after. Every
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
