package spill_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

// Under a limit the collector runs for every few MiB of garbage, and would take longer than the sort.
func TestASpilledSortOfNumbersAllocatesThemOnce(t *testing.T) {
	const rows, bytes = 4 << 20, 64 << 20
	query := fmt.Sprintf("SELECT count_if(k <> id) FROM (SELECT id, xxhash64(id) AS k FROM range(%d) ORDER BY k OFFSET 1)", rows)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	sqltest.Want(t, frame.SQL(query), fmt.Sprint(rows-1), frame.MemoryLimit(16<<20), frame.Workers(2))
	runtime.ReadMemStats(&after)
	if took := after.TotalAlloc - before.TotalAlloc; took > bytes*5/2 {
		t.Errorf("%d MiB of rows took %d MiB", bytes>>20, took>>20)
	}
}
