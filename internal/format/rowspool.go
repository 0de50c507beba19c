package format

import (
	"fmt"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A rowSpool keeps runs of rows on disk. One goroutine adds them, and then any number may read.
type rowSpool struct {
	columns  []types.Type
	runBytes int64
	disk     temp.File

	pending *vec.ChunkBuilder
	arena   vec.Arena
	encoded []byte
}

type spooledRun struct {
	offset      int64
	bytes, rows int
}

func newRowSpool(columns []types.Type, pool *memory.Pool) *rowSpool {
	const mostRunBytes = 1 << 20
	return &rowSpool{columns: columns, runBytes: pool.Buffer(mostRunBytes), disk: temp.File{Space: pool.Disk()}, pending: vec.NewChunkBuilder(columns)}
}

func (s *rowSpool) size() int64 { return s.disk.All().Size() }

func (s *rowSpool) close() { _ = s.disk.Close() }

// add writes chunks, the small ones together, and appends their runs to a list.
func (s *rowSpool) add(runs []spooledRun, chunks []vec.Chunk) ([]spooledRun, error) {
	defer s.arena.Forget()
	write := func(b *vec.Batch, _ int) error {
		s.encoded = s.encoded[:0]
		for i := range s.columns {
			s.encoded = vec.AppendBinary(s.encoded, &s.arena, b.Col(i))
		}
		runs = append(runs, spooledRun{s.size(), len(s.encoded), b.Len})
		_, err := s.disk.Append(s.encoded)
		return err
	}
	flush := func() error {
		defer s.pending.Recycle()
		return s.pending.Chunk().Each(&s.arena, s.pending.Len, func(b *vec.Batch) error { return b.Split(s.runBytes, write) })
	}
	gather := func(b *vec.Batch, _ int) error {
		s.pending.Append(b)
		if s.pending.Len < vec.BatchRows && s.pending.Used() < s.runBytes {
			return nil
		}
		return flush()
	}
	var err error
	for i := 0; i < len(chunks) && err == nil; i++ {
		err = chunks[i].Each(&s.arena, vec.BatchRows, func(b *vec.Batch) error { return b.Split(s.runBytes, gather) })
	}
	if err == nil {
		err = flush()
	}
	if err != nil {
		return nil, fmt.Errorf("spilling to disk, as the memory limit requires: %w", err)
	}
	return runs, nil
}

func (s *rowSpool) read(run spooledRun) (vec.Chunk, error) {
	data := vec.Unzeroed(run.bytes)
	if _, err := s.disk.ReadAt(data, run.offset); err != nil {
		return vec.Chunk{}, fmt.Errorf("reading spilled rows: %w", err)
	}
	return vec.ChunkFromBinary(data, s.columns, run.rows), nil
}
