package format

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A sheetSink keeps rows on disk until they are known to fit in a sheet, since to encode them takes
// many times as long. Once the disk takes no more, it passes them on as they come.
type sheetSink struct {
	sheet   source.Sink
	encoder source.Writer
	book    *source.Workbook
	schema  types.Schema
	columns []types.Type
	stopped func() error

	added atomic.Int64 // rows, which may be long before their turn
	rows  int          // that have had their turn
	spool *rowSpool    // nil once it has been emptied
	runs  []spooledRun
	arena vec.Arena
}

func newSheetSink(sheet source.Sink, book *source.Workbook, schema types.Schema, o *Options) *sheetSink {
	columns := vec.ChildTypes(types.StructType(schema...))
	return &sheetSink{
		sheet: sheet, encoder: sheet.NewWriter(), book: book, schema: schema, columns: columns,
		stopped: o.Stopped, spool: newRowSpool(columns, o.Memory),
	}
}

func (s *sheetSink) NewWriter() source.Writer {
	return &sheetWriter{sink: s, rows: vec.NewChunkBuilder(s.columns)}
}

func (s *sheetSink) keep(rows vec.Chunk) error {
	s.rows += rows.Len
	if s.spool != nil {
		runs, err := s.spool.add(s.runs, []vec.Chunk{rows})
		if err == nil {
			s.runs = runs
			return nil
		}
	}
	if err := s.emptySpool(); err != nil {
		return err
	}
	return s.encode(rows)
}

func (s *sheetSink) emptySpool() error {
	defer s.closeSpool()
	for _, run := range s.runs {
		rows, err := s.spool.read(run)
		if err == nil {
			err = s.encode(rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sheetSink) closeSpool() {
	if s.spool != nil {
		s.spool.close()
		s.spool, s.runs = nil, nil
	}
}

func (s *sheetSink) encode(rows vec.Chunk) error {
	return rows.Each(&s.arena, vec.BatchRows, func(b *vec.Batch) error {
		if _, err := s.encoder.Add(native.Batch(b)); err != nil {
			return err
		}
		piece, err := s.encoder.Flush()
		if err != nil {
			return err
		}
		return cmp.Or(piece.Write(), s.stopped())
	})
}

func (s *sheetSink) Commit() error {
	if err := s.emptySpool(); err != nil {
		return err
	}
	return s.sheet.Commit()
}

func (s *sheetSink) Abort() {
	s.closeSpool()
	s.sheet.Abort()
}

// A sheetWriter checks and copies one worker's batches. A row's number is known only when its turn comes.
type sheetWriter struct {
	sink       *sheetSink
	rows       *vec.ChunkBuilder
	refusal    error
	refusedRow int // counted from the piece's first
}

func (w *sheetWriter) Add(b source.Batch) (full bool, err error) {
	s := w.sink
	if most := int64(s.book.MaxRows); most > 0 && s.added.Add(int64(b.Len())) > most {
		return false, fmt.Errorf("a sheet holds at most %s rows below its header; write fewer, or write CSV or Parquet", humanize.Comma(most))
	}
	if s.book.Check != nil {
		if row, refusal := s.book.Check(s.schema, b); refusal != nil {
			w.refusal, w.refusedRow = refusal, w.rows.Len+row
			return true, nil
		}
	}
	const mostBytes = 1 << 20
	w.rows.Append(native.Rows(b))
	return w.rows.Len >= vec.FullRows || w.rows.Used() >= mostBytes, nil
}

func (w *sheetWriter) Flush() (source.Piece, error) {
	const overhead = 256 // so that rows of no columns, too, hold their worker back
	const firstRow = 2   // below the header
	size, rows, refusal, refusedRow := w.rows.Size(), w.rows.Finish(), w.refusal, w.refusedRow
	w.refusal = nil
	return source.Piece{Bytes: size + overhead, Write: func() error {
		if refusal != nil {
			return fmt.Errorf("row %d, %w", firstRow+w.sink.rows+refusedRow, refusal)
		}
		return w.sink.keep(rows)
	}}, nil
}
