package aggregate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// useSmallSets has collect_set keep a set for each group, if Go's equality is SQL's for its values.
// Most sets are small, and searching one costs less than a look-up in a table of them all.
func useSmallSets(b *function.Bound) {
	switch vec.LayoutOf(b.Params[0]) {
	case vec.Int8, vec.Int16, vec.Int32, vec.Int64:
		b.NewAccumulator = sets[int64]{result: b.Result, keep: keepNumber}.new
	case vec.String:
		b.NewAccumulator = sets[string]{result: b.Result, keep: keepString}.new
	}
}

// useCounts has mode keep such sets, with a count of each value in place of its rows.
func useCounts(b *function.Bound) {
	switch vec.LayoutOf(b.Params[0]) {
	case vec.Int8, vec.Int16, vec.Int32, vec.Int64:
		sets[int64]{keep: keepNumber}.countFor(b)
	case vec.String:
		sets[string]{keep: keepString}.countFor(b)
	}
}

func keepNumber(_ *set[int64], n int64) (int64, int) { return n, 0 }

func keepString(in *set[string], s string) (string, int) {
	if in.index != nil {
		return in.index.keep(s, in.bytes), len(s)
	}
	return strings.Clone(s), len(s)
}

func (s sets[T]) new(*function.Query) (function.Accumulator, error) { return &s, nil }

func (s sets[T]) countFor(mode *function.Bound) {
	s.result, s.counts, s.descending = mode.Result, true, mode.Sweep.Descending
	mode.NewAccumulator, mode.Sweep.Weighted, mode.Sweep.Values = s.new, true, lendCounts[T]
}

type sets[T int64 | string] struct {
	result types.Type
	keep   func(*set[T], T) (_ T, bytes int) // returns a copy that holds on to nothing outside the set
	// counts makes it a mode, which of several values takes the least unless it is descending.
	counts, descending bool

	groups []set[T]
	bytes  int64

	batch   []member[T] // scratch
	touched uint64      // a sum that keeps some loads from being dropped
}

// mostSearched is how many members a set may have with no index.
const mostSearched = 32

type set[T comparable] struct {
	members []member[T]
	index   *index
	bytes   int64
}

type member[T any] struct {
	value T
	rows  uint64 // how many had it, or else the place in the input of the first
}

func (s *sets[T]) Resize(groups int) error {
	for i := groups; i < len(s.groups); i++ {
		s.bytes -= s.groups[i].bytes
	}
	s.groups = resized(s.groups, groups)
	return nil
}

func (s *sets[T]) Size() int64 { return s.bytes + 40*int64(cap(s.groups)) }

func (s *sets[T]) Update(in *function.Input, groups []int32) error {
	values := scalar.Load[T](in.Arena, in.Args[0])
	memberAt := func(i int) member[T] {
		if s.counts {
			return member[T]{values[i], 1}
		}
		return member[T]{values[i], in.OrderOf(i)}
	}
	if len(s.groups) == 1 && s.groups[0].index != nil {
		for i := range values {
			s.batch = append(s.batch, memberAt(i))
		}
		s.addToLarge(&s.groups[0], s.batch)
		s.batch = slices.Delete(s.batch, 0, len(s.batch))
		return nil
	}
	for i, group := range groupsOf(in, groups)[:len(values)] {
		s.add(&s.groups[group], memberAt(i))
	}
	return nil
}

func (s *sets[T]) Merge(into []int32, other function.Accumulator, from []int32) error {
	for i, group := range into {
		to, members := &s.groups[group], other.(*sets[T]).groups[from[i]].members
		for ; len(members) > 0 && to.index == nil; members = members[1:] {
			s.add(to, members[0])
		}
		if len(members) > 0 {
			s.addToLarge(to, members)
		}
	}
	return nil
}

func (s *sets[T]) add(to *set[T], m member[T]) {
	if to.index != nil {
		s.addHashed(to, m, hashOf(m.value))
		return
	}
	for i := range to.members {
		if known := &to.members[i]; known.value == m.value {
			s.combine(known, m)
			return
		}
	}
	s.admit(to, m)
	if len(to.members) > mostSearched {
		to.index = new(index)
		for i, known := range to.members {
			to.index.add(hashOf(known.value), i+1)
		}
	}
}

