// Package text holds the built-in functions of strings. Positions and lengths count
// code points in a string and bytes in a binary value. A result that is part of an
// argument is a view of it.
package text

import (
	"encoding/binary"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

// Functions returns the family.
func Functions() []udf.Function {
	return slices.Concat(measures(), parts(), searches(), letterCases(), joins(), fills(), replacements(), formats(), urls(), makers())
}

var (
	str     = types.StringType
	integer = types.IntType
)

func constInt(n int32) *vec.Vector   { return vec.Scalar(integer, n) }
func constText(s string) *vec.Vector { return vec.Scalar(str, s) }

// An alphabet is what positions count: the code points of a string, or the bytes of binary.
type alphabet bool

const inChars, inBytes alphabet = false, true

// alphabetOf returns inBytes if all the arguments are binary.
func alphabetOf(args ...function.Arg) alphabet {
	return alphabet(len(args) > 0 && lo.EveryBy(args, func(a function.Arg) bool { return a.Type.Kind() == types.KindBinary }))
}

func (a alphabet) typ() types.Type {
	if a == inBytes {
		return types.BinaryType
	}
	return str
}

const highBits = 0x8080808080808080

func word(s string) uint64 { return binary.LittleEndian.Uint64(vec.BytesOf(s)) }

func isASCII(s string) bool {
	var seen uint64
	if len(s) < 8 {
		for i := range len(s) {
			seen |= uint64(s[i])
		}
		return seen&highBits == 0
	}
	for seen = word(s[len(s)-8:]); len(s) > 8; s = s[8:] {
		seen |= word(s)
	}
	return seen&highBits == 0
}

func (a alphabet) length(s string) int {
	if a == inBytes || isASCII(s) {
		return len(s)
	}
	return utf8.RuneCountInString(s)
}

// LengthInJava counts UTF-16 units, which a few of Spark's functions do in place of code points.
func LengthInJava(s string) (units int) {
	for _, r := range s {
		units += utf16.RuneLen(r)
	}
	return units
}

// offset returns the bytes that the first n letters of s take, or all if it has fewer.
func (a alphabet) offset(s string, n int) int {
	if n >= len(s) {
		return len(s)
	}
	if a == inBytes || isASCII(s[:n]) {
		return n
	}
	for at := range s {
		n--
		if n < 0 {
			return at
		}
	}
	return len(s)
}

// byAlphabet picks from the ops for the alphabet of the arguments at the given places.
func byAlphabet(ops func(alphabet) []scalar.Op, places ...int) scalar.Chooser {
	return func(args []function.Arg) (scalar.Op, error) {
		deciding := lo.Filter(args, func(_ function.Arg, i int) bool { return slices.Contains(places, i) })
		return scalar.Among(ops(alphabetOf(deciding...))...)(args)
	}
}
