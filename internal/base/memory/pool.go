// Package memory keeps the budget that queries share. It only counts bytes:
// an operator reserves before it allocates, and spills or fails when refused.
//
//	query := session.Child(limit)
//	defer query.Close()
//	held := query.NewReservation("sort")
//	if err := held.Grow(size); errors.Is(err, memory.ErrExhausted) {
//		// Spill, release and try again.
//	}
//
// It knows nothing of rows, and never waits: package sched says who may start.
package memory

import (
	"math"
	"sync"

	"github.com/weft/weft/internal/base/inject"
	"github.com/weft/weft/internal/base/temp"
)

// A Pool is a budget of bytes, safe for concurrent use.
// A nil Pool has no limit and counts nothing.
type Pool struct {
	// Workers is how many run the pool's query, for [Pool.Buffer].
	Workers int
	// Overflow is where the query keeps what doesn't fit.
	Overflow *temp.Space

	parent *Pool
	limit  int64

	mu       *sync.Mutex // one for a whole tree, so that a grant is all or nothing
	used     int64       // includes what children hold
	peak     int64
	children int64 // that are open
	closed   bool
	lasting  *Pool
}

// NewPool returns a pool of limit bytes, or an unlimited one if limit <= 0.
func NewPool(limit int64) *Pool {
	if limit <= 0 {
		limit = math.MaxInt64
	}
	return &Pool{limit: limit, mu: new(sync.Mutex)}
}

// Child returns a pool for one query. What it grants counts against both limit
// and p. With limit <= 0, only p bounds it.
func (p *Pool) Child(limit int64) *Pool {
	child := NewPool(limit)
	if p != nil {
		child.parent, child.mu = p, p.mu
		p.mu.Lock()
		defer p.mu.Unlock()
		p.children++
	}
	return child
}

// Lasting returns the pool for what outlasts p's query: half of the limit that the query shares with
// others, or else of its own. What is held there leaves less for the queries, but is not one of them.
func (p *Pool) Lasting() *Pool {
	if p == nil {
		return nil
	}
	if p.parent == nil {
		return NewPool(max(p.limit/2, 1))
	}
	if p.parent.parent != nil { // the query is within another
		return p.parent.Lasting()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.parent.lasting == nil {
		p.parent.lasting = &Pool{parent: p.parent, limit: p.parent.limit / 2, mu: p.mu}
	}
	return p.parent.lasting
}

// Close gives back all that p still holds. From then on its reservations,
// and its children's, count against neither p nor the pools above it.
func (p *Pool) Close() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.add(-p.used)
	if p.parent != nil && !p.closed {
		p.parent.children--
	}
	p.closed = true
}

// Used returns the bytes now reserved from p and its children.
func (p *Pool) Used() int64 {
	if p == nil {
		return 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.used
}

// Limit returns the most that p could grant: the least limit of it and those above it.
func (p *Pool) Limit() int64 {
	if p == nil {
		return math.MaxInt64
	}
	return min(p.limit, p.parent.Limit())
}

// IsPastHalf reports whether p, or a pool above it, would be over half full with more bytes.
func (p *Pool) IsPastHalf(more int64) bool {
	if p == nil {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for q := p; q != nil; q = q.parent {
		if more > q.limit/2-q.used {
			return true
		}
	}
	return false
}

// Peak returns the most that Used has ever been.
func (p *Pool) Peak() int64 {
	if p == nil {
		return 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.peak
}

// adjust takes n bytes for owner, or gives them back if n is negative.
func (p *Pool) adjust(owner string, n int64) error {
	if p == nil || n == 0 {
		return nil
	}
	refused := n > 0 && inject.Check(inject.Reserve) != nil
	p.mu.Lock()
	defer p.mu.Unlock()
	for q := p; q != nil && !q.closed; q = q.parent {
		if n > q.limit-q.used || refused {
			return &exhaustedError{owner: owner, wanted: n, used: q.used, limit: q.limit}
		}
	}
	p.add(n)
	return nil
}

// add records n more bytes in p and above. The caller holds the lock.
func (p *Pool) add(n int64) {
	for q := p; q != nil && !q.closed; q = q.parent {
		q.used += n
		q.peak = max(q.peak, q.used)
	}
}
