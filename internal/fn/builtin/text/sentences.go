package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/types"
)

// These follow the rules of Java's BreakIterator, which are older than Unicode's and differ from them.

func sentences(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	const guess = 16 // words for each row
	a := c.Arena
	rowEnds, sentenceEnds := vec.Alloc[int32](a, c.Len+1), vec.Scratch[int32](a, 2*c.Len)[:0]
	sentenceEnds = append(sentenceEnds, 0)
	words := vec.Scratch[string](a, guess*c.Len)[:0]
	for row, text := range vec.Values[string](args[0]) {
		for text != "" && !c.IsNull(row) {
			after, before := afterSentence(a, text), len(words)
			words, text = appendWords(a, words, text[:len(text)-len(after)]), after
			sentenceEnds = append(sentenceEnds, int32(len(words)))
			if len(words) > guess*c.Len {
				a.Charge(16 * int64(len(words)-before)) // they have outgrown the arena's room
			}
		}
		rowEnds[row+1] = int32(len(sentenceEnds) - 1)
	}
	inner := vec.NewList(a, types.ArrayType(str), sentenceEnds, nil, vec.Of(a, str, words, nil))
	return vec.NewList(a, types.ArrayType(inner.Type), rowEnds, nil, inner)
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func isStop(r rune) bool   { return r == '!' || r == '?' || r == '。' || r == '！' || r == '？' }
func isPeriod(r rune) bool { return r == '.' || r == '．' }
func isCloser(r rune) bool { return r == '"' || r == '\'' || unicode.In(r, unicode.Pe, unicode.Pf) }
func isGap(r rune) bool {
	return strings.ContainsRune("\t\r\f\n\u2028", r) || unicode.Is(unicode.Zs, r)
}

// isOpener reports whether r may stand between a period and the letter that starts a sentence.
func isOpener(r rune) bool {
	return r == '"' || r == '\'' || !unicode.IsLetter(r) && !unicode.IsNumber(r) && !isGap(r) && !isCloser(r) && !isStop(r) && !isPeriod(r) && r != ',' && r != '\u2029'
}

// afterSentence returns what follows the first sentence.
func afterSentence(a *vec.Arena, s string) string {
	for s != "" {
		a.Spend(1)
		r, size := utf8.DecodeRuneInString(s)
		s = s[size:]
		switch {
		case r == '\u2029':
			return s
		case r == '।' || r == '॥':
			return strings.TrimLeftFunc(s, isGap)
		case isStop(r):
			s = strings.TrimLeftFunc(s, func(r rune) bool { return isStop(r) || isPeriod(r) || isCloser(r) })
			return strings.TrimPrefix(strings.TrimLeftFunc(s, isGap), "\u2029")
		case isPeriod(r):
			s = strings.TrimLeftFunc(s, func(r rune) bool { return isPeriod(r) || isCloser(r) })
			next := strings.TrimLeftFunc(s, isGap)
			gaps, first := utf8.RuneCountInString(s[:len(s)-len(next)]), firstRune(next)
			if unicode.IsLetter(first) && (gaps > 1 || gaps == 1 && !unicode.Is(unicode.Ll, first)) {
				return next
			}
			if opened := strings.TrimLeftFunc(next, isOpener); opened != next && unicode.IsLetter(firstRune(opened)) {
				return next
			}
		}
	}
	return s
}

// unspaced are the scripts without spaces, in which a word is a run of one.
var unspaced = []*unicode.RangeTable{unicode.Han, unicode.Katakana, unicode.Hiragana}

func isWordLetter(r rune) bool {
	return (unicode.IsLetter(r) || unicode.Is(unicode.Mc, r)) && (r < 0x3000 || !unicode.In(r, unspaced...))
}

func isIgnored(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf)
}

func joinsLetters(r rune) bool {
	return strings.ContainsRune("\"'.\u00ad\u2027", r) || unicode.In(r, unicode.Pd, unicode.Pc)
}

func joinsDigits(r rune) bool { return strings.ContainsRune("\"',.\u066b", r) }

// afterRun skips characters of one class, and single ones that join two of those.
func afterRun(s string, inClass, joins func(rune) bool) string {
	for inClass(firstRune(s)) {
		s = strings.TrimLeftFunc(s, func(r rune) bool { return inClass(r) || isIgnored(r) })
		if r, size := utf8.DecodeRuneInString(s); joins(r) && inClass(firstRune(s[size:])) {
			s = s[size:]
		}
	}
	return s
}

// afterWord skips runs of letters and of digits, and a sign such as % after the latter.
func afterWord(s string) string {
	for {
		s = afterRun(s, isWordLetter, joinsLetters)
		if !unicode.IsNumber(firstRune(s)) {
			return s
		}
		s = afterRun(s, unicode.IsNumber, joinsDigits)
		if r, size := utf8.DecodeRuneInString(s); strings.ContainsRune("%&¢\u066a‰‱", r) {
			return s[size:]
		}
	}
}

// appendWords keeps those that start with a letter or a digit, so not $5.
func appendWords(a *vec.Arena, words []string, s string) []string {
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		rest := s[size:]
		switch {
		case isWordLetter(r) || unicode.IsNumber(r):
			rest = afterWord(s)
		case unicode.IsLetter(r):
			script, _ := lo.Find(unspaced, func(script *unicode.RangeTable) bool { return unicode.Is(script, r) })
			rest = strings.TrimLeftFunc(s, func(r rune) bool { return unicode.Is(script, r) || r == 'ー' && script != unicode.Han })
		case (r == '#' || r == '.' || r != '¢' && unicode.Is(unicode.Sc, r)) && unicode.IsNumber(firstRune(rest)):
			rest = afterWord(rest)
		}
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			words = append(words, s[:len(s)-len(rest)])
		}
		a.Spend(len(s) - len(rest))
		s = rest
	}
	return words
}
