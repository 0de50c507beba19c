package exec_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/base/memory"
)

func TestSortAgreesWithModel(t *testing.T) {
	eachTrial(t, 40, func(t trial) {
		n := pick(t.Rand, 0, 1, 50, 700, 5000)
		records := randomRecords(t.Rand, n, pick(t.Rand, 1, 4, 300, greatestKey))
		s := t.session(t.view("t", records))
		for _, limit := range []int{-1, 1, 1 + t.IntN(40), t.IntN(n + 2)} {
			o := t.ordering(t.Perm(3)[:1+t.IntN(3)]...)
			query := fmt.Sprint("SELECT id, c FROM t ORDER BY ", o)
			want := lo.Map(o.sorted(records), func(r record, _ int) string { return fmt.Sprint(r.ID, ", ", text(r.C)) })
			if limit >= 0 {
				query, want = fmt.Sprint(query, " LIMIT ", limit), want[:min(limit, n)]
			}
			t.expect(s, query, want, true)
		}
	})
}

func TestRowsThatCannotSpillCountAgainstTheBudget(t *testing.T) {
	s := frame.NewSession(frame.MemoryLimit(4 << 20))
	for owner, query := range map[string]string{
		"collected result": "SELECT id FROM range(1000000)",
		"GROUP BY":         "SELECT collect_list(id) FROM range(1000000)",
		"window":           "SELECT max(size(m)) FROM (SELECT collect_list(id) OVER () AS m FROM range(1000000))",
	} {
		if _, err := s.SQL(query).Collect(t.Context()); !errors.Is(err, memory.ErrExhausted) || !strings.Contains(err.Error(), owner) {
			t.Errorf("%s: got %v, want a refusal that names the %s", query, err, owner)
		}
	}
	trial{T: t}.expect(s, "SELECT count(*) FROM range(1000000) JOIN range(1000000) USING (id)", []string{"1000000"}, true)
	trial{T: t}.expect(s, "SELECT id FROM range(1000000) ORDER BY -id LIMIT 2", []string{"999999", "999998"}, true)
}
