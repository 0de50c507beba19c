package aggregate

import (
	"cmp"
	"math"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

func bindApproximate(req *function.Request) (*function.Bound, error) {
	q, err := readFractions(req, 1)
	params := factory.TypesOf(req.Args)
	if t := params[0].Stored(); t.Kind().IsNumber() || t.Kind().IsDatetime() || t.Kind().IsInterval() || t.Kind() == types.KindTime {
		params[0] = t
	} else if isNumeric(t) {
		params[0] = types.DoubleType
	} else {
		return nil, function.ErrNoMatch
	}
	accuracy := int64(10_000)
	if len(params) == 3 {
		accuracy, _ = function.ConstOf[int64](req.Args[2], types.BigIntType)
		if accuracy < 1 {
			err = cmp.Or(err, fault.New("DATATYPE_MISMATCH", "the accuracy of %s must be a positive constant", req.Name))
		}
	}
	// The standard deviation of a rank is under 1.5 / capacity of the rows, so 1 / accuracy is four of them.
	s := sketchShape{quantiles: q, element: params[0], capacity: int(max(6*min(accuracy, 1<<26), 4*leastCapacity))}
	b := bound(q.wrap(s.element), s.newAccumulator, params...)
	b.Modes = []function.Mode{function.Strict, function.Consumed, function.Consumed}
	if len(q.fractions) > 0 {
		b.OrderStatistic = &function.OrderStatistic{
			Picks: len(q.fractions),
			Places: func(places []int64, n int64) {
				for f, fraction := range q.fractions {
					places[f] = rank(fraction, n)
				}
			},
			Finish: func(a *vec.Arena, picked *vec.Vector, sizes []int64) *vec.Vector {
				return q.arrange(a, picked, areZero(a, sizes))
			},
		}
	}
	return b, err
}

// A sketchShape is what all the quantile sketches of a call share.
type sketchShape struct {
	quantiles
	element  types.Type
	capacity int // of the top level
}

const leastCapacity = 1 << 10

func (s sketchShape) newAccumulator() function.Accumulator {
	switch vec.LayoutOf(s.element) {
	case vec.Float32, vec.Float64:
		return &summarising[float64]{sketchShape: s, wide: types.DoubleType}
	case vec.Int128:
		return &summarising[decimal.Int128]{sketchShape: s, wide: s.element}
	}
	return &summarising[int64]{sketchShape: s, wide: types.BigIntType}
}

// A quantileSketch is that of Karnin, Lang and Liberty. A value at level h stands for 2^h rows. A
// level that is full is sorted, and passes every other value to the next. Capacities shrink by a
// third from the top level down, so it holds about three times the top's, however many the rows.
// Until the first level fills it is exact.
type quantileSketch[T any] struct {
	latest []T   // level 0
	higher [][]T // from level 1
	room   int   // the capacity of level 0, once there are others
}

func (k *quantileSketch[T]) level(h int) *[]T {
	if h == 0 {
		return &k.latest
	}
	for len(k.higher) < h {
		k.higher = append(k.higher, nil)
	}
	return &k.higher[h-1]
}

func (k *quantileSketch[T]) len() int {
	n := len(k.latest)
	for _, level := range k.higher {
		n += len(level)
	}
	return n
}

type summarising[T int64 | float64 | decimal.Int128] struct {
	sketchShape
	wide     types.Type // of a T
	sketches []quantileSketch[T]
	values   int // in all of them
	tosses   uint64
	scratch  vec.Arena
	sorter   sortkey.Sorter
}

func (s *summarising[T]) Resize(groups int) error {
	for i := groups; i < len(s.sketches); i++ {
		s.values -= s.sketches[i].len()
	}
	s.sketches = resized(s.sketches, groups)
	return nil
}

func (s *summarising[T]) Size() int64 {
	return int64(56*cap(s.sketches) + 2*vec.LayoutOf(s.wide).Width()*s.values)
}

func (s *summarising[T]) Update(in *function.Input, groups []int32) error {
	values := scalar.Load[T](in.Arena, in.Args[0])
	s.values += len(values)
	for i, group := range groupsOf(in, groups)[:len(values)] {
		k := &s.sketches[group]
		k.latest = append(k.latest, values[i])
		if len(k.latest) > cmp.Or(k.room, s.capacity) {
			s.compact(k)
		}
	}
	return nil
}

func (s *summarising[T]) Merge(into []int32, other function.Accumulator, from []int32) error {
	for i, group := range into {
		k, theirs := &s.sketches[group], &other.(*summarising[T]).sketches[from[i]]
		s.values += theirs.len()
		k.latest = append(k.latest, theirs.latest...)
		for h, values := range theirs.higher {
			level := k.level(h + 1)
			*level = append(*level, values...)
		}
		if len(k.higher) > 0 || len(k.latest) > s.capacity {
			s.compact(k)
		}
	}
	return nil
}

func (s *summarising[T]) capacityAt(k *quantileSketch[T], h int) int {
	return max(int(float64(s.capacity)*math.Pow(2.0/3, float64(len(k.higher)-h))), leastCapacity)
}

func (s *summarising[T]) compact(k *quantileSketch[T]) {
	for h := 0; h <= len(k.higher); h++ {
		if len(*k.level(h)) > s.capacityAt(k, h) {
			s.halve(k, h)
		}
	}
	k.room = s.capacityAt(k, 0)
}

// halve leaves a level its least and greatest values, so that those of all the rows are never lost.
func (s *summarising[T]) halve(k *quantileSketch[T], h int) {
	defer s.scratch.Release(s.scratch.Open())
	next, level := k.level(h+1), k.level(h)
	sorted := vec.Pick(&s.scratch, *level, s.order(&s.scratch, *level))
	pairs := (len(sorted) - 2) / 2
	s.tosses++
	toss := int(vec.Mix(vec.Mix(s.tosses, uint64(s.values)), 1) >> 63)
	for i := range pairs {
		*next = append(*next, sorted[1+2*i+toss])
	}
	if cap(*level) > 2*s.capacityAt(k, h) {
		*level = nil
	}
	*level = append(append((*level)[:0], sorted[0]), sorted[1+2*pairs:]...)
	s.values -= pairs
}

func (s *summarising[T]) order(a *vec.Arena, values []T) []int32 {
	return s.sorter.Sort(a, ascending, append(a.Vectors(1)[:0], vec.Of(a, s.wide, values, nil)), len(values))
}

var ascending = sortkey.Order{{}}

func (s *summarising[T]) Finish(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	results, empty := vec.Alloc[T](a, len(groups)*len(s.fractions)), vec.Scratch[bool](a, len(groups))
	for i, group := range groups {
		k := &s.sketches[group]
		empty[i] = len(k.latest) == 0
		if !empty[i] {
			s.estimate(a, k, results[i*len(s.fractions):])
		}
	}
	return s.arrange(a, scalar.Store(a, s.element, results), empty), nil
}

func (s *summarising[T]) estimate(a *vec.Arena, k *quantileSketch[T], results []T) {
	defer a.Release(a.Open())
	values, weights, rows := vec.Scratch[T](a, k.len())[:0], vec.Scratch[int64](a, k.len()), int64(0)
	for h := range len(k.higher) + 1 {
		level := *k.level(h)
		vec.Fill(weights[len(values):][:len(level)], 1<<h)
		values, rows = append(values, level...), rows+int64(len(level))<<h
	}
	order := s.order(a, values)
	for f, fraction := range s.fractions {
		at := 0
		for left := rank(fraction, rows); left >= weights[order[at]]; at++ {
			left -= weights[order[at]]
		}
		results[f] = values[order[at]]
	}
}
