package aggregate

import (
	"math/bits"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A slidingSketch gives each frame the very count that a sketch of its rows would. It notes when it
// last saw each of the latest hashes, and each value that a register was offered, and so can forget them.
type slidingSketch struct {
	indexBits int
	hashes    recency  // one more than a sketch lists, at most
	cells     recency  // each a register times 64, plus a value
	offered   []uint64 // for each register, a bit for each value among the cells
	counts    [65]int32
	estimate  int64 // 0 if the counts have changed

	frames  []function.Span
	results []int64
}

func (s *slidingSketch) Expect(frames []function.Span) { s.frames, s.results = frames, s.results[:0] }

func (s *slidingSketch) Add(in *function.Input) {
	if s.offered == nil {
		s.offered, s.counts[0] = make([]uint64, 1<<s.indexBits), 1<<s.indexBits
	}
	for i, hash := range sketchHashes(in) {
		row := int32(in.Orders[i])
		s.answerUpTo(row)
		s.hashes.see(hash, row)
		if s.hashes.len() > mostListed+1 {
			s.hashes.dropOldest()
		}
		register, value := cellOf(hash, s.indexBits)
		cell := uint64(register)<<6 | uint64(value)
		isNew := s.cells.see(cell, row)
		if isNew {
			s.toggle(cell)
		}
	}
}

func (s *slidingSketch) toggle(cell uint64) {
	values := &s.offered[cell>>6]
	before := bits.Len64(*values >> 1)
	*values ^= 1 << (cell & 63)
	if after := bits.Len64(*values >> 1); after != before {
		s.counts[before]--
		s.counts[after]++
		s.estimate = 0
	}
}

// answerUpTo counts the frames that end before a row.
func (s *slidingSketch) answerUpTo(row int32) {
	for len(s.results) < len(s.frames) && s.frames[len(s.results)].End() <= row {
		start := s.frames[len(s.results)].Start()
		for s.hashes.hasBefore(start) {
			s.hashes.dropOldest()
		}
		for s.cells.hasBefore(start) {
			s.toggle(s.cells.dropOldest())
		}
		count := int64(s.hashes.len())
		if count > mostListed {
			if s.estimate == 0 {
				s.estimate = estimate(&s.counts, len(s.offered))
			}
			count = s.estimate
		}
		s.results = append(s.results, count)
	}
}

func (s *slidingSketch) Results(a *vec.Arena) *vec.Vector {
	s.answerUpTo(s.frames[len(s.frames)-1].End())
	return vec.Of(a, types.BigIntType, vec.Clone(a, s.results), nil)
}

func (s *slidingSketch) Size() int64 {
	const bytesPerEntry = 64 // with the map's
	return int64(8*len(s.offered) + bytesPerEntry*(cap(s.hashes.entries)+cap(s.cells.entries)))
}

// A recency is a set of keys in the order of the rows that last had them.
type recency struct {
	places  map[uint64]int32
	entries []sighting // a ring through entry 0, whose next is the oldest
	free    []int32
}

type sighting struct {
	key                 uint64
	row, previous, next int32
}

func (r *recency) len() int { return len(r.places) }

func (r *recency) see(key uint64, row int32) (isNew bool) {
	if r.places == nil {
		r.places, r.entries = map[uint64]int32{}, make([]sighting, 1)
	}
	at, isKnown := r.places[key]
	switch last := len(r.free) - 1; {
	case isKnown:
		r.unlink(at)
	case last >= 0:
		at, r.free = r.free[last], r.free[:last]
	default:
		at, r.entries = int32(len(r.entries)), append(r.entries, sighting{})
	}
	if !isKnown {
		r.places[key] = at
	}
	latest := r.entries[0].previous
	r.entries[at] = sighting{key, row, latest, 0}
	r.entries[latest].next, r.entries[0].previous = at, at
	return !isKnown
}

func (r *recency) unlink(at int32) {
	e := r.entries[at]
	r.entries[e.previous].next, r.entries[e.next].previous = e.next, e.previous
}

func (r *recency) hasBefore(row int32) bool {
	return r.len() > 0 && r.entries[r.entries[0].next].row < row
}

func (r *recency) dropOldest() (key uint64) {
	at := r.entries[0].next
	r.unlink(at)
	key, r.free = r.entries[at].key, append(r.free, at)
	delete(r.places, key)
	return key
}
