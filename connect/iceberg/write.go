package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/lake"
	"github.com/weft/weft/expr"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// ErrConflict means that another writer has changed what a write was based on. Nothing was
// committed, so the write may be run again.
var ErrConflict = errors.New("another writer has changed the table meanwhile")

// Create makes a table of a query's rows, in a folder or a REST catalog. If there is one already,
// it fails with [fs.ErrExist].
func Create(path string, opts ...Option) source.Destination {
	return write{path: path, isNew: true}.with(opts)
}

// Append adds a query's rows to a table, and creates that if there is none. Columns are matched by name.
// One that the query lacks gets its default or NULL, and one that the table lacks is an error.
func Append(path string, opts ...Option) source.Destination { return write{path: path}.with(opts) }

// Overwrite is [Append], and in the same commit deletes the earlier rows for which a condition is
// true: all of them for expr.Lit(true). It must be true of the new rows too, so that running the write
// again changes nothing. If another writer adds or changes such rows meanwhile, it fails with [ErrConflict].
//
// The condition is evaluated in the query's time zone, but without the functions and views of its session.
func Overwrite(path string, where expr.Expr, opts ...Option) source.Destination {
	return write{path: path, where: &where}.with(opts)
}

// An Option changes a write.
type Option struct{ apply func(*write) }

// PartitionBy gives a new table its partitions. Each is a column, or year(c), month(c), day(c), hour(c),
// bucket(n, c) or truncate(n, c) of one. A table that exists must have just those.
func PartitionBy(fields ...string) Option {
	fields = slices.Clone(fields)
	return Option{func(w *write) { w.partitions = fields }}
}

// Properties gives a new table some, such as format-version, which is otherwise 2, or 3 if it has a variant.
// A table that exists keeps its own.
func Properties(properties map[string]string) Option {
	properties = maps.Clone(properties)
	return Option{func(w *write) { w.properties = properties }}
}

// Compression sets the codec of the new files: zstd, snappy, gzip, lz4, brotli or none. The
// default is the table's, or else zstd.
func Compression(name string) Option { return Option{func(w *write) { w.compression = name }} }

// A write is what a caller asked for.
type write struct {
	path        string
	isNew       bool
	where       *expr.Expr // nil for an append
	partitions  []string
	properties  map[string]string
	compression string
}

func (w write) with(opts []Option) source.Destination {
	for _, o := range opts {
		if o.apply != nil {
			o.apply(&w)
		}
	}
	return func(ctx context.Context, schema types.Schema) (source.Sink, error) {
		if w.path == "" {
			return nil, errors.New("the path to write to is empty")
		}
		c, err := openCatalog(ctx, w.path)
		if err != nil {
			return nil, w.failure(err)
		}
		s := &sink{write: w, ctx: ctx, catalog: c}
		if err := s.start(schema); err != nil {
			c.close()
			return nil, w.failure(err)
		}
		return s, nil
	}
}

func (w write) failure(err error) error { return fmt.Errorf("can't write %s: %w", nameOf(w.path), err) }

var errExists = fmt.Errorf("%w; append to the table, or overwrite it", fs.ErrExist)

// A sink writes files that no snapshot has, and then commits one that does.
type sink struct {
	source.Sink // of the files
	write
	ctx     context.Context
	catalog catalog
	base    *view // the table as the write found it
	output  *output
	files   *dataFiles
	// isInDoubt keeps the files after a failure, since the table may have them.
	isInDoubt bool
}

func (s *sink) start(query types.Schema) error {
	found, err := s.open(query)
	if err != nil {
		return err
	}
	s.base, err = found.view(s.ctx, source.Version{})
	if err != nil {
		return err
	}
	s.output, err = newOutput(found)
	if err != nil {
		return err
	}
	s.files, err = newDataFiles(s.ctx, s.base, s.output, s.compression)
	if err != nil {
		return err
	}
	s.Sink, err = s.files.sink(s.ctx, query)
	if err != nil || s.where == nil {
		return err
	}
	_, err = s.matches(s.base, lake.Listing{}) // so that a faulty condition fails before the query has run
	return err
}

// open returns the table, or stages it.
func (s *sink) open(query types.Schema) (*state, error) {
	found, err := s.catalog.load(s.ctx)
	if errors.Is(err, errNoTable) {
		staged, stagingErr := s.stage(query)
		if !errors.Is(stagingErr, errBehind) {
			return staged, stagingErr
		}
		found, err = s.catalog.load(s.ctx)
	}
	switch {
	case err != nil:
		return nil, err
	case s.isNew:
		return nil, errExists
	case found.readOnly != nil:
		return nil, found.readOnly
	}
	return found, s.checkPartitions(found)
}

func (s *sink) stage(query types.Schema) (*state, error) {
	schema, err := newSchema(query)
	if err != nil {
		return nil, err
	}
	spec, err := parseSpec(schema, s.partitions)
	if err != nil {
		return nil, err
	}
	properties, err := withVersionFor(schema, s.properties)
	if err != nil {
		return nil, err
	}
	return s.catalog.stage(s.ctx, schema, &spec, properties)
}

// withVersionFor returns a new table's properties, with the format version that its columns need.
func withVersionFor(schema *ice.Schema, properties map[string]string) (map[string]string, error) {
	fields, err := ice.IndexByID(schema)
	_, hasVariant := lo.FindKeyBy(fields, func(_ int, f ice.NestedField) bool { return f.Type.Equals(ice.VariantType{}) })
	switch given := properties[table.PropertyFormatVersion]; {
	case err != nil || !hasVariant:
		return properties, err
	case given == "1", given == "2":
		return nil, fmt.Errorf("a variant needs format-version 3, and not %s: leave that property out, or write to_json of the variant", given)
	}
	return lo.Assign(map[string]string{table.PropertyFormatVersion: "3"}, properties), nil
}

func (s *sink) checkPartitions(found *state) error {
	if len(s.partitions) == 0 {
		return nil
	}
	schema := found.CurrentSchema()
	asked, err := parseSpec(schema, s.partitions)
	if err != nil {
		return err
	}
	spell := func(spec ice.PartitionSpec) (fields []string) {
		for _, f := range spec.Fields() {
			if _, isVoid := f.Transform.(ice.VoidTransform); !isVoid {
				name, _ := schema.FindColumnName(f.SourceID())
				fields = append(fields, fmt.Sprintf("%v(%s)", f.Transform, name))
			}
		}
		return fields
	}
	if own := spell(found.PartitionSpec()); !slices.Equal(own, spell(asked)) {
		return fmt.Errorf("it is partitioned by %v, and not by %v", own, spell(asked))
	}
	return nil
}

func (s *sink) Commit() error {
	if err := s.commit(); err != nil {
		return s.failure(err)
	}
	s.catalog.close()
	return nil
}

func (s *sink) Abort() {
	s.Sink.Abort()
	if !s.isInDoubt {
		s.output.removeFrom(0)
	}
	s.catalog.close()
}
