package exec_test

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/udf"
)

// truth is a three-valued result, ordered so that AND is min and OR is max.
type truth int

const (
	no truth = iota
	unknown
	yes
)

func (t truth) String() string { return [...]string{"false", "NULL", "true"}[t] }

func relate(x, y key, signs ...int) truth {
	if !x.Valid || !y.Valid {
		return unknown
	}
	return lo.Ternary(slices.Contains(signs, cmp.Compare(x.V, y.V)), yes, no)
}

func same(x, y key) truth { return lo.Ternary(!x.Valid && !y.Valid || relate(x, y, 0) == yes, yes, no) }

func plus(k key, n int) key { return key{V: k.V + n, Valid: k.Valid} }

var zero = key{Valid: true}

type joinCondition struct {
	sql  string
	test func(l, r record) truth
}

var joinConditions = []joinCondition{
	{"l.a = r.a", func(l, r record) truth { return relate(l.A, r.A, 0) }},
	{"r.b <=> l.a", func(l, r record) truth { return same(l.A, r.B) }},
	{"l.a = r.a AND l.b = r.b", func(l, r record) truth { return min(relate(l.A, r.A, 0), relate(l.B, r.B, 0)) }},
	{"l.a <=> r.a AND l.c = r.c + 1", func(l, r record) truth { return min(same(l.A, r.A), relate(l.C, plus(r.C, 1), 0)) }},
	{"l.a = r.a AND l.c < r.c", func(l, r record) truth { return min(relate(l.A, r.A, 0), relate(l.C, r.C, -1)) }},
	{"l.c > 0 AND r.c > 0 AND l.b = r.b", func(l, r record) truth { return min(relate(l.C, zero, 1), relate(r.C, zero, 1), relate(l.B, r.B, 0)) }},
	{"l.a BETWEEN r.a AND r.b", func(l, r record) truth { return min(relate(l.A, r.A, 0, 1), relate(l.A, r.B, 0, -1)) }},
	{"r.a > l.a AND r.a < l.b", func(l, r record) truth { return min(relate(r.A, l.A, 1), relate(r.A, l.B, -1)) }},
	{"l.a < r.b AND l.b <= r.a AND l.c <> r.c", func(l, r record) truth {
		return min(relate(l.A, r.B, -1), relate(l.B, r.A, -1, 0), relate(l.C, r.C, -1, 1))
	}},
	{"l.c BETWEEN r.c - 1 AND r.c + 2", func(l, r record) truth {
		return min(relate(l.C, plus(r.C, -1), 0, 1), relate(l.C, plus(r.C, 2), 0, -1))
	}},
	{"l.a > r.a", func(l, r record) truth { return relate(l.A, r.A, 1) }},
	{"(l.a = r.a OR l.c = r.c)", func(l, r record) truth { return max(relate(l.A, r.A, 0), relate(l.C, r.C, 0)) }},
	{"l.a IN (r.a, r.b)", func(l, r record) truth { return max(relate(l.A, r.A, 0), relate(l.A, r.B, 0)) }},
	{"(l.a <=> r.b OR l.b = r.a AND l.c < r.c OR l.c = r.c + 1)", func(l, r record) truth {
		return max(same(l.A, r.B), min(relate(l.B, r.A, 0), relate(l.C, r.C, -1)), relate(l.C, plus(r.C, 1), 0))
	}},
	{"l.id % 2 = r.id % 2 AND (l.a = r.a OR l.b = r.b)", func(l, r record) truth {
		return min(sameParity(l, r), max(relate(l.A, r.A, 0), relate(l.B, r.B, 0)))
	}},
	{"l.id % 2 = r.id % 2 AND l.a BETWEEN r.a AND r.b", func(l, r record) truth {
		return min(sameParity(l, r), relate(l.A, r.A, 0, 1), relate(l.A, r.B, 0, -1))
	}},
	{"l.a <=> r.a AND l.c > r.c + 1", func(l, r record) truth { return min(same(l.A, r.A), relate(l.C, plus(r.C, 1), 1)) }},
	{"l.a >= r.a AND (r.b IS NULL OR l.a < r.b)", func(l, r record) truth {
		return min(relate(l.A, r.A, 0, 1), max(same(r.B, key{}), relate(l.A, r.B, -1)))
	}},
	{"(l.c = 0 OR l.a = r.a OR l.c BETWEEN r.c AND r.c + 1 AND l.b <> r.b)", func(l, r record) truth {
		return max(relate(l.C, zero, 0), relate(l.A, r.A, 0), min(within(l.C, r.C, 0, 1), relate(l.B, r.B, -1, 1)))
	}},
	{"(r.a IS NULL AND l.b IS NULL OR l.a = r.a) AND l.c <> r.c", func(l, r record) truth {
		return min(max(min(same(r.A, key{}), same(l.B, key{})), relate(l.A, r.A, 0)), relate(l.C, r.C, -1, 1))
	}},
	{"(r.c = 0 OR l.c = ten_over(r.c) OR ten_over(l.id + 1) = r.id)", func(l, r record) truth {
		quotient := key{V: 10 / cmp.Or(r.C.V, 1), Valid: r.C.Valid}
		return max(relate(r.C, zero, 0), relate(l.C, quotient, 0), lo.Ternary(10/(l.ID+1) == r.ID, yes, no))
	}},
	{"NOT (l.a < r.a OR l.b > r.b)", func(l, r record) truth { return min(relate(l.A, r.A, 0, 1), relate(l.B, r.B, 0, -1)) }},
	{"l.a < r.a AND l.b >= r.b AND l.c BETWEEN r.c AND r.c + 3", func(l, r record) truth {
		return min(relate(l.A, r.A, -1), relate(l.B, r.B, 0, 1), within(l.C, r.C, 0, 3))
	}},
	{"greatest(l.a, r.a) < least(l.b, r.b)", func(l, r record) truth { return relate(extreme(1, l.A, r.A), extreme(-1, l.B, r.B), -1) }},
	{"l.id % 2 = r.id % 2 AND least(r.b, l.b, r.a) >= l.a", func(l, r record) truth {
		return min(sameParity(l, r), relate(extreme(-1, r.B, l.B, r.A), l.A, 0, 1))
	}},
	{"array_contains(array(r.b, r.a), l.a)", func(l, r record) truth { return max(relate(l.A, r.A, 0), relate(l.A, r.B, 0)) }},
	{"array_contains(array(l.a, l.b, l.a), r.a)", func(l, r record) truth { return max(relate(l.A, r.A, 0), relate(l.B, r.A, 0)) }},
	{"l.id % 2 = r.id % 2 AND array_contains(if(r.c > 0, array(r.c, r.id), NULL), l.c) AND l.a < r.a", func(l, r record) truth {
		return min(sameParity(l, r), relate(r.C, zero, 1), max(relate(l.C, r.C, 0), relate(l.C, key{V: r.ID, Valid: true}, 0)), relate(l.A, r.A, -1))
	}},
	{"abs(l.c - r.c) < 2.5", func(l, r record) truth { return within(l.C, r.C, -2, 2) }},
	{"l.a = r.a AND 2 = r.c - l.c", func(l, r record) truth { return min(relate(l.A, r.A, 0), within(r.C, l.C, 2, 2)) }},
	{"l.c / 2 - r.c / 2 BETWEEN -0.5 AND 1", func(l, r record) truth { return within(l.C, r.C, -1, 2) }},
}

