package aggregate

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// sweep is for the accumulator [sampling].
func (q quantiles) sweep(element types.Type, isWeighted bool) *function.Sweep {
	return &function.Sweep{
		Type: types.DoubleType, Weighted: isWeighted,
		Values: func(a *vec.Arena, acc function.Accumulator, group int32, each func(*vec.Vector, []int64) error) error {
			s := acc.(*sampling)
			if len(s.values[group]) == 0 {
				return nil
			}
			var weights []int64
			if isWeighted {
				weights = s.weights[group]
			}
			return each(vec.Of(a, types.DoubleType, s.values[group], nil), weights)
		},
		Start: func(n int64) function.Pass {
			p := &quantilePass{quantiles: q, element: element, n: n}
			for _, fraction := range q.fractions {
				low, high := q.around(fraction, n)
				p.places = append(p.places, low, high)
			}
			slices.Sort(p.places)
			return p
		},
	}
}

// A quantilePass notes the values at some places.
type quantilePass struct {
	quantiles
	element   types.Type
	n, passed int64
	places    []int64   // in order
	found     []float64 // at the first of them
}

func (p *quantilePass) needsOneOf(next int64) bool {
	return len(p.found) < len(p.places) && p.places[len(p.found)] < p.passed+next
}

func (p *quantilePass) Skip(n int64) bool {
	if p.needsOneOf(n) {
		return false
	}
	p.passed += n
	return true
}

func (p *quantilePass) Add(_ *vec.Arena, values *vec.Vector, weights []int64) {
	for i, value := range vec.Values[float64](values) {
		weight := int64(1)
		if weights != nil {
			weight = weights[i]
		}
		for p.needsOneOf(weight) {
			p.found = append(p.found, value)
		}
		p.passed += weight
	}
}

func (p *quantilePass) Finish(a *vec.Arena) *vec.Vector {
	results := vec.Alloc[float64](a, len(p.fractions))
	for f := 0; f < len(results) && p.n > 0; f++ {
		results[f] = p.at(p.fractions[f], p.n, func(place int64) float64 {
			i, _ := slices.BinarySearch(p.places, place)
			return p.found[min(i, len(p.found)-1)]
		})
	}
	return p.arrange(a, fromDoubles(a, p.element, results), []bool{p.n == 0})
}

// modeSweep is for the accumulator [holding].
func modeSweep(t types.Type, descending bool) *function.Sweep {
	return &function.Sweep{
		Type: t, Descending: descending,
		Values: func(a *vec.Arena, acc function.Accumulator, group int32, each func(*vec.Vector, []int64) error) error {
			h := acc.(*holding)
			for rows := range slices.Chunk(h.members[group], vec.BatchRows) {
				scope := a.Open()
				err := each(vec.Take(a, h.rows.Cols[0].Vector(), rows), nil)
				a.Release(scope)
				if err != nil {
					return err
				}
			}
			return nil
		},
		Start: func(int64) function.Pass { return &modePass{best: streak{value: vec.AllNull(nil, t, 1)}} },
	}
}

// A modePass finds the first of the longest streaks of equal values.
type modePass struct{ best, last streak }

type streak struct {
	value  *vec.Vector
	length int64
}

func (*modePass) Skip(int64) bool { return false }

func (p *modePass) Add(a *vec.Arena, values *vec.Vector, weights []int64) {
	if p.last.length > 0 && vec.Compare(p.last.value, 0, values, 0) != 0 {
		p.last.length = 0
	}
	starts := sortkey.Starts(a, vec.Alloc[bool](a, values.Len+1), values)
	best, length := -1, int64(0)
	for i, start := range starts[:len(starts)-1] {
		length = int64(starts[i+1] - start)
		if weights != nil {
			length = lo.Sum(weights[start:starts[i+1]])
		}
		if i == 0 {
			length += p.last.length
		}
		if length > p.best.length {
			best, p.best.length = i, length
		}
	}
	if best >= 0 {
		p.best.value = vec.StoreRows(a, values, starts[best:best+1])
	}
	p.last = streak{vec.StoreRows(a, values, []int32{int32(values.Len - 1)}), length}
}

func (p *modePass) Finish(a *vec.Arena) *vec.Vector { return vec.Flatten(a, p.best.value) }
