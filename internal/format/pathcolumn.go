package format

import (
	"fmt"
	"slices"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/cast"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/format/infer"
	"github.com/weft/weft/types"
)

// A pathColumn has one value for each file, which comes from the file's path.
type pathColumn struct {
	types.Field
	values *vec.Vector
}

func fileColumn(files []*entry, name string) pathColumn {
	b := vec.NewBuilder(types.StringType)
	for _, e := range files {
		b.AppendString(e.name)
	}
	return pathColumn{types.Field{Name: name, Type: types.StringType}, b.Vector()}
}

// A fileKey is what one file's path says of one key.
type fileKey struct {
	keyValue
	written  types.Type
	isTagged bool // so written is known
}

// folderColumns returns a column for each key of the files' folders. Its type is the one in
// given, or else the one that it was written with, or else is inferred. A time with no offset is in the zone.
func folderColumns(files []*entry, given types.Schema, goStruct *Struct, zone calendar.Zone) ([]pathColumn, error) {
	fields, keys := gatherKeys(files)
	columns := make([]pathColumn, len(fields))
	places, err := Match(given, goStruct.Rename(columnNames(fields)))
	if err != nil {
		return nil, err
	}
	for k, field := range fields {
		if i := slices.Index(places, k); i >= 0 {
			field.Name, field.Type = given[i].Name, given[i].Type
		} else if written, ok := writtenType(keys[k]); ok {
			field.Type = written
		} else {
			field.Type = inferredType(keys[k])
		}
		b := vec.NewBuilder(field.Type)
		for i, key := range keys[k] {
			if !appendKey(b, field.Type, key.keyValue, zoneOfKey(key.written, zone)) {
				return nil, fmt.Errorf("%s: the folder's %s, %v, is not of type %v", files[i].name, field.Name, key.keyValue, field.Type)
			}
		}
		columns[k] = pathColumn{field, b.Vector()}
	}
	return columns, nil
}

// gatherKeys returns the keys, and for each what every file says of it.
func gatherKeys(files []*entry) (fields types.Schema, keys [][]fileKey) {
	names, tags := Names{}, tagReader{}
	for i, e := range files {
		for depth, f := range e.folders {
			k, found := names.Find(f.key)
			if !found {
				k = len(fields)
				names.Add(f.key, k)
				fields = append(fields, types.Field{Name: f.key, Nullable: true})
				keys = append(keys, slices.Repeat([]fileKey{{keyValue: nullKey}}, len(files)))
			}
			tag, isTagged := tags.at(e.name, len(e.folders)-1-depth)
			keys[k][i] = fileKey{tag.valueIn(f.keyValue), tag.typ, isTagged}
		}
	}
	return fields, keys
}

// writtenType returns the type that holds those that the files were written with. It reports
// false if none records one, or if the folders of those that don't would not read whole as it.
func writtenType(keys []fileKey) (t types.Type, ok bool) {
	for _, key := range keys {
		switch {
		case !key.isTagged:
		case !ok:
			t, ok = key.written, true
		case key.written != t:
			t, ok = widen(t, key.written)
			if !ok {
				return types.StringType, true
			}
		}
	}
	if !ok || t.Kind() == types.KindString {
		return t, ok
	}
	spellings, last := map[keyValue]keyValue{}, nullKey
	for _, key := range keys {
		if key.isNull || key.keyValue == last {
			continue
		}
		last = key.keyValue
		v, fits := canonicalKey(t, key.keyValue, calendar.UTC)
		if !fits {
			return t, false
		}
		if key.isTagged {
			continue
		}
		if other, seen := spellings[v]; seen && other != key.keyValue {
			return t, false
		}
		spellings[v] = key.keyValue
	}
	return t, true
}

