package mathfn

import "math"

// This file covers the arguments for which package math strays visibly from Java.
// The two may still differ in the last bit. So may two processors, where package math is used.
//
// Here and throughout weft, float64(x*y) keeps a product from being fused with a sum, as it is on arm64.

// ln scales a subnormal up first, which math.Log doesn't on every processor.
func ln(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// log10 is exact for powers of ten, so that floor(log10(1000)) is 3.
func log10(x float64) float64 {
	y := float64(ln(x) * (1 / math.Ln10))
	if n := math.Round(y); math.Abs(y-n) < 1e-12 && pow(10, n) == x {
		return n
	}
	return y
}

// nearOverflow is where package math starts to overflow before the result does.
const nearOverflow = 709

// scaledExp returns factor*e^x in two steps.
func scaledExp(x, factor float64) float64 {
	root := math.Exp(x / 2)
	return root * factor * root
}

func exp(x float64) float64 {
	if math.Abs(x) < plainExponent {
		return expOf(pair{hi: x})
	}
	return extremeExp(pair{hi: x})
}

// extremeExp returns e^x, for an x beyond [plainExponent]. There math.Exp overflows or underflows
// too soon, at a point that depends on the processor.
func extremeExp(x pair) float64 {
	const spareBits = 128 // which bring in every result that is neither zero nor infinite
	if math.Abs(x.hi) < plainExponent+spareBits*math.Ln2 {
		bits := math.Copysign(spareBits, x.hi)
		return math.Ldexp(expOf(x.add(pair{float64(-bits * ln2Hi), float64(-bits * ln2Lo)})), int(bits))
	}
	return math.Exp(x.hi)
}

func sinh(x float64) float64 {
	if math.Abs(x) > nearOverflow {
		return scaledExp(math.Abs(x), math.Copysign(0.5, x))
	}
	return math.Sinh(x)
}

func cosh(x float64) float64 {
	if math.Abs(x) > nearOverflow {
		return scaledExp(math.Abs(x), 0.5)
	}
	return math.Cosh(x)
}

func pow(x, y float64) float64 {
	switch size := math.Abs(x); {
	case y == 2:
		return x * x
	case math.IsNaN(y), size == 1 && math.IsInf(y, 0):
		return math.NaN()
	case y == math.Trunc(y) && math.Abs(y) <= 1024:
		if power := wholePower(x, int64(y)); 0x1p-900 < math.Abs(power) && math.Abs(power) < 0x1p900 {
			return power
		}
	}
	if 0x1p-1022 <= x && x <= math.MaxFloat64 {
		exponent := logOf(x).mul(pair{hi: y})
		if math.Abs(exponent.hi) < plainExponent {
			return expOf(exponent)
		}
		if math.Abs(exponent.hi) <= math.MaxFloat64 {
			return extremeExp(exponent)
		}
	}
	return math.Pow(x, y)
}

// A pair is a number with twice a double's digits: the sum of two.
type pair struct{ hi, lo float64 }

func (a pair) mul(b pair) pair {
	hi := float64(a.hi * b.hi)
	lost := math.FMA(a.hi, b.hi, -hi)
	return pair{hi, lost + float64(a.hi*b.lo) + float64(a.lo*b.hi)}
}

// wholePower rounds once, where math.Pow rounds at every squaring.
func wholePower(x float64, n int64) float64 {
	power, square := pair{hi: 1}, pair{hi: x}
	for rest := max(n, -n); rest > 0; rest >>= 1 {
		if rest&1 == 1 {
			power = power.mul(square)
		}
		square = square.mul(square)
	}
	if n >= 0 {
		return power.hi + power.lo
	}
	inverse := 1 / power.hi
	lost := math.FMA(-inverse, power.hi, 1)
	return inverse + float64(inverse*(lost-float64(inverse*power.lo)))
}

// tan keeps its digits next to a pole.
func tan(x float64) float64 {
	if y := math.Tan(x); math.Abs(y) < 1e5 {
		return y
	}
	return math.Sin(x) / math.Cos(x)
}

// asin and acos keep their digits next to ±1.
func asin(x float64) float64 { return math.Atan2(x, math.Sqrt((1-x)*(1+x))) }
func acos(x float64) float64 { return math.Atan2(math.Sqrt((1-x)*(1+x)), x) }

// asinh follows Spark's formula, although that loses digits for tiny and for very negative arguments.
func asinh(x float64) float64 {
	if square := float64(x * x); square <= math.MaxFloat64 {
		return math.Log(x + math.Sqrt(square+1))
	}
	return math.Asinh(x)
}
