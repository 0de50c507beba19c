package aggregate

import (
	"hash/maphash"
	"slices"

	"github.com/weft/weft/internal/data/vec"
)

// An index finds the members of a large set, by open addressing.
type index struct {
	slots []slot // a power of two, of which at most half are taken
	text  []byte // room for the members' strings
}

type slot struct {
	hash  uint32
	place int32 // plus 1; 0 marks a free slot
}

var seed = maphash.MakeSeed()

func hashOf[T comparable](value T) uint32 { return uint32(maphash.Comparable(seed, value)) }

func (x *index) home(hash uint32) uint32 { return hash & uint32(len(x.slots)-1) }

// add enters the latest member.
func (x *index) add(hash uint32, members int) {
	if 2*members > len(x.slots) {
		old := x.slots
		x.slots = make([]slot, max(2*len(old), 4*mostSearched))
		clear(x.slots) // a page that is fresh from the system faults twice if it is read first
		for _, s := range old {
			if s.place != 0 {
				x.enter(s)
			}
		}
	}
	x.enter(slot{hash, int32(members)})
}

func (x *index) enter(s slot) {
	at := x.home(s.hash)
	for x.slots[at].place != 0 {
		at = x.home(at + 1)
	}
	x.slots[at] = s
}

// keep returns a copy of s, beside the set's other strings.
func (x *index) keep(s string, setBytes int64) string {
	const mostRoom = 64 << 10
	if cap(x.text) < len(s) {
		x.text = make([]byte, 0, max(len(s), int(min(setBytes/16, mostRoom))))
	}
	kept := append(x.text, s...) //nolint:gocritic // the room goes on after it
	x.text = kept[len(kept):]
	return vec.StringOf(kept)
}

func (s *set[T]) lookUp(value T, hash uint32) *member[T] {
	x := s.index
	for at := x.home(hash); x.slots[at].place != 0; at = x.home(at + 1) {
		if found := x.slots[at]; found.hash == hash && s.members[found.place-1].value == value {
			return &s.members[found.place-1]
		}
	}
	return nil
}

// addToLarge is add for many values. It first touches the memory that each of a few will need, with
// no branch on what it finds, so that the processor overlaps the cache misses.
func (s *sets[T]) addToLarge(to *set[T], all []member[T]) {
	const few = 64
	var hashes [few]uint32
	var places [few]int32
	for some := range slices.Chunk(all, few) {
		x := to.index
		for i, m := range some {
			hashes[i] = hashOf(m.value)
		}
		for i := range some {
			places[i] = x.slots[x.home(hashes[i])].place
		}
		for i := range some {
			s.touched += to.members[max(places[i]-1, 0)].rows
		}
		for i := range some {
			if text, ok := any(&to.members[max(places[i]-1, 0)].value).(*string); ok && *text != "" {
				s.touched += uint64((*text)[0])
			}
		}
		for i, m := range some {
			s.addHashed(to, m, hashes[i])
		}
	}
}
