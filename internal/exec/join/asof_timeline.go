package join

import (
	"math/bits"
	"slices"
	"sort"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/buffer"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
)

// A timeline lists the right rows by key, and those of each key by time.
type timeline struct {
	op     *plan.AsOfJoin
	groups *groups // nil if there are no keys
	// A head's rows are at the places starts[head] up to starts[head+1].
	starts   []int32
	rows     []int32     // at each place; nil if they are in that order already
	times    *vec.Vector // by row
	ordinals []uint64    // at each place, if the times have them
	last     *pipeline.Local[lastPlaces]
}

// ordinalsOf returns words in the order of v's values, or nil. Nanoseconds have them from 1678 to 2261.
func ordinalsOf(a *vec.Arena, v *vec.Vector) []uint64 {
	if sortkey.HasOrdinals(v.Layout()) {
		return sortkey.Ordinals(a, v)
	}
	if v.Layout() != vec.Int128 {
		return nil
	}
	words := vec.Scratch[uint64](a, v.Len)
	for i, x := range vec.Values[decimal.Int128](v) {
		if x.Hi != int64(x.Lo)>>63 && !v.IsNull(i) {
			return nil
		}
		words[i] = x.Lo ^ 1<<63
	}
	return words
}

func (j *asOf) newTimeline() (*timeline, error) {
	const bytesPerRow = 2 * 8
	n, last := j.rows.Len, len(j.op.RightKeys)-1
	if err := j.held.Grow(bytesPerRow * int64(n)); err != nil {
		return nil, err
	}
	places := plan.Positions(j.build.columns)
	keys := lo.Map(j.op.RightKeys, func(key plan.Expr, _ int) *vec.Vector { return j.rows.Cols[places[key.(*plan.ColumnRef).Column.ID]] })
	t := &timeline{op: j.op, times: keys[last], starts: []int32{0, int32(n)}, last: pipeline.NewLocal[lastPlaces](j.query, nil)}
	if last > 0 && n > 0 {
		equalities := lo.Times(last, func(i int) physical.Comparison {
			return physical.Comparison{Build: j.op.RightKeys[i], Probe: j.op.LeftKeys[i], NullSafe: j.op.NullSafe[i]}
		})
		var err error
		if t.groups, err = j.newGroups(vec.Chunk{Len: n, Cols: keys[:last]}, equalities); err != nil {
			return nil, err
		}
		t.starts, t.rows = t.groups.starts, t.groups.members
		if t.groups.isUnique() {
			t.starts = vec.Sequence(nil, 0, n+1)
		}
	}
	if err := t.readOrdinals(j.query); err != nil {
		return nil, err
	}
	return t, t.sort(j.query)
}

func (t *timeline) readOrdinals(q *pipeline.Query) error {
	n, size := t.times.Len, buffer.RunRows(q)
	words, lacks := make([]uint64, n), make([]bool, (n+size-1)/size)
	err := q.Parallel(len(lacks), func(w *pipeline.Worker, i int) error {
		return eachBatch(q, w, i*size, min((i+1)*size, n), func(lo, hi int) error {
			times := vec.Slice(w.Arena, t.times, lo, hi)
			if t.rows != nil {
				times = vec.Take(w.Arena, t.times, t.rows[lo:hi])
			}
			part := ordinalsOf(w.Arena, vec.Flatten(w.Arena, times))
			lacks[i] = lacks[i] || part == nil
			copy(words[lo:], part)
			return nil
		})
	})
	if !vec.Any(lacks) {
		t.ordinals = words
	}
	return err
}

func (t *timeline) isSorted(from, to int32) bool {
	if t.ordinals != nil {
		return slices.IsSorted(t.ordinals[from:to])
	}
	return slices.IsSortedFunc(t.rows[from:to], func(x, y int32) int { return vec.Compare(t.times, int(x), t.times, int(y)) })
}

