package scalar

import (
	"math"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// Load returns a value for each row of v. Any integer layout can be read as int64 or
// Int128, and float as float64, so that one row function serves a family of types.
func Load[T vec.Value](a *vec.Arena, v *vec.Vector) []T {
	v = vec.Flatten(a, v)
	var wide []T
	switch wide := any(&wide).(type) {
	case *[]int64:
		*wide = loadInts(a, v)
	case *[]decimal.Int128:
		if v.Layout() != vec.Int128 {
			*wide = vec.Scratch[decimal.Int128](a, v.Len)
			kernel.Widen128(*wide, loadInts(a, v))
		}
	case *[]float64:
		if v.Layout() == vec.Float32 {
			*wide = convert[float64](a, vec.Values[float32](v))
		}
	}
	if wide != nil {
		return wide
	}
	return vec.Values[T](v)
}

func loadInts(a *vec.Arena, v *vec.Vector) []int64 {
	switch v.Layout() {
	case vec.Bool, vec.Int8:
		return convert[int64](a, vec.Values[int8](v))
	case vec.Int16:
		return convert[int64](a, vec.Values[int16](v))
	case vec.Int32:
		return convert[int64](a, vec.Values[int32](v))
	}
	return vec.Values[int64](v)
}

func convert[To, From kernel.Number](a *vec.Arena, values []From) []To {
	out := vec.Scratch[To](a, len(values))
	kernel.Convert(out, values)
	return out
}

// Operand is [Load], but returns a constant as a single value, which is how kernels take it.
func Operand[T vec.Value](a *vec.Arena, v *vec.Vector) []T {
	if v.Encoding() == vec.Constant {
		v = v.Base()
	}
	return Load[T](a, v)
}

// Operands is [Operand] for two arguments, of which at most one is left single.
func Operands[T vec.Value](a *vec.Arena, v, w *vec.Vector) (x, y []T) {
	if w.Encoding() == vec.Constant {
		return Load[T](a, v), Operand[T](a, w)
	}
	return Operand[T](a, v), Load[T](a, w)
}

// Store is the reverse of [Load]. It drops the bits that t has no room for.
func Store[T vec.Value](a *vec.Arena, t types.Type, values []T) *vec.Vector {
	layout := vec.LayoutOf(t)
	switch wide := any(&values).(type) {
	case *[]int64:
		return storeInts(a, t, *wide)
	case *[]decimal.Int128:
		if layout != vec.Int128 {
			narrow := vec.Scratch[int64](a, len(values))
			kernel.Narrow128(narrow, *wide)
			return storeInts(a, t, narrow)
		}
	case *[]float64:
		if layout == vec.Float32 {
			return vec.Of(a, t, convert[float32](a, *wide), nil)
		}
	}
	return vec.Of(a, t, values, nil)
}

func storeInts(a *vec.Arena, t types.Type, values []int64) *vec.Vector {
	switch vec.LayoutOf(t) {
	case vec.Int8:
		return vec.Of(a, t, convert[int8](a, values), nil)
	case vec.Int16:
		return vec.Of(a, t, convert[int16](a, values), nil)
	case vec.Int32:
		return vec.Of(a, t, convert[int32](a, values), nil)
	}
	return vec.Of(a, t, values, nil)
}

// Bits returns the width of a type that is stored as an integer.
func Bits(t types.Type) int { return 8 * vec.LayoutOf(t).Width() }

// Wrap returns the low bits of n as a signed integer, which is n itself if it fits.
func Wrap(n int64, bits int) int64 { return n << ((64 - bits) & 63) >> ((64 - bits) & 63) }

// FitsIn returns the test of whether a type that is stored as an integer holds one.
func FitsIn(t types.Type) func(decimal.Int128) bool {
	if precision := t.Precision(); precision > 0 {
		return func(x decimal.Int128) bool { return decimal.Fits(x, precision) }
	}
	if vec.HasNanos(t) {
		return calendar.FitsNanos
	}
	width := Bits(t)
	return func(x decimal.Int128) bool {
		n, ok := x.Int64()
		return ok && Wrap(n, width) == n
	}
}

// Checked returns value, and failure as well unless ok.
func Checked[T any](value T, ok bool, failure error) (T, error) {
	if ok {
		return value, nil
	}
	return value, failure
}

// Saturate converts as Java does: NaN to 0, and what is out of range to the nearest bound.
func Saturate(x float64) int64 {
	switch {
	case math.Abs(x) < 1<<63:
		return int64(x)
	case x > 0:
		return math.MaxInt64
	case x < 0:
		return math.MinInt64
	}
	return 0
}
