package parquet

import (
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/weft/weft/internal/format"
)

// Join implements [format.Joiner]: it copies the row groups and their Bloom filters, which
// lie end to end, as they are.
func (s *sink) Join(part *format.File) error {
	f := &file{name: part.Name, data: part, size: part.Size}
	if err := f.readWholeFooter(); err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	shift, size := s.offset-int64(len(magic)), int64(0)
	for _, g := range f.RowGroups {
		written := &writtenGroup{rowGroup: g}
		for i := range g.Chunks {
			index, err := shiftedIndex(part, &g.Chunks[i], shift)
			if err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
			written.indexes = append(written.indexes, index)
			size += g.Chunks[i].Meta.shift(shift)
		}
		if err := s.endGroup(written); err != nil {
			return err
		}
	}
	s.offset += size
	_, err := io.CopyN(s.out, io.NewSectionReader(part, int64(len(magic)), size), size)
	return err
}

// shift moves all that m points to, and returns the size of that.
func (m *chunkMeta) shift(by int64) (size int64) {
	m.DataOffset += by
	if m.DictionaryOffset > 0 {
		m.DictionaryOffset += by
	}
	if m.BloomOffset > 0 {
		m.BloomOffset += by
	}
	r, ok := m.remainders()
	if ok {
		r.offset += by
		m.setRemainders(r)
	}
	return m.CompressedBytes + int64(m.BloomBytes) + r.bytes
}

// shiftedIndex reads the page index of a chunk that is about to move.
func shiftedIndex(part io.ReaderAt, c *chunk, by int64) (e encodedIndex, err error) {
	if c.ColumnIndexBytes > 0 {
		e.columns = make([]byte, c.ColumnIndexBytes)
		if _, err := part.ReadAt(e.columns, c.ColumnIndexOffset); err != nil {
			return e, err
		}
	}
	stored := make([]byte, c.OffsetIndexBytes)
	if _, err := part.ReadAt(stored, c.OffsetIndexOffset); err != nil {
		return e, err
	}
	var offsets offsetIndex
	if _, err := unmarshal(stored, &offsets); err != nil {
		return e, err
	}
	offsets.shift(by)
	e.offsets, err = thrift.Marshal(&compact, &offsets)
	return e, err
}
