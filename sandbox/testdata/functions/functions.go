// Package functions has what the tests run both natively and in the sandbox.
package functions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"math/big"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/explode"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

type point struct{ X, Y float64 }

func (p point) String() string { return fmt.Sprintf("<%v %v>", p.X, p.Y) }

var (
	_ = types.DefineStruct[point]("point")
	_ = types.Define("ip", netip.Addr.String, netip.ParseAddr)
)

type record struct {
	Name   *string
	Counts map[string]int
	At     time.Time
	Places []point
}

type total struct{}

func (total) NewBuffer() int          { return 0 }
func (total) Iterate(sum *int, n int) { *sum += n }
func (total) Merge(sum, from *int)    { *sum += *from }
func (total) Terminate(sum *int) int  { return *sum }

// gather's buffer can't be serialised.
type (
	gather struct{}
	seen   struct{ all []int }
)

func (gather) NewBuffer() seen         { return seen{[]int{}} }
func (gather) Iterate(s *seen, n int)  { s.all = append(s.all, n) }
func (gather) Merge(s, from *seen)     { s.all = append(s.all, from.all...) }
func (gather) Terminate(s *seen) []int { slices.Sort(s.all); return s.all }

// tally yields only at the end.
type tally struct{ n int }

func (t *tally) Process(int, func(int) bool) error { t.n++; return nil }
func (t *tally) Close(yield func(int) bool) error  { yield(t.n); return nil }

// fragile fails in the named step, or on the named argument.
type fragile struct{ step string }

func (f fragile) fail(step string) error {
	if f.step == step {
		return errors.New("refused")
	}
	return nil
}

func (fragile) NewBuffer() int                { return 0 }
func (f fragile) Iterate(_ *int, n int) error { return f.fail(strconv.Itoa(n)) }
func (f fragile) Merge(_, _ *int) error       { return f.fail("Merge") }
func (f fragile) Terminate(*int) (int, error) { return 0, f.fail("Terminate") }

// missing counts NULLs.
type missing struct{ total }

func (missing) Iterate(count *int, n *int) {
	if n == nil {
		*count++
	}
}

// hoarder keeps and changes its arguments, and gives all that it has kept.
func hoarder(*udf.Context) (func(string, []int) (string, error), error) {
	var texts []string
	var lists [][]int
	return func(text string, list []int) (string, error) {
		list[0] += 10
		texts, lists = append(texts, text), append(lists, list)
		return fmt.Sprint(texts, lists), nil
	}, nil
}

// slowing is quick until batches have grown, and would then take a minute to fill one. It
// stays busy, so in a guest no timer fires.
func slowing(yield func(int) bool) {
	for n := 0; yield(n); n++ {
		for start := time.Now(); n >= 3500 && time.Since(start) < 30*time.Millisecond; {
			continue
		}
	}
}

// countdown fails at zero, so it is endless from below.
func countdown(n int) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for ; n != 0; n-- {
			if !yield(n, nil) {
				return
			}
		}
		yield(0, errors.New("lift-off"))
	}
}

type piece struct {
	Index int
	Word  string
}

func greeter(c *udf.Context) (func(string) (string, error), error) {
	file, err := c.File("greeting")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	greeting, err := io.ReadAll(file)
	return func(name string) (string, error) { return string(greeting) + name, nil }, err
}

// summer adds up a table resource's first rows.
func summer(c *udf.Context) (func(int) (int, error), error) {
	return func(rows int) (sum int, _ error) {
		for row, err := range udf.Table[struct{ ID int }](c, "numbers") {
			if err != nil || row.ID == rows {
				return sum, err
			}
			sum += row.ID
		}
		return sum, nil
	}, nil
}

