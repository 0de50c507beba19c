package window

import (
	"cmp"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/buffer"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/fn/eval"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// A strategy aggregates frames whose ends never move back. It carries the state of the
// last frame from one call to the next.
type strategy interface {
	// continues reports whether a frame builds on what was carried.
	continues(frame span) bool
	// aggregate returns the result of each frame. They all continue, or none does.
	aggregate(frames []span, continuing bool) (*vec.Vector, error)
}

// newAggregate returns an aggregate function as the window function of one run, and its gauge if it is [function.Gauged].
func newAggregate(q *pipeline.Query, w *pipeline.Worker, m measure, r run, held *memory.Reservation) (kernel, gauge function.WindowKernel, err error) {
	acc, err := m.Bound.NewAccumulator(q.Functions)
	if err != nil {
		return nil, nil, err
	}
	if large, ok := r.(*spilledRun); ok && m.Bound.Sweep != nil && m.Frame.IsWhole() {
		acc = large.sortOnDisk(w, m, acc)
	}
	follow := func(acc function.Accumulator) function.WindowKernel {
		chosen := chooseStrategy(m, r.batchRows(), acc, newStates(q, w, m, r, held, acc))
		return func(in *function.WindowInput) (*vec.Vector, error) {
			frames, err := in.Frame()
			if err != nil {
				return nil, err
			}
			if len(frames) <= 2 || frames[0] != frames[len(frames)-1] || !m.mayGrow() {
				return aggregateBatch(chosen, in, frames, m.Bound.Result)
			}
			shared, err := aggregateBatch(chosen, in, frames[:2], m.Bound.Result) // two, so that it is known to repeat
			if err != nil {
				return nil, err
			}
			return vec.Repeat(in.Arena, vec.StoreRows(in.Arena, shared, []int32{0}), len(frames)), nil
		}
	}
	if whole, ok := acc.(function.Gauged); ok {
		sizes, results := whole.Parts()
		return follow(results), follow(sizes), nil
	}
	return follow(acc), nil, nil
}

func aggregateBatch(s strategy, in *function.WindowInput, frames []span, result types.Type) (*vec.Vector, error) {
	carried := 0
	for in.From > 0 && carried < len(frames) && s.continues(frames[carried]) {
		carried++
	}
	parts := in.Arena.Vectors(2)[:0]
	for i, frames := range [2][]span{frames[:carried], frames[carried:]} {
		if len(frames) > 0 {
			part, err := s.aggregate(frames, i == 0)
			if err != nil {
				return nil, err
			}
			parts = append(parts, part)
		}
	}
	return vec.Concat(in.Arena, result, parts...), nil
}

// chooseStrategy prefers merging, which handles a batch in a few calls, unless frames
// only grow and copying a state for each of them might be dear.
func chooseStrategy(m measure, batchRows int, acc function.Accumulator, s *states) strategy {
	const growingRows = 256 // in a block, if each of its states may be as large as the frame
	f, blockRows := m.Frame, 4*batchRows
	_, isCompact := acc.(function.Compact)
	isAnchored := f.Start.Kind == plan.UnboundedPreceding
	if isAnchored && (f.End.Kind == plan.UnboundedFollowing || !isCompact) {
		return &growing{states: s, acc: acc}
	}
	if m.mayGrow() && !isCompact {
		blockRows = min(blockRows, growingRows)
	}
	return &sliding{states: s, acc: acc, isAnchored: isAnchored, isRange: f.Range, blockRows: int32(blockRows)}
}

// A target is the part of a [function.Accumulator] that takes rows.
type target interface {
	Resize(groups int) error
	Update(in *function.Input, groups []int32) error
	Size() int64
}

// states feeds rows of a run to the groups of an accumulator, a batch at a time.
type states struct {
	query       *function.Query
	worker      *pipeline.Worker
	bound       *function.Bound
	target      target
	run         run
	args        buffer.Args
	filter      int  // a column, or -1
	numbersRows bool // in the input

	count        int32   // of groups
	rows, groups []int32 // still to be fed
	input        function.Input
	held         *memory.Reservation
	size         int64
	err          error // the first; nothing is done after it
}

func newStates(q *pipeline.Query, w *pipeline.Worker, m measure, r run, held *memory.Reservation, t target) *states {
	return &states{
		query: q.Functions, worker: w, bound: m.Bound, target: t, run: r, args: m.args, filter: m.filter, held: held, numbersRows: m.Bound.UsesOrder,
		rows: vec.Scratch[int32](w.Arena, r.batchRows())[:0], groups: vec.Scratch[int32](w.Arena, r.batchRows())[:0],
	}
}

// keep forgets all but the first n groups.
func (s *states) keep(n int32) {
	s.count = n
	if s.err == nil {
		s.err = s.target.Resize(int(n))
	}
}

func (s *states) newGroup() int32 {
	s.count++
	return s.count - 1
}

// add feeds rows from up to to. The rows of one group must be added in their order.
func (s *states) add(group, from, to int32) {
	for row := from; row < to && s.err == nil; row++ {
		if len(s.rows) == cap(s.rows) {
			s.flush()
		}
		s.rows, s.groups = append(s.rows, row), append(s.groups, group)
	}
}

// flush brings the accumulator up to date with the groups and rows so far.
func (s *states) flush() {
	rows, groups := s.rows, s.groups
	s.rows, s.groups = rows[:0], groups[:0]
	s.keep(s.count)
	if s.err == nil && len(rows) > 0 {
		s.check(s.update(rows, groups))
	}
}

func (s *states) update(rows, groups []int32) (err error) {
	a := s.worker.Arena
	defer a.Release(a.Open())
	if s.filter >= 0 {
		passes, err := s.run.take(a, s.filter, rows)
		if err != nil {
			return err
		}
		kept := vec.WhereTrue(a, passes)
		rows, groups = vec.Pick(a, rows, kept), vec.Pick(a, groups, kept)
	}
	in := &s.input
	*in = function.Input{Ctx: s.worker.Ctx, Arena: a, Len: len(rows), Args: a.Vectors(len(s.args))}
	for i, col := range s.args {
		if col >= 0 && err == nil {
			in.Args[i], err = s.run.take(a, col, rows)
		}
	}
	if err != nil {
		return err
	}
	if admitted := eval.Admit(s.bound, in); admitted != nil {
		rows, groups = vec.Pick(a, rows, admitted), vec.Pick(a, groups, admitted)
	}
	if in.Len == 0 {
		return nil
	}
	if s.numbersRows {
		in.Orders = vec.Scratch[uint64](a, len(rows))
		for i, row := range rows {
			in.Orders[i] = uint64(row)
		}
	}
	defer eval.Account(s.query, s.bound, in).Stop()
	return s.target.Update(in, groups)
}

// check notes an error, cancellation, and the accumulator's growth.
func (s *states) check(err error) {
	const step = 64 << 10 // spares the pool's lock
	s.err = cmp.Or(s.err, err, s.worker.Ctx.Err())
	if s.err != nil {
		return
	}
	if growth := s.target.Size() - s.size; growth > step {
		s.size, s.err = s.size+growth, s.held.Grow(growth)
	}
}
