package csv

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/codec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/numtext"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/vec"
	"github.com/weft/weft/types"
)

// A writer turns values into fields.
type writer struct {
	separator      byte
	special        [256]bool // the bytes that put a field in quotes
	escapeFormulas bool
	printout       *codec.Printout
}

func newSink(out io.Writer, schema types.Schema, o *format.Options) (plan.Sink, error) {
	w := &writer{separator: cmp.Or(o.Separator, ','), escapeFormulas: o.EscapeFormulas, printout: o.Printout}
	special := "\"\r\n" + string(rune(w.separator))
	if len(schema) == 1 { // lest a reader take any of them for the separator
		special += separators
	}
	for _, c := range []byte(special) {
		w.special[c] = true
	}
	var header []byte
	if o.Header == nil || *o.Header {
		for _, f := range schema {
			header = append(w.appendText(header, f.Name), w.separator)
		}
		if len(header) > 0 {
			header[len(header)-1] = '\n'
		}
	}
	return format.NewTextSink(out, header, o, w.appendRows)
}

func (w *writer) appendRows(dst []byte, b *vec.Batch) (_ []byte, err error) {
	appenders := make([]func([]byte, int) []byte, b.Width())
	columns := b.Cols()
	for i, v := range columns {
		appenders[i] = w.appender(vec.Flatten(b.Arena(), v), &err)
	}
	for row := range b.Len {
		for i, appendField := range appenders {
			if !columns[i].IsNull(row) {
				dst = appendField(dst, row)
			}
			dst = append(dst, w.separator)
		}
		if len(appenders) > 0 {
			dst[len(dst)-1] = '\n'
		}
	}
	return dst, err
}

// appender chooses, once for a batch, how a column's values are written. It leaves the
// first failure of user code in failure.
func (w *writer) appender(v *vec.Vector, failure *error) func(dst []byte, row int) []byte {
	switch v.Type {
	case types.StringType:
		values := vec.Values[string](v)
		return func(dst []byte, row int) []byte { return w.appendText(dst, values[row]) }
	case types.BigIntType:
		values := vec.Values[int64](v)
		return func(dst []byte, row int) []byte { return strconv.AppendInt(dst, values[row], 10) }
	case types.DoubleType:
		values := vec.Values[float64](v)
		return func(dst []byte, row int) []byte { return numtext.AppendDouble(dst, values[row]) }
	}
	if v.Type.Kind().IsNumber() && v.Type.Name() == "" {
		return func(dst []byte, row int) []byte { return codec.AppendText(dst, v, row) }
	}
	var text []byte
	return func(dst []byte, row int) []byte {
		if *failure == nil {
			text, *failure = w.printout.Append(text[:0], v, row)
		}
		return w.appendText(dst, vec.StringOf(text))
	}
}

// appendText quotes whatever would not read back as it is: empty and padded text too.
func (w *writer) appendText(dst []byte, text string) []byte {
	if w.escapeFormulas && text != "" && strings.IndexByte("=+-@\t\r", text[0]) >= 0 {
		text = "'" + text
	}
	if text != "" && text[0] > ' ' && text[len(text)-1] > ' ' && !slices.ContainsFunc(vec.BytesOf(text), w.isSpecial) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for {
		i := strings.IndexByte(text, '"')
		if i < 0 {
			return append(append(dst, text...), '"')
		}
		dst, text = append(append(dst, text[:i+1]...), '"'), text[i+1:]
	}
}

func (w *writer) isSpecial(c byte) bool { return w.special[c] }
