package window

import (
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/fn/function"
)

// A ranking is the order of a block's rows.
type ranking struct {
	locate func(places []int64, n int64)
	places []int64 // scratch
	sorted []int32 // the row of each rank
	ranks  []int32 // the rank of each row
}

func newRanking(sorted []int32, statistic *function.OrderStatistic) ranking {
	r := ranking{statistic.Places, make([]int64, statistic.Picks), slices.Clone(sorted), make([]int32, len(sorted))}
	for rank, row := range sorted {
		r.ranks[row] = int32(rank)
	}
	return r
}

// A weightTree is the tally for percentiles of values that have frequencies: a Fenwick tree of those, by rank.
type weightTree struct {
	ranking
	weights []int64 // by row
	sums    []int64 // from 1
}

func (t *weightTree) add(row int32)    { t.change(row, t.weights[row]) }
func (t *weightTree) remove(row int32) { t.change(row, -t.weights[row]) }

func (t *weightTree) change(row int32, by int64) {
	for node := int(t.ranks[row]) + 1; node < len(t.sums); node += node & -node {
		t.sums[node] += by
	}
}

func (t *weightTree) pick(rows []int32, n int64) {
	t.locate(t.places, n)
	for i, place := range t.places {
		rank := 0
		for step := 1 << bits.Len(uint(len(t.sorted))); step > 0; step /= 2 {
			if rank+step < len(t.sums) && t.sums[rank+step] <= place {
				rank, place = rank+step, place-t.sums[rank+step]
			}
		}
		rows[i] = t.sorted[rank]
	}
}

// A rankSet is the tally for other percentiles: the ranks of its rows. It keeps a finger on each
// place that was picked, which moves at most a step for each row that comes or goes.
type rankSet struct {
	ranking
	members bitTree
	fingers []finger
}

// A finger is a rank, and the number of members below it.
type finger struct{ rank, below int32 }

func (s *rankSet) add(row int32) {
	rank := s.ranks[row]
	s.members.add(rank)
	for i := range s.fingers {
		s.fingers[i].below -= (rank - s.fingers[i].rank) >> 31
	}
}

func (s *rankSet) remove(row int32) {
	rank := s.ranks[row]
	s.members.remove(rank)
	for i := range s.fingers {
		s.fingers[i].below += (rank - s.fingers[i].rank) >> 31
	}
}

func (s *rankSet) pick(rows []int32, n int64) {
	s.locate(s.places, n)
	for i := range rows {
		f, place := &s.fingers[i], int32(s.places[i])
		for ; f.below > place; f.below-- {
			f.rank = s.members.atOrBefore(f.rank - 1)
		}
		f.rank = s.members.atOrAfter(f.rank)
		for ; f.below < place; f.below++ {
			f.rank = s.members.atOrAfter(f.rank + 1)
		}
		rows[i] = s.sorted[f.rank]
	}
}

// A bitTree is a set of numbers. Its first level has a bit for each, and every other level a bit
// for each word of the last that is not zero.
type bitTree [][]uint64

func newBitTree(n int) (t bitTree) {
	for len(t) == 0 || n > 1 {
		n = n/64 + 1
		t = append(t, make([]uint64, n))
	}
	return t
}

func (t bitTree) add(i int32) {
	for _, level := range t {
		level[i>>6] |= 1 << (i & 63)
		i >>= 6
	}
}

func (t bitTree) remove(i int32) {
	for _, level := range t {
		level[i>>6] &^= 1 << (i & 63)
		i >>= 6
		if level[i] != 0 {
			return
		}
	}
}

// atOrAfter returns the least member from i on. There must be one.
func (t bitTree) atOrAfter(i int32) int32 {
	level := 0
	for ; t[level][i>>6]>>(i&63) == 0; level++ {
		i = i>>6 + 1
	}
	i += int32(bits.TrailingZeros64(t[level][i>>6] >> (i & 63)))
	for ; level > 0; level-- {
		i = i<<6 + int32(bits.TrailingZeros64(t[level-1][i]))
	}
	return i
}

// atOrBefore returns the greatest member up to i. There must be one.
func (t bitTree) atOrBefore(i int32) int32 {
	level := 0
	for ; t[level][i>>6]<<(^i&63) == 0; level++ {
		i = i>>6 - 1
	}
	i -= int32(bits.LeadingZeros64(t[level][i>>6] << (^i & 63)))
	for ; level > 0; level-- {
		i = i<<6 + 63 - int32(bits.LeadingZeros64(t[level-1][i]))
	}
	return i
}

// A tournament is the tally for a mode. Each distinct value is a leaf of a binary tree, in which
// every node has the greatest score below it. A score is a count and then, to settle ties,
// the complement of the value's place.
type tournament struct {
	scores []uint64 // node i has the children 2i and 2i+1
	values []int32  // the place of each row's, among the distinct ones
	latest []int32  // the last row that came with each
}

const onePoint = 1 << 32

// newTournament takes the rows in order, and where each distinct value starts among them.
func newTournament(sorted, starts []int32) *tournament {
	distinct := len(starts) - 1
	t := &tournament{scores: make([]uint64, 2*distinct), values: make([]int32, len(sorted)), latest: make([]int32, distinct)}
	for value := range distinct {
		t.scores[distinct+value] = uint64(^uint32(value))
		for _, row := range sorted[starts[value]:starts[value+1]] {
			t.values[row] = int32(value)
		}
	}
	return t
}

func (t *tournament) add(row int32) {
	t.latest[t.values[row]] = row
	leaf := len(t.latest) + int(t.values[row])
	t.replay(leaf, t.scores[leaf]+onePoint)
}

func (t *tournament) remove(row int32) {
	leaf := len(t.latest) + int(t.values[row])
	t.replay(leaf, t.scores[leaf]-onePoint)
}

func (t *tournament) replay(node int, score uint64) {
	for ; node > 0 && t.scores[node] != score; node /= 2 {
		t.scores[node] = score
		score = max(score, t.scores[node^1])
	}
}

func (t *tournament) pick(rows []int32, _ int64) { rows[0] = t.latest[^uint32(t.scores[1])] }
