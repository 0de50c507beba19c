package spill

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/growth"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/inmem"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A Growing table outlasts queries, and gains the rows of other tables. Like those it keeps its first
// rows in memory and the rest on disk. It gives both back once nothing refers to it.
type Growing struct {
	// Chain is that of the queries whose rows it has gained.
	Chain growth.Chain

	schema types.Schema
	head   *inmem.Growing

	mu       sync.Mutex
	snapshot source.Statistics // nil if there have been changes since
	stored   []storedChunk     // those of the tail that queries may see

	appending sync.Mutex
	tail      *Table // nil until there are rows; its reservation is for the head
}

// NewGrowing returns a table of no rows.
func NewGrowing(schema types.Schema) *Growing {
	return &Growing{schema: vec.DeclaredSchema(schema), head: inmem.NewGrowing(schema)}
}

// Append moves all the rows of a table here, or none if it fails. Their types may differ in their units.
func (g *Growing) Append(ctx context.Context, rows *Table) error {
	g.appending.Lock()
	defer g.appending.Unlock()
	if g.tail == nil {
		g.tail = NewTable(rows.pool, rows.file.disk.Space, g.schema)
		runtime.AddCleanup(g, (*memory.Reservation).Release, g.tail.held)
	}
	t, before := g.tail, g.tail.held.Size()
	defer func() { t.chunks, t.arena, t.encoded = nil, vec.Arena{}, nil }()
	rows.held.Release()
	if err := g.copy(ctx, rows); err != nil {
		t.stored = g.stored
		_ = t.held.Resize(before) // shrinking never fails
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.Chain.Continue(rows.Chain(ctx))
	g.head.Append(t.chunks...)
	g.stored, g.snapshot = t.stored, nil
	return nil
}

func (g *Growing) copy(ctx context.Context, rows *Table) error {
	for _, chunk := range rows.chunks {
		if err := g.add(chunk); err != nil {
			return err
		}
	}
	for _, stored := range rows.stored {
		chunk, err := rows.load(stored, lo.Range(len(rows.columns)))
		if err == nil {
			err = cmp.Or(g.add(chunk), ctx.Err())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *Growing) add(chunk vec.Chunk) error {
	if !slices.EqualFunc(chunk.Cols, g.tail.columns, func(v *vec.Vector, t types.Type) bool { return v.Type == t }) {
		a := &g.tail.arena
		defer a.Release(a.Open())
		chunk.Cols = lo.Map(chunk.Slice(a, 0, chunk.Len).Cols(), func(v *vec.Vector, i int) *vec.Vector {
			return vec.Store(a, vec.ConvertTimes(a, v, g.tail.columns[i]))
		})
	}
	return g.tail.Add(chunk, lo.SumBy(chunk.Cols, (*vec.Vector).Size))
}

// Rows returns the rows as they are now, and the same value for as long as they stay so.
func (g *Growing) Rows() source.Statistics {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.snapshot != nil:
	case g.stored == nil:
		g.snapshot = g.head.Table()
	default:
		g.snapshot = g.tail.after(g.head.Table(), g.stored)
	}
	return g.snapshot
}
