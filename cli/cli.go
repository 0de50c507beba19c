// Package cli is the weft command. A program of your own gets the same command, with
// its functions in it:
//
//	func main() {
//		cli.Main(frame.Functions(udf.Func1("shout", strings.ToUpper)))
//	}
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weft/weft/frame"
)

const (
	exitFailure     = 1
	exitInterrupted = 130 // as a shell reports Ctrl-C
)

// Main runs the command on the process's arguments, then exits. The options apply to
// every query, unless a flag overrides them.
//
// Results go to standard output and all else to standard error. The status is 1 after
// a failure and 130 after Ctrl-C.
func Main(opts ...frame.Option) { os.Exit(run(opts)) }

func run(opts []frame.Option) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C doesn't wait for the clean-up
	// A closed pipe then gives an error, so temporary files are still removed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	root := newRoot(opts)
	switch err := execute(ctx, root); {
	case err == nil, errors.Is(err, errOutputClosed):
		return 0
	case ctx.Err() != nil:
		report("interrupted")
		return exitInterrupted
	default:
		report(err.Error())
		return exitFailure
	}
}

func newRoot(opts []frame.Option) *cobra.Command {
	root := &cobra.Command{
		Use:           filepath.Base(os.Args[0]),
		Short:         "Query CSV, JSON Lines, Parquet and Arrow files with SQL",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.CompletionOptions.HiddenDefaultCmd = true
	root.AddCommand(newSQL(opts), newFunctions(opts), newGen())
	return root
}

func execute(ctx context.Context, root *cobra.Command) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return root.ExecuteContext(ctx)
}

// prefix starts every message, as it does the library's errors.
const prefix = "weft: "

// report writes a message to standard error.
func report(message string) {
	fmt.Fprintln(messages, prefix+harmless(strings.TrimPrefix(strings.TrimSpace(message), prefix)))
}
