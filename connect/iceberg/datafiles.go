package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"

	"github.com/weft/weft/connect/internal/lake"
	"github.com/weft/weft/parallel"
	"github.com/weft/weft/source"
	"github.com/weft/weft/source/parquet"
	"github.com/weft/weft/types"
)

const (
	// mostHeld bounds the rows that wait in all open files together. Past it, some are closed early.
	// If a fifth of the memory limit is less, few files are written as their rows come, and the others' wait in a spool.
	mostHeld = 256 << 20
	// heldByFile is about the most that one file holds where memory is plentiful: a row group, and a part of its upload.
	heldByFile = 32 << 20
)

// dataFiles are the Parquet files of one write.
type dataFiles struct {
	ctx         context.Context
	table       *ice.Schema
	properties  ice.Properties
	output      *output
	spec        ice.PartitionSpec
	partitioner partitioner
	schema      types.Schema
	options     parquet.WriteOptions
	defaults    map[string]source.Value
	targetBytes int64
	heldBytes   int64

	mu      sync.Mutex
	current map[string]*dataFile // by partition
	all     []*dataFile
	turn    int            // counts the pieces written
	busy    int64          // the files that workers have rows for, but for those in a spool
	spool   *parquet.Spool // for new files; nil until one needs it
}

// A dataFile is finished once it is no longer its partition's current one, and no worker has rows for it.
type dataFile struct {
	files     *dataFiles
	partition string
	values    tuple
	uri       string
	sink      *parquet.Sink
	isSpooled bool
	upload    source.Upload // nil until there is something to write
	size      int64
	finished  ice.DataFile

	idle     []source.Writer
	users    int
	taken    int64 // the bytes of its pieces
	lastTurn int
}

func newDataFiles(ctx context.Context, v *view, out *output, compression string) (_ *dataFiles, err error) {
	properties, fields := v.Properties(), v.layout("").Fields
	d := &dataFiles{
		ctx: ctx, table: v.CurrentSchema(), properties: properties, output: out, spec: v.PartitionSpec(),
		defaults: map[string]source.Value{}, current: map[string]*dataFile{},
		heldBytes:   min(source.MemoryShare(ctx)/5, mostHeld),
		targetBytes: int64(properties.GetInt(table.WriteTargetFileSizeBytesKey, table.WriteTargetFileSizeBytesDefault)),
	}
	compression = strings.ToLower(cmp.Or(compression, properties[table.ParquetCompressionKey], "zstd"))
	d.options = parquet.WriteOptions{IDs: lake.IDsOf(fields), Compression: lo.Ternary(compression == "uncompressed", "none", compression)}
	if err := checkWritable(d.table.Fields(), false); err != nil {
		return nil, err
	}
	d.partitioner, err = v.partitioner(&d.spec)
	if err != nil {
		return nil, err
	}
	for _, c := range v.columns {
		f := types.Field{Name: c.Name, Type: c.typ, Nullable: true}
		value, err := parseDefault(f, c.WriteDefault)
		if err != nil {
			return nil, err
		}
		d.schema, d.defaults[c.Name] = append(d.schema, f), lake.Bound(c.typ, value)
	}
	return d, nil
}

// sink returns one for the rows of a query. Its Commit finishes the files, and commits nothing to the table.
func (d *dataFiles) sink(_ context.Context, query types.Schema) (source.Sink, error) {
	converter, err := parquet.NewConverter(query, d.schema, d.options.IDs, d.defaults)
	return filesSink{d, converter}, err
}

type filesSink struct {
	files     *dataFiles
	converter *parquet.Converter
}

func (s filesSink) NewWriter() source.Writer {
	return &fanout{files: s.files, converter: s.converter, byKey: map[string]*part{}, byPartition: map[string]*part{}}
}

func (s filesSink) Commit() error {
	open := slices.Collect(maps.Values(s.files.current))
	clear(s.files.current)
	return s.files.finish(open)
}

func (s filesSink) Abort() {
	for _, f := range s.files.all {
		if f.sink != nil {
			f.sink.Abort()
		}
		if f.upload != nil && f.finished == nil {
			f.upload.Abort()
			f.upload = nil
		}
	}
}

// acquire gives a worker a share of a partition's current file, until its piece is written.
func (d *dataFiles) acquire(partition string, values tuple) (*part, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f := d.current[partition]
	if f == nil {
		f = &dataFile{files: d, partition: partition, values: values, uri: d.newURI(values)}
		if err := d.start(f); err != nil {
			return nil, err
		}
		d.current[partition], d.all = f, append(d.all, f)
	}
	if f.users == 0 && !f.isSpooled {
		d.busy++
	}
	f.users++
	if len(f.idle) == 0 {
		return &part{file: f, writer: f.sink.NewWriter()}, nil
	}
	writer := f.idle[0]
	f.idle = f.idle[1:]
	return &part{file: f, writer: writer}, nil
}

