package agg_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/udf"
)

// letters has a buffer that may not be copied.
type letters struct{}

func (letters) NewBuffer() (b strings.Builder)            { return b }
func (letters) Iterate(b *strings.Builder, s string)      { b.WriteString(s) }
func (letters) Merge(into, from *strings.Builder)         { into.WriteString(from.String()) }
func (letters) Terminate(b *strings.Builder) (length int) { return b.Len() }

// distinct returns the same slice from every Terminate.
type distinct struct{ result []int }

func (*distinct) NewBuffer() map[int]bool                { return map[int]bool{} }
func (*distinct) Iterate(set *map[int]bool, n int) error { (*set)[n] = true; return nil }
func (*distinct) Merge(into, from *map[int]bool) error   { maps.Copy(*into, *from); return nil }
func (d *distinct) Terminate(set *map[int]bool) ([]int, error) {
	d.result = slices.AppendSeq(d.result[:0], maps.Keys(*set))
	slices.Sort(d.result)
	return d.result, nil
}

// counter counts rows, and is the base of aggregators of several arities.
type counter struct{}

func (counter) NewBuffer() int        { return 0 }
func (counter) Merge(into, from *int) { *into += *from }
func (counter) Terminate(n *int) int  { return *n }

type (
	rows    struct{ counter }
	missing struct{ counter }
)

func (rows) Iterate(n *int) { *n++ }

func (missing) Iterate(n *int, seen *int, weight int) {
	if seen == nil {
		*n += weight
	}
}

func TestAggregates(t *testing.T) {
	var closed atomic.Int64
	average := agg.Func1("average", mean{})
	sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
		s.SQL("CREATE TEMPORARY VIEW v AS SELECT id, id % 3 AS k, nullif(id, 1) AS n FROM range(6)")
		for query, want := range map[string]string{
			"SELECT k, average(n), rows_of(), missing(n, 10), missing(n, NULL) FROM v GROUP BY k ORDER BY k": "0, 1.5, 2, 0, 0; 1, 4.0, 2, 10, 0; 2, 3.5, 2, 0, 0",
			"SELECT average(n), rows_of(), letters('a') FROM v WHERE id < 0":                                 "NULL, 0, 0",
			"SELECT average(DISTINCT k), average(id) FILTER (WHERE k = 0), average(NULL) FROM v":             "1.0, 1.5, NULL",
			"SELECT set_of(id) FROM v GROUP BY k ORDER BY k":                                                 "[0, 3]; [1, 4]; [2, 5]",
			"SELECT set_of(n) OVER (ORDER BY id ROWS 1 PRECEDING) FROM v ORDER BY id":                        "[0]; [0]; [2]; [2, 3]; [3, 4]; [4, 5]",
			"SELECT letters('ab') OVER (ORDER BY id) FROM v ORDER BY id LIMIT 3":                             "2; 4; 6",
			"SELECT min(n), max(n) FROM (SELECT letters('ab') AS n FROM range(9000) GROUP BY id % 3000)":     "6, 6",
		} {
			t.Run(query, func(t *testing.T) { sqltest.Want(t, s.SQL(query), want) })
		}
		sqltest.Want(t, s.Table("v").Agg(agg.Apply(average, "n")), "2.8")
		if closed.Swap(0) == 0 {
			t.Error("no clean-up ran")
		}
	}, frame.Functions(average, agg.Func0("rows_of", rows{}), agg.Func2("missing", missing{}), agg.Func1("letters", letters{}),
		agg.Stateful1("set_of", func(c *udf.Context) (*distinct, error) {
			c.OnClose(func() error { closed.Add(1); return nil })
			return &distinct{}, nil
		})))
}

var errRefused = errors.New("refused")

// brittle fails in the named step.
type brittle struct{ step string }

func (b brittle) fail(step string) error {
	if b.step == step {
		return errRefused
	}
	return nil
}

func (b brittle) NewBuffer() int {
	if err := b.fail("NewBuffer"); err != nil {
		panic(err)
	}
	return 0
}

func (b brittle) Iterate(_ *int, n int) error { return b.fail(fmt.Sprint(n)) }
func (b brittle) Merge(_, _ *int) error       { return b.fail("Merge") }
func (b brittle) Terminate(*int) (int, error) { return 0, b.fail("Terminate") }

func TestFailuresNameTheFunction(t *testing.T) {
	for step, want := range map[string]string{"NewBuffer": "f(<NewBuffer>)", "77": "f(77)", "Merge": "f(<Merge>)", "Terminate": "f(<Terminate>)"} {
		df := frame.SQL("SELECT f(id) OVER (ORDER BY id ROWS 90 PRECEDING) FROM range(500)", frame.Functions(agg.TryFunc1("f", brittle{step})))
		sqltest.WantCause(t, df, errRefused, want)
	}
	sqltest.WantError(t, frame.SQL("SELECT f(1)", frame.Functions(agg.Func1("f", mean{}, udf.Monotonic()))), "scalar functions only")
}

// present counts the arguments that are not NULL.
type present struct{}

func (present) NewBuffer() int                { return 0 }
func (present) Merge(into, from *int) error   { *into += *from; return nil }
func (present) Terminate(n *int) (any, error) { return *n, nil }
func (present) Iterate(n *int, args []any) error {
	*n += len(slices.DeleteFunc(args, func(arg any) bool { return arg == nil }))
	return nil
}

func TestDynamicAndFactory(t *testing.T) {
	sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
		sqltest.Want(t, s.SQL("SELECT present(id, 'a', NULL), opened(nullif(id, 2)), size_of('ab'), size_of(id) FROM range(5)"), "10, 4, 10, 2.0")
		sqltest.WantError(t, s.SQL("SELECT liar(1)"), "liar(<Terminate>)", "int can't be stored as string")
	}, frame.Functions(agg.Dynamic("present", "*->bigint", present{}), agg.Dynamic("liar", "int->string", present{}),
		agg.StatefulDynamic("opened", "bigint->int", func(*udf.Context) (present, error) { return present{}, nil }),
		agg.Factory("size_of", func(args []udf.Arg) (*agg.Aggregate, error) {
			if args[0].Type.Kind().IsNumber() {
				return agg.Func1("size_of", mean{}), nil
			}
			return agg.Func1("size_of", letters{}), nil
		})))
}

func TestBuiltIns(t *testing.T) {
	df := frame.SQL("VALUES (1, 6), (1, 6), (4, 0) AS t(x, y)").Agg(
		agg.Count("*"), agg.CountDistinct("x", "y"), agg.CountIf(expr.Col("x").Gt(1)), agg.ApproxCountDistinct("x"),
		agg.Sum("x"), agg.Avg("x"), agg.Min("x"), agg.Max("x"), agg.Median("x"), agg.Percentile("x", 0.75), agg.Variance("x"),
		expr.Call("round", agg.Stddev("x"), 2), expr.Call("round", agg.Corr("x", "y")), agg.MinBy("x", "y"), agg.MaxBy("x", "y"),
		agg.First("x"), agg.Last("x"), agg.CollectList("x"), expr.Call("size", agg.CollectSet("x")))
	sqltest.Want(t, df, "3, 2, 1, 2, 6, 2.0, 1, 4, 1.0, 2.5, 3.0, 1.73, -1.0, 4, 1, 1, 4, [1, 1, 4], 2")
}
