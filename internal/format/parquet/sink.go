package parquet

import (
	"bufio"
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
	// A row group ends at the first of these limits. The bytes are those held in memory:
	// fewer under a small memory limit, and more if there are very many columns.
	groupRows  = 1_000_000
	groupBytes = 16 << 20
	// chunkBytes is the least, on average, for each column of a row group, up to mostGroupBytes for them all.
	chunkBytes     = 16 << 10
	mostGroupBytes = 256 << 20
	// columnOverhead is what a vector takes beside its values.
	columnOverhead = 128
	// ownGroupRows is enough for a row group, if a partition ends there.
	ownGroupRows = 250_000
)

// A sink writes one file. A worker with enough rows for a row group encodes it alone.
// Fewer rows wait for those that follow, and are then encoded a column to a goroutine,
// while the row group before them is written.
type sink struct {
	out         *bufio.Writer
	offset      int64
	err         error
	types       []types.Type
	columns     []*node
	compressor  compressor
	footer      footer // less its row groups
	ending      *ending
	observe     func(*rowGroup) // unless nil, sees each that is written
	builders    *sync.Pool      // whose rows have been encoded
	workers     atomic.Int32
	memory      *memory.Pool
	hasDisk     func() bool
	fewestBytes int64 // that the values of a row group should come to

	// What is yet to be written, in order.
	unwritten encodedGroup
	spilled   *spilledGroup // or nil
	waiting   rows

	// The memory that spilling reuses.
	arena   vec.Arena
	encoded []byte
}

func newSink(w io.Writer, schema types.Schema, o *format.Options) (_ source.Sink, err error) {
	s := &sink{out: bufio.NewWriter(w), memory: o.Memory, builders: new(sync.Pool), footer: footer{Version: 1, CreatedBy: createdBy, RowGroups: []rowGroup{}}}
	if s.compressor, err = newCompressor(o.Compression); err != nil {
		return nil, err
	}
	if o.Stopped != nil {
		s.compressor = s.compressor.until(o.Stopped)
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
	s.ending, s.fewestBytes = newEnding(o.Memory), min(chunkBytes*int64(len(root.leaves)), mostGroupBytes)
	s.hasDisk = sync.OnceValue(o.Memory.Disk().IsUsable)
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

// room returns how many bytes of rows each worker may hold.
func (s *sink) room() int64 { return s.memory.Buffer(max(groupBytes, s.fewestBytes)) }

// pieceBytes returns how many are passed on at once. Rows that are bound for the disk gain nothing by waiting.
func (s *sink) pieceBytes() int64 {
	if s.isCramped() {
		return s.room() / 2
	}
	return s.room()
}

// fillGroup reports whether some rows are enough for a row group.
func (s *sink) fillGroup(r rows) bool {
	return r.count >= ownGroupRows || r.bytes >= s.pieceBytes()
}

// gather adds rows to those waiting, and writes row groups as they fill.
func (s *sink) gather(more rows) error {
	for _, c := range more.chunks {
		if s.waiting.count+c.Len > groupRows || s.waiting.bytes >= s.room() {
			if err := s.makeRoom(); err != nil {
				return err
			}
		}
		s.waiting.add(c)
	}
	if s.spilled != nil && s.fillGroup(s.waiting) {
		return s.spillWaiting()
	}
	return nil
}

func (s *sink) makeRoom() error {
	if s.isCramped() {
		return s.spillWaiting()
	}
	return s.encodeWaiting()
}

// encodeWaiting ends a row group, with the rows on disk if there are any.
func (s *sink) encodeWaiting() error {
	if s.spilled != nil {
		if err := s.spillWaiting(); err != nil {
			return err
		}
		return s.writeSpilled()
	}
	if s.waiting.count == 0 {
		return nil
	}
	g, err := s.encode(s.waiting, 0, int(s.workers.Load()), s.writeUnwritten)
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
	defer s.Abort()
	if err := s.writeWaiting(); err != nil {
		return err
	}
	if err := s.writeEnding(); err != nil {
		return err
	}
	return s.out.Flush()
}

// Abort frees the temporary files.
func (s *sink) Abort() {
	s.ending.close()
	if s.spilled != nil {
		_ = s.spilled.disk.Close()
	}
}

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
	return e.rows.count > groupRows-4*vec.BatchRows || e.rows.bytes+e.builder.Used() >= e.sink.pieceBytes(), nil
}

func (e *encoder) seal() {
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
	if r.count > groupRows || !s.fillGroup(r) || s.isCramped() {
		return source.Piece{Bytes: r.bytes, Write: func() error { return s.gather(r) }}, nil
	}
	g, err := s.encode(r, 0, 1, func() error { return nil })
	return source.Piece{Bytes: g.bytes(), Write: func() error {
		if err := s.writeWaiting(); err != nil {
			return err
		}
		return s.writeGroup(g)
	}}, err
}
