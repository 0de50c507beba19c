// Package buffer holds the input of an operator that needs all of it, in the order
// of its rows and within the memory budget.
package buffer

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/types"
)

// RunRows returns how many rows can be worked on within the processor's cache.
func RunRows(q *pipeline.Query) int { return 32 * q.BatchRows }

// A Run is rows that were neighbours in the input: at most about [RunRows] of them, or a batch's bytes.
type Run struct {
	*vec.ChunkBuilder
	order uint64
}

// A Buffer is the rows of a stream.
type Buffer struct {
	Runs []Run // in order, none empty
	Len  int
	// Divided has all the rows instead, if they were too many for memory.
	Divided *spill.Buckets
	// Spilled is then its one bucket, after [Collect].
	Spilled *spill.Part

	query *pipeline.Query
	owner string
	types []types.Type
	held  []*memory.Reservation
}

// A collector is one worker's part of the runs.
type collector struct {
	runs   []Run
	isOpen bool // the last run may grow
	closed int64
	held   *memory.Reservation
}

// Collect runs a stream to its end. The owner is the operator, as errors name it.
// With a nil need the rows are never spilled. Release the buffer, unless there is an error.
func Collect(q *pipeline.Query, owner string, columns []types.Type, need Need, input pipeline.Stream) (*Buffer, error) {
	whole := func() (*spill.Buckets, spill.Router) { return spill.New(q, owner, columns, 1), nil }
	buf, err := CollectOrDivide(q, owner, columns, need, whole, input)
	if err == nil && buf.Divided != nil {
		buf.Spilled = new(buf.Divided.Part(0))
	}
	return buf, err
}

// CollectOrDivide is [Collect] for an operator that knows how it would divide spilled rows, and
// so has them written only once.
func CollectOrDivide(q *pipeline.Query, owner string, columns []types.Type, need Need, divide Division, input pipeline.Stream) (*Buffer, error) {
	collectors := pipeline.NewLocal(q, func() *collector { return &collector{held: q.Memory.NewReservation(owner)} })
	o := &overflow{query: q, need: need, division: sync.OnceValues(divide)}
	err := input(pipeline.Consumer{
		Push: func(w *pipeline.Worker, b *vec.Batch) error {
			c := collectors.Get(w)
			return o.add(w, c, b, func() error { return c.add(w.Order(b.Len), b, columns, q) })
		},
		End: func(w *pipeline.Worker) error {
			collectors.Get(w).closeRun()
			return o.flush(w)
		},
	}.Copying())
	if err == nil {
		err = o.finish(slices.Collect(collectors.All()))
	}
	buf := &Buffer{query: q, owner: owner, types: columns}
	if o.began.Load() {
		buf.Divided, _ = o.division()
	}
	for c := range collectors.All() {
		buf.Runs, buf.held = append(buf.Runs, c.runs...), append(buf.held, c.held)
	}
	if err != nil {
		buf.Release()
		return nil, err
	}
	slices.SortFunc(buf.Runs, func(x, y Run) int { return cmp.Compare(x.order, y.order) })
	for _, run := range buf.Runs {
		buf.Len += run.Len
	}
	return buf, nil
}

// Load holds rows that were spilled. Their number is known, so the runs are made at their full size.
// Release the buffer, unless there is an error.
func Load(q *pipeline.Query, owner string, columns []types.Type, rows spill.Part) (*Buffer, error) {
	most := min(RunRows(q), rows.Rows/q.Workers+q.BatchRows)
	parts := rows.Split(func(bytes int64, n int) bool { return n <= most && bytes <= q.BatchBytes() })
	buf := &Buffer{Runs: make([]Run, len(parts)), Len: rows.Rows, query: q, owner: owner, types: columns}
	for range parts {
		buf.held = append(buf.held, q.Memory.NewReservation(owner))
	}
	err := q.Parallel(len(parts), func(w *pipeline.Worker, i int) error {
		run := vec.NewChunkBuilder(columns)
		for _, col := range run.Cols {
			col.Grow(parts[i].Rows, 0)
		}
		buf.Runs[i] = Run{run, uint64(i)}
		return parts[i].Each(w, func(b *vec.Batch) error {
			run.Append(b)
			return buf.held[i].Resize(run.Size())
		})
	})
	if err != nil {
		buf.Release()
		return nil, err
	}
	return buf, nil
}

func (c *collector) add(order uint64, b *vec.Batch, columns []types.Type, q *pipeline.Query) error {
	if !c.isOpen {
		c.runs, c.isOpen = append(c.runs, Run{vec.NewChunkBuilder(columns), order}), true
	}
	run := c.runs[len(c.runs)-1]
	run.Append(b)
	if run.Len == b.Len && len(c.runs) > 1 {
		run.GrowLike(c.runs[len(c.runs)-2].ChunkBuilder)
	}
	err := c.held.Resize(c.closed + run.Size())
	if run.Len >= RunRows(q) || run.Used() >= q.BatchBytes() {
		c.closeRun()
	}
	return err
}

func (c *collector) closeRun() {
	if c.isOpen {
		c.closed, c.isOpen = c.held.Size(), false
	}
}

// Size returns the bytes that b holds.
func (b *Buffer) Size() (size int64) {
	for _, held := range b.held {
		size += held.Size()
	}
	return size
}

// Release gives back b's memory.
func (b *Buffer) Release() {
	for _, held := range b.held {
		held.Release()
	}
	if b.Divided != nil {
		b.Divided.Close()
	}
	b.Runs = nil
}

// CheckRows refuses more rows than can be numbered in a selection.
func CheckRows(owner string, rows int) error {
	if rows >= math.MaxInt32 {
		return fault.New("COLLECTION_SIZE_LIMIT_EXCEEDED", "a %s can't hold %d rows together; the limit is %d", owner, rows, math.MaxInt32-1)
	}
	return nil
}

// Merge turns the runs into one chunk, which counts as b's memory.
func (b *Buffer) Merge() (vec.Chunk, error) {
	if err := CheckRows(b.owner, b.Len); err != nil {
		return vec.Chunk{}, err
	}
	switch len(b.Runs) {
	case 0:
		return vec.NewChunkBuilder(b.types).Chunk(), nil
	case 1:
		return b.Runs[0].Chunk(), nil
	}
	merged := vec.Chunk{Len: b.Len, Cols: make([]*vec.Vector, len(b.types))}
	err := b.query.Parallel(len(b.types), func(w *pipeline.Worker, col int) error {
		parts, size := make([]*vec.Vector, len(b.Runs)), int64(0)
		for i, run := range b.Runs {
			parts[i], size, run.Cols[col] = run.Cols[col].Vector(), size+run.Cols[col].Size(), nil
		}
		copying := b.query.Memory.NewReservation(b.owner)
		defer copying.Release()
		if err := copying.Grow(size); err != nil {
			return err
		}
		merged.Cols[col] = vec.Merge(w.Arena, parts...)
		return nil
	})
	b.Runs = nil
	return merged, err
}
