package regex

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/numtext"
)

// A translator rewrites a regular expression from Java's syntax to Go's, or to .NET's. It spells
// out every class and letter case, so the result doesn't rest on either engine's flags or tables.
type translator struct {
	dotNet bool
	groups int // in the whole pattern; only .NET's syntax needs it

	rest  string
	out   []byte
	atom  int // where in out the item starts that a quantifier would repeat, or -1
	flags string
	open  []openGroup
	work  int
	err   error

	// unevenEnd is past the start of the latest item that would skip some lengths if it were
	// repeated, or try them out of order: an atomic one, or a count such as {2,4}.
	unevenEnd int

	names      []string // of each group, from 0
	backtracks bool     // Go's syntax can't say it
}

// An openGroup has where it starts in the translation, and the flags outside it.
type openGroup struct {
	start int
	flags string
}

// trueEnd names the empty group that stands for \z, since the matcher gives Go's \z
// the meaning of Java's $. No name in Java has an underscore.
const trueEnd = "true_end"

// The limits on a pattern: groups or classes within each other, and spans of characters in all.
const (
	maxDepth = 1000
	maxWork  = 1 << 22
)

func (t *translator) translate(pattern string) (string, error) {
	t.rest, t.atom, t.names = unquote(pattern), -1, []string{""}
	for t.skipComments(); t.rest != "" && t.err == nil; t.skipComments() {
		t.item()
	}
	if len(t.open) > 0 {
		t.invalid("missing closing )")
	}
	return string(t.out), t.err
}

// unquote escapes each character between \Q and \E.
func unquote(pattern string) string {
	var out []byte
	for {
		at := strings.IndexByte(pattern, '\\')
		if at < 0 || at == len(pattern)-1 {
			return string(out) + pattern
		}
		if pattern[at+1] != 'Q' {
			out, pattern = append(out, pattern[:at+2]...), pattern[at+2:]
			continue
		}
		quoted, rest, _ := strings.Cut(pattern[at+2:], `\E`)
		out, pattern = append(out, pattern[:at]...), rest
		for _, r := range quoted {
			out = fmt.Appendf(out, `\x{%x}`, r)
		}
	}
}

func (t *translator) lacks(feature string) {
	t.err = cmp.Or(t.err, fault.New("UNSUPPORTED_FEATURE", "a regular expression can't have %s", feature))
}

func (t *translator) invalid(reason string) { t.err = cmp.Or(t.err, invalidPattern(reason)) }

func (t *translator) tooLarge() {
	t.err = cmp.Or(t.err, fault.New("LIMIT_EXCEEDED", "the regular expression is too large, or nested more than %d deep", maxDepth))
}

func (t *translator) spend(spans int) {
	t.work += spans
	if t.work > maxWork {
		t.tooLarge()
	}
}

func invalidPattern(reason any) error {
	return fault.New("INVALID_PARAMETER_VALUE", "the regular expression is not valid: %v", reason)
}

func (t *translator) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) takeRune() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) takeThrough(closer string) string {
	inner, rest, closed := strings.Cut(t.rest, closer)
	t.rest = rest
	if !closed {
		t.invalid("missing closing " + closer)
	}
	return inner
}

func (t *translator) has(flag rune) bool { return strings.ContainsRune(t.flags, flag) }

func (t *translator) skipComments() {
	for t.has('x') {
		t.rest = strings.TrimLeft(t.rest, " \t\n\v\f\r")
		if !t.take("#") {
			return
		}
		t.rest = strings.TrimLeftFunc(t.rest, func(r rune) bool { return r != '\n' && (t.has('d') || !endsLine(r)) })
	}
}

// write adds an item that a quantifier may repeat.
func (t *translator) write(item string) {
	t.spend(1 + len(item)/16)
	t.atom, t.out = len(t.out), append(t.out, item...)
}

func (t *translator) item() {
	switch r := t.takeRune(); r {
	case '\\':
		t.escape()
	case '[':
		t.writeClass(t.class(1))
	case '(':
		t.group()
	case ')':
		t.closeGroup()
	case '|':
		t.atom, t.out = -1, append(t.out, '|')
	case '.':
		t.write(lo.Ternary(t.has('s'), nil, t.lineEnds()).not().String())
	case '*', '+', '?', '{':
		t.quantifier(r)
	case '^':
		t.anchor(lo.Ternary(t.has('m'), '^', 'A'))
	case '$':
		t.anchor(lo.Ternary(t.has('m'), '$', 'Z'))
	default:
		t.write(t.cased(span{r, r}).String())
	}
}

