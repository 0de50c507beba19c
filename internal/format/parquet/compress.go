package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	pqbrotli "github.com/parquet-go/parquet-go/compress/brotli"
	pqgzip "github.com/parquet-go/parquet-go/compress/gzip"
	pqlz4 "github.com/parquet-go/parquet-go/compress/lz4"
	spec "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/gunzip"
)

// A decompressor calls its codec directly, because only so is the output bounded by
// the size in the page's header.
type decompressor struct {
	// ratio is the most that the codec can expand its input, which bounds a claimed size.
	ratio int
	// fill writes exactly len(dst) bytes.
	fill func(dst, src []byte) error
	// stream, unless nil, tests a claimed size that the ratio leaves too large.
	stream func(io.Reader) (io.ReadCloser, error)
}

var decompressors = map[spec.CompressionCodec]decompressor{
	spec.Snappy: {32, unsnappy, nil},
	spec.Gzip:   {1040, ungzip, gunzip.NewReader},
	spec.Brotli: {1 << 20, unbrotli, newBrotliReader},
	spec.Lz4:    {256, unlz4Legacy, nil},
	spec.Lz4Raw: {256, unlz4, nil},
	spec.Zstd:   {1 << 15, unzstd, format.NewZstdReader},
}

func (d decompressor) mayHold(src []byte, size int) bool {
	if size < 0 || size/d.ratio > len(src) {
		return false
	}
	return d.stream == nil || !format.NeedsProof(int64(size), int64(len(src))) || format.Holds(bytes.NewReader(src), d.stream, int64(size))
}

var errPageSize = errors.New("its size is not as claimed")

// A content is the bytes of a page, which are read from the front. Snappy's are decompressed
// only as far as they are read.
type content struct {
	data      []byte // with padding in its capacity
	ready     int    // bytes of data that are final
	at        int    // the first that is unread
	isLasting bool   // data is never reused, so strings may view it
	snappy    kernel.Snappy
}

func contentOf(data []byte) content { return content{data: data, ready: len(data)} }

// decompress returns the size bytes that src holds. They may lie in src or in out, or else last if out is nil.
func decompress(codec spec.CompressionCodec, out *buffer, src []byte, size int) (content, error) {
	if codec == spec.Uncompressed || size == 0 && len(src) == 0 {
		if out != nil {
			return contentOf(src), nil
		}
		c := newContent(nil, len(src))
		copy(c.data, src)
		return c, nil
	}
	d, ok := decompressors[codec]
	if !ok {
		return content{}, fmt.Errorf("%v compression is not supported", codec)
	}
	if !d.mayHold(src, size) {
		return content{}, damagedPage(codec, errPageSize)
	}
	c := newContent(out, size)
	if codec != spec.Snappy || !kernel.HasFastSnappy() {
		return c, damagedPage(codec, d.fill(c.data, src))
	}
	claimed, header := binary.Uvarint(src)
	if header <= 0 || claimed != uint64(size) {
		return c, damagedPage(codec, errPageSize)
	}
	c.ready, c.snappy = 0, kernel.Snappy{Dst: c.data, Src: src[header:]}
	return c, nil
}

func newContent(out *buffer, size int) content {
	if out != nil {
		return contentOf(out.resize(size))
	}
	c := contentOf(vec.Unzeroed(size + padding)[:size])
	c.isLasting = true
	return c
}

func damagedPage(codec spec.CompressionCodec, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("a %v page is damaged: %w", codec, err)
}

// reach makes the data final up to an offset.
func (c *content) reach(end int) error {
	switch {
	case end <= c.ready:
	case end > len(c.data):
		return errShortPage
	case !c.snappy.Continue(end):
		return damagedPage(spec.Snappy, s2.ErrCorrupt)
	default:
		c.ready = c.snappy.Done
	}
	return nil
}

// take reads n bytes.
func (c *content) take(n int) ([]byte, error) {
	from := c.at
	if err := c.reach(from + n); err != nil {
		return nil, err
	}
	c.at += n
	return c.data[from:c.at], nil
}

// takePrefixed reads bytes that follow their length.
func (c *content) takePrefixed() ([]byte, error) {
	size, err := c.take(4)
	if err != nil {
		return nil, err
	}
	return c.take(int(binary.LittleEndian.Uint32(size)))
}

