package frame_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/internal/testenv"
	"github.com/weft/weft/udf"
)

// links writes a text n times, with the number of each in place of # and that of the next in place of $.
func links(n int, text, separator string) string {
	return strings.Join(lo.Times(n, func(i int) string {
		return strings.ReplaceAll(strings.ReplaceAll(text, "#", fmt.Sprint(i)), "$", fmt.Sprint(i+1))
	}), separator)
}

// nested writes a text within itself n times, in place of @.
func nested(n int, text, innermost string) string {
	for range n {
		innermost = strings.ReplaceAll(text, "@", innermost)
	}
	return innermost
}

// tableChain reads the last of n tables, each of which is made from the one before.
func tableChain(n int, first, next string) string {
	return fmt.Sprintf("WITH t0 AS (%s), %s SELECT * FROM t%d", first, links(n, "t$ AS ("+next+")", ", "), n)
}

// storedChain is [tableChain] for tables that statements make.
func storedChain(n int, create, first, next string) lazyFrame {
	return script(fmt.Sprintf("%s t0 AS %s ; %s FROM t%d", create, first, links(n, create+" t$ AS "+next+" ; ", ""), n))
}

type lazyFrame = func() *frame.DataFrame

// script is statements with " ; " between them. It gives the frame of the first that fails, or else of the last.
func script(statements string) lazyFrame {
	return func() (df *frame.DataFrame) {
		s, all := frame.NewSession(), strings.Split(statements, " ; ")
		for _, statement := range all[:len(all)-1] {
			df = s.SQL(statement)
			if _, err := df.Schema(); err != nil {
				return df
			}
		}
		return s.SQL(all[len(all)-1])
	}
}

func selecting(expression string) lazyFrame { return script("SELECT " + expression) }

// late leaves a long text to the one process that needs it.
func late(query func() string) lazyFrame {
	return func() *frame.DataFrame { return script(query())() }
}

type refusal struct {
	df    lazyFrame
	limit string
}

func checkRefusals(t *testing.T, cases map[string]refusal) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			if !testenv.Alone(t) {
				return
			}
			testenv.Cap(t)
			if _, err := c.df().Collect(t.Context()); err == nil || !strings.Contains(err.Error(), c.limit) || len(err.Error()) > 500 {
				t.Errorf("gives %.600v", err)
			}
		})
	}
}

