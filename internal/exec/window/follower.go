package window

import (
	"sort"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
)

// A follower computes a [function.OrderStatistic] as its frame moves. It sorts the values of a
// block of rows once, and keeps a tally of those that are in the frame. A block is twice as
// long as a frame or more, so each row is sorted about twice, whatever the frames' width.
type follower struct {
	measure
	run       run
	held      *memory.Reservation
	reserved  int64
	batchRows int
	worker    *pipeline.Worker

	disk     *diskBlock // has the block instead of values and tally, if it is too large for memory
	block    span
	values   *vec.Vector // of the block; NULL where the filter fails
	weights  []int64     // of the block; nil if each is 1
	tally    tally
	from, to int32 // the rows of the block that it has
	size     int64 // how many values they have
}

// A tally is a changing set of a block's rows, none of them NULL. They leave in the order that they came.
type tally interface {
	add(row int32)
	remove(row int32)
	// pick sets the rows that a statistic needs of the n, which are at least one.
	pick(rows []int32, n int64)
}

func (f *follower) kernel(in *function.WindowInput) (*vec.Vector, error) {
	frames, err := in.Frame()
	if err != nil {
		return nil, err
	}
	a, statistic := in.Arena, f.Bound.OrderStatistic
	sizes := vec.Scratch[int64](a, len(frames))
	var picked []*vec.Vector
	for i := 0; i < len(frames); {
		if f.values == nil && f.disk == nil || frames[i].End() > f.block.End() {
			if err := f.load(a, f.blockFor(frames[i], in.Partition[i], in.Len)); err != nil {
				return nil, err
			}
		}
		if f.disk != nil {
			n := sort.Search(len(frames)-i, func(k int) bool { return frames[i+k].End() > f.block.End() })
			values, err := f.disk.follow(a, frames[i:i+n], sizes[i:])
			if err != nil {
				return nil, err
			}
			picked, i = append(picked, values), i+n
			continue
		}
		rows := vec.Scratch[int32](a, (len(frames)-i)*statistic.Picks)[:0]
		for ; i < len(frames) && frames[i].End() <= f.block.End(); i++ {
			if err := f.moveTo(frames[i]); err != nil {
				return nil, err
			}
			rows, sizes[i] = rows[:len(rows)+statistic.Picks], f.size
			if picks := rows[len(rows)-statistic.Picks:]; f.size == 0 {
				vec.Fill(picks, -1)
			} else {
				f.tally.pick(picks, f.size)
			}
		}
		picked = append(picked, vec.TakeOrNull(a, f.values, rows))
	}
	return statistic.Finish(a, vec.Concat(a, picked[0].Type, picked...), sizes), nil
}

func (f *follower) blockFor(frame, partition span, rows int) span {
	end := int(frame.End()) + max(int(frame.Len()), f.batchRows)
	if f.Frame.Start.Kind == plan.UnboundedPreceding {
		end = max(end, int(partition.End()))
	}
	return function.NewSpan(min(frame.Start(), int32(rows-1)), int32(min(end, rows)))
}

func (f *follower) moveTo(frame span) (err error) {
	from, to := frame.Start()-f.block.Start(), frame.End()-f.block.Start()
	for row := f.from; row < min(from, f.to); row++ {
		if !f.values.IsNull(int(row)) {
			f.tally.remove(row)
			f.size -= f.weightOf(row)
		}
	}
	for row := max(from, f.to); row < to; row++ {
		if !f.values.IsNull(int(row)) {
			f.tally.add(row)
			f.size, err = function.AddWeight(f.size, f.weightOf(row))
			if err != nil {
				return err
			}
		}
	}
	f.from, f.to = from, to
	return nil
}

func (f *follower) weightOf(row int32) int64 {
	if f.weights == nil {
		return 1
	}
	return f.weights[row]
}

// tallyBytes is a block's memory for each row: a weight, and the sorter's words and then the tally's.
const tallyBytes = 48

func (f *follower) close() {
	if f.disk != nil {
		f.disk.close()
		f.disk = nil
	}
}

// load starts on a block, with an empty tally.
func (f *follower) load(a *vec.Arena, block span) error {
	f.close()
	if large, ok := f.run.(*spilledRun); ok && (large.rowBytes+tallyBytes)*int64(block.Len()) > large.room() {
		large.profile.Took(physical.SortValues)
		f.block, f.values, f.tally, f.disk = block, nil, nil, newDiskBlock(f, block)
		return f.disk.load()
	}
	statistic := f.Bound.OrderStatistic
	values := vec.NewBuilder(f.Bound.Params[statistic.Arg])
	f.weights = f.weights[:0]
	for from := int(block.Start()); from < int(block.End()); from += f.batchRows {
		if err := f.appendValues(a, values, from, min(from+f.batchRows, int(block.End()))); err != nil {
			return err
		}
		if growth := values.Size() + tallyBytes*int64(values.Len()) - f.reserved; growth > 0 {
			if err := f.held.Grow(growth); err != nil {
				return err
			}
			f.reserved += growth
		}
	}
	f.block, f.values, f.from, f.to, f.size = block, values.Vector(), 0, 0, 0
	return a.Stoppable(f.worker.Ctx, func() { f.startTally(a) })
}

func (f *follower) startTally(a *vec.Arena) {
	defer a.Release(a.Open())
	statistic := f.Bound.OrderStatistic
	sorted := new(sortkey.Sorter).Sort(a, sortkey.Order{{Descending: statistic.Descending}}, []*vec.Vector{f.values}, f.values.Len)
	switch {
	case statistic.Places == nil:
		f.tally = newTournament(sorted, sortkey.Starts(a, vec.Alloc[bool](a, len(sorted)+1), vec.Take(a, f.values, sorted)))
	case statistic.Weight != 0:
		f.tally = &weightTree{ranking: newRanking(sorted, statistic), weights: f.weights, sums: make([]int64, len(sorted)+1)}
	default:
		f.tally = &rankSet{ranking: newRanking(sorted, statistic), members: newBitTree(len(sorted)), fingers: make([]finger, statistic.Picks)}
	}
}

func (f *follower) appendValues(a *vec.Arena, to *vec.Builder, from, end int) error {
	defer a.Release(a.Open())
	values, weights, err := f.valuesOf(a, from, end)
	if err != nil {
		return err
	}
	f.weights = append(f.weights, weights...)
	to.Append(a, values)
	return f.worker.Ctx.Err()
}

// valuesOf gives NULL for a row that doesn't count, and no weights if each is 1.
func (f *follower) valuesOf(a *vec.Arena, from, end int) (*vec.Vector, []int64, error) {
	statistic := f.Bound.OrderStatistic
	values, err := f.run.slice(a, f.args[statistic.Arg], from, end)
	if err != nil {
		return nil, nil, err
	}
	if f.filter >= 0 {
		passes, err := f.run.slice(a, f.filter, from, end)
		if err != nil {
			return nil, nil, err
		}
		fails := vec.Scratch[bool](a, values.Len)
		vec.Fill(fails, true)
		for _, row := range vec.WhereTrue(a, passes) {
			fails[row] = false
		}
		values = vec.WithNulls(a, values, fails)
	}
	if statistic.Weight == 0 {
		return values, nil, nil
	}
	weights, err := f.run.slice(a, f.args[statistic.Weight], from, end)
	if err != nil {
		return nil, nil, err
	}
	weights = vec.Flatten(a, weights)
	return vec.WithNulls(a, values, weights.Nulls), vec.Values[int64](weights), nil
}
