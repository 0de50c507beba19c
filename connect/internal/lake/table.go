// Package lake is what the readers of Delta and Iceberg share. Each turns its log into a list of
// Parquet files, with what it knows of them, and a [Table] reads those.
package lake

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// Requests is how many files of a log or a table are fetched at once.
const Requests = 16

// A Layout says how a table's columns are found in its files.
type Layout struct {
	Name   string // for plans and errors
	Fields []Field
	// NeedsIDs refuses a file whose columns have none.
	NeedsIDs bool
}

// A Listing is the files that a scan has to read.
type Listing struct {
	Files      []*File
	Equalities []Equality
}

// A Blob is a whole file.
type Blob struct {
	Location string
	Size     int64
}

// A File is a Parquet file of a table's rows.
type File struct {
	Blob
	Rows int64 // with those that are deleted, or -1 if the log doesn't say
	// Constants are Go values, for [ValueOf], of the columns that it lacks, by their names.
	Constants map[string]any
	// Bounds, unless nil, are what the log says of a column. They stay behind when the file goes to a worker.
	Bounds func(column int) source.Bounds

	Vector *Vector
	// PositionDeletes are files that list deleted rows of this file, which they know by its Key.
	PositionDeletes []Blob
	Key             string
	// Equalities are places in the listing's. Their files of a later Sequence apply.
	Equalities []int
	Sequence   int64
}

// A Table is one version of a table.
type Table struct {
	layout  Layout
	schema  types.Schema
	rows    source.Count
	storage *Storage
	list    func(context.Context, *source.Request) (Listing, error)
}

// NewTable returns the table in the files that list gives, which may leave out those that don't matter to a request.
func NewTable(s *Storage, l Layout, rows source.Count, list func(context.Context, *source.Request) (Listing, error)) (*Table, error) {
	schema, err := SchemaOf(l.Fields)
	if err != nil {
		return nil, err
	}
	return &Table{l, schema, rows, s, list}, nil
}

// TableOf is [NewTable] for files that are known already.
func TableOf(s *Storage, l Layout, listing Listing) (*Table, error) {
	rows := source.Exactly(0)
	for _, f := range listing.Files {
		rows = rows.Add(f.liveRows())
	}
	return NewTable(s, l, rows, func(context.Context, *source.Request) (Listing, error) { return listing, nil })
}

func (f *File) liveRows() source.Count {
	const usualRowBytes = 50
	rows := source.Exactly(f.Rows)
	if f.Vector != nil {
		rows.N -= f.Vector.Rows
	}
	switch {
	case f.Rows < 0 || rows.N < 0:
		return source.About(max(f.Size, 0) / usualRowBytes)
	case len(f.PositionDeletes)+len(f.Equalities) > 0:
		rows.Certainty = source.AtMost
	}
	return rows
}

func (t *Table) String() string { return t.layout.Name }

// Schema implements [source.Source].
func (t *Table) Schema(context.Context) (types.Schema, error) { return t.schema, nil }

// Rows implements [source.Statistics].
func (t *Table) Rows() source.Count { return t.rows }

// Distinct implements [source.Statistics]. Logs don't count them.
func (*Table) Distinct(int) source.Count { return source.Count{} }

// Summarize implements [source.Summarizer] for the rows alone. A log's bounds need not be values of their columns.
func (t *Table) Summarize(columns []int) (source.Count, []source.Summary) {
	return t.rows, make([]source.Summary, len(columns))
}

// Selects implements [source.Selector].
func (*Table) Selects() bool { return true }

// Scan implements [source.Source].
func (t *Table) Scan(ctx context.Context, r *source.Request) (source.Scanner, error) {
	listing, err := t.list(ctx, r)
	if err != nil {
		return nil, fmt.Errorf("%v: %w", t, err)
	}
	return newScanner(ctx, t, listing, r), nil
}

func (f *File) isSkipped(r *source.Request) bool {
	return r.Skip != nil && f.Bounds != nil && r.Skip(BoundsFunc(f.Bounds))
}

// A shard needs neither the log nor a catalog, so it holds no credentials.
type shard struct {
	Layout  Layout
	Listing Listing
}

const shardScheme = "weft-lake"

func init() { source.Register(shardScheme, source.Driver{Restore: restore}) }

// Shards implements [source.Portable]. They have whole files, and about as many bytes each.
func (t *Table) Shards(ctx context.Context, r *source.Request, n int) (_ string, shards [][]byte, err error) {
	listing, err := t.list(ctx, r)
	if err != nil {
		return "", nil, fmt.Errorf("%v: %w", t, err)
	}
	files := slices.DeleteFunc(slices.Clone(listing.Files), func(f *File) bool { return f.isSkipped(r) })
	total, done := float64(lo.SumBy(files, func(f *File) int64 { return f.Size })), 0.0
	first := 0
	for i, f := range files {
		done += float64(f.Size)
		isDue := len(shards)+1 < n && done*float64(n) >= total*float64(len(shards)+1)
		if !isDue && i+1 < len(files) {
			continue
		}
		var data bytes.Buffer
		if err := gob.NewEncoder(&data).Encode(shard{t.layout, Listing{files[first : i+1], listing.Equalities}}); err != nil {
			return "", nil, err
		}
		shards, first = append(shards, data.Bytes()), i+1
	}
	return shardScheme, shards, nil
}

func restore(data []byte) (source.Source, error) {
	var s shard
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&s); err != nil {
		return nil, fmt.Errorf("a shard of a table is damaged: %w", err)
	}
	return TableOf(new(Storage), s.Layout, s.Listing)
}
