package ship

import (
	"bytes"
	"io"
	"os"
)

// A File is scratch space on disk, made at the first write, for one goroutine to fill. Where
// the system allows it has no name, so not even a killed process leaves it behind.
type File struct {
	disk *os.File
	size int64
}

// Copy adds all of r, and returns a reader of those bytes.
func (f *File) Copy(r io.Reader) (_ *io.SectionReader, err error) {
	if f.disk == nil {
		if f.disk, err = os.CreateTemp("", "weft-cluster-"); err != nil {
			return nil, err
		}
		_ = os.Remove(f.disk.Name()) // Windows refuses while it is open, so Close tries again
	}
	n, err := io.Copy(f.disk, r)
	f.size += n
	return io.NewSectionReader(f.disk, f.size-n, n), err
}

// Append is [File.Copy] for bytes.
func (f *File) Append(data []byte) (*io.SectionReader, error) { return f.Copy(bytes.NewReader(data)) }

// All returns a reader of what has been added.
func (f *File) All() *io.SectionReader { return io.NewSectionReader(f.disk, 0, f.size) }

// Close has nothing to report, since nothing in the file is wanted any more.
func (f *File) Close() {
	if f.disk != nil && f.disk.Close() == nil {
		_ = os.Remove(f.disk.Name())
	}
}
