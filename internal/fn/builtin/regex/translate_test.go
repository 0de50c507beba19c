package regex

import (
	"errors"
	"strings"
	"testing"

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
