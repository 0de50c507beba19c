package frame

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/engine/option"
	"github.com/weft/weft/internal/format/inmem"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// A Target is a frame and the place that [WriteAll] puts its rows.
type Target struct {
	df    *DataFrame
	start func(context.Context, calendar.Zone) (engine.NewSink, error)
	path  string // that no other target may have
}

// To is [DataFrame.Write] as a target. The options are those of the file.
func (df *DataFrame) To(path string, opts ...Option) Target {
	path, opts = cutSheet(path, opts)
	return Target{df: df, path: path, start: func(ctx context.Context, zone calendar.Zone) (engine.NewSink, error) {
		f, err := formatFor(path, opts)
		if err != nil {
			return nil, err
		}
		for _, o := range opts {
			if option.Option(o).AppliesTo(option.Query) {
				return nil, fmt.Errorf("the option %s does not apply to one target; give it to WriteAll", option.Option(o).Name())
			}
		}
		s, err := apply(opts, "To", callsOf(f).write)
		if err != nil {
			return nil, err
		}
		s.File.Zone = zone
		return fileSink(ctx, f, path, s), nil
	}}
}

// ToSink is [DataFrame.WriteSink] as a target.
func (df *DataFrame) ToSink(to source.Destination) Target {
	return Target{df: df, start: func(ctx context.Context, zone calendar.Zone) (engine.NewSink, error) {
		return ownSink(calendar.NewContext(ctx, zone), to), nil
	}}
}

// ToTable is [DataFrame.Collect] as a target. It sets *table when it is committed.
func (df *DataFrame) ToTable(table **Table) Target {
	return Target{df: df, start: func(_ context.Context, zone calendar.Zone) (engine.NewSink, error) {
		if table == nil {
			return nil, errors.New("ToTable needs a variable to set")
		}
		return engine.Collecting(func(rows *inmem.Table) { *table = &Table{rows, &codec.Printout{Zone: zone}} }), nil
	}}
}

// WriteAll runs several frames as one query. The steps that they have in common run once, so
// a file is read once, and a user's function is called once for a row.
//
//	err := frame.WriteAll(ctx, []frame.Target{
//		parsed.Filter(isGood).To("good.parquet"),
//		parsed.Filter(isGood.Not()).To("rejects.csv"),
//		parsed.Agg(agg.Count("*")).ToTable(&summary),
//	})
//
// Nothing is committed until all are computed. They are then committed in order; if one
// fails at that, the later ones are not, and the error says how many were.
//
// The shared rows stream to the targets. If one limits or joins them first, they are held instead, and
// spill past the [MemoryLimit].
func WriteAll(ctx context.Context, targets []Target, opts ...Option) error {
	if len(targets) == 0 {
		return nil
	}
	several := new(plan.Several)
	all := &DataFrame{node: several}
	zones := make([]calendar.Zone, len(targets))
	for i, t := range targets {
		job := t.df.job(only("TimeZone", opts))
		zones[i] = cmp.Or(job.Zone(ctx), calendar.UTC)
		several.Inputs = append(several.Inputs, &plan.Scope{Input: job.Node, Zone: zones[i]})
		all.env.config, all.env.streams = all.env.config.Or(job.Config), lo.Union(all.env.streams, job.Streams)
	}
	if len(targets) == 1 { // which shares nothing, and so keeps its pushdown
		all.node = several.Inputs[0]
	}
	s, err := all.configure(opts, "WriteAll", option.Query)
	if err != nil {
		return ours(err)
	}
	sinks, err := startAll(ctx, targets, zones)
	if err != nil {
		all.job(s).Abandon()
		return ours(err)
	}
	return ours(all.job(s).Run(ctx, sinks...))
}

func startAll(ctx context.Context, targets []Target, zones []calendar.Zone) ([]engine.NewSink, error) {
	sinks, taken := make([]engine.NewSink, len(targets)), map[string]bool{}
	for i, t := range targets {
		if t.start == nil {
			return nil, fmt.Errorf("target %d is the zero Target", i+1)
		}
		place, _ := filepath.Abs(t.path)
		if t.path != "" && taken[place] {
			return nil, fmt.Errorf("target %d has the path of an earlier one; give it its own, or write their union", i+1)
		}
		taken[place] = t.path != ""
		var err error
		if sinks[i], err = t.start(ctx, zones[i]); err != nil {
			return nil, err
		}
	}
	return sinks, nil
}
