package physical_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/udf"
)

var (
	columnID = regexp.MustCompile(`#\d+`)
	remarks  = regexp.MustCompile(`(?m)^ *(\w+).*  \((.*)\)$`)
)

// remarksOf lists the operators that have remarks, from the top down.
func remarksOf(text string) string {
	var all []string
	for _, m := range remarks.FindAllStringSubmatch(columnID.ReplaceAllString(text, ""), -1) {
		all = append(all, m[1]+": "+m[2])
	}
	return strings.Join(all, " / ")
}

func TestDistancesAndBoxesAreRangeJoins(t *testing.T) {
	const tables = "WITH t AS (SELECT id, id / 2 AS x, date_from_unix_date(int(id)) AS day, timestamp(id) AS at FROM range(99)) FROM t a JOIN t b ON "
	s := sqltest.Mode{Workers: 1, Settings: []string{"spark.sql.session.timeZone = Europe/Paris"}}.Session(t)
	for _, on := range []string{
		"abs(a.id - b.id) < 2", "abs(a.x - b.x) < 0.5", "abs(a.day - b.day) < INTERVAL 2 DAYS", "datediff(a.day, b.day) BETWEEN 0 AND 7",
		"abs(datediff(a.day, b.day)) < 2L", "NOT (a.id < b.id OR a.x > b.x)", "a.id < b.id AND a.x > b.x AND a.day <= b.day",
		"abs(a.at - b.at) < INTERVAL 1 HOUR", "timestampdiff(MINUTE, a.at, b.at) = 5", "least(a.x, b.x) >= greatest(a.id / 3, b.id / 3)",
	} {
		text, err := s.SQL(tables + on).Explain()
		if err != nil || !strings.Contains(remarksOf(text), "Join: range join") {
			t.Errorf("%s gives %v and\n%s", on, err, text)
		}
	}
}

func TestStrategies(t *testing.T) {
	const ab = "FROM range(100) t(a) JOIN range(10) u(b) ON "
	for query, want := range map[string]string{
		ab + "a = b":              "Join: hash join by b, holding the right side; makes runtime filter 1 / Scan: runtime filter 1 on a",
		ab + "a <=> b":            "Join: hash join by b, holding the right side",
		ab + "a < b":              "Join: range join by b, holding the right side",
		ab + "a = b OR a = b + 1": "Join: index for each side of an OR, holding the right side",
		ab + "a IN (b, b * 2)":    "Join: index for each side of an OR, holding the right side",
		ab + "a != b":             "Join: nested loop, holding the right side",
		"FROM range(10) t(a) LEFT JOIN range(9999) u(b) ON a = b + 1":       "Join: hash join by a, holding the left side; makes runtime filter 1 / Scan: runtime filter 1 on (b + 1)",
		"FROM range(100) t(a) LEFT JOIN range(10) u(b) ON a = b":            "Join: hash join by b, holding the right side",
		"FROM (FROM range(100) LIMIT 99) t(a) JOIN range(10) u(b) ON a = b": "Join: hash join by b, holding the right side / Limit: buffered",

		"FROM range(9) ORDER BY id":               "Sort: full sort",
		"FROM range(9) ORDER BY id LIMIT 3":       "Sort: top-k; makes runtime filter 1 / Scan: runtime filter 1 on id",
		"FROM range(9) ORDER BY id LIMIT 9999999": "Sort: full sort",
		"FROM range(9) LIMIT 9999999":             "Limit: streaming",

		"SELECT DISTINCT id FROM range(9) LIMIT 3":           "Limit: buffered / Aggregate: distinct that stops early",
		"SELECT sum(id) FROM range(9)":                       "Aggregate: single group",
		"SELECT sum(id) FROM range(9) GROUP BY ROLLUP(id)":   "Aggregate: hash aggregate / Expand: a batch at a time",
		"SELECT first(id) FROM range(9) GROUP BY ROLLUP(id)": "Aggregate: hash aggregate",

		"WITH s AS (SELECT sum(id) FROM range(9)) FROM s UNION ALL FROM s": "Shared: materialised / Aggregate: single group / Shared: materialised",
	} {
		text, err := frame.SQL(query).Explain()
		if err != nil || remarksOf(text) != want {
			t.Errorf("%s gives %v and\n%s\nwant %s", query, err, text, want)
		}
	}
}

