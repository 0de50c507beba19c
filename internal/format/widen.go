package format

import (
	"errors"
	"fmt"
	"math"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/settings"
	"github.com/weft/weft/internal/base/typedesc"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/cast"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// widen returns a type that holds every value of two others. Unlike SQL's common type,
// it matches the fields of structs by name, and it never rounds:
// a bigint among doubles is checked when it is read.
func widen(a, b types.Type) (types.Type, bool) {
	if typedesc.Of(a).Rank > typedesc.Of(b).Rank {
		a, b = b, a
	}
	switch x, y := a.Kind(), b.Kind(); {
	case a == b || a == types.VoidType || b.Name() != "" && b.Stored() == vec.Declared(a):
		return b, true
	case b == types.VoidType || a.Name() != "" && a.Stored() == vec.Declared(b):
		return a, true
	case a.Name() != "" || b.Name() != "":
	case x.IsInteger() && y.IsInteger():
		return b, true
	case x == types.KindDate && y.IsDatetime(), vec.HasUnit(a) && vec.Declared(a) == vec.Declared(b):
		return function.CommonType(a, b)
	case x.IsNumber() && y == types.KindDecimal:
		a = function.AsDecimal(a)
		scale := max(a.Scale(), b.Scale())
		if precision := max(a.Precision()-a.Scale(), b.Precision()-b.Scale()) + scale; precision <= types.MaxPrecision {
			return types.DecimalType(precision, scale), true
		}
	case (y == types.KindFloat || y == types.KindDouble) && (x == types.KindFloat || x.IsInteger()):
		return types.DoubleType, true
	case x == types.KindTime && y == x:
		return types.TimeType(max(a.Precision(), b.Precision())), true
	case x == types.KindString && y == types.KindUUID: // the first release copied UUIDs as text
		return a, true
	case x == types.KindArray && y == types.KindArray:
		elem, ok := widen(a.Elem(), b.Elem())
		return types.ArrayType(elem), ok
	case x == types.KindMap && y == types.KindMap:
		key, keysFit := widen(a.Key(), b.Key())
		value, ok := widen(a.Elem(), b.Elem())
		return types.MapType(key, value), ok && keysFit
	case x == types.KindStruct && y == types.KindStruct:
		return widenFields(a.Fields(), b.Fields())
	}
	return types.Type{}, false
}

func widenFields(fields, others types.Schema) (_ types.Type, ok bool) {
	names := NamesOf(fields)
	for _, f := range others {
		i, found := names.Find(f.Name)
		if !found {
			fields = append(fields, f)
			continue
		}
		fields[i].Type, ok = widen(fields[i].Type, f.Type)
		if !ok {
			return types.Type{}, false
		}
	}
	return types.StructType(fields...), true
}

// A conversion gives a file's values the table's type.
type conversion func(*vec.Arena, *vec.Vector) (*vec.Vector, error)

// newConversion returns one that fails rather than change a value. But if the type is one
// that the user gave, a double may be the nearest.
func newConversion(from, to types.Type, isGiven bool, zone calendar.Zone) conversion {
	switch {
	case from == to:
		return func(_ *vec.Arena, v *vec.Vector) (*vec.Vector, error) { return v, nil }
	case from.Kind().IsNested() && from.Kind() == to.Kind():
		return nestedConversion(from, to, func(from, to types.Type) conversion { return newConversion(from, to, isGiven, zone) })
	}
	if !mayConvert(from.Stored(), to.Stored()) && (from != types.StringType || !codec.HasOwnText(to)) {
		return onlyNulls(from, to)
	}
	return castConversion(from, to, isGiven, zone)
}

func castConversion(from, to types.Type, isGiven bool, zone calendar.Zone) conversion {
	op, ok := cast.Between(from, to)
	if !ok {
		return onlyNulls(from, to)
	}
	bound := op.Bind(&function.Request{Name: "cast", Args: []function.Arg{{Type: from}}, Settings: &settings.Settings{TimeZone: zone}})
	return func(a *vec.Arena, v *vec.Vector) (*vec.Vector, error) {
		kernel, err := bound.NewKernel(nil)
		if err != nil || v.Len == 0 {
			return vec.AllNull(a, to, 0), err
		}
		v = vec.Flatten(a, v)
		if err := checkExact(v, to, isGiven); err != nil {
			return nil, err
		}
		out, err := kernel(&function.Input{Arena: a, Len: v.Len, Args: []*vec.Vector{v}, Skip: v.Nulls})
		if err != nil {
			return nil, err
		}
		return vec.WithNulls(a, out, v.Nulls), nil
	}
}

func lossError(what string, to types.Type) error {
	return fmt.Errorf("%s can't be read as %v without loss; read it as it is, then cast it", what, to)
}

// onlyNulls serves a file whose type for a column means nothing, because it has no values.
func onlyNulls(from, to types.Type) conversion {
	return func(a *vec.Arena, v *vec.Vector) (*vec.Vector, error) {
		if vec.Count(v.Nulls) < v.Len {
			return nil, lossError("its "+from.String(), to)
		}
		return vec.AllNull(a, to, v.Len), nil
	}
}

// checkExact refuses the flat values that a cast between integers and doubles, or to microseconds, would change.
func checkExact(v *vec.Vector, to types.Type, isGiven bool) error {
	switch {
	case v.Type.Kind() == types.KindBigInt && to.Kind() == types.KindDouble && !isGiven:
		for row, n := range vec.Values[int64](v) {
			if f := float64(n); (f >= 1<<63 || int64(f) != n) && !v.IsNull(row) {
				return fmt.Errorf("other files have it as double, which would round %d; give a schema that says bigint, or double to round", n)
			}
		}
	case vec.HasNanos(v.Type) && vec.HasUnit(to) && !vec.HasNanos(to):
		if _, nanos := vec.SplitTimes(nil, v); vec.HasRemainders(nanos) {
			return errors.New("it has nanoseconds, and the frame was made for microseconds; read it anew, with no schema or one that gives no precision")
		}
	case v.Type.Kind() == types.KindDouble && to.Kind().IsInteger():
		for row, f := range vec.Values[float64](v) {
			if (f >= 1<<63 || f != math.Trunc(f)) && !v.IsNull(row) {
				return lossError(fmt.Sprint("the double ", f), to)
			}
		}
	}
	return nil
}

// mayConvert reports whether a cast either keeps each value or fails, after [checkExact].
// A schema may also ask for the nearest double, or take a local time to be in the reader's zone.
func mayConvert(from, to types.Type) bool {
	exact := func(t types.Type) bool { return t.Kind().IsInteger() || t.Kind() == types.KindDecimal }
	isTime := func(t types.Type) bool { return vec.HasUnit(t) && !t.Kind().IsInterval() }
	if vec.HasUnit(to) && (vec.Declared(from) == vec.Declared(to) || from.Kind() == types.KindTime && vec.HasNanos(to)) {
		return true
	}
	wide, ok := widen(from, to)
	return ok && wide == to || exact(from) && exact(to) && from.Scale() <= to.Scale() || isTime(from) && isTime(to) ||
		to == types.StringType || to == types.DoubleType && from.Kind().IsNumber() || from == types.DoubleType && to.Kind().IsInteger()
}

// MatchChildren returns, for each child of to, its place in a type of the same kind, or -1.
func MatchChildren(from, to types.Type) []int {
	if to.Kind() != types.KindStruct {
		return lo.Range(len(vec.ChildTypes(to)))
	}
	places, _ := Match(to.Fields(), columnNames(from.Fields())) // of two that fold alike, neither is taken
	return places
}

func nestedConversion(from, to types.Type, ofChild func(from, to types.Type) conversion) conversion {
	sources, targets, places := vec.ChildTypes(from), vec.ChildTypes(to), MatchChildren(from, to)
	conversions := make([]conversion, len(targets))
	for i, place := range places {
		if place >= 0 {
			conversions[i] = ofChild(sources[place], targets[i])
		}
	}
	return func(a *vec.Arena, v *vec.Vector) (_ *vec.Vector, err error) {
		v = vec.Flatten(a, v)
		children := a.Vectors(len(targets))
		for i, convert := range conversions {
			if convert == nil {
				children[i] = vec.AllNull(a, targets[i], v.Len)
			} else if children[i], err = convert(a, v.Child(places[i])); err != nil {
				return nil, err
			}
		}
		if to.Kind() == types.KindStruct {
			return vec.NewStruct(a, to, v.Len, v.Nulls, children...), nil
		}
		return vec.NewList(a, to, v.Offsets(), v.Nulls, children...), nil
	}
}
