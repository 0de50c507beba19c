// Package holistic computes medians and the like of more values than fit in memory.
//
// It stands in for the function's accumulator, so an operator feeds it as it would that. The
// values go to disk with the numbers of their groups, and are sorted for one pass over them.
package holistic

import (
	"slices"

	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/order"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// An Accumulator is for one worker, within one partition. It takes no more rows once it has
// given a result, and merges only the function's own accumulators.
type Accumulator struct {
	query   *pipeline.Query
	owner   string
	sweep   *function.Sweep
	result  types.Type
	columns []types.Type // the group, the value and perhaps its weight

	recent function.Accumulator // has the values that are not on disk yet
	room   int64                // for those
	spool  *spill.Buckets
	totals []int64 // the weights of each group's values on disk

	results *vec.Vector
}

// New wraps an empty accumulator of a function that has a [function.Sweep], and keeps it to about so
// many bytes. The owner is the operator, as errors name it. Close the result.
func New(w *pipeline.Worker, owner string, bound *function.Bound, empty function.Accumulator, room int64) *Accumulator {
	acc := &Accumulator{query: w.Alone(), owner: owner, sweep: bound.Sweep, result: bound.Result, recent: empty, room: room}
	acc.columns = []types.Type{types.IntType, acc.sweep.Type}
	if acc.sweep.Weighted {
		acc.columns = append(acc.columns, types.BigIntType)
	}
	acc.spool = spill.New(acc.query, owner, acc.columns, 1)
	return acc
}

// Close frees the disk.
func (acc *Accumulator) Close() {
	acc.spool.Close()
	acc.query.Close()
}

// Resize implements [function.Accumulator]. It only adds groups.
func (acc *Accumulator) Resize(groups int) error {
	acc.totals = append(acc.totals, make([]int64, groups-len(acc.totals))...)
	return acc.recent.Resize(groups)
}

// Size implements [function.Accumulator].
func (acc *Accumulator) Size() int64 { return acc.recent.Size() + 8*int64(cap(acc.totals)) }

// Update implements [function.Accumulator].
func (acc *Accumulator) Update(in *function.Input, groups []int32) error {
	const groupBytes = 64 // that an empty state may take
	if err := acc.recent.Update(in, groups); err != nil || acc.recent.Size() <= acc.room+groupBytes*int64(len(acc.totals)) {
		return err
	}
	return acc.evict()
}

func (acc *Accumulator) evict() error {
	all := vec.Sequence(nil, 0, len(acc.totals))
	if err := acc.Merge(all, acc.recent, all); err != nil {
		return err
	}
	if err := acc.recent.Resize(0); err != nil {
		return err
	}
	return acc.recent.Resize(len(all))
}

// Merge implements [function.Accumulator].
func (acc *Accumulator) Merge(into []int32, other function.Accumulator, from []int32) error {
	return acc.query.Parallel(1, func(w *pipeline.Worker, _ int) error {
		pending := vec.NewChunkBuilder(acc.columns) // so that small groups share a piece of the file
		flush := func() error {
			defer pending.Recycle()
			return pending.Chunk().Each(w.Arena, acc.query.BatchRows, func(b *vec.Batch) error { return acc.spool.Append(w, b) })
		}
		store := pipeline.Consumer{Push: func(_ *pipeline.Worker, b *vec.Batch) error {
			pending.Append(b)
			if pending.Len < acc.query.BatchRows && pending.Used() < acc.query.BatchBytes() {
				return nil
			}
			return flush()
		}}.Copying()
		for i, group := range into {
			scope := w.Arena.Open()
			err := acc.sweep.Values(w.Arena, other, from[i], func(values *vec.Vector, weights []int64) error {
				rows, err := acc.count(w.Arena, group, values, weights)
				if err != nil {
					return err
				}
				return w.Emit(store, rows)
			})
			w.Arena.Release(scope)
			if err != nil {
				return err
			}
		}
		return flush()
	})
}

// count adds some values to their group's total, and returns them as rows.
func (acc *Accumulator) count(a *vec.Arena, group int32, values *vec.Vector, weights []int64) (_ *vec.Batch, err error) {
	rows := vec.NewBatch(a, values.Len, vec.Repeat(a, vec.Scalar(types.IntType, group), values.Len), values)
	if weights == nil {
		acc.totals[group] += int64(values.Len)
		return rows, nil
	}
	for _, weight := range weights {
		acc.totals[group], err = function.AddWeight(acc.totals[group], weight)
		if err != nil {
			return nil, err
		}
	}
	return rows.With(vec.Of(a, types.BigIntType, weights, nil)), nil
}

// Finish implements [function.Accumulator].
func (acc *Accumulator) Finish(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	if acc.results == nil {
		if err := acc.sort(); err != nil {
			return nil, err
		}
	}
	return vec.Take(a, acc.results, groups), nil
}

func (acc *Accumulator) sort() error {
	if err := acc.evict(); err != nil {
		return err
	}
	if err := acc.spool.Seal(); err != nil {
		return err
	}
	p := &passes{Accumulator: acc, finished: vec.NewBuilder(acc.result)}
	s := order.ByLeading(acc.owner, acc.columns, sortkey.Order{{}, {Descending: acc.sweep.Descending}})
	if !acc.sweep.Weighted { // so that rows can be counted off
		s.Skip = p.skip
	}
	if err := s.RunSpilled(acc.query, acc.spool.Part(0), pipeline.Consumer{}, p.add); err != nil {
		return err
	}
	p.reach(len(acc.totals))
	acc.results = p.finished.Vector()
	return nil
}

// passes takes the groups in turn.
type passes struct {
	*Accumulator
	finished *vec.Builder
	pass     function.Pass // of the next group, once it has been started
	passed   int64         // of its rows
}

func (p *passes) current() function.Pass {
	if p.pass == nil {
		p.pass, p.passed = p.sweep.Start(p.totals[p.finished.Len()]), 0
	}
	return p.pass
}

// reach finishes the groups before one.
func (p *passes) reach(group int) {
	for p.finished.Len() < group {
		p.finished.Append(nil, p.current().Finish(nil))
		p.pass = nil
	}
}

func (p *passes) skip(rows int) bool {
	pass, n := p.current(), int64(rows)
	if n > p.totals[p.finished.Len()]-p.passed || !pass.Skip(n) {
		return false
	}
	p.passed += n
	return true
}

func (p *passes) add(w *pipeline.Worker, sorted *vec.Batch) error {
	a := w.Arena
	groups := vec.Values[int32](vec.Flatten(a, sorted.Col(0)))
	for from := 0; from < len(groups); {
		n, _ := slices.BinarySearch(groups[from:], groups[from]+1)
		rows := sorted.Slice(from, from+n)
		var weights []int64
		if p.sweep.Weighted {
			weights = vec.Values[int64](vec.Flatten(a, rows.Col(2)))
		}
		p.reach(int(groups[from]))
		p.current().Add(a, vec.Flatten(a, rows.Col(1)), weights)
		p.passed += int64(n)
		from += n
	}
	return w.Ctx.Err()
}
