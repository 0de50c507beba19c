package frame

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"

	"github.com/samber/lo"

	"github.com/weft/weft/column"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/format/inmem"
)

// FromMaps returns a frame with a copy of rows, and a column for each key, in the order of
// their names. A missing key is NULL. A column has the type of its Go values, which must
// agree, though numbers widen. A map[string]any inside is a struct, and a []any is an array.
// Nested maps that have over 1,000 keys in all stay maps.
func FromMaps[M ~map[string]any](rows []M) *DataFrame {
	plain := lo.Map(rows, func(row M, _ int) map[string]any { return row })
	schema, chunk, err := codec.FromMaps(plain)
	if err != nil {
		return failed(err)
	}
	return fromTable(inmem.NewTable(schema, chunk))
}

// ToMaps runs the query and returns each row as a map with a key for each column. NULL is
// nil, a struct or a map from strings is a map[string]any, and an array is a []any. Other
// values have the Go type that goes with their column's, such as int64 for bigint.
func ToMaps(ctx context.Context, df *DataFrame, opts ...Option) ([]map[string]any, error) {
	r := rowReader[map[string]any]{alwaysMaps: true}
	return r.collect(ctx, df, "ToMaps", opts)
}

// ToSlice runs the query and returns the values of one column, which is a name or an
// expression. Use a pointer or a sql.Null for T if there may be NULLs.
//
//	cities, err := frame.ToSlice[string](ctx, orders, "city")
func ToSlice[T any](ctx context.Context, df *DataFrame, col any, opts ...Option) ([]T, error) {
	return onlyColumn[T](ctx, df.Select(col), "ToSlice", opts)
}

// ToValue runs a query of one column and one row, and returns that value. With no row, the
// error wraps [sql.ErrNoRows]. A second row is an error too; Limit(1) takes the first.
//
//	n, err := frame.ToValue[int](ctx, orders.Agg(agg.Count("*")))
func ToValue[T any](ctx context.Context, df *DataFrame, opts ...Option) (T, error) {
	var zero T
	switch values, err := onlyColumn[T](ctx, df.Limit(2), "ToValue", opts); {
	case err != nil:
		return zero, err
	case len(values) == 0:
		return zero, ours(fmt.Errorf("ToValue needs a row: %w", sql.ErrNoRows))
	case len(values) > 1:
		return zero, ours(errors.New("ToValue needs one row, and the query gives more; Limit(1) takes the first"))
	default:
		return values[0], nil
	}
}

func onlyColumn[T any](ctx context.Context, df *DataFrame, call string, opts []Option) ([]T, error) {
	codec.Learn(reflect.TypeFor[T]())
	table, err := df.Collect(ctx, opts...)
	if err != nil {
		return nil, err
	}
	if n := len(table.rows.Columns); n != 1 {
		return nil, ours(fmt.Errorf("%s needs one column, and the query gives %d", call, n))
	}
	values, err := column.Values[T](table.Column(0))
	return values, ours(err)
}
