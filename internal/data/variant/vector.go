package variant

import (
	"fmt"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// FromJSON makes variants of type t from a vector of their texts.
func FromJSON(a *vec.Arena, t types.Type, texts *vec.Vector, d Dialect) (*vec.Vector, error) {
	return each(a, t, texts, func(dst []byte, row int) ([]byte, error) {
		text := vec.At[string](texts, row)
		dst, err := Parse(a, dst, text, d)
		if err != nil {
			return dst, fmt.Errorf("%q is not a valid variant: %w", fault.Shorten(text, 40), err)
		}
		return dst, nil
	})
}

// ToJSON returns the texts of variants, as strings.
func ToJSON(a *vec.Arena, v *vec.Vector) *vec.Vector {
	texts, _ := each(a, types.StringType, v, func(dst []byte, row int) ([]byte, error) {
		return Of(vec.At[string](v, row)).AppendJSON(dst), nil
	})
	return texts
}

// each returns what f appends for the rows of v that are not NULL.
func each(a *vec.Arena, t types.Type, v *vec.Vector, f func(dst []byte, row int) ([]byte, error)) (*vec.Vector, error) {
	values := vec.Alloc[string](a, v.Len)
	var buffer []byte
	for row := range values {
		if v.IsNull(row) {
			continue
		}
		var err error
		buffer, err = f(buffer[:0], row)
		if err != nil {
			return nil, err
		}
		values[row] = a.String(buffer)
	}
	return vec.Of(a, t, values, v.Nulls), nil
}

// Values is a column of them, in an arena.
type Values struct{ metadatas, data []string }

// NewValues returns so many, all missing.
func NewValues(a *vec.Arena, n int) Values {
	return Values{vec.Alloc[string](a, n), vec.Alloc[string](a, n)}
}

// Len returns how many there are.
func (vs Values) Len() int { return len(vs.data) }

// At returns one.
func (vs Values) At(i int) Value { return Value{metadata(vs.metadatas[i]), vs.data[i]} }

// Set replaces one.
func (vs Values) Set(i int, v Value) { vs.metadatas[i], vs.data[i] = string(v.metadata), v.data }

// Scalars returns some of the values under the widest type of their kind. They are all of one,
// and decimals of one scale. Arrays and objects give their JSON.
func (vs Values) Scalars(a *vec.Arena, rows []int32) *vec.Vector {
	first := vs.At(int(rows[0]))
	switch first.Kind() {
	case Boolean:
		return gather(a, types.BooleanType, vs, rows, Value.bool)
	case Integer:
		return gather(a, types.BigIntType, vs, rows, Value.int)
	case Float:
		return gather(a, types.FloatType, vs, rows, Value.float)
	case Double:
		return gather(a, types.DoubleType, vs, rows, Value.double)
	case String:
		return gather(a, types.StringType, vs, rows, Value.bytes)
	case Binary:
		return gather(a, types.BinaryType, vs, rows, Value.bytes)
	case Date:
		return gather(a, types.DateType, vs, rows, func(v Value) int32 { return int32(v.int()) })
	case Time:
		return gather(a, types.TimeType(calendar.MicroDigits), vs, rows, Value.timeOfDay)
	case Timestamp:
		return gather(a, types.TimestampType, vs, rows, Value.nanos)
	case TimestampNTZ:
		return gather(a, types.TimestampNTZType, vs, rows, Value.nanos)
	case UUID:
		return gather(a, types.UUIDType, vs, rows, Value.uuid)
	case Decimal:
		_, scale := first.Decimal()
		return gather(a, types.DecimalType(decimal.MaxPrecision, scale), vs, rows, func(v Value) decimal.Int128 {
			unscaled, _ := v.Decimal()
			return unscaled
		})
	case Array, Object:
		return gather(a, types.StringType, vs, rows, func(v Value) string { return v.text(a) })
	case Null:
	}
	return vec.AllNull(a, types.VoidType, len(rows))
}

func (v Value) text(a *vec.Arena) string {
	write := func(dst []byte, _ int) ([]byte, error) { return v.AppendJSONIn(a, dst, calendar.Zone{}), nil }
	text, _ := a.Compose(min(2*len(v.data), vec.Stint), 0, write) // that never fails
	return text
}

func (v Value) nanos() decimal.Int128 { return calendar.JoinNanos(v.timestamp()) }

func gather[T vec.Value](a *vec.Arena, t types.Type, vs Values, rows []int32, read func(Value) T) *vec.Vector {
	out, values := vec.NewUnset[T](a, t, len(rows))
	for i, row := range rows {
		values[i] = read(vs.At(int(row)))
	}
	return out
}
