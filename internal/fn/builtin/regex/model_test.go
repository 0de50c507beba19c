package regex

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/samber/lo"
)

// A model is a pattern, and what it means without any of the engine's shortcuts.
type model struct {
	pattern  string
	match    func(s *modelSearch, at int, then func(at int) bool) bool
	mayBeNil bool // it may match nothing
}

type modelSearch struct {
	text   []rune
	last   int // where \G holds
	bounds []int
}

// matches lists the bounds of all the matches, in runes.
func (m model) matches(text []rune, groups int) (all []int) {
	s := &modelSearch{text: text}
	for at := 0; at <= len(text); at++ {
		s.bounds = slices.Repeat([]int{-1}, 2*groups+2)
		if m.match(s, at, func(end int) bool { s.bounds[0], s.bounds[1] = at, end; return true }) {
			all, s.last = append(all, s.bounds...), s.bounds[1]
			at = max(at, s.last-1)
		}
	}
	return all
}

// A modeler draws models.
type modeler struct {
	*rand.Rand
	groups   int
	closed   []int
	isBehind bool // where groups, and what gives nothing back, are documented to differ
}

func class(pattern string, has func(rune) bool) model {
	return model{pattern: pattern, match: func(s *modelSearch, at int, then func(int) bool) bool {
		return at < len(s.text) && has(s.text[at]) && then(at+1)
	}}
}

func oneOf(pattern, members string) model {
	return class(pattern, func(r rune) bool { return strings.ContainsRune(members, r) })
}

func noneOf(pattern, others string) model {
	return class(pattern, func(r rune) bool { return !strings.ContainsRune(others, r) })
}

func assertion(pattern string, holds func(s *modelSearch, at int) bool) model {
	return model{pattern, func(s *modelSearch, at int, then func(int) bool) bool { return holds(s, at) && then(at) }, true}
}

func isBoundary(s *modelSearch, at int) bool {
	return (at > 0 && inWord(s.text[at-1])) != (at < len(s.text) && inWord(s.text[at]))
}

var (
	modelClasses = []model{
		oneOf("a", "a"), oneOf("a", "a"), oneOf("a", "a"), oneOf("b", "b"), oneOf("b", "b"), oneOf(`\Qc\E`, "c"), oneOf("é", "é"), oneOf("😀", "😀"),
		oneOf("[ab]", "ab"), oneOf("(?i:a)", "aA"), oneOf(`\w`, "aAbc"), oneOf(`\R`, "\n"), oneOf(`\s`, " \n"),
		noneOf(".", "\n"), noneOf("(?s:.)", ""), noneOf(`\X`, ""), noneOf("[^a]", "a"), noneOf("[^b]", "b"), noneOf("[^😀]", "😀"), noneOf("[^a😀]", "a😀"),
	}
	modelAnchors = []model{
		assertion("^", func(_ *modelSearch, at int) bool { return at == 0 }),
		assertion(`\z`, func(s *modelSearch, at int) bool { return at == len(s.text) }),
		assertion("$", func(s *modelSearch, at int) bool { return at == len(s.text) || string(s.text[at:]) == "\n" }),
		assertion("(?m:$)", func(s *modelSearch, at int) bool { return at == len(s.text) || s.text[at] == '\n' }),
		assertion(`\G`, func(s *modelSearch, at int) bool { return at == s.last }),
		assertion(`\b`, isBoundary),
		assertion(`\B`, func(s *modelSearch, at int) bool { return !isBoundary(s, at) }),
		assertion("(?:)", func(*modelSearch, int) bool { return true }),
	}
)

func (g *modeler) text() string {
	letters := []string{"a", "b", "a", "c", "A", " ", "\n", "é", "\xff", "😀", "😁"}
	letters = letters[:2+g.IntN(len(letters)-1)]
	return strings.Join(lo.Times(g.IntN(9), func(int) string { return letters[g.IntN(len(letters))] }), "")
}

func (g *modeler) sequence(depth int) model {
	m := g.item(depth)
	for range g.IntN(3) {
		first, second := m, g.item(depth)
		m = model{first.pattern + second.pattern, func(s *modelSearch, at int, then func(int) bool) bool {
			return first.match(s, at, func(at int) bool { return second.match(s, at, then) })
		}, first.mayBeNil && second.mayBeNil}
	}
	return m
}

func (g *modeler) choice(depth int) model {
	first := g.sequence(depth)
	if g.IntN(3) > 0 {
		return first
	}
	second := g.choice(depth)
	return model{first.pattern + "|" + second.pattern, func(s *modelSearch, at int, then func(int) bool) bool {
		return first.match(s, at, then) || second.match(s, at, then)
	}, first.mayBeNil || second.mayBeNil}
}

