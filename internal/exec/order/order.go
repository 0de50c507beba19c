// Package order sorts streams.
//
// The input is kept as runs that fit the cache. Each run is sorted, all are cut at
// the same sampled keys, and the pieces between two cuts make a range, which one
// worker sorts and passes on. So no step is serial, and none reaches far in memory.
package order

import (
	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/buffer"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// New returns the stream of a full sort.
func New(q *pipeline.Query, n *plan.Sort, input pipeline.Stream) pipeline.Stream {
	return streamOf(q, n, input, func(s *Sort, rows pipeline.Stream, out pipeline.Consumer, emit Reader) error {
		return s.run(q, n.Limit, rows, out, emit)
	})
}

// TopK returns the stream of a sort that has keys and a small limit. Unless number is 0, it
// makes that runtime filter from its cutoff, which a pilot, unless nil, settles first.
func TopK(q *pipeline.Query, n *plan.Sort, filters pipeline.RuntimeFilters, number int, input, pilot pipeline.Stream) pipeline.Stream {
	return streamOf(q, n, input, func(s *Sort, rows pipeline.Stream, out pipeline.Consumer, emit Reader) error {
		c := &cutoff{Direction: s.order[0]}
		if number != 0 {
			filters[number] = c
		}
		if pilot != nil {
			if err := s.findCutoff(q, int(n.Limit), c, pilot); err != nil {
				return err
			}
		}
		return s.topK(q, int(n.Limit), c, rows, out, emit)
	})
}

func streamOf(q *pipeline.Query, n *plan.Sort, input pipeline.Stream, run func(*Sort, pipeline.Stream, pipeline.Consumer, Reader) error) pipeline.Stream {
	return func(out pipeline.Consumer) error {
		if n.Limit == 0 {
			return nil
		}
		s := &Sort{Owner: "sort"}
		outputs := s.Layout.AddColumns(n.Input.Columns())
		s.By(n.Keys)
		emit := func(w *pipeline.Worker, sorted *vec.Batch) error { return w.Emit(out, sorted.Pick(outputs)) }
		return run(s, s.Layout.Compute(q, n.Input.Columns(), input), out, emit)
	}
}

// A Sort describes how to order rows, for an operator that then reads them in ranges.
type Sort struct {
	Owner  string // the operator, as errors name it
	Layout buffer.Layout
	// MinRanges asks for so many ranges however few the rows, for work that is dear.
	MinRanges int
	// LargeGroup, unless nil, takes a group of so many rows that it can't be one range.
	// Calling sort reads it in several.
	LargeGroup func(rows int, sort func(Reader) error) error
	// Skip, unless nil, is asked whether the next so many spilled rows may go unsorted and unread.
	Skip func(rows int) bool
	// RowBytes is the memory that the reader needs for each row of a group.
	RowBytes int64

	keys  []int
	order sortkey.Order
	// If isGrouped, rows that are equal in the first groupKeys keys stay in one range.
	isGrouped bool
	groupKeys int
}

// ByLeading returns a sort of rows by their first columns.
func ByLeading(owner string, columns []types.Type, order sortkey.Order) *Sort {
	return &Sort{Owner: owner, Layout: buffer.Layout{Types: columns}, keys: lo.Range(len(order)), order: order}
}

// GroupBy brings rows with equal keys together, in one range. It must come before
// [Sort.By], and returns the places of the keys.
func (s *Sort) GroupBy(keys []plan.Expr) []int {
	for _, key := range keys {
		s.keys, s.order = append(s.keys, s.Layout.Add(key)), append(s.order, sortkey.Direction{NullsFirst: true})
	}
	s.isGrouped, s.groupKeys = true, len(keys)
	return s.keys
}

// By adds sort keys, and returns their places.
func (s *Sort) By(keys []plan.SortKey) []int {
	for _, key := range keys {
		s.keys, s.order = append(s.keys, s.Layout.Add(key.Expr)), append(s.order, sortkey.Direction(key.Direction))
	}
	return s.keys[len(s.keys)-len(keys):]
}

const sorterBytes = 32 // for each row

// rangeBytes is the memory for sorting some of a buffer's rows: they are held twice,
// beside the sorter's words.
func rangeBytes(buf *buffer.Buffer, rows int) int64 {
	return (2*buf.Size()/int64(max(buf.Len, 1)) + sorterBytes) * int64(rows)
}

// A Reader is lent one range of sorted rows, of any length but 0.
type Reader func(w *pipeline.Worker, sorted *vec.Batch) error

// Run sorts a stream of the layout's columns. Each range is one partition of out.
func (s *Sort) Run(q *pipeline.Query, input pipeline.Stream, out pipeline.Consumer, read Reader) error {
	return s.run(q, plan.NoLimit, input, out, read)
}

// Collect is the first half of [Sort.Run], for an operator that may then do without sorting.
func (s *Sort) Collect(q *pipeline.Query, input pipeline.Stream) (*buffer.Buffer, error) {
	return buffer.Collect(q, s.Owner, s.Layout.Types, s.need, input)
}

// Finish is the second half.
func (s *Sort) Finish(q *pipeline.Query, buf *buffer.Buffer, out pipeline.Consumer, read Reader) error {
	return s.finish(q, plan.NoLimit, buf, out, read)
}

// RunSpilled is [Sort.Run] for rows that are on disk already.
func (s *Sort) RunSpilled(q *pipeline.Query, rows spill.Part, out pipeline.Consumer, read Reader) error {
	return (&external{s, q, plan.NoLimit, out, read}).sortAny(rows)
}

func (s *Sort) run(q *pipeline.Query, limit int64, input pipeline.Stream, out pipeline.Consumer, read Reader) error {
	buf, err := s.Collect(q, input)
	if err != nil {
		return err
	}
	defer buf.Release()
	return s.finish(q, limit, buf, out, read)
}

func (s *Sort) finish(q *pipeline.Query, limit int64, buf *buffer.Buffer, out pipeline.Consumer, read Reader) error {
	if buf.Spilled != nil {
		q.Measures().Took(physical.Spill)
		return (&external{s, q, limit, out, read}).sort(*buf.Spilled)
	}
	sorters := pipeline.NewLocal[sortkey.Sorter](q, nil)
	ranges, err := s.divide(q, buf, sorters)
	if err != nil {
		return err
	}
	if limit != plan.NoLimit {
		ranges = firstRows(ranges, limit)
	}
	return q.Produce(len(ranges), out, func(w *pipeline.Worker, i int) error {
		r, held := ranges[i], q.Memory.NewReservation(s.Owner)
		defer held.Release()
		if err := buffer.CheckRows(s.Owner, r.rows); err != nil {
			return err
		}
		if err := held.Grow(rangeBytes(buf, r.rows)); err != nil {
			return err
		}
		b := concat(w.Arena, r.pieces)
		var rows []int32
		err := w.Arena.Stoppable(w.Ctx, func() { rows = sorters.Get(w).Sort(w.Arena, s.order, b.Pick(s.keys).Cols(), b.Len) })
		if err != nil {
			return err
		}
		return read(w, b.Take(rows[:r.kept]))
	})
}
