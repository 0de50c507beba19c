package engine

import (
	"context"
	"runtime"
	"sync"

	"github.com/weft/weft/internal/data/growth"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A Cache is a result that outlasts its query. Its snapshots keep it until they are closed.
type Cache struct {
	schema types.Schema
	chain  *growth.Chain
	*cached
}

type cached struct {
	mu      sync.Mutex
	table   *spill.Table
	rows    source.Statistics // nil once it has been released
	readers int
}

// Cache runs the query into a cache. That is released when nothing refers to it, if not before.
func (j Job) Cache(ctx context.Context) (*Cache, error) {
	ctx = growth.WithChain(ctx)
	c := &Cache{cached: new(cached)}
	err := j.Run(ctx, Staging(func(rows *spill.Table) { c.table, rows.OnlyDisk = rows, j.ForceSpill }))
	if err != nil {
		c.Release()
		return nil, err
	}
	c.schema, c.rows, c.chain = c.table.Schema(), c.table.Source(), c.table.Chain(ctx)
	runtime.AddCleanup(c, (*cached).Release, c.cached)
	return c, nil
}

// Release frees the rows, once the queries that are reading them have ended.
func (c *cached) Release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rows = nil
	c.closeIfUnused()
}

// IsHeld reports whether the cache has not been released.
func (c *cached) IsHeld() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.rows != nil
}

func (c *cached) closeIfUnused() {
	if c.rows == nil && c.readers == 0 && c.table != nil {
		c.table.Close()
		c.table = nil
	}
}

func (*Cache) String() string { return "cache" }

// Schema implements [source.Source].
func (c *Cache) Schema(context.Context) (types.Schema, error) { return c.schema, nil }

// Scan implements [source.Source]. Only a snapshot has rows.
func (*Cache) Scan(context.Context, *source.Request) (source.Scanner, error) {
	return nil, plan.ErrReleased
}

// Snapshot implements [source.Snapshotter].
func (c *Cache) Snapshot(ctx context.Context) (source.Source, error) {
	growth.ChainOf(ctx).Continue(c.chain)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.rows == nil {
		return nil, plan.ErrReleased
	}
	c.readers++
	return &cacheReader{c.rows, c.cached}, nil
}

type cacheReader struct {
	source.Statistics
	of *cached
}

func (r *cacheReader) String() string { return "cached " + r.Statistics.String() }

func (r *cacheReader) Close() error {
	r.of.mu.Lock()
	defer r.of.mu.Unlock()
	r.of.readers--
	r.of.closeIfUnused()
	return nil
}
