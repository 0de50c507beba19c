package frame

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/csv"
	"github.com/weft/weft/internal/format/formats"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/sql"
	"github.com/weft/weft/types"
)

// AllowWrites lets a session's SQL write with INSERT OVERWRITE DIRECTORY, in the given local
// folders and below them. [AllowFiles] allows only reading. It applies to [NewSession] and [SQL];
// a restricted session never writes.
func AllowWrites(folders ...string) Option {
	folders = slices.Clone(folders)
	return newOption("AllowWrites", option.ParseSQL, func(s *option.Settings) error {
		for _, folder := range folders {
			if folder == "" || strings.Contains(folder, "://") {
				return fault.New("INVALID_PARAMETER_VALUE", "%q is not a local folder", folder)
			}
			absolute, err := filepath.Abs(folder)
			if err != nil {
				return err
			}
			s.Writable = append(s.Writable, absolute)
		}
		return nil
	})
}

// sparkOptions turn those of OPTIONS into weft's. The zero Option stands for what weft does anyway.
var sparkOptions = map[string]func(value string) (Option, bool){
	"header":    flagOption(Header),
	"sep":       characterOption(Separator),
	"delimiter": characterOption(Separator),
	"quote":     characterOption(Quote),
	"escape":    characterOption(Escape),
	"comment":   characterOption(Comment),

	"encoding":        textOption(Encoding),
	"charset":         textOption(Encoding),
	"dateformat":      textOption(DateFormat),
	"timestampformat": textOption(DateFormat),
	"nullvalue":       textOption(func(word string) Option { return NullWords(word) }),
	"compression":     textOption(func(name string) Option { return Compression(lo.Ternary(name == "uncompressed", "none", name)) }),

	"inferschema": flagOption(func(bool) Option { return Option{} }), // openAs reads it
	"multiline":   flagOption(func(bool) Option { return Option{} }),
	"mergeschema": flagOption(func(bool) Option { return Option{} }),
	"mode": func(value string) (Option, bool) {
		drops := strings.EqualFold(value, "DROPMALFORMED")
		return lo.Ternary(drops, SkipBadRows(-1), Option{}), drops || strings.EqualFold(value, "FAILFAST")
	},
}

func textOption(of func(string) Option) func(string) (Option, bool) {
	return func(value string) (Option, bool) { return of(value), true }
}

func flagOption(of func(bool) Option) func(string) (Option, bool) {
	return func(value string) (Option, bool) {
		return of(strings.EqualFold(value, "true")), strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
	}
}

func characterOption(of func(rune) Option) func(string) (Option, bool) {
	return func(value string) (Option, bool) {
		runes := []rune(lo.Ternary(value == `\t`, "\t", value))
		return of(lo.FirstOrEmpty(runes)), len(runes) <= 1
	}
}

// optionsOf returns the format and the options that SQL has given. The format is nil for a table with a log.
func optionsOf(files sql.Files) (*format.Format, []Option, error) {
	f, isKnown := lo.Find(formats.All(), func(f *format.Format) bool {
		return f.Name == files.Format || slices.Contains(f.Extensions, "."+files.Format)
	})
	if !isKnown && files.Format != "delta" && files.Format != "iceberg" {
		known := lo.Map(formats.All(), func(f *format.Format, _ int) string { return f.Name })
		return nil, nil, fault.New("DATA_SOURCE_NOT_FOUND", "there is no format named %q; there are %s", files.Format, strings.Join(known, ", "))
	}
	var opts []Option
	if files.Format == csv.Format.Name { // as Spark has them
		opts = []Option{Header(false), Separator(',')}
	}
	if files.Options["dateformat"] != "" && files.Options["timestampformat"] != "" {
		return nil, nil, fault.New("INVALID_OPTIONS", "files take dateFormat or timestampFormat, but not both")
	}
	for _, name := range slices.Sorted(maps.Keys(files.Options)) {
		translate := sparkOptions[name]
		if translate == nil {
			return nil, nil, fault.New("INVALID_OPTIONS", "there is no option named %q%s", name, fault.Suggest(name, lo.Keys(sparkOptions)))
		}
		o, ok := translate(files.Options[name])
		if !ok {
			return nil, nil, fault.New("INVALID_OPTIONS", "the option %s can't be %q", name, fault.Shorten(files.Options[name], 40))
		}
		opts = append(opts, o)
	}
	return f, opts, nil
}

