package parquet

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// Parquet has no type for our intervals. Spark stores their months or microseconds as
// integers and tells them apart by its own schema, under this key, and so do we.
const sparkSchemaKey = "org.apache.spark.sql.parquet.row.metadata"

func hasInterval(t types.Type) bool {
	return t.Kind().IsInterval() && vec.UnitOf(t) != vec.Millis || slices.ContainsFunc(vec.ChildTypes(t), hasInterval)
}

// hasDuration reports whether t has a day-time interval that is stored as an integer. Readers
// built on Arrow know it by Arrow's schema.
func hasDuration(t types.Type) bool {
	return t.Kind() == types.KindDayTimeInterval && vec.UnitOf(t) != vec.Millis || slices.ContainsFunc(vec.ChildTypes(t), hasDuration)
}

// appendIntervals writes flat intervals of whole milliseconds as Parquet's own: months, days and milliseconds.
func appendIntervals(dst []byte, v *vec.Vector) ([]byte, error) {
	for _, micros := range vec.Values[int64](v) {
		if micros < 0 || micros%1000 != 0 {
			return dst, fmt.Errorf("it was read as Parquet's INTERVAL, which can't hold one of its values; cast it to %v", v.Type)
		}
		dst = binary.LittleEndian.AppendUint32(append(dst, 0, 0, 0, 0), uint32(micros/calendar.MicrosPerDay))
		dst = binary.LittleEndian.AppendUint32(dst, uint32(micros%calendar.MicrosPerDay/1000))
	}
	return dst, nil
}

type object = map[string]any

// sparkNames has the names that Spark's JSON doesn't spell as its SQL does.
var sparkNames = map[types.Type]string{
	types.TinyIntType: "byte", types.SmallIntType: "short", types.IntType: "integer", types.BigIntType: "long",
	types.UUIDType: "binary",
}

// sparkType returns t in the shape of Spark's JSON.
func sparkType(t types.Type) any {
	if vec.UnitOf(t) == vec.Nanos { // Spark has no such type, and would take them for microseconds
		return "long"
	}
	switch kind := t.Kind(); {
	case !kind.IsNested():
		return cmp.Or(sparkNames[t.Stored()], t.Stored().String())
	case kind == types.KindArray:
		return object{"type": "array", "elementType": sparkType(t.Elem()), "containsNull": true}
	case kind == types.KindMap:
		return object{"type": "map", "keyType": sparkType(t.Key()), "valueType": sparkType(t.Elem()), "valueContainsNull": true}
	}
	var fields []object
	for _, f := range t.Fields() {
		fields = append(fields, object{"name": f.Name, "type": sparkType(f.Type), "nullable": true, "metadata": object{}})
	}
	return object{"type": "struct", "fields": fields}
}

// restoreIntervals retypes the integers that Spark's schema calls intervals, and the groups that it
// calls variants, which Spark 4.0 doesn't annotate. That schema is
// another program's, so what doesn't match the file is passed over.
func restoreIntervals(root *node, text string) {
	var schema any
	isOfUse := strings.Contains(text, `"interval `) || strings.Contains(text, `"variant"`)
	if isOfUse && json.Unmarshal([]byte(text), &schema) == nil {
		root.restoreIntervals(schema)
	}
}

func (n *node) restoreIntervals(sparkType any) {
	described, _ := sparkType.(object)
	children := object{"element": described["elementType"], "key": described["keyType"], "value": described["valueType"]}
	fields, _ := described["fields"].([]any)
	for _, field := range fields {
		field, _ := field.(object)
		name, _ := field["name"].(string)
		children[name] = field["type"]
	}
	for i, name := range childNames(n.typ) {
		n.children[i].restoreIntervals(children[name])
	}
	n.followChildren()
	if sparkType == "variant" {
		n.readAsVariant()
	}
	if name, ok := sparkType.(string); ok && n.typ.Kind().IsInteger() {
		if t, err := types.Parse(name); err == nil && t.Kind().IsInterval() && vec.LayoutOf(vec.InMicros(t)) == vec.LayoutOf(n.typ) {
			n.typ = vec.InMicros(t)
		}
	}
}
