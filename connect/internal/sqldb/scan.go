package sqldb

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/weft/weft/source"
)

// A Cursor is the result of a query.
type Cursor[S any] interface {
	// Fill adds rows until the chunk is full, or there are no more.
	Fill(c *Chunk[S]) error
	Close()
}

// A Chunk is the rows of one split, as they are gathered.
type Chunk[S any] struct {
	Builders    []Builder[S]
	Rows, Bytes int
	names       []string
	mostBytes   int
}

// IsFull reports whether c is enough for a worker.
func (c *Chunk[S]) IsFull() bool { return c.Rows >= 8192 || c.Bytes >= c.mostBytes }

// Blame names the column of an error.
func (c *Chunk[S]) Blame(column int, err error) error {
	return fmt.Errorf("column %q: %w", c.names[column], err)
}

// Scan sends one query, so it sees one state of the table. The rows are fetched in turn, and
// then go through the rest of weft's query in parallel.
func (t *Table[S]) Scan(ctx context.Context, r *source.Request) (source.Scanner, error) {
	if len(r.Columns) == 0 {
		return source.Splits(source.SplitFunc(func(ctx context.Context, out *source.Output) error { return t.count(ctx, r, out) })), nil
	}
	s := &scanner[S]{table: t, request: r, columns: lo.Map(r.Columns, func(i, _ int) Column[S] { return t.Columns[i] })}
	s.ctx, s.stop = context.WithCancel(ctx)
	return s, nil
}

// query returns the SQL of a scan.
func (t *Table[S]) query(r *source.Request, selected ...string) (query string, args []any) {
	where, isExact := t.newCondition(), true
	for _, f := range r.Filters {
		isExact = where.add(f) && isExact
	}
	limit := ""
	switch {
	case r.Limit > 0 && isExact:
		limit = " LIMIT " + strconv.FormatInt(r.Limit, 10)
	case r.Runtime != nil:
		for _, f := range r.Runtime() {
			where.add(f)
		}
	}
	return "SELECT " + strings.Join(selected, ", ") + " FROM " + t.From() + where.clause() + limit, where.args
}

// count serves a scan of no columns, for which no row need be sent.
func (t *Table[S]) count(ctx context.Context, r *source.Request, out *source.Output) error {
	query, args := t.query(r, "1 AS one")
	found, err := First(ctx, t.Reader, "SELECT count(*) FROM ("+query+") AS counted", args...)
	if err != nil {
		return fmt.Errorf("%v: %w", t, err)
	}
	rows, err := strconv.Atoi(found[0])
	if err != nil {
		return err
	}
	return out.Emit(rows)
}

type scanner[S any] struct {
	table   *Table[S]
	request *source.Request
	columns []Column[S]
	ctx     context.Context
	stop    context.CancelFunc
	cursor  Cursor[S] // nil before the first split, by when a join's keys are known
	ended   bool
	spare   sync.Pool // of chunks
}

func (s *scanner[S]) Next(ctx context.Context) (source.Split, error) {
	if s.ended {
		return nil, nil
	}
	defer context.AfterFunc(ctx, s.stop)() // a query that has enough rows doesn't wait for more
	chunk, err := s.fetch()
	if err != nil {
		s.ended = true
		if cause := ctx.Err(); cause != nil {
			return nil, cause
		}
		return nil, fmt.Errorf("%v: %w", s.table, err)
	}
	s.ended = !chunk.IsFull()
	if chunk.Rows == 0 {
		return nil, nil
	}
	return source.SplitFunc(func(_ context.Context, out *source.Output) error {
		defer s.spare.Put(chunk)
		return out.Emit(chunk.Rows, lo.Map(chunk.Builders, func(b Builder[S], _ int) source.Column { return b.Column() })...)
	}), nil
}

func (s *scanner[S]) fetch() (_ *Chunk[S], err error) {
	if s.cursor == nil {
		selected := lo.Map(s.columns, func(c Column[S], _ int) string { return c.Select })
		query, args := s.table.query(s.request, selected...)
		if s.cursor, err = s.table.Reader.Read(s.ctx, query, args, s.columns); err != nil {
			return nil, err
		}
	}
	const leastBytes, usualBytes = 128 << 10, 4 << 20
	chunk := s.newChunk()
	chunk.mostBytes = int(min(max(source.MemoryShare(s.ctx)/32, leastBytes), usualBytes))
	return chunk, s.cursor.Fill(chunk)
}

func (s *scanner[S]) newChunk() *Chunk[S] {
	if chunk, ok := s.spare.Get().(*Chunk[S]); ok {
		chunk.Rows, chunk.Bytes = 0, 0
		for _, b := range chunk.Builders {
			b.Reset()
		}
		return chunk
	}
	chunk := new(Chunk[S])
	for _, c := range s.columns {
		chunk.Builders, chunk.names = append(chunk.Builders, c.NewBuilder()), append(chunk.names, c.Name)
	}
	return chunk
}

func (s *scanner[S]) Close() error {
	s.stop() // first, or the cursor would read what is left
	if s.cursor != nil {
		s.cursor.Close()
	}
	return nil
}
