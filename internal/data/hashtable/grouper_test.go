package hashtable_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/hashtable"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/data/vec/vectest"
	"github.com/weft/weft/types"
)

// check feeds rows to assign a few at a time, and holds the groups to a Go map's.
func check(t *testing.T, r *rand.Rand, g *hashtable.Grouper, rows vec.Chunk, assign func(*vec.Arena, []*vec.Vector) []int32) {
	t.Helper()
	identity := func(cols []*vec.Vector, row int) (id []byte) {
		for _, v := range cols {
			id = vec.AppendIdentity(id, vec.WithoutNegativeZero(nil, vec.Take(nil, v, []int32{int32(row)})), 0)
		}
		return id
	}
	want := map[string]int32{}
	a := &vec.Arena{Poison: true}
	_ = rows.Each(a, 1+r.IntN(700), func(b *vec.Batch) error {
		groups := assign(a, b.Cols())
		keys := g.Keys().Cols
		for row, group := range groups {
			id := string(identity(b.Cols(), row))
			if earlier, ok := want[id]; ok && earlier != group || string(identity(keys, int(group))) != id {
				t.Fatalf("a row is in the wrong group, %d", group)
			}
			want[id] = group
		}
		return nil
	})
	if g.Len() != len(want) {
		t.Fatalf("%d groups, want %d", g.Len(), len(want))
	}
}

// drifting returns keys whose range grows, and whose NULLs come late, so that layouts are outgrown.
func drifting(r *rand.Rand, n int) *vec.Vector {
	values, texts, nulls := make([]int64, n), make([]string, n), make([]bool, n)
	widest, firstNull := 1+r.IntN(63), r.IntN(2*n)
	for i := range values {
		values[i] = int64(r.Uint64()) >> (63 - widest*i/n)
		texts[i] = fmt.Sprintf("%0*d", values[i]&31, values[i]%1000)
		nulls[i] = i > firstNull && r.IntN(9) == 0
	}
	switch r.IntN(4) {
	case 0:
		return vec.Of(nil, types.StringType, texts, nulls)
	case 1:
		codes := make([]int32, n)
		for i := range codes {
			codes[i] = r.Int32N(int32(i + 1))
		}
		return vec.NewDictionary(nil, vec.Of(nil, types.StringType, texts, nil), codes, nulls)
	}
	return vec.Of(nil, types.BigIntType, values, nulls)
}

func TestGroupsAreThoseOfAMap(t *testing.T) {
	for seed := range uint64(120) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			rows := vec.Chunk{Len: 1500}
			for range 1 + r.IntN(3) {
				rows.Cols = append(rows.Cols, drifting(r, rows.Len))
			}
			if seed%3 == 0 {
				rows = vectest.Rows(r, vectest.Schema(r, 1), 300)
			}
			var keys []types.Type
			for _, v := range rows.Cols {
				keys = append(keys, v.Type)
			}
			g := hashtable.NewGrouper(keys)
			check(t, r, g, rows, g.Assign)
		})
	}
}

// Keys come with one dictionary of distinct entries, and then perhaps with another, or with none.
func TestDistinctEntriesNeedNoTableUntilOtherKeysCome(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 0))
		dictionaries := lo.Times(2, func(int) *vec.Vector {
			texts := lo.Map(r.Perm(200), func(n, _ int) string { return fmt.Sprint(n) })
			return vec.AsDistinctEntries(vec.Of(nil, types.StringType, texts, nil))
		})
		codes, nulls := lo.Times(1500, func(int) int32 { return r.Int32N(200) }), lo.Times(1500, func(int) bool { return r.IntN(20) == 0 })
		rows := vec.Chunk{Len: len(codes), Cols: []*vec.Vector{vec.NewDictionary(nil, dictionaries[0], codes, nulls)}}
		places := make([]int32, 200) // of the first dictionary's entries in the second
		for i, text := range vec.Values[string](dictionaries[0]) {
			places[i] = int32(slices.Index(vec.Values[string](dictionaries[1]), text))
		}
		g := hashtable.NewGrouper([]types.Type{types.StringType})
		check(t, r, g, rows, func(a *vec.Arena, keys []*vec.Vector) []int32 {
			switch key := keys[0]; r.IntN(8) {
			case 0:
				return g.Assign(a, []*vec.Vector{vec.Flatten(a, key)})
			case 1:
				return g.Assign(a, []*vec.Vector{vec.NewDictionary(a, dictionaries[1], vec.Pick(a, places, key.Codes()), key.Nulls)})
			}
			return g.Assign(a, keys)
		})
	}
}

func TestEntriesMayRepeatAfterDistinctOnesOfNoRows(t *testing.T) {
	var a vec.Arena
	g := hashtable.NewGrouper([]types.Type{types.StringType})
	distinct := vec.AsDistinctEntries(vec.Of(nil, types.StringType, []string{"a", "b"}, nil))
	g.Assign(&a, []*vec.Vector{vec.NewDictionary(nil, distinct, []int32{}, nil)})
	repeating := vec.Of(nil, types.StringType, []string{"a", "a"}, nil)
	g.Assign(&a, []*vec.Vector{vec.NewDictionary(nil, repeating, []int32{0, 1}, nil)})
	if g.Len() != 1 {
		t.Errorf("one key makes %d groups", g.Len())
	}
}

func TestKeysWithOneHashStayApart(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	rows := vec.Chunk{Len: 300, Cols: []*vec.Vector{drifting(r, 300), drifting(r, 300)}}
	g := hashtable.NewHashGrouper([]types.Type{rows.Cols[0].Type, rows.Cols[1].Type})
	check(t, r, g, rows, func(a *vec.Arena, keys []*vec.Vector) []int32 {
		hashes := vec.Hash(a, keys[0].Len, keys...)
		for i := range hashes {
			hashes[i] %= 5
		}
		return g.AssignHashed(a, keys, hashes)
	})
}

func TestAFrozenGrouperFindsAKeyAlwaysOrNever(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		rows := vec.Chunk{Len: 1500, Cols: []*vec.Vector{drifting(r, 1500), drifting(r, 1500)}[:1+r.IntN(2)]}
		keys := lo.Map(rows.Cols, func(v *vec.Vector, _ int) types.Type { return v.Type })
		all, first := rows.Slice(nil, 0, rows.Len).Cols(), rows.Slice(nil, 0, 300).Cols()
		g, hashes := hashtable.NewGrouper(keys), vec.Hash(nil, rows.Len, all...)
		if seed%4 == 0 { // then many keys have one hash
			hashes = lo.Map(hashes, func(hash uint64, _ int) uint64 { return hash % 5 })
			g = hashtable.NewHashGrouper(keys)
			g.AssignHashed(nil, first, hashes[:300])
		} else {
			g.Assign(nil, first)
		}
		g.Freeze(nil)
		found, answers := g.Find(nil, all, hashes), map[int32]int32{}
		for row, key := range hashtable.NewGrouper(keys).Assign(nil, all) {
			isOwn := found[row] < 0 || lo.EveryBy(lo.Range(len(keys)), func(i int) bool {
				return vec.Compare(all[i], row, g.Keys().Cols[i], int(found[row])) == 0
			})
			if earlier, ok := answers[key]; ok && earlier != found[row] || !isOwn {
				t.Fatalf("seed %d: row %d is in the wrong group, %d", seed, row, found[row])
			}
			answers[key] = found[row]
		}
		if found[0] != 0 {
			t.Errorf("seed %d: the first key was not found", seed)
		}
	}
}
