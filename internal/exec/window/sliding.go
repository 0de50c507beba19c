package window

import "github.com/weft/weft/internal/vec"

// sliding is the strategy for any frames: a queue made of two stacks. A frame is cut at a
// pivot. The rows before the pivot have a state for each suffix, and those after it have
// one that grows, so a result takes two merges whatever its width. When a frame starts
// past the pivot, its end becomes the next one.
type sliding struct {
	*states
	// isAnchored says that frames start with their partition, and so need no suffixes.
	isAnchored bool
	mayStart   []bool // the rows that a frame can start at; nil for all

	pivot, fed int32
	suffixes   []int32 // the rows that they start at
	passed     int     // the suffixes before the last frame's start
	prefix     int32   // the group of the rows from pivot up to fed; those of the suffixes are just below

	into, from []int32 // merges still to be made, in order
}

func (s *sliding) continues(frame span) bool {
	if s.isAnchored {
		return frame.Start() == s.pivot
	}
	return frame.Start() < s.pivot
}

func (s *sliding) aggregate(frames []span, continuing bool) (*vec.Vector, error) {
	if continuing {
		s.keep(s.prefix + 1)
	} else {
		s.keep(0)
	}
	a := s.worker.Arena
	results, groups := vec.Scratch[int32](a, len(frames)), vec.Scratch[int32](a, len(frames))[:0]
	for i, frame := range frames {
		if i == 0 && !continuing || !s.continues(frame) {
			s.turn(frame)
		}
		if i == 0 || frame != frames[i-1] {
			groups = append(groups, s.stateOf(frame))
		}
		results[i] = int32(len(groups) - 1)
	}
	if s.mergeAll(); s.err != nil {
		return nil, s.err
	}
	distinct, err := s.acc.Finish(a, groups)
	if err != nil || len(groups) == len(frames) {
		return distinct, err
	}
	return vec.Take(a, distinct, results), nil
}

// turn moves the pivot for a frame that shares no rows with the suffixes.
func (s *sliding) turn(frame span) {
	s.pivot, s.suffixes, s.passed = frame.End(), s.suffixes[:0], 0
	if s.isAnchored {
		s.pivot = frame.Start()
	}
	first := s.count
	for row := frame.Start(); row < s.pivot; row++ {
		if s.mayStart == nil || s.mayStart[row] {
			s.suffixes = append(s.suffixes, row)
			s.newGroup()
		}
		s.add(s.count-1, row, row+1)
	}
	for group := s.count - 1; group > first; group-- {
		s.merge(group-1, group)
	}
	s.prefix, s.fed = s.newGroup(), s.pivot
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
	suffix := s.prefix - int32(len(s.suffixes)-s.passed)
	hasSuffix, hasPrefix := suffix != s.prefix, s.fed > s.pivot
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
