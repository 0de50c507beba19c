package format

import (
	"bytes"
	"context"
	"io"
	"sync"
	"sync/atomic"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/temp"
)

// copies are those that a run makes for its versions to keep. They share temporary files, so any number take few descriptors.
type copies struct {
	small, large copyFile
	largeOnes    atomic.Int64
}

// fileFor gives the first large copies one each, so that no other copy keeps their disk in use.
func (c *copies) fileFor(isLarge bool) *copyFile {
	const mostAlone = 16
	if !isLarge {
		return &c.small
	}
	number := c.largeOnes.Add(1)
	if number > mostAlone {
		return &c.large
	}
	return new(copyFile)
}

// A copyFile lasts until all the copies in it are garbage.
type copyFile struct {
	mu    sync.Mutex
	file  *temp.File
	users int // the copies that have been begun, and have not failed
}

func (c *copyFile) join(space *temp.Space) *temp.File {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.users == 0 {
		c.file = &temp.File{Space: space}
	}
	c.users++
	return c.file
}

// leave frees the disk at once if no copy has need of it.
func (c *copyFile) leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.users--
	if c.users == 0 {
		_ = c.file.Close()
	}
}

// A keptCopy is in steps of one size, since others may be made at the same time.
type keptCopy []*io.SectionReader

const copyStep = 256 << 10

// keepCopy returns a version that has the rest of a stream, and can be read again and at any offset.
func keepCopy(ctx context.Context, name string, from io.Reader) (*version, error) {
	var buffer bytes.Buffer
	if err := readStep(ctx, &buffer, from); err != nil {
		return nil, err
	}
	home := scansOf(ctx).sharedCopies().fileFor(buffer.Len() == copyStep)
	steps, size, err := copyInSteps(ctx, home.join(memory.FromContext(ctx).Disk()), &buffer, from)
	if err != nil {
		home.leave()
		return nil, err
	}
	return fixedVersion(name, steps, size), nil
}

func readStep(ctx context.Context, buffer *bytes.Buffer, from io.Reader) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	buffer.Reset()
	_, err := buffer.ReadFrom(io.LimitReader(from, copyStep))
	return err
}

// copyInSteps starts with the one in the buffer.
func copyInSteps(ctx context.Context, file *temp.File, buffer *bytes.Buffer, from io.Reader) (steps keptCopy, size int64, err error) {
	for {
		step, err := file.Append(buffer.Bytes())
		if err != nil {
			return nil, 0, err
		}
		steps, size = append(steps, step), size+step.Size()
		if step.Size() < copyStep {
			return steps, size, ctx.Err()
		}
		if err := readStep(ctx, buffer, from); err != nil {
			return nil, 0, err
		}
	}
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
