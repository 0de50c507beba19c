// Package wire is the format of the messages between a host and its guest, as
// docs/sandbox-interface.md lays it down. Reading trusts nothing in the bytes.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/weft/weft/internal/data/vec"
)

// Version changes whenever the interface does.
const Version = 2

// MostRows is how many rows one message may have.
const MostRows = 2048

// Slice returns rows lo up to hi of each column that isn't nil.
func Slice(a *vec.Arena, cols []*vec.Vector, lo, hi int) []*vec.Vector {
	parts := a.Vectors(len(cols))
	for i, v := range cols {
		if v != nil {
			parts[i] = vec.Slice(a, v, lo, hi)
		}
	}
	return parts
}

// The first number of a host's request.
const (
	Describe = iota
	Bind
	Open
	Evaluate
	Resize
	Update
	Merge
	Export
	Import
	Finish
	Process
	Close
	Print
	End
)

// The first number of a guest's request, made while it serves one of the host's.
const (
	Yield = iota
	OpenFile
	OpenTable
	Next
	Release
)

// The first number of a reply.
const (
	OK         = iota
	Failed     // a message follows
	CallFailed // the text of the arguments follows, then a message
	NoMatch
)

// A Writer builds a message.
type Writer struct {
	Data []byte
	// Micros is set for a guest of version 1, whose timestamps and intervals count microseconds.
	Micros bool
}

// Begin starts a new message with some numbers, in the memory of the last.
func (w *Writer) Begin(numbers ...int) *Writer {
	w.Data = w.Data[:0]
	for _, n := range numbers {
		w.Int(n)
	}
	return w
}

// Int adds a number.
func (w *Writer) Int(n int) *Writer {
	w.Data = binary.LittleEndian.AppendUint32(w.Data, uint32(n))
	return w
}

// Flag adds 0 or 1.
func (w *Writer) Flag(b bool) *Writer {
	if b {
		return w.Int(1)
	}
	return w.Int(0)
}

// Raw adds bytes as they are.
func (w *Writer) Raw(b []byte) *Writer {
	w.Data = append(w.Data, b...)
	return w
}

// Text adds a length and that many bytes.
func (w *Writer) Text(s string) *Writer { return w.Int(len(s)).Raw(vec.BytesOf(s)) }

// Ints adds a count and that many numbers.
func (w *Writer) Ints(all []int32) *Writer { return w.Int(len(all)).Raw(vec.Reinterpret[byte](all)) }

// WriteList adds a count and that many items.
func WriteList[T any](w *Writer, all []T, write func(T) *Writer) *Writer {
	w.Int(len(all))
	for _, item := range all {
		write(item)
	}
	return w
}

// A Reader takes a message apart. After its first error it gives only empty values.
// Nothing that it returns, but for [Reader.Raw], points into the message.
type Reader struct {
	Data []byte
	// Named finds the user-defined types. Nil means [Known].
	Named Resolver
	// Micros is as in a [Writer].
	Micros bool
	err    error
}

var errShort = errors.New("it ends too soon")

// Fail records an error, unless there is one.
func (r *Reader) Fail(format string, args ...any) {
	r.Data = nil
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// Done returns the first error. Bytes left over are one.
func (r *Reader) Done() error {
	if len(r.Data) > 0 {
		r.Fail("it has %d bytes too many", len(r.Data))
	}
	return r.err
}

// Raw lends the bytes of n items of a width, or nil if there are not that many.
func (r *Reader) Raw(n, width int) []byte {
	if n > len(r.Data)/width {
		r.Fail("%w", errShort)
		return nil
	}
	b := r.Data[:n*width]
	r.Data = r.Data[len(b):]
	return b
}

// Int reads a number from 0 to most.
func (r *Reader) Int(most int) int {
	b := r.Raw(1, 4)
	if b == nil {
		return 0
	}
	n := binary.LittleEndian.Uint32(b)
	if int64(n) > int64(most) {
		r.Fail("it has %d where at most %d can be", n, most)
		return 0
	}
	return int(n)
}

// Number reads any number that is not negative.
func (r *Reader) Number() int { return r.Int(1<<31 - 1) }

// Flag reads 0 or 1.
func (r *Reader) Flag() bool { return r.Int(1) == 1 }

// Text reads UTF-8.
func (r *Reader) Text() string {
	b := r.Raw(r.Number(), 1)
	if !utf8.Valid(b) {
		r.Fail("its text is not UTF-8")
		return ""
	}
	return string(b)
}

// Ints reads what [Writer.Ints] wrote.
func (r *Reader) Ints(a *vec.Arena) []int32 { return fixed[int32](r, a, r.Number(), 4) }

func fixed[T vec.Fixed](r *Reader, a *vec.Arena, n, width int) []T {
	b := r.Raw(n, width)
	values := vec.Scratch[T](a, len(b)/width)
	copy(vec.Reinterpret[byte](values), b)
	return values
}

// ReadList reads what [WriteList] wrote.
func ReadList[T any](r *Reader, read func() T) (all []T) {
	const most = 1 << 16
	for n := r.Int(most); n > 0 && r.err == nil; n-- {
		all = append(all, read())
	}
	return all
}
