package udf_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/column"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/udf"
)

// domainFunctions returns the same functions with or without their domains.
func domainFunctions(calls *atomic.Int64, declare bool) frame.Option {
	when := func(o udf.Option) (none udf.Option) {
		if declare {
			return o
		}
		return none
	}
	return frame.Functions(
		udf.Func1("half", func(n int) int { calls.Add(1); return n / 2 }, when(udf.Monotonic())),
		udf.Func2("gap", func(a, b int) int { calls.Add(1); return a - b }, when(udf.Monotonic())),
		udf.Func1("root", func(n int) float64 { return math.Sqrt(float64(n)) }, when(udf.Monotonic())),
		udf.Func1("or_large", func(n *int) int { return *cmp.Or(n, new(999)) }, when(udf.Monotonic())),
		udf.TryFunc1("positive", func(n int) (int, error) {
			if n < 0 {
				return 0, errors.New("negative")
			}
			return n, nil
		}, when(udf.Monotonic())),
		udf.Func1("square", func(n int) int { calls.Add(1); return n * n }, when(udf.Domain1(func(r udf.Range[int]) (udf.Range[int], bool) {
			return udf.Range[int]{Min: r.Min * r.Min, Max: r.Max * r.Max}, r.Min >= 0
		}))))
}

// inFiles writes ten files, each with the next 100 numbers from -500, and a few NULLs.
func inFiles(t *testing.T) frame.Option {
	dir := t.TempDir()
	for i := range 10 {
		query := fmt.Sprintf("SELECT nullif(id, 250) AS n, id %% 7 AS m FROM range(%d, %d)", 100*i-500, 100*i-400)
		if err := frame.SQL(query).WriteParquet(t.Context(), fmt.Sprintf("%s/%d.parquet", dir, i)); err != nil {
			t.Fatal(err)
		}
	}
	return frame.View("t", frame.ReadParquet(dir))
}

func TestDomainsSkipRowGroups(t *testing.T) {
	var calls atomic.Int64
	s := frame.NewSession(inFiles(t), domainFunctions(&calls, true))
	for condition, most := range map[string]int64{"half(n) + 1 < -245": 150, "gap(m, n) < -490": 150, "square(n) = 4": 650} {
		calls.Store(0)
		if _, err := s.SQL("SELECT * FROM t WHERE " + condition).Collect(t.Context()); err != nil || calls.Load() > most {
			t.Errorf("%s made %d calls over 1000 rows, %v", condition, calls.Load(), err)
		}
	}
}

func TestDomainsSkipPartitionsInMemory(t *testing.T) {
	const rows = 1_000_000
	var calls atomic.Int64
	numbers := frame.View("t", frame.New(column.Of("n", lo.Range(rows))))
	sqltest.Want(t, frame.SQL("SELECT count(*) FROM t WHERE half(n) + 1 < 100", numbers, domainFunctions(&calls, true)), "198")
	if calls.Load() > rows/2 {
		t.Errorf("%d calls for %d rows", calls.Load(), rows)
	}
}

func TestPruningKeepsAnswers(t *testing.T) {
	var calls atomic.Int64
	table := inFiles(t)
	pruning, plain := frame.NewSession(table, domainFunctions(&calls, true)), frame.NewSession(table, domainFunctions(&calls, false))
	terms := []string{"half(n)", "gap(m, n)", "gap(n, half(n))", "root(n)", "square(half(n))", "or_large(n)", "-half(n) * 2", "IF(n > 50, positive(n), 0)"}
	r := rand.New(rand.NewPCG(3, 4))
	test := func() string {
		return fmt.Sprint(terms[r.IntN(len(terms))], []string{" < ", " = ", " >= ", " <=> "}[r.IntN(4)], r.IntN(1200)-500)
	}
	for range 150 {
		query := "SELECT count(*), sum(n) FROM t WHERE " + []string{test(), "NOT " + test(), test() + " OR " + test(), "half(n) IS NULL"}[r.IntN(4)]
		want, err := sqltest.Collect(t.Context(), plain.SQL(query))
		if err != nil {
			t.Fatal(query, err)
		}
		if sqltest.Want(t, pruning.SQL(query), want.String()); t.Failed() {
			t.Fatal(query)
		}
	}
}
