package collection

import (
	"cmp"
	"math"
	"slices"

	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/lists"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

const ascending, descending = 1, -1

func orderings() []udf.Function {
	return []udf.Function{
		factory.Scalar("array_min", "array", onOrderable(bindFirst(ascending)),
			udf.Doc("Returns the least element, ignoring NULLs."), udf.Example("array_min(array(2, NULL, 1))", "1")),

		factory.Scalar("array_max", "array", onOrderable(bindFirst(descending)),
			udf.Doc("Returns the greatest element, ignoring NULLs."), udf.Example("array_max(array(2, NULL, 1))", "2")),

		factory.Scalar("array_sort", "array", onOrderable(func(_ *function.Request, t types.Type) *function.Bound {
			return factory.Bound(t, safe, sorter(ascending, false), t)
		}), udf.Doc("Sorts an array in ascending order, with NULLs last."), udf.Example("array_sort(array(2, NULL, 1))", "[1, 2, null]")),

		factory.Scalar("sort_array", "array, [ascending]", onOrderable(bindSortArray),
			udf.Doc("Sorts an array, with NULL as the least value; ascending is a constant."), udf.Example("sort_array(array(1, NULL, 2), false)", "[2, 1, null]")),

		factory.Scalar("shuffle", "array, [seed]", bindShuffle, udf.Volatile(),
			udf.Doc("Puts an array's elements in a random order."), udf.Example("sort_array(shuffle(array(2, 3, 1)))", "[1, 2, 3]")),
	}
}

func onOrderable(bind func(*function.Request, types.Type) *function.Bound) factory.Binder {
	return onFirst(func(arg function.Arg) (types.Type, bool) {
		t, ok := lists.ArrayOf(arg)
		return t, ok && function.Orderable(t)
	}, bind)
}

func bindFirst(direction int) func(*function.Request, types.Type) *function.Bound {
	return func(_ *function.Request, t types.Type) *function.Bound {
		return factory.Bound(t.Elem(), safe|factory.Nullable, firstOf(direction), t)
	}
}

// firstOf finds the element that sorts first in a direction.
func firstOf(direction int) function.Kernel {
	return func(in *function.Input) (*vec.Vector, error) {
		offsets, elements := in.Args[0].Offsets(), in.Args[0].Child(0)
		if isPlainIntegers(elements) {
			return firstInteger(in.Arena, offsets, elements, direction), nil
		}
		order, picked := lists.Order(elements), vec.Scratch[int32](in.Arena, in.Len)
		for row := range picked {
			best := int32(-1)
			for i := offsets[row]; i < offsets[row+1]; i++ {
				if !elements.IsNull(int(i)) && (best < 0 || direction*order(i, best) < 0) {
					best = i
				}
			}
			picked[row] = best
		}
		return vec.TakeOrNull(in.Arena, elements, picked), nil
	}
}

// isPlainIntegers reports whether values have no NULL among them, and order as integers do.
func isPlainIntegers(v *vec.Vector) bool {
	return (v.Layout() == vec.Int32 || v.Layout() == vec.Int64) && !v.HasNulls()
}

func firstInteger(a *vec.Arena, offsets []int32, elements *vec.Vector, direction int) *vec.Vector {
	values, mask := scalar.Load[int64](a, elements), int64(direction)>>1 // which complements them to descend
	firsts, empty := vec.Scratch[int64](a, len(offsets)-1), vec.Scratch[bool](a, len(offsets)-1)
	for row := range firsts {
		least, run := int64(math.MaxInt64), values[offsets[row]:offsets[row+1]]
		for _, x := range run {
			least = min(least, x^mask)
		}
		firsts[row], empty[row] = least^mask, len(run) == 0
	}
	return vec.WithNulls(a, scalar.Store(a, elements.Type, firsts), empty)
}

func sortIntegers(a *vec.Arena, offsets []int32, elements *vec.Vector, direction int) *vec.Vector {
	const mostInserted = 16
	values := scalar.Load[int64](a, elements)
	sorted := vec.Scratch[int64](a, len(values))
	for row, from := range offsets[:len(offsets)-1] {
		run, out := values[from:offsets[row+1]], sorted[from:offsets[row+1]]
		switch {
		case len(run) <= mostInserted:
			insertAll(out, run)
		case len(run) <= vec.ManyElements:
			copy(out, run)
			slices.Sort(out)
			a.Spend(len(run))
		default:
			copy(out, run)
			slices.SortFunc(out, func(x, y int64) int {
				a.Spend(1)
				return cmp.Compare(x, y)
			})
		}
		if direction == descending {
			slices.Reverse(out)
		}
	}
	return scalar.Store(a, elements.Type, sorted)
}

// insertAll is an insertion sort with no branch that depends on a value.
func insertAll(sorted, values []int64) {
	for i, x := range values {
		for j, y := range sorted[:i] {
			sorted[j], x = min(x, y), max(x, y)
		}
		sorted[i] = x
	}
}

func bindSortArray(r *function.Request, t types.Type) *function.Bound {
	kernel := sorter(ascending, true)
	if len(r.Args) > 1 {
		up := r.Args[1].Const(types.BooleanType)
		if up == nil {
			return nil
		}
		if !up.IsNull(0) && !vec.At[bool](up, 0) {
			kernel = sorter(descending, false)
		}
	}
	return factory.Bound(t, safe, kernel, factory.Spread(r, t, types.BooleanType)...)
}

// sorter sorts stably, which shows where -0.0 meets 0.0.
func sorter(direction int, nullsFirst bool) function.Kernel {
	return func(in *function.Input) (*vec.Vector, error) {
		array := in.Args[0]
		offsets, elements := array.Offsets(), array.Child(0)
		if isPlainIntegers(elements) {
			return vec.NewList(in.Arena, array.Type, offsets, nil, sortIntegers(in.Arena, offsets, elements, direction)), nil
		}
		if elements.Layout().IsNested() { // which are dear to compare
			order := sortkey.Order{{}, {Descending: direction == descending, NullsFirst: nullsFirst}}
			rows := vec.Of(in.Arena, types.IntType, vec.Parents(in.Arena, array), nil)
			sorted := new(sortkey.Sorter).Sort(in.Arena, order, []*vec.Vector{rows, elements}, elements.Len)
			return vec.NewList(in.Arena, array.Type, offsets, nil, vec.Take(in.Arena, elements, sorted)), nil
		}
		order, sorted := lists.Order(elements), vec.Sequence(in.Arena, 0, elements.Len)
		stable := func(i, j int32) int {
			in.Arena.Spend(1)
			return cmp.Or(direction*order(i, j), int(i-j))
		}
		for row := range in.Len {
			run := sorted[offsets[row]:offsets[row+1]]
			if elements.Nulls != nil {
				run = setNullsAside(run, elements.Nulls, nullsFirst)
			}
			slices.SortFunc(run, stable)
		}
		return vec.NewList(in.Arena, array.Type, offsets, nil, vec.Take(in.Arena, elements, sorted)), nil
	}
}

// setNullsAside moves the NULL elements to one end of run, and returns the others.
func setNullsAside(run []int32, nulls []bool, first bool) []int32 {
	front := 0
	for i, element := range run {
		if nulls[element] == first {
			run[front], run[i] = element, run[front]
			front++
		}
	}
	if first {
		return run[front:]
	}
	return run[:front]
}