func TestGrowthIsRefusedEarly(t *testing.T) {
	const one, grown = "SELECT string(id) AS a FROM range(1)", "step by step"
	checkRefusals(t, map[string]refusal{
		"folded text":       {selecting("aggregate(sequence(1, 40), 'a', (s, x) -> s || s)"), grown},
		"folded array":      {selecting("reduce(sequence(1, 40), array(1), (s, x) -> flatten(array(s, s)))"), grown},
		"appended text":     {selecting("aggregate(sequence(1, 9999), '', (s, x) -> s || space(100000))"), "268435456"},
		"small additions":   {selecting("aggregate(sequence(1, 999999), '', (s, x) -> space(1000) || s)"), "268435456"},
		"large additions":   {selecting("aggregate(sequence(1, 99), '', (s, x) -> s || space(30000000 + x))"), "268435456"},
		"separated text":    {selecting("aggregate(sequence(1, 999999), '', (s, x) -> if(s = '', 'a', concat_ws(',', s, space(500))))"), "more steps"},
		"wrapped field":     {selecting("aggregate(sequence(1, 999999), struct('' AS a), (s, x) -> struct('<' || s.a || space(1000) AS a))"), "more steps"},
		"appended list":     {selecting("aggregate(sequence(1, 999), array(1), (s, x) -> concat(s, sequence(x, 99999)))"), "16777216"},
		"list in a field":   {selecting("aggregate(sequence(1, 999), struct(array(1) AS a), (s, x) -> struct(s.a || sequence(x, 99999) AS a))"), "more steps"},
		"appended levels":   {selecting("max(length(s)) FROM (WITH RECURSIVE t(s) AS (SELECT '' UNION ALL SELECT s || space(3000000) FROM t) FROM t)"), "more steps"},
		"folded struct":     {selecting("aggregate(sequence(1, 40), struct('a' AS a), (s, x) -> struct(lpad(s.a, 3 * length(s.a)) AS a))"), grown},
		"folded variant":    {selecting("aggregate(sequence(1, 40), parse_json('1'), (s, x) -> to_variant_object(array(s, s)))"), grown},
		"repeat":            {selecting(nested(20, "repeat(@, 10)", "'a'")), grown},
		"replace":           {selecting(nested(40, "replace(@, 'a', 'aa')", "'a'")), grown},
		"array_repeat":      {selecting(nested(40, "array_repeat(@, 2)", "1")), grown},
		"by tens":           {selecting(nested(12, "array_repeat(@, 10)", "'a'")), grown},
		"aliases":           {selecting("'a' AS a0, " + links(40, "a# || a# AS a$", ", ")), grown},
		"tables":            {script(tableChain(40, one, "SELECT to_json(array(a, a)) AS a FROM t#")), grown},
		"sorted tables":     {script(tableChain(40, one, "SELECT format_string('%s%<s', a) AS a FROM t# ORDER BY a LIMIT 9")), grown},
		"lambdas":           {script(tableChain(40, one, "SELECT array_join(transform(array(1, 2), x -> a), '') AS a FROM t#")), grown},
		"function":          {script("CREATE TEMP FUNCTION f(s STRING) RETURN s || s ; SELECT " + nested(40, "f(@)", "'a'")), grown},
		"variable":          {script("DECLARE v = 'a' ; " + strings.Repeat("SET VAR v = v || v ; ", 40) + "SELECT 1"), grown},
		"variables":         {script("DECLARE v0 = array(1) ; " + links(40, "DECLARE v$ = v# || v# ; ", "") + "SELECT 1"), grown},
		"two variables":     {script("DECLARE v = 'a' ; DECLARE w = 'abc' ; " + strings.Repeat("SET VAR v = v || v ; SET VAR w = w || w ; ", 40) + "SELECT 1"), grown},
		"stored tables":     {storedChain(40, "CREATE TABLE", one, "SELECT a || a AS a FROM t#"), grown},
		"cached tables":     {storedChain(40, "CACHE TABLE", "SELECT array(1) AS a", "SELECT a || a || a AS a FROM t#"), grown},
		"inserts":           {script("CREATE TABLE t AS " + one + " ; " + strings.Repeat("INSERT OVERWRITE t SELECT a || a FROM t ; ", 40) + "FROM t"), grown},
		"by its length":     {script("DECLARE v = 'a' ; " + strings.Repeat("SET VAR v = space(2 * length(v)) ; ", 40) + "SELECT 1"), grown},
		"markers":           {script("DECLARE v = 'a' ; " + strings.Repeat("EXECUTE IMMEDIATE 'SELECT ? || ?' INTO v USING v, v ; ", 40) + "SELECT 1"), grown},
		"from a part":       {script("DECLARE v = space(20000000) ; SET VAR v = left(v, 1) ; " + strings.Repeat("SET VAR v = v || v ; ", 40) + "SELECT 1"), grown},
		"limited levels":    {script("WITH RECURSIVE t(a) AS (SELECT array(1) UNION ALL SELECT a || sequence(1, 300000) FROM t) SELECT size(a) FROM t LIMIT 100"), "more steps"},
		"fixed bound":       {script("WITH RECURSIVE t(n, s) AS (SELECT 0, '' UNION ALL SELECT n, s || space(3000000) FROM t WHERE n >= 0) SELECT max(length(s)) FROM t"), "more steps"},
		"separated rewrite": {selecting("aggregate(sequence(1, 999999), '', (s, x) -> if(s = '', 'a', upper(s || ',' || space(500))))"), "more steps"},
		"both stores": {script("DECLARE v = 'a' ; CREATE TABLE t (a STRING) ; " +
			strings.Repeat("INSERT OVERWRITE t SELECT v || v ; SET VAR v = (FROM t) ; ", 40) + "FROM t"), grown},
		"listed variable": {script("DECLARE v = 'a' ; " + strings.Repeat("SET VAR v = (SELECT listagg(v) FROM range(2)) ; ", 40) + "SELECT 1"), grown},
		"exploded":        {script(tableChain(40, "SELECT array(1) AS a", "SELECT collect_list(x) AS a FROM (SELECT explode(a) AS x FROM t#), range(2)")), grown},
		"listagg":         {script(tableChain(40, one, "SELECT listagg(a) AS a FROM t#, range(2)")), grown},
		"collect_list":    {script(tableChain(40, one, "SELECT collect_list(a) AS a FROM t#, range(2) GROUP BY id < 9")), grown},
		"windows":         {script(tableChain(40, one, "SELECT listagg(a) OVER () AS a FROM t#, range(2) LIMIT 1")), grown},
		"rewritten text":  {selecting("aggregate(sequence(1, 999999), '', (s, x) -> upper(s || repeat('a', 1000)))"), "more steps"},
		"measured list":   {selecting("aggregate(sequence(1, 999999), array(0), (s, x) -> if(x % 2 = 0, s, s || array_repeat(size(s), 100)))"), "more steps"},
		"counted list":    {selecting("aggregate(sequence(1, 999999), struct(0 AS n, array(1) AS a), (s, x) -> struct(s.n + 1 AS n, s.a || sequence(1, 99) AS a))"), "more steps"},
		"counted levels":  {selecting("max(length(s)) FROM (WITH RECURSIVE t(n, s) AS (SELECT 0, '' UNION ALL SELECT n + 1, s || space(3000000) FROM t WHERE n < 99) FROM t) LIMIT 5"), "more steps"},
		"appended arrays": {selecting("max(size(a)) FROM (WITH RECURSIVE t(a) AS (SELECT array(1) UNION ALL SELECT a || sequence(1, 300000) FROM t) FROM t)"), "more steps"},
		"recursion":       {script("WITH RECURSIVE t(s) AS (SELECT 'a' UNION ALL SELECT s || s FROM t) SELECT max(length(s)) FROM t"), grown},
	})
}

