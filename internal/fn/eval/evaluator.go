package eval

import (
	"cmp"
	"context"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
)

// An Evaluator runs a program for one goroutine. Its results live in the batch's arena.
type Evaluator struct {
	program *Program
	outer   *Evaluator   // of the call whose lazy argument this computes, if any
	calls   []*callState // by step; made when a row first reaches it
	values  []*vec.Vector

	ctx    context.Context
	order  uint64
	orders []uint64 // of each row, once a volatile program has left some out
	batch  *vec.Batch
	kept   bool // the batch of results will be stored

	// The bytes that built-ins have taken for this batch and still hold. Constants outlast it, and count apart.
	made, madeForGood int64
	reclaimAt         int64 // a reading of [vec.Arena.Used]
	regions           []region
	progress
}

// start begins a batch.
func (e *Evaluator) start(ctx context.Context, order uint64, orders []uint64, b *vec.Batch) {
	e.ctx, e.order, e.orders, e.batch = ctx, order, orders, e.withFields(b)
	e.made, e.madeForGood, e.progress = 0, 0, newProgress(b.Arena())
	if e.outer != nil {
		e.reclaimAt = e.outer.reclaimAt
	} else {
		e.reclaimAt = e.usedBefore + e.program.reclaimedBytes()
	}
}

// NewEvaluator returns an evaluator of p.
func (p *Program) NewEvaluator() *Evaluator {
	return &Evaluator{program: p, calls: make([]*callState, len(p.steps)), values: make([]*vec.Vector, len(p.steps))}
}

// Project returns a column for each expression. One that only names a column of b
// passes it on unread. Order is as in [function.Input]. The batch must have rows.
func (e *Evaluator) Project(ctx context.Context, order uint64, b *vec.Batch) (*vec.Batch, error) {
	return e.project(ctx, order, nil, b)
}

func (e *Evaluator) project(ctx context.Context, order uint64, orders []uint64, b *vec.Batch) (*vec.Batch, error) {
	e.start(ctx, order, orders, b)
	if err := e.run(0, len(e.program.steps)); err != nil {
		return nil, err
	}
	return e.assemble(e.program.outputs), nil
}

// Select returns the rows of b for which every conjunct is true, and their numbers,
// which are nil if all rows are kept.
func (e *Evaluator) Select(ctx context.Context, order uint64, b *vec.Batch) (*vec.Batch, []int32, error) {
	e.start(ctx, order, nil, b)
	var kept []int32
	var pending []bool // the rows that have passed, if they are still to be selected
	a, from := b.Arena(), 0
	for i, stop := range e.program.stops {
		if err := e.run(from, stop); err != nil {
			return nil, nil, err
		}
		from = stop
		passed := vec.TrueRows(a, e.value(e.program.outputs[i]))
		if pending != nil {
			passed, pending = vec.And(a, pending, passed, true), nil
		}
		if i+1 < len(e.program.stops) && e.program.light[i+1] && isDense(passed) {
			pending = passed
			continue
		}
		rows := vec.Where(a, passed, true)
		if len(rows) == e.batch.Len {
			continue
		}
		e.batch, e.orders = e.batch.Take(rows), e.ordersOf(rows)
		if kept == nil {
			kept = rows
		} else {
			kept = vec.Pick(a, kept, rows)
		}
		if len(rows) == 0 {
			break
		}
		if i < len(e.program.stops)-1 {
			e.narrow(stop, rows)
		}
	}
	if e.program.fields != nil {
		return takeUnlessNil(b, kept), kept, nil
	}
	return e.batch, kept, nil
}

func (e *Evaluator) withFields(b *vec.Batch) *vec.Batch {
	if e.program.fields == nil {
		return b
	}
	return b.WithFields(e.program.width, e.program.fields)
}

// ordersOf returns the numbers of some of the batch's rows, or of all for nil. What a volatile
// function gives a row then doesn't depend on which rows share its batch.
func (e *Evaluator) ordersOf(rows []int32) []uint64 {
	if !e.program.isVolatile || rows == nil {
		return e.orders
	}
	return pickOrders(&function.Input{Arena: e.batch.Arena(), Order: e.order, Orders: e.orders}, rows)
}

// pickOrders returns the numbers of some rows. A row that repeats, as in a lambda, gets a new one each time.
func pickOrders(in *function.Input, rows []int32) []uint64 {
	orders := vec.Scratch[uint64](in.Arena, len(rows))
	for i, row := range rows {
		orders[i] = in.OrderOf(int(row))
		if i > 0 && row == rows[i-1] {
			orders[i] = vec.Mix(orders[i-1], orders[i]) >> 1
		}
	}
	return orders
}

// narrow keeps only some rows of the results so far that are still to be read.
func (e *Evaluator) narrow(steps int, rows []int32) {
	for i := range steps {
		if e.program.steps[i].lastUse >= steps {
			e.values[i] = vec.Take(e.batch.Arena(), e.values[i], rows)
		}
	}
}

func (e *Evaluator) run(from, to int) error {
	e.until, e.regions = to, e.regions[:0]
	for i := from; i < to; i++ {
		if !e.isReclaiming() {
			if err := e.runStep(i); err != nil {
				return err
			}
			continue
		}
		r := e.openRegion(i)
		if err := e.runStep(i); err != nil {
			return err
		}
		e.closeRegion(r)
	}
	return nil
}

func (e *Evaluator) runStep(i int) (err error) {
	a, st := e.batch.Arena(), &e.program.steps[i]
	if st.literal != nil {
		e.values[i] = vec.Repeat(a, st.literal, e.batch.Len)
		return nil
	}
	if e.calls[i] == nil {
		e.calls[i] = newCallState(e, st)
	}
	before := a.Taken()
	e.current, e.usedBeforeStep = i, a.Used()
	e.values[i], err = e.calls[i].evaluate()
	if err != nil {
		return err
	}
	if err := cmp.Or(e.count(e.calls[i], e.values[i], int64(a.Taken()-before)), e.checkGrowth(st, e.values[i])); err != nil {
		return fault.At(st.call.Pos, err)
	}
	return nil
}

func (e *Evaluator) value(at slot) *vec.Vector {
	if at.isStep {
		return e.values[at.index]
	}
	return e.batch.Col(at.index)
}

func (e *Evaluator) assemble(slots []slot) *vec.Batch {
	a := e.batch.Arena()
	from, computed := vec.Scratch[int](a, len(slots)), a.Vectors(len(slots))
	for i, at := range slots {
		from[i] = at.index
		if at.isStep {
			computed[i] = e.values[at.index]
		}
	}
	return e.batch.Assemble(from, computed)
}
