package testenv

import "runtime"

// LiveBytes returns the size of the heap, less its garbage.
func LiveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // for what pools hold
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
