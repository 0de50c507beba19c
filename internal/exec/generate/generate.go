// Package generate runs a table function on each row of a stream. It passes rows on as they
// are yielded, so it holds none, and reserves no memory.
package generate

import (
	"slices"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/fn/eval"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
)

// New returns the stream of a generator.
func New(q *pipeline.Query, n *plan.Generate, input pipeline.Stream) pipeline.Stream {
	return func(out pipeline.Consumer) error {
		args := pipeline.NewProjection(q, n.Input.Columns(), n.Args...)
		generators := pipeline.NewLocal(q, func() *generator { return &generator{query: q.Functions, node: n, out: out} })
		err := input(out.Through(func(w *pipeline.Worker, b *vec.Batch) error {
			return args.Each(w, b, func(rows, values *vec.Batch) error {
				q.TakeApart(values)
				return w.Split(values, func(values *vec.Batch, first int) error { // the function gets them flat
					if values.Len == rows.Len {
						return generators.Get(w).process(w, rows, values)
					}
					return generators.Get(w).process(w, rows.Slice(first, first+values.Len), values)
				})
			})
		}))
		if err != nil {
			return err
		}
		all := slices.Collect(generators.All())
		return q.Produce(len(all), out, func(w *pipeline.Worker, i int) error { return all[i].close(w) })
	}
}

// A generator is one worker's instance of the function.
type generator struct {
	query    *function.Query
	node     *plan.Generate
	out      pipeline.Consumer
	producer function.Producer

	// Of the batch in hand:
	worker   *pipeline.Worker
	batch    *vec.Batch
	admitted []int32 // the rows that the function got; nil if all
	answered int32   // the rows before this one have given all that they will
	timer    eval.Timer
	refused  error // by the consumer
}

func (g *generator) process(w *pipeline.Worker, b, args *vec.Batch) (err error) {
	bound := g.node.Bound
	in := w.Input(bound, args)
	g.worker, g.batch, g.answered, g.admitted = w, b, 0, eval.Admit(bound, in)
	if in.Len > 0 {
		if g.producer == nil {
			g.producer, err = bound.NewProducer(g.query)
			if err != nil {
				return fault.At(g.node.Pos, err)
			}
		}
		g.timer = eval.Account(g.query, bound, in)
		err = g.producer.Process(in, g.yield)
		g.timer.Stop()
		if err != nil {
			return g.blame(err)
		}
	}
	if !g.node.Outer || int(g.answered) == b.Len {
		return nil
	}
	barren := b.Slice(int(g.answered), b.Len)
	return w.Emit(g.out, barren.Zip(pipeline.NullRows(w.Arena, g.node.Cols, barren.Len)))
}

func (g *generator) yield(cols []*vec.Vector, rows []int32) error {
	if len(rows) == 0 {
		return g.worker.Ctx.Err()
	}
	a := g.worker.Arena
	yielded := vec.NewBatch(a, len(rows), cols...)
	if g.admitted != nil {
		rows = vec.Pick(a, g.admitted, rows)
	}
	if g.node.Outer {
		rows, yielded = g.fillGaps(rows, yielded)
	}
	defer g.timer.Exclude()()
	g.refused = g.worker.Emit(g.out, g.batch.Take(rows).Zip(yielded))
	return g.refused
}

// fillGaps adds a row of NULLs for each input row that was passed over.
func (g *generator) fillGaps(rows []int32, yielded *vec.Batch) ([]int32, *vec.Batch) {
	a, most := g.worker.Arena, len(rows)+g.batch.Len
	inputs, outputs := vec.Scratch[int32](a, most)[:0], vec.Scratch[int32](a, most)[:0]
	for i, row := range rows {
		for ; g.answered < row; g.answered++ {
			inputs, outputs = append(inputs, g.answered), append(outputs, -1)
		}
		inputs, outputs, g.answered = append(inputs, row), append(outputs, int32(i)), row+1
	}
	if len(inputs) == len(rows) {
		return rows, yielded
	}
	return inputs, yielded.TakeOrNull(outputs)
}

// close gives the function's last rows, which belong to no input row.
func (g *generator) close(w *pipeline.Worker) error {
	if g.producer == nil {
		return nil
	}
	outer := g.node.Input.Columns()
	return g.blame(g.producer.Close(&function.Input{Ctx: w.Ctx, Arena: w.Arena}, func(cols []*vec.Vector, rows []int32) error {
		g.refused = w.Emit(g.out, pipeline.NullRows(w.Arena, outer, len(rows)).With(cols...))
		return g.refused
	}))
}

// blame points at the call, unless the error only passed through it.
func (g *generator) blame(err error) error {
	if g.refused != nil {
		return g.refused
	}
	return fault.At(g.node.Pos, err)
}