// extreme is greatest for a sign of 1, and least for -1.
func extreme(sign int, keys ...key) key {
	return lo.MaxBy(keys, func(k, best key) bool { return !best.Valid || relate(k, best, sign) == yes })
}

func within(x, y key, least, most int) truth {
	return min(relate(x, plus(y, least), 0, 1), relate(x, plus(y, most), 0, -1))
}

var tenOver = udf.Func1("ten_over", func(x int) int { return 10 / x })

func sameParity(l, r record) truth { return lo.Ternary(l.ID%2 == r.ID%2, yes, no) }

// joinTables returns two tables, of which either may be the one that is built.
func (t trial) joinTables() (left, right []record, s *frame.Session) {
	sizes, distinct := []int{pick(t.Rand, 0, 1, 9, 70, 70), pick(t.Rand, 20, 90, 200)}, pick(t.Rand, 3, 30, 300)
	first := t.IntN(2)
	if t.IntN(3) == 0 { // the left side is built only if the right is this large
		sizes, first = []int{pick(t.Rand, 0, 7, 12, 12), 1100}, 0
	}
	left, right = randomRecords(t.Rand, sizes[first], distinct), randomRecords(t.Rand, sizes[1-first], distinct)
	return left, right, t.session(t.view("l", left), t.view("r", right), frame.Functions(tenOver))
}

