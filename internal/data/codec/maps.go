package codec

// Rows as map[string]any, in the manner of encoding/json: a struct is a map, and an array a []any.

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A MapDecoder reads a table's rows as maps, for one goroutine.
type MapDecoder struct {
	record types.Type
	done   int
}

// NewMapDecoder returns a decoder for tables of the given schema.
func NewMapDecoder(schema types.Schema) (*MapDecoder, error) {
	record := types.StructType(schema...)
	return &MapDecoder{record: record}, checkKeys(record)
}

func checkKeys(t types.Type) error {
	if repeated := lo.FindDuplicatesBy(t.Fields(), func(f types.Field) string { return f.Name }); len(repeated) > 0 {
		return fmt.Errorf("two columns or fields are named %q, and would be one key of a map: rename one", repeated[0].Name)
	}
	for _, child := range vec.ChildTypes(t) {
		if err := checkKeys(child); err != nil {
			return err
		}
	}
	return nil
}

// Append appends the rows of b, which follow those of earlier calls, to dst.
func (d *MapDecoder) Append(dst []map[string]any, b *vec.Batch) ([]map[string]any, error) {
	a := b.Arena()
	defer a.Release(a.Open())
	rows, err := looseValues(a, vec.NewStruct(a, d.record, b.Len, nil, b.Cols()...))
	if err != nil {
		return dst, atRow(err, d.done)
	}
	d.done += b.Len
	for _, row := range rows {
		dst = append(dst, row.(map[string]any))
	}
	return dst, nil
}

func looseValues(a *vec.Arena, v *vec.Vector) ([]any, error) {
	t := v.Type
	if !t.Kind().IsNested() || t.Name() != "" && usertype.Named(t.Name()) != nil {
		decoder, err := NewDecoder(anyType, t)
		if err != nil {
			return nil, err
		}
		return Append([]any{}, decoder, a, v)
	}
	v = vec.Flatten(a, v)
	var parts [][]any
	for i, child := range v.Children() {
		values, err := looseValues(a, child)
		switch {
		case err == nil:
			parts = append(parts, values)
		case t.Kind() == types.KindStruct:
			return nil, within(err, RowOf(err), "."+t.Field(i).Name)
		default:
			return nil, inList(err, v.Offsets())
		}
	}
	values := make([]any, v.Len)
	for row := range values {
		if v.IsNull(row) {
			continue
		}
		var err error
		values[row], err = looseValue(v, row, parts)
		if err != nil {
			return nil, &Error{Row: row, Err: err}
		}
	}
	return values, nil
}

// looseValue puts a row of a nested vector together from the values of its children.
func looseValue(v *vec.Vector, row int, parts [][]any) (any, error) {
	t := v.Type
	if t.Kind() == types.KindStruct {
		object := make(map[string]any, len(parts))
		for i, values := range parts {
			object[t.Field(i).Name] = values[row]
		}
		return object, nil
	}
	lo, hi := v.Offsets()[row], v.Offsets()[row+1]
	switch {
	case t.Kind() == types.KindArray:
		return parts[0][lo:hi:hi], nil
	case t.Key() == types.StringType:
		return entries[string](parts[0][lo:hi], parts[1][lo:hi])
	}
	return entries[any](parts[0][lo:hi], parts[1][lo:hi])
}

func entries[K comparable](keys, values []any) (map[K]any, error) {
	all := make(map[K]any, len(keys))
	for i, key := range keys {
		if data, ok := key.([]byte); ok {
			key = string(data)
		}
		if !reflect.ValueOf(key).Comparable() {
			return nil, fmt.Errorf("a Go map can't have keys of %T", key)
		}
		all[key.(K)] = values[i]
	}
	return all, nil
}

// FromMaps copies maps into a column for each key, in the order of their names.
func FromMaps(rows []map[string]any) (types.Schema, vec.Chunk, error) {
	record, err := structFor(valuesByKey(rows), 0)
	if err != nil {
		return nil, vec.Chunk{}, err
	}
	tuples := make([][]any, len(rows))
	for i, row := range rows {
		tuples[i], err = fieldsInOrder(row, record)
		if err != nil {
			return nil, vec.Chunk{}, fmt.Errorf("row %d: %w", i, err)
		}
	}
	encoder, err := NewEncoder(reflect.TypeFor[[]any](), record)
	if err != nil {
		return nil, vec.Chunk{}, err
	}
	v, err := encoder.Store(Lend(tuples))
	if err != nil {
		return nil, vec.Chunk{}, err
	}
	schema := v.Type.Fields()
	for i := range schema {
		schema[i].Nullable = true
	}
	return schema, vec.Chunk{Len: len(rows), Cols: v.Children()}, nil
}

var objectType = reflect.TypeFor[map[string]any]()

// asObject accepts a map[string]any by any name, unless that is a type of its own.
func asObject(v reflect.Value) (map[string]any, bool) {
	if v.Kind() != reflect.Map || !v.CanConvert(objectType) || v.Type() != objectType && usertype.Of(v.Type()) != nil {
		return nil, false
	}
	return v.Convert(objectType).Interface().(map[string]any), true
}

// isList reports whether v is a slice that is no more than its elements.
func isList(v reflect.Value) bool {
	if v.Kind() != reflect.Slice || usertype.IsBytes(v.Type()) {
		return false
	}
	return v.Type().Name() == "" || isAnySlice(v.Type()) && usertype.Of(v.Type()) == nil
}

