package aggregate

import (
	"cmp"
	"slices"
	"strings"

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

func keepNumber(n int64) (int64, int)   { return n, 0 }
func keepString(s string) (string, int) { return strings.Clone(s), len(s) }

func (s sets[T]) new(*function.Query) (function.Accumulator, error) { return &s, nil }

func (s sets[T]) countFor(mode *function.Bound) {
	s.result, s.counts, s.descending = mode.Result, true, mode.Sweep.Descending
	mode.NewAccumulator, mode.Sweep.Weighted, mode.Sweep.Values = s.new, true, lendCounts[T]
}

type sets[T int64 | string] struct {
	result types.Type
	keep   func(T) (_ T, bytes int) // returns a copy that holds on to nothing else
	// counts makes it a mode, which of several values takes the least unless it is descending.
	counts, descending bool

	groups []set[T]
	bytes  int64
}

type set[T comparable] struct {
	members []member[T]
	places  map[T]int32 // once they are too many to search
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
	for i, group := range groupsOf(in, groups)[:len(values)] {
		m := member[T]{values[i], 1}
		if !s.counts {
			m.rows = in.OrderOf(i)
		}
		s.add(&s.groups[group], m)
	}
	return nil
}

func (s *sets[T]) Merge(into []int32, other function.Accumulator, from []int32) error {
	for i, group := range into {
		for _, m := range other.(*sets[T]).groups[from[i]].members {
			s.add(&s.groups[group], m)
		}
	}
	return nil
}

func (s *sets[T]) add(to *set[T], m member[T]) {
	const firstRoom, mostSearched, memberBytes = 4, 32, 56
	if known := to.find(m.value); known != nil {
		if s.counts {
			known.rows += m.rows
		} else {
			known.rows = min(known.rows, m.rows)
		}
		return
	}
	value, bytes := s.keep(m.value)
	to.bytes, s.bytes = to.bytes+int64(memberBytes+bytes), s.bytes+int64(memberBytes+bytes)
	if to.members == nil {
		to.members = make([]member[T], 0, firstRoom)
	}
	to.members = append(to.members, member[T]{value, m.rows})
	if len(to.members) <= mostSearched {
		return
	}
	if to.places == nil {
		to.places = map[T]int32{}
	}
	for i := len(to.places); i < len(to.members); i++ {
		to.places[to.members[i].value] = int32(i)
	}
}

func (s *set[T]) find(value T) *member[T] {
	if s.places != nil {
		if i, ok := s.places[value]; ok {
			return &s.members[i]
		}
		return nil
	}
	for i := range s.members {
		if s.members[i].value == value {
			return &s.members[i]
		}
	}
	return nil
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
		sorted = append(sorted[:0], s.groups[group].members...)
		slices.SortFunc(sorted, func(x, y member[T]) int { return cmp.Compare(x.rows, y.rows) })
		for _, m := range sorted {
			values = append(values, m.value)
		}
	}
	return vec.NewList(a, s.result, offsets, nil, scalar.Store(a, s.result.Elem(), values))
}
