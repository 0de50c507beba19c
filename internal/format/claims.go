package format

import (
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// maxWindow limits the memory that a compressed stream may ask for. It admits zstd --long=29, and 7-Zip's highest level.
const maxWindow = 512 << 20

var errWindow = fmt.Errorf("its compression needs a window of more than the limit of %d MiB: decompress it first", maxWindow>>20)

// NewZstdReader returns a reader that refuses a window of over 512 MiB.
func NewZstdReader(r io.Reader) (io.ReadCloser, error) {
	d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, err
	}
	return zstdReader{d.IOReadCloser()}, nil
}

type zstdReader struct{ io.ReadCloser }

func (r zstdReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = errWindow
	}
	return n, err
}

// IsBoldClaim reports whether compressed bytes claim a large size, and far more than is usual for so many.
func IsBoldClaim(size, compressed int64) bool {
	const large, usualRatio = 32 << 20, 64
	return size > large && size/usualRatio > compressed
}

// NeedsProof reports whether a claim should be tested, by [Holds], before memory is set aside for it.
func NeedsProof(size, compressed int64) bool {
	const huge = 192 << 20
	return size > huge || IsBoldClaim(size, compressed)
}

// Holds reports whether compressed bytes come to at least a size. It keeps none of them.
func Holds(src io.Reader, open func(io.Reader) (io.ReadCloser, error), size int64) bool {
	r, err := open(src)
	if err != nil {
		return false
	}
	defer r.Close()
	_, err = io.CopyN(io.Discard, r, size)
	return err == nil
}
