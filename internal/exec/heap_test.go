package exec_test

import (
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/udf"
)

// hoarding keeps a kilobyte for each row, and counts the rows of the buffers that are not yet terminated.
type hoarding struct{ now, most *atomic.Int64 }

func (hoarding) NewBuffer() [][]byte { return nil }
func (h hoarding) Iterate(buf *[][]byte, _ int) {
	*buf = append(*buf, make([]byte, 1<<10))
	h.most.Store(max(h.most.Load(), h.now.Add(1)))
}
func (hoarding) Merge(into, from *[][]byte) { *into = append(*into, *from...) }
func (h hoarding) Terminate(buf *[][]byte) int {
	h.now.Add(-int64(len(*buf)))
	return len(*buf)
}

func TestBuffersThatCannotBeMeasuredStillSpill(t *testing.T) {
	h := hoarding{new(atomic.Int64), new(atomic.Int64)}
	s := frame.NewSession(frame.MemoryLimit(16<<20), frame.Workers(1), frame.Functions(agg.Func1("hoard", h)))
	runtime.GC()
	trial{T: t}.expect(s, "SELECT min(n), max(n) FROM (SELECT hoard(id) AS n FROM range(200000) GROUP BY id % 500)", []string{"400, 400"}, true)
	if h.most.Load() > 100_000 {
		t.Errorf("%d KiB were held at once", h.most.Load())
	}
}

// tallying has a buffer that may point to anything if Extra may.
type (
	tallying[Extra any] struct{}
	counted[Extra any]  struct {
		Rows  int
		Extra Extra
	}
)

func (tallying[E]) NewBuffer() counted[E]        { return counted[E]{} }
func (tallying[E]) Iterate(c *counted[E], _ int) { c.Rows++ }
func (tallying[E]) Merge(into, from *counted[E]) { into.Rows += from.Rows }
func (tallying[E]) Terminate(c *counted[E]) int  { return c.Rows }

func TestTheProgramsOwnMemoryIsNotBlamedOnBuffers(t *testing.T) {
	const early, late = -1, 10_000
	flat, pointing := agg.Func1("tally", tallying[int]{}), agg.Func1("tally", tallying[[]int]{})
	for name, c := range map[string]struct {
		tally       udf.Function
		allocatesAt int
		hasNoDisk   bool
	}{
		"allocated before the query":   {pointing, early, false},
		"beside buffers of fixed size": {flat, late, false},
		"with nowhere to spill":        {pointing, late, true},
	} {
		t.Run(name, func(t *testing.T) {
			if c.hasNoDisk {
				missing := filepath.Join(t.TempDir(), "missing")
				t.Setenv("TMPDIR", missing)
				t.Setenv("TMP", missing)
			}
			runtime.GC()
			defer debug.SetGCPercent(debug.SetGCPercent(-1))
			var own []byte
			program := func(id int) int {
				if id == c.allocatesAt {
					own = make([]byte, 64<<20)
				}
				if id == late {
					runtime.GC()
				}
				return id
			}
			program(early)
			var spilled atomic.Int64
			s := frame.NewSession(frame.MemoryLimit(16<<20), frame.Workers(1), frame.Functions(c.tally, udf.Func1("program", program)),
				frame.OnProgress(func(p frame.Progress) { spilled.Store(p.Spilled) }))
			trial{T: t}.expect(s, "SELECT tally(program(id)) FROM range(1000000) GROUP BY id % 2", []string{"500000", "500000"}, true)
			if spilled.Load() > 0 {
				t.Errorf("spilled %d bytes, because the program holds %d", spilled.Load(), len(own))
			}
			runtime.KeepAlive(own)
		})
	}
}
