package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/internal/data/vec"
)

// These decode what a scan needs of the structs that it meets for every file and page. A test
// holds them to the library's decoder.

// A storedList is a list as it is encoded.
type storedList string

// decode leaves the schema as it is stored, since many files have the same. It passes over the row groups.
func (m *footer) decode(data []byte) (storedSchema string, err error) {
	var schema storedList
	r := &thriftReader{data: data}
	r.read(byID{1: &m.Version, 2: &schema, 3: &m.Rows, 4: new(storedList), 5: &m.KeyValues, 6: &m.CreatedBy, 7: &m.Orders, 8: &m.Encryption}, 1, 2, 3, 4)
	return string(schema), r.err()
}

// decodeSchema finishes that work. Its result views none of the footer.
func decodeSchema(stored string) ([]spec.SchemaElement, error) {
	const firstFieldIsList, stop = "\x19", "\x00"
	var holder struct {
		Elements thrift.Slice[spec.SchemaElement] `thrift:"1,required"`
	}
	_, err := unmarshal([]byte(firstFieldIsList+stored+stop), &holder)
	return holder.Elements, err
}

func (p *keyValue) read(r *thriftReader)    { r.read(byID{1: &p.Key, 2: &p.Value}, 1) }
func (o *columnOrder) read(r *thriftReader) { r.read(byID{1: &o.TypeDefined, 2: &o.TotalFloat}) }

func (c *chunk) read(r *thriftReader) {
	r.read(byID{
		1: &c.Path, 2: &c.Offset, 3: &c.Meta, 4: &c.OffsetIndexOffset, 5: &c.OffsetIndexBytes,
		6: &c.ColumnIndexOffset, 7: &c.ColumnIndexBytes, 8: &c.Crypto,
	})
}

// read leaves out the encodings, the path and the counts of pages.
func (m *chunkMeta) read(r *thriftReader) {
	r.read(byID{
		1: (*int32)(&m.Type), 4: (*int32)(&m.Codec), 5: &m.Values, 6: &m.Bytes, 7: &m.CompressedBytes, 8: &m.KeyValues,
		9: &m.DataOffset, 11: &m.DictionaryOffset, 12: &m.Statistics, 14: &m.BloomOffset, 15: &m.BloomBytes,
	}, 1, 4, 5, 6, 7, 9)
}

func (s *statistics) read(r *thriftReader) {
	r.read(byID{1: &s.SignedMax, 2: &s.SignedMin, 3: &s.Nulls, 4: &s.Distinct, 5: &s.Max, 6: &s.Min, 7: &s.MaxExact, 8: &s.MinExact, 9: &s.NaNs})
}

// decode reads the header at the start of data, and returns its length.
func (h *pageHeader) decode(data []byte) (int, error) {
	r := &thriftReader{data: data}
	r.read(byID{1: (*int32)(&h.Type), 2: &h.Bytes, 3: &h.CompressedBytes, 4: &h.Checksum, 5: &h.V1, 7: &h.Dictionary, 8: &h.V2}, 1, 2, 3)
	return r.at, r.err()
}

func (h *dataHeaderV1) read(r *thriftReader) {
	r.read(byID{1: &h.Values, 2: (*int32)(&h.Encoding), 3: (*int32)(&h.DefEncoding), 4: (*int32)(&h.RepEncoding)}, 1, 2, 3, 4)
}

func (h *dictionaryHeader) read(r *thriftReader) {
	r.read(byID{1: &h.Values, 2: (*int32)(&h.Encoding)}, 1, 2)
}

func (h *dataHeaderV2) read(r *thriftReader) {
	r.read(byID{1: &h.Values, 4: (*int32)(&h.Encoding), 5: &h.DefBytes, 6: &h.RepBytes, 7: &h.Compressed}, 1, 4, 5, 6)
}

// byID has a pointer to each field of a struct that is to be read, at the field's ID.
type byID []any

// read fills a struct, and fails if it lacks a required field.
func (r *thriftReader) read(fields byID, required ...uint) {
	f := thriftFields{thriftReader: r}
	for f.next() {
		if uint64(f.id) < uint64(len(fields)) {
			f.readInto(fields[f.id])
		}
	}
	f.require(required...)
}

func (f *thriftFields) readInto(field any) {
	switch p := field.(type) {
	case *int32:
		readInt(f, p)
	case *int64:
		readInt(f, p)
	case *string:
		readString(f, p)
	case *thrift.Null[int32]:
		p.Valid = readInt(f, &p.V)
	case *thrift.Null[int64]:
		p.Valid = readInt(f, &p.V)
	case *thrift.Null[string]:
		p.Valid = readString(f, &p.V)
	case *thrift.Null[bool]:
		p.Valid = readBool(f, &p.V)
	case *thrift.Null[struct{}]:
		p.Valid = f.unread == thrift.STRUCT
	case *thrift.Slice[keyValue]:
		readStructs(f, p)
	case *thrift.Slice[columnOrder]:
		readStructs(f, p)
	case *storedList:
		if from := f.at; f.is(thrift.LIST) {
			f.skip(thrift.LIST, 1)
			*p = storedList(vec.StringOf(f.data[from:f.at]))
		}
	case nil:
	default:
		if f.is(thrift.STRUCT) {
			f.readStruct(field)
		}
	}
}

// readStruct names each type, since an indirect call would cost every page an allocation.
func (r *thriftReader) readStruct(field any) {
	switch p := field.(type) {
	case *keyValue:
		p.read(r)
	case *columnOrder:
		p.read(r)
	case *chunkMeta:
		p.read(r)
	case *statistics:
		p.read(r)
	case *thrift.Null[dataHeaderV1]:
		p.Valid = true
		p.V.read(r)
	case *thrift.Null[dictionaryHeader]:
		p.Valid = true
		p.V.read(r)
	case *thrift.Null[dataHeaderV2]:
		p.Valid = true
		p.V.read(r)
	default:
		r.fail()
	}
}
