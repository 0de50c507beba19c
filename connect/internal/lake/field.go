package lake

import (
	"encoding/gob"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/source"
	"github.com/weft/weft/source/parquet"
	"github.com/weft/weft/types"
)

// A Field is a column of a table, or a part of one.
type Field struct {
	Name string
	// Type is struct, array or map, or else a type as SQL spells it.
	Type     string
	Children []Field // a struct's fields, an array's element, or a map's key and value
	Required bool

	// ID, unless 0, finds it in the files that have IDs.
	ID int32
	// Stored are its names in the other files, if it IsRenamed.
	Stored    []string
	IsRenamed bool
}

// SchemaOf returns the columns that some fields make. All may be NULL, since a file may break any promise.
func SchemaOf(fields []Field) (types.Schema, error) {
	schema := make(types.Schema, len(fields))
	for i, f := range fields {
		t, err := f.typ()
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
		schema[i] = types.Field{Name: f.Name, Type: t, Nullable: true}
	}
	return schema, nil
}

func (f Field) typ() (types.Type, error) {
	children, err := SchemaOf(f.Children)
	switch {
	case err != nil:
		return types.Type{}, err
	case f.Type == "struct":
		return types.StructType(children...), nil
	case f.Type == "array" && len(children) == 1:
		return types.ArrayType(children[0].Type), nil
	case f.Type == "map" && len(children) == 2:
		return types.MapType(children[0].Type, children[1].Type), nil
	}
	return types.Parse(f.Type)
}

// IDsOf returns what Parquet's reader and writer need to know of some fields.
func IDsOf(fields []Field) (ids []parquet.FieldID) {
	for _, f := range fields {
		id := parquet.FieldID{ID: f.ID, Required: f.Required, Children: IDsOf(f.Children)}
		if f.IsRenamed {
			id.Names = append([]string{}, f.Stored...)
		}
		ids = append(ids, id)
	}
	return ids
}

// A Decimal is the text of one. Unlike a [types.Decimal], it can be sent to a worker.
type Decimal string

func init() {
	for _, constant := range []any{Decimal(""), time.Time{}, types.Date(0), types.TimeOfDay(0), types.UUID{}} {
		gob.Register(constant)
	}
}

// ValueOf is [source.ValueOf], and takes a [Decimal] too. Nil gives no value.
func ValueOf(t types.Type, value any) (source.Value, error) {
	text, isDecimal := value.(Decimal)
	if !isDecimal {
		return source.ValueOf(t, value)
	}
	number, err := types.ParseDecimal(string(text))
	if err != nil {
		return source.Value{}, err
	}
	return source.ValueOf(t, number)
}

// Parse reads a value that a log spells as text, and gives what [ValueOf] takes. A time with no zone
// is in UTC, since a log doesn't say which its writer was in.
func Parse(t types.Type, text string) (any, error) {
	switch kind := t.Kind(); {
	case kind == types.KindString:
		return text, nil
	case kind == types.KindBinary:
		return []byte(text), nil
	case kind == types.KindBoolean:
		return strconv.ParseBool(text)
	case kind.IsInteger():
		return strconv.ParseInt(text, 10, 64)
	case kind.IsFloat():
		return strconv.ParseFloat(text, lo.Ternary(kind == types.KindFloat, 32, 64))
	case kind == types.KindDecimal:
		return Decimal(text), nil
	case kind == types.KindUUID:
		return types.ParseUUID(text)
	case kind == types.KindDate:
		return types.ParseDate(text)
	case kind == types.KindTime:
		return types.ParseTimeOfDay(text)
	case !kind.IsDatetime():
		return nil, errors.ErrUnsupported
	}
	text = strings.Replace(text, " ", "T", 1)
	if instant, err := time.Parse(time.RFC3339Nano, text); err == nil {
		return instant.UTC(), nil
	}
	return time.Parse("2006-01-02T15:04:05", text)
}

// Bound is [ValueOf] for a figure that may be done without. It gives none for one that doesn't fit the type.
func Bound(t types.Type, value any) source.Value {
	v, _ := ValueOf(t, value)
	return v
}

// Exactly returns the bounds of a column that has one value, or is NULL.
func Exactly(t types.Type, value any) source.Bounds {
	if value == nil {
		return source.Bounds{NoValues: true}
	}
	v := Bound(t, value)
	return source.Bounds{Min: v, Max: v, NoNulls: true}
}

// BoundsFunc is a function that serves as a [source.Bounded].
type BoundsFunc func(column int) source.Bounds

// Bounds calls f.
func (f BoundsFunc) Bounds(column int) source.Bounds { return f(column) }
