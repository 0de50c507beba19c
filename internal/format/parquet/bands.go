package parquet

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A row needs a page of every column, and the file's writer chose their size. Where those don't fit in
// memory together, the columns are decoded a band at a time to disk, in runs of a few rows.

// divideColumns returns the bands, or nil if all the columns can be read at once.
func (g *groupScan) divideColumns(readers []*chunkReader, pool *memory.Pool) (bands [][]*node) {
	const leastRoom, bandsInRoom = 48 << 20, 8
	if pool == nil {
		return nil
	}
	room := max(pool.FairShare()/2, leastRoom) / int64(max(pool.Workers, 1))
	need := lo.SumBy(readers, (*chunkReader).pageBytes)
	if need <= room || need <= 2*room && !pool.Disk().IsUsable() { // what fits in the whole limit must not need a disk
		return nil
	}
	first, size := 0, int64(0)
	for i, n := range g.columns {
		own := lo.SumBy(readers[:len(n.leaves)], (*chunkReader).pageBytes)
		if i > first && size+own > room/bandsInRoom {
			bands, first, size = append(bands, g.columns[first:i]), i, 0
		}
		size, readers = size+own, readers[len(n.leaves):]
	}
	return append(bands, g.columns[first:])
}

// pageBytes estimates what r will hold: a dictionary, a page, and that page as stored.
func (r *chunkReader) pageBytes() int64 {
	const usualPage = 1 << 20
	return lo.Clamp(r.chunk.Meta.Bytes, 0, 2*usualPage) + lo.Clamp(r.chunk.Meta.CompressedBytes, 0, usualPage)
}

func (p *partition) readByBands(ctx context.Context, a *vec.Arena, mostRows int, emit func(*vec.Batch) error) error {
	pool, own := memory.FromContext(ctx), p.limited(p.spanAmong(p.parts))
	disk := &temp.File{Space: pool.Disk()}
	defer disk.Close()
	spans := p.spansToRead(own)
	w := bandWriter{disk: disk}
	decode := func(part *partition) error {
		readers, err := part.openReaders()
		defer closeAll(readers)
		if err != nil {
			return err
		}
		// A band has its share of a batch by its size, and again by its width.
		batch := pool.Buffer(mostBatchBytes)
		w.runBytes = batch/int64(len(p.bands)) + batch*int64(len(readers))/int64(len(p.leaves))
		return part.newSelector(a, readers, own, mostRows).readSpans(ctx, spans, w.add)
	}
	var bands []*band
	for i := range p.bands {
		start := disk.All().Size()
		if err := decode(p.ofBand(i)); err != nil {
			return err
		}
		bands = append(bands, &band{columns: w.columns, runs: io.NewSectionReader(disk, start, disk.All().Size()-start)})
	}
	for left := w.rows / len(bands); left > 0; {
		n, err := emitSideBySide(a, bands, emit)
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		left -= n
	}
	return nil
}

// ofBand returns the partition with only one band's columns. It has no conditions, so that all give the same rows.
func (p *partition) ofBand(i int) *partition {
	request := *p.request
	request.Conditions = nil
	if i > 0 {
		request.Dropped = nil
	}
	s := &scanner{file: p.file, request: &request, columns: p.bands[i]}
	s.leaves = lo.FlatMap(s.columns, func(n *node, _ int) []*leaf { return n.leaves })
	return &partition{groupScan: &groupScan{scanner: s, storedGroup: p.storedGroup, index: p.index, firstRow: p.firstRow}}
}

// A run on disk starts with the number of its rows, and that of its bytes.
const runHeader = 16

type bandWriter struct {
	disk     *temp.File
	runBytes int64
	rows     int          // of all the bands
	columns  []types.Type // of the latest
	encoded  []byte
}

// add halves rows that are too large, so that the bands' runs still end together.
func (w *bandWriter) add(b *vec.Batch) error {
	defer b.Arena().Release(b.Arena().Open())
	cols := b.Cols()
	if b.Len > 1 && lo.SumBy(cols, (*vec.Vector).CopySize) > w.runBytes {
		if err := w.add(b.Slice(0, b.Len/2)); err != nil {
			return err
		}
		return w.add(b.Slice(b.Len/2, b.Len))
	}
	w.rows += b.Len
	w.columns = lo.Map(cols, func(v *vec.Vector, _ int) types.Type { return v.Type })
	w.encoded = append(w.encoded[:0], make([]byte, runHeader)...)
	for _, v := range cols {
		w.encoded = vec.AppendBinary(w.encoded, b.Arena(), v)
	}
	binary.LittleEndian.PutUint64(w.encoded, uint64(b.Len))
	binary.LittleEndian.PutUint64(w.encoded[8:], uint64(len(w.encoded)-runHeader))
	_, err := w.disk.Append(w.encoded)
	return spillFailure(err)
}

// A band reads the runs of some columns back.
type band struct {
	columns []types.Type
	runs    io.Reader
	run     vec.Chunk
	data    []byte // that it views
	taken   int    // of its rows
}

func (b *band) nextRun() error {
	var header [runHeader]byte
	if _, err := io.ReadFull(b.runs, header[:]); err != nil {
		return err
	}
	size := int(binary.LittleEndian.Uint64(header[8:]))
	if size > cap(b.data) || !vec.AreFixed(b.columns) { // strings view their memory for good
		b.data = vec.Unzeroed(size)
	}
	data := b.data[:size]
	if _, err := io.ReadFull(b.runs, data); err != nil {
		return err
	}
	b.run, b.taken = vec.ChunkFromBinary(data, b.columns, int(binary.LittleEndian.Uint64(header[:]))), 0
	return nil
}

// emitSideBySide gives the next rows of all the bands, up to the end of a run, and returns how many.
func emitSideBySide(a *vec.Arena, bands []*band, emit func(*vec.Batch) error) (int, error) {
	defer a.Release(a.Open())
	n, width := mostWindowRows, 0
	for _, b := range bands {
		if b.taken == b.run.Len {
			if err := b.nextRun(); err != nil {
				return 0, fmt.Errorf("reading spilled rows: %w", err)
			}
		}
		n, width = min(n, b.run.Len-b.taken), width+len(b.columns)
	}
	cols := a.Vectors(width)[:0]
	for _, b := range bands {
		cols = append(cols, b.run.Slice(a, b.taken, b.taken+n).Cols()...)
		b.taken += n
	}
	return n, emit(vec.NewBatch(a, n, cols...))
}
