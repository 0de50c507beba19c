package collection

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/internal/fn/builtin/lists"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func constructors() []udf.Function {
	return []udf.Function{
		factory.Scalar("struct", "[value]...", bindStruct,
			udf.Doc("Makes a struct whose fields are named after the arguments."), udf.Example("struct(1 AS a, 'x')", "{1, x}")),

		factory.Scalar("named_struct", "[name], [value]...", bindNamedStruct,
			udf.Doc("Makes a struct from constant names and their values."), udf.Example("named_struct('a', 1, 'b', 'x').b", "x")),

		factory.Scalar("array", "[value]...", bindArray, udf.Doc("Makes an array of its arguments."), udf.Example("array(1, 2)", "[1, 2]")),

		factory.Scalar("map", "[key], [value]...", bindMap,
			udf.Doc("Makes a map from keys and their values."), udf.Example("map('a', 1, 'b', 2)", "{a -> 1, b -> 2}")),

		factory.Scalar("array_repeat", "value, count", bindRepeat,
			udf.Doc("Makes an array that holds a value count times."), udf.Example("array_repeat('a', 2)", "[a, a]")),

		factory.Scalar("arrays_zip", "array...", bindZip, udf.Doc("Makes an array of structs from the elements at each position, padding with NULL."),
			udf.Example("arrays_zip(array(1, 2), array('a'))", "[{1, a}, {2, null}]")),
	}
}

func bindStruct(r *function.Request) (*function.Bound, error) {
	fields := lo.Map(r.Args, func(arg function.Arg, i int) types.Field {
		return types.Field{Name: cmp.Or(arg.Name, "col"+strconv.Itoa(i+1)), Type: arg.Type}
	})
	t := types.StructType(fields...)
	return factory.WithModes(factory.Bound(t, safe, func(in *function.Input) (*vec.Vector, error) {
		return vec.NewStruct(in.Arena, t, in.Len, nil, in.Args...), nil
	}, factory.TypesOf(r.Args)...), function.Nullable), nil
}

func checkPairs(r *function.Request) error {
	if len(r.Args)%2 != 0 {
		return fault.New("WRONG_NUM_ARGS", "%s takes its arguments in pairs, but was given %d", r.Name, len(r.Args))
	}
	return nil
}

// alternate returns every second one of all, starting with the first.
func alternate[T any](dst, all []T, first int) []T {
	for i := range dst {
		dst[i] = all[2*i+first]
	}
	return dst
}

func bindNamedStruct(r *function.Request) (*function.Bound, error) {
	if err := checkPairs(r); err != nil {
		return nil, err
	}
	var fields []types.Field
	for pair := range slices.Chunk(r.Args, 2) {
		name, ok := function.ConstOf[string](pair[0], types.StringType)
		if !ok || pair[0].Type != types.StringType {
			return nil, factory.Mismatch(r, "a constant string as each name")
		}
		fields = append(fields, types.Field{Name: name, Type: pair[1].Type})
	}
	t := types.StructType(fields...)
	b := factory.Bound(t, safe, func(in *function.Input) (*vec.Vector, error) {
		return vec.NewStruct(in.Arena, t, in.Len, nil, alternate(in.Arena.Vectors(len(fields)), in.Args, 1)...), nil
	}, factory.TypesOf(r.Args)...)
	b.Modes = slices.Repeat([]function.Mode{function.Consumed, function.Nullable}, len(fields))
	return b, nil
}

func bindArray(r *function.Request) (*function.Bound, error) {
	elem, ok := function.CommonArgType(r.Args...)
	if !ok {
		return nil, factory.Mismatch(r, "elements of one type")
	}
	t := types.ArrayType(elem)
	return factory.WithModes(factory.Bound(t, safe, func(in *function.Input) (*vec.Vector, error) {
		if err := checkCopies("array", in.Args); err != nil {
			return nil, err
		}
		return vec.NewList(in.Arena, t, evenOffsets(in, len(in.Args)), nil, lists.Interleave(in.Arena, elem, in.Args)), nil
	}, factory.Spread(r, elem)...), function.Nullable), nil
}

