package pipeline

import "sync/atomic"

// A Tally counts how far a query has come. Any goroutine may read it meanwhile.
type Tally struct {
	Read, Written atomic.Int64 // rows
	ToRead        atomic.Int64 // an estimate of all that Read will come to, or 0
	Spilled       atomic.Int64 // bytes
}
