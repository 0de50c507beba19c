// Package window computes functions of the rows around each row.
//
// The input is sorted into ranges of whole partitions, which workers take in turn. A
// range is computed a batch at a time, however many partitions the batch has.
package window

import (
	"github.com/samber/lo"

	"github.com/weft/weft/internal/eval"
	"github.com/weft/weft/internal/exec/buffer"
	"github.com/weft/weft/internal/exec/order"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/function"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/sortkey"
	"github.com/weft/weft/internal/vec"
)

const owner = "window"

// A window is the operator, with the places of its values among the sorted columns.
type window struct {
	query                    *pipeline.Query
	node                     *plan.Window
	outputs, partition, keys []int
	measures                 []measure
	out                      pipeline.Consumer
}

type measure struct {
	*plan.Measure
	args buffer.Args
	// These are -1 if it has none.
	filter, rangeStart, rangeEnd int
}

// New returns the stream of a window operator.
func New(q *pipeline.Query, n *plan.Window, input pipeline.Stream) pipeline.Stream {
	return func(out pipeline.Consumer) error {
		s := &order.Sort{Owner: owner}
		op := &window{query: q, node: n, out: out, outputs: s.Layout.AddColumns(n.Input.Columns())}
		op.partition, op.keys = s.GroupBy(n.PartitionBy), s.By(n.OrderBy)
		for i := range n.Measures {
			op.measures = append(op.measures, newMeasure(&n.Measures[i], &s.Layout))
		}
		if op.ranksOnly() {
			s.LargeGroup = op.rankLarge
		}
		return s.Run(q, s.Layout.Compute(q, n.Input.Columns(), input), out, op.compute)
	}
}

func newMeasure(m *plan.Measure, layout *buffer.Layout) measure {
	args, filter := m.Args, -1
	if m.Filter != nil {
		filter = layout.Add(m.Filter)
		args = lo.Map(args, func(arg plan.Expr, _ int) plan.Expr { return eval.Guard(m.Filter, arg) })
	}
	limit := func(b plan.Bound) int {
		if !m.Frame.Range || b.Kind != plan.Preceding && b.Kind != plan.Following {
			return -1
		}
		return layout.Add(b.Offset)
	}
	return measure{m, layout.AddArgs(m.Bound, args), filter, limit(m.Frame.Start), limit(m.Frame.End)}
}

// A sortedRange is whole partitions, in order.
type sortedRange struct {
	*vec.Batch
	worker            *pipeline.Worker
	partitions, peers spanReader
	startsPeers       []bool
}

// A calculation is one measure's progress through a range.
type calculation struct {
	kernel function.WindowKernel
	args   []*vec.Vector
	frames framer
}

func (op *window) compute(w *pipeline.Worker, sorted *vec.Batch) (err error) {
	a := w.Arena
	r := &sortedRange{Batch: sorted, worker: w, startsPeers: vec.Alloc[bool](a, sorted.Len+1)}
	r.partitions.starts = sortkey.Starts(a, r.startsPeers, read(sorted, op.partition)...)
	r.peers.starts = sortkey.Starts(a, r.startsPeers, read(sorted, op.keys)...)
	held := op.query.Memory.NewReservation(owner)
	defer held.Release()
	calculations := make([]calculation, len(op.measures))
	for i, m := range op.measures {
		c := &calculations[i]
		c.args, c.frames = m.args.Of(sorted), op.newFramer(m, sorted)
		if m.Bound.Func.Class == function.Window {
			c.kernel, err = m.Bound.NewWindow(op.query.Functions)
		} else {
			c.kernel, err = newAggregate(op.query, m, r, held)
		}
		if err != nil {
			return fault.At(m.Pos, err)
		}
	}
	outputs, size := sorted.Pick(op.outputs), op.query.BatchRows
	for from := 0; from < sorted.Len && err == nil; from += size {
		scope := a.Open()
		err = op.emit(r, calculations, outputs, from, min(from+size, sorted.Len))
		a.Release(scope)
	}
	return err
}

// read gathers columns so that the batch remembers them.
func read(b *vec.Batch, places []int) []*vec.Vector { return buffer.Args(places).Of(b) }

func (op *window) emit(r *sortedRange, calculations []calculation, outputs *vec.Batch, from, to int) (err error) {
	a := r.worker.Arena
	in := &function.WindowInput{Arena: a, From: from, To: to, Partition: r.partitions.read(a, from, to), Peers: r.peers.read(a, from, to)}
	results := a.Vectors(len(calculations))
	for i := range calculations {
		c := &calculations[i]
		in.Args, in.Frame = c.args, func() []function.Span { return c.frames.read(in) }
		if results[i], err = c.kernel(in); err != nil {
			return fault.At(op.measures[i].Pos, err)
		}
	}
	return r.worker.Emit(op.out, outputs.Slice(from, to).With(results...))
}
