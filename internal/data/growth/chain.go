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
