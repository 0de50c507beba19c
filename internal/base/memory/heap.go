package memory

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// BoundHeap sets Go's soft limit, unless the user has, so that the whole process stays within twice
// what queries may hold, or 128 MiB. A limit of 0 is the default one.
func BoundHeap(limit int64) {
	const leastResident, code = 128 << 20, 58 << 20 // the latter is for the program's own pages
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	dropCode()
	if limit <= 0 {
		softLimit.Store(0)
		if Machine() > 0 {
			debug.SetMemoryLimit(Machine() / 10 * 9)
		}
		return
	}
	limit = min(limit, math.MaxInt64/2)
	softLimit.Store(max(min(2*limit-code, limit+limit/2), leastResident-code))
	setSoftLimit()
	startReviews()
}

var (
	softLimit    atomic.Int64
	lastDrop     atomic.Int64 // the second in which the code was last dropped
	startReviews = sync.OnceFunc(reviewAfterCollection)
)

func reviewAfterCollection() {
	runtime.AddCleanup(new(*byte), func(struct{}) {
		setSoftLimit()
		reviewAfterCollection()
	}, struct{}{})
}

// setSoftLimit yields to what is live, such as a page of each of a thousand columns. A limit below
// that would free nothing, and the collector would never rest.
func setSoftLimit() {
	const runtimeBytes = 10 << 20
	soft := softLimit.Load()
	if soft == 0 {
		return
	}
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := int64(sample[0].Value.Uint64())
	debug.SetMemoryLimit(max(soft, live+live/8+runtimeBytes))
	// By now a query has been planned, and needs only the code of its loops.
	if now := time.Now().Unix(); live > soft/4 && lastDrop.Swap(now) != now {
		dropCode()
	}
}
