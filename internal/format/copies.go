package format

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/temp"
)

// copies are those that a run makes for its versions to keep. They share a temporary file, so any
// number take one descriptor. That lasts until they are all garbage.
type copies struct {
	mu    sync.Mutex
	file  *temp.File
	users int // the copies that have been begun, and have not failed
}

// A keptCopy is in steps of one size, since others may be made at the same time.
type keptCopy []*io.SectionReader

const copyStep = 256 << 10

// keepCopy returns a version that has the rest of a stream, and can be read again and at any offset.
func keepCopy(ctx context.Context, name string, from io.Reader) (*version, error) {
	all := scansOf(ctx).sharedCopies()
	file := all.join(memory.FromContext(ctx).Disk())
	steps, size, err := copyInSteps(ctx, file, from)
	if err != nil {
		all.leave()
		return nil, err
	}
	return fixedVersion(name, steps, size), nil
}

func (c *copies) join(space *temp.Space) *temp.File {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.users == 0 {
		c.file = &temp.File{Space: space}
	}
	c.users++
	return c.file
}

// leave frees the disk at once if no copy has need of it.
func (c *copies) leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.users--
	if c.users == 0 {
		_ = c.file.Close()
	}
}

func copyInSteps(ctx context.Context, file *temp.File, from io.Reader) (steps keptCopy, size int64, err error) {
	var buffer bytes.Buffer
	for ctx.Err() == nil {
		buffer.Reset()
		n, err := buffer.ReadFrom(io.LimitReader(from, copyStep))
		if err != nil {
			return nil, 0, err
		}
		step, err := file.Append(buffer.Bytes())
		if err != nil {
			return nil, 0, err
		}
		steps, size = append(steps, step), size+n
		if n < copyStep {
			break
		}
	}
	return steps, size, ctx.Err()
}

// ReadAt must be kept within the copy's size.
func (c keptCopy) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) && err == nil {
		step, within := c[offset/copyStep], offset%copyStep
		var more int
		more, err = step.ReadAt(p[n:min(len(p), n+int(copyStep-within))], within)
		n, offset = n+more, offset+int64(more)
	}
	return n, err
}
