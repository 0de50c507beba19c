package regex

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"
)

// A stepper is a pattern made to match, with one more group, wherever it would fail. So its progress can be watched.
type stepper struct {
	re    *regexp2.Regexp
	steps bool // false for a pattern that is left as it was: it has one place to try, or a \G that would hold at each
	reach reach
}

func newStepper(translated string, resumes bool) (*stepper, error) {
	tree, err := syntax.Parse(translated, syntax.ParseOptions{})
	if err != nil {
		return nil, err
	}
	s := &stepper{steps: resumes && tree.FindOptimizations.LeadingAnchor != syntax.NtBeginning, reach: reachOf(tree)}
	if s.steps {
		translated = "(?:" + translated + ")|()" + missOf(tree)
	}
	s.re, err = compileBacktracking(translated)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// missOf returns a pattern for the places that a search may pass after one has failed, as the engine's own does:
// the rest of what a [lead] has taken, and then those where no match can start.
func missOf(tree *syntax.RegexTree) string {
	miss := "(?s:.?)"
	if first, ok := leadOf(tree); ok && !first.mayStopShort {
		miss = "(?:" + commonRunes(func(c rune) bool { return takes(first.RegexNode, c) }).String() + "+|" + miss + ")"
	}
	code, err := syntax.Write(tree)
	if err != nil || code.FcPrefix == nil || code.FcPrefix.CaseInsensitive {
		return miss
	}
	return miss + commonRunes(func(c rune) bool { return !code.FcPrefix.PrefixSet.CharIn(c) }).String() + "{0,4096}"
}

// commonRunes returns those up to U+FFFF that pass a test.
func commonRunes(passes func(rune) bool) (s set) {
	for c := range rune(1 << 16) {
		switch {
		case !passes(c):
		case len(s) > 0 && s[len(s)-1].last == c-1:
			s[len(s)-1].last = c
		default:
			s = append(s, span{c, c})
		}
	}
	return s
}

// A reach bounds how much of a text the attempt at one place can read: any number of the
// characters that the pattern repeats, but only a few others. Any beyond ASCII counts as repeated.
type reach struct {
	repeated [utf8.RuneSelf]bool
	others   int
}

func reachOf(tree *syntax.RegexTree) (r reach) {
	for _, n := range tree.Root.Children {
		r.add(n, false)
	}
	for c, isRepeated := range r.repeated { // a backreference may ignore case
		if isRepeated {
			r.repeated[unicode.ToLower(rune(c))], r.repeated[unicode.ToUpper(rune(c))] = true, true
		}
	}
	return r
}

func (r *reach) add(n *syntax.RegexNode, repeats bool) {
	repeats = repeats || n.N > 1 || n.T == syntax.NtCapture // a backreference repeats a group
	for _, child := range n.Children {
		r.add(child, repeats)
	}
	switch {
	case len(n.Children) > 0:
	case repeats || n.T == syntax.NtGrapheme:
		for c := range rune(utf8.RuneSelf) {
			r.repeated[c] = r.repeated[c] || takes(n, c)
		}
	default:
		r.others += max(len(n.Str), 1)
	}
}

func takes(leaf *syntax.RegexNode, c rune) bool {
	switch {
	case leaf.IsOneFamily():
		return c == leaf.Ch
	case leaf.IsNotoneFamily():
		return c != leaf.Ch
	case leaf.IsSetFamily():
		return leaf.Set.CharIn(c)
	}
	return leaf.T == syntax.NtGrapheme || slices.Contains(leaf.Str, c)
}

// around counts the runes within reach of a place, up to so many on each side.
func (r *reach) around(runes []rune, at, most int) int {
	return r.along(runes, at, 1, min(len(runes)-at, most)) + r.along(runes, at-1, -1, min(at, most))
}

func (r *reach) along(runes []rune, from, direction, most int) (n int) {
	for others := 0; n < most && others <= r.others; n++ {
		if c := runes[from+n*direction]; c < utf8.RuneSelf && !r.repeated[c] {
			others++
		}
	}
	return n
}