// start gives a file its sink. Rows that come sorted keep few files busy, and so need no spool.
func (d *dataFiles) start(f *dataFile) (err error) {
	f.isSpooled = d.heldBytes < mostHeld && d.busy >= max(d.heldBytes/heldByFile, 2)
	if !f.isSpooled {
		f.sink, err = parquet.NewSink(d.ctx, f, d.schema, d.options)
		return err
	}
	if d.spool == nil {
		d.spool = parquet.NewSpool(d.ctx, d.schema, d.options)
	}
	f.sink = d.spool.NewSink(f)
	return nil
}

// newURI names a partition's folder too, for people's sake, unless that would be too long.
func (d *dataFiles) newURI(values tuple) string {
	const longestFolder = 200
	name := fmt.Sprintf("%05d-%s.parquet", len(d.all), d.output.id)
	if folder := d.spec.PartitionToPath(values, d.table); folder != "" && len(folder) <= longestFolder {
		name = folder + "/" + name
	}
	return d.output.locations.NewDataLocation(name)
}

// release ends some shares whose pieces have been written, and returns the files that are now to be finished.
func (d *dataFiles) release(parts []*part, pieces []source.Piece) (due []*dataFile) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.turn++
	for i, p := range parts {
		f := p.file
		f.users--
		if f.users == 0 && !f.isSpooled {
			d.busy--
		}
		f.idle, f.taken, f.lastTurn = append(f.idle, p.writer), f.taken+pieces[i].Bytes, d.turn
		if d.current[f.partition] == f && f.isLargeEnough() {
			delete(d.current, f.partition)
		}
		if d.current[f.partition] != f && f.users == 0 {
			due = append(due, f)
		}
	}
	for _, f := range d.surplus() {
		delete(d.current, f.partition)
		if f.users == 0 {
			due = append(due, f)
		}
	}
	return due
}

// isLargeEnough goes by the rows of a file in a spool, which has no size yet.
func (f *dataFile) isLargeEnough() bool {
	return lo.Ternary(f.isSpooled, f.taken, f.size) >= f.files.targetBytes
}

// held is about the memory that a file outside the spool takes.
func (f *dataFile) held() int64 { return min(f.taken, heldByFile, f.files.heldBytes/2) }

// surplus returns the current files that must be closed early to make room.
func (d *dataFiles) surplus() (files []*dataFile) {
	spooled, open := lo.FilterReject(lo.Values(d.current), func(f *dataFile, _ int) bool { return f.isSpooled })
	if d.spool != nil && d.spool.IsFull(mostHeld) {
		files, d.spool = spooled, nil
	}
	held := lo.SumBy(open, (*dataFile).held)
	if held <= d.heldBytes {
		return files
	}
	// Rows that come sorted leave their old partitions idle. Otherwise the largest files go first.
	slices.SortFunc(open, func(a, b *dataFile) int {
		return cmp.Or(cmp.Compare(a.lastTurn, b.lastTurn), cmp.Compare(b.held(), a.held()))
	})
	for i := 0; held > d.heldBytes; i++ {
		held -= open[i].held()
		files = append(files, open[i])
	}
	return files
}

// Write starts the upload with the first row group, so that a write of many small partitions has few open.
func (f *dataFile) Write(p []byte) (n int, err error) {
	if f.upload == nil {
		f.upload, err = f.files.output.create(f.files.ctx, f.uri)
		if err != nil {
			return 0, err
		}
	}
	n, err = f.upload.Write(p)
	f.size += int64(n)
	return n, lake.Named(f.uri, err)
}

func (d *dataFiles) finish(files []*dataFile) error {
	const heldByEncoder = 16 << 20
	atOnce := int(min(max(d.heldBytes/heldByEncoder, 1), lake.Requests))
	return parallel.ForEach(d.ctx, atOnce, len(files), func(_ context.Context, i int) (err error) {
		f := files[i]
		if err := f.sink.Commit(); err != nil {
			return err
		}
		if err := f.upload.Commit(); err != nil {
			return lake.Named(f.uri, err)
		}
		f.finished, err = d.describe(f)
		f.sink, f.idle, f.upload = nil, nil, nil
		return err
	})
}

// written returns the entries of the files that have been finished.
func (d *dataFiles) written() []ice.DataFile {
	return lo.Map(d.all, func(f *dataFile, _ int) ice.DataFile { return f.finished })
}
