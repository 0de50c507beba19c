package database_test

import (
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/source"
	"github.com/weft/weft/sourcetest"
)

// testTypes makes a table for each line of testdata/types.txt, with a NULL after the values.
func testTypes(t *testing.T, s *server) {
	file, err := os.Open("testdata/types.txt")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma, reader.Comment, reader.LazyQuotes = '|', '#', true
	lines, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range lines {
		kind, declared, values, want := strings.TrimSpace(line[0]), line[1], line[2], strings.TrimSpace(line[3])
		if kind != s.kind {
			continue
		}
		name := fmt.Sprint("typed", i)
		s.exec(t, "CREATE TABLE "+name+" (x "+declared+" NULL)", "INSERT INTO "+name+" VALUES ("+strings.ReplaceAll(values, ";", "), (")+"), (NULL)")
		result, err := sqltest.Collect(t.Context(), s.session.Table("db."+name))
		if failure, fails := strings.CutPrefix(want, "error: "); fails || err != nil {
			if !fails || !strings.Contains(fmt.Sprint(err), failure) {
				t.Errorf("%s: got the error %v, want %s", declared, err, want)
			}
			continue
		}
		if got := result.Types[0] + ": " + result.String(); got != want+"; NULL" {
			t.Errorf("%s: got %s, want %s", declared, got, want)
		}
		if err := sourcetest.Source(t.Context(), s.Table(name)); err != nil {
			t.Errorf("%s: %v", declared, err)
		}
	}
}

func testFilters(t *testing.T, s *server) {
	collation := map[string]string{"postgres": "anycase", "mysql": "utf8mb4_general_ci", "sqlite": "NOCASE"}[s.kind]
	s.exec(t, "CREATE TABLE words (n int, word varchar(9) COLLATE "+collation+", day date)", "CREATE INDEX by_word ON words (word)",
		"INSERT INTO words VALUES (1, 'a', '2024-01-01'), (2, 'A', '2024-01-02'), (3, 'a ', NULL), (4, 'á', NULL), (5, 'B', NULL), (6, '%', NULL), (7, NULL, NULL)")
	for condition, want := range map[string]string{
		"word = 'a'": "1", "word <> 'a'": "2; 3; 4; 5; 6", "word IN ('A', 'b')": "2", "word < 'a'": "2; 5; 6", "word LIKE 'a%'": "1; 3",
		"startswith(word, '%')": "6", "word IS NULL OR n = 2": "2; 7", "day > DATE'2024-01-01'": "2", "n BETWEEN 2 AND 3": "2; 3",
	} {
		df := s.session.SQL("SELECT n FROM db.words WHERE " + condition)
		sqltest.Want(t, df.Sort("n"), want)
		if plan, err := df.Explain(); err != nil || strings.Contains(plan, "Filter ") {
			t.Errorf("%s is not left to the database: %v\n%s", condition, err, plan)
		}
	}
	for condition, want := range map[string]string{
		"word = '\\u0000'": "", "n > 1.5 AND n < 3": "2", "n = 99999999999": "", "day < DATE'+12024-01-01'": "1; 2", "day > DATE'-0044-03-15'": "1; 2",
		"n IN (SELECT id FROM range(3))": "1; 2", "word IN (SELECT * FROM VALUES ('a'), ('b'))": "1",
	} {
		s.want(t, "SELECT n FROM db.words WHERE "+condition+" ORDER BY n", want)
	}
	s.want(t, "SELECT count(*) FROM (SELECT * FROM db.words WHERE n > 2 LIMIT 3)", "3")
}

func testOneState(t *testing.T, s *server) {
	s.exec(t, "CREATE TABLE staff (id int, boss int, note varchar(9))", "INSERT INTO staff VALUES (1, NULL, 'a'), (2, 1, 'b'), (3, 2, 'c'), (4, 1, 'd')")
	for _, c := range []struct{ query, want, applied string }{
		{"SELECT a.id, b.note FROM db.staff a JOIN db.staff b ON a.boss = b.id ORDER BY 1", "2, a; 3, b; 4, a", ""},
		{"SELECT a.id, b.id FROM db.staff a, db.staff b WHERE a.note = 'b' AND b.id > 2 AND b.id % 2 = 0", "2, 4", " applying "},
		{"SELECT id FROM db.staff WHERE note = 'b' UNION ALL SELECT count(*) FROM db.staff ORDER BY 1", "2; 4", ""},
		{"SELECT count(*) + (SELECT count(*) FROM db.staff) FROM db.staff", "8", ""},
		{"SELECT id FROM db.staff a WHERE NOT EXISTS (SELECT 1 FROM db.staff b WHERE b.boss = a.id) ORDER BY 1", "3; 4", ""},
		{"WITH RECURSIVE r AS (SELECT id FROM db.staff WHERE id = 2 UNION ALL SELECT s.id FROM db.staff s JOIN r ON s.boss = r.id) SELECT sum(id) FROM r", "5", ""},
	} {
		s.want(t, c.query, c.want)
		plan, err := s.session.SQL(c.query).Explain()
		if err != nil || strings.Count(plan, "Scan table staff") != 1 || !strings.Contains(plan, c.applied) {
			t.Errorf("%s has not one scan: %v\n%s", c.query, err, plan)
		}
	}
}

func testSplits(t *testing.T, s *server) {
	table := s.Table("splits")
	rows := frame.SQL("SELECT space(1000) || id AS s FROM range(2000)")
	lo.Must0(rows.WriteSink(t.Context(), table.Create(), frame.MemoryLimit(4<<20)))
	for limit, wantsOne := range map[int64]bool{8 << 20: false, 1 << 30: true} {
		ctx := memory.NewContext(t.Context(), memory.NewPool(limit))
		now := lo.Must(table.Snapshot(ctx))
		var sizes []int
		lo.Must0(source.Each(ctx, now, source.Project(lo.Must(now.Schema(ctx)), 0), func(b source.Batch) error {
			sizes = append(sizes, b.Len())
			return nil
		}))
		if closer, ok := now.(io.Closer); ok {
			lo.Must0(closer.Close())
		}
		if lo.Sum(sizes) != 2000 || (len(sizes) == 1) != wantsOne {
			t.Errorf("under a limit of %d MiB, the rows come in %v", limit>>20, sizes)
		}
	}
}
