package frame_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/udf"
)

// overText selects an expression over s, which is n copies of a text and no constant.
func overText(expression, text string, n int) lazyFrame {
	return selecting(fmt.Sprintf("%s FROM (SELECT id, repeat(%s, %d + int(id)) AS s FROM range(1))", expression, text, n))
}

func TestTextIsMeasuredBeforeItIsWritten(t *testing.T) {
	const bytes, many = "268435456", "transform(sequence(1, 250), x -> %s)"
	copies := func(expression, of, text string) lazyFrame {
		return overText(strings.ReplaceAll(expression, "@", fmt.Sprintf(many, of)), text, 1_000_000)
	}
	checkRefusals(t, map[string]refusal{
		"variant":           {selecting("to_json(transform(sequence(1, 100), x -> v)) FROM (SELECT repeat(chr(1), 500000 + int(id))::variant AS v FROM range(1))"), bytes},
		"keys of a variant": {selecting("string(to_variant_object(array_repeat(named_struct(repeat('k', 10000), 1), 30000)))"), bytes},
		"CSV":               {overText("to_csv(struct(s))", `'"'`, 140_000_000), bytes},
		"nested CSV":        {copies("to_csv(struct(@))", "s", `'"'`), bytes},
		"binary in CSV":     {overText("to_csv(struct(binary(s)))", "'a'", 90_000_000), bytes},
		"NULLs in CSV":      {selecting("to_csv(struct(array_repeat(int(NULL), 1000000)), map('nullValue', space(1000)))"), bytes},
		"binary in JSON":    {copies("to_json(@)", "binary(s)", "'a'"), bytes},
		"names in JSON":     {selecting("to_json(array_repeat(named_struct(repeat('k', 1000), 1), 1000000))"), bytes},
		"indentation":       {selecting("to_json(array_repeat(" + nested(400, "struct(@ AS a)", "1") + ", 1000), map('pretty', 'true'))"), bytes},
		"format_string":     {overText("format_string('%s', transform(sequence(1, 1000), x -> s))", "'a'", 1_000_000), bytes},
		"base64":            {overText("base64(s)", "'a'", 200_000_000), bytes},
		"quote":             {overText("quote(s)", `"'"`, 140_000_000), bytes},
		"overlay":           {overText("overlay(s, s, 1, 0)", "'a'", 140_000_000), bytes},
		"url_encode":        {overText("url_encode(s)", "'%'", 90_000_000), bytes},
	})
}

// Each is long enough to be measured first, or to be taken in pieces, and is compared with copies of a short one.
func TestLongTextIsWrittenWhole(t *testing.T) {
	if testing.Short() {
		t.Skip("its values are large")
	}
	const n, text = 400_000, `'é"\\😀 ΐΣ,a'`
	var checks []string
	for _, f := range []string{"reverse(@)", "upper(@)", "url_encode(@)", "mask(@)", "translate(@, 'éa', '😀')", "make_valid_utf8(replace(@, 'a', X'F09F'))",
		"string(encode(@, 'utf-32'))", "decode(encode(@, 'utf-16'), 'utf-16')", "decode(encode(@, 'utf-16le'), 'utf-16le')"} {
		checks = append(checks, fmt.Sprintf("%s = repeat(%s, %d)", strings.ReplaceAll(f, "@", "s"), strings.ReplaceAll(f, "@", text), n))
	}
	checks = append(checks,
		"from_json(to_json(map(s, array(s, 'b'))), 'map<string, array<string>>')[s] = array(s, 'b')",
		"from_json(to_json(struct(array(s, 'b') AS a), map('pretty', 'true')), 'a array<string>').a = array(s, 'b')",
		"string(to_variant_object(array(s, s))) = to_json(array(s, s))",
		"string(array(s, s)) = '[' || s || ', ' || s || ']'",
		"from_csv(to_csv(struct(s, array(s, s))), 'a string, b string') = struct(s, string(array(s, s)))",
		"to_csv(struct(binary(s))) = '[' || trim(repeat(regexp_replace(hex("+text+"), '..', '$0 '), "+fmt.Sprint(n)+")) || ']'",
	)
	for _, check := range checks {
		t.Run(check[:16], func(t *testing.T) { sqltest.Want(t, overText(check, text, n)(), "true") })
	}
}

func TestTheSumOfARowIsForeseen(t *testing.T) {
	const sum = "2147483648"
	checkRefusals(t, map[string]refusal{
		"constants": {selecting(list(12, "repeat('a', 200000000 + %d)")), sum},
		"consumed":  {selecting(links(12, "length(repeat('a', 200000000 + #))", " + ")), sum},
		"guarded":   {overText(list(12, "if(id = 0, repeat(s, 200000000 + %d), '')"), "'a'", 1), sum},
		"arrays":    {overText(list(20, "sequence(id + %d, 16000000)"), "'a'", 1), sum},
		"many":      {overText(list(3000, "s || %d"), "'a'", 1_000_000), sum},
		"patterns":  {overText(list(200, "regexp_replace(s, '^a', '%d')"), "'a'", 15_000_000), sum},
		"chain":     {overText(nested(200, "reverse(@)", "s"), "'a'", 15_000_000), sum},
	})
}

