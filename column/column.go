// Package column turns Go slices into columns, and columns back into slices.
//
//	ages := column.Of("age", []int{36, 41})
//	values, err := column.Values[int](ages)
//
// A column is immutable. [types.FromGo] lists the Go types that it can hold.
package column

import (
	"fmt"
	"reflect"

	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A Column is a named run of values of one type.
type Column opaque

type opaque = codec.Handle

func (c *Column) data() codec.Column { return codec.Unwrap((*codec.Handle)(c)) }

// Of returns a column with a copy of values. A nil pointer, slice or map and an
// invalid sql.Null are NULL. If the values can't be stored, [Column.Err] says why,
// and so does every query that uses the column.
func Of[T any](name string, values []T) *Column {
	v, err := codec.Encode(values)
	if err != nil {
		return (*Column)(codec.Wrap(codec.Column{Field: types.Field{Name: name}, Err: fmt.Errorf("column %s: %w", name, err)}))
	}
	field := types.Field{Name: name, Type: v.Type, Nullable: codec.HoldsNull(reflect.TypeFor[T]())}
	return (*Column)(codec.Wrap(codec.Column{Field: field, Parts: []*vec.Vector{v}}))
}

// Values returns a copy of c's values. Use a pointer or sql.Null for T if there may be
// NULLs. Any integer type that holds the values will do, and any gives each value the
// Go type that goes with the column's.
//
// A column can also be read as these types, here and by package frame:
//
//	an integer, a decimal of scale 0  any Go integer; a value that doesn't fit is an error
//	any number                        float32, float64, rounded to the nearest
//	an integer, any decimal           types.Decimal, with the column's scale
//	date, timestamp_ntz               time.Time in UTC
//	time                              time.Duration since midnight
//	year-month interval               int32 months
//	uuid                              any [16]byte; its text as string or []byte
//	variant                           its JSON as string or []byte; any, as by encoding/json
//	string, binary                    string, []byte
//	string                            a type with UnmarshalText; map[string]any, from JSON
//	what a driver could give          a type with Scan
//	a type's underlying type          that type, such as an enum from its integer
//	a user-defined type               its stored form, and the reverse
func Values[T any](c *Column) ([]T, error) {
	data := c.data()
	if data.Err != nil {
		return nil, data.Err
	}
	values, err := codec.Decode[T](data.Field.Type, data.Parts...)
	if err != nil {
		return nil, fmt.Errorf("column %s: %w", data.Field.Name, err)
	}
	return values, nil
}

// Err returns the reason that the column could not be made, if any.
func (c *Column) Err() error { return c.data().Err }

// Name returns the column's name.
func (c *Column) Name() string { return c.data().Field.Name }

// Type returns the type of the values.
func (c *Column) Type() types.Type { return vec.Declared(c.data().Field.Type) }

// Len returns the number of rows.
func (c *Column) Len() int { return (*codec.Handle)(c).Len() }

// IsNull reports whether a row is NULL. It panics if there is no such row.
func (c *Column) IsNull(row int) bool {
	v, row := (*codec.Handle)(c).Locate(row)
	return v.IsNull(row)
}

// Text returns a row as CAST(value AS STRING) gives it; ok is false for NULL. It panics
// if there is no such row.
func (c *Column) Text(row int) (text string, ok bool) {
	v, row := (*codec.Handle)(c).Locate(row)
	if v.IsNull(row) {
		return "", false
	}
	written, _ := codec.Unwrap((*codec.Handle)(c)).Printout.Append(nil, v, row) // a failure leaves the stored form
	return string(written), true
}
