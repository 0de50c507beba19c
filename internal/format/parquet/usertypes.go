package parquet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// The names of user-defined types are kept as JSON in the file's key-value metadata. So are variants:
// the first release stored their text, and pyarrow drops their annotation when it rewrites a file.
const (
	userTypesKey     = "weft.types"
	userTypesVersion = 1
)

type userTypes struct {
	Version int        `json:"version"`
	Types   []userType `json:"types"`
}

// A userType names the type at a path: a column, then fields, "element", "key" and
// "value". Paths are of names because other tools keep the metadata when they drop columns.
type userType struct {
	Path []string `json:"path"`
	Name string   `json:"name"`
}

func childNames(t types.Type) []string {
	if t.Kind() == types.KindArray {
		return []string{"element"}
	}
	if t.Kind() == types.KindMap {
		return []string{"key", "value"}
	}
	return lo.Map(t.Fields(), func(f types.Field, _ int) string { return f.Name })
}

func isNamed(t types.Type) bool { return t.Name() != "" || t == types.VariantType }

// findUserTypes lists the named types within t.
func findUserTypes(t types.Type, path []string) (found []userType) {
	if isNamed(t) {
		found = append(found, userType{slices.Clone(path), cmp.Or(t.Name(), t.String())})
	}
	names := childNames(t)
	for i, child := range vec.ChildTypes(t) {
		found = append(found, findUserTypes(child, append(path, names[i]))...)
	}
	return found
}

// userTypeNames reads the metadata, as a map from joined paths to names.
func userTypeNames(text string) (map[string]string, error) {
	var header struct{ Version int } // a later version may differ in all else
	var listed userTypes
	err := json.Unmarshal([]byte(text), &header)
	if err == nil && header.Version > userTypesVersion {
		return nil, fmt.Errorf("its user-defined types are in format version %d, and this weft reads up to %d: upgrade weft",
			header.Version, userTypesVersion)
	}
	if err != nil || json.Unmarshal([]byte(text), &listed) != nil {
		return nil, fmt.Errorf("the metadata under %q is damaged", userTypesKey)
	}
	names := map[string]string{}
	for _, t := range listed.Types {
		names["\x00"+strings.Join(t.Path, "\x00")] = t.Name
	}
	return names, nil
}

// restoreUserTypes gives the nodes from n down their named types, where this program
// has defined them with the stored type that the file has.
func (n *node) restoreUserTypes(names map[string]string, path string) {
	for i, name := range childNames(n.typ) {
		n.children[i].restoreUserTypes(names, path+"\x00"+name)
	}
	n.followChildren()
	if names[path] == types.VariantType.String() {
		n.readAsVariant()
	}
	if name, ok := names[path]; ok {
		if t, err := codec.Named(name, n.typ); err == nil && isNamed(t) && isStoredAlike(t, n.typ) {
			n.retype(t)
		}
	}
}

// followChildren brings a nested node's type into line with its children's.
func (n *node) followChildren() {
	if len(n.children) > 0 && !n.isVariant() {
		n.typ = vec.WithChildTypes(n.typ, lo.Map(n.children, func(child *node, _ int) types.Type { return child.typ }))
	}
}

func (n *node) retype(t types.Type) {
	if l := n.leaf(); l != nil {
		l.readAs(t)
		if t.Kind() == types.KindVariant { // in a leaf, it is text
			l.reading = reading{fromJSON, unordered}
		}
	}
	n.typ = t
	for i, child := range vec.ChildTypes(t) {
		n.children[i].retype(child)
	}
}

func isStoredAlike(t, u types.Type) bool {
	if !t.Kind().IsNested() {
		return t.Stored() == vec.Declared(u.Stored()) || t == types.VariantType && u == types.StringType
	}
	return t.Kind() == u.Kind() && slices.Equal(childNames(t), childNames(u)) &&
		slices.EqualFunc(vec.ChildTypes(t), vec.ChildTypes(u), isStoredAlike)
}
