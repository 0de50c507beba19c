package text

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/udf"
)

func replacements() []udf.Function {
	return []udf.Function{
		factory.Scalar("replace", "string, search, [replacement]", scalar.Of(scalar.NewFallible(replace, str, str, str, str).WithDefaults(constText(""))...),
			udf.Doc("Replaces, or removes, every occurrence of one string in another."), udf.Example("replace('a-b-c', '-', '+')", "a+b+c")),
		factory.Scalar("overlay", "string, replacement, position, [length]", scalar.Choose(byAlphabet(overlays, 0, 1)),
			udf.Doc("Replaces the part at a position, which by default is as long as its replacement."), udf.Example("overlay('weft' PLACING 'l' FROM 3)", "welt")),
		factory.Scalar("translate", "string, from, to", scalar.Of(scalar.New(translate, str, str, str, str)),
			udf.Doc("Replaces each character of from with the one at its place in to, or removes it if there is none."),
			udf.Example("translate('banana', 'abn', 'o')", "ooo")),
		factory.Scalar("mask", "string, [upper], [lower], [digit], [other]", scalar.Choose(chooseMask),
			udf.Doc("Hides letters and digits behind constant characters; NULL leaves that kind as it is."), udf.Example("mask('Ab-12')", "Xx-nn")),
	}
}

func replace(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	s, searches, replacements := vec.Values[string](args[0]), vec.Values[string](args[1]), scalar.Load[string](c.Arena, args[2])
	counts := vec.Alloc[int](c.Arena, c.Len)
	return scalar.Sized(c, "replace", str, func(row int) int64 {
		if searches[row] != "" {
			counts[row] = strings.Count(s[row], searches[row])
		}
		return int64(len(s[row]) + counts[row]*(len(replacements[row])-len(searches[row])))
	}, func(dst []byte, row int) []byte {
		rest := s[row]
		for range counts[row] {
			var before string
			before, rest, _ = strings.Cut(rest, searches[row])
			dst = append(append(dst, before...), replacements[row]...)
			c.Arena.Spend(1)
		}
		return append(dst, rest...)
	})
}

func overlays(a alphabet) []scalar.Op {
	t := a.typ()
	return scalar.New(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		s, replacements := vec.Values[string](args[0]), vec.Values[string](args[1])
		positions, lengths := vec.Values[int32](args[2]), scalar.Load[int32](c.Arena, args[3])
		heads, tails := vec.Scratch[string](c.Arena, c.Len), vec.Scratch[string](c.Arena, c.Len)
		return scalar.Sized(c, "overlay", t, func(row int) int64 {
			length := lengths[row]
			if length < 0 {
				length = int32(a.length(replacements[row]))
			}
			heads[row], tails[row] = a.left(s[row], positions[row]-1), a.substring(s[row], positions[row]+length, math.MaxInt32)
			return int64(len(heads[row]) + len(replacements[row]) + len(tails[row]))
		}, func(dst []byte, row int) []byte {
			return append(append(append(dst, heads[row]...), replacements[row]...), tails[row]...)
		})
	}, t, t, t, integer, integer).WithDefaults(constInt(-1))
}

// A translation says what characters become. One that is not in it stays as it is.
type translation struct {
	from, to string
	ascii    [utf8.RuneSelf]rune
	others   map[rune]rune
}

const removed rune = -1

func (t *translation) reset(a *vec.Arena, from, to string) {
	t.from, t.to = from, to
	clear(t.others)
	for _, r := range from {
		a.Spend(1)
		target, size := utf8.DecodeRuneInString(to)
		to = to[size:]
		if size == 0 || target == 0 {
			target = removed
		}
		if _, listed := t.others[r]; !listed {
			t.others[r] = target
		}
	}
	for r := range t.ascii {
		t.ascii[r] = rune(r)
	}
	for r, target := range t.others {
		if r < utf8.RuneSelf {
			t.ascii[r] = target
		}
	}
}

func (t *translation) apply(r rune) rune {
	if r < utf8.RuneSelf {
		return t.ascii[r]
	}
	return lo.ValueOr(t.others, r, r)
}

func (t *translation) append(dst []byte, s string) []byte {
	for _, r := range s {
		r = t.apply(r)
		if r != removed {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

func translate(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	s, from, to := vec.Values[string](args[0]), vec.Values[string](args[1]), vec.Values[string](args[2])
	t := translation{others: map[rune]rune{}}
	t.reset(c.Arena, "", "")
	return scalar.Composed(c, str, func(dst []byte, row int) ([]byte, error) {
		if t.from != from[row] || t.to != to[row] {
			t.reset(c.Arena, from[row], to[row])
		}
		return c.Arena.AppendInStints(dst, s[row], t.append), nil
	})
}

func chooseMask(args []function.Arg) (scalar.Op, error) {
	const upper, lower, digit, other = 0, 1, 2, 3
	covers := [...]string{upper: "X", lower: "x", digit: "n", other: ""} // "" keeps the character
	for i, arg := range args[1:] {
		cover := arg.Const(str)
		if cover == nil || !cover.IsNull(0) && inChars.length(vec.At[string](cover, 0)) != 1 {
			return scalar.Op{}, fault.New("DATATYPE_MISMATCH", "each of mask's replacements must be one constant character, or NULL")
		}
		covers[i], _ = function.ConstOf[string](arg, str)
	}
	return scalar.Piecewise(str, func(dst []byte, s string) []byte {
		for _, r := range s {
			cover := covers[other]
			switch {
			case utf16.RuneLen(r) == 2: // Spark covers each half of a surrogate pair
				dst = append(dst, cover...)
			case unicode.IsUpper(r):
				cover = covers[upper]
			case unicode.IsLower(r):
				cover = covers[lower]
			case unicode.IsDigit(r):
				cover = covers[digit]
			}
			dst = append(dst, cover...)
			if cover == "" {
				dst = utf8.AppendRune(dst, r)
			}
		}
		return dst
	}), nil
}