func (t *translator) lineEnds() set {
	if t.has('d') {
		return spans("\n\n")
	}
	return lineEnds
}

func (t *translator) quantifier(r rune) {
	counts, least := string(r), 0
	if r == '{' {
		counts, least = t.counts()
		if t.atom < 0 { // Java repeats nothing
			t.write("(?:)")
		}
	}
	if t.atom < 0 {
		t.invalid(counts + " has nothing to repeat")
		return
	}
	t.skipComments()
	isLazy := t.take("?")
	isPossessive := !isLazy && t.take("+")
	if isPossessive && t.out[t.atom] == '(' { // Java gives back no part of a repetition
		t.enclose("(?>", ")")
		t.unevenEnd = len(t.out)
	}
	if t.dotNet && t.unevenEnd > t.atom { // the engine would make one repeat of the two
		t.enclose("(?:", barrier+")")
	}
	t.out = append(t.out, counts...)
	switch {
	case isLazy:
		t.out = append(t.out, '?')
	case isPossessive:
		t.backtracks = true
		t.enclose("(?>", ")")
	}
	if isPossessive || least > 1 && (isLazy || !strings.HasSuffix(counts, ",}")) {
		t.unevenEnd = len(t.out)
	}
	t.atom = -1
}

// enclose puts the latest item in a group.
func (t *translator) enclose(opener, closer string) {
	t.out = append(slices.Insert(t.out, t.atom, []byte(opener)...), closer...)
}

// counts reads what follows a {.
func (t *translator) counts() (string, int) {
	text := t.takeThrough("}")
	from, to, isRange := strings.Cut(text, ",")
	least, badLeast := strconv.ParseUint(from, 10, 31)
	most, badMost := strconv.ParseUint(cmp.Or(to, from), 10, 31)
	switch {
	case badLeast != nil || badMost != nil || most < least:
		t.invalid("a { must start a count, as in {2} or {2,5}")
	case isRange && to == "":
		return fmt.Sprintf("{%d,}", least), int(least)
	}
	return fmt.Sprintf("{%d,%d}", least, most), int(least)
}

func (t *translator) group() {
	outer, opener := openGroup{len(t.out), t.flags}, "("
	t.skipComments()
	kind, isSpecial := lo.Find([]string{"?=", "?!", "?<=", "?<!", "?>"}, t.take)
	switch {
	case isSpecial:
		t.backtracks, opener = true, "("+kind
	case t.take("?<"):
		name := t.takeThrough(">")
		if !isName(name) || slices.Contains(t.names, name) {
			t.invalid("the name of a group is a letter, then letters and digits, and is no other group's")
		}
		t.spend(len(t.names) / 16)
		t.names = append(t.names, name) // the translation goes by numbers, which .NET would give such a group last
	case t.take("?"):
		t.changeFlags()
		if t.take(")") {
			t.atom = -1
			return
		}
		if !t.take(":") {
			t.invalid("(? starts no known group or flags")
		}
		opener = "(?:"
	default:
		t.names = append(t.names, "")
	}
	t.atom, t.out, t.open = -1, append(t.out, opener...), append(t.open, outer)
	if opener == "(?>" {
		t.unevenEnd = len(t.out)
	}
	if len(t.open) > maxDepth {
		t.tooLarge()
	}
}

func (t *translator) closeGroup() {
	if len(t.open) == 0 {
		t.invalid("a ) closes no group")
		return
	}
	closed := t.open[len(t.open)-1]
	t.open, t.flags = t.open[:len(t.open)-1], closed.flags
	t.atom, t.out = closed.start, append(t.out, ')')
}

