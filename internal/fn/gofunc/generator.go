package gofunc

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A Processor is one instance of a table function, whatever its number of arguments.
type Processor[R any] struct {
	Process Loop // finds its yield function in [Batch.State]
	Close   func(yield func(R) bool) error
}

// Generator returns the table function whose instances open makes.
func Generator[R any](s *Spec, open func(*Context) (Processor[R], error)) *function.Function {
	return s.define(function.Generator, func(b *binding) {
		b.setColumns()
		b.bound.NewProducer = func(q *function.Query) (function.Producer, error) {
			var user Processor[R]
			err := b.open(q, func(c *Context) (err error) {
				user, err = open(c)
				return err
			})
			e := b.newEmitter(user.Process)
			e.pace = q.NewPace(1)
			yield := yieldTo[R](e)
			if rows, ok := any(yield).(func([]any) bool); ok && b.untyped {
				yield = any(func(row []any) bool { return rows(asText(row)) }).(func(R) bool)
			}
			e.batch.State = yield
			if user.Close != nil {
				e.closing = func(*Batch) error { return user.Close(yield) }
			}
			return e, err
		}
	})
}

// spreads reports whether a table function's result gives a column for each field.
func (b *binding) spreads() bool {
	return b.bound.Result.Kind() == types.KindStruct && b.bound.Result.Name() == ""
}

func (b *binding) setColumns() {
	if b.spreads() {
		b.bound.Columns = codec.ColumnsOf(b.spec.Result, b.bound.Result)
	} else {
		b.bound.Columns = types.Schema{{Name: "col", Type: b.bound.Result, Nullable: b.bound.Nullable}}
	}
}

// flushEvery is the longest that a yielded row waits for more before it is sent on.
// Only then can LIMIT see it, and only then is the context looked at.
const flushEvery = 50 * time.Millisecond

// polls says that nothing preempts a busy goroutine here, so that no timer would fire. The
// emitter then reads the clock itself, more seldom as its batches grow.
const polls = runtime.GOARCH == "wasm"

// An emitter gathers what a table function yields into batches.
type emitter struct {
	// What each yield touches comes first.
	stopped bool
	n, next int // the rows gathered, and the count at which there is more to do
	room    codec.Values
	rows    []int32
	batch   Batch
	due     atomic.Bool

	*binding
	process, closing Loop
	lend             func(room codec.Values) // to the yield function
	writer           *codec.Writer
	size             int      // of a batch
	pace             vec.Pace // of the next; it starts low, so that a small LIMIT wastes few rows
	timer            *time.Timer
	began            time.Time // the batch, if it polls
	scope            vec.Scope
	yield            function.Yield
	err              error
}

func (b *binding) newEmitter(process Loop) *emitter {
	e := &emitter{binding: b, process: b.loopFor(process), writer: b.outputs[0].NewWriter(), stopped: true}
	e.batch.emitter = e
	return e
}

func yieldTo[R any](e *emitter) func(R) bool {
	var room []R
	e.lend = func(values codec.Values) { room = codec.As[R](values) }
	return func(value R) bool {
		if e.stopped {
			return false
		}
		n := e.n
		e.rows[n], e.n = int32(e.batch.Row), n+1
		room[n] = value
		if n+1 < e.next && !e.due.Load() {
			return true
		}
		return e.advance()
	}
}

// Next moves a table function's loop to a row, unless it must stop.
func (b *Batch) Next(row int) bool {
	b.Row = row
	return !b.emitter.due.Load() || b.emitter.flush()
}

func (e *emitter) Process(in *function.Input, yield function.Yield) error {
	if err := e.load(&e.batch, in); err != nil {
		return err
	}
	return e.drive(e.process, in.Len, yield)
}

func (e *emitter) Close(in *function.Input, yield function.Yield) error {
	if e.closing == nil {
		return nil
	}
	e.batch.source = in
	return e.drive(func(b *Batch) error {
		b.Row = -1
		return e.closing(b)
	}, 0, yield)
}

func (e *emitter) drive(loop Loop, rows int, yield function.Yield) error {
	e.yield, e.err, e.stopped = yield, nil, false
	if e.timer == nil {
		e.timer = time.AfterFunc(flushEvery, func() { e.due.Store(true) })
	}
	e.begin()
	err := e.batch.call(loop, 0, rows)
	if row := e.batch.Row; !e.stopped {
		// Rows from before a failure still go out: they may be all that a LIMIT needs.
		e.send()
		if e.err == nil && err != nil {
			e.err = e.blame(row, err)
		}
	}
	e.stopped = true
	e.timer.Stop()
	e.batch.source.Arena.Release(e.scope)
	return e.err
}

func (e *emitter) blame(row int, err error) error {
	if row < 0 {
		return e.failedIn("Close", err)
	}
	return e.failedAt(e.batch.source, row, err)
}

// begin opens a scope with room for one batch.
func (e *emitter) begin() {
	a := e.batch.source.Arena
	e.scope, e.size = a.Open(), min(e.pace.Rows, vec.BatchRows)
	e.n, e.room, e.rows = 0, e.outputs[0].Buffer(a, e.size), vec.Scratch[int32](a, e.size)
	e.lend(e.room)
	e.next = e.nextStop()
	if polls {
		e.began = time.Now()
	}
	e.writer.Reset()
	e.due.Store(false)
	e.timer.Reset(flushEvery)
}

// pollRows is how many rows go by between two readings of the clock.
func (e *emitter) pollRows() int { return max(e.size/128, 1) }

func (e *emitter) nextStop() int {
	switch {
	case e.outputs[0].Mutable:
		return e.n + 1
	case polls:
		return min(e.n+e.pollRows(), e.size)
	}
	return e.size
}

// advance copies a value that could change, and sends a batch that is full or due.
func (e *emitter) advance() bool {
	if e.outputs[0].Mutable && !e.write(e.n-1, e.n) {
		return false
	}
	if e.n == e.size || e.due.Load() || polls && e.n%e.pollRows() == 0 && time.Since(e.began) > flushEvery {
		return e.flush()
	}
	e.next = e.nextStop()
	return true
}

func (e *emitter) flush() bool {
	if e.stopped || !e.send() {
		return false
	}
	e.batch.source.Arena.Release(e.scope)
	e.begin()
	return true
}

func (e *emitter) write(lo, hi int) bool {
	err := e.writer.Write(e.batch.source.Arena, e.room.Slice(lo, hi), nil)
	return err == nil || e.stop(e.blame(int(e.rows[lo+max(codec.RowOf(err), 0)]), badResult(err)))
}

func (e *emitter) send() bool {
	in := e.batch.source
	if in.Ctx.Err() != nil {
		return e.stop(context.Cause(in.Ctx))
	}
	if e.n == 0 {
		return true
	}
	if !e.outputs[0].Mutable && !e.write(0, e.n) {
		return false
	}
	v, err := e.writer.Finish(in.Arena)
	if err != nil {
		return e.stop(e.blame(int(e.rows[0]), badResult(err)))
	}
	e.pace.Observe(e.n, v.CopySize())
	cols := v.Children()
	if !e.spreads() {
		cols = in.Arena.Vectors(1)
		cols[0] = v
	}
	err = e.yield(cols, e.rows[:e.n])
	return err == nil || e.stop(err)
}

// stop makes every later yield return false, as it does itself.
func (e *emitter) stop(err error) bool {
	e.err, e.stopped = err, true
	e.due.Store(true)
	return false
}
