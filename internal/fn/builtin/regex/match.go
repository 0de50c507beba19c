package regex

import (
	"context"
	"math"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/limit"
)

// A matcher finds the matches of a program in a text, one after another. It stands in
// for package regexp, which allocates for each match, skips an empty match that follows
// another, and gives $ and \b other meanings than Java's.
//
// It backtracks, but never takes one branch twice at one place, so all the matches
// of a text cost at most its length times the size of the program.
type matcher struct {
	*program
	arena    *vec.Arena   // of the batch in hand
	fallback *backtracker // if set, it searches, and the program has only its source and names

	text   string
	from   int   // where the next search starts
	bounds []int // the start and end of each group, or -1

	taken   []uint64 // a bit for each fork at each place
	cleared bool     // taken has been made ready for this text
	choices []choice
}

// A choice is what to do on backtracking: go on from step pc at each place from at
// down to floor, or, if pc is restore, set bounds[floor] back to at.
type choice struct {
	pc        uint32
	at, floor int
}

const restore = math.MaxUint32

func newMatcher(ctx context.Context, pattern string) (*matcher, error) {
	if err := limit.CheckPattern(pattern); err != nil {
		return nil, err
	}
	var t translator
	translated, err := t.translate(pattern)
	if err != nil {
		return nil, err
	}
	m := &matcher{bounds: make([]int, 2*len(t.names))}
	if !t.backtracks {
		m.program = compile(pattern, translated, t.names)
	}
	if m.program == nil {
		m.program = &program{source: pattern, names: t.names}
		m.fallback, err = newBacktracker(ctx, pattern, len(t.names)-1)
	}
	return m, err
}

func (m *matcher) reset(a *vec.Arena, text string) {
	m.arena, m.text, m.from, m.cleared = a, text, 0, false
	if m.fallback != nil {
		m.fallback.reset(a, text)
	}
}

// err says why the search of this text was given up, if it was.
func (m *matcher) err() error {
	if m.fallback == nil {
		return nil
	}
	return m.fallback.err
}

// matches reports whether the text has a match, but may not say where.
func (m *matcher) matches() bool {
	if m.fallback != nil {
		return m.fallback.matches()
	}
	return m.next()
}

// group returns the text of a group in the current match, or "" if it took no part.
func (m *matcher) group(i int) string {
	if m.bounds[2*i] < 0 {
		return ""
	}
	return m.text[m.bounds[2*i]:m.bounds[2*i+1]]
}

// next moves to the next match, and reports whether there is one.
func (m *matcher) next() bool {
	if m.fallback != nil {
		return m.fallback.next(m.bounds)
	}
	if m.required != "" && !strings.Contains(m.text[min(m.from, len(m.text)):], m.required) {
		return false
	}
	for i := range m.bounds {
		m.bounds[i] = -1
	}
	for start := m.candidate(m.from); start >= 0; start = m.candidate(m.after(start)) {
		m.arena.Spend(len(m.steps))
		end := start + len(m.prefix)
		if !m.literal {
			end = m.matchAt(start)
			if end < 0 {
				continue
			}
			for bit := end * m.forks; bit < (end+1)*m.forks; bit++ { // these led to a match, not to failure
				m.taken[bit/64] &^= 1 << (bit % 64)
			}
		}
		m.bounds[0], m.bounds[1], m.from = start, end, end
		if start == end {
			m.from = m.after(end)
		}
		return true
	}
	return false
}

// after returns the place one character on, which is past the text at its end.
func (m *matcher) after(at int) int {
	_, size := utf8.DecodeRuneInString(m.text[at:])
	return at + max(size, 1)
}

// candidate returns the first place from at on where a match might start, or -1.
func (m *matcher) candidate(at int) int {
	switch {
	case at > len(m.text) || m.anchored && at > 0:
		return -1
	case m.prefix != "":
		ahead := strings.Index(m.text[at:], m.prefix)
		return lo.Ternary(ahead < 0, -1, at+ahead)
	case m.opening == nil || m.anchored:
		return at
	}
	for text, opening := m.text, m.opening; at < len(text); at++ {
		if opening[text[at]] {
			return at
		}
	}
	return -1
}

// take marks a fork at a place, and reports whether that is the first time.
func (m *matcher) take(fork, at int) bool {
	bit := uint(at*m.forks + fork)
	word, mask := &m.taken[bit/64], uint64(1)<<(bit%64)
	fresh := *word&mask == 0
	*word |= mask
	return fresh
}

