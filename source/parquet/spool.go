package parquet

import (
	"context"
	"io"

	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A Spool is for a write to more files at once than the memory limit has room for, such as one for each partition.
// Their rows wait in a small part of that memory, and the rest in one spill file, which is freed when all
// its sinks have been committed or aborted. Any number of goroutines may use it at once.
type Spool struct {
	rows  *format.Spool
	start func(io.Writer) (*Sink, error)
}

// NewSpool returns one for files that are all alike. It takes the context of a query, as [NewSink] does.
func NewSpool(ctx context.Context, schema types.Schema, o WriteOptions) *Spool {
	return &Spool{format.NewSpool(ctx, schema), func(w io.Writer) (*Sink, error) { return NewSink(ctx, w, schema, o) }}
}

// NewSink starts a file of which nothing is encoded or written before its Commit.
func (s *Spool) NewSink(w io.Writer) *Sink {
	deferred := new(Sink)
	deferred.Sink = s.rows.Defer(func() (source.Sink, error) {
		started, err := s.start(w)
		if err != nil {
			return nil, err
		}
		deferred.member = started.member
		return started, nil
	})
	return deferred
}

// IsFull reports whether it has more than so many bytes of rows, or the spill file takes no more. It is then
// time to commit its sinks, and go on with another. Until that, it keeps further rows in memory if it must.
func (s *Spool) IsFull(bytes int64) bool { return s.rows.IsFull(bytes) }
