package explode_test

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weft/weft/explode"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/udf"
)

func upTo(n int, yield func(int) bool) {
	for i := range n {
		if !yield(i) {
			return
		}
	}
}

func TestRows(t *testing.T) {
	type cell struct {
		At   int
		Text []byte
	}
	counts := explode.Func1("up_to", upTo)
	sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
		s.SQL("CREATE TEMPORARY VIEW v AS VALUES 2, NULL, 0, 1 AS t(n)")
		for query, want := range map[string]string{
			"SELECT * FROM v LATERAL VIEW up_to(n) t":                            "2, 0; 2, 1; 1, 0",
			"SELECT * FROM v LATERAL VIEW OUTER up_to(n) t":                      "2, 0; 2, 1; NULL, NULL; 0, NULL; 1, 0",
			"SELECT up_to(NULL)":                                                 "",
			"SELECT nulls(n) FROM v":                                             "2; NULL; 0; 1",
			"SELECT text, at FROM reused()":                                      "a, 0; b, 1; c, 2; d, 3; e, 4; f, 5; g, 6",
			"SELECT count(*), sum(col) FROM range(200) LATERAL VIEW up_to(id) t": "19900, 1313400",
		} {
			t.Run(query, func(t *testing.T) { sqltest.Want(t, s.SQL(query), want) })
		}
		sqltest.Want(t, s.Table("v").Explode(explode.Apply(counts, "n").As("i")).Select("i"), "0; 1; 0")
		lists := s.SQL("SELECT array(struct(7, 8)) AS a")
		sqltest.Want(t, lists.Select(explode.Elements("a")), "{7, 8}")
		sqltest.Want(t, lists.Select(explode.Positions("a")), "0, {7, 8}")
		sqltest.Want(t, lists.Select(explode.Inline("a")), "7, 8")
	}, frame.Functions(counts, explode.Func1("nulls", func(n *int, yield func(*int) bool) { yield(n) }),
		explode.Func0("reused", func(yield func(cell) bool) {
			text := []byte{0}
			upTo(7, func(i int) bool { text[0] = byte('a' + i); return yield(cell{i, text}) })
		})))
}

func TestEndlessGeneratorsStop(t *testing.T) {
	var running, slowYields atomic.Int64
	endless := explode.Func1("endless", func(_ int, yield func(int) bool) {
		running.Add(1)
		defer running.Add(-1)
		upTo(1<<62, yield)
		if yield(0) {
			panic("yield returned true after false")
		}
	})
	// It is quick until batches have grown, and would then take a minute to fill one.
	slowing := explode.Func0("slowing", func(yield func(int) bool) {
		upTo(1<<62, func(i int) bool {
			if i > 3500 {
				slowYields.Add(1)
				time.Sleep(30 * time.Millisecond)
			}
			return yield(i)
		})
	})
	sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
		sqltest.Want(t, s.SQL("SELECT endless(id) FROM range(9000) LIMIT 3"), "0; 1; 2")
		sqltest.Want(t, s.SQL("SELECT id FROM range(9)").Explode(explode.Apply(endless, "id")).Limit(1), "0, 0")
		sqltest.Want(t, s.SQL("SELECT * FROM slowing() WHERE col > 3500 LIMIT 1"), "3501")
		if n := slowYields.Swap(0); n > 100 {
			t.Errorf("LIMIT was noticed after %d slow rows", n)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if _, err := s.SQL("SELECT * FROM endless(0) WHERE col < 0").Collect(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the deadline", err)
		}
		if running.Load() != 0 {
			t.Error("a generator outlives its query")
		}
	}, frame.Functions(endless, slowing))
}

// summer yields nothing until it closes.
type summer struct{ sum int }

func (s *summer) Process(n int, _ func(int) bool) error { s.sum += n; return nil }

func (s *summer) Close(yield func(int) bool) error {
	if s.sum < 0 {
		return io.EOF
	}
	yield(s.sum)
	return nil
}

func TestClose(t *testing.T) {
	var opened atomic.Int64
	sums := explode.Stateful1("sums", func(*udf.Context) (*summer, error) { opened.Add(1); return &summer{}, nil })
	sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
		opened.Store(0)
		got, err := frame.ToStructs[struct{ Sum, Closes, Outer int }](t.Context(),
			s.SQL("SELECT sum(col) AS sum, count(*) AS closes, count(id) AS `outer` FROM range(9000) LATERAL VIEW sums(id) t"))
		if err != nil || got[0].Sum != 40495500 || got[0].Closes != int(opened.Load()) || got[0].Outer != 0 {
			t.Errorf("got %+v, %v from %d instances", got, err, opened.Load())
		}
		sqltest.Want(t, s.SQL("SELECT id, id % 2 AS k FROM range(5)").GroupBy("k").Explode(explode.Apply(sums, "id")).Sort("k").Select("k", "col"), "0, 6; 1, 4")
		sqltest.WantCause(t, s.SQL("SELECT sums(-1)"), io.EOF, "sums(<Close>)")
	}, frame.Functions(sums))
}

func TestFailuresNameTheRow(t *testing.T) {
	sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
		sqltest.WantError(t, s.SQL("SELECT fails(id) FROM range(9)"), "fails(7)", "EOF")
		sqltest.WantError(t, s.SQL("SELECT panics(id - 5) FROM range(9)"), "panics(0)", "divide by zero")
	}, frame.Functions(
		explode.Func1("panics", func(n int, yield func(int) bool) { yield(1 / n) }),
		explode.TryFunc1("fails", func(n int, yield func(int) bool) error {
			if upTo(n, yield); n == 7 {
				return io.EOF
			}
			return nil
		})))
}

type echo struct{}

func (echo) Process(args []any, yield func([]any) bool) error { yield(args); return nil }
func (echo) Close(func([]any) bool) error                     { return nil }

func TestDynamicAndFactory(t *testing.T) {
	sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
		sqltest.Want(t, s.SQL("SELECT col0, typeof(col1) FROM typed('a', '2024-01-02')"), "a, timestamp")
		sqltest.Want(t, s.SQL("SELECT typeof(a), a, b, c FROM range(1) LATERAL VIEW loose(id, 1.5D, NULL) t AS a, b, c"), "string, 0, 1.5, NULL")
		sqltest.Want(t, s.SQL("SELECT loose('x')"), "x")
		sqltest.Want(t, s.SQL("SELECT chosen(2)"), "0; 1")
		sqltest.WantError(t, s.SQL("SELECT loose(1, 2)"), "loose(1, 2)", "2 values")
		sqltest.WantError(t, s.SQL("SELECT liar(true)"), "liar(true)", "bool can't be stored as bigint")
	}, frame.Functions(
		explode.StatefulDynamic("typed", "string,datetime->string,datetime", func(*udf.Context) (echo, error) { return echo{}, nil }),
		explode.Dynamic("loose", "", echo{}.Process), explode.Dynamic("liar", "*->bigint", echo{}.Process),
		explode.Factory("chosen", func([]udf.Arg) (*explode.Generator, error) { return explode.Func1("chosen", upTo), nil })))
}
