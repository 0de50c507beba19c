// Package limit bounds the size of the values that built-in functions make, so that
// a request for gigabytes is refused before any memory is taken.
package limit

import (
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/vec"
)

// The limits on one value.
const (
	MaxBytes    = 1 << 28 // of a string or a binary value
	MaxElements = 1 << 24 // of an array or a map
)

// valuesPerBatch is how many values of the largest size one batch may hold.
const valuesPerBatch = 4

// A Tally checks the values that one function makes for one batch.
type Tally struct {
	Function string
	total    int64
}

// Bytes admits a string of n bytes.
func (t *Tally) Bytes(n int64) error {
	return t.admit(n, MaxBytes, "EXCEED_LIMIT_LENGTH", "bytes")
}

// Elements admits an array of n elements.
func (t *Tally) Elements(n int64) error {
	return t.admit(n, MaxElements, "COLLECTION_SIZE_LIMIT_EXCEEDED", "elements")
}

// Total returns the sum of the sizes admitted.
func (t *Tally) Total() int { return int(t.total) }

func (t *Tally) admit(n, most int64, condition, unit string) error {
	if n > most {
		return fault.New(condition, "%s would make a value of %d %s; the limit is %d", t.Function, n, unit, most)
	}
	if t.total += n; t.total > valuesPerBatch*most {
		return fault.New(condition, "%s would make %d %s for one batch of rows; the limit is %d",
			t.Function, t.total, unit, valuesPerBatch*most)
	}
	return nil
}

// Measure counts what a copy of some rows would hold, at any depth: its values, and the
// bytes of its strings, which until then may be views of the same few.
func Measure(v *vec.Vector, from, to int) (values, bytes int64) {
	switch nested := v.Layout() >= vec.List; {
	case from == to || !nested && v.Layout() != vec.String:
	case v.Encoding() == vec.Constant && to-from > 1:
		values, bytes = Measure(v, from, from+1)
		return values * int64(to-from), bytes * int64(to-from)
	case !nested:
		for row := from; row < to; row++ {
			if !v.IsNull(row) {
				bytes += int64(len(vec.At[string](v, row)))
			}
		}
	case v.Encoding() != vec.Flat:
		for row := from; row < to; row++ {
			if !v.IsNull(row) {
				base, at := v.Resolve(row)
				n, size := Measure(base, at, at+1)
				values, bytes = values+n, bytes+size
			}
		}
	default:
		start, end := from, to
		if v.Layout() == vec.List {
			start, end = int(v.Offsets()[from]), int(v.Offsets()[to])
		}
		for _, child := range v.Children() {
			n, size := Measure(child, start, end)
			values, bytes = values+n, bytes+size
		}
	}
	return max(values, int64(to-from)), bytes
}

// Batch admits all that a function makes for one batch, where that is not yet divided into values.
func Batch(function string, v *vec.Vector) error {
	values, bytes := Measure(v, 0, v.Len)
	t := Tally{Function: function, total: values}
	if err := t.Elements(0); err != nil {
		return err
	}
	t.total = bytes
	return t.Bytes(0)
}
