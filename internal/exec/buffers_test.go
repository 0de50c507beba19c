package exec_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
	"weak"

	"github.com/samber/lo"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/udf"
)

// A hoard counts rows, and keeps something for each.
type hoard[T any] struct {
	rows int
	kept T
}

type link struct {
	next *link
	_    [1 << 10]byte
}

// opaque stands for memory that reflection can't see.
type opaque struct{ rows int }

func (o *opaque) SizeInBytes() int64 { return int64(o.rows) << 10 }

func hoarding[T any](fresh func() T, keep func(kept *T, id int)) udf.Function {
	return agg.Fold1("hoard", func() hoard[T] { return hoard[T]{kept: fresh()} },
		func(h *hoard[T], id int) { h.rows++; keep(&h.kept, id) },
		func(into, from *hoard[T]) {
			for range from.rows {
				into.rows++
				keep(&into.kept, -into.rows)
			}
		},
		func(h *hoard[T]) int { return h.rows })
}

func empty[T any]() (value T) { return value }

func kilobyte() []byte { return make([]byte, 1<<10) }

// spills runs a query at 8 MiB, and reports whether it spilled.
func spills(t *testing.T, query, want string, functions ...udf.Function) bool {
	t.Helper()
	var spilled int64
	sqltest.Want(t, frame.SQL(query, frame.MemoryLimit(8<<20), frame.Workers(2), frame.Functions(functions...)), want,
		frame.OnProgress(func(p frame.Progress) { spilled = p.Spilled }))
	return spilled > 0
}

func TestBuffersCountAgainstTheBudget(t *testing.T) {
	for name, f := range map[string]udf.Function{
		"slices": hoarding(empty, func(s *[][]byte, _ int) { *s = append(*s, kilobyte()) }),
		"a list": hoarding(empty, func(l **link, _ int) { *l = &link{next: *l} }),
		"a map":  hoarding(func() map[int][]byte { return map[int][]byte{} }, func(m *map[int][]byte, id int) { (*m)[id] = kilobyte() }),
		"a late map": hoarding(empty, func(m *map[int][128]int64, id int) {
			if *m == nil {
				*m = map[int][128]int64{}
			}
			(*m)[id] = [128]int64{}
		}),
		"interfaces": hoarding(empty, func(s *[]any, _ int) { *s = append(*s, string(kilobyte())) }),
		"a method": agg.Fold1("hoard", nil, func(o *opaque, _ int) { o.rows++ }, func(into, from *opaque) { into.rows += from.rows },
			func(o *opaque) int { return o.rows }),
	} {
		t.Run(name, func(t *testing.T) {
			options := []frame.Option{frame.MemoryLimit(8 << 20), frame.Functions(f)}
			sqltest.Want(t, frame.SQL("SELECT min(n), max(n) FROM (SELECT hoard(id) AS n FROM range(30000) GROUP BY id % 500)", options...), "60, 60")
			sqltest.WantCause(t, frame.SQL("SELECT hoard(id) FROM range(30000)", options...), memory.ErrExhausted)
			const skewed = "SELECT max(n) FROM (SELECT hoard(id) AS n FROM range(30000) GROUP BY if(id < 1000, id, -1))"
			sqltest.WantCause(t, frame.SQL(skewed, options...), memory.ErrExhausted)
		})
	}
}

// A table that grows too large is dropped unfinished, so only the collector can tell which buffers are held.
func TestFewBuffersAreHeldAtOnce(t *testing.T) {
	const size, groups = 64 << 10, 2000
	var mu sync.Mutex
	var made []weak.Pointer[byte]
	most := 0
	fresh := func() []byte {
		buffer := make([]byte, size)
		mu.Lock()
		defer mu.Unlock()
		made = append(made, weak.Make(&buffer[0]))
		if len(made)%50 == 0 {
			runtime.GC()
			most = max(most, size*lo.CountBy(made, func(p weak.Pointer[byte]) bool { return p.Value() != nil }))
		}
		return buffer
	}
	large := agg.Fold1("large", fresh, func(*[]byte, int) {}, func(_, _ *[]byte) {}, func(*[]byte) int { return 1 })
	spills(t, fmt.Sprintf("SELECT sum(n) FROM (SELECT large(id) AS n FROM range(%d) GROUP BY id)", groups), fmt.Sprint(groups), large)
	if most > 16<<20 {
		t.Errorf("%d MiB were held at once, with a limit of 8", most>>20)
	}
}

func TestWhatIsNotTheBuffersOwnIsNotCounted(t *testing.T) {
	type guarded struct {
		sync.Mutex
		seen map[int]string
	}
	type ring struct{ next *ring }
	table, cache := make([]byte, 64<<20), &guarded{seen: map[int]string{}}
	write := func(id int) {
		cache.Lock()
		defer cache.Unlock()
		cache.seen[id%5000] = "seen"
	}
	var own []byte
	for name, f := range map[string]udf.Function{
		"a table from the start": hoarding(func() []byte { return table }, func(*[]byte, int) {}),
		"a table from a row":     hoarding(empty, func(kept **[]byte, _ int) { *kept = &table }),
		"a map that all write":   hoarding(func() map[int]string { return cache.seen }, func(_ *map[int]string, id int) { write(id) }),
		"a cache from a row":     hoarding(empty, func(kept **guarded, id int) { *kept = cache; write(id) }),
		"a cycle":                hoarding(func() *ring { r := new(ring); r.next = &ring{r}; return r }, func(**ring, int) {}),
		"the program's own": hoarding(empty, func(_ *[]int, id int) {
			if id == 10_000 {
				own = make([]byte, 64<<20)
				runtime.GC()
			}
		}),
	} {
		for groups, key := range map[int]string{1: "1 = 1", 2: "id % 2", 1000: "id % 1000"} {
			query := "SELECT min(n) FROM (SELECT hoard(id) AS n FROM range(200000) GROUP BY " + key + ")"
			if spills(t, query, fmt.Sprint(200000/groups), f) {
				t.Errorf("%s: %d groups spilled", name, groups)
			}
		}
	}
	runtime.KeepAlive(own)
}

// To range over a map that another goroutine writes would end the process.
func TestMapsWithinABuffersOwnAreNotEntered(t *testing.T) {
	type shared = map[int][]byte
	others := shared{0: make([]byte, 64<<20)}
	const lateRow = 5000 // what a lone buffer has from its first rows is not counted anyway
	for name, f := range map[string]udf.Function{
		"a slice": agg.Fold1("hoard", nil, func(b *[]shared, id int) {
			if id == lateRow {
				*b = append(*b, others)
			}
		}, func(_, _ *[]shared) {}, func(*[]shared) int { return 1 }),
		"a map": hoarding(func() map[int]shared { return map[int]shared{} }, func(m *map[int]shared, id int) {
			if id == lateRow {
				(*m)[0] = others
			}
		}),
	} {
		t.Run(name, func(t *testing.T) {
			spills(t, "SELECT hoard(id) > 0 FROM range(200000)", "true", f)
		})
	}
}

// BenchmarkMeasuringBuffers compares buffers that are never measured with some that are.
func BenchmarkMeasuringBuffers(b *testing.B) {
	for name, f := range map[string]udf.Function{
		"flat":     hoarding(empty, func(*[3]int, int) {}),
		"pointing": hoarding(func() []string { return []string{"a", "b"} }, func(*[]string, int) {}),
	} {
		df := frame.SQL("SELECT hoard(id) FROM range(10000000) GROUP BY id & 1023", frame.Functions(f))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := df.Collect(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
