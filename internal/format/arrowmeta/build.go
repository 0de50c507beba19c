package arrowmeta

import (
	"encoding/binary"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/data/variant"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// The other members of the union Type that a table may need.
const (
	kindNull            Kind = 1
	kindInt             Kind = 2
	kindFloat           Kind = 3
	kindBinary          Kind = 4
	kindString          Kind = 5
	kindBool            Kind = 6
	kindDecimal         Kind = 7
	kindList            Kind = 12
	kindStruct          Kind = 13
	kindFixedSizeBinary Kind = 15
)

// The members of the enum TimeUnit that Parquet has.
const (
	millisecond int16 = 1 + iota
	microsecond
	nanosecond
)

type offset = flatbuffers.UOffsetT

// A builder writes each part before the table that points to it.
type builder struct{ *flatbuffers.Builder }

// BuildSchema returns the IPC message that holds a table's schema, as its Parquet file stores it.
func BuildSchema(schema types.Schema) []byte {
	const version5, isSchema uint8 = 4, 1
	b := builder{flatbuffers.NewBuilder(0)}
	header := b.table(nil, b.fields(schema))
	b.Finish(b.table(int16(version5), isSchema, header))
	body := b.FinishedBytes()
	padding := -len(body) & 7
	message := binary.LittleEndian.AppendUint32([]byte("\xff\xff\xff\xff"), uint32(len(body)+padding))
	return append(append(message, body...), make([]byte, padding)...)
}

// table writes a value to each slot in turn, and leaves out nil ones.
func (b builder) table(slots ...any) offset {
	b.StartObject(len(slots))
	for slot, value := range slots {
		switch value := value.(type) {
		case bool:
			b.PrependBool(value)
		case uint8:
			b.PrependUint8(value)
		case int16:
			b.PrependInt16(value)
		case int32:
			b.PrependInt32(value)
		case offset:
			b.PrependUOffsetT(value)
		default:
			continue
		}
		b.Slot(slot)
	}
	return b.EndObject()
}

func (b builder) vector(tables ...offset) offset {
	b.StartVector(flatbuffers.SizeUOffsetT, len(tables), flatbuffers.SizeUOffsetT)
	for _, table := range slices.Backward(tables) {
		b.PrependUOffsetT(table)
	}
	return b.EndVector(len(tables))
}

func (b builder) fields(schema types.Schema) offset {
	return b.vector(lo.Map(schema, func(f types.Field, _ int) offset { return b.field(f.Name, f.Type, true) })...)
}

func (b builder) field(name string, t types.Type, isNullable bool) offset {
	var children, metadata []offset
	if t.Kind() == types.KindUUID {
		metadata = []offset{
			b.table(b.CreateString("ARROW:extension:name"), b.CreateString("arrow.uuid")),
			b.table(b.CreateString("ARROW:extension:metadata"), b.CreateString("")),
		}
	}
	if t.Kind() == types.KindArray {
		children = []offset{b.field("element", t.Elem(), true)}
	}
	if t.Kind() == types.KindMap {
		entry := b.vector(b.field("key", t.Key(), false), b.field("value", t.Elem(), true))
		children = []offset{b.table(b.CreateString("key_value"), false, uint8(kindStruct), b.table(), nil, entry)}
	}
	if t.Kind() == types.KindVariant {
		children = []offset{b.field(variant.MetadataField, types.BinaryType, false), b.field(variant.ValueField, types.BinaryType, false)}
	}
	for _, f := range t.Fields() {
		children = append(children, b.field(f.Name, f.Type, true))
	}
	kind, details := b.describe(t)
	return b.table(b.CreateString(name), isNullable, uint8(kind), details, nil, b.vector(children...), b.vector(metadata...))
}

func (b builder) describe(t types.Type) (Kind, offset) {
	const single, double, day int16 = 1, 2, 0
	const intervalBytes, uuidBytes, decimalBits int32 = 12, 16, 128
	unit := microsecond
	if vec.UnitOf(t) == vec.Nanos || t.Precision() > calendar.MicroDigits {
		unit = nanosecond
	}
	switch t.Kind() {
	case types.KindBoolean:
		return kindBool, b.table()
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt, types.KindYearMonthInterval:
		return kindInt, b.table(int32(8*vec.LayoutOf(t).Width()), true)
	case types.KindDecimal:
		return kindDecimal, b.table(int32(t.Precision()), int32(t.Scale()), decimalBits)
	case types.KindFloat:
		return kindFloat, b.table(single)
	case types.KindDouble:
		return kindFloat, b.table(double)
	case types.KindString:
		return kindString, b.table()
	case types.KindBinary:
		return kindBinary, b.table()
	case types.KindDate:
		return Date, b.table(day)
	case types.KindTime:
		if t.Precision() <= 3 {
			return Time, b.table(millisecond, int32(32))
		}
		return Time, b.table(unit, int32(64))
	case types.KindTimestamp:
		return Timestamp, b.table(unit, b.CreateString("UTC"))
	case types.KindTimestampNTZ:
		return Timestamp, b.table(unit)
	case types.KindDayTimeInterval:
		if vec.UnitOf(t) == vec.Millis {
			return kindFixedSizeBinary, b.table(intervalBytes)
		}
		return Duration, b.table(unit)
	case types.KindUUID:
		return kindFixedSizeBinary, b.table(uuidBytes)
	case types.KindArray:
		return kindList, b.table()
	case types.KindMap:
		return Map, b.table()
	case types.KindStruct, types.KindVariant:
		return kindStruct, b.table()
	case types.KindVoid, types.KindCalendarInterval: // Parquet refuses the latter
	}
	return kindNull, b.table()
}
