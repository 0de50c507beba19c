package source

import (
	"context"
	"io"
	"time"

	"github.com/weft/weft/types"
)

// A Workbook is a format of files that hold sheets of cells. weft finds, opens and commits those as
// it does any file, and finds the table in a sheet by the rules of CSV.
type Workbook struct {
	// Read returns the sheet of a name, or the usual one if that is empty. Its errors need not name the file.
	Read func(ctx context.Context, file *io.SectionReader, name string) (*Sheet, error)
	// NewSink, unless nil, starts a file with one sheet. It doesn't close w.
	NewSink func(w io.Writer, schema types.Schema, sheet NewSheet) (Sink, error)
	// MaxRows, unless 0, is the most that a sheet holds below its header.
	MaxRows int
	// Check, unless nil, returns the first row of a batch that a sheet can't hold, and why. Workers may call it at once.
	// Rows wait in a temporary file until all have passed both tests, so a refusal needs none encoded.
	Check func(schema types.Schema, b Batch) (row int, err error)
}

// A NewSheet describes one that is to be written.
type NewSheet struct {
	Name string // may be empty
	// Local gives an instant as the clocks of the query's time zone show it, since a cell has no zone.
	// It reports false if that would be read as another instant, as when clocks go back.
	Local func(time.Time) (time.Time, bool)
}

// A Sheet is the cells of one, as text.
type Sheet struct {
	// CSV has a line for each row, in UTF-8 and as RFC 4180 says. Quotes say that a cell is text, so a
	// column that has them throughout is never numbers or booleans.
	CSV io.Reader
	// IsTable says that the first row is the header, and all the others are data.
	IsTable bool
	// Warnings are what the user should know, in words that follow the file's name.
	Warnings []string
}
