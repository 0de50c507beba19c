package window

import (
	"cmp"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/order"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// A diskBlock is a follower's block that is too large for memory. Its rows are on disk twice: in the
// order of their values, where a row's place is its rank, and in their own order with those ranks.
type diskBlock struct {
	follower      *follower
	rows          span
	query         *pipeline.Query
	byRank, byRow *spill.Buckets
	held          *memory.Reservation

	ranked, distinct int32 // rows that are not NULL, and values
	values           *spill.Pages
	coming, going    entries
	tally            diskTally
	from, to         int32 // as in a follower
	size             int64
	err              error // the first that was met
}

// The columns of byRank, and those of byRow, which are an entry's. Each ends with any weight.
const (
	valueColumn, rowColumn                   = 0, 1
	rankColumn, valueNumberColumn, nthColumn = 1, 2, 3
)

// An entry is what is known of a row.
type entry struct {
	rank   int32 // negative for a NULL
	value  int32 // its place among the distinct ones
	nth    int32 // how many rows have had that value by then
	weight int64
}

// A diskTally is a [tally] that knows rows by their entries, and picks ranks.
type diskTally interface {
	add(entry)
	remove(entry)
	pick(ranks []int32, n int64)
}

func newDiskBlock(f *follower, rows span) *diskBlock {
	q := f.worker.Alone()
	d := &diskBlock{follower: f, rows: rows, query: q, held: q.Memory.NewReservation(owner)}
	d.byRank, d.byRow = spill.New(q, owner, d.valueTypes(), 1), spill.New(q, owner, d.entryTypes(), 1)
	return d
}

func (d *diskBlock) isWeighted() bool { return d.follower.Bound.OrderStatistic.Weight != 0 }

func (d *diskBlock) withWeight(columns ...types.Type) []types.Type {
	if d.isWeighted() {
		return append(columns, types.BigIntType)
	}
	return columns
}

func (d *diskBlock) entryTypes() []types.Type {
	return d.withWeight(types.IntType, types.IntType, types.IntType, types.IntType)
}

func (d *diskBlock) valueTypes() []types.Type {
	bound := d.follower.Bound
	return d.withWeight(bound.Params[bound.OrderStatistic.Arg], types.IntType)
}

func (d *diskBlock) close() {
	d.byRank.Close()
	d.byRow.Close()
	d.held.Release()
	d.query.Close()
}

func (d *diskBlock) load() error {
	statistic := d.follower.Bound.OrderStatistic
	ranks := func(out pipeline.Consumer) error {
		byValue := order.ByLeading(owner, d.valueTypes(), sortkey.Order{{Descending: statistic.Descending}})
		r := &numbering{diskBlock: d, out: out}
		return byValue.Run(d.query, d.numberedValues, out, func(w *pipeline.Worker, sorted *vec.Batch) error {
			return w.Emit(pipeline.Consumer{Push: r.add}, sorted)
		})
	}
	if err := order.ByLeading(owner, d.entryTypes(), sortkey.Order{{}}).Run(d.query, ranks, pipeline.Consumer{}, d.byRow.Append); err != nil {
		return err
	}
	if err := cmp.Or(d.byRank.Seal(), d.byRow.Seal()); err != nil {
		return err
	}
	const pagesPerReader = 4
	d.values = d.byRank.Part(0).Pages(pagesPerReader * statistic.Picks)
	byRow := d.byRow.Part(0).Pages(2)
	d.coming, d.going = d.newEntries(byRow), d.newEntries(byRow)
	switch {
	case statistic.Places != nil:
		d.tally = newDiskRanks(d)
	case d.follower.Frame.Start.Kind == plan.UnboundedPreceding:
		d.tally = new(runningMode)
	default:
		if err := d.held.Grow(slidingModeBytes * int64(d.distinct)); err != nil {
			return err
		}
		d.tally = newSlidingMode(d.distinct)
	}
	return nil
}

// numberedValues is the stream of the block's values, each with its row in the block.
func (d *diskBlock) numberedValues(out pipeline.Consumer) error {
	return d.query.Produce(1, out, func(w *pipeline.Worker, _ int) (err error) {
		a := w.Arena
		for from := 0; from < int(d.rows.Len()) && err == nil; from += d.follower.batchRows {
			scope, end := a.Open(), min(from+d.follower.batchRows, int(d.rows.Len()))
			err = d.emitValues(w, out, from, end)
			a.Release(scope)
		}
		return err
	})
}

func (d *diskBlock) emitValues(w *pipeline.Worker, out pipeline.Consumer, from, end int) error {
	a, first := w.Arena, int(d.rows.Start())
	values, weights, err := d.follower.valuesOf(a, first+from, first+end)
	if err != nil {
		return err
	}
	b := vec.NewBatch(a, values.Len, values, vec.Of(a, types.IntType, vec.Sequence(a, from, end), nil))
	if d.isWeighted() {
		b = b.With(vec.Of(a, types.BigIntType, weights, nil))
	}
	return w.Emit(out, b)
}

// A numbering turns a block's rows, in the order of their values and with NULLs last, into entries.
type numbering struct {
	*diskBlock
	out  pipeline.Consumer
	last *vec.Vector
	nth  int32
}

func (r *numbering) add(w *pipeline.Worker, b *vec.Batch) error {
	a, values := w.Arena, b.Col(valueColumn)
	isNew := vec.Alloc[bool](a, b.Len+1)
	sortkey.Starts(a, isNew, values)
	isNew[0] = r.last == nil || vec.Compare(r.last, 0, values, 0) != 0
	r.last = vec.StoreRows(a, values, []int32{int32(b.Len - 1)})
	ranks, numbers, nths := vec.Scratch[int32](a, b.Len), vec.Alloc[int32](a, b.Len), vec.Alloc[int32](a, b.Len)
	vec.Fill(ranks, -1)
	for i := 0; i < b.Len && !values.IsNull(i); i++ {
		if isNew[i] {
			r.distinct, r.nth = r.distinct+1, 0
		}
		ranks[i], numbers[i], nths[i] = r.ranked, r.distinct-1, r.nth+1
		r.ranked, r.nth = r.ranked+1, r.nth+1
	}
	if err := r.byRank.Append(w, b); err != nil {
		return err
	}
	column := func(values []int32) *vec.Vector { return vec.Of(a, types.IntType, values, nil) }
	entries := vec.NewBatch(a, b.Len, b.Col(rowColumn), column(ranks), column(numbers), column(nths))
	if r.isWeighted() {
		entries = entries.With(b.Col(b.Width() - 1))
	}
	return r.out.Push(w, entries)
}

// A columnReader reads a column of integers on disk, mostly near the last that it read.
type columnReader[T int32 | int64] struct {
	block  *diskBlock
	pages  *spill.Pages
	column int
	first  int32
	page   []T
}

// at leaves a failure in the block, and then returns -1.
func (r *columnReader[T]) at(row int32) T {
	if i := row - r.first; uint32(i) < uint32(len(r.page)) {
		return r.page[i]
	}
	page, first, err := r.pages.At(int(row))
	if err := cmp.Or(err, r.block.follower.worker.Ctx.Err()); err != nil {
		r.block.err = cmp.Or(r.block.err, err)
		return -1
	}
	r.first, r.page = int32(first), vec.Values[T](page.Cols[r.column])
	return r.page[row-r.first]
}

// A weightReader gives 1 if there is no such column.
type weightReader struct{ *columnReader[int64] }

func (d *diskBlock) newWeightReader(pages *spill.Pages, columns []types.Type) (r weightReader) {
	if d.isWeighted() {
		r.columnReader = &columnReader[int64]{block: d, pages: pages, column: len(columns) - 1}
	}
	return r
}

func (r weightReader) of(row int32) int64 {
	if r.columnReader == nil {
		return 1
	}
	return r.at(row)
}

type entries struct {
	rank, value, nth columnReader[int32]
	weight           weightReader
}

func (d *diskBlock) newEntries(byRow *spill.Pages) entries {
	reader := func(column int) columnReader[int32] {
		return columnReader[int32]{block: d, pages: byRow, column: column}
	}
	return entries{reader(rankColumn), reader(valueNumberColumn), reader(nthColumn), d.newWeightReader(byRow, d.entryTypes())}
}

func (e *entries) at(row int32) entry {
	return entry{e.rank.at(row), e.value.at(row), e.nth.at(row), e.weight.of(row)}
}

// follow moves through some frames, sets their sizes, and returns the values that the statistic picks of each.
func (d *diskBlock) follow(a *vec.Arena, frames []span, sizes []int64) (*vec.Vector, error) {
	picks := d.follower.Bound.OrderStatistic.Picks
	ranks := vec.Scratch[int32](a, len(frames)*picks)
	vec.Fill(ranks, -1)
	for i, frame := range frames {
		d.moveTo(frame.Start()-d.rows.Start(), frame.End()-d.rows.Start())
		sizes[i] = d.size
		if d.size > 0 && d.err == nil {
			d.tally.pick(ranks[i*picks:][:picks], d.size)
		}
	}
	if d.err != nil {
		return nil, d.err
	}
	// Each pick stays near where it was, but far from the others, so they are read in turn.
	parts, places := a.Vectors(picks), vec.Scratch[int32](a, len(ranks))
	for pick := range parts {
		own := vec.Scratch[int32](a, len(frames))
		for i := range own {
			own[i], places[i*picks+pick] = ranks[i*picks+pick], int32(pick*len(frames)+i)
		}
		var err error
		parts[pick], err = d.values.Take(a, valueColumn, own)
		if err != nil {
			return nil, err
		}
	}
	return vec.Take(a, vec.Concat(a, parts[0].Type, parts...), places), nil
}

func (d *diskBlock) moveTo(from, to int32) {
	for row := d.from; row < min(from, d.to) && d.err == nil; row++ {
		if e := d.going.at(row); e.rank >= 0 && d.err == nil {
			d.tally.remove(e)
			d.size -= e.weight
		}
	}
	for row := max(from, d.to); row < to && d.err == nil; row++ {
		if e := d.coming.at(row); e.rank >= 0 && d.err == nil {
			d.tally.add(e)
			d.size, d.err = function.AddWeight(d.size, e.weight)
		}
	}
	d.from, d.to = from, to
}
