// Package inmem holds the tables that need no file: ranges of numbers, and rows in memory.
package inmem

import (
	"context"
	"fmt"
	"math"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// partitionRows divides a table finely enough to keep workers level, even if it is
// small and its functions are slow. It doesn't depend on the number of workers.
func partitionRows(total uint64) int {
	// What a seeded function gives a row depends on its partition, so these don't follow the size of a batch.
	const pieces, least, step, most = 64, 1 << 9, 1 << 11, 1 << 16
	rows := int(min(max(total/pieces, least), most))
	if rows > step {
		rows -= rows % step
	}
	return rows
}

// Range returns the column id, from start up to or down to end, which is left out.
// The step must not be zero.
func Range(start, end, step int64) source.Source {
	r := numbers{start: start, step: step}
	// Unsigned differences can't overflow.
	if step > 0 && end > start {
		r.count = (uint64(end-start)-1)/uint64(step) + 1
	} else if step < 0 && end < start {
		r.count = (uint64(start-end)-1)/uint64(-step) + 1
	}
	return r
}

// numbers serves as the source, and as each of its splits.
type numbers struct {
	start, step int64
	count       uint64
	width       int // how many times the column is wanted
}

func (r numbers) String() string { return fmt.Sprintf("range of %d rows", r.count) }

func (numbers) Schema(context.Context) (types.Schema, error) {
	return types.Schema{{Name: "id", Type: types.BigIntType}}, nil
}

func (r numbers) Rows() source.Count {
	if r.count > math.MaxInt64 {
		return source.About(math.MaxInt64)
	}
	return source.Exactly(int64(r.count))
}

func (r numbers) Distinct(int) source.Count { return r.Rows() }

func (r numbers) Scan(_ context.Context, request *source.Request) (source.Scanner, error) {
	r.width = len(request.Columns)
	return &numberScanner{left: r, size: uint64(partitionRows(r.count))}, nil
}

func (r numbers) Bounds(int) source.Bounds {
	last := r.start + int64(r.count-1)*r.step
	return native.Bounds(function.Range{
		Min: vec.Scalar(types.BigIntType, min(r.start, last)), Max: vec.Scalar(types.BigIntType, max(r.start, last)), NoNulls: true,
	})
}

func (r numbers) Read(_ context.Context, out *source.Output) error {
	a, emit := native.Unpack(out)
	next := r.start
	for left := int(r.count); left > 0; left -= vec.BatchRows {
		scope, cols, n := a.Open(), a.Vectors(r.width), min(left, vec.BatchRows)
		if r.width > 0 {
			ids, values := vec.NewUnset[int64](a, types.BigIntType, n)
			for i := range values {
				values[i] = next
				next += r.step
			}
			vec.Fill(cols, ids)
		}
		err := emit(vec.NewBatch(a, n, cols...))
		a.Release(scope)
		if err != nil {
			return err
		}
	}
	return nil
}

type numberScanner struct {
	left numbers
	size uint64
}

func (s *numberScanner) Remaining() int {
	return int(min((s.left.count-1)/s.size+1, s.left.count, math.MaxInt32))
}

func (s *numberScanner) Next(context.Context) (source.Split, error) {
	if s.left.count == 0 {
		return nil, nil
	}
	part := s.left
	part.count = min(part.count, s.size)
	s.left.start += int64(part.count) * part.step
	s.left.count -= part.count
	return part, nil
}

func (s *numberScanner) Close() error { return nil }
