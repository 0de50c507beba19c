// Package variant holds the built-in functions of the variant type, which holds a value of any shape.
package variant

import (
	"slices"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/data/variant"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/cast"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/jsonfn"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

// Functions returns the family.
func Functions() []udf.Function {
	parse := scalar.NewFallible(parseJSON, types.VariantType, types.StringType)
	return []udf.Function{
		factory.Scalar("parse_json", "json", scalar.Of(parse),
			udf.Doc("Reads JSON as a variant."), udf.Example(`to_json(parse_json('{"b": 1.50, "a": 2}'))`, `{"a":2,"b":1.5}`)),
		factory.Scalar("try_parse_json", "json", scalar.Of(parse.Lenient(true).OnlyNull()),
			udf.Doc("Is parse_json, but gives NULL for malformed JSON."), udf.Example("try_parse_json('{') IS NULL", "true")),
		factory.Scalar("variant_get", "variant, path, [type]", scalar.Choose(chooseGet(false)),
			udf.Doc("Returns the part of a variant at a path such as $.a[0], cast to a constant type."),
			udf.Example(`variant_get(parse_json('{"a": [7]}'), '$.a[0]', 'int')`, "7")),
		factory.Scalar("try_variant_get", "variant, path, [type]", scalar.Choose(chooseGet(true)),
			udf.Doc("Is variant_get, but gives NULL for what can't be cast."), udf.Example(`try_variant_get(parse_json('"x"'), '$', 'int') IS NULL`, "true")),
		factory.Scalar("is_variant_null", "variant", func(*function.Request) (*function.Bound, error) {
			return factory.WithModes(factory.Bound(types.BooleanType, factory.Infallible, holdsNull, types.VariantType), function.Nullable), nil
		}, udf.Doc("Reports whether a variant holds JSON's null, which SQL's NULL does not."), udf.Example("is_variant_null(parse_json('null'))", "true")),
		factory.Scalar("to_variant_object", "value", scalar.Choose(chooseToObject),
			udf.Doc("Makes a variant of an array, a struct or a map with strings for keys; the last two become objects."),
			udf.Example("to_variant_object(named_struct('b', 1, 'a', array(2)))", `{"a":[2],"b":1}`)),
		factory.Scalar("schema_of_variant", "variant", scalar.Of(scalar.New(schemas, types.StringType, types.VariantType)),
			udf.Doc("Describes the type of what a variant holds."), udf.Example(`schema_of_variant(parse_json('[{"a": 1.5}]'))`, "ARRAY<OBJECT<a: DECIMAL(2,1)>>")),
	}
}

func parseJSON(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	texts := vec.Values[string](args[0])
	return scalar.EachText(c, types.VariantType, func(dst []byte, row int) ([]byte, error) {
		dst, err := variant.Parse(c.Arena, dst, texts[row], variant.Strict)
		if err != nil {
			err = fault.New("MALFORMED_RECORD_IN_PARSING", "%w", err)
		}
		return dst, err
	})
}

func holdsNull(in *function.Input) (*vec.Vector, error) {
	out, marks := vec.NewUnset[bool](in.Arena, types.BooleanType, in.Len)
	for row, stored := range vec.Values[string](in.Args[0]) {
		marks[row] = !in.Args[0].IsNull(row) && variant.Of(stored).Kind() == variant.Null
	}
	return out, nil
}

func chooseGet(try bool) scalar.Chooser {
	return func(args []function.Arg) (scalar.Op, error) {
		op := get(types.VariantType)
		if len(args) == 2 {
			return op, nil
		}
		t, err := jsonfn.TypeOf(args[2])
		if err != nil {
			return op, err
		}
		convert, ok := cast.Between(types.VariantType, t)
		if !ok {
			return op, fault.New("DATATYPE_MISMATCH", "cannot cast variant to %v", t)
		}
		if t.Name() != "" {
			return op.Then(convert).Lenient(try), nil
		}
		return get(t).Lenient(try), nil
	}
}

var errPath = scalar.AsFatal(fault.New("INVALID_VARIANT_GET_PATH", "a path is $ and then any of .key, ['key'] and [index]"))

// get casts what a path leads to, without making a variant of it first.
func get(t types.Type) scalar.Op {
	return scalar.NewFallible(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		return cast.Variants(c, t, follow(c, args))
	}, t, types.VariantType, types.StringType).OrNull()
}

func follow(c *scalar.Call, args []*vec.Vector) variant.Values {
	stored, paths := scalar.Load[string](c.Arena, args[0]), scalar.Load[string](c.Arena, args[1])
	var steps []jsontext.Step
	var current variant.Path
	parsed := scalar.Memo[*variant.Path]{Make: func(path string) (*variant.Path, error) {
		var ok bool
		steps, ok = jsontext.ParsePath(steps[:0], path)
		current.Reset(steps...)
		return scalar.Checked(&current, ok && !slices.Contains(steps, jsontext.Step{Index: jsontext.Every}), errPath)
	}}
	values := variant.NewValues(c.Arena, c.Len)
	for row := range c.Len {
		if c.IsNull(row) {
			continue
		}
		path, err := parsed.Get(paths[row])
		if err != nil {
			c.Fail(row, err)
			continue
		}
		values.Set(row, path.Follow(variant.Of(stored[row])))
	}
	return values
}
