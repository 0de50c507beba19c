package window

import (
	"slices"

	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/buffer"
	"github.com/weft/weft/internal/fn/function"
)

// A run is whole partitions, sorted.
type run interface {
	// next sets To and Partition for a batch that starts at From, where the last
	// one ended, and returns the columns that the operator passes on.
	next(in *function.WindowInput) (*vec.Batch, error)
	// peers returns the rows that tie with each of that batch's in the first sort keys. It is
	// called once for each of the window's peerKeys.
	peers(in *function.WindowInput, keys int) ([]span, error)
	// These read a column of the layout. Only the last allows a negative row, which is NULL.
	slice(a *vec.Arena, col, from, to int) (*vec.Vector, error)
	take(a *vec.Arena, col int, rows []int32) (*vec.Vector, error)
	takeOrNull(a *vec.Arena, col int, rows []int32) (*vec.Vector, error)
	// mayStartFrame is false only where no RANGE frame starts.
	mayStartFrame(row int32) bool
	// fromStart returns the same rows, of which none has been read.
	fromStart() run
	// batchRows returns how many rows to read at once.
	batchRows() int
}

// A heldRun is in memory.
type heldRun struct {
	sorted, outputs *vec.Batch
	size            int
	partitions      spanReader
	ties            []spanReader // by the number of keys
	startsPeers     []bool
}

func (op *window) newHeldRun(a *vec.Arena, sorted *vec.Batch) *heldRun {
	r := &heldRun{sorted: sorted, size: op.query.BatchRows, startsPeers: vec.Alloc[bool](a, sorted.Len+1)}
	r.partitions.starts = sortkey.Starts(a, r.startsPeers, read(sorted, op.partition)...)
	r.ties = make([]spanReader, len(op.keys)+1)
	marked := 0
	for _, keys := range slices.Sorted(slices.Values(op.peerKeys)) {
		r.ties[keys].starts, marked = sortkey.Starts(a, r.startsPeers, read(sorted, op.keys[marked:keys])...), keys
	}
	for _, m := range op.measures {
		read(sorted, m.args)
		read(sorted, []int{m.filter, m.rangeStart, m.rangeEnd})
	}
	r.outputs = sorted.Pick(op.outputs)
	return r
}

// read gathers columns so that the batch remembers them.
func read(b *vec.Batch, places []int) []*vec.Vector { return buffer.Args(places).Of(b) }

func (r *heldRun) next(in *function.WindowInput) (*vec.Batch, error) {
	in.To = min(in.From+r.size, r.sorted.Len)
	in.Partition = r.partitions.read(in.Arena, in.From, in.To)
	return r.outputs.Slice(in.From, in.To), nil
}

func (r *heldRun) peers(in *function.WindowInput, keys int) ([]span, error) {
	return r.ties[keys].read(in.Arena, in.From, in.To), nil
}

func (r *heldRun) slice(a *vec.Arena, col, from, to int) (*vec.Vector, error) {
	return vec.Slice(a, r.sorted.Col(col), from, to), nil
}

func (r *heldRun) take(a *vec.Arena, col int, rows []int32) (*vec.Vector, error) {
	return vec.Take(a, r.sorted.Col(col), rows), nil
}

func (r *heldRun) takeOrNull(a *vec.Arena, col int, rows []int32) (*vec.Vector, error) {
	return vec.TakeOrNull(a, r.sorted.Col(col), rows), nil
}

func (r *heldRun) fromStart() run {
	fresh := *r
	fresh.partitions.passed, fresh.ties = 0, slices.Clone(r.ties)
	for i := range fresh.ties {
		fresh.ties[i].passed = 0
	}
	return &fresh
}

func (r *heldRun) batchRows() int { return r.size }

func (r *heldRun) mayStartFrame(row int32) bool { return r.startsPeers[row] }

// A spanReader gives each row the group of neighbours that it is in.
type spanReader struct {
	starts []int32 // of each group, and then the number of rows
	passed int     // the groups before that of the last row read
}

func (r *spanReader) read(a *vec.Arena, from, to int) []span {
	spans, starts, group := vec.Scratch[span](a, to-from), r.starts, r.passed
	for i := range spans {
		group += int(uint32(starts[group+1]-int32(from+i)-1) >> 31)
		spans[i] = function.NewSpan(starts[group], starts[group+1])
	}
	r.passed = group
	return spans
}
