package format

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/inject"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// A Mode says what a write does about earlier output.
type Mode uint8

// The modes. Without one, a file is replaced and a folder of partitions is not.
const (
	FailIfPresent Mode = iota + 1
	Append
	ReplaceAll
	ReplacePartitions
)

func (m Mode) replaces() bool { return m == ReplaceAll || m == ReplacePartitions }

// NewSink returns a sink that writes to a path, where nothing shows until it commits.
// If the options have a writer, the path only gives the extension. The context ends
// the sink's waiting for other writers and readers.
func NewSink(ctx context.Context, f *Format, path string, schema types.Schema, o Options) (source.Sink, error) {
	compression, err := compressionFor(f, source.Redact(path), o.Compression)
	if err != nil {
		return nil, err
	}
	o.Compression, o.Stopped = compression, ctx.Err
	ctx = memory.NewContext(ctx, o.Memory) // for a store's uploads
	if o.Separator == 0 && IsTabbed(path) {
		o.Separator = '\t'
	}
	if o.Replacing != nil && o.Mode == 0 {
		o.Mode = ReplacePartitions
	}
	switch {
	case o.Writer != nil && (o.PartitionBy != nil || o.Mode != 0):
		return nil, errors.New("a write to an io.Writer can have neither partitions nor a mode")
	case o.Writer != nil:
		return f.NewSink(o.Writer, schema, &o)
	case path == "":
		return nil, errors.New("the path to write to is empty")
	case o.Replacing != nil && o.Mode != ReplacePartitions:
		return nil, errors.New("a write that names the partitions to replace can have no other mode")
	case o.PartitionBy == nil && (o.Mode == Append || o.Mode == ReplacePartitions):
		return nil, errors.New("only a partitioned write can append or replace partitions")
	}
	if IsURL(path) {
		return newStoreSink(ctx, f, path, schema, &o)
	}
	if t := tableAround(hostFS{}, path); t != nil {
		return nil, loggedTableError(path, t)
	}
	if o.PartitionBy != nil {
		return newPartitionedSink(ctx, f, schema, &o, func(s *partitionedSink) (staging, error) { return newStage(ctx, path, s) })
	}
	file := &diskUpload{path: path, mode: o.Mode}
	if err := file.create(); err != nil {
		file.Abort()
		return nil, err
	}
	return newFileSink(file, path, f, schema, &o)
}

func loggedTableError(path string, t *loggedTable) error {
	advice := "write to another folder"
	if t.driver() == "iceberg" {
		advice = "write to it with package connect/iceberg, or the command's --iceberg"
	}
	return fmt.Errorf("can't write %s: %s is %v, and plain files would bypass its log; %s", path, t.root, t, advice)
}

func alreadyExists(path string) error {
	return fault.New("PATH_ALREADY_EXISTS", "%s: %w; choose a write mode that appends or replaces", path, fs.ErrExist)
}

// writeFailure names the path that the user gave, in place of a temporary one. It passes nil on.
func writeFailure(path string, err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	} else if failure, ok := errors.AsType[*os.LinkError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("can't write %s: %w", path, err)
}

// A fileSink writes one file, on a disk or in a store.
type fileSink struct {
	source.Sink
	upload source.Upload
	target string // for errors
	parts  Parts  // for other processes to write like it
}

// newFileSink begins a format's output. It aborts the upload if it fails.
func newFileSink(upload source.Upload, target string, f *Format, schema types.Schema, o *Options) (_ source.Sink, err error) {
	s := &fileSink{upload: upload, target: target, parts: Parts{Format: f, Schema: schema, Options: *o}}
	if s.Sink, err = f.NewSink(s, schema, o); err != nil {
		upload.Abort()
		return nil, err
	}
	return s, nil
}

func (s *fileSink) Write(p []byte) (int, error) {
	n, err := s.upload.Write(p)
	return n, writeFailure(s.target, err)
}

func (s *fileSink) Commit() error {
	if err := s.Sink.Commit(); err != nil {
		return err
	}
	err := s.upload.Commit()
	if errors.Is(err, fs.ErrExist) {
		return alreadyExists(s.target)
	}
	return writeFailure(s.target, err)
}

func (s *fileSink) Abort() {
	s.Sink.Abort()
	s.upload.Abort()
}

// A diskUpload is a file that is being written.
type diskUpload struct {
	path    string
	mode    Mode
	file    *os.File
	scratch *temp.Dir // where the file is until it is whole; nil if it is written in place
	direct  bool      // to a device or a pipe, which can't be replaced

	written, sent int64 // bytes; those sent are on their way to the disk
}

// createInPlace starts a new file under its own name, in a folder that nobody reads.
func createInPlace(path string, perm fs.FileMode) (*diskUpload, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	return &diskUpload{file: file}, err
}

func (u *diskUpload) create() error {
	earlier, err := os.Stat(u.path)
	exists := err == nil
	switch {
	case !exists:
	case u.mode == FailIfPresent:
		return alreadyExists(u.path)
	case !earlier.Mode().IsRegular():
		u.direct = true
		return u.open(u.path, 0, 0)
	default: // a link stays a link
		resolved, err := filepath.EvalSymlinks(u.path)
		if err != nil {
			return writeFailure(u.path, err)
		}
		u.path = resolved
	}
	if u.scratch, err = temp.NewDir(filepath.Dir(u.path)); err != nil {
		return writeFailure(u.path, err)
	}
	name := filepath.Join(u.scratch.Path, "file")
	if !exists {
		return u.open(name, os.O_CREATE|os.O_EXCL, 0o666)
	}
	if err := u.open(name, os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return err
	}
	keepAccess(name, earlier)
	return nil
}

func (u *diskUpload) open(name string, flags int, perm fs.FileMode) (err error) {
	u.file, err = os.OpenFile(name, os.O_WRONLY|flags, perm)
	return writeFailure(u.path, err)
}

// Write keeps the disk busy while the query runs, so that little is left for the sync at its end.
func (u *diskUpload) Write(p []byte) (int, error) {
	const step = 8 << 20
	if err := inject.Check(inject.Write); err != nil {
		return 0, err
	}
	n, err := u.file.Write(p)
	u.written += int64(n)
	if whole := u.written / step * step; whole > u.sent && !u.direct {
		startWriteback(u.file, u.sent, whole-u.sent)
		u.sent = whole
	}
	return n, err
}

func (u *diskUpload) Commit() error {
	if u.direct {
		return u.file.Close()
	}
	if err := errors.Join(u.file.Sync(), u.file.Close()); err != nil || u.scratch == nil {
		return err
	}
	defer u.scratch.Remove()
	move := lo.Ternary(u.mode == FailIfPresent, renameIfAbsent, rename)
	if err := move(u.file.Name(), u.path); err != nil {
		return err
	}
	return syncDir(filepath.Dir(u.path))
}

func (u *diskUpload) Abort() {
	_ = u.file.Close()
	if u.scratch != nil {
		u.scratch.Remove()
	}
}
