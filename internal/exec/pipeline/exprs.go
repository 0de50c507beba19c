package pipeline

import (
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/eval"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
)

// An evaluator is one worker's side of some expressions.
type evaluator struct {
	*eval.Paced
	partition, seen uint64 // the number of the partition's first row, and its rows so far
}

func newEvaluators(q *Query, p *eval.Program) *Local[evaluator] {
	return NewLocal(q, func() *evaluator { return &evaluator{Paced: p.NewPaced()} })
}

// order is [Worker.Order], but counts only this operator's rows. A seeded function's values
// then don't depend on how the rows came to be cut into batches.
func (e *evaluator) order(w *Worker, n int) uint64 {
	if first := w.order >> orderBits << orderBits; first != e.partition {
		e.partition, e.seen = first, 0
	}
	e.seen += uint64(n)
	return e.partition + e.seen - uint64(n)
}

// A Projection computes expressions on any worker.
type Projection struct{ evaluators *Local[evaluator] }

// NewProjection compiles expressions over the given columns. Identical calls among them run once.
func NewProjection(q *Query, input []plan.Column, exprs ...plan.Expr) Projection {
	return Projection{newEvaluators(q, eval.Compile(q.Functions, input, exprs...))}
}

// Into returns a consumer that gives out a column for each expression, in batches that are bounded by bytes.
func (p Projection) Into(out Consumer) Consumer {
	return out.Through(func(w *Worker, b *vec.Batch) error {
		p.evaluators.Get(w).Kept = out.Keeps != nil && out.Keeps(w)
		return p.Each(w, b, func(_, results *vec.Batch) error { return out.Push(w, results) })
	})
}

// Each lends use a run of b's rows at a time, and a column of their results for each expression.
func (p Projection) Each(w *Worker, b *vec.Batch, use func(rows, results *vec.Batch) error) error {
	e := p.evaluators.Get(w)
	return e.Project(w.Ctx, e.order(w, b.Len), b, func(rows, results *vec.Batch) error {
		if err := use(rows, results); err != nil || rows == b {
			return err
		}
		return w.scheduled.Yield()
	})
}

// Eval returns a column for each expression, however large. The batch must have rows.
func (p Projection) Eval(w *Worker, b *vec.Batch) (*vec.Batch, error) {
	e := p.evaluators.Get(w)
	return e.Whole().Project(w.Ctx, e.order(w, b.Len), b)
}

// A Predicate tests rows on any worker.
type Predicate struct{ evaluators *Local[evaluator] }

// NewPredicate compiles conditions over the given columns. Each guards the next.
func NewPredicate(q *Query, input []plan.Column, conjuncts ...plan.Expr) Predicate {
	return Predicate{newEvaluators(q, eval.CompilePredicate(q.Functions, input, conjuncts...))}
}

// Select returns the rows that pass, which may be none, and their numbers in b, which
// are nil if all pass. The batch must have rows.
func (p Predicate) Select(w *Worker, b *vec.Batch) (*vec.Batch, []int32, error) {
	e := p.evaluators.Get(w)
	return e.Select(w.Ctx, e.order(w, b.Len), b)
}

// Input returns a batch of arguments as a function's input, ready for [eval.Admit].
// It is valid until the worker's scope ends.
func (w *Worker) Input(bound *function.Bound, args *vec.Batch) *function.Input {
	in := &function.Input{Ctx: w.Ctx, Arena: w.Arena, Len: args.Len, Args: w.Arena.Vectors(args.Width()), Order: w.Order(args.Len)}
	for i := range in.Args {
		if bound.Mode(i) != function.Consumed {
			in.Args[i] = args.Col(i)
		}
	}
	return in
}

// NullRows returns n rows in which every column is NULL.
func NullRows(a *vec.Arena, columns []plan.Column, n int) *vec.Batch {
	cols := a.Vectors(len(columns))
	for i, c := range columns {
		cols[i] = vec.AllNull(a, c.Type, n)
	}
	return vec.NewBatch(a, n, cols...)
}
