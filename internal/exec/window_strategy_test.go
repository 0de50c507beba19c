package exec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

// expectAsPlain runs a query whose plan has the given words, and compares it with the
// query as it runs with no optimizer, which has none of the quicker strategies.
func (t trial) expectAsPlain(view frame.Option, query, words string) {
	t.Helper()
	plain := sqltest.Mode{Workers: 1, Settings: []string{"weft.optimizer = false"}}.Session(t, view)
	want, err := sqltest.Collect(t.Context(), plain.SQL(query))
	if err != nil {
		t.Fatalf("%s\n%v", query, err)
	}
	mode := sqltest.Mode{Workers: 1 + t.IntN(4), Settings: []string{
		"weft.poison = true", "weft.verify = true", fmt.Sprint("weft.batch.rows = ", t.batchRows), fmt.Sprint("weft.spill = ", t.IntN(4) == 0),
	}}
	for s, hasWords := range map[*frame.Session]bool{plain: false, mode.Session(t, view): true} {
		if plan, err := s.SQL(query).Explain(); err != nil || strings.Contains(plan, words) != hasWords {
			t.Fatalf("%q should be in the plan: %v; %v\n%s", words, hasWords, err, plan)
		}
		got, err := sqltest.Collect(t.Context(), s.SQL(query))
		if err == nil {
			err = got.Diff(want, false)
		}
		if err != nil {
			t.Fatalf("%s\n%v", query, err)
		}
	}
}

func TestTotalsByHash(t *testing.T) {
	eachTrial(t, 32, func(t trial) {
		view := t.view("t", randomRecords(t.Rand, pick(t.Rand, 0, 40, 900), pick(t.Rand, 1, 5, 300)))
		t.expectAsPlain(view, `SELECT id, sum(c) OVER w, count(1 div (id % 3)) FILTER (WHERE id % 3 <> 0) OVER w, max(string(c)) OVER w,
			first(c) OVER w, last(c) IGNORE NULLS OVER w, min_by(id, c) OVER w, approx_count_distinct(c % 99) OVER w
			FROM t WINDOW w AS (`+pick(t.Rand, "", "PARTITION BY a", "PARTITION BY a, b")+")", "totals by hash")
	})
}

func TestLeadingRows(t *testing.T) {
	eachTrial(t, 32, func(t trial) {
		view := t.view("t", randomRecords(t.Rand, pick(t.Rand, 0, 40, 900), pick(t.Rand, 2, 9, 300)))
		t.expectAsPlain(view, fmt.Sprintf(`SELECT * FROM (SELECT id, row_number() OVER w AS n, rank() OVER w AS r FROM t WINDOW w AS (%s ORDER BY %v)) WHERE %s`,
			pick(t.Rand, "", "PARTITION BY a", "PARTITION BY a"), pick(t.Rand, "", "", "string(c) DESC, ", "struct(c, b) DESC NULLS FIRST, ", "(id % 9 - 4) * 4e18BD, ")+fmt.Sprint(t.ordering(pick(t.Rand, []int{2}, []int{2, 1})...)),
			pick(t.Rand, "n = 1", "n <= 3", "r = 2", "5L > r AND id > 9", "n BETWEEN 2 AND 4")), "leading rows")
	})
}

func TestCompatibleWindowsShareASort(t *testing.T) {
	eachTrial(t, 32, func(t trial) {
		view, o := t.view("t", randomRecords(t.Rand, pick(t.Rand, 30, 400), pick(t.Rand, 2, 12))), t.ordering(2, 1)
		calls := []string{
			fmt.Sprintf("row_number() OVER (PARTITION BY a ORDER BY %v, id)", o),
			fmt.Sprintf("dense_rank() OVER (PARTITION BY a ORDER BY %v)", o),
			fmt.Sprintf("cume_dist() OVER (PARTITION BY a ORDER BY %v)", o[:1]),
			fmt.Sprintf("sum(id) OVER (PARTITION BY a ORDER BY %v RANGE 2 PRECEDING)", o[:1]),
			"count(c) OVER (PARTITION BY a)", "max(id) OVER (PARTITION BY b)",
		}
		t.Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
		t.expectAsPlain(view, "SELECT id, "+strings.Join(calls, ", ")+" FROM t", "SKIPPING 3 KEYS")
	})
}

