package parquet

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

const (
	// A row group ends at the first of these limits. The bytes are those held in memory,
	// and are fewer under a small memory limit.
	groupRows  = 1_000_000
	groupBytes = 16 << 20
	// ownGroupRows is enough for a row group, if a partition ends there.
	ownGroupRows = 250_000
)

// A sink writes one file. A worker with enough rows for a row group encodes it alone.
// Fewer rows wait for those that follow, and are then encoded a column to a goroutine,
// while the row group before them is written.
type sink struct {
	out        *bufio.Writer
	offset     int64
	err        error
	types      []types.Type
	columns    []*node
	compressor compressor
	footer     footer
	indexes    []encodedIndex // of each chunk in the footer
	builders   *sync.Pool     // whose rows have been encoded
	workers    atomic.Int32
	unwritten  encodedGroup // comes before the waiting rows
	waiting    rows
	memory     *memory.Pool
}

func newSink(w io.Writer, schema types.Schema, o *format.Options) (_ source.Sink, err error) {
	s := &sink{out: bufio.NewWriter(w), memory: o.Memory, builders: new(sync.Pool), footer: footer{Version: 1, CreatedBy: createdBy, RowGroups: []rowGroup{}}}
	if s.compressor, err = newCompressor(o.Compression); err != nil {
		return nil, err
	}
	if s.footer.Schema, err = flattenSchema(schema); err != nil {
		return nil, err
	}
	table := types.StructType(schema...)
	if err := format.CheckNames(table); err != nil {
		return nil, err
	}
	s.footer.KeyValues = typeMetadata(table)
	root, err := parseSchema(s.footer.Schema)
	if err != nil {
		return nil, err
	}
	s.footer.Orders = slices.Repeat([]columnOrder{{TypeDefined: thrift.New(struct{}{})}}, len(root.leaves))
	root.planRemainders(table)
	root.followLeaves()
	s.columns, s.types = root.children, vec.ChildTypes(table)
	s.write([]byte(magic))
	return s, s.err
}

// createdBy has the form that readers parse before they trust statistics.
const createdBy = "weft version 1.0.0"

// write leaves a failure in s.err. The buffer takes no more after one.
func (s *sink) write(data []byte) {
	_, s.err = s.out.Write(data)
	s.offset += int64(len(data))
}

// rows are copies of batches, waiting to be encoded.
type rows struct {
	chunks []sizedChunk
	count  int
	bytes  int64
}

type sizedChunk struct {
	vec.Chunk
	bytes   int64
	builder *vec.ChunkBuilder // which holds the rows; nil if it is not to be used again
}

func (r *rows) add(c sizedChunk) {
	r.chunks, r.count, r.bytes = append(r.chunks, c), r.count+c.Len, r.bytes+c.bytes
}

// fillGroup reports whether some rows are enough for a row group.
func (s *sink) fillGroup(r rows) bool {
	return r.count >= ownGroupRows || r.bytes >= s.memory.Buffer(groupBytes)
}

// gather adds rows to those waiting, and writes row groups as they fill.
func (s *sink) gather(more rows) error {
	for _, c := range more.chunks {
		if s.waiting.count+c.Len > groupRows || s.waiting.bytes >= s.memory.Buffer(groupBytes) {
			if err := s.encodeWaiting(); err != nil {
				return err
			}
		}
		s.waiting.add(c)
	}
	return nil
}

func (s *sink) encodeWaiting() error {
	if s.waiting.count == 0 {
		return nil
	}
	g, err := s.encode(s.waiting, int(s.workers.Load()), s.writeUnwritten)
	s.waiting, s.unwritten = rows{}, g
	return err
}

func (s *sink) writeUnwritten() error {
	g := s.unwritten
	s.unwritten = encodedGroup{}
	return s.writeGroup(g)
}

// writeWaiting brings the file up to date.
func (s *sink) writeWaiting() error {
	if err := s.encodeWaiting(); err != nil {
		return err
	}
	return s.writeUnwritten()
}

func (s *sink) Commit() error {
	if err := s.writeWaiting(); err != nil {
		return err
	}
	s.writeIndexes()
	data, err := thrift.Marshal(&compact, &s.footer)
	if err != nil {
		return err
	}
	s.write(append(binary.LittleEndian.AppendUint32(data, uint32(len(data))), magic...))
	return s.out.Flush()
}

func (s *sink) Abort() {}

func (s *sink) NewWriter() source.Writer {
	s.workers.Add(1)
	return &encoder{sink: s, builder: s.newBuilder()}
}

func (s *sink) newBuilder() *vec.ChunkBuilder {
	if b, ok := s.builders.Get().(*vec.ChunkBuilder); ok {
		return b
	}
	return vec.NewChunkBuilder(s.types)
}

// recycle lets later rows have the memory of some that are encoded.
func (s *sink) recycle(r rows) {
	if !s.fillGroup(r) { // they are the last, or nearly
		return
	}
	for _, c := range r.chunks {
		if c.builder != nil {
			c.builder.Recycle()
			s.builders.Put(c.builder)
		}
	}
}

// An encoder copies one worker's batches.
type encoder struct {
	sink    *sink
	builder *vec.ChunkBuilder
	rows    rows
}

func (e *encoder) Add(batch source.Batch) (full bool, err error) {
	b := native.Rows(batch)
	const entriesPerRow = 256 // with more, a few codes would pin a large dictionary
	for lo := 0; lo < b.Len; lo += 2 * vec.BatchRows {
		part := b.Slice(lo, min(lo+2*vec.BatchRows, b.Len))
		for i, column := range e.builder.Cols {
			v := part.Col(i)
			if v.Encoding() == vec.Dictionary && v.Base().Len > entriesPerRow*v.Len {
				v = vec.Flatten(b.Arena(), v)
			}
			column.Append(b.Arena(), v)
		}
		e.builder.Len += part.Len
		if e.builder.Len >= vec.BatchRows/2 {
			e.seal()
		}
	}
	// It stops short, so that one more batch doesn't overfill the row group.
	return e.rows.count > groupRows-4*vec.BatchRows || e.rows.bytes+e.builder.Used() >= e.sink.memory.Buffer(groupBytes), nil
}

func (e *encoder) seal() {
	const columnOverhead = 128
	b := e.builder
	if b.Len == 0 {
		return
	}
	c := sizedChunk{Chunk: b.Chunk(), bytes: b.Used() + int64(columnOverhead*len(b.Cols))}
	if b.Size() <= 2*c.bytes { // or each builder would come to be as large as the largest
		c.builder = b
	}
	e.rows.add(c)
	e.builder = e.sink.newBuilder()
}

func (e *encoder) Flush() (source.Piece, error) {
	e.seal()
	s, r := e.sink, e.rows
	e.rows = rows{}
	if r.count > groupRows || !s.fillGroup(r) {
		return source.Piece{Bytes: r.bytes, Write: func() error { return s.gather(r) }}, nil
	}
	g, err := s.encode(r, 1, func() error { return nil })
	return source.Piece{Bytes: g.bytes(), Write: func() error {
		if err := s.writeWaiting(); err != nil {
			return err
		}
		return s.writeGroup(g)
	}}, err
}
