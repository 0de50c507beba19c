package format

import (
	"context"
	"errors"
	"sync"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// heldRows wait for their file.
type heldRows struct {
	runs   []spooledRun // which come before the chunks
	chunks []vec.Chunk
}

// writeTo gives the rows to a sink, and commits that.
func (h heldRows) writeTo(ctx context.Context, sink source.Sink, disk *rowSpool) error {
	var a vec.Arena
	encoder, full := sink.NewWriter(), false
	flush := func() error {
		piece, err := encoder.Flush()
		if err != nil {
			return err
		}
		return piece.Write()
	}
	add := func(b *vec.Batch) error {
		err := ctx.Err()
		if err == nil && full {
			err = flush()
		}
		if err == nil {
			full, err = encoder.Add(native.Batch(b))
		}
		return err
	}
	for _, run := range h.runs {
		c, err := disk.read(run)
		if err == nil {
			err = c.Each(&a, vec.BatchRows, add)
		}
		if err != nil {
			return err
		}
	}
	for _, c := range h.chunks {
		if err := c.Each(&a, vec.BatchRows, add); err != nil {
			return err
		}
	}
	if err := flush(); err != nil {
		return err
	}
	return sink.Commit()
}

// A Spool holds the rows of many sinks until each is committed, and only then starts that one. The rows are in
// an eighth of the query's memory, and the rest in one temporary file, which is freed when no sink is open.
type Spool struct {
	ctx     context.Context
	pool    *memory.Pool
	columns []types.Type

	mu        sync.Mutex
	waiting   map[*spooledSink]struct{}
	open      int       // counts also the sinks that are being committed
	bytes     int64     // in memory
	disk      *rowSpool // nil until it is needed
	hasFailed bool      // to spill, so the rows stay in memory
}

// NewSpool returns one for rows of a schema.
func NewSpool(ctx context.Context, schema types.Schema) *Spool {
	return &Spool{
		ctx: ctx, pool: memory.FromContext(ctx), columns: vec.ChildTypes(types.StructType(schema...)),
		waiting: map[*spooledSink]struct{}{},
	}
}

// IsFull reports whether s has more than so many bytes of rows, or more than it has room for.
func (s *Spool) IsFull(most int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	size := s.bytes
	if s.disk != nil {
		size += s.disk.size()
	}
	return s.hasFailed || size > most
}

// Defer returns a sink whose rows wait for the one that start makes.
func (s *Spool) Defer(start func() (source.Sink, error)) source.Sink {
	s.mu.Lock()
	defer s.mu.Unlock()
	sink := &spooledSink{spool: s, start: start}
	s.waiting[sink] = struct{}{}
	s.open++
	return sink
}

func (s *Spool) add(to *spooledSink, rows vec.Chunk, bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	to.rows.chunks = append(to.rows.chunks, rows)
	to.bytes += bytes
	s.bytes += bytes
	if !s.hasFailed && s.bytes > s.pool.FairShare()/8 {
		s.hasFailed = s.spill() != nil // the files are then smaller
	}
}

func (s *Spool) spill() error {
	if s.disk == nil {
		s.disk = newRowSpool(s.columns, s.pool)
	}
	for sink := range s.waiting {
		if sink.rows.chunks == nil {
			continue
		}
		runs, err := s.disk.add(sink.rows.runs, sink.rows.chunks)
		if err != nil {
			return err
		}
		s.bytes -= sink.bytes
		sink.rows, sink.bytes = heldRows{runs: runs}, 0
	}
	return nil
}

// take returns a sink's rows, unless they have been taken. The caller then calls release.
func (s *Spool) take(sink *spooledSink) (rows heldRows, disk *rowSpool, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ok = s.waiting[sink]
	delete(s.waiting, sink)
	s.bytes -= sink.bytes
	rows = sink.rows
	sink.rows, sink.bytes = heldRows{}, 0
	return rows, s.disk, ok
}

func (s *Spool) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open--
	if s.open == 0 && s.disk != nil {
		s.disk.close()
		s.disk = nil
	}
}

type spooledSink struct {
	spool *Spool
	start func() (source.Sink, error)

	// These are under the spool's lock.
	rows  heldRows
	bytes int64 // in memory
}

func (s *spooledSink) NewWriter() source.Writer { return &spoolWriter{sink: s} }

func (s *spooledSink) Commit() error {
	rows, disk, ok := s.spool.take(s)
	if !ok {
		return errEnded
	}
	defer s.spool.release()
	sink, err := s.start()
	if err != nil {
		return err
	}
	err = rows.writeTo(s.spool.ctx, sink, disk)
	if err != nil {
		sink.Abort()
	}
	return err
}

var errEnded = errors.New("the sink has been committed or aborted already")

func (s *spooledSink) Abort() {
	if _, _, ok := s.spool.take(s); ok {
		s.spool.release()
	}
}

// A spoolWriter copies one worker's batches. Between pieces it holds nothing, since there may be thousands.
type spoolWriter struct {
	sink *spooledSink
	rows *vec.ChunkBuilder
}

func (w *spoolWriter) Add(b source.Batch) (full bool, err error) {
	const pieceBytes = 8 << 20
	if w.rows == nil {
		w.rows = vec.NewChunkBuilder(w.sink.spool.columns)
	}
	w.rows.Append(native.Rows(b))
	return w.rows.Size() >= w.sink.spool.pool.Buffer(pieceBytes), nil
}

func (w *spoolWriter) Flush() (source.Piece, error) {
	if w.rows == nil {
		return source.Piece{Write: func() error { return nil }}, nil
	}
	rows, bytes := w.rows.Chunk(), w.rows.Size()+vectorBytes*int64(len(w.rows.Cols))
	w.rows = nil
	return source.Piece{Bytes: bytes, Write: func() error {
		w.sink.spool.add(w.sink, rows, bytes)
		return nil
	}}, nil
}
