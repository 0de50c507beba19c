package udf_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/column"
	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/udf"
)

func constant[A any](name, result string) *udf.Scalar {
	return udf.Func1(name, func(A) string { return result })
}

func TestNamesAndOverloads(t *testing.T) {
	inEachMode(t, func(t *testing.T, s *frame.Session) {
		sqltest.Want(t, s.SQL("SELECT KIND(1), kind(1L), Kind(1.5), kind('a'), kind(1Y), sort_of(1L)"), "int, bigint, double, string, int, bigint")
		sqltest.Want(t, s.SQL("SELECT 1 AS n").Select(expr.Call("KIND", "n")), "int")
		sqltest.Want(t, s.SQL("SELECT plus(1, 2), upper('a'), upper(1)"), "3, mine, mine")
		sqltest.WantError(t, s.SQL("SELECT knid(1)"), "UNRESOLVED_ROUTINE", "kind")
		sqltest.WantError(t, s.SQL("SELECT kind(array(1))"), "kind(bigint)", "kind(string)")
		sqltest.WantError(t, s.SQL("SELECT kind(1, 2)"), "WRONG_NUM_ARGS")
		sqltest.WantError(t, s.SQL("SELECT either(1, 1)"), "either(int, bigint)", "either(bigint, int)")
	},
		constant[int32]("kind", "int"), constant[float64]("kind", "double"), constant[string]("kind", "string"),
		udf.Func1("kind", func(int64) string { return "bigint" }, udf.Aliases("sort_of")),
		constant[string]("upper", "mine"),
		udf.Func2("either", func(int32, int64) int { return 1 }), udf.Func2("either", func(int64, int32) int { return 2 }))

	clash := frame.Functions(constant[int]("twin", "a"), constant[int64]("TWIN", "b"))
	sqltest.WantError(t, frame.SQL("SELECT 1", clash), "twin(bigint)", "TWIN(bigint)")
}

func TestRegisteringBesideRunningQueries(t *testing.T) {
	s := frame.NewSession()
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			name := fmt.Sprint("f", i)
			if err := s.Register(constant[int](name, name)); err != nil {
				t.Error(err)
			}
			sqltest.Want(t, s.SQL("SELECT DISTINCT "+name+"(id) FROM range(5000)"), name)
		})
	}
	wg.Wait()
}

func TestExplainAnalyzeCountsCalls(t *testing.T) {
	df := frame.SQL("SELECT f(id) FROM range(5000) WHERE id < 4321", frame.Functions(constant[int]("f", "")))
	if text, err := df.ExplainAnalyze(t.Context()); err != nil || !strings.Contains(text, "f calls=4321") {
		t.Errorf("got %v:\n%s", err, text)
	}
}

func TestNulls(t *testing.T) {
	var calls spy
	strict := udf.Func1("strict", calls.identity)
	pointer := udf.Func2("pointer", func(p *int, n int) string { return fmt.Sprint(p == nil, n) })
	inEachMode(t, func(t *testing.T, s *frame.Session) {
		s.CreateView("v", frame.New(column.Of("n", []*int{new(1), nil, new(3), nil})))
		sqltest.Want(t, s.SQL("SELECT strict(n), strict(NULL) FROM v"), "1, NULL; NULL, NULL; 3, NULL; NULL, NULL")
		calls.wantCalls(t, "SQL", 1, 3)
		sqltest.Want(t, s.Table("v").Select(udf.Apply(strict, "n"), udf.Apply(strict, nil)), "1, NULL; NULL, NULL; 3, NULL; NULL, NULL")
		calls.wantCalls(t, "verbs", 1, 3)
		sqltest.Want(t, s.SQL("SELECT pointer(n, 7), pointer(NULL, n), flip(n) FROM v LIMIT 2"), "false 7, true 1, NULL; true 7, NULL, 0")

		schema, err := s.SQL("SELECT strict(id), strict(n), pointer(n, 1), flip(id) FROM v, range(1)").Schema()
		for i, want := range []bool{false, true, false, true} {
			if err != nil || schema[i].Nullable != want {
				t.Fatalf("column %d: %+v, %v; want nullable %v", i, schema, err, want)
			}
		}
	}, strict, pointer, udf.Func1("flip", func(n sql.Null[int]) sql.Null[int] { return sql.Null[int]{V: n.V, Valid: !n.Valid} }))
}