func TestALambdasResultsAreForeseen(t *testing.T) {
	const bytes, elements, sum = "1073741824", "67108864", "2147483648"
	each := func(body string) lazyFrame {
		return overText("transform(sequence(1, 100000), x -> "+body+")", "' '", 200_000)
	}
	checkRefusals(t, map[string]refusal{
		"upper":    {each("upper(substr(s, x % 9 + 1))"), bytes},
		"consumed": {each("length(translate(s, ' ', string(x)))"), bytes},
		"rare":     {overText("transform(sequence(1, 1000000), x -> reverse(left(s, if(x % 100 = 0, 1000000, 1))))", "' '", 1_000_000), bytes},
		"random":   {each("randstr(100000)"), bytes},
		"guarded":  {each("if(x % 2 = 0, to_json(struct(s, x)), '')"), bytes},
		"split":    {each("split(substr(s, x % 9 + 1), ' ')"), elements},
		"sum":      {each("length(upper(reverse(space(9000 + x % 2))))"), sum},
	})
}

// Each uses enough memory to be surveyed, and would be refused if its first values spoke for the rest.
func TestWhatFitsPassesTheSurvey(t *testing.T) {
	if testing.Short() {
		t.Skip("its values are large")
	}
	for _, c := range []struct {
		expression string
		length     int
		want       string
	}{
		{"size(transform(sequence(1, 10000), x -> upper(left(s, if(x <= 4, 10000000, 1)))))", 10_000_000, "10000"},
		{"size(transform(sequence(1, 10000), x -> octet_length(if(x > 0, upper(space(40000000)), s)) + x))", 1, "10000"},
		{"size(transform(sequence(1, 3000000), x -> octet_length(substr(s, x % 9 + 1))))", 2000, "3000000"},
		{"length(concat(upper(s), upper(s || 'b'), " + list(100, "upper(left(s, %d))") + "))", 20_000_000, "40004951"},
		{"length(concat(upper(s), " + list(12, "if(id = 0, '', repeat('a', 200000000 + %d))") + "))", 40_000_000, "40000000"},
	} {
		sqltest.Want(t, overText(c.expression, "'a'", c.length)(), c.want)
	}
}

// Each fits, and is stopped by a step that comes just after its survey.
func TestASurveyRefusesNothingThatFits(t *testing.T) {
	if testing.Short() {
		t.Skip("its values are large")
	}
	const stop = "raise_error('surveyed' || %s)"
	const text, array = " FROM (SELECT id, space(40000000 + id) AS s FROM range(1))", " FROM (SELECT id, sequence(id, 10000000) AS a FROM range(1))"
	afterText := "upper(s), " + fmt.Sprintf(stop, "id") + ", "
	inLambda := func(n int, body string) string {
		return fmt.Sprintf("transform(sequence(1, %d), x -> struct(space(150000 + x), "+stop+", %s))", n, "x", body)
	}
	cases := map[string]string{
		"filters":   "reverse(a), " + fmt.Sprintf(stop, "id") + ", " + list(60, "filter(a, x -> x = %d)") + array,
		"shrinking": "regexp_replace(s, '^ ', 'a'), regexp_replace(s, '^ ', 'b'), " + afterText + list(60, "regexp_replace(s, '^ .*', '%d')") + text,
		"volatile":  inLambda(300, "space(if(monotonically_increasing_id() = 0, 10000000, 1))"),
	}
	for seed := range 32 {
		cases[fmt.Sprint("half are large ", seed)] = inLambda(300, fmt.Sprintf("space(if(hash(x, %d) %% 2 = 0, 4200000, 1))", seed))
	}
	for name, expression := range cases {
		t.Run(name, func(t *testing.T) { sqltest.WantError(t, selecting(expression)(), "surveyed") })
	}
}

func TestASurveyRunsNoUserCode(t *testing.T) {
	calls := 0
	counted := udf.Func1("counted", func(n int32) int32 {
		calls++
		return n
	})
	const query = "SELECT size(transform(sequence(1, 100), x -> counted(length(space(500000 + x)))))"
	sqltest.Want(t, frame.NewSession(frame.Functions(counted)).SQL(query), "100")
	if calls != 100 {
		t.Errorf("made %d calls", calls)
	}
}

