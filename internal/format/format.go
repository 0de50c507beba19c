// Package format makes tables of files, and files of tables.
//
// A [Format], each in a folder of its own, deals with one opened file. This package
// does all that formats share: it finds, opens and closes files, joins many into one
// table, fits them to a given schema, and writes atomically and by partition.
package format

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/format/infer"
	"github.com/weft/weft/internal/format/remote"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A Format reads and writes one kind of file.
type Format struct {
	Name       string   // as plans show it: "csv"
	Extensions []string // with the dot; new files get the first
	// NewSource returns the table in one file, without reading it yet.
	NewSource func(f *File, o *Options) source.Statistics
	// Sniff takes its place in a format of text, whose types come from all the files
	// together. It finds out from the head of a file how that is written, and drops
	// what precedes the rows. It returns nil to see a longer head.
	Sniff func(head *Block, o *Options) (Syntax, error)
	// Workbook, unless nil, makes that text of a sheet in the file.
	Workbook *source.Workbook
	// Selects says that those sources follow a request's Conditions.
	Selects bool
	// ReadsRanges says that they read a File that is an Object. Otherwise that is copied first.
	ReadsRanges bool
	// NeedsNoClose says that their scanners have nothing to give back, so none need be kept until the end.
	NeedsNoClose bool
	// ExactNames keeps columns apart whose names differ only in case.
	ExactNames bool
	// NewSink starts one file. Its Commit writes what is left, and doesn't close w.
	NewSink func(w io.Writer, schema types.Schema, o *Options) (source.Sink, error)
}

// A File is the bytes of one input. Its source may read it, from any goroutine,
// during Schema and from Scan until the scanner's Close. Errors about the
// content should start with its name.
type File struct {
	Name string
	Size int64
	io.ReaderAt
	// Object, unless nil, is in a store, and takes the place of ReaderAt.
	Object *remote.Object
}

// MaxColumns is the most columns that a file of text may have.
const MaxColumns = 100_000

// Options are the settings of a read or a write. The zero value is the default. Those that
// are tagged stay behind when the rest go to a cluster.
type Options struct {
	// Input, if not nil, stands in for the operating system's files, as Writer does in a write.
	Input  func(path string) Input `ship:"-"`
	Writer io.Writer               `ship:"-"`
	// Schema, if not nil, gives the columns to read. A format may ignore it: columns
	// are matched by name and cast afterwards.
	Schema types.Schema
	// Struct is the Go struct that Schema was made from, if any.
	Struct *Struct
	// FileColumn, if not empty, names a column that holds each row's file.
	FileColumn string
	// Warn, if not nil, is told of what a user should know but is no failure.
	Warn func(message string) `ship:"-"`
	// Shared, if not nil, is where the sources of one table's files keep what they have in common.
	Shared *atomic.Value `ship:"-"`

	// These are for reading text.
	infer.Rules
	Encoding    encoding.Encoding // nil for UTF-8
	SkipBadRows bool
	MaxBadRows  int64              // when they are skipped; negative for any number
	Rejects     func(BadRow) error `ship:"-"` // may be nil
	BlockSize   int                // of the text in a partition, if not the usual

	// These are for CSV. What is 0 or nil is found unaided.
	Quoting
	Separator, Comment   byte
	Header, DecimalComma *bool
	SkipLines            *int
	EscapeFormulas       bool

	// Sheet names one in a workbook. In its text, QuotesAreText.
	Sheet         string
	QuotesAreText bool

	// Compression names the codec of a write, in lower case.
	Compression string
	PartitionBy []string
	Mode        Mode
	// Replacing, if not nil, names the partitions that a write replaces, by the Go values of some of their keys.
	Replacing []map[string]any `ship:"-"`
	// Memory sizes the buffers of a write. It may be nil.
	Memory *memory.Pool `ship:"-"`
	// Stopped returns the error of a write's context. The function that starts a write sets it.
	Stopped func() error `ship:"-"`
	// Printout turns the values of a write into text. It may be nil.
	Printout *codec.Printout `ship:"-"`
}

// Warnf passes a message to Warn, if there is one.
func (o *Options) Warnf(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(fmt.Sprintf(format, args...))
	}
}

// Holds reports whether a file's name has one of f's extensions, compressed or not.
func (f *Format) Holds(name string) bool {
	name, _ = cutCompression(name)
	return slices.Contains(f.Extensions, strings.ToLower(path.Ext(name)))
}

// IsTabbed reports whether a file's name says that tabs separate its fields.
func IsTabbed(name string) bool {
	name, _ = cutCompression(name)
	return slices.Contains([]string{".tsv", ".tab"}, strings.ToLower(path.Ext(name)))
}

// Names finds columns by name: in the same case if there is one, else in any.
type Names map[string]int

// NamesOf returns the names of a schema's columns.
func NamesOf(schema types.Schema) Names {
	names := make(Names, 2*len(schema))
	for i, f := range schema {
		names.Add(f.Name, i)
	}
	return names
}

const anyCase = "\x00" // starts the keys that are in lower case

// Add gives column i a name, unless an earlier one has it.
func (n Names) Add(name string, i int) {
	for _, key := range [...]string{name, anyCase + strings.ToLower(name)} {
		if _, taken := n[key]; !taken {
			n[key] = i
		}
	}
}

// Find returns the column that has a name.
func (n Names) Find(name string) (i int, found bool) {
	i, found = n[name]
	if !found {
		i, found = n[anyCase+strings.ToLower(name)]
	}
	return i, found
}
