// Package arrowdata converts between vectors and Arrow arrays, and reads and writes Arrow
// IPC files. Only the optional edges import it, so package frame doesn't link Arrow.
package arrowdata

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/variant"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// An extension is a type that Arrow lacks: a user-defined one, or an interval
// of some units only. Its metadata is JSON with a version and the type's name.
type extension struct {
	arrow.ExtensionBase
	name, metadata string
}

const (
	extensionName    = "weft.type"
	extensionVersion = 1
)

type extensionMetadata struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
}

type extensionArray struct{ array.ExtensionArrayBase }

func init() {
	// It fails only if the name is taken, and then the stored types are seen.
	_ = arrow.RegisterExtensionType(&extension{ExtensionBase: arrow.ExtensionBase{Storage: arrow.Null}, name: extensionName})
}

func (*extension) ArrayType() reflect.Type { return reflect.TypeFor[extensionArray]() }
func (e *extension) ExtensionName() string { return e.name }
func (e *extension) Serialize() string     { return e.metadata }

func (e *extension) ExtensionEquals(other arrow.ExtensionType) bool {
	return other.ExtensionName() == e.name && other.Serialize() == e.metadata && arrow.TypeEqual(other.StorageType(), e.Storage)
}

func (e *extension) Deserialize(storage arrow.DataType, metadata string) (arrow.ExtensionType, error) {
	return &extension{arrow.ExtensionBase{Storage: storage}, e.name, metadata}, nil
}

var (
	yearToMonth = types.IntervalType(types.Year, types.Month)
	dayToSecond = types.IntervalType(types.Day, types.Second)
)

// These are canonical extensions. The library registers them only in a program that imports
// its package extensions, and panics if a name is taken by then.
const uuidName, variantName = "arrow.uuid", "arrow.parquet.variant"

// canonical returns the library's own type for such an extension, if the program has it.
func canonical(name string, storage arrow.DataType) arrow.DataType {
	if registered := arrow.GetExtensionType(name); registered != nil {
		if t, err := registered.Deserialize(storage, ""); err == nil {
			return t
		}
	}
	return &extension{ExtensionBase: arrow.ExtensionBase{Storage: storage}, name: name}
}

var uuidStorage = &arrow.FixedSizeBinaryType{ByteWidth: len(types.UUID{})}

// timeOfDayTypes are in the order of [arrow.TimeUnit], each with three more digits.
var timeOfDayTypes = [...]arrow.DataType{
	arrow.FixedWidthTypes.Time32s, arrow.FixedWidthTypes.Time32ms, arrow.FixedWidthTypes.Time64us, arrow.FixedWidthTypes.Time64ns,
}

// ToSchema returns the Arrow form of a schema.
func ToSchema(schema types.Schema) (*arrow.Schema, error) {
	if f, found := lo.Find(schema, func(f types.Field) bool { return hasCalendarInterval(f.Type) }); found {
		return nil, fault.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "%q has an interval that mixes months and days, which weft doesn't write to Arrow: cast it to string", f.Name)
	}
	fields := toFields(schema, true)
	for i, f := range schema {
		if needsRemainders(f.Type) {
			fields[i].Metadata = arrow.NewMetadata([]string{remaindersKey}, []string{"1"})
		}
	}
	return arrow.NewSchema(fields, nil), nil
}

func hasCalendarInterval(t types.Type) bool {
	return t.Kind() == types.KindCalendarInterval || slices.ContainsFunc(vec.ChildTypes(t), hasCalendarInterval)
}

func toFields(schema types.Schema, withExtensions bool) []arrow.Field {
	return lo.Map(schema, func(f types.Field, _ int) arrow.Field {
		return arrow.Field{Name: f.Name, Type: toType(f.Type, withExtensions), Nullable: f.Nullable || f.Type.Kind() == types.KindVoid}
	})
}

