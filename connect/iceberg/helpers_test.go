package iceberg_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ice "github.com/apache/iceberg-go"
	icebergio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/laketest"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/cluster/inprocess"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

var check, query = laketest.Check, laketest.Query

func onCluster() frame.Option {
	return frame.Option(option.Cluster(&cluster.Driver{Transport: &inprocess.Transport{Width: 3}}, nil))
}

func write(t *testing.T, sql string, to source.Destination) {
	t.Helper()
	if err := frame.SQL(sql).WriteSink(t.Context(), to); err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, sql string, to source.Destination, want string) {
	t.Helper()
	if err := frame.SQL(sql).WriteSink(t.Context(), to); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want an error with %q", sql, err, want)
	}
}

// meanwhile has something happen between a write's start and its commit.
func meanwhile(to source.Destination, happen func()) source.Destination {
	return func(ctx context.Context, schema types.Schema) (source.Sink, error) {
		sink, err := to(ctx, schema)
		return interrupted{sink, happen}, err
	}
}

type interrupted struct {
	source.Sink
	happen func()
}

func (s interrupted) Commit() error {
	s.happen()
	return s.Sink.Commit()
}

func filesIn(dir string) (paths []string) {
	lo.Must0(filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// A handmade table is changed as other engines would, in ways that weft's writer has no use for.
type handmade struct {
	testing.TB
	dir   string
	files int
}

func newHandmade(t testing.TB, version int, fields, spec string) *handmade {
	h := &handmade{TB: t, dir: filepath.ToSlash(t.TempDir())}
	properties := ice.Properties{"format-version": fmt.Sprint(version)}
	first := lo.Must(table.NewMetadata(schemaOf(0, fields), specOf(0, spec), table.UnsortedSortOrder, h.dir, properties))
	laketest.WriteFile(t, h.metadataFile(1), lo.Must(json.Marshal(first)))
	return h
}

// schemaOf takes fields as "1 id long; 2 name string", each perhaps with more JSON after its type.
func schemaOf(id int, fields string) *ice.Schema {
	objects := lo.Map(strings.Split(fields, "; "), func(field string, _ int) string {
		words := append(strings.SplitN(field, " ", 4), "")
		if words[2][0] != '{' {
			words[2] = fmt.Sprintf("%q", words[2])
		}
		return fmt.Sprintf(`{"id": %s, "name": %q, "required": false, "type": %s %s}`, words[0], words[1], words[2], words[3])
	})
	return lo.Must(ice.NewSchemaFromJsonFields(id, "["+strings.Join(objects, ",")+"]"))
}

// specOf takes no field, or one as "1000 2 identity": its ID, its column's and its transform.
func specOf(id int, field string) *ice.PartitionSpec {
	if field == "" {
		return new(ice.NewPartitionSpecID(id))
	}
	var f ice.PartitionField
	var column int
	var transform string
	lo.Must(fmt.Sscan(field, &f.FieldID, &column, &transform))
	f.Name, f.SourceIDs, f.Transform = fmt.Sprint("p", f.FieldID), []int{column}, lo.Must(ice.ParseTransform(transform))
	return new(ice.NewPartitionSpecID(id, f))
}

func (h *handmade) metadataFile(version int) string {
	return fmt.Sprintf("%s/metadata/v%d.metadata.json", h.dir, version)
}

func (h *handmade) versions() int { return len(lo.Must(filepath.Glob(h.dir + "/metadata/v*.json"))) }

func (h *handmade) metadata() table.Metadata {
	return lo.Must(table.ParseMetadataBytes(lo.Must(os.ReadFile(h.metadataFile(h.versions())))))
}

func (h *handmade) read(opts ...frame.Option) *frame.DataFrame { return frame.Read(h.dir, opts...) }

func (h *handmade) update(updates ...table.Update) {
	next := lo.Must(table.UpdateTableMetadata(h.metadata(), updates, ""))
	laketest.WriteFile(h, h.metadataFile(h.versions()+1), lo.Must(json.Marshal(next)))
}

func (h *handmade) setSchema(fields string) {
	h.update(table.NewAddSchemaUpdate(schemaOf(h.versions(), fields)), table.NewSetCurrentSchemaUpdate(-1))
}

func (h *handmade) setSpec(field string) {
	h.update(table.NewAddPartitionSpecUpdate(specOf(h.versions(), field), false), table.NewSetDefaultSpecUpdate(-1))
}

func (h *handmade) newPath(suffix string) string {
	h.files++
	return fmt.Sprint(h.dir, "/data/", h.files, suffix)
}

func (h *handmade) entry(content ice.ManifestEntryContent, path string, format ice.FileFormat, partition any, rows, size int64) *ice.DataFileBuilder {
	spec, values := h.metadata().PartitionSpec(), map[int]any{}
	for _, f := range spec.Fields() {
		values[f.FieldID] = partition
	}
	return lo.Must(ice.NewDataFileBuilder(spec, content, path, format, values, nil, nil, rows, size))
}

func (h *handmade) file(content ice.ManifestEntryContent, partition any, sql string, ids ...int32) *ice.DataFileBuilder {
	path := h.newPath(".parquet")
	rows, size := laketest.WriteParquet(h, path, sql, ids...)
	return h.entry(content, path, ice.ParquetFile, partition, rows, size)
}

func (h *handmade) data(partition any, sql string, ids ...int32) ice.DataFile {
	return h.file(ice.EntryContentData, partition, sql, ids...).Build()
}

// commit returns the ID of a snapshot that adds some files.
func (h *handmade) commit(files ...ice.DataFile) int64 {
	m, id := h.metadata(), int64(h.versions())
	s := &table.Snapshot{
		SnapshotID: id, TimestampMs: m.LastUpdatedMillis() + 1000, ManifestList: h.newPath(".avro"), SchemaID: &m.CurrentSchema().ID,
		Summary: &table.Summary{Operation: table.OpOverwrite},
	}
	var manifests []ice.ManifestFile
	if parent := m.CurrentSnapshot(); parent != nil {
		manifests, s.ParentSnapshotID = lo.Must(parent.Manifests(icebergio.LocalFS{})), &parent.SnapshotID
	}
	for _, f := range files {
		var data bytes.Buffer
		content, path := lo.Ternary(f.ContentType() == ice.EntryContentData, ice.ManifestContentData, ice.ManifestContentDeletes), h.newPath(".avro")
		w := lo.Must(ice.NewManifestWriter(m.Version(), &data, m.PartitionSpec(), m.CurrentSchema(), id, ice.WithManifestWriterContent(content)))
		lo.Must0(w.Add(ice.NewManifestEntry(ice.EntryStatusADDED, &id, nil, nil, f)))
		lo.Must0(w.Close())
		laketest.WriteFile(h, path, data.Bytes())
		manifests = append(manifests, lo.Must(w.ToManifestFile(path, int64(data.Len()))))
	}
	if m.Version() > 1 {
		s.SequenceNumber = m.LastSequenceNumber() + 1
	}
	if m.Version() > 2 {
		s.FirstRowID, s.AddedRows = new(m.NextRowID()), new(lo.SumBy(files, ice.DataFile.Count))
	}
	var list bytes.Buffer
	lo.Must0(ice.WriteManifestList(m.Version(), &list, id, s.ParentSnapshotID, &s.SequenceNumber, m.NextRowID(), manifests))
	laketest.WriteFile(h, s.ManifestList, list.Bytes())
	h.update(table.NewAddSnapshotUpdate(s), table.NewSetSnapshotRefUpdate("main", id, table.BranchRef, 0, 0, 0))
	return id
}
