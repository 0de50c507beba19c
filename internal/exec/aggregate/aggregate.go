// Package aggregate groups rows and computes measures of each group.
//
// Each worker folds its rows into a table of its own, and the tables are merged at
// the end. A worker that finds few rows to a group, or runs short of memory, stops
// folding and only divides its rows by the hash of their keys, on disk if need be. Each
// such partition is then grouped alone. One that finds its keys skewed goes on folding the
// rows of the groups that it has, which the common keys are among, and divides the rest.
//
// A partition that is too large is divided again. If one group's median or the like is what
// makes it so, its values are sorted on disk.
package aggregate

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

const owner = "GROUP BY"

// New returns the stream of an aggregation. It takes only the shortcuts that the plan offers.
func New(q *pipeline.Query, n *plan.Aggregate, offered physical.Alternative, input pipeline.Stream) pipeline.Stream {
	n = inPhases(n)
	return func(out pipeline.Consumer) error {
		l := newLayout(n)
		main := newGrouping(q, offered, plan.Types(n.Columns()[:len(n.Keys)]), n.Measures, l.payloads)
		main.others = len(l.payloads) - 1
		defer main.release()

		// DISTINCT arguments are first grouped with the keys, and what is left is fed to main.
		distinct := make([]*grouping, len(l.payloads))
		for i, pl := range l.payloads {
			if pl.distinct {
				distinct[i] = newGrouping(q, offered, pl.types, nil, []*payload{{types: pl.types}})
				distinct[i].others = main.others
				defer distinct[i].release()
			}
		}
		projection := pipeline.NewProjection(q, n.Input.Columns(), l.exprs...)
		fold := pipeline.Consumer{Push: func(w *pipeline.Worker, all *vec.Batch) (err error) {
			for i := 0; i < len(l.payloads) && err == nil; i++ {
				if rows := l.payloads[i].pick(all); distinct[i] == nil {
					err = main.add(w, i, rows)
				} else if rows.Len > 0 {
					err = distinct[i].add(w, 0, rows)
				}
			}
			return err
		}}
		if slices.ContainsFunc(l.exprs, func(e plan.Expr) bool { return plan.TypeOf(e).Kind().IsNested() }) {
			fold = fold.Copying() // as it flattens them
		}
		link := pipeline.NewLink(q, n.Measures)
		err := input(projection.Into(link.Reading(fold)))
		for i := 0; i < len(distinct) && err == nil; i++ {
			if distinct[i] != nil {
				err = distinct[i].finish(pipeline.Consumer{Push: func(w *pipeline.Worker, b *vec.Batch) error {
					return main.add(w, i, b)
				}})
				distinct[i].release()
			}
		}
		if err != nil {
			return err
		}
		if main.hasFewGroups() {
			out = link.Making(out)
		}
		return main.finish(out)
	}
}

// A grouping is one parallel aggregation, fed through payloads.
type grouping struct {
	query     *pipeline.Query
	offered   physical.Alternative
	profile   *pipeline.Measures
	keys      []types.Type
	keyPlaces []int // 0, 1, ...
	measures  []plan.Measure
	payloads  []*payload
	workers   *pipeline.Local[partial]
	deferred  []*deferred // by payload
	// deferredBits picks the partitions, if any rows are put aside.
	deferredBits int
	// mayDefer says that putting rows aside could save memory.
	mayDefer bool
	others   int // payloads of the whole aggregation, beside any one
	large    largeGroups
}

func newGrouping(q *pipeline.Query, offered physical.Alternative, keys []types.Type, measures []plan.Measure, payloads []*payload) *grouping {
	g := &grouping{
		query: q, offered: offered, profile: q.Measures(), keys: keys, keyPlaces: lo.Range(len(keys)),
		measures: measures, payloads: payloads, workers: pipeline.NewLocal[partial](q, nil),
	}
	g.mayDefer = len(keys) > 0 || slices.ContainsFunc(measures, physical.HasSweep)
	widest := lo.Max(lo.Map(payloads, func(pl *payload, _ int) int { return len(pl.types) }))
	g.deferredBits = spill.HashBits(q, widest, partitionBits)
	for _, pl := range payloads {
		g.deferred = append(g.deferred, newDeferred(g, pl))
	}
	return g
}

func (g *grouping) partials() []*partial { return slices.Collect(g.workers.All()) }

// hasFewGroups leaves out the levels of a roll-up, whose values grow only as they become fewer.
func (g *grouping) hasFewGroups() bool {
	const few = 16
	return len(g.keys) == 0 || !g.hasDeferred() && lo.EveryBy(g.partials(), func(s *partial) bool { return s.table.len() <= few })
}

func (g *grouping) release() {
	if g.hasDeferred() {
		for _, u := range g.deferred {
			u.buckets().Close()
		}
	}
	for s := range g.workers.All() {
		if s.table != nil {
			s.table.reserved.Release()
		}
		*s = partial{}
	}
}
