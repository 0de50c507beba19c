package frame

import (
	"context"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/csv"
	"github.com/weft/weft/internal/format/formats"
	"github.com/weft/weft/internal/format/json"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/internal/format/parquet"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// WriteCSV runs the query and writes its rows, in order, under a header. NULL is written as an
// empty field, the empty string as "", and a timestamp with its offset. A path that ends in
// .tsv gets tabs, and one in .gz, .zst or .xz is compressed.
//
// The file takes its name only once it is whole, so a failure leaves an earlier one as it was.
func (df *DataFrame) WriteCSV(ctx context.Context, path string, opts ...Option) error {
	return df.write(ctx, csv.Format, path, opts)
}

// WriteJSONL is [DataFrame.WriteCSV] for JSON Lines: an object for each row, with every column.
func (df *DataFrame) WriteJSONL(ctx context.Context, path string, opts ...Option) error {
	return df.write(ctx, json.Format, path, opts)
}

// WriteParquet is [DataFrame.WriteCSV] for Parquet, which keeps every type, user-defined
// ones too. A row group has at most a million rows.
func (df *DataFrame) WriteParquet(ctx context.Context, path string, opts ...Option) error {
	return df.write(ctx, parquet.Format, path, opts)
}

// Write picks the writer by the extension of the path, as [Read] does.
func (df *DataFrame) Write(ctx context.Context, path string, opts ...Option) error {
	path, opts = cutSheet(path, opts)
	f, err := formatFor(path, opts)
	if err != nil {
		df.job(only("View", opts)).Abandon()
		return ours(err)
	}
	return df.write(ctx, f, path, opts)
}

func formatFor(path string, opts []Option) (*format.Format, error) {
	f := only("Format", opts).Format
	if f == nil {
		f, _ = lo.Find(formats.All(), func(f *format.Format) bool { return f.Holds(path) })
	}
	if f == nil {
		return nil, format.UnknownFormat(formats.All(), path)
	}
	return f, nil
}

// WriteSink runs the query and gives its rows, in order, to the sink that to starts. It commits
// that if all went well, and otherwise aborts it.
func (df *DataFrame) WriteSink(ctx context.Context, to source.Destination, opts ...Option) error {
	s, err := df.configure(opts, "WriteSink", option.Query)
	if err != nil {
		return ours(err)
	}
	job := df.job(s)
	return ours(job.Run(ctx, ownSink(calendar.NewContext(ctx, job.Zone(ctx)), to)))
}

func ownSink(ctx context.Context, to source.Destination) engine.NewSink {
	return func(schema types.Schema, pool *memory.Pool) (source.Sink, error) {
		return native.Declared(engine.Within(ctx, pool), to, schema)
	}
}

func (df *DataFrame) write(ctx context.Context, f *format.Format, path string, opts []Option) error {
	s, err := df.configure(opts, "Write"+callsOf(f).name, callsOf(f).write|option.Query)
	if err != nil {
		return ours(err)
	}
	job := df.job(s)
	s.File.Zone = job.Zone(ctx)
	return ours(job.Run(ctx, fileSink(ctx, f, path, s)))
}

func fileSink(ctx context.Context, f *format.Format, path string, s *option.Settings) engine.NewSink {
	return func(schema types.Schema, pool *memory.Pool) (source.Sink, error) {
		s.File.Memory, s.File.Printout = pool, &codec.Printout{Ctx: ctx}
		return format.NewSink(ctx, f, path, schema, s.File)
	}
}
