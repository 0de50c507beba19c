package relational

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"path/filepath"

	"github.com/samber/lo"

	"github.com/weft/weft/column"
)

// sparse spreads a number over all 64 bits, one to one.
func sparse(n int) int64 {
	x := uint64(n) * 0xd1342543de82ef95
	return int64((x ^ x>>29) * 0xaf251af3b0f025b5)
}

// address is 40 bytes long, and the first 28 are always the same.
func address(n int) string {
	return fmt.Sprintf("https://example.com/catalog/%012d", uint64(sparse(n))%1e12)
}

func sometimesNull[T any](g generator, next func() T) []sql.Null[T] {
	return lo.Times(g.rows, func(int) sql.Null[T] { return sql.Null[T]{V: next(), Valid: g.IntN(20) > 0} })
}

// prepareUntidy has what db-benchmark lacks: sparse keys, long ones, skew and NULLs, with a
// group for each ten rows.
func prepareUntidy(ctx context.Context, folder string, rows int) ([]table, []workload, error) {
	folder, keys := filepath.Join(folder, "untidy"), max(rows/10, 1)
	events, err := generate(ctx, folder, "events", rows, func(g generator) []*column.Column {
		return []*column.Column{
			column.Of("id", lo.Times(rows, sparse)),
			column.Of("account", sometimesNull(g, func() int64 { return sparse(g.IntN(keys)) })),
			column.Of("skewed", lo.Times(rows, func(int) int64 { return sparse(int(math.Pow(float64(keys), g.Float64())) - 1) })),
			column.Of("url", sometimesNull(g, func() string { return address(g.IntN(keys)) })),
			column.Of("region", g.integers(1000)),
			column.Of("amount", sometimesNull(g, func() float64 { return g.ExpFloat64() * 50 })),
		}
	})
	if err != nil {
		return nil, nil, err
	}
	accounts, err := generate(ctx, folder, "accounts", keys, func(g generator) []*column.Column {
		return []*column.Column{
			column.Of("account", lo.Times(keys, sparse)), column.Of("url", lo.Times(keys, address)), column.Of("score", g.measures()),
		}
	})
	return []table{events, accounts}, []workload{
		{Name: "group by sparse key", SQL: "SELECT account, count(*) AS n, sum(amount) AS total FROM events GROUP BY account"},
		{Name: "group by long string", SQL: "SELECT url, count(*) AS n, avg(amount) AS mean FROM events GROUP BY url"},
		{Name: "group by skewed key", SQL: "SELECT skewed, count(*) AS n, max(amount) AS most FROM events GROUP BY skewed"},
		{Name: "count distinct", SQL: "SELECT region, count(DISTINCT account) AS n FROM events GROUP BY region"},
		{Name: "join on sparse key", SQL: "SELECT id, amount, score FROM events JOIN accounts USING (account)"},
		{Name: "join on long string", SQL: "SELECT id, amount, score FROM events LEFT JOIN accounts USING (url)"},
		{Name: "join on skewed key", SQL: "SELECT id, amount, score FROM events e JOIN accounts a ON e.skewed = a.account"},
		{Name: "sort by number", SQL: "SELECT id, amount FROM events ORDER BY amount DESC NULLS LAST, id", Ordered: true},
		{Name: "sort by long string", SQL: "SELECT url, id FROM events ORDER BY url NULLS LAST, id", Ordered: true},
		{Name: "top 100", SQL: "SELECT * FROM events ORDER BY amount DESC NULLS LAST, id LIMIT 100", Ordered: true},
		{Name: "rank in skewed partitions", SQL: "SELECT id, rank() OVER (PARTITION BY skewed ORDER BY amount NULLS LAST) AS place FROM events"},
		{Name: "moving sum", SQL: "SELECT id, sum(amount) OVER (PARTITION BY region ORDER BY id ROWS 99 PRECEDING) AS recent FROM events"},
	}, err
}
