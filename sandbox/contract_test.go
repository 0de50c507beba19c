package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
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

// contract has a query, its rows, and the arguments that spies see, in order of size. Between
// them, it and the tables below have every rule of the function contract.
var contract = [][3]string{
	// Names and overloads.
	{"SELECT KIND(1), kind(1L), Kind('a'), kind(1Y), sort_of(1L), kind(point(1, 2))", "int, bigint, string, int, bigint, point"},
	{"SELECT point(1, 2) + point(3, 4), plus(1, 2)", "<4 6>, 3"},
	// NULLs.
	{"SELECT spy(n), spy(NULL), absent(n) FROM VALUES 1, NULL, 3 AS t(n)", "1, NULL, false; NULL, NULL, true; 3, NULL, false", "1 3"},
	{"SELECT missing(n), total(NULL) FROM VALUES 1, NULL, NULL AS t(n)", "2, 0"},
	{"SELECT words(NULL)", ""},
	// Calls that are never shared.
	{"SELECT restless(7) + restless(7) FROM range(2)", "14; 14", "7 7 7 7"},
	{"SELECT stateful(7) + stateful(7) FROM range(2)", "14; 14", "7 7 7 7"},
	{"SELECT seven() + seven() FROM range(2)", "14; 14", "7 7 7 7"},
	// Guards.
	{"SELECT spy(id) FROM range(8) WHERE id % 4 = 1", "1; 5", "1 5"},
	{"SELECT * FROM range(8) WHERE id % 4 = 1 AND spy(id) > 0", "1; 5", "1 5"},
	{"SELECT count(*) FROM range(8) WHERE id % 4 <> 1 OR spy(id) > 0", "8", "1 5"},
	{"SELECT * FROM (SELECT * FROM range(8) WHERE id % 4 = 1) WHERE spy(id) > 0", "1; 5", "1 5"},
	{"SELECT sum(CASE WHEN id % 4 <> 1 THEN 0 ELSE spy(id) END) FROM range(8)", "6", "1 5"},
	{"SELECT sum(IF(id % 4 = 1, spy(id), 0)), max(IF(id > 9, spy(1), 0)) FROM range(8)", "6, 0", "1 5"},
	{"SELECT sum(COALESCE(NULLIF(id % 4, 1), spy(id))) FROM range(8)", "16", "1 5"},
	{"SELECT sum(spy(id)) FILTER (WHERE id % 4 = 1) FROM range(8)", "6", "1 5"},
	{"SELECT sum(id) FROM range(8) JOIN (VALUES 1, 5) v(n) ON id = n WHERE spy(id) > 0", "6", "1 5"},
	{"SELECT spy(1) FROM range(0)", ""},
	{"SELECT sum(spy_length(word)) FROM stored WHERE id % 4 <> 2", "9000", "0 1 3"}, // a dictionary
	// Ownership, and options.
	{"SELECT max_by(hoarder(string(id), list), id), max(list) FROM (SELECT id, array(id) AS list FROM range(3))", "[0 1 2] [[10] [11] [12]], [2]"},
	{"SELECT lenient('7'), lenient('x'), negated(id), wipe(id), id FROM range(1, 3)", "7, NULL, -1, 1, 1; 7, NULL, -2, 2, 2"},
	{"SELECT constant(41 + 1), constant(id) FROM range(1)", "42, <nil>"},
	// Types.
	{"SELECT is_private(CASE WHEN true THEN ip('10.0.0.1') END), is_private(map(1, struct(ip('::1')))[1].col1)", "true, false"},
	{"SELECT kind(p), p, count(*) FROM stored JOIN (SELECT point(1, 0) AS p) USING (p) GROUP BY p", "point, <1 0>, 2250"},
	{"SELECT same(named_struct('Name', string(NULL), 'Counts', map('a', 1), 'At', TIMESTAMP '2020-01-02 03:04:05', 'Places', array(point(1, 2))))",
		"{null, {a -> 1}, 2020-01-02 03:04:05, [<1 2>]}"},
	{"SELECT echo(true), echo(1Y), echo(2S), echo(1.5F), echo(1.25), echo(12345678901234567890.5), echo('né'), hex(echo(X'FF')), echo(DATE '2020-01-02')",
		"true, 1, 2, 1.5, 1.25, 12345678901234567890.5, né, FF, 2020-01-02"},
	{"SELECT echo(array(array(1, NULL), NULL, array())), echo(INTERVAL 2 DAY), to_json(echo(parse_json('[1]')))", "[[1, null], null, []], INTERVAL '2' DAY, [1]"},
	{"SELECT kind(coalesce(NULL, collect_list(point(id, 0))[0])) FROM range(1)", "point"},
	{"SELECT typeof(louder('INFO')), string(louder(louder('INFO'))), string(squared(squared(100000))), to_json(wrapped('[1]'))",
		`slog.Level, ERROR, 100000000000000000000, {"raw":[1]}`},
	// Resources and clean-ups.
	{"SELECT greet('bo'), summed(3), summed(-1)", "hello bo, 3, 12497500"},
	{"SELECT tidy('1')", "1", "-1"},
	// The other shapes of function.
	{"SELECT cut(s, 'a'), joined(s, 'c'), joined() FROM VALUES 'ab', 'b', NULL AS t(s)", "b, ab/c, ; NULL, b/c, ; NULL, NULL, "},
	{"SELECT folded(awake(id)) FROM range(8) WHERE id % 4 = 1", "6", "1 5"},
	{"SELECT parts(s, ',') FROM VALUES 'a,b', NULL AS t(s)", "a; b"},
	{"SELECT key, value FROM backward(array('x', 'y'))", "1, y; 0, x"},
	{"SELECT countdown(-1) LIMIT 2", "-1; -2"},
	// Aggregates.
	{"SELECT total(id), gather(id) FROM range(0)", "0, []"},
	{"SELECT total(n), gather(n) FROM VALUES 3, NULL, 1 AS t(n)", "4, [1, 3]"},
	{"SELECT id % 2 AS k, total(id), size(gather(id)) FROM many GROUP BY k ORDER BY k", "0, 24995000, 5000; 1, 25000000, 5000"},
	{"SELECT total(id) OVER (ORDER BY id ROWS 1 PRECEDING), gather(id) OVER (ORDER BY id) FROM range(3)", "0, [0]; 1, [0, 1]; 3, [0, 1, 2]"},
	// Table functions.
	{"SELECT s, Index, kind(Word) FROM VALUES 'a b', NULL, '' AS t(s) LATERAL VIEW OUTER words(s) w", "a b, 0, string; a b, 1, string; NULL, NULL, NULL; , NULL, NULL"},
	{"SELECT forever(5) LIMIT 3", "5; 6; 7"},
	{"SELECT * FROM slowing() WHERE col > 3500 LIMIT 1", "3501"},
	{"SELECT sum(col), count(id) FROM many LATERAL VIEW tally(id) t", "10000, 0"},
}

