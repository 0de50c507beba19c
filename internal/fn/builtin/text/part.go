package text

import (
	"math"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/udf"
)

func parts() []udf.Function {
	return []udf.Function{
		factory.Scalar("substring", "string, position, [length]", scalar.Choose(byAlphabet(func(a alphabet) []scalar.Op {
			return scalar.Map3(a.typ(), integer, integer, a.typ(), a.substring).WithDefaults(constInt(math.MaxInt32))
		}, 0)), udf.Aliases("substr"),
			udf.Doc("Returns the part from a position, counted from 1 or from -1 backwards."), udf.Example("substring('weft', 2, 2)", "ef")),
		factory.Scalar("left", "string, length", scalar.Choose(byAlphabet(func(a alphabet) []scalar.Op {
			return []scalar.Op{scalar.Map2(a.typ(), integer, a.typ(), a.left).Monotonic(1)}
		}, 0)), udf.Doc("Returns the start of a string."), udf.Example("left('weft', 2)", "we")),
		udf.Func2("right", right, udf.Infallible(), udf.Params("text", "length"),
			udf.Doc("Returns the end of a string."), udf.Example("right('weft', 2)", "ft")),
		factory.Scalar("trim", "[characters], string", scalar.Of(trimmers(strings.Trim, strings.TrimFunc, true)...),
			udf.Doc("Removes spaces, or the given characters, from both ends."), udf.Example("trim(BOTH 'x' FROM 'xxaxx')", "a")),
		factory.Scalar("btrim", "string, [characters]", scalar.Of(trimmers(strings.Trim, strings.TrimFunc, false)...),
			udf.Doc("Removes spaces, or the given characters, from both ends."), udf.Example("btrim('xxaxx', 'x')", "a")),
		factory.Scalar("ltrim", "[characters], string", scalar.Of(trimmers(strings.TrimLeft, strings.TrimLeftFunc, true)...),
			udf.Doc("Removes spaces, or the given characters, from the start."), udf.Example("ltrim('  a')", "a")),
		factory.Scalar("rtrim", "[characters], string", scalar.Of(trimmers(strings.TrimRight, strings.TrimRightFunc, true)...),
			udf.Doc("Removes spaces, or the given characters, from the end."), udf.Example("rtrim('a  ')", "a")),
		udf.Func3("substring_index", substringIndex, udf.Infallible(), udf.Params("text", "delimiter", "count"),
			udf.Doc("Returns what comes before the nth delimiter, or after it if counted from the end."), udf.Example("substring_index('a.b.c', '.', -2)", "b.c")),
		factory.Scalar("split_part", "string, delimiter, position", scalar.Choose(chooseSplitPart),
			udf.Doc("Returns one of the parts between delimiters, counted from 1 or from -1 backwards."), udf.Example("split_part('a.b.c', '.', 2)", "b")),
	}
}

func (a alphabet) left(s string, n int32) string { return s[:a.offset(s, int(max(n, 0)))] }

func right(s string, n int32) string { return s[inChars.offset(s, max(inChars.length(s)-int(n), 0)):] }

func (a alphabet) substring(s string, position, length int32) string {
	start, n := max(int(position)-1, 0), int(length)
	if position < 0 {
		start = a.length(s) + int(position)
		if start < 0 {
			start, n = 0, n+start
		}
	}
	s = s[a.offset(s, start):]
	return s[:a.offset(s, max(n, 0))]
}

func trimmers(trim func(s, cutset string) string, trimFunc func(string, func(rune) bool) string, charactersFirst bool) []scalar.Op {
	const fewCharacters = 1 << 10 // bytes of a list that is searched for each that is trimmed
	given := scalar.New(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		texts, lists := scalar.Load[string](c.Arena, args[0]), scalar.Load[string](c.Arena, args[1])
		out, trimmed := vec.NewUnset[string](c.Arena, str, c.Len)
		for row, s := range texts {
			if len(s) <= vec.Stint && len(lists[row]) <= fewCharacters {
				trimmed[row] = trim(s, lists[row])
			} else {
				trimmed[row] = trimFunc(s, among(c.Arena, lists[row]))
			}
		}
		return out
	}, str, str, str)
	if charactersFirst {
		given = given.Swap()
	}
	return []scalar.Op{given, scalar.Map1(str, str, func(s string) string { return trim(s, " ") })}
}

// among returns a test for some characters, which the arena can stop.
func among(a *vec.Arena, characters string) func(rune) bool {
	set := map[rune]bool{}
	for _, r := range characters {
		set[r] = true
		a.Spend(1)
	}
	return func(r rune) bool {
		a.Spend(1)
		return set[r]
	}
}

// substringIndex counts delimiters that overlap, as Spark does.
func substringIndex(s, delimiter string, count int32) string {
	if delimiter == "" || count == 0 {
		return ""
	}
	if count > 0 {
		at := -1
		for range count {
			ahead := strings.Index(s[at+1:], delimiter)
			if ahead < 0 {
				return s
			}
			at += 1 + ahead
		}
		return s[:at]
	}
	end := len(s) + 1
	for range -int(count) {
		at := strings.LastIndex(s[:end-1], delimiter)
		if at < 0 {
			return s
		}
		end = at + len(delimiter)
	}
	return s[end:]
}

var errPartZero = fault.New("INVALID_INDEX_OF_ZERO", "there is no part 0: the first is 1, and the last is -1")

func chooseSplitPart(args []function.Arg) (scalar.Op, error) {
	position, _ := function.ConstOf[int32](args[2], integer)
	op := scalar.New(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		s, delimiters, positions := vec.Values[string](args[0]), vec.Values[string](args[1]), vec.Values[int32](args[2])
		return scalar.Each(c, str, func(row int) (string, error) {
			return scalar.Checked(splitPart(s[row], delimiters[row], int(positions[row])), positions[row] != 0, errPartZero)
		})
	}, str, str, str, integer)
	op.Fallible = position == 0
	return op, nil
}

func splitPart(s, delimiter string, position int) string {
	if delimiter == "" {
		return lo.Ternary(position == 1 || position == -1, s, "")
	}
	if position < 0 {
		position += strings.Count(s, delimiter) + 2
	}
	for more := true; more && position > 0; position-- {
		var part string
		part, s, more = strings.Cut(s, delimiter)
		if position == 1 {
			return part
		}
	}
	return ""
}
