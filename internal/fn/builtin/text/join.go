package text

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func joins() []udf.Function {
	return []udf.Function{
		factory.Scalar("concat", "[string]...", scalar.Choose(chooseConcat),
			udf.Doc("Joins strings, or binary values, end to end; NULL if any is."), udf.Example("concat('we', 'ft')", "weft")),
		factory.Scalar("concat_ws", "separator, [string]...", bindConcatWS,
			udf.Doc("Joins strings and arrays of them with a separator, leaving out NULLs."), udf.Example("concat_ws('-', 'a', NULL, array('b', 'c'))", "a-b-c")),
		factory.Scalar("array_join", "array, separator, [null_text]", scalar.Of(scalar.NewFallible(arrayJoin, str, strArray, str), scalar.NewFallible(arrayJoin, str, strArray, str, str)),
			udf.Doc("Joins an array's elements with a separator, leaving out NULLs unless given a text for them."),
			udf.Example("array_join(array('a', NULL, 'b'), '-', '?')", "a-?-b")),
		factory.Scalar("elt", "position, string...", bindElt,
			udf.Doc("Returns the argument at a position from 1, and evaluates no other."), udf.Example("elt(2, 'a', 'b')", "b")),
	}
}

var strArray = types.ArrayType(str)

// chooseConcat counts as infallible: its result is no larger than its arguments, so
// the limit on its size stands only for running out of memory.
func chooseConcat(args []function.Arg) (scalar.Op, error) {
	t := alphabetOf(args...).typ()
	return scalar.New(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		columns, sizes := make([][]string, len(args)), vec.Alloc[int64](c.Arena, c.Len)
		for i, arg := range args {
			columns[i] = vec.Values[string](arg)
			for row, s := range columns[i] {
				sizes[row] += int64(len(s))
			}
		}
		if at := slices.IndexFunc(columns, func(column []string) bool { return int64(len(column[0])) == sizes[0] }); c.Len == 1 && at >= 0 {
			return vec.Of(c.Arena, t, columns[at], nil) // the others are empty
		}
		if mayAddInPlace(c, sizes[0]) {
			return addInPlace(c, t, lo.Map(columns, func(column []string, _ int) string { return column[0] }), "")
		}
		return scalar.Sized(c, "concat", t, func(row int) int64 { return sizes[row] }, func(dst []byte, row int) []byte {
			for _, column := range columns {
				dst = append(dst, column[row]...)
			}
			return dst
		})
	}, t, slices.Repeat([]types.Type{t}, len(args))...), nil
}

func bindConcatWS(r *function.Request) (*function.Bound, error) {
	params := factory.Spread(r, str)
	for i, arg := range r.Args[1:] {
		if arg.Type.Kind() == types.KindArray {
			params[i+1] = strArray
		}
	}
	b := scalar.NewFallible(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		return joinWith(c, "concat_ws", args[0], args[1:])
	}, str, params...).Bind(r)
	b.Domain = nil // it would take every argument to be strict
	return factory.WithModes(b, function.Strict, function.Nullable), nil
}

func arrayJoin(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	array := args[0]
	if elements := array.Child(0); len(args) > 2 && elements.HasNulls() {
		filled := vec.Pick(c.Arena, vec.Values[string](args[2]), vec.Parents(c.Arena, array))
		for i, s := range vec.Values[string](elements) {
			if !elements.Nulls[i] {
				filled[i] = s
			}
		}
		array = vec.NewList(c.Arena, strArray, array.Offsets(), nil, vec.Of(c.Arena, str, filled, nil))
	}
	return joinWith(c, "array_join", args[1], []*vec.Vector{array})
}

// joinWith joins those of each row's strings and array elements that are not NULL.
func joinWith(c *scalar.Call, name string, separator *vec.Vector, args []*vec.Vector) *vec.Vector {
	type source struct {
		values  []string
		nulls   []bool
		offsets []int32 // nil if each row has one string
	}
	sources, separators := make([]source, len(args)), vec.Values[string](separator)
	for i, arg := range args {
		if arg.Layout() == vec.List {
			sources[i].offsets, arg = arg.Offsets(), arg.Child(0)
		}
		sources[i].values, sources[i].nulls = vec.Values[string](arg), arg.Nulls
	}
	var pieces []string
	gather := func(row int) []string {
		pieces = pieces[:0]
		for i := range sources {
			s, from, to := &sources[i], row, row+1
			if s.offsets != nil {
				from, to = int(s.offsets[row]), int(s.offsets[row+1])
			}
			for at := from; at < to; at++ {
				if s.nulls == nil || !s.nulls[at] {
					pieces = append(pieces, s.values[at])
				}
			}
		}
		return pieces
	}
	size := func(row int) (size int64) {
		for _, piece := range gather(row) {
			size += int64(len(piece) + len(separators[row]))
		}
		return size
	}
	if c.Len == 1 && mayAddInPlace(c, size(0)) {
		return addInPlace(c, str, gather(0), separators[0])
	}
	return scalar.Sized(c, name, str, size, func(dst []byte, row int) []byte { return appendJoined(dst, gather(row), separators[row]) })
}

func appendJoined(dst []byte, pieces []string, separator string) []byte {
	for i, piece := range pieces {
		if i > 0 {
			dst = append(dst, separator...)
		}
		dst = append(dst, piece...)
	}
	return dst
}

// mayAddInPlace is true in the steps of a fold, once its strings are so long that it takes a row at a time.
func mayAddInPlace(c *scalar.Call, size int64) bool {
	return c.Len == 1 && !c.IsNull(0) && size <= limit.MaxBytes && c.Arena.WouldSurround(int(size))
}

// addInPlace joins the pieces of a lone row around the longest.
func addInPlace(c *scalar.Call, t types.Type, pieces []string, separator string) *vec.Vector {
	longest, at := lo.MaxIndexBy(pieces, func(a, b string) bool { return len(a) > len(b) })
	sizeOf := func(pieces []string) int {
		return lo.SumBy(pieces, func(piece string) int { return len(piece) + len(separator) })
	}
	before := sizeOf(pieces[:at])
	text := c.Arena.Surround(before, longest, sizeOf(pieces[at+1:]))
	pieces[at] = ""
	appendJoined(text[:0], pieces[:at+1], separator)
	appendJoined(text[:before+len(longest)], pieces[at:], separator)
	out, values := vec.NewUnset[string](c.Arena, t, 1)
	values[0] = vec.StringOf(text)
	return out
}

func bindElt(r *function.Request) (*function.Bound, error) {
	t := alphabetOf(r.Args[1:]...).typ()
	return factory.WithModes(factory.Bound(t, factory.Nullable, func(in *function.Input) (*vec.Vector, error) {
		positions := vec.Values[int32](in.Args[0])
		for _, position := range positions {
			if position < 1 || int(position) >= len(in.Args) {
				return nil, fault.New("INVALID_ARRAY_INDEX", "elt has %d strings to choose from, and none at position %d", len(in.Args)-1, position)
			}
		}
		return factory.Pick(in, t, positions)
	}, factory.Spread(r, integer, t)...), function.Strict, function.Lazy), nil
}
