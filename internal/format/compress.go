package format

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/weft/weft/internal/format/gunzip"
)

// A compression is a codec for a whole file of text. In each that can be written, compressed
// pieces that are joined make one stream, so workers can compress their own.
type compression struct {
	name       string
	extensions []string // new files get the first
	magic      []string
	newReader  func(io.Reader) (io.ReadCloser, error) // nil for zip, and for those that are only recognised
	newWriter  func() (compressor, error)             // nil if it can't be written
}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// magicBytes is enough of a file's start to tell its compression.
const magicBytes = 10

var compressions = []compression{
	{
		name: "gzip", extensions: []string{".gz", ".gzip"}, magic: []string{"\x1f\x8b"},
		newReader: gunzip.NewReader,
		newWriter: func() (compressor, error) { return gzip.NewWriter(nil), nil },
	},
	{
		name: "zstd", extensions: []string{".zst", ".zstd"}, magic: []string{"\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"}, // pzstd starts with the second
		newReader: NewZstdReader,
		newWriter: func() (compressor, error) { return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1)) },
	},
	{
		name: "xz", extensions: []string{".xz"}, magic: []string{"\xfd7zXZ\x00"},
		newReader: newXZReader,
		newWriter: func() (compressor, error) { return new(xzWriter), nil },
	},
	{
		name: "bzip2", extensions: []string{".bz2", ".bzip2"}, magic: bzip2Magic(),
		newReader: func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil },
	},
	{name: "zip", extensions: []string{".zip"}, magic: []string{"PK\x03\x04", "PK\x05\x06"}},
	{name: "lz4", extensions: []string{".lz4"}, magic: []string{"\x04\x22\x4d\x18"}},
	{name: "snappy", extensions: []string{".snappy", ".sz"}, magic: []string{"\xff\x06\x00\x00sNaPpY"}},
	{name: "brotli", extensions: []string{".br"}},
	{name: "lzma", extensions: []string{".lzma"}},
	{name: "7z", extensions: []string{".7z"}, magic: []string{"7z\xbc\xaf\x27\x1c"}},
	{name: "rar", extensions: []string{".rar"}, magic: []string{"Rar!\x1a\x07"}},
}

// bzip2Magic goes on to the mark of a block or of the end, since text may start with "BZh".
func bzip2Magic() (magic []string) {
	for _, level := range "123456789" {
		magic = append(magic, "BZh"+string(level)+"1AY&SY", "BZh"+string(level)+"\x17rE8P\x90")
	}
	return magic
}

// cutCompression removes the extension of a compression from a file's name.
func cutCompression(name string) (string, *compression) {
	extension := path.Ext(name)
	for i, c := range compressions {
		if slices.Contains(c.extensions, strings.ToLower(extension)) {
			return strings.TrimSuffix(name, extension), &compressions[i]
		}
	}
	return name, nil
}

// compressionNamed returns the compression to write text with, or nil for none.
func compressionNamed(name string) (*compression, error) {
	for i, c := range compressions {
		if c.name == name && c.newWriter != nil {
			return &compressions[i], nil
		}
	}
	if name == "" || name == "none" {
		return nil, nil
	}
	return nil, fmt.Errorf("text can be compressed with gzip, zstd, xz or none, and not %q", name)
}

// compressionFor returns the codec of a write: the one that was asked for, which for text must
// be the one that the file's name promises.
func compressionFor(f *Format, name, asked string) (string, error) {
	_, c := cutCompression(name)
	switch {
	case c == nil:
		return asked, nil
	case asked == "":
		return c.name, nil
	case f.Sniff != nil && asked != c.name:
		return "", fmt.Errorf("the name %s says %s, but the compression is %s: change one of them", name, c.name, asked)
	}
	return asked, nil
}

// compressionOf goes by a file's first bytes, since names lie and a stream has none.
func compressionOf(head []byte) *compression {
	for i, c := range compressions {
		if slices.ContainsFunc(c.magic, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }) {
			return &compressions[i]
		}
	}
	return nil
}

// An unpacked file is the bytes that are left when all compression is undone.
type unpacked struct {
	*bufio.Reader
	name    string // its own or, in an archive, the member's
	closers []io.Closer
}

func (u *unpacked) Close() (err error) {
	for _, c := range slices.Backward(u.closers) {
		err = errors.Join(err, c.Close())
	}
	u.closers = nil
	return err
}

func (u *unpacked) isPacked() bool { return len(u.closers) > 1 }

func (u *unpacked) continueWith(r io.Reader) { u.Reader = bufio.NewReaderSize(r, 32<<10) }

// unpack opens the file to be read in order. Its errors don't name the file.
func (v *version) unpack(ctx context.Context) (*unpacked, error) {
	h, err := v.openInOrder(ctx)
	if err != nil {
		return nil, err
	}
	u := &unpacked{name: v.name, closers: []io.Closer{h}}
	if err := u.start(ctx, v, h); err != nil {
		return nil, errors.Join(err, u.Close())
	}
	return u, nil
}

func (u *unpacked) start(ctx context.Context, v *version, h *handle) error {
	raw, whole := io.Reader(h), (*io.SectionReader)(nil)
	if h.stat != nil {
		x, err := v.measure(h)
		if err != nil {
			return err
		}
		raw = &watcher{extent: x, version: v, file: h}
	}
	if h.at != nil {
		whole = io.NewSectionReader(unchanged{h, v.listed}, 0, v.size)
	}
	u.continueWith(raw)
	const maxLayers = 3 // an archive may hold itself
	for range maxLayers {
		head, err := u.Peek(magicBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		c := compressionOf(head)
		if c == nil {
			return nil
		}
		if err := u.undo(ctx, c, whole); err != nil {
			return err
		}
		whole = nil
	}
	return errors.New("it is compressed too many times over")
}

// undo removes one compression. If whole is not nil, it gives u's bytes at any offset.
func (u *unpacked) undo(ctx context.Context, c *compression, whole *io.SectionReader) (err error) {
	var r io.ReadCloser
	switch {
	case c.name == "zip":
		r, err = u.openMember(ctx, whole)
	case c.newReader == nil:
		err = fmt.Errorf("it is compressed with %s, which weft doesn't read: decompress it first", c.name)
	default:
		r, err = c.newReader(u.Reader)
	}
	if err != nil {
		return err
	}
	u.closers = append(u.closers, r)
	u.continueWith(stoppable{ctx, r})
	return nil
}

// A stoppable reader fails once its context has ended. To decompress one long row may take seconds.
type stoppable struct {
	ctx context.Context
	r   io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.r.Read(p[:min(len(p), maxBlock)])
}
