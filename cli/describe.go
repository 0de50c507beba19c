package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weft/weft/cli/internal/summary"
	"github.com/weft/weft/frame"
)

type describeFlags struct {
	engineFlags
	printFlags
}

func newDescribe(opts []frame.Option) *cobra.Command {
	var f describeFlags
	cmd := &cobra.Command{
		Use:   "describe [flags] PATH",
		Short: "Summarise each column of a file",
		Long: `Print each column's type, NULLs, distinct values and range, with a histogram of numbers and times
or the commonest values of text. The counts are exact.

The fields of a struct follow it, and arrays and maps are measured by their length. NaN and the
infinities are left out of the range, and counted beside the histogram.

The path may be a folder or a glob, or - for CSV on standard input.`,
		Example: `  weft describe penguins.csv
  weft describe 'logs/*.jsonl.gz' --format csv
  weft describe sales.csv --encoding windows-1252 --date-format dd/MM/yyyy`,
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return dataExtensions, cobra.ShellCompDirectiveFilterFileExt
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("give the path of a file, a folder or a glob")
			}
			if len(args) > 1 {
				return errors.New("give one path; put quotes around a glob, and = before the value of a flag that needs none")
			}
			return whileOutputIsOpen(cmd.Context(), func(ctx context.Context) error { return f.run(ctx, opts, args[0]) })
		},
	}
	cmd.Flags().SortFlags = false
	f.printFlags.register(cmd.Flags())
	f.engineFlags.register(cmd.Flags())
	return cmd
}

func (f *describeFlags) run(ctx context.Context, own []frame.Option, path string) error {
	opts, err := f.options()
	if err != nil {
		return err
	}
	reading, err := f.reading.options("", nil)
	if err != nil {
		return err
	}
	const view = "described"
	session := frame.NewSession(slices.Concat(own, opts, []frame.Option{frame.View(view, read(ctx, path, reading))})...)
	var columns []summary.Column
	err = f.rejects.around(ctx, func() (err error) {
		columns, err = summary.Of(ctx, session, view, progressBar(false))
		return err
	})
	switch width, _ := f.room(); {
	case err != nil:
		return err
	case f.format.isTable():
		return summary.Print(newOutput(), columns, width)
	}
	return f.print(ctx, frame.FromStructs(columns), listing, nil)
}
