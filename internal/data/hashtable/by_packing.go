package hashtable

import (
	"slices"

	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// byPacking gives each column just the bits that its values have needed so far, and
// packs them into one or two words. Few enough bits index an array directly.
// When a value doesn't fit, the layout is worked out anew and the keys are replayed.
type byPacking struct {
	fields []field
	bits   [2]int // that the fields need in each word

	direct []int32 // the group, or unseen
	narrow table[uint64]
	wide   table[wide]
}

func canPack(keys []types.Type) bool {
	return !slices.ContainsFunc(keys, func(t types.Type) bool {
		return vec.LayoutOf(t) == vec.Int128 || vec.LayoutOf(t).IsNested()
	})
}

func newByPacking(keys []types.Type) *byPacking {
	s := &byPacking{fields: make([]field, len(keys))}
	for i, t := range keys {
		if vec.LayoutOf(t) == vec.String {
			s.fields[i].texts = NewGrouper([]types.Type{t})
		}
	}
	return s
}

func (s *byPacking) size() int64 {
	size := 4*int64(len(s.direct)) + s.narrow.size() + s.wide.size()
	for _, f := range s.fields {
		if f.texts != nil {
			size += f.texts.Size()
		}
	}
	return size
}

// wantsDirect allows an array that is small, or not much sparser than a table.
func (s *byPacking) wantsDirect(groups, rows int) bool {
	const mostBits = 25
	return s.bits[1] == 0 && s.bits[0] <= mostBits && 1<<s.bits[0] <= max(128*min(rows, vec.BatchRows), 16*groups)
}

func (s *byPacking) assign(g *Grouper, a *vec.Arena, keys []*vec.Vector, groups []int32) {
	if s.numbersPoorly(g.Len()) {
		turnToHashing(g, a, keys, groups)
		return
	}
	numbers := s.numbers(a, keys)
	words, fits := s.pack(a, numbers)
	if !fits || s.direct == nil && s.wantsDirect(g.Len(), len(groups)) {
		if !s.rebuild(g, a, numbers) {
			turnToHashing(g, a, keys, groups)
			return
		}
		words, _ = s.pack(a, numbers)
	}
	g.store(a, keys, s.lookUp(a, words, groups, int32(g.Len())))
}

// numbersPoorly reports whether there are more strings to number than groups, as when a
// name and an address only follow an id. One table of whole keys is then less work.
func (s *byPacking) numbersPoorly(groups int) bool {
	texts := 0
	for _, f := range s.fields {
		if f.texts != nil {
			texts += f.texts.Len()
		}
	}
	return texts > vec.BatchRows/2 && 2*texts > 3*groups
}

func turnToHashing(g *Grouper, a *vec.Arena, keys []*vec.Vector, groups []int32) {
	g.hashKeys(a)
	g.strategy.assign(g, a, keys, groups)
}

func (s *byPacking) numbers(a *vec.Arena, keys []*vec.Vector) []*vec.Vector {
	numbers := a.Vectors(len(keys))
	for i, key := range keys {
		numbers[i] = s.fields[i].number(a, key)
	}
	return numbers
}

func (s *byPacking) pack(a *vec.Arena, numbers []*vec.Vector) (words [2][]uint64, fits bool) {
	words[0] = vec.Alloc[uint64](a, numbers[0].Len)
	if s.bits[1] > 0 {
		words[1] = vec.Alloc[uint64](a, numbers[0].Len)
	}
	for i, v := range numbers {
		if !s.fields[i].pack(words, v) {
			return words, false
		}
	}
	return words, true
}

// rebuild lays the fields out for the stored keys and a new batch, if two words can hold them.
func (s *byPacking) rebuild(g *Grouper, a *vec.Arena, numbers []*vec.Vector) bool {
	g.replay(a, func(keys []*vec.Vector, _ int32) {
		for i, v := range s.numbers(a, keys) {
			s.fields[i].observe(v)
		}
	})
	s.bits = [2]int{}
	for i, v := range numbers {
		s.fields[i].observe(v)
		if !s.fields[i].place(&s.bits, 0) {
			return false
		}
	}
	s.direct, s.narrow, s.wide = nil, table[uint64]{}, table[wide]{}
	switch {
	case s.wantsDirect(g.Len(), numbers[0].Len):
		s.direct = make([]int32, 1<<s.bits[0])
		vec.Fill(s.direct, unseen)
	case s.bits[1] == 0: // in a table the word's other bits cost nothing, and put off the next rebuild
		var used [2]int
		for i := range s.fields {
			s.fields[i].place(&used, (64-s.bits[0])/len(s.fields))
		}
		s.narrow.reserve(g.Len() + numbers[0].Len)
	default:
		s.wide.reserve(g.Len() + numbers[0].Len)
	}
	g.replay(a, func(keys []*vec.Vector, first int32) {
		words, _ := s.pack(a, s.numbers(a, keys))
		s.lookUp(a, words, vec.Scratch[int32](a, keys[0].Len), first)
	})
	return true
}

// lookUp returns the rows that began new groups, which it numbers from next.
func (s *byPacking) lookUp(a *vec.Arena, words [2][]uint64, groups []int32, next int32) (fresh []int32) {
	switch {
	case s.direct != nil:
		if kernel.LookUp(groups, s.direct, words[0]) {
			return nil
		}
		return numberUnseen(s.direct, words[0], vec.WhereSign(a, groups, true), groups, next)
	case words[1] == nil:
		return s.narrow.assign(a, words[0], hashWords(a, words[0]), groups)
	}
	keys, hashes := vec.Scratch[wide](a, len(groups)), vec.Scratch[uint32](a, len(groups))
	for i := range keys {
		keys[i] = wide{Lo: words[0][i], Hi: int64(words[1][i])}
		hashes[i] = hashWide(keys[i])
	}
	return s.wide.assign(a, keys, hashes, groups)
}