// All returns the functions. Those that spy on their calls write to log.
func All(log io.Writer) []udf.Function {
	spy := func(n int) int { fmt.Fprint(log, n, " "); return n }
	spying := func(*udf.Context) (func(int) (int, error), error) {
		return func(n int) (int, error) { return spy(n), nil }, nil
	}
	return []udf.Function{
		udf.Func2("either", func(int32, int64) int { return 1 }),
		udf.Func2("either", func(int64, int32) int { return 2 }),
		udf.Func2("plus", func(a, b point) point { return point{a.X + b.X, a.Y + b.Y} }),
		udf.Func1("spy_length", func(s string) int { return spy(len(s)) }),
		udf.Func0("seven", func() int { return spy(7) }),
		udf.Stateful1("stateful", spying),
		udf.Stateful1("declared", spying, udf.Deterministic()),
		udf.Stateful2("hoarder", hoarder),
		udf.TryFunc1("ip", netip.ParseAddr),
		udf.Func1("is_private", netip.Addr.IsPrivate),
		udf.Stateful1("absent_file", func(c *udf.Context) (func(int) (int, error), error) {
			_, err := c.File("nowhere")
			return nil, err
		}),
		agg.Func1("missing", missing{}),
		agg.TryFunc1("fragile_row", fragile{"77"}),
		agg.TryFunc1("fragile_merge", fragile{"Merge"}),
		agg.TryFunc1("fragile_end", fragile{"Terminate"}),
		explode.Func0("slowing", slowing),
		explode.Func1("inverse", func(n int, yield func(int) bool) { yield(1 / n) }),
		udf.Func1("kind", func(int32) string { return "int" }),
		udf.Func1("kind", func(int64) string { return "bigint" }, udf.Aliases("sort_of")),
		udf.Func1("kind", func(string) string { return "string" }),
		udf.Func1("kind", func(point) string { return "point" }),
		udf.Func1("spy", spy),
		udf.Func1("restless", spy, udf.Volatile()),
		udf.Func1("absent", func(n *int) bool { return n == nil }),
		udf.TryFunc1("port", strconv.Atoi),
		udf.TryFunc1("lenient", strconv.Atoi, udf.NullOnError(nil)),
		udf.Func1("third", func(s []int) int { return s[2] }),
		udf.Func1("negated", func(n int) int { return -n }, udf.Concurrency(3)),
		udf.Func2("point", func(x, y float64) point { return point{x, y} }),
		udf.Func1("same", func(r record) record { return r }),
		udf.Vector1("rows_of_call", func(in, out []int) error { clear(out); out[0] = len(in); return nil }),
		udf.Vector1("wipe", func(in, out []int) error { copy(out, in); clear(in); return nil }),
		udf.Factory("echo", func(args []udf.Arg) (*udf.Scalar, error) {
			t := args[0].Type.String()
			return udf.Dynamic("echo", t+"->"+t, func(args []any) (any, error) { return args[0], nil }), nil
		}),
		udf.Factory("constant", func(args []udf.Arg) (*udf.Scalar, error) {
			return udf.Func1("constant", func(int) string { return fmt.Sprint(args[0].Value) }), nil
		}),
		udf.Stateful1("greet", greeter),
		udf.Stateful1("summed", summer),
		udf.Stateful1("tidy", func(c *udf.Context) (func(string) (int, error), error) {
			c.OnClose(func() error { spy(-1); return nil })
			return strconv.Atoi, nil
		}),
		udf.Stateful1("untidy", func(c *udf.Context) (func(string) (int, error), error) {
			c.OnClose(func() error { return errors.New("left a mess") })
			return strconv.Atoi, nil
		}),
		udf.Func1("louder", func(l slog.Level) slog.Level { return l + 4 }),
		udf.Func1("squared", func(n *big.Int) *big.Int { return new(big.Int).Mul(n, n) }),
		udf.Func1("wrapped", func(raw json.RawMessage) map[string]any { return map[string]any{"raw": raw} }),
		udf.OKFunc2("cut", strings.CutPrefix),
		udf.VariadicFunc1("joined", path.Join),
		udf.ContextFunc1("awake", func(ctx context.Context, n int) (int, error) { return spy(n), ctx.Err() }),
		agg.Fold1("folded", nil, total{}.Iterate, total{}.Merge, total{}.Terminate),
		explode.SeqFunc2("parts", strings.SplitSeq),
		explode.Seq2Func1("backward", slices.Backward[[]string]),
		explode.TrySeqFunc1("countdown", countdown),
		agg.Func1("total", total{}),
		agg.Func1("gather", gather{}),
		explode.Func1("words", func(s string, yield func(piece) bool) {
			for i, word := range strings.Fields(s) {
				yield(piece{i, word})
			}
		}),
		explode.Func1("forever", func(n int, yield func(int) bool) {
			for yield(n) {
				n++
			}
		}),
		explode.Stateful1("tally", func(*udf.Context) (*tally, error) { return new(tally), nil }),
	}
}
