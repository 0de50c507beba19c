package sqldriver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/sqldriver"
	"github.com/weft/weft/udf"
)

func Example() {
	session := frame.NewSession(frame.Functions(udf.Func1("shout", strings.ToUpper)))
	db := sql.OpenDB(sqldriver.NewConnector(session))
	defer db.Close()

	var loud string
	if err := db.QueryRow("SELECT shout(?)", "it's text").Scan(&loud); err != nil {
		panic(err)
	}
	fmt.Println(loud)
	// Output: IT'S TEXT
}

func open(t *testing.T) *sql.DB {
	db, err := sql.Open("weft", "")
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const everyType = `SELECT true, 1Y, 2, 3L, 0.5F, 1.50, 'a', X'00', DATE '2024-02-29', TIMESTAMP '2024-02-29 01:00:00', CAST(NULL AS int)`

func TestValues(t *testing.T) {
	day := time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)
	want := []any{true, int64(1), int64(2), int64(3), 0.5, "1.50", "a", []byte{0}, day, day.Add(time.Hour), nil, []any{int64(7)}, time.Second}
	got, targets := make([]any, len(want)), make([]any, len(want))
	for i := range got {
		targets[i] = &got[i]
	}
	check(t, open(t).QueryRow(everyType+", :list, :wait", sql.Named("list", []int{7}), sql.Named("wait", time.Second)).Scan(targets...))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestColumnTypesLetAFrameReadTheRowsBack(t *testing.T) {
	rows, err := open(t).Query(everyType)
	check(t, err)
	got, err := frame.FromSQLRows(rows).Collect(t.Context())
	check(t, err)
	want, err := frame.SQL(everyType).Collect(t.Context())
	check(t, err)
	if got.String() != want.String() || got.Schema().String() != want.Schema().String() {
		t.Errorf("got %v\n%v", got.Schema(), got)
	}
}

func TestConnectionsShareTheSession(t *testing.T) {
	db := open(t)
	db.SetMaxIdleConns(0)
	_, err := db.Exec("CREATE TEMPORARY VIEW v AS SELECT * FROM range(10000)")
	check(t, err)
	statement, err := db.Prepare("SELECT id FROM v WHERE id >= ? OR ? IS NOT NULL")
	check(t, err)
	defer statement.Close()
	for _, from := range []int{0, 9998} {
		rows, err := statement.Query(from, sql.NullString{})
		check(t, err)
		next := from
		for ; rows.Next(); next++ {
			var id int
			if check(t, rows.Scan(&id)); id != next {
				t.Fatalf("got %d, want %d", id, next)
			}
		}
		if check(t, rows.Err()); next != 10000 {
			t.Errorf("the rows ended at %d", next)
		}
	}
}

func TestStoppingAnEndlessQuery(t *testing.T) {
	const endless = "SELECT * FROM range(1000000000000000)"
	db := open(t)
	var first int
	check(t, db.QueryRow(endless).Scan(&first))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rows, err := db.QueryContext(ctx, endless)
	check(t, err)
	for rows.Next() {
		cancel()
	}
	if !errors.Is(rows.Err(), context.Canceled) {
		t.Errorf("got %v", rows.Err())
	}
}

func TestErrors(t *testing.T) {
	db := open(t)
	for query, want := range map[string]string{
		"SELEC 1":     "PARSE_SYNTAX_ERROR",
		"SELECT nope": "UNRESOLVED_COLUMN",
		"SELECT 1 / (id - 50000) FROM range(100000)": "DIVIDE_BY_ZERO",
	} {
		_, execErr := db.Exec(query)
		rows, err := db.Query(query)
		if err == nil {
			_, err = frame.FromSQLRows(rows).Collect(t.Context())
		}
		if !strings.Contains(fmt.Sprint(err), want) || !strings.Contains(fmt.Sprint(execErr), want) {
			t.Errorf("%s: got %v and %v", query, err, execErr)
		}
	}
	if _, err := db.Begin(); err == nil {
		t.Error("a transaction began")
	}
}
