package function

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// CommonType returns the type that values of all the given types meet in, as in
// the branches of a CASE, by the rules of Spark's ANSI mode and [KeptScale].
func CommonType(all ...types.Type) (types.Type, bool) { return meet(asResult, all) }

// ComparedType is the [CommonType] in which two values are compared. Decimals keep all their
// places, so at most one of the two can be too large for it: see [Bound.Compares].
func ComparedType(a, b types.Type) (types.Type, bool) {
	return meetToCompare(func(a, b types.Type) int { return max(a.Scale(), b.Scale()) }, []types.Type{a, b})
}

// MatchedType is the [CommonType] in which values of the first type are tested for equality
// with those of the others. It holds every decimal of the first: see [Bound.Compares].
func MatchedType(all ...types.Type) (types.Type, bool) {
	return meetToCompare(func(a, _ types.Type) int { return a.Scale() }, all)
}

// meetToCompare reads text that meets a UUID as one, so that its spelling doesn't matter.
func meetToCompare(rule scaleRule, all []types.Type) (types.Type, bool) {
	if named, ok := comparedAs(all); ok {
		return named, true
	}
	common, ok := meet(rule, all)
	if common == types.StringType && slices.ContainsFunc(all, func(t types.Type) bool { return t.Kind() == types.KindUUID }) {
		return types.UUIDType, true
	}
	for _, t := range all { // a column needs no cast to be compared with what has its layout
		if vec.HasUnit(t) && t.Name() == "" && vec.InUnit(t, vec.PlainUnit(t)) == common {
			return t, ok
		}
	}
	return common, ok
}

// A scaleRule picks the scale of the type in which two decimals meet, if none holds both.
type scaleRule func(a, b types.Type) int

func asResult(a, b types.Type) int {
	whole := max(WholeDigits(a), WholeDigits(b))
	return max(types.MaxPrecision-whole, KeptScale(a, b))
}

func meet(rule scaleRule, all []types.Type) (common types.Type, ok bool) {
	for _, t := range all {
		common, ok = rule.wider(common, t)
		if !ok {
			return types.Type{}, false
		}
	}
	return common, true
}

// CommonArgType is [CommonType] for arguments.
func CommonArgType(args ...Arg) (types.Type, bool) {
	common, ok := CommonType(lo.Map(args, func(arg Arg, _ int) types.Type { return arg.Type })...)
	return WithText(common, args...), ok
}

func (rule scaleRule) wider(a, b types.Type) (types.Type, bool) {
	x, y := a.Kind(), b.Kind()
	switch {
	case a == b, a == types.VoidType:
		return b, true
	case b == types.VoidType:
		return a, true
	case a.Name() != "" && b.Name() != "":
		return types.Type{}, false
	case a.Name() != "" || b.Name() != "":
		return rule.wider(plainFor(a, b), plainFor(b, a))
	case x == types.KindString:
		return promoteString(b)
	case y == types.KindString:
		return promoteString(a)
	case x.IsNumber() && y.IsNumber():
		return rule.widerNumber(a, b), true
	case x.IsDatetime() && y == types.KindDate:
		return meetUnits(a, a, b), true
	case y.IsDatetime() && x == types.KindDate:
		return meetUnits(b, a, b), true
	case x.IsDatetime() && x == y:
		return meetUnits(a, a, b), true
	case x.IsDatetime() && y.IsDatetime():
		return meetUnits(types.TimestampType, a, b), true
	case x != y:
		return types.Type{}, false
	case x == types.KindTime:
		return types.TimeType(max(a.Precision(), b.Precision())), true
	case x.IsNested():
		return rule.widerNested(a, b)
	}
	aFrom, aTo := a.Units()
	bFrom, bTo := b.Units()
	return meetUnits(types.IntervalType(min(aFrom, bFrom), max(aTo, bTo)), a, b), true
}

func promoteString(other types.Type) (types.Type, bool) {
	switch k := other.Kind(); {
	case k.IsInteger():
		return types.BigIntType, true
	case k.IsNumber():
		return types.DoubleType, true
	case k == types.KindTime:
		return types.TimeType(max(other.Precision(), calendar.MicroDigits)), true
	case k == types.KindUUID:
		return types.StringType, true
	default:
		return meetUnits(other, other, other), k == types.KindBoolean || k == types.KindBinary || k.IsDatetime()
	}
}

func (rule scaleRule) widerNumber(a, b types.Type) types.Type {
	x, y := AsDecimal(a), AsDecimal(b)
	switch {
	case x.Kind() != types.KindDecimal || y.Kind() != types.KindDecimal:
		return types.DoubleType
	case a.Kind().IsInteger() && b.Kind().IsInteger():
		return lo.Ternary(x.Precision() > y.Precision(), a, b)
	}
	whole, scale := max(WholeDigits(x), WholeDigits(y)), max(x.Scale(), y.Scale())
	if whole+scale > types.MaxPrecision {
		return types.DecimalType(types.MaxPrecision, rule(x, y))
	}
	return types.DecimalType(whole+scale, scale)
}

func (rule scaleRule) widerNested(a, b types.Type) (types.Type, bool) {
	children, others := vec.ChildTypes(a), vec.ChildTypes(b)
	if len(children) != len(others) {
		return types.Type{}, false
	}
	for i := range children {
		child, ok := rule.wider(children[i], others[i])
		if !ok {
			return types.Type{}, false
		}
		children[i] = child
	}
	for i := range a.NumFields() {
		if !strings.EqualFold(a.Field(i).Name, b.Field(i).Name) {
			return types.Type{}, false
		}
	}
	return vec.WithChildTypes(a, children), true
}

// Orderable reports whether values of t can be compared and sorted. Maps, variants
// and calendar intervals can't, except as the stored form of a user-defined type.
func Orderable(t types.Type) bool {
	if t.Name() != "" {
		return true
	}
	return t.Kind() != types.KindMap && t.Kind() != types.KindVariant && t.Kind() != types.KindCalendarInterval && lo.EveryBy(vec.ChildTypes(t), Orderable)
}

// SameShape reports whether two types differ only in the names of fields.
func SameShape(x, y types.Type) bool {
	return x == y || x.Kind().IsNested() && x.Kind() == y.Kind() && x.Name()+y.Name() == "" &&
		slices.EqualFunc(vec.ChildTypes(x), vec.ChildTypes(y), SameShape)
}
