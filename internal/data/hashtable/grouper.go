// Package hashtable numbers the distinct keys of batches of rows.
//
// It uses only vectors and kernels. Its callers reserve the memory, and do the spilling.
package hashtable

import (
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A Grouper gives each distinct key a number, counting from 0, and keeps the keys.
// NULL is a key like any other, and keys are equal when [vec.Compare] says so.
type Grouper struct {
	keys     *vec.ChunkBuilder
	strategy strategy
	coded    codeMap
}

// A strategy is one way to find groups. It numbers new ones from g.Len(), and has
// g store their keys.
type strategy interface {
	assign(g *Grouper, a *vec.Arena, keys []*vec.Vector, groups []int32)
	size() int64
}

// A Way is how a grouper finds groups. It turns to another when the keys no longer suit it.
type Way int

// The ways.
const (
	Hashing Way = iota
	Runs        // of integers that ascend, and so do the groups
	Packing     // into a word or two
	Array       // that dense keys index
	Entries     // of one dictionary
)

// WaysFor lists those that keys of the given types may take, the first that is tried first.
func WaysFor(keys []types.Type) []Way {
	switch layout := vec.LayoutOf(keys[0]); {
	case len(keys) == 1 && layout == vec.String:
		return []Way{Entries, Hashing}
	case len(keys) == 1 && (layout == vec.Int32 || layout == vec.Int64):
		return []Way{Runs, Array, Packing, Hashing}
	case canPack(keys):
		return []Way{Array, Packing, Hashing}
	}
	return []Way{Hashing}
}

// NewGrouper returns an empty grouper of keys of the given types, at least one.
func NewGrouper(keys []types.Type) *Grouper {
	g := &Grouper{keys: vec.NewChunkBuilder(keys)}
	switch WaysFor(keys)[0] {
	case Entries: // which waits for a dictionary
		g.strategy = new(byText)
	case Runs:
		g.strategy = new(byRuns)
	case Array, Packing:
		g.strategy = newByPacking(keys)
	case Hashing:
		g.strategy = new(byHash)
	}
	return g
}

// NewHashGrouper returns an empty grouper that only hashes, as [Grouper.AssignHashed] needs.
func NewHashGrouper(keys []types.Type) *Grouper {
	return &Grouper{keys: vec.NewChunkBuilder(keys), strategy: new(byHash)}
}

// Reset empties a grouper from [NewHashGrouper] and keeps its memory, so that the next keys
// find it in cache. The vectors of [Grouper.Keys] must no longer be in use; their strings may be.
func (g *Grouper) Reset() {
	t := &g.strategy.(*byHash).table
	clear(t.slots)
	t.used, g.keys.Len = 0, 0
	for _, col := range g.keys.Cols {
		if v := col.Vector(); v.Layout().IsFixed() || v.Encoding() == vec.Dictionary {
			col.Recycle()
		} else {
			rows, bytes := v.Len, int(v.Size())-8*v.Len
			col.Reset()
			if v.Layout() == vec.String {
				col.Grow(rows+rows/16, bytes+bytes/16)
			}
		}
	}
}

// Len returns the number of groups.
func (g *Grouper) Len() int { return g.keys.Len }

// Way returns the one that g has now.
func (g *Grouper) Way() Way {
	switch s := g.strategy.(type) {
	case *byRuns:
		return Runs
	case byEntries:
		return Entries
	case *byPacking:
		if s.direct != nil {
			return Array
		}
		return Packing
	}
	return Hashing
}

// ArraySlots returns the size of the array that the keys index, or 0 if they are not so dense.
func (g *Grouper) ArraySlots() int {
	if s, ok := g.strategy.(*byPacking); ok {
		return len(s.direct)
	}
	if _, ok := g.strategy.(byEntries); ok {
		return len(g.coded.groups)
	}
	return 0
}

// Keys returns each group's key, as its first row had it.
func (g *Grouper) Keys() vec.Chunk { return g.keys.Chunk() }

// Size returns the bytes of memory that g holds.
func (g *Grouper) Size() int64 {
	return g.keys.Size() + g.strategy.size() + 4*int64(cap(g.coded.groups))
}

// Assign returns the group of each row, adding groups for new keys.
func (g *Grouper) Assign(a *vec.Arena, keys []*vec.Vector) []int32 {
	groups := vec.Scratch[int32](a, keys[0].Len)
	defer a.Release(a.Open())
	switch key := keys[0]; {
	case len(keys) == 1 && repeatsOneKey(key):
		vec.Fill(groups, g.Assign(a, []*vec.Vector{vec.Slice(a, key, 0, 1)})[0])
	case len(keys) == 1 && key.Encoding() == vec.Dictionary:
		g.coded.assign(g, a, key, groups)
	default:
		g.strategy.assign(g, a, keys, groups)
	}
	return groups
}

// repeatsOneKey spots a column whose first row stands for the rest, as in a grouping set that leaves it out.
func repeatsOneKey(v *vec.Vector) bool {
	return v.Len > 1 && (v.Encoding() == vec.Constant || vec.Count(v.Nulls) == v.Len)
}

// AssignHashed is [Grouper.Assign] for rows whose [vec.Hash] is known.
func (g *Grouper) AssignHashed(a *vec.Arena, keys []*vec.Vector, hashes []uint64) []int32 {
	groups := vec.Scratch[int32](a, len(hashes))
	defer a.Release(a.Open())
	g.strategy.(*byHash).assignHashed(g, a, keys, hashes, groups)
	return groups
}

// store adds the keys of the rows that began new groups.
func (g *Grouper) store(a *vec.Arena, keys []*vec.Vector, fresh []int32) {
	if len(fresh) == 0 {
		return
	}
	for i, key := range keys {
		if len(fresh) < key.Len {
			key = vec.Take(a, key, fresh)
		}
		g.keys.Cols[i].Append(a, key)
	}
	g.keys.Len += len(fresh)
}

// replay passes the stored keys, in order, to a strategy that is being rebuilt.
func (g *Grouper) replay(a *vec.Arena, add func(keys []*vec.Vector, first int32)) {
	keys := g.Keys()
	for lo := 0; lo < keys.Len; lo += vec.BatchRows {
		scope := a.Open()
		add(keys.Slice(a, lo, min(lo+vec.BatchRows, keys.Len)).Cols(), int32(lo))
		a.Release(scope)
	}
}

// unseen stands in an array of groups for a key that no row has had yet.
const unseen = -1
