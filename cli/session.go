package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/weft/weft/frame"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/source"
)

// engineFlags are the flags of every command that reads files.
type engineFlags struct {
	set         *pflag.FlagSet
	memoryLimit string
	spillDir    string
	spillLimit  string
	timeZone    string
	workers     int
	verbose     bool
	reading     fileFlags
	rejects     rejects
}

func (f *engineFlags) register(flags *pflag.FlagSet) {
	f.set = flags
	flags.IntVar(&f.workers, "workers", 0, "use `N` cores (default all)")
	flags.StringVar(&f.memoryLimit, "memory-limit", "", "hold at most `SIZE` in memory, such as 256MiB, and the rest on disk (default 60% of memory)")
	flags.StringVar(&f.spillDir, "spill-dir", "", "keep what doesn't fit in memory in `FOLDER` (default the system's temporary one)")
	flags.StringVar(&f.spillLimit, "spill-limit", "", "fail rather than keep more than `SIZE` on disk")
	flags.StringVar(&f.timeZone, "time-zone", "", "read, show and divide times in a `ZONE`, such as Europe/Paris, +05:30 or Local (default UTC)")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "log each query's rows, memory and time")
	f.reading = register(flags, append(slices.Clip(readFlags), f.rejects.flag()))
}

func (f *engineFlags) options() (opts []frame.Option, err error) {
	if f.set.Changed("workers") {
		opts = append(opts, frame.Workers(f.workers))
	}
	if f.set.Changed("time-zone") {
		opts = append(opts, frame.TimeZone(f.timeZone))
	}
	if f.verbose {
		opts = append(opts, frame.Logger(slog.New(slog.NewTextHandler(messages, nil))))
	}
	onDisk, badSpill := parseSize("--spill-limit", f.spillLimit)
	bytes, badMemory := parseSize("--memory-limit", f.memoryLimit)
	if err := cmp.Or(badSpill, badMemory); err != nil {
		return nil, err
	}
	if f.spillDir != "" || onDisk > 0 {
		opts = append(opts, frame.SpillTo(f.spillDir, onDisk))
	}
	if f.memoryLimit != "" {
		opts = append(opts, frame.MemoryLimit(bytes))
	}
	memory.BoundHeap(bytes)
	return opts, nil
}

// sessionFlags are the flags that give SQL its tables and functions.
type sessionFlags struct {
	engineFlags
	tables, tableResources, fileResources []string
	attached                              attachFlags
	writable                              []string
	plugins                               pluginFlags
	spark                                 sparkFlags
}

func (f *sessionFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.tables, "table", "t", nil, "read `NAME=PATH` as a table; the path - is CSV on standard input")
	flags.StringArrayVar(&f.fileResources, "file-resource", nil, "offer `NAME=PATH` to functions as a file")
	flags.StringArrayVar(&f.tableResources, "table-resource", nil, "offer `NAME=PATH` to functions as a table")
	f.attached.register(flags)
	flags.StringArrayVar(&f.writable, "allow-writes", nil, "let SQL write in `FOLDER` (default the working folder)")
	f.plugins.register(flags)
	f.spark.register(flags)
	f.engineFlags.register(flags)
}

// open returns a session with a program's own options, and then those of the flags.
func (f *sessionFlags) open(ctx context.Context, own []frame.Option, stdinTaken bool) (*frame.Session, error) {
	opts, err := f.options()
	if err != nil {
		return nil, err
	}
	cluster, err := f.spark.option()
	if err != nil {
		return nil, err
	}
	attached, err := f.attached.open()
	if err != nil {
		return nil, err
	}
	opts = append(append(opts, cluster), attached...)
	inputs, names, err := f.inputs(stdinTaken)
	if err != nil {
		return nil, err
	}
	plugins, err := f.plugins.load(ctx, slices.Concat(f.fileResources, f.tableResources))
	if err != nil {
		return nil, err
	}
	for _, in := range inputs {
		if in.table == nil {
			opts = append(opts, frame.FileResource(in.name, in.path))
			continue
		}
		reading, err := f.reading.options(in.name, names)
		if err != nil {
			return nil, err
		}
		opts = append(opts, in.table(in.name, read(ctx, in.path, reading)))
	}
	reading, err := f.reading.options("", names)
	if err != nil {
		return nil, err
	}
	// A program's own AllowFiles may confine the paths, so it comes after ours.
	files := []frame.Option{frame.AllowFiles(append(reading, reportWarnings, frame.AllowURLs())...)}
	writable := f.writable
	isConfined := slices.ContainsFunc(own, func(o frame.Option) bool {
		name := option.Option(o).Name()
		return name == "AllowFiles" || name == "AllowWrites"
	})
	switch {
	case isConfined && writable != nil:
		return nil, errors.New("this program says itself where SQL may go, so it takes no --allow-writes")
	case !isConfined && writable == nil:
		writable = []string{"."}
	}
	files = append(files, frame.AllowWrites(writable...))
	session := frame.NewSession(slices.Concat(files, own, opts, plugins)...)
	_, err = session.SQL("SELECT 1").Schema() // gives the error of an option, if any has one
	return session, err
}

// parseSize gives 0 for a flag that was left out.
func parseSize(flag, text string) (int64, error) {
	bytes, err := humanize.ParseBytes(cmp.Or(text, "0"))
	if err != nil || bytes > math.MaxInt64 {
		return 0, fmt.Errorf("%s must be a size such as 256MiB, not %q", flag, text)
	}
	return int64(bytes), nil
}

var errStdinTaken = errors.New("standard input can be read only once")

// An input is the NAME=PATH of a table or a resource.
type input struct {
	name, path string
	table      func(string, *frame.DataFrame) frame.Option // nil for a file resource
}

// inputs also returns their names, in lower case.
func (f *sessionFlags) inputs(stdinTaken bool) (inputs []input, names map[string]bool, err error) {
	names = map[string]bool{}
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
			case name == "" || path == "" || strings.Contains(name, "://"):
				return nil, nil, fmt.Errorf("%s needs NAME=PATH, not %q", group.flag, source.Redact(pair))
			case seen[key]:
				return nil, nil, fmt.Errorf("%s names %q twice", group.flag, name)
			case path == stdinPath && stdinTaken:
				return nil, nil, errStdinTaken
			}
			seen[key], names[key], stdinTaken = true, true, stdinTaken || path == stdinPath
			inputs = append(inputs, input{name, path, group.table})
		}
	}
	return inputs, names, nil
}
