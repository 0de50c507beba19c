package eval

import (
	"context"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/limit"
)

// A Paced evaluator bounds what is made for a batch by bytes: it takes as many of the rows at
// a time as it has learnt will fit.
//
// Built-ins alone start with whole batches. They are stopped as soon as they would make too
// much, and run again on fewer rows. User code must run once for a row, so a program that has
// some starts with a few rows, if any of its results can be large.
type Paced struct {
	// Kept says that the batches from [Paced.Project] are stored, each as it is, unless it is short.
	Kept bool

	evaluator *Evaluator
	pace      vec.Pace
}

// NewPaced returns a paced evaluator of p, for one goroutine.
func (p *Program) NewPaced() *Paced {
	const firstRows = 4
	rows := vec.Unpaced
	if p.hasUserCode && p.hasLargeResults {
		rows = max(firstRows, p.concurrency)
	}
	return &Paced{evaluator: p.NewEvaluator(), pace: p.query.NewPace(rows)}
}

// Whole returns the evaluator, for a caller that needs all of a batch's results together.
func (p *Paced) Whole() *Evaluator { return p.evaluator }

// Project is [Evaluator.Project], but lends its results to use, a run of b's rows at a time.
func (p *Paced) Project(ctx context.Context, order uint64, b *vec.Batch, use func(rows, results *vec.Batch) error) error {
	a := b.Arena()
	for lo := 0; lo < b.Len; {
		scope := a.Open()
		var results *vec.Batch
		rows, err := p.next(b, lo, func(rows *vec.Batch) (err error) {
			p.evaluator.kept = p.Kept && rows.Len >= vec.FullRows
			results, err = p.evaluator.Project(ctx, order+uint64(lo), rows)
			return err
		})
		if err == nil {
			lo += rows.Len
			err = use(rows, results)
		}
		a.Release(scope)
		if err != nil {
			return err
		}
		if lo < b.Len && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// Select is [Evaluator.Select].
func (p *Paced) Select(ctx context.Context, order uint64, b *vec.Batch) (*vec.Batch, []int32, error) {
	a := b.Arena()
	var all []int32
	for lo := 0; lo < b.Len; {
		scope := a.Open()
		var passed *vec.Batch
		var kept []int32
		rows, err := p.next(b, lo, func(rows *vec.Batch) (err error) {
			passed, kept, err = p.evaluator.Select(ctx, order+uint64(lo), rows)
			return err
		})
		if err != nil || rows == b {
			return passed, kept, err // and the scope ends with the caller's
		}
		if kept == nil {
			kept = vec.Sequence(a, 0, passed.Len)
		}
		for _, row := range kept {
			all = append(all, int32(lo)+row)
		}
		lo += rows.Len
		a.Release(scope)
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
	}
	if len(all) == b.Len {
		return b, nil, nil
	}
	if all == nil {
		all = []int32{}
	}
	return b.Take(all), all, nil
}

// next evaluates as many of b's rows as fit, from lo on, and returns them.
func (p *Paced) next(b *vec.Batch, lo int, evaluate func(rows *vec.Batch) error) (*vec.Batch, error) {
	a, program := b.Arena(), p.evaluator.program
	for {
		scope, rows := a.Open(), b
		if n := min(p.pace.Rows, b.Len-lo); n < b.Len {
			rows = b.Slice(lo, lo+n)
		}
		var err error
		before, fitted := a.Used(), true
		if program.hasUserCode || rows.Len == 1 {
			err = evaluate(rows)
		} else {
			fitted, err = within(a, p.pace.Bytes, func() error { return evaluate(rows) })
		}
		if fitted {
			p.pace.Observe(rows.Len, a.Used()-before)
			return rows, err
		}
		p.pace.Refused(rows.Len)
		p.evaluator = program.NewEvaluator() // a kernel may have been stopped anywhere
		a.Release(scope)
	}
}

// within reports whether f kept to so many bytes of the arena, and to the limits on one batch.
func within(a *vec.Arena, bytes int64, f func() error) (fitted bool, err error) {
	defer func() { // code that can't return a refusal panics with it
		cause := recover()
		if refusal, _ := cause.(error); cause != nil && !limit.IsOfSize(refusal) {
			panic(cause)
		}
	}()
	fitted = a.Within(bytes, func() { err = f() })
	return fitted && !limit.IsOfSize(err), err
}