func (s *sets[T]) addHashed(to *set[T], m member[T], hash uint32) {
	if known := to.lookUp(m.value, hash); known != nil {
		s.combine(known, m)
		return
	}
	s.admit(to, m)
	to.index.add(hash, len(to.members))
}

func (s *sets[T]) combine(known *member[T], m member[T]) {
	if s.counts {
		known.rows += m.rows
	} else if m.rows < known.rows {
		known.rows = m.rows
	}
}

func (s *sets[T]) admit(to *set[T], m member[T]) {
	const firstRoom, memberBytes = 4, 56
	value, bytes := s.keep(to, m.value)
	to.bytes, s.bytes = to.bytes+int64(memberBytes+bytes), s.bytes+int64(memberBytes+bytes)
	if n := len(to.members); n == cap(to.members) {
		to.members = append(make([]member[T], 0, max(2*n, firstRoom)), to.members...)
	}
	to.members = append(to.members, member[T]{value, m.rows})
}

func (s *sets[T]) Finish(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	if s.counts {
		return s.commonest(a, groups), nil
	}
	return s.lists(a, groups), nil
}

func (s *sets[T]) commonest(a *vec.Arena, groups []int32) *vec.Vector {
	values, nulls := vec.Alloc[T](a, len(groups)), vec.Scratch[bool](a, len(groups))
	for i, group := range groups {
		var best member[T]
		for _, m := range s.groups[group].members {
			if m.rows > best.rows || m.rows == best.rows && (m.value > best.value) == s.descending {
				best = m
			}
		}
		values[i], nulls[i] = best.value, best.rows == 0
	}
	return vec.WithNulls(a, scalar.Store(a, s.result, values), nulls)
}

func lendCounts[T int64 | string](a *vec.Arena, acc function.Accumulator, group int32, each func(*vec.Vector, []int64) error) error {
	s := acc.(*sets[T])
	for members := range slices.Chunk(s.groups[group].members, vec.BatchRows) {
		scope := a.Open()
		values, counts := vec.Scratch[T](a, len(members)), vec.Scratch[int64](a, len(members))
		for i, m := range members {
			values[i], counts[i] = m.value, int64(m.rows)
		}
		err := each(scalar.Store(a, s.result, values), counts)
		a.Release(scope)
		if err != nil {
			return err
		}
	}
	return nil
}

// lists has each set's values in the order that they first came.
func (s *sets[T]) lists(a *vec.Arena, groups []int32) *vec.Vector {
	offsets := vec.Alloc[int32](a, len(groups)+1)
	for i, group := range groups {
		offsets[i+1] = offsets[i] + int32(len(s.groups[group].members))
	}
	values := vec.Scratch[T](a, int(offsets[len(groups)]))[:0]
	var sorted []member[T]
	for _, group := range groups {
		if members := s.groups[group].members; len(members) > vec.BatchRows/4 {
			values = appendManyInOrder(a, values, members)
			continue
		}
		sorted = append(sorted[:0], s.groups[group].members...)
		slices.SortFunc(sorted, func(x, y member[T]) int { return cmp.Compare(x.rows, y.rows) })
		for _, m := range sorted {
			values = append(values, m.value)
		}
	}
	return vec.NewList(a, s.result, offsets, nil, scalar.Store(a, s.result.Elem(), values))
}

func appendManyInOrder[T any](a *vec.Arena, values []T, members []member[T]) []T {
	defer a.Release(a.Open())
	column, firsts := vec.NewUnset[uint64](a, types.BigIntType, len(members))
	for i, m := range members {
		firsts[i] = m.rows
	}
	for _, i := range new(sortkey.Sorter).Sort(a, sortkey.Order{{}}, []*vec.Vector{column}, len(members)) {
		values = append(values, members[i].value)
	}
	return values
}
