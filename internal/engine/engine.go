// Package engine takes a plan through analysis, optimization and execution.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/base/sched"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/inmem"
	"github.com/weft/weft/internal/query/analyze"
	"github.com/weft/weft/internal/query/optimize"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/stats"
	"github.com/weft/weft/parallel"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// leastBatchBytes lets narrow rows keep whole batches under any limit.
const leastBatchBytes = 512 << 10

// A Job is a query and all that it needs to run.
type Job struct {
	Node plan.Node
	// Views and Functions override those that the plan's scopes have.
	Views     map[string]plan.Node
	Functions []*function.Function
	// Streams are those that the query seems to read. A run discards them if it
	// ends before analysis has told which it does read.
	Streams []*inmem.Stream
	// OnView, unless nil, is told the key of each view that analysis reads.
	OnView func(key string)
	Config

	readsRows   bool // and so must be admitted
	holdsResult bool // in memory
	onlyChecks  bool
}

// A NewSink makes the sink of a query whose result has the given schema. What it keeps in
// memory should be reserved from the pool.
type NewSink func(schema types.Schema, pool *memory.Pool) (source.Sink, error)

// Schema analyses the query. It may read files, and runs no user function.
func (j Job) Schema(ctx context.Context) (schema types.Schema, err error) {
	err = j.attempt(ctx, func(r *run) error {
		root, err := r.analyze()
		if err == nil {
			schema = plan.Schema(root.Columns())
		}
		return err
	})
	return schema, err
}

// Check is [Job.Schema] for a caller that wants only the error, and is quicker for a query that repeats its parts.
func (j Job) Check(ctx context.Context) error {
	j.onlyChecks = true
	_, err := j.Schema(ctx)
	return err
}

// Run writes each of the query's results to a sink. It commits those, in order, only if all
// went well, its functions' clean-ups included.
func (j Job) Run(ctx context.Context, newSinks ...NewSink) error {
	var sinks []source.Sink // that are open
	defer func() {
		for _, sink := range sinks {
			sink.Abort()
		}
	}()
	return j.consume(ctx, func(r *run) error {
		return r.watch(func() error {
			analysed, root, err := r.plan()
			if err != nil {
				return err
			}
			for i, result := range plan.Roots(analysed) {
				err := sched.Current(r.Functions.Ctx).Await(func() error { // a FIFO opens only once it has a reader
					made, err := newSinks[i](plan.Schema(result.Columns()), r.Memory)
					if err == nil {
						sinks = append(sinks, made)
					}
					return err
				})
				if err != nil {
					return err
				}
			}
			if err := r.execute(root, sinks); err != nil {
				return err
			}
			r.scheduled.End() // what is left may wait for the user, and takes no more memory
			if err := cmp.Or(r.Functions.Close(), ctx.Err()); err != nil {
				return err
			}
			r.snapshots.Release() // Windows can't replace a file that is open
			r.endScans()          // nor may a commit wait for its own run
			for ; len(sinks) > 0; sinks = sinks[1:] {
				err := sinks[0].Commit()
				if done := len(newSinks) - len(sinks); err != nil && done > 0 {
					return fmt.Errorf("after %d of the %d outputs were committed: %w", done, len(newSinks), err)
				} else if err != nil {
					return err
				}
			}
			if scope := scopeOf(ctx); scope != nil {
				scope.Rows.Add(r.Tally.Written.Load())
			}
			return nil
		})
	})
}

// A run is one attempt at a job.
type run struct {
	pipeline.Query
	job       Job
	ids       plan.IDs
	snapshots analyze.Snapshots
	endScans  func()
	scheduled *sched.Query
	analysed  plan.Operator // nil until analysis has succeeded
	// failedOnRows says that a plan which analysis ran has failed, so its error may quote a row.
	failedOnRows bool
}

