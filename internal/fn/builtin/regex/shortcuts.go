package regex

import (
	"math"
	"strings"

	"github.com/dlclark/regexp2/v2/syntax"
)

// Some shortcuts of the backtracking engine lose matches, or add them. These keep it from taking those.

// barrier is a surrogate or nothing, and no text has surrogates. It takes no stack, and the engine doesn't see through it.
const barrier = `(?>\x{d800}?)`

// writeClass keeps the engine from seeing a class, or a choice of them, as all but one character past U+FFFE, with
// which it would start no match at the higher ones. To leave out the surrogates too changes nothing else.
func (t *translator) writeClass(members set) {
	if t.dotNet && !members.not().isBelow(0xffff) && !members.isBelow(0xd800) {
		members = members.and(set{{0xd800, 0xdfff}}.not())
	}
	t.write(members.String())
}

// A lead is a repeat of one class, with no upper bound, that starts every match.
// Where a match fails, the engine passes the places that this has taken.
type lead struct {
	*syntax.RegexNode
	mayStopShort bool // it is lazy, and in an atomic group
}

func leadOf(tree *syntax.RegexTree) (_ lead, ok bool) {
	first, isAtomic := tree.Root.Children[0], false
	for first.T == syntax.NtAtomic || first.T == syntax.NtConcatenate {
		first, isAtomic = first.Children[0], isAtomic || first.T == syntax.NtAtomic
	}
	isLazy := first.T == syntax.NtOnelazy || first.T == syntax.NtNotonelazy || first.T == syntax.NtSetlazy
	return lead{first, isLazy && isAtomic}, first.N == math.MaxInt32 && len(first.Children) == 0
}

// guardLead makes the engine try each place where a lead that stops short would reach further from the next.
func guardLead(translated string) string {
	if !strings.Contains(translated, "(?>") {
		return translated
	}
	tree, err := syntax.Parse(translated, syntax.ParseOptions{})
	if err != nil {
		return translated // for the compiler to refuse
	}
	if first, ok := leadOf(tree); ok && first.mayStopShort && first.M > 0 {
		return barrier + "(?:" + translated + ")"
	}
	return translated
}
