// Package schema finds the type that some JSON texts or variants have in common, as Spark infers it.
package schema

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/variant"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A Tree is the type of the values that it has been given. The zero one has had none.
type Tree struct {
	nodes []node // the root is first, so that 0 is no other's number
	// IsJSON says that the values are JSON, whose objects are structs and whose mixtures are strings.
	IsJSON bool
}

// A node is a type. The fields of an object are a list, in the order of their keys.
type node struct {
	kind         types.Kind
	whole, scale int // the digits of a decimal
	key          string
	child, next  int
}

// Root is the place of a whole value.
const Root = 0

// Reset forgets the values, and keeps the memory.
func (t *Tree) Reset() { t.nodes = t.nodes[:0] }

// Size returns the bytes held, but for those of keys.
func (t *Tree) Size() int64 { return 56 * int64(cap(t.nodes)) }

func (t *Tree) node(at int) *node {
	if len(t.nodes) == 0 {
		t.nodes = append(t.nodes, node{})
	}
	return &t.nodes[at]
}

// Add widens the type at a place for a value of some kind, and reports whether it is then of that kind.
func (t *Tree) Add(at int, kind types.Kind) bool { return t.widen(at, node{kind: kind}) }

// AddDecimal is [Tree.Add] for a decimal.
func (t *Tree) AddDecimal(at, digits, scale int) {
	t.widen(at, node{kind: types.KindDecimal, whole: max(digits-scale, 0), scale: scale})
}

// Each of these holds the kinds before it.
var (
	numbers = []types.Kind{types.KindBigInt, types.KindFloat, types.KindDouble}
	times   = []types.Kind{types.KindDate, types.KindTimestampNTZ, types.KindTimestamp}
)

func (t *Tree) widen(at int, other node) bool {
	const bigintDigits = 20
	n := t.node(at)
	x, y := n.kind, other.kind
	both := func(kinds []types.Kind) bool { return slices.Contains(kinds, x) && slices.Contains(kinds, y) }
	switch {
	case x == y || y == types.KindVoid:
	case x == types.KindVoid:
		n.kind = y
	case both(numbers):
		n.kind = numbers[max(slices.Index(numbers, x), slices.Index(numbers, y))]
	case both(times):
		n.kind = times[max(slices.Index(times, x), slices.Index(times, y))]
	case x.IsFloat() && y == types.KindDecimal || y.IsFloat() && x == types.KindDecimal:
		n.kind = types.KindDouble
	case x.IsNumber() && y.IsNumber():
		n.kind, n.whole = types.KindDecimal, max(n.whole, bigintDigits)
	default:
		n.kind = lo.Ternary(t.IsJSON, types.KindString, types.KindVariant)
	}
	n.whole, n.scale = max(n.whole, other.whole), max(n.scale, other.scale)
	if n.kind == types.KindDecimal && n.whole+n.scale > types.MaxPrecision {
		n.kind = types.KindDouble
	}
	return n.kind == y
}

// Element returns the place of an array's elements.
func (t *Tree) Element(array int) int { return t.Field(array, Root, "") }

// Field returns the place of an object's field. Keys come in order, so it is given the place of the one before, or [Root].
func (t *Tree) Field(object, previous int, key string) int {
	next := t.nodes[object].child
	if previous != Root {
		next = previous
	}
	for next != Root && t.nodes[next].key < key {
		previous, next = next, t.nodes[next].next
	}
	if next != Root && t.nodes[next].key == key {
		return next
	}
	added := len(t.nodes)
	t.nodes = append(t.nodes, node{key: key, next: next})
	if previous == Root {
		t.nodes[object].child = added
	} else {
		t.nodes[previous].next = added
	}
	return added
}

// Merge adds the values that another tree was given.
func (t *Tree) Merge(other *Tree) {
	if len(other.nodes) > 0 {
		t.merge(Root, other, Root)
	}
}

func (t *Tree) merge(at int, other *Tree, from int) {
	if !t.widen(at, other.nodes[from]) || !other.nodes[from].kind.IsNested() {
		return
	}
	for field, theirs := Root, other.nodes[from].child; theirs != Root; theirs = other.nodes[theirs].next {
		field = t.Field(at, field, other.nodes[theirs].key)
		t.merge(field, other, theirs)
	}
}

