package functions

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/samber/lo"
)

// A duckFunc is a Go function for DuckDB.
type duckFunc struct {
	params   []duckdb.TypeInfo
	result   duckdb.TypeInfo
	executor duckdb.ScalarFuncExecutor
}

func (f duckFunc) Config() duckdb.ScalarFuncConfig {
	return duckdb.ScalarFuncConfig{InputTypeInfos: f.params, ResultTypeInfo: f.result}
}

func (f duckFunc) Executor() duckdb.ScalarFuncExecutor { return f.executor }

func byRow(f duckdb.RowExecutorFn) duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: f}
}

// byText reads a chunk's strings without copying them, which only that type allows.
func byText(f func(chunk *duckdb.ChunkIteratorState, in duckdb.VectorView[string]) error) duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{ChunkContextExecutor: func(_ context.Context, chunk *duckdb.ChunkIteratorState) error {
		vector, err := chunk.GetInputChunk().GetVector(0)
		if err != nil {
			return err
		}
		in, err := duckdb.GetVectorView[string](vector)
		if err != nil {
			return err
		}
		return f(chunk, in)
	}}
}

func hostsInDuckDB(chunk *duckdb.ChunkIteratorState, in duckdb.VectorView[string]) error {
	out, err := duckdb.GetVectorWriter[string](chunk.GetResultVector())
	for row := 0; err == nil && row < in.Len(); row++ {
		var url string
		if url, _, err = in.GetValueBorrowed(row); err == nil {
			err = out.Set(row, host(url))
		}
	}
	return err
}

func registerInDuckDB(conn *sql.Conn) (err error) {
	double, text := lo.Must(duckdb.NewTypeInfo(duckdb.TYPE_DOUBLE)), lo.Must(duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR))
	pair := lo.Must(duckdb.NewListInfo(double))
	times := func(n int, t duckdb.TypeInfo) []duckdb.TypeInfo { return slices.Repeat([]duckdb.TypeInfo{t}, n) }
	asPoint := func(v driver.Value) point { return point{v.([]any)[0].(float64), v.([]any)[1].(float64)} }
	for name, f := range map[string]duckFunc{
		"mul_add": {times(2, double), double, byRow(func(v []driver.Value) (any, error) {
			return mulAdd(v[0].(float64), v[1].(float64)), nil
		})},
		"haversine": {times(4, double), double, byRow(func(v []driver.Value) (any, error) {
			return haversine(v[0].(float64), v[1].(float64), v[2].(float64), v[3].(float64)), nil
		})},
		"url_host": {times(1, text), text, byText(hostsInDuckDB)},
		"to_int": {times(1, text), lo.Must(duckdb.NewTypeInfo(duckdb.TYPE_BIGINT)), byRow(func(v []driver.Value) (any, error) {
			n, err := toInt(v[0].(string))
			return int64(n), err
		})},
		"add_points": {times(2, pair), pair, byRow(func(v []driver.Value) (any, error) {
			sum := addPoints(asPoint(v[0]), asPoint(v[1]))
			return []any{sum.X, sum.Y}, nil
		})},
		"commas": {times(1, text), lo.Must(duckdb.NewListInfo(text)), byRow(func(v []driver.Value) (any, error) {
			var parts []any
			commas(v[0].(string), func(part string) bool {
				parts = append(parts, part)
				return true
			})
			return parts, nil
		})},
	} {
		err = errors.Join(err, duckdb.RegisterScalarUDF(conn, name, f))
	}
	return err
}