// openAs returns the table that USING and OPTIONS describe.
func (e environment) openAs(files sql.Files) plan.Node {
	f, opts, err := optionsOf(files)
	if err != nil {
		return &plan.Invalid{Err: fault.At(files.Pos, err)}
	}
	open := func(schema types.Schema) plan.Node {
		all := lo.Map(opts, func(o Option, _ int) option.Option { return option.Option(o) })
		if f != nil {
			all = append(all, option.Format(f))
		}
		if schema != nil {
			all = append(all, option.Option(schemaOption("Schema", nil, func() (types.Schema, error) { return schema, nil })))
		}
		return e.open(files.Path, all...)
	}
	switch {
	case files.Columns != nil:
		return open(lo.Map(files.Columns, func(c plan.Slot, _ int) types.Field { return types.Field{Name: c.Name, Type: c.Type, Nullable: true} }))
	case f != csv.Format || strings.EqualFold(files.Options["inferschema"], "true"):
		return open(nil)
	}
	return &plan.Derived{Verb: "AsText", Input: open(nil), Columnwise: true, Build: func(_ plan.Node, refs columns) (plan.Node, error) {
		return open(lo.Map(refs, func(ref *plan.ColumnRef, _ int) types.Field {
			return types.Field{Name: ref.Column.Name, Type: types.StringType, Nullable: true}
		})), nil
	}}
}

// export writes one file in a folder, and then removes the other parts of an earlier result.
// Unlike Spark, it removes nothing else: a folder that holds more is refused.
func (e environment) export(files sql.Files, query *DataFrame) (storing, error) {
	folder, err := e.allowedFolder(files.Path)
	if err != nil {
		return storing{}, err
	}
	f, opts, err := optionsOf(files)
	switch {
	case err != nil:
		return storing{}, err
	case f == nil:
		return storing{}, fault.New("UNSUPPORTED_FEATURE", "SQL writes plain files, and no %s table", files.Format)
	}
	const prefix = "part-"
	entries, err := os.ReadDir(folder)
	isNew := errors.Is(err, fs.ErrNotExist)
	if isNew {
		err = os.MkdirAll(folder, 0o777)
	}
	if err != nil {
		return storing{}, err
	}
	for _, entry := range entries {
		isNote := strings.HasPrefix(entry.Name(), ".") || strings.HasPrefix(entry.Name(), "_")
		if !isNote && (!entry.Type().IsRegular() || !strings.HasPrefix(entry.Name(), prefix)) {
			return storing{}, fault.New("PATH_ALREADY_EXISTS", "%s holds %s, which is no part of an earlier result; write to another folder", files.Path, entry.Name())
		}
	}
	name := prefix + "00000" + format.Extension(f, &only("Compression", opts).File)
	return storing{
		target: query.To(filepath.Join(folder, name), append(opts, Option(option.Format(f)))...),
		finish: func() (err error) {
			for _, entry := range entries {
				isChecksum := strings.HasPrefix(entry.Name(), "."+prefix)
				if isChecksum || strings.HasPrefix(entry.Name(), prefix) && entry.Name() != name {
					err = cmp.Or(err, os.Remove(filepath.Join(folder, entry.Name())))
				}
			}
			return err
		},
		undo: func() {
			if isNew {
				_ = os.Remove(folder) // if it is empty
			}
		},
	}, nil
}

// allowedFolder returns where a path leads, links and all, if SQL may write there.
func (e environment) allowedFolder(path string) (string, error) {
	if len(e.writable) == 0 {
		return "", fault.New("INSUFFICIENT_PERMISSIONS", "SQL may write only in a session with the option AllowWrites")
	}
	folder, err := resolve(path)
	if err != nil {
		return "", err
	}
	for _, allowed := range e.writable {
		root, err := resolve(allowed)
		if err != nil {
			return "", err
		}
		if below, err := filepath.Rel(root, folder); err == nil && filepath.IsLocal(below) && !strings.Contains(path, "://") {
			return folder, nil
		}
	}
	return "", fault.New("INSUFFICIENT_PERMISSIONS", "SQL may not write to %s, which is outside %s", path, strings.Join(e.writable, " and "))
}

// resolve makes a path absolute, and follows the links in as much of it as exists.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return filepath.EvalSymlinks(path)
	}
	parent, err := resolve(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}
