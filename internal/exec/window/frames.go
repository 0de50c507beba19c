package window

import (
	"cmp"
	"math"

	"github.com/weft/weft/internal/function"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/sortkey"
	"github.com/weft/weft/internal/vec"
)

type span = function.Span

// A spanReader gives each row the group of neighbours that it is in.
type spanReader struct {
	starts []int32 // from the group of the last row read, and then the number of rows
}

func (r *spanReader) read(a *vec.Arena, from, to int) []span {
	spans, starts, group := vec.Scratch[span](a, to-from), r.starts, 0
	for i := range spans {
		group += int(uint32(starts[group+1]-int32(from+i)-1) >> 31)
		spans[i] = function.NewSpan(starts[group], starts[group+1])
	}
	r.starts = starts[group:]
	return spans
}

// A framer finds the frames of a range's rows, in order. Neither end ever moves back.
type framer struct {
	*plan.Frame
	start, end seeker // for a RANGE with a distance
}

func (op *window) newFramer(m measure, sorted *vec.Batch) framer {
	seekerOf := func(limit int, passesEqual bool) seeker {
		if limit < 0 {
			return seeker{}
		}
		d := sortkey.Direction(op.node.OrderBy[0].Direction)
		return newSeeker(sorted.Arena(), d, sorted.Col(op.keys[0]), sorted.Col(limit), passesEqual)
	}
	return framer{m.Frame, seekerOf(m.rangeStart, false), seekerOf(m.rangeEnd, true)}
}

func (f *framer) read(in *function.WindowInput) []span {
	starts, ends := f.edges(in, f.Start, &f.start, 0), f.edges(in, f.End, &f.end, 1)
	frames := vec.Scratch[span](in.Arena, len(starts))
	for i, start := range starts {
		frames[i] = function.NewSpan(start, max(start, ends[i]))
	}
	return frames
}

// edges returns one end of each frame. Past is 1 for the end that lies past its row, else 0.
func (f *framer) edges(in *function.WindowInput, b plan.Bound, s *seeker, past int) []int32 {
	edges := vec.Scratch[int32](in.Arena, in.To-in.From)
	switch {
	case b.Kind == plan.UnboundedPreceding || b.Kind == plan.UnboundedFollowing:
		copyEdges(edges, in.Partition, past)
	case f.Range && b.Kind == plan.CurrentRow:
		copyEdges(edges, in.Peers, past)
	case f.Range:
		for i, partition := range in.Partition {
			edges[i] = s.seek(in.From+i, partition)
		}
	default:
		first := int64(in.From+past) + rowOffset(b)
		for i, partition := range in.Partition {
			edges[i] = int32(min(max(first+int64(i), int64(partition.Start())), int64(partition.End())))
		}
	}
	return edges
}

func copyEdges(edges []int32, spans []span, past int) {
	for i, s := range spans {
		if edges[i] = s.Start(); past == 1 {
			edges[i] = s.End()
		}
	}
}

func rowOffset(b plan.Bound) int64 {
	if b.Kind == plan.CurrentRow {
		return 0
	}
	rows := min(b.Offset.(*plan.Literal).Value.IntAt(0), math.MaxInt32)
	if b.Kind == plan.Preceding {
		return -rows
	}
	return rows
}

// A seeker follows one end of a RANGE frame: the first row whose key is not before the
// current row's limit or, if it passes equal keys, is after it.
type seeker struct {
	direction          sortkey.Direction
	keys, limits       *vec.Vector
	keyWords, ordinals []uint64 // of the keys and the limits, if they have them
	passesEqual        bool
	at                 int32
}

func newSeeker(a *vec.Arena, d sortkey.Direction, keys, limits *vec.Vector, passesEqual bool) seeker {
	s := seeker{direction: d, keys: keys, limits: limits, passesEqual: passesEqual}
	if sortkey.HasOrdinals(keys.Layout()) {
		s.keyWords, s.ordinals = d.Ordinals(a, keys), d.Ordinals(a, limits)
	}
	return s
}

func (s *seeker) seek(row int, partition span) int32 {
	for s.at = max(s.at, partition.Start()); s.at < partition.End(); s.at++ {
		var sign int
		if s.keyWords == nil || s.keys.IsNull(int(s.at)) || s.limits.IsNull(row) {
			sign = s.direction.Compare(s.keys, int(s.at), s.limits, row)
		} else {
			sign = cmp.Compare(s.keyWords[s.at], s.ordinals[row])
		}
		if sign > 0 || sign == 0 && !s.passesEqual {
			break
		}
	}
	return s.at
}
