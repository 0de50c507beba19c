package format

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// typedFiles are the contents of files that each state their own schema.
type typedFiles struct {
	format  *Format
	files   []*entry
	options *Options
	schema  types.Schema

	described    []typedFile  // less those that failed; none if they wait for the scan
	columnsMatch atomic.Bool  // see checkColumns
	footerBytes  atomic.Int64 // of the files that have been loaded
}

// A typedFile is one of them, whose schema has been read.
type typedFile struct {
	source.Statistics
	schema types.Schema
}

func (t *typedFiles) load(ctx context.Context, file int) (f typedFile, err error) {
	f.Statistics, err = t.files[file].source(ctx, t.format, t.options)
	if err == nil {
		f.schema, err = f.Schema(ctx)
	}
	return f, err
}

func (t *typedFiles) describe(ctx context.Context, workers int) (description, error) {
	t.schema = t.options.Schema
	if t.schema != nil && len(t.files) > 1 {
		return description{schema: t.schema}, nil
	}
	found := make([]typedFile, len(t.files))
	err := describeEach(ctx, t.format, t.files, workers, func(ctx context.Context, i, _ int) (err error) {
		found[i], err = t.load(ctx, i)
		t.keepOrShed(ctx, i, found[i])
		return err
	})
	if err != nil {
		return description{}, err
	}
	rows := source.Exactly(0)
	for i, f := range found {
		if t.files[i].failure != nil {
			rows.Certainty = source.Estimated
			continue
		}
		rows, t.described = rows.Add(f.Rows()), append(t.described, f)
	}
	switch {
	case t.schema != nil:
	case len(found) == 1:
		t.schema = found[0].schema
	case len(t.described) > 0 && t.allAgree():
		t.schema = lo.Map(t.described[0].schema, func(f types.Field, _ int) types.Field {
			return types.Field{Name: f.Name, Type: f.Type, Nullable: true}
		})
	default:
		err = t.unite(ctx, found)
	}
	return description{t.schema, rows}, err
}

func (t *typedFiles) allAgree() bool {
	return lo.EveryBy(t.described, func(f typedFile) bool { return slices.Equal(f.schema, t.described[0].schema) })
}

func (t *typedFiles) open(ctx context.Context, file int, r *source.Request, _ *badRows) (source.Scanner, error) {
	f, err := t.load(ctx, file)
	if err != nil {
		return nil, err
	}
	if t.described == nil {
		defer t.keepOrShed(ctx, file, f)
	}
	if len(t.files) == 1 && t.options.Schema == nil {
		return f.scan(ctx, *r)
	}
	if err := t.checkColumns(ctx, file, f.schema); err != nil {
		return nil, err
	}
	s := &fittedScanner{file: t.files[file].name, schema: t.schema}
	s.places, err = t.placesIn(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.file, err)
	}
	own := restate(r, func(column int) counterpart {
		place := s.places[column]
		return counterpart{column: place, isSame: place >= 0 && f.schema[place].Type == t.schema[column].Type}
	})
	next := 0
	for _, column := range r.Columns {
		c, place := fittedColumn{Field: t.schema[column], place: -1}, s.places[column]
		if place >= 0 {
			c.place = next
			c.convert = t.options.Struct.conversion(f.schema[place].Type, c.Field) // which needs all its fields
			next++
		}
		if place >= 0 && f.schema[place].Type != c.Type && c.convert == nil {
			from := f.schema[place].Type
			c.convert = newConversion(from, c.Type, t.options.Schema != nil, t.options.Zone)
			for _, path := range r.Fields[column] {
				own.Fields[place] = append(own.Fields[place], matchPath(path, from, c.Type))
			}
		}
		s.columns = append(s.columns, c)
	}
	s.Scanner, err = f.scan(ctx, *own)
	return s, err
}

// placesIn returns the place in a file of each of the table's columns, or -1.
func (t *typedFiles) placesIn(f typedFile) ([]int, error) {
	if slices.EqualFunc(t.schema, f.schema, func(x, y types.Field) bool { return x.Name == y.Name }) {
		return lo.Range(len(t.schema)), nil
	}
	return Match(t.schema, t.options.Struct.Rename(columnNames(f.schema)))
}

// scan completes a request with its schema.
func (f typedFile) scan(ctx context.Context, r source.Request) (source.Scanner, error) {
	r.Schema = source.Project(f.schema, r.Columns...).Schema
	return f.Scan(ctx, &r)
}

// A fittedScanner gives one file's rows the table's columns and types.
type fittedScanner struct {
	source.Scanner
	file    string
	schema  types.Schema // of the table
	places  []int        // of its columns in the file
	columns []fittedColumn
}

type fittedColumn struct {
	types.Field
	place   int        // among the file's columns that are read, or -1
	convert conversion // nil if the types agree
}

func (s *fittedScanner) Next(ctx context.Context) (source.Split, error) {
	part, err := s.Scanner.Next(ctx)
	if part == nil || err != nil {
		return nil, err
	}
	return forwardPrefetch(fittedSplit{part, s}, part), nil
}

type fittedSplit struct {
	source.Split
	scanner *fittedScanner
}

func (p fittedSplit) Read(ctx context.Context, out *source.Output) error {
	a, emit := native.Unpack(out)
	return native.Read(ctx, p.Split, a, nil, func(b *vec.Batch) (err error) {
		places, made := vec.Scratch[int](a, len(p.scanner.columns)), a.Vectors(len(p.scanner.columns))
		for i, c := range p.scanner.columns {
			places[i] = c.place
			switch {
			case c.place < 0:
				made[i] = vec.AllNull(a, c.Type, b.Len)
			case c.convert != nil:
				made[i], err = c.convert(a, b.Col(c.place))
			}
			if err != nil {
				return fmt.Errorf("%s: column %q: %w", p.scanner.file, c.Name, err)
			}
		}
		return emit(b.Assemble(places, made))
	})
}

func (p fittedSplit) Bounds(column int) source.Bounds {
	place, want := p.scanner.places[column], p.scanner.schema[column].Type
	if place < 0 {
		return source.Bounds{NoValues: true}
	}
	b := native.BoundsOf(p.Split, place)
	if vec.HasNanos(want) { // the file's own may be in microseconds
		b.Min, b.Max = inUnitOf(want, b.Min), inUnitOf(want, b.Max)
	}
	if !b.Min.IsZero() && b.Min.Type() != want || !b.Max.IsZero() && b.Max.Type() != want {
		b.Min, b.Max = source.Value{}, source.Value{}
	}
	return b
}
