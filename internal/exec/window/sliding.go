package window

import (
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
)

// sliding is the strategy for any frames: a queue made of two stacks. A frame is cut at a
// pivot. The rows before the pivot have a state for each suffix, and those after it have
// one that grows, so a result takes two merges whatever its width. When a frame starts
// past the pivot, its end becomes the next one.
//
// So that a wide frame takes little memory, only the block of rows that frames now start in
// has a state for each suffix. Each later block has one, for all from there to the pivot.
type sliding struct {
	*states
	acc function.Accumulator
	// isAnchored says that frames start with their partition, and so need no suffixes.
	isAnchored bool
	isRange    bool
	blockRows  int32

	origin, pivot, fed int32 // blocks count from the origin
	// prefix is the group of the rows from pivot up to fed. Just below it are those of the
	// blocks after the first, the last block lowest.
	prefix int32
	blocks int32

	blockEnd    int32
	suffixes    []int32 // the rows that they start at
	firstSuffix int32   // a group
	passed      int     // the suffixes before the last frame's start

	into, from []int32 // merges still to be made, in order
}

func (s *sliding) continues(frame span) bool {
	if s.isAnchored {
		return frame.Start() == s.pivot
	}
	return frame.Start() < s.blockEnd
}

func (s *sliding) aggregate(frames []span, continuing bool) (*vec.Vector, error) {
	switch {
	case continuing:
		s.keep(s.firstSuffix + int32(len(s.suffixes)))
	case frames[0].Start() < s.pivot:
		s.keep(s.prefix + 1)
	default:
		s.keep(0)
	}
	a := s.worker.Arena
	results, groups := vec.Scratch[int32](a, len(frames)), vec.Scratch[int32](a, len(frames))[:0]
	for i, frame := range frames {
		if i == 0 && !continuing || !s.continues(frame) {
			if frame.Start() >= s.pivot {
				s.turn(frame)
			}
			s.enterBlock(frame.Start())
		}
		if i == 0 || frame != frames[i-1] {
			groups = append(groups, s.stateOf(frame))
		}
		results[i] = int32(len(groups) - 1)
	}
	s.mergeAll()
	if s.err != nil {
		return nil, s.err
	}
	distinct, err := s.acc.Finish(a, groups)
	if err != nil || len(groups) == len(frames) {
		return distinct, err
	}
	return vec.Take(a, distinct, results), nil
}

// turn moves the pivot for a frame that starts at or past it.
func (s *sliding) turn(frame span) {
	s.origin, s.pivot = frame.Start(), frame.End()
	if s.isAnchored {
		s.pivot = frame.Start()
	}
	s.blocks = (s.pivot - s.origin - 1) / s.blockRows
	s.count += s.blocks
	s.prefix, s.fed = s.newGroup(), s.pivot
	for block := int32(1); block <= s.blocks; block++ {
		s.add(s.prefix-block, s.origin+block*s.blockRows, s.endOf(block))
	}
	for block := s.blocks - 1; block > 0; block-- {
		s.merge(s.prefix-block, s.prefix-block-1)
	}
}

func (s *sliding) endOf(block int32) int32 {
	if block == s.blocks {
		return s.pivot
	}
	return s.origin + (block+1)*s.blockRows
}

// enterBlock makes the suffixes from a row to the end of its block.
func (s *sliding) enterBlock(start int32) {
	block := (start - s.origin) / s.blockRows
	s.blockEnd, s.suffixes, s.firstSuffix, s.passed = s.endOf(block), s.suffixes[:0], s.count, 0
	for row := start; row < s.blockEnd; row++ {
		if !s.isRange || row == start || s.run.mayStartFrame(row) {
			s.suffixes = append(s.suffixes, row)
			s.newGroup()
		}
		s.add(s.count-1, row, row+1)
	}
	if block < s.blocks {
		s.merge(s.count-1, s.prefix-block-1)
	}
	for group := s.count - 1; group > s.firstSuffix; group-- {
		s.merge(group-1, group)
	}
}

// stateOf returns a group that will have a frame's rows once all is merged.
func (s *sliding) stateOf(frame span) int32 {
	switch {
	case frame.End() == s.fed:
	case s.fed == s.pivot:
		s.add(s.prefix, s.fed, frame.End())
	default:
		// Rows reach their groups before any merge is made, so these can't join the prefix directly.
		latest := s.newGroup()
		s.add(latest, s.fed, frame.End())
		s.merge(s.prefix, latest)
	}
	s.fed = frame.End()
	for s.passed < len(s.suffixes) && s.suffixes[s.passed] < frame.Start() {
		s.passed++
	}
	suffix := s.firstSuffix + int32(s.passed)
	hasSuffix, hasPrefix := s.passed < len(s.suffixes), s.fed > s.pivot
	if hasSuffix && !hasPrefix {
		return suffix
	}
	whole := s.newGroup()
	if hasSuffix {
		s.merge(whole, suffix)
	}
	if hasPrefix {
		s.merge(whole, s.prefix)
	}
	return whole
}

func (s *sliding) merge(into, from int32) {
	s.into, s.from = append(s.into, into), append(s.from, from)
}

// mergeAll goes in steps, since states that grow may soon fill the budget.
func (s *sliding) mergeAll() {
	const step = 512
	s.flush()
	for lo := 0; lo < len(s.into) && s.err == nil; lo += step {
		hi := min(lo+step, len(s.into))
		s.check(s.acc.Merge(s.into[lo:hi], s.acc, s.from[lo:hi]))
	}
	s.into, s.from = s.into[:0], s.from[:0]
}
