package decimal

import (
	"math"

	"github.com/weft/weft/internal/base/numtext"
)

// Float64 returns the float64 nearest to the decimal.
func Float64(v Int128, scale int) float64 {
	// Both operands are exact, so the division rounds once.
	if small, ok := v.Int64(); ok && -1<<53 <= small && small <= 1<<53 && scale <= 22 {
		return float64(small) / math.Pow10(scale)
	}
	mantissa, exp := toBinary(v, scale)
	return math.Ldexp(float64(mantissa), exp)
}

// Float32 returns the float32 nearest to the decimal.
func Float32(v Int128, scale int) float32 {
	mantissa, exp := toBinary(v, scale)
	return float32(math.Ldexp(float64(float32(mantissa)), exp))
}

// toBinary gives v/10^scale as mantissa*2^exp. The mantissa has over 60 bits and is odd
// if inexact, so that rounding it once more is correct.
func toBinary(v Int128, scale int) (mantissa int64, exp int) {
	u, d := magnitude(v), magnitude(pow10[scale])
	exp = u.bitLen() - d.bitLen() - 62
	quo, rem := u.shiftLeft(max(-exp, 0)).divMod(d.shiftLeft(max(exp, 0)))
	if rem != (uint256{}) {
		quo[0] |= 1
	}
	return int64(quo[0]) * int64(v.Sign()), exp
}

// FromFloat64 rounds f, as CAST would write it, half up. NaN and the infinities are [Invalid].
func FromFloat64(f float64, precision, scale int) (Int128, Status) {
	if n, ok := RoundScaled(f, scale); ok && Fits(FromInt64(int64(n)), precision) {
		return FromInt64(int64(n)), OK
	}
	var buf [32]byte
	v, status := ParseAs(string(numtext.AppendDouble(buf[:0], f)), precision, scale)
	return v, min(status, Overflow)
}

// RoundScaled returns the whole number nearest to f*10^scale, provided that this is so
// far from a tie that f's decimal form is sure to round the same way.
func RoundScaled(f float64, scale int) (float64, bool) {
	scaled := float64(f * math.Pow10(scale))
	n := math.RoundToEven(scaled)
	return n, 0 <= scale && scale <= 22 && 0.5-math.Abs(scaled-n) > math.Abs(scaled)*1e-15
}
