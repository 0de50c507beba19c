package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/lake"
	"github.com/weft/weft/parallel"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A view is one snapshot, with the columns that it is read as.
type view struct {
	*state
	snapshot  *table.Snapshot // nil before the first
	manifests []ice.ManifestFile
	specs     map[int32]*ice.PartitionSpec
	columns   []column
	entries   sync.Map // a manifest's path → its live entries, for a run that scans the table again
}

// A column is one of a table's, as Iceberg, its files and weft each see it.
type column struct {
	ice.NestedField
	field   lake.Field
	typ     types.Type
	initial any // its value in the files from before it was added
}

func (s *state) snapshotID() *int64 {
	if current := s.CurrentSnapshot(); current != nil {
		return &current.SnapshotID
	}
	return nil
}

func (s *state) view(ctx context.Context, at source.Version) (*view, error) {
	if s.Properties()["encryption.key-id"] != "" {
		return nil, errEncrypted
	}
	snapshot, isPast, err := s.pick(at)
	if err != nil {
		return nil, err
	}
	v := &view{state: s, snapshot: snapshot, specs: map[int32]*ice.PartitionSpec{}}
	for _, spec := range s.PartitionSpecs() {
		v.specs[int32(spec.ID())] = &spec
	}
	schema := s.CurrentSchema()
	for _, past := range s.Schemas() {
		if isPast && snapshot.SchemaID != nil && past.ID == *snapshot.SchemaID {
			schema = past
		}
	}
	mapping := s.NameMapping()
	v.columns, err = lo.MapErr(schema.Fields(), func(f ice.NestedField, _ int) (column, error) { return columnOf(f, mapping) })
	if err != nil {
		return nil, err
	}
	return v, v.readManifestList(ctx)
}

var errEncrypted = errors.New("it uses encryption, which weft lacks")

func columnOf(f ice.NestedField, mapping ice.NameMapping) (column, error) {
	field, err := fieldOf(f, mapping)
	if err != nil {
		return column{}, err
	}
	schema, err := lake.SchemaOf([]lake.Field{field})
	if err != nil {
		return column{}, err
	}
	initial, err := parseDefault(schema[0], f.InitialDefault)
	return column{f, field, schema[0].Type, initial}, err
}

func (v *view) readManifestList(ctx context.Context) error {
	if v.snapshot == nil {
		return nil
	}
	if v.snapshot.ManifestList == "" {
		return errors.New("its snapshot has no manifest list, and weft lacks the embedded manifests of early tables")
	}
	location, err := v.locate(v.snapshot.ManifestList)
	if err != nil {
		return err
	}
	data, err := v.storage.ReadFile(ctx, location)
	if err != nil {
		return err
	}
	all, err := ice.ReadManifestList(bytes.NewReader(data))
	if err != nil {
		return lake.Named(location, err)
	}
	for _, m := range all {
		switch {
		case len(m.KeyMetadata()) > 0:
			return errEncrypted
		case v.specs[m.PartitionSpecID()] == nil:
			return lake.Named(location, fmt.Errorf("the table has no partition spec %d", m.PartitionSpecID()))
		case m.HasAddedFiles() || m.HasExistingFiles():
			v.manifests = append(v.manifests, m)
		}
	}
	return nil
}

func (v *view) layout(name string) lake.Layout {
	l := lake.Layout{Name: name, NeedsIDs: v.NameMapping() == nil}
	if v.snapshot != nil {
		l.Name = fmt.Sprintf("%s, snapshot %d", name, v.snapshot.SnapshotID)
	}
	for _, c := range v.columns {
		l.Fields = append(l.Fields, c.field)
	}
	return l
}

// columnWithID returns -1 for a field that is nested, or has been dropped.
func (v *view) columnWithID(id int) int {
	return slices.IndexFunc(v.columns, func(c column) bool { return c.ID == id })
}

// rows counts from the list of manifests alone.
func (v *view) rows() source.Count {
	rows := source.Exactly(0)
	for _, m := range v.manifests {
		switch n := m.AddedRows() + m.ExistingRows(); {
		case m.ManifestContent() == ice.ManifestContentDeletes:
			rows.Certainty = min(rows.Certainty, source.AtMost)
		case m.AddedRows() < 0 || m.ExistingRows() < 0 || n <= 0: // the first format version need not count them
			return source.Count{}
		default:
			rows = rows.Add(source.Exactly(n))
		}
	}
	return rows
}

