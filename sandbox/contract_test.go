package sandbox_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weft/weft/column"
	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/sandbox"
	"github.com/weft/weft/sandbox/testdata/functions"
	"github.com/weft/weft/udf"
)

// contract has a query, its rows, and the arguments that spies see, in order of size.
var contract = [][3]string{
	{"SELECT KIND(1), kind(1L), Kind('a'), kind(1Y), sort_of(1L), kind(point(1, 2))", "int, bigint, string, int, bigint, point"},
	{"SELECT spy(n), spy(NULL), absent(n) FROM VALUES 1, NULL, 3 AS t(n)", "1, NULL, false; NULL, NULL, true; 3, NULL, false", "1 3"},
	{"SELECT restless(7) + restless(7) FROM range(2)", "14; 14", "7 7 7 7"},
	{"SELECT * FROM range(8) WHERE id % 4 = 1 AND spy(id) > 0", "1; 5", "1 5"},
	{"SELECT sum(IF(id % 4 = 1, spy(id), 0)), max(IF(id > 9, spy(1), 0)) FROM range(8)", "6, 0", "1 5"},
	{"SELECT sum(spy(id)) FILTER (WHERE id % 4 = 1) FROM range(8)", "6", "1 5"},
	{"SELECT lenient('7'), lenient('x'), negated(id), wipe(id), id FROM range(1, 3)", "7, NULL, -1, 1, 1; 7, NULL, -2, 2, 2"},
	{"SELECT constant(41 + 1), constant(id) FROM range(1)", "42, <nil>"},
	{"SELECT same(named_struct('Name', string(NULL), 'Counts', map('a', 1), 'At', TIMESTAMP '2020-01-02 03:04:05', 'Places', array(point(1, 2))))",
		"{null, {a -> 1}, 2020-01-02 03:04:05, [<1 2>]}"},
	{"SELECT echo(true), echo(1Y), echo(2S), echo(1.5F), echo(1.25), echo(12345678901234567890.5), echo('né'), hex(echo(X'FF')), echo(DATE '2020-01-02')",
		"true, 1, 2, 1.5, 1.25, 12345678901234567890.5, né, FF, 2020-01-02"},
	{"SELECT echo(array(array(1, NULL), NULL, array())), echo(INTERVAL 2 DAY), to_json(echo(parse_json('[1]')))", "[[1, null], null, []], INTERVAL '2' DAY, [1]"},
	{"SELECT kind(coalesce(NULL, collect_list(point(id, 0))[0])) FROM range(1)", "point"},
	{"SELECT greet('bo'), summed(3), summed(-1)", "hello bo, 3, 12497500"},
	{"SELECT tidy('1')", "1", "-1"},
	{"SELECT total(id), gather(id) FROM range(0)", "0, []"},
	{"SELECT total(n), gather(n) FROM VALUES 3, NULL, 1 AS t(n)", "4, [1, 3]"},
	{"SELECT id % 2 AS k, total(id), size(gather(id)) FROM many GROUP BY k ORDER BY k", "0, 24995000, 5000; 1, 25000000, 5000"},
	{"SELECT total(id) OVER (ORDER BY id ROWS 1 PRECEDING), gather(id) OVER (ORDER BY id) FROM range(3)", "0, [0]; 1, [0, 1]; 3, [0, 1, 2]"},
	{"SELECT s, Index, kind(Word) FROM VALUES 'a b', NULL, '' AS t(s) LATERAL VIEW OUTER words(s) w", "a b, 0, string; a b, 1, string; NULL, NULL, NULL; , NULL, NULL"},
	{"SELECT forever(5) LIMIT 3", "5; 6; 7"},
	{"SELECT sum(col), count(id) FROM many LATERAL VIEW tally(id) t", "10000, 0"},
}

// failures has a query and the parts of its error.
var failures = [][]string{
	{"SELECT knid(1)", "UNRESOLVED_ROUTINE", "kind"},
	{"SELECT kind(array(1))", "kind(bigint)", "kind(string)"},
	{"SELECT kind(1, 2)", "WRONG_NUM_ARGS"},
	{"SELECT port(s) FROM VALUES '1', NULL, '80a' AS t(s)", "port('80a')", "invalid syntax"},
	{"SELECT third(array(1, 2))", "third(array(1, 2))", "panic", "index out of range"},
	{"SELECT third(array(1, NULL, 2))", "third(", "element [1]", "NULL"},
	{"SELECT untidy('1')", "untidy(<clean-up>)", "left a mess"},
}

