package exec_test

import (
	"fmt"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/explode"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

func TestLimitStopsDistinct(t *testing.T) {
	endless := explode.Func1("endless", func(n int, yield func(int) bool) {
		for yield(n) {
			n++
		}
	})
	s := frame.NewSession(frame.Functions(endless), frame.Workers(3))
	for query, want := range map[string][]string{
		"SELECT DISTINCT n div 10000 FROM endless(0) AS t(n) LIMIT 2 OFFSET 1":             {"1", "2"},
		"SELECT k + 1 FROM (SELECT n % 3 AS k FROM endless(1) AS t(n) GROUP BY 1) LIMIT 3": {"2", "3", "1"},
		"SELECT DISTINCT -double(n % 2) FROM endless(0) AS t(n) LIMIT 2":                   {"0.0", "-1.0"},
		"SELECT DISTINCT id div 400000 FROM range(1000000) LIMIT 9":                        {"0", "1", "2"},
	} {
		trial{T: t}.expect(s, query, want, true)
	}
}

func TestLimitedDistinctAgreesWithModel(t *testing.T) {
	eachTrial(t, 24, func(t trial) {
		records, rows := randomRecords(t.Rand, pick(t.Rand, 0, 40, 900), pick(t.Rand, 3, 200)), 1+t.IntN(60)
		want := lo.Uniq(lo.Map(records, func(r record, _ int) string { return text(r.C) }))
		t.expect(t.session(t.view("t", records)), fmt.Sprint("SELECT DISTINCT c FROM t LIMIT ", rows), want[:min(rows, len(want))], false)
	})
}

// No scan could end in the time that a test has.
func TestExistsStopsAtTheFirstRow(t *testing.T) {
	const endless = "(SELECT id FROM range(1000000000000000) WHERE id % 9999 = 9998)"
	sqltest.Want(t, frame.SQL("SELECT id, EXISTS "+endless+" FROM range(2) WHERE EXISTS "+endless), "0, true; 1, true")
	sqltest.Want(t, frame.SQL("SELECT count(*) FROM range(2) WHERE NOT EXISTS "+endless), "0")
}
