package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/bridge"
)

// sqlFlags are the flags of weft sql.
type sqlFlags struct {
	tables, tableResources, fileResources []string
	script, format, output, memoryLimit   string
	workers                               int
	verbose                               bool
	reading, writing                      fileFlags
	plugins                               pluginFlags
	rejects                               rejects
}

func newSQL(opts []frame.Option) *cobra.Command {
	var f sqlFlags
	cmd := &cobra.Command{
		Use:   "sql [flags] ['QUERY']",
		Short: "Run SQL over files",
		Long: `Run a query, or several statements with semicolons between them, in the SELECT of Spark SQL 4.

A path's extension picks its format, and a path may be a folder or a glob. The flags from --schema to
--rejects apply to every table, or to one if the value starts with its name: --separator 't=;'.`,
		Example: `  weft sql -t f=flights.csv 'SELECT origin, count(*) AS n FROM f GROUP BY origin ORDER BY n DESC LIMIT 5'
  weft sql -t logs='logs/*.jsonl' -f report.sql -o report.parquet
  cat people.csv | weft sql -t t=- --format jsonl 'SELECT * FROM t'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			given, err := f.sessionOptions(cmd)
			if err != nil {
				return err
			}
			script, err := readScript(cmd.Context(), args, f.script)
			if err != nil {
				return err
			}
			session := frame.NewSession(slices.Concat(opts, given)...)
			return f.rejects.around(cmd.Context(), func() error { return f.run(cmd.Context(), session, script) })
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&f.tables, "table", "t", nil, "read `NAME=PATH` as a table; the path - is CSV on standard input")
	flags.StringVarP(&f.script, "file", "f", "", "read the SQL from a `FILE`, or from standard input if that is -")
	flags.StringVar(&f.format, "format", "table", "print results in a `FORMAT`: table, csv or jsonl")
	flags.StringVarP(&f.output, "output", "o", "", "write the last query's result to a `PATH` ending in .parquet, .arrow, .csv or .jsonl")
	flags.IntVar(&f.workers, "workers", 0, "use `N` cores (default all)")
	flags.StringVar(&f.memoryLimit, "memory-limit", "", "hold at most `SIZE` in memory, such as 256MiB, and the rest on disk (default 60% of memory)")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "log each query's rows, memory and time")
	flags.StringArrayVar(&f.fileResources, "file-resource", nil, "offer `NAME=PATH` to functions as a file")
	flags.StringArrayVar(&f.tableResources, "table-resource", nil, "offer `NAME=PATH` to functions as a table")
	f.plugins.register(flags)
	f.reading, f.writing = register(flags, append(slices.Clip(readFlags), f.rejects.flag())), register(flags, writeFlags)
	return cmd
}

func (f *sqlFlags) sessionOptions(cmd *cobra.Command) (opts []frame.Option, err error) {
	if cmd.Flags().Changed("workers") {
		opts = append(opts, frame.Workers(f.workers))
	}
	if f.verbose {
		opts = append(opts, frame.Logger(slog.New(slog.NewTextHandler(messages, nil))))
	}
	var bytes int64
	if f.memoryLimit != "" {
		if bytes, err = parseSize("--memory-limit", f.memoryLimit); err != nil {
			return nil, err
		}
		opts = append(opts, frame.MemoryLimit(bytes))
	}
	boundHeap(bytes)
	plugins, err := f.plugins.load(cmd.Context(), slices.Concat(f.fileResources, f.tableResources))
	if err != nil {
		return nil, err
	}
	opts = append(opts, plugins...)
	inputs, names, err := f.inputs()
	for _, in := range inputs {
		if in.table == nil {
			opts = append(opts, frame.FileResource(in.name, in.path))
			continue
		}
		reading, err := f.reading.options(in.name, names)
		if err != nil {
			return nil, err
		}
		opts = append(opts, in.table(in.name, read(cmd.Context(), in.path, reading)))
	}
	return opts, err
}

func parseSize(flag, text string) (int64, error) {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes > math.MaxInt64 {
		return 0, fmt.Errorf("%s must be a size such as 256MiB, not %q", flag, text)
	}
	return int64(bytes), nil
}

// An input is the NAME=PATH of a table or a resource.
type input struct {
	name, path string
	table      func(string, *frame.DataFrame) frame.Option // nil for a file resource
}

// inputs also returns their names, in lower case.
func (f *sqlFlags) inputs() (inputs []input, names map[string]bool, err error) {
	names = map[string]bool{}
	stdinTaken := f.script == stdinPath
	for _, group := range []struct {
		flag  string
		pairs []string
		table func(string, *frame.DataFrame) frame.Option
	}{
		{"--table", f.tables, frame.View},
		{"--table-resource", f.tableResources, frame.TableResource},
		{"--file-resource", f.fileResources, nil},
	} {
		seen := map[string]bool{}
		for _, pair := range group.pairs {
			name, path, _ := strings.Cut(pair, "=")
			key := strings.ToLower(name)
			switch {
			case name == "" || path == "":
				return nil, nil, fmt.Errorf("%s needs NAME=PATH, not %q", group.flag, pair)
			case seen[key]:
				return nil, nil, fmt.Errorf("%s names %q twice", group.flag, name)
			case path == stdinPath && stdinTaken:
				return nil, nil, errors.New("standard input can be read only once")
			}
			seen[key], names[key], stdinTaken = true, true, stdinTaken || path == stdinPath
			inputs = append(inputs, input{name, path, group.table})
		}
	}
	return inputs, names, nil
}

func (f *sqlFlags) run(ctx context.Context, session *frame.Session, script string) error {
	statements, err := parseScript(script)
	if err != nil {
		return err
	}
	writing, err := f.writing.options("", nil)
	if err != nil {
		return err
	}
	saved := -1 // the statement whose result goes to --output
	for i, s := range statements {
		if s.isQuery && f.output != "" {
			saved = i
		}
	}
	switch {
	case writers[f.format] == nil && f.format != "table":
		return fmt.Errorf("--format must be table, csv or jsonl, not %q", f.format)
	case f.output != "" && saved < 0:
		return errors.New("--output needs a query")
	case f.output == "" && f.format == "table" && len(writing) > 0:
		return errors.New("the flags for writing need --output, or --format csv or jsonl")
	}
	for i, s := range statements {
		switch df := session.SQL(s.text); {
		case i == saved:
			err = f.save(ctx, df, append(writing, progressBar(false)))
		case !s.isQuery && !s.isExplain:
			_, err = df.Schema()
		case f.format == "table":
			err = printTable(ctx, df, s.isExplain)
		case saved >= 0:
			err = writers[f.format](df, ctx, "standard output", frame.ToWriter(newOutput()), progressBar(true))
		default:
			err = writers[f.format](df, ctx, "standard output", append(writing, frame.ToWriter(newOutput()), progressBar(true))...)
		}
		if err != nil {
			return s.blame(err)
		}
	}
	return nil
}

var writers = map[string]func(*frame.DataFrame, context.Context, string, ...frame.Option) error{
	"csv": (*frame.DataFrame).WriteCSV, "jsonl": (*frame.DataFrame).WriteJSONL,
}

// save writes to --output. A path without an extension, as a folder of partitions has,
// gets the --format, or else Parquet.
func (f *sqlFlags) save(ctx context.Context, df *frame.DataFrame, opts []frame.Option) error {
	switch write := writers[f.format]; {
	case filepath.Ext(f.output) != "":
		return df.Write(ctx, f.output, opts...)
	case write != nil:
		return write(df, ctx, f.output, opts...)
	}
	return df.WriteParquet(ctx, f.output, opts...)
}

// printTable prints rows in a grid, or a plan as the lines that it is.
func printTable(ctx context.Context, df *frame.DataFrame, isPlan bool) error {
	table, err := df.Collect(ctx, progressBar(false))
	if err != nil {
		return err
	}
	text, err := bridge.Grid(ctx, table)
	if err != nil {
		return err
	}
	if isPlan {
		text, _ = table.Column(0).Text(0)
	}
	_, err = fmt.Fprintln(newOutput(), text)
	return err
}
