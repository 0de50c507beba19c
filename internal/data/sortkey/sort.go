package sortkey

import (
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/data/vec"
)

// An entry is a word with some leading bits of a row's key above the row's number.
// Sorting entries as numbers therefore keeps the order of rows that tie.
const (
	rowBits = 32
	keyBits = 64 - rowBits
)

// A Sorter sorts for one goroutine. The zero value is ready to use.
type Sorter struct {
	ranks []dictionaryRanks // by key column
}

// Sort returns the numbers of n rows in order. Those that tie stay as they came.
func (s *Sorter) Sort(a *vec.Arena, order Order, cols []*vec.Vector, n int) []int32 {
	rows := vec.Sequence(a, 0, n)
	if n < 2 || len(order) == 0 {
		return rows
	}
	defer a.Release(a.Open())
	job := sorting{
		arena: a, terms: s.terms(a, order, cols), rows: rows,
		entries: vec.Scratch[uint64](a, n), spare: vec.Scratch[uint64](a, n), nulls: vec.Scratch[bool](a, n),
	}
	job.refine(0, n, place{})
	return rows
}

// A sorting orders rows by the first bits in which their keys differ, and then each
// group that ties by the bits that follow. Since every group measures its own range of
// values, no time goes on a common prefix or on bits that a column doesn't use.
type sorting struct {
	arena          *vec.Arena
	terms          []term
	rows           []int32
	entries, spare []uint64
	nulls          []bool
}

// A place is how far a group's keys are known to be equal.
type place struct {
	term int
	// Of a string: the length of the common prefix, whether the term's words have the
	// bytes after it, and whether they have all of them.
	bytes              int
	abbreviated, whole bool
}

func (s *sorting) refine(lo, hi int, at place) {
	rows, entries := s.rows[lo:hi], s.entries[lo:hi]
	if s.terms[at.term].nested != nil {
		s.sortNested(lo, hi, at.term)
		return
	}
	width, next := s.pack(entries, rows, at)
	s.arena.Spend(len(rows))
	if width > 0 {
		sortEntries(entries, s.spare, width)
		for i, entry := range entries {
			rows[i] = int32(entry)
		}
	}
	if next.term == len(s.terms) {
		return
	}
	for start, i := 0, 1; i <= len(entries); i++ {
		if i == len(entries) || (entries[i]^entries[start])>>rowBits != 0 {
			if i-start > 1 {
				s.refine(lo+start, lo+i, next)
			}
			start = i
		}
	}
}

// pack fills entries with as much of the rows' keys as fits. It returns the number of
// bits used, and where rows with equal entries may yet differ.
func (s *sorting) pack(entries []uint64, rows []int32, at place) (width int, next place) {
	for i, row := range rows {
		entries[i] = uint64(row)
	}
	words := s.spare[:len(rows)]
	for ; at.term < len(s.terms) && s.terms[at.term].nested == nil; at = (place{term: at.term + 1}) {
		s.arena.Spend(len(rows))
		t := &s.terms[at.term]
		var nulls []bool
		if t.nulls != nil {
			vec.Gather(s.nulls, t.nulls, rows)
			nulls = s.nulls[:len(rows)]
			switch vec.Count(nulls) {
			case len(rows):
				continue
			case 0:
				nulls = nil
			default:
				if width == keyBits {
					return width, at
				}
				width++
				packNulls(entries, nulls, t.NullsFirst, 64-width)
			}
		}
		fresh := t.strings != nil && !at.abbreviated
		if fresh {
			at.bytes, at.whole = t.abbreviate(words, rows, nulls, at.bytes)
		} else {
			vec.Gather(words, t.words, rows)
		}
		least, greatest := Extent(words, nulls)
		needed := bits.Len64(greatest - least)
		taken := min(needed, keyBits-width)
		if taken > 0 {
			width += taken
			packWords(entries, words, nulls, least, needed-taken, 64-width)
		}
		at.abbreviated = taken < needed
		if at.abbreviated && fresh {
			for i, row := range rows {
				t.words[row] = words[i]
			}
		}
		if taken < needed || t.strings != nil && !at.whole {
			break
		}
	}
	return width, at
}

func packNulls(entries []uint64, nulls []bool, first bool, shift int) {
	var flip uint8
	if first {
		flip = 1
	}
	for i, bit := range vec.Reinterpret[uint8](nulls) {
		entries[i] |= uint64(bit^flip) << (shift & 63)
	}
}

func packWords(entries, words []uint64, nulls []bool, least uint64, dropped, shift int) {
	for i, bit := range vec.Reinterpret[uint8](nulls) {
		words[i] ^= (words[i] ^ least) & -uint64(bit)
	}
	for i, word := range words[:len(entries)] {
		entries[i] |= (word - least) >> (dropped & 63) << (shift & 63)
	}
}

// sortNested compares whole arrays and structs, where their leading parts tie.
func (s *sorting) sortNested(lo, hi, term int) {
	t, rows := &s.terms[term], s.rows[lo:hi]
	compare := func(i, j int32) int { return t.Compare(t.nested, int(i), t.nested, int(j)) }
	slices.SortFunc(rows, func(i, j int32) int {
		s.arena.Spend(1)
		if order := compare(i, j); order != 0 {
			return order
		}
		return int(i - j)
	})
	if term+1 == len(s.terms) {
		return
	}
	for start, i := 0, 1; i <= len(rows); i++ {
		if i == len(rows) || compare(rows[start], rows[i]) != 0 {
			if i-start > 1 {
				s.refine(lo+start, lo+i, place{term: term + 1})
			}
			start = i
		}
	}
}
