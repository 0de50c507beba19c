package format

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/parallel"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A table is any number of files as one run sees them. Once described, it doesn't change.
type table struct {
	name       string
	format     *Format
	options    Options
	files      []*entry
	unread     []*entry // the rest of a listing that was pruned
	held       []*handle
	drift      string
	projection Projection // the columns of text to infer the types of
	keeper     *keeper

	warnings *warnings // that options.Warn adds to, or nil

	description
	contents contents
	origins  []origin // of each column
}

// An origin is where a table's column comes from: the paths, or else the contents.
type origin struct {
	ByFile *vec.Vector
	Field  int
}

// contents are the columns that the files themselves hold.
type contents interface {
	describe(ctx context.Context, workers int) (description, error)
	// open takes a request in terms of those columns. It need not have their Schema.
	open(ctx context.Context, file int, r *source.Request, bad *badRows) (source.Scanner, error)
}

func (t *table) String() string { return t.format.Name + " " + t.name }

func (t *table) Schema(context.Context) (types.Schema, error) { return t.schema, nil }

func (t *table) Selects() bool { return t.format.Selects }

func (t *table) Drift() string { return t.drift }

func (t *table) Close() error {
	for _, h := range t.held {
		_ = h.Close() // it was only read
	}
	t.held = nil
	t.keeper.close()
	return nil
}

// pathColumns returns the keys, with a value for each file and then for each that is unread.
func (t *table) pathColumns() ([]pathColumn, error) {
	return folderColumns(append(slices.Clip(t.files), t.unread...), t.options.Schema, t.options.Struct, t.options.Zone)
}

// describe finds the columns of the files that have been listed.
func (t *table) describe(ctx context.Context, workers int) error {
	fromPaths, err := t.pathColumns()
	if err != nil {
		return err
	}
	o := t.options
	o.Shared = new(atomic.Value)
	for _, c := range fromPaths {
		if i, found := NamesOf(o.Schema).Find(c.Name); found {
			o.Schema = slices.Delete(slices.Clone(o.Schema), i, i+1)
		}
	}
	if t.format.Sniff != nil {
		t.contents = &textFiles{format: t.format, name: t.name, files: t.files, options: &o, projection: t.projection, keeper: t.keeper}
	} else {
		t.contents = &typedFiles{format: t.format, files: t.files, options: &o}
	}
	own, err := t.contents.describe(ctx, workers)
	if err != nil {
		return err
	}
	schema, err := t.arrange(own.schema, fromPaths)
	if err != nil {
		return err
	}
	t.description = description{schema, own.rows}
	return nil
}

// arrange puts the paths' columns after the files' own, or where those or a given schema have them.
func (t *table) arrange(own types.Schema, fromPaths []pathColumn) (types.Schema, error) {
	schema := slices.Clone(own)
	if t.options.Schema != nil {
		schema = slices.Clone(t.options.Schema)
	}
	names := NamesOf(schema)
	t.origins = make([]origin, len(schema))
	for _, c := range fromPaths {
		if i, found := names.Find(c.Name); found {
			schema[i].Type, t.origins[i].ByFile = c.Type, c.values
		} else {
			schema, t.origins = append(schema, c.Field), append(t.origins, origin{ByFile: c.values})
		}
	}
	next := 0
	for i := range schema {
		schema[i].Nullable = schema[i].Nullable || t.origins[i].ByFile != nil || t.options.Schema != nil
		t.origins[i].Field = next
		if t.origins[i].ByFile == nil || t.options.Schema == nil {
			next++
		}
	}
	if name := t.options.FileColumn; name != "" {
		if _, taken := NamesOf(schema).Find(name); taken {
			return nil, fmt.Errorf("%s has a column %q already: give the column of file names another name", t.name, name)
		}
		c := fileColumn(t.files, name)
		schema, t.origins = append(schema, c.Field), append(t.origins, origin{ByFile: c.values})
	}
	return schema, nil
}

// describeEach calls describe for each file, with a share of the workers. The failure of
// a file in a key=value folder waits for its scan, since a query may well prune it.
func describeEach(ctx context.Context, f *Format, files []*entry, workers int, describe func(ctx context.Context, file, workers int) error) error {
	outer, inner := workers, 1
	if len(files) < 2*workers {
		outer, inner = 1, workers
	}
	if files[0].object != nil {
		return describeObjects(ctx, f, files, outer, func(ctx context.Context, i int) error {
			return fault.InFile(files[i].name, 0, describe(ctx, i, inner))
		})
	}
	err := parallel.ForEach(ctx, outer, len(files), func(ctx context.Context, i int) error {
		files[i].failure = fault.InFile(files[i].name, 0, describe(ctx, i, inner))
		if len(files[i].folders) > 0 && !errors.Is(files[i].failure, errReplaced) {
			return ctx.Err()
		}
		return files[i].failure
	})
	if err == nil && !slices.ContainsFunc(files, func(e *entry) bool { return e.failure == nil }) {
		return files[0].failure
	}
	return err
}
