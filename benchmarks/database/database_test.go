// Package database_test reads a real database through frame.FromSQLRows. It lives in this
// module because DuckDB needs cgo.
package database_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/weft/weft/frame"
)

func query(t *testing.T, text string) (*sql.DB, *sql.Rows) {
	t.Helper()
	db, err := sql.Open("duckdb", "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	rows, err := db.QueryContext(t.Context(), text)
	if err != nil {
		t.Fatal(err)
	}
	return db, rows
}

func TestTypes(t *testing.T) {
	for expression, want := range map[string]string{
		"true":                                 "boolean true",
		"-1::TINYINT":                          "tinyint -1",
		"4294967295::UINTEGER":                 "bigint 4294967295",
		"18446744073709551615::UBIGINT":        "decimal(20,0) 18446744073709551615",
		"-12345678901234567890123::HUGEINT":    "decimal(38,0) -12345678901234567890123",
		"0.1::FLOAT":                           "float 0.1",
		"'NaN'::DOUBLE":                        "double NaN",
		"-0.05::DECIMAL(5,3)":                  "decimal(5,3) -0.050",
		"1234567890123456789.1::DECIMAL(30,2)": "decimal(30,2) 1234567890123456789.10",
		"'é'":                                  "string é",
		"'ab'::BLOB":                           "binary ab",
		"DATE '1900-02-28'":                    "date 1900-02-28",
		"TIMESTAMPTZ '2024-01-01 00:00:01+02'": "timestamp 2023-12-31 22:00:01",
		"[1]":                                  `column "x": it has values of the Go type []interface {}: cast it in the query`,
	} {
		_, rows := query(t, fmt.Sprintf("SELECT CASE WHEN range = 1 THEN %s END AS x FROM range(2) ORDER BY range", expression))
		table, err := frame.FromSQLRows(rows).Collect(t.Context())
		got := fmt.Sprint(err)
		if err == nil {
			text, _ := table.Column(0).Text(1)
			got = table.Schema()[0].Type.String() + " " + text
			if _, ok := table.Column(0).Text(0); ok {
				t.Errorf("%s: the NULL was lost", expression)
			}
		}
		if !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func TestRowsStreamInOrderOnce(t *testing.T) {
	_, rows := query(t, "SELECT range FROM range(50000)")
	df := frame.FromSQLRows(rows)
	ids, err := frame.ToStructs[int](t.Context(), df)
	if err != nil || len(ids) != 50000 {
		t.Fatalf("got %d rows, %v", len(ids), err)
	}
	for i, id := range ids {
		if id != i {
			t.Fatalf("row %d is %d", i, id)
		}
	}
	for _, again := range []*frame.DataFrame{df, frame.FromSQLRows(rows)} {
		if table, err := again.Collect(t.Context()); err == nil {
			t.Errorf("a second run gave %d rows", table.NumRows())
		}
	}
}

func TestLimitFreesTheConnection(t *testing.T) {
	db, rows := query(t, "SELECT range FROM range(1000000)")
	table, err := frame.FromSQLRows(rows).Limit(2).Collect(t.Context())
	if err != nil || table.NumRows() != 2 || db.Stats().InUse != 0 {
		t.Errorf("got %v, %v, with %d connections in use", table, err, db.Stats().InUse)
	}
}

func TestRowsClosedByTheirOwner(t *testing.T) {
	_, rows := query(t, "SELECT 1")
	df := frame.FromSQLRows(rows)
	if _, err := df.Schema(); err != nil || rows.Close() != nil {
		t.Fatal(err)
	}
	if table, err := df.Collect(t.Context()); err == nil {
		t.Errorf("got %d rows", table.NumRows())
	}
}
