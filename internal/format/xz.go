package format

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

func newXZReader(r io.Reader) (io.ReadCloser, error) {
	input := &xzInput{file: bufio.NewReader(r)}
	input.next = input.stream
	stream, err := xz.NewReader(bufio.NewReader(input)) // the library reads a byte at a time
	return io.NopCloser(stream), err
}

// An xzInput follows the parts of the file as they pass. The library would allocate any dictionary that
// a block asks for, and take a file that is cut between blocks for whole. It is left to find all other damage.
type xzInput struct {
	file *bufio.Reader
	// next is given the first bytes of the part after this one. It returns its size, and says what follows.
	next   func(head []byte) (int, error)
	left   int // of this part
	offset int64

	checkBytes int    // at the end of each of this stream's blocks
	numbers    uint64 // that are left in its index
	isInStream bool
}

func (in *xzInput) Read(p []byte) (n int, err error) {
	for in.left == 0 && err == nil {
		err = in.advance()
	}
	if err == nil {
		n, err = in.file.Read(p[:min(len(p), in.left)])
		in.left, in.offset = in.left-n, in.offset+int64(n)
	}
	if errors.Is(err, io.EOF) && (in.isInStream || in.left > 0) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (in *xzInput) advance() error {
	var head [32]byte
	peeked, err := in.file.Peek(len(head))
	if copy(head[:], peeked) > 0 {
		in.left, err = in.next(head[:])
	}
	return err
}

// padding returns the bytes up to the next multiple of four.
func (in *xzInput) padding() int { return int(-in.offset & 3) }

func (in *xzInput) stream(head []byte) (int, error) {
	const paddingBytes, headerBytes = 4, 12
	if head[0] == 0 {
		return paddingBytes, nil
	}
	in.next, in.isInStream, in.checkBytes = in.block, true, 0
	if check := head[7] & 0xf; check > 0 {
		in.checkBytes = 4 << ((check - 1) / 3)
	}
	return headerBytes, nil
}

func (in *xzInput) block(head []byte) (int, error) {
	const lzma2 = "\x21\x01"
	if head[0] == 0 {
		records, length := binary.Uvarint(head[1:])
		in.next, in.numbers = in.index, 2*records
		return 1 + max(length, 0), nil
	}
	filter := head[2:]
	for range bits.OnesCount8(head[1] >> 6) { // the two sizes are optional
		_, length := binary.Uvarint(filter)
		filter = filter[max(length, 0):]
	}
	if size, _ := lzma.DecodeDictCap(filter[len(lzma2)]); string(filter[:len(lzma2)]) == lzma2 && size > maxWindow {
		return 0, errWindow
	}
	in.next = in.chunk
	return 4 * (int(head[0]) + 1), nil
}

func (in *xzInput) chunk(head []byte) (int, error) {
	const compressed, withProperties = 0x80, 0xc0
	size := func(at int) int { return int(binary.BigEndian.Uint16(head[at:])) + 1 }
	switch control := head[0]; {
	case control == 0:
		in.next = in.check
		return 1, nil
	case control < compressed:
		return 3 + size(1), nil
	case control < withProperties:
		return 5 + size(3), nil
	}
	return 6 + size(3), nil
}

func (in *xzInput) check([]byte) (int, error) {
	in.next = in.block
	return in.padding() + in.checkBytes, nil
}

func (in *xzInput) index(head []byte) (int, error) {
	const sumBytes, footerBytes = 4, 12
	if in.numbers == 0 {
		in.next, in.isInStream = in.stream, false
		return in.padding() + sumBytes + footerBytes, nil
	}
	in.numbers--
	_, length := binary.Uvarint(head)
	return max(length, 1), nil
}

// An xzWriter starts a stream at each Reset.
type xzWriter struct {
	stream *xz.Writer
	err    error
}

func (w *xzWriter) Reset(out io.Writer) {
	w.stream, w.err = xz.WriterConfig{DictCap: maxBlock}.NewWriter(out)
}

func (w *xzWriter) Write(p []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	return w.stream.Write(p)
}

func (w *xzWriter) Close() error {
	if w.err != nil {
		return w.err
	}
	return w.stream.Close()
}
