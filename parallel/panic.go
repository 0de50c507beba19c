package parallel

import (
	"context"
	"fmt"
	"runtime/debug"
)

// A PanicError reports a panic that was recovered in a worker.
type PanicError struct {
	Value any    // what was passed to panic
	Stack []byte // the worker's stack at the time, as [debug.Stack] formats it
}

// Error gives the value without the stack, as in "panic: no such shard".
func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v", e.Value) }

// Unwrap returns the value if it is an error, and nil otherwise.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

func callRecovering(ctx context.Context, worker int, f func(context.Context, int) error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: value, Stack: debug.Stack()}
		}
	}()
	return f(ctx, worker)
}
