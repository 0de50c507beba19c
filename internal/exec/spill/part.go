package spill

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
)

// A Part is some rows of sealed buckets. It can be read any number of times.
type Part struct {
	Rows  int
	Bytes int64

	from   *Buckets
	pieces []piece // shared with the bucket, and never changed
}

// Part returns the rows of one bucket.
func (b *Buckets) Part(bucket int) Part { return b.partOf(b.buckets[bucket]) }

func (b *Buckets) partOf(pieces []piece) Part {
	p := Part{from: b, pieces: pieces}
	for _, pc := range pieces {
		p.Rows, p.Bytes = p.Rows+int(pc.rows), p.Bytes+pc.bytes
	}
	return p
}

// Then returns p's rows followed by those of another part of the same buckets. P may be zero.
func (p Part) Then(next Part) Part {
	return Part{p.Rows + next.Rows, p.Bytes + next.Bytes, next.from, slices.Concat(p.pieces, next.pieces)}
}

// Split cuts p into runs that are each as long as fits allows, and at least one piece.
func (p Part) Split(fits func(bytes int64, rows int) bool) (parts []Part) {
	for i, pc := range p.pieces {
		if n := len(parts); n == 0 || !fits(parts[n-1].Bytes+pc.bytes, parts[n-1].Rows+int(pc.rows)) {
			parts = append(parts, Part{from: p.from})
		}
		last := &parts[len(parts)-1]
		last.Rows, last.Bytes, last.pieces = last.Rows+int(pc.rows), last.Bytes+pc.bytes, p.pieces[i-len(last.pieces):i+1]
	}
	return parts
}

// Thin returns at most n of p's pieces, from all over it.
func (p Part) Thin(n int) Part {
	if n >= len(p.pieces) {
		return p
	}
	return p.from.partOf(lo.Times(n, func(i int) piece { return p.pieces[i*len(p.pieces)/n] }))
}

// Each lends p's rows to emit, in order and on one worker.
func (p Part) Each(w *pipeline.Worker, emit func(*vec.Batch) error) error {
	for _, pc := range p.pieces {
		scope := w.Arena.Open()
		chunk, err := p.from.load(w.Arena, pc)
		if err == nil {
			err = chunk.Each(w.Arena, p.from.query.BatchRows, emit)
		}
		w.Arena.Release(scope)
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
