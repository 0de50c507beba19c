package format

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
)

// An Input is where a table's files come from.
type Input struct {
	name string
	list func(f *Format) ([]*entry, error)
}

func (o *Options) input(path string) Input {
	if o.Input != nil {
		return o.Input(path)
	}
	return FromPath(nil, path)
}

// Choose returns the format of the files at a path: the one that its extension names, or
// else the first that a file in the folder or glob has. It returns nil if there is none.
func Choose(formats []*Format, path string, o *Options) (*Format, error) {
	if i := slices.IndexFunc(formats, func(f *Format) bool { return f.Holds(path) }); i >= 0 {
		return formats[i], nil
	}
	known := &Format{Name: "data"}
	for _, f := range formats {
		known.Extensions = append(known.Extensions, f.Extensions...)
	}
	files, err := o.input(path).list(known)
	for _, f := range formats {
		if slices.ContainsFunc(files, func(e *entry) bool { return f.Holds(e.name) }) {
			return f, err
		}
	}
	return nil, err
}

// FromPath returns the file, the folder or the matches of the glob at a path. If
// fsys is nil, the path is the operating system's.
func FromPath(fsys fs.FS, path string) Input {
	return Input{path, func(f *Format) ([]*entry, error) { return list(fsys, path, f) }}
}

// FromReader returns one file, under any name. Of all those, one can be read, and once.
func FromReader(r io.Reader) func(name string) Input {
	used := new(atomic.Bool)
	return func(name string) Input {
		files := []*entry{streamEntry(name, used, func() (io.ReadCloser, error) { return io.NopCloser(r), nil })}
		return Input{name, func(*Format) ([]*entry, error) { return files, nil }}
	}
}

// FromReaderAt returns one file of a known size.
func FromReaderAt(name string, r io.ReaderAt, size int64) Input {
	return Input{name, func(*Format) ([]*entry, error) {
		return []*entry{{name: name, size: size, open: sections(r, size)}}, nil
	}}
}

// An entry is one file of a table. It holds no descriptor between reads.
type entry struct {
	name    string
	size    int64
	onHost  fs.FileInfo // nil unless it is a regular file of the operating system
	folders []folder    // the key=value folders that it lies in
	open    func() (io.ReadCloser, error)
	once    bool  // open fails the second time
	failure error // of describing it, held back until it is scanned
}

func streamEntry(name string, used *atomic.Bool, open func() (io.ReadCloser, error)) *entry {
	return &entry{name: name, once: true, open: func() (io.ReadCloser, error) {
		if used.Swap(true) {
			return nil, fmt.Errorf("%s is a stream that has been read already; collect it first to use it twice", name)
		}
		return open()
	}}
}

func fileEntry(fsys fs.FS, name string, listed fs.FileInfo) *entry {
	if !listed.Mode().IsRegular() {
		return streamEntry(name, new(atomic.Bool), func() (io.ReadCloser, error) { return fsys.Open(name) })
	}
	var onHost fs.FileInfo
	if _, ok := fsys.(hostFS); ok {
		onHost = listed
	}
	return &entry{name: name, size: listed.Size(), onHost: onHost, open: func() (io.ReadCloser, error) {
		f, err := fsys.Open(name)
		if err != nil {
			return nil, err
		}
		now, err := f.Stat()
		if err == nil && (now.Size() != listed.Size() || !now.ModTime().Equal(listed.ModTime())) {
			err = fmt.Errorf("%s has changed since its schema was read; read it again as a new table", name)
		}
		if err != nil {
			return nil, errors.Join(err, f.Close())
		}
		return f, nil
	}}
}

type section struct{ *io.SectionReader }

func (section) Close() error { return nil }

func sections(r io.ReaderAt, size int64) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return section{io.NewSectionReader(r, 0, size)}, nil }
}

// spool copies the file to a temporary one, which can be read again and at any offset.
// That has no name where the system allows it, so nothing can leave it behind.
func (e *entry) spool(ctx context.Context) error {
	from, err := e.open()
	if err != nil {
		return err
	}
	defer from.Close()
	temp, err := os.CreateTemp("", "weft-input-")
	if err != nil {
		return err
	}
	if os.Remove(temp.Name()) != nil {
		runtime.AddCleanup(e, func(f *os.File) { _, _ = f.Close(), os.Remove(f.Name()) }, temp)
	}
	var size int64
	for err == nil {
		var n int64
		if n, err = io.CopyN(temp, from, 1<<20); err == nil {
			err = ctx.Err()
		}
		size += n
	}
	if err != io.EOF { //nolint:errorlint // a wrapped EOF is a reader's failure
		return errors.Join(fmt.Errorf("%s: %w", e.name, err), temp.Close())
	}
	e.size, e.once, e.open = size, false, sections(temp, size)
	return nil
}

// random returns the file for reading at any offset.
func (e *entry) random(ctx context.Context) (*File, error) {
	seeks := false
	if !e.once {
		r, err := e.open()
		if err != nil {
			return nil, err
		}
		defer r.Close()
		_, seeks = r.(io.ReaderAt)
	}
	if !seeks {
		if err := e.spool(ctx); err != nil {
			return nil, err
		}
	}
	return &File{Name: e.name, Size: e.size, ReaderAt: e}, nil
}

// ReadAt opens the file for each read. Reads are large, and a table of any number of
// files then needs one descriptor for each worker.
func (e *entry) ReadAt(p []byte, offset int64) (int, error) {
	r, err := e.open()
	if err != nil {
		return 0, err
	}
	defer r.Close()
	return r.(io.ReaderAt).ReadAt(p, offset)
}
