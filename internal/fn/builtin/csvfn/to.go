package csvfn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/jsonfn"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

type writer struct {
	dialect
	jsonfn.Times
	quotesAll, escapesQuotes bool
	arena                    *vec.Arena // of the batch in hand
}

func chooseTo(args []function.Arg) (op scalar.Op, err error) {
	t := args[0].Type
	if t.Kind() != types.KindStruct || hasVariant(t) {
		return scalar.NoMatch()
	}
	d, o, err := dialectOf(args[1:], true)
	if err != nil {
		return op, err
	}
	w := writer{dialect: d, quotesAll: o.Flag("quoteAll", false), escapesQuotes: o.Flag("escapeQuotes", true)}
	w.Times, err = o.TimesToWrite()
	return scalar.New(w.run, str, t).WritesOut("to_csv"), err
}

func hasVariant(t types.Type) bool {
	return t.Kind() == types.KindVariant || slices.ContainsFunc(vec.ChildTypes(t), hasVariant)
}

func (w writer) run(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	w.Zone, w.arena = cmp.Or(w.Zone, c.Zone), c.Arena
	var text []byte
	return scalar.Composed(c, str, func(dst []byte, row int) ([]byte, error) {
		for i, field := range args[0].Children() {
			if i > 0 {
				dst = append(dst, w.separator...)
			}
			if field.IsNull(row) {
				dst = w.appendField(dst, w.null, false)
				continue
			}
			var value string
			if field.Type.Kind() == types.KindString {
				texts, at := field.Resolve(row)
				value = vec.At[string](texts, at)
			} else {
				text = w.appendValue(text[:0], field, row)
				value = vec.StringOf(text)
			}
			isComment := i == 0 && starts(value, w.comment)
			for w.trimsStart && value != "" && value[0] <= ' ' {
				value = value[1:]
			}
			if value == "" && w.empty == `""` {
				dst = append(dst, w.empty...)
			} else {
				dst = w.arena.Writing(w.appendField(dst, cmp.Or(value, w.empty), isComment))
			}
		}
		return dst, nil
	})
}

// appendField quotes a text if it must, or if it would be read as a comment.
func (w *writer) appendField(dst []byte, text string, isComment bool) []byte {
	quoted := w.quote != "" && (isComment || starts(text, w.quote) || w.needsQuotes(text))
	text = w.trimEnd(text)
	if !quoted {
		return append(dst, text...)
	}
	escapes := w.escapesIn(text)
	w.arena.Expect(len(dst) + len(text) + escapes)
	dst = append(dst, w.quote...)
	if escapes == 0 {
		return append(append(dst, text...), w.quote...)
	}
	return append(w.arena.AppendInStints(dst, text, w.appendEscaped), w.quote...)
}

// needsQuotes reports whether a field does that has a text anywhere in it.
func (w *writer) needsQuotes(text string) bool {
	return w.quotesAll || w.escapesQuotes && strings.Contains(text, w.quote) ||
		strings.Contains(text, w.separator) || strings.IndexByte(text, '\n') >= 0 || strings.IndexByte(text, '\r') >= 0
}

// escapesIn returns the bytes that a text gains within quotes.
func (w *writer) escapesIn(text string) int {
	n := strings.Count(text, w.quote)
	if w.escape != "" && w.escape != w.quote {
		n += strings.Count(text, w.escape)
	}
	return n * len(w.escape)
}

func (w *writer) appendEscaped(dst []byte, text string) []byte {
	for i := range len(text) {
		if starts(text[i:], w.quote) || starts(text[i:], w.escape) {
			dst = append(dst, w.escape...)
		}
		dst = append(dst, text[i])
	}
	return dst
}

// writing is [vec.Arena.Writing] for the text of a nested value, which has yet to become a field.
func (w *writer) writing(text []byte, work int) []byte {
	w.arena.Spend(work)
	return w.arena.WritingEscaped(text, func(text string) int {
		if w.quote == "" || !w.needsQuotes(text) {
			return 0
		}
		return w.escapesIn(text)
	})
}

func (w *writer) appendValue(dst []byte, v *vec.Vector, row int) []byte {
	v, row = v.Resolve(row)
	switch kind := v.Type.Kind(); {
	case kind == types.KindString:
		for rest := vec.At[string](v, row); rest != ""; {
			var piece string
			piece, rest = vec.CutStint(rest)
			dst = w.writing(append(dst, piece...), len(piece))
		}
		return dst
	case v.Type.Name() != "":
		return codec.AppendText(dst, v, row)
	case kind.IsNested():
		return w.appendNested(dst, v, row)
	case kind == types.KindBinary:
		return w.appendBinary(dst, vec.At[string](v, row))
	case kind == types.KindDate && w.Patterns[kind] != nil:
		return w.Patterns[kind].Append(dst, v.IntAt(row)*calendar.MicrosPerDay, 0, calendar.UTC)
	case kind == types.KindTimestamp || kind == types.KindTimestampNTZ:
		micros, nanos := v.TimeAt(row)
		return w.Patterns[kind].Append(dst, micros, nanos, lo.Ternary(kind == types.KindTimestamp, w.Zone, calendar.UTC))
	}
	return codec.AppendScalar(dst, v, row)
}

func (w *writer) appendBinary(dst []byte, value string) []byte {
	w.arena.Expect(len(dst) + len("FF ")*len(value))
	dst = append(dst, '[')
	for ; len(value) > vec.Stint; value = value[vec.Stint:] {
		dst = w.writing(fmt.Appendf(dst, "% X ", value[:vec.Stint]), vec.Stint)
	}
	return fmt.Appendf(dst, "% X]", value)
}

// appendNested writes as a cast to a string does, but with the options' text for NULL.
func (w *writer) appendNested(dst []byte, v *vec.Vector, row int) []byte {
	const entryWork = 16
	from, to, brackets := row, row+1, lo.Ternary(v.Type.Kind() == types.KindArray, "[]", "{}")
	if v.Layout() == vec.List {
		from, to = int(v.Offsets()[row]), int(v.Offsets()[row+1])
	}
	dst = append(dst, brackets[0])
	for i := from; i < to; i++ {
		dst = w.writing(dst, entryWork)
		for j, child := range v.Children() {
			isNull := child.IsNull(i)
			if i > from || j > 0 {
				dst = append(dst, lo.Ternary(j > 0 && v.Layout() == vec.List, " ->", ",")...)
				if !isNull || w.null != "" {
					dst = append(dst, ' ')
				}
			}
			if isNull {
				dst = append(dst, w.null...)
			} else {
				dst = w.appendValue(dst, child, i)
			}
		}
	}
	return append(dst, brackets[1])
}
