package join

import (
	"math/bits"

	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
)

// ranked is the table for words that thinly cover a modest range, such as the ids that a
// filter has left. A bitmap turns most strangers away, and a word's rank among its set
// bits is a dense number.
type ranked struct {
	bitmap []uint32
	before []int32 // how many bits are set ahead of each element
	ranks  *direct
}

func newRanked(j *join, parts int, words []uint64, greatest uint64) (t *ranked, err error) {
	size := (greatest+1)/32 + 1
	if err := j.held.Grow(8 * int64(size)); err != nil {
		return nil, err
	}
	t = &ranked{bitmap: make([]uint32, size), before: make([]int32, size)}
	for _, word := range words {
		t.bitmap[word/32] |= 1 << (word % 32)
	}
	distinct := 0
	for i, element := range t.bitmap {
		t.before[i] = int32(distinct)
		distinct += bits.OnesCount32(element)
	}
	err = j.query.Parallel(parts, func(_ *pipeline.Worker, part int) error {
		mine := words[len(words)*part/parts : len(words)*(part+1)/parts]
		for i, word := range mine {
			mine[i] = t.rank(word)
		}
		return nil
	})
	if err == nil {
		t.ranks, err = newDirect(j, parts, distinct)
	}
	return t, err
}

func (t *ranked) rank(word uint64) uint64 {
	return uint64(int(t.before[word/32]) + bits.OnesCount32(t.bitmap[word/32]&(1<<(word%32)-1)))
}

// fill takes the words as [newRanked] left them, turned into ranks.
func (t *ranked) fill(j *join, w *pipeline.Worker, part int, ranks []uint64, follow func(row, head int32)) error {
	return t.ranks.fill(j, w, part, ranks, follow)
}

func (t *ranked) find(a *vec.Arena, words []uint64) []int32 {
	found := vec.Scratch[int32](a, len(words))
	found = found[:kernel.SelectSet(found, t.bitmap, words, 0)]
	ranks := vec.Scratch[uint64](a, len(found))
	for i, row := range found {
		ranks[i] = t.rank(words[row])
	}
	return spread(a, len(words), found, t.ranks.find(a, ranks))
}