// sharing is like contract, but needs the optimizer.
var sharing = [][3]string{
	{"SELECT spy(id), spy(id) + 1 FROM range(3) WHERE spy(id) > 0", "1, 2; 2, 3", "0 1 2"},
	{"SELECT a, spy(id) FROM (SELECT id, spy(id) AS a FROM range(3)) WHERE a > 1", "2, 2", "0 1 2"},
	{"SELECT declared(id), declared(id) FROM range(2)", "0, 0; 1, 1", "0 1"},
	{"SELECT id FROM (SELECT id, spy(id) FROM range(2))", "0; 1"},
	{"SET udf.optimize.reuse = false"},
	{"SELECT spy(id), spy(id) FROM range(2)", "0, 0; 1, 1", "0 0 1 1"},
}

// failures has a query and the parts of its error.
var failures = [][]string{
	{"SELECT knid(1)", "UNRESOLVED_ROUTINE", "kind"},
	{"SELECT kind(array(1))", "kind(bigint)", "kind(string)"},
	{"SELECT kind(1, 2)", "WRONG_NUM_ARGS"},
	{"SELECT either(1, 1)", "either(int, bigint)", "either(bigint, int)"},
	{"SELECT is_private('::1')", "is_private(ip)"},
	{"SELECT port(s) FROM VALUES '1', NULL, '80a' AS t(s)", "port('80a')", "invalid syntax"},
	{"SELECT third(array(1, 2))", "third(array(1, 2))", "panic", "index out of range"},
	{"SELECT third(array(1, NULL, 2))", "third(", "element [1]", "NULL"},
	{"SELECT fragile_row(id) FROM range(99)", "fragile_row(77)", "refused"},
	{"SELECT fragile_merge(id) OVER (ORDER BY id ROWS 90 PRECEDING) FROM range(200)", "fragile_merge(<Merge>)", "refused"},
	{"SELECT fragile_end(1)", "fragile_end(<Terminate>)", "refused"},
	{"SELECT inverse(id - 5) FROM range(9)", "inverse(0)", "divide by zero"},
	{"SELECT countdown(3)", "countdown(3)", "lift-off"},
	{"SELECT absent_file(1)", "absent_file(<set-up>)", "RESOURCE_NOT_FOUND", "nowhere"},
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
	stored := filepath.Join(t.TempDir(), "stored.parquet")
	err := frame.SQL("SELECT id, repeat('x', int(id % 4)) AS word, point(id % 4, 0) AS p FROM range(9000)", functions).WriteParquet(t.Context(), stored)
	if err != nil {
		t.Fatal(err)
	}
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
		sqltest.Want(t, s.SQL("SELECT id, id % 2 AS k FROM range(5)").GroupBy("k").Explode(expr.Call("tally", "id")).Sort("k").Select("k", "col"), "0, 3; 1, 2")
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		if _, err := s.SQL("SELECT * FROM forever(0) WHERE col < 0").Collect(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("an endless generator ended with %v", err)
		}
		if _, err := s.SQL("SELECT spy(1)").Explain(); err != nil {
			t.Error(err)
		}
		wantCalls("planning", "")
		if !strings.Contains(t.Name(), "unoptimized") {
			for _, c := range sharing {
				sqltest.Want(t, s.SQL(c[0]), c[1])
				wantCalls(c[0], c[2])
			}
		}
		for wait := 0; runtime.NumGoroutine() > before; wait++ {
			if time.Sleep(time.Millisecond); wait > 5000 {
				t.Fatal("goroutines outlive their queries")
			}
		}
	}, functions, frame.View("stored", frame.ReadParquet(stored)), frame.View("many", inParts()), frame.TableResource("numbers", frame.SQL("FROM range(5000)")),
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

