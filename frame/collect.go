package frame

import (
	"context"
	"errors"
	"iter"
	"reflect"

	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/format/inmem"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// Collect runs the query and returns its rows. The options override the frame's own.
func (df *DataFrame) Collect(ctx context.Context, opts ...Option) (*Table, error) {
	s, err := df.configure(opts, "Collect", option.Query)
	if err != nil {
		return nil, ours(err)
	}
	job := df.job(s)
	rows, err := job.Collect(ctx, nil)
	if err != nil {
		return nil, ours(err)
	}
	return &Table{rows, &codec.Printout{Zone: job.Zone(ctx)}}, nil
}

// ToStructs runs the query and returns each row as a T. Fields are matched with columns by
// name, ignoring case and underscores. T may also be []any, a map as [ToMaps] gives or, for a single column, the
// type of its values.
//
// Every field needs a column, and other columns are ignored. An exact name comes first, and a field
// with a db tag also matches the name that it would have without it. The fields of an embedded struct
// count as the outer one's, but an embedded pointer is one field, named for its type. Tags leave a
// field out like this, here and in [FromStructs]:
//
//	tags                             stored   read
//	weft:"-", or only json:"-"       no       no
//	db:"hash" json:"-", only db:"-"  no       if there is a column
//	db:"-" json:"note"               as note  if there is a column
//
// If the only column is a map or a variant, a map T gets that column's own values; [ToMaps] always
// gives whole rows. [column.Values] lists the Go types that a column can be read as.
func ToStructs[T any](ctx context.Context, df *DataFrame, opts ...Option) ([]T, error) {
	return newRowReader[T]().collect(ctx, df, "ToStructs", opts)
}

func (r *rowReader[T]) collect(ctx context.Context, df *DataFrame, call string, opts []Option) ([]T, error) {
	s, err := df.configure(opts, call, option.Query)
	if err != nil {
		return nil, ours(err)
	}
	job := df.job(s)
	table, err := job.Collect(ctx, r.start)
	if err != nil {
		return nil, ours(err)
	}
	if decoder, ok := r.decoder.(*codec.RowDecoder[T]); ok {
		rows, err := decoder.All(ctx, job.Workers, table.Chunks)
		if err != nil {
			return nil, ours(err)
		}
		return rows, nil
	}
	r.rows = make([]T, 0, table.Len)
	for _, chunk := range table.Chunks {
		if err := r.read(chunk); err != nil {
			return nil, ours(err)
		}
	}
	return r.rows, nil
}

// Rows runs the query each time it is ranged over, and yields the rows as they come, as
// [ToStructs] would give them. An error is the last thing yielded. Leaving the loop stops the query.
func Rows[T any](ctx context.Context, df *DataFrame, opts ...Option) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		r := newRowReader[T]()
		s, err := df.configure(opts, "Rows", option.Query)
		if err == nil {
			err = df.job(s).Stream(ctx, r.start, func(chunk vec.Chunk) error {
				r.rows = r.rows[:0]
				if err := r.read(chunk); err != nil {
					return err
				}
				for _, row := range r.rows {
					if !yield(row, nil) {
						return errLeft
					}
				}
				return ctx.Err()
			})
		}
		if err != nil && !errors.Is(err, errLeft) {
			var zero T
			yield(zero, ours(err))
		}
	}
}

// Batches runs the query each time it is ranged over, and yields its rows as they come, a
// table at a time. The first table has none, and comes as soon as the schema is known. An
// error is the last thing yielded. Leaving the loop stops the query.
func (df *DataFrame) Batches(ctx context.Context, opts ...Option) iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) {
		var schema types.Schema
		printout := new(codec.Printout)
		emit := func(chunk vec.Chunk) error {
			if !yield(&Table{inmem.NewTable(schema, chunk), printout}, nil) {
				return errLeft
			}
			return ctx.Err()
		}
		start := func(s types.Schema) error {
			schema = s
			return emit(vec.NewChunkBuilder(vec.ChildTypes(types.StructType(s...))).Chunk())
		}
		s, err := df.configure(opts, "Batches", option.Query)
		if err == nil {
			job := df.job(s)
			printout.Zone = job.Zone(ctx)
			err = stream(ctx, job, start, emit)
		}
		if err != nil && !errors.Is(err, errLeft) {
			yield(nil, ours(err))
		}
	}
}

// stream passes on the chunks of a table in memory as they are, and runs any other query.
func stream(ctx context.Context, job engine.Job, start func(types.Schema) error, emit func(vec.Chunk) error) error {
	node := job.Node
	if scope, ok := node.(*plan.Scope); ok {
		node = scope.Input
	}
	var table *inmem.Table
	if read, ok := node.(*plan.Read); ok {
		table, _ = read.Source.(*inmem.Table)
	}
	if table == nil {
		return job.Stream(ctx, start, emit)
	}
	err := start(table.Columns)
	for _, chunk := range table.Chunks {
		if err == nil && chunk.Len > 0 {
			err = emit(chunk)
		}
	}
	return err
}

var errLeft = errors.New("the loop was left")

// A rowReader turns chunks into Go values.
type rowReader[T any] struct {
	alwaysMaps bool // even for a table whose only column holds maps
	decoder    rowDecoder[T]
	arena      vec.Arena
	rows       []T
}

type rowDecoder[T any] interface {
	Append(dst []T, b *vec.Batch) ([]T, error)
}

// newRowReader comes before the query, which may sort a file's column by one of the types in T.
func newRowReader[T any]() *rowReader[T] {
	codec.Learn(reflect.TypeFor[T]())
	return new(rowReader[T])
}

// start takes a map[string]any for a whole row, unless the only column holds such values.
func (r *rowReader[T]) start(schema types.Schema) (err error) {
	_, wantsMaps := any(*new(T)).(map[string]any)
	holdsMaps := len(schema) == 1 && (schema[0].Type.Kind() == types.KindMap || schema[0].Type.Kind() == types.KindVariant)
	if !wantsMaps || holdsMaps && !r.alwaysMaps {
		r.decoder, err = codec.NewRowDecoder[T](schema)
		return err
	}
	decoder, err := codec.NewMapDecoder(schema)
	r.decoder = any(decoder).(rowDecoder[T])
	return err
}

func (r *rowReader[T]) read(chunk vec.Chunk) error {
	return chunk.Each(&r.arena, vec.BatchRows, func(b *vec.Batch) (err error) {
		r.rows, err = r.decoder.Append(r.rows, b)
		return err
	})
}
