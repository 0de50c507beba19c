package udf_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/udf"
)

// These modes release a result as soon as its last reader has run.
func TestAReleasedResultIsNotComputedAgain(t *testing.T) {
	const query = `SELECT sum(length(widen(string(id))) + size(filter(array(1, 2), x -> length(widen(string(id))) > x * 1000)))
		FROM range(30) WHERE length(upper(widen(string(id)))) > 0 AND widen(string(id)) NOT LIKE '1%'`
	for _, mode := range sqltest.LoweredModes {
		var calls atomic.Int64
		widen := udf.Func1("widen", func(s string) string {
			calls.Add(1)
			return strings.Repeat(s, 1000)
		})
		sqltest.Want(t, mode.Session(t, frame.Functions(widen)).SQL(query), "29010")
		if calls.Load() != 30 {
			t.Errorf("%s: %d calls for 30 rows", mode.Name, calls.Load())
		}
	}
}
