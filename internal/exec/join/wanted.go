package join

import (
	"slices"
	"sync"

	"github.com/weft/weft/internal/function"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/vec"
)

// Wanted says that a probe row matters only if its key is among some values. A scan
// below the join can then skip the partitions that have none of them.
type Wanted struct {
	Key    plan.Expr
	values func() []function.Range
}

// publishWanted says what the build side's keys ask of the probe side, if unmatched rows count for nothing.
func (j *join) publishWanted(c condition, keys vec.Chunk) {
	if j.wanted == nil || j.probe.isKept || c.isSpeculative {
		return
	}
	for i, e := range c.equalities {
		if v := keys.Cols[i]; !e.nullSafe && v.Type == plan.TypeOf(e.probe) && v.Layout() < vec.List {
			*j.wanted = append(*j.wanted, Wanted{e.probe, sync.OnceValue(func() []function.Range { return summarise(v) })})
		}
	}
}

// summarise covers the values with ranges: one for each of a few, and one for a batch of many.
// It gives up on more than it could read in a moment.
func summarise(v *vec.Vector) (ranges []function.Range) {
	const few, most = 512, 1 << 20
	size := 1
	if v.Len > most {
		return []function.Range{{}}
	} else if v.Len > few {
		size = vec.BatchRows
	}
	var a vec.Arena
	_ = vec.Chunk{Len: v.Len, Cols: []*vec.Vector{v}}.Each(&a, size, func(b *vec.Batch) error {
		part := vec.Flatten(&a, b.Col(0))
		least, greatest := vec.Extremes(part)
		ranges = append(ranges, function.Range{Min: vec.Take(nil, part, []int32{int32(least)}), Max: vec.Take(nil, part, []int32{int32(greatest)})})
		return nil
	})
	return ranges
}

// MayLieIn reports whether a key with the given bounds could be wanted.
func (w Wanted) MayLieIn(r function.Range) bool {
	isBelow := func(x, y *vec.Vector) bool { return x != nil && y != nil && vec.Compare(x, 0, y, 0) < 0 }
	return !r.NoValues && (r.Min == nil && r.Max == nil || slices.ContainsFunc(w.values(), func(own function.Range) bool {
		return !isBelow(own.Max, r.Min) && !isBelow(r.Max, own.Min)
	}))
}
