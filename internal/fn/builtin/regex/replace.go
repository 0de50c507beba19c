package regex

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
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
			skipped += size
			if skipped == len(whole) {
				return whole, nil
			}
		}
		if skipped > 0 {
			m.reset(b.Arena, whole[skipped:])
		}
		// No reference to a group adds more than the whole text, over all the matches.
		if (len(whole)+1)*(len(replacements[row])+1) > limit.MaxBytes {
			if err := (&limit.Tally{Function: tally.Function}).Bytes(int64(skipped + m.replacedSize(replacements[row]))); err != nil {
				b.FailBatch(err)
				return "", err
			}
			if m.err() != nil {
				return "", m.err()
			}
			m.reset(b.Arena, whole[skipped:])
		}
		if !m.next() {
			return whole, nil
		}
		dst, from := append(b.Arena.Text(len(whole)), whole[:skipped]...), 0
		for more := true; more; more = m.next() {
			dst, from = append(dst, m.text[from:m.bounds[0]]...), m.bounds[1]
			if err := m.expand(replacements[row], func(piece string) { dst = append(dst, piece...) }); err != nil {
				return "", err
			}
		}
		dst = append(dst, m.text[from:]...)
		if err := tally.Bytes(int64(len(dst))); err != nil {
			b.FailBatch(err)
			return "", err
		}
		return b.Arena.Seal(dst), nil
	})
}

// replacedSize counts the bytes that replacing would make, until they are past the limit.
func (m *matcher) replacedSize(replacement string) (size int) {
	from := 0
	for size <= limit.MaxBytes && m.next() {
		size, from = size+m.bounds[0]-from, m.bounds[1]
		if m.expand(replacement, func(piece string) { size += len(piece) }) != nil {
			return 0
		}
	}
	return size + len(m.text) - from
}

var errReplacement = fault.New("INVALID_REGEXP_REPLACE",
	`in a replacement, $ must start a group of the pattern, as $1 or ${name}, and \ must have a character to escape`)

// expand gives the pieces of a replacement, with the groups of the current match in place of $1 and ${name}.
func (m *matcher) expand(replacement string, add func(piece string)) error {
	for rest := replacement; rest != ""; {
		at := strings.IndexAny(rest, `\$`)
		if at < 0 {
			add(rest)
			break
		}
		add(rest[:at])
		c := rest[at]
		rest = rest[at+1:]
		switch {
		case rest == "":
			return errReplacement
		case c == '\\':
			add(rest[:1])
			rest = rest[1:]
		default:
			var group int
			group, rest = m.cutGroup(rest)
			if group < 0 {
				return errReplacement
			}
			add(m.group(group))
		}
	}
	return nil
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
