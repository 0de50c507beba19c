package database_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/connect/database"
	_ "github.com/weft/weft/connect/mysql"
	_ "github.com/weft/weft/connect/postgres"
	_ "github.com/weft/weft/connect/sqlite"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/source"

	_ "github.com/jackc/pgx/v5/stdlib"
)

// A server is one database, through weft and through its own driver.
type server struct {
	*database.DB
	kind, url string
	raw       *sql.DB
	session   *frame.Session
}

func connect(t *testing.T, kind, address, driver, dsn string) *server {
	s := &server{kind: kind, url: address}
	s.DB, s.session = attach(t, address)
	var err error
	if s.raw, err = sql.Open(driver, dsn); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.raw.Close() })
	return s
}

func attach(t *testing.T, address string) (*database.DB, *frame.Session) {
	db, err := database.Open(address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db, frame.NewSession(frame.Attach("db", db))
}

func (s *server) exec(t *testing.T, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := s.raw.ExecContext(t.Context(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

func (s *server) want(t *testing.T, query, rows string) {
	t.Helper()
	sqltest.Want(t, s.session.SQL(query), rows)
}

// write expects an error with the given words, or none if those are empty.
func (s *server) write(t *testing.T, query string, to source.Destination, failure string) {
	t.Helper()
	err := s.session.SQL(query).WriteSink(t.Context(), to)
	if (err == nil) != (failure == "") || !strings.Contains(fmt.Sprint(err), failure) {
		t.Errorf("writing %s: got %v, want %q", query, err, failure)
	}
}

func (s *server) run(t *testing.T) {
	for name, test := range map[string]func(*testing.T, *server){
		"types": testTypes, "filters": testFilters, "queries": testQueries, "runs": testRuns, "names": testNames, "round trip": testRoundTrip,
		"modes": testModes, "upserts": testUpserts, "failures": testFailures, "conversions": testConversions, "sizes": testSizes,
		"one state": testOneState, "splits": testSplits,
	} {
		t.Run(name, func(t *testing.T) { test(t, s) })
	}
}

func TestSQLite(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "shop 100%.db")
	connect(t, "sqlite", path, "sqlite", path).run(t)
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	address := testenv.Postgres(t, "timezone=Asia/Kolkata", "datestyle=ISO,DMY")
	s := connect(t, "postgres", address, "pgx", address)
	s.exec(t, "CREATE TYPE mood AS ENUM ('sad', 'glad')", "CREATE DOMAIN code AS varchar(3)", "CREATE TYPE pair AS (a int, b int)",
		"CREATE COLLATION anycase (provider = icu, locale = 'und-u-ks-level1', deterministic = false)")
	s.run(t)
	testWrongPassword(t, s)
}

func TestMariaDB(t *testing.T) {
	t.Parallel()
	address := testenv.MariaDB(t)
	u, _ := url.Parse(address)
	s := connect(t, "mysql", address, "mysql", fmt.Sprintf("%v@tcp(%s)/shop?sql_mode=''&time_zone='%%2B01:00'", u.User, u.Host))
	s.run(t)
	testWrongPassword(t, s)

	s.exec(t, "CREATE TABLE legacy (state tinyint(1), day date)", "INSERT INTO legacy VALUES (2, '0000-00-00')", "CREATE TABLE loose (n int) ENGINE=MyISAM")
	_, lenient := attach(t, address+"?tinyInt1isBit=false&zeroDateTimeBehavior=convertToNull")
	sqltest.Want(t, lenient.SQL("SELECT * FROM db.legacy WHERE day IS NULL"), "2, NULL")
	s.write(t, "SELECT 1 AS n", s.Table("loose").Append(), "no transactions")
}

func testWrongPassword(t *testing.T, s *server) {
	plan, err := s.session.SQL("SELECT * FROM db.runs").Explain()
	if err != nil || strings.Contains(plan, testenv.DatabasePassword) || !strings.Contains(plan, "table runs of "+s.kind+"://127.0.0.1") {
		t.Errorf("the plan is %s, %v", plan, err)
	}
	db, session := attach(t, strings.Replace(s.url, testenv.DatabasePassword, "hunter2", 1))
	for _, err := range []error{session.Exec(t.Context(), "SELECT * FROM db.runs"), session.Exec(t.Context(), "SHOW TABLES"),
		frame.SQL("SELECT 1 AS n").WriteSink(t.Context(), db.Table("runs").Append())} {
		if text := fmt.Sprint(err); !strings.Contains(text, "password") || strings.Contains(text, "hunter2") {
			t.Errorf("a wrong password gives %s", text)
		}
	}
}

func TestBadURLsAreNotRepeated(t *testing.T) {
	for _, address := range []string{
		"postgres://u:hunter2@127.0.0.1:port/db", "postgres://u:12/hunter2@127.0.0.1/db", "postgres://u:hunter2@127.0.0.1/db?sslmode=what",
		"postgres://127.0.0.1/db?password=hunter2&connect_timeout=x", "mysql://u:hunter2%@127.0.0.1/db", "mysql://u:#hunter2@127.0.0.1/db",
		"mysql://u:hunter2@127.0.0.1/db?tls=what", "host=127.0.0.1 password=hunter2", "u:hunter2@tcp(127.0.0.1)/db", "oracle://u:hunter2@127.0.0.1", "", "sqlite::memory:",
	} {
		if _, err := database.Open(address); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", address, err)
		}
	}
	err := frame.Read("postgres://u:hunter2@127.0.0.1/db").WriteCSV(t.Context(), os.DevNull)
	if text := fmt.Sprint(err); !strings.Contains(text, "attach the database") || strings.Contains(text, "hunter2") {
		t.Errorf("a URL as a path gives %s", text)
	}
}

func TestOnlyAWriteCreatesAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new.db")
	db, session := attach(t, "sqlite:"+filepath.ToSlash(path))
	sqltest.WantCause(t, session.SQL("SELECT * FROM db.t"), os.ErrNotExist, "new.db")
	if _, err := os.Stat(path); err == nil {
		t.Error("a read made the file")
	}
	if err := frame.SQL("SELECT 1 AS n").WriteSink(t.Context(), db.Table("t").Create()); err != nil {
		t.Fatal(err)
	}
	sqltest.Want(t, session.SQL("SELECT * FROM db.t"), "1")
}

func testRuns(t *testing.T, s *server) {
	s.exec(t, "CREATE TABLE runs (n int)", "INSERT INTO runs VALUES (1)")
	df := frame.FromSource(s.Table("runs"))
	sqltest.Want(t, df, "1")
	s.exec(t, "INSERT INTO runs VALUES (2)", "ALTER TABLE runs ADD note text")
	sqltest.Want(t, df, "1, NULL; 2, NULL")
	s.want(t, "SELECT count(*) FROM db.RUNS a JOIN db.runs b ON a.n <= b.n", "3")
	s.want(t, "SHOW TABLES IN db 'run*'", "db, runs, false")
	s.want(t, "SHOW COLUMNS IN db.runs", "n; note")
	schema := map[string]string{"postgres": "public", "mysql": "shop", "sqlite": "main"}[s.kind]
	s.want(t, "SELECT max(runs.n) FROM db."+schema+".runs", "2")
	sqltest.WantError(t, s.session.SQL("SELECT * FROM db.nothing"), "table nothing of", "no such table")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := df.Collect(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a run that was cancelled gives %v", err)
	}
}

func testQueries(t *testing.T, s *server) {
	s.exec(t, "CREATE TABLE asked (n int, word varchar(9))", "INSERT INTO asked VALUES (1, 'a'), (3, 'c'), (2, 'b'), (4, 'd')")
	marker := map[bool]string{true: "$1", false: "?"}[s.kind == "postgres"]
	df := frame.FromSource(s.Query("SELECT n, upper(word) AS loud FROM asked WHERE word <> "+marker+" ORDER BY n DESC -- last first", "d"))
	sqltest.Want(t, df, "3, C; 2, B; 1, A")
	sqltest.Want(t, frame.SQL("SELECT loud FROM q WHERE n < 3 LIMIT 1", frame.View("q", df)), "B")
	sqltest.Want(t, frame.FromSource(s.Query("SELECT n FROM asked ORDER BY n DESC LIMIT 2;")), "4; 3")
	sqltest.Want(t, frame.FromSource(s.Query("WITH w AS (SELECT * FROM asked) SELECT sum(n) AS total FROM w")), "10")
	sqltest.WantError(t, frame.FromSource(s.Query("DELETE FROM asked")), "query of")
	s.want(t, "SELECT count(*) FROM db.asked", "4")
}

func testNames(t *testing.T, s *server) {
	const table, column = "we\"ird `; DROP TABLE runs; --", "it's \"50%\" ? $1 @ é`"
	quoted := func(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
	rows := fmt.Sprintf("SELECT 'x\\'); DROP TABLE runs; -- \\\\' AS %s, 1 AS `select`", quoted(column))
	for _, to := range []source.Destination{s.Table(table).Create(), s.Table(table).Replace(), s.Table(table).Upsert(column)} {
		s.write(t, rows, to, "")
	}
	s.want(t, fmt.Sprintf("SELECT * FROM db.%s WHERE %s = 'x\\'); DROP TABLE runs; -- \\\\'", quoted(table), quoted(column)), `x'); DROP TABLE runs; -- \, 1`)
	s.write(t, "SELECT 1 AS a, 2 AS a", s.Table("twice").Create(), "a name of its own")
	s.write(t, "SELECT 1 AS a", s.Table("a", "b", "c").Create(), "a table has a name")
	if s.kind == "postgres" {
		s.write(t, "SELECT 1 AS a", s.Table(strings.Repeat("x", 64)).Create(), "63 bytes")
	}
}
