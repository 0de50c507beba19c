package parquet

import (
	"slices"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/internal/data/vec"
)

// wantedParts divides a row group that is huge, or much of its file, so that it
// doesn't leave workers idle.
func (s *scanner) wantedParts(rows int64) int {
	const fewestRows, mostRows, partsOfFile, mostParts = 1 << 16, 1 << 20, 8, 1 << 16
	if rows == 0 {
		return 0
	}
	// Where the rows of an array start is only known by decoding all that comes before.
	if slices.ContainsFunc(s.leaves, (*leaf).isRepeated) || s.limit > 0 && s.limit < fewestRows {
		return 1
	}
	return int(min(max(rows/min(max(s.file.Rows/partsOfFile, fewestRows), mostRows), 1), mostParts))
}

// A split lets the partitions of a row group start in the middle of it.
type split struct {
	// parts may be fewer than were wanted, leaving the last partitions empty, since a
	// page on the border of two is decoded by both.
	parts  int
	chunks []chunkIndex
}

type chunkIndex struct {
	entries *vec.Vector
	pages   []pageLocation
}

// newSplit walks the headers of the pages, and reads the dictionaries.
func (g *groupScan) newSplit() (*split, error) {
	const pagesOfPart, cheapPage = 2, 256 << 10
	readers, err := g.openReaders()
	defer closeAll(readers)
	if err != nil {
		return nil, err
	}
	s := &split{parts: g.parts}
	var bytes, borderBytes int64
	for _, r := range readers {
		index, size, err := r.scanHeaders()
		if err != nil {
			return nil, g.fail(r.path(), err)
		}
		s.chunks = append(s.chunks, index)
		bytes, borderBytes = bytes+size, borderBytes+size/int64(len(index.pages))
	}
	if borderBytes > cheapPage*int64(len(readers)) {
		s.parts = min(s.parts, max(int(bytes/borderBytes/pagesOfPart), 1))
	}
	return s, nil
}

// scanHeaders finds the data pages, and adds up their sizes.
func (r *chunkReader) scanHeaders() (index chunkIndex, size int64, err error) {
	for row := int64(0); row < r.unread; {
		offset := r.pages.at
		h, err := r.pages.header()
		if err != nil {
			return index, 0, err
		}
		if h.Type == spec.DictionaryPage {
			if err := r.readDictionary(h); err != nil {
				return index, 0, err
			}
			continue
		}
		r.pages.skip(int(h.CompressedBytes))
		index.pages = append(index.pages, pageLocation{Offset: offset, Bytes: int32(r.pages.at - offset), FirstRow: row})
		row, size = row+int64(h.values()), size+int64(h.Bytes)
	}
	index.entries = r.entries
	return index, size, nil
}

// share returns the partition's rows, and gives its readers what the row group's partitions share.
func (p *partition) share(readers []*chunkReader) (span, error) {
	if p.parts == 1 {
		return span{0, p.Rows}, nil
	}
	s, err := p.split()
	if err != nil || p.part >= s.parts {
		return span{}, err
	}
	for i, r := range readers {
		r.entries, r.index, r.knowsIndex = s.chunks[i].entries, s.chunks[i].pages, true
		r.pages.seek(r.index[0].Offset)
	}
	return p.spanAmong(s.parts), nil
}

// spanAmong returns the partition's rows, if its row group has so many parts.
func (p *partition) spanAmong(parts int) span {
	size := p.Rows / int64(parts)
	own := span{size * int64(p.part), size * int64(p.part+1)}
	if p.part == parts-1 {
		own.to = p.Rows
	}
	return own
}