func TestIdenticalCallsRunOnce(t *testing.T) {
	var calls spy
	f, namesake := udf.Func1("f", calls.identity), udf.Func1("f", func(n int) int { return -n })
	opened := func(*udf.Context) (func(int) (int, error), error) {
		return func(n int) (int, error) { return calls.identity(n), nil }, nil
	}
	inEachMode(t, func(t *testing.T, s *frame.Session) {
		run := func(df *frame.DataFrame, rows string, want ...int) {
			t.Helper()
			if sqltest.Want(t, df, rows); optimized(t) {
				calls.wantCalls(t, rows, want...)
			}
			calls.take()
		}
		run(s.SQL("SELECT f(id), f(id) + 1 FROM range(3) WHERE f(id) > 0"), "1, 2; 2, 3", 0, 1, 2)
		run(s.SQL("SELECT a, f(id) FROM (SELECT id, f(id) AS a FROM range(3)) WHERE a > 1"), "2, 2", 0, 1, 2)
		run(s.SQL("SELECT id FROM (SELECT id, f(id) FROM range(2))"), "0; 1")
		run(s.SQL("FROM range(3) SELECT id").Filter(udf.Apply(f, "id").Gt(0)).Select(udf.Apply(f, "id"), udf.Apply(namesake, "id")), "1, -1; 2, -2", 0, 1, 2)
		run(s.SQL("SELECT declared(id), declared(id) FROM range(2)"), "0, 0; 1, 1", 0, 1)
		for _, name := range []string{"volatile", "stateful"} {
			sqltest.Want(t, s.SQL(fmt.Sprintf("SELECT %s(7) + %[1]s(7) FROM range(2)", name)), "14; 14")
			calls.wantCalls(t, name, 7, 7, 7, 7)
		}
		sqltest.Want(t, s.SQL("SELECT seven() + seven() FROM range(2)"), "14; 14")
		calls.wantCalls(t, "no arguments", 7, 7, 7, 7)
		for _, setting := range []string{"udf.optimize.reuse", "odps.sql.udf.optimize.reuse"} {
			s.SQL("SET " + setting + " = false")
			run(s.SQL("SELECT f(id), f(id) FROM range(2)"), "0, 0; 1, 1", 0, 0, 1, 1)
			s.SQL("SET " + setting + " = true")
		}
	}, f, udf.Func1("volatile", calls.identity, udf.Volatile()), udf.Func0("seven", func() int { return calls.identity(7) }),
		udf.Stateful1("stateful", opened), udf.Stateful1("declared", opened, udf.Deterministic()))
}

func TestGuards(t *testing.T) {
	var calls spy
	f := udf.Func1("f", calls.identity)
	inEachMode(t, func(t *testing.T, s *frame.Session) {
		for _, query := range []string{
			"SELECT f(id) FROM range(8) WHERE id % 4 = 1",
			"SELECT * FROM range(8) WHERE id % 4 = 1 AND f(id) > 0",
			"SELECT * FROM range(8) WHERE id % 4 <> 1 OR f(id) > 0",
			"SELECT * FROM (SELECT * FROM range(8) WHERE id % 4 = 1) WHERE f(id) > 0",
			"SELECT CASE WHEN id % 4 <> 1 THEN 0 ELSE f(id) END FROM range(8)",
			"SELECT IF(id % 4 = 1, f(id), 0) FROM range(8)",
			"SELECT COALESCE(NULLIF(id % 4, 1), f(id)) FROM range(8)",
			"SELECT sum(f(id)) FILTER (WHERE id % 4 = 1) FROM range(8)",
			"SELECT * FROM range(8) JOIN (VALUES 1, 5) v(n) ON id = n WHERE f(id) > 0",
		} {
			if _, err := s.SQL(query).Collect(t.Context()); err != nil {
				t.Fatal(err)
			}
			calls.wantCalls(t, query, 1, 5)
		}
		sqltest.Want(t, s.SQL("SELECT * FROM range(4)").Filter(expr.Col("id").Gt(2)).Filter(udf.Apply(f, "id").Gt(0)), "3")
		calls.wantCalls(t, "verbs", 3)
		sqltest.Want(t, s.SQL("SELECT IF(id > 9, f(1), 0) FROM range(2)"), "0; 0")
		sqltest.Want(t, s.SQL("SELECT f(1) FROM range(0)"), "")
		if _, err := s.SQL("SELECT f(1)").Explain(); err != nil {
			t.Fatal(err)
		}
		calls.wantCalls(t, "constants that no row reaches")
	}, f)
}

