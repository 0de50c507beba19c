package types

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/internal/base/usertype"
)

// Binary is a binary value held in a string. A parameter of this type is read without
// the copy that a []byte needs.
type Binary string

// FromGo returns the type of a column that holds values of a Go type, or an error
// that says which field can't be stored and why.
//
//	bool, string                boolean, string
//	[]byte, [N]byte, Binary     binary
//	int8, int16, int32, int64   tinyint, smallint, int, bigint; int is bigint
//	uint8, uint16, uint32       smallint, int, bigint
//	uint64, uint                decimal(20,0)
//	float32, float64            float, double
//	time.Time, time.Duration    timestamp, interval day to second
//	Date, LocalTime, Decimal    date, timestamp_ntz, decimal(38,18)
//	TimeOfDay, UUID             time(9), uuid
//	CalendarInterval            interval
//	[]T, [N]T, map[K]V          array<T>, array<T>, map<K,V>
//	*T, sql.Null[T]             T, which may be NULL
//	any, map[string]any         variant
//	struct                      struct
//
// A type's own word comes before its layout: [Define], then the types that weft knows,
// such as netip.Addr and uuid.UUID, then text or binary marshalling, then Value with Scan.
//
// A struct stores its exported fields, under the names in their weft, db or json tags.
// The tag "-" leaves a field out, and a decimal field may choose its type:
// `weft:"price,decimal(10,2)"`. A struct whose unexported fields would be lost is refused.
//
// Locks, blank fields and protobuf's own fields are not lost state. A method that a struct gets from
// an embedded field doesn't count as its own word, but a struct with only that field is stored as the
// field is. A type with MarshalText and no UnmarshalText is read back only as a string.
//
// The column of a type with an order of its own, such as an enum that is stored as text, has its Go
// name. Functions of strings see its text, and a cast of an enum to int gives its number.
//
// These are the types that weft knows:
//
//	netip.Addr                           netip.Addr, which is text in SQL, CSV and JSON
//	netip.Prefix, big.Int                a type of that name, stored as text
//	url.URL                              string
//	json.RawMessage                      json.RawMessage: the same bytes, which JSON has as a
//	                                     value, and the variant functions take
//	UUID of google, gofrs and pgtype     uuid
//	shopspring's Decimal, pgtype.Numeric as for Decimal
//	pgtype.Text, Int4 and the like,      the value's type, or NULL
//	  NullUUID, NullDecimal
//	pgtype.Date, Time, Timestamp,        date, time(6), timestamp_ntz, timestamp;
//	  Timestamptz                        an infinity is refused
//	pgtype.Hstore, lib/pq's arrays       map, array
//	a protobuf message                   struct, with an enum as its number, and a oneof as
//	                                     a struct whose other cases are NULL
//	protobuf's wrappers, Timestamp,      the value's type, timestamp, interval, variant
//	  Duration, Struct
func FromGo(t reflect.Type) (Type, error) {
	mapped, err := mapping{}.typeOf(t)
	if err != nil {
		return Type{}, fmt.Errorf("the Go type %v can't be stored: %w", t, err)
	}
	return mapped, nil
}

// SchemaFromGo returns the columns of a table whose rows are a Go struct, or pointers to it.
// They are its fields, as [FromGo] maps them. A row may have unexported fields, and its methods don't matter.
func SchemaFromGo(t reflect.Type) (Schema, error) {
	record := t
	if t != nil && t.Kind() == reflect.Pointer {
		record = t.Elem()
	}
	if record == nil || record.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%v is not a struct", t)
	}
	mapped, err := mapping{record}.structOf(record)
	if err != nil {
		return nil, fmt.Errorf("the Go type %v can't be stored: %w", t, err)
	}
	return mapped.Fields(), nil
}

var (
	byColumn = map[usertype.Column]Type{
		usertype.Binary: BinaryType, usertype.Date: DateType, usertype.Decimal: DecimalType(MaxPrecision, usertype.DefaultScale),
		usertype.LocalTime: TimestampNTZType, usertype.TimeOfDay: TimeType(6), usertype.UUID: UUIDType,
	}
	byGoType = func() map[reflect.Type]Type {
		all := map[reflect.Type]Type{
			reflect.TypeFor[time.Duration](): IntervalType(Day, Second),
			reflect.TypeFor[Decimal]():       byColumn[usertype.Decimal],
			reflect.TypeFor[any]():           VariantType,
			reflect.TypeFor[TimeOfDay]():     TimeType(9),
			reflect.TypeFor[Binary]():        BinaryType,
		}
		for k, traits := range kinds {
			if Kind(k).isPlain() && traits.Go.PkgPath() != "" {
				all[traits.Go] = plain(Kind(k))
			}
		}
		return all
	}()
	byGoKind = map[reflect.Kind]Type{
		reflect.Bool: BooleanType, reflect.String: StringType, reflect.Float32: FloatType, reflect.Float64: DoubleType,
		reflect.Int8: TinyIntType, reflect.Int16: SmallIntType, reflect.Int32: IntType,
		reflect.Int64: BigIntType, reflect.Int: BigIntType,
		reflect.Uint8: SmallIntType, reflect.Uint16: IntType, reflect.Uint32: BigIntType,
		reflect.Uint64: DecimalType(20, 0), reflect.Uint: DecimalType(20, 0),
	}
)

