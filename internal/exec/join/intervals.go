package join

import (
	"math"
	"math/bits"
	"sync"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/types"
)

// intervals is the index of some bounds. Sorted by a bound's value, the rows that
// meet it are a prefix. The rows of the first bound's prefix that meet the second too are
// found in a tree of their least ranks, at a cost that follows the number of matches.
// It makes no difference which side has the points and which the ranges.
//
// If there are equalities too, each axis has the rows of one group after another, so that
// a group has the same stretch of all. Of more than two bounds, each batch uses those that
// leave a sample of it the fewest pairs.
type intervals struct {
	groups *groups // nil if there are no equalities
	equal  []int   // the places of their keys
	axes   []axis
	trees  [][]func() *rankTree // for each axis and each before it; planted when first needed
}

// A rankTree has the rank on a second axis of each row of a first.
type rankTree struct {
	tree       []int32 // a heap whose nodes have the least rank beneath them
	leastSoFar []int32
}

func (j *join) newIntervals(keys vec.Chunk, equalities, bounds []physical.Comparison) (_ *intervals, err error) {
	if err := j.held.Grow(boundBytes * int64(len(bounds)) * int64(keys.Len)); err != nil {
		return nil, err
	}
	t := &intervals{axes: make([]axis, len(bounds)), equal: lo.Range(len(equalities))}
	var heads *vec.Vector
	if len(equalities) > 0 {
		t.groups, err = j.newGroups(vec.Chunk{Len: keys.Len, Cols: keys.Cols[:len(equalities)]}, equalities)
		if err != nil {
			return nil, err
		}
		t.groups.listAll(keys.Len)
		heads = vec.Of(nil, types.IntType, t.groups.headsOfRows(), nil)
	}
	err = j.query.Parallel(len(bounds), func(w *pipeline.Worker, i int) error {
		var a vec.Arena // of its own, since the rows outlast the worker's scope
		return a.Stoppable(w.Ctx, func() { t.axes[i] = newAxis(&a, bounds[i], heads, keys.Cols[len(equalities)+i]) })
	})
	for second := range t.axes {
		t.trees = append(t.trees, lo.Times(second, func(first int) func() *rankTree {
			return sync.OnceValue(func() *rankTree { return plant(t.axes[first].rows, t.axes[second].rows) })
		}))
	}
	return t, err
}

// stretches returns the part of the axes that has each key's group.
func (t *intervals) stretches(s *search) (starts, sizes []int32) {
	starts, sizes = vec.Alloc[int32](s.worker.Arena, s.keys.Len), vec.Alloc[int32](s.worker.Arena, s.keys.Len)
	if t.groups == nil {
		vec.Fill(sizes, int32(len(t.axes[0].rows)))
		return starts, sizes
	}
	for key, head := range t.groups.find(s.worker, s.keys.Pick(t.equal)) {
		if head >= 0 {
			starts[key], sizes[key] = t.groups.starts[head], t.groups.starts[head+1]-t.groups.starts[head]
		}
	}
	return starts, sizes
}

// narrowest returns the two axes that leave the fewest pairs of some keys and some of their rows.
func (t *intervals) narrowest(s *search, starts, sizes []int32) (first, second int) {
	const sampledKeys, sampledRows = 16, 64
	if len(t.axes) == 2 {
		return 0, 1
	}
	met := make([][sampledKeys]uint64, len(t.axes))
	for i := range t.axes {
		for k := range sampledKeys {
			key := k * s.keys.Len / sampledKeys
			for r := range min(sampledRows, int(sizes[key])) {
				row := t.axes[0].rows[int(starts[key])+r*max(int(sizes[key]), sampledRows)/sampledRows]
				if t.axes[i].meets(row, s.keys.Col(len(t.equal)+i), key) {
					met[i][k] |= 1 << r
				}
			}
		}
	}
	fewest := math.MaxInt
	for j := range met {
		for i := range j {
			pairs := 0
			for k := range sampledKeys {
				pairs += bits.OnesCount64(met[i][k] & met[j][k])
			}
			if pairs < fewest {
				first, second, fewest = i, j, pairs
			}
		}
	}
	return first, second
}

func plant(first, second []int32) *rankTree {
	n := len(first)
	ranks, leaves := make([]int32, n), 1<<bits.Len(uint(n-1))
	for rank, row := range second {
		ranks[row] = int32(rank)
	}
	t := &rankTree{make([]int32, 2*leaves), make([]int32, n)}
	vec.Fill(t.tree, math.MaxInt32)
	least := int32(math.MaxInt32)
	for i, row := range first {
		least = min(least, ranks[row])
		t.tree[leaves+i], t.leastSoFar[i] = ranks[row], least
	}
	for node := leaves - 1; node > 0; node-- {
		t.tree[node] = min(t.tree[2*node], t.tree[2*node+1])
	}
	return t
}

// lastBelow returns the last place before end whose rank is below limit, or -1.
func (t *rankTree) lastBelow(end int, limit int32) int {
	if end == 0 || t.leastSoFar[end-1] >= limit {
		return -1
	}
	leaves := len(t.tree) / 2
	node := leaves + end - 1
	for t.tree[node] >= limit {
		node = node>>bits.TrailingZeros(uint(node)) - 1
	}
	for node < leaves {
		node = 2*node + 1
		if t.tree[node] >= limit {
			node--
		}
	}
	return node - leaves
}

func (t *intervals) search(s *search) (err error) {
	var key int32
	find, add := t.finder(s), func(rows []int32) bool {
		err = s.add(key, rows)
		return err == nil && !s.isSettled(key)
	}
	for ; int(key) < s.keys.Len && err == nil; key++ {
		find(key, add)
	}
	return err
}

func (t *intervals) finder(s *search) finder {
	most := len(t.axes[0].rows)
	if s.settled != nil && s.residual == nil {
		most = 1
	}
	starts, sizes := t.stretches(s)
	prefixes := func(i int) []int32 {
		return t.axes[i].prefixes(s.worker.Arena, s.keys.Col(len(t.equal)+i), starts, sizes)
	}
	if len(t.axes) == 1 {
		rows, ends := t.axes[0].rows, prefixes(0)
		return func(key int32, yield func([]int32) bool) {
			yield(rows[starts[key]:min(int(ends[key]), int(starts[key])+most)])
		}
	}
	i, j := t.narrowest(s, starts, sizes)
	rows, tree, ends, limits := t.axes[i].rows, t.trees[j][i](), prefixes(i), prefixes(j)
	ranks := tree.tree[len(tree.tree)/2:]
	return func(key int32, yield func([]int32) bool) {
		start, limit := int(starts[key]), limits[key]
		for last := tree.lastBelow(int(ends[key]), limit); last >= start; {
			first := last
			for first > max(start, last+1-min(most, vec.BatchRows)) && ranks[first-1] < limit {
				first--
			}
			if !yield(rows[first:last+1]) || most == 1 {
				return
			}
			last = tree.lastBelow(first, limit)
		}
	}
}
