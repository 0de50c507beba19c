package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/internal/data/vec"
)

// A pageIndex gathers the places and the statistics of a chunk's data pages.
type pageIndex struct {
	offsets     offsetIndex
	columns     columnIndex
	isUnbounded bool // some page has values but no bounds, so the chunk can have no column index

	// The bounds of the last page with values, and how those of neighbours have compared.
	low, high              *vec.Vector
	rises, falls, overlaps bool
}

// add takes a page of so many levels.
func (x *pageIndex) add(location pageLocation, s *summary, levels int) {
	x.offsets.Pages = append(x.offsets.Pages, location)
	c := &x.columns
	isNull := s.nulls == int64(levels)
	c.NullPages, c.Nulls = append(c.NullPages, isNull), append(c.Nulls, s.nulls)
	low, high, ok := s.bounds()
	if !ok {
		c.Min, c.Max = append(c.Min, ""), append(c.Max, "")
		x.isUnbounded = x.isUnbounded || !isNull
		return
	}
	c.Min, c.Max = append(c.Min, boundBytes(low)), append(c.Max, boundBytes(high))
	if x.low != nil {
		lows, highs := vec.Compare(low, 0, x.low, 0), vec.Compare(high, 0, x.high, 0)
		x.rises = x.rises || lows > 0 || highs > 0
		x.falls = x.falls || lows < 0 || highs < 0
		x.overlaps = x.overlaps || vec.Compare(low, 0, x.high, 0) < 0 && vec.Compare(high, 0, x.low, 0) > 0
	}
	x.low, x.high = low, high
}

// isClustered reports whether each of several pages has a range of its own.
func (x *pageIndex) isClustered() bool { return (x.rises || x.falls) && !x.overlaps }

func (x *offsetIndex) shift(by int64) {
	for i := range x.Pages {
		x.Pages[i].Offset += by
	}
}

// An encodedIndex is a chunk's page index, waiting for the end of the file.
type encodedIndex struct {
	columns []byte // nil if it has none
	offsets []byte
}

// encodeIndex finishes the index of a chunk that starts at an offset.
func (c *encodedChunk) encodeIndex(offset int64) (e encodedIndex, err error) {
	x := &c.index
	x.offsets.shift(offset)
	e.offsets, err = thrift.Marshal(&compact, &x.offsets)
	if err != nil || x.isUnbounded {
		return e, err
	}
	switch {
	case !x.falls:
		x.columns.Order = spec.Ascending
	case !x.rises:
		x.columns.Order = spec.Descending
	}
	if c.physical == spec.Float || c.physical == spec.Double {
		x.columns.NaNs = make([]int64, len(x.columns.Nulls))
	}
	e.columns, err = thrift.Marshal(&compact, &x.columns)
	return e, err
}
