package postgres

import (
	"database/sql"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weft/weft/connect/internal/sqldb"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// An encoder writes a column in the binary form of COPY.
type encoder struct {
	oid uint32 // of the element, in an array
	// bind returns the way to append the field of each of a batch's rows.
	bind func(b source.Batch, column int) (func(dst []byte, row int) []byte, error)
}

// encoderOf returns the type of a new column, or "" if the server has none, and the way to write it.
func encoderOf(t types.Type, _ bool) (string, encoder) {
	isArray := t.Kind() == types.KindArray
	if isArray {
		t = t.Elem()
	}
	switch sqldb.KindOf(t) {
	case types.KindBoolean:
		return encode("boolean", pgtype.BoolOID, isArray, appendBool)
	case types.KindTinyInt, types.KindSmallInt:
		return encode("smallint", pgtype.Int2OID, isArray, func(dst []byte, n int16) []byte { return order.AppendUint16(dst, uint16(n)) })
	case types.KindInt:
		return encode("integer", pgtype.Int4OID, isArray, appendInt32)
	case types.KindBigInt:
		return encode("bigint", pgtype.Int8OID, isArray, appendInt64)
	case types.KindDecimal:
		return encode(fmt.Sprintf("numeric(%d,%d)", t.Precision(), t.Scale()), pgtype.NumericOID, isArray, appendNumeric)
	case types.KindFloat:
		return encode("real", pgtype.Float4OID, isArray, func(dst []byte, x float32) []byte { return order.AppendUint32(dst, math.Float32bits(x)) })
	case types.KindDouble:
		return encode("float8", pgtype.Float8OID, isArray, func(dst []byte, x float64) []byte { return order.AppendUint64(dst, math.Float64bits(x)) })
	case types.KindString, types.KindVoid:
		if t == sqldb.JSONType {
			return encode("json", pgtype.JSONOID, isArray, appendString)
		}
		return encode("text", pgtype.TextOID, isArray, appendString)
	case types.KindVariant:
		return encode("jsonb", pgtype.JSONBOID, isArray, func(dst []byte, text string) []byte { return append(append(dst, 1), text...) })
	case types.KindBinary:
		return encode("bytea", pgtype.ByteaOID, isArray, appendString)
	case types.KindUUID:
		return encode("uuid", pgtype.UUIDOID, isArray, func(dst []byte, id types.UUID) []byte { return append(dst, id[:]...) })
	case types.KindDate:
		return encode("date", pgtype.DateOID, isArray, func(dst []byte, d types.Date) []byte { return appendInt32(dst, int32(d-epochDays)) })
	case types.KindTime:
		return encode("time", pgtype.TimeOID, isArray, appendMicros)
	case types.KindTimestamp:
		return encode("timestamptz", pgtype.TimestamptzOID, isArray, appendTimestamp)
	case types.KindTimestampNTZ:
		return encode("timestamp", pgtype.TimestampOID, isArray, appendTimestamp)
	case types.KindDayTimeInterval:
		return encode("interval", pgtype.IntervalOID, isArray, func(dst []byte, d time.Duration) []byte {
			return appendInterval(dst, types.CalendarInterval{Micros: d.Microseconds()})
		})
	case types.KindYearMonthInterval:
		return encode("interval", pgtype.IntervalOID, isArray, func(dst []byte, n int32) []byte {
			return appendInterval(dst, types.CalendarInterval{Months: n})
		})
	case types.KindCalendarInterval:
		return encode("interval", pgtype.IntervalOID, isArray, appendInterval)
	case types.KindArray, types.KindMap, types.KindStruct:
	}
	return "", encoder{}
}

func encode[T any](typeName string, oid uint32, isArray bool, put func([]byte, T) []byte) (string, encoder) {
	if !isArray {
		return typeName, encoder{oid, bind(put)}
	}
	return typeName + "[]", encoder{oid, bind(func(dst []byte, elements []sql.Null[T]) []byte {
		const dimensions, flags, firstSubscript = 1, 0, 1
		for _, n := range [...]int32{dimensions, flags, int32(oid), int32(len(elements)), firstSubscript} {
			dst = appendInt32(dst, n)
		}
		for _, e := range elements {
			dst = appendField(dst, e.V, !e.Valid, put)
		}
		return dst
	})}
}

func bind[T any](put func([]byte, T) []byte) func(source.Batch, int) (func([]byte, int) []byte, error) {
	return func(b source.Batch, column int) (func([]byte, int) []byte, error) {
		values, nulls, err := source.Values[T](b, column)
		return func(dst []byte, row int) []byte {
			return appendField(dst, values[row], nulls != nil && nulls[row], put)
		}, err
	}
}

// appendField puts a value's length before it, or -1 for NULL.
func appendField[T any](dst []byte, value T, isNull bool, put func([]byte, T) []byte) []byte {
	dst = appendInt32(dst, -1)
	if isNull {
		return dst
	}
	start := len(dst)
	dst = put(dst, value)
	order.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

func appendInt32(dst []byte, n int32) []byte          { return order.AppendUint32(dst, uint32(n)) }
func appendInt64(dst []byte, n int64) []byte          { return order.AppendUint64(dst, uint64(n)) }
func appendString(dst []byte, text string) []byte     { return append(dst, text...) }
func appendMicros(dst []byte, d time.Duration) []byte { return appendInt64(dst, d.Microseconds()) }

func appendInterval(dst []byte, i types.CalendarInterval) []byte {
	return appendInt32(appendInt32(appendInt64(dst, i.Micros), i.Days), i.Months)
}

func appendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// appendTimestamp keeps the earliest times from wrapping round, so that the server refuses them.
func appendTimestamp(dst []byte, t time.Time) []byte {
	return appendInt64(dst, max(t.UnixMicro(), math.MinInt64+epochMicros+1)-epochMicros)
}
