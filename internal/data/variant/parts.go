package variant

import (
	"slices"

	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// Parquet and Arrow hold a variant in parts: a struct with these fields. A shredded one has
// in its typed value what fits that type, and the rest in its value.
const (
	MetadataField = "metadata"
	ValueField    = "value"
	typedField    = "typed_value"
)

// Split returns the parts of variants as views, which are empty in the NULL rows.
func Split(a *vec.Arena, v *vec.Vector) (metadatas, values []string) {
	metadatas, values = vec.Alloc[string](a, v.Len), vec.Alloc[string](a, v.Len)
	for row, stored := range vec.Values[string](vec.Flatten(a, v))[:v.Len] {
		if !v.IsNull(row) {
			value := Of(stored)
			metadatas[row], values[row] = string(value.metadata), value.data
		}
	}
	return metadatas, values
}

// IsParts reports whether [Join] takes values of type t.
func IsParts(t types.Type) bool {
	fields := t.Fields()
	at := slices.IndexFunc(fields, func(f types.Field) bool { return f.Name == MetadataField && f.Type == types.BinaryType })
	return at >= 0 && areShreds(slices.Delete(slices.Clone(fields), at, at+1))
}

// areShreds reports whether fields are a value, a typed value, or one of each.
func areShreds(fields types.Schema) bool {
	isOther := func(f types.Field) bool {
		return (f.Name != ValueField || f.Type != types.BinaryType) && (f.Name != typedField || !isShredded(f.Type))
	}
	return (len(fields) == 1 || len(fields) == 2 && fields[0].Name != fields[1].Name) && !slices.ContainsFunc(fields, isOther)
}

func isShredded(t types.Type) bool {
	if t.Kind() == types.KindArray || t.Kind() == types.KindStruct {
		return !slices.ContainsFunc(vec.ChildTypes(t), func(child types.Type) bool { return !areShreds(child.Fields()) })
	}
	return Holds(t)
}

// shreds are a column of values, in either of the fields or both. One that the file lacks is nil.
type shreds struct {
	value, typed *vec.Vector
	children     []shreds // of a typed array's elements, or of a typed object's members
	keys         []string
}

func shredsOf(a *vec.Arena, group *vec.Vector) (s shreds) {
	group = vec.Flatten(a, group)
	s.value, s.typed = fieldOf(a, group, ValueField), fieldOf(a, group, typedField)
	if s.typed == nil {
		return s
	}
	for _, child := range s.typed.Children() {
		s.children = append(s.children, shredsOf(a, child))
	}
	for _, f := range s.typed.Type.Fields() {
		s.keys = append(s.keys, jsontext.ValidUTF8(f.Name))
	}
	return s
}

func fieldOf(a *vec.Arena, group *vec.Vector, name string) *vec.Vector {
	for i, field := range group.Children() {
		if group.Type.Field(i).Name == name {
			return vec.Flatten(a, field)
		}
	}
	return nil
}

func has(v *vec.Vector, row int) bool { return v != nil && !v.IsNull(row) }

// Join makes variants of type t from their parts, whose bytes it doesn't trust.
func Join(a *vec.Arena, t types.Type, parts *vec.Vector) (*vec.Vector, error) {
	parts = vec.Flatten(a, parts)
	s, metadatas := shredsOf(a, parts), fieldOf(a, parts, MetadataField)
	b := newBuilder()
	var r recognizer
	out, err := each(a, t, parts, func(dst []byte, row int) ([]byte, error) {
		if metadatas.IsNull(row) {
			return dst, errMetadata
		}
		keys, err := b.check(vec.At[string](metadatas, row))
		if err != nil {
			return dst, err
		}
		if has(s.value, row) && !has(s.typed, row) {
			if value := vec.At[string](s.value, row); r.recognizes(keys, value) {
				return append(append(dst, keys.data...), value...), nil
			}
		}
		b.unshred(keys, &s, row)
		return b.finish(dst)
	})
	b.release()
	return out, err
}

func (b *builder) unshred(keys dictionary, s *shreds, row int) {
	switch hasValue, isTyped := has(s.value, row), has(s.typed, row); {
	case !isTyped && !hasValue:
		b.null()
	case !isTyped:
		b.copy(keys, vec.At[string](s.value, row))
	case s.typed.Layout() == vec.Struct:
		object := b.begin(basicObject)
		for i := range s.children {
			if member := &s.children[i]; has(member.value, row) || has(member.typed, row) {
				b.name(s.keys[i])
				b.unshred(keys, member, row)
			}
		}
		if hasValue {
			b.copyMembers(keys, vec.At[string](s.value, row))
		}
		b.end(object)
	case hasValue:
		b.fail(errBoth)
	case s.typed.Layout() == vec.List:
		array, offsets := b.begin(basicArray), s.typed.Offsets()
		for i := offsets[row]; i < offsets[row+1]; i++ {
			b.unshred(keys, &s.children[0], int(i))
		}
		b.end(array)
	default:
		b.row(s.typed, row)
	}
}
