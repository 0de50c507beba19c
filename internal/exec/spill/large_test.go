package spill_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

// agree checks that a query spills under a limit, and gives the rows that it gives without one.
func agree(t *testing.T, limit int64, query string) {
	t.Helper()
	s := frame.NewSession(frame.Workers(2))
	if err := s.Exec(t.Context(), "SET spark.sql.cteRecursionRowLimit = -1"); err != nil {
		t.Fatal(err)
	}
	df := s.SQL("SELECT count(*), bit_xor(xxhash64(*)), sum(hash(*)) FROM (" + query + ")")
	want, err := sqltest.Collect(t.Context(), df)
	if err != nil {
		t.Fatal(err)
	}
	var spilled int64
	sqltest.Want(t, df, want.String(), frame.MemoryLimit(limit), frame.OnProgress(func(p frame.Progress) { spilled = p.Spilled }))
	if spilled == 0 {
		t.Error("nothing was spilled")
	}
}

func TestGroupsAndFramesLargerThanMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("the SQL cases take the same paths, with lowered thresholds")
	}
	const rows = `(SELECT id, nullif(id * 7919 % 100003, id % 1000) AS x, string(pmod(xxhash64(id), 9001)) AS s,
		if(id % 2 = 0, 1, -1) * (200000 - id) AS converging, if(id % 10 = 0, id, id % 3 - 3) AS skewed FROM range(200000))`
	for name, query := range map[string]string{
		"one group": `SELECT median(x), percentile(x, array(0, 0.1, 1)), percentile(x, 0.3, id % 3), mode(s), mode() WITHIN GROUP (ORDER BY x DESC),
			percentile_disc(0.9) WITHIN GROUP (ORDER BY x DESC), median(make_dt_interval(0, 0, 0, x)), sum(x), last(s) FROM t`,
		"filters and DISTINCT": "SELECT median(DISTINCT id div 2), median(x) FILTER (WHERE id % 7 > 0), mode(s) FILTER (WHERE id < 0), median(x * NULL), count(DISTINCT s) FROM t",
		"many DISTINCT":        "SELECT " + strings.Join(lo.Times(10, func(i int) string { return fmt.Sprintf("sum(DISTINCT id + %d), median(id * %[1]d)", i) }), ", ") + " FROM t",
		"a few groups":         "SELECT id % 3, median(x), mode(s), count(DISTINCT id), avg(DISTINCT x) FROM t GROUP BY 1",
		"among small groups":   "SELECT skewed, median(x), mode(s), count(*) FROM t GROUP BY 1",
		"whole partitions":     "SELECT id, median(x) OVER w, mode(s) OVER w, percentile(x, 0.3, id % 3) OVER w FROM t WINDOW w AS (PARTITION BY id % 2)",
		"running":              "SELECT id, percentile(x, array(0.01, 0.5)) OVER w, mode(s) OVER w, median(converging) OVER w, percentile(x, 0.7, nullif(id % 5, 4)) OVER w FROM t WINDOW w AS (ORDER BY id)",
		"wide frames": `SELECT id, median(x) FILTER (WHERE id % 5 > 0) OVER (ORDER BY id RANGE BETWEEN 60000 PRECEDING AND 9 FOLLOWING),
			percentile(x, 0.2, id % 3) OVER (ORDER BY id ROWS 50000 PRECEDING), mode(s) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) FROM t`,
		"recursion":      "WITH RECURSIVE r(n) AS (SELECT id FROM t UNION SELECT (n + 70000) % 400000 FROM r) FROM r",
		"exists between": "SELECT id, EXISTS (SELECT 1 FROM t u WHERE u.id * 3 BETWEEN t.id * 4 AND t.id * 4 + 1) FROM t",
		"not exists":     "SELECT id FROM t WHERE NOT EXISTS (SELECT 1 FROM t u WHERE u.id * 3 BETWEEN t.id * 4 AND t.id * 4 + 1)",
		"scalar between": "SELECT id, (SELECT u.s FROM t u WHERE u.id * 3 BETWEEN t.id * 4 AND t.id * 4 + 1) FROM t",
		"scalar, skewed": "SELECT id, (SELECT u.s FROM t u WHERE u.id % 2 = r.id % 2 AND u.id BETWEEN r.id * 999 AND r.id * 999 + 1) FROM range(300) r",
		"top-k":          "SELECT id, s, row_number() OVER (ORDER BY 1) FROM (FROM t ORDER BY s LIMIT 90000)",
	} {
		t.Run(name, func(t *testing.T) {
			agree(t, 3<<20, strings.NewReplacer("FROM t u", "FROM "+rows+" u", "FROM t", "FROM "+rows+" t").Replace(query))
		})
	}
}

