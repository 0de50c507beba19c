package optimize_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

var (
	columnID = regexp.MustCompile(`#\d+`)
	scanned  = regexp.MustCompile(`parquet \S*?(\w+)\.parquet`)
)

// Each plan is written on one line, from the top down, without projections.
func TestPlans(t *testing.T) {
	s := frame.NewSession(sqltest.Tables(t)...)
	for _, c := range []struct{ rule, query, want string }{
		{"folding", "SELECT id FROM lhs WHERE k > 1 + 2 AND (1 = 1 OR v = 'a')",
			"?"},
		{"outer to inner, and equal columns", "SELECT v FROM lhs LEFT JOIN rhs ON lhs.k = rhs.k WHERE rhs.k < 3",
			"?"},
		{"disjunctions", "SELECT v FROM lhs l, rhs r WHERE l.k = r.k AND l.id = 1 AND w = 'a' OR l.k = r.k AND l.id = 2",
			"?"},
		{"through groups and unions", "SELECT * FROM (SELECT k, count(*) AS n FROM (TABLE lhs UNION ALL TABLE rhs) GROUP BY k) WHERE k = 1 AND n > 1",
			"?"},
		{"through partitions", "SELECT * FROM (SELECT k, count(*) OVER (PARTITION BY k) AS n, id FROM lhs) WHERE k = 1 AND id = 2",
			"?"},
		{"a fallible condition waits", "SELECT v FROM lhs JOIN rhs USING (id) WHERE 1 / lhs.k > 0",
			"?"},
		{"mark to anti", "SELECT id FROM (SELECT id, EXISTS (SELECT 1 FROM rhs WHERE k = lhs.k) AS e FROM lhs) WHERE NOT e",
			"?"},
		{"correlated by equality", "SELECT (SELECT max(w) FROM rhs WHERE k = lhs.k) FROM lhs",
			"?"},
		{"lateral generator", "SELECT x FROM colls, LATERAL explode(ai) t(x)",
			"?"},
		{"top-k", "SELECT id + 1 FROM (SELECT * FROM lhs ORDER BY k LIMIT 5) LIMIT 3",
			"?"},
		{"join order", "SELECT count(*) FROM range(1000000) a, range(10) b, range(1000) c WHERE a.id = c.id AND b.id = c.id",
			"?"},
		{"the smaller side is held", "SELECT count(*) FROM range(10) a LEFT JOIN range(1000000) b USING (id)",
			"?"},
	} {
		text, err := s.SQL(c.query).Explain()
		if err != nil {
			t.Fatalf("%s: %v", c.rule, err)
		}
		var lines []string
		for line := range strings.Lines(scanned.ReplaceAllString(columnID.ReplaceAllString(text, ""), "$1")) {
			if line = strings.TrimSpace(line); !strings.HasPrefix(line, "Project") {
				lines = append(lines, line)
			}
		}
		if got := strings.Join(lines, " / "); got != c.want {
			t.Errorf("%s: %s\n got %s\nwant %s", c.rule, c.query, got, c.want)
		}
	}
}
