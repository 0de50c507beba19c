package spill_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

func TestParquetWhosePagesDoNotFitTogether(t *testing.T) {
	kinds := []string{
		"nullif(xxhash64(id, %d), xxhash64(7L, %[1]d))", "if(id %% 5 > 0, string(xxhash64(id, %d)), NULL)", "repeat(string(id %% 3 + %d), 40)",
		"named_struct('a', xxhash64(id, %d), 'b', timestamp_seconds(id))", "if(id %% 7 > 0, array(id, NULL, xxhash64(id, %d)), NULL)",
	}
	columns := lo.Times(60, func(i int) string { return fmt.Sprintf(kinds[i%len(kinds)]+" AS c%[1]d", i) })
	path := filepath.Join(t.TempDir(), "wide.parquet")
	if err := frame.SQL("SELECT id, "+strings.Join(columns, ", ")+" FROM range(6000)").WriteParquet(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	s := frame.NewSession(frame.View("t", frame.Read(path)))
	tight := []frame.Option{frame.MemoryLimit(64 << 20), frame.Workers(32)} // which leaves each little room
	for _, rows := range []string{"t", "t WHERE id BETWEEN 4500 AND 5000 AND c1 > '3'", "t WHERE id % 9999 > 7000", "(FROM t LIMIT 700)"} {
		df := s.SQL("SELECT count(*), bit_xor(xxhash64(*)) FROM " + rows)
		want, err := sqltest.Collect(t.Context(), df)
		if err != nil {
			t.Fatal(err)
		}
		sqltest.Want(t, df, want.String(), tight...)
	}
	_, err := s.SQL("SELECT max(xxhash64(*)) FROM t").Collect(t.Context(), append(tight, frame.SpillTo(t.TempDir(), 1<<10))...)
	if err == nil || !strings.Contains(err.Error(), "SPILL_LIMIT") {
		t.Errorf("past the cap on spill files it gave %v", err)
	}

	// With the fewest workers that spill, the pages pass half of the limit but not all of it.
	df, capped, workers := s.SQL("SELECT count(xxhash64(*) + 1) FROM t"), frame.SpillTo(t.TempDir(), 1<<10), 0
	for err = nil; err == nil && workers < 32; {
		workers += 4
		_, err = df.Collect(t.Context(), tight[0], frame.Workers(workers), capped)
	}
	if err == nil {
		t.Fatal("nothing spills")
	}
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	sqltest.Want(t, df, "6000", tight[0], frame.Workers(workers))
}

// Wide rows go to fewer buckets than others do.
func TestWideRowsAreGroupedAndJoinedOnDisk(t *testing.T) {
	const rows, width = 3000, 300
	columns := lo.Times(width, func(i int) string { return fmt.Sprintf("id %% %d + %d AS c%[2]d", rows-500, i) })
	s := frame.NewSession(frame.View("t", frame.SQL(fmt.Sprintf("SELECT %s FROM range(%d)", strings.Join(columns, ", "), rows))))
	for _, from := range []string{"(SELECT DISTINCT * FROM t)", "t a FULL JOIN t b ON a.c0 = b.c7"} {
		df := s.SQL("SELECT count(*), sum(hash(*)) FROM " + from)
		want, err := sqltest.Collect(t.Context(), df)
		if err != nil {
			t.Fatal(err)
		}
		sqltest.Want(t, df, want.String(), frame.MemoryLimit(8<<20), frame.Workers(2))
	}
}
