package format

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/internal/format/remote"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

var (
	errChanged = source.ErrChanged
	// errReplaced means that the name now leads to another file, or to none, so a new listing may do.
	errReplaced = fmt.Errorf("%w", errChanged)
)

// A stamp tells the states of a file apart.
type stamp struct{ Size, Changed int64 }

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

// A version is one state of one file, and what has been learnt of it. Runs share it for as
// long as their listings find the file unchanged.
type version struct {
	name     string
	size     int64
	listed   stamp
	identity fs.FileInfo // nil unless os.SameFile can tell it from a file that takes its name
	onHost   bool        // it is a regular file of the operating system
	once     bool        // open fails the second time
	open     func() (*handle, error)

	object  *remote.Object // takes the place of open, for one in a store
	foundIn *storePath

	held    atomic.Pointer[heldFile]
	extent  atomic.Pointer[extent]
	glimpse atomic.Pointer[glimpse]
	survey  atomic.Pointer[survey]       // of text
	draft   atomic.Pointer[types.Schema] // of text
	sheet   sheetText                    // of a workbook

	mu     sync.Mutex
	copied *version          // in a temporary file
	table  source.Statistics // of a file that states its schema
}

// A handle is an opened file.
type handle struct {
	io.Reader
	at    io.ReaderAt                 // nil if it can only be read in order
	stat  func() (fs.FileInfo, error) // nil if it can't change
	close func() error
}

func (h *handle) Close() error { return h.close() }

func (h *handle) stamp() (stamp, error) {
	info, err := h.stat()
	if err != nil {
		return stamp{}, err
	}
	return stampOf(info), nil
}

func fileHandle(f fs.File) *handle {
	at, _ := f.(io.ReaderAt)
	return &handle{f, at, f.Stat, f.Close}
}

func streamVersion(name string, used *atomic.Bool, open func() (io.ReadCloser, error)) *version {
	return &version{name: name, once: true, open: func() (*handle, error) {
		if used.Swap(true) {
			return nil, errors.New("it is a stream that has been read already; collect it first to use it twice")
		}
		r, err := open()
		if err != nil {
			return nil, err
		}
		return &handle{Reader: r, close: r.Close}, nil
	}}
}

func fixedVersion(name string, r io.ReaderAt, size int64) *version {
	return &version{name: name, size: size, open: func() (*handle, error) {
		section := io.NewSectionReader(r, 0, size)
		return &handle{Reader: section, at: section, close: func() error { return nil }}, nil
	}}
}

func fileVersion(fsys fs.FS, name string, info fs.FileInfo) *version {
	if !info.Mode().IsRegular() {
		return streamVersion(name, new(atomic.Bool), func() (io.ReadCloser, error) { return fsys.Open(name) })
	}
	v := &version{name: name, size: info.Size(), listed: stampOf(info)}
	_, v.onHost = fsys.(hostFS)
	if os.SameFile(info, info) {
		v.identity = info
	}
	v.open = func() (*handle, error) {
		if held := v.held.Load(); held != nil && held.retain() {
			return held.handle(), nil
		}
		f, err := fsys.Open(name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, errReplaced
		}
		if err != nil {
			return nil, err
		}
		now, err := f.Stat()
		if err == nil && v.identity != nil && !os.SameFile(v.identity, now) {
			err = errReplaced
		}
		if err != nil {
			return nil, errors.Join(err, f.Close())
		}
		return fileHandle(f), nil
	}
	return v
}

// isSame reports whether a later listing of v's name found the same file in the same state.
func (v *version) isSame(later *version) bool {
	if v.once || later.once {
		return v.once == later.once
	}
	if v.object != nil && later.object != nil {
		return v.size == later.size && v.object.Version == later.object.Version
	}
	isEmpty := v.size == 0 // or made up on demand, as under /proc
	return !isEmpty && v.listed == later.listed && (v.identity == nil || os.SameFile(v.identity, later.identity))
}

