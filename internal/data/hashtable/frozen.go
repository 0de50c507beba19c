package hashtable

import "github.com/weft/weft/internal/data/vec"

// Freeze readies a grouper that has some groups for [Grouper.Find]. It gains no more.
func (g *Grouper) Freeze(a *vec.Arena) {
	if _, ok := g.strategy.(*byHash); !ok {
		g.hashKeys(a)
		g.coded = codeMap{}
	}
}

// Find returns the group of each row, given its [vec.Hash], or -1. It tries only a key's first slot,
// so it misses some keys that have a group, but those always, and seldom one that came early.
func (g *Grouper) Find(a *vec.Arena, keys []*vec.Vector, hashes []uint64) []int32 {
	groups := vec.Scratch[int32](a, len(hashes))
	defer a.Release(a.Open())
	t := &g.strategy.(*byHash).table
	missed := t.probeOnce(make([]keyless, len(hashes)), shorten(a, hashes), groups, vec.Scratch[int32](a, len(hashes)))
	for _, row := range missed {
		groups[row] = 0 // to check them too is less work than to pick out the others
	}
	differs := g.suspects(a, keys, groups)
	for _, row := range missed {
		groups[row], differs[row] = unseen, false
	}
	if !vec.Any(differs) {
		return groups
	}
	stored := g.Keys().Cols
	for _, row := range vec.Where(a, differs, true) {
		if !isKeyOf(stored, groups[row], keys, int(row)) {
			groups[row] = unseen
		}
	}
	return groups
}