func isName(name string) bool {
	isOther := func(r rune) bool { return r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return name != "" && name[0] > '9' && !strings.ContainsFunc(name, isOther)
}

func (t *translator) changeFlags() {
	change := t.rest[:len(t.rest)-len(strings.TrimLeft(t.rest, "cidmsuxU-"))]
	t.rest = t.rest[len(change):]
	on, off, _ := strings.Cut(strings.ReplaceAll(change, "U", "Uu"), "-")
	if strings.Contains(on, "c") {
		t.lacks("the flag c, for canonical equivalence")
	}
	if strings.Contains(off, "-") {
		t.invalid("flags have one - at most")
	}
	t.flags = string(lo.Uniq([]byte(without(t.flags+on, off))))
}

func without(text, dropped string) string {
	return strings.Map(func(r rune) rune { return lo.Ternary(strings.ContainsRune(dropped, r), -1, r) }, text)
}

func (t *translator) escape() {
	digits, _ := numtext.CutDigits(t.rest)
	switch {
	case t.take("b{g}"):
		t.lacks(`\b{g}; use \X`)
	case t.rest != "" && strings.ContainsRune("bBAZzG", rune(t.rest[0])):
		t.anchor(t.takeRune())
	case t.take("R"):
		t.write(`(?:\r\n|` + verticalSpace.String() + `)`)
	case t.take("X"):
		t.backtracks = true
		t.write(`\X`)
	case t.take("k<"):
		group := slices.Index(t.names, t.takeThrough(">"))
		if group <= 0 {
			t.invalid(`\k names no earlier group`)
		}
		t.reference(group)
	case digits != "" && digits[0] != '0':
		group := int(t.takeRune() - '0')
		for t.rest != "" && t.rest[0]-'0' <= 9 && group*10+int(t.rest[0]-'0') < len(t.names) {
			group = group*10 + int(t.takeRune()-'0')
		}
		t.reference(group)
	default:
		members := t.namedClass()
		if members == nil {
			r := t.escapedRune()
			members = t.cased(span{r, r})
		}
		t.writeClass(members)
	}
}

// reference matches what a group did. In Java one to a group that the pattern lacks matches nothing.
func (t *translator) reference(group int) {
	t.backtracks = true
	if group > t.groups {
		t.write(`(?!)`)
		return
	}
	t.write(fmt.Sprintf(`(?%s:\k<%d>)`, lo.Ternary(t.has('i'), "i", ""), group))
}

// goAnchors are read by [holds] as Java means them.
var goAnchors = map[rune]string{'A': `\A`, 'Z': `\z`, 'z': `(?<` + trueEnd + `>)`, '^': `(?m:^)`, '$': `(?m:$)`, 'b': `\b`, 'B': `\B`}

// anchor takes the letter of an escape, or ^ or $ for the ends of lines.
func (t *translator) anchor(kind rune) {
	if t.dotNet {
		t.write("(?:" + t.dotNetAnchor(kind) + ")")
		return
	}
	if kind == 'G' || t.has('d') && strings.ContainsRune("^$Z", kind) || t.has('U') && strings.ContainsRune("bB", kind) {
		t.backtracks = true
	}
	t.write("(?:" + goAnchors[kind] + ")")
}

func (t *translator) dotNetAnchor(kind rune) string {
	inLine, lineEnd, notInCRLF := t.lineEnds().not().String(), `\r\n|`+lineEnds.String(), `(?!(?<=\r)\n)`
	if t.has('d') {
		lineEnd, notInCRLF = `\n`, ""
	}
	// A mark belongs to the word of the letter that it is on.
	const marked = `[\p{L}\p{Nd}]\p{Mn}+`
	wordBefore, wordAfter := `[\p{L}\p{Nd}_]|`+marked, `[\p{L}\p{Nd}_]|\p{Mn}(?<=`+marked+`)`
	if t.has('U') && (kind == 'b' || kind == 'B') {
		wordBefore = t.unicodeClass("Word").String()
		wordAfter = wordBefore
	}
	switch kind {
	case '^':
		return `(?<!` + inLine + `)(?!\z)` + notInCRLF
	case '$':
		return `(?!` + inLine + `)` + notInCRLF
	case 'Z':
		return `(?=(?:` + lineEnd + `)?\z)` + notInCRLF
	case 'b':
		return fmt.Sprintf(`(?<=%s)(?!%s)|(?<!%[1]s)(?=%[2]s)`, wordBefore, wordAfter)
	case 'B':
		return fmt.Sprintf(`(?<=%s)(?=%s)|(?<!%[1]s)(?!%[2]s)`, wordBefore, wordAfter)
	}
	return `\` + string(kind)
}
