package join

import (
	"math/bits"

	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/sortkey"
	"github.com/weft/weft/internal/vec"
)

// hashed is the table for sparse words: open addressing, in radix partitions that
// take the low bits of a word's hash. The high bits pick the slot.
type hashed struct {
	parts [][]slot
	keys  []*vec.Vector // nil if equal words mean equal keys
}

// A slot has its word in halves so that it takes 12 bytes.
type slot struct {
	low, high uint32
	row       int32 // 1 + the leader; 0 if the slot is free
}

func (s *slot) word() uint64 { return uint64(s.low) | uint64(s.high)<<32 }

// slotsFor keeps a table that fits the cache sparse, so that few keys need a second look.
func slotsFor(rows int) int {
	const cachedSlots = 1 << 15
	return max(2*rows, min(8*rows, cachedSlots)) + 1
}

func newHashed(j *join, parts, rows int, keys []*vec.Vector) (*hashed, error) {
	const slotBytes = 12
	return &hashed{make([][]slot, parts), keys}, j.held.Grow(slotBytes * int64(parts) * int64(slotsFor(rows/parts)))
}

// home returns the part that a word belongs to, and the first slot to try.
func (t *hashed) home(word uint64) (slots []slot, at int) {
	hash := vec.Mix(0, word)
	slots = t.parts[t.partOf(hash)]
	return slots, scale(hash, len(slots))
}

func (t *hashed) partOf(hash uint64) int { return int(hash) & (len(t.parts) - 1) }

func scale(hash uint64, n int) int {
	at, _ := bits.Mul64(hash, uint64(n))
	return int(at)
}

func next(slots []slot, at int) int {
	if at++; at == len(slots) {
		return 0
	}
	return at
}

// inPart is 1 if a word belongs to a part, and 0 if not.
func (t *hashed) inPart(word uint64, part int) int {
	return int(uint((t.partOf(vec.Mix(0, word))^part)-1) >> (bits.UintSize - 1))
}

func (t *hashed) fill(j *join, w *pipeline.Worker, part int, words []uint64, follow func(row, leader int32)) error {
	count := 0
	for _, word := range words {
		count += t.inPart(word, part)
	}
	slots := make([]slot, slotsFor(count))
	t.parts[part] = slots
	return eachBatch(j.query, w, 0, len(words), func(lo, hi int) error {
		rows, n := vec.Scratch[int32](w.Arena, hi-lo), 0
		for i, word := range words[lo:hi] {
			rows[n] = int32(lo + i)
			n += t.inPart(word, part)
		}
		// A first pass without branches lets the cache misses overlap.
		taken := vec.Scratch[int32](w.Arena, n)
		for i, row := range rows[:n] {
			taken[i] = slots[scale(vec.Mix(0, words[row]), len(slots))].row
		}
		for _, row := range rows[:n] {
			word := words[row]
			if s := t.seek(word, t.keys, int(row)); s.row == 0 {
				*s = slot{uint32(word), uint32(word >> 32), row + 1}
			} else {
				follow(row, s.row-1)
			}
		}
		return nil
	})
}

// seek returns the slot of a row's key, or the free one that it would take. Given no
// columns, it goes by the word alone.
func (t *hashed) seek(word uint64, cols []*vec.Vector, row int) *slot {
	for slots, at := t.home(word); ; at = next(slots, at) {
		s := &slots[at]
		if s.row == 0 || s.word() == word && (cols == nil || t.isKey(int(s.row-1), cols, row)) {
			return s
		}
	}
}

func (t *hashed) isKey(leader int, cols []*vec.Vector, row int) bool {
	for k, v := range cols {
		if vec.Compare(t.keys[k], leader, v, row) != 0 {
			return false
		}
	}
	return true
}

// find first tries every word's first slot, without a branch, so that cache misses overlap.
func (t *hashed) find(a *vec.Arena, words []uint64) []int32 {
	leaders, unsure, n := vec.Scratch[int32](a, len(words))[:len(words)], vec.Scratch[int32](a, len(words)), 0
	differences := vec.Scratch[uint64](a, len(words))[:len(words)]
	for i, word := range words {
		slots, at := t.home(word)
		leaders[i], differences[i] = slots[at].row-1, slots[at].word()^word
	}
	for i, difference := range differences {
		unsure[n] = int32(i)
		n += int((difference | -difference) >> 63 & uint64(^uint32(leaders[i])>>31))
	}
	for _, i := range unsure[:n] {
		leaders[i] = t.seek(words[i], nil, 0).row - 1
	}
	return leaders
}

// check corrects the leaders of keys that only share a hash with them.
func (t *hashed) check(a *vec.Arena, keys *vec.Batch, words []uint64, leaders []int32) {
	defer a.Release(a.Open())
	found := whereFound(a, leaders)
	differ, candidates, present := vec.Alloc[bool](a, len(found)), leaders, keys
	if len(found) < keys.Len {
		candidates, present = vec.Pick(a, leaders, found), keys.Take(found)
	}
	for k, stored := range t.keys {
		sortkey.MarkUnequal(a, differ, present.Col(k), vec.Take(a, stored, candidates))
	}
	if vec.Any(differ) {
		for _, row := range vec.Pick(a, found, vec.Where(a, differ, true)) {
			leaders[row] = t.seek(words[row], keys.Cols(), int(row)).row - 1
		}
	}
}