func TestWhatIsNoChainMayBeLarge(t *testing.T) {
	sqltest.Want(t, frame.SQL("SELECT length(aggregate(sequence(1, 23), 'a', (s, x) -> s || s))"), "8388608")
	sqltest.Want(t, frame.SQL("SELECT length(repeat(repeat(repeat('a', 5000), 64), 64))"), "20480000")
	sqltest.Want(t, frame.SQL("SELECT length(replace(repeat(repeat(repeat('ab', 5000), 40), 30), 'a', 'aa'))"), "18000000")
	sqltest.Want(t, frame.SQL("SELECT length(aggregate(sequence(0, 14), '', (s, i) -> s || space(if(i = 0, 5000, 1800000))))"), "25205000")
	sqltest.Want(t, frame.SQL("SELECT length(aggregate(sequence(1, 900), '', (s, i) -> if(i > 9, s, s || space(100000))))"), "900000")
	sqltest.Want(t, frame.SQL("SELECT length(aggregate(sequence(1, 30000), '', (s, i) -> if(i > 200, s, s || space(10000))))"), "2000000")
	sqltest.Want(t, frame.SQL("SELECT length(aggregate(sequence(1, 30000), '', (s, i) -> if(i > 200, s, s || space(200000))))"), "40000000")
	sqltest.Want(t, script("DECLARE v = 'a' ; "+strings.Repeat("SET VAR v = v || v ; ", 23)+"SET VAR v = space(10000000) ; SET VAR v = '' ; "+
		"SET VAR v = space(10000000) ; SET VAR v = v || v ; SELECT length(v)")(), "20000000")
	sqltest.Want(t, frame.SQL("SELECT array_max(transform(sequence(1, 600000), x -> length(space(if(x % 200000 = 1, 40000000 + x, 1)))))"), "40400001")
	sqltest.Want(t, frame.SQL("SELECT max(length(repeat(space(shiftleft(1, int(id))), 2))) FROM range(25)"), "33554432")
	sqltest.Want(t, frame.SQL("SELECT "+links(10, "length(s || s || #)", " + ")+" FROM (SELECT space(9000000 + id) AS s FROM range(1))"), "180000010")
}