func toType(t types.Type, withExtensions bool) arrow.DataType {
	if t == types.UUIDType && withExtensions {
		return canonical(uuidName, uuidStorage)
	}
	if t == types.VariantType && withExtensions {
		return canonical(variantName, variantStorage)
	}
	storage := toStorage(t, withExtensions)
	isPartial := t.Kind() == types.KindYearMonthInterval && t != yearToMonth || t.Kind() == types.KindDayTimeInterval && vec.Declared(t) != dayToSecond
	if !withExtensions || t.Name() == "" && !isPartial {
		return storage
	}
	metadata, _ := json.Marshal(extensionMetadata{extensionVersion, cmp.Or(t.Name(), t.String())}) // a number and a string can't fail
	return &extension{arrow.ExtensionBase{Storage: storage}, extensionName, string(metadata)}
}

func toStorage(t types.Type, withExtensions bool) arrow.DataType {
	switch t.Kind() {
	case types.KindVoid:
		return arrow.Null
	case types.KindBoolean:
		return arrow.FixedWidthTypes.Boolean
	case types.KindTinyInt:
		return arrow.PrimitiveTypes.Int8
	case types.KindSmallInt:
		return arrow.PrimitiveTypes.Int16
	case types.KindInt:
		return arrow.PrimitiveTypes.Int32
	case types.KindBigInt:
		return arrow.PrimitiveTypes.Int64
	case types.KindFloat:
		return arrow.PrimitiveTypes.Float32
	case types.KindDouble:
		return arrow.PrimitiveTypes.Float64
	case types.KindVariant:
		return variantStorage
	case types.KindString:
		return arrow.BinaryTypes.String
	case types.KindBinary:
		return arrow.BinaryTypes.Binary
	case types.KindDate:
		return arrow.FixedWidthTypes.Date32
	case types.KindTimestamp:
		return &arrow.TimestampType{Unit: unitOf(t), TimeZone: "UTC"}
	case types.KindTimestampNTZ:
		return &arrow.TimestampType{Unit: unitOf(t)}
	case types.KindYearMonthInterval:
		return arrow.FixedWidthTypes.MonthInterval
	case types.KindDayTimeInterval:
		return &arrow.DurationType{Unit: unitOf(t)}
	case types.KindDecimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision()), Scale: int32(t.Scale())}
	case types.KindUUID:
		return uuidStorage
	case types.KindTime:
		return timeOfDayTypes[(t.Precision()+2)/3]
	case types.KindStruct:
		return arrow.StructOf(toFields(t.Fields(), withExtensions)...)
	case types.KindArray:
		return arrow.ListOf(toType(t.Elem(), withExtensions))
	case types.KindMap:
		return arrow.MapOf(toType(t.Key(), withExtensions), toType(t.Elem(), withExtensions))
	case types.KindCalendarInterval: // ToSchema refuses it
	}
	panic("arrowdata: " + t.String() + " is of no known kind")
}

var ourLeaves = map[arrow.Type]types.Type{
	arrow.NULL: types.VoidType, arrow.BOOL: types.BooleanType,
	arrow.INT8: types.TinyIntType, arrow.INT16: types.SmallIntType, arrow.INT32: types.IntType, arrow.INT64: types.BigIntType,
	arrow.UINT8: types.SmallIntType, arrow.UINT16: types.IntType, arrow.UINT32: types.BigIntType, arrow.UINT64: types.DecimalType(20, 0),
	arrow.FLOAT16: types.FloatType, arrow.FLOAT32: types.FloatType, arrow.FLOAT64: types.DoubleType,
	arrow.STRING: types.StringType, arrow.LARGE_STRING: types.StringType, arrow.STRING_VIEW: types.StringType,
	arrow.BINARY: types.BinaryType, arrow.LARGE_BINARY: types.BinaryType, arrow.BINARY_VIEW: types.BinaryType,
	arrow.FIXED_SIZE_BINARY: types.BinaryType, arrow.DATE32: types.DateType, arrow.DATE64: types.DateType,
	arrow.INTERVAL_MONTHS:   yearToMonth,
	arrow.INTERVAL_DAY_TIME: vec.InMicros(dayToSecond), arrow.INTERVAL_MONTH_DAY_NANO: dayToSecond,
}

