package vec_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/data/vec/vectest"
	"github.com/weft/weft/types"
)

// The model of a vector is the text of each of its rows.
func texts(v *vec.Vector) []string {
	all := make([]string, v.Len)
	for row := range all {
		all[row] = string(codec.AppendLiteral(nil, v, row))
	}
	return all
}

func randomRows(r *rand.Rand, n, lowest, limit int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(lowest + r.IntN(limit-lowest))
	}
	return rows
}

func taken(model []string, rows []int32, null string) (out []string) {
	for _, row := range rows {
		if row < 0 {
			out = append(out, null)
		} else {
			out = append(out, model[row])
		}
	}
	return out
}

// step applies one random operation to a vector and to its model.
func step(r *rand.Rand, a *vec.Arena, v *vec.Vector, model []string) (*vec.Vector, []string) {
	n, null := 1+r.IntN(20), texts(vec.AllNull(a, v.Type, 1))[0]
	switch r.IntN(12) {
	case 0:
		lo := r.IntN(v.Len)
		hi := lo + 1 + r.IntN(v.Len-lo)
		return vec.Slice(a, v, lo, hi), model[lo:hi]
	case 1:
		rows := randomRows(r, n, 0, v.Len)
		return vec.Take(a, v, rows), taken(model, rows, null)
	case 2:
		rows := randomRows(r, n, -1, v.Len)
		return vec.TakeOrNull(a, v, rows), taken(model, rows, null)
	case 3:
		return vec.Concat(a, v.Type, v, vec.AllNull(a, v.Type, 1), v), slices.Concat(model, []string{null}, model)
	case 4:
		return vec.Repeat(a, v, n), slices.Repeat(model[:1], n)
	case 5:
		b := vec.NewBuilder(v.Type)
		b.Append(a, v)
		b.AppendNull()
		b.Append(a, vec.Flatten(a, v))
		return b.Vector(), slices.Concat(model, []string{null}, model)
	case 6:
		if v.HasNulls() {
			return vec.Flatten(a, v), model
		}
		codes := randomRows(r, n, 0, v.Len)
		return vec.NewDictionary(a, vec.Store(a, vec.Flatten(a, v)), codes, nil), taken(model, codes, null)
	case 7:
		from := slices.Repeat([]int32{-1}, v.Len+n)
		rows := make([]int32, v.Len)
		for i, at := range r.Perm(len(from))[:v.Len] {
			rows[i], from[at] = int32(at), int32(i)
		}
		return vec.Scatter(a, v.Type, len(from), vec.Piece{Values: v, Rows: rows}), taken(model, from, null)
	case 8:
		first, second := randomRows(r, n, -1, v.Len), randomRows(r, n, -1, n)
		b := vec.NewBatch(a, v.Len, v, v).TakeOrNull(first).TakeOrNull(second).Slice(n/2, n)
		return b.Col(1), taken(taken(model, first, null), second, null)[n/2:]
	case 9, 10:
		lowest, rows := -r.IntN(2), vec.NewChunkBuilder([]types.Type{v.Type})
		first, second := randomRows(r, n, lowest, v.Len), randomRows(r, n, 0, v.Len)
		rows.Append(vec.NewBatch(a, v.Len, v).TakeOrNull(first))
		rows.Append(vec.NewBatch(a, v.Len, vec.Store(a, v)).Take(second))
		return rows.Chunk().Cols[0], taken(model, slices.Concat(first, second), null)
	}
	mask, from := make([]bool, v.Len), vec.Sequence(nil, 0, v.Len)
	for _, row := range randomRows(r, 2, 0, v.Len) {
		mask[row], from[row] = true, -1
	}
	return vec.WithNulls(a, vec.Slice(a, v, 0, v.Len), mask), taken(model, from, null)
}

