package codec

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/vec"
	"github.com/weft/weft/types"
)

// AppendLiteral appends a row of v as SQL, for plans and messages. Numbers carry no
// suffix for their type, and a user-defined type is written as its stored form.
func AppendLiteral(dst []byte, v *vec.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "NULL"...)
	}
	v, row = v.Resolve(row)
	switch kind := v.Type.Kind(); kind {
	case types.KindArray, types.KindMap, types.KindStruct:
		return append(appendParts(fmt.Appendf(dst, "%v(", kind), v, row, ", ", AppendLiteral), ')')
	case types.KindString:
		return appendQuoted(dst, vec.At[string](v, row))
	case types.KindBinary:
		return fmt.Appendf(dst, "X'%X'", vec.At[string](v, row))
	case types.KindVariant:
		return append(appendQuoted(append(dst, "parse_json("...), vec.At[string](v, row)), ')')
	case types.KindDate, types.KindTimestamp, types.KindTimestampNTZ:
		return fmt.Appendf(dst, "%s '%s'", strings.ToUpper(kind.String()), appendScalar(nil, v, row))
	}
	return appendScalar(dst, v, row)
}

// appendQuoted escapes control characters too, so that a message is safe to print.
func appendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '\'')
	for _, r := range s {
		switch short := strings.IndexRune("'\\\n\r\t", r); {
		case short >= 0:
			dst = append(dst, '\\', `'\nrt`[short])
		case unicode.IsControl(r):
			dst = fmt.Appendf(dst, `\u%04X`, r)
		default:
			dst = append(dst, string(r)...)
		}
	}
	return append(dst, '\'')
}

// Excerpt returns a row of v as SQL, shortened when it is long.
func Excerpt(v *vec.Vector, row int) string {
	return fault.Shorten(string(AppendLiteral(nil, v, row)), 100)
}
