// Package kernel holds the tight loops under arithmetic, comparisons and casts.
//
// A loop fills out. Each operand has a value for each element of out, or a single
// value that stands for them all. Loops know nothing of NULLs and don't branch on
// the data: one that can overflow only reports whether any element did, and leaves
// its caller to find which. The compiler makes a copy of each for every element type.
//
// Where the processor has AVX2, the commonest loops run in assembly, unless the build
// has the purego tag. No loop takes an empty operand.
//
// An integer's hash has no such form: it is one 128-bit multiplication, which AVX2 lacks.
package kernel

// Integer is a SQL integer type.
type Integer interface{ int8 | int16 | int32 | int64 }

// Float is a SQL floating-point type.
type Float interface{ float32 | float64 }

// Number is an integer or floating-point type.
type Number interface{ Integer | Float }

// bit compiles to a move of the flag, with no branch.
func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// longerFirst orders the operands of a commutative operation so that only the second may be single.
func longerFirst[T any](x, y []T) (_, _ []T) {
	if len(x) < len(y) {
		return y, x
	}
	return x, y
}

// after drops the first n rows, which are done.
func after[R, T any](n int, out []R, x, y []T) (_ []R, _, _ []T) {
	if n == len(out) {
		// The loops that follow run over no rows, but may still read a single operand.
		return nil, x[:1], y[:1]
	}
	return out[n:], x[n&stride(x):], y[n&stride(y):]
}