// fromFields returns the columns that Arrow fields make. All are nullable, since nothing
// holds an array to what its field says.
func fromFields(fields []arrow.Field) (types.Schema, error) {
	schema := make(types.Schema, len(fields))
	for i, f := range fields {
		t, err := fromField(f)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", f.Name, err)
		}
		if f.Metadata.FindKey(remaindersKey) >= 0 {
			t = withRemainders(t)
		}
		schema[i] = types.Field{Name: f.Name, Type: t, Nullable: true}
	}
	return schema, nil
}

// fromField finds an extension that is not registered by its name in the field's metadata.
func fromField(f arrow.Field) (types.Type, error) {
	name, _ := f.Metadata.GetValue(ipc.ExtensionTypeKeyName)
	return fromStorage(name, f.Type)
}

// fromStorage returns the type of a canonical extension, or else that of its storage.
func fromStorage(name string, storage arrow.DataType) (types.Type, error) {
	if name == uuidName && arrow.TypeEqual(storage, uuidStorage) {
		return types.UUIDType, nil
	}
	t, err := fromType(storage)
	if name == variantName && variant.IsParts(t) {
		return types.VariantType, err
	}
	return t, err
}

func fromType(t arrow.DataType) (types.Type, error) {
	switch t := t.(type) {
	case arrow.ExtensionType:
		return fromExtension(t)
	case *arrow.DictionaryType:
		return fromType(t.ValueType)
	case *arrow.RunEndEncodedType:
		return fromType(t.Encoded())
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return inUnit(types.TimestampNTZType, t.Unit), nil
		}
		return inUnit(types.TimestampType, t.Unit), nil
	case *arrow.DurationType:
		return inUnit(dayToSecond, t.Unit), nil
	case *arrow.Time32Type:
		return types.TimeType(3 * int(t.Unit)), nil
	case *arrow.Time64Type:
		return types.TimeType(3 * int(t.Unit)), nil
	case arrow.DecimalType:
		if precision, scale := int(t.GetPrecision()), int(t.GetScale()); 0 <= scale && max(scale, 1) <= precision && precision <= types.MaxPrecision {
			return types.DecimalType(precision, scale), nil
		}
	case *arrow.StructType:
		fields, err := fromFields(t.Fields())
		return types.StructType(fields...), err
	case *arrow.MapType:
		entry, err := fromType(t.Elem())
		if err != nil {
			return entry, err
		}
		return types.MapType(entry.Field(0).Type, entry.Field(1).Type), nil
	case arrow.ListLikeType:
		elem, err := fromField(t.ElemField())
		return types.ArrayType(elem), err
	}
	if leaf, ok := ourLeaves[t.ID()]; ok {
		return leaf, nil
	}
	return types.Type{}, fmt.Errorf("the Arrow type %v is not supported", t)
}

// fromExtension gives the stored type, unless the extension names one of ours that this
// program has defined, and stores in the same way.
func fromExtension(e arrow.ExtensionType) (types.Type, error) {
	stored, err := fromStorage(e.ExtensionName(), e.StorageType())
	if err != nil || e.ExtensionName() != extensionName {
		return stored, err
	}
	if arrow.TypeEqual(e.StorageType(), uuidStorage) { // nothing else of ours is stored so
		stored = types.UUIDType
	}
	var metadata extensionMetadata
	err = json.Unmarshal([]byte(e.Serialize()), &metadata)
	if metadata.Version > extensionVersion {
		return stored, fmt.Errorf("its type is in format version %d, and this weft reads up to %d: upgrade weft", metadata.Version, extensionVersion)
	}
	if err != nil {
		return stored, fmt.Errorf("the metadata of its %s extension is damaged", extensionName)
	}
	named, err := codec.Named(metadata.Name, stored)
	named = vec.InUnit(named, vec.UnitOf(stored))
	isParts := arrow.TypeEqual(e.StorageType(), variantStorage) && (err != nil || named.Kind() == types.KindVariant)
	if isParts || named == types.VariantType && stored == types.StringType { // the first release wrote JSON
		stored = types.VariantType
	}
	if err == nil && arrow.TypeEqual(toStorage(named, false), toStorage(stored, false)) {
		return named, nil
	}
	return stored, nil
}