func (g *modeler) item(depth int) model {
	m := g.atom(depth)
	if g.IntN(2) == 0 {
		return m
	}
	counts := [][2]int{{0, 1}, {0, math.MaxInt32}, {1, math.MaxInt32}, {1, math.MaxInt32}, {2, math.MaxInt32}, {2, 2}, {1, 2}, {0, 2}, {2, 4}}
	count := counts[g.IntN(lo.Ternary(m.mayBeNil, 1, len(counts)))] // an empty turn ends a repeat as the engine pleases
	manner := []string{"", "", "?", "+"}[g.IntN(lo.Ternary(g.isBehind, 3, 4))]
	if manner == "+" {
		return atomic(repeat(atomic(m), count[0], count[1], manner))
	}
	return repeat(m, count[0], count[1], manner)
}

func repeat(m model, least, most int, manner string) model {
	var turn func(s *modelSearch, at, n int, then func(int) bool) bool
	turn = func(s *modelSearch, at, n int, then func(int) bool) bool {
		more := func() bool { return n < most && m.match(s, at, func(at int) bool { return turn(s, at, n+1, then) }) }
		if manner == "?" {
			return n >= least && then(at) || more()
		}
		return more() || n >= least && then(at)
	}
	counts := strings.Replace(fmt.Sprintf("{%d,%d}", least, most), fmt.Sprint(math.MaxInt32), "", 1)
	return model{m.pattern + counts + manner, func(s *modelSearch, at int, then func(int) bool) bool { return turn(s, at, 0, then) }, m.mayBeNil || least == 0}
}

// once gives the end of the first match from a place, and a way to forget its groups.
func (m model) once(s *modelSearch, at int) (end int, found bool, undo func()) {
	before := slices.Clone(s.bounds)
	found = m.match(s, at, func(at int) bool { end = at; return true })
	return end, found, func() { copy(s.bounds, before) }
}

func atomic(m model) model {
	return model{m.pattern, func(s *modelSearch, at int, then func(int) bool) bool {
		end, found, undo := m.once(s, at)
		if found && then(end) {
			return true
		}
		undo()
		return false
	}, m.mayBeNil}
}

func (m model) within(opener string) model {
	m.pattern = opener + m.pattern + ")"
	return m
}

func (g *modeler) atom(depth int) model {
	switch kind := g.IntN(20); {
	case kind == 0:
		return modelAnchors[g.IntN(len(modelAnchors))]
	case kind == 1 && len(g.closed) > 0 && !g.isBehind:
		return reference(g.closed[g.IntN(len(g.closed))], g.IntN(2) == 0)
	case kind < 11 || depth == 0:
		return modelClasses[g.IntN(1+g.IntN(len(modelClasses)))]
	case kind == 11:
		return lookahead(g.choice(depth-1), g.IntN(2) == 0)
	case kind == 12:
		behind := *g
		behind.isBehind = true
		return lookbehind(behind.choice(depth-1), g.IntN(2) == 0)
	case kind < 15 || g.isBehind:
		return g.choice(depth - 1).within("(?:")
	case kind < 18:
		return atomic(g.choice(depth - 1)).within("(?>")
	}
	g.groups++
	number := g.groups
	m := capture(g.choice(depth-1), number)
	g.closed = append(g.closed, number)
	return m
}

func capture(m model, number int) model {
	return model{m.pattern, func(s *modelSearch, from int, then func(int) bool) bool {
		bounds := s.bounds[2*number:][:2]
		return m.match(s, from, func(to int) bool {
			before := [2]int(bounds)
			bounds[0], bounds[1] = from, to
			if then(to) {
				return true
			}
			copy(bounds, before[:])
			return false
		})
	}, m.mayBeNil}.within("(")
}

func reference(number int, inAnyCase bool) model {
	same := func(x, y rune) bool { return x == y || inAnyCase && unicode.ToLower(x) == unicode.ToLower(y) }
	return model{fmt.Sprintf(lo.Ternary(inAnyCase, `(?i:\%d)`, `\%d`), number), func(s *modelSearch, at int, then func(int) bool) bool {
		from, to := s.bounds[2*number], s.bounds[2*number+1]
		end := at + to - from
		return from >= 0 && end <= len(s.text) && slices.EqualFunc(s.text[from:to], s.text[at:end], same) && then(end)
	}, true}
}

func lookahead(m model, want bool) model {
	return model{m.pattern, func(s *modelSearch, at int, then func(int) bool) bool {
		_, found, undo := m.once(s, at)
		if found == want && then(at) {
			return true
		}
		undo()
		return false
	}, true}.within(lo.Ternary(want, "(?=", "(?!"))
}

func lookbehind(m model, want bool) model {
	return assertion(m.pattern, func(s *modelSearch, at int) bool {
		return want == slices.ContainsFunc(lo.Range(at+1), func(from int) bool {
			return m.match(s, from, func(to int) bool { return to == at })
		})
	}).within(lo.Ternary(want, "(?<=", "(?<!"))
}
