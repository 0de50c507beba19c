package spill

import (
	"cmp"
	"fmt"

	"github.com/weft/weft/internal/base/inject"
	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A file holds encoded chunks on disk.
type file struct{ disk temp.File }

// An extent is some bytes of a file.
type extent struct {
	offset int64
	size   int
}

func (f *file) write(data []byte) (extent, error) {
	written, err := f.disk.Append(data)
	err = cmp.Or(err, inject.Check(inject.Write))
	if err != nil {
		return extent{}, fmt.Errorf("spilling to disk, as the memory limit requires: %w", err)
	}
	_, offset, _ := written.Outer()
	return extent{offset, len(data)}, nil
}

// memoryFor borrows from an arena for a few numbers. Strings, at any depth, will view their memory for good.
func memoryFor(a *vec.Arena, size int, columns []types.Type) []byte {
	const mostBorrowed = 256 << 10
	const alignedBytes = 16 // a smaller allocation may not start on a word
	if a != nil && size <= mostBorrowed && vec.AreFixed(columns) {
		return vec.Scratch[byte](a, size)
	}
	return vec.Unzeroed(max(size, alignedBytes))[:size]
}

// read returns rows that last as long as the arena's scope.
func (f *file) read(a *vec.Arena, at extent, columns []types.Type, rows int) (vec.Chunk, error) {
	data := memoryFor(a, at.size, columns)
	_, err := f.disk.ReadAt(data, at.offset)
	err = cmp.Or(err, inject.Check(inject.Read))
	if err != nil {
		return vec.Chunk{}, fmt.Errorf("reading spilled rows: %w", err)
	}
	return vec.ChunkFromBinary(data, columns, rows), nil
}

func (f *file) close() { _ = f.disk.Close() }
