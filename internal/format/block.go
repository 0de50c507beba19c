package format

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/sched"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/infer"
)

// A Syntax is how one file of text is written. Workers share it.
type Syntax interface {
	// Cut returns where the last whole row ends in text that starts with a row, or 0.
	Cut(text string) int
	// Observe checks all of a block's rows, and adds them to an observation.
	Observe(b *Block, o *Observation) error
	// Decode emits the named columns of a block's rows, as [source.Split] describes.
	// A column that the file lacks is NULL.
	Decode(b *Block, columns []infer.Plan, a *vec.Arena, emit func(*vec.Batch) error) error
}

const (
	// MaxRowBytes is the most text that one row, and so one field, may have.
	MaxRowBytes = 128 << 20
	// Padding is how many bytes of no meaning may be read past the end of a block.
	Padding = 64

	headSize           = 256 << 10
	minBlock, maxBlock = 128 << 10, 512 << 10 // a block and its index should fit a core's cache
)

// A Block is whole rows of a file, in UTF-8. Its memory is reused once it has been read.
type Block struct {
	File    string
	Text    string
	First   bool // it has the first row
	Last    bool // it ends the file
	LineEnd byte // a line feed, unless Sniff changes it

	buffer  []byte
	options *Options
	bad     *badRows      // nil during inference, which leaves the counting to scans
	worker  *sched.Worker // that decodes it
	line    int64         // of Text[counted]
	counted int
}

// NewHead returns a copy of the start of a file, or of the whole, for a trial reading.
func NewHead(file, text string, whole bool, o *Options) *Block {
	buffer := append(make([]byte, 0, len(text)+Padding), text...)
	return &Block{File: file, Text: vec.StringOf(buffer), First: true, Last: whole, LineEnd: '\n', buffer: buffer, options: o, line: 1}
}

// Padded returns the bytes of the text, and [Padding] more.
func (b *Block) Padded() []byte { return b.buffer[:len(b.Text)+Padding] }

// Drop removes the first n bytes of a file's head.
func (b *Block) Drop(n int) {
	b.line, b.counted = b.lineAt(n), 0
	b.Text = b.Text[n:]
}

func (b *Block) lineAt(offset int) int64 {
	end := string(rune(b.LineEnd))
	if offset < b.counted {
		b.line -= int64(strings.Count(b.Text[offset:b.counted], end))
	} else {
		b.line += int64(strings.Count(b.Text[b.counted:offset], end))
	}
	b.counted = offset
	return b.line
}

// Fail returns the error of a fault at an offset that no skipping gets past.
func (b *Block) Fail(offset int, reason string) error {
	return BadRow{File: b.File, Line: b.lineAt(offset), Reason: reason}.malformed("")
}

// Reject deals with the bad row between two offsets. It returns nil if the row is skipped.
func (b *Block) Reject(from, to int, reason string) error {
	switch {
	case !b.options.SkipBadRows:
		return b.Fail(from, reason)
	case b.bad == nil:
		return nil
	}
	return b.bad.add(b.worker, BadRow{b.File, b.lineAt(from), strings.Clone(strings.TrimRight(b.Text[from:to], "\r\n")), reason})
}

const encodingAdvice = "the text is not UTF-8: name its encoding, such as windows-1252 or utf-16le, with the encoding option"

func (b *Block) checkEncoding() error {
	if utf8.ValidString(b.Text) {
		return nil
	}
	for offset, r := range b.Text {
		if r == utf8.RuneError && !strings.HasPrefix(b.Text[offset:], string(r)) {
			return b.Fail(offset, encodingAdvice)
		}
	}
	return nil
}

var buffers sync.Pool // of *[]byte

func newBuffer() []byte {
	if p, ok := buffers.Get().(*[]byte); ok {
		return (*p)[:0]
	}
	return nil
}

func recycle(buffer []byte) {
	if cap(buffer) <= 16*maxBlock {
		buffers.Put(&buffer)
	}
}

func (b *Block) release() {
	recycle(b.buffer)
	b.buffer, b.Text = nil, ""
}

// A preface is what sniffing has found at the head of a file. It spares later readers the same work.
type preface struct {
	syntax  Syntax
	bytes   int // before the rows
	lineEnd byte
	zone    calendar.Zone // in which the syntax reads times
}

// A blockReader cuts a file into blocks. Only the reading and the cutting are serial.
type blockReader struct {
	preface
	text   io.Reader // nil at the end
	file   *unpacked
	size   int
	packed bool  // the file is compressed
	rest   Block // what has been read but not handed out; Last once there is no more
}

// openBlocks sniffs the file unless its preface is known.
func openBlocks(ctx context.Context, f *Format, e *entry, o *Options, bad *badRows, known *preface) (_ *blockReader, err error) {
	plain, o, err := e.openAs(ctx, f, o)
	if err != nil {
		return nil, err
	}
	size := memory.FromContext(ctx).Buffer(min(max(e.size/16, minBlock), maxBlock))
	r := &blockReader{file: plain, size: cmp.Or(o.BlockSize, int(size)), packed: plain.isPacked()}
	r.rest = Block{File: e.name, First: true, LineEnd: '\n', buffer: newBuffer(), options: o, bad: bad, line: 1}
	defer func() {
		if err != nil {
			err = errors.Join(err, r.Close())
		}
	}()
	if r.text, err = decode(plain, o); err != nil {
		return nil, fmt.Errorf("%s: %w", e.name, err)
	}
	if known == nil || known.zone != o.Zone {
		return r, r.sniff(f, o)
	}
	r.preface, r.rest.LineEnd = *known, known.lineEnd
	err = r.skip(int64(known.bytes))
	r.rest.First = true
	return r, err
}

