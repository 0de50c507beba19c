package mathfn

import "math"

// This file covers the arguments for which package math strays visibly from Java.

// ln scales a subnormal up first, which math.Log doesn't on every processor.
func ln(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

// log10 is exact for powers of ten, so that floor(log10(1000)) is 3.
func log10(x float64) float64 {
	y := ln(x) * (1 / math.Ln10)
	if n := math.Round(y); math.Abs(y-n) < 1e-12 && math.Pow10(int(n)) == x {
		return n
	}
	return y
}

func pow(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case math.IsNaN(y), math.Abs(x) == 1 && math.IsInf(y, 0):
		return math.NaN()
	case x == 10 && y == math.Trunc(y) && math.Abs(y) < 300:
		return math.Pow10(int(y))
	}
	return math.Pow(x, y)
}

// tan keeps its digits next to a pole.
func tan(x float64) float64 {
	if y := math.Tan(x); math.Abs(y) < 1e5 {
		return y
	}
	return math.Sin(x) / math.Cos(x)
}
