package hashes

import (
	"encoding/base64"
	"encoding/hex"
	"math/bits"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func encodings() []udf.Function {
	return []udf.Function{
		factory.Scalar("hex", "value", scalar.Choose(chooseHex), udf.Doc("Writes an integer or some bytes in hexadecimal."), udf.Example("hex(255)", "FF")),
		factory.Scalar("unhex", "string", scalar.Of(fromHex.Lenient(true).OnlyNull()),
			udf.Doc("Reads hexadecimal as bytes, or gives NULL if it is not that."), udf.Example("unhex('6162')", "ab")),
		factory.Scalar("base64", "binary", scalar.Of(toBase64),
			udf.Doc("Writes bytes in Base64, in lines of 76 characters."), udf.Example("base64('ab')", "YWI=")),
		factory.Scalar("unbase64", "string", scalar.Of(scalar.Rewrite(str, bin, appendUnbase64)),
			udf.Doc("Reads Base64 as bytes, passing over other characters."), udf.Example("unbase64('YWI=')", "ab")),
		factory.Scalar("to_binary", "string, [format]", scalar.Choose(chooseToBinary(false)),
			udf.Doc("Reads a string as bytes by a constant format: hex, which is the default, base64 or utf-8."), udf.Example("to_binary('6162')", "ab")),
		factory.Scalar("try_to_binary", "string, [format]", scalar.Choose(chooseToBinary(true)),
			udf.Doc("Is to_binary, but gives NULL for a string that doesn't fit."), udf.Example("try_to_binary('xy') IS NULL", "true")),
		factory.Scalar("to_char", "bytes, format", scalar.Choose(chooseFromBinary), udf.Aliases("to_varchar"),
			udf.Doc("Writes bytes by a constant format: hex, base64 or utf-8."), udf.Example("to_char(X'6162', 'hex')", "6162")),
	}
}

var (
	errHex    = fault.New("CONVERSION_INVALID_INPUT", "the string is not hexadecimal (use try_to_binary to get NULL instead)")
	errBase64 = fault.New("CONVERSION_INVALID_INPUT", "the string is not Base64 (use try_to_binary to get NULL instead)")

	fromHex = scalar.Rewrite(str, bin, appendUnhex)
)

const hexDigits = "0123456789ABCDEF"

func toHex(param types.Type) scalar.Op {
	return scalar.New(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		x := scalar.Load[string](c.Arena, args[0])
		return scalar.Sized(c, "hex", str, func(row int) int64 { return 2 * int64(len(x[row])) }, func(dst []byte, row int) []byte {
			return c.Arena.AppendInStints(dst, x[row], appendHex)
		})
	}, str, param)
}

func appendHex(dst []byte, s string) []byte {
	for i := range len(s) {
		dst = append(dst, hexDigits[s[i]>>4], hexDigits[s[i]&15])
	}
	return dst
}

func chooseHex(args []function.Arg) (scalar.Op, error) {
	if !args[0].Type.Kind().IsNumber() {
		return toHex(str), nil
	}
	return scalar.Text1(types.BigIntType, func(dst []byte, n int64) []byte {
		for shift := max(bits.Len64(uint64(n))-1, 0) &^ 3; shift >= 0; shift -= 4 {
			dst = append(dst, hexDigits[n>>shift&15])
		}
		return dst
	}), nil
}

// appendUnhex takes an odd number of digits to start with a zero.
func appendUnhex(dst []byte, s string) (_ []byte, err error) {
	if len(s)%2 == 1 {
		dst, err = hex.AppendDecode(dst, []byte{'0', s[0]})
	}
	if err == nil {
		dst, err = hex.AppendDecode(dst, vec.BytesOf(s[len(s)%2:]))
	}
	return scalar.Checked(dst, err == nil, errHex)
}

const lineBytes = 57 // which make 76 characters of Base64

var toBase64 = scalar.New(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	x := scalar.Load[string](c.Arena, args[0])
	return scalar.Sized(c, "base64", str, func(row int) int64 {
		return int64(base64.StdEncoding.EncodedLen(len(x[row])) + (len(x[row])-1)/lineBytes*len("\r\n"))
	}, func(dst []byte, row int) []byte { return appendBase64(dst, x[row]) })
}, str, bin)

func appendBase64(dst []byte, s string) []byte {
	for ; len(s) > lineBytes; s = s[lineBytes:] {
		dst = append(base64.StdEncoding.AppendEncode(dst, vec.BytesOf(s[:lineBytes])), "\r\n"...)
	}
	return base64.StdEncoding.AppendEncode(dst, vec.BytesOf(s))
}

func isBase64Digit(r rune) bool {
	return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || r == '+' || r == '/'
}

// appendUnbase64 reads as a MIME decoder does. Padding is optional, but must be whole and last.
func appendUnbase64(dst []byte, s string) ([]byte, error) {
	decode := func(s string) ([]byte, error) {
		return lo.Ternary(strings.HasSuffix(s, "="), base64.StdEncoding, base64.RawStdEncoding).AppendDecode(dst, vec.BytesOf(s))
	}
	decoded, err := decode(s)
	if err != nil {
		decoded, err = decode(strings.Map(func(r rune) rune { return lo.Ternary(isBase64Digit(r) || r == '=', r, -1) }, s))
	}
	return scalar.Checked(decoded, err == nil, errBase64)
}

// appendStrictBase64 passes over nothing but white space, and none inside the padding.
func appendStrictBase64(dst []byte, s string) ([]byte, error) {
	digits := strings.TrimRight(strings.TrimSpace(s), "=")
	if strings.ContainsFunc(digits, func(r rune) bool { return !isBase64Digit(r) && !unicode.IsSpace(r) }) {
		return nil, errBase64
	}
	return appendUnbase64(dst, s)
}

func chooseToBinary(try bool) scalar.Chooser {
	return func(args []function.Arg) (op scalar.Op, err error) {
		format, given := "hex", true
		if len(args) > 1 {
			if args[1].Const(str) == nil {
				return op, fault.New("DATATYPE_MISMATCH", "the format of to_binary must be a constant")
			}
			format, given = function.ConstOf[string](args[1], str)
		}
		switch strings.ToLower(format) {
		case "hex":
			op = fromHex
		case "base64":
			op = scalar.Rewrite(str, bin, appendStrictBase64)
		case "utf-8", "utf8":
			op = scalar.Retype(str, bin)
		default:
			op = scalar.Null(bin, str)
			if given && !try {
				err = fault.New("DATATYPE_MISMATCH", "the format of to_binary is hex, base64 or utf-8, and not %q", fault.Shorten(format, 40))
			}
		}
		op = op.Lenient(try)
		op.Fallible = op.Fallible && !try
		return op, err
	}
}

func chooseFromBinary(args []function.Arg) (scalar.Op, error) {
	if args[0].Type.Kind() != types.KindBinary {
		return scalar.NoMatch()
	}
	switch format, _ := function.ConstOf[string](args[1], str); strings.ToLower(strings.TrimSpace(format)) {
	case "hex":
		return toHex(bin), nil
	case "base64":
		return toBase64, nil
	case "utf-8":
		return decodeText.Default(vec.Scalar(str, "utf-8")), nil
	}
	return scalar.Op{}, fault.New("INVALID_PARAMETER_VALUE", "the format of a binary value must be a constant: hex, base64 or utf-8")
}
