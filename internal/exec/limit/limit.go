// Package limit keeps a run of a stream's rows, in order, and stops the stream once it has them.
package limit

import (
	"errors"
	"math"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// New returns the stream of a limit.
func New(q *pipeline.Query, n *plan.Limit, strategy physical.Strategy, input pipeline.Stream) pipeline.Stream {
	return func(out pipeline.Consumer) error {
		q.Limits++
		defer func() { q.Limits-- }()
		w := &window{skip: n.Offset, left: n.Rows, enough: errors.New("the limit has its rows")}
		switch {
		case n.Rows == 0:
			return nil
		case n.Rows == plan.NoLimit:
			w.left = math.MaxInt64
		case strategy == physical.BufferedLimit:
			return hold(q, n, w, input, out)
		}
		return pass(w, input, out)
	}
}

// A window counts rows off, in order.
type window struct {
	skip, left int64
	// enough stops the input. It is this limit's own, so that another doesn't swallow it.
	enough error
}

// cut returns which of the next n rows are kept.
func (w *window) cut(n int) (lo, hi int) {
	skipped := min(w.skip, int64(n))
	kept := min(w.left, int64(n)-skipped)
	w.skip, w.left = w.skip-skipped, w.left-kept
	return int(skipped), int(skipped + kept)
}

func (w *window) ended(err error) error {
	if errors.Is(err, w.enough) {
		return nil
	}
	return err
}

// pass streams a large limit: each worker waits for the partitions before its own.
func pass(win *window, input pipeline.Stream, out pipeline.Consumer) error {
	return win.ended(input(out.Through(func(w *pipeline.Worker, b *vec.Batch) error {
		if err := w.AwaitTurn(); err != nil {
			return err
		}
		if err := w.Emit(out, b.Slice(win.cut(b.Len))); err != nil || win.left > 0 {
			return err
		}
		if out.End != nil {
			if err := out.End(w); err != nil {
				return err
			}
		}
		return win.enough
	})))
}

// hold gathers a small limit's rows, so that the workers before it, and those after,
// run without waiting for each other.
func hold(q *pipeline.Query, n *plan.Limit, win *window, input pipeline.Stream, out pipeline.Consumer) error {
	columns := plan.Types(n.Columns())
	h := newHolder(q, "LIMIT", columns)
	defer h.close()
	add := func(chunk vec.Chunk) error {
		lo, hi := win.cut(chunk.Len)
		if err := h.add(chunk.Slice(nil, lo, hi)); err != nil || win.left > 0 {
			return err
		}
		return win.enough
	}
	err := input(pipeline.Encode(q, func() source.Writer { return pipeline.NewRelay(columns, add) }))
	if err = win.ended(err); err != nil {
		return err
	}
	if h.spilled != nil {
		q.Measures().Took(physical.Spill)
	}
	return h.stream(out)
}

func produce(q *pipeline.Query, rows vec.Chunk, out pipeline.Consumer) error {
	size := q.BatchRows
	return q.Produce((rows.Len+size-1)/size, out, func(w *pipeline.Worker, i int) error {
		return w.Emit(out, rows.Slice(w.Arena, i*size, min((i+1)*size, rows.Len)))
	})
}

// A holder keeps rows in order: the latest in memory, and those before them on disk if need be.
type holder struct {
	query    *pipeline.Query
	columns  []types.Type
	rows     *vec.ChunkBuilder
	reserved *memory.Reservation
	spilled  *spill.Table // nil until there are some
}

func newHolder(q *pipeline.Query, owner string, columns []types.Type) *holder {
	return &holder{query: q, columns: columns, rows: vec.NewChunkBuilder(columns), reserved: q.Memory.NewReservation(owner)}
}

func (h *holder) add(b *vec.Batch) error {
	h.rows.Append(b)
	if fits(h.query, h.reserved, h.rows.Size()) {
		return nil
	}
	if h.spilled == nil {
		h.spilled = spill.Scratch(h.query, h.columns)
	}
	defer h.reserved.Release()
	all := h.rows.Finish()
	return h.spilled.Store(all.Slice(nil, 0, all.Len), h.query.BatchBytes())
}

// fits reserves a size that may double, unless it is time to spill. As much as a batch may always stay.
func fits(q *pipeline.Query, held *memory.Reservation, size int64) bool {
	isDue := size > q.BatchBytes() && spill.IsDue(q, held.Size(), 2*size)
	return !isDue && held.Resize(size) == nil
}

func (h *holder) stream(out pipeline.Consumer) error {
	if h.spilled != nil {
		if err := h.spilled.Stream(h.query)(out); err != nil {
			return err
		}
	}
	return produce(h.query, h.rows.Chunk(), out)
}

func (h *holder) close() {
	h.reserved.Release()
	if h.spilled != nil {
		h.spilled.Close()
	}
}
