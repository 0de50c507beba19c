package arrowdata

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/inmem"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// NewStream returns the table of a reader's records, which can be read once. It holds a
// reference to the reader until then.
func NewStream(r array.RecordReader) *inmem.Stream {
	r.Retain()
	t := &table{name: "an Arrow reader", arrow: r.Schema()}
	var err error
	t.schema, err = fromFields(t.arrow.Fields())
	return &inmem.Stream{
		Name:     t.name,
		Describe: func() (types.Schema, error) { return t.schema, t.fail(err) },
		Open: func(_ context.Context, fields []int) source.Scanner {
			return &scanner{table: t, fields: fields, next: pull(r)}
		},
		Release: r.Release,
	}
}

// pull returns a function that gives a reference to each record, and then nil.
func pull(r array.RecordReader) func() (arrow.RecordBatch, error) {
	return func() (arrow.RecordBatch, error) {
		if !r.Next() {
			return nil, r.Err()
		}
		record := r.RecordBatch()
		record.Retain()
		return record, nil
	}
}

// A table is what a source of records knows before it is scanned.
type table struct {
	name   string
	arrow  *arrow.Schema
	schema types.Schema
}

func (t *table) fail(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", t.name, err)
}

// guard runs f. The library meets damaged data with a panic, which becomes an error.
func (t *table) guard(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the Arrow data is damaged: %v", cause)
		}
		err = t.fail(err)
	}()
	return f()
}

// A scanner divides records into partitions, and releases each when its last has been read.
type scanner struct {
	*table
	fields []int
	next   func() (arrow.RecordBatch, error)

	record arrow.RecordBatch
	rests  remainders // of the record
	done   int        // of its rows
	unread sync.Map   // of *partition
}

func (s *scanner) Next(ctx context.Context) (source.Split, error) {
	const partitionRows = 64 * vec.BatchRows
	for s.record == nil || s.done == int(s.record.NumRows()) {
		s.release()
		if err := errors.Join(ctx.Err(), s.guard(s.advance)); err != nil || s.record == nil {
			return nil, err
		}
	}
	p := &partition{s, s.record, s.rests, span{s.done, min(s.done+partitionRows, int(s.record.NumRows()))}}
	s.done = p.hi
	s.record.Retain()
	s.unread.Store(p, nil)
	return p, nil
}

func (s *scanner) advance() (err error) {
	s.record, err = s.next()
	if s.record == nil || err != nil {
		return err
	}
	for _, field := range s.fields {
		column, want := s.record.Column(field), s.arrow.Field(field)
		if !arrow.TypeEqual(column.DataType(), want.Type) || int64(column.Len()) < s.record.NumRows() {
			return fmt.Errorf("column %q of a record doesn't match the schema", want.Name)
		}
	}
	if s.record.NumRows() < 0 {
		return errors.New("a record has a negative length")
	}
	s.rests = remaindersOf(s.record, s.fields)
	return nil
}

func (s *scanner) release() {
	if s.record != nil {
		s.record.Release()
	}
	s.record, s.done = nil, 0
}

func (s *scanner) Close() error {
	for p := range s.unread.Range {
		p.(*partition).release()
	}
	s.release()
	return nil
}

type partition struct {
	scanner *scanner
	record  arrow.RecordBatch
	rests   remainders
	span
}

func (p *partition) release() {
	p.scanner.unread.Delete(p)
	p.record.Release()
}

func (p *partition) Read(ctx context.Context, out *source.Output) (err error) {
	a, emit := native.Unpack(out)
	defer p.release()
	m := importer{remainders: p.rests}
	for lo := p.lo; err == nil && lo < p.hi; lo += vec.BatchRows {
		if err = ctx.Err(); err == nil {
			err = p.readBatch(a, &m, span{lo, min(lo+vec.BatchRows, p.hi)}, emit)
		}
	}
	return err
}

func (p *partition) readBatch(a *vec.Arena, m *importer, rows span, emit func(*vec.Batch) error) error {
	defer a.Release(a.Open())
	s := p.scanner
	columns := a.Vectors(len(s.fields))
	err := s.guard(func() (err error) {
		for i, field := range s.fields {
			columns[i], err = m.vector(a, s.schema[field].Type, p.record.Column(field), rows)
			if err != nil {
				return fmt.Errorf("column %q: %w", s.schema[field].Name, err)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return emit(vec.NewBatch(a, rows.len(), columns...))
}
