package sandbox

import "golang.org/x/sys/unix"

// A linearMemory leaves Go's heap once it is large, for a mapping that grows with no copy and is given back at once.
// A slice of it must not be used after it has grown or been freed.
type linearMemory struct {
	bytes    []byte
	isMapped bool
}

// mostOnHeap lets small instances reuse the heap's pages, and keeps those that only the collector closes in its sight.
const mostOnHeap = 16 << 20

func (m *linearMemory) grow(size, limit int) error {
	// The first size is given where an error could not be reported.
	if m.bytes == nil || size <= max(mostOnHeap, cap(m.bytes)) {
		m.bytes = growOnHeap(m.bytes, size, min(limit, max(size, mostOnHeap)))
		return nil
	}
	mapped, err := m.mapping(size)
	if err != nil {
		return err
	}
	m.bytes, m.isMapped = mapped, true
	return nil
}

// mapping returns a larger one that starts with the bytes so far.
func (m *linearMemory) mapping(size int) ([]byte, error) {
	if m.isMapped {
		return unix.Mremap(m.bytes, size, unix.MREMAP_MAYMOVE)
	}
	mapped, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	copy(mapped, m.bytes)
	return mapped, err
}

func (m *linearMemory) free() {
	if m.isMapped {
		_ = unix.Munmap(m.bytes) // it fails only for what is no mapping
	}
	*m = linearMemory{}
}