// The side that a join holds is the one that it reads first.
func TestExplainNamesTheSideThatIsHeld(t *testing.T) {
	var first atomic.Pointer[string]
	read := udf.Func2("read", func(side string, id int64) int64 {
		first.CompareAndSwap(nil, &side)
		return id
	}, udf.Volatile())
	for _, c := range []struct{ kind, on, want string }{
		{"LEFT", "a = b", "left"}, {"LEFT", "a < b", "left"}, {"FULL", "a = b", "left"},
		{"SEMI", "a = b", "left"}, {"ANTI", "a = b AND a + b > 3", "left"},
		// Though the left is smaller, to hold it would visit every pair.
		{"SEMI", "a < b", "right"}, {"ANTI", "b BETWEEN a AND a + 3", "right"},
	} {
		first.Store(nil)
		query := fmt.Sprintf(`SELECT count(*) FROM (SELECT read('left', id) AS a FROM range(10))
			%s JOIN (SELECT read('right', id) AS b FROM range(5000)) ON %s`, c.kind, c.on)
		df := frame.SQL(query, frame.Functions(read))
		planned, err := df.Explain()
		measured, measureErr := df.ExplainAnalyze(t.Context())
		if err != nil || measureErr != nil {
			t.Fatal(err, measureErr)
		}
		claim := "holding the " + c.want + " side"
		if *first.Load() != c.want || !strings.Contains(planned, claim) || !strings.Contains(measured, claim) {
			t.Errorf("%s JOIN ON %s read the %s side first, want the %s:\n%s\n%s", c.kind, c.on, *first.Load(), c.want, planned, measured)
		}
	}
}

func TestAnalyzeSaysWhichAlternativeWasTaken(t *testing.T) {
	used, offered := regexp.MustCompile(`; used (.*)\)`), regexp.MustCompile(`may use (.*)\)`)
	const join = "FROM range(9000) a JOIN range(1000) b ON "
	for _, c := range []struct {
		query string
		spill bool
		want  string
	}{
		{join + "a.id = b.id", false, "array index"},
		{join + "a.id = b.id * 50", false, "bitmap index"},
		{join + "string(a.id % 1000) = string(b.id)", false, "hash index"},
		{join + "string(-a.id) = string(b.id)", false, "hash index, Bloom filter"},
		{join + "a.id % 2 = b.id % 2 AND a.id BETWEEN b.id - 1 AND b.id + 1", false, "array index, finer index"},
		{join + "a.id % 2 = b.id % 2 AND (a.id = b.id OR a.id = b.id + 2)", false, "array index, finer index"},
		{join + "a.id % 900 = b.id % 900 AND a.id < b.id", false, "array index"},
		{"FROM range(9) a JOIN range(3) b ON a.id != b.id", false, ""},
		{"FROM range(9) a LEFT JOIN range(3) b ON b.id < a.id AND b.id = 2 div a.id", false, "array index, nested loop"},
		{"FROM range(1) a LEFT JOIN range(900) b ON string(a.id) = string(b.id % 1)", true, "hash index, spill, swapped sides"},
		{"SELECT count(*) FROM range(99) GROUP BY id", false, "merged tables, runs of keys"},
		{"SELECT sum(id) FROM range(9000) GROUP BY id % 7", false, "array index, merged tables, subtotals"},
		{"SELECT count(*) FROM range(99) GROUP BY xxhash64(id)", false, "merged tables, packed keys"},
		{"SELECT count(*) FROM range(9000) GROUP BY id", true, "partitioned keys, spill, runs of keys"},
		{"FROM range(99) ORDER BY -id", false, ""},
		{"FROM range(99) ORDER BY -id", true, "spill"},
		{"SELECT rank() OVER (ORDER BY id) FROM range(99)", true, "spill"},
	} {
		s := frame.NewSession(frame.Workers(1))
		if _, err := s.SQL(fmt.Sprint("SET weft.spill = ", c.spill)).Collect(t.Context()); err != nil {
			t.Fatal(err)
		}
		measured, err := s.SQL(c.query).ExplainAnalyze(t.Context())
		planned, planErr := frame.ToStructs[string](t.Context(), s.SQL("EXPLAIN EXTENDED "+c.query))
		if err != nil || planErr != nil {
			t.Fatal(c.query, err, planErr)
		}
		taken, open := listed(used, measured), listed(offered, planned[0])
		if strings.Join(taken, ", ") != c.want || slices.ContainsFunc(taken, func(a string) bool { return !slices.Contains(open, a) }) {
			t.Errorf("%s used %q of %q, want %s:\n%s", c.query, taken, open, c.want, measured)
		}
	}
}

// One key fills both sides, so no bucket can shrink, and a full join still owes the rows that have no match.
func TestJoinInBlocks(t *testing.T) {
	const side = "(SELECT id, id div 1000000 AS k, repeat('x', 2000 + int(id % 2)) AS s FROM range(2000))"
	df := frame.SQL("SELECT count(*), count(a.s), count(b.s) FROM " + side + " a FULL JOIN " + side + " b ON a.k = b.k AND a.id - b.id = 1500")
	s := frame.NewSession(frame.View("counts", df), frame.MemoryLimit(16<<20), frame.Workers(1))
	for _, setting := range []string{"weft.batch.rows = 64", "weft.spill = true"} {
		if _, err := s.SQL("SET " + setting).Collect(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	sqltest.Want(t, s.SQL("FROM counts"), "3500, 2000, 2000")
	text, err := s.SQL("FROM counts").ExplainAnalyze(t.Context())
	if err != nil || !strings.Contains(text, "spill, swapped sides, blocks, finer index)") {
		t.Errorf("got %v and\n%s", err, text)
	}
}

func listed(pattern *regexp.Regexp, text string) []string {
	m := pattern.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	return strings.Split(m[1], ", ")
}
