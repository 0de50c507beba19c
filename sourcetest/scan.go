package sourcetest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// splitRows are the rows that a split gave.
type splitRows struct {
	rows *vec.ChunkBuilder
	// bounds are those that it claimed for each column of the request, if any.
	bounds []source.Bounds
}

// scan reads several splits at once, as the engine does.
func scan(ctx context.Context, s source.Source, r *source.Request) (splits []splitRows, err error) {
	scanner, err := s.Scan(ctx, r)
	if err != nil {
		return nil, err
	}
	var readers errgroup.Group
	readers.SetLimit(4)
	defer func() { err = errors.Join(err, readers.Wait(), scanner.Close()) }()
	promised := -1
	if counted, ok := scanner.(source.Counted); ok {
		promised = counted.Remaining()
	}
	for {
		split, err := scanner.Next(ctx)
		if err != nil {
			return nil, err
		}
		if split == nil {
			break
		}
		own := splitRows{rows: newBuilder(r.Schema)}
		if bounded, ok := split.(source.Bounded); ok {
			own.bounds = lo.Map(r.Columns, func(column, _ int) source.Bounds { return bounded.Bounds(column) })
		}
		splits = append(splits, own)
		readers.Go(func() error {
			return native.Read(ctx, split, &vec.Arena{Poison: true}, r.Schema, func(b *vec.Batch) error {
				own.rows.Append(b)
				return nil
			})
		})
	}
	if promised >= 0 && promised != len(splits) {
		return nil, fmt.Errorf("its scanner promised %d splits, and gave %d", promised, len(splits))
	}
	return splits, nil
}

func newBuilder(schema types.Schema) *vec.ChunkBuilder {
	return vec.NewChunkBuilder(vec.ChildTypes(types.StructType(schema...)))
}

func concatenate(schema types.Schema, splits []splitRows) vec.Chunk {
	all := newBuilder(schema)
	for _, split := range splits {
		rows := split.rows.Chunk()
		all.Append(rows.Slice(nil, 0, rows.Len))
	}
	return all.Finish()
}

func pick(c vec.Chunk, columns []int) vec.Chunk {
	return vec.Chunk{Len: c.Len, Cols: lo.Map(columns, func(column, _ int) *vec.Vector { return c.Cols[column] })}
}

// compare checks that got has the needed rows of all, and only allowed ones. Their order
// is left open, since a database's may differ from one scan to the next.
func compare(got, all vec.Chunk, needed, allowed []int) error {
	spare, given := map[string]int{}, map[string]int{}
	for _, row := range allowed {
		spare[identity(all, row)]++
	}
	for row := range got.Len {
		key := identity(got, row)
		given[key]++
		if given[key] > spare[key] {
			return fmt.Errorf("it gives a row too many: %s", spell(got, row))
		}
	}
	for _, row := range needed {
		key := identity(all, row)
		if given[key] == 0 {
			return fmt.Errorf("it loses a row: %s", spell(all, row))
		}
		given[key]--
	}
	return nil
}

func identity(c vec.Chunk, row int) string {
	var key []byte
	for _, v := range c.Cols {
		key = vec.AppendIdentity(key, v, row)
	}
	return string(key)
}

func spell(c vec.Chunk, row int) string {
	return "(" + strings.Join(lo.Map(c.Cols, func(v *vec.Vector, _ int) string { return codec.Excerpt(v, row) }), ", ") + ")"
}

func valueAt(v *vec.Vector, row int) source.Value {
	return native.Value(vec.Take(nil, v, []int32{int32(row)}))
}
