package frame

import (
	"cmp"
	"log/slog"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/csv"
	"github.com/weft/weft/internal/format/formats"
	"github.com/weft/weft/internal/format/json"
	"github.com/weft/weft/internal/format/parquet"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// ReadCSV returns the table in a file, a folder or the matches of a glob, any of which may
// be compressed with gzip, zstd, bzip2 or xz, or zipped. Each run reads the files as they are
// then. The separator, the header and the types are found unaided, in a pass over each file
// that is new or has changed; a given [Schema] spares that pass. Folders named key=value give
// columns too.
//
// In a folder or a glob, these are passed over: empty files, names that start with a dot or an
// underscore, checksums, a README, LICENSE, NOTICE or CHANGELOG, Thumbs.db, desktop.ini, Office's ~$
// files and Hadoop's _$folder$ files. A .txt file, or one with no extension, is read with .csv files
// only if it has the same first line.
func ReadCSV(path string, opts ...ReadOption) *DataFrame { return read(csv.Format, path, opts) }

// ReadJSONL is [ReadCSV] for JSON: a record on each line, or in each element of one array.
// Objects become structs, and a key that holds values of mixed kinds is read as text.
func ReadJSONL(path string, opts ...ReadOption) *DataFrame { return read(json.Format, path, opts) }

// ReadParquet is [ReadCSV] for Parquet. The columns of several files are matched by name.
//
// Where Arrow's schema in a file gives an integer column a type, a given [Schema] that says bigint
// gets the integers. A named RangeIndex of pandas is a last column, in each file whose rows it still
// matches. Dates before 1582-10-15, and Spark's timestamps before 1900, are rebased in a file with
// Spark's legacyDateTime or legacyINT96, from a Spark before 3.0 (3.1 for INT96), or with Hive's
// writer.date.proleptic=false. That is done in the zone that the file names, or else UTC.
//
// Statistics that a writer is known to have got wrong are ignored, such as pyarrow's of decimals
// before version 4 and of categories before 12. Rewrite such a file to have more of it skipped.
func ReadParquet(path string, opts ...ReadOption) *DataFrame { return read(parquet.Format, path, opts) }

// Read picks the reader by the files at the path. Parquet is known by its first bytes, and
// text by its extension: .csv, .tsv, .jsonl, .ndjson or .json, perhaps followed by a
// compression's. Text under another name is read if it is plainly a table. Importing package
// interop/arrow adds Arrow's files, connect/excel Excel's, and connect/delta and connect/iceberg
// their tables. A URL is read by the [source.Driver] of its scheme.
//
// A folder or a glob inside a Delta, Iceberg or Hudi table is refused, but one of its files can be
// read by its name.
func Read(path string, opts ...ReadOption) *DataFrame {
	if f := only("Format", opts).Format; f != nil {
		return read(f, path, opts)
	}
	path, opts = cutSheet(path, slices.Clone(opts))
	return detect(path, opts, func(option.Calls) []Option { return opts })
}

// detect returns the frame of files of any format, which gets the options that optionsFor picks.
func detect(path string, opts []Option, optionsFor func(option.Calls) []Option) *DataFrame {
	s, err := readSettings(opts, "Read", option.AnyRead)
	if err != nil {
		return failed(err)
	}
	if location, err := format.Locate(path); err == nil && location != nil && s.File.Input == nil {
		return open(location, optionsFor(option.Query))
	}
	files := format.Detect(formats.All(), path, s.File, func(f *format.Format) (format.Options, error) {
		own, err := apply(optionsFor(callsOf(f).read), "Read"+callsOf(f).name, callsOf(f).read)
		if err != nil {
			return format.Options{}, err
		}
		return own.File, nil
	})
	if s.File.Input != nil {
		return newFrame(files, s)
	}
	openWith := func(d source.Driver) (source.Source, error) { return openTable(d, path, optionsFor(option.ReadTable)) }
	driver := format.TableDriver(path)
	if driver.OpenTable == nil {
		return newFrame(format.OrTable(files, path, openWith), s)
	}
	table, err := openWith(driver)
	if err != nil {
		return failed(err)
	}
	return newFrame(table, s)
}

// open returns the frame of a driver's table, which takes none of the options for files.
func open(location *format.Location, opts []Option) *DataFrame {
	s, err := apply(opts, "Read of "+location.Scheme+"://", option.Query)
	if err != nil {
		return failed(err)
	}
	table, err := location.Open(location.URL)
	if err != nil {
		return failed(err)
	}
	return newFrame(table, s)
}

// AllowFiles lets a session's SQL put a path in quotes where a table goes, as in
// SELECT * FROM 'logs/*.jsonl'. The path is given to [Read], with those of the options that
// its format takes. SQL can then read whatever file the process can, unless they include [InputFS].
// It can name a URL only if they include [AllowURLs].
//
// It applies to [NewSession], [SQL] and [Session.Restrict], whose child doesn't inherit it.
func AllowFiles(opts ...ReadOption) Option {
	opts = slices.Clone(opts)
	return newOption("AllowFiles", option.ParseSQL, func(s *option.Settings) error {
		granted, err := apply(opts, "a read", option.AnyRead|option.AllowFiles)
		if err != nil {
			return err
		}
		s.Open = func(path string, more ...option.Option) plan.Node {
			path, own := cutSheet(path, lo.Map(more, func(o option.Option, _ int) Option { return Option(o) }))
			given := lo.Filter(opts, func(o Option, _ int) bool { return option.Option(o).AppliesTo(option.AnyRead) })
			var reach *source.Reach
			if format.IsURL(path) {
				reach = &source.Reach{URLs: granted.URLs, Files: granted.File.Input == nil}
				if err := reach.Check(path); err != nil {
					return failed(err).input()
				}
				given = append(given, inputOption("AllowURLs", path, nil)) // in place of any InputFS
			}
			optionsFor := func(kind option.Calls) []Option {
				return append(lo.Filter(given, func(o Option, _ int) bool { return option.Option(o).AppliesTo(kind) }), own...)
			}
			if f := only("Format", own).Format; f != nil {
				return read(f, path, optionsFor(callsOf(f).read)).within(reach).input()
			}
			return detect(path, given, optionsFor).within(reach).input()
		}
		return nil
	})
}

// A fileCalls names a format's reader and writer, and says which options they take.
type fileCalls struct {
	name        string
	read, write option.Calls
}

func callsOf(f *format.Format) fileCalls {
	switch f {
	case csv.Format:
		return fileCalls{"CSV", option.ReadCSV, option.WriteCSV}
	case json.Format:
		return fileCalls{"JSONL", option.ReadJSON, option.WriteJSON}
	case parquet.Format:
		return fileCalls{"Parquet", option.ReadParquet, option.WriteParquet}
	}
	if f.Workbook != nil {
		return fileCalls{" of a sheet", option.ReadCSV | option.ReadSheet, option.WriteSheet}
	}
	return fileCalls{"IPC", option.ReadParquet, option.WriteParquet}
}

func read(f *format.Format, path string, opts []Option) *DataFrame {
	s, err := readSettings(opts, "Read"+callsOf(f).name, callsOf(f).read)
	if err != nil {
		return failed(err)
	}
	return newFrame(format.NewSource(f, path, s.File, formats.All()...), s)
}

func readSettings(opts []Option, call string, kind option.Calls) (*option.Settings, error) {
	s, err := apply(opts, call, kind)
	if err == nil && s.File.Warn == nil {
		s.File.Warn = func(message string) { cmp.Or(s.Config.Logger, slog.Default()).Warn("weft: " + message) }
	}
	return s, err
}