func TestLongBatchesCrossInParts(t *testing.T) {
	s := frame.NewSession(guest(t))
	const long = " FROM (SELECT explode(sequence(4000, 1, -1)) AS n)"
	sqltest.Want(t, s.SQL("SELECT max(rows_of_call(n)), sum(n * negated(n))"+long), "2048, -21341334000")
	sqltest.Want(t, s.SQL("SELECT n"+long+" LATERAL VIEW inverse(n) AS i WHERE i > 0"), "1")
	sqltest.Want(t, s.SQL("SELECT count(*) FROM words(repeat('a ', 20000) || 'a')"), "20001")
	sqltest.Want(t, s.SQL("SELECT count_if(sum = n) FROM (SELECT n, total(n) AS sum"+long+" GROUP BY n)"), "4000")
}

func TestTypesOfTheGuestAlone(t *testing.T) {
	show := udf.Dynamic("show", "*->string", func(args []any) (any, error) { return fmt.Sprint(args), nil })
	s := frame.NewSession(guest(t), frame.Functions(show))
	sqltest.Want(t, s.SQL("SELECT doubled(max(cents(id))), typeof(cents(1)), array(cents(5)), string(cents(7)), mute(1), show(cents(9), mute(2)) FROM range(100)"),
		"$1.98, cents, [$0.05], $0.07, {1, 1}, [9 [2 2]]")
	sqltest.Want(t, s.SQL("SELECT string(cents(nullif(id, 1))) FROM range(3)"), "$0.00; NULL; $0.02")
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
				sqltest.Want(t, s.SQL("SELECT string(moody(string(id))) FROM range(3)"), "1; 2; 3")
				sqltest.Want(t, s.SQL("SELECT moody(string(id)) FROM range(3)"), "1; 2; 3") // printed from its table
				var csv strings.Builder
				err := s.SQL("SELECT moody(string(id)) AS m FROM range(3)").WriteCSV(t.Context(), "m.csv", frame.Output(&csv))
				if err != nil || csv.String() != "m\n1\n2\n3\n" {
					t.Errorf("got %q, %v", &csv, err)
				}
			}
		})
	}
	queries.Wait()
}

func TestFailureToPrintEndsTheQuery(t *testing.T) {
	s := frame.NewSession(guest(t, sandbox.TimeLimit(time.Second)))
	for _, text := range []string{"string(m)", "try_cast(m AS string)", "string(array(m))", "format_string('%s', m)"} {
		sqltest.WantError(t, s.SQL("SELECT "+text+" FROM (SELECT moody(IF(id = 5, 'cross', '')) AS m FROM range(9))"), "printing the moody", "'cross'", `go\x1b[2Jaway`)
	}
	err := s.SQL("SELECT moody('stuck') FROM range(5000)").WriteCSV(t.Context(), filepath.Join(t.TempDir(), "m.csv"))
	if err == nil || !strings.Contains(err.Error(), "of the type moody") || !strings.Contains(err.Error(), "SANDBOX_TIME_LIMIT") {
		t.Errorf("got %v", err)
	}
	sqltest.WantError(t, s.SQL("SELECT string(moody(IF(id = 1, 'stuck', ''))) FROM range(2)"), "2 values of the type moody", "SANDBOX_TIME_LIMIT")
	// A table has no query left to end, and waits for the time limit only once.
	sqltest.Want(t, s.SQL("SELECT moody('stuck') FROM range(999)"), strings.Repeat("{stuck}; ", 998)+"{stuck}")
}
