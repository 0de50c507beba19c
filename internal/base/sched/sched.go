// Package sched shares a session's workers and memory among its queries.
//
//	ctx, query := scheduler.Begin(ctx)
//	defer query.End()
//	err := sched.Work(ctx, func(ctx context.Context, w *sched.Worker) error {
//		// Call w.Yield between batches, and w.Await around what may wait for the user.
//	})
//
// A worker must not yield or wait while it holds a lock, unless those who want that lock
// wait for it through [Worker.Await]. The package knows nothing of plans or rows.
package sched

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/base/memory"
)

// A Scheduler says whose workers run, and which queries are admitted. A nil one bounds neither.
type Scheduler struct {
	mu        sync.Mutex
	workers   runQueue
	admission admission
}

// New returns a scheduler of so many workers, and of a memory limit. Either may be 0 for no bound.
func New(workers int, bytes int64) *Scheduler {
	s := new(Scheduler)
	s.workers.isBounded, s.workers.free = workers > 0, workers
	if bytes > 0 {
		s.admission.most = int(max(bytes/admissionBytes, fewestAdmitted)) + 1
	}
	return s
}

// A Query is one run's account with a scheduler.
type Query struct {
	// Memory is what it holds its rows in. Set it before any of its workers start.
	Memory *memory.Pool

	scheduler *Scheduler
	isNested  bool
	isLight   atomic.Bool // mirrors status

	// These are under the scheduler's lock.
	used     time.Duration // by its workers
	clock    time.Duration // within its level
	waiters  []*Worker
	status   status
	stalls   int           // its waits for the user that have grown long
	admitted chan struct{} // is closed on admission; nil unless it is waiting for that
	since    time.Time     // its admission
}

type contextKey struct{}

// Begin starts a query, and returns the context of the goroutine that runs it. That is no
// worker's, though [Current] finds one that may wait for the user.
//
// A query that a user's function starts with its own query's context is bounded by nothing:
// it runs on the worker and the admission that its caller has, and must not wait for them.
func (s *Scheduler) Begin(ctx context.Context) (context.Context, *Query) {
	q := &Query{isNested: Current(ctx) != nil}
	if !q.isNested {
		q.scheduler = s
	}
	return context.WithValue(ctx, contextKey{}, &Worker{query: q}), q
}

// Nest returns a context whose queries count as nested, for code that may run on any of a query's workers.
func Nest(ctx context.Context) context.Context {
	return context.WithValue(ctx, contextKey{}, &Worker{query: &Query{isNested: true}})
}

// Current returns the worker that a context was made for, or nil outside a query.
func Current(ctx context.Context) *Worker {
	w, _ := ctx.Value(contextKey{}).(*Worker)
	return w
}

// IsNested reports whether a context's query runs inside another's function. It must then
// not wait for any other query, which may need the worker that it is on.
func IsNested(ctx context.Context) bool {
	w := Current(ctx)
	return w != nil && w.query.isNested
}