func TestListaggIsRefusedBeforeItHasAllItsRows(t *testing.T) {
	const bytes = "268435456"
	of := func(measure, tail string) lazyFrame {
		return func() *frame.DataFrame {
			const rows = " FROM (SELECT id, space(100000) || id AS s FROM range(10000000)) "
			return frame.NewSession(frame.Workers(1)).SQL("SELECT " + measure + rows + tail)
		}
	}
	overRows := func(frameOf string) lazyFrame {
		return func() *frame.DataFrame {
			query := fmt.Sprintf("SELECT listagg(left(string(id), 1), space(1000000)) OVER (ORDER BY id %s) FROM range(3000)", frameOf)
			return frame.NewSession(frame.MemoryLimit(1 << 30)).SQL(query)
		}
	}
	checkRefusals(t, map[string]refusal{
		"plain":      {of("listagg(s)", ""), bytes},
		"ordered":    {of("listagg(s) WITHIN GROUP (ORDER BY id DESC)", ""), bytes},
		"grouped":    {of("listagg(s)", "GROUP BY id % 100 = 0"), bytes},
		"short rows": {selecting("listagg('a short text', ',') FROM range(30000000)"), bytes},
		"many workers": {func() *frame.DataFrame {
			return frame.NewSession(frame.Workers(8)).SQL("SELECT listagg(space(100), ',') FROM range(1000000000) GROUP BY id % 2")
		}, bytes},
		"running on disk": {func() *frame.DataFrame {
			const query = "SELECT length(listagg(s, space(500000)) OVER (ORDER BY id)) FROM (SELECT id, space(100000) || id AS s FROM range(500))"
			return frame.NewSession(frame.MemoryLimit(64 << 20)).SQL(query)
		}, bytes},
		"running over many rows": {selecting("length(listagg('a', space(10000)) OVER (ORDER BY id)) FROM range(30000)"), bytes},
		"running":                {overRows(""), bytes},
		"moving":                 {overRows("ROWS 500 PRECEDING"), bytes},
	})
}

func TestALongListaggHasAllItsRows(t *testing.T) {
	const rows = "WITH t AS (SELECT id, least(id % 8, 2) AS k, if(id % 100 = 1, NULL, space(2000) || id) AS s FROM range(16000)) "
	const joined = "array_join(collect_list(s), '-')"
	sqltest.Want(t, frame.SQL(rows+"SELECT listagg(s, '-') = "+joined+" FROM t"), "true")
	sqltest.Want(t, frame.SQL(rows+"SELECT every(same) FROM (SELECT listagg(s, '-') WITHIN GROUP (ORDER BY id DESC) = "+
		"array_join(reverse(collect_list(s)), '-') AS same FROM t GROUP BY k)"), "true")
	sqltest.Want(t, frame.SQL("SELECT listagg(s, '-') = "+joined+" FROM (SELECT space(20000) || id AS s FROM range(500))"), "true")
	sqltest.Want(t, frame.SQL("SELECT sum(length(l)) FROM (SELECT listagg(space(7000000 + int(id))) OVER (ORDER BY id ROWS 2 PRECEDING) AS l FROM range(5))"), "84000019")
}

func TestARunningListaggMayMakeMuch(t *testing.T) {
	const running = "SELECT length(listagg('a', space(9999)) OVER (PARTITION BY id DIV %d ORDER BY id)) AS n FROM range(%d)"
	sqltest.Want(t, frame.SQL("SELECT sum(n) FROM ("+fmt.Sprintf(running, 4, 10000)+")", frame.Workers(1)), "150010000")
	// The rows that are too large are never asked for.
	sqltest.Want(t, frame.SQL("SELECT max(n) FROM ("+fmt.Sprintf(running, 30000, 30000)+" LIMIT 150)"), "1490001")
}

// The keys go from few to many and back, so that a group has both runs and single rows, in memory and on disk.
func TestListaggKeepsTheOrderOfTheInput(t *testing.T) {
	const rows = `SELECT if(id % 4 > 0 OR id < 100000, id % 2, id % 5000) AS k,
		CASE WHEN id % 100 = 1 THEN NULL WHEN id DIV 5000 % 9 = 3 THEN '' ELSE space(90) || id END AS s FROM range(200000)`
	for _, separator := range []string{"''", "','", "', '"} {
		for _, workers := range []int{1, 3} {
			query := fmt.Sprintf(`WITH t AS (%s) SELECT every(same) FROM (
				SELECT listagg(s, %s) <=> if(count(s) > 0, array_join(collect_list(s), %[2]s), NULL) AS same FROM t GROUP BY k UNION ALL
				SELECT listagg(s, %[2]s) = array_join(collect_list(s), %[2]s) FROM t)`, rows, separator)
			sqltest.Want(t, frame.SQL(query, frame.Workers(workers)), "true")
		}
	}
}

func TestALongListaggNeedsNoDisk(t *testing.T) {
	const query = "SELECT listagg(s, '-') = array_join(collect_list(s), '-') FROM (SELECT space(2000) || id AS s FROM range(8000))"
	folder := t.TempDir()
	sqltest.Want(t, frame.SQL(query, frame.Workers(1), frame.SpillTo(folder, 6<<20)), "true")
	t.Setenv("TMPDIR", filepath.Join(folder, "absent"))
	sqltest.Want(t, frame.SQL(query, frame.Workers(1)), "true")
}
