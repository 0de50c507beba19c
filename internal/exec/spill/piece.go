package spill

import (
	"github.com/weft/weft/internal/data/vec"
)

// A piece is rows of one bucket, from one stretch of the input. A long input has hundreds
// of thousands, so it is small, and has no pointer for the collector to follow.
type piece struct {
	order  uint64
	offset int64 // in the file, unless it is kept
	bytes  int64
	rows   int32
	kept   int32 // its number among those that began in memory, from 1; or else 0
}

// A keptPiece has the rows of a piece in memory, until they are evicted.
type keptPiece struct {
	rows  *vec.Chunk
	bytes int64
	at    extent // once rows is nil
}

type routedPiece struct {
	piece
	bucket int
}

// put keeps some rows or encodes them. The caller ends with [Buckets.writeEncoded].
func (b *Buckets) put(a *vec.Arena, wr *writer, bucket int, order uint64, rows *vec.Batch) error {
	const writeBytes = 256 << 10 // a write for each piece would cost twice as much
	defer a.Release(a.Open())
	p := piece{order: order, rows: int32(rows.Len)}
	if b.mayHoldMore() {
		return b.keep(bucket, p, rows)
	}
	p.offset = int64(len(wr.encoded))
	wr.encoded = appendRows(wr.encoded, a, rows, len(b.columns))
	p.bytes = int64(len(wr.encoded)) - p.offset
	wr.listed = append(wr.listed, routedPiece{p, bucket})
	if len(wr.encoded) < writeBytes {
		return nil
	}
	return b.writeEncoded(a, wr)
}

func appendRows(dst []byte, a *vec.Arena, rows *vec.Batch, columns int) []byte {
	for i := range columns {
		dst = vec.AppendBinary(dst, a, rows.Col(i))
	}
	return dst
}

func (b *Buckets) mayHoldMore() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.MayHold && !b.evicted && !b.query.ForceSpill && !b.query.Memory.IsPastHalf(0)
}

func (b *Buckets) keep(bucket int, p piece, rows *vec.Batch) error {
	const vectorBytes = 128 // which is most of a piece of a few wide rows
	copied := vec.NewChunkBuilder(b.columns)
	copied.Append(rows)
	k := &keptPiece{rows: new(copied.Chunk()), bytes: copied.Size() + vectorBytes*int64(len(b.columns))}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.kept = append(b.kept, k)
	p.bytes, p.kept = copied.Size(), int32(len(b.kept))
	b.buckets[bucket] = append(b.buckets[bucket], p)
	return b.held.Grow(k.bytes)
}

// writeEncoded puts a writer's encoded pieces on disk, and in their buckets.
func (b *Buckets) writeEncoded(a *vec.Arena, wr *writer) error {
	if len(wr.listed) == 0 {
		return nil
	}
	at, err := b.write(wr)
	if err != nil {
		return err
	}
	b.list(wr.listed, at)
	wr.listed = wr.listed[:0]
	for _, k := range b.toEvict() {
		if err := b.evict(a, wr, k); err != nil {
			return err
		}
	}
	return nil
}

// write moves a writer's encoded bytes to the disk.
func (b *Buckets) write(wr *writer) (extent, error) {
	at, err := b.file.write(wr.encoded)
	if err != nil {
		return at, err
	}
	wr.encoded = wr.encoded[:0]
	b.onDisk.Store(true)
	b.query.Tally.Spilled.Add(int64(at.size))
	return at, nil
}

func (b *Buckets) list(pieces []routedPiece, written extent) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, p := range pieces {
		p.offset += written.offset
		b.buckets[p.bucket] = append(b.buckets[p.bucket], p.piece)
	}
	b.written += int64(written.size)
}

// toEvict returns the kept pieces, to one caller, once they spare little of the writing.
// The list of a long input's pieces needs their room.
func (b *Buckets) toEvict() []*keptPiece {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.MayHold || b.evicted || b.written <= b.query.Memory.Limit() {
		return nil
	}
	b.evicted = true
	return b.kept
}

func (b *Buckets) evict(a *vec.Arena, wr *writer, k *keptPiece) (err error) {
	defer a.Release(a.Open())
	wr.encoded = appendRows(wr.encoded, a, k.rows.Slice(a, 0, k.rows.Len), len(b.columns))
	k.at, err = b.write(wr)
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.forget(k)
	return nil
}

// forget frees a piece's memory. The caller holds the lock.
func (b *Buckets) forget(k *keptPiece) {
	if k.rows != nil {
		_ = b.held.Grow(-k.bytes) // shrinking never fails
		k.rows = nil
	}
}

// load returns a piece's rows, which last as long as the arena's scope.
func (b *Buckets) load(a *vec.Arena, p piece) (vec.Chunk, error) {
	at := extent{p.offset, int(p.bytes)}
	if p.kept > 0 {
		k := b.kept[p.kept-1]
		if k.rows != nil {
			return *k.rows, nil
		}
		at = k.at
	}
	return b.file.read(a, at, b.columns, int(p.rows))
}