func TestOperationsKeepValues(t *testing.T) {
	a := &vec.Arena{Poison: true}
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		v := vectest.Rows(r, vectest.Schema(r, 2), 1+r.IntN(30)).Cols[0]
		model, scope := texts(v), a.Open()
		for i := range 8 {
			if v, model = step(r, a, v, model); !slices.Equal(texts(v), model) {
				t.Fatalf("seed %d, step %d, %v:\n got %q\nwant %q", seed, i, v.Type, texts(v), model)
			}
		}
		hashes, stored := vec.Hash(a, v.Len, v), vec.Store(a, v)
		for _, i := range randomRows(r, 20, 0, v.Len) {
			for j := range v.Len {
				if equal := vec.Compare(v, int(i), v, j) == 0; equal && hashes[i] != hashes[j] {
					t.Fatalf("seed %d: %s and %s are equal but hash apart", seed, model[i], model[j])
				}
			}
		}
		if a.Release(scope); !slices.Equal(texts(stored), model) {
			t.Fatalf("seed %d: a stored %v did not outlast its scope", seed, stored.Type)
		}
	}
}

func TestColumnReadInAnInnerScopeIsReadAgain(t *testing.T) {
	a := &vec.Arena{Poison: true}
	b := vec.NewBatch(a, 3, vec.Of(a, types.IntType, []int32{7, 8, 9}, nil)).Take([]int32{2, 0})
	scope := a.Open()
	b.Col(0)
	a.Release(scope)
	if got := vec.Values[int32](b.Col(0)); !slices.Equal(got, []int32{9, 7}) {
		t.Errorf("got %v", got)
	}
}

func TestFloatOrder(t *testing.T) {
	v := vec.Of(nil, types.DoubleType, []float64{math.NaN(), 0, math.Inf(1), math.Copysign(0, -1), -math.NaN(), -1}, nil)
	hashes := vec.Hash(nil, v.Len, v)
	if hashes[1] != hashes[3] || hashes[0] != hashes[4] || vec.Compare(v, 0, v, 2) <= 0 {
		t.Errorf("zeros and NaNs must each be one key, with NaN above infinity")
	}
	if least, greatest := vec.Extremes(v); least != 5 || !math.IsNaN(vec.At[float64](v, greatest)) {
		t.Errorf("extremes at %d and %d", least, greatest)
	}
}

// The string hash has its own assembly for each processor, and a branch for each range of lengths.
func TestHashesAreTheSameOnEveryMachine(t *testing.T) {
	texts, numbers := make([]string, 3000), make([]float64, 3000)
	for i := range texts {
		texts[i], numbers[i] = strings.Repeat("weft, né", i)[:i], math.Sqrt(float64(i-9))
	}
	var all uint64
	for _, hash := range vec.Hash(nil, len(texts), vec.Of(nil, types.StringType, texts, nil), vec.Of(nil, types.DoubleType, numbers, nil)) {
		all += hash
	}
	if all != 0x7355f2dbfa76c265 {
		t.Errorf("the hashes add up to %#x", all)
	}
}

func TestALongStringAmongShortOnesStillSplitsABatch(t *testing.T) {
	const rows = 100
	for _, size := range []int{1000, 70_000} {
		flat := vec.Of(nil, types.StringType, []string{"a", strings.Repeat("x", size)}, nil)
		selected := vec.NewChunkBuilder([]types.Type{types.StringType})
		selected.Append(vec.NewBatch(nil, 2, vec.Store(nil, flat)).Take([]int32{0, 1}))
		for _, v := range []*vec.Vector{
			vec.Store(nil, flat), vec.Store(nil, vec.Store(nil, flat)), selected.Chunk().Cols[0],
			vec.NewDictionary(nil, vec.AsEntries(flat), []int32{0, 1}, nil),
		} {
			for row, wantRuns := range []int{1, rows} {
				runs := 0
				_ = vec.NewBatch(nil, 2, v).Take(slices.Repeat([]int32{int32(row)}, rows)).Split(1500, func(*vec.Batch, int) error {
					runs++
					return nil
				})
				if runs != wantRuns {
					t.Errorf("copies of row %d came in %d runs, want %d", row, runs, wantRuns)
				}
			}
		}
	}
}