// sort orders each key's rows by time. Those that tie keep their order.
func (t *timeline) sort(q *pipeline.Query) error {
	n, size := t.times.Len, buffer.RunRows(q)
	if t.rows == nil && (t.groups != nil || t.ordinals != nil && t.isSorted(0, int32(n))) {
		return nil
	}
	if t.rows == nil {
		t.rows = vec.Sequence(nil, 0, n)
	}
	// A task takes the groups that start in its stretch of places.
	sorters := pipeline.NewLocal[sortkey.Sorter](q, nil)
	return q.Parallel((n+size-1)/size, func(w *pipeline.Worker, i int) error {
		for place := i * size; place < min((i+1)*size, n); {
			next, _ := slices.BinarySearch(t.starts, int32(place))
			from := t.starts[next]
			if int(from) >= min((i+1)*size, n) {
				break
			}
			next, _ = slices.BinarySearch(t.starts, from+1)
			err := w.Arena.Stoppable(w.Ctx, func() { t.sortGroup(w.Arena, sorters.Get(w), from, t.starts[next]) })
			if err != nil {
				return err
			}
			place = int(t.starts[next])
		}
		return w.Ctx.Err()
	})
}

func (t *timeline) sortGroup(a *vec.Arena, sorter *sortkey.Sorter, from, to int32) {
	if t.isSorted(from, to) {
		return
	}
	defer a.Release(a.Open())
	rows := t.rows[from:to]
	order := sorter.Sort(a, sortkey.Order{{}}, []*vec.Vector{vec.Take(a, t.times, rows)}, len(rows))
	copy(rows, vec.Pick(a, rows, order))
	if t.ordinals != nil {
		copy(t.ordinals[from:], vec.Pick(a, t.ordinals[from:to], order))
	}
}

// around returns the closest rows on either side of each left row, given its keys and time.
func (t *timeline) around(w *pipeline.Worker, keys *vec.Batch) (earlier, later []int32) {
	a, last := w.Arena, keys.Width()-1
	from, to := t.spans(w, keys)
	// The search ends after the rows of an equal time, or before them.
	passesEqual := (t.op.Search == plan.Forward) == t.op.Strict
	places := t.bisect(a, t.last.Get(w), vec.Flatten(a, keys.Col(last)), from, to, passesEqual)
	if t.op.Search != plan.Forward {
		earlier = t.rowsAt(a, places, -1, from, to)
	}
	if t.op.Search != plan.Backward {
		later = t.rowsAt(a, places, 0, from, to)
	}
	return earlier, later
}

// spans returns the places of each left row's group, which are none if it has a NULL.
func (t *timeline) spans(w *pipeline.Worker, keys *vec.Batch) (from, to []int32) {
	a, last := w.Arena, keys.Width()-1
	from, to = vec.Alloc[int32](a, keys.Len), vec.Alloc[int32](a, keys.Len)
	nulls := keys.Col(last).Nulls
	for i, isSafe := range t.op.NullSafe {
		if !isSafe {
			nulls = vec.Or(a, nulls, keys.Col(i).Nulls)
		}
	}
	present := vec.Sequence(a, 0, keys.Len)
	if vec.Any(nulls) {
		present = vec.Where(a, nulls, false)
		keys = keys.Take(present)
	}
	if t.groups == nil || len(present) == 0 {
		for _, row := range present {
			to[row] = t.starts[1]
		}
		return from, to
	}
	for i, head := range t.groups.find(w, keys.Pick(lo.Range(last))) {
		if head >= 0 {
			from[present[i]], to[present[i]] = t.starts[head], t.starts[head+1]
		}
	}
	return from, to
}

func (t *timeline) rowsAt(a *vec.Arena, places []int32, shift int32, from, to []int32) []int32 {
	rows := vec.Scratch[int32](a, len(places))
	for i, place := range places {
		place += shift
		switch {
		case place < from[i] || place >= to[i]:
			rows[i] = -1
		case t.rows == nil:
			rows[i] = place
		default:
			rows[i] = t.rows[place]
		}
	}
	return rows
}

