package relational

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// limits are the bytes of memory that each engine may use.
type limits struct{ Weft, DuckDB int64 }

// prepareLimitedTPCH has scale factor 10 at full size, and gives both engines 2 GiB.
func prepareLimitedTPCH(ctx context.Context, folder string, rows int) ([]table, []workload, error) {
	folder = filepath.Join(folder, "tenfold")
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, nil, err
	}
	tables, workloads, err := prepareTPCH(ctx, folder, 10*rows)
	for i := range tables {
		tables[i].Limits = limits{2 << 30, 2 << 30}
	}
	return tables, workloads, err
}

// prepareLimited makes a file that is eight times the memory limit at full size: 25 million
// rows of two integers and a 64-byte string that doesn't compress, with 12 million values.
func prepareLimited(ctx context.Context, folder string, rows int) ([]table, []workload, error) {
	rows = rows * 5 / 2
	t, err := writeQuery(ctx, folder, "limited", fmt.Sprintf("SELECT id, xxhash64(id) AS n, sha2(string(id * 7919 %% %d), 256) AS s FROM range(%d)", rows*12/25, rows))
	// With the same limit as weft's, DuckDB runs out of memory.
	t.Name, t.Limits = "t", limits{Weft: 256 << 20, DuckDB: 1 << 30}
	return []table{t}, []workload{
		{Name: "group by the string", SQL: "SELECT count(*) AS groups, sum(k * last)::BIGINT AS total, max(s) AS s FROM (SELECT s, count(*) AS k, max(id) AS last FROM t GROUP BY s) g"},
		{Name: "self-join on the string", SQL: "SELECT count(*) AS pairs, sum(abs(a.id - b.id))::BIGINT AS total FROM t a JOIN t b ON a.s = b.s"},
		{Name: "row_number over all", SQL: "SELECT max(r) AS last, sum(r * (id % 100))::BIGINT AS total FROM (SELECT id, row_number() OVER (ORDER BY s, n) AS r FROM t) w"},
	}, err
}
