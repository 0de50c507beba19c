package regex

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/samber/lo"
)

func TestBacktrackingEnds(t *testing.T) {
	const pattern = `^(a|aa|(?=a)a)+\1$`
	text := strings.Repeat("a", 80) + "!"
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m, err := newMatcher(ctx, pattern)
	if err != nil {
		t.Fatal(err)
	}
	m.reset(nil, text)
	if m.next() || !errors.Is(m.err(), errTooHard) {
		t.Errorf("past the time limit: %v", m.err())
	}
	m.reset(nil, "aa")
	if !m.next() {
		t.Errorf("the next text has no match: %v", m.err())
	}
	m.reset(nil, text)
	time.AfterFunc(leastTime, cancel)
	if m.next() || !errors.Is(m.err(), context.Canceled) {
		t.Errorf("after the query's end: %v", m.err())
	}
}

func TestASearchIsJudgedByItsRate(t *testing.T) {
	type reading struct {
		placesTried int
		spent       time.Duration
	}
	for name, c := range map[string]struct {
		readings   []reading
		isHopeless bool
	}{
		"slow at one place":  {[]reading{{1, 2 * time.Second}, {2, 2*time.Second + time.Microsecond}}, false},
		"slow everywhere":    {[]reading{{1, 300 * time.Millisecond}, {2, 600 * time.Millisecond}}, true},
		"too soon to say":    {[]reading{{1, time.Millisecond}, {2, 2 * time.Millisecond}}, false},
		"slow, but on track": {[]reading{{1e6, time.Second}, {2e6, 2 * time.Second}}, false},
		"slow at the end":    {[]reading{{9e6, time.Second}, {9.5e6, 41 * time.Second}, {9.7e6, 81 * time.Second}, {9.9e6, 121 * time.Second}}, true},
	} {
		r := newRate(0, 1e7, leastTime)
		got := slices.ContainsFunc(c.readings, func(at reading) bool {
			r.note(at.placesTried, at.spent)
			return r.isHopeless()
		})
		if got != c.isHopeless {
			t.Errorf("%s: hopeless is %v", name, got)
		}
	}
}

func TestASlowPatchIsJudgedByItsLength(t *testing.T) {
	const start, places = 5_000_000, 10_000_000
	for slowPlaces, want := range map[int]bool{0: false, 1000: false, 50_000: false, 70_000: true, places: true} {
		r := newRate(0, places, leastTime)
		r.note(start, time.Second)
		r.note(start+200, time.Second+200*time.Millisecond)
		got := r.staysSlow(func(from int) (time.Duration, int) {
			return 2 * time.Millisecond, lo.Ternary(from < start+slowPlaces, 2, 20_000)
		})
		if r.isHopeless() || !r.isSlowing() || got != want {
			t.Errorf("%d places of a millisecond: hopeless is %v, slowing %v, and stays slow %v", slowPlaces, r.isHopeless(), r.isSlowing(), got)
		}
	}
}

func TestReach(t *testing.T) {
	const lines = 1000
	text := []rune(strings.Repeat("aaaa AAAA\n", lines))
	for pattern, readsAll := range map[string]bool{
		`(a+)+\1$`: false, `^(\w+ ?)+(?=x)`: false, `(?=.*x).*$`: false, `(?<=.{0,2000})\bx`: false, `a++\n[aA ]*`: false,
		`(?s).*(?=x)`: true, `[^x]++`: true, `(?:.|\n)*?(?=x)`: true, `(?:aaaa AAAA\n){5000}`: true, `\X*`: true,
		`(?s)(.{10})\1*`: true, `(?i:(?-i:(a)( )(\n))(?:\1|\2|\3)*)`: true, `(?<=^[\w\s]*)`: true,
	} {
		m := lo.Must(newMatcher(t.Context(), pattern))
		r := lo.Must(newStepper(m.fallback.re.String(), true)).reach
		if got := r.around(text, len(text)/2, len(text)); readsAll && got != len(text) || !readsAll && got > len(text)/20 {
			t.Errorf("%s reaches %d of %d runes", pattern, got, len(text))
		}
	}
}

// allAtOnce is the engine's own list of matches, in bytes.
func allAtOnce(b *backtracker, text string) (bounds []int) {
	var offsets []int
	for at := range text + " " {
		offsets = append(offsets, at)
	}
	re := lo.Must(compileBacktracking(b.re.String()))
	lo.Must0(re.FindRunesMatches([]rune(text), 0, func(match regexp2.MatchView) bool {
		for group := range b.groups + 1 {
			if at, length, ok := match.GroupRange(group); ok {
				bounds = append(bounds, offsets[at], offsets[at+length])
			} else {
				bounds = append(bounds, -1, -1)
			}
		}
		return true
	}))
	return bounds
}

