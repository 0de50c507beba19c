package frame_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/column"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

func TestErrorsAreValues(t *testing.T) {
	dir := t.TempDir()
	ragged, damaged := filepath.Join(dir, "a.csv"), filepath.Join(dir, "a.parquet")
	lo.Must0(os.WriteFile(ragged, []byte("a,b\n1,2\n3,4,5\n6,7\n"), 0o644))
	lo.Must0(os.WriteFile(damaged, []byte("PAR1 and no more"), 0o644))
	for _, c := range []struct {
		df   *frame.DataFrame
		want frame.Error
	}{
		{frame.SQL("SELECT 'é',\n 'é', nope"), frame.Error{Condition: "UNRESOLVED_COLUMN", Line: 2, Column: 7}},
		{frame.SQL("SELECT 1 +"), frame.Error{Condition: "PARSE_SYNTAX_ERROR", Line: 1, Column: 11}},
		{frame.SQL("SELECT pmod(1, id) FROM range(3)"), frame.Error{Condition: "REMAINDER_BY_ZERO", Line: 1, Column: 8}},
		{frame.ReadCSV(ragged), frame.Error{Condition: "MALFORMED_RECORD_IN_PARSING", File: ragged, FileLine: 3}},
		{frame.ReadCSV(ragged, frame.Schema("a int, b int")), frame.Error{Condition: "MALFORMED_RECORD_IN_PARSING", File: ragged, FileLine: 3}},
		{frame.ReadParquet(damaged), frame.Error{File: damaged}},
		{frame.SQL("SELECT 1", frame.Workers(0)), frame.Error{}},
	} {
		_, err := c.df.Collect(t.Context())
		got, ok := errors.AsType[*frame.Error](err)
		if !ok {
			t.Fatalf("%v is no frame.Error", err)
		}
		c.want.Err = got.Err
		if *got != c.want || strings.Count(err.Error(), "weft: ") != 1 {
			t.Errorf("%v:\ngot  %#v\nwant %#v", err, *got, c.want)
		}
	}
}

func TestReadingFilesForASchemaCanBeCancelled(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	lo.Must0(os.WriteFile(path, []byte("a\n1\n"), 0o644))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, schemaErr := frame.Read(path).SchemaContext(ctx)
	_, explainErr := frame.Read(path).ExplainContext(ctx)
	execErr := frame.NewSession(frame.AllowFiles()).Exec(ctx, "CREATE TEMP VIEW v AS FROM r'"+path+"'")
	for _, err := range []error{schemaErr, explainErr, execErr} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want a cancellation", err)
		}
	}
}

func TestAFailedStatementIsNotLost(t *testing.T) {
	s := frame.NewSession()
	lo.Must0(s.Exec(t.Context(), "CREATE TEMP VIEW v AS SELECT ? AS x", 1))
	for _, failing := range []string{"SET nope = 1", "CREATE OR REPLACE TEMP VIEW v AS SELECT nope", "SELECT 1 / 0"} {
		if s.Exec(t.Context(), failing) == nil {
			t.Errorf("%s succeeds", failing)
		}
	}
	sqltest.Want(t, s.Table("v"), "1")

	for query, condition := range map[string]string{"SELECT nope": "UNRESOLVED_COLUMN", "SELECT 1 +": "PARSE_SYNTAX_ERROR"} {
		dropped := s.SQL("CREATE OR REPLACE TEMP VIEW V AS " + query)
		sqltest.Want(t, s.SQL("SELECT 2"), "2")
		sqltest.WantError(t, s.Table("v"), condition, "an earlier statement failed")
		sqltest.WantError(t, dropped, condition)
		sqltest.Want(t, s.Table("v"), "1")
	}
	s.SQL("CREATE TEMP VIEW v AS SELECT 3")
	sqltest.WantError(t, s.Table("v"), "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS")
	s.SQL("CREATE OR REPLACE TEMP VIEW v AS SELECT 4")
	sqltest.Want(t, s.Table("v"), "4")

	s.SQL("SET nope = 1")
	sqltest.WantError(t, s.Table("v"), "an earlier statement failed", "nope")
	sqltest.Want(t, s.Table("v"), "4")
}

func TestBatches(t *testing.T) {
	table := lo.Must(frame.SQL("FROM range(10000)").Collect(t.Context()))
	for _, df := range []*frame.DataFrame{frame.SQL("FROM range(10000)"), table.Frame()} {
		var ids []int
		for batch, err := range df.Batches(t.Context()) {
			lo.Must0(err)
			if isFirst := ids == nil; isFirst != (batch.NumRows() == 0) {
				t.Fatalf("%d rows follow %d", batch.NumRows(), len(ids))
			}
			ids = append(lo.Ternary(ids == nil, []int{}, ids), lo.Must(column.Values[int](batch.Column(0)))...)
		}
		if !slices.Equal(ids, lo.Range(10000)) {
			t.Errorf("got %d rows, or another order", len(ids))
		}
	}
}

func TestRecursionNamesAClauseOverItsUnion(t *testing.T) {
	for clause, want := range map[string]string{"LIMIT 5": "LIMIT", "ORDER BY 1 LIMIT 5": "ORDER BY", "OFFSET 1": "OFFSET"} {
		_, err := frame.SQL("WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t " + clause + ") TABLE t").Schema()
		if err == nil || !strings.Contains(err.Error(), "can't end with "+want) {
			t.Errorf("%s: %v", clause, err)
		}
	}
}
