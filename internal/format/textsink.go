package format

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"unicode/utf8"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A textSink writes a header, then rows that workers have encoded and compressed.
type textSink struct {
	out         io.Writer
	schema      types.Schema
	layout      Layout
	started     atomic.Bool // the header waits for the first rows, so that a query that fails at once prints nothing
	isOpen      bool        // the last line has no end yet
	pieceBytes  int
	compression *compression
	stopped     func() error // may be nil
	appendRows  func(dst []byte, b *vec.Batch) ([]byte, error)
}

// A Header returns, in new memory, the text that precedes these first rows of a file.
// Workers call it at once.
type Header func(rows []byte) []byte

// A Layout is what a format of text puts around its rows. Any part may be nil.
type Layout struct {
	Header Header
	// LeavesOpen reports whether the last of some rows goes without its line end, should it end the file.
	LeavesOpen func(rows []byte) bool
	// Closes reports, once all rows are written, whether such a line gets its end after all.
	Closes func() bool
}

// NewTextSink returns the sink of a format of text. Workers call appendRows at once.
func NewTextSink(w io.Writer, schema types.Schema, layout Layout, o *Options, appendRows func(dst []byte, b *vec.Batch) ([]byte, error)) (source.Sink, error) {
	if err := CheckNames(types.StructType(schema...)); err != nil {
		return nil, err
	}
	c, err := compressionNamed(o.Compression)
	if err != nil {
		return nil, err
	}
	return &textSink{
		out: w, schema: schema, layout: layout, pieceBytes: int(o.Memory.Buffer(1 << 20)),
		compression: c, stopped: o.Stopped, appendRows: appendRows,
	}, nil
}

func (s *textSink) NewWriter() source.Writer { return &textEncoder{sink: s} }
func (s *textSink) Abort()                   {}

func (s *textSink) Commit() error {
	if s.isOpen && s.layout.Closes != nil && s.layout.Closes() {
		return s.follow(false)
	}
	return s.start()
}

// headerOver returns the header for rows that may be the first, or nil if they can't be.
func (s *textSink) headerOver(rows []byte) []byte {
	if s.layout.Header == nil || s.started.Load() {
		return nil
	}
	return s.layout.Header(rows)
}

func (s *textSink) start() error { return s.startWith(s.headerOver(nil)) }

func (s *textSink) startWith(header []byte) error {
	if s.started.Swap(true) || header == nil {
		return nil
	}
	header, err := (&textEncoder{sink: s}).compress(header)
	if err == nil {
		_, err = s.out.Write(header)
	}
	return err
}

// lineEnd returns one as the file has it.
func (s *textSink) lineEnd() ([]byte, error) { return (&textEncoder{sink: s}).compress([]byte{'\n'}) }

// follow ends an open line, for rows that come after it and may leave their own open.
func (s *textSink) follow(leaveOpen bool) error {
	wasOpen := s.isOpen
	s.isOpen = leaveOpen
	if !wasOpen {
		return nil
	}
	end, err := s.lineEnd()
	if err == nil {
		_, err = s.out.Write(end)
	}
	return err
}

type textEncoder struct {
	sink       *textSink
	text       []byte
	compressor compressor
}

func (e *textEncoder) Add(batch source.Batch) (full bool, err error) {
	b := flattened(native.Rows(batch))
	if e.text == nil {
		e.text = newBuffer()
	}
	start := len(e.text)
	e.text, err = e.sink.appendRows(e.text, b)
	if err == nil && !utf8.Valid(e.text[start:]) {
		err = e.sink.blame(b)
	}
	return len(e.text) >= e.sink.pieceBytes, err
}

// flattened looks up the values of dictionaries once, for the check of their size and for the text.
func flattened(b *vec.Batch) *vec.Batch {
	a, columns := b.Arena(), b.Cols()
	for i, v := range columns {
		columns[i] = vec.Flatten(a, v)
		vec.CheckRepeats(a, columns[i])
	}
	return vec.NewBatch(a, b.Len, columns...)
}

// blame finds the column that made a batch's text invalid.
func (s *textSink) blame(b *vec.Batch) error {
	for i, f := range s.schema {
		if text, err := s.appendRows(nil, b.Pick([]int{i})); err == nil && !utf8.Valid(text) {
			return fmt.Errorf("column %q: %w", f.Name, ErrNotUTF8)
		}
	}
	return ErrNotUTF8
}

func (e *textEncoder) Flush() (source.Piece, error) {
	if len(e.text) == 0 { // the header waits for rows to go by
		return source.Piece{Write: func() error { return nil }}, nil
	}
	header := e.sink.headerOver(e.text)
	piece, isOpen, err := e.finish(e.text)
	e.text = nil
	return source.Piece{Bytes: int64(cap(piece)), Write: func() error {
		defer recycle(piece)
		if err := e.sink.startWith(header); err != nil {
			return err
		}
		if err := e.sink.follow(isOpen); err != nil {
			return err
		}
		_, err := e.sink.out.Write(piece)
		return err
	}}, err
}

// finish compresses rows. Their last line end is a stream of its own, by which [textSink.Join] knows it.
func (e *textEncoder) finish(rows []byte) (piece []byte, isOpen bool, err error) {
	leavesOpen := e.sink.layout.LeavesOpen
	isOpen = leavesOpen != nil && leavesOpen(rows)
	if !isOpen && (leavesOpen == nil || e.sink.compression == nil) {
		piece, err = e.compress(rows)
		return piece, false, err
	}
	piece, err = e.compress(rows[:len(rows)-1])
	if isOpen || err != nil {
		return piece, isOpen, err
	}
	end, err := e.compress([]byte{'\n'})
	return append(piece, end...), false, err
}

func (e *textEncoder) compress(text []byte) (_ []byte, err error) {
	if e.sink.compression == nil {
		return text, nil
	}
	if e.compressor == nil {
		if e.compressor, err = e.sink.compression.newWriter(); err != nil {
			return nil, err
		}
	}
	defer recycle(text)
	var out bytes.Buffer
	e.compressor.Reset(&out)
	for stint := range slices.Chunk(text, maxBlock) { // a batch of long rows may take seconds
		_, err = e.compressor.Write(stint)
		if err == nil && e.sink.stopped != nil {
			err = e.sink.stopped()
		}
		if err != nil {
			return nil, err
		}
	}
	err = e.compressor.Close()
	return out.Bytes(), err
}
