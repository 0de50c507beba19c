package iceberg

import (
	"fmt"
	"slices"

	ice "github.com/apache/iceberg-go"
	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/lake"
	"github.com/weft/weft/types"
)

var sqlTypes = map[string]string{
	"boolean": "boolean", "int": "int", "long": "bigint", "float": "float", "double": "double", "string": "string", "binary": "binary",
	"uuid": "uuid", "date": "date", "time": "time(6)", "variant": "variant", "unknown": "void",
	"timestamp": "timestamp_ntz(6)", "timestamptz": "timestamp(6)", "timestamp_ns": "timestamp_ntz(9)", "timestamptz_ns": "timestamp(9)",
}

// fieldOf converts a column or a part of one. The mapping is that of its siblings, for files that have no IDs.
func fieldOf(f ice.NestedField, mapping []ice.MappedField) (lake.Field, error) {
	field := lake.Field{Name: f.Name, ID: int32(f.ID), Required: f.Required, IsRenamed: true}
	mapped, _ := lo.Find(mapping, func(m ice.MappedField) bool { return m.FieldID != nil && *m.FieldID == f.ID })
	field.Stored = mapped.Names
	var children []ice.NestedField
	switch t := f.Type.(type) {
	case *ice.StructType:
		field.Type, children = "struct", t.Fields()
	case *ice.ListType:
		field.Type, children = "array", t.Fields()
	case *ice.MapType:
		field.Type, children = "map", t.Fields()
	case ice.DecimalType:
		field.Type = fmt.Sprintf("decimal(%d,%d)", t.Precision(), t.Scale())
	case ice.FixedType:
		field.Type = "binary"
	default:
		field.Type = sqlTypes[t.Type()]
	}
	switch {
	case field.Type == "":
		return field, fmt.Errorf("column %q has the type %v, which weft lacks", f.Name, f.Type)
	case children != nil && f.InitialDefault != nil, slices.ContainsFunc(children, func(c ice.NestedField) bool { return c.InitialDefault != nil }):
		return field, fmt.Errorf("column %q has a nested initial-default, which weft lacks", f.Name)
	}
	var err error
	field.Children, err = lo.MapErr(children, func(c ice.NestedField, _ int) (lake.Field, error) { return fieldOf(c, mapped.Fields) })
	return field, err
}

// checkWritable refuses the fields that weft's Parquet would not store as the table's other readers expect.
func checkWritable(fields []ice.NestedField, isNested bool) error {
	for _, f := range fields {
		nested, hasFields := f.Type.(ice.NestedType)
		if f.WriteDefault != nil && (isNested || hasFields) {
			return fmt.Errorf("column %q has a nested write-default, which weft lacks", f.Name)
		}
		switch f.Type.(type) {
		case ice.FixedType, ice.UnknownType:
			return fmt.Errorf("column %q has the type %v, which weft can't write", f.Name, f.Type)
		}
		if !hasFields {
			continue
		}
		if err := checkWritable(nested.Fields(), true); err != nil {
			return err
		}
	}
	return nil
}

var icebergTypes = map[types.Type]ice.Type{
	types.BooleanType: ice.BooleanType{}, types.TinyIntType: ice.Int32Type{}, types.SmallIntType: ice.Int32Type{}, types.IntType: ice.Int32Type{},
	types.BigIntType: ice.Int64Type{}, types.FloatType: ice.Float32Type{}, types.DoubleType: ice.Float64Type{},
	types.StringType: ice.StringType{}, types.BinaryType: ice.BinaryType{}, types.UUIDType: ice.UUIDType{}, types.VariantType: ice.VariantType{},
	types.DateType: ice.DateType{}, types.TimestampType: ice.TimestampTzType{}, types.TimestampNTZType: ice.TimestampType{},
}

// newSchema returns that of a new table. Every field is optional, since a later write may have NULLs where this one has none.
func newSchema(columns types.Schema) (*ice.Schema, error) {
	fields, err := new(numbering).fields(columns)
	if err != nil {
		return nil, err
	}
	return ice.NewSchema(0, fields...), nil
}

// A numbering is the last field ID that was given out.
type numbering int

func (n *numbering) next() int {
	*n++
	return int(*n)
}

func (n *numbering) fields(columns types.Schema) (fields []ice.NestedField, err error) {
	for _, c := range columns {
		if slices.ContainsFunc(fields, func(f ice.NestedField) bool { return f.Name == c.Name }) {
			return nil, fmt.Errorf("two columns are named %q: rename one", c.Name)
		}
		fields = append(fields, ice.NestedField{ID: n.next(), Name: c.Name})
	}
	for i, c := range columns {
		fields[i].Type, err = n.typeOf(c.Type.Stored())
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
	}
	return fields, nil
}

func (n *numbering) typeOf(t types.Type) (_ ice.Type, err error) {
	switch kind := t.Kind(); {
	case icebergTypes[t] != nil:
		return icebergTypes[t], nil
	case kind == types.KindDecimal:
		return ice.DecimalTypeOf(t.Precision(), t.Scale()), nil
	case kind == types.KindTime:
		return ice.TimeType{}, nil
	case kind == types.KindStruct:
		fields, err := n.fields(t.Fields())
		return &ice.StructType{FieldList: fields}, err
	case kind == types.KindArray:
		list := &ice.ListType{ElementID: n.next()}
		list.Element, err = n.typeOf(t.Elem().Stored())
		return list, err
	case kind == types.KindMap:
		m := &ice.MapType{KeyID: n.next(), ValueID: n.next()}
		m.KeyType, err = n.typeOf(t.Key().Stored())
		if err == nil {
			m.ValueType, err = n.typeOf(t.Elem().Stored())
		}
		return m, err
	}
	return nil, fmt.Errorf("an Iceberg table has no type for %v: cast it", t)
}
