package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weft/weft/cli/internal/shell"
	"github.com/weft/weft/frame"
	"github.com/weft/weft/source"
)

// sqlFlags are the flags that weft sql and weft shell share.
type sqlFlags struct {
	sessionFlags
	printFlags
	script, output string
	timing         bool
	writing        fileFlags
	key            []string
	table          source.Destination // if the output is one
	iceberg        icebergFlags

	hasTables bool // and has said that they are not kept
}

func (f *sqlFlags) register(flags *pflag.FlagSet) {
	flags.SortFlags = false
	f.printFlags.register(flags)
	flags.Var(&f.maxRows, "max-rows", "show at most `N` rows on a terminal, or all, or a screen")
	flags.Var(&f.chart, "chart", "draw results as a `KIND` of chart: bar, line, histogram or none")
	flags.BoolVar(&f.timing, "timing", false, "tell how long each statement takes")
	f.sessionFlags.register(flags)
	f.writing = register(flags, writeFlags)
	f.iceberg.register(flags)
}

func newSQL(opts []frame.Option) *cobra.Command {
	var f sqlFlags
	cmd := &cobra.Command{
		Use:   "sql [flags] ['QUERY']",
		Short: "Run SQL over files",
		Long: `Run a query, or several statements with semicolons between them, in the SELECT of Spark SQL 4.

A table is a path in quotes, a name from --table, or one in a database from --attach.
A path's extension picks its format, and a path may be a folder or a glob.
The flags from --schema to --rejects apply to every table, or to one if the
value starts with its name: --separator 't=;'.`,
		Example: `  weft sql "SELECT origin, count(*) AS n FROM 'flights.csv' GROUP BY origin ORDER BY n DESC LIMIT 5"
  weft sql -t logs='logs/*.jsonl' -f report.sql -o report.parquet
  weft sql --attach pg=postgres://localhost/shop -o pg.totals --key city 'SELECT city, count(*) AS n FROM pg.orders GROUP BY city'
  cat people.csv | weft sql -t t=- --format jsonl 'SELECT * FROM t'`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			session, err := f.open(ctx, opts, f.script == stdinPath)
			if err != nil {
				return err
			}
			defer f.attached.close()
			if f.table, err = f.outputTable(); err != nil {
				return err
			}
			script, err := readScript(ctx, args, f.script)
			if err != nil {
				return err
			}
			if writing, _ := f.writing.options("", nil); len(writing) > 0 && f.output == "" && f.format.isTable() {
				return errors.New("the flags for writing need --output, or --format csv or jsonl")
			}
			if f.output == "" && f.iceberg.isFor("") {
				return errors.New("--iceberg and --replace-where need --output")
			}
			return f.rejects.around(ctx, func() error { return f.run(ctx, session, script) })
		},
	}
	cmd.Flags().StringVarP(&f.script, "file", "f", "", "read the SQL from a `FILE`, or from standard input if that is -")
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write the last query's result to a `PATH` ending in .parquet, .arrow, .csv, .jsonl, .xlsx or .svg, or to an attached NAME.TABLE")
	cmd.Flags().StringSliceVar(&f.key, "key", nil, "upsert into the output table by this `COLUMN`; may be repeated")
	f.register(cmd.Flags())
	return cmd
}

// run executes a script, up to its first failure.
func (f *sqlFlags) run(ctx context.Context, session *frame.Session, script string) error {
	statements, err := parseScript(script)
	if err != nil {
		return err
	}
	if f.output != "" && !slices.ContainsFunc(statements, statement.isTable) {
		return errors.New("--output needs a query")
	}
	for i, s := range statements {
		savesLater := f.output != "" && slices.ContainsFunc(statements[i+1:], statement.isTable)
		err := f.execute(ctx, session, s, f.output != "" && s.isTable() && !savesLater)
		if err != nil && (!savesLater || !errors.Is(err, shell.ErrOutputClosed)) { // a closed pipe mustn't cost the file
			return err
		}
	}
	return nil
}

// execute runs a statement, and saves or prints its result.
func (f *sqlFlags) execute(ctx context.Context, session *frame.Session, s statement, saves bool) error {
	start := time.Now()
	writing, err := f.fileOptions()
	if err != nil {
		return err
	}
	if s.result == noResult {
		err = session.Exec(ctx, s.text)
	} else {
		err = f.deliver(ctx, session.SQLContext(ctx, s.text), s, saves, writing)
	}
	if err == nil && s.makesTable && !f.hasTables {
		f.hasTables = true
		fmt.Fprintln(messages, prefix+"tables are not kept after this session; write files with INSERT OVERWRITE DIRECTORY or --output")
	}
	if err == nil && f.timing {
		fmt.Fprintf(messages, "Time: %.3f s\n", time.Since(start).Seconds())
	}
	return s.blame(err)
}

func (f *sqlFlags) deliver(ctx context.Context, df *frame.DataFrame, s statement, saves bool, writing []frame.Option) error {
	if s.isComputed {
		schema, err := df.SchemaContext(ctx)
		if err != nil || len(schema) == 0 && !saves {
			return err
		}
	}
	switch {
	case saves:
		return f.save(ctx, df, append(writing, progressBar(false)))
	case f.output != "": // the flags for writing are for that alone
		return f.print(ctx, df, s.result, nil)
	}
	return f.print(ctx, df, s.result, writing)
}

// save writes to --output. A path without an extension, as a folder of partitions has,
// gets the --format, or else Parquet.
func (f *sqlFlags) save(ctx context.Context, df *frame.DataFrame, opts []frame.Option) error {
	switch {
	case f.table != nil:
		return df.WriteSink(ctx, f.table, opts...)
	case f.iceberg.isFor(f.output):
		return f.iceberg.save(ctx, df, f.output, f.writing)
	case f.chart != "" || isImage(f.output):
		return f.saveChart(ctx, df, f.output, f.writing)
	case filepath.Ext(f.output) != "":
		return df.Write(ctx, f.output, opts...)
	case f.format.isTable():
		return df.WriteParquet(ctx, f.output, opts...)
	}
	return writers[f.format](df, ctx, f.output, opts...)
}