// The same values must keep the function contract natively and in the sandbox.
func TestContract(t *testing.T) {
	var calls journal
	t.Run("native", func(t *testing.T) { testContract(t, &calls, frame.Functions(functions.All(&calls)...)) })
	t.Run("sandboxed", func(t *testing.T) {
		testContract(t, &calls, guest(t, sandbox.Output(&calls), sandbox.Grant("greeting", "numbers")))
	})
}

func testContract(t *testing.T, calls *journal, functions frame.Option) {
	sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
		wantCalls := func(what, want string) {
			t.Helper()
			if got := strings.Join(slices.Sorted(strings.FieldsSeq(calls.take())), " "); got != want {
				t.Errorf("%s: called on %q, want %q", what, got, want)
			}
		}
		before := runtime.NumGoroutine()
		for _, c := range contract {
			sqltest.Want(t, s.SQL(c[0]), c[1])
			wantCalls(c[0], c[2])
		}
		for _, c := range failures {
			sqltest.WantError(t, s.SQL(c[0]), c[1:]...)
		}
		_, err := s.SQL("SELECT tidy('x')").Collect(t.Context())
		if call, ok := errors.AsType[*udf.CallError](err); !ok || call.Func != "tidy" || call.Args != "'x'" {
			t.Errorf("got %#v, want a CallError", err)
		}
		wantCalls("a clean-up after a failure", "-1")
		sqltest.Want(t, s.SQL("FROM range(2)").Select(expr.Call("negated", "id")), "0; -1")
		if !strings.Contains(t.Name(), "unoptimized") {
			sqltest.Want(t, s.SQL("SELECT spy(id), spy(id) + 1 FROM range(3) WHERE spy(id) > 0"), "1, 2; 2, 3")
			wantCalls("identical calls", "0 1 2")
			sqltest.Want(t, s.SQL("SELECT id FROM (SELECT id, spy(id) FROM range(2))"), "0; 1")
			wantCalls("an unused result", "")
		}
		for wait := 0; runtime.NumGoroutine() > before; wait++ {
			if time.Sleep(time.Millisecond); wait > 5000 {
				t.Fatal("goroutines outlive their queries")
			}
		}
	}, functions, frame.View("many", inParts()), frame.TableResource("numbers", frame.SQL("FROM range(5000)")),
		frame.FileResource("greeting", writeFile(t, "greeting", "hello ")))
}

// inParts has the ids up to 10,000, in parts that several workers can take.
func inParts() *frame.DataFrame {
	return frame.SQL("FROM range(5000) UNION ALL FROM range(5000, 10000)")
}

func TestBuffersMergeAcrossInstances(t *testing.T) {
	s := frame.NewSession(guest(t), frame.Workers(4))
	sqltest.Want(t, s.SQL("SELECT count(*), sum(t), sum(size(g)) FROM (SELECT total(id) AS t, gather(id) AS g FROM range(1000000) GROUP BY id % 5000)"),
		"5000, 499999500000, 1000000")
}

func TestTypesOfTheGuestAlone(t *testing.T) {
	show := udf.Dynamic("show", "*->string", func(args []any) (any, error) { return fmt.Sprint(args), nil })
	s := frame.NewSession(guest(t), frame.Functions(show))
	sqltest.Want(t, s.SQL("SELECT doubled(max(cents(id))), typeof(cents(1)), array(cents(5)), string(cents(7)), mute(1), show(cents(9), mute(2)) FROM range(100)"),
		"$1.98, cents, [$0.05], $0.07, {1, 1}, [9 [2 2]]")
	sqltest.WantError(t, s.SQL("SELECT doubled(1L)"), "doubled(cents)")
	sqltest.WantError(t, s.SQL("SELECT CAST(1 AS cents)"), "cents")
	table, err := s.SQL("SELECT cents(250)").Collect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if stored, err := column.Values[int64](table.Column(0)); err != nil || stored[0] != 250 {
		t.Errorf("got %v, %v", stored, err)
	}
}

func TestNoStatePassesBetweenQueries(t *testing.T) {
	s := frame.NewSession(guest(t))
	var queries sync.WaitGroup
	for range 3 {
		queries.Go(func() {
			for range 2 {
				sqltest.Want(t, s.SQL("SELECT counter() FROM range(3)"), "1; 2; 3")
			}
		})
	}
	queries.Wait()
}
