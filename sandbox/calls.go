package sandbox

import (
	"cmp"
	"context"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/sandbox/internal/wire"
)

// inCalls passes call as many of the rows at a time as a message may have, and the number of the first.
func inCalls(all *function.Input, call func(part *function.Input, first int) error) error {
	for first := 0; first < all.Len; first += wire.MostRows {
		part := *all
		part.Len = min(all.Len-first, wire.MostRows)
		part.Args = wire.Slice(all.Arena, all.Args, first, first+part.Len)
		if err := call(&part, first); err != nil {
			return err
		}
	}
	return nil
}

// readResults reads n rows of each of the function's results, and checks them in full.
func (b *binding) readResults(r *wire.Reader, a *vec.Arena, n int) []*vec.Vector {
	cols := a.Vectors(len(b.results))
	for i, f := range b.results {
		cols[i] = r.Columns(a, n, f.Type)[0]
	}
	for i, f := range b.results {
		if r.Done() != nil {
			break
		}
		if err := wire.Check(a, cols[i], f.Nullable); err != nil {
			r.Fail("%w", err)
		}
	}
	return cols
}

// readResult reads a scalar's or an aggregate's reply, which must have n rows.
func (b *binding) readResult(r *wire.Reader, a *vec.Arena, n int) *vec.Vector {
	if got := r.Number(); got != n {
		r.Fail("it has %d rows, not %d", got, n)
	}
	return b.readResults(r, a, n)[0]
}

func (b *binding) newKernel(q *function.Query) (function.Kernel, error) {
	p := b.plugin.poolOf(q)
	return func(input *function.Input) (*vec.Vector, error) {
		in, err := p.take(input.Ctx)
		if err != nil {
			return nil, b.blame("start", err)
		}
		defer p.idle.give(in)
		handle, opened := in.kernels[b]
		if !opened {
			if handle, _, err = p.open(input.Ctx, in, b); err != nil {
				return nil, err
			}
			in.kernels[b] = handle
		}
		var results []*vec.Vector
		err = inCalls(input, func(part *function.Input, _ int) error {
			request := in.request.Begin(wire.Evaluate, handle, part.Len).Columns(part.Arena, part.Args...)
			read := func(r *wire.Reader) { results = append(results, b.readResult(r, part.Arena, part.Len)) }
			return b.blameBatch(part, p.call(part.Ctx, in, request, read))
		})
		if err != nil {
			return nil, err
		}
		return vec.Concat(input.Arena, results[0].Type, results...), nil
	}, nil
}

// A producer keeps an instance until it is closed: what it yields goes through the rest of
// the pipeline while the guest waits.
type producer struct {
	*binding
	pool     *pool
	instance *instance
	handle   int
}

func (b *binding) newProducer(q *function.Query) (function.Producer, error) {
	p := &producer{binding: b, pool: b.plugin.poolOf(q)}
	var err error
	if p.instance, err = p.pool.take(q.Ctx); err != nil {
		return nil, b.blame("start", err)
	}
	p.handle, _, err = p.pool.open(q.Ctx, p.instance, b)
	return p, err
}

func (p *producer) Process(input *function.Input, yield function.Yield) error {
	return inCalls(input, func(part *function.Input, first int) error {
		request := p.instance.request.Begin(wire.Process, p.handle, part.Len).Columns(part.Arena, part.Args...)
		refusal, err := p.drive(part.Ctx, part.Arena, request, 0, int32(part.Len-1), func(cols []*vec.Vector, rows []int32) error {
			for i := range rows {
				rows[i] += int32(first)
			}
			return yield(cols, rows)
		})
		return cmp.Or(refusal, p.blameBatch(part, err))
	})
}

func (p *producer) Close(input *function.Input, yield function.Yield) error {
	defer p.pool.idle.give(p.instance)
	refusal, err := p.drive(input.Ctx, input.Arena, p.instance.request.Begin(wire.Close, p.handle), -1, -1, yield)
	return cmp.Or(refusal, p.blame("Close", err))
}

// drive passes on what the guest yields for the input rows from first to last. The guest
// learns only that it was refused, not why.
func (p *producer) drive(ctx context.Context, a *vec.Arena, request *wire.Writer, first, last int32, yield function.Yield) (refusal, err error) {
	in := p.instance
	in.yield = func(r *wire.Reader) error {
		defer a.Release(a.Open())
		rows := r.Ints(a)
		if len(rows) > wire.MostRows {
			r.Fail("it yields %d rows at once", len(rows))
		}
		for _, row := range rows {
			if row < first || row > last {
				r.Fail("it yields for row %d, which is out of order or of range", row)
			}
			first = row
		}
		cols := p.readResults(r, a, len(rows))
		if r.Done() == nil && refusal == nil && len(rows) > 0 {
			defer in.pause()()
			refusal = yield(cols, rows)
		}
		if refusal != nil {
			return errUnwanted
		}
		return nil
	}
	err = p.pool.call(ctx, in, request, nil)
	in.yield = nil
	return refusal, err
}
