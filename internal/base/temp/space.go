package temp

import (
	"os"
	"sync/atomic"

	"github.com/weft/weft/internal/base/fault"
)

// A Space is a folder for files, and a cap on their bytes together. A nil Space is the system's
// temporary folder, with no cap.
type Space struct {
	Dir   string // or "" for the system's
	Limit int64  // or 0 for none

	used atomic.Int64
}

func (s *Space) dir() string {
	if s == nil || s.Dir == "" {
		return os.TempDir()
	}
	return s.Dir
}

// IsUsable reports whether a file can be made in s. Work that merely gains by one asks first.
func (s *Space) IsUsable() bool {
	f := File{Space: s}
	defer f.Close()
	return f.Create() == nil
}

// A claim is the bytes of a space that one file holds.
type claim struct {
	space *Space
	bytes atomic.Int64
}

func (c *claim) grow(n int64) error {
	s := c.space
	if s == nil || s.Limit == 0 {
		return nil
	}
	if s.used.Add(n) > s.Limit {
		s.used.Add(-n)
		return fault.New("SPILL_LIMIT", "the temporary files in %s would pass their limit of %d bytes; raise that of the SpillTo option (--spill-limit)",
			s.dir(), s.Limit)
	}
	c.bytes.Add(n)
	return nil
}

func (c *claim) release() {
	if n := c.bytes.Swap(0); n > 0 {
		c.space.used.Add(-n)
	}
}
