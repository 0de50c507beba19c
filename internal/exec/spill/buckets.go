// Package spill keeps rows that don't fit the memory budget on disk.
//
// Operators hold what they like until half of the budget is in use. Past that they
// divide their rows into buckets, by hash or by range, and work through those a few at
// a time in the other half. The package knows rows only by their types, and nothing of plans.
package spill

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/types"
)

// IsDue reports whether an operator should stop holding rows, given the bytes that it has
// reserved and those that it will need in all. One that needs little is let be.
func IsDue(q *pipeline.Query, reserved, needed int64) bool {
	if q.ForceSpill {
		return true
	}
	return needed > q.Memory.FairShare()/256 && q.Memory.IsPastHalf(needed-reserved)
}

// Allowance returns the bytes that an operator may use on the buckets that it has in hand.
func Allowance(q *pipeline.Query) int64 {
	return cmp.Or(int64(q.Thresholds().SpillBytes), q.Memory.FairShare()/4/int64(q.Sharers()))
}

// pendingBytes is how much a worker gathers before it divides that among buckets on disk.
func pendingBytes(q *pipeline.Query) int64 {
	const most = 16 << 20
	return min(Allowance(q)/int64(4*q.Workers), most)
}

const (
	// columnBytes is the least that a piece should have of each column, since each has a cost of its own.
	columnBytes   = 128
	fewestBuckets = 8
)

// FanOut returns how many buckets may be filled evenly at once, with rows of so many columns. With more
// their pieces would be tiny, and the list of those would itself fill the memory.
func FanOut(q *pipeline.Query, columns int) int {
	const pieceBytes, most = 8 << 10, 128
	return q.Thresholds().SpillBuckets.Or(int(min(max(pendingBytes(q)/int64(max(pieceBytes, columnBytes*columns)), fewestBuckets), most)))
}

// HashBits returns how many bits of a hash should pick a bucket: the usual number, unless rows are
// so wide that a piece would have only one or two. It varies with the query's share of memory.
func HashBits(q *pipeline.Query, columns, usual int) int {
	buckets := max(pendingBytes(q)/int64(columnBytes*max(columns, 1)), fewestBuckets)
	return min(bits.Len64(uint64(buckets))-1, usual)
}

// Buckets is rows divided into numbered buckets, each of which keeps the order of the
// input. Workers fill it at once. It is then sealed, read and closed.
type Buckets struct {
	// MayHold lets rows stay in memory until spilling is due. They follow the others once those are far more.
	MayHold bool
	// Others counts the buckets that its operator fills at the same time, with which it shares the room for pending rows.
	Others int

	query   *pipeline.Query
	owner   string
	columns []types.Type
	writers *pipeline.Local[writer]
	file    file
	onDisk  atomic.Bool

	mu      sync.Mutex
	buckets [][]piece
	kept    []*keptPiece
	held    *memory.Reservation
	written int64 // bytes
	evicted bool
}

// A writer is one worker's rows that are still to be divided.
type writer struct {
	pending *vec.ChunkBuilder
	routes  []int32
	order   uint64
	encoded []byte
	listed  []routedPiece // those in encoded
	held    *memory.Reservation
}

// New returns n empty buckets. The owner is the operator, as errors name it.
func New(q *pipeline.Query, owner string, columns []types.Type, n int) *Buckets {
	return &Buckets{
		query: q, owner: owner, columns: columns, buckets: make([][]piece, n), held: q.Memory.NewReservation(owner),
		file: file{temp.File{Space: q.Memory.Disk()}},
		writers: pipeline.NewLocal(q, func() *writer {
			return &writer{pending: vec.NewChunkBuilder(columns), held: q.Memory.NewReservation(owner)}
		}),
	}
}

// A Router returns the bucket of each row.
type Router func(w *pipeline.Worker, b *vec.Batch) ([]int32, error)

// Fill divides all the rows of a stream, and seals the buckets.
func (b *Buckets) Fill(input pipeline.Stream, route Router) error {
	err := input(pipeline.Consumer{
		Push: func(w *pipeline.Worker, rows *vec.Batch) error {
			routes, err := route(w, rows)
			if err != nil {
				return err
			}
			return b.Add(w, rows, routes)
		},
		End: b.Flush,
	})
	if err != nil {
		return err
	}
	return b.Seal()
}

// Add puts row i in bucket routes[i]. Rows keep their order if each partition ends with [Buckets.Flush].
func (b *Buckets) Add(w *pipeline.Worker, rows *vec.Batch, routes []int32) error {
	return b.AddAt(w, w.Order(rows.Len), rows, routes)
}

// AddAt is [Buckets.Add] for rows that are numbered already, from order on.
func (b *Buckets) AddAt(w *pipeline.Worker, order uint64, rows *vec.Batch, routes []int32) error {
	return w.Split(rows, func(run *vec.Batch, first int) error {
		return b.add(w, order+uint64(first), run, routes[first:first+run.Len])
	})
}

