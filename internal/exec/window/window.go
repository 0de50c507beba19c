// Package window computes functions of the rows around each row.
//
// The input is sorted into ranges of whole partitions, which workers take in turn. A
// range is computed a batch at a time, however many partitions the batch has. A partition
// that is too large for memory is computed in the same way, from disk. Totals of whole
// partitions need no sort, and the first few ranks need only some of the rows sorted.
package window

import (
	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/buffer"
	"github.com/weft/weft/internal/exec/order"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/fn/eval"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
)

const owner = "window"

// A window is the operator, with the places of its values among the sorted columns.
type window struct {
	query                    *pipeline.Query
	node                     *plan.Window
	how                      *physical.Node
	outputs, partition, keys []int
	peerKeys                 []int // each number of keys by which some measure's rows tie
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
func New(q *pipeline.Query, n *plan.Window, how *physical.Node, input pipeline.Stream) pipeline.Stream {
	return func(out pipeline.Consumer) error {
		s, link := &order.Sort{Owner: owner}, pipeline.NewLink(q, n.Measures)
		op := &window{query: q, node: n, how: how, out: link.Making(out), outputs: s.Layout.AddColumns(n.Input.Columns())}
		op.partition, op.keys = s.GroupBy(n.PartitionBy), s.By(n.OrderBy)
		for i := range n.Measures {
			op.measures = append(op.measures, newMeasure(&n.Measures[i], &s.Layout))
		}
		op.peerKeys = lo.Uniq(lo.Map(n.Measures, func(m plan.Measure, _ int) int { return len(op.keys) - m.SkippedKeys }))
		s.RowBytes = tallyBytes * int64(lo.CountBy(n.Measures, physical.HasSweep))
		s.LargeGroup = func(rows int, sort func(order.Reader) error) error {
			return op.computeLarge(s.Layout.Types, rows, sort)
		}
		rows := s.Layout.Compute(q, n.Input.Columns(), input)
		buf, err := s.Collect(q, func(in pipeline.Consumer) error { return rows(link.Reading(in)) })
		if err != nil {
			return err
		}
		defer buf.Release()
		return op.run(s, buf)
	}
}

func (op *window) run(s *order.Sort, buf *buffer.Buffer) error {
	computeRange := func(w *pipeline.Worker, sorted *vec.Batch) error {
		return op.compute(w, op.newHeldRun(w.Arena, sorted), sorted.Len)
	}
	if op.how.Strategy == physical.SortByKey || buf.Len == 0 { // as it is once the rows have spilled
		return s.Finish(op.query, buf, op.out, computeRange)
	}
	held := op.query.Memory.NewReservation(owner)
	defer held.Release()
	h, err := op.hashPartitions(buf, s.Layout.Types, held)
	switch {
	case err != nil:
		return err
	case h == nil:
		op.query.Measures().Took(physical.SortAll)
		return s.Finish(op.query, buf, op.out, computeRange)
	case op.how.Strategy == physical.LeadingRows:
		return s.Run(op.query, h.leadingRows, op.out, computeRange)
	}
	return h.emitTotals()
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
