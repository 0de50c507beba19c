package exec_test

import (
	"fmt"
	"testing"

	"github.com/samber/lo"
)

func TestSortAgreesWithModel(t *testing.T) {
	eachTrial(t, 64, func(t trial) {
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
