package source

import (
	"context"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A Destination starts the sink of a query whose result has the given columns. The
// context is the query's, and lasts until the sink is committed or aborted. A query that
// the sink starts with it shares that one's memory limit and spill files.
type Destination func(ctx context.Context, schema types.Schema) (Sink, error)

// TimeZone returns the name of the query's time zone, given the context of its [Destination].
func TimeZone(ctx context.Context) string { return calendar.FromContext(ctx).String() }

// MemoryShare returns the part of the memory limit that is now a query's, given the context of its [Destination], its
// scan or its call to a [Store]. Buffers should keep to a small part of it. For any other context it is math.MaxInt64.
func MemoryShare(ctx context.Context) int64 { return memory.FromContext(ctx).FairShare() }

// A Sink takes a query's rows. Its writers encode them in parallel, and their pieces are
// then written one at a time, in the order of the rows. Nothing should show before Commit.
type Sink interface {
	// NewWriter returns the writer of one worker. Workers may call it at once.
	NewWriter() Writer
	// Commit ends a query that succeeded.
	Commit() error
	// Abort ends one that failed, in Commit too, and removes what was written.
	Abort()
}

// A Writer gathers consecutive rows into pieces, on one goroutine at a time. It holds a
// worker, so it should compute, and leave all waiting to its pieces.
type Writer interface {
	// Add copies or encodes a batch, and reports whether it is time to flush.
	Add(b Batch) (full bool, err error)
	// Flush is called then, and at the end of each split that had rows since.
	Flush() (Piece, error)
}

// A Piece is encoded rows that wait for their turn.
type Piece struct {
	Bytes int64 // held meanwhile; a worker that is too far ahead waits
	Write func() error
}

// InOrder returns a writer for a sink that has no use for parallel encoding. The writers
// of one sink together call write with each batch in turn, never at once.
func InOrder(schema types.Schema, write func(Batch) error) Writer {
	return &relay{rows: vec.NewChunkBuilder(vec.ChildTypes(types.StructType(schema...))), write: write}
}

type relay struct {
	rows  *vec.ChunkBuilder
	write func(Batch) error
	arena vec.Arena // of the pieces, which never run together
}

func (r *relay) Add(b Batch) (bool, error) {
	r.rows.Append(b.rows())
	return r.rows.Len >= vec.BatchRows*3/4, nil
}

func (r *relay) Flush() (Piece, error) {
	const overhead = 256 // so that rows of no columns, too, hold their worker back
	size, chunk := r.rows.Size(), r.rows.Finish()
	return Piece{Bytes: size + overhead, Write: func() error {
		return chunk.Each(&r.arena, vec.BatchRows, func(b *vec.Batch) error { return r.write(Batch(b.Handle())) })
	}}, nil
}
