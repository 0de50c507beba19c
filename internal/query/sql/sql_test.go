package sql_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/sql"
)

// lowered pairs expressions with the way that they print once parsed.
var lowered = [][2]string{
	{`a + b * -c - 1`, `((a + (b * minus(c))) - 1)`},
	{`a | b ^ c & d << 1 + 2`, `(a | (b ^ (c & shiftleft(d, (1 + 2)))))`},
	{`a || b || c + 1`, `(concat(a, b, c) + 1)`},
	{`a OR b AND NOT c = d AND e OR f`, `(a OR (b AND not((c = d)) AND e) OR f)`},
	{`a < b IS NOT TRUE`, `not(((a < b) <=> true))`},
	{`a IS DISTINCT FROM b + 1`, `not((a <=> (b + 1)))`},
	{`a NOT BETWEEN 1 AND 2 AND b`, `(not(((a >= 1) AND (a <= 2))) AND b)`},
	{`a NOT LIKE ALL ('x', 'y')`, `(not(like(a, 'x')) AND not(like(a, 'y')))`},
	{`a ILIKE 'x' ESCAPE '!'`, `ilike(a, 'x', '!')`},
	{`(a, b) NOT IN (SELECT 1, 2)`, `not((a, b) IN (subquery 1))`},
	{`a IN ((SELECT 1), 2)`, `in(a, (subquery 1), 2)`},
	{`((SELECT 1) + 1)`, `((subquery 1) + 1)`},
	{`CASE a WHEN 1 THEN 'x' ELSE 'y' END`, `case((a = 1), 'x', 'y')`},
	{`t.s.f[0].g::array<array<int>>`, `cast(get_field(subscript(t.s.f, 0), 'g') AS array<array<int>>)`},
	{`v:a.b[1]::int`, `cast(variant_get(v, '$[\'a\'][\'b\'][1]', 'variant') AS int)`},
	{`transform(a, (x, i) -> x + i)`, `transform(a, (x, i) -> (x + i))`},
	{`exists(a, x -> x) AND EXISTS (SELECT 1)`, `(exists(a, (x) -> x) AND EXISTS (subquery 1))`},
	{`trim(LEADING 'x' FROM s) || trim('x' FROM s) || trim(BOTH FROM s)`, `concat(ltrim('x', s), btrim(s, 'x'), trim(s))`},
	{`date_add(day, 1) < date_add(day, 1, d)`, `(date_add(day, 1) < timestampadd('DAY', 1, d))`},
	{`position('a' IN s) + extract(year FROM d)`, `(position('a', s) + extract('year', d))`},
	{`count(DISTINCT t.*) FILTER (WHERE a)`, `count(DISTINCT t.*) FILTER (a)`},
	{`first(a IGNORE NULLS) OVER (ORDER BY b DESC NULLS FIRST ROWS 2 PRECEDING)`,
		`first(a) IGNORE NULLS OVER (ORDER BY b DESC NULLS FIRST ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)`},
	{`'a''b' "c" r'\n' '\u00e9\101\q\%\uD83D\uDE00'`, `'a\'bc\\néAq\\%😀'`},
	{`X'1' /* a /* nested */ comment */ -- and another`, `X'01'`},
	{`INTERVAL 1 HOUR -5 MINUTES`, `INTERVAL '00:55' HOUR TO MINUTE`},
	{`INTERVAL '2 weeks 1.5 seconds'`, `INTERVAL '14 00:00:01.5' DAY TO SECOND`},
	{`INTERVAL -'1-2' YEAR TO MONTH`, `INTERVAL '-1-2' YEAR TO MONTH`},
	{`interval - 1 + from + end + 2nd`, `((((interval - 1) + from) + end) + 2nd)`},
	{"`a.b``c` AS (x, y)", "a.b`c AS x, y"},
	{`struct(a x, (b y, c AS z))`, `struct(a AS x, struct(b AS y, c AS z))`},
	{`a DESC`, `a DESC`},
}

