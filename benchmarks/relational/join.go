package relational

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"

	"github.com/samber/lo"

	"github.com/weft/weft/column"
)

// joinKeys returns a key for each row, using each of n keys at least once. The left and
// the right side have nine tenths of their keys in common.
func (g generator) joinKeys(n int, right bool) []int32 {
	n = max(n, 1)
	all := rand.New(rand.NewPCG(uint64(n), 0)).Perm(n + n/10)
	if right {
		all = all[n/10:]
	}
	keys := lo.Times(g.rows, func(row int) int32 {
		if row >= n {
			row = g.IntN(n)
		}
		return int32(all[row] + 1)
	})
	g.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return keys
}

// prepareJoin has the shape of db-benchmark's: a table, and others of a millionth, a
// thousandth and all of its size. Each integer key has a twin that is a string.
func prepareJoin(ctx context.Context, folder string, rows int) (tables []table, _ []workload, err error) {
	counts := []int{rows / 1e6, rows / 1e3, rows}
	for _, side := range []struct {
		name, measure string
		keys          int
	}{{"x", "v1", 3}, {"small", "v2", 1}, {"medium", "v2", 2}, {"big", "v2", 3}} {
		t, err := generate(ctx, filepath.Join(folder, "join"), side.name, max(counts[side.keys-1], 1), func(g generator) []*column.Column {
			var numbers, texts []*column.Column
			for k, n := range counts[:side.keys] {
				keys := g.joinKeys(n, side.name != "x")
				numbers = append(numbers, column.Of(fmt.Sprint("id", k+1), keys))
				texts = append(texts, column.Of(fmt.Sprint("id", k+4), labels("id%d", keys)))
			}
			return append(append(numbers, texts...), column.Of(side.measure, g.measures()))
		}, []string{"id4", "id5"}[:min(side.keys, 2)]...)
		if err != nil {
			return nil, nil, err
		}
		tables = append(tables, t)
	}
	const restOfMedium = "y.id1 AS y1, y.id4 AS y4, y.id5 AS y5, v2"
	return tables, []workload{
		{Name: "q1", SQL: "SELECT x.*, y.id4 AS y4, v2 FROM x JOIN small y ON x.id1 = y.id1", Polars: `x.join(small, on="id1")`},
		{Name: "q2", SQL: "SELECT x.*, " + restOfMedium + " FROM x JOIN medium y ON x.id2 = y.id2", Polars: `x.join(medium, on="id2")`},
		{Name: "q3", SQL: "SELECT x.*, " + restOfMedium + " FROM x LEFT JOIN medium y ON x.id2 = y.id2", Polars: `x.join(medium, on="id2", how="left")`},
		{Name: "q4", SQL: "SELECT x.*, y.id1 AS y1, y.id2 AS y2, y.id4 AS y4, v2 FROM x JOIN medium y ON x.id5 = y.id5", Polars: `x.join(medium, on="id5")`},
		{Name: "q5", SQL: "SELECT x.*, y.id1 AS y1, y.id2 AS y2, y.id4 AS y4, y.id5 AS y5, y.id6 AS y6, v2 FROM x JOIN big y ON x.id3 = y.id3",
			Polars: `x.join(big, on="id3")`},
	}, nil
}
