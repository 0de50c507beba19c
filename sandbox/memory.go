package sandbox

import (
	"math"

	"github.com/dustin/go-humanize"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/weft/weft/internal/base/fault"
)

func (p *plugin) outOfMemory() error {
	return fault.New("SANDBOX_MEMORY_LIMIT", "the plugin needs more than its memory limit of %s", humanize.IBytes(uint64(p.memoryLimit)))
}

// Allocate makes the instance the keeper of its own linear memory.
func (in *instance) Allocate(_, _ uint64) experimental.LinearMemory { return in }

// Reallocate traps past a limit: a guest that was only refused would die less legibly.
func (in *instance) Reallocate(size uint64) []byte {
	limit := uint64(in.plugin.memoryLimit)
	if size > limit {
		in.stop(in.plugin.outOfMemory())
		panic(in.stopped())
	}
	if in.module != nil { // nothing would catch a trap before; the first size is accounted for afterwards
		if err := in.account(int(size) - len(in.memory.bytes)); err != nil {
			panic(err)
		}
	}
	if err := in.memory.grow(int(size), int(min(limit, math.MaxInt))); err != nil {
		in.stop(fault.New("SANDBOX_MEMORY_LIMIT", "the system has no %s for the plugin: %w", humanize.IBytes(size), err))
		panic(in.stopped())
	}
	return in.memory.bytes
}

// Free is called by close, and by the guest's proc_exit, which then traps. Either way the instance is stopped, and runs no more.
func (in *instance) Free() { in.memory.free() }

// growOnHeap leaves the earlier bytes to the collector.
func growOnHeap(bytes []byte, size, limit int) []byte {
	if size > cap(bytes) {
		bytes = append(make([]byte, 0, min(2*size, limit)), bytes...)
	}
	return bytes[:size]
}

// account stops the instance if its query has no room for more bytes.
func (in *instance) account(bytes int) error {
	if in.pool == nil {
		return nil
	}
	err := in.pool.grow(int64(bytes))
	if err != nil {
		in.stop(err)
	}
	return err
}
