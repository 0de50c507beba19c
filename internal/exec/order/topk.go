package order

import (
	"slices"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/types"
)

// candidates are the rows that may yet be among the first k of one worker's. Each has its
// place in the input as a last column.
type candidates struct {
	*Sort
	// fullKeys and fullOrder end with that place, which settles ties.
	fullKeys  []int
	fullOrder sortkey.Order

	k        int
	rows     *vec.ChunkBuilder
	boundary []*vec.Vector // the full keys of the kth best so far; nil until there are k
	cutoff   *cutoff       // of all the workers
	sorter   sortkey.Sorter
	held     *memory.Reservation
	query    *pipeline.Query
	spilled  *spill.Buckets // of all the workers
}

// topK gives the first k rows, and never holds many more. If even those are too large, it sorts them on disk.
func (s *Sort) topK(q *pipeline.Query, k int, cut *cutoff, input pipeline.Stream, out pipeline.Consumer, read Reader) error {
	columns := append(slices.Clip(s.Layout.Types), types.BigIntType)
	keys, order := append(slices.Clip(s.keys), len(columns)-1), append(slices.Clip(s.order), sortkey.Direction{})
	spilled := spill.New(q, s.Owner, columns, 1)
	defer spilled.Close()
	workers := pipeline.NewLocal(q, func() *candidates {
		return &candidates{
			Sort: s, fullKeys: keys, fullOrder: order, k: k, cutoff: cut, query: q, spilled: spilled,
			rows: vec.NewChunkBuilder(columns), held: q.Memory.NewReservation(s.Owner),
		}
	})
	defer func() {
		for c := range workers.All() {
			c.held.Release()
		}
	}()
	err := input(pipeline.Consumer{Push: func(w *pipeline.Worker, b *vec.Batch) error { return workers.Get(w).offer(w, b) }})
	if err != nil {
		return err
	}
	if spilled.IsOnDisk() {
		q.Measures().Took(physical.Spill)
		all := slices.Collect(workers.All())
		if err := q.Parallel(len(all), func(w *pipeline.Worker, i int) error { return all[i].evict(w) }); err != nil {
			return err
		}
		if err := spilled.Seal(); err != nil {
			return err
		}
		full := ByLeading(s.Owner, columns, order)
		full.keys = keys
		return (&external{full, q, int64(k), out, read}).sortAny(spilled.Part(0))
	}
	var pieces []piece
	for c := range workers.All() {
		pieces = append(pieces, piece{new(c.rows.Chunk()), 0, c.rows.Len})
	}
	return q.Produce(min(len(pieces), 1), out, func(w *pipeline.Worker, _ int) error {
		b := concat(w.Arena, pieces)
		rows := new(sortkey.Sorter).Sort(w.Arena, order, b.Pick(keys).Cols(), b.Len)
		return read(w, b.Take(rows[:min(k, b.Len)]))
	})
}

// findCutoff tightens a cutoff to the kth of a stream of leading keys.
func (s *Sort) findCutoff(q *pipeline.Query, k int, cut *cutoff, keys pipeline.Stream) error {
	leading := &Sort{Owner: s.Owner, keys: []int{0}, order: s.order[:1]}
	leading.Layout.Types = []types.Type{s.Layout.Types[s.keys[0]]}
	return leading.topK(q, k, cut, keys, pipeline.Consumer{}, func(_ *pipeline.Worker, first *vec.Batch) error {
		if first.Len == k {
			cut.tighten(first.Col(0), k-1)
		}
		return nil
	})
}

// offer keeps the rows that sort before the boundary, and of those no more than k.
func (c *candidates) offer(w *pipeline.Worker, b *vec.Batch) error {
	a, first := w.Arena, int64(w.Order(b.Len))
	var rows []int32
	switch {
	case c.boundary == nil:
		rows = vec.Sequence(a, 0, b.Len)
	case first > c.boundary[len(c.keys)].IntAt(0): // so a row that ties comes after it
		rows = c.order.Before(a, b.Pick(c.keys).Cols(), c.boundary, 0)
	default: // a scan is reading its best splits first
		numbered := b.Pick(c.keys).With(placesOf(a, first, vec.Sequence(a, 0, b.Len)))
		rows = c.fullOrder.Before(a, numbered.Cols(), c.boundary, 0)
	}
	if len(rows) == 0 {
		return nil
	}
	if len(rows) >= 2*c.k { // their other columns are never copied
		rows = vec.Pick(a, rows, c.sorter.Sort(a, c.order, b.Pick(c.keys).Take(rows).Cols(), len(rows))[:c.k])
	}
	return w.Split(b.Take(rows).With(placesOf(a, first, rows)), func(run *vec.Batch, _ int) error {
		c.rows.Append(run)
		if c.isFull() || c.held.Resize(c.rows.Size()) != nil {
			return c.evict(w)
		}
		if c.rows.Len >= 2*c.k || c.rows.Len >= c.k && c.boundary == nil {
			c.rows.Append(c.takeBest(a))
		}
		return nil
	})
}

func placesOf(a *vec.Arena, first int64, rows []int32) *vec.Vector {
	v, places := vec.NewUnset[int64](a, types.BigIntType, len(rows))
	for i, row := range rows {
		places[i] = first + int64(row)
	}
	return v
}

// isFull allows for the copy that is made of the best. A few rows stay, whoever has the rest of the memory.
func (c *candidates) isFull() bool {
	needed := 2 * c.rows.Size() * int64(c.query.Workers)
	return (c.query.ForceSpill || needed > spill.Allowance(c.query)) && spill.IsDue(c.query, c.held.Size(), needed)
}

func (c *candidates) evict(w *pipeline.Worker) error {
	defer w.Arena.Forget()
	defer w.Arena.Release(w.Arena.Open())
	defer c.held.Release()
	return c.spilled.Append(w, c.takeBest(w.Arena))
}

// takeBest removes all the rows, and returns the best k.
func (c *candidates) takeBest(a *vec.Arena) *vec.Batch {
	all := c.rows.Finish()
	b := all.Slice(a, 0, all.Len)
	keys := b.Pick(c.fullKeys).Cols()
	rows := c.sorter.Sort(a, c.fullOrder, keys, b.Len)
	if len(rows) < c.k {
		return b.Take(rows)
	}
	c.boundary = c.boundary[:0]
	for _, key := range keys {
		c.boundary = append(c.boundary, vec.StoreRows(a, key, rows[c.k-1:c.k]))
	}
	c.cutoff.tighten(c.boundary[0], 0)
	return b.Take(rows[:c.k])
}
