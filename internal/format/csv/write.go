package csv

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/numtext"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/infer"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A writer turns values into fields.
type writer struct {
	separator      byte
	specials       string     // the bytes that put a field in quotes
	special        [256]uint8 // 1 for those
	suspect        [256]bool  // the bytes that may do so, or start a formula, if they come first
	bareTimes      bool       // dates and times never need quotes
	escapeFormulas bool
	marksStrings   bool // that could pass for other values, by quoting them
	zone           calendar.Zone
	printout       *codec.Printout
	scratch        sync.Pool   // of *[]byte
	hasValues      atomic.Bool // some row of a stream is not all NULLs
}

func newSink(out io.Writer, schema types.Schema, o *format.Options) (source.Sink, error) {
	w := &writer{separator: cmp.Or(o.Separator, ','), escapeFormulas: o.EscapeFormulas, zone: o.Zone, printout: o.Printout}
	w.marksStrings = o.Writer == nil // a file is read again, and a stream mostly shown
	w.scratch.New = func() any { return new([]byte) }
	special := "\"\r\n" + string(rune(w.separator))
	if len(schema) == 1 { // lest a reader take any of them for the separator
		special += separators
	}
	for _, c := range []byte(special) {
		w.special[c] = 1
	}
	w.specials = special
	for c := range w.suspect {
		w.suspect[c] = c <= ' ' || c == '#' || c == '\\' || o.EscapeFormulas && strings.IndexByte(formulaStarts, byte(c)) >= 0
	}
	w.bareTimes = !o.EscapeFormulas && !strings.ContainsAny(special, "0123456789+-:. ")
	var layout format.Layout
	if (o.Header == nil || *o.Header) && len(schema) > 0 {
		layout.Header = w.header(schema)
	}
	switch {
	case len(schema) < 2:
	case o.Writer == nil:
		layout.LeavesOpen = w.mayEndTable
	default: // scripts expect whole lines, so a stream leaves one open only where a reader would drop rows
		layout.LeavesOpen, layout.Closes = w.endsInNulls, func() bool { return !w.hasValues.Load() }
	}
	return format.NewTextSink(out, schema, layout, o, w.appendRows)
}

// appendRows writes a column at a time, each in a loop of its own type, and then weaves the fields into rows.
func (w *writer) appendRows(dst []byte, b *vec.Batch) ([]byte, error) {
	a, scratch := b.Arena(), w.scratch.Get().(*[]byte)
	defer w.scratch.Put(scratch)
	defer a.Release(a.Open())
	// Columns that lay a power of two apart would compete for the same lines of the cache.
	stride := b.Len + 9
	text, bounds := (*scratch)[:0], vec.Scratch[int](a, b.Width()*stride)
	for i := range b.Width() {
		v, err := w.asWritten(a, b.Col(i))
		if err != nil {
			return dst, err
		}
		bounds[i*stride] = len(text)
		text, err = w.appendColumn(a, text, vec.Flatten(a, v), bounds[i*stride+1:][:b.Len])
		if err != nil {
			return dst, err
		}
	}
	*scratch = slices.Grow(text, shortField)
	if b.Width() == 0 {
		return dst, nil
	}
	return weave(dst, *scratch, bounds, stride, b.Len, w.separator), nil
}

// A field below shortField bytes is copied as that many, which takes no call.
const shortField = 32

// weave makes rows of the fields in text, which has room for a short one past its end. Each
// column has stride bounds: where it starts, and then where each of its fields ends.
func weave(dst, text []byte, bounds []int, stride, rows int, separator byte) []byte {
	at := len(dst)
	dst = slices.Grow(dst, len(text)+len(bounds)+shortField)
	dst, text = dst[:cap(dst):cap(dst)], text[:cap(text):cap(text)]
	for row := range rows {
		for i := uint(row) + 1; i < uint(len(bounds)); i += uint(stride) {
			from := bounds[i-1]
			length := bounds[i] - from
			if uint(length) < shortField {
				in, out := (*[shortField]byte)(text[from:from+shortField]), (*[shortField]byte)(dst[at:at+shortField])
				first, second := [16]byte(in[:16]), [16]byte(in[16:])
				*(*[16]byte)(out[:16]), *(*[16]byte)(out[16:]) = first, second
				out[length] = separator
			} else {
				copy(dst[at:], text[from:from+length])
				dst[at+length] = separator
			}
			at += length + 1
		}
		dst[at-1] = '\n'
	}
	return dst[:at]
}