// Each starts at a rate that would pass the limit.
func TestAFoldThatStopsGrowingHasItsAnswer(t *testing.T) {
	if testing.Short() {
		t.Skip("it copies gigabytes on one goroutine")
	}
	const longer = "concat_ws('', s, space(10000))"
	for _, step := range []string{
		"if(x > 300, s, " + longer + ")",
		"if(octet_length(s) >= 3000000, s, " + longer + ")",
		"if(x <= 299 OR x = 30000, " + longer + ", s)",
		"if(x % 300 = 1, space(10000), " + longer + ")",
		"if(octet_length(s) = 3000000, s, " + longer + ")",
		"concat_ws('', s, space(least(10000, 3000000 - octet_length(s))))",
		"if(endswith(s, '.'), s, s || lpad(if(x = 300, '.', ''), 10000))",
	} {
		sqltest.Want(t, frame.SQL("SELECT length(aggregate(sequence(1, 30000), '', (s, x) -> "+step+"))"), "3000000")
	}
	sqltest.Want(t, frame.SQL(`SELECT size(aggregate(sequence(1, 3000), array(''),
		(s, x) -> if(exists(s, kept -> startswith(kept, x % 100 || ' ')), s, s || array(x % 100 || space(100000)))))`), "101")
	sqltest.Want(t, frame.SQL(`SELECT length(aggregate(sequence(1, 30000), struct(0 AS n, '' AS a),
		(s, x) -> if(s.n = 300, s, struct(s.n + 1 AS n, s.a || space(10000) AS a))).a)`), "3000000")

	sqltest.Want(t, frame.SQL(`SELECT length(aggregate(sequence(1, 30000), struct(3000000 AS room, '' AS a),
		(s, x) -> struct(greatest(s.room - 10000, 0) AS room, s.a || left(space(10000), s.room) AS a)).a)`), "3000000")
	sqltest.Want(t, frame.SQL(`SELECT size(aggregate(sequence(1, 3000), array(''),
		(s, x) -> aggregate(array(x), s, (t, y) -> array_append(if(size(t) = 30, slice(t, 2, 29), t), space(100000)))))`), "30")

	sqltest.Want(t, frame.SQL("SELECT length(aggregate(sequence(1, 3000), '', (s, x) -> if(x % 20 = 0, right(s, 50000), s) || space(100000)))"), "150000")

	var longest atomic.Int64
	pad := udf.Func2("pad", func(s string, x int32) string {
		longest.Store(max(longest.Load(), int64(len(s))))
		if x > 300 {
			return s[:0]
		}
		return s + strings.Repeat(" ", 10000)
	})
	sqltest.Want(t, frame.SQL("SELECT length(aggregate(sequence(1, 30000), '', (s, x) -> pad(s, x)))", frame.Functions(pad)), "0")
	if longest.Load() != 3_000_000 {
		t.Errorf("a user's function was passed a state of %d bytes", longest.Load())
	}
}

func TestAggregatesSideBySideAreNoChain(t *testing.T) {
	sizes := lo.Map([]int{500, 2000, 8000, 32000, 128000, 2000000}, func(rows, _ int) string {
		return fmt.Sprintf("SELECT listagg(x) AS a FROM (SELECT explode(array('abcde', 'fghij')) AS x FROM range(%d))", rows)
	})
	sqltest.Want(t, frame.SQL("SELECT max(length(a)) FROM ("+strings.Join(sizes, " UNION ALL ")+")"), "20000000")
}

func TestARollUpIsNoChain(t *testing.T) {
	const first, next = "SELECT id AS k, space(5000) || id % 10 AS a FROM range(4096)", "SELECT k DIV 4 AS k, listagg(a) AS a FROM t# GROUP BY 1"
	for _, top := range []lazyFrame{script(tableChain(6, first, next)), storedChain(6, "CREATE TABLE", first, next)} {
		sqltest.Want(t, frame.SQL("SELECT length(a) FROM top", frame.View("top", top())), "20484096")
	}
}

func TestARecursionThatEndsInTimeMayGrow(t *testing.T) {
	for _, test := range []string{"n < 12", "n + 1 <= 12 AND n >= 0", "12 <> n", "24 - 2 * n > 0", "octet_length(s) < 3.5e7"} {
		query := "WITH RECURSIVE t(n, s) AS (SELECT 0, '' UNION ALL SELECT n + 1, s || space(3000000) FROM t WHERE " + test + ") SELECT max(octet_length(s)) FROM t"
		sqltest.Want(t, frame.SQL(query), "36000000")
	}
	sqltest.Want(t, frame.SQL("WITH RECURSIVE t(s) AS (SELECT '' UNION ALL SELECT s || space(3000000) FROM t) SELECT max(length(s)) FROM (FROM t LIMIT 13)"), "36000000")
}

