package window

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
)

// leaders has the least few words of each partition, in order.
type leaders struct {
	words []uint64
	ranks int
}

func (l *leaders) last(partition int32) uint64 { return l.words[(int(partition)+1)*l.ranks-1] }

func (l *leaders) offer(partition int32, word uint64) {
	words := l.words[int(partition)*l.ranks:][:l.ranks]
	at := len(words) - 1
	if word >= words[at] {
		return
	}
	for ; at > 0 && words[at-1] > word; at-- {
		words[at] = words[at-1]
	}
	words[at] = word
}

// leadingRows is the stream of those rows that may have one of the wanted ranks, to judge by
// the first sort key. With any row it has all that come before it in its partition.
func (h *hashed) leadingRows(out pipeline.Consumer) error {
	const wordBytes = 8
	ranks := h.how.Window.Ranks
	if err := h.held.Grow(wordBytes * int64(h.count*ranks*min(h.query.Workers, len(h.runs)))); err != nil {
		return err
	}
	found := pipeline.NewLocal(h.query, func() *leaders { return &leaders{slices.Repeat([]uint64{math.MaxUint64}, h.count*ranks), ranks} })
	err := h.query.Parallel(len(h.runs), func(w *pipeline.Worker, i int) error {
		mine := found.Get(w)
		return h.eachBatch(w, i, func(b *vec.Batch, _ int, partitions []int32) error {
			for row, word := range h.firstKeys(b) {
				mine.offer(partitions[row], word)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	all := slices.Collect(found.All())
	best := all[0]
	for _, other := range all[1:] {
		for i, word := range other.words {
			best.offer(int32(i/ranks), word)
		}
	}
	return h.query.Produce(len(h.runs), out, func(w *pipeline.Worker, i int) error {
		return h.eachBatch(w, i, func(b *vec.Batch, _ int, partitions []int32) error {
			kept := vec.Scratch[int32](w.Arena, b.Len)[:0]
			for row, word := range h.firstKeys(b) {
				if word <= best.last(partitions[row]) {
					kept = append(kept, int32(row))
				}
			}
			return w.Emit(out, b.Take(kept))
		})
	})
}

func (h *hashed) firstKeys(b *vec.Batch) []uint64 {
	return sortkey.Direction(h.node.OrderBy[0].Direction).Abbreviations(b.Arena(), b.Col(h.keys[0]))
}
