package inmem

import (
	"context"
	"fmt"
	"sync"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A Table is rows in memory. It never changes, so it keeps the statistics that
// queries ask of it.
type Table struct {
	Columns types.Schema
	Chunks  []vec.Chunk
	Len     int

	segments func() []*segment
	samples  sync.Map // field → sample
	unions   sync.Map // field → *union
}

// NewTable returns a table of the rows of some chunks, in order.
func NewTable(schema types.Schema, chunks ...vec.Chunk) *Table {
	t := &Table{Columns: schema, Chunks: chunks}
	for _, c := range chunks {
		t.Len += c.Len
	}
	t.segments = sync.OnceValue(t.divide)
	return t
}

// A segment is the rows of one split.
type segment struct {
	runs   []run
	ranges sync.Map // field → function.Range
}

// A run is rows lo up to hi of a chunk.
type run struct {
	chunk  vec.Chunk
	lo, hi int
}

func (t *Table) divide() (segments []*segment) {
	size, room := partitionRows(uint64(t.Len)), 0
	for _, chunk := range t.Chunks {
		for lo := 0; lo < chunk.Len; {
			if room <= 0 {
				segments, room = append(segments, new(segment)), size
			}
			last, hi := segments[len(segments)-1], min(lo+size, chunk.Len)
			last.runs = append(last.runs, run{chunk, lo, hi})
			room -= hi - lo
			lo = hi
		}
	}
	return segments
}

func (t *Table) String() string { return fmt.Sprintf("table of %d rows", t.Len) }

// Schema implements [source.Source].
func (t *Table) Schema(context.Context) (types.Schema, error) { return t.Columns, nil }

// Rows implements [source.Statistics].
func (t *Table) Rows() source.Count { return source.Exactly(int64(t.Len)) }

// Distinct implements [source.Statistics].
func (t *Table) Distinct(column int) source.Count {
	return source.About(remember(&t.samples, column, t.sample).distinct)
}

// SampledRange returns the least and the greatest of some of a column's values, for estimates.
func (t *Table) SampledRange(column int) function.Range {
	return remember(&t.samples, column, t.sample).seen
}

// FindsBounds tells the planner that the bounds of splits are not stored, but take a pass over them.
func (*Table) FindsBounds() {}

// Scan implements [source.Source].
func (t *Table) Scan(_ context.Context, r *source.Request) (source.Scanner, error) {
	fields := r.Columns
	unions := make([]*union, len(fields))
	for i, field := range fields {
		if len(t.Chunks) > 1 {
			unions[i] = remember(&t.unions, field, t.unite)
		}
	}
	return source.Splits(lo.Map(t.segments(), func(s *segment, _ int) tableSplit { return tableSplit{s, fields, unions} })...), nil
}

func remember[T any](cache *sync.Map, field int, compute func(int) T) T {
	value, ok := cache.Load(field)
	if !ok {
		value, _ = cache.LoadOrStore(field, compute(field))
	}
	return value.(T)
}

type tableSplit struct {
	*segment
	fields []int
	unions []*union
}

func (p tableSplit) Bounds(column int) source.Bounds {
	return native.Bounds(remember(&p.ranges, column, p.bounds))
}

func (p tableSplit) Read(_ context.Context, out *source.Output) error {
	a, emit := native.Unpack(out)
	cols := a.Vectors(len(p.fields))
	for _, r := range p.runs {
		for i, field := range p.fields {
			cols[i] = r.chunk.Cols[field]
		}
		for lo := r.lo; lo < r.hi; lo += vec.BatchRows {
			scope, hi := a.Open(), min(lo+vec.BatchRows, r.hi)
			b := vec.Chunk{Len: r.chunk.Len, Cols: cols}.Slice(a, lo, hi)
			for i, u := range p.unions {
				if u != nil {
					u.recode(b, i, cols[i], lo, hi)
				}
			}
			err := emit(b)
			a.Release(scope)
			if err != nil {
				return err
			}
		}
	}
	return nil
}
