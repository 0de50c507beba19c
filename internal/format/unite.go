package format

import (
	"context"
	"errors"
	"slices"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A claim is a type that some files give a column.
type claim struct {
	typ    types.Type
	places []fileField
}

// A fileField is a column of one file.
type fileField struct{ file, field int }

func addClaim(claims []claim, t types.Type, at fileField) []claim {
	i := slices.IndexFunc(claims, func(c claim) bool { return c.typ == t })
	if i < 0 {
		return append(claims, claim{t, []fileField{at}})
	}
	claims[i].places = append(claims[i].places, at)
	return claims
}

// unite matches the files' columns by name.
func (t *typedFiles) unite(ctx context.Context, found []typedFile) (err error) {
	var claims [][]claim // for each column
	names := Names{}
	for file, d := range found {
		if t.files[file].failure != nil {
			continue
		}
		own := NamesOf(d.schema)
		for field, f := range d.schema {
			i, known := names.Find(f.Name)
			if known {
				rival, _ := own.Find(t.schema[i].Name)
				known = rival == field
			}
			if !known {
				i = len(t.schema)
				names.Add(f.Name, i)
				t.schema, claims = append(t.schema, types.Field{Name: f.Name, Nullable: true}), append(claims, nil)
			}
			claims[i] = addClaim(claims[i], f.Type, fileField{file, field})
		}
	}
	for i := range t.schema {
		if t.schema[i].Type, err = t.settle(ctx, t.schema[i].Name, claims[i]); err != nil {
			return err
		}
	}
	return nil
}

// settle returns a column's type. Where files differ, what is only ever NULL has no say,
// since its writer had to make its type up.
func (t *typedFiles) settle(ctx context.Context, name string, claims []claim) (types.Type, error) {
	wide, err := t.widest(name, claims)
	if len(claims) == 1 || err == nil && wide.Kind().IsNested() { // whose fields may take long to look through
		return wide, err
	}
	proven := slices.Clone(claims)
	for i, c := range claims {
		proven[i].typ = t.provenType(ctx, c)
	}
	if err := ctx.Err(); err != nil {
		return wide, err
	}
	wide, err = t.widest(name, proven)
	for _, c := range claims {
		wide = fillVoids(wide, c.typ)
	}
	return wide, err
}

func (t *typedFiles) widest(name string, claims []claim) (types.Type, error) {
	wide, setBy := claims[0].typ, claims[0]
	for _, c := range claims[1:] {
		wider, ok := widen(wide, c.typ)
		if !ok {
			return wide, fault.New("CANNOT_MERGE_SCHEMAS", "column %q is %v in %s but %v in %s, and no type holds both without loss",
				name, wide, t.files[setBy.places[0].file].name, c.typ, t.files[c.places[0].file].name)
		}
		if wider != wide {
			wide, setBy = wider, c
		}
	}
	return wide, nil
}

var errAllSeen = errors.New("every part has a value")

// provenType returns a claim's type, with void for each part that has no value in any of its files.
func (t *typedFiles) provenType(ctx context.Context, c claim) types.Type {
	var seen usage
	for _, at := range c.places {
		if err := t.lookThrough(ctx, at, &seen); err != nil { // a scan reports any damage
			return c.typ
		}
	}
	return seen.prune(c.typ)
}

func (t *typedFiles) lookThrough(ctx context.Context, at fileField, seen *usage) error {
	f, err := t.load(ctx, at.file)
	if err != nil {
		return err
	}
	r := source.Project(f.schema, at.field)
	r.Skip = func(split source.Bounded) bool { return split.Bounds(at.field).NoValues }
	return source.Each(ctx, f, r, func(b source.Batch) error {
		if rows := native.Rows(b); seen.observe(rows.Arena(), rows.Col(0)) {
			return errAllSeen
		}
		return nil
	})
}

// A usage says which parts of a column have had a value.
type usage struct {
	hasValue bool
	children []usage
}

// observe reports whether all have.
func (u *usage) observe(a *vec.Arena, v *vec.Vector) (isFull bool) {
	v = vec.Flatten(a, v)
	u.hasValue = u.hasValue || vec.Count(v.Nulls) < v.Len
	if u.children == nil {
		u.children = make([]usage, len(v.Children()))
	}
	isFull = u.hasValue
	for i, child := range v.Children() {
		isFull = u.children[i].observe(a, child) && isFull
	}
	return isFull
}

func (u *usage) prune(t types.Type) types.Type {
	if !u.hasValue {
		return types.VoidType
	}
	if !t.Kind().IsNested() || t.Name() != "" {
		return t
	}
	children := vec.ChildTypes(t)
	for i := range children {
		children[i] = u.children[i].prune(children[i])
	}
	return vec.WithChildTypes(t, children)
}

// fillVoids gives the parts of t that are void the types that they have in another.
func fillVoids(t, other types.Type) types.Type {
	if t == types.VoidType {
		return other
	}
	if !t.Kind().IsNested() || t.Kind() != other.Kind() || t.Name() != "" {
		return t
	}
	children, others := vec.ChildTypes(t), vec.ChildTypes(other)
	for i, place := range MatchChildren(other, t) {
		if place >= 0 {
			children[i] = fillVoids(children[i], others[place])
		}
	}
	return vec.WithChildTypes(t, children)
}
