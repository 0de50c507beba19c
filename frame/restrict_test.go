package frame_test

import (
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/udf"
)

func TestRestrictedSession(t *testing.T) {
	peek := udf.Stateful1("peek", func(c *udf.Context) (func(int) (int, error), error) {
		for _, err := range udf.Table[[]any](c, "secret") {
			if err != nil {
				return nil, err
			}
		}
		return func(n int) (int, error) { return n, nil }, nil
	})
	all := frame.SQL("FROM VALUES (1, 'ada'), (2, 'bo') AS t(id, name)")
	parent := frame.NewSession(frame.View("people", all), frame.TableResource("secret", all), frame.MemoryLimit(1<<20),
		frame.Functions(udf.Func1("mask", func(s string) string { return s[:1] + "*" }), peek))
	child := parent.Restrict(frame.View("mine", parent.SQL("SELECT mask(name) AS name FROM people WHERE id = ?", 1)),
		frame.Functions(udf.Func1("shout", strings.ToUpper)))

	sqltest.Want(t, child.SQL("SELECT shout(name), 1 + ? FROM mine", 1), "A*, 2")
	sqltest.Want(t, child.SQL("WITH people AS (SELECT 1 AS id, 'x' AS name) FROM mine"), "a*")
	sqltest.WantError(t, child.SQL("FROM people"), "TABLE_OR_VIEW_NOT_FOUND")
	sqltest.WantError(t, child.SQL("SELECT peek(1)"), "UNRESOLVED_ROUTINE")
	sqltest.WantError(t, child.SQL("SELECT size(collect_list(id)) FROM range(3000000)"), "limit")
	sqltest.WantError(t, child.Restrict().SQL("FROM mine"), "TABLE_OR_VIEW_NOT_FOUND")
	sqltest.WantError(t, parent.Restrict(frame.Functions(peek)).SQL("SELECT peek(1)"), "RESOURCE_NOT_FOUND")
	sqltest.WantError(t, parent.Restrict(frame.Workers(0)).SQL("SELECT 1"), "Workers")
	for _, statement := range []string{"SET weft.optimizer = false", "CREATE TEMP VIEW v AS SELECT 1", "DROP VIEW mine", "EXPLAIN FROM mine"} {
		sqltest.WantError(t, child.SQL(statement), "INSUFFICIENT_PERMISSIONS")
	}
	namesake := frame.Functions(udf.Func1("mask", strings.ToUpper))
	sqltest.Want(t, parent.Restrict(frame.View("v", child.Table("mine")), namesake).SQL("FROM v"), "a*")
	sqltest.WantError(t, parent.SQL("FROM mine"), "TABLE_OR_VIEW_NOT_FOUND")
}

func TestSQLCannotNameAFile(t *testing.T) {
	path := t.TempDir() + "/t.csv"
	if err := frame.SQL("SELECT 1 AS n").WriteCSV(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	for _, table := range []string{"'PATH'", "`PATH`", "csv.`PATH`", "read_csv('PATH')"} {
		sqltest.WantError(t, frame.SQL("SELECT * FROM "+strings.Replace(table, "PATH", path, 1)))
	}
}
