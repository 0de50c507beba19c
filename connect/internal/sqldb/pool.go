package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/samber/lo"

	"github.com/weft/weft/types"
)

// A Querier runs statements that have short results, or none.
type Querier interface {
	// Texts returns the rows, in which NULL is empty.
	Texts(ctx context.Context, query string, args ...any) ([][]string, error)
}

// First returns the first row of a query that must have one.
func First(ctx context.Context, q Querier, query string, args ...any) ([]string, error) {
	rows, err := q.Texts(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("the database knows nothing of it")
	}
	return rows[0], nil
}

// Names returns the first column of a query.
func Names(ctx context.Context, q Querier, query string, args ...any) ([]string, error) {
	rows, err := q.Texts(ctx, query, args...)
	return lo.Map(rows, func(row []string, _ int) string { return row[0] }), err
}

// A Pool is a [Reader] for a driver of database/sql whose markers are question marks.
type Pool struct{ *sql.DB }

// Marker is that of [Reader].
func (Pool) Marker(int) string { return "?" }

// Texts is that of [Querier].
func (p Pool) Texts(ctx context.Context, query string, args ...any) ([][]string, error) {
	return texts(p.QueryContext(ctx, query, args...))
}

func texts(rows *sql.Rows, err error) (all [][]string, _ error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells := make([]sql.NullString, len(names))
	targets := lo.ToAnySlice(lo.ToSlicePtr(cells))
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		all = append(all, lo.Map(cells, func(cell sql.NullString, _ int) string { return cell.String }))
	}
	return all, rows.Err()
}

// ColumnTypes describes a relation without reading it.
func (p Pool) ColumnTypes(ctx context.Context, r Relation) ([]*sql.ColumnType, error) {
	rows, err := p.QueryContext(ctx, "SELECT * FROM "+r.From()+" LIMIT 0", r.Args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	return columns, errors.Join(err, rows.Err())
}

// Read always prepares its query, since MySQL's text protocol rounds floats.
func (p Pool) Read(ctx context.Context, query string, args []any, columns []Column[any]) (Cursor[any], error) {
	statement, err := p.PrepareContext(ctx, query) //nolint:sqlclosecheck // the cursor closes it
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(ctx, args...) //nolint:rowserrcheck // Fill asks
	if err != nil {
		return nil, errors.Join(err, statement.Close())
	}
	c := &cursor{statement: statement, rows: rows}
	for i := range columns {
		c.cells = append(c.cells, &cell{c, i})
	}
	return c, nil
}

type cursor struct {
	statement *sql.Stmt
	rows      *sql.Rows
	cells     []any
	chunk     *Chunk[any]
	misfit    error
}

// A cell passes the driver's value to its column, uncopied.
type cell struct {
	*cursor
	column int
}

func (c *cell) Scan(value any) error {
	b := c.chunk.Builders[c.column]
	switch value := value.(type) {
	case nil:
		b.AddNull()
		return nil
	case []byte:
		c.chunk.Bytes += len(value)
	case string:
		c.chunk.Bytes += len(value)
	}
	if err := b.Add(value); err != nil {
		c.misfit = c.chunk.Blame(c.column, err)
	}
	return nil
}

func (c *cursor) Fill(chunk *Chunk[any]) error {
	c.chunk = chunk
	for ; !chunk.IsFull() && c.rows.Next(); chunk.Rows++ {
		if err := c.rows.Scan(c.cells...); err != nil {
			return err
		}
		if c.misfit != nil {
			return c.misfit
		}
	}
	return c.rows.Err()
}

func (c *cursor) Close() { _, _ = c.rows.Close(), c.statement.Close() } // they were only read

// A Conn is one connection of a pool, for a write.
type Conn struct{ *sql.Conn }

// Texts is that of [Querier].
func (c Conn) Texts(ctx context.Context, query string, args ...any) ([][]string, error) {
	return texts(c.QueryContext(ctx, query, args...))
}

// Discard ends the connection, and with it its transaction, locks and temporary tables.
func (c Conn) Discard() { _ = c.Raw(func(any) error { return driver.ErrBadConn }) }

// Exactly returns the decoder of a driver's values that are already T.
func Exactly[T any](t types.Type) Decoder[any] {
	return Decode(t, func(_ *Arena, value any) (T, error) {
		same, ok := value.(T)
		if !ok {
			return same, Misfit(value, t)
		}
		return same, nil
	})
}

// Parse returns the decoder of a driver's values that are text or bytes.
func Parse[T any](t types.Type, parse func(string) (T, error)) Decoder[any] {
	return Decode(t, func(a *Arena, value any) (T, error) {
		text, ok := Text(a, value)
		parsed, err := parse(text)
		if !ok || err != nil {
			return parsed, Misfit(value, t)
		}
		return parsed, nil
	})
}

// Verbatim returns the decoder of text or bytes that stay as they are.
func Verbatim(t types.Type) Decoder[any] {
	return Parse(t, func(text string) (string, error) { return text, nil })
}

// Text returns a driver's value if that is text or bytes.
func Text(a *Arena, value any) (text string, ok bool) {
	if data, ok := value.([]byte); ok {
		return a.String(data), true
	}
	text, ok = value.(string)
	return text, ok
}
