package lists

import (
	"slices"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// ArrayOf returns the plain array type that an argument is taken as, if there is one.
func ArrayOf(arg function.Arg) (types.Type, bool) {
	return types.ArrayType(arg.Type.Elem()), factory.Is(arg, types.KindArray)
}

// MapOf returns the plain map type that an argument is taken as, if there is one.
func MapOf(arg function.Arg) (types.Type, bool) {
	return types.MapType(arg.Type.Key(), arg.Type.Elem()), factory.Is(arg, types.KindMap)
}

// CheckKey refuses a type that can't be the key of a map.
func CheckKey(r *function.Request, key types.Type) error {
	if !function.Orderable(key) {
		return factory.Mismatch(r, "keys that hold no map or variant")
	}
	return nil
}

// Common returns the type in which elements of two types meet. Unlike the
// branches of a CASE, a string meets only a string.
func Common(a, b types.Type) (types.Type, bool) {
	common, ok := function.CommonType(a, b)
	return common, ok && !parses(a, common) && !parses(b, common)
}

// Matched is [Common] for elements of type a among which values of type b are sought.
func Matched(a, b types.Type) (types.Type, bool) {
	matched, ok := function.MatchedType(a, b)
	return matched, ok && !parses(a, matched) && !parses(b, matched) && function.Orderable(matched)
}

func parses(from, to types.Type) bool {
	if from.Kind() != to.Kind() {
		return from.Kind() == types.KindString
	}
	return !slices.EqualFunc(vec.ChildTypes(from), vec.ChildTypes(to), func(x, y types.Type) bool { return !parses(x, y) })
}
