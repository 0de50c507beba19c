// Package csv reads and writes text whose fields are separated by commas, semicolons,
// tabs or the like.
//
// A batch is read in two steps. An index of its delimiters comes from bit masks of the
// text; then each column that a query uses is converted in a loop of its own.
package csv

import (
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/infer"
)

// Format is CSV and TSV.
var Format = &format.Format{Name: "csv", Extensions: []string{".csv", ".tsv"}, Sniff: sniff, NewSink: newSink}

// A syntax is how one file is written.
type syntax struct {
	dialect
	options  *format.Options
	readings infer.Readings
	titles   []string // as the header has them; nil if there is none
	names    []string
	byName   format.Names
	named    int // the columns after so many have no name, and count only if they have values

	habits
}

// habits are what a file's first rows show of the way it was written.
type habits struct {
	header string // as it is written, if a row like it would be out of place
	typed  []bool // for each column, whether it holds numbers, dates or booleans
	// allQuoted says that every field is in quotes, so "" is all that a missing number can be.
	allQuoted bool
	// quotesText says that a column whose values all have needless quotes is text.
	quotesText bool
	quotes     bool // some field needs its quotes, so they are no accident
	marked     bool // see [sample.isMarked]
	padded     bool // the spaces around fields are layout
	commented  bool // it starts with a line like "# text"
	gapped     bool // there are empty rows among the others
	// sheet says that a spreadsheet may have saved it: it has a title, or CR in its line ends.
	sheet bool
}

// Titles implements [format.Headed].
func (s *syntax) Titles() []string { return s.titles }
