package iceberg

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/weft/weft/connect/internal/lake"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// goValue turns one of the library's values, of a partition or a bound, into what [lake.ValueOf] takes for a type.
func goValue(t types.Type, value any) any {
	switch v := value.(type) {
	case ice.Literal:
		return goValue(t, v.Any())
	case ice.Date:
		return types.Date(v).Time() // which serves a column that has since become a timestamp too
	case ice.Time:
		return types.TimeOfDay(time.Duration(v) * time.Microsecond)
	case ice.Timestamp:
		return time.UnixMicro(int64(v)).UTC()
	case ice.TimestampNano:
		return time.Unix(0, int64(v)).UTC()
	case ice.Decimal:
		return lake.Decimal(new(big.Rat).SetFrac(v.Val.BigInt(), powerOfTen(v.Scale)).FloatString(v.Scale))
	case uuid.UUID:
		return types.UUID(v)
	case []byte:
		if t == types.UUIDType && len(v) == len(types.UUID{}) {
			return types.UUID(v)
		}
	}
	return value
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// decodeBound returns nil for a bound that is absent, damaged or not to be trusted.
func decodeBound(t ice.Type, data []byte) ice.Literal {
	const narrow = 4 // bytes of a value from before the column's type was promoted
	switch t.(type) {
	case ice.UUIDType: // writers disagree on their order
		return nil
	case ice.FixedType:
		t = ice.BinaryType{}
	case ice.Int64Type:
		if len(data) == narrow {
			t = ice.Int32Type{}
		}
	case ice.Float64Type:
		if len(data) == narrow {
			t = ice.Float32Type{}
		}
	case ice.TimestampType, ice.TimestampNsType:
		if len(data) == narrow {
			t = ice.DateType{}
		}
	}
	literal, err := ice.LiteralFromBytes(t, data)
	if err != nil || isNaN(literal.Any()) {
		return nil
	}
	return literal
}

func isNaN(value any) bool {
	switch v := value.(type) {
	case float32:
		return math.IsNaN(float64(v))
	case float64:
		return math.IsNaN(v)
	}
	return false
}

// literalOf converts a value of a column whose type in the table is t.
func literalOf(t ice.Type, v source.Value) (ice.Literal, error) {
	switch t := t.(type) {
	case ice.BooleanType:
		return convert(v, ice.NewLiteral[bool])
	case ice.Int32Type:
		return convert(v, ice.NewLiteral[int32])
	case ice.Int64Type:
		return convert(v, ice.NewLiteral[int64])
	case ice.Float32Type:
		return convert(v, ice.NewLiteral[float32])
	case ice.Float64Type:
		return convert(v, ice.NewLiteral[float64])
	case ice.StringType:
		return convert(v, ice.NewLiteral[string])
	case ice.BinaryType, ice.FixedType:
		return convert(v, func(b []byte) ice.Literal { return ice.BinaryLiteral(append([]byte{}, b...)) })
	case ice.UUIDType:
		return convert(v, func(id types.UUID) ice.Literal { return ice.UUIDLiteral(id) })
	case ice.DateType:
		return convert(v, func(d types.Date) ice.Literal { return ice.DateLiteral(d) })
	case ice.TimeType:
		return convert(v, func(t types.TimeOfDay) ice.Literal { return ice.TimeLiteral(time.Duration(t).Microseconds()) })
	case ice.TimestampType, ice.TimestampTzType:
		return convert(v, func(t time.Time) ice.Literal { return ice.TimestampLiteral(t.UnixMicro()) })
	case ice.TimestampNsType, ice.TimestampTzNsType:
		return convert(v, func(t time.Time) ice.Literal { return ice.TimestampNsLiteral(t.UnixNano()) })
	case ice.DecimalType:
		return convert(v, func(d types.Decimal) ice.Literal {
			unscaled := new(big.Rat).Mul(d.Rat(), new(big.Rat).SetInt(powerOfTen(t.Scale())))
			return ice.DecimalLiteral{Val: decimal128.FromBigInt(unscaled.Num()), Scale: t.Scale()}
		})
	}
	return nil, fmt.Errorf("the type %v has no single values", t)
}

func convert[T any](v source.Value, literal func(T) ice.Literal) (ice.Literal, error) {
	value, err := source.As[T](v)
	if err != nil {
		return nil, err
	}
	return literal(value), nil
}

// parseDefault turns the JSON of a column's default into what [lake.ValueOf] takes.
func parseDefault(f types.Field, value any) (any, error) {
	parsed, err := parseJSON(f.Type, value)
	if err == nil {
		_, err = lake.ValueOf(f.Type, parsed)
	}
	if err != nil {
		return nil, fmt.Errorf("the default of column %q: %w", f.Name, err)
	}
	return parsed, nil
}

func parseJSON(t types.Type, value any) (any, error) {
	kind := t.Kind()
	if number, ok := value.(float64); ok && kind.IsInteger() {
		if math.Abs(number) >= 1<<53 { // the library reads it as a double
			return nil, fmt.Errorf("weft can't read a default as large as %g exactly", number)
		}
		return int64(number), nil
	}
	switch text, isText := value.(string); {
	case !isText || kind == types.KindVariant:
		return value, nil
	case kind == types.KindBinary:
		return hex.DecodeString(text)
	default:
		return lake.Parse(t, text)
	}
}
