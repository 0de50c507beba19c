package regex

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
)

// class reads what follows a [.
func (t *translator) class(depth int) set {
	if depth > maxDepth {
		t.tooLarge()
	}
	negated := t.take("^")
	var members set                         // nil until the current operand of && has one, which may be empty
	common, isEmpty := set(nil).not(), true // common is what the operands of && so far share
	for t.err == nil {
		t.skipComments()
		switch {
		case t.rest == "":
			t.invalid("missing closing ]")
		case t.take("["):
			inner := t.class(depth + 1)
			members = append(lo.CoalesceSliceOrEmpty(members), inner...)
			t.spend(len(inner))
		case t.take("&&"):
			if members != nil {
				common, members = common.and(union(members)), nil
				t.spend(len(common))
			}
		case !isEmpty && t.take("]"):
			if members != nil {
				common = common.and(union(members))
			}
			if negated {
				return common.not()
			}
			return common
		default:
			members = append(lo.CoalesceSliceOrEmpty(members), t.member()...)
		}
		isEmpty = false
	}
	return nil
}

// member reads a character, a range or a named class, between brackets.
func (t *translator) member() set {
	first := t.takeRune()
	if first == '\\' {
		if named := t.namedClass(); named != nil {
			return named
		}
		first = t.escapedRune()
	}
	last := first
	t.skipComments()
	if len(t.rest) > 1 && t.rest[1] != ']' && t.rest[1] != '[' && t.take("-") {
		t.skipComments()
		last = t.takeRune()
		if last == '\\' {
			last = t.escapedRune()
		}
	}
	if last < first {
		t.invalid("a range of characters is out of order")
		return nil
	}
	return t.cased(span{first, last})
}

// cased ignores the case of a letter beyond ASCII only under the flag u, as Java does.
func (t *translator) cased(in span) set {
	if !t.has('i') {
		return set{in}
	}
	lastCased := rune(utf8.RuneSelf - 1)
	if t.has('u') {
		lastCased = rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi)
	}
	t.spend(int(max(min(in.last, lastCased)-in.first, 0)) / 3)
	return in.inAnyCase(lastCased)
}

// namedClass reads what follows a backslash, if that is a class such as \d or \p{Alpha}.
func (t *translator) namedClass() (members set) {
	if t.rest == "" || !strings.ContainsRune("dDsSwWhHvVpP", rune(t.rest[0])) {
		return nil
	}
	letter := t.takeRune()
	switch unicode.ToLower(letter) {
	case 'd':
		members = t.property("Digit")
	case 's':
		members = t.property("Space")
	case 'w':
		members = spans("azAZ09__")
		if t.has('U') {
			members = t.unicodeClass("Word")
		}
	case 'h':
		members = horizontalSpace
	case 'v':
		members = verticalSpace
	default:
		name := string(t.takeRune())
		if name == "{" {
			name = t.takeThrough("}")
		}
		members = t.property(name)
		if len(members) == 0 {
			t.invalid(strconv.Quote(fault.Shorten(name, 40)) + " is no known category, script, block or property")
		}
	}
	t.spend(len(members))
	if unicode.IsUpper(letter) {
		members = members.not()
	}
	return append(set{}, members...)
}

// escapedRune reads what follows a backslash as one character.
func (t *translator) escapedRune() rune {
	if t.rest == "" {
		t.invalid("it ends with a backslash")
	}
	r := t.takeRune()
	switch at := strings.IndexRune("tnrfae", r); {
	case at >= 0:
		return rune("\t\n\r\f\a\x1b"[at])
	case r == 'c' && t.rest != "":
		return t.takeRune() ^ 64
	case r == '0':
		digits := len(t.rest) - len(strings.TrimLeft(t.rest, "01234567"))
		return t.number(min(digits, lo.Ternary(t.rest < "4", 3, 2)), 8)
	case r == 'x' && t.take("{"):
		r = t.number(strings.IndexByte(t.rest, '}'), 16)
		t.take("}")
	case r == 'x':
		return t.number(2, 16)
	case r == 'u':
		r = t.number(4, 16)
		if 0xd800 <= r && r < 0xdc00 && len(t.rest) > 3 && strings.ContainsRune("dD", rune(t.rest[2])) && t.take(`\u`) {
			return utf16.DecodeRune(r, t.number(4, 16))
		}
	case r == 'N':
		t.lacks(`\N{name}; write the character, or its number as \x{…}`)
	case r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)):
		t.invalid(`\` + string(r) + " is not an escape")
	}
	return r
}

func (t *translator) number(digits, base int) rune {
	if 0 < digits && digits <= len(t.rest) {
		if n, err := strconv.ParseUint(t.rest[:digits], base, 21); err == nil && n <= unicode.MaxRune {
			t.rest = t.rest[digits:]
			return rune(n)
		}
	}
	t.invalid("an escape lacks the digits of a character")
	return 0
}
