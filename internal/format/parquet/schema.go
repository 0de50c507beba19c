package parquet

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/types"
)

// maxDepth limits the nesting of a file's schema.
const maxDepth = 256

// A node is a column, or a part of one, with the levels that mark it in the file.
type node struct {
	name     string
	typ      types.Type
	def      int32 // from this definition level up, it is not NULL
	slot     level // where it has a value or a NULL at all
	children []*node
	leaves   []*leaf     // all beneath it, in the file's order
	numbers  *rangeIndex // in place of leaves
	id       *int32      // its field ID, in the file's schema; nil if it isn't there
}

// leaf returns nil if n is nested, or not stored.
func (n *node) leaf() *leaf {
	if len(n.children) > 0 || len(n.leaves) == 0 {
		return nil
	}
	return n.leaves[0]
}

// A level picks out the entries of a leaf that start an element of one repeated
// field: those defined at least so far and repeated at most so deep.
type level struct{ def, rep int32 }

// A leaf is a column as the file stores it.
type leaf struct {
	*node
	index    int      // among a row group's chunks
	names    []string // from the column down
	physical spec.Type
	width    int // of a value; 0 for a byte array
	reading

	unit           time.Duration // of a time
	isBare         bool          // a time that Parquet's own schema calls an integer
	isRebased      bool          // a time in the legacy calendar
	isRemainders   bool          // of the leaf before it
	wasCoded       bool          // in Arrow, as a dictionary
	isMisdescribed bool          // its writer is known to give it wrong statistics
}

func (l *leaf) isRepeated() bool { return l.slot.rep > 0 }

func (l *leaf) path() string { return strings.Join(l.names, ".") }

// A schemaParser turns a file's flattened schema into nodes.
type schemaParser struct {
	rest   []spec.SchemaElement
	leaves []*leaf
}

var errSchema = errors.New("the schema is malformed")

// parseSchema returns a struct whose fields are the file's columns.
func parseSchema(elements []spec.SchemaElement) (*node, error) {
	if len(elements) == 0 {
		return nil, errSchema
	}
	p := schemaParser{rest: elements[1:]}
	root := &node{}
	if err := p.fields(root, &elements[0], nil); err != nil {
		return nil, err
	}
	root.leaves = p.leaves
	return root, nil
}

// fields parses the children of a group as those of a struct.
func (p *schemaParser) fields(n *node, group *spec.SchemaElement, path []string) error {
	for range group.NumChildren.V {
		child, err := p.field(n.def, n.slot, path)
		if err != nil {
			return err
		}
		n.children = append(n.children, child)
	}
	n.typ = n.groupType()
	return nil
}

// field parses the next element, whose parent is present at level def.
func (p *schemaParser) field(def int32, slot level, path []string) (*node, error) {
	if len(p.rest) == 0 {
		return nil, errSchema
	}
	switch p.rest[0].RepetitionType.V {
	case spec.Optional:
		def++
	case spec.Repeated: // with no list around it, it is a list itself
		inner := level{def + 1, slot.rep + 1}
		elem, err := p.value(inner.def, inner, path)
		if err != nil {
			return nil, err
		}
		return &node{name: elem.name, typ: types.ArrayType(elem.typ), def: def, slot: slot, children: []*node{elem}, leaves: elem.leaves, id: elem.id}, nil
	}
	return p.value(def, slot, path)
}

// value parses the next element, once its repetition is accounted for.
func (p *schemaParser) value(def int32, slot level, path []string) (n *node, err error) {
	e := &p.rest[0]
	p.rest, path = p.rest[1:], append(path, e.Name)
	if len(path) > maxDepth {
		return nil, fmt.Errorf("the schema is nested deeper than the limit of %d", maxDepth)
	}
	n = &node{name: strings.Clone(e.Name), def: def, slot: slot, id: &e.FieldID}
	first := len(p.leaves)
	switch {
	case e.NumChildren.V <= 0:
		err = p.leaf(n, e, path)
	case isCollection(e) && e.NumChildren.V == 1 && len(p.rest) > 0 && p.rest[0].RepetitionType.V == spec.Repeated:
		err = p.collection(n, e, path)
	default:
		err = p.fields(n, e, path)
	}
	if err == nil && isVariant(e) {
		n.readAsVariant()
	}
	n.leaves = p.leaves[first:len(p.leaves):len(p.leaves)]
	return n, err
}

func isMap(e *spec.SchemaElement) bool {
	_, ok := e.LogicalType.Value.(*spec.MapType)
	return ok || e.ConvertedType.Valid && (e.ConvertedType.V == deprecated.Map || e.ConvertedType.V == deprecated.MapKeyValue)
}

func isCollection(e *spec.SchemaElement) bool {
	_, ok := e.LogicalType.Value.(*spec.ListType)
	return ok || isMap(e) || e.ConvertedType.Valid && e.ConvertedType.V == deprecated.List
}

// collection parses the repeated child of a list or a map, in any of the shapes that
// the format's rules of backward compatibility allow.
func (p *schemaParser) collection(n *node, e *spec.SchemaElement, path []string) error {
	repeated, inner := &p.rest[0], level{n.def + 1, n.slot.rep + 1}
	width := repeated.NumChildren.V
	isEntry := isMap(e) && (width == 1 || width == 2)
	isWrapper := width == 1 && len(p.rest) > 1 && p.rest[1].RepetitionType.V != spec.Repeated &&
		repeated.Name != "array" && repeated.Name != e.Name+"_tuple"
	if isEntry || isWrapper {
		p.rest = p.rest[1:]
		entry := node{def: inner.def, slot: inner}
		if err := p.fields(&entry, repeated, append(path, repeated.Name)); err != nil {
			return err
		}
		n.children = entry.children
	} else {
		elem, err := p.value(inner.def, inner, path)
		if err != nil {
			return err
		}
		n.children = []*node{elem}
	}
	n.typ = types.ArrayType(n.children[0].typ)
	if len(n.children) == 2 {
		n.typ = types.MapType(n.children[0].typ, n.children[1].typ)
	}
	return nil
}

var physicalWidths = [...]int{spec.Boolean: 1, spec.Int32: 4, spec.Int64: 8, spec.Int96: 12, spec.Float: 4, spec.Double: 8, spec.ByteArray: 0}

func (p *schemaParser) leaf(n *node, e *spec.SchemaElement, names []string) error {
	l := &leaf{node: n, index: len(p.leaves), names: slices.Clone(names), physical: e.Type.V}
	switch {
	case !e.Type.Valid:
		return fmt.Errorf("column %q is a group with no fields", l.path())
	case l.physical == spec.FixedLenByteArray && e.TypeLength.V > 0:
		l.width = int(e.TypeLength.V)
	case l.physical >= 0 && int(l.physical) < len(physicalWidths):
		l.width = physicalWidths[l.physical]
	default:
		return fmt.Errorf("column %q has an unknown physical type", l.path())
	}
	n.typ, l.reading = readingOf(e)
	l.unit = unitOf(e)
	p.leaves = append(p.leaves, l)
	return nil
}