func TestJoinsAgreeWithModel(t *testing.T) {
	eachTrial(t, 24, func(t trial) {
		left, right, s := t.joinTables()
		if err := s.Exec(t.Context(), fmt.Sprint("SET weft.spill = ", len(left) < 100 && len(right) < 100 && t.batchRows > 5)); err != nil {
			t.Fatal(err)
		}
		for _, c := range joinConditions {
			var pairs, matched, lonelyLeft, lonelyRight []string
			isMatched := make([]bool, len(right))
			for _, l := range left {
				before := len(pairs)
				for _, r := range right {
					if c.test(l, r) == yes {
						pairs, isMatched[r.ID] = append(pairs, fmt.Sprint(l.ID, ", ", r.ID)), true
					}
				}
				if len(pairs) > before {
					matched = append(matched, fmt.Sprint(l.ID, ", NULL"))
				} else {
					lonelyLeft = append(lonelyLeft, fmt.Sprint(l.ID, ", NULL"))
				}
			}
			for _, r := range right {
				if !isMatched[r.ID] {
					lonelyRight = append(lonelyRight, fmt.Sprint("NULL, ", r.ID))
				}
			}
			outer := []struct {
				kind string
				more []string
			}{{"INNER", nil}, {"LEFT", lonelyLeft}, {"RIGHT", lonelyRight}, {"FULL", slices.Concat(lonelyLeft, lonelyRight)}}[t.IntN(4)]
			t.expect(s, "SELECT l.id, r.id FROM l "+outer.kind+" JOIN r ON "+c.sql, slices.Concat(pairs, outer.more), false)
			t.expect(s, "SELECT l.id, NULL FROM l SEMI JOIN r ON "+c.sql, matched, false)
			t.expect(s, "SELECT l.id, NULL FROM l ANTI JOIN r ON "+c.sql, lonelyLeft, false)
		}
	})
}

func TestJoinsOfManyKeys(t *testing.T) {
	eachTrial(t, 8, func(t trial) {
		left, right := randomRecords(t.Rand, 3000, 6000), randomRecords(t.Rand, 5000, 6000)
		right = lo.Map(right, func(r record, _ int) record { r.A.Valid = r.A.Valid && (r.A.V != 0 || r.ID < 20); return r })
		byKey := lo.GroupBy(right, func(r record) key { return r.A })
		var want []string
		for _, l := range left {
			for _, r := range byKey[l.A] {
				if l.A.Valid {
					want = append(want, fmt.Sprint(l.ID, ", ", r.ID))
				}
			}
		}
		t.expect(t.session(t.view("l", left), t.view("r", right)), "SELECT l.id, r.id FROM l JOIN r USING (a)", want, false)
	})
}

