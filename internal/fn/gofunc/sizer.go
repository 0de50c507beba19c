package gofunc

import (
	"cmp"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/fn/function"
)

// A sized buffer tells the memory that it points to.
type sized interface{ SizeInBytes() int64 }

// A sizer estimates what an accumulator's buffers point to, from a sample of them now and then.
type sizer struct {
	total int64
	// scale is nil if the buffers are [sized].
	scale *scale
	// step is by how much a small total may grow unseen.
	step int64

	// Work is counted in rows.
	work, lastWork, emptyAt, due int64

	heaviest []int32 // groups, which stand only for themselves
	wasFed   bool
	// borrowed is what a lone buffer pointed to after its first rows. With no other to compare it
	// with, that is taken to be shared.
	borrowed int64
}

// newSizer returns nil if there is nothing to estimate, or no budget to keep.
func newSizer[Buf any](q *function.Query) *sizer {
	g, method := reflect.TypeFor[Buf](), reflect.TypeFor[sized]()
	isSized := g.Implements(method) || reflect.PointerTo(g).Implements(method)
	if q.MemoryLimit == 0 || !isSized && !usertype.HasPointers(g) {
		return nil
	}
	s := &sizer{step: q.NewPace(0).Bytes / 2}
	if !isSized {
		s.scale = new(scale)
	}
	return s
}

func (s *sizer) shrink(groups, from int) {
	if s == nil {
		return
	}
	s.total = int64(float64(s.total) * float64(groups) / float64(from))
	s.heaviest = slices.DeleteFunc(s.heaviest, func(group int32) bool { return int(group) >= groups })
	if groups == 0 {
		s.emptyAt, s.lastWork = s.work, s.work
	}
}

// A change is what has just been done to the buffers.
type change struct {
	work   int
	isFeed bool            // rows were added or merged
	groups []int32         // that they went to; may be nil
	in     *function.Input // may be nil
}

func (acc *accumulator[Buf, R]) account(c change) error {
	s := acc.sizer
	if s == nil || c.work == 0 {
		return nil
	}
	s.work += int64(c.work)
	if s.work < s.due && (s.wasFed || !c.isFeed) {
		return nil
	}
	if s.scale == nil {
		return acc.step("SizeInBytes", func() error {
			s.estimate(acc.groups, c, acc.ask)
			return nil
		})
	}
	return acc.step("NewBuffer", func() error {
		if s.scale.shared == nil {
			x, y := acc.user.NewBuffer(), acc.user.NewBuffer()
			s.scale.learn(reflect.ValueOf(&x).Elem(), reflect.ValueOf(&y).Elem())
		}
		if c.in != nil {
			s.scale.noteArguments(c.in)
		}
		s.estimate(acc.groups, c, func(groups []int32) ([]int64, int) {
			buffers := lo.Map(groups, func(group int32, _ int) reflect.Value { return reflect.ValueOf(acc.buffer(group)).Elem() })
			return s.scale.weigh(buffers, !s.wasFed)
		})
		return nil
	})
}

func (acc *accumulator[Buf, R]) ask(groups []int32) (sizes []int64, cost int) {
	for _, group := range groups {
		buffer, ok := any(acc.buffer(group)).(sized)
		if !ok {
			buffer, ok = any(*acc.buffer(group)).(sized)
		}
		var size int64
		if ok { // as it is unless it is a nil interface
			size = max(buffer.SizeInBytes(), 0)
		}
		sizes = append(sizes, size)
	}
	return sizes, len(groups)
}

// A measurer returns the sizes of distinct groups, and how many values it looked at.
type measurer func(groups []int32) (sizes []int64, cost int)

const (
	evenSample = 64 // groups, from all over
	busySample = 8  // from the rows in hand, which finds those that most rows go to
)

func (s *sizer) estimate(groups int, c change, measure measurer) {
	total, cost := s.sample(groups, c.groups, measure)
	if groups == 1 && s.scale != nil {
		if c.isFeed && !s.wasFed {
			s.borrowed = total
		}
		total = max(total-s.borrowed, 0)
	}
	// The next look comes when the work has doubled, the total may have grown by a step,
	// or looking costs little beside the work: the less, the more memory there is to spare.
	cheap := max(s.step>>12, 128)
	wait := float64(min(s.work, cheap*int64(cost)))
	rate := max(float64(total)/float64(s.work-s.emptyAt), float64(total-s.total)/float64(s.work-s.lastWork))
	if rate > 0 {
		wait = min(wait, float64(max(s.step, total/8))/rate)
	}
	s.total, s.lastWork, s.due, s.wasFed = total, s.work, s.work+int64(wait), s.wasFed || c.isFeed
}

// sample estimates the size of so many groups, given those that the latest rows went to.
func (s *sizer) sample(groups int, latest []int32, measure measurer) (total int64, cost int) {
	even := make([]int32, min(groups, evenSample))
	for i := range even {
		_, place := math.Modf(float64(i) * math.Phi) // spreads them, and keeps to no period of the keys
		even[i] = int32(lo.Ternary(groups <= evenSample, i, int(place*float64(groups))))
	}
	busy := lo.Times(min(len(latest), busySample), func(int) int32 { return latest[rand.IntN(len(latest))] })
	all := lo.Uniq(slices.Concat(even, busy, s.heaviest))
	sizes, cost := measure(all)
	sizeOf := func(group int32) int64 { return sizes[slices.Index(all, group)] }

	// A busy group stands for more of the latest rows' groups, the fewer of those rows it had.
	known, ofLatest := lo.SumBy(s.heaviest, sizeOf), 0.0
	for _, group := range lo.Without(busy, s.heaviest...) {
		ofLatest += float64(sizeOf(group)) * float64(len(latest)) / float64(len(busy)*lo.Count(latest, group))
	}
	s.heaviest = lo.Uniq(append(s.heaviest, busy...))
	slices.SortFunc(s.heaviest, func(x, y int32) int { return cmp.Compare(sizeOf(y), sizeOf(x)) })
	s.heaviest = s.heaviest[:min(len(s.heaviest), busySample)]
	if groups <= evenSample {
		return lo.Sum(sizes), cost
	}
	usual := lo.Without(even, s.heaviest...)
	ofRest := float64(lo.SumBy(usual, sizeOf)) / float64(max(len(usual), 1)) * float64(groups-len(s.heaviest))
	const most = 1 << 56 // far from overflowing
	return max(known+int64(min(ofLatest, most)), lo.SumBy(s.heaviest, sizeOf)+int64(min(ofRest, most))), cost
}