// inferredType returns the type of a key's values, if that spells each as its folder does.
// Otherwise 1.1 and 1.10 would be one value.
func inferredType(keys []fileKey) types.Type {
	var texts []string
	for _, key := range keys {
		if !key.isNull && key.value != nullWord {
			texts = append(texts, key.value)
		}
	}
	texts = slices.Compact(texts)
	var evidence infer.Column
	for _, text := range texts {
		evidence.Observe(text, infer.Boolean|folderReadings, folderRules)
	}
	t := evidence.Verdict().Type
	if len(texts) == 0 {
		return types.StringType
	}
	for _, text := range texts {
		if v, ok := canonicalKey(t, keyValue{value: text}, calendar.UTC); !ok || v.value != text {
			return types.StringType
		}
	}
	return t
}

// nullWord is NULL in the folders of DuckDB up to 1.4. In a key of strings it may be one, so stays one.
const nullWord = "NULL"

// folderRules let no other word be NULL.
var folderRules = &infer.Rules{NullWords: []string{}}

const folderReadings = infer.Point | infer.ISO

// zoneOfKey returns the zone of a folder's time that has no offset. Our own writes leave that out only in UTC.
func zoneOfKey(written types.Type, reader calendar.Zone) calendar.Zone {
	if written.Kind() == types.KindTimestamp {
		return calendar.UTC
	}
	return reader
}

// appendKey appends a folder's value to a builder of type t, or reports that it is not of that type.
func appendKey(b *vec.Builder, t types.Type, v keyValue, zone calendar.Zone) bool {
	if v.isNull || v.value == nullWord && t.Kind() != types.KindString {
		b.AppendNull()
		return true
	}
	if t.Kind().IsNested() || t == types.VoidType {
		return false
	}
	if codec.IsInferred(t) && codec.FromText(t) != nil {
		return codec.TextParser(t)(b, v.value) == nil
	}
	rules := *folderRules
	rules.Zone = zone
	parser := infer.Parser{Type: t, Readings: folderReadings, Rules: &rules}
	if parser.Append(b, v.value) {
		return true
	}
	value := uncast(v.value, t.Stored())
	if value != nil {
		b.Append(new(vec.Arena), vec.Retype(nil, value, t))
	}
	return value != nil
}

// uncast returns the value that CAST spells as text, or nil. Keys are written so, and
// inference leaves some of them alone: intervals, and years that don't have four digits.
func uncast(text string, t types.Type) *vec.Vector {
	op, ok := cast.Between(types.StringType, t)
	if !ok {
		return nil
	}
	kernel, err := op.Bind(&function.Request{Name: "cast", Args: []function.Arg{{Type: types.StringType}}}).NewKernel(nil)
	if err != nil {
		return nil
	}
	b := vec.NewBuilder(types.StringType)
	b.AppendString(text)
	value, err := kernel(&function.Input{Arena: new(vec.Arena), Len: 1, Args: []*vec.Vector{b.Vector()}})
	if err != nil || keyAt(value, 0, calendar.UTC).value != text {
		return nil
	}
	return value
}

// keyAt returns a row of v as a write in a zone spells it. The offset keeps apart the times that the clocks repeat.
func keyAt(v *vec.Vector, row int, zone calendar.Zone) keyValue {
	if v.IsNull(row) {
		return nullKey
	}
	if v.Type.Kind() == types.KindTimestamp && !zone.IsUTC() {
		micros, nanos := v.TimeAt(row)
		return keyValue{value: string(calendar.AppendInstant(nil, micros, nanos, zone))}
	}
	return keyValue{value: string(codec.AppendText(nil, vec.Retype(nil, v, v.Type.Stored()), row))}
}

// canonicalKey respells a folder's value as a write of type t does. If it is not of that type, it stays as it is.
func canonicalKey(t types.Type, v keyValue, zone calendar.Zone) (_ keyValue, ok bool) {
	return respellKey(t, v, zone, zone)
}

// respellKey is [canonicalKey] for a value that is read in one zone and written in another.
func respellKey(t types.Type, v keyValue, from, to calendar.Zone) (_ keyValue, ok bool) {
	if v.isNull || t.Kind() == types.KindString {
		return v, true
	}
	b := vec.NewBuilder(t)
	if v.value == "" || !appendKey(b, t, v, from) {
		return v, false
	}
	return keyAt(b.Vector(), 0, to), true
}