// The strides reach each kind of table, and the shares of matches turn its Bloom filter on and off.
func TestJoinsOfKeysAtAnySpacing(t *testing.T) {
	for _, stride := range []int64{1, 5, 90, 1 << 40} {
		for query, want := range map[string]string{
			"JOIN r ON l.k = r.k":                       "14000, 14000",
			"JOIN r ON l.k = r.k AND l.small = r.small": "14000, 14000",
			"LEFT JOIN r ON l.k = r.k":                  "37000, 14000",
		} {
			sqltest.Want(t, frame.SQL(fmt.Sprintf(`
				WITH numbers AS (SELECT id, (id - 500) * %d AS k, id %% 7 AS small FROM range(30000)),
				l AS (SELECT * FROM numbers), r AS (SELECT n.* FROM numbers n, range(2) WHERE n.id < 5000 OR n.id %% 10 = 0 AND n.id < 25000)
				SELECT count(*), count_if(l.id = r.id) FROM l %s`, stride, query)), want)
		}
	}
}

func TestInSubqueriesAgreeWithModel(t *testing.T) {
	tests := []joinCondition{
		{"l.a IN (SELECT r.b", func(l, r record) truth { return relate(l.A, r.B, 0) }},
		{"l.c + 1 IN (SELECT r.c", func(l, r record) truth { return relate(plus(l.C, 1), r.C, 0) }},
		{"(l.b, l.c) IN (SELECT r.b, r.c", func(l, r record) truth { return min(relate(l.B, r.B, 0), relate(l.C, r.C, 0)) }},
	}
	always := joinCondition{"true", func(_, _ record) truth { return yes }}
	eachTrial(t, 32, func(t trial) {
		left, right, s := t.joinTables()
		for _, in := range tests {
			for _, where := range []joinCondition{always, pick(t.Rand, joinConditions...)} {
				want := lo.Map(left, func(l record, _ int) string {
					answer := no
					for _, r := range right {
						if where.test(l, r) == yes {
							answer = max(answer, in.test(l, r))
						}
					}
					return fmt.Sprint(l.ID, ", ", answer)
				})
				t.expect(s, "SELECT id, "+in.sql+" FROM r WHERE "+where.sql+") FROM l", want, false)
			}
		}
	})
}

func TestJoinKeysRespectGuards(t *testing.T) {
	const tables = "WITH l(k, x) AS (VALUES (1, 2), (2, 0), (3, 5)), r(k, y) AS (VALUES (1, 5), (3, 2), (4, 1)) SELECT l.k, r.k FROM l "
	sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
		for _, on := range []string{
			"l.k = r.k AND %s = r.y", "l.x <> 0 AND %s = r.y", "l.k - r.k = 0 AND %s = r.y", "l.k >= r.k AND l.x >= r.k AND %s = r.y",
		} {
			for _, quotient := range []string{"ten_over(l.x)", "10 div l.x"} {
				query := tables + "LEFT JOIN r ON " + fmt.Sprintf(on, quotient)
				trial{T: t}.expect(s, query, []string{"1, 1", "2, NULL", "3, 3"}, false)
			}
		}
	}, frame.Functions(tenOver))
}

// The only left row matches the right row whose key would fail, so no pair reaches that.
func TestFailingKeyOfAnOrIsNoError(t *testing.T) {
	sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
		for _, quotient := range []string{"ten_over(r.id)", "10 div r.id"} {
			const query = "SELECT count(*) FROM (SELECT id * 0 AS k FROM range(%d)) l FULL JOIN range(40) r ON l.k = r.id + %d OR l.k = %s"
			for _, rows := range []int{1, 50} {
				sqltest.Want(t, s.SQL(fmt.Sprintf(query, rows, 0, quotient)), fmt.Sprint(30*rows+10))
				if _, err := s.SQL(fmt.Sprintf(query, rows, 1, quotient)).Collect(t.Context()); err == nil {
					t.Errorf("%s: a division by zero that no guard excludes has passed", quotient)
				}
			}
		}
	}, frame.Functions(tenOver))
}