// appendColumn writes the fields of a flat vector end to end, and notes where each ends.
func (w *writer) appendColumn(a *vec.Arena, dst []byte, v *vec.Vector, ends []int) (_ []byte, failure error) {
	switch v.Type {
	case types.StringType:
		if w.marksStrings && passForValues(v) {
			return appendEach(dst, v, ends, func(dst []byte, text string) []byte { return appendQuoted(dst, w.disarm(text)) }), nil
		}
		return w.appendStrings(a, dst, v, ends), nil
	case types.IntType:
		return numtext.AppendInts(dst, vec.Values[int32](v), v.Nulls, ends), nil
	case types.BigIntType:
		return numtext.AppendInts(dst, vec.Values[int64](v), v.Nulls, ends), nil
	case types.DoubleType:
		return appendEach(dst, v, ends, appendDouble), nil
	case types.FloatType:
		return appendEach(dst, v, ends, appendFloat), nil
	case vec.MicroTimestamp:
		return appendEach(dst, v, ends, func(dst []byte, micros int64) []byte { return w.appendInstant(dst, micros, 0) }), nil
	}
	if v.Type.Kind() == types.KindTimestamp && v.Type.Name() == "" {
		return appendEach(dst, v, ends, func(dst []byte, n decimal.Int128) []byte {
			micros, nanos := calendar.SplitNanos(n)
			return w.appendInstant(dst, micros, nanos)
		}), nil
	}
	switch {
	case v.Type == types.DateType && w.bareTimes:
		return appendEach(dst, v, ends, calendar.AppendDate), nil
	case v.Type == vec.MicroTimestampNTZ && w.bareTimes:
		return appendEach(dst, v, ends, calendar.AppendTimestamp), nil
	case v.Type.Kind() == types.KindDecimal && v.Layout() == vec.Int64 && v.Type.Name() == "":
		scale := v.Type.Scale()
		return appendEach(dst, v, ends, func(dst []byte, n int64) []byte { return decimal.Append(dst, decimal.FromInt64(n), scale) }), nil
	}
	var text []byte
	isNumber := v.Type.Kind().IsNumber() && v.Type.Name() == ""
	for row := 0; row < v.Len && failure == nil; row++ {
		switch {
		case v.IsNull(row):
		case isNumber:
			dst = codec.AppendText(dst, v, row)
		default:
			text, failure = w.printout.AppendIn(w.zone, nil, text[:0], v, row)
			if v.Type.Kind() == types.KindBinary && string(text) == vec.At[string](v, row) {
				text = infer.AppendEscaped(text[:0], vec.At[string](v, row))
			}
			dst = w.appendText(dst, vec.StringOf(text))
		}
		ends[row] = len(dst)
	}
	return dst, failure
}

func appendEach[T vec.Value](dst []byte, v *vec.Vector, ends []int, appendValue func([]byte, T) []byte) []byte {
	for row, value := range vec.Values[T](v)[:len(ends)] {
		if !v.IsNull(row) {
			dst = appendValue(dst, value)
		}
		ends[row] = len(dst)
	}
	return dst
}

func appendDouble(dst []byte, f float64) []byte { return numtext.AppendShortest(dst, f, 64) }
func appendFloat(dst []byte, f float32) []byte  { return numtext.AppendShortest(dst, float64(f), 32) }

// appendInstant writes the offset, without which other programs take a time to be local.
func (w *writer) appendInstant(dst []byte, micros, nanos int64) []byte {
	start := len(dst)
	dst = calendar.AppendInstant(dst, micros, nanos, w.zone)
	if w.separator == ' ' || w.separator == ':' || w.separator == '+' {
		return append(slices.Insert(dst, start, '"'), '"')
	}
	return dst
}

// endOfCopy, alone on a line, ends the data for PostgreSQL.
const endOfCopy = `\.`

// appendText quotes whatever would not read back as it is: empty and padded text too,
// and what could start a comment.
func (w *writer) appendText(dst []byte, text string) []byte {
	text = w.disarm(text)
	var special uint8
	for i := range len(text) {
		special |= w.special[text[i]]
	}
	if special != 0 || text == "" || text[0] <= ' ' || text[len(text)-1] <= ' ' || text == endOfCopy || text[0] == '#' && strings.Contains(text, " ") {
		return appendQuoted(dst, text)
	}
	return append(dst, text...)
}

const formulaStarts = "=+-@\t\r"

// disarm keeps a spreadsheet from taking text for a formula, if that was asked for.
func (w *writer) disarm(text string) string {
	if w.escapeFormulas && text != "" && strings.IndexByte(formulaStarts, text[0]) >= 0 {
		return "'" + text
	}
	return text
}

func appendQuoted(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for {
		i := strings.IndexByte(text, '"')
		if i < 0 {
			return append(append(dst, text...), '"')
		}
		dst, text = append(append(dst, text[:i+1]...), '"'), text[i+1:]
	}
}
