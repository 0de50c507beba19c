package lambda

import (
	"cmp"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/lists"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// entryTypes returns what a lambda over t is passed: a key and a value, or an
// element and, if it has room, an index.
func entryTypes(r *function.Request, t types.Type) []types.Type {
	params := vec.ChildTypes(t)
	if lambda := r.Args[1].Lambda; len(params) == 1 && lambda != nil && lambda.Arity == 2 {
		params = append(params, types.IntType)
	}
	return params
}

// overEntries binds a function that runs b on every entry of its list, and then calls finish.
func overEntries(t, result types.Type, traits factory.Traits, b body, finish func(a *vec.Arena, list, values *vec.Vector) (*vec.Vector, error)) *function.Bound {
	return factory.WithModes(factory.Bound(result, factory.Masked|traits, func(in *function.Input) (*vec.Vector, error) {
		list := in.Args[0]
		rows, params := vec.Parents(in.Arena, list), in.Arena.Vectors(2)
		if copy(params, list.Children()) < b.arity {
			column, indexes := vec.NewUnset[int32](in.Arena, types.IntType, len(rows))
			offsets := list.Offsets()
			for i, row := range rows {
				indexes[i] = int32(i) - offsets[row]
			}
			params[1] = column
		}
		values, err := b.run(in, rows, params...)
		if err != nil {
			return nil, err
		}
		return finish(in.Arena, list, values)
	}, t, b.result), function.Strict, function.Lazy)
}

// bindEntries binds the lambda of a function whose first argument is a list of the given kind.
func bindEntries(r *function.Request, kind types.Kind) (types.Type, body, error) {
	t, ok := listType(r.Args[0], kind)
	if !ok {
		return t, body{}, function.ErrNoMatch
	}
	b, err := bindBody(r, 1, entryTypes(r, t)...)
	return t, b, err
}

func bindTransform(r *function.Request) (*function.Bound, error) {
	t, b, err := bindEntries(r, types.KindArray)
	result := types.ArrayType(b.result)
	bound := overEntries(t, result, factory.Infallible, b, func(a *vec.Arena, list, values *vec.Vector) (*vec.Vector, error) {
		return vec.NewList(a, result, list.Offsets(), nil, values), nil
	})
	bound.KeepsLength = true
	return bound, err
}

func bindTransformKeys(r *function.Request) (*function.Bound, error) {
	t, b, err := bindEntries(r, types.KindMap)
	result := types.MapType(b.result, t.Elem())
	return overEntries(t, result, 0, b, func(a *vec.Arena, list, keys *vec.Vector) (*vec.Vector, error) {
		return lists.NewMap(a, result, list.Offsets(), nil, keys, list.Child(1))
	}), cmp.Or(err, lists.CheckKey(r, b.result))
}

func bindTransformValues(r *function.Request) (*function.Bound, error) {
	t, b, err := bindEntries(r, types.KindMap)
	result := types.MapType(t.Key(), b.result)
	return overEntries(t, result, factory.Infallible, b, func(a *vec.Arena, list, values *vec.Vector) (*vec.Vector, error) {
		return vec.NewList(a, result, list.Offsets(), nil, list.Child(0), values), nil
	}), err
}

func bindFilter(kind types.Kind) factory.Binder {
	return func(r *function.Request) (*function.Bound, error) {
		t, ok := listType(r.Args[0], kind)
		if !ok {
			return nil, function.ErrNoMatch
		}
		test, err := bindTest(r, entryTypes(r, t)...)
		return overEntries(t, t, factory.Infallible, test, func(a *vec.Arena, list, passed *vec.Vector) (*vec.Vector, error) {
			keep := vec.Scratch[bool](a, passed.Len)
			copy(keep, vec.Values[bool](passed))
			return lists.Filter(a, list, scalar.Without(keep, passed.Nulls), true), nil
		}), err
	}
}