// The tables are listed in an order in which they would make a product of ten billion rows.
func TestKeysThatCanFailTieAListOfTables(t *testing.T) {
	const tables = "WITH t AS (SELECT id, string(id) AS s FROM range(%d)) SELECT count(*) FROM t a, t b, t c, t d WHERE "
	for where, want := range map[string]func(rows int) int{
		"a.id = d.id AND a.s = b.id AND d.s = c.id":                                         func(rows int) int { return rows },
		"a.s = d.id AND d.id * 2 = c.id AND b.id = a.id * 2 AND 9 div (b.id + 1) > 0":       func(int) int { return 5 },
		"c.id > 3 AND b.id = c.id AND a.s = d.id AND a.id * 2 = b.id":                       func(rows int) int { return rows/2 - 2 },
		"b.id < 0 AND a.id = d.id AND 1 div a.id = c.id AND d.s = b.id":                     func(int) int { return 0 },
		"d.id > 0 AND a.id = d.id AND 1 div a.id = c.id AND 2 div (a.id - c.id + 1) = b.id": func(rows int) int { return rows - 1 },
	} {
		sqltest.Want(t, frame.SQL(fmt.Sprintf(tables, 100_000)+where), fmt.Sprint(want(100_000)))
		sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
			sqltest.Want(t, s.SQL(fmt.Sprintf(tables, 12)+where), fmt.Sprint(want(12)))
		})
	}
}

func TestOrKeepsRowsFromLaterKeys(t *testing.T) {
	positive := udf.Func1("positive", func(x int) int {
		if x == 0 {
			t.Error("the function saw a row that its guard excludes")
		}
		return x
	})
	sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
		for on, want := range map[string]string{
			"r.id = 0 OR l.id = positive(r.id)":                           "99",
			"l.id = -r.id OR l.id > 0 AND positive(l.id) = r.id":          "50",
			"l.id > r.id AND (l.id = r.id + 1 OR positive(l.id) = r.id)":  "49",
			"(l.id = r.id + 1 OR r.id < 0) AND positive(l.id) = r.id + 1": "49",
		} {
			sqltest.Want(t, s.SQL("SELECT count(*) FROM range(50) l JOIN range(50) r ON "+on), want)
		}
	}, frame.Functions(positive))
}

