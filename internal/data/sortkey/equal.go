package sortkey

import (
	"slices"

	"github.com/weft/weft/internal/data/vec"
)

// Starts divides rows into groups of neighbours that are equal in all the columns. It
// returns the first row of each group, and then the number of rows. The mask has an
// entry for each of those, and gains their marks; any that it has already divide too.
func Starts(a *vec.Arena, starts []bool, cols ...*vec.Vector) []int32 {
	n := len(starts) - 1
	starts[0], starts[n] = true, true
	for _, v := range cols {
		for lo := 1; lo < n; lo += vec.BatchRows {
			scope, hi := a.Open(), min(lo+vec.BatchRows, n)
			MarkUnequal(a, starts[lo:hi], vec.Slice(a, v, lo-1, hi-1), vec.Slice(a, v, lo, hi))
			a.Release(scope)
		}
	}
	return vec.Where(a, starts, true)
}

// MarkUnequal marks the rows in which two vectors of one layout differ. NULL equals NULL.
func MarkUnequal(a *vec.Arena, marks []bool, v, w *vec.Vector) {
	defer a.Release(a.Open())
	differ := vec.Scratch[bool](a, len(marks))
	switch {
	case HasOrdinals(v.Layout()):
		unequal(differ, Ordinals(a, v), Ordinals(a, w))
	case v.Encoding() == vec.Dictionary && w.Encoding() == vec.Dictionary && v.Base() == w.Base():
		unequal(differ, v.Codes(), w.Codes())
		for _, i := range vec.Where(a, differ, true) { // entries may repeat
			differ[i] = vec.Compare(v, int(i), w, int(i)) != 0
		}
	case v.Layout() == vec.String:
		unequal(differ, vec.Values[string](vec.Flatten(a, v)), vec.Values[string](vec.Flatten(a, w)))
	case v.Layout() == vec.Struct && v.Encoding() == vec.Flat && w.Encoding() == vec.Flat:
		clear(differ)
		for i, field := range v.Children() {
			MarkUnequal(a, differ, field, w.Child(i))
		}
	case v.Layout() == vec.List && haveShortRowsAlike(v, w):
		elements := vec.Alloc[bool](a, v.Child(0).Len)
		for i, child := range v.Children() {
			MarkUnequal(a, elements, child, w.Child(i))
		}
		for i, end := range v.Offsets()[1:] {
			differ[i] = slices.Contains(elements[v.Offsets()[i]:end], true)
		}
	default:
		for i := range differ {
			differ[i] = vec.Compare(v, i, w, i) != 0
		}
	}
	for i, null := range vec.Or(a, v.Nulls, w.Nulls) {
		if null {
			differ[i] = v.IsNull(i) != w.IsNull(i)
		}
	}
	copy(marks, vec.Or(a, marks, differ))
}

// haveShortRowsAlike reports whether two vectors' arrays match in length, as keys that share a hash do.
func haveShortRowsAlike(v, w *vec.Vector) bool {
	const mostElementsPerRow = 64
	return v.Encoding() == vec.Flat && w.Encoding() == vec.Flat && slices.Equal(v.Offsets(), w.Offsets()) &&
		v.Child(0).Len == w.Child(0).Len && v.Child(0).Len <= mostElementsPerRow*v.Len
}

func unequal[T int32 | uint64 | string](differ []bool, x, y []T) {
	x, y = x[:len(differ)], y[:len(differ)]
	for i := range differ {
		differ[i] = x[i] != y[i]
	}
}