// Flush ends a stretch of neighbouring rows that a worker has added.
func (b *Buckets) Flush(w *pipeline.Worker) error { return b.flush(w.Arena, b.writers.Get(w)) }

func (b *Buckets) add(w *pipeline.Worker, order uint64, rows *vec.Batch, routes []int32) error {
	wr := b.writers.Get(w)
	if wr.pending.Len == 0 {
		wr.order = order
	}
	wr.pending.Append(rows)
	wr.routes = append(wr.routes, routes...)
	if wr.held.Resize(wr.pending.Size()+int64(cap(wr.encoded))) != nil { // they are on their way out anyway
		return b.retire(w.Arena, wr)
	}
	if !b.isFull(wr.pending) {
		return nil
	}
	return b.flush(w.Arena, wr)
}

// isFull makes pieces large enough for a disk to read quickly. Where they may stay in
// memory, it is better that the pending rows stay in cache.
func (b *Buckets) isFull(pending *vec.ChunkBuilder) bool {
	const mostRows = 2 << 20
	bytes := pendingBytes(b.query) / int64(1+b.Others)
	if b.MayHold && !b.IsOnDisk() || b.query.ForceSpill {
		return pending.Len >= len(b.buckets)*b.query.BatchRows/4 || pending.Used() >= bytes/2
	}
	if b.query.Tally.Spilled.Load()/4 > b.query.Memory.Limit() { // the list of pieces would take more than this does
		bytes *= 2
	}
	return pending.Used() >= bytes || pending.Len >= mostRows
}

func (b *Buckets) flush(a *vec.Arena, wr *writer) error {
	defer a.Forget()
	defer a.Release(a.Open())
	all := wr.pending.Chunk()
	rows, bounds := Divide(a, wr.routes, len(b.buckets))
	for bucket := range b.buckets {
		if mine := rows[bounds[bucket]:bounds[bucket+1]]; len(mine) > 0 {
			if err := b.put(a, wr, bucket, wr.order, all.Take(a, mine)); err != nil {
				return err
			}
		}
	}
	wr.pending.Recycle()
	wr.routes = wr.routes[:0]
	return b.writeEncoded(a, wr)
}

// Divide lists rows by bucket: those of bucket i are rows[bounds[i]:bounds[i+1]], in order.
func Divide(a *vec.Arena, routes []int32, buckets int) (rows, bounds []int32) {
	bounds = vec.Alloc[int32](a, buckets+2)
	for _, bucket := range routes {
		bounds[bucket+2]++
	}
	for i := range buckets {
		bounds[i+2] += bounds[i+1]
	}
	rows = vec.Scratch[int32](a, len(routes))
	for row, bucket := range routes {
		rows[bounds[bucket+1]] = int32(row)
		bounds[bucket+1]++
	}
	return rows, bounds[:buckets+1]
}

// Put adds rows to one bucket at once. Order is that of the first, as [pipeline.Worker.Order] gives it.
func (b *Buckets) Put(w *pipeline.Worker, bucket int, order uint64, rows *vec.Batch) error {
	wr := b.writers.Get(w)
	if err := b.put(w.Arena, wr, bucket, order, rows); err != nil {
		return err
	}
	return b.writeEncoded(w.Arena, wr)
}

// Append adds rows to the first bucket at once, in pieces of at most a batch.
func (b *Buckets) Append(w *pipeline.Worker, rows *vec.Batch) error {
	return w.Emit(pipeline.Consumer{Push: func(w *pipeline.Worker, run *vec.Batch) error {
		return b.Put(w, 0, w.Order(run.Len), run)
	}}.Copying(), rows)
}

// Seal ends the filling.
func (b *Buckets) Seal() error {
	writers := slices.Collect(b.writers.All())
	err := b.query.Parallel(len(writers), func(w *pipeline.Worker, i int) error { return b.retire(w.Arena, writers[i]) })
	for _, pieces := range b.buckets {
		slices.SortStableFunc(pieces, func(x, y piece) int { return cmp.Compare(x.order, y.order) })
	}
	return err
}

// retire flushes a writer, and frees its memory.
func (b *Buckets) retire(a *vec.Arena, wr *writer) error {
	err := b.flush(a, wr)
	wr.held.Release()
	*wr = writer{pending: vec.NewChunkBuilder(b.columns), held: wr.held}
	return err
}

// Len returns the number of buckets.
func (b *Buckets) Len() int { return len(b.buckets) }

// IsOnDisk reports whether any rows have left memory.
func (b *Buckets) IsOnDisk() bool { return b.onDisk.Load() }

// Drop frees the memory of a bucket that won't be read again.
func (b *Buckets) Drop(bucket int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, p := range b.buckets[bucket] {
		if p.kept > 0 {
			b.forget(b.kept[p.kept-1])
		}
	}
	b.buckets[bucket] = nil
}

// Close frees the memory and the disk.
func (b *Buckets) Close() {
	for wr := range b.writers.All() {
		wr.held.Release()
	}
	b.held.Release()
	b.file.close()
	b.buckets, b.kept = nil, nil
}
