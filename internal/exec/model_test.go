package exec_test

import (
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/column"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

// A key is a value of a model table, which a shape turns into one of some SQL type.
type key = sql.Null[int]

type record struct {
	ID      int
	A, B, C key
}

// A shape gives keys a type, keeping their order and their equality.
type shape struct {
	name   string
	column func(name string, keys []key) *column.Column
}

func shapeOf[T any](name string, convert func(k, row int) T) shape {
	return shape{name, func(name string, keys []key) *column.Column {
		values := make([]*T, len(keys))
		for row, k := range keys {
			if k.Valid {
				values[row] = new(convert(k.V, row))
			}
		}
		return column.Of(name, values)
	}}
}

const (
	leastKey    = -2
	greatestKey = 1 << 20
)

var shapes = []shape{
	shapeOf("dense", func(k, _ int) int32 { return int32(k) }),
	shapeOf("sparse", func(k, _ int) int64 { return int64(k) * 1_000_003 }),
	shapeOf("wide", func(k, _ int) int64 {
		if k == leastKey {
			return math.MinInt64
		}
		return int64(k) * (math.MaxInt64 / greatestKey)
	}),
	shapeOf("float", func(k, row int) float64 {
		switch k {
		case greatestKey:
			return math.NaN()
		case 0:
			return math.Copysign(0, float64(row%2)-0.5)
		}
		return float64(k) / 3
	}),
	shapeOf("short text", func(k, _ int) string { return strings.TrimRight(fmt.Sprintf("%07d", k-leastKey), "0") }),
	shapeOf("long text", func(k, _ int) string {
		return fmt.Sprintf("https://example.com/%04d/a/long/way/down/%03d", (k-leastKey)/1000, (k-leastKey)%1000)
	}),
	shapeOf("unsigned", func(k, _ int) uint64 { return uint64(k-leastKey) << 43 }),
	shapeOf("array", func(k, _ int) []int { return []int{k >> 2, k & 3} }),
}

// randomRecords has columns that are each unique, skewed or even, with or without NULLs.
func randomRecords(r *rand.Rand, n, distinct int) []record {
	records := make([]record, n)
	for i := range records {
		records[i].ID = i
	}
	for field := range 3 {
		style, nulls, unique := r.IntN(4), r.IntN(2) == 0, r.Perm(n)
		for i := range records {
			k := key{V: leastKey + r.IntN(distinct), Valid: !nulls || r.IntN(8) > 0}
			switch {
			case style == 0:
				k.V = unique[i]
			case style == 1 && r.IntN(3) == 0:
				k.V = 0
			case style == 2 && r.IntN(20) == 0:
				k.V = greatestKey
			}
			*records[i].field(field) = k
		}
	}
	return records
}

func (r *record) field(i int) *key { return [...]*key{&r.A, &r.B, &r.C}[i] }

// tableOf has the columns id, a, b and c, of which c is always an int. Half the tables
// come from Parquet, whose strings have dictionaries.
func tableOf(t *testing.T, r *rand.Rand, records []record, ab shape) *frame.DataFrame {
	t.Helper()
	cols := []*column.Column{column.Of("id", lo.Range(len(records)))}
	for i, s := range []shape{ab, ab, shapes[0]} {
		cols = append(cols, s.column("abc"[i:i+1], lo.Map(records, func(r record, _ int) key { return *r.field(i) })))
	}
	if r.IntN(2) == 0 {
		return frame.New(cols...)
	}
	path := t.TempDir() + "/table.parquet"
	if err := frame.New(cols...).WriteParquet(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	return frame.ReadParquet(path)
}

// A trial is one seeded session. Batches of a few rows bring every threshold within reach.
type trial struct {
	*testing.T
	*rand.Rand
	shape     shape
	batchRows int
}

func eachTrial(t *testing.T, n int, run func(trial)) {
	t.Helper()
	for seed := range n {
		s := shapes[seed%len(shapes)]
		t.Run(fmt.Sprint(seed, " ", s.name), func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 1))
			run(trial{t, r, s, pick(r, 2, 5, 64, 2048)})
		})
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (t trial) session(opts ...frame.Option) *frame.Session {
	mode := sqltest.Mode{Workers: 1 + t.IntN(4), Settings: []string{"weft.poison = true", fmt.Sprint("weft.batch.rows = ", t.batchRows)}}
	return mode.Session(t, opts...)
}

func (t trial) view(name string, records []record) frame.Option {
	return frame.View(name, tableOf(t.T, t.Rand, records, t.shape))
}

// expect compares a query's rows, as text, with the model's.
func (t trial) expect(s *frame.Session, query string, want []string, ordered bool) {
	t.Helper()
	result, err := sqltest.Collect(t.Context(), s.SQL(query))
	if err != nil {
		t.Fatalf("%s\n%v", query, err)
	}
	var got []string
	if len(result.Rows) > 0 {
		got = strings.Split(result.String(), "; ")
	}
	if !ordered {
		slices.Sort(got)
		slices.Sort(want)
	}
	for i := range max(len(got), len(want)) {
		if g, w := lo.NthOr(got, i, "nothing"), lo.NthOr(want, i, "nothing"); g != w {
			t.Fatalf("%s\nrow %d of %d: got %s, want %s", query, i, len(want), g, w)
		}
	}
}

func text(k key) string { return lo.Ternary(k.Valid, strconv.Itoa(k.V), "NULL") }

type sortTerm struct {
	field                  int
	descending, nullsFirst bool
}

func (s sortTerm) column() string { return "abc"[s.field : s.field+1] }

type ordering []sortTerm

func (t trial) ordering(fields ...int) (o ordering) {
	for _, field := range fields {
		o = append(o, sortTerm{field, t.IntN(2) == 0, t.IntN(2) == 0})
	}
	return o
}

func (o ordering) String() string {
	return strings.Join(lo.Map(o, func(s sortTerm, _ int) string {
		return s.column() + lo.Ternary(s.descending, " DESC", " ASC") + lo.Ternary(s.nullsFirst, " NULLS FIRST", " NULLS LAST")
	}), ", ")
}

func (o ordering) compare(x, y record) int {
	for _, s := range o {
		switch a, b := *x.field(s.field), *y.field(s.field); {
		case a.Valid != b.Valid:
			return lo.Ternary(a.Valid == s.nullsFirst, 1, -1)
		case a.Valid && a.V != b.V:
			return lo.Ternary(a.V > b.V != s.descending, 1, -1)
		}
	}
	return 0
}

func (o ordering) sorted(records []record) []record {
	return slices.SortedStableFunc(slices.Values(records), o.compare)
}

// partitions groups records by a, each group in the order.
func (o ordering) partitions(records []record) [][]record {
	return lo.PartitionBy(o.sorted(records), func(r record) string { return text(r.A) })
}
