package parallel_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/weft/weft/parallel"
)

func TestMapCallsEachOnceAndKeepsOrder(t *testing.T) {
	for _, workers := range []int{-1, 0, 1, 3, 200} {
		for _, n := range []int{-1, 0, 1, 100} {
			var calls atomic.Int64
			got, err := parallel.Map(t.Context(), workers, n, func(_ context.Context, i int) (int, error) {
				calls.Add(1)
				return i * i, nil
			})
			var want []int
			for i := range n {
				want = append(want, i*i)
			}
			if err != nil || !slices.Equal(got, want) || int(calls.Load()) != len(want) {
				t.Errorf("%d workers, n = %d: got %v, %v in %d calls", workers, n, got, err, calls.Load())
			}
		}
	}
}

func TestFreeWorkerTakesNextPartition(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers, n = 3, 10
		var begun, finish [n]chan struct{}
		for i := range n {
			begun[i], finish[i] = make(chan struct{}, 1), make(chan struct{})
		}
		go func() {
			// Partitions 0 and 1 stay busy, so the third worker must take all the rest.
			for last := workers - 1; last < n; last++ {
				synctest.Wait()
				for i := range n {
					if got := len(begun[i]) == 1; got != (i <= last) {
						t.Errorf("while %d runs, partition %d has begun: %t", last, i, got)
					}
				}
				close(finish[last])
			}
			close(finish[0])
			close(finish[1])
		}()
		err := parallel.ForEach(t.Context(), workers, n, func(_ context.Context, i int) error {
			begun[i] <- struct{}{}
			<-finish[i]
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func TestFirstFailureCancelsTheRest(t *testing.T) {
	for name, c := range map[string]struct {
		fail func() error
		want string
	}{
		"error":  {func() error { return io.EOF }, "EOF"},
		"panic":  {func() error { panic(42) }, "panic: 42"},
		"Goexit": {func() error { runtime.Goexit(); return nil }, "runtime.Goexit was called in a worker"},
	} {
		t.Run(name, func(t *testing.T) {
			var ended atomic.Int64
			got, err := parallel.Map(t.Context(), 3, 100, func(ctx context.Context, i int) (int, error) {
				defer ended.Add(1)
				if i == 2 {
					return 0, c.fail()
				}
				<-ctx.Done()
				return 0, ctx.Err()
			})
			if got != nil || err == nil || err.Error() != c.want || ended.Load() > 3 {
				t.Errorf("got %v, %v after %d calls; want %s after at most 3", got, err, ended.Load(), c.want)
			}
		})
	}
}

func TestPanicKeepsCauseAndStack(t *testing.T) {
	for _, workers := range []int{1, 2} {
		err := parallel.Workers(t.Context(), workers, func(context.Context, int) error { panic(io.EOF) })
		p, ok := errors.AsType[*parallel.PanicError](err)
		if !ok || !errors.Is(err, io.EOF) || !bytes.Contains(p.Stack, []byte(t.Name()+".func")) {
			t.Errorf("%d workers: got %#v", workers, err)
		}
	}
}

func TestCancelledContextBeginsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, workers := range []int{1, 4} {
		err := parallel.ForEach(ctx, workers, 10, func(context.Context, int) error { return io.EOF })
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%d workers: got %v, want %v", workers, err, context.Canceled)
		}
	}
}

func TestSingleWorkerIsTheCaller(t *testing.T) {
	for _, c := range []struct{ workers, n int }{{1, 3}, {3, 1}} {
		err := parallel.ForEach(t.Context(), c.workers, c.n, func(context.Context, int) error { panic("here") })
		if p, ok := errors.AsType[*parallel.PanicError](err); !ok || !bytes.Contains(p.Stack, []byte("testing.tRunner")) {
			t.Errorf("%+v: the call did not run on the test's goroutine: %v", c, err)
		}
	}
}

func TestWorkersRunAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := make([]int, 5)
		var arrived sync.WaitGroup
		arrived.Add(5)
		err := parallel.Workers(t.Context(), len(calls), func(_ context.Context, worker int) error {
			calls[worker]++
			arrived.Done()
			arrived.Wait()
			return nil
		})
		if err != nil || !slices.Equal(calls, []int{1, 1, 1, 1, 1}) {
			t.Errorf("got calls %v, %v", calls, err)
		}
	})
}
