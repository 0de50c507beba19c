package spill

import (
	"slices"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
)

// A Part is some rows of sealed buckets. It can be read any number of times.
type Part struct {
	Rows  int
	Bytes int64

	from   *Buckets
	pieces []*piece
}

// Part returns the rows of one bucket.
func (b *Buckets) Part(bucket int) Part { return Part{from: b}.with(b.buckets[bucket]...) }

func (p Part) with(pieces ...*piece) Part {
	for _, pc := range pieces {
		p.Rows, p.Bytes = p.Rows+pc.rows, p.Bytes+pc.bytes
	}
	p.pieces = append(p.pieces, pieces...)
	return p
}

// Then returns p's rows followed by those of another part of the same buckets. P may be zero.
func (p Part) Then(next Part) Part {
	p.from, p.pieces = next.from, slices.Clip(p.pieces)
	return p.with(next.pieces...)
}

// Split cuts p into runs that are each as long as fits allows, and at least one piece.
func (p Part) Split(fits func(bytes int64, rows int) bool) (parts []Part) {
	for _, pc := range p.pieces {
		if n := len(parts); n == 0 || !fits(parts[n-1].Bytes+pc.bytes, parts[n-1].Rows+pc.rows) {
			parts = append(parts, Part{from: p.from})
		}
		parts[len(parts)-1] = parts[len(parts)-1].with(pc)
	}
	return parts
}

// Thin returns at most n of p's pieces, from all over it.
func (p Part) Thin(n int) Part {
	if n >= len(p.pieces) {
		return p
	}
	thin := Part{from: p.from}
	for i := range n {
		thin = thin.with(p.pieces[i*len(p.pieces)/n])
	}
	return thin
}

// Each passes p's rows to emit, in order and on one worker.
func (p Part) Each(w *pipeline.Worker, emit func(*vec.Batch) error) error {
	for _, pc := range p.pieces {
		chunk, err := p.load(pc)
		if err == nil {
			err = chunk.Each(w.Arena, p.from.query.BatchRows, emit)
		}
		w.Arena.Forget()
		if err == nil {
			err = w.Ctx.Err()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Divide puts p's rows into n new buckets, on one worker. They are sealed, and must be closed even if it fails.
func (p Part) Divide(w *pipeline.Worker, n int, route func(*vec.Batch) []int32) (*Buckets, error) {
	b := New(p.from.query, p.from.owner, p.from.columns, n)
	b.MayHold = p.from.MayHold && !p.from.evicted
	if err := p.Each(w, func(rows *vec.Batch) error { return b.Add(w, rows, route(rows)) }); err != nil {
		return b, err
	}
	return b, b.retire(w.Arena, b.writers.Get(w))
}

func (p Part) load(pc *piece) (vec.Chunk, error) {
	if pc.held != nil {
		return *pc.held, nil
	}
	return p.from.file.read(pc.at, p.from.columns, pc.rows)
}

// Stream is a [pipeline.Stream] of p's rows, in order.
func (p Part) Stream(out pipeline.Consumer) error {
	q := p.from.query
	// A partition's end flushes the buckets that it is divided into, so long ones make larger pieces.
	most := max(32*q.BatchRows, p.Rows/(16*q.Workers))
	if rounds := p.Rows/(most*q.Workers) + 1; p.Rows > most { // so that the workers end together
		most = p.Rows/(rounds*q.Workers) + 1
	}
	parts := p.Split(func(_ int64, rows int) bool { return rows <= most })
	return q.Produce(len(parts), out, func(w *pipeline.Worker, i int) error {
		return parts[i].Each(w, func(b *vec.Batch) error { return w.Emit(out, b) })
	})
}
