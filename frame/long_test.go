package frame_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func bytesAllocated(f func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

// Memory stands for work, which a loaded machine would blur. Four times the steps would take sixteen times as much.
func TestLongQueriesGrowLinearly(t *testing.T) {
	verbs := func(step func(df *frame.DataFrame, i int) *frame.DataFrame) func(int) *frame.DataFrame {
		return func(n int) *frame.DataFrame {
			df := frame.SQL("SELECT id, id AS c0 FROM range(200)")
			for i := range n {
				df = step(df, i)
			}
			return df
		}
	}
	collect := func(build func(int) *frame.DataFrame) func(int) error {
		return func(n int) error {
			_, err := build(n).Collect(t.Context())
			return err
		}
	}
	add := func(df *frame.DataFrame, i int, value string) *frame.DataFrame {
		return df.WithColumn(expr.Parse(value).As(fmt.Sprint("c", i+1)))
	}
	chain := func(value func(i int) string) func(int) error {
		return collect(verbs(func(df *frame.DataFrame, i int) *frame.DataFrame { return add(df, i, value(i)) }))
	}
	mixed := verbs(func(df *frame.DataFrame, i int) *frame.DataFrame {
		name := fmt.Sprint("c", i+1)
		df = df.Select("*", expr.Parse(fmt.Sprintf("c%d + 1", i)).As("x"), expr.Col("id").As("y")).Rename("x", name).Drop("y")
		return df.Filter(expr.Parse(fmt.Sprintf("%s != %d AND id != %d", name, 9*i, 150+i))).FillNulls(0, name)
	})
	for name, c := range map[string]struct {
		steps int
		build func(int) error
	}{
		"independent columns":   {300, chain(func(i int) string { return fmt.Sprint("id + ", i) })},
		"dependent columns":     {300, chain(func(i int) string { return fmt.Sprintf("c%d + c%d %% 2", i, i/2) })},
		"windows by verbs":      {60, chain(func(i int) string { return fmt.Sprintf("sum(id) OVER (PARTITION BY id %% %d ORDER BY id)", i+1) })},
		"windows that see ties": {60, chain(func(i int) string { return fmt.Sprintf("lag(id) OVER (PARTITION BY id %% %d ORDER BY id %% 2)", i+1) })},
		"windows of windows": {60, chain(func(i int) string {
			return fmt.Sprintf("lag(c%d, 1, 0) OVER (PARTITION BY id %% %d ORDER BY id %% 2)", i, i+1)
		})},
		"windows and filters": {60, collect(verbs(func(df *frame.DataFrame, i int) *frame.DataFrame {
			return add(df, i, "row_number() OVER (PARTITION BY id % 3 ORDER BY id)").Filter(expr.Parse(fmt.Sprintf("c%d < 900", i+1)))
		}))},
		"other verbs between": {200, collect(mixed)},
		"a Select between": {200, collect(verbs(func(df *frame.DataFrame, i int) *frame.DataFrame {
			return add(df, i, fmt.Sprintf("c%d + 1", i)).Filter(expr.Parse(fmt.Sprint("id != ", 150+i))).Select("id", fmt.Sprint("c", i+1))
		}))},
		"several targets": {200, func(n int) error {
			var all, few *frame.Table
			df := mixed(n)
			return frame.WriteAll(t.Context(), []frame.Target{df.ToTable(&all), add(df, n, "1").Limit(3).ToTable(&few)})
		}},
		"unions": {200, collect(verbs(func(df *frame.DataFrame, i int) *frame.DataFrame {
			return df.Union(frame.SQL(fmt.Sprint("SELECT 1, ", i)))
		}))},
		"unions by name": {200, collect(verbs(func(df *frame.DataFrame, i int) *frame.DataFrame {
			return df.UnionByName(frame.SQL(fmt.Sprintf("SELECT %d AS c0", i)))
		}))},
		"windows in SQL": {60, func(n int) error {
			items := lo.Times(n, func(i int) string { return fmt.Sprintf("sum(id) OVER (PARTITION BY id %% %d)", i+1) })
			_, err := frame.SQL("SELECT " + strings.Join(items, ", ") + " FROM range(1000)").Collect(t.Context())
			return err
		}},
		"functions": {300, func(n int) error {
			s := frame.NewSession()
			for i := range n {
				if err := s.Register(udf.Func1(fmt.Sprint("f", i), func(x int) int { return x + i })); err != nil {
					return err
				}
			}
			sqltest.Want(t, s.SQL(fmt.Sprintf("SELECT f0(1), f%d(1), f%d(1)", n/2, n-1)), fmt.Sprintf("1, %d, %d", n/2+1, n))
			return nil
		}},
	} {
		var sizes []float64
		for _, steps := range []int{c.steps, 4 * c.steps} {
			sizes = append(sizes, bytesAllocated(func() {
				if err := c.build(steps); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}))
		}
		t.Logf("%s: %.0f bytes, then %.0f", name, sizes[0], sizes[1])
		if growth := sizes[1] / sizes[0]; growth > 7 {
			t.Errorf("%s: four times the steps take %.1f times the memory", name, growth)
		}
	}
}

// The short ones are collected after each verb.
func TestLongChainsAgreeWithShortOnes(t *testing.T) {
	next := udf.Func1("next", func(x int) int { return x + 1 })
	values := []string{
		"%s + %s", "%s", "if(%s > 3, %s, NULL)", "next(%s %% 5 + id * 5)", "sum(%s) OVER (PARTITION BY %s %% 3)", "lag(%s) OVER (ORDER BY %s %% 2)",
		"row_number() OVER (PARTITION BY %s %% 2 ORDER BY %s %% 3)", "(SELECT max(id) FROM range(3) WHERE id < %s)", "length(repeat('x', int(%s %% 90)))",
	}
	for _, mode := range []sqltest.Mode{sqltest.Modes[0], sqltest.LoweredModes[0]} {
		s := mode.Session(t, frame.Functions(next))
		for seed := range uint64(12) {
			r := rand.New(rand.NewPCG(seed, 0))
			long, names := s.SQL("SELECT id, 40 - id AS a FROM range(40)"), []string{"a"}
			fork, short := long, long
			for i := range 60 {
				text := values[r.IntN(lo.Ternary(seed%2 == 0, len(values), 4))]
				text = fmt.Sprintf(text, lo.Times(strings.Count(text, "%s"), func(int) any { return names[r.IntN(len(names))] })...)
				value, at, fresh := expr.Parse(text), r.IntN(len(names)), fmt.Sprint("c", i)
				old, verb := strings.ToUpper(names[at]), r.IntN(9)
				apply := func(df *frame.DataFrame) *frame.DataFrame {
					return [...]*frame.DataFrame{
						df.WithColumn(value.As(fresh)), df.Select("*", value.As(fresh)), df.WithColumn(value.As(fresh), expr.Col(old).Cast(types.BigIntType)),
						df.WithColumn(value.As(fresh)).Drop(old), df.Rename(old, fresh), df.WithColumn(value.As(old)), df.FillNulls(1, old),
						df.Filter(expr.Parse(fmt.Sprintf("coalesce(%s, 0) %% 11 != 7", text))),
						df.Filter(expr.Parse(fmt.Sprintf("id + 1 != %d", i))).WithColumn(expr.Parse(fmt.Sprintf("abs(9 div (id + 1 - %d))", i)).As(old)),
					}[verb]
				}
				rows, err := apply(short).Collect(t.Context(), frame.Functions(next))
				if err != nil {
					t.Fatal(err)
				}
				long, short = apply(long), rows.Frame()
				if verb == 3 || verb == 4 {
					names = slices.Delete(names, at, at+1)
				}
				if verb <= 4 {
					names = append(names, fresh)
				}
				if i == 45 {
					fork = long
				}
			}
			var together, other *frame.Table
			if err := frame.WriteAll(t.Context(), []frame.Target{long.ToTable(&together), fork.Drop("id").ToTable(&other)}); err != nil {
				t.Fatalf("%s, seed %d: %v", mode.Name, seed, err)
			}
			want, err := sqltest.Collect(t.Context(), short)
			for _, df := range []*frame.DataFrame{long, together.Frame()} {
				got, failure := sqltest.Collect(t.Context(), df)
				if err := cmp.Or(err, failure); err != nil {
					t.Fatalf("%s, seed %d: %v", mode.Name, seed, err)
				}
				if err := got.Diff(want, true); err != nil {
					t.Errorf("%s, seed %d: %v", mode.Name, seed, err)
				}
			}
		}
	}
}

// lengthened has enough verbs for the next ones to join a chain.
func lengthened(df *frame.DataFrame) *frame.DataFrame {
	for range 40 {
		df = df.Filter(expr.Parse("id IS NOT NULL"))
	}
	return df
}

func TestOddVerbsMeanTheSameInAChain(t *testing.T) {
	type verb = func(*frame.DataFrame) *frame.DataFrame
	with := func(value, name string, more ...expr.Expr) verb {
		return func(df *frame.DataFrame) *frame.DataFrame {
			return df.WithColumn(append([]expr.Expr{expr.Parse(value).As(name)}, more...)...)
		}
	}
	filter := func(cond string) verb {
		return func(df *frame.DataFrame) *frame.DataFrame { return df.Filter(expr.Parse(cond)) }
	}
	verbs := []verb{
		with("a + 1", "A"), with("b", "a", expr.Col("a").As("b")), with("1", "c", expr.Parse("c + 1").As("d")),
		with("1", "a", expr.Lit(2).As("A")), with("t.a", "c"), with("s.a", "c"), with("explode(array(a, 1))", "c"),
		with("sum(a) OVER (ORDER BY id DESC)", "b"), with("lag(id) OVER (ORDER BY id % 2)", "c"), with("count(*)", "c"),
		with("rand() < 2", "c"), with("(SELECT max(x) FROM range(4) r(x) WHERE x < a)", "c"), with("struct(*)", "c"),
		with("id", "c", expr.Path("s", "a").Cast(types.StringType)), with("id", "c", expr.Path("t", "b").Cast(types.DoubleType)),
		filter("t.b > 1"), filter("a > 0"), filter("row_number() OVER (ORDER BY id DESC) > 1"), filter("rand() < 2 AND id <> 4"),
		func(df *frame.DataFrame) *frame.DataFrame { return df.Rename("a", "b") },
		func(df *frame.DataFrame) *frame.DataFrame { return df.Rename("b", "A") },
		func(df *frame.DataFrame) *frame.DataFrame { return df.Drop("a") },
		func(df *frame.DataFrame) *frame.DataFrame { return df.Drop("B", "b") },
		func(df *frame.DataFrame) *frame.DataFrame { return df.Drop(expr.Path("s", "a")) },
		func(df *frame.DataFrame) *frame.DataFrame { return df.DropNulls("b", "a") },
		func(df *frame.DataFrame) *frame.DataFrame { return df.FillNulls(7, "b", "a", "b") },
		func(df *frame.DataFrame) *frame.DataFrame { return df.Select("*", expr.Parse("id * 2").As("a")) },
		func(df *frame.DataFrame) *frame.DataFrame { return df.Limit(5) },
	}
	start := frame.SQL("SELECT id, nullif(id % 4, 3) AS a, nullif(9 - id, 5) AS b, struct(-id AS a, id AS z) AS s FROM range(9)").As("t")
	r := rand.New(rand.NewPCG(1, 0))
	for range 600 {
		short, long, picked := start, lengthened(start), lo.Times(3, func(int) int { return r.IntN(len(verbs)) })
		for _, i := range picked {
			short, long = verbs[i](short), verbs[i](long)
		}
		want, wantErr := sqltest.Collect(t.Context(), short)
		got, err := sqltest.Collect(t.Context(), long)
		if err == nil && wantErr == nil {
			err = got.Diff(want, true)
		}
		if (err == nil) != (wantErr == nil) {
			t.Errorf("verbs %v give %v in a chain, and else %v", picked, err, wantErr)
		}
	}
}
