package spill_test

import (
	"path/filepath"
	"testing"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

func TestPipelinesLargerThanMemory(t *testing.T) {
	s := frame.NewSession(frame.MemoryLimit(4<<20), frame.Workers(2))
	rows := s.SQL("SELECT id, xxhash64(id div 2) AS k, id % 2 AS side FROM range(400000)")
	count := func(df *frame.DataFrame) *frame.DataFrame { return df.Agg(agg.Count("*"), agg.Sum("id")) }
	const all = "400000, 79999800000"

	sqltest.Want(t, count(rows.CheckUnique("k", "side")), all)
	sqltest.WantError(t, count(rows.Union(rows.Limit(1)).CheckUnique("k", "side")), "CHECK_CONSTRAINT_VIOLATION")
	sqltest.Want(t, rows.GroupBy("k").Pivot("side", nil, agg.Max("id")).Agg(agg.Sum("0"), agg.Sum("1")), "39999800000, 40000000000")

	cached, err := rows.Cache(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer cached.Release()
	sqltest.Want(t, count(cached.Sort("k").Distinct()), all)

	sorted, distinct := filepath.Join(t.TempDir(), "sorted.parquet"), filepath.Join(t.TempDir(), "distinct.csv")
	if err := frame.WriteAll(t.Context(), []frame.Target{rows.Sort("k").To(sorted), rows.Distinct().To(distinct)}); err != nil {
		t.Fatal(err)
	}
	sqltest.Want(t, count(frame.Read(sorted)), all)
	sqltest.Want(t, count(frame.Read(distinct)), all)
}
