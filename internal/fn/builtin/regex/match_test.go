package regex

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/scalar"

	"github.com/weft/weft/internal/base/fault"
)

func randomPattern(r *rand.Rand, depth int) string {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	if depth == 0 {
		return pick("a", "b", "é", "ab", ".", "[ab]", "[^a]", `\d`, `\w`, "^", "$")
	}
	inner := randomPattern(r, depth-1)
	switch r.IntN(4) {
	case 0:
		return inner + "|" + randomPattern(r, depth-1)
	case 1:
		return pick("(", "(?:") + inner + ")" + pick("", "*", "+", "?", "*?", "+?", "{2}", "{1,2}")
	}
	return inner + randomPattern(r, r.IntN(depth))
}

// Without line ends in the text, Java and Go differ only in an empty match that follows another.
func TestMatcherAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		pattern := randomPattern(r, 1+r.IntN(4))
		m, err := newMatcher(t.Context(), pattern)
		if err != nil {
			t.Fatalf("%s: %v", pattern, err)
		}
		reference := regexp.MustCompile(pattern)
		for range 10 {
			s := strings.Join(lo.Times(r.IntN(9), func(int) string { return []string{"a", "a", "b", "é", "1"}[r.IntN(5)] }), "")
			var got [][]int
			m.reset(nil, s)
			for end := -1; m.next(); end = m.bounds[1] {
				if m.bounds[1] != end {
					got = append(got, slices.Clone(m.bounds))
				}
			}
			if want := reference.FindAllStringSubmatchIndex(s, -1); !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("%s in %q: got %v, want %v", pattern, s, got, want)
			}
		}
	}
}

func TestLikeAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	draw := func(options ...string) string {
		return strings.Join(lo.Times(r.IntN(7), func(int) string { return options[r.IntN(len(options))] }), "")
	}
	for range 2000 {
		pattern := draw("a", "é", "%", "%", "_", `\%`)
		p, err := compileLike(nil, pattern, '\\')
		if err != nil {
			t.Fatalf("%s: %v", pattern, err)
		}
		reference := regexp.MustCompile("^" + strings.NewReplacer(`\%`, "%", "%", ".*", "_", ".").Replace(pattern) + "$")
		texts := lo.Times(10, func(int) string { return draw("a", "a", "é", "%") })
		out := p.op().Run(&scalar.Call{Len: len(texts)}, []*vec.Vector{vec.Of(nil, str, texts, nil)})
		for i, matches := range vec.Values[bool](out) {
			if s := texts[i]; matches != reference.MatchString(s) {
				t.Fatalf("%q LIKE %q is %v", s, pattern, matches)
			}
		}
	}
}

// Java's own matcher takes exponential time here.
func TestMatcherEndsOnNestedRepeats(t *testing.T) {
	m, err := newMatcher(t.Context(), "(a*)*(a+)+b")
	if err != nil {
		t.Fatal(err)
	}
	if m.reset(nil, strings.Repeat("a", 100_000)); m.next() {
		t.Error("matched a text with no b")
	}
}

func TestMalformedPatternsAreErrors(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	pieces := strings.Fields(`\ ( ) [ ] { } ? * + ^ $ | - , < > : & # x u p Q E c z 0 1 a i é (? \x{ \p{`)
	for range 20000 {
		pattern := strings.Join(lo.Times(r.IntN(7), func(int) string { return pieces[r.IntN(len(pieces))] }), "")
		m, err := newMatcher(t.Context(), pattern)
		if _, known := errors.AsType[*fault.Error](err); err != nil && !known {
			t.Fatalf("%s: the error has no condition: %v", pattern, err)
		}
		if err == nil {
			m.reset(nil, "a1é\n")
			m.appendParts(nil, -1)
		}
	}
}
