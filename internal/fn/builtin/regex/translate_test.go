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

	"github.com/weft/weft/internal/base/fault"
)

// FuzzTranslate holds the two translations of a pattern to each other. The engines may
// end a match differently where a loop's body can be empty, but never start it so.
func FuzzTranslate(f *testing.F) {
	for _, pattern := range []string{
		`(?i)[a-z&&[^k]]+\b`, `(?m)^.*$`, `\Z`, `\Ba\z`, `(?x) \p{InGreek} # one`, `(?U)\w{2,}`, `(?iu)É\R`, `\Qa.\E*`, `(?<n>a)|\P{Lu}?`,
		`(?<=a)b++\1`, `[^\d\s-]`, `\x{1F600}|\0101|\cJ`,
	} {
		f.Add(pattern, "Ka\u0301 é\r\nβa😀\n")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if len(pattern) > 40 || len(text) > 24 {
			t.Skip()
		}
		m, err := newMatcher(t.Context(), pattern)
		if _, known := errors.AsType[*fault.Error](err); err != nil && (!known || strings.Contains(err.Error(), "compiled")) {
			t.Fatalf("%q: %v", pattern, err)
		}
		if err != nil {
			return
		}
		other, err := newBacktracker(t.Context(), pattern, len(m.names)-1)
		if err != nil {
			t.Fatalf("%q: %v", pattern, err)
		}
		m.reset(nil, text)
		other.reset(nil, text)
		bounds := make([]int, len(m.bounds))
		found, alsoFound := m.next(), other.next(bounds)
		if m.err() == nil && other.err == nil && (found != alsoFound || found && m.bounds[0] != bounds[0]) {
			t.Errorf("%q in %q: %v at %v, but by backtracking %v at %v", pattern, text, found, m.bounds, alsoFound, bounds)
		}
	})
}

func TestOnlyWhatMustBacktracks(t *testing.T) {
	for pattern, want := range map[string]bool{
		"a(?=b)": true, "(?<!a)b": true, `(a)\1`: true, "a++": true, "(?>a)": true, "a{1001}": true, `\G`: true,
		"[a-z&&[^b]]": false, `\p{InGreek}`: false, `(?U)\w+`: false, "a{1000}": false, `\H\V`: false,
	} {
		m, err := newMatcher(t.Context(), pattern)
		if err != nil || (m.fallback != nil) != want {
			t.Errorf("%s: error %v; want backtracking to be %v", pattern, err, want)
		}
	}
}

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
	time.AfterFunc(3*quickSearch, cancel)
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
		r := newRate(1e7, leastTime)
		got := slices.ContainsFunc(c.readings, func(at reading) bool { return r.isHopelessAt(at.placesTried, at.spent) })
		if got != c.isHopeless {
			t.Errorf("%s: hopeless is %v", name, got)
		}
	}
}

// A search that was only kept waiting takes this way too.
func TestAWatchedSearchFindsTheSame(t *testing.T) {
	patterns := []string{`a(?=a)`, `(?<!a)(b*)`, `(a)|(?=b)`, `(?<x>a)(b)?\k<x>`, `\Ga?`, `(?i)A++|$`, `(?=.*b)a??`, `(?>a|ab)c|`, `^(?=.*b)a*`, `^a|(?=b)`}
	dice := rand.New(rand.NewPCG(1, 2))
	for _, pattern := range patterns {
		m, err := newMatcher(t.Context(), pattern)
		if err != nil {
			t.Fatal(err)
		}
		for range 200 {
			text := strings.Join(lo.Times(dice.IntN(9), func(int) string { return []string{"a", "b", "c", "é"}[dice.IntN(4)] }), "")
			m.reset(nil, text)
			b := m.fallback
			b.width, b.given = 2*(b.groups+1), dice.IntN(2)
			wanted := b.attempt((*backtracker).findQuickly)
			want := slices.Clone(b.found)
			found := b.attempt(func(*backtracker) (bool, error) { return false, regexp2.ErrMatchTimeout })
			if found != wanted || !slices.Equal(b.found, want) || b.err != nil {
				t.Errorf("%q in %q: %v at %v, and %v; want %v at %v", pattern, text, found, b.found, b.err, wanted, want)
			}
		}
	}
}
