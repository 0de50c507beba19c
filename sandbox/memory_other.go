//go:build !linux

package sandbox

// A linearMemory is in Go's heap.
type linearMemory struct{ bytes []byte }

func (m *linearMemory) grow(size, limit int) error {
	m.bytes = growOnHeap(m.bytes, size, limit)
	return nil
}

func (m *linearMemory) free() { m.bytes = nil }
