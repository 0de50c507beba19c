package parquet

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
)

// A scanner hands out row groups, or parts of large ones.
type scanner struct {
	file    *file
	request *source.Request
	limit   int64         // of the rows that can matter, or 0
	groups  []storedGroup // that have one of them
	columns []*node
	leaves  []*leaf // of the columns, in their order

	group    *groupScan
	nextPart int
}

func newScanner(f *file, r *source.Request) *scanner {
	s := &scanner{file: f, request: r, groups: f.groups, group: &groupScan{storedGroup: new(storedGroup), index: -1}}
	for _, column := range r.Columns {
		n := f.columns[column].only(r.Fields[column])
		s.columns, s.leaves = append(s.columns, n), append(s.leaves, n.leaves...)
	}
	if r.Limit > 0 {
		s.limit = min(r.Limit, f.Rows) + int64(len(f.deleted))
	}
	for i, left := 0, s.limit; left > 0 && i < len(f.groups); i++ {
		s.groups, left = f.groups[:i+1], left-f.groups[i].Rows
	}
	return s
}

func (s *scanner) Next(ctx context.Context) (source.Split, error) {
	const leastRoom = 256 << 20
	for s.nextPart == s.group.parts {
		index := s.group.index + 1
		if index == len(s.groups) {
			return nil, nil
		}
		g := &groupScan{scanner: s, storedGroup: &s.groups[index], index: index, firstRow: s.group.firstRow + s.group.Rows}
		g.room = max(memory.FromContext(ctx).Limit(), leastRoom)
		g.parts, g.split = s.wantedParts(g.Rows), sync.OnceValues(g.newSplit)
		s.group, s.nextPart = g, 0
	}
	s.nextPart++
	return &partition{s.group, s.nextPart - 1}, nil
}

// Remaining implements [source.Counted].
func (s *scanner) Remaining() int {
	n := s.group.parts - s.nextPart
	for i := s.group.index + 1; i < len(s.groups); i++ {
		n += s.wantedParts(s.groups[i].Rows)
	}
	return n
}

func (s *scanner) Close() error { return nil }

// A groupScan is what the partitions of one row group share.
type groupScan struct {
	*scanner
	*storedGroup
	index    int
	firstRow int64 // in the file
	parts    int
	room     int64 // of its readers
	split    func() (*split, error)

	banding sync.Once // so that its partitions agree
	bands   [][]*node
}

func (g *groupScan) fail(column string, err error) error {
	return fmt.Errorf("%s: row group %d, column %q: %w", g.file.name, g.index+1, column, err)
}

// openReaders returns a reader at the start of each leaf. Close them even if it fails.
func (g *groupScan) openReaders() (readers []*chunkReader, err error) {
	for _, l := range g.leaves {
		r, err := g.file.newChunkReader(l, g.storedGroup)
		if err != nil {
			return readers, g.fail(l.path(), err)
		}
		r.room = g.room
		readers = append(readers, r)
	}
	return readers, nil
}

func closeAll(readers []*chunkReader) {
	for _, r := range readers {
		r.close()
	}
}

const mostBatchBytes = 16 << 20

// mostRows returns how many rows may be decoded at once, which is few if they are long.
func (g *groupScan) mostRows(readers []*chunkReader, pool *memory.Pool) int {
	const levelBytes = 16
	batchBytes := float64(pool.Buffer(mostBatchBytes))
	size := 1.0
	for _, r := range readers {
		m := &r.chunk.Meta
		size += max(float64(m.Bytes), float64(m.Values)*float64(max(levelBytes, r.width)))
	}
	return int(min(max(batchBytes*float64(g.Rows)/size, 1), mostWindowRows))
}

type partition struct {
	*groupScan
	part int
}

func (p *partition) Bounds(column int) source.Bounds {
	return native.Bounds(p.file.bounds(p.storedGroup, p.file.columns[column]))
}

// A span is the rows of a row group from one up to another.
type span struct{ from, to int64 }

func (p *partition) Read(ctx context.Context, out *source.Output) error {
	readers, err := p.openReaders()
	defer closeAll(readers)
	if err != nil || p.lacksKeys(readers) {
		return err
	}
	pool := memory.FromContext(ctx)
	a, emit := native.Unpack(out)
	mostRows := p.mostRows(readers, pool)
	p.banding.Do(func() { p.bands = p.divideColumns(readers, pool) })
	if len(p.bands) > 1 {
		return p.readByBands(ctx, a, mostRows, emit)
	}
	var together buffer
	defer together.release()
	p.readTogether(readers, &together)
	own, err := p.share(readers)
	if err != nil {
		return err
	}
	own = p.limited(own)
	return p.newSelector(a, readers, own, mostRows).readSpans(ctx, p.spansToRead(own), emit)
}

// limited leaves out the rows that are past the scan's limit.
func (g *groupScan) limited(rows span) span {
	if g.limit > 0 {
		rows.to = min(rows.to, g.limit-g.firstRow)
	}
	return rows
}

func (s *selector) readSpans(ctx context.Context, spans []span, emit func(*vec.Batch) error) error {
	for _, r := range slices.Concat(s.readers...) {
		r.ctx = ctx
	}
	for _, rows := range spans {
		for rows.from < rows.to {
			if err := ctx.Err(); err != nil {
				return err
			}
			n := int(min(rows.to-rows.from, int64(s.windowRows)))
			if err := s.read(rows.from, n, emit); err != nil {
				return err
			}
			rows.from += int64(n)
		}
	}
	return nil
}

// readTogether reads the chunks of a small row group in one call, in place of one or two for each.
func (g *groupScan) readTogether(readers []*chunkReader, into *buffer) {
	const mostBytes = 256 << 10
	from, to := g.file.size, int64(0)
	for _, r := range readers {
		from, to = min(from, r.pages.at), max(to, r.pages.end)
	}
	if to <= from || to-from > mostBytes || g.parts > 1 || g.file.object != nil { // whose chunks have been fetched, less the gaps
		return
	}
	data := into.resize(int(to - from))
	if readAt(g.file.data, data, from) != nil {
		return // each reader will try, and name its column
	}
	for _, r := range readers {
		r.pages.ahead = data[r.pages.at-from : r.pages.end-from]
	}
}