// decode turns bytes into UTF-8. Bytes that start with ASCII have no byte-order mark,
// and are spared the copying.
func decode(r io.Reader, o *Options) (io.Reader, error) {
	buffered, decoder := bufio.NewReader(r), transform.Transformer(transform.Nop)
	switch first, err := buffered.Peek(1); {
	case err != nil && err != io.EOF:
		return nil, err
	case o.Encoding != nil:
		decoder = o.Encoding.NewDecoder()
	case err != nil || first[0] < utf8.RuneSelf:
		return buffered, nil
	}
	return transform.NewReader(buffered, unicode.BOMOverride(decoder)), nil
}

func (r *blockReader) sniff(f *Format, o *Options) error {
	for size := headSize; ; size = doubled(size) {
		if err := r.fill(size); err != nil {
			return err
		}
		head := r.rest
		head.Last = r.text == nil
		if strings.Contains(head.Text[:min(len(head.Text), 4)], "\x00") {
			return head.Fail(0, encodingAdvice)
		}
		var err error
		if r.syntax, err = f.Sniff(&head, o); err != nil {
			return err
		}
		if r.syntax == nil {
			continue
		}
		dropped := r.rest
		dropped.Text, dropped.LineEnd = dropped.Text[:len(dropped.Text)-len(head.Text)], head.LineEnd
		err = dropped.checkEncoding()
		r.bytes, r.lineEnd, r.zone = len(dropped.Text), head.LineEnd, o.Zone
		r.rest.line, r.rest.LineEnd = head.lineAt(0), head.LineEnd
		r.rest.buffer = append(r.rest.buffer[:0], head.Text...)
		return err
	}
}

// doubled stops at the longest row on its way, so that no larger buffer is made.
func doubled(size int) int {
	if size < MaxRowBytes {
		return min(2*size, MaxRowBytes)
	}
	return 2 * size
}

// fill reads until it holds size bytes, or the file ends.
func (r *blockReader) fill(size int) error {
	b := &r.rest
	if size > MaxRowBytes && len(b.buffer) >= MaxRowBytes {
		return fault.Final{Err: b.Fail(0, fmt.Sprintf("the row is longer than the limit of %d MiB; perhaps a quote is never closed, which the quote and escape options may settle", MaxRowBytes>>20))}
	}
	if size > MaxRowBytes/8 && cap(b.buffer) < size+Padding { // to go on doubling would leave as much again in garbage
		b.buffer = append(vec.Unzeroed(max(size, MaxRowBytes) + Padding)[:0], b.buffer...)
	}
	b.buffer = slices.Grow(b.buffer, max(size-len(b.buffer), 0)+Padding)
	for r.text != nil && len(b.buffer) < size {
		n, err := r.text.Read(b.buffer[len(b.buffer):size])
		b.buffer = b.buffer[:len(b.buffer)+n]
		if err == io.EOF {
			r.text = nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", b.File, err)
		}
	}
	b.Text = vec.StringOf(b.buffer)
	return nil
}

// peek returns some of the first rows, or all, and leaves them to be read.
func (r *blockReader) peek(enough int) (rows *Block, all bool) {
	b := r.rest
	b.Text, b.bad = vec.StringOf(b.buffer), nil
	b.Last = r.text == nil && len(b.Text) <= enough
	if !b.Last {
		b.Text = b.Text[:r.syntax.Cut(b.Text[:min(len(b.Text), enough)])]
	}
	return &b, b.Last
}

// skip passes so many bytes, which end where a row starts.
func (r *blockReader) skip(bytes int64) error {
	for bytes > 0 {
		if err := r.fill(int(min(bytes, int64(r.size)))); err != nil {
			return err
		}
		n := int(min(bytes, int64(len(r.rest.Text))))
		if n == 0 {
			return fmt.Errorf("%s: %w", r.rest.File, errChanged)
		}
		r.rest.Drop(n)
		r.rest.buffer, r.rest.First = append(r.rest.buffer[:0], r.rest.Text...), false
		bytes -= int64(n)
	}
	return nil
}

// next returns nil after the last block.
func (r *blockReader) next() (*Block, error) {
	if r.rest.Last {
		return nil, nil
	}
	for size := r.size; ; size = doubled(size) {
		if err := r.fill(size); err != nil {
			return nil, err
		}
		b := r.rest
		if r.text == nil && len(b.Text) <= size {
			b.Last, r.rest = true, Block{Last: true}
			return &b, r.Close()
		}
		n := r.syntax.Cut(b.Text[:size])
		if n == 0 {
			continue
		}
		r.rest.line, r.rest.counted, r.rest.First = r.rest.lineAt(n), 0, false
		if cap(b.buffer) < MaxRowBytes || n > maxBlock {
			r.rest.buffer, b.Text = append(newBuffer(), b.Text[n:]...), b.Text[:n]
			return &b, nil
		}
		// A few rows before a vast one, which keeps the buffer.
		b.buffer = slices.Grow(append(newBuffer(), b.Text[:n]...), Padding)
		r.rest.buffer, b.Text = append(r.rest.buffer[:0], b.Text[n:]...), vec.StringOf(b.buffer)
		return &b, nil
	}
}

func (r *blockReader) Close() error {
	r.text = nil
	return r.file.Close()
}
