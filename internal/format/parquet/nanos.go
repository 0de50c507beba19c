package parquet

import (
	"encoding/binary"
	"fmt"
	"time"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/types"
)

// A column that was read as NANOS is written so. Other times that have nanoseconds, such as Go's, may lie
// beyond the 584 years that NANOS spans, and Spark refuses it. So they are a MICROS column, and after each of
// its chunks comes one of remainders: an INT32 from 0 to 999 for each value, with the same levels. Only the
// first chunk's metadata points to it, so other readers see no such column, and a rewrite drops both.
const remaindersKey = "weft.nanoseconds"

// A remainders is the value under [remaindersKey]: where the chunk lies, and its greatest value.
type remainders struct{ offset, bytes, greatest int64 }

const remaindersLayout = "%d %d %d"

func (m *chunkMeta) setRemainders(r remainders) {
	m.KeyValues = []keyValue{{remaindersKey, fmt.Sprintf(remaindersLayout, r.offset, r.bytes, r.greatest)}}
}

func (m *chunkMeta) remainders() (remainders, bool) {
	for _, pair := range m.KeyValues {
		if pair.Key == remaindersKey {
			var r remainders
			_, err := fmt.Sscanf(pair.Value, remaindersLayout, &r.offset, &r.bytes, &r.greatest)
			return r, err == nil
		}
	}
	return remainders{}, false
}

// chunkOfRemainders returns the entry that they would have, if they were a column.
func (m *chunkMeta) chunkOfRemainders() chunk {
	r, _ := m.remainders()
	return chunk{Meta: chunkMeta{Codec: m.Codec, Values: m.Values, DataOffset: r.offset, CompressedBytes: r.bytes}}
}

// addRemainders gives l's node a second leaf, which shares l's entries, and is read and written in step with it.
func (l *leaf) addRemainders() {
	l.leaves = []*leaf{l, {
		node: &node{name: l.name, typ: types.IntType, def: l.def, slot: l.slot}, index: l.index, names: l.names,
		physical: spec.Int32, width: 4, reading: reading{same[int32], unordered}, isRemainders: true,
	}}
}

// followLeaves brings the nodes from n down into line with changes to their leaves.
func (n *node) followLeaves() {
	if len(n.children) == 0 {
		return
	}
	n.leaves = nil
	for _, child := range n.children {
		child.followLeaves()
		n.leaves = append(n.leaves, child.leaves...)
	}
	if n.typ.Name() == "" {
		n.followChildren()
	}
}

// planRemainders adds the leaves of remainders that writing values of type t needs.
func (n *node) planRemainders(t types.Type) {
	if l := n.leaf(); l != nil && vec.HasUnit(t) && vec.UnitOf(t) == vec.Finest {
		l.addRemainders()
	}
	for i, child := range vec.ChildTypes(t) {
		n.children[i].planRemainders(child)
	}
}

// findRemainders adds the leaves in which some remainder is not zero. The other times stay in microseconds.
func (f *file) findRemainders(root *node) error {
	for _, l := range root.leaves {
		if !f.hasRemainders || !vec.HasUnit(l.typ) || l.physical != spec.Int64 {
			continue
		}
		hasSome, err := f.hasRemaindersIn(l)
		if err != nil {
			return err
		}
		if hasSome {
			l.readAs(vec.Declared(l.typ))
			l.addRemainders()
		}
	}
	root.followLeaves()
	return nil
}

func (f *file) hasRemaindersIn(l *leaf) (hasSome bool, err error) {
	lacking := 0 // the first row group that has no chunk of them, from 1
	for i := range f.groups {
		c, err := f.chunk(&f.groups[i], l)
		if err != nil {
			return false, err
		}
		r, ok := c.Meta.remainders()
		hasSome = hasSome || r.greatest > 0
		if !ok && lacking == 0 {
			lacking = i + 1
		}
	}
	if hasSome && lacking > 0 {
		return false, fmt.Errorf("column %q has lost the nanoseconds of row group %d", l.path(), lacking)
	}
	return hasSome, nil
}

// readAs gives a leaf a type that is stored alike, though perhaps in a finer unit.
func (l *leaf) readAs(t types.Type) {
	if narrow, convert := l.typ, l.convert; vec.LayoutOf(t) != vec.LayoutOf(narrow) {
		l.convert = func(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
			v, err := convert(a, narrow, p)
			if err != nil {
				return nil, err
			}
			return vec.ConvertTimes(a, v, t), nil
		}
	}
	l.typ = t
}

// withRemainders adds the values of two leaves of one node.
func withRemainders(a *vec.Arena, times, rests *vec.Vector) (*vec.Vector, error) {
	if rests.Len != times.Len {
		return nil, errLevels
	}
	counts, nanos := vec.Clone(a, vec.Values[decimal.Int128](times)), vec.Values[uint32](rests)
	for i, rest := range nanos {
		if rest >= calendar.NanosPerMicro {
			return nil, outOfRange(times.Type)
		}
		counts[i] = counts[i].Add(decimal.Int128{Lo: uint64(rest)})
	}
	return vec.Of(a, times.Type, counts, times.Nulls), nil
}

// shredNanos passes times that have nanoseconds to a NANOS leaf, or to a MICROS one and its remainders.
func shredNanos(a *vec.Arena, v *vec.Vector, l levels, writers []*chunkWriter) error {
	v = vec.Flatten(a, v)
	if len(writers) == 1 {
		counts, err := format.NanosIn64(a, v)
		if err != nil {
			return err
		}
		return writers[0].add(vec.Of(a, types.BigIntType, counts, v.Nulls), l)
	}
	micros, rests := vec.SplitTimes(a, v)
	if err := writers[0].add(vec.Of(a, types.BigIntType, micros, v.Nulls), l); err != nil {
		return err
	}
	return writers[1].add(vec.Of(a, types.IntType, rests, v.Nulls), l)
}

// asRemainders describes a finished chunk of remainders that starts at an offset.
func (c *encodedChunk) asRemainders(offset int64) remainders {
	r := remainders{offset: offset, bytes: c.meta.CompressedBytes}
	if greatest := c.meta.Statistics.Max; greatest.Valid {
		r.greatest = int64(binary.LittleEndian.Uint32([]byte(greatest.V)))
	}
	return r
}

// followSchema settles how the times within n are read, given the type that the user asked for.
func (n *node) followSchema(given types.Type) {
	if l := n.leaf(); l != nil {
		l.followSchema(given)
		return
	}
	if n.isVariant() && given.Kind() == types.KindStruct {
		n.typ = n.groupType()
	}
	if given == types.VariantType && n.typ.Kind() == types.KindStruct { // Delta's files don't annotate it
		n.readAsVariant()
		return
	}
	if given.Kind() != n.typ.Kind() || n.typ.Name() != "" {
		return
	}
	children := vec.ChildTypes(given)
	for i, place := range format.MatchChildren(n.typ, given) {
		if place >= 0 {
			n.children[place].followSchema(children[i])
		}
	}
	n.followChildren()
}

// followSchema gives the stored integers of a time, if a number was asked for and the file has no plainer reading.
// It also takes 16 bytes for the UUID that was asked for.
func (l *leaf) followSchema(given types.Type) {
	if given.Kind().IsNumber() && len(l.leaves) == 1 && (l.isBare || l.unit == time.Nanosecond && l.physical == spec.Int64) {
		l.typ, l.reading = physicalReading(l.physical, true)
		l.isRebased = false
	}
	if given == types.UUIDType && l.typ == types.BinaryType && l.width == len(types.UUID{}) {
		l.typ, l.reading = given, reading{fromUUID, unordered}
	}
}
