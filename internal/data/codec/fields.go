package codec

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// matches are the ways in which a field can meet a column, the best first.
var matches = []func(f usertype.Field, column string) bool{
	func(f usertype.Field, column string) bool { return column == f.Name },
	func(f usertype.Field, column string) bool { return strings.EqualFold(column, f.Name) },
	func(f usertype.Field, column string) bool { return f.Other != "" && column == f.Other },
	func(f usertype.Field, column string) bool { return usertype.Fold(column) == usertype.Fold(f.Name) },
}

// matchFields finds the listed fields of g among t's, and leaves out the optional ones that have none.
func matchFields(g reflect.Type, t types.Type, list func(reflect.Type) ([]usertype.Field, error)) (found []usertype.Field, places []int, err error) {
	fields, err := list(g)
	if err != nil {
		return nil, nil, err
	}
	names := lo.Times(t.NumFields(), func(i int) string { return t.Field(i).Name })
	for _, f := range fields {
		switch rivals := columnsFor(f, fields, names); {
		case len(rivals) == 1:
			found, places = append(found, f), append(places, rivals[0])
		case len(rivals) > 1 && names[rivals[0]] == names[rivals[1]]:
			return nil, nil, fmt.Errorf("field %s of %v matches two columns named `%s`", f.GoName, g, names[rivals[0]])
		case len(rivals) > 1:
			return nil, nil, fmt.Errorf("field %s of %v matches both `%s` and `%s`; name one in its tag", f.GoName, g, names[rivals[0]], names[rivals[1]])
		case !f.Optional:
			return nil, nil, fmt.Errorf("field %s of %v needs a column named `%s`%s", f.GoName, g, f.Name, fault.Suggest(f.Name, names))
		}
	}
	return found, places, nil
}

// columnsFor returns the columns that match a field best. One that has another field's name is left to that.
func columnsFor(f usertype.Field, fields []usertype.Field, names []string) (places []int) {
	for rank, match := range matches {
		for i, name := range names {
			if match(f, name) && (rank < 2 || !slices.ContainsFunc(fields, func(o usertype.Field) bool { return strings.EqualFold(o.Name, name) })) {
				places = append(places, i)
			}
		}
		if len(places) > 1 && rank == 1 && names[places[0]] != names[places[1]] {
			return places[:1]
		}
		if places != nil {
			break
		}
	}
	return places
}

// NeedsGo reports whether t holds values of the Go type g in a form that only a decoder can
// make them of, and no cast: as text, as the underlying type, or under other names.
func NeedsGo(g reflect.Type, t types.Type) bool {
	if _, err := types.FromGo(g); err != nil || !differs(g, t) {
		return false
	}
	_, err := NewDecoder(g, t)
	return err == nil
}

func differs(g reflect.Type, t types.Type) bool {
	d, kind := usertype.Of(g), t.Kind()
	own, _ := types.FromGo(g)
	switch {
	case t == types.VoidType || vec.Declared(t) == own:
		return false
	case d != nil && !d.Inferred:
		earlier := usertype.OfType(t)
		return earlier != nil && earlier.Go == g || d.Conversion != nil && t.Name() == "" && kind != own.Kind() && differs(d.Stored, t)
	case d != nil, own == types.VariantType:
		return true
	case usertype.IsSQLNull(g):
		return isEarlierNullable(g, t) || differs(g.Field(0).Type, t)
	case g.Kind() == reflect.Pointer:
		return differs(g.Elem(), t)
	case usertype.IsByteArray(g):
		return kind == types.KindArray || kind == types.KindUUID
	case kind != own.Kind():
		return own.Kind() == types.KindArray && isEarlierForm(g, t) // small enums, as bytes
	case kind == types.KindMap:
		return differs(g.Key(), t.Key()) || differs(g.Elem(), t.Elem())
	case kind == types.KindArray:
		return differs(g.Elem(), t.Elem())
	case kind != types.KindStruct:
		return false
	}
	fields, places, _ := matchFields(g, t, usertype.Fields)
	for i, f := range fields {
		if column := t.Field(places[i]); !strings.EqualFold(column.Name, f.Name) || differs(f.Go, column.Type) {
			return true
		}
	}
	return fields != nil && len(fields) < own.NumFields()
}

// walk calls visit with g and each type inside it, once, for as long as that returns true.
func walk(g reflect.Type, seen map[reflect.Type]bool, visit func(reflect.Type) bool) bool {
	if seen[g] {
		return true
	}
	seen[g] = true
	if !visit(g) {
		return false
	}
	switch g.Kind() {
	case reflect.Map:
		return walk(g.Key(), seen, visit) && walk(g.Elem(), seen, visit)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return walk(g.Elem(), seen, visit)
	case reflect.Struct:
		fields, _ := usertype.FieldsToRead(g)
		return !slices.ContainsFunc(fields, func(f usertype.Field) bool { return !walk(f.Go, seen, visit) })
	}
	return true
}

// IsPlain reports whether values of g are stored by their layout throughout, so that no user code sees them.
func IsPlain(g reflect.Type) bool {
	return walk(g, map[reflect.Type]bool{}, func(g reflect.Type) bool { return g.Kind() != reflect.Interface && usertype.Of(g) == nil })
}

// HasOwnForm reports whether g, or a type inside it, has an inferred form that its layout wouldn't give.
func HasOwnForm(g reflect.Type) bool {
	return !walk(g, map[reflect.Type]bool{}, func(g reflect.Type) bool {
		d := usertype.Of(g)
		return (d == nil || !d.Inferred) && (!usertype.IsSQLNull(g) || g.PkgPath() == "database/sql")
	})
}

// Learn infers the types inside g, so that a file's columns of them can be sorted and cast.
func Learn(g reflect.Type) {
	walk(g, map[reflect.Type]bool{}, func(g reflect.Type) bool {
		usertype.Infer(g)
		return true
	})
}

// OtherNames returns the names that the fields inside g go by without their db tags, each with the
// name that it stands for. It leaves out any that could mean something else.
func OtherNames(g reflect.Type) map[string]string {
	names, unclear := map[string]string{}, map[string]bool{}
	walk(g, map[reflect.Type]bool{}, func(g reflect.Type) bool {
		if g.Kind() != reflect.Struct {
			return true
		}
		fields, _ := usertype.Fields(g)
		for _, f := range fields {
			unclear[f.Name] = true
			if earlier, ok := names[f.Other]; ok && earlier != f.Name {
				unclear[f.Other] = true
			}
			names[f.Other] = f.Name
		}
		return true
	})
	maps.DeleteFunc(names, func(other, _ string) bool { return other == "" || unclear[other] })
	return names
}
