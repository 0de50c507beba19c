// Package wait sleeps in a way that a context can cut short.
package wait

import (
	"context"
	"time"
)

// For returns after d, or once the context has ended, and then with its error.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
