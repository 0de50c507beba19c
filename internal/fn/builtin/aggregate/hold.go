package aggregate

import (
	"slices"

	"github.com/weft/weft/internal/data/hashtable"
	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A hold keeps every row of each group.
type hold struct {
	args     []int // the arguments that are kept; the row's place in the input follows them
	distinct bool  // keep only the first of equal values
	// finish gets the held columns, and the rows of each group that is wanted. It may reorder those.
	finish func(a *vec.Arena, held []*vec.Vector, groups [][]int32) (*vec.Vector, error)
}

// bind returns the function of a hold, with the given arguments.
func (h hold) bind(result types.Type, params []types.Type, modes ...function.Mode) *function.Bound {
	var columns []types.Type
	for _, arg := range h.args {
		columns = append(columns, params[arg])
	}
	columns = append(columns, types.BigIntType)
	b := bound(result, func() function.Accumulator {
		return &holding{hold: h, rows: vec.NewChunkBuilder(columns)}
	}, params...)
	b.Modes, b.UsesOrder = modes, true
	return b
}

type holding struct {
	hold
	rows    *vec.ChunkBuilder
	members [][]int32
	entries int64

	// For distinct: the pairs of a group's serial number and a value. A group that is cut
	// off and added again has a new number.
	seen       *hashtable.Grouper
	serials    []int64
	lastSerial int64
}

func (h *holding) Resize(groups int) error {
	for _, gone := range h.members[min(groups, len(h.members)):] {
		h.entries -= int64(len(gone))
	}
	h.members = resized(h.members, groups)
	if groups == 0 {
		h.rows.Finish()
		h.seen = nil
	}
	for h.serials = h.serials[:min(groups, len(h.serials))]; h.distinct && len(h.serials) < groups; h.lastSerial++ {
		h.serials = append(h.serials, h.lastSerial)
	}
	return nil
}

func (h *holding) Size() int64 {
	size := h.rows.Size() + 24*int64(cap(h.members)) + 6*h.entries + 8*int64(cap(h.serials))
	if h.seen != nil {
		size += h.seen.Size()
	}
	return size
}

func (h *holding) Update(in *function.Input, groups []int32) error {
	h.add(h.keptOf(in), groupsOf(in, groups), nil)
	return nil
}

// keptOf returns the columns that are held.
func (h *holding) keptOf(in *function.Input) *vec.Batch {
	return withOrder(in, len(in.Args)+1, true).Pick(append(slices.Clip(h.args), len(in.Args)))
}

// add gives each row of b to its group. If held is not nil, it says where each already is.
func (h *holding) add(b *vec.Batch, groups, held []int32) {
	if a := b.Arena(); h.distinct {
		fresh := h.unseen(a, b.Col(0), groups)
		b, groups, held = b.Take(fresh), vec.Pick(a, groups, fresh), vec.Pick(a, held, fresh)
	}
	if held == nil {
		held = vec.Sequence(b.Arena(), h.rows.Len, h.rows.Len+b.Len)
		h.rows.Append(b)
	}
	for i, group := range groups {
		h.members[group] = append(h.members[group], held[i])
	}
	h.entries += int64(len(groups))
}

// unseen returns the rows whose value is new to their group.
func (h *holding) unseen(a *vec.Arena, values *vec.Vector, groups []int32) []int32 {
	if h.seen == nil {
		h.seen = hashtable.NewGrouper([]types.Type{types.BigIntType, values.Type})
	}
	before := int32(h.seen.Len())
	pairs := h.seen.Assign(a, []*vec.Vector{vec.Of(a, types.BigIntType, vec.Pick(a, h.serials, groups), nil), values})
	fresh, taken := vec.Scratch[int32](a, len(pairs))[:0], vec.Alloc[bool](a, h.seen.Len()-int(before))
	for row, pair := range pairs {
		if pair >= before && !taken[pair-before] {
			fresh, taken[pair-before] = append(fresh, int32(row)), true
		}
	}
	return fresh
}

func (h *holding) Merge(into []int32, other function.Accumulator, from []int32) error {
	theirs := other.(*holding)
	if theirs == h && !h.distinct { // as a window's frames are made
		for i, group := range into {
			h.entries += int64(len(h.members[from[i]]))
			h.members[group] = append(h.members[group], h.members[from[i]]...)
		}
		return nil
	}
	var a vec.Arena
	var rows, groups []int32
	flush := func() {
		if len(rows) == 0 {
			return
		}
		defer a.Release(a.Open())
		if b := theirs.rows.Chunk().Take(&a, rows); theirs == h {
			h.add(b, groups, rows)
		} else {
			h.add(b, groups, nil)
		}
		rows, groups = rows[:0], groups[:0]
	}
	for i, group := range into {
		for _, row := range theirs.members[from[i]] {
			rows, groups = append(rows, row), append(groups, group)
			if len(rows) == vec.BatchRows {
				flush()
			}
		}
		if theirs == h {
			flush() // this group may be the next to be merged from
		}
	}
	flush()
	return nil
}

func (h *holding) Finish(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	wanted := make([][]int32, len(groups))
	for i, group := range groups {
		wanted[i] = h.members[group]
	}
	return h.finish(a, h.rows.Chunk().Cols, wanted)
}

// inputOrder returns a comparison of held rows by their places in the input.
func inputOrder(held []*vec.Vector) func(i, j int32) int {
	orders := held[len(held)-1]
	return comparer(orders, orders)
}

// sortGroups orders each group's held rows by the keys. One sort serves all the groups, however small.
func sortGroups(a *vec.Arena, groups [][]int32, order sortkey.Order, keys []*vec.Vector) {
	defer a.Release(a.Open())
	all := slices.Concat(groups...)
	owners, numbers := vec.NewUnset[int32](a, types.IntType, len(all))
	numbers = numbers[:0]
	for g, rows := range groups {
		for range rows {
			numbers = append(numbers, int32(g))
		}
	}
	cols := []*vec.Vector{owners}
	for _, key := range keys {
		cols = append(cols, vec.Take(a, key, all))
	}
	sorted := vec.Pick(a, all, new(sortkey.Sorter).Sort(a, slices.Concat(sortkey.Order{{}}, order), cols, len(all)))
	for _, rows := range groups {
		sorted = sorted[copy(rows, sorted):]
	}
}