// Its levels are on disk until the short-lived rows end.
func TestARecursionDoesNotGrowByComingBackToMemory(t *testing.T) {
	const query = `WITH RECURSIVE t(n, last, a) AS (
		SELECT 0, if(id = 0, 19, 15), sequence(int(id), 1100000) FROM range(4) UNION ALL SELECT n + 1, last, a FROM t WHERE n < last)
		SELECT count(*), max(size(a)) FROM t`
	sqltest.Want(t, frame.SQL(query, frame.MemoryLimit(64<<20)), "68, 1100001")
}

func TestAStoredValueGrowsOnlyFromThoseThatItReads(t *testing.T) {
	grown := "DECLARE v = 'a' ; " + strings.Repeat("SET VAR v = v || v ; ", 23)
	for _, statements := range []string{
		grown + "DECLARE w = repeat('a', 20000000)",
		grown + "DECLARE w = space(10000000) ; SET VAR w = w || w",
		grown + "SET VAR v = space(20000000) ; DECLARE w = v",
		"DECLARE w = space(5000) ; " + strings.Repeat("SET VAR w = w || space(length(w) DIV 16) ; ", 135) + "SET VAR w = rpad(w, 20000000)",
		grown + "DECLARE n = length(v) ; DECLARE w = space(n + 1611392) ; SET VAR w = w || w",
		grown + "CREATE TABLE t AS SELECT length(v) AS n ; DECLARE w = space(10000000) ; SET VAR w = (SELECT w || w FROM t)",
		grown + "CREATE TABLE t AS SELECT v AS a ; INSERT OVERWRITE t SELECT space(10000000) ; DECLARE w = '' ; SET VAR w = (SELECT a || a FROM t)",
		"DECLARE w = '' ; " + links(7, "SET VAR w = space(int(20 * pow(10, #))) ; ", "") + "SELECT 1",
		"DECLARE n = 2 ; DECLARE w = '' ; " + strings.Repeat("SET VAR n = n * 10 ; SET VAR w = space(n) ; ", 7) + "SELECT 1",
	} {
		sqltest.Want(t, script(statements+" ; SELECT length(w)")(), "20000000")
	}
}