// An index must find the pairs that a test of each finds, where rounding, NaN, overflow or a zone's change come in.
func TestImpliedKeysAgreeWithNestedLoop(t *testing.T) {
	const doubles = "explode(array(0.1D, 0.2D, 0.3D, 0.30000000000000004D, 0.4D, 1e-20D, -0.0D, 1e16D, 1e16D + 2, double('NaN'), double('inf'), double('-inf'), NULL))"
	const times = "explode(sequence(TIMESTAMP '2024-03-30 00:00:00', TIMESTAMP '2024-04-01 00:00:00', INTERVAL 1 HOUR))"
	const repeatedHour = "explode(transform(sequence(0, 12), n -> timestamp_seconds(1729985400 + 1200 * n)))"
	const aroundEpoch = "explode(sequence(TIMESTAMP '1968-10-31 07:00:00', TIMESTAMP '1971-04-01 00:00:00', INTERVAL 233 HOURS))"
	const texts = `explode(array('', 'a', 'ab', 'a_', 'a%', r'a\%', '%b', 'b', 'é', 'éa', NULL, string(X'61ff'), string(X'61ffff01'), string(X'ff')))`
	const dates = "explode(sequence(DATE '2024-02-25', DATE '2024-03-05'))"
	const remote = "explode(transform(array(2147483647, 2147483646, -2147483648, 0, 1), n -> date_from_unix_date(n)))"
	for values, conditions := range map[string][]string{
		texts: {"startswith(x, y)", "x LIKE y", "x LIKE y || '%'", "x LIKE y || '!%' ESCAPE '!'", "array_contains(split(x, ''), y)"},
		"explode(array(1e30BD, 1.5, 1.5, -1e30BD, 0, NULL))": {"x <= y", "x > y AND x < y * 2", "greatest(x, 0) <= least(x + 1, y)"},
		remote:  {"datediff(x, y) BETWEEN 0 AND 2", "datediff(x, y) = 1", "datediff(x, y) < 0"},
		doubles: {"abs(x - y) <= 0.1", "abs(x - y) < 2", "x - y >= 0.1", "x - y = 0.1", "x - y BETWEEN 0 AND 0.2", "abs(float(x) - float(y)) <= 0.1F"},
		times: {
			"x - y BETWEEN INTERVAL 23 HOURS AND INTERVAL 1 DAY", "abs(x::timestamp_ntz - y::timestamp_ntz) < INTERVAL 90 MINUTES",
			"timestampdiff(HOUR, x, y) = 2", "abs(timestampdiff(MINUTE, x, y)) <= 60", "timestampdiff(DAY, x, y) > 0",
		},
		repeatedHour: {"abs(x - y) < INTERVAL 10 MINUTES", "x - y = INTERVAL 0 SECONDS", "timestampdiff(MINUTE, x, y) BETWEEN -40 AND -20"},
		aroundEpoch: {
			"timestampdiff(MONTH, x, y) = 0", "timestampdiff(MONTH, x, y) BETWEEN -5 AND -4", "timestampdiff(QUARTER, x, y) >= 2",
			"timestampdiff(WEEK, x, y) < -9", "abs(timestampdiff(YEAR, x, y)) = 1",
		},
		"explode(array(timestamp_micros(9e18::bigint), timestamp_micros(-9e18::bigint)))": {"timestampdiff(MICROSECOND, x, y) < 0"},
		dates: {
			"datediff(x, y) BETWEEN 1 AND 2", "abs(x - y) <= INTERVAL 2 DAYS", "x - y > INTERVAL 36 HOURS", "abs(datediff(x, y)) < day(y)",
			"datediff(x, y) BETWEEN 0 AND 2147483647", "abs(datediff(x, y)) < 2147483647 - day(x)", "datediff(x, y) = 2L",
			"datediff(x, y) BETWEEN 1L AND 9223372036854775807",
		},
		"explode(array(9223372036854775807, 9223372036854775805, 3))": {"abs(x - y) <= 5", "x - y = 2"},
		"explode(array(1.25, 1.5, 1.755, 3))":                         {"abs(x - y) <= 0.255", "x - y < x / 7", "y - x > 0.2549999999999999999999999"},
	} {
		for i, mode := range []sqltest.Mode{{Workers: 2}, {Workers: 2}, sqltest.LoweredModes[1], sqltest.ClusterModes[1]} {
			mode.Settings = append(slices.Clip(mode.Settings), "spark.sql.session.timeZone = "+lo.Ternary(i == 0, "UTC", "Europe/Paris"))
			s := mode.Session(t)
			for _, on := range conditions {
				query := fmt.Sprintf("SELECT count(*) FROM %s l(x) JOIN %[1]s r(y) ON ", values)
				want, err := frame.ToStructs[int](t.Context(), s.SQL(query+"coalesce("+on+", false)"))
				if err != nil {
					t.Fatal(err)
				}
				sqltest.Want(t, s.SQL(query+on), fmt.Sprint(want[0]))
			}
		}
	}
}

func TestJoinTellsApartKeysWithOneHash(t *testing.T) {
	// A NULL struct hashes as a struct of one NULL does.
	const query = `WITH t(id, k) AS (VALUES (1, named_struct('x', int(NULL))), (2, NULL), (3, NULL))
		SELECT l.id, r.id FROM t l JOIN t r ON l.k <=> r.k`
	sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
		trial{T: t}.expect(s, query, []string{"1, 1", "2, 2", "2, 3", "3, 2", "3, 3"}, false)
	})
}

