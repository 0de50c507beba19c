package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
)

// A page index only saves work, so one that can't be read or makes no sense is ignored.

// readIndex decodes a struct that the footer points to, and reports whether it could.
func (f *file) readIndex(offset int64, size int32, into any) bool {
	if offset <= 0 || size <= 0 || size > maxFooterBytes || int64(size) > f.size-offset {
		return false
	}
	data := make([]byte, size)
	if readAt(f.data, data, offset) != nil {
		return false
	}
	_, err := unmarshal(data, into)
	return err == nil
}

// pageLocations returns those of the data pages of a chunk of so many rows, or nil.
func (f *file) pageLocations(c *chunk, rows int64) []pageLocation {
	var index offsetIndex
	if !f.readIndex(c.OffsetIndexOffset, c.OffsetIndexBytes, &index) || len(index.Pages) == 0 || index.Pages[0].FirstRow != 0 {
		return nil
	}
	var end int64
	for i, page := range index.Pages {
		if page.Offset < end || page.Bytes <= 0 || int64(page.Bytes) > f.size-page.Offset ||
			page.FirstRow >= rows || i > 0 && page.FirstRow <= index.Pages[i-1].FirstRow {
			return nil
		}
		end = page.Offset + int64(page.Bytes)
	}
	return index.Pages
}

// spansToRead returns what is left of some rows without the pages whose bounds fail a condition.
func (g *groupScan) spansToRead(own span) (left []span) {
	var skipped []span
	if own.to-own.from > vec.BatchRows { // or they take no longer to read than their index
		for _, c := range g.request.Conditions {
			for i := range c.Columns {
				skipped = append(skipped, g.pagesFailing(c, i, own)...)
			}
		}
	}
	slices.SortFunc(skipped, func(x, y span) int { return int(x.from - y.from) })
	for _, gap := range skipped {
		if gap.from > own.from {
			left = append(left, span{own.from, gap.from})
		}
		own.from = max(own.from, gap.to)
	}
	return append(left, own)
}

// pagesFailing returns the pages of a condition's ith column, among those within some rows, in which no row passes.
func (g *groupScan) pagesFailing(c source.Condition, i int, within span) (failing []span) {
	n := g.file.columns[c.Columns[i]]
	if n.leaf() == nil {
		return nil
	}
	var index columnIndex
	chunk := g.file.hints(g.storedGroup, n.leaf())
	if !g.file.readIndex(chunk.ColumnIndexOffset, chunk.ColumnIndexBytes, &index) || len(index.NullPages) < 2 {
		return nil
	}
	pages := g.file.pageLocations(&chunk, g.Rows)
	if len(index.NullPages) != len(pages) || len(index.Min) != len(pages) || len(index.Max) != len(pages) {
		return nil
	}
	bounds := make([]source.Bounds, len(c.Columns))
	for other, column := range c.Columns {
		bounds[other] = native.Bounds(g.file.bounds(g.storedGroup, g.file.columns[column]))
	}
	for number, page := range pages {
		rows := span{page.FirstRow, g.Rows}
		if number+1 < len(pages) {
			rows.to = pages[number+1].FirstRow
		}
		if rows.to <= within.from || rows.from >= within.to {
			continue
		}
		bounds[i] = native.Bounds(g.file.boundsIn(index.statistics(number), rows.to-rows.from, n))
		if c.Skip(bounds) {
			failing = append(failing, rows)
		}
	}
	return failing
}

// statistics returns those of a page. A writer that kept none has been known to call it a page
// of NULLs, or to leave both bounds empty, so neither is believed by itself.
func (x *columnIndex) statistics(page int) *statistics {
	stats := new(statistics)
	if !x.NullPages[page] && x.Max[page] != "" {
		stats.Min, stats.Max = thrift.New(x.Min[page]), thrift.New(x.Max[page])
	}
	if len(x.Nulls) == len(x.NullPages) && x.NullPages[page] == (x.Nulls[page] > 0 && !stats.Min.Valid) {
		stats.Nulls.Set(x.Nulls[page])
	}
	if len(x.NaNs) == len(x.NullPages) {
		stats.NaNs.Set(x.NaNs[page])
	}
	return stats
}
