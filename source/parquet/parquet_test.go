package parquet_test

import (
	"bytes"
	"context"
	"reflect"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/source"
	"github.com/weft/weft/source/parquet"
	"github.com/weft/weft/sourcetest"
	"github.com/weft/weft/types"
)

type ids = []parquet.FieldID

var written = ids{{ID: 1}, {ID: 2}, {ID: 3, Children: ids{{ID: 4, Children: ids{{ID: 5}, {ID: 6}}}}}}

func write(t *testing.T, rows int) []byte {
	t.Helper()
	var out bytes.Buffer
	df := frame.NewSession().SQL("SELECT int(id) AS a, string(id) AS b, array(named_struct('x', id, 'y', -id)) AS c FROM range(?)", rows)
	err := df.WriteSink(t.Context(), func(ctx context.Context, schema types.Schema) (source.Sink, error) {
		return parquet.NewSink(ctx, &out, schema, parquet.WriteOptions{Compression: "ZSTD", IDs: written, Metadata: map[string]string{"by": "a test"}})
	})
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func open(t *testing.T, data []byte, o parquet.ReadOptions) *parquet.File {
	t.Helper()
	file, err := parquet.Open(t.Context(), "t.parquet", bytes.NewReader(data), int64(len(data)), o)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func query(file *parquet.File, text string) *frame.DataFrame {
	return frame.SQL(text, frame.View("t", frame.FromSource(file)))
}

func TestAFileKeepsItsIDsAndMetadata(t *testing.T) {
	file := open(t, write(t, 20), parquet.ReadOptions{})
	if !reflect.DeepEqual(file.IDs(), written) || file.Metadata()["by"] != "a test" {
		t.Errorf("got %v and %v", file.IDs(), file.Metadata())
	}
	if err := sourcetest.Source(t.Context(), file); err != nil {
		t.Error(err)
	}
}

// The table has widened and renamed a, dropped b and added another, swapped x and y, and gained a partition key.
func TestColumnsAreFoundByTheirIDs(t *testing.T) {
	table, err := types.Parse("struct<n: bigint, b: string, c: array<struct<x: bigint, y: bigint>>, day: int, at: bigint>")
	if err != nil {
		t.Fatal(err)
	}
	day, err := source.ValueOf(types.IntType, 7)
	if err != nil {
		t.Fatal(err)
	}
	file := open(t, write(t, 20), parquet.ReadOptions{
		Schema: table.Fields(), Constants: map[string]source.Value{"day": day}, Position: "at", Deleted: []int64{0, 2},
		IDs: ids{{ID: 1}, {ID: 7}, {ID: 3, Children: ids{{ID: 4, Children: ids{{ID: 6}, {ID: 5}}}}}, {ID: 8}, {}},
	})
	sqltest.Want(t, query(file, "SELECT n, b, c[0].x, day, at FROM t LIMIT 2"), "1, NULL, -1, 7, 1; 3, NULL, -3, 7, 3")
	if err := sourcetest.Source(t.Context(), file); err != nil {
		t.Error(err)
	}
}

func TestDeletedRowsAreLeftOut(t *testing.T) {
	var deleted []int64
	for row := range int64(9000) {
		if row%3 == 0 || row >= 2000 && row < 7000 {
			deleted = append(deleted, row)
		}
	}
	data := write(t, 9000)
	file := open(t, data, parquet.ReadOptions{Position: "at", Deleted: deleted})
	sqltest.Want(t, query(file, "SELECT count(*), count(a), min(a) FROM t"), "2667, 2667, 1")
	sqltest.Want(t, query(file, "SELECT at, c[0].y FROM t WHERE b LIKE '%998'"), "998, -998; 8998, -8998")
	sqltest.Want(t, query(file, "SELECT a FROM t LIMIT 1 OFFSET 1333"), "7000")
	_, err := parquet.Open(t.Context(), "t.parquet", bytes.NewReader(data), int64(len(data)), parquet.ReadOptions{Deleted: []int64{5, 4}})
	if err == nil || !strings.Contains(err.Error(), "rising order") {
		t.Errorf("got %v for rows out of order", err)
	}
}
