package frame

import (
	"context"
	"fmt"

	"github.com/samber/lo"

	"github.com/weft/weft/column"
	"github.com/weft/weft/internal/base/numtext"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/inmem"
	"github.com/weft/weft/types"
)

// A Table is a query's result, in memory. It is immutable.
type Table struct {
	rows     *inmem.Table
	printout *codec.Printout
}

// Frame returns a frame that reads the table, in the [TimeZone] of the query that made it.
func (t *Table) Frame() *DataFrame {
	df := fromTable(t.rows)
	df.env.config.TimeZone = t.printout.Zone
	return df
}

// NumRows returns the number of rows.
func (t *Table) NumRows() int { return t.rows.Len }

// Schema returns the names and types of the columns.
func (t *Table) Schema() types.Schema { return vec.DeclaredSchema(t.rows.Columns) }

// Column returns column i, without copying its values. It panics if there is no such column.
func (t *Table) Column(i int) *column.Column {
	parts := lo.Map(t.rows.Chunks, func(chunk vec.Chunk, _ int) *vec.Vector { return chunk.Cols[i] })
	return (*column.Column)(codec.Wrap(codec.Column{Field: t.rows.Columns[i], Parts: parts, Printout: t.printout}))
}

// String lays out the rows as Spark's show does, with no last newline. A table of over 100 rows
// is cut short, to its shape, its types and the rows at each end; %+v prints all of it.
//
// Control characters are escaped, so a value can't steer a terminal. A value whose
// String method fails is shown in its stored form.
func (t *Table) String() string {
	const mostRows, atEachEnd = 100, 10
	if t.rows.Len <= mostRows {
		return t.whole()
	}
	ends := [][]vec.Chunk{t.slice(0, atEachEnd), t.slice(t.rows.Len-atEachEnd, t.rows.Len)}
	return t.printout.Glance(t.Schema(), ends...) + fmt.Sprintf("\n%d rows, %s", t.rows.Len, t.width())
}

// Format implements [fmt.Formatter].
func (t *Table) Format(f fmt.State, verb rune) {
	text := lo.TernaryF(f.Flag('+'), t.whole, t.String)
	fmt.Fprintf(f, fmt.FormatString(f, verb), text)
}

func (t *Table) whole() string { return t.printout.Grid(t.rows.Columns, t.rows.Chunks) }

func (t *Table) width() string { return numtext.Plural(len(t.rows.Columns), "column") }

// slice returns rows from up to end.
func (t *Table) slice(from, end int) (chunks []vec.Chunk) {
	for _, c := range t.rows.Chunks {
		if first, last := max(from, 0), min(end, c.Len); first < last {
			chunks = append(chunks, vec.Chunk{Len: last - first, Cols: c.Slice(nil, first, last).Cols()})
		}
		from, end = from-c.Len, end-c.Len
	}
	return chunks
}

// Show prints the frame's types and its first 20 rows to standard output. It computes no more than those.
func (df *DataFrame) Show(ctx context.Context, opts ...Option) error {
	const shown = 20
	t, err := df.Limit(shown+1).Collect(ctx, opts...)
	if err != nil {
		return err
	}
	parts, rows := [][]vec.Chunk{t.slice(0, shown)}, numtext.Plural(t.rows.Len, "row")
	if t.rows.Len > shown {
		parts, rows = append(parts, nil), "the first "+numtext.Plural(shown, "row")
	}
	_, err = fmt.Printf("%s\n%s, %s\n", t.printout.Glance(t.Schema(), parts...), rows, t.width())
	return ours(err)
}
