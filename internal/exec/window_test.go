package exec_test

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

// listing is an aggregate that shows which rows it was given, and in what order.
type listing struct{}

func (listing) NewBuffer() []int            { return nil }
func (listing) Iterate(buf *[]int, id int)  { *buf = append(*buf, id) }
func (listing) Merge(into, from *[]int)     { *into = append(*into, *from...) }
func (listing) Terminate(buf *[]int) string { return arrayText(*buf) }

func arrayText(ids []int) string { return strings.ReplaceAll(fmt.Sprint(ids), " ", ", ") }

const unbounded = math.MaxInt32

// A modelFrame has distances from the current row, negative if they precede it.
type modelFrame struct {
	isRange    bool
	start, end int
}

func (f modelFrame) String() string {
	bound := func(n int) string {
		if n == 0 {
			return "CURRENT ROW"
		}
		return lo.Ternary(max(n, -n) == unbounded, "UNBOUNDED", strconv.Itoa(max(n, -n))) + lo.Ternary(n < 0, " PRECEDING", " FOLLOWING")
	}
	return lo.Ternary(f.isRange, "RANGE", "ROWS") + " BETWEEN " + bound(f.start) + " AND " + bound(f.end)
}

// rows returns the frame of a row, in a partition that is ordered by c.
func (f modelFrame) rows(o ordering, partition []record, at int) []record {
	side := func(i, distance int) int {
		if !f.isRange || max(distance, -distance) == unbounded {
			return cmp.Compare(i-at, distance)
		}
		return o.compare(partition[i], record{C: plus(partition[at].C, lo.Ternary(o[0].descending, -distance, distance))})
	}
	return lo.Filter(partition, func(_ record, i int) bool { return side(i, f.start) >= 0 && side(i, f.end) <= 0 })
}

func values(records []record) []key { return lo.Map(records, func(r record, _ int) key { return r.C }) }

func present(keys []key) []key { return lo.Filter(keys, func(k key, _ int) bool { return k.Valid }) }

func nth(keys []key, i int) string {
	if i < 0 {
		return "NULL"
	}
	return text(lo.NthOrEmpty(keys, i))
}

func TestFramesAgreeWithModel(t *testing.T) {
	eachTrial(t, 40, func(t trial) {
		records := randomRecords(t.Rand, pick(t.Rand, 1, 30, 250), pick(t.Rand, 2, 12, 100))
		s := t.session(t.view("t", records), frame.Functions(agg.Func1("listing", listing{})))
		for range 5 {
			o := t.ordering(2)
			f := modelFrame{t.IntN(2) == 0, pick(t.Rand, -unbounded, -unbounded, -20, -3, -1, 0, 2), pick(t.Rand, -2, 0, 0, 1, 9, unbounded)}
			f.end = max(f.start, f.end)
			by, partitions := "PARTITION BY a", o.partitions(records)
			if t.IntN(3) == 0 {
				by, partitions = "", [][]record{o.sorted(records)}
			}
			var want []string
			for _, partition := range partitions {
				for at, r := range partition {
					rows := f.rows(o, partition, at)
					ids, all := lo.Map(rows, func(r record, _ int) int { return r.ID }), values(rows)
					some := present(all)
					sum := key{V: lo.SumBy(some, func(k key) int { return k.V }), Valid: len(some) > 0}
					want = append(want, fmt.Sprintf("%d, %v, %[2]v, %s, %d, %s, %s, %s, %s", r.ID, arrayText(ids), text(sum),
						lo.CountBy(ids, func(id int) bool { return id%3 != 0 }), nth(all, 0), nth(some, len(some)-1), nth(all, 1), nth(some, 2)))
				}
			}
			t.expect(s, fmt.Sprintf(`SELECT id, listing(id) OVER w, collect_list(id) OVER w, sum(c) OVER w,
				count(1 div (id %% 3)) FILTER (WHERE id %% 3 <> 0) OVER w, first(c) OVER w, last(c) IGNORE NULLS OVER w,
				nth_value(c, 2) OVER w, nth_value(c, 3) IGNORE NULLS OVER w FROM t WINDOW w AS (%s ORDER BY %v %v)`, by, o, f), want, false)
		}
	})
}

