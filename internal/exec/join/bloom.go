package join

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/query/physical"
)

// A bloomFilter, of one hash, spares a hash table most of the words that it lacks.
// It is built only once a batch has mostly missed, and used while batches go on doing so.
type bloomFilter struct {
	isOn   atomic.Bool
	build  sync.Once
	shift  int
	bitmap []uint32

	measures *pipeline.Measures
}

// size prepares for some words, and returns the bytes that it may come to take.
func (f *bloomFilter) size(words int) int64 {
	const bitsPerWord, leastLog, mostLog = 16, 10, 30
	log := min(max(bits.Len(uint(words)*bitsPerWord), leastLog), mostLog)
	f.shift = 64 - log
	return 1 << log / 8
}

func (f *bloomFilter) adapt(passed, of int) {
	if isOn := 2*passed < of; of >= vec.BatchRows/32 && isOn != f.isOn.Load() {
		f.isOn.Store(isOn)
	}
}

func (f *bloomFilter) bit(word uint64) uint64 { return word * 0x9e3779b97f4a7c15 >> (f.shift & 63) }

// filter selects the words that may be in the slots.
func (f *bloomFilter) filter(a *vec.Arena, slots []slot, words []uint64) []int32 {
	f.build.Do(func() {
		f.measures.Took(physical.BloomFilter)
		f.bitmap = make([]uint32, 1<<(64-f.shift)/32+1)
		for i := range slots {
			bit := f.bit(slots[i].word()) // a free slot only lets word 0 through
			f.bitmap[bit/32] |= 1 << (bit % 32)
		}
	})
	numbers, passed := vec.Scratch[uint64](a, len(words))[:len(words)], vec.Scratch[int32](a, len(words))
	for i, word := range words {
		numbers[i] = f.bit(word)
	}
	return passed[:kernel.SelectSet(passed, f.bitmap, numbers, 0)]
}