// checkCopies bounds the collections that go into another, since array(a, a) doubles them.
func checkCopies(name string, args []*vec.Vector) error {
	total := limit.Total{Function: name}
	for _, arg := range args {
		if arg.Layout().IsNested() {
			if err := total.Add(arg); err != nil {
				return err
			}
		}
	}
	return nil
}

// evenOffsets returns the offsets of lists that all have one size.
func evenOffsets(in *function.Input, size int) []int32 {
	offsets := vec.Scratch[int32](in.Arena, in.Len+1)
	for row := range offsets {
		offsets[row] = int32(row * size)
	}
	return offsets
}

func bindMap(r *function.Request) (*function.Bound, error) {
	if err := checkPairs(r); err != nil {
		return nil, err
	}
	n := len(r.Args) / 2
	key, keysAgree := function.CommonArgType(alternate(make([]function.Arg, n), r.Args, 0)...)
	value, valuesAgree := function.CommonArgType(alternate(make([]function.Arg, n), r.Args, 1)...)
	if !keysAgree || !valuesAgree {
		return nil, factory.Mismatch(r, "keys of one type and values of one type")
	}
	t := types.MapType(key, value)
	return factory.WithModes(factory.Bound(t, masked, func(in *function.Input) (*vec.Vector, error) {
		if err := checkCopies("map", in.Args); err != nil {
			return nil, err
		}
		a := in.Arena
		keys := lists.Interleave(a, key, alternate(a.Vectors(n), in.Args, 0))
		return lists.NewMap(a, t, evenOffsets(in, n), nil, keys, lists.Interleave(a, value, alternate(a.Vectors(n), in.Args, 1)))
	}, slices.Repeat([]types.Type{key, value}, n)...), function.Nullable), lists.CheckKey(r, key)
}

func bindRepeat(r *function.Request) (*function.Bound, error) {
	if !isIndex(r.Args[1]) {
		return nil, function.ErrNoMatch
	}
	t := types.ArrayType(r.Args[0].Type)
	return factory.WithModes(factory.Bound(t, 0, func(in *function.Input) (*vec.Vector, error) {
		values, counts := in.Args[0], vec.Values[int32](in.Args[1])
		tally, text := limit.Tally{Function: "array_repeat"}, limit.Tally{Function: "array_repeat"}
		for row, count := range counts {
			leaves, bytes := values.Measure(row, row+1)
			if err := cmp.Or(tally.Elements(int64(max(count, 0))*leaves), text.Bytes(int64(max(count, 0))*bytes)); err != nil {
				return nil, err
			}
		}
		p := lists.NewPicker(in.Arena, in.Len, tally.Total())
		for row, count := range counts {
			for range count {
				p.Add(int32(row))
			}
			p.EndRow()
		}
		return p.List(t, nil, values), nil
	}, t.Elem(), types.IntType), function.Nullable, function.Strict), nil
}

func bindZip(r *function.Request) (*function.Bound, error) {
	fields, params := make([]types.Field, len(r.Args)), make([]types.Type, len(r.Args))
	for i, arg := range r.Args {
		var ok bool
		params[i], ok = lists.ArrayOf(arg)
		if !ok {
			return nil, function.ErrNoMatch
		}
		fields[i] = types.Field{Name: cmp.Or(arg.Name, strconv.Itoa(i)), Type: params[i].Elem()}
	}
	t := types.ArrayType(types.StructType(fields...))
	return factory.Bound(t, safe, func(in *function.Input) (*vec.Vector, error) {
		offsets, columns := lists.Align(in.Arena, in.Skip, in.Args...)
		return vec.NewList(in.Arena, t, offsets, nil, vec.NewStruct(in.Arena, t.Elem(), columns[0].Len, nil, columns...)), nil
	}, params...), nil
}
