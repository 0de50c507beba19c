package window

import (
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
)

// growing is the strategy for frames that start with their partition. Each partition has
// one state, which takes rows as its frame grows and is read after each step. All the
// partitions of a batch take their steps together.
type growing struct {
	*states
	acc     function.Accumulator
	cursors []cursor // scratch
	last    cursor
	// repeated is the result of the last frame, if several rows had that. A median would be dear to find again.
	repeated *vec.Vector
}

// A cursor is one partition's progress.
type cursor struct {
	group      int32
	start, fed int32 // the rows in its state
	next       int   // the first of its frames that has no result
}

func (g *growing) continues(frame span) bool { return frame.Start() == g.last.start }

func (g *growing) aggregate(frames []span, continuing bool) (*vec.Vector, error) {
	a, last := g.worker.Arena, len(frames)-1
	if continuing && g.repeated != nil && frames[last].End() == g.last.fed {
		return vec.Take(a, g.repeated, vec.Alloc[int32](a, len(frames))), nil
	}
	cursors := g.cursorsOf(frames, continuing)
	results, groups := vec.Scratch[int32](a, len(frames)), vec.Scratch[int32](a, len(cursors))
	steps, done := a.Vectors(len(frames))[:0], int32(0)
	for len(cursors) > 0 {
		groups = groups[:0]
		open := cursors[:0]
		for _, c := range cursors {
			frame := frames[c.next]
			g.add(c.group, c.fed, frame.End())
			for c.fed = frame.End(); c.next < len(frames) && frames[c.next] == frame; c.next++ {
				results[c.next] = done
			}
			groups, done = append(groups, c.group), done+1
			if c.next == len(frames) {
				g.last = c
			} else if frames[c.next].Start() == c.start {
				open = append(open, c)
			}
		}
		g.flush()
		if g.err != nil {
			return nil, g.err
		}
		step, err := g.acc.Finish(a, groups)
		if err != nil {
			return nil, err
		}
		steps, cursors = append(steps, step), open
	}
	distinct := vec.Concat(a, g.bound.Result, steps...)
	g.repeated = nil
	if last > 0 && frames[last] == frames[last-1] {
		g.repeated = vec.StoreRows(a, distinct, results[last:])
	}
	return vec.Take(a, distinct, results), nil
}

func (g *growing) cursorsOf(frames []span, continuing bool) []cursor {
	g.cursors = g.cursors[:0]
	if continuing {
		g.last.next = 0
		return append(g.cursors, g.last)
	}
	g.keep(0)
	for i, frame := range frames {
		if i == 0 || frame.Start() != frames[i-1].Start() {
			g.cursors = append(g.cursors, cursor{g.newGroup(), frame.Start(), frame.Start(), i})
		}
	}
	return g.cursors
}
