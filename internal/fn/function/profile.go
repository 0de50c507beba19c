package function

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
)

// A Profile counts the calls of user functions, for EXPLAIN ANALYZE.
type Profile struct {
	mu    sync.Mutex
	usage map[*Function]Usage
}

// Usage is what one function cost, over all workers.
type Usage struct {
	Name  string
	Calls int
	Time  time.Duration
}

// Add records some calls of f.
func (p *Profile) Add(f *Function, calls int, elapsed time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.usage == nil {
		p.usage = map[*Function]Usage{}
	}
	u := p.usage[f]
	p.usage[f] = Usage{f.Name, u.Calls + calls, u.Time + elapsed}
}

// Usage lists the functions that were called, by name.
func (p *Profile) Usage() []Usage {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.SortedFunc(maps.Values(p.usage), func(a, b Usage) int { return cmp.Compare(a.Name, b.Name) })
}