// A search that was only kept waiting is watched too.
func TestStintsFindTheSameWhetherWatchedOrNot(t *testing.T) {
	patterns := []string{
		`a(?=a)`, `(?<!a)(b*)`, `(a)|(?=b)`, `(?<x>a)(b)?\k<x>`, `\Ga?`, `(?<=\G..)`, `\Ga|(?=a)`, `(?i)A++|$`, `(?=.*b)a??`, `(?>a|ab)c|`, `^(?=.*?b)a*`, `^a|(?=b)`,
	}
	dice, fixed := rand.New(rand.NewPCG(1, 2)), len(patterns)
	starts := []string{"", "", "a*", "[^b]+", "[^b]+?", "[ab]*+", "(?>[aé]{2,}a)", "(?>.*?b)", "(?i)A+", "(?<=a)", `(a*)\1`, `\b`, `\X`, "[^😀]", "(?!a)"}
	for range lo.Ternary(testing.Short(), 50, 300) {
		patterns = append(patterns, starts[dice.IntN(len(starts))]+randomPattern(dice, dice.IntN(3))+"(?!c)")
	}
	for n, pattern := range patterns {
		m := lo.Must(newMatcher(t.Context(), pattern))
		for i := range 50 {
			length := lo.Ternary(n < fixed && i == 0 && !testing.Short(), 3*stintBounds, dice.IntN(12))
			text := strings.Join(lo.Times(length, func(int) string { return []string{"a", "a", "b", "c", "é", "\xff", "😁", "\n"}[dice.IntN(8)] }), "")
			m.reset(nil, text)
			b := m.fallback
			var got []int
			for {
				if b.given == len(b.found) && !b.isOver && dice.IntN(2) == 0 {
					b.startStint(len(m.bounds))
					b.attempt(func(*backtracker) (bool, error) { return false, regexp2.ErrMatchTimeout })
				}
				if !m.next() {
					break
				}
				got = append(got, m.bounds...)
			}
			if want := allAtOnce(b, text); !slices.Equal(got, want) || b.err != nil {
				t.Errorf("%q in %.20q: %v, and %v; want %v", pattern, text, lo.Slice(got, 0, 30), b.err, lo.Slice(want, 0, 30))
			}
		}
	}
}

// inTinyStints finds one or two matches at a time, watched or not as the dice fall. Its bounds are in runes.
func inTinyStints(b *backtracker, text string, dice *rand.Rand) (all []int) {
	b.reset(nil, text)
	for b.err == nil && !b.isOver {
		b.startStint(2*b.groups + 2)
		if b.resumes && b.wanted > b.width {
			b.wanted = b.width + 1
		}
		b.attempt(lo.Ternary(dice.IntN(2) == 0, (*backtracker).findQuickly, func(*backtracker) (bool, error) { return false, regexp2.ErrMatchTimeout }))
		all, b.given = append(all, b.found[b.given:]...), len(b.found)
	}
	return all
}

func TestBacktrackingAgreesWithAModel(t *testing.T) {
	dice := rand.New(rand.NewPCG(3, 4))
	for range lo.Ternary(testing.Short(), 100, 2000) {
		g := &modeler{Rand: dice}
		m := g.choice(1)
		b := lo.Must(newBacktracker(t.Context(), m.pattern, g.groups))
		for range 20 {
			text := g.text()
			if got, want := inTinyStints(b, text, dice), m.matches([]rune(text), g.groups); !slices.Equal(got, want) || b.err != nil {
				t.Errorf("%s in %q: %v, and %v; want %v", m.pattern, text, got, b.err, want)
				break
			}
		}
	}
}

func TestAWatchedSearchPassesWhatCannotMatch(t *testing.T) {
	text := []rune(strings.Repeat("é", 1000) + " " + strings.Repeat("b", 1000))
	for _, pattern := range []string{`a(?=b)`, `[éb]+(?=x)`, `.*x(?=y)`, `.+?x(?=y)`, `\S++x`} {
		s := lo.Must(newStepper(lo.Must(newMatcher(t.Context(), pattern)).fallback.re.String(), true))
		if steps := lo.Must(s.re.FindAllRunesIndex(text, -1)); len(steps) > 4 {
			t.Errorf("%s takes %d steps", pattern, len(steps))
		}
	}
}

// Under the race detector this takes seconds at its one place.
func TestALinearSearchMayTakeLongAtOnePlace(t *testing.T) {
	m := lo.Must(newMatcher(t.Context(), `(?s)^(?!.*?foo)(?=.*?bar)`))
	m.reset(nil, strings.Repeat("ab ", 300_000)+"bar")
	if !m.matches() {
		t.Errorf("no match: %v", m.err())
	}
}
