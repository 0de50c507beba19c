package codec

import (
	"github.com/weft/weft/internal/base/numtext"
	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A RowAppender writes one row of a vector.
type RowAppender func(dst []byte, row int) []byte

// Rows returns [JSONEncoder.AppendValue] for one vector in the batch form, with what depends
// only on its type done once.
func (e *JSONEncoder) Rows(v *vec.Vector) RowAppender {
	write := e.commonRows(v)
	switch {
	case write == nil:
		return func(dst []byte, row int) []byte { return e.AppendValue(dst, v, row) }
	case !v.HasNulls():
		return write
	}
	return func(dst []byte, row int) []byte {
		if v.Nulls[row] {
			return append(dst, "null"...)
		}
		return write(dst, row)
	}
}

// commonRows is for rows that are not NULL. It returns nil for all but the commonest types.
func (e *JSONEncoder) commonRows(v *vec.Vector) RowAppender {
	switch kind := v.Type.Kind(); {
	case v.Type.Name() != "" || v.Encoding() != vec.Flat:
	case kind == types.KindString:
		values := vec.Values[string](v)
		return func(dst []byte, row int) []byte { return e.appendString(dst, values[row]) }
	case kind == types.KindInt:
		return integerRows(vec.Values[int32](v))
	case kind == types.KindBigInt:
		return integerRows(vec.Values[int64](v))
	case kind == types.KindArray:
		return e.arrayRows(v)
	case kind == types.KindStruct:
		return e.structRows(v)
	}
	return nil
}

func integerRows[T int32 | int64](values []T) RowAppender {
	return func(dst []byte, row int) []byte { return numtext.AppendInt(dst, values[row]) }
}

func (e *JSONEncoder) arrayRows(v *vec.Vector) RowAppender {
	offsets, element := v.Offsets(), e.Rows(v.Child(0))
	return func(dst []byte, row int) []byte {
		dst = append(dst, '[')
		for i := offsets[row]; i < offsets[row+1]; i++ {
			dst = e.Arena.Writing(append(element(dst, int(i)), ','))
		}
		return jsontext.CloseWith(dst, ']')
	}
}

func (e *JSONEncoder) structRows(v *vec.Vector) RowAppender {
	type member struct {
		key     []byte // with its colon
		value   RowAppender
		omitted []bool
	}
	members := make([]member, v.Type.NumFields())
	for i, field := range v.Children() {
		members[i] = member{key: append(jsontext.AppendString(nil, v.Type.Field(i).Name), ':'), value: e.Rows(field)}
		if e.OmitNulls {
			members[i].omitted = field.Nulls
		}
	}
	return func(dst []byte, row int) []byte {
		dst = append(dst, '{')
		for i := range members {
			if m := &members[i]; !marked(m.omitted, row) {
				dst = append(m.value(append(dst, m.key...), row), ',')
			}
		}
		return jsontext.CloseWith(dst, '}')
	}
}
