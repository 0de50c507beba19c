package sqltest_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/parallel"
)

// readers are the functions that parse their arguments, each with two that it accepts.
var readers = [][3]string{
	{"try_cast(a AS date), try_cast(a AS timestamp), try_cast(b AS timestamp_ntz)", "2024-02-29 01:02:03.456 +05:30", "1999-1-1T1:1"},
	{"try_cast(a AS decimal(38, 9)), try_cast(a AS double), try_cast(b AS bigint), try_cast(b AS boolean)", "-1.5e10", " 42 "},
	{"try_cast(a AS interval day to second), try_cast(b AS interval year to month)", "INTERVAL '1 02:03:04.5' DAY TO SECOND", "-1-11"},
	{"to_timestamp(a, b)", "Mon 3 Feb 2020 1:05 PM Z", "EEE d MMM yyyy[ h:mm a] XXX"},
	{"date_format(timestamp'2020-02-03 04:05:06', b), from_utc_timestamp(timestamp'2020-02-03', a)", "GMT+1", "G yy-DDD'T'HH.SSS zzz QQ"},
	{"regexp_replace(a, b, a), split(a, b), regexp_extract_all(a, b, 0)", "a$1b 12", `(?i)(\p{Alpha}+)\s*[^\d\Q]\E]{1,2}$`},
	{"a LIKE b, a ILIKE b", "é%x", `_\%%`},
	{"format_string(a, b, 1, 2.5D)", "%-5s %2$05d %3$,.2f %%", "x"},
	{"format_number(1234.5, b)", "", "#,##0.0#;(#)"},
	{"get_json_object(a, b), from_json(a, 'a array<struct<b:double>>')", `{"a":[{"b":1e2},null]}`, "$.a[*]['b']"},
	{"to_json(variant_get(parse_json(a), b))", `{"a":[1.50,"\u00e9"]}`, "$.a[1]"},
	{"parse_url(a, 'QUERY', b), parse_url(a, 'HOST'), url_decode(b)", "s://u@h:1/p?k=v#f", "k%41"},
	{"unhex(a), conv(a, 16, -10), unbase64(b)", "fF0", "YQ=="},
}

// FuzzTextFunctions requires an answer or an error of a known kind, whatever the text.
func FuzzTextFunctions(f *testing.F) {
	for i, r := range readers {
		f.Add(uint8(i), r[1], r[2])
	}
	session := frame.NewSession(frame.Workers(1))
	f.Fuzz(func(t *testing.T, i uint8, a, b string) {
		query := "SELECT " + readers[int(i)%len(readers)][0] + " FROM (SELECT ? AS a, ? AS b)"
		_, err := sqltest.Collect(t.Context(), session.SQL(query, a, b))
		if panicked, ok := errors.AsType[*parallel.PanicError](err); ok {
			t.Fatalf("%s: %v\n%s", query, err, panicked.Stack)
		}
		if err != nil && (err.Error()[len("weft: ")] != '[' || strings.Contains(err.Error(), "runtime error") || strings.Contains(err.Error(), "UNRESOLVED_ROUTINE")) {
			t.Fatalf("%s: %v", query, err)
		}
	})
}

// FuzzScripts takes what the parser accepts on through analysis, planning and a run. Its session may name no files.
func FuzzScripts(f *testing.F) {
	for _, script := range []string{
		"WITH RECURSIVE r(n) MAX RECURSION LEVEL 5 AS (SELECT 1 UNION SELECT n + 1 FROM r WHERE n < 3) SELECT n FROM r QUALIFY rank() OVER w = 1 WINDOW w AS (ORDER BY n)",
		"FROM IDENTIFIER('t') |> SET a = a + 1 |> EXTEND a * 2 AS c |> DROP b |> RENAME c AS d |> AGGREGATE sum(a) GROUP BY d |> ORDER BY 1 |> LIMIT 2",
		"FROM t PIVOT (sum(a) FOR b IN ('x' p, 'y' q)) UNPIVOT INCLUDE NULLS (v FOR n IN (p, q))",
		"CREATE TEMP FUNCTION f(x INT DEFAULT 1) RETURNS TABLE (y INT) RETURN SELECT x + a FROM t; FROM t, LATERAL f(x => a)",
		"CREATE TEMP FUNCTION g(x INT) RETURN (SELECT max(a) FROM t WHERE a < x); SELECT g(a), * EXCEPT (b) FROM t",
		"CREATE TABLE u (a INT NOT NULL, b STRING); INSERT INTO u (b, a) VALUES ('x', 1); ALTER TABLE u ADD COLUMNS (c DATE); FROM u",
		"DECLARE v INT DEFAULT 1; SET VAR v = (SELECT max(a) FROM t); EXECUTE IMMEDIATE 'SELECT :n + v' USING (1 AS n)",
		"SET TIME ZONE 'Asia/Kathmandu'; SELECT TIMESTAMP '2024-03-10 02:30' + INTERVAL '1 2' DAY TO HOUR, TIME '1:02:03.5', window(now(), '1 hour') FROM t",
		`SELECT parse_json('{"a":[1]}'):a[0]::int, listagg(DISTINCT b, ',') WITHIN GROUP (ORDER BY b) FROM t GROUP BY ROLLUP (a)`,
		"SELECT a, sum(a) FILTER (WHERE b LIKE ANY ('x%')) OVER (ORDER BY a RANGE 1 PRECEDING) FROM t x WHERE a IN (FROM t |> SELECT a) OR EXISTS (SELECT 1 FROM t WHERE a > x.a)",
	} {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		s := frame.NewSession(frame.Workers(1), frame.MemoryLimit(64<<20))
		for statement := range strings.SplitSeq("SET weft.verify = true; CREATE TEMP VIEW t AS VALUES (1, 'x'), (2, NULL) v(a, b); "+script, ";") {
			err := s.Exec(ctx, statement)
			if panicked, ok := errors.AsType[*parallel.PanicError](err); ok {
				t.Fatalf("%s: %v\n%s", statement, err, panicked.Stack)
			}
			if err != nil && strings.Contains(err.Error(), "[INTERNAL_ERROR]") {
				t.Fatalf("%s: %v", statement, err)
			}
		}
	})
}
