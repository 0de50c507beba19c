package join

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/buffer"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/query/physical"
)

// groups is the index of equalities. Rows with one key are a group, known by its first
// row, the head. With no keys there is one group, and searching it is a nested loop.
type groups struct {
	table   table
	words   func(a *vec.Arena, keys *vec.Batch) []uint64
	packing *packing      // nil if the words are hashes
	checked []*vec.Vector // the keys, if their words are only hashes
	coded   *pipeline.Local[codeMemo]
	// Unless every group is a single row, a head's is members[starts[head]:starts[head+1]].
	starts, members []int32
}

// A table finds heads by a word that stands for their key. It is built in parts,
// which share no memory.
type table interface {
	// fill enters the rows whose words belong to one part, in order. It calls follow
	// for a row whose key is that of an earlier one.
	fill(j *join, w *pipeline.Worker, part int, words []uint64, follow func(row, head int32)) error
	// find returns the first head with each word, or -1.
	find(a *vec.Arena, words []uint64) []int32
}

// newGroups picks the table from the range of the keys.
func (j *join) newGroups(keys vec.Chunk, equalities []physical.Comparison) (*groups, error) {
	const bytesPerRow = 8 + 3*4 // a word, and room to list the groups
	if err := j.held.Grow(bytesPerRow * int64(keys.Len)); err != nil {
		return nil, err
	}
	p, err := newPacking(j.query, keys, equalities)
	if err != nil {
		return nil, err
	}
	g := &groups{words: hashKeys, checked: keys.Cols, coded: pipeline.NewLocal[codeMemo](j.query, nil)}
	if p != nil {
		g.words, g.packing, g.checked = p.words, p, nil
	}
	words := make([]uint64, keys.Len)
	err = scan(j.query, keys, pipeline.Consumer{}, func(w *pipeline.Worker, b *vec.Batch, first int) error {
		copy(words[first:], g.words(w.Arena, b))
		return nil
	})
	if err != nil {
		return nil, err
	}
	const mostParts = 8 // since each reads all the words
	parts := 1 << (bits.Len(uint(min(j.query.Workers, mostParts, 1+keys.Len/buffer.RunRows(j.query)))) - 1)
	widest := uint64(j.query.Thresholds().IndexedKeys.Or(math.MaxInt))
	var choice physical.Alternative
	switch {
	case p != nil && p.greatest < widest/4 && isDense(p.greatest, keys.Len):
		choice = physical.ArrayIndex
		g.table, err = newDirect(j, parts, int(p.greatest)+1)
	case p != nil && p.greatest < widest && suitsBitmap(p.greatest, keys.Len):
		choice = physical.BitmapIndex
		g.table, err = newRanked(j, parts, words, p.greatest)
	default:
		choice = physical.HashIndex
		g.table, err = newHashed(j, parts, words, g.checked)
	}
	if len(equalities) > 0 {
		j.measures.Took(choice)
	}
	if err != nil {
		return nil, err
	}
	return g, g.fill(j, parts, words)
}

// isDense allows an array that is small, or no larger than a hash table would be.
func isDense(greatest uint64, rows int) bool {
	const mostSlotsPerRow, small = 6, 1 << 12
	return greatest < uint64(max(small, mostSlotsPerRow*rows))
}

// suitsBitmap allows one that fits the cache, or is no larger than a hash table would be.
func suitsBitmap(greatest uint64, rows int) bool {
	const mostBitsPerRow, mostCachedBitsPerRow, cached = 96, 2048, 1 << 23
	return greatest < uint64(max(mostBitsPerRow*rows, min(mostCachedBitsPerRow*rows, cached)))
}

func (g *groups) fill(j *join, parts int, words []uint64) error {
	var distances []int32 // from each row back to its head
	allocate := sync.OnceFunc(func() { distances = make([]int32, len(words)) })
	err := j.query.Parallel(parts, func(w *pipeline.Worker, part int) error {
		return g.table.fill(j, w, part, words, func(row, head int32) {
			allocate()
			distances[row] = row - head
		})
	})
	if err == nil && distances != nil {
		g.list(distances)
	}
	return err
}

