package format

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// A compression is a codec for a whole file of text. In each, compressed pieces that
// are joined make one stream, so workers can compress their own.
type compression struct {
	name, extension, magic string
	newReader              func(io.Reader) (io.ReadCloser, error)
	newWriter              func() (compressor, error)
}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

var compressions = []compression{
	{
		"gzip", ".gz", "\x1f\x8b",
		func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
		func() (compressor, error) { return gzip.NewWriter(nil), nil },
	},
	{
		"zstd", ".zst", "\x28\xb5\x2f\xfd",
		func(r io.Reader) (io.ReadCloser, error) {
			d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
			if err != nil {
				return nil, err
			}
			return d.IOReadCloser(), nil
		},
		func() (compressor, error) { return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1)) },
	},
}

// cutCompression removes the extension of a compression from a file's name.
func cutCompression(name string) (string, *compression) {
	for i, c := range compressions {
		if strings.EqualFold(path.Ext(name), c.extension) {
			return name[:len(name)-len(c.extension)], &compressions[i]
		}
	}
	return name, nil
}

// compressionNamed returns nil for no compression.
func compressionNamed(name string) (*compression, error) {
	for i, c := range compressions {
		if c.name == name {
			return &compressions[i], nil
		}
	}
	if name == "" || name == "none" {
		return nil, nil
	}
	return nil, fmt.Errorf("text can be compressed with gzip, zstd or none, and not %q", name)
}

// decompress goes by the first bytes, since a stream has no name.
func decompress(r *bufio.Reader) (io.ReadCloser, error) {
	head, err := r.Peek(4)
	if err != nil && err != io.EOF {
		return nil, err
	}
	for _, c := range compressions {
		if bytes.HasPrefix(head, []byte(c.magic)) {
			return c.newReader(r)
		}
	}
	return io.NopCloser(r), nil
}