func TestRankingAgreesWithModel(t *testing.T) {
	eachTrial(t, 24, func(t trial) {
		records, o := randomRecords(t.Rand, pick(t.Rand, 0, 40, 600), pick(t.Rand, 3, 40)), t.ordering(1)
		var want []string
		for _, partition := range o.partitions(records) {
			rank, dense, all := 0, 0, values(partition)
			for at, r := range partition {
				if at == 0 || o.compare(partition[at-1], r) != 0 {
					rank, dense = at+1, dense+1
				}
				earlier := present(all[:at])
				want = append(want, fmt.Sprintf("%d, %d, %d, %d, %s, %s, %s", r.ID, at+1, rank, dense,
					lo.Ternary(at < 2, strconv.Itoa(r.ID), nth(all, at-2)), nth(earlier, len(earlier)-1), nth(present(all[at+1:]), 1)))
			}
		}
		t.expect(t.session(t.view("t", records)), fmt.Sprintf(`SELECT id, row_number() OVER w, rank() OVER w, dense_rank() OVER w,
			lag(c, 2, int(id)) OVER w, lag(c) IGNORE NULLS OVER w, lead(c, 2) IGNORE NULLS OVER w
			FROM t WINDOW w AS (PARTITION BY a ORDER BY %v)`, o), want, false)
	})
}

type counting struct{ calls *atomic.Int64 }

func (counting) NewBuffer() int            { return 0 }
func (c counting) Iterate(buf *int, _ int) { *buf++; c.calls.Add(1) }
func (c counting) Merge(into, from *int)   { *into += *from; c.calls.Add(1) }
func (counting) Terminate(buf *int) int    { return *buf }

func TestFrameWidthIsFree(t *testing.T) {
	const rows, mostCallsPerRow = 10_000, 6
	for bounds, widest := range map[string]string{
		"3000 PRECEDING AND CURRENT ROW": "3001", "UNBOUNDED PRECEDING AND CURRENT ROW": "10000", "5 PRECEDING AND UNBOUNDED FOLLOWING": "10000",
	} {
		c := counting{new(atomic.Int64)}
		query := fmt.Sprintf("SELECT max(n) FROM (SELECT counting(id) OVER (ORDER BY id ROWS BETWEEN %s) n FROM range(%d))", bounds, rows)
		trial{T: t}.expect(frame.NewSession(frame.Functions(agg.Func1("counting", c))), query, []string{widest}, true)
		if calls := c.calls.Load(); calls > mostCallsPerRow*rows {
			t.Errorf("%s: %d calls for %d rows", bounds, calls, rows)
		}
	}
}

func TestOnePartitionLargerThanMemory(t *testing.T) {
	const n = 150_000
	s := frame.NewSession(frame.MemoryLimit(4<<20), frame.Workers(2))
	for call, want := range map[string]string{
		"lag(id, 5000, -1) OVER w":                               "if(id < 5000, -1, id - 5000)",
		"lead(if(id % 50000 = 0, id, NULL)) IGNORE NULLS OVER w": "if(id < 100000, id div 50000 * 50000 + 50000, NULL)",
		"median(id) OVER (ORDER BY id ROWS 1000 PRECEDING)":      "(greatest(id - 1000, 0) + id) / 2",
		"sum(id) OVER w": "id * (id + 1) div 2",
		"min(id) OVER (ORDER BY id ROWS 60000 PRECEDING)":                               "greatest(id - 60000, 0)",
		"count(*) OVER (ORDER BY id RANGE BETWEEN 9 PRECEDING AND CURRENT ROW)":         "least(id + 1, 10)",
		"first(id) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)": "nullif(id + 1, n)",
		"max(id) OVER ()":                         "n - 1",
		"cume_dist() OVER (ORDER BY id div 7500)": "(id div 7500 + 1) / 20",
	} {
		trial{T: t}.expect(s, fmt.Sprintf(`SELECT count_if(got <=> %s) FROM (SELECT id, n, %s AS got
			FROM (SELECT id * 7919 %% %d AS id, %[3]d AS n FROM range(%[3]d)) WINDOW w AS (ORDER BY id))`, want, call, n), []string{fmt.Sprint(n)}, true)
	}
}

// Each of these would be refused if a whole batch of results, or a state for each row of a frame, were made at once.
func TestResultsAsLargeAsTheirFrames(t *testing.T) {
	for call, want := range map[string]string{
		"collect_list(id) OVER ()": "20000",
		"nth_value(sequence(0, if(id = 0, 19999, 0)), 1) OVER (ORDER BY id)":               "20000",
		"collect_set(id) OVER (PARTITION BY id < 9)":                                       "if(id < 9, 9, 19991)",
		"collect_list(id) OVER (ORDER BY id DESC RANGE 0 PRECEDING)":                       "1",
		"collect_list(id) FILTER (WHERE id < 3000) OVER (ORDER BY id ROWS 2999 PRECEDING)": "greatest(least(id + 1, 5999 - id), 0)",
	} {
		query := fmt.Sprintf("SELECT count_if(size(found) = %s) FROM (SELECT id, %s AS found FROM range(20000))", want, call)
		sqltest.Want(t, frame.SQL(query, frame.MemoryLimit(16<<20)), "20000")
	}
}
