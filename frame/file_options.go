package frame

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/weft/weft/internal/base/calendar/pattern"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/csv"
	"github.com/weft/weft/types"
)

const readText = option.ReadCSV | option.ReadJSON

// fileOption returns an option that sets something, and is refused if there is a problem.
func fileOption(name string, calls option.Calls, problem error, set func(*format.Options)) Option {
	return newOption(name, calls, func(s *option.Settings) error {
		if problem == nil {
			set(&s.File)
		}
		return problem
	})

}

// unless returns an error if a condition doesn't hold.
func unless(ok bool, problem string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(problem, args...)
}

// Schema gives a reader its columns, as in "id bigint, tags array<string>", so that nothing
// is inferred. They are matched by name, without regard to case, underscores or spaces: a
// file's other columns are left out, and those that it lacks are NULL. It is an error if none
// matches. Only a CSV file with no header is matched by place. A value that doesn't fit its
// type exactly makes a bad row.
//
// A CSV file that has no header, and only text, may need Header(false).
func Schema(text string) Option {
	return schemaOption("Schema", nil, func() (types.Schema, error) { return types.ParseSchema(text) })
}

// SchemaOf is [Schema] with the fields of a struct type, as [FromStructs] maps them.
func SchemaOf[T any]() Option {
	g := reflect.TypeFor[T]()
	return schemaOption("SchemaOf", g, func() (types.Schema, error) { return types.SchemaFromGo(g) })
}

func schemaOption(name string, g reflect.Type, get func() (types.Schema, error)) Option {
	return newOption(name, option.AnyRead, func(s *option.Settings) (err error) {
		if s.File.Schema, err = get(); err != nil {
			return err
		}
		s.File.Struct = format.StructOf(g)
		names := format.NamesOf(s.File.Schema)
		for i, f := range s.File.Schema {
			if first, _ := names.Find(f.Name); first != i {
				return fmt.Errorf("two columns are named %q", f.Name)
			}
		}
		return unless(len(s.File.Schema) > 0, "there are no columns")
	})

}

// Separator sets the ASCII character between the fields of CSV.
func Separator(c rune) Option {
	problem := unless(csv.CanSeparate(c), "%q can't separate fields", c)
	return fileOption("Separator", option.ReadCSV|option.WriteCSV, problem, func(o *format.Options) { o.Separator = byte(c) })
}

// Quote sets the character around the fields of CSV that hold separators or line breaks.
// With 0 there is none, and quotes are plain text.
//
// Without this option or [Escape], the whole file decides how it is quoted. With a [Schema] or
// [SkipBadRows] only its first 256 KiB do, and a later line that disagrees is refused. Two stray
// quotes that would merge several rows into one are an error, which this option settles.
func Quote(c rune) Option {
	return markOption("Quote", c, func(o *format.Options, c byte) { o.Quote = c })
}

// Escape sets the character, such as a backslash, that precedes a quote or itself within the
// quotes of CSV. With 0 there is none. Either way, two quotes there stand for one.
func Escape(c rune) Option {
	return markOption("Escape", c, func(o *format.Options, c byte) { o.Escape = c })
}

// Comment sets the character that starts the lines of CSV to leave out. With 0 there is none,
// and a line that starts with # is a row, whatever it looks like.
func Comment(c rune) Option {
	return markOption("Comment", c, func(o *format.Options, c byte) { o.Comment = c })
}

func markOption(name string, c rune, set func(*format.Options, byte)) Option {
	problem := unless(c == 0 || csv.CanMark(c), "%q is not an ASCII punctuation mark", c)
	return fileOption(name, option.ReadCSV, problem, func(o *format.Options) { set(o, cmp.Or(byte(c), format.NoCharacter)) })
}

// Header says whether the first row of CSV has the names of the columns. Without one they
// are _c0, _c1 and so on.
//
// The row names of R's write.table are _c0 too.
//
// In a folder, a file that has no column name in common with the others is an error, since it may be a
// later part of a file that was cut up. Give a [Schema] to read such parts, or Header(true) for
// unrelated files.
func Header(present bool) Option {
	return fileOption("Header", option.ReadCSV|option.WriteCSV, nil, func(o *format.Options) { o.Header = &present })
}

// SkipLines says how many lines precede the table in CSV, so that no title is looked for.
// The table then runs to the end of the file, even if its last rows look like a footer.
func SkipLines(n int) Option {
	return fileOption("SkipLines", option.ReadCSV, unless(n >= 0, "%d is negative", n), func(o *format.Options) { o.SkipLines = &n })
}

