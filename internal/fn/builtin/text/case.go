package text

import (
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/udf"
)

func letterCases() []udf.Function {
	return []udf.Function{
		factory.Scalar("upper", "string", scalar.Of(recase('a', cases.Upper)), udf.Aliases("ucase"),
			udf.Doc("Puts a string in capitals."), udf.Example("upper('straße')", "STRASSE")),
		factory.Scalar("lower", "string", scalar.Of(Lower), udf.Aliases("lcase"),
			udf.Doc("Puts a string in small letters."), udf.Example("lower('ÉTÉ')", "été")),
		factory.Scalar("initcap", "string", scalar.Of(scalar.New(initcap, str, str)),
			udf.Doc("Gives each word between spaces a capital, and then small letters."), udf.Example("initcap('wARP and wEFT')", "Warp And Weft")),
	}
}

// Lower puts a string in small letters.
var Lower = recase('A', cases.Lower)

// LowerOne is [Lower] for one string. The arena, which may be nil, only stops long work.
func LowerOne(a *vec.Arena, s string) string { return vec.StringOf(lazyCaser(a, cases.Lower)(nil, s)) }

// mostGrowth is how many times longer a change of case can make a string.
const mostGrowth = 3

type newCaser = func(language.Tag, ...cases.Option) cases.Caser

// recase changes the case of the ASCII letters that begin at first, and leaves other text to Unicode's rules.
func recase(first byte, newCaser newCaser) scalar.Op {
	return scalar.New(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		x, general := scalar.Load[string](c.Arena, args[0]), lazyCaser(c.Arena, newCaser)
		out, values := vec.NewUnset[string](c.Arena, str, c.Len)
		if flipAtOnce(c.Arena, values, x, first) {
			return out
		}
		write := func(dst []byte, row int) ([]byte, error) { return general(dst, x[row]), nil }
		for row, s := range x {
			if isASCII(s) {
				values[row] = c.Arena.Seal(appendFlipped(c.Arena.Text(len(s)), s, first))
			} else {
				values[row], _ = c.Arena.Compose(mostGrowth*min(len(s), vec.Stint), row, write) // that never fails
			}
		}
		return out
	}, str, str)
}

// lazyCaser makes its caser only if some text is not ASCII.
func lazyCaser(a *vec.Arena, newCaser newCaser) func(dst []byte, s string) []byte {
	var caser transform.Transformer
	convert := func(dst []byte, s string) []byte {
		if caser == nil {
			caser = newCaser(language.Und)
		}
		dst = slices.Grow(dst, mostGrowth*len(s))                // a caser that runs out of room forgets that a sigma is final
		dst, _, _ = transform.Append(caser, dst, vec.BytesOf(s)) // casers pass bad bytes through
		return dst
	}
	return func(dst []byte, s string) []byte {
		if len(s) <= vec.Stint || !strings.Contains(s, "Σ") { // the one letter that depends on its neighbours
			return a.AppendInStints(dst, s, convert)
		}
		for word := range strings.SplitAfterSeq(s, " ") {
			dst = a.Writing(convert(dst, word))
			a.Spend(len(word))
		}
		return dst
	}
}

func initcap(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	x, title, lower := vec.Values[string](args[0]), lazyCaser(c.Arena, cases.Title), lazyCaser(c.Arena, cases.Lower)
	return scalar.Composed(c, str, func(dst []byte, row int) ([]byte, error) {
		for word := range strings.SplitAfterSeq(x[row], " ") {
			dst = c.Arena.Writing(dst)
			c.Arena.Spend(len(word))
			head := inChars.left(word, 1)
			if isASCII(word) {
				dst = appendFlipped(appendFlipped(dst, head, 'a'), word[len(head):], 'A')
			} else {
				dst = lower(title(dst, head), word[len(head):])
			}
		}
		return dst, nil
	})
}
