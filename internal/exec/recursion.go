package exec

import (
	"sync/atomic"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/hashtable"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/aggregate"
	"github.com/weft/weft/internal/exec/buffer"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

const recursionOwner = "recursive query"

// A loop is one run of a recursion. It holds two levels at most, and those on disk if need be.
type loop struct {
	*operator
	op    *plan.Recursion
	last  *buffer.Buffer
	found atomic.Int64 // rows, of all levels

	// Unless duplicates are kept, the rows so far are in seen or, once they are too many, in spilled.
	seen    *hashtable.Grouper
	held    *memory.Reservation
	spilled *spill.Table
}

// Recursion passes each level on before it computes the next, so a limit above can end it.
func (o *operator) Recursion(n *plan.Recursion) error {
	l := &loop{operator: o, op: n, held: o.q.Memory.NewReservation(recursionOwner)}
	if n.Distinct {
		l.seen = hashtable.NewGrouper(plan.Types(n.Cols))
	}
	if o.loops == nil {
		o.loops = map[plan.LoopID]*loop{}
	}
	o.loops[n.Loop] = l
	defer l.close()
	var ahead forecast
	err := l.advance(0, n.FromAnchor)
	for level := int64(1); err == nil && (l.last.Len > 0 || l.last.Spilled != nil && l.last.Spilled.Rows > 0); level++ {
		if n.MaxLevels != plan.NoLimit && level > n.MaxLevels {
			return fault.New("RECURSION_LEVEL_LIMIT_EXCEEDED", "a recursive query still finds rows after %d levels; if it does end, "+
				"give it MAX RECURSION LEVEL or SET spark.sql.cteRecursionLevelLimit", n.MaxLevels)
		}
		err = ahead.check(l, level)
		if err == nil {
			err = l.rows(o.out)
		}
		if err == nil {
			err = l.advance(1, n.FromStep)
		}
	}
	return err
}

func (l *loop) close() {
	l.replace(nil)
	l.held.Release()
	if l.spilled != nil {
		l.spilled.Close()
	}
}

func (o *operator) LastLevel(n *plan.LastLevel) error { return o.loops[n.Loop].rows(o.out) }

// advance computes the next level from one of the inputs.
func (l *loop) advance(input int, values []plan.Expr) error {
	var rows pipeline.Stream = func(out pipeline.Consumer) error {
		return l.input(input)(pipeline.NewProjection(l.q, l.node.Inputs[input].Op.Columns(), values...).Into(out))
	}
	if l.op.Distinct {
		rows = l.unseen(rows)
	}
	need := func(bytes int64, _ int) int64 { return 4 * bytes } // with the next level, and the step's own work
	next, err := buffer.Collect(l.q, recursionOwner, plan.Types(l.op.Cols), need, func(out pipeline.Consumer) error {
		return rows(out.Through(func(w *pipeline.Worker, b *vec.Batch) error {
			if err := l.check(l.found.Add(int64(b.Len))); err != nil {
				return err
			}
			return out.Push(w, b)
		}))
	})
	l.replace(next)
	if err != nil || l.spilled == nil {
		return err
	}
	return l.rows(pipeline.Encode(l.q, l.spilled.NewWriter))
}

func (l *loop) check(rows int64) error {
	if l.op.MaxRows != plan.NoLimit && rows > l.op.MaxRows {
		return fault.New("RECURSION_ROW_LIMIT_EXCEEDED", "a recursive query finds more than %d rows; if it does end, SET spark.sql.cteRecursionRowLimit", l.op.MaxRows)
	}
	return nil
}

func (l *loop) replace(next *buffer.Buffer) {
	if l.last != nil {
		l.last.Release()
	}
	l.last = next
	for _, result := range l.node.Stale {
		l.forget(result)
	}
}

// rows is the stream of the last level.
func (l *loop) rows(out pipeline.Consumer) error {
	if l.last.Spilled != nil {
		return l.last.Spilled.Stream(out)
	}
	return l.q.Produce(len(l.last.Runs), out, func(w *pipeline.Worker, i int) error {
		return l.last.Runs[i].Chunk().Each(w.Arena, l.q.BatchRows, func(b *vec.Batch) error { return w.Emit(out, b) })
	})
}

// unseen gives each of a stream's rows once, and none that an earlier level had.
func (l *loop) unseen(rows pipeline.Stream) pipeline.Stream {
	return func(out pipeline.Consumer) error {
		columns, first := plan.Types(l.op.Cols), 0
		if l.seen != nil {
			first = l.seen.Len()
		}
		level := spill.Scratch(l.q, columns) // stays empty while the rows fit
		defer level.Close()
		var a vec.Arena
		note := func(chunk vec.Chunk) error {
			if l.seen == nil {
				return level.Add(chunk, 0)
			}
			isFull, err := l.see(&a, chunk)
			if err != nil || !isFull {
				return err
			}
			return l.evict(&a, first, level)
		}
		if err := rows(pipeline.Encode(l.q, func() source.Writer { return pipeline.NewRelay(columns, note) })); err != nil {
			return err
		}
		if l.seen == nil {
			l.q.Measures().Took(physical.Spill)
			return aggregate.Unseen(l.q, columns, level.Stream(l.q), l.spilled.Stream(l.q))(out)
		}
		all, size := l.seen.Keys(), l.q.BatchRows
		return l.q.Produce((all.Len-first+size-1)/size, out, func(w *pipeline.Worker, i int) error {
			return w.Emit(out, all.Slice(w.Arena, first+i*size, min(first+(i+1)*size, all.Len)))
		})
	}
}

// see adds rows to those that are seen in memory, and reports whether there is room for no more.
func (l *loop) see(a *vec.Arena, rows vec.Chunk) (isFull bool, err error) {
	_ = rows.Each(a, vec.BatchRows, func(b *vec.Batch) error {
		cols := b.Cols()
		for i, col := range cols {
			if vec.HasFloats(col.Type) {
				cols[i] = vec.WithoutNegativeZero(a, col)
			}
		}
		l.seen.Assign(a, cols)
		return nil
	})
	size := l.seen.Size() // which may double
	return spill.IsDue(l.q, l.held.Size(), 2*size) || l.held.Resize(size) != nil, l.check(int64(l.seen.Len()))
}

// evict moves the seen rows to disk. Those from first on are of the level in hand.
func (l *loop) evict(a *vec.Arena, first int, level *spill.Table) error {
	defer a.Release(a.Open())
	all := l.seen.Keys()
	l.seen, l.spilled = nil, spill.Scratch(l.q, plan.Types(l.op.Cols))
	l.held.Release()
	if err := l.spilled.Store(all.Slice(a, 0, first), l.q.BatchBytes()); err != nil {
		return err
	}
	return level.Store(all.Slice(a, first, all.Len), l.q.BatchBytes())
}
