package sortkey

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/vec"
)

// A term is a key column, or a part of one, in the form that it is sorted in.
type term struct {
	Direction
	nulls   []bool
	words   []uint64 // ascending, whatever the direction; for strings, their latest abbreviations
	strings []string
	nested  *vec.Vector // a whole column, some of whose parts have no terms
}

func (s *Sorter) terms(a *vec.Arena, order Order, cols []*vec.Vector) []term {
	const mostParts = 10 // of a nested column, since each takes memory
	if len(s.ranks) < len(order) {
		s.ranks = make([]dictionaryRanks, len(order))
	}
	list := termList{arena: a, terms: make([]term, 0, len(order))}
	for k, d := range order {
		list.most = len(list.terms) + mostParts
		isWhole := list.add(d, cols[k], &s.ranks[k])
		if !isWhole {
			list.terms = append(list.terms, term{Direction: d, nested: cols[k]})
		}
	}
	return list.terms
}

type termList struct {
	arena *vec.Arena
	terms []term
	most  int
}

// add gives terms to a vector, or to as many of its leading parts as there is room for.
func (l *termList) add(d Direction, v *vec.Vector, ranks *dictionaryRanks) (isWhole bool) {
	a, t := l.arena, term{Direction: d}
	if v.HasNulls() {
		t.nulls = v.Nulls
	}
	switch {
	case len(l.terms) >= l.most:
		return false
	case v.Encoding() == vec.Constant:
		t.words = vec.Alloc[uint64](a, v.Len)
	case HasOrdinals(v.Layout()):
		t.words = Ordinals(a, v)
	case v.Encoding() == vec.Dictionary && ranks.cover(a, v):
		t.words = vec.Pick(a, ranks.ranks, v.Codes())
	case v.Layout() == vec.String:
		t.strings = vec.Values[string](vec.Flatten(a, v))
		t.words = vec.Scratch[uint64](a, v.Len)
	case v.Layout() == vec.Int128:
		high := t
		high.words, t.words = halves(a, vec.Values[decimal.Int128](vec.Flatten(a, v)))
		d.orient(high.words)
		l.terms = append(l.terms, high)
	default:
		return v.Encoding() != vec.Dictionary && l.addParts(t, v)
	}
	d.orient(t.words)
	l.terms = append(l.terms, t)
	return true
}

// addParts orders a struct or an array by whether it is NULL, and then by its fields or elements.
func (l *termList) addParts(t term, v *vec.Vector) (isWhole bool) {
	a, inner := l.arena, t.within()
	if v.Layout() == vec.Struct {
		t.words = vec.Alloc[uint64](a, v.Len)
		l.terms = append(l.terms, t)
		return lo.EveryBy(v.Children(), func(field *vec.Vector) bool { return l.add(inner, field, new(dictionaryRanks)) })
	}
	if len(v.Children()) > 1 || v.Child(0).Layout().IsNested() { // whose elements would be copied
		return false
	}
	offsets := v.Offsets()
	for place := int32(0); ; place++ {
		// An array that has ended comes before one that goes on, even with NULL.
		elements, hasAny := vec.Scratch[int32](a, v.Len), false
		t.words = vec.Alloc[uint64](a, v.Len)
		for row := range elements {
			elements[row] = -1
			if at := offsets[row] + place; at < offsets[row+1] && !v.IsNull(row) {
				elements[row], t.words[row], hasAny = at, 1, true
			}
		}
		if !hasAny && place > 0 {
			return true
		}
		t.orient(t.words)
		l.terms = append(l.terms, t)
		isWhole = l.add(inner, vec.TakeOrNull(a, v.Child(0), elements), new(dictionaryRanks))
		if !isWhole {
			return false
		}
	}
}

func halves(a *vec.Arena, values []decimal.Int128) (high, low []uint64) {
	high, low = vec.Scratch[uint64](a, len(values)), vec.Scratch[uint64](a, len(values))
	for i, x := range values {
		high[i], low[i] = uint64(x.Hi)^signBit, x.Lo
	}
	return high, low
}

// abbreviate sets words to the seven bytes that follow the rows' common prefix, and a
// length. The prefix is known to have at least the given length. It returns the true
// one, and whether the words hold all the rest.
func (t *term) abbreviate(words []uint64, rows []int32, nulls []bool, known int) (prefix int, whole bool) {
	const wordBytes = 8
	var common string
	first, longest := true, 0
	for i, row := range rows {
		if nulls != nil && nulls[i] {
			continue
		}
		rest := t.strings[row][known:]
		longest = max(longest, len(rest))
		if first {
			common, first = rest, false
		} else if common != "" && (len(rest) < len(common) || rest[:len(common)] != common) {
			common = common[:commonPrefix(common, rest)]
		}
	}
	prefix, longest = known+len(common), longest-len(common)
	var flip uint64
	if t.Descending {
		flip = math.MaxUint64
	}
	// Short strings need few bits, which leaves room for the next column.
	const lengthBits = 4
	unused := 8 * (wordBytes - min(longest, wordBytes-1))
	for i, row := range rows {
		if nulls == nil || !nulls[i] {
			rest := t.strings[row][prefix:]
			words[i] = (leadingBytes(rest)>>unused<<lengthBits | uint64(min(len(rest), wordBytes))) ^ flip
		}
	}
	return prefix, longest < wordBytes
}

// leadingBytes returns the first eight bytes of s as a big-endian word, padded with zeros.
func leadingBytes(s string) (word uint64) {
	b := vec.BytesOf(s)
	switch n := len(b); {
	case n >= 8:
		return binary.BigEndian.Uint64(b)
	case n >= 4:
		return uint64(binary.BigEndian.Uint32(b))<<32 | uint64(binary.BigEndian.Uint32(b[n-4:]))<<(64-8*n)
	}
	for i, c := range b {
		word |= uint64(c) << (56 - 8*i)
	}
	return word
}

func commonPrefix(x, y string) int {
	limit := min(len(x), len(y))
	for n := 0; n < limit; n += 8 {
		if differing := leadingBytes(x[n:]) ^ leadingBytes(y[n:]); differing != 0 {
			return min(limit, n+bits.LeadingZeros64(differing)/8)
		}
	}
	return limit
}

// dictionaryRanks lets codes be sorted as small integers.
type dictionaryRanks struct {
	entries *vec.Vector
	ranks   []uint64
}

// cover ranks the entries of v's dictionary, unless they far outnumber its rows.
func (d *dictionaryRanks) cover(a *vec.Arena, v *vec.Vector) bool {
	const mostEntriesPerRow = 4
	entries := v.Base()
	if entries == d.entries {
		return true
	}
	if entries.Len > mostEntriesPerRow*v.Len {
		return false
	}
	defer a.Release(a.Open())
	sorted := new(Sorter).Sort(a, Order{{}}, []*vec.Vector{entries}, entries.Len)
	starts := Starts(a, vec.Alloc[bool](a, entries.Len+1), vec.Take(a, entries, sorted))
	d.entries, d.ranks = entries, make([]uint64, entries.Len)
	for rank := range len(starts) - 1 {
		for _, code := range sorted[starts[rank]:starts[rank+1]] {
			d.ranks[code] = uint64(rank)
		}
	}
	return true
}
