package spark

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/parallel"
)

const (
	beatInterval = 200 * time.Millisecond
	beatBytes    = 3 << 10          // so that a pipe which nobody reads is soon full
	stallLimit   = 30 * time.Second // that a write may wait; should Spark be that slow, it runs the task again
	gracePeriod  = time.Second      // for a stopped task's clean-ups
)

// An output is a worker's lines to Spark, and its watch for the job's end.
type output struct {
	file, job *os.File
	stopPath  string

	mu      sync.Mutex
	line    []byte
	waiting atomic.Pointer[time.Time] // since when a write has been under way
}

func (o *output) write(word, mark string, data []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.line = append(base64.StdEncoding.AppendEncode(append(o.line[:0], word+"\t"+mark...), data), '\n')
	o.waiting.Store(new(time.Now()))
	defer o.waiting.Store(nil)
	if _, err := o.file.Write(o.line); err != nil {
		return fmt.Errorf("%w: %w", errAbandoned, err)
	}
	return nil
}

// supervise runs a task, and returns the process's status. It doesn't wait long for one
// that has been stopped, since user code may never return.
func (o *output) supervise(task func(context.Context) error) (status int) {
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	go o.beat(stop)
	go o.watch(stop)
	ended := make(chan error, 1)
	go func() {
		err := o.stopped()
		if err == nil {
			err = parallel.Workers(ctx, 1, func(ctx context.Context, _ int) error { return task(ctx) })
		}
		if err != nil {
			err = o.report(cmp.Or(context.Cause(ctx), err))
		}
		o.mu.Lock() // for good, so that no beat is cut short
		ended <- err
	}()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
		select {
		case err = <-ended:
		case <-time.After(gracePeriod):
			err = context.Cause(ctx)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "weft:", err)
		return 1
	}
	return 0
}

var errAbandoned = errors.New("the task was abandoned")

// report sends a failure in the stream, since Spark keeps little of standard error. It also
// leaves it as the stop file: Spark retries a failed task, which need not get so far again.
// But input is also cut short when Spark loses an executor, and then a retry will succeed.
func (o *output) report(failure error) error {
	if errors.Is(failure, errAbandoned) {
		return failure
	}
	encoded, temporary := cluster.EncodeFailure(failure), o.stopPath+strconv.Itoa(os.Getpid())
	if !errors.Is(failure, cluster.ErrInconsistent) && os.WriteFile(temporary, encoded, 0o600) == nil {
		_ = os.Rename(temporary, o.stopPath)
	}
	return o.write(failureWord, failureMark, encoded)
}

// stopped returns why the job is over, or nil if it is not known to be.
func (o *output) stopped() error {
	if info, err := o.job.Stat(); err == nil && info.Size() == 0 {
		return fmt.Errorf("%w: the driver has stopped the job", errAbandoned)
	}
	encoded, err := os.ReadFile(o.stopPath)
	if err != nil {
		return nil
	}
	return cluster.DecodeFailure(encoded)
}

func (o *output) beat(stop context.CancelCauseFunc) {
	padding := make([]byte, beatBytes)
	for range time.Tick(beatInterval) {
		if err := o.write(beatWord, "", padding); err != nil {
			stop(err)
			return
		}
	}
}

func (o *output) watch(stop context.CancelCauseFunc) {
	for range time.Tick(beatInterval) {
		err := o.stopped()
		if since := o.waiting.Load(); since != nil && time.Since(*since) > stallLimit {
			err = fmt.Errorf("%w: nothing has read its output for %v", errAbandoned, stallLimit)
		}
		if err != nil {
			stop(err)
			return
		}
	}
}
