package text

import (
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func makers() []udf.Function {
	none := constText("")
	return []udf.Function{
		factory.Scalar("quote", "string", scalar.Of(scalar.New(quote, str, str)),
			udf.Doc("Puts a string in single quotes, with a backslash before each that it has."), udf.Example(`quote("it's")`, `'it\'s'`)),
		factory.Scalar("make_valid_utf8", "string", scalar.Of(scalar.New(makeValid, str, str)),
			udf.Doc("Puts U+FFFD in place of each sequence of bytes that is not UTF-8."), udf.Example("make_valid_utf8(X'61C262')", "a\ufffdb")),
		factory.Scalar("randstr", "length, [seed]", bindRandomString, udf.Volatile(),
			udf.Doc("Returns a constant number of random letters and digits. They are not fit for secrets."), udf.Example("length(randstr(8))", "8")),
		factory.Scalar("sentences", "string, [language], [country]", func(r *function.Request) (*function.Bound, error) {
			op := scalar.New(sentences, types.ArrayType(types.ArrayType(str)), str, str, str).WithDefaults(none, none)[3-len(r.Args)]
			b := op.Bind(r)
			b.Domain = nil // it would take every argument to be strict
			return factory.WithModes(b, function.Strict, function.Nullable), nil
		}, udf.Doc("Splits a string into sentences, and those into words, by the same rules for every language."),
			udf.Example("sentences('Hi there! Good morning.')", "[[Hi, there], [Good, morning]]")),
	}
}

func quote(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	texts := vec.Values[string](args[0])
	size := func(row int) int64 { return int64(len("''") + len(texts[row]) + strings.Count(texts[row], "'")) }
	return scalar.Sized(c, "quote", str, size, func(dst []byte, row int) []byte {
		return append(c.Arena.AppendInStints(append(dst, '\''), texts[row], appendEscaped), '\'')
	})
}

func appendEscaped(dst []byte, s string) []byte {
	for {
		before, after, found := strings.Cut(s, "'")
		dst, s = append(dst, before...), after
		if !found {
			return dst
		}
		dst = append(dst, `\'`...)
	}
}

func makeValid(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	texts := vec.Values[string](args[0])
	return scalar.Each(c, str, func(row int) (string, error) {
		if utf8.ValidString(texts[row]) {
			return texts[row], nil
		}
		return c.Arena.Compose(min(len(texts[row]), vec.Stint), row, func(dst []byte, row int) ([]byte, error) {
			return c.Arena.AppendInStints(dst, texts[row], appendValid), nil
		})
	})
}

func appendValid(dst []byte, s string) []byte {
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		// The start of a character that is cut short counts as one.
		for r == utf8.RuneError && size < len(s) && !utf8.FullRuneInString(s[:size+1]) {
			size++
		}
		dst, s = utf8.AppendRune(dst, r), s[size:]
	}
	return dst
}

func bindRandomString(r *function.Request) (*function.Bound, error) {
	const pool = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if r.Args[0].Const(types.BigIntType) == nil {
		return nil, factory.Mismatch(r, "a constant integer for the length")
	}
	length, _ := function.ConstOf[int64](r.Args[0], types.BigIntType) // Spark takes NULL for 0
	if length < 0 {
		return nil, fault.New("INVALID_PARAMETER_VALUE", "the length of randstr can't be negative, as %d is", length)
	}
	if err := (&limit.Tally{Function: r.Name}).Bytes(length); err != nil {
		return nil, err
	}
	return scalar.Random(r, 1, str, func(in *function.Input, dice *scalar.Dice) *vec.Vector {
		v, out := vec.NewUnset[string](in.Arena, str, in.Len)
		for row := range out {
			dice.Turn(in, row)
			dst := in.Arena.Text(int(length))
			for range length {
				dst = append(dst, pool[dice.IntN(len(pool))])
				in.Arena.Spend(1)
			}
			out[row] = in.Arena.Seal(dst)
		}
		return v
	})
}
