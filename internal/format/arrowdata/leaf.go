package arrowdata

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/uuid"
	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A leaf is some rows of an array that has no children.
type leaf struct {
	span
	arena *vec.Arena
	typ   types.Type
	data  arrow.ArrayData
	nulls []bool
}

func valuesOf[T vec.Fixed](l leaf) []T {
	return vec.Reinterpret[T](l.data.Buffers()[1].Bytes())[l.data.Offset():][l.lo:l.hi]
}

func share[T vec.Fixed](l leaf) (*vec.Vector, error) {
	return vec.Of(l.arena, l.typ, valuesOf[T](l), nil), nil
}

// convert calls f for each row of the array that is not NULL. It reports whether the value fits.
func convert[T vec.Fixed](l leaf, f func(row int) (T, bool)) (*vec.Vector, error) {
	v, out := vec.New[T](l.arena, l.typ, l.len())
	for i := range out {
		if l.nulls == nil || !l.nulls[i] {
			var fits bool
			out[i], fits = f(l.lo + i)
			if !fits {
				return nil, fmt.Errorf("a value of %v is out of the range of %v", l.data.DataType(), l.typ)
			}
		}
	}
	return v, nil
}

func widen[From uint8 | uint16 | uint32, To int16 | int32 | int64](l leaf) (*vec.Vector, error) {
	v, out := vec.NewUnset[To](l.arena, l.typ, l.len())
	for i, value := range valuesOf[From](l) {
		out[i] = To(value)
	}
	return v, nil
}

func decimals(l leaf, at func(row int) (decimal.Int128, bool)) (*vec.Vector, error) {
	checked := func(row int) (decimal.Int128, bool) {
		value, ok := at(row)
		return value, ok && decimal.Fits(value, l.typ.Precision())
	}
	if vec.LayoutOf(l.typ) == vec.Int128 {
		return convert(l, checked)
	}
	return convert(l, func(row int) (int64, bool) {
		value, ok := checked(row)
		return int64(value.Lo), ok
	})
}

func text(l leaf, at func(row int) string) (*vec.Vector, error) {
	v, out := vec.New[string](l.arena, l.typ, l.len())
	size := 0
	for i := range out {
		if l.nulls == nil || !l.nulls[i] {
			out[i] = at(l.lo + i)
			size += len(out[i])
		}
	}
	copied := make([]byte, 0, size)
	for i, s := range out {
		copied = append(copied, s...)
		out[i] = vec.StringOf(copied[len(copied)-len(s):])
	}
	return v, nil
}

func (m *importer) times(l leaf, unit arrow.TimeUnit) (*vec.Vector, error) {
	switch {
	case vec.HasNanos(l.typ):
		return m.remainders.fromNanos(l, unit)
	case unit == arrow.Microsecond:
		return share[int64](l)
	}
	values, factor := valuesOf[int64](l), unit.Multiplier().Microseconds()
	return convert(l, func(row int) (int64, bool) {
		value := values[row-l.lo]
		return value * factor, math.MinInt64/factor <= value && value <= math.MaxInt64/factor
	})
}

func timesOfDay[T arrow.Time32 | arrow.Time64](l leaf, ticks []T) (*vec.Vector, error) {
	tick := int64(l.data.DataType().(arrow.TemporalWithUnit).TimeUnit().Multiplier())
	most := calendar.NanosPerDay / tick
	return convert(l, func(row int) (int64, bool) {
		n := int64(ticks[row])
		return n * tick, 0 <= n && n <= most
	})
}

func daysAndMicros(days int32, micros int64) (int64, bool) {
	return decimal.FromInt64(int64(days)).Mul(decimal.FromInt64(calendar.MicrosPerDay)).Add(decimal.FromInt64(micros)).Int64()
}

// leaf returns a new vector, for the caller to set its NULLs.
func (m *importer) leaf(a *vec.Arena, t types.Type, arr arrow.Array, s span, nulls []bool) (*vec.Vector, error) {
	l := leaf{s, a, t, arr.Data(), nulls}
	switch arr := arr.(type) {
	case *array.Boolean:
		return vec.Of(a, t, fromBits(a, l.data.Buffers()[1].Bytes(), l.data.Offset(), s, 0), nil), nil
	case *array.Int8:
		return share[int8](l)
	case *array.Int16:
		return share[int16](l)
	case *array.Int32, *array.Float32, *array.Date32, *array.MonthInterval:
		return share[int32](l)
	case *array.Int64, *array.Float64:
		return share[int64](l)
	case *array.Uint8:
		return widen[uint8, int16](l)
	case *array.Uint16:
		return widen[uint16, int32](l)
	case *array.Uint32:
		return widen[uint32, int64](l)
	case *array.Uint64:
		return convert(l, func(row int) (decimal.Int128, bool) { return decimal.Int128{Lo: arr.Value(row)}, true })
	case *array.Float16:
		return convert(l, func(row int) (float32, bool) { return kernel.FromFloat16(arr.Value(row).Uint16()), true })
	case *array.Decimal32:
		return decimals(l, func(row int) (decimal.Int128, bool) { return decimal.FromInt64(int64(arr.Value(row))), true })
	case *array.Decimal64:
		return decimals(l, func(row int) (decimal.Int128, bool) { return decimal.FromInt64(int64(arr.Value(row))), true })
	case *array.Decimal128:
		return decimals(l, func(row int) (decimal.Int128, bool) {
			return decimal.Int128{Lo: arr.Value(row).LowBits(), Hi: arr.Value(row).HighBits()}, true
		})
	case *array.Decimal256:
		return decimals(l, func(row int) (decimal.Int128, bool) { return decimal.FromBig(arr.Value(row).BigInt()) })
	case interface{ Value(int) string }:
		return text(l, arr.Value)
	case interface{ Value(int) []byte }:
		if t.Kind() == types.KindUUID {
			return convert(l, func(row int) (decimal.Int128, bool) { return uuid.FromBytes([16]byte(arr.Value(row))), true })
		}
		return text(l, func(row int) string { return vec.StringOf(arr.Value(row)) })
	}
	return m.temporal(l, arr)
}

func (m *importer) temporal(l leaf, arr arrow.Array) (*vec.Vector, error) {
	switch arr := arr.(type) {
	case *array.Date64:
		return convert(l, func(row int) (int32, bool) {
			millis := int64(arr.Value(row))
			days := millis/(calendar.MicrosPerDay/1000) + millis%(calendar.MicrosPerDay/1000)>>63
			return int32(days), int64(int32(days)) == days
		})
	case *array.Time32:
		return timesOfDay(l, arr.Time32Values())
	case *array.Time64:
		return timesOfDay(l, arr.Time64Values())
	case *array.Timestamp, *array.Duration:
		return m.times(l, arr.DataType().(arrow.TemporalWithUnit).TimeUnit())
	case *array.DayTimeInterval:
		return convert(l, func(row int) (int64, bool) {
			return daysAndMicros(arr.Value(row).Days, int64(arr.Value(row).Milliseconds)*1000)
		})
	case *array.MonthDayNanoInterval:
		return convert(l, func(row int) (decimal.Int128, bool) {
			value := arr.Value(row)
			micros, fits := daysAndMicros(value.Days, 0)
			total := calendar.JoinNanos(micros, value.Nanoseconds)
			return total, fits && calendar.FitsNanos(total) && value.Months == 0
		})
	}
	return nil, errors.New("its array is not of its field's type")
}
