package regex

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A program is a regular expression that regexp/syntax has compiled, laid out for the matcher.
type program struct {
	source string
	names  []string // of each group, from 0
	steps  []step
	start  uint32
	forks  int // how many steps branch

	prefix   string   // that every match starts with
	required string   // that every match contains, if that says more than the prefix
	literal  bool     // the prefix is the whole pattern
	anchored bool     // a match starts only at the start of the text
	opening  *byteSet // the bytes that a match can start with; nil if it may be empty
}

type byteSet [256]bool

// A step is one instruction.
type step struct {
	syntax.Inst
	ascii *byteSet // of a step that reads a character: those below 128 that it accepts
	index int      // of a branch, among the forks; of a capture, in the bounds, or -1 for \z
	run   *byteSet // of a greedy branch: the ascii of its body, if that is one character
}

// compile returns nil for a translation that is too large, as Go finds a count over 1,000.
func compile(source, translated string, names []string) *program {
	const mostSteps = 1 << 19
	tree, err := syntax.Parse(translated, syntax.Perl)
	if err != nil {
		return nil
	}
	prog, err := syntax.Compile(tree.Simplify())
	if err != nil || len(prog.Inst) > mostSteps {
		return nil
	}
	p := &program{source: source, names: names, start: uint32(prog.Start), anchored: prog.StartCond()&syntax.EmptyBeginText != 0}
	p.layOut(prog, tree.CapNames())
	p.prefix, p.literal = prog.Prefix()
	p.literal = p.literal && tree.MaxCap() == 0 && p.prefix != ""
	if required := requiredText(tree); len(required) > len(p.prefix) && !p.anchored {
		p.required = required
	}
	if opening := new(byteSet); p.addOpenings(opening, p.start, make([]bool, len(p.steps))) {
		p.opening = opening
	}
	return p
}

// requiredText returns the longest literal that every match has.
func requiredText(tree *syntax.Regexp) (longest string) {
	if tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0 && !slices.Contains(tree.Rune, utf8.RuneError) { // which matches any bad byte
		return string(tree.Rune)
	}
	if tree.Op == syntax.OpConcat || tree.Op == syntax.OpCapture || tree.Op == syntax.OpPlus || tree.Op == syntax.OpRepeat && tree.Min > 0 {
		for _, sub := range tree.Sub {
			if text := requiredText(sub); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}

func (p *program) layOut(prog *syntax.Prog, names []string) {
	var slots []int // for each of Go's bounds, the one of Java's that it is
	bounds := 0
	for _, name := range names {
		if name == trueEnd {
			slots = append(slots, -1, -1)
		} else {
			slots, bounds = append(slots, bounds, bounds+1), bounds+2
		}
	}
	p.steps = make([]step, len(prog.Inst))
	for pc, inst := range prog.Inst {
		s := &p.steps[pc]
		s.Inst = inst
		switch inst.Op {
		case syntax.InstAlt:
			s.index = p.forks
			p.forks++
		case syntax.InstCapture:
			s.index = slots[inst.Arg]
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			s.Op, s.ascii = syntax.InstRune, new(byteSet)
			for r := range rune(utf8.RuneSelf) {
				s.ascii[r] = inst.MatchRune(r)
			}
		}
	}
	for pc := range p.steps {
		if s := &p.steps[pc]; s.Op == syntax.InstAlt && int(p.steps[s.Out].Out) == pc {
			s.run = p.steps[s.Out].ascii
		}
	}
}

// addOpenings adds the bytes that a match from pc can start with, and reports whether it needs one.
func (p *program) addOpenings(set *byteSet, pc uint32, seen []bool) bool {
	if seen[pc] {
		return true
	}
	seen[pc] = true
	switch s := &p.steps[pc]; s.Op {
	case syntax.InstMatch:
		return false
	case syntax.InstFail:
		return true
	case syntax.InstAlt:
		return p.addOpenings(set, s.Out, seen) && p.addOpenings(set, s.Arg, seen)
	case syntax.InstRune:
		for c := range set {
			set[c] = set[c] || s.ascii[c] || c >= utf8.RuneSelf
		}
		return true
	default:
		return p.addOpenings(set, s.Out, seen)
	}
}
