package collection

import (
	"math"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/internal/fn/builtin/lists"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func edits() []udf.Function {
	return []udf.Function{
		factory.Scalar("array_append", "array, value", onArray(bindInsertAt(-1)),
			udf.Doc("Adds a value at the end of an array."), udf.Example("array_append(array(1), 2)", "[1, 2]")),

		factory.Scalar("array_prepend", "array, value", onArray(bindInsertAt(1)),
			udf.Doc("Adds a value at the start of an array."), udf.Example("array_prepend(array(1), 2)", "[2, 1]")),

		factory.Scalar("array_insert", "array, position, value", onArray(bindInsert),
			udf.Doc("Puts a value at a position from 1, or from -1 backwards, padding with NULL to reach it."),
			udf.Example("array_insert(array(1, 2), 2, 9)", "[1, 9, 2]")),

		factory.Scalar("array_remove", "array, value", onArray(bindRemove),
			udf.Doc("Removes every element that equals a value."), udf.Example("array_remove(array(1, 2, 1), 1)", "[2]")),

		factory.Scalar("array_compact", "array", sameArray(compact),
			udf.Doc("Removes the NULL elements."), udf.Example("array_compact(array(1, NULL))", "[1]")),

		factory.Scalar("reverse", "array", sameArray(reverse),
			udf.Doc("Reverses the order of an array's elements."), udf.Example("reverse(array(1, 2))", "[2, 1]")),

		factory.Scalar("slice", "array, start, length", onArray(func(_ *function.Request, t types.Type) *function.Bound {
			return factory.Bound(t, masked, slice, t, types.IntType, types.IntType)
		}),
			udf.Doc("Returns up to length elements from a position, counted from 1 or from -1 backwards."), udf.Example("slice(array(1, 2, 3), 2, 5)", "[2, 3]")),

		factory.Scalar("concat", "array...", bindConcat, udf.Doc("Joins arrays end to end."), udf.Example("concat(array(1), array(2, 3))", "[1, 2, 3]")),

		factory.Scalar("flatten", "arrays", onArray(func(_ *function.Request, t types.Type) *function.Bound {
			inner, ok := lists.ArrayOf(function.Arg{Type: t.Elem()})
			if !ok {
				return nil
			}
			return factory.Bound(inner, safe|factory.Nullable, flatten, types.ArrayType(inner))
		}), udf.Doc("Joins the arrays in an array end to end; NULL if one of them is."), udf.Example("flatten(array(array(1), array(2, 3)))", "[1, 2, 3]")),
	}
}

// sameArray binds a function from an array to another of its type.
func sameArray(k function.Kernel) factory.Binder {
	return onArray(func(_ *function.Request, t types.Type) *function.Bound { return factory.Bound(t, safe, k, t) })
}

func bindInsertAt(position int32) func(*function.Request, types.Type) *function.Bound {
	return func(r *function.Request, t types.Type) *function.Bound {
		elem, ok := lists.Common(t.Elem(), r.Args[1].Type)
		if !ok {
			return nil
		}
		t = types.ArrayType(elem)
		return factory.WithModes(factory.Bound(t, masked, func(in *function.Input) (*vec.Vector, error) {
			return insert(in, factory.Optional(in, math.MaxInt, position), in.Args[1])
		}, t, elem), function.Strict, function.Nullable)
	}
}

func bindInsert(r *function.Request, t types.Type) *function.Bound {
	elem, ok := lists.Common(t.Elem(), r.Args[2].Type)
	if !ok || !isIndex(r.Args[1]) {
		return nil
	}
	t = types.ArrayType(elem)
	return factory.WithModes(factory.Bound(t, masked, func(in *function.Input) (*vec.Vector, error) {
		return insert(in, vec.Values[int32](in.Args[1]), in.Args[2])
	}, t, types.IntType, elem), function.Strict, function.Strict, function.Nullable)
}

func insert(in *function.Input, positions []int32, values *vec.Vector) (*vec.Vector, error) {
	array := in.Args[0]
	offsets, elements := array.Offsets(), array.Child(0)
	p, tally := lists.NewPicker(in.Arena, in.Len, elements.Len+in.Len), limit.Tally{Function: "array_insert"}
	for row, position := range positions {
		if !factory.Skipped(in, row) {
			if position == 0 {
				return nil, errIndexZero
			}
			start, end := offsets[row], offsets[row+1]
			size, at := int64(end-start), int64(position)-1
			if position < 0 {
				at += size + 2
			}
			before, after := max(at-size, 0), max(-at, 0)
			if err := tally.Elements(size + before + after + 1); err != nil {
				return nil, err
			}
			split := start + int32(min(max(at, 0), size))
			p.AddRange(start, split)
			p.AddNulls(int32(before))
			p.Add(int32(elements.Len + row))
			p.AddNulls(int32(after))
			p.AddRange(split, end)
		}
		p.EndRow()
	}
	return p.List(array.Type, nil, vec.Concat(in.Arena, elements.Type, elements, values)), nil
}

