// Package format makes tables of files, and files of tables.
//
// A [Format], each in a folder of its own, deals with one opened file. This package
// does all that formats share: it finds, opens and closes files, joins many into one
// table, fits them to a given schema, and writes atomically and by partition.
package format

import (
	"io"

	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/types"
)

// A Format reads and writes one kind of file.
type Format struct {
	Name       string   // as plans show it: "csv"
	Extensions []string // with the dot; new files get the first
	// NewSource returns the table in one file, without reading it yet.
	NewSource func(f *File, o *Options) plan.Source
	// NewSink starts one file. Its Commit writes what is left, and doesn't close w.
	NewSink func(w io.Writer, schema types.Schema, o *Options) (plan.Sink, error)
}

// A File is the bytes of one input. Its source may read it, from any goroutine,
// during Describe and from Open until the scanner's Close. Errors about the
// content should start with its name.
type File struct {
	Name string
	Size int64
	io.ReaderAt
}

// Options are the settings of a read or a write. The zero value is the default.
type Options struct {
	// Schema, if not nil, gives the columns to read. A format may ignore it: columns
	// are matched by name and cast afterwards.
	Schema types.Schema
	// Compression names the codec of a write, in lower case.
	Compression string
	// Warn, if not nil, is told of what a user should know but is no failure.
	Warn func(message string)
}