// bisect returns for each time the first place in its span whose time is not earlier, or else is later.
func (t *timeline) bisect(a *vec.Arena, last *lastPlaces, times *vec.Vector, from, to []int32, passesEqual bool) []int32 {
	places, sought := vec.Clone(a, from), ordinalsOf(a, times)
	if t.ordinals == nil || sought == nil {
		for i := range places {
			places[i] += int32(sort.Search(int(to[i]-from[i]), func(step int) bool {
				row := int(from[i]) + step
				if t.rows != nil {
					row = int(t.rows[row])
				}
				sign := vec.Compare(t.times, row, times, i)
				return sign > 0 || sign == 0 && !passesEqual
			}))
		}
		return places
	}
	var equal uint64
	if passesEqual {
		equal = 1
	}
	far := t.gallop(a, last, places, to, sought, equal)
	found, ends, farSought := vec.Pick(a, from, far), vec.Pick(a, to, far), vec.Pick(a, sought, far)
	t.halve(found, ends, farSought, equal)
	for i, row := range far {
		places[row], last[last.slot(from[row])] = found[i], found[i]
	}
	return places
}

// lastPlaces has where one worker's latest search ended, in each of many spans.
type lastPlaces [1 << 14]int32

func (*lastPlaces) slot(from int32) uint32 { return uint32(from) * 0x9e3779b1 >> (32 - 14) }

// gallop finds the places that are a little past the last in their spans, as most are if the left side
// is in order of time. Places starts as the spans' starts. It returns the rows that it did not settle.
func (t *timeline) gallop(a *vec.Arena, last *lastPlaces, places, ends []int32, sought []uint64, equal uint64) (far []int32) {
	// While most are near, a far one is settled at once, since those after it may be near to it.
	const longestStep, nearForEachFar = 256, 16
	far = vec.Scratch[int32](a, len(places))[:0]
	credit := 2 * nearForEachFar
	settled, settledFrom := -1, int32(0) // the latest row that was, and its span
	for i, from := range places {
		if i > 0 && settled == i-1 && sought[i] == sought[i-1] && from == settledFrom && ends[i] == ends[i-1] {
			settled, places[i] = i, places[i-1]
			credit++
			continue
		}
		passes := func(at int32) bool {
			_, borrow := bits.Sub64(t.ordinals[at], sought[i], equal)
			return borrow != 0
		}
		slot, end := last.slot(from), ends[i]
		place, step := last[slot], int32(1)
		if place < from || place > end || place > from && !passes(place-1) {
			step = longestStep
		}
		for ; step < longestStep && step <= end-place && passes(place+step-1); step *= 2 {
			place += step
		}
		if step == longestStep {
			if credit < nearForEachFar {
				far = append(far, int32(i))
				continue
			}
			credit -= nearForEachFar
			place, step = from+int32(sort.Search(int(end-from), func(step int) bool { return !passes(from + int32(step)) })), 1
		}
		for step /= 2; step > 0; step /= 2 {
			if step <= end-place && passes(place+step-1) {
				place += step
			}
		}
		places[i], last[slot], settled, settledFrom = place, place, i, from
		credit++
	}
	return far
}

// halve advances all its searches together and without branches, so their loads overlap. It uses up ends.
func (t *timeline) halve(places, ends []int32, sought []uint64, equal uint64) {
	left, longest := ends, int32(0)
	for i, place := range places {
		left[i] -= place
		longest = max(longest, left[i])
	}
	for ; longest > 0; longest /= 2 {
		for i, place := range places {
			half := (left[i] + 1) / 2
			_, passes := bits.Sub64(t.ordinals[max(place+half-1, 0)], sought[i], equal)
			places[i], left[i] = place+half&-int32(passes), left[i]/2
		}
	}
}
