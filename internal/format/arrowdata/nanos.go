package arrowdata

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/samber/lo"
	"github.com/zeebo/xxh3"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/types"
)

// A column that was read in nanoseconds is written so. Other times that have them, such as Go's, may lie
// beyond the 584 years that Arrow then spans. So they are microseconds, and their field has this key. A
// record's metadata has an entry for each such array in which some remainder is not zero: a hash of its
// microseconds, and two bytes for each. The hash keeps remainders from the rows of another program's rewrite.
const remaindersKey = "weft.nanoseconds"

const hashBytes = 8

func unitOf(t types.Type) arrow.TimeUnit {
	if vec.UnitOf(t) == vec.Nanos {
		return arrow.Nanosecond
	}
	return arrow.Microsecond
}

func inUnit(t types.Type, unit arrow.TimeUnit) types.Type {
	if unit == arrow.Nanosecond {
		return vec.InUnit(t, vec.Nanos)
	}
	return vec.InMicros(t)
}

func needsRemainders(t types.Type) bool {
	return vec.HasUnit(t) && vec.UnitOf(t) == vec.Finest || slices.ContainsFunc(vec.ChildTypes(t), needsRemainders)
}

func withRemainders(t types.Type) types.Type {
	return vec.MapUnits(t, func(t types.Type) vec.Unit { return lo.Ternary(vec.UnitOf(t) == vec.Nanos, vec.Nanos, vec.Finest) })
}

// entryName names the remainders of a column's nth array, in the order of [leavesOf].
func entryName(column string, n int) string { return fmt.Sprint(remaindersKey, ".", column, ".", n) }

// leavesOf returns the arrays within data that have no children.
func leavesOf(data arrow.ArrayData) []arrow.ArrayData {
	if len(data.Children()) == 0 {
		return []arrow.ArrayData{data}
	}
	return lo.FlatMap(data.Children(), func(child arrow.ArrayData, _ int) []arrow.ArrayData { return leavesOf(child) })
}

func valueBuffer(data arrow.ArrayData) *memory.Buffer { return lo.NthOrEmpty(data.Buffers(), 1) }

// A remainders has those of a record's arrays, by the buffer of their microseconds. Slices of an array share that.
type remainders map[*memory.Buffer][]byte

// toNanos returns the values of a flat vector that has nanoseconds, and notes any remainders.
func (r remainders) toNanos(v *vec.Vector) (*memory.Buffer, error) {
	if vec.UnitOf(v.Type) == vec.Nanos {
		counts, err := format.NanosIn64(nil, v)
		return bufferOf(counts), err
	}
	micros, rests := vec.SplitTimes(nil, v)
	buffer := bufferOf(micros)
	if vec.HasRemainders(rests) {
		entry := binary.LittleEndian.AppendUint64(make([]byte, 0, hashBytes+2*v.Len), xxh3.Hash(buffer.Bytes()))
		for _, rest := range rests {
			entry = binary.LittleEndian.AppendUint16(entry, uint16(rest))
		}
		r[buffer] = entry
	}
	return buffer, nil
}

// metadata lists what was noted of a record's columns.
func (r remainders) metadata(schema *arrow.Schema, columns []arrow.Array) arrow.Metadata {
	var keys, values []string
	for i, column := range columns {
		for n, data := range leavesOf(column.Data()) {
			if entry, ok := r[valueBuffer(data)]; ok {
				keys, values = append(keys, entryName(schema.Field(i).Name, n)), append(values, base64.StdEncoding.EncodeToString(entry))
			}
		}
	}
	return arrow.NewMetadata(keys, values)
}

// remaindersOf reads the metadata of some columns of a record.
func remaindersOf(record arrow.RecordBatch, columns []int) remainders {
	described, ok := record.(arrow.RecordBatchWithMetadata)
	if !ok || described.Metadata().Len() == 0 {
		return nil
	}
	r, metadata := remainders{}, described.Metadata()
	for _, column := range columns {
		for n, data := range leavesOf(record.Column(column).Data()) {
			name := entryName(record.ColumnName(column), n)
			for i, key := range metadata.Keys() {
				if key == name { // two columns may have one name
					r.adopt(valueBuffer(data), metadata.Values()[i])
				}
			}
		}
	}
	return r
}

func (r remainders) adopt(micros *memory.Buffer, text string) {
	entry, err := base64.StdEncoding.DecodeString(text)
	size := (len(entry) - hashBytes) / 2 * 8
	if err == nil && micros != nil && 0 < size && size <= micros.Len() && xxh3.Hash(micros.Bytes()[:size]) == binary.LittleEndian.Uint64(entry) {
		r[micros] = entry
	}
}

// fromNanos reads a leaf in any unit as a type that has nanoseconds.
func (r remainders) fromNanos(l leaf, unit arrow.TimeUnit) (*vec.Vector, error) {
	values, tick := valuesOf[int64](l), decimal.FromInt64(int64(unit.Multiplier()))
	entry := r[valueBuffer(l.data)]
	return convert(l, func(row int) (decimal.Int128, bool) {
		var rest uint16
		if at := hashBytes + 2*(l.data.Offset()+row); at+2 <= len(entry) {
			rest = binary.LittleEndian.Uint16(entry[at:])
		}
		n := decimal.FromInt64(values[row-l.lo]).Mul(tick).Add(decimal.Int128{Lo: uint64(rest)})
		return n, rest < calendar.NanosPerMicro && calendar.FitsNanos(n)
	})
}
