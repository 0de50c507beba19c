// Package types describes what a column holds, and lets a Go type become a
// column type of its own.
//
//	var point = types.DefineStruct[Point]("point")
//
// Types are immutable, and equal types are ==. A value may be NULL at every
// level: an element, a map's value and a struct's field too.
package types

import "slices"

// A Kind is a family of types.
type Kind uint8

// The kinds of type. Integers are listed from narrow to wide.
const (
	KindVoid Kind = iota // the type of a bare NULL
	KindBoolean
	KindTinyInt
	KindSmallInt
	KindInt
	KindBigInt
	KindDecimal
	KindFloat
	KindDouble
	KindString
	KindBinary
	KindDate
	KindTimestamp
	KindTimestampNTZ
	KindYearMonthInterval
	KindDayTimeInterval
	KindArray
	KindMap
	KindStruct
	KindVariant
)

// IsInteger reports whether k is one of tinyint, smallint, int and bigint.
func (k Kind) IsInteger() bool { return KindTinyInt <= k && k <= KindBigInt }

// IsNumber reports whether k is an integer, decimal, float or double.
func (k Kind) IsNumber() bool { return KindTinyInt <= k && k <= KindDouble }

// IsDatetime reports whether k is date, timestamp or timestamp_ntz.
func (k Kind) IsDatetime() bool { return KindDate <= k && k <= KindTimestampNTZ }

// IsInterval reports whether k is an interval of either family.
func (k Kind) IsInterval() bool { return k == KindYearMonthInterval || k == KindDayTimeInterval }

// IsNested reports whether k is array, map or struct.
func (k Kind) IsNested() bool { return KindArray <= k && k <= KindStruct }

// A Type is the type of a column. The zero Type is void.
//
// A user-defined type answers every method but [Type.String], [Type.Name] and
// [Type.Stored] as its stored type does.
type Type struct{ d *descriptor }

type descriptor struct {
	id               uint64
	kind             Kind
	precision, scale int
	from, to         IntervalUnit
	key, elem        Type
	fields           []Field
	user             *definition
	trimmed          bool // see usertype.Trimmed
}

// The types that take no parameters.
var (
	VoidType         = Type{}
	BooleanType      = intern(descriptor{kind: KindBoolean})
	TinyIntType      = intern(descriptor{kind: KindTinyInt})
	SmallIntType     = intern(descriptor{kind: KindSmallInt})
	IntType          = intern(descriptor{kind: KindInt})
	BigIntType       = intern(descriptor{kind: KindBigInt})
	FloatType        = intern(descriptor{kind: KindFloat})
	DoubleType       = intern(descriptor{kind: KindDouble})
	StringType       = intern(descriptor{kind: KindString})
	BinaryType       = intern(descriptor{kind: KindBinary})
	DateType         = intern(descriptor{kind: KindDate})
	TimestampType    = intern(descriptor{kind: KindTimestamp})
	TimestampNTZType = intern(descriptor{kind: KindTimestampNTZ})
	VariantType      = intern(descriptor{kind: KindVariant})
)

// MaxPrecision is the most digits that a decimal holds.
const MaxPrecision = 38

// DecimalType returns decimal(precision,scale). It panics unless
// 0 <= scale <= precision and 1 <= precision <= [MaxPrecision].
func DecimalType(precision, scale int) Type {
	if precision < 1 || precision > MaxPrecision || scale < 0 || scale > precision {
		panic("types: a decimal needs 1 to 38 digits, and a scale from 0 to that number")
	}
	return intern(descriptor{kind: KindDecimal, precision: precision, scale: scale})
}

// An IntervalUnit is one end of the range of fields that an interval has.
type IntervalUnit uint8

// The units of an interval, from large to small.
const (
	Year IntervalUnit = iota
	Month
	Day
	Hour
	Minute
	Second
)

// IntervalType returns the type written INTERVAL from TO to. It panics if the
// units are out of order, or mix years or months with smaller ones.
func IntervalType(from, to IntervalUnit) Type {
	if from > to || to > Second || (from <= Month) != (to <= Month) {
		panic("types: an interval runs within year to month, or within day to second")
	}
	if to <= Month {
		return intern(descriptor{kind: KindYearMonthInterval, from: from, to: to})
	}
	return intern(descriptor{kind: KindDayTimeInterval, from: from, to: to})
}

// ArrayType returns array<elem>.
func ArrayType(elem Type) Type { return intern(descriptor{kind: KindArray, elem: elem}) }

// MapType returns map<key,value>.
func MapType(key, value Type) Type { return intern(descriptor{kind: KindMap, key: key, elem: value}) }

// StructType returns a struct of the given fields, every one of them nullable.
func StructType(fields ...Field) Type {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].Nullable = true
	}
	return intern(descriptor{kind: KindStruct, fields: fields})
}

var void descriptor

// stored describes t as it is held, looking through user-defined types.
func (t Type) stored() *descriptor {
	switch {
	case t.d == nil:
		return &void
	case t.d.user != nil:
		return t.d.user.stored().stored()
	}
	return t.d
}

// Kind returns t's family.
func (t Type) Kind() Kind { return t.stored().kind }

// Precision returns a decimal's number of digits, and 0 for other types.
func (t Type) Precision() int { return t.stored().precision }

// Scale returns how many of a decimal's digits follow the point.
func (t Type) Scale() int { return t.stored().scale }

// Units returns an interval's largest and smallest unit.
func (t Type) Units() (from, to IntervalUnit) { return t.stored().from, t.stored().to }

// Key returns the type of a map's keys.
func (t Type) Key() Type { return t.stored().key }

// Elem returns the type of an array's elements or of a map's values.
func (t Type) Elem() Type { return t.stored().elem }

// NumFields returns the number of a struct's fields.
func (t Type) NumFields() int { return len(t.stored().fields) }

// Field returns a struct's field i.
func (t Type) Field(i int) Field { return t.stored().fields[i] }

// Fields returns a copy of a struct's fields.
func (t Type) Fields() Schema { return slices.Clone(t.stored().fields) }

// Name returns the name of a user-defined type, and "" for any other.
func (t Type) Name() string {
	if t.d == nil || t.d.user == nil {
		return ""
	}
	return t.d.user.name
}

// Stored returns the type that a user-defined type is stored as. Any other
// type is returned unchanged, even if it has user-defined types inside.
func (t Type) Stored() Type {
	for t.Name() != "" {
		t = t.d.user.stored()
	}
	return t
}

// A Field is a column of a table or a member of a struct.
type Field struct {
	Name     string
	Type     Type
	Nullable bool
}

// A Schema lists the columns of a table.
type Schema []Field