func TestLargeValuesAreRefusedBeforeTheyAreMade(t *testing.T) {
	const bytes, elements, shared = "268435456", "16777216", "transform(sequence(1, 1000), x -> s)"
	wide := func(e string) lazyFrame {
		return selecting(e + " FROM (SELECT space(1000000 + id) AS s, sequence(id, 1000000) AS a FROM range(1))")
	}
	checkRefusals(t, map[string]refusal{
		"repeat":            {selecting("repeat('abcd', 2000000000)"), bytes},
		"sequence":          {selecting("sequence(1, 20000000000)"), elements},
		"array_repeat":      {selecting("array_repeat(sequence(1, 1000), 1000000)"), elements},
		"repeated text":     {selecting("array_repeat(named_struct('a', array(space(100000))), 100000)"), bytes},
		"lambda of text":    {selecting("transform(sequence(1, 100000), x -> space(100000))"), "1073741824"},
		"lambda of arrays":  {selecting("transform(sequence(1, 100000), x -> sequence(1, 10000))"), "67108864"},
		"lambda of lambdas": {selecting("transform(sequence(1, 10000), x -> transform(sequence(1, 10000), y -> x + y))"), "67108864"},
		"format_string":     {selecting("format_string(repeat('%1$s', 10000), space(100000))"), bytes},
		"hex":               {selecting("hex(space(150000000))"), bytes},
		"listagg":           {selecting("listagg('a', space(1000000)) FROM range(3000)"), bytes},
		"split":             {selecting("split(space(20000000), ' ')"), elements},
		"str_to_map":        {selecting("str_to_map(repeat(',', 20000000))"), elements},
		"array":             {wide("array(" + strings.Repeat("a, ", 100) + "a)"), "67108864"},
		"concat":            {wide("concat(" + strings.Repeat("a, ", 100) + "a)"), elements},
		"many lambdas":      {wide(links(300, "transform(a, x -> x + #)", ", ")), "together make"},
		"many arguments":    {wide("concat(" + strings.Repeat("s, ", 300) + "s)"), bytes},
		"deep schema":       {selecting("from_json('1', repeat('array<', 100000))"), "256 deep"},
		"wide schema":       {selecting("from_json('1', repeat('a int,', 2000000))"), "200000 fields"},
		"few large":         {wide("transform(a, x -> repeat('a', if(x % 20000 = 1, 100000000 + int(x), 1)))"), "1073741824"},
		"to_json":           {wide("to_json(" + shared + ")"), bytes},
		"escapes":           {selecting("to_json(array(repeat(chr(1), 50000000)))"), bytes},
		"shared escapes":    {selecting("to_json(transform(sequence(1, 1000), x -> struct(s))) FROM (SELECT repeat(chr(1), 50000 + int(id)) AS s FROM range(1))"), bytes},
		"to_csv":            {wide("to_csv(struct(" + shared + "))"), bytes},
		"to_variant_object": {wide("to_variant_object(" + shared + ")"), bytes},
		"cast":              {wide("string(" + shared + ")"), bytes},
		"regexp":            {selecting("'a' RLIKE repeat('(a|b)*', 1000000)"), "262144"},
		"branches":          {selecting("space(20000000) RLIKE repeat(' ?', 900) || '[xy]'"), "1 GiB"},
		"backtracking":      {selecting(`repeat('a', 80) || '!' RLIKE '^(a|aa|(?=a)a)+\\1$'`), "backtracks too much"},
		"stuck in a text":   {selecting(`'b ' || repeat('a', 50000) || '!' RLIKE '(a+)+\\1$'`), "backtracks too much"},
		"slow everywhere":   {selecting(`repeat('ab ', 100000) RLIKE '(?=.*foo)(?=.*bar)'`), "backtracks too much"},
		"time pattern":      {selecting("date_format(now(), repeat('MMMM ', 2000000))"), "262144"},
	})
}