// A mapping lists the Go types that enclose the one being mapped.
type mapping []reflect.Type

func (m mapping) typeOf(t reflect.Type) (Type, error) {
	if t == nil {
		return VoidType, nil
	}
	if slices.Contains(m, t) {
		return Type{}, fmt.Errorf("%v contains itself; tag the field `weft:\"-\"`, or give the type a stored form with types.Define", t)
	}
	m = append(m, t)
	if d := usertype.Of(t); d != nil {
		return m.defined(d)
	}
	if mapped, ok := byGoType[t]; ok {
		return mapped, nil
	}
	return m.layoutOf(t)
}

func (m mapping) layoutOf(t reflect.Type) (Type, error) {
	if mapped, ok := byGoKind[t.Kind()]; ok {
		return mapped, nil
	}
	switch kind := t.Kind(); {
	case usertype.IsBytes(t), usertype.IsByteArray(t):
		return BinaryType, nil
	case usertype.IsObject(t):
		return VariantType, nil
	case usertype.IsSQLNull(t):
		return m.typeOf(t.Field(0).Type)
	case kind == reflect.Pointer:
		return m.typeOf(t.Elem())
	case kind == reflect.Slice || kind == reflect.Array:
		elem, err := m.typeOf(t.Elem())
		return ArrayType(elem), err
	case kind == reflect.Map:
		return m.mapOf(t)
	case kind == reflect.Struct:
		return m.valueOf(t)
	case kind == reflect.Interface:
		return Type{}, fmt.Errorf("%v is an interface, and a column holds values of one type; use that type, or any", t)
	}
	return Type{}, fmt.Errorf("no column type holds a %v", t)
}

// valueOf maps a struct that must come back whole.
func (m mapping) valueOf(t reflect.Type) (Type, error) {
	mapped, err := m.structOf(t)
	if hidden := usertype.HiddenField(t); err == nil && hidden != "" {
		return Type{}, fmt.Errorf("the unexported field %s of %v would be lost; export it, tag it `weft:\"-\"`, "+
			"or give the type MarshalText and UnmarshalText, or a stored form with types.Define", hidden, t)
	}
	return mapped, err
}

func (m mapping) defined(d *usertype.Definition) (Type, error) {
	stored, err := m.storedForm(d)
	switch {
	case !d.Inferred:
		return Type(d.Type), err
	case d.Name == "" || err != nil:
		return stored, err
	}
	named, _ := usertype.InferredType(d.Name, opaque(stored))
	return Type(named), nil
}

func (m mapping) storedForm(d *usertype.Definition) (Type, error) {
	if err := checkDefinition(d); err != nil {
		return Type{}, err
	}
	if d.Conversion == nil {
		return m.layoutOf(d.Go)
	}
	if d.Column != "" {
		return byColumn[d.Column], nil
	}
	stored, err := m.typeOf(d.Stored)
	if err != nil && !d.Inferred {
		return Type{}, fmt.Errorf("the stored form of %s: %w", d.Name, err)
	}
	return stored, err
}

func (m mapping) mapOf(t reflect.Type) (Type, error) {
	if usertype.IsOptional(t.Key()) {
		return Type{}, fmt.Errorf("the keys of %v could be NULL", t)
	}
	key, err := m.typeOf(t.Key())
	if err != nil {
		return Type{}, err
	}
	if key == VariantType {
		return Type{}, fmt.Errorf("the keys of %v must be of one type", t)
	}
	value, err := m.typeOf(t.Elem())
	return MapType(key, value), err
}

func (m mapping) structOf(t reflect.Type) (Type, error) {
	goFields, err := usertype.Fields(t)
	if err != nil {
		return Type{}, err
	}
	fields := make([]Field, len(goFields))
	for i, f := range goFields {
		mapped, err := m.typeOf(f.Go)
		if err == nil && strings.HasPrefix(f.Options, "decimal") {
			mapped, err = taggedDecimal(mapped, f.Options)
		}
		if err != nil {
			return Type{}, fmt.Errorf("field %s: %w", f.GoName, err)
		}
		fields[i] = Field{Name: f.Name, Type: mapped}
	}
	return StructType(fields...), nil
}

func taggedDecimal(untagged Type, option string) (Type, error) {
	var precision, scale int
	_, err := fmt.Sscanf(option, "decimal(%d,%d)", &precision, &scale)
	if err != nil || precision < 1 || precision > MaxPrecision || scale < 0 || scale > precision {
		return Type{}, fmt.Errorf("its tag says %s, which is not a decimal type", option)
	}
	if untagged != byGoType[reflect.TypeFor[Decimal]()] {
		return Type{}, fmt.Errorf("its tag says %s, but it is not a decimal, such as types.Decimal", option)
	}
	return DecimalType(precision, scale), nil
}