func TestDictionaryValuesRunOnce(t *testing.T) {
	var calls spy
	path := t.TempDir() + "/words.parquet"
	if err := frame.SQL("SELECT id, repeat('x', int(id % 4)) AS word FROM range(9000)").WriteParquet(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	inEachMode(t, func(t *testing.T, s *frame.Session) {
		s.CreateView("words", frame.ReadParquet(path))
		sqltest.Want(t, s.SQL("SELECT sum(size_of(word)) FROM words WHERE id % 4 <> 2"), "9000")
		calls.wantCalls(t, "the live values", 0, 1, 3)
	}, udf.Func1("size_of", func(s string) int { return calls.identity(len(s)) }))
}

func TestFailures(t *testing.T) {
	errOdd := errors.New("odd")
	port := udf.TryFunc2("parse_port", func(s string, _ int) (int, error) { return strconv.Atoi(s) })
	inEachMode(t, func(t *testing.T, s *frame.Session) {
		before := runtime.NumGoroutine()
		s.CreateView("v", frame.New(column.Of("s", []*string{new("1"), nil, new("2"), new("3"), new("80a"), new("4")})))
		for _, df := range []*frame.DataFrame{s.SQL("SELECT parse_port(s, 7) FROM v"), s.Table("v").Select(udf.Apply(port, "s", 7))} {
			sqltest.WantCause(t, df, strconv.ErrSyntax, "parse_port('80a', 7)")
			_, err := df.Collect(t.Context())
			if call, ok := errors.AsType[*udf.CallError](err); !ok || call.Func != "parse_port" {
				t.Errorf("the error is no CallError: %#v", err)
			}
		}
		sqltest.WantCause(t, s.SQL("SELECT boom(id) FROM range(5000)"), errOdd, "boom(4321)", "panic")
		sqltest.WantError(t, s.SQL("SELECT third(array(1, 2))"), "third(array(1, 2))", "panic at contract_test.go:", "index out of range")
		sqltest.WantError(t, s.SQL("SELECT third(array(1, NULL, 2))"), "third(", "element [1]", "NULL")
		sqltest.WantError(t, s.SQL("SELECT octet(256S)"), "octet(256)", "uint8")
		sqltest.WantError(t, s.SQL("SELECT parse_port(repeat('x', 9999), 1)"), "x…, 1)")
		for wait := 0; runtime.NumGoroutine() > before; wait++ {
			if time.Sleep(time.Millisecond); wait > 5000 {
				t.Fatal("goroutines outlive their queries")
			}
		}
	}, port, udf.Func1("third", func(s []int) int { return s[2] }), udf.Func1("octet", func(b uint8) uint8 { return b }),
		udf.Func1("boom", func(n int) int {
			if n == 4321 {
				panic(errOdd)
			}
			return n
		}))
}

func TestSlowFunctionIsCancelledWithinItsBatch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var calls atomic.Int64
	slow := udf.Func1("slow", func(n int) int {
		calls.Add(1)
		cancel()
		time.Sleep(20 * time.Millisecond)
		return n
	})
	_, err := frame.SQL("SELECT slow(id) FROM range(2000)", frame.Functions(slow)).Collect(ctx, frame.Workers(1))
	if !errors.Is(err, context.Canceled) || calls.Load() != 1 {
		t.Errorf("got %v after %d calls", err, calls.Load())
	}
}

func TestOwnership(t *testing.T) {
	type box struct {
		Bytes  []byte
		Ints   []int
		Counts map[string]int
		Ptr    *int
	}
	var mu sync.Mutex
	var kept []string
	var boxes []box
	vandal := udf.Func2("vandal", func(s string, b box) int {
		mu.Lock()
		defer mu.Unlock()
		b.Bytes[0], b.Ints[0], b.Counts["n"] = '!', b.Ints[0]+100, -1
		_ = append(b.Ints, -1)
		kept, boxes = append(kept, s), append(boxes, b)
		return *b.Ptr
	})
	reuse := udf.Stateful1("reuse", func(*udf.Context) (func(int) (box, error), error) {
		b := box{[]byte{0}, []int{0}, map[string]int{}, new(0)}
		return func(n int) (box, error) {
			b.Bytes[0], b.Ints[0], b.Counts["n"], *b.Ptr = byte('a'+n), n, n, n
			return b, nil
		}, nil
	})
	wipe := udf.Vector1("wipe", func(in, out []int) error {
		clear(in)
		return nil
	})
	inEachMode(t, func(t *testing.T, s *frame.Session) {
		table, err := s.SQL("SELECT id, reuse(id) AS b FROM range(4)").Collect(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		s.CreateView("v", table.Frame())
		kept, boxes = nil, nil
		sqltest.Want(t, s.SQL("SELECT sum(vandal(concat('s', id), b) + wipe(id)) FROM v"), "6")
		sqltest.Want(t, s.Table("v"), "0, {a, [0], {n -> 0}, 0}; 1, {b, [1], {n -> 1}, 1}; 2, {c, [2], {n -> 2}, 2}; 3, {d, [3], {n -> 3}, 3}")
		if slices.Sort(kept); !slices.Equal(kept, []string{"s0", "s1", "s2", "s3"}) {
			t.Errorf("kept strings became %q", kept)
		}
		for _, b := range boxes {
			if b.Ints[0] != *b.Ptr+100 {
				t.Errorf("a kept value became %+v", b)
			}
		}
	}, vandal, reuse, wipe)
}

func TestFixedSizeTypesAllocateNothingForEachRow(t *testing.T) {
	const rows = 200_000
	add := udf.Func3("add", func(a, b point, n *int) point { return point{a.X + b.X, float64(*n)} })
	df := frame.New(column.Of("p", make([]point, rows)), column.Of("n", make([]int, rows))).Select(udf.Apply(add, "p", "p", "n"))
	allocations := testing.AllocsPerRun(1, func() {
		if _, err := df.Collect(t.Context()); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > rows/50 {
		t.Errorf("%v allocations for %d rows", allocations, rows)
	}
}
