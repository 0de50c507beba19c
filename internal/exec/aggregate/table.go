package aggregate

import (
	"cmp"
	"errors"
	"sync"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/hashtable"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/holistic"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/fn/eval"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
)

// A table is some groups, and each measure's state for them.
type table struct {
	*grouping
	grouper  *hashtable.Grouper // nil if there are no keys, and so one group
	states   []function.Accumulator
	rows     int
	reserved *memory.Reservation
	// allowance, unless 0, is the size at which the table gives up, if there is another way.
	allowance int64
	// sorted are those of the states that keep their values on disk.
	sorted []*holistic.Accumulator
	// A table that can stop taking rows need not fail for having grown by more than was left.
	mayOverdraw, isOverdrawn bool
	// pace bounds what users' buffers gain between two looks at their size. It is zero if there are none.
	pace vec.Pace

	finishing sync.Mutex
}

// newTable returns an empty table. A hashed one must be given the hashes of its keys.
func (g *grouping) newTable(hashed bool) (*table, error) {
	t := &table{grouping: g, reserved: g.query.Memory.NewReservation(owner)}
	switch {
	case len(g.keys) == 0:
	case hashed || g.offered&physical.KeyShortcuts == 0:
		t.grouper = hashtable.NewHashGrouper(g.keys)
	default:
		t.grouper = hashtable.NewGrouper(g.keys)
	}
	for _, m := range g.measures {
		if !m.Bound.Func.Builtin {
			const firstRows = 16
			t.pace = g.query.Functions.NewPace(firstRows)
		}
		state, err := m.Bound.NewAccumulator(g.query.Functions)
		if err != nil {
			return nil, fault.At(m.Pos, err)
		}
		t.states = append(t.states, state)
	}
	return t, t.resize()
}

// sortOnDisk has an empty table's medians and the like keep their values on disk, until it is closed.
func (t *table) sortOnDisk(w *pipeline.Worker) error {
	for i, m := range t.measures {
		if m.Bound.Sweep != nil {
			sorted := holistic.New(w, owner, m.Bound, t.states[i], t.allowance/int64(4*len(t.measures)))
			t.states[i], t.sorted = sorted, append(t.sorted, sorted)
		}
	}
	return t.resize()
}

func (t *table) close() {
	t.reserved.Release()
	for _, sorted := range t.sorted {
		sorted.Close()
	}
}

// reset empties a hashed table.
func (t *table) reset() error {
	t.grouper.Reset()
	return t.resize()
}

func (t *table) len() int {
	if t.grouper == nil {
		return 1
	}
	return t.grouper.Len()
}

func (t *table) keyRows() vec.Chunk {
	if t.grouper == nil {
		return vec.Chunk{Len: 1}
	}
	return t.grouper.Keys()
}

func (t *table) resize() error {
	for i, state := range t.states {
		if err := state.Resize(t.len()); err != nil {
			return fault.At(t.measures[i].Pos, err)
		}
	}
	return nil
}

func (t *table) stateSize() (size int64) {
	for _, state := range t.states {
		size += state.Size()
	}
	return size
}

var errTooLarge = errors.New("the table is too large")

func (t *table) reserve() error {
	size := t.stateSize()
	if t.grouper != nil {
		size += t.grouper.Size()
	}
	err := errTooLarge
	mayGiveUp := t.allowance > 0 && (t.len() > 1 || t.shouldSort())
	if !mayGiveUp || size <= t.allowance {
		err = t.reserved.Resize(size)
	}
	switch {
	case err != nil && mayGiveUp:
		return errTooLarge
	case err != nil && t.mayOverdraw:
		t.isOverdrawn = true
		return nil
	}
	return err
}

// shouldSort reports whether the table is of one group, and [table.sortOnDisk] would make it much smaller.
func (t *table) shouldSort() bool {
	var size int64
	for i, m := range t.measures {
		if m.Bound.Sweep != nil {
			size += t.states[i].Size()
		}
	}
	return t.len() == 1 && t.sorted == nil && size > t.allowance/2
}

// paced passes on b's rows in runs.
func (t *table) paced(b *vec.Batch, fold func(run *vec.Batch) error) error {
	if t.pace.Rows == 0 {
		return fold(b)
	}
	for first := 0; first < b.Len; {
		run, before := b, t.stateSize()
		if n := min(t.pace.Rows, b.Len-first); n < b.Len {
			run = b.Slice(first, first+n)
		}
		if err := fold(run); err != nil {
			return err
		}
		t.pace.Observe(run.Len, t.stateSize()-before)
		first += run.Len
	}
	return nil
}

// assign returns the group of each row of a batch that starts with the keys.
func (t *table) assign(b *vec.Batch, hashes []uint64) (groups []int32, err error) {
	if t.grouper == nil {
		return nil, nil
	}
	keys, before := t.keysOf(b), t.len()
	if hashes != nil {
		groups = t.grouper.AssignHashed(b.Arena(), keys, hashes)
	} else {
		groups = t.grouper.Assign(b.Arena(), keys)
	}
	if t.len() > before {
		err = t.resize()
	}
	return groups, err
}

