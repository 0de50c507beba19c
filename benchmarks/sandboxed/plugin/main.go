// Plugin is the guest of the sandbox's benchmark.
package main

import (
	"github.com/weft/weft/benchmarks/sandboxed/workloads"
	"github.com/weft/weft/sandbox/guest"
)

func init() {
	for _, w := range workloads.All() {
		guest.Export(w.Call, w.Loop)
	}
}

func main() {}