func (c *content) left() int { return len(c.data) - c.at }

func checkSize(n int, dst []byte, err error) error {
	if err == nil && n != len(dst) {
		return errPageSize
	}
	return err
}

func unsnappy(dst, src []byte) error {
	n, err := s2.DecodedLen(src)
	if err = checkSize(n, dst, err); err == nil {
		_, err = s2.Decode(dst, src)
	}
	return err
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func unzstd(dst, src []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	out, err := decoder.DecodeAll(src, dst[:0])
	return checkSize(len(out), dst, err)
}

func ungzip(dst, src []byte) error {
	r, err := gunzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return err
	}
	defer r.Close()
	return readAll(dst, r)
}

func newBrotliReader(r io.Reader) (io.ReadCloser, error) {
	return io.NopCloser(brotli.NewReader(r)), nil
}

func unbrotli(dst, src []byte) error { return readAll(dst, brotli.NewReader(bytes.NewReader(src))) }

// readAll reads to the end of r, where its checksum is verified.
func readAll(dst []byte, r io.Reader) error {
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return checkSize(len(dst)+int(extra), dst, err)
}

func unlz4(dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	return checkSize(n, dst, err)
}

// unlz4Legacy reads Hadoop's blocks, each after its two sizes, or the bare block that
// other writers put under the same codec.
func unlz4Legacy(dst, src []byte) error {
	out, in := dst, src
	for len(in) >= 8 {
		size, stored := int(binary.BigEndian.Uint32(in)), int(binary.BigEndian.Uint32(in[4:]))
		if size > len(out) || stored > len(in)-8 || unlz4(out[:size], in[8:][:stored]) != nil {
			break
		}
		out, in = out[size:], in[8+stored:]
	}
	if len(out) == 0 && len(in) == 0 {
		return nil
	}
	return unlz4(dst, src)
}

// A compressor returns src compressed, in dst's memory if that is enough.
type compressor struct {
	codec    spec.CompressionCodec
	compress func(dst, src []byte) ([]byte, error)
}

func newCompressor(name string) (compressor, error) {
	switch name {
	case "", "snappy":
		return compressor{spec.Snappy, func(dst, src []byte) ([]byte, error) { return s2.EncodeSnappy(dst[:cap(dst)], src), nil }}, nil
	case "zstd":
		return compressor{spec.Zstd, encodeZstd}, nil
	case "gzip":
		return compressor{spec.Gzip, gzipCodec.Encode}, nil
	case "lz4":
		return compressor{spec.Lz4Raw, lz4Codec.Encode}, nil
	case "brotli":
		return compressor{spec.Brotli, brotliCodec.Encode}, nil
	case "none", "uncompressed":
		return compressor{spec.Uncompressed, func(dst, src []byte) ([]byte, error) { return append(dst[:0], src...), nil }}, nil
	}
	return compressor{}, fmt.Errorf("unknown Parquet compression %q: use snappy, zstd, gzip, lz4, brotli or none", name)
}

// until returns a compressor that fails once stopped does, since a row group may take seconds.
func (c compressor) until(stopped func() error) compressor {
	return compressor{c.codec, func(dst, src []byte) ([]byte, error) {
		if err := stopped(); err != nil {
			return nil, err
		}
		return c.compress(dst, src)
	}}
}

var (
	gzipCodec   = pqgzip.Codec{Level: pqgzip.DefaultCompression}
	lz4Codec    = pqlz4.Codec{Level: pqlz4.Fastest}
	brotliCodec = pqbrotli.Codec{Quality: 4}
)

var zstdEncoders sync.Pool

// encodeZstd has a window of about a page. The usual one would take 16 MiB in each encoder.
func encodeZstd(dst, src []byte) (_ []byte, err error) {
	e, ok := zstdEncoders.Get().(*zstd.Encoder)
	if !ok {
		e, err = zstd.NewWriter(nil, zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true),
			zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true), zstd.WithEncoderCRC(false))
		if err != nil {
			return nil, err
		}
	}
	defer zstdEncoders.Put(e)
	return e.EncodeAll(src, dst[:0]), nil
}
