package regex

import (
	"cmp"
	"slices"
	"strconv"
	"unicode"
)

// A set is some characters, as spans in order that don't touch. Its methods leave it unchanged.
type set []span

// A span includes both its ends.
type span struct{ first, last rune }

// spans reads each pair of characters as a span.
func spans(ends string) (s set) {
	for pair := range slices.Chunk([]rune(ends), 2) {
		s = append(s, span{pair[0], pair[1]})
	}
	return union(s)
}

func tables(all ...*unicode.RangeTable) (s set) {
	add := func(first, last, stride rune) {
		if stride == 1 {
			s = append(s, span{first, last})
			return
		}
		for r := first; r <= last; r += stride {
			s = append(s, span{r, r})
		}
	}
	for _, table := range all {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return union(s)
}

// union also takes spans in any order.
func union(sets ...set) set {
	all := slices.Concat(sets...)
	slices.SortFunc(all, func(x, y span) int { return cmp.Compare(x.first, y.first) })
	joined := all[:0]
	for _, next := range all {
		if n := len(joined); n > 0 && next.first <= joined[n-1].last+1 {
			joined[n-1].last = max(joined[n-1].last, next.last)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

func (s set) not() (others set) {
	var from rune
	for _, in := range s {
		if from < in.first {
			others = append(others, span{from, in.first - 1})
		}
		from = in.last + 1
	}
	if from <= unicode.MaxRune {
		others = append(others, span{from, unicode.MaxRune})
	}
	return others
}

func (s set) isBelow(r rune) bool { return len(s) == 0 || s[len(s)-1].last < r }

func (s set) and(other set) set { return union(s.not(), other.not()).not() }

// inAnyCase adds the other cases of a span's letters, where both are no later than last.
func (in span) inAnyCase(last rune) set {
	s := set{in}
	for r := in.first; r <= min(in.last, last); r++ {
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			if other <= last {
				s = append(s, span{other, other})
			}
		}
	}
	return union(s)
}

// String spells the set as both engines read it.
func (s set) String() string {
	char := func(dst []byte, r rune) []byte {
		return append(strconv.AppendInt(append(dst, `\x{`...), int64(r), 16), '}')
	}
	switch {
	case len(s) == 0:
		return `[^\x{0}-\x{10ffff}]`
	case len(s) == 1 && s[0].first == s[0].last:
		return string(char(nil, s[0].first))
	}
	text := []byte{'['}
	for _, in := range s {
		text = char(text, in.first)
		if in.first < in.last {
			text = char(append(text, '-'), in.last)
		}
	}
	return string(append(text, ']'))
}
