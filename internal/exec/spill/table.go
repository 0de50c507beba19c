package spill

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/internal/data/growth"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/format/inmem"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A Table keeps a result to be read many times: its first rows in memory, until half of a pool is
// in use, and the rest on disk. It is filled through its writers, and then read as [Table.Source].
type Table struct {
	// OnlyDisk holds no rows in memory, for tests.
	OnlyDisk bool
	// Spilled, unless nil, counts the bytes that go to disk.
	Spilled *atomic.Int64

	schema  types.Schema
	columns []types.Type
	pool    *memory.Pool
	held    *memory.Reservation
	chunks  []vec.Chunk

	file    file
	stored  []storedChunk
	arena   vec.Arena
	encoded []byte
}

const chunksInSplit = 16

// A storedChunk has each column apart, so that a scan reads only its own.
type storedChunk struct {
	rows    int
	offsets []int64 // of each column, and of the end
}

// NewTable returns an empty table, which must be closed.
func NewTable(pool *memory.Pool, disk *temp.Space, schema types.Schema) *Table {
	return &Table{
		schema: schema, columns: vec.ChildTypes(types.StructType(schema...)),
		pool: pool, held: pool.NewReservation("a kept result"), file: file{temp.File{Space: disk}},
	}
}

// Scratch returns an empty table for the length of an operator, which must close it.
func Scratch(q *pipeline.Query, columns []types.Type) *Table {
	t := NewTable(q.Memory, q.Memory.Disk(), lo.Map(columns, func(t types.Type, _ int) types.Field { return types.Field{Type: t} }))
	t.OnlyDisk, t.Spilled = true, &q.Tally.Spilled
	return t
}

// Schema returns the columns.
func (t *Table) Schema() types.Schema { return t.schema }

// NewWriter returns one worker's encoder.
func (t *Table) NewWriter() source.Writer { return pipeline.NewChunkWriter(t.columns, t.Add) }

// Add appends rows that take so many bytes, and that it may keep.
func (t *Table) Add(chunk vec.Chunk, bytes int64) error {
	mayHold := t.stored == nil && !t.OnlyDisk && !t.pool.IsPastHalf(bytes)
	if mayHold && t.held.Grow(bytes) == nil {
		t.chunks = append(t.chunks, chunk)
		return nil
	}
	return chunk.Each(&t.arena, chunk.Len, t.store)
}

// Store puts any number of rows on disk, in chunks of at most a batch and so many bytes.
func (t *Table) Store(rows *vec.Batch, bytes int64) error {
	for from := 0; from < rows.Len; from += vec.BatchRows {
		scope := rows.Arena().Open()
		err := rows.Slice(from, min(from+vec.BatchRows, rows.Len)).Split(bytes, func(run *vec.Batch, _ int) error { return t.store(run) })
		rows.Arena().Release(scope)
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) store(rows *vec.Batch) error {
	offsets := make([]int64, len(t.columns)+1)
	t.encoded = t.encoded[:0]
	for i := range t.columns {
		t.encoded = vec.AppendBinary(t.encoded, &t.arena, rows.Col(i))
		offsets[i+1] = int64(len(t.encoded))
	}
	at, err := t.file.write(t.encoded)
	if err != nil {
		return err
	}
	for i := range offsets {
		offsets[i] += at.offset
	}
	t.stored = append(t.stored, storedChunk{rows.Len, offsets})
	if t.Spilled != nil {
		t.Spilled.Add(int64(at.size))
	}
	return nil
}

// Source returns the rows that have been written. Any number of scans may read them at once.
func (t *Table) Source() source.Statistics {
	held := inmem.NewTable(t.schema, t.chunks...)
	if t.stored == nil {
		return held
	}
	t.arena, t.encoded = vec.Arena{}, nil
	return t.after(held, t.stored)
}

// Chain returns the one that t's rows should keep, of those that the context's queries have followed.
func (t *Table) Chain(ctx context.Context) *growth.Chain {
	var size int64
	for _, c := range t.chunks {
		if c.Len > 0 && c.Len <= growth.FewRows {
			size = max(size, lo.Max(lo.Map(c.Cols, func(v *vec.Vector, _ int) int64 { return growth.SizeOfRow(v) })))
		}
	}
	for _, c := range t.stored {
		for i := 1; i < len(c.offsets) && c.rows > 0; i++ {
			size = max(size, (c.offsets[i]-c.offsets[i-1])/int64(c.rows))
		}
	}
	return growth.ChainOf(ctx).KeptBy(size)
}

// after returns the source of some rows in memory, and then some of t's on disk.
func (t *Table) after(held *inmem.Table, stored []storedChunk) *spilled {
	s := &spilled{table: t, held: held, stored: stored, rows: int64(held.Len)}
	for _, c := range stored {
		s.rows += int64(c.rows)
	}
	return s
}

// Stream returns the rows of a table that is [Table.OnlyDisk].
func (t *Table) Stream(q *pipeline.Query) pipeline.Stream {
	return func(out pipeline.Consumer) error {
		runs, columns := slices.Collect(slices.Chunk(t.stored, chunksInSplit)), lo.Range(len(t.columns))
		return q.Produce(len(runs), out, func(w *pipeline.Worker, i int) error {
			return t.read(w.Arena, runs[i], columns, func(b *vec.Batch) error { return w.Emit(out, b) })
		})
	}
}

// Close frees the memory and the disk.
func (t *Table) Close() {
	t.held.Release()
	t.file.close()
	t.chunks = nil
}

// spilled is the source of a table that is partly on disk.
type spilled struct {
	table  *Table
	held   *inmem.Table
	stored []storedChunk
	rows   int64
}

func (s *spilled) String() string {
	return fmt.Sprintf("table of %d rows, %d of them on disk", s.rows, s.rows-int64(s.held.Len))
}

func (s *spilled) Schema(context.Context) (types.Schema, error) { return s.table.schema, nil }
func (s *spilled) Rows() source.Count                           { return source.Exactly(s.rows) }
func (s *spilled) Distinct(int) source.Count                    { return source.Count{} }

func (s *spilled) Scan(ctx context.Context, r *source.Request) (source.Scanner, error) {
	scanner, err := s.held.Scan(ctx, r)
	if err != nil {
		return nil, err
	}
	defer scanner.Close()
	splits, err := native.List(ctx, scanner)
	for run := range slices.Chunk(s.stored, chunksInSplit) {
		splits = append(splits, source.SplitFunc(func(_ context.Context, out *source.Output) error {
			a, emit := native.Unpack(out)
			return s.table.read(a, run, r.Columns, emit)
		}))
	}
	return source.Splits(splits...), err
}

func (t *Table) read(a *vec.Arena, run []storedChunk, columns []int, emit func(*vec.Batch) error) error {
	for _, stored := range run {
		chunk, err := t.load(stored, columns)
		if err != nil {
			return err
		}
		if err := chunk.Each(a, vec.BatchRows, emit); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) load(stored storedChunk, columns []int) (vec.Chunk, error) {
	chunk := vec.Chunk{Len: stored.rows}
	for _, i := range columns {
		at := extent{stored.offsets[i], int(stored.offsets[i+1] - stored.offsets[i])}
		column, err := t.file.read(nil, at, t.columns[i:i+1], stored.rows)
		if err != nil {
			return chunk, err
		}
		chunk.Cols = append(chunk.Cols, column.Cols[0])
	}
	return chunk, nil
}
