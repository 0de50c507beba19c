package exec_test

import (
	"fmt"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/explode"
	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
	"github.com/weft/weft/udf"
)

// numbering yields each id beside its place among those of the key, then their count.
type numbering struct{ seen int }

func (n *numbering) Process(id int, yield func(string) bool) error {
	n.seen++
	yield(fmt.Sprint(id, " is ", n.seen))
	return nil
}

func (n *numbering) Close(yield func(string) bool) error {
	yield(fmt.Sprint(n.seen, " in all"))
	return nil
}

func TestFunctionsByKeyAgreeWithModel(t *testing.T) {
	f := explode.Stateful1("numbering", func(*udf.Context) (*numbering, error) { return new(numbering), nil })
	eachTrial(t, 24, func(t trial) {
		records, o := randomRecords(t.Rand, pick(t.Rand, 0, 5, 900), pick(t.Rand, 2, 200)), t.ordering(1, 0)
		var want []string
		for _, rows := range lo.GroupBy(o.sorted(records), func(r record) string { return text(r.C) }) {
			for at, r := range rows {
				want = append(want, fmt.Sprint(text(r.C), ", ", r.ID, " is ", at+1))
			}
			want = append(want, fmt.Sprint(text(rows[0].C), ", ", len(rows), " in all"))
		}
		order := lo.Map(o, func(s sortTerm, _ int) expr.Expr {
			key := expr.Col(s.column())
			key = lo.Ternary(s.descending, key.Desc(), key.Asc())
			return lo.Ternary(s.nullsFirst, key.NullsFirst(), key.NullsLast())
		})
		numbered := tableOf(t.T, t.Rand, records, t.shape).GroupBy("c").Explode(explode.Apply(f, "id"), order)
		t.expect(t.session(frame.View("numbered", numbered)), "SELECT * FROM numbered", want, false)
	})
}

func TestLimitStopsAFunctionByKey(t *testing.T) {
	endless := explode.Func1("endless", func(id int, yield func(int) bool) {
		for more := true; more; {
			more = yield(7)
		}
	})
	sqltest.InEachMode(t, func(t *testing.T, s *frame.Session) {
		query := "SELECT * FROM endless(TABLE(SELECT id FROM range(100)) PARTITION BY id * 0) LIMIT 2"
		trial{T: t}.expect(s, query, []string{"0, 7", "0, 7"}, true)
	}, frame.Functions(endless))
}