// A nested loop would try ten billion pairs in each of these.
func TestJoinsAvoidNestedLoops(t *testing.T) {
	const tables = "WITH l AS (SELECT id FROM range(100000)), r AS (SELECT id FROM range(100000)) SELECT count(*) FROM l "
	for query, want := range map[string]string{
		"JOIN r ON l.id BETWEEN r.id - 1 AND r.id + 1":                         "299998",
		"JOIN r ON r.id BETWEEN l.id - 1 AND l.id + 1":                         "299998",
		"SEMI JOIN r ON l.id % 2 = r.id % 2 AND l.id <> r.id":                  "100000",
		"JOIN r ON l.id = r.id + 1 OR l.id = r.id * 2":                         "149998",
		"FULL JOIN r ON l.id IN (r.id, -r.id, r.id - 5)":                       "199995",
		"JOIN r ON l.id % 2 = r.id % 2 AND l.id BETWEEN r.id - 2 AND r.id + 1": "199998",
		"JOIN r ON l.id % 2 = r.id % 2 AND (l.id = r.id OR l.id = r.id + 2)":   "199998",
		"ANTI JOIN r ON l.id % 2 = r.id % 2 AND l.id < r.id":                   "2",
		"JOIN r ON same(l.id) = r.id OR l.id = same(r.id + 1)":                 "199999",
		"ANTI JOIN r ON same(l.id) IN (r.id + 5, -same(r.id))":                 "4",
		"JOIN r ON l.id >= r.id AND (r.id = 99990 OR l.id < r.id + 2)":         "200007",
		"JOIN r ON l.id % 2 = r.id % 2 AND l.id + 2 = r.id":                    "99998",
		"JOIN r ON l.id < r.id AND l.id > -r.id AND abs(l.id - r.id) <= 1":     "99999",
		"JOIN r ON NOT (l.id + 1 < r.id OR r.id + 1 < l.id)":                   "299998",
		"JOIN r ON greatest(l.id, r.id) < least(l.id + 2, r.id + 2)":           "299998",
		"JOIN r ON array_contains(array(l.id, l.id - 1, l.id), r.id)":          "199999",
		"SEMI JOIN r ON array_contains(array(r.id * 2, r.id * 4), l.id)":       "50000",
		"JOIN r ON startswith(l.id || '.', r.id || '.')":                       "100000",
		"JOIN r ON string(l.id + 100000) LIKE (r.id + 10000) || '_'":           "100000",
		"ANTI JOIN r ON l.id < r.id":                                           "1",
		"WHERE nullif(id, 3) NOT IN (SELECT nullif(id, -1) * 2 FROM r)":        "49999",
	} {
		s := frame.NewSession(frame.Functions(udf.Func1("same", func(x int) int { return x })))
		trial{T: t}.expect(s, tables+query, []string{want}, true)
	}
}

func TestOperandOfInRunsOnceForEachRow(t *testing.T) {
	var calls atomic.Int64
	half := udf.Func1("half", func(x int) *int {
		calls.Add(1)
		return lo.Ternary(x%2 == 0, new(x/2), nil)
	})
	sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
		calls.Store(0)
		query := "SELECT half(id) IN (SELECT nullif(id, 1) FROM range(2)) FROM range(4)"
		trial{T: t}.expect(s, query, []string{"true", "NULL", "NULL", "NULL"}, true)
		if calls.Load() != 4 {
			t.Errorf("%d calls for 4 rows", calls.Load())
		}
	}, frame.Functions(half))
}

func TestAVolatileConditionSeesAPairOnceThoughBothSidesOfAnOrFindIt(t *testing.T) {
	var calls atomic.Int64
	never := udf.Func2("never", func(int, int) bool { return calls.Add(1) < 0 }, udf.Volatile())
	const query = "SELECT count(*) FROM range(500) a SEMI JOIN range(900) b ON (a.id = b.id OR a.id * 2 = b.id * 2) AND never(a.id, b.id)"
	sqltest.Want(t, frame.SQL(query, frame.Functions(never)), "0")
	if calls.Load() != 500 {
		t.Errorf("500 pairs were tested %d times", calls.Load())
	}
}
