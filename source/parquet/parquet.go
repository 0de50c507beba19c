// Package parquet lends weft's Parquet reader and writer to a source or a sink of your own, such
// as that of a table format.
//
//	file, err := parquet.Open(ctx, "part-7.parquet", r, size, parquet.ReadOptions{Schema: schema, IDs: ids})
//	scanner, err := file.Scan(ctx, request)
//
// A [File] that is given the table's schema takes the table's requests as they are, and its splits
// can be the table's. To read or write ordinary files, use package frame.
package parquet

import (
	"context"
	"io"
	"maps"
	"strings"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/parquet"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A FieldID is the number by which a table knows a column or a nested field, whatever its name.
type FieldID struct {
	ID int32 // 0 for none
	// Names, unless nil, are those that the field goes by in files, where either side has no ID.
	// Its name in the table then matches nothing.
	Names []string
	// Required makes a [Converter] refuse NULL.
	Required bool
	// Children are those of a struct's fields, an array's element, or a map's key and value.
	// They may be left out.
	Children []FieldID
}

// ReadOptions say how a file fits its table. The zero value reads it as it is.
type ReadOptions struct {
	// Schema, unless nil, is the table's. The file's columns are converted to it where that loses
	// nothing, and those that it lacks are NULL.
	Schema types.Schema
	// IDs are those of Schema's columns. A field that has one on both sides is matched by it,
	// and any other by name.
	IDs []FieldID
	// Constants are values for columns of Schema that the file lacks, such as a partition's keys.
	Constants map[string]source.Value
	// Position, unless empty, names a bigint column that numbers the file's rows from 0. It is
	// one of Schema's, or else the last.
	Position string
	// Deleted lists the positions of rows to leave out, in rising order. The file keeps it.
	Deleted []int64
}

// A File is a Parquet file as a [source.Source]. Any number of queries may use it at once.
type File struct {
	table  format.Fitted
	member *parquet.Member
}

// Open reads the footer of a file of so many bytes. Its scans read r from any goroutine. The
// name is for plans and errors.
func Open(ctx context.Context, name string, r io.ReaderAt, size int64, o ReadOptions) (*File, error) {
	return open(ctx, &format.File{Name: name, Size: size, ReaderAt: r}, o)
}

func open(ctx context.Context, input *format.File, o ReadOptions) (*File, error) {
	membership := parquet.Membership{IDs: toInternal(o.IDs), Position: o.Position, Deleted: o.Deleted}
	member, err := parquet.OpenMember(ctx, input, o.Schema, membership)
	if err != nil {
		return nil, err
	}
	table, err := format.Fit(ctx, parquet.Format, input.Name, member.Statistics, o.Schema, o.Constants)
	if err != nil {
		return nil, err
	}
	return &File{table, member}, nil
}

func (f *File) String() string { return f.table.String() }

// Schema returns the one that was given, or else the file's own. Every column is nullable.
func (f *File) Schema(ctx context.Context) (types.Schema, error) { return f.table.Schema(ctx) }

// Scan follows all of a request's advice, but applies no filter exactly. Its splits are [source.Bounded].
func (f *File) Scan(ctx context.Context, r *source.Request) (source.Scanner, error) {
	return f.table.Scan(ctx, r)
}

// Selects implements [source.Selector].
func (f *File) Selects() bool { return f.table.Selects() }

// Rows counts exactly those that are not deleted.
func (f *File) Rows() source.Count { return f.table.Rows() }

// Distinct implements [source.Statistics].
func (f *File) Distinct(column int) source.Count { return f.table.Distinct(column) }

// Summarize implements [source.Summarizer], for a file that was given no schema.
func (f *File) Summarize(columns []int) (source.Count, []source.Summary) {
	return f.table.Summarize(columns)
}

// IDs returns those of the file's own columns, which are its schema's unless it was given one.
func (f *File) IDs() []FieldID { return fromInternal(f.member.IDs) }

// Metadata returns the keys and values in the file's footer.
func (f *File) Metadata() map[string]string { return maps.Clone(f.member.Metadata) }

// WriteOptions are those of a new file. The zero value is the default.
type WriteOptions struct {
	// Compression is snappy, zstd, gzip, lz4, brotli or none.
	Compression string
	// IDs, unless nil, are those of the schema's columns.
	IDs []FieldID
	// Metadata goes into the footer.
	Metadata map[string]string
}

// A Sink writes one file.
type Sink struct {
	source.Sink
	member *parquet.MemberSink
}

// NewSink starts a file. Its Commit writes the footer, and doesn't close w. After an Abort, what
// has been written is the caller's to remove. Its buffers keep to the memory limit of the query whose context it is given.
func NewSink(ctx context.Context, w io.Writer, schema types.Schema, o WriteOptions) (*Sink, error) {
	own := &format.Options{Compression: strings.ToLower(o.Compression), Memory: memory.FromContext(ctx), Stopped: ctx.Err}
	member, err := parquet.NewMemberSink(w, schema, own, toInternal(o.IDs), o.Metadata)
	if err != nil {
		return nil, err
	}
	return &Sink{member, member}, nil
}

// FieldStatistics describe the values of one field of a file.
type FieldStatistics struct {
	ID    int32
	Bytes int64 // in the file
	Nulls int64 // which count the rows in which a struct around it is NULL
	// Bounds are absent for a field that holds NaN. Those of a long string are cut short.
	Bounds source.Bounds
}

// Statistics describes a committed file: its rows, and the fields that have an ID and one
// plain value to a row. Those within arrays and maps are left out.
func (s *Sink) Statistics() (rows int64, fields []FieldStatistics) {
	rows, own := s.member.Statistics()
	for _, f := range own {
		fields = append(fields, FieldStatistics(f))
	}
	return rows, fields
}

func toInternal(ids []FieldID) (out []parquet.FieldID) {
	for _, id := range ids {
		out = append(out, parquet.FieldID{ID: id.ID, Names: id.Names, Children: toInternal(id.Children)})
	}
	return out
}

func fromInternal(ids []parquet.FieldID) (out []FieldID) {
	for _, id := range ids {
		out = append(out, FieldID{ID: id.ID, Children: fromInternal(id.Children)})
	}
	return out
}
