// Package bridge gives our other public packages what they need of package frame, so
// that frame exports nothing for their sake. Frame fills in the variables when it is linked.
package bridge

import (
	"context"
	"errors"
	"iter"

	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/vec"
	"github.com/weft/weft/types"
)

// A frame is a *frame.DataFrame and options are a []frame.Option, which can't be named here.
var (
	// SQL is the method of a *frame.Session, but what it does at once can be cancelled.
	SQL func(ctx context.Context, session any, query string, args ...any) any
	// Frame returns the frame of a plan.
	Frame func(plan.Node) any
	// Job prepares a frame for the named call.
	Job func(frame, options any, call string) (engine.Job, error)
	// AddFormat teaches frame.Read and Write a format's extensions. It is for package initialisation.
	AddFormat func(f *format.Format, name string)
	// Read and Write are the reader and the writer of a format that was added.
	Read  func(f *format.Format, path string, options any) any
	Write func(ctx context.Context, frame any, f *format.Format, path string, options any) error
	// Formats lists those that frames read and write.
	Formats func() []*format.Format
	// Cluster returns the frame.Option that sends queries to a cluster, or that is refused with err.
	Cluster func(c engine.Cluster, err error) any
	// Error marks an error as weft's, unless it is nil.
	Error func(error) error
)

// A Cursor pulls the rows of a running query, for one goroutine at a time.
type Cursor struct {
	Schema types.Schema
	next   func() (vec.Chunk, error, bool)
	stop   func()
}

var errClosed = errors.New("the cursor was closed")

// Open starts a frame's query, and returns once its schema is known.
func Open(ctx context.Context, frame, options any, call string) (*Cursor, error) {
	job, err := Job(frame, options, call)
	if err != nil {
		return nil, Error(err)
	}
	c := new(Cursor)
	c.next, c.stop = iter.Pull2(func(yield func(vec.Chunk, error) bool) {
		emit := func(chunk vec.Chunk) error {
			if !yield(chunk, nil) {
				return errClosed
			}
			return ctx.Err()
		}
		start := func(schema types.Schema) error {
			c.Schema = schema
			return emit(vec.Chunk{})
		}
		if err := stream(ctx, job, start, emit); err != nil && !errors.Is(err, errClosed) {
			yield(vec.Chunk{}, err)
		}
	})
	if _, err, _ := c.next(); err != nil {
		c.Close()
		return nil, Error(err)
	}
	return c, nil
}

// stream passes on the chunks of a table in memory as they are, and runs any other query.
func stream(ctx context.Context, job engine.Job, start func(types.Schema) error, emit func(vec.Chunk) error) error {
	node := job.Node
	if scope, ok := node.(*plan.Scope); ok {
		node = scope.Input
	}
	if read, ok := node.(*plan.Read); ok {
		if table, ok := read.Source.(*source.Table); ok {
			err := start(table.Schema)
			for i := 0; err == nil && i < len(table.Chunks); i++ {
				err = emit(table.Chunks[i])
			}
			return err
		}
	}
	return job.Stream(ctx, start, emit)
}

// Next returns the next rows, which last, or no rows at the end.
func (c *Cursor) Next() (vec.Chunk, error) {
	for {
		if chunk, err, ok := c.next(); !ok || err != nil || chunk.Len > 0 {
			return chunk, Error(err)
		}
	}
}

// Close stops the query, and waits for it to clean up.
func (c *Cursor) Close() { c.stop() }
