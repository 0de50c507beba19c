package variant

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/data/vec"
)

// A builder makes one variant at a time. No byte of an array or an object is known until all
// the keys are, so it lists the values first, and then measures and writes them. A failure sticks.
type builder struct {
	arena   *vec.Arena // unless nil, may stop the work
	scalars []byte
	open    []item // the values of the containers that have yet to end
	closed  []item // those of the others, which come before the containers themselves
	depth   int
	err     error

	keys []string // as they came, with repeats
	key  int32    // the place there of the next value's

	// These outlast a variant, since the next mostly has the same keys.
	metadata []byte
	names    []string // within metadata
	ids      []int32  // for each of keys
	order    []int32

	keepsFirst bool // of a repeated key's values, in place of failing
	dropped    bool // one of the others
	text       []byte
	checked    dictionary // the last that was found to be sound
}

// An item is a value in the making.
type item struct {
	basic    byte // basicPrimitive for any scalar
	key      int32
	from, to int // in scalars, or in closed
	size     int
}

var builders = sync.Pool{New: func() any { return new(builder) }}

func newBuilder() *builder { return builders.Get().(*builder) }

// release may be left out, as when an arena stops a function.
func (b *builder) release() {
	b.arena, b.checked, b.keepsFirst = nil, dictionary{}, false
	builders.Put(b)
}

func (b *builder) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// name gives the next value its key, which must be UTF-8 and last until the variant is finished.
func (b *builder) name(key string) {
	b.key = int32(len(b.keys))
	b.keys = append(b.keys, key)
}

// push takes the scalars, with one appended.
func (b *builder) push(scalars []byte) {
	b.arena.Spend(1)
	b.open = append(doubled(b.open), item{key: b.key, from: len(b.scalars), to: len(scalars), size: len(scalars) - len(b.scalars)})
	b.scalars = scalars
}

// doubled makes room for an item, where append would copy a long list many times.
func doubled(items []item) []item {
	if len(items) < cap(items) {
		return items
	}
	return slices.Grow(items, len(items)+1)
}

var errDepth = fmt.Errorf("a variant is nested deeper than the limit of %d levels", jsontext.MaxDepth)

// begin starts an array or an object, and returns it for [builder.end].
func (b *builder) begin(basic byte) item {
	b.depth++
	if b.depth > jsontext.MaxDepth {
		b.fail(errDepth)
	}
	return item{basic: basic, key: b.key, from: len(b.open)}
}

func (b *builder) end(c item) {
	first := c.from
	c.from = len(b.closed)
	b.closed = append(doubled(b.closed), b.open[first:]...)
	c.to = len(b.closed)
	b.open = append(b.open[:first], c)
	b.depth--
}

// finish appends the variant, and makes the builder ready for another.
func (b *builder) finish(dst []byte) ([]byte, error) {
	if b.err == nil {
		b.numberKeys()
		for i := range b.closed {
			b.measure(&b.closed[i])
		}
		b.measure(&b.open[0])
		if len(b.metadata)+b.open[0].size > math.MaxInt32 {
			b.fail(errors.New("a variant is larger than the limit of 2 GiB"))
		}
	}
	err := b.err
	if err == nil {
		dst = slices.Grow(dst, len(b.metadata)+b.open[0].size)
		dst = b.write(append(dst, b.metadata...), &b.open[0])
	}
	clear(b.keys)
	b.scalars, b.open, b.closed, b.keys, b.err = b.scalars[:0], b.open[:0], b.closed[:0], b.keys[:0], nil
	return dst, err
}

// numberKeys brings the metadata, the names and the IDs into line with the keys.
func (b *builder) numberKeys() {
	isSame := func(key string, id int32) bool { return key == b.names[id] }
	if b.metadata != nil && slices.EqualFunc(b.keys, b.ids, isSame) {
		return
	}
	b.order, b.ids, b.names = b.order[:0], b.ids[:0], b.names[:0]
	for i := range b.keys {
		b.order, b.ids = append(b.order, int32(i)), append(b.ids, 0)
	}
	slices.SortFunc(b.order, func(i, j int32) int {
		b.arena.Spend(1)
		return strings.Compare(b.keys[i], b.keys[j])
	})
	size := 0
	for _, i := range b.order {
		if key := b.keys[i]; len(b.names) == 0 || key != b.names[len(b.names)-1] {
			b.names, size = append(b.names, key), size+len(key)
		}
		b.ids[i] = int32(len(b.names) - 1)
	}
	width := widthOf(max(size, len(b.names)))
	m := b.metadata[:0]
	m = append(m, metadataHeader(width))
	m = appendNumber(appendNumber(m, len(b.names), width), 0, width)
	end := 0
	for _, name := range b.names {
		end += len(name)
		m = appendNumber(m, end, width)
	}
	m = slices.Grow(m, size)
	for i, name := range b.names {
		m = append(m, name...)
		b.names[i] = vec.StringOf(m[len(m)-len(name):])
	}
	b.metadata = m
}

// measure finds a container's size, given its values'.
func (b *builder) measure(c *item) {
	if c.basic == basicPrimitive {
		return
	}
	if c.basic == basicObject {
		b.sortMembers(c)
	}
	layout, size := b.layoutOf(c)
	c.size = layout.values + size
}

// sortMembers also puts IDs in place of their keys.
func (b *builder) sortMembers(object *item) {
	members := b.closed[object.from:object.to]
	for i := range members {
		members[i].key = b.ids[members[i].key]
	}
	slices.SortStableFunc(members, func(x, y item) int {
		b.arena.Spend(1)
		return int(x.key - y.key)
	})
	for i := 1; i < len(members); i++ {
		if members[i].key != members[i-1].key {
			continue
		}
		if b.keepsFirst {
			kept := slices.CompactFunc(members, func(x, y item) bool { return x.key == y.key })
			object.to, b.dropped = object.from+len(kept), true
		} else {
			b.fail(fmt.Errorf("the key %q appears twice in one object", fault.Shorten(b.names[members[i].key], 40)))
		}
		return
	}
}

// layoutOf returns the smallest layout of a container, and the size of its values.
func (b *builder) layoutOf(c *item) (layout container, size int) {
	values := b.closed[c.from:c.to]
	b.arena.Spend(len(values))
	for i := range values {
		size += values[i].size
	}
	layout = container{len: len(values), offsetWidth: widthOf(size), ids: 1 + 1}
	if layout.len > mostSmall {
		layout.ids = 1 + 4
	}
	if c.basic == basicObject {
		layout.idWidth = 1
		if len(values) > 0 {
			layout.idWidth = widthOf(int(values[len(values)-1].key))
		}
	}
	layout.offsets = layout.ids + layout.len*layout.idWidth
	layout.values = layout.offsets + (layout.len+1)*layout.offsetWidth
	return layout, size
}

func (b *builder) write(dst []byte, c *item) []byte {
	if c.basic == basicPrimitive {
		return append(dst, b.scalars[c.from:c.to]...)
	}
	layout, _ := b.layoutOf(c)
	header := containerHeader(c.basic, layout.len, layout.idWidth, layout.offsetWidth)
	dst = appendNumber(append(dst, header), layout.len, countWidth(header))
	values := b.closed[c.from:c.to]
	for i := range values {
		dst = appendNumber(dst, int(values[i].key), layout.idWidth)
	}
	offset := 0
	for i := range values {
		dst = appendNumber(dst, offset, layout.offsetWidth)
		offset += values[i].size
	}
	dst = appendNumber(dst, offset, layout.offsetWidth)
	for i := range values {
		dst = b.write(dst, &values[i])
	}
	return dst
}
