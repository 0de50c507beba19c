package hashtable

import (
	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// byHash takes any keys. It groups rows by their hashes, then checks them
// against the stored keys a column at a time.
type byHash struct{ table table[keyless] }

func (s *byHash) size() int64 { return s.table.size() }

func (s *byHash) assign(g *Grouper, a *vec.Arena, keys []*vec.Vector, groups []int32) {
	s.assignHashed(g, a, keys, vec.Hash(a, len(groups), keys...), groups)
}

func (s *byHash) assignHashed(g *Grouper, a *vec.Arena, keys []*vec.Vector, hashes []uint64, groups []int32) {
	short, none := shorten(a, hashes), make([]keyless, len(hashes))
	fresh := s.table.assign(a, none, short, groups)
	g.store(a, keys, fresh)
	if len(fresh) < len(groups) {
		verify(g, a, &s.table, keys, none, short, groups)
	}
}

func shorten(a *vec.Arena, hashes []uint64) []uint32 {
	short := vec.Scratch[uint32](a, len(hashes))
	for i, hash := range hashes {
		short[i] = uint32(hash)
	}
	return short
}

// hashKeys changes to byHash, and enters the keys that another strategy has numbered.
func (g *Grouper) hashKeys(a *vec.Arena) {
	s := new(byHash)
	g.strategy = s
	s.table.reserve(g.Len())
	g.replay(a, func(keys []*vec.Vector, first int32) {
		for i, hash := range vec.Hash(a, keys[0].Len, keys...) {
			s.table.add(keyless{}, uint32(hash), first+int32(i))
		}
	})
}

// verify corrects the groups of rows whose fingerprint was that of another key.
func verify[K tableKey](g *Grouper, a *vec.Arena, t *table[K], keys []*vec.Vector, prints []K, hashes []uint32, groups []int32) {
	differs := g.suspects(a, keys, groups)
	if !vec.Any(differs) {
		return
	}
	for _, row := range vec.Where(a, differs, true) {
		groups[row] = search(g, t, keys, int(row), hashes[row])
		if groups[row] < 0 {
			groups[row] = int32(g.Len())
			t.reserve(1)
			t.add(prints[row], hashes[row], groups[row])
			g.store(a, keys, []int32{row})
		}
	}
}

// suspects marks at least the rows whose keys are not those of their groups.
func (g *Grouper) suspects(a *vec.Arena, keys []*vec.Vector, groups []int32) []bool {
	differs := vec.Alloc[bool](a, len(groups))
	for i, stored := range g.Keys().Cols {
		markDifferent(a, differs, keys[i], vec.Take(a, stored, groups))
	}
	return differs
}

func isKeyOf(stored []*vec.Vector, group int32, keys []*vec.Vector, row int) bool {
	for i, key := range keys {
		if vec.Compare(key, row, stored[i], int(group)) != 0 {
			return false
		}
	}
	return true
}

// search compares a row with every key that has its hash, and returns its group or -1.
func search[K tableKey](g *Grouper, t *table[K], keys []*vec.Vector, row int, hash uint32) int32 {
	stored, mask := g.Keys().Cols, uint32(len(t.slots)-1)
	for at := hash & mask; t.slots[at].group != 0; at = (at + 1) & mask {
		if group := t.slots[at].group - 1; t.slots[at].hash == hash && isKeyOf(stored, group, keys, row) {
			return group
		}
	}
	return -1
}

// markDifferent marks at least the rows in which two vectors differ.
func markDifferent(a *vec.Arena, differs []bool, x, y *vec.Vector) {
	if x.Encoding() == vec.Dictionary && y.Encoding() == vec.Dictionary && x.Base() == y.Base() {
		x, y = vec.Of(a, types.IntType, x.Codes(), x.Nulls), vec.Of(a, types.IntType, y.Codes(), y.Nulls)
	}
	x, y = vec.Flatten(a, x), vec.Flatten(a, y)
	switch x.Layout() {
	case vec.Int32:
		markUnequal[int32](a, differs, x, y)
	case vec.Int64:
		markUnequal[int64](a, differs, x, y)
	case vec.String:
		markUnequal[string](a, differs, x, y)
	default:
		sortkey.MarkUnequal(a, differs, x, y)
	}
}

func markUnequal[T int32 | int64 | string](a *vec.Arena, differs []bool, x, y *vec.Vector) {
	xs, ys := vec.Values[T](x)[:len(differs)], vec.Values[T](y)[:len(differs)]
	marks := vec.Reinterpret[uint8](differs)[:len(differs)]
	if x.Nulls == nil && y.Nulls == nil {
		for i := range marks {
			marks[i] |= uint8(one(xs[i] != ys[i]))
		}
		return
	}
	xNulls, yNulls := nullBits(a, x)[:len(marks)], nullBits(a, y)[:len(marks)]
	for i := range marks { // NULLs come at random, so there is no branch on them
		marks[i] |= xNulls[i] ^ yNulls[i] | uint8(one(xs[i] != ys[i]))&^xNulls[i]
	}
}

func nullBits(a *vec.Arena, v *vec.Vector) []uint8 {
	if v.Nulls == nil {
		return vec.Alloc[uint8](a, v.Len)
	}
	return vec.Reinterpret[uint8](v.Nulls)
}
