package spill_test

import (
	"os"
	"strings"
	"testing"

	"github.com/weft/weft/explode"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/udf"
)

// A digest is sensitive to the order of the numbers that it is given.
type digest struct{ sum int64 }

func (d *digest) Process(x int64, _ func(int64) bool) error {
	d.sum = (d.sum*31 + x) % 1_000_003
	return nil
}

func (d *digest) Close(yield func(int64) bool) error {
	yield(d.sum)
	return nil
}

var digestOf = explode.Stateful1[int64, int64]("digest", func(*udf.Context) (*digest, error) { return new(digest), nil })

// The table is about 8 MB. Over half of its rows have one value of hot.
func session(t *testing.T) *frame.Session {
	t.Helper()
	rows, err := frame.SQL(`
		SELECT id, id * 7919 % 50021 AS k, if(id % 3 = 0, id, 0) AS hot,
			if(id % 50 = 0, NULL, lpad(string(id * 104729 % 40009), 60, '-')) AS s, array(id, id % 7) AS a
		FROM range(70000)`).Collect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return frame.NewSession(frame.View("t", rows.Frame()), frame.Functions(digestOf))
}

func TestAnswersUnderALimit(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	s := session(t)
	for name, query := range map[string]string{
		"group":           "SELECT s, count(*), min(id), max(a), first(k) FROM t GROUP BY s",
		"growing states":  "SELECT k % 3000, collect_list(s), median(id) FROM t GROUP BY 1",
		"distinct":        "SELECT k % 5, count(DISTINCT s), count(DISTINCT id), sum(k) FROM t GROUP BY 1",
		"sort":            "SELECT id, row_number() OVER (ORDER BY 1) FROM (SELECT id FROM t ORDER BY s DESC OFFSET 1)",
		"sort with ties":  "SELECT s, row_number() OVER (ORDER BY 1) FROM (SELECT s FROM t ORDER BY hot OFFSET 1)",
		"join":            "SELECT x.id, x.s, y.a, y.s FROM t x JOIN t y ON x.k = y.k",
		"full join":       "SELECT x.s, y.s, x.a FROM t x FULL JOIN t y ON x.s = y.s AND x.id < y.id",
		"skewed join":     "SELECT x.s, y.s FROM t x LEFT JOIN t y ON x.id = y.hot",
		"skewed anti":     "SELECT x.s FROM t x ANTI JOIN t y ON x.hot = y.hot AND x.s = y.s AND x.id + 1 > y.id + 1",
		"computed keys":   "SELECT x.s, y.s FROM t x FULL JOIN t y ON x.id * 2 = y.id + 1",
		"not in":          "SELECT id, s IN (SELECT concat(s, if(id > 30000, '', '!')) FROM t) FROM t",
		"windows":         "SELECT s, sum(id) OVER (PARTITION BY k % 999 ORDER BY id), lag(s) OVER (PARTITION BY k % 999 ORDER BY id) FROM t",
		"one partition":   "SELECT id, row_number() OVER (ORDER BY s, id), rank() OVER (ORDER BY s), dense_rank() OVER (ORDER BY s) FROM t",
		"large partition": "SELECT s, ntile(7) OVER (PARTITION BY hot ORDER BY s, id) FROM t",
		"by key":          "SELECT * FROM digest(TABLE(SELECT id FROM t) PARTITION BY id % 3 = 0 ORDER BY repeat(string(id), 9))",
	} {
		t.Run(name, func(t *testing.T) {
			df := s.SQL("SELECT count(*), bit_xor(xxhash64(*)), sum(hash(*)) FROM (" + query + ")")
			want, err := sqltest.Collect(t.Context(), df)
			if err != nil {
				t.Fatal(err)
			}
			got, err := sqltest.Collect(t.Context(), df, frame.MemoryLimit(6<<20), frame.Workers(2))
			if err != nil || got.String() != want.String() {
				t.Errorf("got %v, %v; want %v", got, err, want)
			}
		})
	}
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("%v are left: %v", left, err)
	}
}

func TestNoRoomOnDisk(t *testing.T) {
	df := session(t).SQL("SELECT max(n) FROM (SELECT row_number() OVER (ORDER BY s) AS n FROM t)")
	t.Setenv("TMPDIR", t.TempDir()+"/missing")
	if _, err := df.Collect(t.Context(), frame.MemoryLimit(6<<20)); err == nil || !strings.Contains(err.Error(), "spilling to disk") {
		t.Errorf("got %v", err)
	}
}
