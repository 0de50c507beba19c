package frame_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/ulikunitz/xz"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/udf"
)

// Left alone, each of these would run for many seconds. The clock starts when soon is called, or else with the query.
func TestQueriesStopWithTheirContext(t *testing.T) {
	const numbers = "'[' || repeat('1.5e3,', 20000000) || '1]'"
	// Few rows, so that their sort has begun by the time the context ends.
	const quickToHold = "(SELECT id, array_repeat(0Y, 100) || array(tinyint(id * 37 % 101), tinyint(id % 97)) AS a FROM range(100000))"
	queries := map[string]func() string{
		"parsing": func() string { return "SELECT 1 IN (0" + strings.Repeat(",1e1", 1_900_000) + ")" },
		"joins":   func() string { return "FROM range(1) t0" + links(3000, " JOIN range(1) t$ USING (id)", "") },
		"filters": func() string {
			return tableChain(19_000, "SELECT id AS a FROM range(1)", "SELECT a + 1 AS a FROM t# WHERE a >= 0")
		},
		"subqueries": func() string { return "SELECT " + links(9000, "(SELECT max(id) + # FROM range(2))", ",") },
		"exists": func() string {
			return "SELECT 1 FROM range(2) t WHERE " + links(5000, "EXISTS (SELECT 1 FROM range(2) WHERE id = t.id + #)", " OR ")
		},
	}
	for name, query := range map[string]string{
		"folding":     "SELECT levenshtein(repeat('a', 500000), repeat('b', 500000))",
		"constant":    "FROM range(1) LIMIT int(repeat('a', 1000000) LIKE '%' || repeat('a_', 10000) || 'b%')",
		"levenshtein": "SELECT levenshtein(soon(space(50000000)), repeat('b', 1000))",
		"from_json":   "SELECT from_json(soon(" + numbers + "), 'array<double>')",
		"parse_json":  "SELECT parse_json(soon(" + numbers + "))",
		"path":        "SELECT get_json_object(soon(" + numbers + "), '$[*]')",
		"regexp":      "SELECT soon(space(1000000)) RLIKE repeat(' ?', 900) || '[xy]'",
		"replace":     "SELECT regexp_replace(soon(space(100000000)), '[ a]', 'b')",
		"sentences":   "SELECT sentences(soon(repeat('é1 A', 20000000)))",
		"reverse":     "SELECT reverse(soon(repeat('é', 130000000)))",
		"trim":        "SELECT trim('àé', soon(repeat('é', 130000000)))",
		"decode":      "SELECT decode(binary(soon(repeat('ab', 80000000))), 'utf-16')",
		"pattern":     "SELECT 'a' ILIKE soon(repeat('é1 A', 30000000))",
		"initcap":     "SELECT initcap(soon(repeat('é é ', 20000000)))",
		"shared text": "SELECT transform(sequence(1, 100000), x -> md5(if(x = 0, '', s))) FROM (SELECT soon(space(10000000)) AS s)",
		"shared list": "SELECT filter(a, x -> array_contains(a, x)) FROM (SELECT sequence(length(soon('a')), 1000000) AS a)",
		"nested loop": "SELECT count(*) FROM range(100000) a JOIN range(100000) b ON a.id * b.id = -1",
		"range join":  "SELECT count(*) FROM range(100000) a JOIN range(100000) b ON a.id BETWEEN b.id AND b.id + 1000000 AND a.id * b.id = -1",
		"range index": "SELECT count(*) FROM range(20000000) l LEFT SEMI JOIN " + quickToHold + " r ON array(tinyint(l.id)) < r.a",
		"as-of index": "SELECT count(r.a) FROM range(10) l ASOF JOIN " + quickToHold + " r ON array(tinyint(l.id)) >= r.a",
		"moving mode": "SELECT mode(a) OVER (ORDER BY id ROWS BETWEEN 9 PRECEDING AND UNBOUNDED FOLLOWING) FROM " + quickToHold,
		"recursion":   "WITH RECURSIVE t(n) MAX RECURSION LEVEL 1000000000 AS (SELECT 1 UNION ALL SELECT n FROM t) SELECT count(*) FROM t",
	} {
		queries[name] = func() string { return query }
	}
	for name, query := range queries {
		t.Run(name, func(t *testing.T) {
			if !testenv.Alone(t) {
				return
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			start := func(wait time.Duration) {
				time.AfterFunc(wait, func() {
					testenv.CapTime(t)
					cancel()
				})
			}
			soon := udf.Func1("soon", func(s string) string {
				start(20 * time.Millisecond)
				return s
			})
			text := query()
			if !strings.Contains(text, "soon(") {
				start(300 * time.Millisecond)
			}
			if err := frame.NewSession(frame.Functions(soon)).Exec(ctx, text); !errors.Is(err, context.Canceled) {
				t.Errorf("gives %.600v", err)
			}
		})
	}
}

// The context ends just after the last row, when all of them are still to be compressed.
func TestWritesStopWithTheirContext(t *testing.T) {
	const rows = "SELECT id % 2 AS k, sha2(string(id), 512) AS a FROM range(700000) WHERE id < 699999 OR soon(id)"
	const value = "SELECT 1 AS k, repeat(listagg(sha2(string(id), 512)), 8) AS a FROM range(40000) HAVING soon(count(*))"
	for name, c := range map[string]struct{ query, codec string }{"t.csv": {rows, "xz"}, "t.parquet": {rows, "brotli"}, "one.csv": {value, "xz"}} {
		t.Run(name, func(t *testing.T) {
			if !testenv.Alone(t) {
				return
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			soon := udf.Func1("soon", func(int64) bool {
				time.AfterFunc(200*time.Millisecond, func() {
					testenv.CapTime(t)
					cancel()
				})
				return true
			})
			path := filepath.Join(t.TempDir(), name)
			err := frame.SQL(c.query, frame.Functions(soon)).Write(ctx, path, frame.PartitionBy("k"), frame.Compression(c.codec))
			if _, found := os.Stat(path); !errors.Is(err, context.Canceled) || found == nil {
				t.Errorf("gives %v, and the folder %v", err, found)
			}
		})
	}
}

func TestALongCompressedRowStopsWithItsContext(t *testing.T) {
	if !testenv.Alone(t) {
		return
	}
	compressed := func(text string) string {
		var out strings.Builder
		w := lo.Must(xz.NewWriter(&out))
		lo.Must(io.WriteString(w, text))
		lo.Must0(w.Close())
		return out.String()
	}
	row := compressed(`{"a":"`) + strings.Repeat(compressed(lo.RandomString(1<<19, lo.AlphanumericCharset)), 240)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	time.AfterFunc(200*time.Millisecond, func() {
		testenv.CapTime(t)
		cancel()
	})
	if _, err := frame.Read("t.jsonl.xz", text(row)).Collect(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("gives %.600v", err)
	}
}
