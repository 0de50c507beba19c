package parquet

import (
	"math"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A reading is how a leaf's physical values become ours.
type reading struct {
	convert converter
	order   order
}

// An order says which of a chunk's bounds hold for the converted values.
type order uint8

const (
	unordered   order = iota // none
	typeOrder                // those in the order of the logical type
	signedOrder              // those of old writers too, which compared everything as signed
	floatOrder               // as typeOrder, but they leave out NaN
)

var (
	millis = spec.TimeUnit{Value: &spec.MilliSeconds{}}
	micros = spec.TimeUnit{Value: &spec.MicroSeconds{}}
	nanos  = spec.TimeUnit{Value: &spec.NanoSeconds{}}
)

var dayToSecond = types.IntervalType(types.Day, types.Second)

// legacyTypes gives the meaning of the annotations that came before logical types.
var legacyTypes = map[deprecated.ConvertedType]spec.LogicalTypeValue{
	deprecated.UTF8: &spec.StringType{}, deprecated.Enum: &spec.EnumType{}, deprecated.Json: &spec.JsonType{},
	deprecated.Date:            &spec.DateType{},
	deprecated.TimeMillis:      &spec.TimeType{Unit: millis},
	deprecated.TimeMicros:      &spec.TimeType{Unit: micros},
	deprecated.TimestampMillis: &spec.TimestampType{IsAdjustedToUTC: true, Unit: millis},
	deprecated.TimestampMicros: &spec.TimestampType{IsAdjustedToUTC: true, Unit: micros},
	deprecated.Int8:            &spec.IntType{BitWidth: 8, IsSigned: true},
	deprecated.Int16:           &spec.IntType{BitWidth: 16, IsSigned: true},
	deprecated.Uint8:           &spec.IntType{BitWidth: 8},
	deprecated.Uint16:          &spec.IntType{BitWidth: 16},
	deprecated.Uint32:          &spec.IntType{BitWidth: 32},
	deprecated.Uint64:          &spec.IntType{BitWidth: 64},
}

func logicalType(e *spec.SchemaElement) spec.LogicalTypeValue {
	switch {
	case e.LogicalType.Value != nil || !e.ConvertedType.Valid:
		return e.LogicalType.Value
	case e.ConvertedType.V == deprecated.Decimal:
		return &spec.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	}
	return legacyTypes[e.ConvertedType.V]
}

// readingOf maps a leaf's type. An annotation that is unknown, or that doesn't suit
// the physical type, is ignored.
func readingOf(e *spec.SchemaElement) (types.Type, reading) {
	physical := e.Type.V
	isBytes := physical == spec.ByteArray || physical == spec.FixedLenByteArray
	isFixed := func(width int32) bool { return physical == spec.FixedLenByteArray && e.TypeLength.V == width }
	switch logical := logicalType(e).(type) {
	case *spec.NullType:
		return types.VoidType, reading{toVoid, unordered}
	case *spec.StringType, *spec.EnumType, *spec.JsonType:
		if isBytes {
			return types.StringType, reading{toStrings, typeOrder}
		}
	case *spec.UUIDType:
		if isFixed(16) {
			return types.UUIDType, reading{fromUUID, typeOrder}
		}
	case *spec.Float16Type:
		if isFixed(2) {
			return types.FloatType, reading{fromFloat16, floatOrder}
		}
	case *spec.DateType:
		if physical == spec.Int32 {
			return types.DateType, reading{same[int32], signedOrder}
		}
	case *spec.TimestampType:
		if physical == spec.Int64 && logical.Unit.Value != nil {
			if logical.IsAdjustedToUTC {
				return timeReading(types.TimestampType, unitOf(e))
			}
			return timeReading(types.TimestampNTZType, unitOf(e))
		}
	case *spec.TimeType:
		if (physical == spec.Int32 || physical == spec.Int64) && logical.Unit.Value != nil {
			return timeOfDayReading(unitOf(e))
		}
	case *spec.IntType:
		if t, r, ok := integerReading(physical, logical); ok {
			return t, r
		}
	case *spec.DecimalType:
		if logical.Precision > 0 && logical.Scale >= 0 && logical.Scale <= logical.Precision {
			precision, scale := int(logical.Precision), int(logical.Scale)
			switch {
			case precision > types.MaxPrecision && precision <= maxWidePrecision && isBytes:
				return types.StringType, reading{fromWideDecimal(scale), unordered}
			case precision > types.MaxPrecision:
			case isBytes:
				return types.DecimalType(precision, scale), reading{fromDecimalBytes, typeOrder}
			case physical == spec.Int32 || physical == spec.Int64:
				return types.DecimalType(precision, scale), reading{fromDecimalInts, signedOrder}
			}
		}
	}
	if isFixed(12) && e.ConvertedType.Valid && e.ConvertedType.V == deprecated.Interval {
		return vec.InUnit(dayToSecond, vec.Millis), reading{fromInterval, unordered}
	}
	return physicalReading(physical, e.LogicalType.Value == nil)
}

func physicalReading(physical spec.Type, isBare bool) (types.Type, reading) {
	switch physical {
	case spec.Boolean:
		return types.BooleanType, reading{same[bool], signedOrder}
	case spec.Int32:
		return types.IntType, reading{same[int32], signedOrder}
	case spec.Int64:
		return types.BigIntType, reading{same[int64], signedOrder}
	case spec.Int96:
		return types.TimestampNTZType, reading{fromInt96, unordered}
	case spec.Float:
		return types.FloatType, reading{same[float32], floatOrder}
	case spec.Double:
		return types.DoubleType, reading{same[float64], floatOrder}
	}
	if isBare {
		return types.BinaryType, reading{toStrings, typeOrder}
	}
	return types.BinaryType, reading{toStrings, unordered}
}

// unitOf returns the unit of a leaf's times, or 0.
func unitOf(e *spec.SchemaElement) time.Duration {
	var unit spec.TimeUnit
	switch logical := logicalType(e).(type) {
	case *spec.TimestampType:
		unit = logical.Unit
	case *spec.TimeType:
		unit = logical.Unit
	}
	switch {
	case e.Type.V == spec.Int96:
		return time.Nanosecond
	case unit.Value == nil:
		return 0
	}
	return unit.Value.Duration()
}

func timeReading(t types.Type, unit time.Duration) (types.Type, reading) {
	switch unit {
	case time.Nanosecond:
		return vec.InUnit(t, vec.Nanos), reading{toInt128, signedOrder}
	case time.Microsecond:
		return vec.InMicros(t), reading{fromMicros, signedOrder}
	}
	tick := unit.Microseconds()
	return vec.InMicros(t), reading{scaled(tick, math.MinInt64/tick, math.MaxInt64/tick), signedOrder}
}

// integerReading widens unsigned integers, as Go's are widened.
func integerReading(physical spec.Type, logical *spec.IntType) (types.Type, reading, bool) {
	switch bits, signed := logical.BitWidth, logical.IsSigned; {
	case physical == spec.Int64 && !signed:
		return types.DecimalType(20, 0), reading{fromUint64, typeOrder}, true
	case physical != spec.Int32:
	case bits == 8 && signed:
		return types.TinyIntType, reading{resize[int32, int8], signedOrder}, true
	case bits == 16 && signed:
		return types.SmallIntType, reading{resize[int32, int16], signedOrder}, true
	case bits == 8:
		return types.SmallIntType, reading{resize[int32, int16], typeOrder}, true
	case bits == 16:
		return types.IntType, reading{same[int32], typeOrder}, true
	case !signed:
		return types.BigIntType, reading{resize[uint32, int64], typeOrder}, true
	}
	return types.Type{}, reading{}, false
}
