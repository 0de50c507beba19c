package format

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// maxHeldBytes is the most of its rows that a partitioned write holds, in memory and on disk, so as to write few files.
const maxHeldBytes = 128 << 20

// A partitionedSink writes key=value folders. Rows wait by folder, on disk if memory is
// short; when there are too many, the fullest folders each get one whole file. No more files
// are ever open than there are workers, however many folders there are.
type partitionedSink struct {
	ctx        context.Context
	format     *Format
	options    *Options
	stage      staging
	mode       Mode
	replacing  []namedPartition
	keys, data []int // columns
	schema     types.Schema
	filePrefix string // of the names of this write's files

	encoders atomic.Int32
	folders  map[string]*heldFolder // by partitionID
	bytes    int64                  // in memory
	held     *memory.Reservation
	spool    *rowSpool // nil while no rows are on disk
	hasDisk  func() bool
}

// A staging is where the files of a partitioned write wait for its commit: on a disk, or in a store.
type staging interface {
	// String names the target.
	String() string
	// newPath returns a path for one more file.
	newPath() string
	create(path string) (source.Upload, error)
	// atOnce says how many files to write at a time.
	atOnce(workers int) int
	// commit moves the partitions' files into the target, or leaves that as it was. Either way it removes the stage.
	commit(partitions []*stagedPartition) error
	remove()
}

func stageFile(stage staging, path string, f *Format, schema types.Schema, o Options) (source.Sink, error) {
	upload, err := stage.create(path)
	if err != nil {
		return nil, writeFailure(stage.String(), err)
	}
	return newFileSink(upload, stage.String(), f, schema, &o)
}

type heldFolder struct {
	stagedPartition
	heldRows
	runBytes int64
	bytes    int64 // of the chunks
}

// partitionID returns text that is the same only for the same values.
func partitionID(values []keyValue) string { return fmt.Sprint(values) }

func newPartitionedSink(ctx context.Context, f *Format, schema types.Schema, o *Options, open func(*partitionedSink) (staging, error)) (_ source.Sink, err error) {
	s := &partitionedSink{ctx: ctx, format: f, options: o, mode: cmp.Or(o.Mode, FailIfPresent), schema: schema, folders: map[string]*heldFolder{}}
	names := NamesOf(schema)
	for _, name := range o.PartitionBy {
		switch i, found := names.Find(name); {
		case !found:
			return nil, fault.New("UNRESOLVED_COLUMN", "there is no column %q to partition by", name)
		case slices.Contains(s.keys, i):
			return nil, fmt.Errorf("column %q is listed twice to partition by", name)
		case !canBeKey(schema[i].Type):
			return nil, fault.New("INVALID_PARTITION_COLUMN_DATA_TYPE", "can't partition by column %q of type %v", name, schema[i].Type)
		default:
			s.keys = append(s.keys, i)
		}
	}
	s.data = lo.Without(lo.Range(len(schema)), s.keys...)
	if len(s.data) == 0 {
		return nil, fault.New("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "can't partition by every column: the files would have none")
	}
	if _, err := f.NewSink(io.Discard, s.fields(s.data), o); err != nil { // refuses before the query runs
		return nil, err
	}
	s.filePrefix = "part-" + time.Now().UTC().Format("20060102T150405.000000") + "-" + rand.Text()[:8]
	if s.replacing, err = namePartitions(o.Replacing, s.fields(s.keys), o.Zone); err != nil {
		return nil, err
	}
	if s.stage, err = open(s); err != nil {
		return nil, err
	}
	s.hasDisk = sync.OnceValue(o.Memory.Disk().IsUsable)
	s.held = o.Memory.NewReservation("partitioned write")
	return s, nil
}

// Extension returns that of the files which a write makes in a folder.
func Extension(f *Format, o *Options) string {
	if c, _ := compressionNamed(o.Compression); c != nil && f.Sniff != nil {
		return f.Extensions[0] + c.extensions[0]
	}
	return f.Extensions[0]
}

func (s *partitionedSink) fields(columns []int) types.Schema {
	return source.Project(s.schema, columns...).Schema
}

func (s *partitionedSink) typesOf(columns []int) []types.Type {
	return vec.ChildTypes(types.StructType(s.fields(columns)...))
}

func (s *partitionedSink) folderOf(values []keyValue) (*heldFolder, error) {
	id := partitionID(values)
	if f := s.folders[id]; f != nil {
		return f, nil
	}
	if named := s.replacing; named != nil && !isNamed(named, values) {
		return nil, outsideNamed(s.fields(s.keys), values)
	}
	f := &heldFolder{stagedPartition: stagedPartition{values: values}}
	s.folders[id] = f
	return f, nil
}

// addFile gives a folder its next file, and returns that one's path in the stage. The names keep the files' order.
func (s *partitionedSink) addFile(f *heldFolder, path string) string {
	name := fmt.Sprintf("%s-%06d%s%s", s.filePrefix, len(f.files), spellTags(s.fields(s.keys), f.values), Extension(s.format, s.options))
	f.files = append(f.files, stagedFile{path, name})
	return path
}

func (s *partitionedSink) Commit() error {
	defer s.held.Release()
	if err := s.writeAll(); err != nil {
		return err
	}
	ids := slices.Sorted(maps.Keys(s.folders))
	return s.stage.commit(lo.Map(ids, func(id string, _ int) *stagedPartition { return &s.folders[id].stagedPartition }))
}

func (s *partitionedSink) Abort() {
	s.held.Release()
	s.closeSpool()
	s.stage.remove()
}