func TestTiesKeepTheirOwnSort(t *testing.T) {
	sqltest.Want(t, frame.SQL(`SELECT row_number() OVER (ORDER BY id div 2), rank() OVER (ORDER BY id div 2, id DESC)
		FROM (SELECT * FROM range(4) ORDER BY id) ORDER BY id`), "1, 2; 2, 1; 3, 4; 4, 3")
}

func TestOrderStatistics(t *testing.T) {
	eachTrial(t, 48, func(t trial) {
		view := t.view("t", randomRecords(t.Rand, pick(t.Rand, 1, 30, 250), pick(t.Rand, 2, 12, 100)))
		f := modelFrame{t.IntN(2) == 0, pick(t.Rand, -unbounded, -90, -20, -3, -1, 0, 2), pick(t.Rand, -2, 0, 0, 1, 9, unbounded)}
		f.end = max(f.start, f.end)
		if f.start == -unbounded {
			f.end = min(f.end, 1)
		}
		t.expectAsPlain(view, fmt.Sprintf(`SELECT id, median(x) OVER w, percentile(c, array(0.9, 0, 0.3, 1)) OVER w,
			percentile_cont(0.2) WITHIN GROUP (ORDER BY x DESC) OVER w, percentile_disc(0.7) WITHIN GROUP (ORDER BY x) OVER w,
			median(make_dt_interval(id)) FILTER (WHERE id %% 3 = 0) OVER w, percentile_approx(x, array(0.5, 1)) OVER w,
			percentile(x, array(0, 0.4, 1), nullif(id %% 5, 2) * 3) OVER w, percentile(id, 0.5, 2) FILTER (WHERE x > 5) OVER w,
			mode(string(x %% 5)) OVER w, mode() WITHIN GROUP (ORDER BY id %% 4 DESC) OVER w
			FROM (SELECT *, if(id %% 19 = 0, double('NaN'), nullif(id * 37 %% 23, 3)) AS x FROM t) WINDOW w AS (%s ORDER BY %v %v)`,
			pick(t.Rand, "", "PARTITION BY a"), t.ordering(2), f), "order statistics")
	})
}

// The wide frames have more distinct values than a sketch lists, and the filter takes some below that again.
func TestSlidingSketches(t *testing.T) {
	eachTrial(t, 32, func(t trial) {
		view := t.view("t", randomRecords(t.Rand, pick(t.Rand, 1, 30, 900, 900), pick(t.Rand, 2, 100, 1000)))
		f := modelFrame{t.IntN(2) == 0, pick(t.Rand, -500, -300, -260, -3, 0, 2), pick(t.Rand, -2, 0, 0, 9, unbounded)}
		f.end = max(f.start, f.end)
		t.expectAsPlain(view, fmt.Sprintf(`SELECT id, approx_count_distinct(b) OVER w, approx_count_distinct(string(id %% 700), 0.01) OVER w,
			approx_count_distinct(id) FILTER (WHERE id %% 7 > 0) OVER w FROM t WINDOW w AS (%s ORDER BY %v %v)`,
			pick(t.Rand, "", "PARTITION BY id > 600", "PARTITION BY a"), t.ordering(2), f), "sliding sketch")
	})
}

// These would take minutes if a row's cost grew with its frame.
func TestOrderStatisticsOfWideFrames(t *testing.T) {
	const n = 100_000
	for call, want := range map[string]string{
		"median(id) OVER (ORDER BY id)": "id / 2",
		"percentile_disc(0) WITHIN GROUP (ORDER BY id) OVER (ORDER BY id ROWS 30000 PRECEDING)": "greatest(id - 30000, 0)",
		"median(if(id % 2 = 0, id, -id)) OVER (ORDER BY id)":                                    "-(id % 2) / 2",
		"percentile(id, 0.5, if(id = 0, 1, 2)) OVER (ORDER BY id)":                              "(id + 1) div 2",
		"mode(least(id, 70000)) OVER (ORDER BY id)":                                             "if(id > 70000, 70000, 0)",
	} {
		sqltest.Want(t, frame.SQL(fmt.Sprintf(`SELECT count_if(got = %s) FROM (SELECT id, %s AS got FROM (SELECT id * 7919 %% %d AS id FROM range(%[3]d)))`,
			want, call, n)), fmt.Sprint(n))
	}
}