// fold adds a batch of a payload to its groups. Orders are nil if its rows are consecutive.
func (t *table) fold(w *pipeline.Worker, pl *payload, b *vec.Batch, groups []int32, orders []uint64) error {
	t.rows += b.Len
	in := function.Input{Ctx: w.Ctx, Arena: w.Arena, Order: w.Order(b.Len)}
	for _, f := range pl.feeds {
		scope := w.Arena.Open()
		in.Orders = orders
		err := t.update(&in, f, b, groups)
		w.Arena.Release(scope)
		if err != nil {
			return fault.At(t.measures[f.measure].Pos, err)
		}
	}
	return t.reserve()
}

func (t *table) update(in *function.Input, f feed, b *vec.Batch, groups []int32) error {
	a, m := in.Arena, &t.measures[f.measure]
	narrow := func(rows []int32) { groups, in.Orders = vec.Pick(a, groups, rows), vec.Pick(a, in.Orders, rows) }
	if f.filter != none {
		rows := vec.WhereTrue(a, b.Col(f.filter))
		if len(rows) == 0 {
			return nil
		}
		b = b.Take(rows)
		narrow(rows)
	}
	in.Len, in.Args = b.Len, a.Vectors(len(f.args))
	for i, column := range f.args {
		if column != none {
			in.Args[i] = b.Col(column)
		} else if m.Bound.Mode(i) != function.Consumed {
			in.Args[i] = vec.Repeat(a, m.Args[i].(*plan.Literal).Value, b.Len)
		}
	}
	if rows := eval.Admit(m.Bound, in); in.Len == 0 {
		return nil
	} else if rows != nil {
		narrow(rows)
	}
	defer eval.Account(t.query.Functions, m.Bound, in).Stop()
	if sums, ok := t.states[f.measure].(function.Subtotaller); ok && m.Bound.Subtotals && t.offered&physical.Subtotals != 0 {
		isDone := sums.Subtotal(in, groups)
		if isDone {
			t.profile.Took(physical.Subtotals)
			return nil
		}
	}
	return t.states[f.measure].Update(in, groups)
}

// merge folds in the listed groups of another table.
func (t *table) merge(w *pipeline.Worker, other *table, from []int32, hashes []uint64) error {
	keys := other.keyRows()
	for lo := 0; lo < len(from); lo += vec.BatchRows {
		scope := w.Arena.Open()
		part := from[lo:min(lo+vec.BatchRows, len(from))]
		err := t.mergeBatch(keys.Take(w.Arena, part), other, part, vec.Pick(w.Arena, hashes, part))
		w.Arena.Release(scope)
		if err := cmp.Or(err, w.Ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) mergeBatch(keys *vec.Batch, other *table, from []int32, hashes []uint64) error {
	into, err := t.assign(keys, hashes)
	if err != nil {
		return err
	}
	if into == nil {
		into = from // the only group
	}
	for i, state := range t.states {
		if err := state.Merge(into, other.states[i], from); err != nil {
			return fault.At(t.measures[i].Pos, err)
		}
	}
	return t.reserve()
}

// emit pushes the results of groups lo up to hi. Workers may share the table for it.
func (t *table) emit(w *pipeline.Worker, out pipeline.Consumer, lo, hi int) error {
	for ; lo < hi; lo += vec.BatchRows {
		scope := w.Arena.Open()
		b, err := t.results(w.Arena, lo, min(lo+vec.BatchRows, hi))
		if err == nil {
			err = w.Emit(out, b)
		}
		w.Arena.Release(scope)
		if err != nil {
			return err
		}
	}
	return nil
}

// resultsOf lets the query's end stop a built-in, which may sort all that a large group has.
func (t *table) resultsOf(measure int, a *vec.Arena, groups []int32) (v *vec.Vector, err error) {
	state := t.states[measure]
	if _, isOnDisk := state.(*holistic.Accumulator); isOnDisk || !t.measures[measure].Bound.Func.Builtin {
		return state.Finish(a, groups)
	}
	stopped := a.Stoppable(t.query.Functions.Ctx, func() { v, err = state.Finish(a, groups) })
	return v, cmp.Or(stopped, err)
}

func (t *table) results(a *vec.Arena, lo, hi int) (*vec.Batch, error) {
	t.finishing.Lock()
	defer t.finishing.Unlock()
	results, groups := a.Vectors(len(t.states)), vec.Sequence(a, lo, hi)
	for i := range t.states {
		var err error
		results[i], err = t.resultsOf(i, a, groups)
		if err != nil {
			return nil, fault.At(t.measures[i].Pos, err)
		}
	}
	if t.grouper == nil {
		return vec.NewBatch(a, 1, results...), nil
	}
	keys := t.grouper.Keys().Slice(a, lo, hi)
	canonical := a.Vectors(len(t.keys))
	for i, key := range t.keys {
		if vec.HasFloats(key) {
			canonical[i] = vec.WithoutNegativeZero(a, keys.Col(i))
		}
	}
	return keys.Assemble(t.keyPlaces, canonical).With(results...), nil
}
