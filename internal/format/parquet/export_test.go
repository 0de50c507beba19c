package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
	"github.com/samber/lo"
)

// refoot returns a file with a changed footer after its own.
func refoot(data []byte, change func(*footer)) ([]byte, error) {
	f := &file{data: bytes.NewReader(data), size: int64(len(data))}
	if err := f.readWholeFooter(); err != nil {
		return nil, err
	}
	change(&f.footer)
	footer, err := thrift.Marshal(&compact, &f.footer)
	return append(binary.LittleEndian.AppendUint32(append(bytes.Clone(data), footer...), uint32(len(footer))), magic...), err
}

func (m *footer) eachChunk(visit func(*chunkMeta)) {
	for _, g := range m.RowGroups {
		for i := range g.Chunks {
			visit(&g.Chunks[i].Meta)
		}
	}
}

// Relabel returns a file as another writer would have left it, given keys and values in turn.
func Relabel(data []byte, createdBy string, metadata ...string) ([]byte, error) {
	return refoot(data, func(m *footer) {
		m.CreatedBy, m.KeyValues = createdBy, nil
		for ; len(metadata) > 0; metadata = metadata[2:] {
			m.KeyValues = append(m.KeyValues, keyValue{metadata[0], metadata[1]})
		}
	})
}

// Misdescribe returns a file that claims to have no NULLs, and only its least values.
func Misdescribe(data []byte) ([]byte, error) {
	return refoot(data, func(m *footer) {
		m.eachChunk(func(c *chunkMeta) { c.Statistics.Max, c.Statistics.Nulls = c.Statistics.Min, thrift.New[int64](0) })
	})
}

// Blur returns a file that lacks some of its statistics, and has the bounds of some strings cut without a word.
func Blur(data []byte, r *rand.Rand) ([]byte, error) {
	return refoot(data, func(m *footer) {
		m.eachChunk(func(c *chunkMeta) {
			s := &c.Statistics
			if above, ok := cutAbove(s.Max.V + string(make([]byte, maxBoundBytes))); ok && s.Min.Valid && c.Type == spec.ByteArray && r.IntN(2) == 0 {
				s.Min.V, s.Max.V = s.Min.V[:len(s.Min.V)/2], above
				s.MinExact.Reset()
				s.MaxExact.Reset()
			}
			for _, forget := range []func(){s.Min.Reset, s.Max.Reset, s.Nulls.Reset, s.NaNs.Reset, s.MaxExact.Reset} {
				if r.IntN(5) == 0 {
					forget()
				}
			}
		})
	})
}

// CheckDecoders holds the decoders of a file's footer and first page header to the library's.
func CheckDecoders(data []byte) error {
	own, theirs := &file{data: bytes.NewReader(data), size: int64(len(data))}, &file{data: bytes.NewReader(data), size: int64(len(data))}
	if theirs.readWholeFooter() != nil {
		return nil //nolint:nilerr // there is nothing to hold it to
	}
	err := own.readFooter(0, own.decodeForScan)
	if err == nil {
		own.Schema, err = decodeSchema(own.storedSchema)
	}
	if err != nil {
		return err
	}
	own.RowGroups = []rowGroup{}
	for i, g := range own.groups {
		chunks := lo.Times(len(g.starts)-1, func(c int) chunk { return own.hints(&g, &leaf{index: c}) })
		own.RowGroups = append(own.RowGroups, rowGroup{chunks, theirs.RowGroups[i].Bytes, g.Rows})
	}
	theirs.eachChunk(func(c *chunkMeta) { c.Encodings, c.Path, c.PageCounts = nil, nil, nil })
	if !bytes.Equal(encoded(&own.footer), encoded(&theirs.footer)) {
		return errors.New("the footers differ")
	}
	theirs.eachChunk(func(c *chunkMeta) {
		for _, offset := range []int64{c.DictionaryOffset, c.DataOffset} {
			var got, want pageHeader
			page := data[min(uint64(offset), uint64(len(data))):]
			wantSize, failure := unmarshal(page, &want)
			if size, _ := got.decode(page); offset > 0 && failure == nil && (size != wantSize || !reflect.DeepEqual(got, want)) {
				err = errors.New("the page headers differ")
			}
		}
	})
	return err
}

// CheckEncoder holds the footer of a file that weft wrote to what the library would write.
func CheckEncoder(data []byte) error {
	f := &file{data: bytes.NewReader(data), size: int64(len(data))}
	if err := f.readWholeFooter(); err != nil {
		return err
	}
	if !bytes.Equal(f.stored, encoded(&f.footer)) {
		return errors.New("the footers differ")
	}
	return nil
}

func encoded(m *footer) []byte {
	data, err := thrift.Marshal(&compact, m)
	if err != nil {
		panic(err)
	}
	return data
}

// OnePage returns a file with one row of an array, in a page that claims so many values and bytes.
func OnePage(codec spec.CompressionCodec, values, size int32, body []byte) []byte {
	header := lo.Must(thrift.Marshal(&compact, &pageHeader{
		Type: spec.DataPage, Bytes: size, CompressedBytes: int32(len(body)),
		V1: thrift.New(dataHeaderV1{Values: values, Encoding: spec.Plain, DefEncoding: spec.RLE, RepEncoding: spec.RLE}),
	}))
	meta := chunkMeta{
		Type: spec.Int32, Path: []string{"a", "n"}, Codec: codec, Values: int64(values),
		CompressedBytes: int64(len(header) + len(body)), DataOffset: int64(len(magic)),
	}
	tail := lo.Must(thrift.Marshal(&compact, &footer{
		Version: 1, Rows: 1, RowGroups: []rowGroup{{Chunks: []chunk{{Meta: meta}}, Rows: 1}},
		Schema: []spec.SchemaElement{
			{Name: "table", NumChildren: thrift.New[int32](1)},
			{Name: "a", RepetitionType: thrift.New(spec.Repeated), NumChildren: thrift.New[int32](1)},
			{Name: "n", RepetitionType: thrift.New(spec.Optional), Type: thrift.New(spec.Int32)},
		},
	}))
	data := slices.Concat([]byte(magic), header, body, tail)
	return append(binary.LittleEndian.AppendUint32(data, uint32(len(tail))), magic...)
}
