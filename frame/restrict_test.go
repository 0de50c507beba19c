package frame_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/types"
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

func TestRestrictedFunctionsReadOnlyTheirOwn(t *testing.T) {
	// It gives the first value of a table resource, which all its instances share.
	first := udf.Stateful1("first_of", func(c *udf.Context) (func(string) (string, error), error) {
		return func(name string) (string, error) {
			return udf.Shared(c, name, func() (string, error) {
				for row, err := range udf.Table[[]any](c, name) {
					return fmt.Sprint(row), err
				}
				return "", nil
			})
		}, nil
	})
	resource := func(name, value string) frame.Option {
		return frame.TableResource(name, frame.SQL("SELECT '"+value+"'"))
	}
	parent := frame.NewSession(frame.Functions(first), resource("salt", "secret"), resource("rates", "ours"))
	view := frame.View("v", parent.SQL("SELECT length(first_of('salt')) AS n, first_of('rates') AS rates"))
	child := parent.Restrict(view, resource("rates", "theirs"), frame.Functions(first))
	if err := child.Register(first); err != nil {
		t.Fatal(err)
	}
	sqltest.Want(t, child.SQL("SELECT n, rates, first_of('rates') FROM v"), "8, [ours], [theirs]")
	sqltest.WantError(t, child.SQL("SELECT n, first_of('salt') FROM v"), `no table resource named "salt"; did you mean `+"`rates`?")
	sqltest.Want(t, child.Restrict(frame.View("w", child.SQL("SELECT first_of('rates')"))).Table("w"), "[theirs]")
}

func TestRestrictedSQLSeesNoHiddenRowOrColumn(t *testing.T) {
	path := t.TempDir() + "/people.parquet"
	people := frame.SQL("VALUES (1, 'ada', '5', 'hidden'), (2, 'hidden', 'hidden', 'hidden') AS t(id, name, n, hidden)")
	if err := people.WriteParquet(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	sqltest.InEachMode(t, func(t *testing.T, parent *frame.Session) {
		for _, view := range []string{
			"FROM people WHERE id = 1", "FROM people JOIN acl USING (id)", "FROM people WHERE id IN (FROM acl)",
			"FROM people WHERE EXISTS (SELECT 1 FROM acl WHERE acl.id = people.id) ORDER BY hidden",
			"FROM people LEFT JOIN acl USING (id) WHERE acl.id IS NOT NULL", "FROM people GROUP BY name, n HAVING max(id) = 1",
		} {
			child := parent.Restrict(frame.View("v", parent.SQL("SELECT name, n "+view)))
			for _, rest := range []string{
				"WHERE int(n) > 0", "WHERE n IN (FROM range(9))", "WHERE assert_true(name = 'ada', name) IS NULL",
				"WHERE name = 'ada' OR raise_error(name) IS NULL", "JOIN range(9) ON int(n) = id",
				"WHERE EXISTS (SELECT 1 FROM range(9) WHERE id = int(n))",
			} {
				sqltest.Want(t, child.SQL("WITH acl AS (SELECT 2 AS id) SELECT name FROM v "+rest), "ada")
			}
			for _, query := range []string{"SELECT hiden FROM v", "FROM v ORDER BY id", "SELECT people.* FROM v", "SELECT (SELECT id) FROM v", "FROM hiden"} {
				if _, err := child.SQL(query).Schema(); err == nil || strings.Contains(err.Error(), "hidden") {
					t.Errorf("%s over %s: got %v", query, view, err)
				}
			}
		}
	}, frame.View("people", frame.ReadParquet(path)), frame.View("acl", frame.SQL("SELECT 1 AS id")), frame.View("hidden", people))
}

func TestAViewsOwnErrorsAreConcealed(t *testing.T) {
	const condition = "[CAST_INVALID_INPUT]"
	people := frame.SQL("VALUES ('ada', '5'), ('bo', 'hidden') AS t(name, n)")
	ragged := frame.ReadCSV("hidden.csv", text("a,b\n1,2\n3,hidden\n"), frame.Schema("a int, b int"))
	sqltest.InEachMode(t, func(t *testing.T, parent *frame.Session) {
		child := parent.Restrict(
			frame.View("written", parent.SQL("SELECT name, int(n) AS n FROM hidden")),
			frame.View("built", people.Select("name", expr.Col("n").Cast(types.IntType).As("n"))),
			frame.View("broken", parent.SQL("SELECT absent FROM hidden")))
		for query, want := range map[string]string{
			"SELECT n FROM written": condition, "SELECT if(name = 'bo', n, 0) FROM built": condition,
			"DESCRIBE broken": "[UNRESOLVED_COLUMN]",
			"SELECT int(s) FROM VALUES ('ada') AS t(s)": "'ada'",
			"SELECT absent FROM built":                  "`absent`",
		} {
			_, err := child.SQL(query).Collect(t.Context())
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
				t.Errorf("%s: got %v", query, err)
			}
		}
	}, frame.View("hidden", people))
	_, err := frame.NewSession().Restrict(frame.View("v", ragged)).Table("v").Collect(t.Context())
	if err == nil || strings.Contains(err.Error(), "hidden") {
		t.Errorf("a bad row gave %v", err)
	}
}

