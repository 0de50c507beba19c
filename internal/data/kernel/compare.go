package kernel

import "github.com/weft/weft/internal/base/decimal"

// Ordered is a type that Go's operators compare. Floats go through [EqualFloat] and [LessFloat].
type Ordered interface{ Number | string }

// Equal sets out to x == y.
func Equal[T Ordered](out []bool, x, y []T) {
	out, x, y = after(simdCompare(out, x, y, false), out, x, y)
	x, y = longerFirst(x, y)
	x = x[:len(out)]
	if text, ok := any(&y[0]).(*string); ok && len(y) == 1 && *text != "" {
		equalText(out, *any(&x).(*[]string), *text)
		return
	}
	if len(y) == 1 {
		b := y[0]
		for i, a := range x {
			out[i] = a == b
		}
		return
	}
	for i, b := range y[:len(x)] {
		out[i] = x[i] == b
	}
}

// equalText looks at both ends first, which spares most strings of the right length a call.
func equalText(out []bool, x []string, b string) {
	first, last := b[0], b[len(b)-1]
	for i, a := range x[:len(out)] {
		out[i] = len(a) == len(b) && (a[0]^first)|(a[len(a)-1]^last) == 0 && a == b
	}
}

// Less sets out to x < y.
func Less[T Ordered](out []bool, x, y []T) {
	out, x, y = after(simdCompare(out, x, y, true), out, x, y)
	switch {
	case len(y) == 1:
		b := y[0]
		for i, a := range x[:len(out)] {
			out[i] = a < b
		}
	case len(x) == 1:
		a := x[0]
		for i, b := range y[:len(out)] {
			out[i] = a < b
		}
	default:
		x = x[:len(out)]
		for i, b := range y[:len(x)] {
			out[i] = x[i] < b
		}
	}
}

func isNaN[T Float](x T) bool { return x != x } //nolint:gocritic // the definition of NaN

// EqualFloat is [Equal] with NaN equal to itself.
func EqualFloat[T Float](out []bool, x, y []T) {
	out, x, y = after(simdCompare(out, x, y, false), out, x, y)
	x, y = longerFirst(x, y)
	if len(y) == 1 && !isNaN(y[0]) {
		Equal(out, x, y)
		return
	}
	step := stride(y)
	for i, a := range x[:len(out)] {
		b := y[i&step]
		out[i] = bit(a == b)|bit(isNaN(a))&bit(isNaN(b)) != 0
	}
}

// LessFloat is [Less] with NaN above every other value.
func LessFloat[T Float](out []bool, x, y []T) {
	out, x, y = after(simdCompare(out, x, y, true), out, x, y)
	switch {
	case len(y) == 1 && !isNaN(y[0]):
		Less(out, x, y)
	case len(x) == 1 && !isNaN(x[0]):
		a := x[0]
		for i, b := range y[:len(out)] {
			out[i] = bit(a >= b) == 0 // true if b is NaN
		}
	default:
		xStep, yStep := stride(x), stride(y)
		for i := range out {
			a, b := x[i&xStep], y[i&yStep]
			out[i] = bit(a >= b)|bit(isNaN(a)) == 0
		}
	}
}

// Equal128 sets out to x == y.
func Equal128(out []bool, x, y []decimal.Int128) {
	xStep, yStep := stride(x), stride(y)
	for i := range out {
		a, b := x[i&xStep], y[i&yStep]
		out[i] = a.Lo^b.Lo|uint64(a.Hi^b.Hi) == 0
	}
}

// Less128 sets out to x < y.
func Less128(out []bool, x, y []decimal.Int128) {
	xStep, yStep := stride(x), stride(y)
	for i := range out {
		out[i] = x[i&xStep].Less(y[i&yStep])
	}
}
