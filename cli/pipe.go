package cli

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/weft/weft/cli/internal/shell"
)

// outputOpen returns a context that ends when standard output is a pipe whose reader has gone.
var outputOpen = sync.OnceValue(func() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		if info, err := os.Stdout.Stat(); err == nil && info.Mode()&os.ModeNamedPipe != 0 && awaitClosedOutput() {
			cancel(shell.ErrOutputClosed)
		}
	}()
	return ctx
})

// whileOutputIsOpen runs a query that is for printing, and stops it once nothing would read
// that. One that has no rows to write just now wouldn't notice by itself.
func whileOutputIsOpen(ctx context.Context, run func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(outputOpen(), func() { cancel(shell.ErrOutputClosed) })()
	err := run(ctx)
	if cause := context.Cause(ctx); errors.Is(err, context.Canceled) && errors.Is(cause, shell.ErrOutputClosed) {
		return cause
	}
	return err
}
