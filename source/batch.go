package source

import (
	"reflect"

	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A Batch is some rows on their way to a sink, or from [Each]. It is valid only during the call that it is given to.
type Batch opaqueBatch

type opaqueBatch = vec.BatchHandle

func (b Batch) rows() *vec.Batch { return vec.BatchHandle(b).Batch() }

// Len returns the number of rows.
func (b Batch) Len() int { return b.rows().Len }

// Size returns about the bytes that a copy of b would take.
func (b Batch) Size() (bytes int64) {
	for _, column := range b.rows().Cols() {
		bytes += column.CopySize()
	}
	return bytes
}

// Nulls marks the rows in which a column is NULL, and may be nil if there are none. It is only to be read.
func (b Batch) Nulls(column int) []bool { return b.rows().Col(column).Nulls }

// Take returns some rows of b, and copies no values. It is valid as long as b is, and rows
// must not change meanwhile.
func (b Batch) Take(rows []int32) Batch { return Batch(b.rows().Take(rows).Handle()) }

// Value returns a lasting copy of one value, or none if that is NULL.
func (b Batch) Value(column, row int) Value {
	v := b.rows().Col(column)
	if v.IsNull(row) {
		return Value{}
	}
	one := vec.NewBuilder(v.Type)
	one.Append(b.rows().Arena(), vec.Slice(b.rows().Arena(), v, row, row+1))
	return Value(vec.Flatten(nil, one.Vector()).Handle())
}

// AppendKey appends bytes that stand for one value, or for NULL, as the key of a map. Two values
// of one type get the same only if they are the same bit for bit. They are not for storing.
func (b Batch) AppendKey(dst []byte, column, row int) []byte {
	return vec.AppendIdentity(dst, b.rows().Col(column), row)
}

// Values returns a column of b as any Go type that column.Values could read it as. Nulls
// marks the rows that are NULL, and may be nil if none is; their values are arbitrary, unless
// T can hold NULL. Numbers and strings of the column's own type are not copied.
//
// Both slices are only to be read, and only while b is valid. The strings in them last.
func Values[T any](b Batch, column int) (values []T, nulls []bool, err error) {
	v, g := b.rows().Col(column), reflect.TypeFor[T]()
	decoder, err := codec.NewDecoder(g, v.Type)
	if err != nil {
		return nil, nil, err
	}
	skip := v.Nulls
	if codec.HoldsNull(g) {
		skip = nil
	}
	view, err := decoder.View(b.rows().Arena(), v, skip)
	if err != nil {
		return nil, nil, err
	}
	return codec.As[T](view), v.Nulls, nil
}

// Structs returns a copy of b's rows, whose schema is given, as frame.ToStructs would.
func Structs[T any](b Batch, schema types.Schema) ([]T, error) {
	decoder, err := codec.NewRowDecoder[T](schema)
	if err != nil {
		return nil, err
	}
	return decoder.Append(nil, b.rows())
}
