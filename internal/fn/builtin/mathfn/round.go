package mathfn

import (
	"bytes"
	"math"
	"strconv"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func roundingFunctions() []udf.Function {
	return []udf.Function{
		factory.Scalar("round", "x, [digits]", scalar.Choose(round(decimal.HalfUp)),
			udf.Doc("Rounds to a constant number of digits after the point, ties away from zero."), udf.Example("round(2.345, 2)", "2.35")),
		factory.Scalar("bround", "x, [digits]", scalar.Choose(round(decimal.HalfEven)),
			udf.Doc("Rounds to a constant number of digits after the point, ties to even."), udf.Example("bround(2.345, 2)", "2.34")),
		factory.Scalar("ceil", "x, [digits]", scalar.Choose(roundTowards(decimal.Ceiling, math.Ceil)), udf.Aliases("ceiling"),
			udf.Doc("Rounds up, to a whole number or to a constant number of digits."), udf.Example("ceil(-1.5)", "-1")),
		factory.Scalar("floor", "x, [digits]", scalar.Choose(roundTowards(decimal.Floor, math.Floor)),
			udf.Doc("Rounds down, to a whole number or to a constant number of digits."), udf.Example("floor(-1.5)", "-2")),
		udf.Func1("rint", math.RoundToEven, udf.Infallible(), udf.Monotonic(),
			udf.Doc("Returns the nearest whole double, ties to even."), udf.Example("rint(2.5)", "2.0")),
		factory.Scalar("sign", "x", scalar.Choose(sign), udf.Aliases("signum"),
			udf.Doc("Returns -1.0, 0.0 or 1.0 for a negative, zero or positive number or interval."), udf.Example("sign(-3)", "-1.0")),
	}
}

func sign(args []function.Arg) (scalar.Op, error) {
	if t := args[0].Type; t.Kind().IsInterval() {
		return scalar.Map1(t, double, func(length decimal.Int128) float64 { return float64(length.Sign()) }), nil
	}
	return scalar.Map1(double, double, func(x float64) float64 {
		if x == 0 || math.IsNaN(x) {
			return x
		}
		return math.Copysign(1, x)
	}).Monotonic(1), nil
}

// mostDigits is beyond every digit of a double, so that a larger count changes nothing.
const mostDigits = 400

func round(mode decimal.Rounding) scalar.Chooser {
	return func(args []function.Arg) (scalar.Op, error) {
		if len(args) == 1 {
			return roundTo(args[0].Type.Stored(), 0, mode), nil
		}
		if args[1].Const(types.IntType) == nil {
			return scalar.Op{}, fault.New("DATATYPE_MISMATCH", "the number of digits to round to must be a constant integer")
		}
		digits, notNull := function.ConstOf[int32](args[1], types.IntType)
		op := roundTo(args[0].Type.Stored(), int(digits), mode)
		if !notNull {
			return scalar.Null(op.Result, op.Params...), nil
		}
		return op, nil
	}
}

func roundTo(t types.Type, digits int, mode decimal.Rounding) scalar.Op {
	digits = min(max(digits, -mostDigits), mostDigits)
	switch k := t.Kind(); {
	case k == types.KindDecimal:
		return roundDecimal(t, digits, mode)
	case k.IsInteger() && digits >= 0:
		return scalar.Retype(t, t)
	case k.IsInteger():
		bits, failure := scalar.Bits(t), fault.New("ARITHMETIC_OVERFLOW", "the rounded value does not fit %v", t)
		return scalar.Try1(t, t, func(v decimal.Int128) (int64, error) {
			v, _ = roundWhole(v, 0, digits, mode)
			n, ok := v.Int64()
			return scalar.Checked(n, ok && scalar.Wrap(n, bits) == n, failure)
		}).Monotonic(1)
	case k != types.KindFloat:
		t = double
	}
	return scalar.Map1(t, t, func(x float64) float64 { return roundFloat(x, digits, mode) }).Monotonic(1)
}

// roundWhole rounds to a negative number of digits, and returns the result at scale 0.
func roundWhole(v decimal.Int128, scale, digits int, mode decimal.Rounding) (decimal.Int128, bool) {
	v, _ = decimal.Round(v, scale, digits, mode)
	return decimal.Rescale(v, digits, 0)
}

func roundDecimal(t types.Type, digits int, mode decimal.Rounding) scalar.Op {
	from := t.Scale()
	scale := min(from, max(digits, 0))
	precision := max(t.Precision()-from+1, 1-digits) + scale
	result := types.DecimalType(min(precision, types.MaxPrecision), scale)
	if digits >= 0 {
		return rescale(t, result, mode)
	}
	failure := fault.New("NUMERIC_VALUE_OUT_OF_RANGE", "the rounded value does not fit %v", result)
	return scalar.Try1(t, result, func(v decimal.Int128) (decimal.Int128, error) {
		v, ok := roundWhole(v, from, digits, mode)
		return scalar.Checked(v, ok, failure)
	}).Monotonic(1)
}

// rescale drops digits, for a result with room for the carry.
func rescale(t, result types.Type, mode decimal.Rounding) scalar.Op {
	from, to := t.Scale(), result.Scale()
	if mode == decimal.HalfUp && from > to && max(t.Precision(), result.Precision()) <= vec.MaxShortPrecision {
		unit := int64(math.Pow10(from - to))
		return scalar.Map1(t, result, func(n int64) int64 { return (n + unit/2*(n>>63|1)) / unit }).Monotonic(1)
	}
	return scalar.Map1(t, result, func(v decimal.Int128) decimal.Int128 {
		v, _ = decimal.Round(v, from, to, mode)
		return v
	}).Monotonic(1)
}

// roundFloat rounds the decimal that x is written as, so that 1.005 goes up although the double lies just below.
func roundFloat(x float64, digits int, mode decimal.Rounding) float64 {
	if n, ok := decimal.RoundScaled(x, digits); ok {
		return n/math.Pow10(digits) + 0 // adding zero turns -0.0 into 0.0
	}
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return x
	}
	var buf [32]byte
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(buf[:0], x, 'e', -1, 64), []byte("e"))
	v, _, scale, _ := decimal.Parse(string(mantissa))
	exp, _ := strconv.Atoi(string(exponent))
	if scale-exp <= digits {
		return x + 0
	}
	v, _ = decimal.Round(v, scale-exp, digits, mode)
	text := strconv.AppendInt(append(decimal.Append(buf[:0], v, 0), 'e'), int64(-digits), 10)
	x, _ = strconv.ParseFloat(string(text), 64) // out of range, it gives an infinity
	return x
}

func roundTowards(mode decimal.Rounding, whole func(float64) float64) scalar.Chooser {
	return func(args []function.Arg) (scalar.Op, error) {
		t := args[0].Type.Stored()
		switch {
		case len(args) == 2:
			digits, ok := function.ConstOf[int32](args[1], types.IntType)
			if !ok || scalar.CountType(args[1]) != types.IntType {
				return scalar.Op{}, fault.New("NON_FOLDABLE_ARGUMENT", "the number of digits to round to must be a constant int")
			}
			return roundTo(function.DecimalFor(t), int(digits), mode), nil
		case t.Kind().IsInteger():
			return scalar.Retype(types.BigIntType, types.BigIntType), nil
		case t.Kind() != types.KindDecimal:
			return scalar.Map1(double, types.BigIntType, func(x float64) int64 { return scalar.Saturate(whole(x)) }).Monotonic(1), nil
		case t.Scale() == 0:
			return scalar.Retype(t, t), nil
		}
		return roundDecimal(t, 0, mode), nil
	}
}