// isUniform reports whether a list's Go type says all about the types inside it.
func isUniform(list reflect.Value) bool {
	kind := list.Type().Elem().Kind()
	return kind != reflect.Interface && kind != reflect.Map && kind != reflect.Slice
}

func valuesByKey(objects []map[string]any) map[string][]any {
	byKey := map[string][]any{}
	for _, object := range objects {
		for key, value := range object {
			byKey[key] = append(byKey[key], value)
		}
	}
	return byKey
}

func structFor(byKey map[string][]any, depth int) (types.Type, error) {
	var fields []types.Field
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		t, err := typeFor(byKey[key], depth)
		if errors.Is(err, errTooDeep) && depth > 0 {
			return t, err
		}
		if err != nil {
			return t, within(err, 0, "."+key)
		}
		fields = append(fields, types.Field{Name: key, Type: t})
	}
	return types.StructType(fields...), nil
}

var errTooDeep = errors.New("its values are nested too deeply, or contain themselves")

// typeFor returns the one type that holds all the values.
func typeFor(values []any, depth int) (types.Type, error) {
	const deepest = 64
	if depth > deepest {
		return types.Type{}, errTooDeep
	}
	var (
		objects     []map[string]any
		elements    []any
		leaf        types.Type
		first, last reflect.Type // of the values so far
	)
	for _, value := range values {
		v := reflect.ValueOf(value)
		if !v.IsValid() {
			continue
		}
		fits := true
		switch object, isObject := asObject(v); {
		case isObject:
			fits = first == nil || objects != nil
			objects = append(objects, object)
		case isList(v):
			fits = first == nil || elements != nil
			elements = appendElements(elements, v)
		case v.Type() != last:
			t, err := types.FromGo(v.Type())
			if err != nil {
				return t, err
			}
			leaf, fits = widen(leaf, t)
			fits = fits && objects == nil && elements == nil
		}
		if !fits {
			return types.Type{}, fmt.Errorf("it holds both %v and %v; convert its values to one type", first, v.Type())
		}
		last = v.Type()
		if first == nil {
			first = last
		}
	}
	switch {
	case objects != nil:
		return objectTypeFor(objects, depth+1)
	case elements != nil:
		elem, err := typeFor(elements, depth+1)
		return types.ArrayType(elem), err
	case first == nil:
		return types.StringType, nil // as a file's column of nothing but NULLs is
	}
	return leaf, nil
}

// appendElements adds at least a zero value, which has the type even of an empty list.
func appendElements(dst []any, list reflect.Value) []any {
	dst = append(dst, reflect.Zero(list.Type().Elem()).Interface())
	if !isUniform(list) {
		for i := range list.Len() {
			dst = append(dst, list.Index(i).Interface())
		}
	}
	return dst
}

// objectTypeFor gives a map where the keys are none, or so many that they must be data.
func objectTypeFor(objects []map[string]any, depth int) (types.Type, error) {
	const mostFields = 1000
	byKey := valuesByKey(objects)
	if len(byKey) > 0 && len(byKey) <= mostFields {
		return structFor(byKey, depth)
	}
	elem, err := typeFor(slices.Concat(slices.Collect(maps.Values(byKey))...), depth)
	return types.MapType(types.StringType, elem), err
}

// widen returns a type for the values of two, if they are one or are numbers that go together.
func widen(a, b types.Type) (types.Type, bool) {
	x, y := a.Kind(), b.Kind()
	switch {
	case a == b || a == types.VoidType:
		return b, true
	case a.Name() != "" || b.Name() != "" || !x.IsNumber() || !y.IsNumber():
		return a, false
	case x.IsInteger() && y.IsInteger():
		return types.BigIntType, true
	case x == types.KindDecimal:
		return a, y.IsInteger()
	case y == types.KindDecimal:
		return b, x.IsInteger()
	}
	return types.DoubleType, true
}

func fieldsInOrder(object map[string]any, t types.Type) (fields []any, err error) {
	fields = make([]any, t.NumFields())
	for i := range fields {
		f := t.Field(i)
		fields[i], err = dynamicForm(object[f.Name], f.Type)
		if err != nil {
			return nil, within(err, 0, "."+f.Name)
		}
	}
	return fields, nil
}

// dynamicForm returns a value as an encoder takes it from an interface, where a struct is a []any.
func dynamicForm(value any, t types.Type) (_ any, err error) {
	v := reflect.ValueOf(value)
	switch object, isObject := asObject(v); {
	case (isObject || isList(v)) && v.IsNil():
		return nil, nil
	case isObject && t.Kind() == types.KindStruct:
		return fieldsInOrder(object, t)
	case isObject:
		converted := make(map[string]any, len(object))
		for key, value := range object {
			converted[key], err = dynamicForm(value, t.Elem())
			if err != nil {
				return nil, within(err, 0, fmt.Sprintf("[%s]", key))
			}
		}
		return converted, nil
	case isList(v) && (!isUniform(v) || t.Elem() == types.DoubleType && v.Type().Elem().Kind() != reflect.Float64):
		converted := make([]any, v.Len())
		for i := range converted {
			converted[i], err = dynamicForm(v.Index(i).Interface(), t.Elem())
			if err != nil {
				return nil, within(err, 0, fmt.Sprintf("[%d]", i))
			}
		}
		return converted, nil
	case t == types.DoubleType && reflect.Indirect(v).CanInt():
		n := reflect.Indirect(v).Int()
		if _, accuracy := new(big.Float).SetInt64(n).Float64(); accuracy != big.Exact {
			return nil, fmt.Errorf("%d would lose digits among floats; convert the values to one type", n)
		}
	}
	return value, nil
}
