package exec_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

// In half the trials other keys become the common ones midway.
func TestSkewedGroupsAgreeWithModel(t *testing.T) {
	const query = "SELECT count(*), first(id), last(id), element_at(collect_list(id), -1), count(DISTINCT c) FROM t GROUP BY a"
	tookHotKeys := 0
	eachTrial(t, 8, func(t trial) {
		records, shift := randomRecords(t.Rand, 1500, 5), t.IntN(2)*5000
		for i := range records {
			records[i].A.V = int(math.Pow(300, t.Float64())) + shift*(i/1000)
			records[i].A.Valid = t.IntN(20) > 0
		}
		var want []string
		for _, group := range lo.PartitionBy(records, func(r record) string { return text(r.A) }) {
			values := lo.Uniq(lo.FilterMap(group, func(r record, _ int) (int, bool) { return r.C.V, r.C.Valid }))
			last := group[len(group)-1].ID
			want = append(want, fmt.Sprintf("%d, %d, %d, %d, %d", len(group), group[0].ID, last, last, len(values)))
		}
		t.batchRows = pick(t.Rand, 64, 200)
		s := t.session(t.view("t", records))
		if err := s.Exec(t.Context(), "SET weft.thresholds = lowest"); err != nil {
			t.Fatal(err)
		}
		t.expect(s, query, want, false)
		_, used, _ := strings.Cut(lo.Must(s.SQL(query).ExplainAnalyze(t.Context())), "used ")
		tookHotKeys += lo.Ternary(strings.Contains(used, "hot keys"), 1, 0)
	})
	if tookHotKeys < 2 {
		t.Errorf("only %d trials found their keys skewed", tookHotKeys)
	}
}

// With no optimizer the plan offers no shortcut, so every key is hashed and every row is added to its group.
func TestShortcutsOfGroupingAgreeWithHashing(t *testing.T) {
	const rows = `SELECT id, nullif(xxhash64(id) % 8, 3) AS k, concat('name ', k) AS name,
		if(id = 20000, 1e17::bigint, nullif(xxhash64(id, 1) % 1000000, 7)) AS x FROM range(30000)`
	const measures = "count(*), sum(x), avg(x::int % 9) FILTER (WHERE id <> 20000), sum(x::decimal(30, 2)), try_sum(x % 99), min(id)"
	// Each file gives the names a dictionary, and the table makes one of those.
	path := filepath.Join(t.TempDir(), "rows")
	for i, part := range []string{"id < 9000", "id >= 9000"} {
		if err := frame.SQL(rows+" WHERE "+part).WriteParquet(t.Context(), fmt.Sprint(path, i, ".parquet")); err != nil {
			t.Fatal(err)
		}
	}
	view := frame.View("t", lo.Must(frame.ReadParquet(path+"*.parquet").Collect(t.Context())).Frame())
	quick, plain := frame.NewSession(view, frame.Workers(2)), frame.NewSession(view, frame.Workers(2))
	if err := plain.Exec(t.Context(), "SET weft.optimizer = false"); err != nil {
		t.Fatal(err)
	}
	for keys, shortcuts := range map[string][]string{
		"id div 9":        {"runs of keys"},
		"k":               {"array index", "subtotals"},
		"k % 3, name":     {"array index", "subtotals"},
		"k * 99999999999": {"packed keys", "subtotals"},
		"name":            {"dictionary codes", "subtotals"},
	} {
		query := fmt.Sprintf("SELECT %s, %s FROM t GROUP BY ALL ORDER BY ALL", keys, measures)
		sqltest.Want(t, quick.SQL(query), lo.Must(sqltest.Collect(t.Context(), plain.SQL(query))).String())
		took, tookPlainly := lo.Must(quick.SQL(query).ExplainAnalyze(t.Context())), lo.Must(plain.SQL(query).ExplainAnalyze(t.Context()))
		for _, shortcut := range shortcuts {
			if !strings.Contains(took, shortcut) || strings.Contains(tookPlainly, shortcut) {
				t.Errorf("only the first plan should use %s:\n%s\n%s", shortcut, took, tookPlainly)
			}
		}
	}
}