func TestExpressions(t *testing.T) {
	for _, c := range lowered {
		e, err := sql.ParseExpr(c[0])
		if err != nil {
			t.Errorf("%s: %v", c[0], err)
		} else if got := plan.FormatExpr(e); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestNumbersHaveSparksTypes(t *testing.T) {
	for text, want := range map[string]string{
		"-128Y": "tinyint", "1s": "smallint", "-2147483648": "int", "2147483648": "bigint", "1L": "bigint",
		"9223372036854775808": "decimal(19,0)", "1.": "decimal(1,0)", ".05": "decimal(2,2)", "00.100": "decimal(3,3)",
		"1e2BD": "decimal(3,0)", "1e2": "double", "1D": "double", "1.F": "float",
	} {
		if e, err := sql.ParseExpr(text); err != nil || plan.TypeOf(e).String() != want {
			t.Errorf("%s is %v, %v; want type %s", text, e, err, want)
		}
	}
}

func format(t *testing.T, query string, params sql.Params) string {
	t.Helper()
	statement, err := sql.Parse(query, params)
	if err != nil {
		t.Fatalf("%.80s: %v", query, err)
	}
	return plan.Format(statement.(*sql.Query).Node)
}

// synonyms pairs queries that must lower to the same syntax.
var synonyms = [][2]string{
	{"SELECT /*+ BROADCAST(t) */ ALL a b FROM t x;", "select a AS b from t AS x"},
	{"SELECT a from, b order FROM t", "SELECT a AS `from`, b AS `order` FROM t"},
	{"FROM t SELECT a WHERE b", "SELECT a FROM t WHERE b"},
	{"TABLE a UNION TABLE b INTERSECT TABLE c MINUS TABLE d", "(TABLE a UNION DISTINCT (TABLE b INTERSECT TABLE c)) EXCEPT TABLE d"},
	{"SELECT * FROM a, b JOIN c ON x", "SELECT * FROM (a CROSS JOIN b) INNER JOIN c ON x"},
	{"SELECT * FROM ((SELECT 1) a SEMI JOIN b USING (k))", "SELECT * FROM ((SELECT 1)) a LEFT SEMI JOIN b USING (k)"},
	{"SELECT 1 GROUP BY a, b WITH CUBE", "SELECT 1 GROUP BY GROUPING SETS ((a, b), a, (b), ())"},
	{"SELECT 1 GROUP BY a, ROLLUP((b, c), (d) + 1)", "SELECT 1 GROUP BY GROUPING SETS ((a, b, c, d + 1), (a, b, c), a)"},
	{"TABLE t SORT BY a LIMIT ALL", "TABLE t DISTRIBUTE BY b ORDER BY a ASC NULLS FIRST"},
	{"FROM f(TABLE t PARTITION BY a, b ORDER BY c)", "FROM f(TABLE(t) PARTITION BY (a, b) ORDER BY (c ASC))"},
	{"FROM t |> EXTEND a + 1 AS b |> DROP a", "FROM t |> SELECT *, a + 1 AS b |> SELECT * EXCEPT (a)"},
	{"FROM t LATERAL VIEW OUTER explode(a) e x, y", "FROM t LATERAL VIEW OUTER explode(a) e AS x, y"},
}

func TestSynonyms(t *testing.T) {
	for _, c := range synonyms {
		if a, b := format(t, c[0], sql.Params{}), format(t, c[1], sql.Params{}); a != b {
			t.Errorf("%s is\n%s\nbut %s is\n%s", c[0], a, c[1], b)
		}
	}
}

func TestQueryTree(t *testing.T) {
	const query = `WITH w(n) AS (VALUES 1, 2)
		SELECT DISTINCT n FROM w LEFT JOIN LATERAL f(n) ON true WHERE n > (SELECT 0) ORDER BY ALL DESC LIMIT 1`
	const want = `With
  As w (n)
    Values (1), (2)
  Limit 1
    Order by * DESC
      Select DISTINCT n WHERE (n > (subquery 1))
        Subquery 1
          Select 0
        Join left lateral ON true
          Table w
          Call f(n)`
	if got := format(t, query, sql.Params{}); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestOtherStatements(t *testing.T) {
	for text, want := range map[string]sql.Statement{
		"SET udf.optimize.reuse = false;": &sql.Set{Key: "udf.optimize.reuse", Value: "false"},
		"set a.b=256 MiB -- a comment":    &sql.Set{Key: "a.b", Value: "256 MiB"},
		"SET a = 'x;y'":                   &sql.Set{Key: "a", Value: "x;y"},
		"DROP VIEW IF EXISTS `v 1`":       &sql.Drop{Object: sql.View, Name: "v 1", IfExists: true},
	} {
		if got, err := sql.Parse(text, sql.Params{}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %+v, %v", text, got, err)
		}
	}
	got, err := sql.Parse("CREATE OR REPLACE TEMP VIEW v (a) AS SELECT 1", sql.Params{})
	if v, ok := got.(*sql.CreateView); !ok || v.Name != "v" || !v.Replace || plan.Format(v.Node) != "As v (a)\n  Select 1" {
		t.Errorf("CREATE VIEW is %+v, %v", got, err)
	}
	got, err = sql.Parse("EXPLAIN CODEGEN TABLE t", sql.Params{})
	if e, ok := got.(*sql.Explain); !ok || e.Mode != sql.Codegen {
		t.Errorf("EXPLAIN is %+v, %v", got, err)
	}
}

func TestParameters(t *testing.T) {
	params := sql.Params{
		Positional: []plan.Expr{plan.Operand("'; --"), plan.Operand(1)},
		Named:      map[string]plan.Expr{"n": plan.Operand(2)},
	}
	const want = "Order by cast(1 AS bigint)\n  Select '\\'; --', '?', 2 GROUP BY (cast(2 AS bigint))"
	if got := format(t, "SELECT ?, '?', :n GROUP BY :n ORDER BY ?", params); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	for query, want := range map[string]string{
		"SELECT ?, ?, ?, :n": "UNBOUND_SQL_PARAMETER",
		"SELECT ?, ?, :m":    "UNBOUND_SQL_PARAMETER",
		"SELECT ?, :n":       "UNUSED_SQL_PARAMETER",
		"SELECT ?, ?":        "UNUSED_SQL_PARAMETER",
		"SELECT * FROM ?":    "PARSE_SYNTAX_ERROR",
	} {
		if _, err := sql.Parse(query, params); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s fails with %v; want %s", query, err, want)
		}
	}
}

var mistakes = [][2]string{
	{"", "PARSE_EMPTY_STATEMENT"},
	{"SELECT a\nFORM t", `found "t" (line 2, column 6)`},
	{"SELECT é +", "found the end (line 1, column 11)"},
	{"SELECT FROM t", `expected an expression, but found "FROM"`},
	{"SELECT a, FROM t", "TRAILING_COMMA_IN_SELECT"},
	{"SELECT a, FROM 't.csv'", "TRAILING_COMMA_IN_SELECT"},
	{"SELECT a + FROM 't.csv'", `expected an expression, but found "FROM"`},
	{"SELECT 1; SELECT 2", "expected the end"},
	{"SELECT (1", `expected ")"`},
	{"SELECT 'open", "never closed (line 1, column 8)"},
	{"SELECT 1 /* open", "UNCLOSED_BRACKETED_COMMENT"},
	{"SELECT 1 IN ()", "PARSE_SYNTAX_ERROR"},
	{"SELECT abs(SELECT 1)", "brackets of its own"},
	{"SELECT 128Y", "INVALID_NUMERIC_LITERAL_RANGE"},
	{"SELECT 1e400", "INVALID_NUMERIC_LITERAL_RANGE"},
	{"SELECT 0." + strings.Repeat("1", 39), "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION"},
	{"SELECT DATE '2023-02-29'", "INVALID_TYPED_LITERAL"},
	{"SELECT X'zz'", "INVALID_TYPED_LITERAL"},
	{"SELECT colour 'red'", "UNSUPPORTED_TYPED_LITERAL"},
	{"SELECT INTERVAL 1.5 DAYS", "only seconds"},
	{"SELECT INTERVAL 1 MONTH 1 NANOSECOND", "no fraction of a microsecond"},
	{"SET TIME ZONE INTERVAL 19 HOURS", "from -18 to 18 hours"},
	{"SELECT INTERVAL 999999999 YEARS", "too long"},
	{"SELECT INTERVAL '1 2' YEAR TO DAY", "INVALID_INTERVAL_FORMAT"},
	{"SELECT 1::array<nope>", "UNSUPPORTED_DATATYPE"},
	{"SELECT a LIKE b ESCAPE 'xy'", "INVALID_ESC"},
	{"WITH a AS (SELECT 1), A AS (SELECT 2) TABLE a", "DUPLICATED_CTE_NAMES"},
	{"FROM a NATURAL CROSS JOIN b", "INCOMPATIBLE_JOIN_TYPES"},
	{"DELETE FROM t", "DELETE is not supported"},
}

func TestErrors(t *testing.T) {
	for _, c := range mistakes {
		if _, err := sql.Parse(c[0], sql.Params{}); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s fails with %v; want %q", c[0], err, c[1])
		}
	}
}

func TestLimits(t *testing.T) {
	const many = 200_000
	for _, query := range []string{
		"SELECT " + strings.Repeat("(", many) + "1" + strings.Repeat(")", many),
		"SELECT " + strings.Repeat("NOT ", many) + "true",
		"SELECT " + strings.Repeat("- ", many) + "a",
		"SELECT " + strings.Repeat("a[", many),
		"SELECT " + strings.Repeat("CASE WHEN ", many),
		"SELECT " + strings.Repeat("x -> ", many),
		"SELECT 1" + strings.Repeat(" + 1", many),
		"SELECT a" + strings.Repeat("::int", many),
		"SELECT a" + strings.Repeat(" BETWEEN 1 AND 2", 40),
		"SELECT 1::" + strings.Repeat("array<", many),
		strings.Repeat("TABLE t UNION ", many),
		"FROM t" + strings.Repeat(", t", many),
		"SELECT 1 GROUP BY CUBE(a" + strings.Repeat(", a", 40) + ")",
		"SELECT 1" + strings.Repeat(" ", 16<<20),
	} {
		if _, err := sql.Parse(query, sql.Params{}); err == nil || !strings.Contains(err.Error(), "LIMIT_EXCEEDED") || len(err.Error()) > 500 {
			t.Errorf("%.40s… fails with %.600v", query, err)
		}
	}
}

func TestLongListsStayFlat(t *testing.T) {
	const n = 100_000
	for _, text := range []string{"a" + strings.Repeat(" OR a", n), "a IN (1" + strings.Repeat(", 1", n-1) + ")"} {
		e, err := sql.ParseExpr(text)
		if call, ok := e.(*plan.Invoke); !ok || len(call.Args) != n+1 {
			t.Errorf("%.20s… is not one call: %v", text, err)
		}
	}
}

func TestSplit(t *testing.T) {
	got := sql.Split("SELECT ';' /* ; */;; -- ;\nSET `;`=1; -- nothing\n; SELECT 'open; 2")
	want := []string{"SELECT ';' /* ; */", " -- ;\nSET `;`=1", " SELECT 'open; 2"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// endless repeats a byte, and counts what has been read.
type endless struct {
	filler byte
	read   int
}

func (e *endless) Read(p []byte) (int, error) {
	if e.read > 4*sql.MaxLength {
		return 0, errors.New("far too much was read")
	}
	e.read += copy(p, bytes.Repeat([]byte{e.filler}, len(p)))
	return len(p), nil
}

func TestAScriptIsNotReadFarPastAStatementThatIsTooLong(t *testing.T) {
	for start, filler := range map[string]byte{"SELECT 1 /*": ';', "SELECT '": ';', "SELECT 1 --": 'a', "SELECT ": ','} {
		_, err := sql.ReadScript(io.MultiReader(strings.NewReader("SELECT 1;\n-- next\n"+start), &endless{filler: filler}))
		if got := fmt.Sprint(err); got != "line 3: [LIMIT_EXCEEDED] SQL text may be 16 MiB long at most" {
			t.Errorf("%s…: %s", start, got)
		}
	}
}

func TestAScriptMayBeLongerThanAStatement(t *testing.T) {
	long := strings.Repeat("a", sql.MaxLength+sql.MaxLength/4)
	for script, want := range map[string]int{
		strings.Repeat("SELECT '"+long[:1000]+";';\n", 40_000):    40_000,
		strings.Repeat("SELECT '"+long[:sql.MaxLength-9]+"';", 2): 2,
		"SELECT 1; SELECT 2; /*" + long + "*/":                    2,
		"SELECT 1; SELECT 2; --" + long:                           2,
	} {
		got, err := sql.ReadScript(strings.NewReader(script))
		if statements := len(sql.Split(got)); err != nil || got != script || statements != want {
			t.Errorf("%.30s…: %d bytes in %d statements, and %v", script, len(got), statements, err)
		}
	}
}

func TestLongListsAreRefusedOnlyPastTheirLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("it parses millions of tokens")
	}
	var tables strings.Builder
	for i := range 400_001 {
		fmt.Fprintf(&tables, ",t%d(TABLE t)", i)
	}
	operand := "f(1" + strings.Repeat(",1", 5000) + ")"
	for text, want := range map[string]string{
		"WITH " + tables.String()[1:] + " TABLE t":                                                           "400000 steps",
		"SELECT CASE " + operand + strings.Repeat(" WHEN 1 THEN 1", 399) + " END":                            "4000000 tokens",
		"SELECT CASE " + operand + strings.Repeat(" WHEN 1 THEN 1", 398) + " END":                            "<nil>",
		"SELECT CASE " + operand + strings.Repeat(" WHEN 1 + t.when THEN 1", 398) + " END":                   "<nil>",
		"SELECT CASE " + operand + " WHEN 1 THEN CASE" + strings.Repeat(" WHEN a THEN 1", 1000) + " END END": "<nil>",
	} {
		if _, err := sql.Parse(text, sql.Params{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("…%s: %v; want %s", text[len(text)-40:], err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range lowered {
		f.Add("SELECT " + c[0])
	}
	for _, c := range slices.Concat(synonyms, mistakes) {
		f.Add(c[0])
	}
	f.Add("FROM t PIVOT (sum(a) FOR (b, c) IN ((1, 2) x)) UNPIVOT INCLUDE NULLS (v FOR n IN (x y)) |> AGGREGATE f(v) GROUP BY n")
	for _, text := range []string{
		"WITH RECURSIVE t(n) MAX RECURSION LEVEL 5 AS (SELECT 1 UNION SELECT n FROM t) SELECT n FROM t QUALIFY rank() OVER w = 1 WINDOW w AS (ORDER BY n)",
		"FROM IDENTIFIER('a.`b`') |> SET x = IDENTIFIER('f')(y => 1), z = 2 |> AGGREGATE sum(x) GROUP BY 1",
		"CREATE OR REPLACE TEMP FUNCTION f(a INT DEFAULT 1 COMMENT 'c') RETURNS TABLE (b ARRAY<INT>) DETERMINISTIC RETURN SELECT a",
		"CREATE TABLE IF NOT EXISTS d.t (a INT NOT NULL) USING csv OPTIONS (k 'v', j = 1) PARTITIONED BY (b DATE) COMMENT 'c'",
		"WITH w AS (SELECT 1) INSERT OVERWRITE TABLE t PARTITION (a = 1, b) (c) VALUES (DEFAULT)",
		"INSERT OVERWRITE LOCAL DIRECTORY 'out' USING json OPTIONS (compression 'gzip') TABLE t",
		"DECLARE OR REPLACE VARIABLE a, session.b INT DEFAULT 1", "SET VAR (a, b) = (SELECT 1, 2)", "DROP TEMPORARY VARIABLE IF EXISTS a",
		"EXECUTE IMMEDIATE 'SELECT :n' INTO a USING (1 AS n)", "ALTER TABLE t ADD COLUMNS (a INT)", "USE SCHEMA d", "TRUNCATE TABLE t",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		statement, err := sql.Parse(text, sql.Params{})
		if err != nil {
			if message := fmt.Sprint(err); message[0] != '[' || len(message) > 2000 {
				t.Errorf("%q fails with %s", text, message)
			}
			return
		}
		if query, ok := statement.(*sql.Query); ok && plan.Format(query.Node) == "" {
			t.Errorf("%q prints as nothing", text)
		}
		if parts := sql.Split(text); len(parts) != 1 {
			t.Errorf("%q is one statement, but splits into %q", text, parts)
		}
	})
}
