package growth

import (
	"context"
	"sync"
)

// A Chain is the [Record] of the largest value of a whole query, since that may pass through any
// operators. A variable, a table or a cache keeps the chain that made it, for the next one to go on with.
// A nil chain has no steps, and takes none from others.
type Chain struct {
	mu     sync.Mutex
	record Record
	parted int64 // the size of the largest value that has been taken apart
}

type chainKey struct{}

// WithChain returns a context for work that stores its result. The queries under it have one chain.
func WithChain(ctx context.Context) context.Context {
	if ChainOf(ctx) != nil {
		return ctx
	}
	return context.WithValue(ctx, chainKey{}, new(Chain))
}

// ChainOf returns the chain that [WithChain] has put in a context, or nil.
func ChainOf(ctx context.Context) *Chain {
	c, _ := ctx.Value(chainKey{}).(*Chain)
	return c
}

// Step is [Record.Step].
func (c *Chain) Step(function string, from, to int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.record.Step(function, from, to)
}

// TakeApart notes that a value of some size is being made into rows.
func (c *Chain) TakeApart(size int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.parted = max(c.parted, size)
}

// Gather is [Chain.Step] for a function of many rows. Those may be the parts of a value, which it never sees whole.
func (c *Chain) Gather(function string, from, to int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.record.Step(function, max(from, c.parted), to)
}

// KeptBy returns the chain that stored values of some size should keep: none if they are too small to be this one's.
func (c *Chain) KeptBy(size int64) *Chain {
	record := c.Record()
	if record.size == 0 || float64(2*size) < record.size {
		return nil
	}
	return &Chain{record: record}
}

// Assign is [Chain.KeptBy] for a lone value. If that is larger, something unwatched has grown it, which counts as a step.
func (c *Chain) Assign(size int64) (*Chain, error) {
	kept := c.KeptBy(size)
	if kept == nil {
		return nil, nil
	}
	err := kept.record.Step("setting a variable", int64(kept.record.size), size)
	kept.record.size = float64(size) // so that small additions never add up to a step
	return kept, err
}

// Record returns that so far.
func (c *Chain) Record() Record {
	if c == nil {
		return Record{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.record
}

// Continue goes on from where another chain is, if that has the larger value.
func (c *Chain) Continue(other *Chain) {
	if c == nil {
		return
	}
	record := other.Record()
	c.mu.Lock()
	defer c.mu.Unlock()
	if record.size > c.record.size {
		c.record = record
	}
}
