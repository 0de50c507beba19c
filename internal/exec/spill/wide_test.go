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
}
