package udf_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weft/weft/column"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/udf"
)

func TestInstancesAndCleanUps(t *testing.T) {
	var opened, closed, loads atomic.Int64
	errClose := errors.New("stuck")
	f := udf.Stateful1("f", func(c *udf.Context) (func(int) (int, error), error) {
		opened.Add(1)
		var busy, failToClose atomic.Bool
		c.OnClose(func() error {
			if closed.Add(1); failToClose.Load() {
				return errClose
			}
			return nil
		})
		factor, err := udf.Shared(c, "factor", func() (int, error) { loads.Add(1); return 2, nil })
		return func(n int) (int, error) {
			if busy.Swap(true) || n == -1 {
				panic("in use twice, or told to fail")
			}
			defer busy.Store(false)
			failToClose.Store(n == -2)
			return factor * n, nil
		}, err
	})
	inEachMode(t, func(t *testing.T, s *frame.Session) {
		loads.Store(0)
		if sqltest.Want(t, s.SQL("SELECT sum(f(id)), sum(f(1)) FROM range(9000)"), "80991000, 18000"); loads.Load() != 1 {
			t.Errorf("the shared value was loaded %d times", loads.Load())
		}
		sqltest.WantError(t, s.SQL("SELECT f(id - 1) FROM range(9000)"), "f(-1)")
		sqltest.WantCause(t, s.SQL("SELECT f(-2)"), errClose, "f(<clean-up>)")
		if opened.Load() != closed.Load() {
			t.Errorf("%d instances were opened and %d closed", opened.Load(), closed.Load())
		}
	}, f)
}

func TestResources(t *testing.T) {
	type entry struct {
		Code int
		Name string
	}
	path := t.TempDir() + "/greeting.txt"
	if err := os.WriteFile(path, []byte("hello"), 0o600); err != nil {
		t.Fatal(err)
	}
	greet := udf.Stateful1("greet", func(c *udf.Context) (func(int) (string, error), error) {
		file, err := c.File("greeting")
		if err != nil {
			return nil, err
		}
		defer file.Close()
		greeting, err := io.ReadAll(file)
		names := map[int]string{}
		for e, err := range udf.Table[entry](c, "names") {
			if err != nil {
				return nil, err
			}
			names[e.Code] = e.Name
		}
		var first []any
		for row, rowErr := range udf.Table[[]any](c, "names") {
			first, err = row, errors.Join(err, rowErr)
			break
		}
		return func(code int) (string, error) { return fmt.Sprint(string(greeting), " ", names[code], first), nil }, err
	})
	file := frame.FileResource("greeting", path)
	names := frame.TableResource("names", frame.SQL("VALUES (1, 'ada'), (2, 'bo') AS t(code, name)"))
	inEachMode(t, func(t *testing.T, s *frame.Session) {
		sqltest.Want(t, s.SQL("SELECT greet(2)"), "hello bo[1 ada]", file, names)
		sqltest.WantError(t, s.SQL("SELECT greet(2)"), "greet(<set-up>)", "greeting")
	}, greet)
	sqltest.WantError(t, frame.SQL("SELECT greet(2)", frame.Functions(greet), file), "names")
}

func TestConcurrency(t *testing.T) {
	const n = 8
	var opened, inFlight atomic.Int64
	wait := udf.Stateful1("wait", func(c *udf.Context) (func(int) ([]int, error), error) {
		opened.Add(1)
		// The first calls return only once n are in flight together.
		var first sync.Once
		together, err := udf.Shared(c, "barrier", func() (*sync.WaitGroup, error) {
			wg := new(sync.WaitGroup)
			wg.Add(n)
			return wg, nil
		})
		reused := []int{0}
		return func(id int) ([]int, error) {
			defer inFlight.Add(-1)
			if inFlight.Add(1) > n {
				return nil, errors.New("too many calls in flight")
			}
			first.Do(func() { together.Done(); together.Wait() })
			reused[0] = id
			return reused, nil
		}, err
	}, udf.Concurrency(n))
	got, err := frame.ToStructs[[1]int](t.Context(), frame.SQL("SELECT wait(id) FROM range(5000)", frame.Functions(wait)), frame.Workers(2))
	if err != nil || len(got) != 5000 || opened.Load() != n {
		t.Fatalf("%d rows from %d instances, %v", len(got), opened.Load(), err)
	}
	for i, row := range got {
		if row[0] != i {
			t.Fatalf("row %d is %v", i, row)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	hang := udf.Stateful1("hang", func(c *udf.Context) (func(int) (int, error), error) {
		return func(int) (int, error) {
			cancel()
			<-c.Context().Done()
			return 0, c.Context().Err()
		}, nil
	}, udf.Concurrency(n), udf.NullOnError(nil))
	if _, err := frame.SQL("SELECT hang(id) FROM range(100)", frame.Functions(hang)).Collect(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
}

func TestNullOnError(t *testing.T) {
	var failures atomic.Int64
	lenient := udf.NullOnError(&failures)
	inEachMode(t, func(t *testing.T, s *frame.Session) {
		s.CreateView("v", frame.New(column.Of("s", []*string{new("x"), new("1"), nil, new("y"), new("23")})))
		for query, want := range map[string]string{
			"SELECT parse(s) FROM v":  "NULL; 1; NULL; NULL; 23",
			"SELECT slow(s) FROM v":   "NULL; 1; NULL; NULL; 23",
			"SELECT panics(s) FROM v": "NULL; [1]; NULL; NULL; [23]",
		} {
			if sqltest.Want(t, s.SQL(query), want); failures.Swap(0) != 2 {
				t.Errorf("%s: the failures are miscounted", query)
			}
		}
	}, udf.TryFunc1("parse", strconv.Atoi, lenient), udf.TryFunc1("slow", strconv.Atoi, lenient, udf.Concurrency(3)),
		udf.Func1("panics", func(s string) []string { return regexp.MustCompile(`\d+`).FindAllString(s, -1)[:1] }, lenient))
}

func TestVectorForms(t *testing.T) {
	join := func(a []string, b []*int, out []string) error {
		for i := range out {
			if a[i] == "bad" {
				return io.EOF
			} else if b[i] != nil {
				out[i] = strings.Repeat(a[i], *b[i])
			}
		}
		return nil
	}
	inEachMode(t, func(t *testing.T, s *frame.Session) {
		for _, name := range []string{"plain", "opened"} {
			sqltest.Want(t, s.SQL("SELECT "+name+"(s, n) FROM VALUES ('a', 2), (NULL, 1), ('b', NULL), ('c', 1) AS t(s, n)"), "aa; NULL; ; c")
			sqltest.WantCause(t, s.SQL("SELECT "+name+"('bad', id) FROM range(9)"), io.EOF, name+"(")
		}
	}, udf.Vector2("plain", join), udf.StatefulVector2("opened", func(*udf.Context) (func([]string, []*int, []string) error, error) {
		return join, nil
	}, udf.Concurrency(2)))
}

func TestCache(t *testing.T) {
	compiled := 0
	double := udf.Cache(4, func(n int) (int, error) { compiled++; return 2 * n, nil })
	ask := func(keys, times int) int {
		compiled = 0
		for i := range keys * times {
			if got, _ := double(i % keys); got != 2*(i%keys) {
				t.Fatalf("key %d gave %d", i%keys, got)
			}
		}
		return compiled
	}
	if n := ask(4, 10); n != 4 {
		t.Errorf("4 keys that fit were compiled %d times", n)
	}
	if n := ask(100, 2); n < 190 {
		t.Errorf("100 keys asked twice were compiled %d times, so over 4 were kept", n)
	}
}