// readManifests returns the live entries of each.
func (v *view) readManifests(ctx context.Context, manifests []ice.ManifestFile) ([][]ice.ManifestEntry, error) {
	return parallel.Map(ctx, lake.Requests, len(manifests), func(ctx context.Context, i int) ([]ice.ManifestEntry, error) {
		return v.readManifest(ctx, manifests[i])
	})
}

func (v *view) readManifest(ctx context.Context, m ice.ManifestFile) ([]ice.ManifestEntry, error) {
	if known, ok := v.entries.Load(m.FilePath()); ok {
		return known.([]ice.ManifestEntry), nil
	}
	location, err := v.locate(m.FilePath())
	if err != nil {
		return nil, err
	}
	data, err := v.storage.ReadRange(ctx, location, 0, m.Length())
	if err != nil {
		return nil, err
	}
	entries, err := ice.ReadManifest(m, bytes.NewReader(data), true)
	switch {
	case err != nil:
		return nil, lake.Named(location, err)
	case len(entries) < int(m.AddedDataFiles()+m.ExistingDataFiles()):
		return nil, lake.Named(location, errors.New("it has fewer files than the list of manifests says"))
	}
	v.entries.Store(m.FilePath(), entries)
	return entries, nil
}

// list returns the files that may matter to a request.
func (v *view) list(ctx context.Context, r *source.Request) (lake.Listing, error) {
	manifests := slices.DeleteFunc(slices.Clone(v.manifests), func(m ice.ManifestFile) bool {
		return m.ManifestContent() == ice.ManifestContentData && r.Skip != nil && r.Skip(v.manifestBounds(m))
	})
	slices.Reverse(manifests) // the oldest rows first
	read, err := v.readManifests(ctx, manifests)
	if err != nil {
		return lake.Listing{}, err
	}
	entries := slices.Concat(read...)
	deletes, err := v.indexDeletes(entries)
	if err != nil {
		return lake.Listing{}, err
	}
	buckets, columns := v.wantedBuckets(r.Filters), slices.Concat(v.columns, deletes.dropped)
	listing := lake.Listing{Equalities: deletes.equalities}
	for _, e := range entries {
		d := e.DataFile()
		if d.ContentType() != ice.EntryContentData || buckets.ruleOut(d) {
			continue
		}
		f, err := v.file(d, columns)
		if err != nil {
			return lake.Listing{}, err
		}
		deletes.attach(f, e)
		listing.Files = append(listing.Files, f)
	}
	return listing, nil
}

// blob locates a file, and refuses one that weft can't read.
func (v *view) blob(d ice.DataFile, format ice.FileFormat) (lake.Blob, error) {
	location, err := v.locate(d.FilePath())
	switch stated, _ := ice.FileFormatFromString(string(d.FileFormat())); {
	case err != nil:
	case len(d.KeyMetadata()) > 0:
		err = errEncrypted
	case stated != format:
		err = lake.Named(location, fmt.Errorf("it has the format %s, and weft reads only Parquet", d.FileFormat()))
	}
	return lake.Blob{Location: location, Size: d.FileSizeBytes()}, err
}

// file describes a file of rows, with what it may lack of some columns.
func (v *view) file(d ice.DataFile, columns []column) (*lake.File, error) {
	blob, err := v.blob(d, ice.ParquetFile)
	if err != nil {
		return nil, err
	}
	f := &lake.File{Blob: blob, Rows: d.Count(), Key: d.FilePath(), Constants: map[string]any{}, Bounds: v.fileBounds(d)}
	for _, c := range columns {
		if c.initial != nil {
			f.Constants[c.field.Name] = c.initial
		}
	}
	partition := d.Partition()
	for _, p := range v.specs[d.SpecID()].Fields() {
		i := slices.IndexFunc(columns, func(c column) bool { return c.ID == p.SourceID() })
		value, isStated := partition[p.FieldID]
		if _, isIdentity := p.Transform.(ice.IdentityTransform); !isIdentity || !isStated || i < 0 {
			continue
		}
		delete(f.Constants, columns[i].field.Name)
		if value != nil {
			f.Constants[columns[i].field.Name] = goValue(columns[i].typ, value)
		}
	}
	return f, nil
}
