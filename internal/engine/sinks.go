package engine

import (
	"context"
	"errors"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/format/inmem"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A transient sink leaves nothing to commit or remove.
type transient func() source.Writer

func (t transient) NewWriter() source.Writer { return t() }
func (transient) Commit() error              { return nil }
func (transient) Abort()                     {}

func columnTypes(schema types.Schema) []types.Type {
	return vec.ChildTypes(types.StructType(schema...))
}

// Collect runs the query into memory. Check, unless nil, may refuse its schema first.
func (j Job) Collect(ctx context.Context, check func(types.Schema) error) (*inmem.Table, error) {
	var table *inmem.Table
	j.holdsResult = true
	err := j.Run(ctx, func(s types.Schema, pool *memory.Pool) (source.Sink, error) {
		if check != nil {
			if err := check(s); err != nil {
				return nil, err
			}
		}
		return Collecting(func(rows *inmem.Table) { table = rows })(s, pool)
	})
	if err != nil {
		return nil, err
	}
	return table, nil
}

// Collecting makes a sink in memory, whose commit passes the rows to done.
func Collecting(done func(*inmem.Table)) NewSink {
	return func(schema types.Schema, pool *memory.Pool) (source.Sink, error) {
		rows := pipeline.NewCollector(pool, "the collected result", columnTypes(schema))
		return collecting{rows.NewWriter, func() { done(inmem.NewTable(schema, rows.Chunks...)) }}, nil
	}
}

type collecting struct {
	transient
	done func()
}

func (c collecting) Commit() error {
	c.done()
	return nil
}

// Staging makes a sink for rows that are to outlast the query, on disk if need be. It tells made
// their table at once, which the caller closes whatever becomes of the query.
func Staging(made func(*spill.Table)) NewSink {
	return func(schema types.Schema, query *memory.Pool) (source.Sink, error) {
		rows := spill.NewTable(query.Lasting(), query.Disk(), schema)
		made(rows)
		return transient(rows.NewWriter), nil
	}
}

// Discard runs the query and drops its rows.
func (j Job) Discard(ctx context.Context) error {
	return j.Run(ctx, func(types.Schema, *memory.Pool) (source.Sink, error) { return transient(discard), nil })
}

var errExited = errors.New("runtime.Goexit was called during the query")

// Stream runs the query, and passes its schema to start and then its rows to emit, in
// order and on the caller's goroutine. The workers run only a bounded way ahead. An error
// from either function stops the query and is returned.
func (j Job) Stream(ctx context.Context, start func(types.Schema) error, emit func(vec.Chunk) error) error {
	ctx, cancel := context.WithCancel(ctx)
	calls, result := make(chan func() error), errExited
	onCaller := func(f func() error) error {
		select {
		case calls <- f:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	go func() {
		defer close(calls)
		result = j.Run(ctx, func(schema types.Schema, _ *memory.Pool) (source.Sink, error) {
			columns := columnTypes(schema)
			return transient(func() source.Writer {
				return pipeline.NewRelay(columns, func(c vec.Chunk) error { return onCaller(func() error { return emit(c) }) })
			}), onCaller(func() error { return start(schema) })
		})
	}()
	defer func() { // even if emit panics, no goroutine outlives the call
		cancel()
		for range calls { // until the query has ended
		}
	}()
	for call := range calls {
		if err := call(); err != nil {
			return err
		}
	}
	return result
}