func bindRemove(r *function.Request, t types.Type) *function.Bound {
	elem, ok := lists.Matched(t.Elem(), r.Args[1].Type)
	if !ok {
		return nil
	}
	t = types.ArrayType(elem)
	return factory.Bound(t, safe|factory.Compares, func(in *function.Input) (*vec.Vector, error) {
		array := in.Args[0]
		elements := array.Child(0)
		order := lists.Order(vec.Concat(in.Arena, elem, elements, in.Args[1]))
		equal := vec.Scratch[bool](in.Arena, elements.Len)
		for i, row := range vec.Parents(in.Arena, array) {
			equal[i] = !elements.IsNull(i) && order(int32(i), int32(elements.Len)+row) == 0
		}
		return lists.Filter(in.Arena, array, equal, false), nil
	}, t, elem)
}

func compact(in *function.Input) (*vec.Vector, error) {
	array := in.Args[0]
	if !array.Child(0).HasNulls() {
		return array, nil
	}
	return lists.Filter(in.Arena, array, array.Child(0).Nulls, false), nil
}

func reverse(in *function.Input) (*vec.Vector, error) {
	array := in.Args[0]
	offsets, order := array.Offsets(), vec.Parents(in.Arena, array)
	for i, row := range order {
		order[i] = offsets[row] + offsets[row+1] - 1 - int32(i)
	}
	return vec.NewList(in.Arena, array.Type, offsets, nil, vec.Take(in.Arena, array.Child(0), order)), nil
}

func slice(in *function.Input) (*vec.Vector, error) {
	array, lengths := in.Args[0], vec.Values[int32](in.Args[2])
	offsets, p := array.Offsets(), lists.NewPicker(in.Arena, in.Len, array.Child(0).Len)
	for row, position := range vec.Values[int32](in.Args[1]) {
		size, at := offsets[row+1]-offsets[row], position-1
		if position < 0 {
			at = size + position
		}
		switch {
		case factory.Skipped(in, row):
		case position == 0:
			return nil, fault.New("INVALID_PARAMETER_VALUE", "slice can't start at 0: the first element is 1, and the last is -1")
		case lengths[row] < 0:
			return nil, fault.New("INVALID_PARAMETER_VALUE", "slice needs a length of 0 or more, not %d", lengths[row])
		case 0 <= at && at < size:
			p.AddRange(offsets[row]+at, offsets[row]+at+min(lengths[row], size-at))
		}
		p.EndRow()
	}
	return p.List(array.Type, nil, array.Child(0)), nil
}

func bindConcat(r *function.Request) (*function.Bound, error) {
	t, ok := function.CommonArgType(r.Args...)
	if !ok || t.Kind() != types.KindArray {
		return nil, function.ErrNoMatch
	}
	t = types.ArrayType(t.Elem())
	return factory.Bound(t, masked, func(in *function.Input) (*vec.Vector, error) {
		return concatLists(in, t, "concat")
	}, factory.Spread(r, t)...), nil
}

// concatLists joins the arrays or maps of each row.
func concatLists(in *function.Input, t types.Type, name string) (*vec.Vector, error) {
	tally := limit.Tally{Function: name}
	for row := range in.Len {
		var length int64
		for i := 0; i < len(in.Args) && !factory.Skipped(in, row); i++ {
			offsets := in.Args[i].Offsets()
			length += int64(offsets[row+1] - offsets[row])
		}
		if err := tally.Elements(length); err != nil {
			return nil, err
		}
	}
	all := vec.Concat(in.Arena, t, in.Args...)
	if in.Len == 1 && !factory.Skipped(in, 0) { // then the elements are in order already
		return vec.NewList(in.Arena, t, []int32{0, int32(tally.Total())}, nil, all.Children()...), nil
	}
	offsets, p := all.Offsets(), lists.NewPicker(in.Arena, in.Len, all.Child(0).Len)
	for row := range in.Len {
		for part := row; part < all.Len && !factory.Skipped(in, row); part += in.Len {
			p.AddRange(offsets[part], offsets[part+1])
		}
		p.EndRow()
	}
	return p.List(t, nil, all.Children()...), nil
}

func flatten(in *function.Input) (*vec.Vector, error) {
	outer := in.Args[0]
	inner := outer.Child(0)
	out := vec.NewList(in.Arena, inner.Type, vec.Pick(in.Arena, inner.Offsets(), outer.Offsets()), nil, inner.Child(0))
	return vec.WithNulls(in.Arena, out, holdsNull(in.Arena, outer)), nil
}

// holdsNull marks the arrays that have a NULL element.
func holdsNull(a *vec.Arena, array *vec.Vector) []bool {
	elements := array.Child(0)
	if !elements.HasNulls() {
		return nil
	}
	offsets, marks := array.Offsets(), vec.Scratch[bool](a, array.Len)
	for row := range marks {
		marks[row] = vec.Any(elements.Nulls[offsets[row]:offsets[row+1]])
	}
	return marks
}