var variantKinds = [...]types.Kind{
	variant.Null: types.KindVoid, variant.Boolean: types.KindBoolean, variant.Integer: types.KindBigInt, variant.Float: types.KindFloat,
	variant.Double: types.KindDouble, variant.String: types.KindString, variant.Binary: types.KindBinary, variant.Date: types.KindDate,
	variant.Time: types.KindTime, variant.Timestamp: types.KindTimestamp, variant.TimestampNTZ: types.KindTimestampNTZ,
	variant.UUID: types.KindUUID, variant.Decimal: types.KindDecimal, variant.Array: types.KindArray, variant.Object: types.KindStruct,
}

// AddVariant adds a value at a place. The tree keeps views of its keys.
func (t *Tree) AddVariant(a *vec.Arena, at int, v variant.Value) {
	a.Spend(1)
	kind := v.Kind()
	if kind == variant.Decimal {
		unscaled, scale := v.Decimal()
		t.AddDecimal(at, decimal.Digits(unscaled), scale)
		return
	}
	fits := t.Add(at, variantKinds[kind])
	switch {
	case fits && kind == variant.Array:
		element := t.Element(at)
		for i := range v.Len() {
			t.AddVariant(a, element, v.Index(i))
		}
	case fits && kind == variant.Object:
		field := Root
		for i := range v.Len() {
			key, value := v.Member(i)
			field = t.Field(at, field, key)
			t.AddVariant(a, field, value)
		}
	}
}

// Prune drops what Spark leaves out of JSON's schema: fields with no name, objects with no fields, and
// arrays of those. What is always null is dropped too if asked, and is otherwise a string.
func (t *Tree) Prune(dropNulls bool) {
	root := t.node(Root)
	isRecords := root.kind == types.KindArray && t.nodes[root.child].kind == types.KindStruct
	if !t.prune(Root, dropNulls) && !isRecords && root.kind != types.KindStruct {
		root.kind = types.KindString
	}
}

func (t *Tree) prune(at int, dropNulls bool) (kept bool) {
	n := &t.nodes[at]
	if n.kind == types.KindVoid {
		n.kind = types.KindString
		return !dropNulls
	}
	if n.kind == types.KindArray {
		return t.prune(n.child, dropNulls)
	}
	if n.kind != types.KindStruct {
		return true
	}
	for link := &n.child; *link != Root; {
		if field := &t.nodes[*link]; field.key != "" && t.prune(*link, dropNulls) {
			link = &field.next
		} else {
			*link = field.next
		}
	}
	return n.child != Root
}

// Append writes the type at a place as Spark spells it.
func (t *Tree) Append(dst []byte, at int) []byte {
	var n node
	if len(t.nodes) > 0 {
		n = t.nodes[at]
	}
	if n.kind == types.KindDecimal {
		dst = strconv.AppendInt(append(dst, "DECIMAL("...), int64(n.whole+n.scale), 10)
		return append(strconv.AppendInt(append(dst, ','), int64(n.scale), 10), ')')
	}
	if n.kind == types.KindArray {
		return append(t.Append(append(dst, "ARRAY<"...), n.child), '>')
	}
	if n.kind != types.KindStruct {
		for _, r := range n.kind.String() {
			dst = utf8.AppendRune(dst, unicode.ToUpper(r))
		}
		return dst
	}
	dst = append(dst, lo.Ternary(t.IsJSON, "STRUCT<", "OBJECT<")...)
	for field := n.child; field != Root; field = t.nodes[field].next {
		if field != n.child {
			dst = append(dst, ", "...)
		}
		dst = t.Append(append(appendName(dst, t.nodes[field].key), ": "...), field)
	}
	return append(dst, '>')
}

func appendName(dst []byte, name string) []byte {
	isOther := func(r rune) bool { return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') }
	if name != "" && name[0] > '9' && !strings.ContainsFunc(name, isOther) {
		return append(dst, name...)
	}
	return append(append(append(dst, '`'), strings.ReplaceAll(name, "`", "``")...), '`')
}
