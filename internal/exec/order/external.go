package order

import (
	"math/rand/v2"
	"sync"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/buffer"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// need allows for all the rows being in one range, if ranges can't divide a group.
func (s *Sort) need(bytes int64, rows int) int64 {
	if s.isGrouped {
		return 3*bytes + (sorterBytes+s.RowBytes)*int64(rows)
	}
	return bytes + bytes/4
}

// dividingKeys returns how many of the keys may tell ranges apart.
func (s *Sort) dividingKeys() int { return lo.Ternary(s.isGrouped, s.groupKeys, len(s.keys)) }

// An external sort divides spilled rows at sampled keys, and sorts a few buckets at a
// time. Rows that equal a sampled key have a bucket of their own, so a common key is
// never divided again.
type external struct {
	*Sort
	query *pipeline.Query
	left  int64 // of the limit
	out   pipeline.Consumer
	read  Reader
}

func (e *external) fits(p spill.Part) bool {
	return e.need(p.Bytes, p.Rows) <= spill.Allowance(e.query)
}

func (e *external) sortAny(rows spill.Part) error {
	if e.fits(rows) {
		return e.sortHeld(rows)
	}
	return e.sort(rows)
}

func (e *external) sort(rows spill.Part) error {
	if e.dividingKeys() == 0 {
		return e.sortEqual(rows)
	}
	mostCuts := int64(spill.FanOut(e.query, len(e.Layout.Types)))
	cuts, err := e.sampleCuts(rows, int(min(3*e.need(rows.Bytes, rows.Rows)/spill.Allowance(e.query)+2, mostCuts)))
	if err != nil {
		return err
	}
	buckets := spill.New(e.query, e.Owner, e.Layout.Types, 2*cuts.Len+1)
	defer buckets.Close()
	if err := buckets.Fill(rows.Stream, e.router(cuts)); err != nil {
		return err
	}
	var gathered spill.Part
	for i := 0; i <= 2*cuts.Len && err == nil; i++ {
		part := buckets.Part(i)
		if more := gathered.Then(part); e.fits(more) && !e.query.ForceSpill && e.Skip == nil {
			gathered = more
			continue
		}
		err, gathered = e.sortHeld(gathered), (spill.Part{})
		if err != nil {
			break
		}
		switch {
		case e.Skip != nil && e.Skip(part.Rows):
		case i%2 == 1 && (!e.fits(part) || e.query.ForceSpill):
			err = e.sortEqual(part)
		case e.fits(part):
			gathered = part
		case e.left != 0:
			err = e.sort(part)
		}
	}
	if err != nil {
		return err
	}
	return e.sortHeld(gathered)
}

// take counts rows off the limit, and returns how many of them are wanted.
func (e *external) take(rows int) int64 {
	if e.left == plan.NoLimit {
		return int64(rows)
	}
	kept := min(e.left, int64(rows))
	e.left -= kept
	return kept
}

func (e *external) sortHeld(rows spill.Part) error {
	kept := e.take(rows.Rows)
	if kept == 0 {
		return nil
	}
	buf, err := buffer.Load(e.query, e.Owner, e.Layout.Types, rows)
	if err != nil {
		return err
	}
	defer buf.Release()
	return e.finish(e.query, kept, buf, e.out, e.read)
}

// sortEqual takes rows that tie in all the dividing keys.
func (e *external) sortEqual(rows spill.Part) error {
	if e.isGrouped {
		if e.LargeGroup == nil || rows.Rows == 0 {
			return e.sortHeld(rows)
		}
		within := &Sort{Owner: e.Owner, Layout: e.Layout, keys: e.keys[e.groupKeys:], order: e.order[e.groupKeys:]}
		return e.LargeGroup(rows.Rows, func(read Reader) error {
			return (&external{within, e.query, plan.NoLimit, e.out, read}).sort(rows)
		})
	}
	if e.left == plan.NoLimit && rows.Rows > 0 {
		return rows.Stream(e.out.Through(e.read)) // they are in order already
	}
	for _, part := range rows.Split(func(bytes int64, n int) bool { return e.need(bytes, n) <= spill.Allowance(e.query) }) {
		if err := e.sortHeld(part); err != nil {
			return err
		}
	}
	return nil
}

// sampleCuts returns at most n distinct keys, in order, that divide the rows about evenly.
func (e *external) sampleCuts(rows spill.Part, n int) (cuts vec.Chunk, err error) {
	const piecesPerCut, mostOfPiece = 8, 8
	// The keys may be most of each row, and the sample must fit in memory.
	room := int(max(spill.Allowance(e.query)/2/(rows.Bytes/int64(max(rows.Rows, 1))+1), 1))
	n = min(n, room)
	pieces := min(n*piecesPerCut, room)
	rowsPerPiece := min(room/pieces, mostOfPiece)
	places, order := e.keys[:e.dividingKeys()], e.order[:e.dividingKeys()]
	sample := vec.NewChunkBuilder(lo.Map(places, func(place, _ int) types.Type { return e.Layout.Types[place] }))
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(uint64(rows.Rows), 0))
	err = rows.Thin(pieces).Stream(pipeline.Consumer{Push: func(_ *pipeline.Worker, b *vec.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		sample.Append(b.Pick(places).Take(lo.Times(rowsPerPiece, func(int) int32 { return random.Int32N(int32(b.Len)) })))
		return nil
	}})
	if err != nil {
		return cuts, err
	}
	all := sample.Finish()
	keys := all.Slice(nil, 0, all.Len)
	sorted, chosen := new(sortkey.Sorter).Sort(nil, order, keys.Cols(), all.Len), []int32{}
	for i := range n {
		row := sorted[(i+1)*all.Len/(n+1)]
		if i == 0 || order.Compare(all.Cols, int(row), all.Cols, int(chosen[len(chosen)-1])) != 0 {
			chosen = append(chosen, row)
		}
	}
	sample.Append(keys.Take(chosen))
	return sample.Chunk(), nil
}

// router sorts each batch between two copies of the cuts. Ties keep their order, so a
// row's bucket is the number of copies that come before it.
func (e *external) router(cuts vec.Chunk) spill.Router {
	sorters := pipeline.NewLocal[sortkey.Sorter](e.query, nil)
	return func(w *pipeline.Worker, b *vec.Batch) ([]int32, error) {
		a := w.Arena
		keys := a.Vectors(len(cuts.Cols))
		for k, cut := range cuts.Cols {
			keys[k] = vec.Concat(a, cut.Type, cut, b.Col(e.keys[k]), cut)
		}
		routes, passed := vec.Scratch[int32](a, b.Len), int32(0)
		for _, row := range sorters.Get(w).Sort(a, e.order[:len(keys)], keys, b.Len+2*cuts.Len) {
			if i := int(row) - cuts.Len; i >= 0 && i < b.Len {
				routes[i] = passed
			} else {
				passed++
			}
		}
		return routes, nil
	}
}
