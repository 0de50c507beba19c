package frame

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/udf"
)

// An Option changes how a frame is built or run. Of two that set the same thing, the
// later wins. One that can't apply to a call is an error.
type Option opaqueOption

type opaqueOption = option.Option

// A ReadOption is an [Option] given to a reader.
type ReadOption = Option

func newOption(name string, calls option.Calls, set func(*option.Settings) error) Option {
	return Option(option.New(name, calls, set))
}

// apply gathers the options of the named call.
func apply(opts []Option, call string, kind option.Calls) (*option.Settings, error) {
	s := new(option.Settings)
	for _, o := range opts {
		if err := option.Option(o).Apply(s, call, kind); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// only returns the settings of just the options of one name, which can't fail, though the others may.
func only(name string, opts []Option) *option.Settings {
	s, _ := apply(lo.Filter(opts, func(o Option, _ int) bool { return option.Option(o).Name() == name }), name, option.AnyCall)
	return s
}

// View lets SQL read df under a name, which ignores case.
func View(name string, df *DataFrame) Option {
	return newOption("View", option.AnyCall, func(s *option.Settings) error {
		if s.Views == nil {
			s.Views, s.ViewStreams = map[string]plan.Node{}, map[string]streams{}
		}
		s.Views[strings.ToLower(name)] = df.scoped()
		s.ViewStreams[strings.ToLower(name)] = df.usable().env.streams
		s.Config = s.Config.WithResourcesOf(df.usable().env.config)
		return nil
	})
}

// Functions lets SQL and expr.Call find user functions by name. They may overload each
// other, and overload or shadow built-ins.
func Functions(fs ...udf.Function) Option {
	functions := make([]*function.Function, len(fs))
	for i, f := range fs {
		if f != nil && !reflect.ValueOf(f).IsZero() {
			functions[i] = function.Of(f)
		}
	}
	return newOption("Functions", option.AnyCall, func(s *option.Settings) error {
		if i := slices.Index(functions, nil); i >= 0 {
			return fmt.Errorf("function %d is nil", i+1)
		}
		s.Functions = append(s.Functions, functions...)
		return nil
	})
}

// Workers sets how many goroutines run a query. The default is GOMAXPROCS, or fewer under
// a small [MemoryLimit]. Given to [NewSession], it also bounds all the session's queries together.
func Workers(n int) Option {
	return newOption("Workers", option.AnyCall, func(s *option.Settings) error {
		const most = 1 << 12
		s.Config.Workers = n
		return unless(1 <= n && n <= most, "%d is not from 1 to %d", n, most)
	})
}

// MemoryLimit bounds what a query holds: its groups, the rows that it sorts or joins,
// and a collected result. Given to [NewSession], it bounds all the session's queries
// together. What doesn't fit goes to temporary files, but for a collected result. What user
// code keeps is not counted.
//
// Queries with no limit share one of 60% of the container's or the machine's memory.
func MemoryLimit(bytes int64) Option {
	return newOption("MemoryLimit", option.AnyCall, func(s *option.Settings) error {
		s.Config.MemoryLimit = bytes
		return unless(bytes > 0, "the limit must be positive")
	})
}

// SpillTo keeps what doesn't fit in memory in a folder that exists, or with "" in the system's temporary
// one. A query whose files would pass limit bytes fails with the condition SPILL_LIMIT, and 0 is no limit.
// Given to [NewSession], it bounds all the session's queries and caches together.
func SpillTo(folder string, limit int64) Option {
	return newOption("SpillTo", option.AnyCall, func(s *option.Settings) error {
		if limit < 0 {
			return errors.New("the limit is negative")
		}
		s.Config.Spill = &temp.Space{Dir: folder, Limit: limit}
		// An hour into a job is too late to learn that the folder can't be written.
		trial := temp.File{Space: s.Config.Spill}
		return cmp.Or(trial.Create(), trial.Close())
	})
}

// FileResource offers a file to the query's functions, through udf.Context's File.
func FileResource(name, path string) Option {
	return newOption("FileResource", option.AnyCall, func(s *option.Settings) error {
		s.Config.Files = engine.Overlay(s.Config.Files, map[string]string{name: path})
		return nil
	})
}

// TableResource offers a frame's rows to the query's functions, through udf.Table.
func TableResource(name string, df *DataFrame) Option {
	return newOption("TableResource", option.AnyCall, func(s *option.Settings) error {
		s.Config.Tables = engine.Overlay(s.Config.Tables, map[string]engine.Job{name: df.job(new(option.Settings))})
		return nil
	})
}