// DecimalComma says whether numbers in CSV are written as 1.234,5 or else as 1,234.5. In
// either, the marks between thousands are optional.
func DecimalComma(on bool) Option {
	return fileOption("DecimalComma", option.ReadCSV, nil, func(o *format.Options) { o.DecimalComma, o.ThousandsCommas = &on, !on })
}

// NullWords lists the values that are read as NULL, in every column. They replace the usual
// ones, such as NA, which are NULL only in a CSV column that isn't text.
func NullWords(words ...string) Option {
	words = append([]string{}, words...)
	return fileOption("NullWords", readText, nil, func(o *format.Options) { o.NullWords = words })
}

// DateFormat gives a pattern, such as dd/MM/yyyy or yyyyMMdd HH:mm, in which dates or
// timestamps are written. The letters are those of the SQL function to_timestamp.
func DateFormat(text string) Option {
	p, err := pattern.CompileParser(text)
	return fileOption("DateFormat", readText, err, func(o *format.Options) { o.Pattern = p })
}

// Encoding names the encoding of text that has no byte-order mark, such as windows-1252,
// shift_jis or utf-16le. The default is UTF-8.
func Encoding(name string) Option {
	e, err := htmlindex.Get(name)
	if e == unicode.UTF8 {
		e = nil // its decoder would replace bad bytes, which are to be reported
	}
	return fileOption("Encoding", readText, unless(err == nil, "no encoding is named %q", name), func(o *format.Options) { o.Encoding = e })
}

// SkipBadRows leaves out the rows of CSV or JSON that can't be read, and counts them in a
// warning. A scan that finds more than limit fails; a negative limit allows any number.
func SkipBadRows(limit int) Option {
	return fileOption("SkipBadRows", readText, nil, func(o *format.Options) { o.SkipBadRows, o.MaxBadRows = true, int64(limit) })
}

// A BadRow is a row of CSV or JSON that was skipped.
type BadRow struct {
	File   string `weft:"file"`
	Line   int64  `weft:"line"` // where it starts, counting from 1
	Text   string `weft:"text"`
	Reason string `weft:"reason"`
}

// Rejects skips bad rows, up to the limit of any [SkipBadRows], and passes them to sink. A scan
// makes one call at a time, in no particular order. An error from sink fails the query.
func Rejects(sink func(BadRow) error) Option {
	return fileOption("Rejects", readText, unless(sink != nil, "the sink is nil"), func(o *format.Options) {
		o.Rejects = func(row format.BadRow) error { return sink(BadRow(row)) }
		if !o.SkipBadRows {
			o.SkipBadRows, o.MaxBadRows = true, -1
		}
	})
}

// OnWarning receives what a reader has to say that is no failure: that it skipped a title, or
// why it left a column as text. Each message comes once, after a pass over the files.
// The default is [log/slog.Warn].
func OnWarning(f func(message string)) Option {
	return fileOption("OnWarning", option.AnyRead, unless(f != nil, "the function is nil"), func(o *format.Options) { o.Warn = f })
}

// FileColumn adds a last column that holds the path of each row's file.
func FileColumn(name string) Option {
	return fileOption("FileColumn", option.AnyRead, unless(name != "", "the name is empty"), func(o *format.Options) { o.FileColumn = name })
}

var errNil = errors.New("its argument is nil")

func inputOption(name string, from any, input func(path string) format.Input) Option {
	return fileOption(name, option.AnyRead, unless(from != nil, "%w", errNil), func(o *format.Options) { o.Input = input })
}

// InputFS makes a reader look for its path in fsys, such as an [embed.FS].
func InputFS(fsys fs.FS) Option {
	return inputOption("InputFS", fsys, func(path string) format.Input { return format.FromPath(fsys, path) })
}

// Input makes a reader read r, and use its path only as a name. Text with a given
// [Schema] is streamed, and a second scan of it is an error. Other input is first copied to
// a temporary file.
func Input(r io.Reader) Option {
	return inputOption("Input", r, format.FromReader(r))
}

// InputAt makes a reader read the size bytes of r, from any goroutine, and use its path
// only as a name.
func InputAt(r io.ReaderAt, size int64) Option {
	return inputOption("InputAt", r, func(name string) format.Input { return format.FromReaderAt(name, r, size) })
}
