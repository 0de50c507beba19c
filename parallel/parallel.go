// Package parallel spreads numbered partitions of work over a few goroutines, and runs
// named jobs as a [Batch].
//
//	err := parallel.ForEach(ctx, 4, len(paths), func(ctx context.Context, i int) error {
//		return convert(ctx, paths[i])
//	})
//
// The first failure cancels the context that the other calls were given, and is
// the error returned. Nothing returns until every call that it began has ended.
//
// A panic in a call becomes a [*PanicError], and [runtime.Goexit] becomes an
// error too. Work for a single worker runs on the caller's goroutine, which
// Goexit ends as usual.
package parallel

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

var errGoexit = errors.New("runtime.Goexit was called in a worker")

// ForEach calls f for each i from 0 to n-1, on at most workers goroutines, or
// GOMAXPROCS of them if workers <= 0. A worker takes the lowest remaining i as
// soon as it is free. Once ctx is done no further call begins, and if any were
// left the result is ctx's error.
func ForEach(ctx context.Context, workers, n int, f func(ctx context.Context, i int) error) error {
	if n <= 0 {
		return nil
	}
	var taken atomic.Int64
	return Workers(ctx, min(orAllCores(workers), n), func(ctx context.Context, _ int) error {
		for {
			i := taken.Add(1) - 1
			if i >= int64(n) {
				return nil
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := f(ctx, int(i)); err != nil {
				return err
			}
		}
	})
}

// Map is [ForEach] for calls that have a result. It returns the results in
// order of i, or nil and the first error.
func Map[R any](ctx context.Context, workers, n int, f func(ctx context.Context, i int) (R, error)) ([]R, error) {
	results := make([]R, max(n, 0))
	err := ForEach(ctx, workers, n, func(ctx context.Context, i int) (err error) {
		results[i], err = f(ctx, i)
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// Workers makes n calls of f, or GOMAXPROCS if n <= 0, numbered from 0 and all
// running at once. It suits workers that own some state and find their own
// work. Every call is made even if ctx is done, so f should watch ctx.
func Workers(ctx context.Context, n int, f func(ctx context.Context, worker int) error) error {
	n = orAllCores(n)
	if n == 1 {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		return callRecovering(ctx, 0, f)
	}
	group, ctx := errgroup.WithContext(ctx)
	for worker := range n {
		group.Go(func() error {
			returned := false
			defer func() {
				if !returned {
					// An exiting goroutine can return nothing, so another fails in its place.
					group.Go(func() error { return errGoexit })
				}
			}()
			err := callRecovering(ctx, worker, f)
			returned = true
			return err
		})
	}
	return group.Wait()
}

func orAllCores(workers int) int {
	if workers <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return workers
}
