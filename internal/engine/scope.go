package engine

import (
	"context"
	"sync/atomic"
)

// A Scope is the batch job that queries belong to.
type Scope struct {
	Config              // for what a query doesn't set; its pool overrides the query's
	Rows   atomic.Int64 // that the queries have written
}

type scopeKey struct{}

// Context returns a context whose queries belong to s. A nil s stands for no job.
func (s *Scope) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, scopeKey{}, s)
}

func scopeOf(ctx context.Context) *Scope {
	s, _ := ctx.Value(scopeKey{}).(*Scope)
	return s
}
