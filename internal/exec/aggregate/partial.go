package aggregate

import (
	"slices"

	"github.com/weft/weft/internal/data/hashtable"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
)

// A stage says which rows a worker folds into its table. It defers the others. A worker only
// moves on to a later stage, so the rows of a key that it folds precede those that it defers.
type stage int

const (
	allKeys stage = iota
	hotKeys
	noKeys
)

// A partial is what one worker has gathered.
type partial struct {
	table     *table
	stage     stage
	wasSkewed bool
	// The table's groups and rows when it was last judged.
	judgedGroups, judgedRows int
	// missedRows have been deferred since then.
	missedRows int
}

func (g *grouping) add(w *pipeline.Worker, i int, b *vec.Batch) (err error) {
	s := g.workers.Get(w)
	if s.table == nil {
		s.table, err = g.newTable(false)
		if err != nil {
			return err
		}
		s.table.mayOverdraw = g.mayDefer
	}
	return s.table.paced(b, func(run *vec.Batch) error { return g.take(w, s, i, run) })
}

func (g *grouping) take(w *pipeline.Worker, s *partial, i int, b *vec.Batch) (err error) {
	switch s.stage {
	case allKeys:
		err = g.foldAll(w, s, i, b)
	case hotKeys:
		err = g.foldHot(w, s, i, b)
	case noKeys:
		return g.deferred[i].add(w, b, g.hash(b))
	}
	if g.mayDefer && g.isFull(s) {
		s.stage = noKeys
	}
	if err != nil {
		return err
	}
	return g.large.check(w, s.table)
}

func (g *grouping) keysOf(b *vec.Batch) []*vec.Vector {
	keys := b.Arena().Vectors(len(g.keys))
	for i := range keys {
		keys[i] = b.Col(i)
	}
	return keys
}

func (g *grouping) hash(b *vec.Batch) []uint64 { return vec.Hash(b.Arena(), b.Len, g.keysOf(b)...) }

// isFull allows for a table that grows by doubling.
func (g *grouping) isFull(s *partial) bool {
	held := s.table.reserved.Size()
	return s.table.isOverdrawn || spill.IsDue(g.query, held, held*int64(1+g.query.Workers))
}

// cachedGroups is how many a hash table may have and stay in the cache. It is a few batches short of doubling.
func (g *grouping) cachedGroups() int { return g.query.Thresholds().CachedGroups.Or(7 << 14) }

// isSmallArray reports whether dense keys bound a table to a size that is still quick to reach.
func (g *grouping) isSmallArray(t *table) bool {
	slots := t.grouper.ArraySlots()
	return slots > 0 && slots <= 16*g.cachedGroups()
}

func (g *grouping) foldAll(w *pipeline.Worker, s *partial, i int, b *vec.Batch) error {
	t, before := s.table, s.table.len()
	groups, err := t.assign(b, nil)
	if err != nil {
		return err
	}
	if err := t.fold(w, g.payloads[i], b, groups, nil); err != nil {
		return err
	}
	// A table that has outgrown the cache is judged each time that it doubles.
	gained, rows := t.len()-s.judgedGroups, t.rows-s.judgedRows
	if groups == nil || gained < max(s.judgedGroups, g.cachedGroups()) || t.grouper.Way() == hashtable.Runs || g.isSmallArray(t) {
		return nil
	}
	s.judgedGroups, s.judgedRows = t.len(), t.rows
	switch {
	case gained*10 > rows*6:
		s.stage = noKeys
	case isSkewed(groups, before, t.len()):
		s.stage, s.wasSkewed = hotKeys, true
		t.grouper.Freeze(w.Arena)
	}
	return nil
}

// isSkewed reports whether a batch brought a fair share of new groups, though most of its rows
// went to the earlier half of them. Keys that are even, or that come in bursts, don't do both.
func isSkewed(groups []int32, before, after int) bool {
	const fairShare = 16
	early := 0
	for _, group := range groups {
		if int(group) < after/2 {
			early++
		}
	}
	return 2*early > len(groups) && fairShare*(after-before) > len(groups)
}

func (g *grouping) foldHot(w *pipeline.Worker, s *partial, i int, b *vec.Batch) error {
	a, t, hashes := w.Arena, s.table, g.hash(b)
	groups := t.grouper.Find(a, g.keysOf(b), hashes)
	hot, cold := vec.WhereSign(a, groups, false), vec.WhereSign(a, groups, true)
	if len(hot) > 0 {
		if err := t.fold(w, g.payloads[i], b.Take(hot), vec.Pick(a, groups, hot), nil); err != nil {
			return err
		}
	}
	s.missedRows += len(cold)
	if s.missedRows > g.cachedGroups() {
		if s.missedRows > 2*(t.rows-s.judgedRows) { // other keys have become the common ones
			s.stage = noKeys
		}
		s.judgedRows, s.missedRows = t.rows, 0
	}
	if len(cold) == 0 {
		return nil
	}
	return g.deferred[i].add(w, b.Take(cold), vec.Pick(a, hashes, cold))
}

func (g *grouping) hasDeferred() bool {
	return slices.ContainsFunc(g.partials(), func(s *partial) bool { return s.stage != allKeys })
}
