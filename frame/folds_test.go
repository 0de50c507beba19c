package frame_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

// A fold that only adds to its state is run another way. The plain way is had by wrapping the state in a struct.
func TestFoldsThatAddGiveWhatTheirStepsWould(t *testing.T) {
	type kind struct{ starts, additions, forms []string }
	forms := []string{"concat(@, +)", "concat(+, @)", "concat(@, +, +)", "if(x % 3 = 0, @, @)", "CASE WHEN x > id THEN @ WHEN x < 9 THEN s ELSE @ END"}
	kinds := []kind{
		{[]string{"''", "string(id)", "nullif(string(id % 4), '1')"}, []string{"string(x)", "','", "repeat('é', x % 700)", "nvl(string(x), '?')"}, forms},
		{[]string{"binary('a')"}, []string{"binary(string(x))"}, forms},
		{
			[]string{"array(id)", "array_remove(array(0L), 0)", "if(id % 5 = 0, NULL, array(id, NULL))"},
			[]string{"array(x)", "array(x, id)", "array_repeat(x, int(x % 3))"},
			append(forms, "array_append(@, x)", "array_prepend(@, x)"),
		},
		{[]string{"array(struct('a' AS f))"}, []string{"array(struct(string(x) AS f))"}, forms},
	}
	const arrays = `(SELECT id, CASE id % 9 WHEN 0 THEN NULL WHEN 1 THEN array() WHEN 2 THEN array(id, NULL, 3)
		ELSE sequence(id, id + id * 7 % 40) END AS a FROM range(60))`
	dice, batched := rand.New(rand.NewPCG(3, 4)), 0
	pick := func(of []string) string { return of[dice.IntN(len(of))] }
	for range 150 {
		k, step := kinds[dice.IntN(len(kinds))], "@"
		for range 1 + dice.IntN(2) {
			step = strings.ReplaceAll(step, "@", strings.ReplaceAll(pick(k.forms), "+", pick(k.additions)))
		}
		start, finish := pick(k.starts), pick([]string{"s", "s IS NULL"})
		fold := fmt.Sprintf("aggregate(a, %s, (s, x) -> %s, s -> %s)", start, strings.ReplaceAll(step, "@", "s"), finish)
		inField := strings.NewReplacer("@", "w.s", "THEN s", "THEN w.s").Replace(step)
		plain := fmt.Sprintf("aggregate(a, struct(%s AS s), (w, x) -> struct(%s AS s), w -> w.%s)", start, inField, finish)
		df := frame.SQL(fmt.Sprintf("SELECT count_if(%s <=> %s) FROM %s", fold, plain, arrays))
		sqltest.Want(t, df, "60")
		if strings.Contains(lo.Must(df.Explain()), "aggregate_") {
			batched++
		}
	}
	if batched < 75 {
		t.Errorf("only %d folds took many steps at once", batched)
	}
}

func TestAddingInPlaceChangesNoEarlierString(t *testing.T) {
	for step, each := range map[string]func(a, b, x string) (string, string){
		"s.a || x AS a, s.a || '.' AS b":                  func(a, _, x string) (string, string) { return a + x, a + "." },
		"x || s.a || x AS a, '.' || s.a AS b":             func(a, _, x string) (string, string) { return x + a + x, "." + a },
		"concat_ws(',', x, NULL, s.a, x) AS a, s.a AS b":  func(a, _, x string) (string, string) { return x + "," + a + "," + x, a },
		"s.b || x AS a, concat_ws('--', s.a, x, '') AS b": func(a, b, x string) (string, string) { return b + x, a + "--" + x + "--" },
		"substr(s.a || x, 2) || x AS a, s.b || s.b AS b":  func(a, b, x string) (string, string) { return (a + x)[1:] + x, b + b },
	} {
		var a, b string
		for x := range 3000 {
			a, b = each(a, b, fmt.Sprint(x))
		}
		fold := "aggregate(sequence(0, 2999), struct('' AS a, '' AS b), (s, x) -> struct(" + step + "))"
		sqltest.Want(t, frame.NewSession().SQL("SELECT s.a = ?, s.b = ? FROM (SELECT "+fold+" AS s)", a, b), "true, true")
	}
}

// A long result is measured before it is made, and the steps are divided otherwise the second time.
func TestALongFoldMayProveNull(t *testing.T) {
	const fold = "aggregate(sequence(1, 30), '', (s, x) -> s || if(x = #, NULL, substr(repeat('a', 5000000), x, 1000000)))"
	for _, last := range []string{"24", "25", "26", "27"} {
		sqltest.Want(t, frame.SQL("SELECT "+strings.Replace(fold, "#", last, 1)+" IS NULL"), "true")
	}
}

func TestAFoldThatAddsAtTheStartFailsAsItsStepsWould(t *testing.T) {
	const afterNull = "aggregate(sequence(id, 999), '', (s, x) -> if(x = 0, NULL, space(1000000 - 999999 * int(id))) || s)"
	sqltest.Want(t, frame.SQL("SELECT nvl(length("+afterNull+"), -1) FROM range(2)"), "-1; 999")
	sqltest.WantError(t, frame.SQL("SELECT aggregate(sequence(id, 9), '', (s, x) -> raise_error('step ' || x) || s) FROM range(1)"), "step 0")
}

func TestFoldsThatAddRunInEveryMode(t *testing.T) {
	const query = `SELECT aggregate(array(id, 2), 'a', (s, x) -> s || x || id, s -> upper(s)),
		aggregate(array(id, 2), array(7L), (s, x) -> array_prepend(s, x))[1] FROM range(2) ORDER BY 1`
	for _, mode := range sqltest.AllModes {
		sqltest.Want(t, mode.Session(t).SQL(query), "A0020, 0; A1121, 1")
	}
}

// An argument is written into a function's body, and so stands both outside its lambda and within.
func TestALambdaKeepsItsParametersWithinAnother(t *testing.T) {
	for _, c := range []struct{ body, want string }{
		{"aggregate(a, p, (s, x) -> s || x || p)", "k1k7k1k"},
		{"aggregate(a, p, (s, x) -> s || p || x)", "kk1kk17"},
		{"p || transform(a, x -> x || p)[0]", "k1k7k1k"},
		{"transform(a, x -> x || p)[0] || p", "71kk1kk"},
	} {
		for _, mode := range sqltest.AllModes {
			s := mode.Session(t)
			lo.Must0(s.Exec(t.Context(), "CREATE TEMP FUNCTION f(a ARRAY<BIGINT>, p STRING) RETURN "+c.body))
			sqltest.Want(t, s.SQL("SELECT f(array(7L), f(array(id), 'k')) FROM range(1, 2)"), c.want)
		}
	}
}

// Taken together, the later steps would make too much.
func TestStepsThatSuddenlyMakeMuchAreTakenInTurn(t *testing.T) {
	const step = "s || substr(repeat('ab', if(x > 600, 300000 + x, 1)), 2, 1)"
	sqltest.Want(t, frame.SQL("SELECT aggregate(sequence(1, 2500), '', (s, x) -> "+step+") = repeat('b', 2500)"), "true")
}
