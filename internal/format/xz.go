package format

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

// An xzReader insists on the footer, since the library takes a file that is cut between blocks for whole.
type xzReader struct {
	stream *xz.Reader
	input  *xzInput
}

func newXZReader(r io.Reader) (io.ReadCloser, error) {
	input := &xzInput{Reader: r}
	buffered := bufio.NewReader(input)
	if windowOf(buffered) > maxWindow {
		return nil, errWindow
	}
	stream, err := xz.NewReader(buffered)
	return io.NopCloser(xzReader{stream, input}), err
}

// windowOf returns what the header of the first block asks for, which the library would allocate unchecked.
func windowOf(r *bufio.Reader) int64 {
	const streamHeader, enough, lzma2 = 12, 48, "\x21\x01"
	head, _ := r.Peek(enough) // the library words any failure
	if len(head) < streamHeader+2 || head[streamHeader] == 0 {
		return 0
	}
	flags, rest := head[streamHeader+1], head[streamHeader+2:]
	for range bits.OnesCount8(flags >> 6) { // the two sizes are optional
		_, length := binary.Uvarint(rest)
		rest = rest[max(length, 0):]
	}
	if len(rest) <= len(lzma2) || string(rest[:len(lzma2)]) != lzma2 {
		return 0
	}
	size, _ := lzma.DecodeDictCap(rest[len(lzma2)])
	return size
}

func (r xzReader) Read(p []byte) (int, error) {
	n, err := r.stream.Read(p)
	if errors.Is(err, io.EOF) && string(r.input.last[:]) != "YZ" {
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}

// An xzInput keeps the last bytes that it has read, less the zeros that may pad a stream.
type xzInput struct {
	io.Reader
	last [2]byte
}

func (in *xzInput) Read(p []byte) (int, error) {
	n, err := in.Reader.Read(p)
	read := bytes.TrimRight(p[:n], "\x00")
	for _, b := range read[max(len(read)-2, 0):] {
		in.last = [2]byte{in.last[1], b}
	}
	return n, err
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
