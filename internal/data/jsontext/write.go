package jsontext

import (
	"encoding/binary"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/weft/weft/internal/data/vec"
)

// CloseWith puts the closing bracket in place of the comma after the last item.
func CloseWith(dst []byte, closer byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, closer)
}

// QuoteUnlessFinite goes on each side of a float's text, since JSON has no NaN or infinity.
func QuoteUnlessFinite(dst []byte, f float64) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return append(dst, '"')
	}
	return dst
}

// AppendString writes s in quotes. Bytes that aren't UTF-8 become U+FFFD.
func AppendString(dst []byte, s string) []byte {
	if isPlainASCII(s) {
		return append(append(append(dst, '"'), s...), '"')
	}
	return AppendQuoted(dst, ValidUTF8(s))
}

var needsCare = func() (marks [256]uint8) {
	for c := range marks {
		if c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf {
			marks[c] = 1
		}
	}
	return marks
}()

// isPlainASCII has no branch that depends on a byte.
func isPlainASCII(s string) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	var marks uint64
	if len(s) < 8 {
		for i := range len(s) {
			marks |= uint64(needsCare[s[i]])
		}
		return marks == 0
	}
	for at := 0; at < len(s); at += 8 {
		w := binary.LittleEndian.Uint64(vec.BytesOf(s)[min(at, len(s)-8):])
		marks |= (w ^ '"'*ones - ones) | (w ^ '\\'*ones - ones) | (w - ' '*ones) | w
	}
	return marks&highs == 0
}

// ValidUTF8 puts U+FFFD in place of bytes that aren't UTF-8.
func ValidUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, string(utf8.RuneError))
}

// AppendQuoted is [AppendString], but leaves such bytes as they are.
func AppendQuoted(dst []byte, s string) []byte {
	return append(AppendEscaped(append(dst, '"'), s), '"')
}

// NeedsEscapes reports whether [AppendEscaped] would change s.
func NeedsEscapes(s string) bool { return plainUntil(s, 0) < len(s) }

var escapes = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// AppendEscaped writes a string's content.
func AppendEscaped(dst []byte, s string) []byte {
	const hex = "0123456789ABCDEF"
	for {
		i := plainUntil(s, 0)
		dst = append(dst, s[:i]...)
		if i == len(s) {
			return dst
		}
		if c := s[i]; escapes[c] != 0 {
			dst = append(dst, '\\', escapes[c])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
		s = s[i+1:]
	}
}
