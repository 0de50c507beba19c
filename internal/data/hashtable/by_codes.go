package hashtable

import (
	"slices"

	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
)

// A codeMap remembers the group of each entry of the latest dictionary.
type codeMap struct {
	entries *vec.Vector
	groups  []int32 // by code, and with NULL last
}

func (m *codeMap) assign(g *Grouper, a *vec.Arena, key *vec.Vector, groups []int32) {
	if m.entries != key.Base() {
		switch g.strategy.(type) {
		case byEntries:
			g.hashKeys(a)
		case *byText:
			if g.Len() == 0 && key.Base().IsDistinct() {
				g.strategy = byEntries{}
			}
		}
		m.entries = key.Base()
		m.groups = slices.Grow(m.groups[:0], m.entries.Len+1)[:m.entries.Len+1]
		vec.Fill(m.groups, unseen)
	}
	codes := key.DistinctCodes(a)
	if kernel.LookUp(groups, m.groups, codes) {
		return
	}
	missed := vec.WhereSign(a, groups, true)
	if _, isOwn := g.strategy.(byEntries); isOwn {
		g.store(a, []*vec.Vector{key}, numberUnseen(m.groups, codes, missed, groups, int32(g.Len())))
		return
	}
	found := vec.Scratch[int32](a, len(missed))
	g.strategy.assign(g, a, []*vec.Vector{vec.Flatten(a, vec.Take(a, key, missed))}, found)
	for i, row := range missed {
		groups[row], m.groups[codes[row]] = found[i], found[i]
	}
}

// byEntries leaves it all to the codeMap, for as long as the keys share one dictionary whose entries
// are known to differ. No string is then hashed or copied.
type byEntries struct{}

func (byEntries) size() int64 { return 0 }

func (byEntries) assign(g *Grouper, a *vec.Arena, keys []*vec.Vector, groups []int32) {
	turnToHashing(g, a, keys, groups)
}

// numberUnseen settles the groups of the rows that an array missed. It returns those that began
// new ones, which it numbers from next.
func numberUnseen[I int32 | uint64](array []int32, indexes []I, missed, groups []int32, next int32) (fresh []int32) {
	fresh = missed[:0]
	for _, row := range missed {
		slot := &array[indexes[row]]
		if *slot == unseen {
			*slot, next, fresh = next, next+1, append(fresh, row)
		}
		groups[row] = *slot
	}
	return fresh
}
