package aggregate_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weft/weft/column"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

// Small values of few groups are added a batch at a time. The sizes lie on both sides of small.
func TestSumsOfFewGroupsAreExact(t *testing.T) {
	const rows, groups = 20_003, 3
	r := rand.New(rand.NewPCG(1, 2))
	for name, draw := range map[string]func(row int) int64{
		"small":          func(int) int64 { return r.Int64N(2001) - 1000 },
		"the least":      func(int) int64 { return -1 << 37 },
		"the greatest":   func(int) int64 { return 1<<37 - 1 },
		"just too large": func(row int) int64 { return 1<<37 - 1 + int64(row%2)<<35 },
		"one huge":       func(row int) int64 { return int64(row%5000/4999) * -1 << 59 },
	} {
		keys, values := make([]int32, rows), make([]int64, rows)
		var sums [groups]big.Int
		var counts [groups]int
		for i := range values {
			keys[i], values[i] = max(r.Int32N(20)-20+groups, 0), draw(i)
			sums[keys[i]].Add(&sums[keys[i]], big.NewInt(values[i]))
			counts[keys[i]]++
		}
		var want []string
		for k := range groups {
			mean := new(big.Rat).SetFrac(&sums[k], big.NewInt(int64(counts[k])))
			want = append(want, fmt.Sprintf("%v, %[1]v, %s", &sums[k], mean.FloatString(4)))
		}
		t.Run(name, func(t *testing.T) {
			s := frame.NewSession(frame.View("t", frame.New(column.Of("k", keys), column.Of("x", values))))
			sqltest.Want(t, s.SQL("SELECT sum(x), sum(x::decimal(30)), avg(x::decimal(20)) FROM t GROUP BY k ORDER BY k"), strings.Join(want, "; "))
		})
	}
}