// attempt calls f with a new run, turns its panic into an error, and cleans up after it.
func (j Job) attempt(ctx context.Context, f func(*run) error) error {
	sched.GrowStack()
	if scope := scopeOf(ctx); scope != nil {
		j.Config = j.Or(scope.Config)
		j.Pool = cmp.Or(scope.Pool, j.Pool)
		ctx = (*Scope)(nil).Context(ctx) // a query that a user's function starts is no part of the job
	}
	ctx, scheduled := cmp.Or(j.Pool, &Pool{}).scheduler.Begin(ctx)
	defer scheduled.End()
	if j.readsRows {
		if err := scheduled.Admit(ctx); err != nil {
			return err
		}
	}
	budget := j.budget()
	defer budget.Close()
	scheduled.Memory = budget
	ctx = memory.NewContext(ctx, budget)
	ctx, endScans := format.WithScans(ctx)
	defer endScans()
	return parallel.Workers(ctx, 1, func(ctx context.Context, _ int) (err error) {
		r := &run{job: j, endScans: endScans, scheduled: scheduled, Query: pipeline.Query{
			Functions: &function.Query{
				Ctx: ctx, Start: time.Now(), Resources: j.Resources(), Settings: j.Settings, MemoryLimit: budget.Limit(),
				BatchBytes: int64(j.Thresholds.BatchBytes.Or(int(max(budget.Buffer(vec.BatchBytes), leastBatchBytes)))),
			},
			Memory: budget, Workers: budget.Workers,
			BatchRows: int(cmp.Or(j.BatchRows, vec.BatchRows)), Poison: j.Poison, ForceSpill: j.ForceSpill,
		}}
		defer func() {
			if closing := r.Functions.Close(); closing != nil {
				err = errors.Join(err, closing)
			}
		}()
		defer r.snapshots.Release()
		err = ctx.Err()
		if err == nil {
			err = f(r)
		}
		if err != nil && ctx.Err() == nil {
			err = r.snapshots.Explain(err)
		}
		err = j.Author.conceal(err, r.analysed != nil || r.failedOnRows)
		r.Close() // not after a panic, which may leave an arena in use
		return err
	})
}

func (r *run) analyze() (plan.Operator, error) {
	defer format.EndListings(r.Functions.Ctx)
	return analyze.Run(r.Functions.Ctx, r.job.Node, analyze.Env{
		IDs: &r.ids, Query: r.Functions, Views: r.job.Views, Functions: r.job.Functions,
		Snapshots: &r.snapshots, Conditions: conditions{r}, ReadsRows: r.job.readsRows && r.job.Cluster == nil,
		OnView: r.job.OnView, Collect: r.collect, HoldsResult: r.job.holdsResult, OnlyChecks: r.job.onlyChecks,
	})
}

// collect runs a plan that analysis needs the rows of.
func (r *run) collect(analysed plan.Operator) (_ []vec.Chunk, err error) {
	defer func() { r.failedOnRows = r.failedOnRows || err != nil }()
	root, err := optimize.Run(r.Functions, analysed, &r.ids, r.Workers)
	if err != nil {
		return nil, err
	}
	defer r.Tally.Written.Store(0)
	rows := pipeline.NewCollector(r.Memory, "the values of a pivot", plan.Types(root.Columns()))
	err = r.execute(root, []source.Sink{transient(rows.NewWriter)})
	return rows.Chunks, err
}

func (r *run) plan() (analysed, optimized plan.Operator, err error) {
	analysed, err = r.analyze()
	if err != nil {
		return nil, nil, err
	}
	r.analysed = analysed
	optimized, err = optimize.Run(r.Functions, analysed, &r.ids, r.Workers)
	return analysed, optimized, err
}

func (r *run) planning() physical.Options {
	return physical.Options{
		IDs: &r.ids, Query: r.Functions, Stats: stats.New(),
		BatchRows: r.BatchRows, KeepSides: r.job.NoOptimizer,
	}
}