func hashKeys(a *vec.Arena, keys *vec.Batch) []uint64 { return vec.Hash(a, keys.Len, keys.Cols()...) }

// list puts the rows of each group together, in order.
func (g *groups) list(distances []int32) {
	g.starts, g.members = make([]int32, len(distances)+1), make([]int32, len(distances))
	for row, distance := range distances {
		g.starts[int32(row)-distance]++
	}
	for i := 1; i < len(g.starts); i++ {
		g.starts[i] += g.starts[i-1]
	}
	for row, distance := range slices.Backward(distances) {
		start := &g.starts[int32(row)-distance]
		*start--
		g.members[*start] = int32(row)
	}
}

func (g *groups) isUnique() bool { return g.members == nil }

// find returns the head of each key's group, or -1.
func (g *groups) find(w *pipeline.Worker, keys *vec.Batch) []int32 {
	if g.checked != nil && keys.Width() == 1 && keys.Col(0).Encoding() == vec.Dictionary {
		return g.coded.Get(w).find(w.Arena, keys, g.findValues)
	}
	return g.findValues(w.Arena, keys)
}

func (g *groups) findValues(a *vec.Arena, keys *vec.Batch) []int32 {
	words := g.words(a, keys)
	heads := g.table.find(a, words)
	if g.checked != nil {
		g.table.(*hashed).check(a, keys, words, heads)
	}
	return heads
}

// listAll has even groups of one row listed.
func (g *groups) listAll(rows int) {
	if g.isUnique() {
		g.list(make([]int32, rows))
	}
}

// headsOfRows returns the head of each row's group, once they are listed.
func (g *groups) headsOfRows() []int32 {
	heads := make([]int32, len(g.members))
	for head := range heads {
		for _, row := range g.members[g.starts[head]:g.starts[head+1]] {
			heads[row] = int32(head)
		}
	}
	return heads
}

// crowding returns the size of the average row's group.
func (g *groups) crowding() float64 {
	if g.isUnique() {
		return 1
	}
	var pairs float64
	for head := range g.members {
		size := float64(g.starts[head+1] - g.starts[head])
		pairs += size * size
	}
	return pairs / float64(len(g.members))
}

// withoutNulls takes away the heads of the marked keys. The mask may be nil.
func withoutNulls(heads []int32, nulls []bool) []int32 {
	for i, null := range vec.Reinterpret[uint8](nulls) {
		heads[i] |= -int32(null)
	}
	return heads
}

func (g *groups) search(s *search) error { return g.pair(s, s.find(g)) }

// pair adds each key with the rows of its head's group.
func (g *groups) pair(s *search, heads []int32) error {
	a := s.worker.Arena
	keys := whereFound(a, heads)
	heads = vec.Pick(a, heads, keys)
	if g.isUnique() {
		for most := s.query.BatchRows; len(keys) > most; keys, heads = keys[most:], heads[most:] { // as elements may be
			s.probe, s.build = keys[:most], heads[:most]
			if err := s.flush(); err != nil {
				return err
			}
		}
		s.probe, s.build = keys, heads
		return nil
	}
	starts, ends := vec.Pick(a, g.starts, heads), vec.Pick(a, g.starts[1:], heads)
	vec.Pick(a, g.members, starts) // brings the groups into the cache, many at once
	// When one match is enough, a group is tried in rounds of growing size.
	step := len(g.members)
	if s.settled != nil {
		step = 1
	}
	for ; len(keys) > 0; step *= 4 {
		open := 0
		for i, key := range keys {
			from, to := starts[i], int32(min(int(starts[i])+step, int(ends[i])))
			if err := s.add(key, g.members[from:to]); err != nil {
				return err
			}
			if to < ends[i] && !s.isSettled(key) {
				keys[open], starts[open], ends[open] = key, to, ends[i]
				open++
			}
		}
		if err := s.flush(); err != nil {
			return err
		}
		keys = keys[:open]
	}
	return nil
}