func TestLargeQueriesAreRefusedEarly(t *testing.T) {
	const one, steps, deep = "SELECT 1 AS a", "400000 steps", 200_000
	const twice = "SELECT * FROM t# UNION ALL SELECT * FROM t#"
	wide := func() string { return "SELECT " + list(3000, "1 AS c%d") }
	joins := func(n int, join string) lazyFrame {
		return late(func() string { return "SELECT 1 FROM range(1) t0" + links(n, join, "") })
	}
	doubled := func(n int, step func(df *frame.DataFrame) *frame.DataFrame) lazyFrame {
		return func() *frame.DataFrame {
			return lo.Reduce(lo.Range(n), func(df *frame.DataFrame, _, _ int) *frame.DataFrame { return step(df) }, frame.SQL(one))
		}
	}
	checkRefusals(t, map[string]refusal{
		"brackets":       {selecting(strings.Repeat("(", deep) + "1" + strings.Repeat(")", deep)), "1000 deep"},
		"negation":       {selecting(strings.Repeat("NOT ", deep) + "true"), "1000 deep"},
		"tokens":         {late(func() string { return "SELECT 1" + strings.Repeat(",1", 3_000_000) }), "4000000 tokens"},
		"columns":        {late(func() string { return "SELECT 1" + strings.Repeat(",1", 250_000) }), "200000 columns"},
		"joins":          {joins(19_000, " JOIN range(1) t$ ON t$.id = t#.id"), steps},
		"wide joins":     {joins(2000, ", (SELECT "+list(10, "1 AS c%d")+")"), steps},
		"joins by verbs": {doubled(19_000, func(df *frame.DataFrame) *frame.DataFrame { return df.CrossJoin(frame.SQL(one)) }), steps},
		"pivot": {late(func() string {
			return "FROM range(3) PIVOT (" + list(1000, "sum(id + %d)") + " FOR id IN (" + list(1000, "%d") + "))"
		}), "200000 columns"},
		"unpivot": {late(func() string {
			return "FROM (SELECT " + list(10_000, "1 AS c%d") + ") UNPIVOT (v FOR k IN (" + list(5000, "c%d") + "))"
		}), steps},
		"cube": {late(func() string {
			return "SELECT " + list(2000, "sum(id + %d)") + " FROM range(3) GROUP BY CUBE (" + list(12, "id + %d") + ")"
		}), steps},
		"wide tables":     {late(func() string { return tableChain(5000, wide(), "SELECT DISTINCT * FROM t# LIMIT 5") }), steps},
		"widening tables": {late(func() string { return tableChain(5000, one, "SELECT t#.*, 1 AS d# FROM t# JOIN range(1) r ON true") }), steps},
		"wide pipe":       {late(func() string { return wide() + strings.Repeat(" |> SET c0 = c1", 5000) }), steps},
		"wide unions": {late(func() string {
			return "CREATE TEMP VIEW t AS " + wide() + " ; " + links(5000, "SELECT * FROM t", " UNION ALL ")
		}), steps},
		"wide verbs": {func() *frame.DataFrame {
			return lo.Reduce(lo.Range(10_000), func(df *frame.DataFrame, _, _ int) *frame.DataFrame { return df.Limit(5) }, frame.SQL(wide()))
		}, steps},
		"deep type":       {script(tableChain(40, one, "SELECT "+nested(30, "array(@)", "a")+" AS a FROM t#")), "1000 deep"},
		"wide type":       {script(tableChain(40, one, "SELECT struct(a AS x, a AS y) AS a FROM t#")), "200000 fields"},
		"stars":           {script(tableChain(40, one, "SELECT *, * FROM t#")), "200000 columns"},
		"unions":          {script(tableChain(30, one, twice)), "16777216 times"},
		"squares":         {script(tableChain(30, "SELECT id AS a FROM range(2)", "SELECT x.a FROM t# x, t# y")), "16777216 times"},
		"filtered unions": {script(tableChain(60, one, "SELECT a FROM t# UNION ALL SELECT a + 1 FROM t# WHERE a > 0")), "16777216 times"},
		"filtered rows":   {script(tableChain(30, "SELECT id, space(300) AS a FROM range(1000)", twice+" WHERE id % 3 > 0")), "16777216 times"},
		"unknown source":  {script(tableChain(40, "SELECT explode(sequence(1, 50)) AS a", twice+" WHERE a > 0")), "16777216 times"},
		"joined squares":  {script(tableChain(30, "SELECT id AS a FROM range(2)", "SELECT x.a FROM t# x JOIN t# y ON x.a % 1 = y.a % 1")), "16777216 times"},
		"correlated":      {selecting("(" + tableChain(40, "SELECT o.id", twice) + ") FROM range(1) o"), steps},
		"views":           {script("CREATE TEMP VIEW t0 AS " + one + " ; " + links(40, "CREATE TEMP VIEW t$ AS "+twice+" ; ", "") + "FROM t40"), steps},
		"frames":          {doubled(40, func(df *frame.DataFrame) *frame.DataFrame { return df.Union(df) }), steps},
		"functions": {script("CREATE TEMP FUNCTION f0(x INT) RETURN x ; " +
			links(40, "CREATE TEMP FUNCTION f$(x INT) RETURN f#(x) + f#(x + 1) ; ", "") + "SELECT f40(1)"), steps},
	})
}

func TestChainsOfTablesThatStopGrowingHaveTheirAnswers(t *testing.T) {
	count := func(query string) *frame.DataFrame { return frame.SQL("SELECT count(a) FROM (" + query + ")") }
	sqltest.Want(t, count(tableChain(60, "SELECT 0 AS a", "SELECT a FROM t# UNION ALL SELECT a + 1 FROM t# WHERE a < 4")), "523686")
	sqltest.Want(t, count(tableChain(12, "SELECT x.id + y.id AS a FROM range(2000) x, range(2000) y", "SELECT a FROM t# WHERE a % 2 = 0 UNION ALL SELECT a FROM t# WHERE a % 2 = 1")), "4000000")
	sqltest.Want(t, count(tableChain(23, "SELECT 1 AS a", "SELECT a FROM t# UNION ALL SELECT a + 1 FROM t# WHERE a > 0")), "8388608")
	early := tableChain(40, "SELECT 0 AS n, id, space(2000) || id AS a FROM range(1000)",
		"SELECT n + 1 AS n, id, a FROM t# WHERE n < 5 OR id = 0 UNION ALL SELECT n + 1, id, a FROM t# WHERE n < 5 AND id > 0")
	sqltest.Want(t, frame.SQL("SELECT count(*), max(length(a)) FROM ("+early+")"), "1, 2001")
}

