package pipeline

import (
	"cmp"
	"context"
	"sync"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/sched"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/parallel"
)

// A Task is the work of one partition.
type Task func(w *Worker) error

// A row's number has orderBits for its place in its partition, and above them its partition's number.
const (
	orderBits     = 36
	maxPartitions = 1 << (62 - orderBits)
)

// Offset numbers the query's rows after those of the earlier tasks of a cluster, so that their
// order can be restored, and they don't all draw the same values from a seed.
func (q *Query) Offset(task, tasks int) {
	each := maxPartitions / uint64(tasks)
	q.partitions, q.ofLaterTasks = uint64(task)*each, uint64(tasks-task-1)*each
}

// A run is one pipeline being run.
type run struct {
	mu      sync.Mutex
	next    func(context.Context) (Task, error)
	started int
	ended   bool
	turns   turns
}

// Run hands tasks to the workers, in order, until next returns nil or one fails. Calls
// of next don't overlap. There will be at most limit tasks, if that is positive.
func (q *Query) Run(limit int, out Consumer, next func(context.Context) (Task, error)) error {
	workers := q.Workers
	if limit > 0 {
		workers = min(workers, limit)
	}
	for len(q.workers) < workers {
		q.workers = append(q.workers, q.newWorker())
	}
	r := &run{next: next}
	r.turns.init(q)
	defer func() { q.partitions += uint64(r.started) }()
	if q.host != nil {
		w := q.workers[0]
		w.Ctx, w.scheduled, w.run = q.host.Ctx, q.host.scheduled, r
		return w.work(out)
	}
	return parallel.Workers(q.Functions.Ctx, workers, func(ctx context.Context, id int) error {
		return sched.Work(ctx, func(ctx context.Context, scheduled *sched.Worker) error {
			w := q.workers[id]
			w.Ctx, w.scheduled, w.run = ctx, scheduled, r
			return w.work(out)
		})
	})
}

// Alone returns a query whose pipelines w runs by itself, in the midst of its own partition, so that
// it can sort what it finds too large. Close it before that partition ends.
func (w *Worker) Alone() *Query {
	q := w.query
	return &Query{Functions: q.Functions, Memory: q.Memory, Workers: 1, BatchRows: q.BatchRows, ForceSpill: q.ForceSpill, Poison: q.Poison, host: w}
}

// Sharers returns into how many parts the memory for spilled rows is divided, of which q has one. Any
// worker may be [Worker.Alone], and its operator still needs as much again.
func (q *Query) Sharers() int {
	if q.host == nil {
		return 1
	}
	return 2 * q.host.query.Workers
}

// Produce runs n partitions, whose rows are in that order. Each should push through [Worker.Emit].
func (q *Query) Produce(n int, out Consumer, produce func(w *Worker, i int) error) error {
	if n == 0 {
		return nil
	}
	taken := 0
	return q.Run(n, out, func(context.Context) (Task, error) {
		if taken == n {
			return nil, nil
		}
		i := taken
		taken++
		return func(w *Worker) error { return produce(w, i) }, nil
	})
}

// Parallel runs n pieces of work that push no rows.
func (q *Query) Parallel(n int, work func(w *Worker, i int) error) error {
	return q.Produce(n, Consumer{}, work)
}

// work runs partitions until none is left.
func (w *Worker) work(out Consumer) error {
	defer w.Arena.Forget()
	defer w.Arena.Release(w.Arena.Open())
	for {
		more, err := w.runNext(out)
		if !more || err != nil {
			return err
		}
		if err := w.scheduled.Yield(); err != nil {
			return err
		}
	}
}

func (w *Worker) runNext(out Consumer) (more bool, err error) {
	defer w.clock.stop(w.clock.start(w.query.Profile))
	task, err := w.claim()
	if task == nil || err != nil {
		return false, err
	}
	if w.query.Tally.Spilled.Load() > 0 { // memory is short
		defer w.Arena.Forget()
	}
	defer w.Arena.Release(w.Arena.Open())
	if err := task(w); err != nil {
		return false, err
	}
	if out.End != nil {
		if err := out.End(w); err != nil {
			return false, err
		}
	}
	return true, w.finish()
}

func (w *Worker) claim() (Task, error) {
	r := w.run
	var err error
	if !r.mu.TryLock() { // its holder may be waiting for a stream of the user's
		err = w.scheduled.Await(func() error {
			r.mu.Lock()
			return nil
		})
	}
	defer r.mu.Unlock()
	if err := cmp.Or(err, w.Ctx.Err()); err != nil || r.ended {
		return nil, err
	}
	r.ended = true // unless next returns a task
	task, err := r.next(w.Ctx)
	if task == nil || err != nil {
		return nil, err
	}
	number := w.query.partitions + uint64(r.started)
	if number >= maxPartitions-w.query.ofLaterTasks {
		return nil, fault.New("LIMIT_EXCEEDED", "a query may have %d partitions, in equal parts for a cluster's tasks; "+
			"run it on less input, or with fewer tasks if one of them gets most of the rows", maxPartitions)
	}
	w.partition, w.order = r.started, number<<orderBits
	r.started, r.ended = r.started+1, false
	return task, nil
}

// arenas keeps scratch memory from one query for the next.
var arenas = sync.Pool{New: func() any { return new(vec.Arena) }}

func (q *Query) newWorker() *Worker {
	w := &Worker{ID: len(q.workers), Arena: arenas.Get().(*vec.Arena), query: q}
	w.Arena.Poison = q.Poison
	return w
}

// Close gives back the workers' scratch memory.
func (q *Query) Close() {
	for _, w := range q.workers {
		if w.Arena.Recycle() {
			arenas.Put(w.Arena)
		}
	}
	q.workers = nil
	if q.host != nil {
		q.host.query.Tally.Spilled.Add(q.Tally.Spilled.Swap(0))
	}
}