func TestASecondRowOfALargeSubqueryIsAnError(t *testing.T) {
	const rows = "(SELECT id % 299999 AS n, string(id) AS s FROM range(300000))" // the first and the last are alike
	for _, query := range []string{
		"SELECT (SELECT s FROM " + rows + ")",
		"SELECT (SELECT s FROM " + rows + " WHERE n BETWEEN id * 9 AND id * 9) FROM range(5) LIMIT 1",
	} {
		sqltest.WantError(t, frame.SQL(query, frame.MemoryLimit(3<<20), frame.Workers(2)), "SCALAR_SUBQUERY_TOO_MANY_ROWS")
	}
}

func TestLongGapsComeInBatches(t *testing.T) {
	for _, c := range []struct{ from, to, step string }{
		{"-5", "20001", "2"},
		{"DATE '1900-01-31'", "DATE '2900-01-01'", "INTERVAL 1 MONTH"},
		{"DATE '1900-01-31'", "DATE '2000-01-02'", "INTERVAL 3 DAYS"},
		{"TIMESTAMP '2024-01-01'", "TIMESTAMP '2024-01-09'", "INTERVAL 1 MINUTE"},
	} {
		const digest = "SELECT count(*), bit_xor(xxhash64(k, t)) FROM "
		series := strings.NewReplacer("$from", c.from, "$to", c.to, "$step", c.step)
		want, err := sqltest.Collect(t.Context(), frame.SQL(digest+series.Replace("(SELECT id AS k, explode(array_union(sequence($from, $to, $step), array($to))) AS t FROM range(3))")))
		if err != nil {
			t.Fatal(err)
		}
		sqltest.Want(t, frame.SQL(digest+series.Replace("(SELECT id AS k, explode(array($from, $to)) AS t FROM range(3) |> UPSAMPLE t EVERY $step PARTITION BY k)")), want.String())
	}
}

func TestLargeRows(t *testing.T) {
	const rows = "(SELECT id, rpad(string(id * 7919 % 500), 50000, 'x') AS s FROM range(600) WHERE length(string(id)) > 0)"
	for name, query := range map[string]string{
		"top-k":           "SELECT *, row_number() OVER (ORDER BY 1) FROM (FROM t ORDER BY s DESC LIMIT 200)",
		"limit":           "SELECT *, row_number() OVER (ORDER BY 1) FROM (SELECT * FROM t WHERE s > '1' LIMIT 400 OFFSET 7)",
		"distinct, limit": "SELECT DISTINCT s FROM t LIMIT 550",
		"enough distinct": "SELECT length(s) FROM (SELECT DISTINCT s FROM t LIMIT 400)",
		"picks":           "SELECT last(s), max(s), mode(s) FROM t",
		"frames":          "SELECT max(s) OVER (), min(s) OVER (ORDER BY id ROWS 3 PRECEDING), lag(s) OVER (ORDER BY id) FROM t",
	} {
		t.Run(name, func(t *testing.T) { agree(t, 8<<20, strings.ReplaceAll(query, "FROM t", "FROM "+rows)) })
	}
}

func TestTablesLargerThanMemory(t *testing.T) {
	s := frame.NewSession(frame.MemoryLimit(4<<20), frame.Workers(2))
	exec := func(statement string) {
		t.Helper()
		if err := s.Exec(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	exec("CREATE TABLE t (id bigint NOT NULL, at timestamp)")
	exec("INSERT INTO t SELECT id, timestamp_seconds(id) FROM range(300000)")
	exec("INSERT INTO t SELECT id + 300000, timestamp_seconds(id + 300000) FROM t")
	exec("INSERT INTO t VALUES (600000, timestamp_seconds(600000))")
	if err := s.Exec(t.Context(), "INSERT INTO t SELECT nullif(id, 500000), at FROM t"); err == nil {
		t.Error("a NULL was stored")
	}
	const inOrder = "SELECT count(*), count_if(id = n - 1 AND unix_seconds(at) = id) FROM (SELECT *, row_number() OVER (ORDER BY 1) AS n FROM %s)"
	sqltest.Want(t, s.SQL(strings.ReplaceAll(inOrder, "%s", "t")), "600001, 600001")
	exec("CREATE TABLE u AS FROM t")
	exec("INSERT INTO u REPLACE WHERE id >= 400000 SELECT * FROM t WHERE id = 400000")
	exec("ALTER TABLE u ADD COLUMNS (note string)")
	sqltest.Want(t, s.SQL(strings.ReplaceAll(inOrder, "%s", "u")), "400001, 400001")
}
