package function

import (
	"slices"

	"github.com/weft/weft/internal/base/typedesc"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// AsDecimal returns the decimal type that holds an integer type, and any other type unchanged.
func AsDecimal(t types.Type) types.Type {
	if digits := typedesc.Of(t).Digits; digits > 0 {
		return types.DecimalType(digits, 0)
	}
	return t
}

// WholeDigits returns how many digits a decimal type has before the point.
func WholeDigits(t types.Type) int { return t.Precision() - t.Scale() }

// KeptScale returns the places that a result of two decimals keeps even if its whole digits
// could use the room. Spark gives them up, and so rounds 0.00000235 * 1 to 0.000002.
func KeptScale(a, b types.Type) int {
	const most = 18
	return min(max(a.Scale(), b.Scale()), most)
}

// LosesDigits reports whether a cast between types of one shape may round a decimal, or
// find it too large.
func LosesDigits(from, to types.Type) bool {
	from, to = AsDecimal(from.Stored()), to.Stored()
	switch {
	case from.Kind() != to.Kind():
		return false
	case to.Kind() == types.KindDecimal:
		return from.Scale() > to.Scale() || WholeDigits(from) > WholeDigits(to)
	}
	return !slices.EqualFunc(vec.ChildTypes(from), vec.ChildTypes(to), func(x, y types.Type) bool { return !LosesDigits(x, y) })
}

// DecimalFor returns the decimal type that Spark reads a value of type t as.
func DecimalFor(t types.Type) types.Type {
	switch k := t.Kind(); {
	case k == types.KindFloat:
		return types.DecimalType(14, 7)
	case k == types.KindDouble:
		return types.DecimalType(30, 15)
	case k.IsNumber():
		return AsDecimal(t)
	}
	return types.DecimalType(types.MaxPrecision, 18)
}
