package physical_test

import (
	"testing"

	"github.com/weft/weft/expr"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/sqltest"
)

// A long chain of verbs is one operator, filter included. Without the filter, the cross joins would be refused.
func TestAFilteredTableMayBeMultiplied(t *testing.T) {
	chain := frame.SQL("SELECT id AS n FROM range(100)")
	next := expr.Col("n").Add(1).As("n")
	for range 50 {
		chain = chain.WithColumn(next)
	}
	// The first filter starts the operator that holds the second, and is then found to be needless.
	chain = chain.Filter(expr.Lit(true)).WithColumn(next).Filter(expr.Col("n").Eq(57))
	const query = `WITH t1 AS (SELECT x.n FROM t x, t y), t2 AS (SELECT x.n FROM t1 x, t1 y), t3 AS (SELECT x.n FROM t2 x, t2 y)
		SELECT count(*), sum(x.n * y.n) FROM t3 x, t3 y`
	sqltest.Want(t, frame.SQL(query, frame.View("t", chain)), "1, 3249")
}