func TestRestrictedCatalog(t *testing.T) {
	parent := frame.NewSession(frame.View("hidden", frame.SQL("SELECT 1 AS id, 2 AS secret")), frame.Functions(udf.Func1("whisper", strings.ToLower)))
	child := parent.Restrict(frame.View("v", parent.SQL("SELECT id FROM hidden")), frame.Functions(udf.Func1("shout", strings.ToUpper)))
	sqltest.Want(t, child.SQL("SHOW TABLES").Select("tableName"), "v")
	sqltest.Want(t, child.SQL("SHOW USER FUNCTIONS"), "shout")
	sqltest.Want(t, child.SQL("DESCRIBE v").Select("col_name"), "id")
	sqltest.WantError(t, child.SQL("DESCRIBE hidden"), "TABLE_OR_VIEW_NOT_FOUND", "did you mean `v`?")
	sqltest.WantError(t, child.SQL("DESCRIBE FUNCTION whisper"), "UNRESOLVED_ROUTINE")
}

func TestOnlyTrustedSQLLearnsTheUser(t *testing.T) {
	t.Setenv("USER", "ada")
	const query = "SELECT current_user, user(), session_user()"
	files := frame.AllowFiles()
	sqltest.Want(t, frame.SQL(query, files), "ada, ada, ada")
	sqltest.Want(t, frame.SQL(query), "anonymous, anonymous, anonymous")
	sqltest.Want(t, frame.NewSession(files).Restrict(files).SQL(query), "anonymous, anonymous, anonymous")
	own := frame.Functions(udf.Func0("current_user", func() string { return "customer" }))
	sqltest.Want(t, frame.NewSession().Restrict(own).SQL("SELECT current_user, current_user()"), "customer, customer")
}

func TestSQLCannotNameAFile(t *testing.T) {
	path := t.TempDir() + "/t.csv"
	if err := frame.SQL("SELECT 1 AS n").WriteCSV(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	for _, table := range []string{"'PATH'", "`PATH`", "csv.`PATH`", "read_csv('PATH')"} {
		sqltest.WantError(t, frame.SQL("SELECT * FROM "+strings.Replace(table, "PATH", path, 1)))
	}
	parent := frame.NewSession(frame.AllowFiles())
	child := parent.Restrict(frame.View("v", parent.SQL("FROM '"+path+"'")))
	sqltest.Want(t, child.Table("v"), "1")
	for _, query := range []string{"FROM 'PATH'", "DESCRIBE 'PATH'", "SELECT (FROM 'PATH')", "FROM v, csv.`PATH`"} {
		sqltest.WantError(t, child.SQL(strings.Replace(query, "PATH", path, 1)))
	}
	sqltest.Want(t, parent.Restrict(frame.AllowFiles()).SQL("FROM '"+path+"'"), "1")
}

func TestAPivotsSearchShowsNoHiddenRow(t *testing.T) {
	numbers := frame.SQL("VALUES ('secret', 1) AS t(x, n)").Select(expr.Col("x").Cast(types.IntType).As("x"), "n")
	child := frame.NewSession().Restrict(frame.View("numbers", numbers), frame.View("wide", numbers.GroupBy().Pivot("x", nil, expr.Parse("max(n)"))))
	for _, query := range []string{"FROM wide", "DESCRIBE wide", "FROM numbers PIVOT (max(n) FOR x IN (ANY))"} {
		if got := outcome(t, child.SQL(query)); !strings.Contains(got, "CAST_INVALID_INPUT") || strings.Contains(got, "secret") {
			t.Errorf("%s: got %s", query, got)
		}
	}
}
