package sortkey_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/data/vec/vectest"
)

func TestSortAndStartsAgreeWithCompare(t *testing.T) {
	for seed := range uint64(150) {
		r, a := rand.New(rand.NewPCG(seed, 0)), &vec.Arena{Poison: true}
		table := vectest.Rows(r, vectest.Schema(r, 1), 1+r.IntN(200))
		// Rows are repeated so that later columns have ties to settle.
		n, keys, order := []int{1, 30, 300, 1500}[seed%4], table.Cols, make(sortkey.Order, len(table.Cols))
		for k := range keys {
			rows := make([]int32, n)
			for i := range rows {
				rows[i] = r.Int32N(int32(table.Len))
			}
			keys[k], order[k] = vec.Take(a, keys[k], rows), sortkey.Direction{Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0}
		}
		compare := func(i, j int32) int { return order.Compare(keys, int(i), keys, int(j)) }
		want := slices.SortedStableFunc(slices.Values(vec.Sequence(a, 0, n)), compare)
		if got := new(sortkey.Sorter).Sort(a, order, keys, n); !slices.Equal(got, want) {
			t.Fatalf("seed %d: the order differs", seed)
		}
		if words := vec.Pick(a, order[0].Abbreviations(a, keys[0]), want); !slices.IsSorted(words) {
			t.Fatalf("seed %d: the abbreviations descend", seed)
		}
		var starts []int32
		for i := range n + 1 {
			if i == 0 || i == n || compare(want[i-1], want[i]) != 0 {
				starts = append(starts, int32(i))
			}
		}
		if got := sortkey.Starts(a, make([]bool, n+1), vec.NewBatch(a, n, keys...).Take(want).Cols()...); !slices.Equal(got, starts) {
			t.Fatalf("seed %d: groups start at %v, want %v", seed, got, starts)
		}
	}
}
