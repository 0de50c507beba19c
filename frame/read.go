package frame

import (
	"cmp"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/csv"
	"github.com/weft/weft/internal/format/json"
	"github.com/weft/weft/internal/format/parquet"
)

// ReadCSV returns the table in a file, a folder or the matches of a glob, any of which may
// be compressed with gzip or zstd. The separator, the header and the types are found
// unaided, from the whole input, when the frame is first used; a given [Schema] spares that
// pass. Folders named key=value give columns too.
func ReadCSV(path string, opts ...ReadOption) *DataFrame { return read(csv.Format, path, opts) }

// ReadJSONL is [ReadCSV] for JSON: a record on each line, or in each element of one array.
// Objects become structs, and a key that holds values of mixed kinds is read as text.
func ReadJSONL(path string, opts ...ReadOption) *DataFrame { return read(json.Format, path, opts) }

// ReadParquet is [ReadCSV] for Parquet. The columns of several files are matched by name.
func ReadParquet(path string, opts ...ReadOption) *DataFrame { return read(parquet.Format, path, opts) }

// Read picks the reader by the extension of the path or, for a folder, of its files:
// .csv, .tsv, .jsonl, .ndjson, .json or .parquet, perhaps followed by .gz or .zst. A file
// with no extension, or with .txt, is read as CSV.
func Read(path string, opts ...ReadOption) *DataFrame {
	s, err := apply(opts, "Read", anyRead)
	if err != nil {
		return failed(err)
	}
	f, err := format.Choose(formats, path, &s.file)
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case err != nil:
		return failed(err)
	case f != nil:
		return read(f, path, opts)
	case extension == "" || extension == ".txt":
		return ReadCSV(path, opts...)
	}
	return failed(unknownFormat(path))
}

var formats = []*format.Format{parquet.Format, csv.Format, json.Format}

// fileCalls says which options apply to each format.
var fileCalls = map[*format.Format]struct {
	name        string
	read, write callSet
}{
	csv.Format:     {"CSV", readCSV, writeCSV},
	json.Format:    {"JSONL", readJSON, writeJSON},
	parquet.Format: {"Parquet", readParquet, writeParquet},
}

func unknownFormat(path string) error {
	var known []string
	for _, f := range formats {
		known = append(known, f.Extensions...)
	}
	return fmt.Errorf("can't tell the format of %s: its extension is none of %s", path, strings.Join(known, ", "))
}

func read(f *format.Format, path string, opts []Option) *DataFrame {
	s, err := apply(opts, "Read"+fileCalls[f].name, fileCalls[f].read)
	if err != nil {
		return failed(err)
	}
	if s.file.Warn == nil {
		s.file.Warn = func(message string) { cmp.Or(s.config.Logger, slog.Default()).Warn("weft: " + message) }
	}
	return newFrame(format.NewSource(f, path, s.file), s)
}
