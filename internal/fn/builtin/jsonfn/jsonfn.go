// Package jsonfn holds the built-in functions that read and write JSON text.
//
// As in Spark, they read strings in single quotes too, and ignore what follows the first value.
package jsonfn

import (
	"database/sql"

	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

var str = types.StringType

// Functions returns the family.
func Functions() []udf.Function {
	return []udf.Function{
		factory.Scalar("get_json_object", "json, path", scalar.Of(scalar.New(getObject, str, str, str).OnlyNull()),
			udf.Doc("Returns the text at a path such as $.a[0] or $.a[*].b, or NULL if there is none."),
			udf.Example(`get_json_object('{"a": [7, 8]}', '$.a[1]')`, "8")),
		udf.Func1("json_array_length", arrayLength, udf.Infallible(),
			udf.Doc("Counts the elements of a JSON array, or gives NULL for other text."), udf.Example("json_array_length('[1, [2, 3]]')", "2")),
		factory.Scalar("json_object_keys", "json", scalar.Of(scalar.New(objectKeys, types.ArrayType(str), str).OnlyNull()),
			udf.Doc("Returns the keys of a JSON object, or NULL for other text."), udf.Example(`json_object_keys('{"a": 1, "b": 2}')`, "[a, b]")),
		factory.Scalar("from_json", "json, schema, [options]", scalar.Choose(chooseFromJSON),
			udf.Doc("Reads JSON as a struct, array or map; what doesn't fit is NULL, unless the mode is FAILFAST."),
			udf.Example(`from_json('{"a": 1}', 'a int, b string')`, "{1, null}")),
		factory.Scalar("schema_of_json", "json, [options]", scalar.Choose(chooseSchema),
			udf.Doc("Describes the type of a constant JSON text, as from_json takes it."), udf.Example(`schema_of_json('[{"a": 1}]')`, "ARRAY<STRUCT<a: BIGINT>>")),
		factory.Scalar("to_json", "value, [options]", scalar.Choose(chooseToJSON),
			udf.Doc("Writes a struct, array, map or variant as JSON."), udf.Example("to_json(named_struct('a', array(1, 2)))", `{"a":[1,2]}`)),
	}
}

// Plain returns a string's content, and any other JSON value in compact form.
func Plain(a *vec.Arena, value string) string {
	if jsontext.KindOf(value) == jsontext.String {
		return jsontext.Content(value)
	}
	s := jsontext.Scanner{Arena: a}
	s.Reset(value)
	return a.Seal(jsontext.AppendCompact(a.Text(len(value)), &s))
}

func arrayLength(text string) (n sql.Null[int32]) {
	var s jsontext.Scanner
	s.Reset(forPaths.strict(nil, text))
	if s.Peek() != jsontext.Array {
		return n
	}
	for more := s.Enter(); more; more = s.NextElement() {
		s.Skip()
		n.V++
	}
	n.Valid = s.Err() == nil
	return n
}

// Members takes apart the JSON objects in a vector of strings.
func Members(a *vec.Arena, v *vec.Vector) jsontext.Parts {
	return jsontext.Split(a, types.MapType(str, str), forPaths.strictAll(a, v))
}

func objectKeys(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	objects := Members(c.Arena, args[0])
	return vec.NewList(c.Arena, types.ArrayType(str), objects.Offsets, objects.Nulls, vec.Of(c.Arena, str, objects.Children[0], nil))
}
