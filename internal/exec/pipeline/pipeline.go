// Package pipeline is what operators are made of: streams of batches, the workers
// that push them, and the order of partitions.
//
// Streams are started one at a time, by the goroutine that runs the query. An operator
// that needs all its input first runs that stream to its end, then produces its own
// partitions. So a worker is in one pipeline at a time, and its state needs no lock.
//
// The package knows no operator. It takes its turns from package sched.
package pipeline

import (
	"cmp"
	"context"
	"iter"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/sched"
	"github.com/weft/weft/internal/base/settings"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
)

// A Stream pushes all of an operator's rows to a consumer, and then returns. It runs
// at most once, and returns the consumer's error unwrapped.
type Stream func(out Consumer) error

// A Consumer takes batches from all workers at once.
type Consumer struct {
	// Push is lent a batch of at least one row, which lives in w's arena.
	Push func(w *Worker, b *vec.Batch) error
	// End, unless nil, is called after each partition's last batch.
	End func(w *Worker) error
	// Keeps, unless nil, reports whether batches are stored as they are, so that they may be computed in place.
	Keeps func(w *Worker) bool
}

// Through returns a consumer that handles batches with push, for an operator that
// passes its results straight on to c.
func (c Consumer) Through(push func(w *Worker, b *vec.Batch) error) Consumer {
	return Consumer{Push: push, End: c.End}
}

// Before is [Consumer.Through] for a push that passes on the very columns that it is given.
func (c Consumer) Before(push func(w *Worker, b *vec.Batch) error) Consumer {
	c.Push = push
	return c
}

// Copying returns a consumer for c, which copies its rows. Views and selections cost nothing
// however large the values that they repeat, so this is where their batches are cut by bytes.
func (c Consumer) Copying() Consumer {
	return c.Before(func(w *Worker, b *vec.Batch) error {
		return w.Split(b, func(run *vec.Batch, _ int) error { return c.Push(w, run) })
	})
}

// A Query is what the operators of one run share.
type Query struct {
	Functions *function.Query // has the query's context
	Memory    *memory.Pool
	Workers   int
	// BatchRows is the size that operators aim for. Only tests lower it from [vec.BatchRows].
	BatchRows int
	// ForceSpill makes operators spill whatever they hold, for tests.
	ForceSpill bool
	// Poison is passed to the arenas.
	Poison bool
	// Profile is nil unless operators are being measured.
	Profile *Profile
	Tally   Tally
	// Limits counts those whose input is running. While there is one, rows that would fail may never be asked for.
	Limits int

	workers      []*Worker
	host         *Worker // that runs all the pipelines, if the query is one from [Worker.Alone]
	partitions   uint64  // started so far
	ofLaterTasks uint64  // the last numbers of partitions, which are not this query's to use
}

// Thresholds returns those of the query's settings.
func (q *Query) Thresholds() *settings.Thresholds { return &q.Functions.Settings.Thresholds }

// BatchBytes returns what a batch of several rows should stay within.
func (q *Query) BatchBytes() int64 { return q.Functions.NewPace(0).Bytes }

// A Worker is one goroutine's part of a query.
type Worker struct {
	ID    int             // below Query.Workers
	Ctx   context.Context // ends when the pipeline does
	Arena *vec.Arena

	query     *Query
	run       *run
	partition int
	order     uint64
	scheduled *sched.Worker
	clock     clock
}

// Order numbers n rows that the worker is handling, as [function.Input] describes:
// the numbers grow within a partition, and from each partition to the next.
func (w *Worker) Order(n int) uint64 {
	w.order += uint64(n)
	return w.order - uint64(n)
}

// Renumber has the worker number its rows as those of another of the pipeline's partitions. It
// is for a scan that takes its splits out of turn, below operators that go only by those numbers.
func (w *Worker) Renumber(partition int) {
	w.order = (w.query.partitions + uint64(partition)) << orderBits
}

// Emit pushes any number of rows in batches of the query's size, and notices cancellation.
// Between batches other queries take their turns, so the caller must hold no lock.
func (w *Worker) Emit(out Consumer, b *vec.Batch) error {
	size := w.query.BatchRows
	for lo := 0; lo < b.Len; lo += size {
		if err := cmp.Or(w.Ctx.Err(), w.scheduled.Yield()); err != nil {
			return err
		}
		scope, part := w.Arena.Open(), b
		if b.Len > size {
			part = b.Slice(lo, min(lo+size, b.Len))
		}
		err := out.Push(w, part)
		w.Arena.Release(scope)
		if err != nil {
			return err
		}
	}
	return nil
}

// Split is [vec.Batch.Split], at the query's bytes for a batch.
func (w *Worker) Split(b *vec.Batch, each func(run *vec.Batch, first int) error) error {
	return b.Split(w.query.BatchBytes(), each)
}

// A Local holds one T for each worker that has asked for it.
type Local[T any] struct {
	create func() *T
	values []*T
}

// NewLocal returns an empty Local. A nil create makes zero values.
func NewLocal[T any](q *Query, create func() *T) *Local[T] {
	if create == nil {
		create = func() *T { return new(T) }
	}
	return &Local[T]{create, make([]*T, q.Workers)}
}

// Get returns w's value.
func (l *Local[T]) Get(w *Worker) *T {
	if l.values[w.ID] == nil {
		l.values[w.ID] = l.create()
	}
	return l.values[w.ID]
}

// All yields the values that were made. It is for use between pipelines.
func (l *Local[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, value := range l.values {
			if value != nil && !yield(value) {
				return
			}
		}
	}
}
