package lake

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/RoaringBitmap/roaring/v2"
)

// A Vector is a deletion vector: a bitmap of the rows of one file. Delta and Iceberg store them alike.
type Vector struct {
	Rows int64 // that it deletes
	// Inline, unless nil, is the bitmap. Otherwise that has Size bytes, and lies in a file between
	// its length, at Offset, and its checksum.
	Inline       []byte
	Location     string
	Offset, Size int64
}

// VectorFrame is the bytes that a stored bitmap's length and checksum take.
const VectorFrame = 8

// maxVectorRows bounds the memory of a vector, a few bytes of which can stand for any number of rows.
const maxVectorRows = 1 << 26

var errVector = errors.New("its deletion vector is damaged")

// rows returns those that v deletes, in order.
func (v *Vector) rows(ctx context.Context, s *Storage) ([]int64, error) {
	if v.Rows > maxVectorRows {
		return nil, fmt.Errorf("its deletion vector has %d rows, and the limit is %d: compact the table", v.Rows, maxVectorRows)
	}
	if v.Inline != nil {
		return decodeVector(v.Inline, v.Rows)
	}
	if v.Size < 0 || v.Size > math.MaxInt32 {
		return nil, errVector
	}
	framed, err := s.ReadRange(ctx, v.Location, v.Offset, v.Size+VectorFrame)
	if err != nil {
		return nil, err
	}
	size, data, checksum := binary.BigEndian.Uint32(framed), framed[4:len(framed)-4], binary.BigEndian.Uint32(framed[len(framed)-4:])
	if int64(size) != v.Size || checksum != crc32.ChecksumIEEE(data) {
		return nil, fmt.Errorf("%w: %w", errVector, Named(v.Location, errors.New("the length or the checksum is wrong")))
	}
	return decodeVector(data, v.Rows)
}

// decodeVector reads Roaring's portable form of 64 bits: a bitmap of low halves for each high half.
func decodeVector(data []byte, count int64) (rows []int64, err error) {
	const magic = 1681511377
	var head struct {
		Magic   uint32
		Buckets uint64
	}
	r := bytes.NewReader(data)
	if binary.Read(r, binary.LittleEndian, &head) != nil {
		return nil, errVector
	}
	if head.Magic != magic {
		return nil, fmt.Errorf("its deletion vector has the unknown format %d", head.Magic)
	}
	type bucket struct {
		high int32
		lows *roaring.Bitmap
	}
	var buckets []bucket
	var found int64
	for range head.Buckets {
		b := bucket{lows: roaring.New()}
		if binary.Read(r, binary.LittleEndian, &b.high) != nil {
			return nil, errVector
		}
		if _, err := b.lows.ReadFrom(r); err != nil {
			return nil, errVector
		}
		buckets, found = append(buckets, b), found+int64(b.lows.GetCardinality())
	}
	if found != count {
		return nil, errVector
	}
	rows = make([]int64, 0, count)
	for _, b := range buckets {
		for low := range roaring.Values(b.lows) {
			if len(rows) == cap(rows) {
				return nil, errVector
			}
			rows = append(rows, int64(b.high)<<32|int64(low))
		}
	}
	if int64(len(rows)) != count {
		return nil, errVector
	}
	return rows, nil
}
