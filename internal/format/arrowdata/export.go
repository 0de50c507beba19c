package arrowdata

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/uuid"
	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/types"
)

// ToRecord returns a record of the schema that [ToSchema] gave. It shares the memory of
// the chunk's numbers, times, text and list offsets.
func ToRecord(schema *arrow.Schema, rows vec.Chunk) (arrow.RecordBatch, error) {
	columns, rests := make([]arrow.Array, len(rows.Cols)), remainders{}
	for i, v := range rows.Cols {
		if v.Layout().IsNested() && needsRemainders(v.Type) {
			v = vec.Flatten(nil, v) // so that its arrays are written whole, as their hashes need
		}
		data, err := rests.toData(schema.Field(i).Type, v)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", schema.Field(i).Name, err)
		}
		columns[i] = array.MakeFromData(data)
	}
	return array.NewRecordBatchWithMetadata(schema, columns, int64(rows.Len), rests.metadata(schema, columns)), nil
}

// toData builds over memory that the collector owns, so no count of references matters.
func (r remainders) toData(t arrow.DataType, v *vec.Vector) (_ arrow.ArrayData, err error) {
	storage := t
	if e, ok := t.(arrow.ExtensionType); ok {
		storage = e.StorageType()
	}
	if storage.ID() == arrow.NULL {
		return array.NewData(t, v.Len, []*memory.Buffer{nil}, nil, v.Len, 0), nil
	}
	if _, _, isPacked := v.Packed(); !isPacked && v.Encoding() != vec.Flat {
		v = vec.Flatten(nil, v)
	}
	if storage.ID() == arrow.STRING {
		if err := format.CheckUTF8(v); err != nil {
			return nil, err
		}
	}
	buffers, nulls := []*memory.Buffer{nil}, vec.Count(v.Nulls)
	if nulls > 0 {
		buffers[0] = toBits(v.Nulls, 1)
	}
	var children []arrow.ArrayData
	switch layout := v.Layout(); {
	case layout == vec.Bool:
		buffers = append(buffers, toBits(vec.Values[bool](v), 0))
	case v.Type.Kind() == types.KindVariant:
		children, err = r.toParts(v)
	case layout == vec.String:
		offsets, text, err := toText(v)
		if err != nil {
			return nil, err
		}
		buffers = append(buffers, offsets, text)
	case layout == vec.Int64 && storage.ID() == arrow.DECIMAL128:
		wide := make([]decimal.Int128, v.Len)
		kernel.Widen128(wide, vec.Values[int64](v))
		buffers = append(buffers, bufferOf(wide))
	case vec.HasNanos(v.Type):
		var values *memory.Buffer
		values, err = r.toNanos(v)
		buffers = append(buffers, values)
	case v.Type.Kind() == types.KindUUID:
		raw := make([]byte, 0, v.Len*layout.Width())
		for _, n := range vec.Values[decimal.Int128](v) {
			id := uuid.Bytes(n)
			raw = append(raw, id[:]...)
		}
		buffers = append(buffers, bufferOf(raw))
	case storage.ID() == arrow.TIME32:
		buffers = append(buffers, toTicks[int32](storage, v))
	case storage.ID() == arrow.TIME64:
		buffers = append(buffers, toTicks[int64](storage, v))
	case layout == vec.List:
		buffers = append(buffers, bufferOf(v.Offsets()))
		children, err = r.toChildren(storage.(arrow.NestedType), v)
	case layout == vec.Struct:
		children, err = r.toChildren(storage.(arrow.NestedType), v)
	default:
		buffers = append(buffers, bufferOf(v.Bytes()))
	}
	if err != nil {
		return nil, err
	}
	return array.NewData(t, v.Len, buffers, children, nulls, 0), nil
}

func (r remainders) toChildren(t arrow.NestedType, v *vec.Vector) (children []arrow.ArrayData, err error) {
	if m, ok := t.(*arrow.MapType); ok {
		if children, err = r.toChildren(m.Elem().(*arrow.StructType), v); err != nil {
			return nil, err
		}
		return []arrow.ArrayData{array.NewData(m.Elem(), v.Child(0).Len, []*memory.Buffer{nil}, children, 0, 0)}, nil
	}
	return lo.MapErr(t.Fields(), func(f arrow.Field, i int) (arrow.ArrayData, error) { return r.toData(f.Type, v.Child(i)) })
}

// toTicks counts times of day in their Arrow type's unit.
func toTicks[T int32 | int64](t arrow.DataType, v *vec.Vector) *memory.Buffer {
	tick, ticks := int64(t.(arrow.TemporalWithUnit).TimeUnit().Multiplier()), make([]T, v.Len)
	for i, nanos := range vec.Values[int64](v) {
		ticks[i] = T(nanos / tick)
	}
	return bufferOf(ticks)
}

func bufferOf[T vec.Fixed](values []T) *memory.Buffer {
	return memory.NewBufferBytes(vec.Reinterpret[byte](values))
}

// toBits packs bools, and negates them if flip is 1.
func toBits(bools []bool, flip uint8) *memory.Buffer {
	bits := make([]byte, (len(bools)+7)/8)
	for i, b := range vec.Reinterpret[uint8](bools) {
		bits[i/8] |= (b ^ flip) << (i % 8)
	}
	return bufferOf(bits)
}

func toText(v *vec.Vector) (offsets, text *memory.Buffer, err error) {
	all, ends, isPacked := v.Packed()
	if !isPacked {
		all, ends, _ = vec.Store(nil, v).Packed()
	}
	all = all[ends[0]:]
	if len(all) > math.MaxInt32 {
		return nil, nil, errors.New("one run of rows has more text than the 2 GiB of an Arrow array")
	}
	narrow := make([]int32, len(ends))
	for i, end := range ends {
		narrow[i] = int32(end - ends[0])
	}
	return bufferOf(narrow), bufferOf(vec.BytesOf(all)), nil
}
