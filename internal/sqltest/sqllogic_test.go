package sqltest_test

import (
	"crypto/md5"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/internal/testenv"
)

// TestSQLLogic runs SQLite's sqllogictest files, skipping nothing. Every query runs in the
// default mode, and each tenth in the others.
func TestSQLLogic(t *testing.T) {
	for name, count := range map[string]int{"select1": 1000, "select2": 1000, "select3": 3320} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			values, queries := readLogicFile(t, testenv.Shared(t, "data", "sqllogictest", name+".test"))
			if len(queries) != count {
				t.Fatalf("read %d queries, want %d", len(queries), count)
			}
			table, err := frame.SQL("VALUES " + strings.Join(values, ", ") + " AS t(a, b, c, d, e)").Collect(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			for m, mode := range sqltest.Modes {
				s := mode.Session(t, frame.View("t1", table.Frame()))
				for i, q := range queries {
					if m == 0 || i%10 == m {
						q.check(t, mode.Name, s)
					}
				}
			}
		})
	}
}

type logicQuery struct {
	sql, want string
	rowSort   bool
}

var insert = regexp.MustCompile(`^INSERT INTO t1\((.*)\) VALUES\((.*)\)$`)

// readLogicFile returns the rows that a file inserts into its one table, and its queries.
func readLogicFile(t *testing.T, path string) (values []string, queries []logicQuery) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for record := range strings.SplitSeq(string(text), "\n\n") {
		head, body, _ := strings.Cut(strings.TrimSpace(record), "\n")
		if m := insert.FindStringSubmatch(body); m != nil {
			row, given := make([]string, 5), strings.Split(m[2], ",")
			for i, name := range strings.Split(m[1], ",") {
				row[name[0]-'a'] = given[i]
			}
			values = append(values, "("+strings.Join(row, ", ")+")")
		} else if strings.HasPrefix(head, "query") {
			sql, want, _ := strings.Cut(body, "\n----")
			sql = strings.ReplaceAll(sql, "/", " div ") // SQLite's integers divide to an integer
			queries = append(queries, logicQuery{sql, strings.TrimSpace(want), strings.Contains(head, "rowsort")})
		}
	}
	return values, queries
}

func (q logicQuery) check(t *testing.T, mode string, s *frame.Session) {
	result, err := sqltest.Collect(t.Context(), s.SQL(q.sql))
	if err != nil {
		t.Errorf("%s: %s\n%v", mode, q.sql, err)
		return
	}
	var rows []string
	for _, row := range result.Rows {
		rows = append(rows, strings.ReplaceAll(row.String(), ", ", "\n")+"\n")
	}
	if q.rowSort {
		slices.Sort(rows)
	}
	got := strings.Join(rows, "")
	if strings.Contains(q.want, "hashing") {
		got = fmt.Sprintf("%d values hashing to %x", len(rows)*len(result.Types), md5.Sum([]byte(got)))
	}
	if strings.TrimSpace(got) != q.want {
		t.Errorf("%s: %s\n got %q\nwant %q", mode, q.sql, got, q.want)
	}
}