func (m *matcher) clearForks() {
	const mostWords = 1 << 27
	words := (len(m.text)+1)*m.forks/64 + 1
	switch {
	case words > mostWords: // as with the limits of the arena, the panic is the query's error
		panic(fault.New("LIMIT_EXCEEDED", "a search of %d bytes by a pattern of %d branches needs more than the limit of 1 GiB", len(m.text), m.forks))
	case words > cap(m.taken):
		m.taken = make([]uint64, words, words+words/4)
	default:
		m.taken = m.taken[:words]
		clear(m.taken)
	}
	m.cleared = true
}

// matchAt returns the end of the match that starts at a place, or -1.
func (m *matcher) matchAt(start int) int {
	if !m.cleared {
		m.clearForks()
	}
	m.choices = m.choices[:0]
	end := m.advance(m.start, start)
	for end < 0 && len(m.choices) > 0 {
		top := &m.choices[len(m.choices)-1]
		c := *top
		top.at--
		if c.pc == restore || c.at == c.floor {
			m.choices = m.choices[:len(m.choices)-1]
		}
		if c.pc == restore {
			m.bounds[c.floor] = c.at
		} else {
			m.arena.Spend(len(m.steps))
			end = m.advance(c.pc, c.at)
		}
	}
	return end
}

// advance follows the preferred branches from a step, and leaves the others as choices.
func (m *matcher) advance(pc uint32, at int) (end int) {
	for text := m.text; ; {
		s := &m.steps[pc]
		pc = s.Out
		switch s.Op {
		case syntax.InstRune:
			if at < len(text) && s.ascii[text[at]] {
				at++
				continue
			}
			if at == len(text) || text[at] < utf8.RuneSelf {
				return -1
			}
			r, size := utf8.DecodeRuneInString(text[at:])
			at += size
			if !s.MatchRune(r) {
				return -1
			}
		case syntax.InstAlt:
			if !m.take(s.index, at) {
				return -1
			}
			floor := at
			for s.run != nil && at < len(text) && s.run[text[at]] && m.take(s.index, at+1) {
				at++
			}
			m.choices = append(m.choices, choice{s.Arg, at, floor})
			m.arena.Spend(1 + at - floor)
		case syntax.InstCapture:
			if s.index >= 0 {
				m.choices = append(m.choices, choice{restore, m.bounds[s.index], s.index})
				m.bounds[s.index] = at
			} else if at < len(text) {
				return -1
			}
		case syntax.InstEmptyWidth:
			if !holds(syntax.EmptyOp(s.Arg), text[:at], text[at:]) {
				return -1
			}
		case syntax.InstMatch:
			return at
		case syntax.InstFail:
			return -1
		}
	}
}

// holds reports whether an anchor, as Java means it, holds between two parts of a text.
func holds(anchor syntax.EmptyOp, before, after string) bool {
	if anchor == syntax.EmptyBeginText {
		return before == ""
	}
	previous, _ := utf8.DecodeLastRuneInString(before)
	next, size := utf8.DecodeRuneInString(after)
	inCRLF := previous == '\r' && next == '\n'
	switch anchor {
	case syntax.EmptyBeginLine:
		return after != "" && (before == "" || endsLine(previous) && !inCRLF)
	case syntax.EmptyEndLine:
		return after == "" || endsLine(next) && !inCRLF
	case syntax.EmptyEndText:
		return after == "" || after == "\r\n" || size == len(after) && endsLine(next) && !inCRLF
	}
	wordBefore := inWord(previous) || isMark(previous) && endsInLetter(before)
	wordAfter := inWord(next) || isMark(next) && endsInLetter(before)
	return (wordBefore != wordAfter) == (anchor == syntax.EmptyWordBoundary)
}

func isMark(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r) }

// endsInLetter looks past the marks at the end of a text, but only as many as real text has.
func endsInLetter(text string) bool {
	const reach = 128 // bytes
	r, _ := utf8.DecodeLastRuneInString(strings.TrimRightFunc(text[max(len(text)-reach, 0):], isMark))
	return r != '_' && inWord(r)
}

func endsLine(r rune) bool { return strings.ContainsRune("\n\r\u0085\u2028\u2029", r) }
func inWord(r rune) bool   { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
