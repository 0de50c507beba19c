package arrowdata

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// Format is Arrow IPC. It reads files and saved streams, and writes files.
var Format = &format.Format{
	Name: "arrow", Extensions: []string{".arrow", ".feather", ".ipc"},
	NewSource: func(f *format.File, _ *format.Options) source.Statistics { return &fileSource{input: f} },
	NewSink:   newSink,
}

type fileSource struct {
	input *format.File

	mu       sync.Mutex
	table    *table
	isStream bool
	// testClaims costs a read for each buffer, so it waits until a large one is asked for.
	testClaims func() error
}

func (s *fileSource) String() string { return "arrow " + s.input.Name }

func (s *fileSource) Schema(context.Context) (types.Schema, error) {
	t, err := s.load()
	return t.schema, err
}

func (s *fileSource) Rows() source.Count {
	const usualValueBytes = 8
	t, _ := s.load()
	return source.About(s.input.Size / int64(usualValueBytes*max(len(t.schema), 1)))
}

func (*fileSource) Distinct(int) source.Count { return source.Count{} }

func (s *fileSource) load() (*table, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.table != nil {
		return s.table, nil
	}
	t := &table{name: s.input.Name}
	err := t.guard(func() (err error) {
		if err := s.verify(); err != nil {
			return err
		}
		if t.arrow, _, err = s.open(); err == nil {
			t.schema, err = fromFields(t.arrow.Fields())
		}
		return err
	})
	if err == nil {
		s.table = t
	}
	return t, err
}

func (s *fileSource) Scan(_ context.Context, r *source.Request) (source.Scanner, error) {
	t, err := s.load()
	var next func() (arrow.RecordBatch, error)
	if err == nil {
		err = t.guard(func() (err error) {
			_, next, err = s.open()
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return &scanner{table: t, fields: r.Columns, next: next}, nil
}

// verify finds out whether the input is a file or a stream, and checks its metadata.
func (s *fileSource) verify() error {
	const continuation = "\xff\xff\xff\xff"
	data, magic := io.NewSectionReader(s.input, 0, s.input.Size), string(ipc.Magic)
	head := make([]byte, len(magic))
	if _, err := data.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	s.isStream = string(head) != magic
	if s.isStream && string(head[:len(continuation)]) != continuation {
		return errors.New("not an Arrow IPC file or stream")
	}
	walk := func(v verifier) error {
		if s.isStream {
			return v.stream()
		}
		return v.footer(magic)
	}
	s.testClaims = sync.OnceValue(func() error { return walk(verifier{file: data, testsClaims: true}) })
	return walk(verifier{file: data})
}

// open starts to read the file. All memory is the collector's, so nothing needs closing.
func (s *fileSource) open() (*arrow.Schema, func() (arrow.RecordBatch, error), error) {
	data := io.NewSectionReader(s.input, 0, s.input.Size)
	opts := []ipc.Option{
		ipc.WithMetadataSizeLimit(s.input.Size), ipc.WithBodySizeLimit(s.input.Size),
		ipc.WithAllocator(boundedAllocator{memory.NewGoAllocator(), s.input.Size, s.testClaims}),
	}
	if s.isStream {
		r, err := ipc.NewReader(bufio.NewReader(data), opts...)
		if err != nil {
			return nil, nil, err
		}
		return r.Schema(), pull(r), nil
	}
	r, err := ipc.NewFileReader(data, opts...)
	if err != nil {
		return nil, nil, err
	}
	done := 0
	return r.Schema(), func() (arrow.RecordBatch, error) {
		if done == r.NumRecords() {
			return nil, nil
		}
		done++
		return r.RecordBatchAt(done - 1)
	}, nil
}

// A boundedAllocator refuses a buffer that a file of its size can't hold.
type boundedAllocator struct {
	memory.Allocator
	fileBytes  int64
	testClaims func() error
}

func (b boundedAllocator) Allocate(size int) []byte {
	const bestCompression, largestCompressed = 1 << 15, 4 << 30
	if int64(size) > max(b.fileBytes, min(b.fileBytes*bestCompression, largestCompressed)) {
		panic(fmt.Sprintf("a buffer claims %d bytes", size)) // an allocator can't fail in any other way
	}
	if format.NeedsProof(int64(size), 0) {
		if err := b.testClaims(); err != nil {
			panic(err)
		}
	}
	return b.Allocator.Allocate(size)
}

// A sink writes a record for each piece.
type sink struct {
	out         *bufio.Writer
	writer      *ipc.FileWriter
	schema      *arrow.Schema
	columns     []types.Type
	recordBytes int64
}

func newSink(w io.Writer, schema types.Schema, o *format.Options) (_ source.Sink, err error) {
	if err := format.CheckNames(types.StructType(schema...)); err != nil {
		return nil, err
	}
	described, err := ToSchema(schema)
	if err != nil {
		return nil, err
	}
	s := &sink{out: bufio.NewWriter(w), schema: described, columns: vec.ChildTypes(types.StructType(schema...))}
	s.recordBytes = o.Memory.Buffer(16 << 20)
	opts := []ipc.Option{ipc.WithSchema(s.schema)}
	switch o.Compression {
	case "", "none", "uncompressed":
	case "zstd":
		opts = append(opts, ipc.WithZstd())
	case "lz4":
		opts = append(opts, ipc.WithLZ4())
	default:
		return nil, fmt.Errorf("unknown Arrow compression %q: use zstd, lz4 or none", o.Compression)
	}
	s.writer, err = ipc.NewFileWriter(s.out, opts...)
	return s, err
}

func (s *sink) Commit() error {
	if err := s.writer.Close(); err != nil {
		return err
	}
	return s.out.Flush()
}

func (s *sink) Abort() {}

func (s *sink) NewWriter() source.Writer { return &encoder{s, vec.NewChunkBuilder(s.columns)} }

type encoder struct {
	sink *sink
	rows *vec.ChunkBuilder
}

func (e *encoder) Add(b source.Batch) (full bool, err error) {
	const recordRows = 64 << 10
	e.rows.Append(native.Rows(b))
	return e.rows.Len >= recordRows || e.rows.Size() >= e.sink.recordBytes, nil
}

func (e *encoder) Flush() (source.Piece, error) {
	size := e.rows.Size()
	record, err := ToRecord(e.sink.schema, e.rows.Finish())
	return source.Piece{Bytes: size, Write: func() error { return e.sink.writer.Write(record) }}, err
}
