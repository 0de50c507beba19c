package engine

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/sched"
)

// A Scope is what queries belong to: a batch job, or the query whose sink starts them.
type Scope struct {
	Config              // for what a query doesn't set; its pool overrides the query's
	Rows   atomic.Int64 // that the queries have written
}

type scopeKey struct{}

// Context returns a context whose queries belong to s. A nil s stands for no job.
func (s *Scope) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, scopeKey{}, s)
}

// Within returns the context for a sink of the query that has a budget. The queries that the sink starts with it
// take their memory from that budget, and have its workers and spill files. They run in this process, and wait for no other query.
func Within(ctx context.Context, budget *memory.Pool) context.Context {
	inner := &Scope{Config: Config{Pool: &Pool{memory: budget}, Workers: budget.Workers, Spill: budget.Overflow}}
	if job := scopeOf(ctx); job != nil {
		inner.Config = inner.Or(job.Config)
		inner.Cluster = nil
	}
	return inner.Context(memory.NewContext(sched.Nest(ctx), budget))
}

func scopeOf(ctx context.Context) *Scope {
	s, _ := ctx.Value(scopeKey{}).(*Scope)
	return s
}

// Zone returns the time zone in which the job runs under a context.
func (j Job) Zone(ctx context.Context) calendar.Zone {
	if scope := scopeOf(ctx); scope != nil {
		return cmp.Or(j.TimeZone, scope.TimeZone)
	}
	return j.TimeZone
}
