package lists

import (
	"cmp"
	"math/bits"
	"strings"

	"github.com/weft/weft/internal/data/vec"
)

// Order returns [vec.Compare] for the rows of a flat vector that are not NULL,
// with the layout chosen once.
func Order(v *vec.Vector) func(i, j int32) int {
	switch v.Layout() {
	case vec.Int32:
		values := vec.Values[int32](v)
		return func(i, j int32) int { return cmp.Compare(values[i], values[j]) }
	case vec.Int64:
		values := vec.Values[int64](v)
		return func(i, j int32) int { return cmp.Compare(values[i], values[j]) }
	case vec.Float64:
		values := vec.Values[float64](v)
		return func(i, j int32) int { return vec.CompareFloat(values[i], values[j]) }
	case vec.String:
		values := vec.Values[string](v)
		return func(i, j int32) int { return strings.Compare(values[i], values[j]) }
	}
	return func(i, j int32) int { return vec.Compare(v, int(i), v, int(j)) }
}

// A Set is a hash set of one vector's rows, emptied for each list. NULL equals NULL.
type Set struct {
	arena  *vec.Arena
	values *vec.Vector
	order  func(i, j int32) int
	hashes []uint64
	slots  []int32 // a row plus one, or 0 if free
}

// NewSet returns a set over the rows of a flat vector. Call [Set.Reset] before using it.
func NewSet(a *vec.Arena, values *vec.Vector) *Set {
	return &Set{arena: a, values: values, order: Order(values), hashes: vec.Hash(a, values.Len, values)}
}

// Reset empties the set, and makes room for n rows.
func (s *Set) Reset(n int32) {
	size := 2 << bits.Len32(uint32(n))
	if size > cap(s.slots) {
		s.slots = vec.Scratch[int32](s.arena, size)
	}
	s.slots = s.slots[:size]
	clear(s.slots)
}

// Add adds a row unless its value is there already, and reports whether it did.
func (s *Set) Add(row int32) bool {
	slot := s.slot(row)
	if *slot != 0 {
		return false
	}
	*slot = row + 1
	return true
}

// Find returns the member that has a row's value, or -1.
func (s *Set) Find(row int32) int32 { return *s.slot(row) - 1 }

func (s *Set) slot(row int32) *int32 {
	s.arena.Spend(1)
	hash, mask := s.hashes[row], uint64(len(s.slots)-1)
	for at := hash & mask; ; at = (at + 1) & mask {
		member := s.slots[at] - 1
		if member < 0 || s.hashes[member] == hash && s.equal(member, row) {
			return &s.slots[at]
		}
	}
}

func (s *Set) equal(i, j int32) bool {
	if x, y := s.values.IsNull(int(i)), s.values.IsNull(int(j)); x || y {
		return x == y
	}
	return s.order(i, j) == 0
}
