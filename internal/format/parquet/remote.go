package parquet

import (
	"context"
	"fmt"
	"sync"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/remote"
	"github.com/weft/weft/source"
)

// readWithin has an object read under a context, until the result is called. The file outlasts that.
func (f *file) readWithin(ctx context.Context) (end func()) {
	if f.object == nil {
		return func() {}
	}
	f.data = f.object.NewReader(ctx)
	return func() { f.data = f.object.NewReader(context.Background()) }
}

// tailBytes returns how much of a file's end to read, so that its footer comes with its length,
// in one call. The objects of one table have footers of much the same size.
func (f *file) tailBytes() int64 {
	const usual, margin = 8 << 10, 256
	if f.object == nil || f.object.Footer == nil || f.object.Footer.Load() == 0 {
		return usual
	}
	const most = 1 << 20
	seen := f.object.Footer.Load()
	return min(seen+seen/16+margin, most)
}

func (f *file) noteFooter(size int64) {
	if f.object != nil && f.object.Footer != nil && size > f.object.Footer.Load() {
		f.object.Footer.Store(size)
	}
}

// A remoteScanner reads an object in a store, whose row groups are each fetched before they are decoded.
type remoteScanner struct {
	*scanner
	reader *remote.Reader
	latest *remoteGroup
}

func newRemoteScanner(ctx context.Context, f *file, r *source.Request) *remoteScanner {
	own, reader := *f, f.object.NewReader(ctx)
	own.data = reader
	return &remoteScanner{scanner: newScanner(&own, r), reader: reader}
}

func (s *remoteScanner) Next(ctx context.Context) (source.Split, error) {
	split, err := s.scanner.Next(ctx)
	part, ok := split.(*partition)
	if !ok {
		return nil, err
	}
	if part.part == 0 {
		s.latest = &remoteGroup{scan: part.groupScan, reader: s.reader}
	}
	return remotePartition{part, s.latest}, nil
}

// A remoteGroup keeps a row group's bytes for as long as one of its partitions wants them.
type remoteGroup struct {
	scan   *groupScan
	reader *remote.Reader

	mu    sync.Mutex
	users int
	fetch *remote.Fetch
}

func (g *remoteGroup) hold() (f *remote.Fetch, isNew bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.users++
	if g.users == 1 {
		g.fetch = g.reader.Fetch(g.scan.ranges())
	}
	return g.fetch, g.users == 1
}

func (g *remoteGroup) release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.users--
	if g.users == 0 {
		g.fetch.Release()
		g.fetch = nil
	}
}

// ranges returns what reading the row group will ask for. Under a limit that is likely to be
// only the start of each chunk.
func (g *groupScan) ranges() (ranges []remote.Range) {
	const pageBytes = 1<<20 + 128<<10
	readers, _ := g.openReaders() // Read reports any damage
	defer closeAll(readers)
	for _, r := range readers {
		chunk := remote.Range{From: r.pages.at, To: r.pages.end}
		if wanted := g.limit - g.firstRow; g.limit > 0 && wanted < g.Rows {
			share := float64(chunk.To-chunk.From) * float64(wanted) / float64(g.Rows)
			chunk.To = min(chunk.To, max(chunk.From, r.chunk.Meta.DataOffset)+int64(share)+pageBytes)
		}
		ranges = append(ranges, chunk)
	}
	if g.Rows <= vec.BatchRows {
		return ranges
	}
	for _, c := range g.request.Conditions {
		for _, column := range c.Columns {
			if l := g.file.columns[column].leaf(); l != nil {
				chunk := g.file.hints(g.storedGroup, l)
				ranges = append(ranges, g.file.within(chunk.ColumnIndexOffset, chunk.ColumnIndexBytes), g.file.within(chunk.OffsetIndexOffset, chunk.OffsetIndexBytes))
			}
		}
	}
	return ranges
}

// within returns a range that the footer points to, or an empty one if that is outside the file.
func (f *file) within(offset int64, size int32) remote.Range {
	if offset <= 0 || size <= 0 || int64(size) > f.size-offset {
		return remote.Range{}
	}
	return remote.Range{From: offset, To: offset + int64(size)}
}

type remotePartition struct {
	*partition
	bytes *remoteGroup
}

func (p remotePartition) Prefetch(context.Context) (bytes int64, release func()) {
	if fetch, isNew := p.bytes.hold(); isNew {
		bytes = fetch.Bytes
	}
	return bytes, p.bytes.release
}

func (p remotePartition) Read(ctx context.Context, out *source.Output) error {
	fetch, _ := p.bytes.hold()
	defer p.bytes.release()
	if err := fetch.Wait(ctx); err != nil {
		return fmt.Errorf("%s: %w", p.file.name, err)
	}
	return p.partition.Read(ctx, out)
}
