package csv

import (
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/infer"
	"github.com/weft/weft/internal/format/json"
	"github.com/weft/weft/types"
)

// A user-defined type is written so that it reads back: as its own text if it has one that
// does, and otherwise as it is stored, with JSON for a nested form.

// asWritten returns the values that stand for v's in a file.
func (w *writer) asWritten(a *vec.Arena, v *vec.Vector) (*vec.Vector, error) {
	switch {
	case v.Type.Name() == "" || codec.PrinterOf(v.Type) != nil:
		return w.printout.Prepare(a, v)
	case codec.HasOwnText(v.Type):
		return codec.ToText(v.Type).Convert(a, v, nil)
	case !v.Type.Kind().IsNested():
		return vec.Retype(a, v, v.Type.Stored()), nil
	}
	const room = 64
	encoder, texts := codec.JSONEncoder{ForFile: true}, vec.Alloc[string](a, v.Len)
	for row := range texts {
		texts[row] = a.Seal(encoder.AppendValue(a.Text(room), v, row))
	}
	return vec.Of(a, types.StringType, texts, v.Nulls), nil
}

// An ownParser appends one row, and reports whether that is the value of the text.
type ownParser func(b *vec.Builder, text string) bool

// ownParserOf returns nil for a type that is read as it is stored.
func ownParserOf(t types.Type) ownParser {
	parse := codec.TextParser(t)
	if parse == nil && (t.Kind() == types.KindVariant || t.Kind().IsNested()) {
		return json.ValueReader(t)
	}
	if parse == nil {
		return nil
	}
	return func(b *vec.Builder, text string) bool {
		if parse(b, text) == nil {
			return true
		}
		b.AppendNull()
		return false
	}
}

func (d *decoder) decodeOwn(t *target) *vec.Vector {
	asText := target{Parser: infer.Parser{Type: types.StringType, Rules: t.Rules}, column: t.column}
	texts, b := d.decode(&asText), vec.NewBuilder(t.Type)
	for row := range texts.Len {
		if texts.IsNull(row) {
			b.AppendNull()
		} else if text := vec.At[string](texts, row); !t.own(b, text) {
			d.noteMisfit(t, row, text)
		}
	}
	return b.Vector()
}
