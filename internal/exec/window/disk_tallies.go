package window

// diskRanks is a [rankSet] that keeps only how many members each stretch of ranks has. Whether
// a rank is a member shows in its row, which is read from disk as a finger passes it.
type diskRanks struct {
	block    *diskBlock
	counts   []int16
	occupied bitTree // the stretches that have any
	fingers  []diskFinger
	places   []int64 // scratch
}

type diskFinger struct {
	rank    int32
	below   int64 // the weights of the members
	rows    columnReader[int32]
	weights weightReader
}

const stretchBits = 9

func newDiskRanks(d *diskBlock) *diskRanks {
	stretches := int(d.ranked>>stretchBits) + 1
	s := &diskRanks{block: d, counts: make([]int16, stretches), occupied: newBitTree(stretches)}
	for range d.follower.Bound.OrderStatistic.Picks {
		s.fingers = append(s.fingers, diskFinger{
			rows: columnReader[int32]{block: d, pages: d.values, column: rowColumn}, weights: d.newWeightReader(d.values, d.valueTypes()),
		})
	}
	s.places = make([]int64, len(s.fingers))
	return s
}

func (s *diskRanks) add(e entry) {
	s.counts[e.rank>>stretchBits]++
	s.occupied.add(e.rank >> stretchBits)
	s.shift(e.rank, e.weight)
}

func (s *diskRanks) remove(e entry) {
	s.counts[e.rank>>stretchBits]--
	if s.counts[e.rank>>stretchBits] == 0 {
		s.occupied.remove(e.rank >> stretchBits)
	}
	s.shift(e.rank, -e.weight)
}

func (s *diskRanks) shift(rank int32, by int64) {
	for i := range s.fingers {
		if f := &s.fingers[i]; rank < f.rank {
			f.below += by
		}
	}
}

func (s *diskRanks) pick(ranks []int32, n int64) {
	d := s.block
	d.follower.Bound.OrderStatistic.Places(s.places, n)
	for i, place := range s.places {
		f := &s.fingers[i]
		for f.below > place && d.err == nil {
			f.rank = s.nearest(f, f.rank-1, -1)
			f.below -= f.weights.of(f.rank)
		}
		f.rank = s.nearest(f, f.rank, 1)
		for d.err == nil && f.below+f.weights.of(f.rank) <= place {
			f.below += f.weights.of(f.rank)
			f.rank = s.nearest(f, f.rank+1, 1)
		}
		ranks[i] = f.rank
	}
}

// nearest returns the first member from a rank on, by steps of 1 or -1. There must be one.
func (s *diskRanks) nearest(f *diskFinger, rank, step int32) int32 {
	for d := s.block; d.err == nil; rank += step {
		switch stretch := rank >> stretchBits; {
		case s.counts[stretch] > 0:
		case step > 0:
			rank = s.occupied.atOrAfter(stretch) << stretchBits
		default:
			rank = (s.occupied.atOrBefore(stretch)+1)<<stretchBits - 1
		}
		if row := f.rows.at(rank); d.err != nil || d.from <= row && row < d.to {
			break
		}
	}
	return rank
}

// A runningMode is for frames that lose no rows, in which only the value that has just come can take the lead.
type runningMode struct{ leader entry }

func (m *runningMode) add(e entry) {
	if e.nth > m.leader.nth || e.nth == m.leader.nth && e.value < m.leader.value {
		m.leader = e
	}
}

func (*runningMode) remove(entry)                  {}
func (m *runningMode) pick(ranks []int32, _ int64) { ranks[0] = m.leader.rank }

// A slidingMode is a tournament whose latest rows are ranks.
type slidingMode struct{ *tournament }

const slidingModeBytes = 20 // for each distinct value

func newSlidingMode(distinct int32) slidingMode {
	t := &tournament{scores: make([]uint64, 2*distinct), latest: make([]int32, distinct)}
	for value := range distinct {
		t.scores[distinct+value] = uint64(^uint32(value))
	}
	return slidingMode{t}
}

func (m slidingMode) add(e entry) {
	m.latest[e.value] = e.rank
	leaf := len(m.latest) + int(e.value)
	m.replay(leaf, m.scores[leaf]+onePoint)
}

func (m slidingMode) remove(e entry) {
	leaf := len(m.latest) + int(e.value)
	m.replay(leaf, m.scores[leaf]-onePoint)
}
