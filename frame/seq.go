package frame

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"

	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/inmem"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// FromSeq returns a frame that streams structs from an iterator, with the columns that
// [FromStructs] would give them. The iterator starts when the frame is run, and stops when the
// query has enough rows or ends. An error that it yields ends the query.
//
// The frame can be run only once: a second run is an error.
//
// Cancellation is noticed between rows, so an iterator that can block should watch the context itself.
func FromSeq[T any](rows iter.Seq2[T, error]) *DataFrame {
	if rows == nil {
		return failed(errors.New("the iterator is nil"))
	}
	return FromSource(&inmem.Stream{
		Name: "an iterator",
		Describe: func() (types.Schema, error) {
			schema, _, err := codec.FromStructs[T](nil)
			return schema, err
		},
		Open: func(ctx context.Context, fields []int) source.Scanner {
			return inmem.Pull(func(yield func(vec.Chunk, error) bool) {
				if err := encodeSeq(ctx, rows, yield); err != nil {
					yield(vec.Chunk{}, err)
				}
			}, fields)
		},
	})
}

// encodeSeq yields rows in chunks.
func encodeSeq[T any](ctx context.Context, rows iter.Seq2[T, error], yield func(vec.Chunk, error) bool) error {
	encoder, err := codec.RowEncoderFor(reflect.TypeFor[T]())
	if err != nil {
		return err
	}
	c := seqChunker[T]{writer: encoder.NewWriter()}
	c.scope = c.arena.Open()
	size := 1
	for row, err := range rows {
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
		c.pending = append(c.pending, row)
		if encoder.Mutable { // the iterator may reuse what the row points to
			if err := c.write(); err != nil {
				return err
			}
		}
		if c.written+len(c.pending) >= c.done+size {
			chunk, err := c.finish()
			if err != nil || !yield(chunk, nil) {
				return err
			}
			size = inmem.StreamRows(ctx, c.done, chunk)
		}
	}
	if c.written+len(c.pending) == c.done {
		return nil
	}
	chunk, err := c.finish()
	if err == nil {
		yield(chunk, nil)
	}
	return err
}

type seqChunker[T any] struct {
	writer        *codec.Writer
	arena         vec.Arena
	scope         vec.Scope
	pending       []T
	written, done int // rows given to the writer, and taken from it
}

func (c *seqChunker[T]) write() error {
	if len(c.pending) == 0 {
		return nil
	}
	if err := c.writer.Write(&c.arena, codec.Lend(c.pending), nil); err != nil {
		return fmt.Errorf("row %d: %w", c.written+max(codec.RowOf(err), 0), err)
	}
	c.written, c.pending = c.written+len(c.pending), c.pending[:0]
	return nil
}

func (c *seqChunker[T]) finish() (vec.Chunk, error) {
	if err := c.write(); err != nil {
		return vec.Chunk{}, err
	}
	v, err := c.writer.Finish(&c.arena)
	if err != nil {
		return vec.Chunk{}, err
	}
	v = vec.Store(&c.arena, v)
	c.arena.Release(c.scope)
	c.scope, c.done = c.arena.Open(), c.written
	return vec.Chunk{Len: v.Len, Cols: v.Children()}, nil
}