// Its parts repeat enough to be sketched, and then it is analysed again.
func TestALargeQueryOfRepeatedViewsHasItsAnswer(t *testing.T) {
	views := links(11, "CREATE TEMP VIEW t$ AS SELECT a FROM t# UNION ALL SELECT a + 1 FROM t# ; ", "")
	sqltest.Want(t, script("CREATE TEMP VIEW t0 AS SELECT 0 AS a ; "+views+"SELECT count(*), sum(a) FROM t11")(), "2048, 11264")
}

func TestSmallTextsThatClaimMuchAreRefused(t *testing.T) {
	read := func(name string, data func() string) lazyFrame {
		return func() *frame.DataFrame { return frame.Read(name, text(data())) }
	}
	endless := func(start, filler string) func() string {
		return func() string {
			w := lo.Must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1)))
			return string(w.EncodeAll([]byte(start), nil)) + strings.Repeat(string(w.EncodeAll(bytes.Repeat([]byte(filler), 1<<20), nil)), 2000)
		}
	}
	const xzHeader = "\xfd7zXZ\x00\x00\x04\xe6\xd6\xb4\x46"
	const xzNoChecks, xzVastBlock = "\xfd7zXZ\x00\x00\x00\xff\x12\xd9\x41", "\x02\x00\x21\x01\x28\x00\x00\x00\xe6\xa0\x11\xb3\x01\x00\x00a\x00"
	const xzSmallBlock = "\x02\x00\x21\x01\x16\x00\x00\x00\x74\x2f\xe5\xa3\x01\x00\x01a\n\x00\x00\x00"
	xzStream := func() string {
		var out bytes.Buffer
		lo.Must0(frame.SQL("FROM range(1000)").WriteCSV(t.Context(), "", frame.Output(&out), frame.Compression("xz")))
		return out.String()
	}
	checkRefusals(t, map[string]refusal{
		"deep JSON":       {read("t.jsonl", func() string { return `{"a":` + strings.Repeat("[", 200_000) }), "500 levels"},
		"deep variant":    {selecting("parse_json(repeat('[', 200000))"), "500 levels"},
		"wide CSV":        {read("t.csv", func() string { return list(100_001, "c%d") }), "100000 columns"},
		"endless CSV":     {read("t.csv.zst", endless("a,b\n1,\"", "a")), "128 MiB"},
		"endless commas":  {read("t.csv.zst", endless("a,b\n1,2\n", ",")), "128 MiB"},
		"endless JSON":    {read("t.jsonl.zst", endless(`{"a":"`, "a")), "128 MiB"},
		"wide JSON":       {read("t.jsonl", func() string { return "{" + list(1_000_000, `"c%d":1`) + "}" }), "100000 columns"},
		"zstd window":     {read("t.csv.zst", func() string { return "\x28\xb5\x2f\xfd\x00\xa0\x09\x00\x00a" }), "window"},
		"xz window":       {read("t.csv.xz", func() string { return xzHeader + xzVastBlock }), "window"},
		"later xz block":  {read("t.csv.xz", func() string { return xzNoChecks + xzSmallBlock + xzVastBlock }), "window"},
		"later xz stream": {read("t.csv.xz", func() string { return xzStream() + "\x00\x00\x00\x00" + xzHeader + xzVastBlock }), "window"},
	})
}

func TestAJSONFileMayStartWithALongRecord(t *testing.T) {
	for _, start := range []string{`{"a":[`, "{\n\"a\":[\n"} {
		data := start + strings.Repeat("1,", 2_500_000) + "1]}\n" + `{"a":[7]}` + strings.Repeat(" ", 4<<20)
		sqltest.Want(t, frame.NewSession(frame.View("t", frame.Read("t.json", text(data)))).SQL("SELECT sum(size(a)) FROM t"), "2500002")
	}
}

func TestAZstdFileMayHaveALongWindow(t *testing.T) {
	const window512MiB = "\x28\xb5\x2f\xfd\x00\x98"
	sqltest.Want(t, frame.Read("t.csv.zst", text(window512MiB+"\x21\x00\x00a\n7\n")), "7")
}