// openInOrder opens the file for a reading that lasts no longer than a context.
func (v *version) openInOrder(ctx context.Context) (*handle, error) {
	if v.object == nil {
		return v.open()
	}
	stream := v.object.Open(ctx)
	return &handle{Reader: stream, close: stream.Close}, nil
}

// named starts an error with the file's name.
func (v *version) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", v.name, err)
}

// A heldFile is a descriptor that a version's readers share. It goes on reading the same file
// when another is renamed over it.
type heldFile struct {
	file  *handle
	mu    sync.Mutex
	users int
}

// retain fails once the file is closed.
func (f *heldFile) retain() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.users > 0 {
		f.users++
	}
	return f.users > 0
}

func (f *heldFile) release() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.users--
	if f.users > 0 {
		return nil
	}
	return f.file.Close()
}

func (f *heldFile) handle() *handle {
	return &handle{io.NewSectionReader(f.file.at, 0, math.MaxInt64), f.file.at, f.file.stat, f.release}
}

// hold keeps a file of the operating system open until the handle is closed.
func (v *version) hold() (*handle, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if held := v.held.Load(); held != nil && held.retain() {
		return held.handle(), nil
	}
	h, err := v.open()
	if err != nil {
		return nil, err
	}
	held := &heldFile{file: h, users: 1}
	v.held.Store(held)
	return held.handle(), nil
}

// spool returns a copy of what open gives, which can be read again and at any offset.
// The caller holds the lock.
func (v *version) spool(ctx context.Context, open func() (io.ReadCloser, error)) (*version, error) {
	if v.copied != nil {
		return v.copied, nil
	}
	from, err := open()
	if err != nil {
		return nil, v.named(err)
	}
	defer from.Close()
	v.copied, err = keepCopy(ctx, v.name, from)
	return v.copied, v.named(err)
}

// spooled returns a stream as a file.
func (v *version) spooled(ctx context.Context) (*version, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.spool(ctx, func() (io.ReadCloser, error) { return v.open() })
}

// copyToTemp returns a copy for the caller to close. One that is to last is made by [keepCopy].
func copyToTemp(ctx context.Context, from io.Reader) (*temp.File, error) {
	const step = 1 << 20
	file := &temp.File{Space: memory.FromContext(ctx).Disk()}
	for {
		part, err := file.Copy(io.LimitReader(from, step))
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		if part.Size() < step {
			return file, nil
		}
	}
}

// source returns the table in a file that states its schema. That remembers the file's footer.
func (v *version) source(ctx context.Context, f *Format, o *Options) (source.Statistics, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.table != nil {
		return v.table, nil
	}
	direct, err := v.allowsRandomReads(f)
	if err != nil {
		return nil, v.named(err)
	}
	from := v
	if !direct {
		from, err = v.spool(ctx, func() (io.ReadCloser, error) { return v.unpack(ctx) })
		if err != nil {
			return nil, err
		}
	}
	v.table = f.NewSource(&File{Name: v.name, Size: from.size, ReaderAt: from, Object: from.object}, o)
	return v.table, nil
}

func (v *version) allowsRandomReads(f *Format) (bool, error) {
	if v.object != nil { // whose first bytes would cost a request
		_, compression := cutCompression(v.name)
		return f.ReadsRanges && compression == nil, nil
	}
	if v.once {
		return false, nil
	}
	h, err := v.open()
	if err != nil {
		return false, err
	}
	defer h.Close()
	if h.at == nil {
		return false, nil
	}
	head := make([]byte, magicBytes)
	n, err := h.at.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	return compressionOf(head[:n]) == nil, nil
}

// ReadAt opens the file for each read, unless it is held. Reads are large, and a table of
// any number of files then needs one descriptor for each worker.
func (v *version) ReadAt(p []byte, offset int64) (int, error) {
	h, err := v.open()
	if err != nil {
		return 0, err
	}
	defer h.Close()
	return unchanged{h, v.listed}.ReadAt(p, offset)
}
