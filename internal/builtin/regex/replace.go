package regex

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/builtin/factory"
	"github.com/weft/weft/internal/builtin/limit"
	"github.com/weft/weft/internal/builtin/scalar"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/function"
	"github.com/weft/weft/internal/vec"
)

func bindReplace(s search) factory.Binder {
	return func(r *function.Request) (*function.Bound, error) {
		if len(r.Args) > 3 {
			if p := r.Args[3].Const(integer); p == nil || !p.IsNull(0) && vec.At[int32](p, 0) < 1 {
				return nil, factory.Mismatch(r, "a constant position, of 1 or more")
			}
		}
		return s.bind(r)
	}
}

func replace(b batch) *vec.Vector {
	replacements, positions := vec.Values[string](b.args[2]), scalar.Load[int32](b.Arena, b.args[3])
	tally := limit.Tally{Function: "regexp_replace"}
	return each(b, str, func(m *matcher, row int) (_ string, err error) {
		whole, skipped := m.text, 0
		for range positions[row] - 1 {
			_, size := utf8.DecodeRuneInString(whole[skipped:])
			if skipped += size; skipped == len(whole) {
				return whole, nil
			}
		}
		if skipped > 0 {
			m.reset(whole[skipped:])
		}
		if !m.next() {
			return whole, nil
		}
		dst, from := append(b.Arena.Text(len(whole)), whole[:skipped]...), 0
		for more := true; more && len(dst) <= limit.MaxBytes; more = m.next() {
			if dst, err = m.expand(append(dst, m.text[from:m.bounds[0]]...), replacements[row]); err != nil {
				return "", err
			}
			from = m.bounds[1]
		}
		dst = append(dst, m.text[from:]...)
		if err := tally.Bytes(int64(len(dst))); err != nil {
			b.FailBatch(err)
			return "", err
		}
		return b.Arena.Seal(dst), nil
	})
}

var errReplacement = fault.New("INVALID_REGEXP_REPLACE",
	`in a replacement, $ must start a group of the pattern, as $1 or ${name}, and \ must have a character to escape`)

// expand appends a replacement, with the groups of the current match in place of $1 and ${name}.
func (m *matcher) expand(dst []byte, replacement string) ([]byte, error) {
	for rest := replacement; rest != "" && len(dst) <= limit.MaxBytes; {
		c := rest[0]
		switch rest = rest[1:]; {
		case c != '\\' && c != '$':
			dst = append(dst, c)
		case rest == "":
			return nil, errReplacement
		case c == '\\':
			dst, rest = append(dst, rest[0]), rest[1:]
		default:
			var group int
			if group, rest = m.cutGroup(rest); group < 0 {
				return nil, errReplacement
			}
			dst = append(dst, m.group(group)...)
		}
	}
	return dst, nil
}

// cutGroup reads a name in braces, or the longest run of digits that is a group's number. It gives -1 for neither.
func (m *matcher) cutGroup(s string) (group int, rest string) {
	if inner, ok := strings.CutPrefix(s, "{"); ok {
		name, rest, closed := strings.Cut(inner, "}")
		return lo.Ternary(closed && name != "", slices.Index(m.names, name), -1), rest
	}
	for group = -1; s != "" && s[0]-'0' <= 9; s = s[1:] {
		longer := max(group, 0)*10 + int(s[0]-'0')
		if longer >= len(m.names) {
			break
		}
		group = longer
	}
	return group, s
}
