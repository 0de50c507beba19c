package window

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/buffer"
	"github.com/weft/weft/internal/exec/holistic"
	"github.com/weft/weft/internal/exec/order"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/types"
)

// computeLarge takes one partition that is too large for memory. It is put on disk in its
// order, and read back from the few places where the current row and the ends of frames are.
func (op *window) computeLarge(columns []types.Type, rows int, sort func(order.Reader) error) error {
	if err := buffer.CheckRows(owner, rows); err != nil {
		return err
	}
	if op.ranksOnly() {
		return op.rankLarge(rows, sort)
	}
	spool := spill.New(op.query, owner, columns, 1)
	defer spool.Close()
	if err := sort(spool.Append); err != nil {
		return err
	}
	if err := spool.Seal(); err != nil {
		return err
	}
	const pagesPerReader = 4
	all := spool.Part(0)
	r := &spilledRun{
		window: op, pages: all.Pages(pagesPerReader * (1 + len(op.measures))), profile: op.query.Measures(),
		rows: rows, rowBytes: all.Bytes/int64(rows) + 1, lastPeers: make([]span, len(op.keys)+1),
	}
	return op.query.Produce(1, op.out, func(w *pipeline.Worker, _ int) error {
		r.ctx = w.Ctx
		defer r.close()
		return op.compute(w, r, rows)
	})
}

// A spilledRun is one partition, on disk.
type spilledRun struct {
	*window
	ctx       context.Context
	pages     *spill.Pages
	profile   *pipeline.Measures
	rows      int
	rowBytes  int64
	lastPeers []span // by the number of keys
	sorted    []*holistic.Accumulator
}

func (r *spilledRun) batchRows() int {
	return int(min(r.query.BatchBytes()/r.rowBytes+1, int64(r.query.BatchRows)))
}

func (r *spilledRun) fromStart() run {
	fresh := *r
	fresh.lastPeers = make([]span, len(r.lastPeers))
	return &fresh
}

// room returns the memory for one measure's values.
func (r *spilledRun) room() int64 { return spill.Allowance(r.query) / int64(len(r.measures)) }

// sortOnDisk has a median or the like of the whole partition keep its values on disk.
func (r *spilledRun) sortOnDisk(w *pipeline.Worker, m measure, empty function.Accumulator) function.Accumulator {
	r.profile.Took(physical.SortValues)
	sorted := holistic.New(w, owner, m.Bound, empty, r.room()/4)
	r.sorted = append(r.sorted, sorted)
	return sorted
}

func (r *spilledRun) close() {
	for _, sorted := range r.sorted {
		sorted.Close()
	}
}

func (r *spilledRun) page(row int) (vec.Chunk, error) {
	rows, _, err := r.pages.At(row)
	return rows, cmp.Or(err, r.ctx.Err())
}

func (r *spilledRun) mayStartFrame(int32) bool { return true }

func (r *spilledRun) slice(a *vec.Arena, col, from, to int) (*vec.Vector, error) {
	return r.take(a, col, vec.Sequence(a, from, to))
}

func (r *spilledRun) take(a *vec.Arena, col int, rows []int32) (*vec.Vector, error) {
	return r.takeOrNull(a, col, rows)
}

func (r *spilledRun) takeOrNull(a *vec.Arena, col int, rows []int32) (*vec.Vector, error) {
	values, err := r.pages.Take(a, col, rows)
	return values, cmp.Or(err, r.ctx.Err())
}

// next gives the rows of one page.
func (r *spilledRun) next(in *function.WindowInput) (*vec.Batch, error) {
	page, err := r.page(in.From)
	if err != nil {
		return nil, err
	}
	in.To, in.Partition = in.From+page.Len, vec.Scratch[span](in.Arena, page.Len)
	vec.Fill(in.Partition, function.NewSpan(0, int32(r.rows)))
	return page.Slice(in.Arena, 0, page.Len).Pick(r.outputs), nil
}

func (r *spilledRun) peers(in *function.WindowInput, keys int) ([]span, error) {
	page, err := r.page(in.From)
	if err != nil {
		return nil, err
	}
	a, last := in.Arena, &r.lastPeers[keys]
	peers := vec.Scratch[span](a, page.Len)
	starts := sortkey.Starts(a, vec.Alloc[bool](a, page.Len+1), read(page.Slice(a, 0, page.Len), r.keys[:keys])...)
	for i, start := range starts[:len(starts)-1] {
		if row := in.From + int(start); row == int(last.End()) {
			end := in.From + int(starts[i+1])
			if end == in.To {
				end, err = r.endOfPeers(page, end, r.keys[:keys])
				if err != nil {
					return nil, err
				}
			}
			*last = function.NewSpan(int32(row), int32(end))
		}
		vec.Fill(peers[start:starts[i+1]], *last)
	}
	return peers, nil
}

// endOfPeers looks ahead from the end of a page for the first row that doesn't tie with its last.
func (r *spilledRun) endOfPeers(page vec.Chunk, end int, keys []int) (int, error) {
	for end < r.rows && len(keys) > 0 {
		later, err := r.page(end)
		if err != nil {
			return 0, err
		}
		ties := sort.Search(later.Len, func(row int) bool {
			return slices.ContainsFunc(keys, func(k int) bool { return vec.Compare(page.Cols[k], page.Len-1, later.Cols[k], row) != 0 })
		})
		end += ties
		if ties < later.Len {
			return end, nil
		}
	}
	return r.rows, nil
}
