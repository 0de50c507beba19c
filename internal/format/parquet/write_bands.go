package parquet

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// Each column of each row group costs an entry in the footer, and time to write and to read. If the
// rows that fit in memory would make tiny chunks, more are gathered on disk, and encoded a band of columns at a time.

// A spilledGroup is the rows of a row group, on disk.
type spilledGroup struct {
	disk  temp.File
	runs  []spilledRun
	sizes []int64 // of each column
	rows  int
	bytes int64
}

type spilledRun struct {
	rows    int
	offsets []int64 // of each column, and of the end
}

// isCramped reports whether the rows that fit in memory are too few for a row group. With no disk they have to do.
func (s *sink) isCramped() bool { return s.room() < s.fewestBytes && s.hasDisk() }

// spillWaiting moves the waiting rows to disk, and writes row groups as they fill.
func (s *sink) spillWaiting() error {
	waiting := s.waiting
	s.waiting = rows{}
	for _, c := range waiting.chunks {
		err := c.Each(&s.arena, c.Len, func(b *vec.Batch) error { return b.Split(s.room(), s.spill) })
		if err != nil {
			return err
		}
	}
	s.arena.Forget()
	s.recycle(waiting)
	return nil
}

func (s *sink) spill(b *vec.Batch, _ int) error {
	const mostOfColumn = 4 << 20 // which is read back whole
	if g := s.spilled; g != nil && (g.rows+b.Len > groupRows || g.bytes >= 2*s.fewestBytes || slices.Max(g.sizes) >= max(s.room(), mostOfColumn)) {
		if err := s.writeSpilled(); err != nil {
			return err
		}
	}
	if s.spilled == nil {
		s.spilled = &spilledGroup{disk: temp.File{Space: s.memory.Disk()}, sizes: make([]int64, len(s.types))}
	}
	return s.spilled.add(b, &s.encoded)
}

func (g *spilledGroup) add(b *vec.Batch, scratch *[]byte) error {
	start := g.disk.All().Size()
	offsets := append(make([]int64, 0, len(g.sizes)+1), start)
	encoded := (*scratch)[:0]
	for i := range g.sizes {
		encoded = vec.AppendBinary(encoded, b.Arena(), b.Col(i))
		offsets = append(offsets, start+int64(len(encoded)))
		g.sizes[i] += offsets[i+1] - offsets[i] + columnOverhead
	}
	g.runs, g.rows = append(g.runs, spilledRun{b.Len, offsets}), g.rows+b.Len
	g.bytes += int64(len(encoded) + columnOverhead*len(g.sizes))
	*scratch = encoded
	_, err := g.disk.Append(encoded)
	return spillFailure(err)
}

// writeSpilled makes a row group of the rows on disk, if there are any.
func (s *sink) writeSpilled() error {
	g := s.spilled
	if g == nil {
		return nil
	}
	s.spilled = nil
	defer g.disk.Close()
	if err := s.writeUnwritten(); err != nil {
		return err
	}
	written := &writtenGroup{rowGroup: rowGroup{Rows: int64(g.rows)}}
	var last encodedGroup
	for from := 0; from < len(s.types); {
		to := g.endOfBand(from, s.room())
		band, err := g.read(s.types[from:to], from, &s.encoded)
		if err != nil {
			return err
		}
		last, err = s.encode(band, from, int(s.workers.Load()), func() error { return s.writeChunks(written, last.leaves) })
		if err != nil {
			return err
		}
		from = to
	}
	if err := s.writeChunks(written, last.leaves); err != nil {
		return err
	}
	return s.endGroup(written)
}

// endOfBand returns the first column that doesn't fit beside those from another on.
func (g *spilledGroup) endOfBand(from int, room int64) (to int) {
	size := g.sizes[from]
	for to = from + 1; to < len(g.sizes) && size+g.sizes[to] <= room; to++ {
		size += g.sizes[to]
	}
	return to
}

// read returns all the rows of some columns, from one on. They view the scratch memory.
func (g *spilledGroup) read(columns []types.Type, from int, scratch *[]byte) (band rows, err error) {
	to := from + len(columns)
	*scratch = slices.Grow((*scratch)[:0], int(lo.Sum(g.sizes[from:to])))
	free := (*scratch)[:cap(*scratch)]
	for _, run := range g.runs {
		size := run.offsets[to] - run.offsets[from]
		if _, err := g.disk.ReadAt(free[:size], run.offsets[from]); err != nil {
			return band, fmt.Errorf("reading spilled rows: %w", err)
		}
		band.add(sizedChunk{Chunk: vec.ChunkFromBinary(free[:size], columns, run.rows), bytes: size})
		free = free[size:]
	}
	return band, nil
}
