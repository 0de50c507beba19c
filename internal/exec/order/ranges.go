package order

import (
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/buffer"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
)

const (
	mostRanges      = 512 // since every run is searched for every cut
	samplesPerRange = 16
)

// A piece is rows lo up to hi of a run.
type piece struct {
	run    *vec.Chunk
	lo, hi int
}

// A keyRange is the rows between two cuts. Those that tie are in the order of the input.
type keyRange struct {
	pieces     []piece
	rows, kept int
}

// A cut is the row of a sorted run that a range starts at.
type cut struct{ run, row int }

// divide returns the ranges in order, none of them empty.
func (s *Sort) divide(q *pipeline.Query, buf *buffer.Buffer, sorters *pipeline.Local[sortkey.Sorter]) ([]keyRange, error) {
	order := s.order
	if s.isGrouped {
		order = order[:s.groupKeys]
	}
	// The ranges that the workers have in hand should fit the cache, and must fit the budget. There the
	// buffer may have the whole allowance already, and the operator that reads them half of the limit.
	forBudget := int(rangeBytes(buf, buf.Len)*int64(q.Workers)/(spill.Allowance(q)/4+1)) + 1
	count := min(max((buf.Len-1)/buffer.RunRows(q)+1, forBudget, s.MinRanges), mostRanges, buf.Len)
	d := division{order: order, isGrouped: s.isGrouped}
	d.runs, d.keys = make([]vec.Chunk, len(buf.Runs)), make([][]*vec.Vector, len(buf.Runs))
	load := func(i int) {
		d.runs[i], d.keys[i] = buf.Runs[i].Chunk(), make([]*vec.Vector, len(order))
		for k := range order {
			d.keys[i][k] = d.runs[i].Cols[s.keys[k]]
		}
	}
	for i := range d.runs {
		load(i)
	}
	bounds := make([][]int, len(d.runs))
	if count <= 1 || len(order) == 0 {
		for i, run := range d.runs {
			bounds[i] = []int{0, run.Len}
		}
		return d.ranges(1, bounds), nil
	}
	err := q.Parallel(len(d.runs), func(w *pipeline.Worker, i int) error {
		if rows := sorters.Get(w).Sort(w.Arena, order, d.keys[i], d.runs[i].Len); !slices.IsSorted(rows) {
			buf.Runs[i].Reorder(w.Arena, rows)
			load(i)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	cuts := d.chooseCuts(buf.Len, count)
	err = q.Parallel(len(d.runs), func(_ *pipeline.Worker, i int) error {
		bounds[i] = d.locate(i, cuts)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return d.ranges(count, bounds), nil
}

// A division cuts runs that are sorted in its order.
type division struct {
	order     sortkey.Order
	isGrouped bool
	runs      []vec.Chunk
	keys      [][]*vec.Vector // by run
}

// chooseCuts returns count-1 rows that divide a sample evenly.
func (d *division) chooseCuts(total, count int) []cut {
	random := rand.New(rand.NewPCG(uint64(total), 0))
	picks := make([]int, count*samplesPerRange)
	for i := range picks {
		picks[i] = random.IntN(total)
	}
	slices.Sort(picks)
	sample, run, skipped := make([]cut, len(picks)), 0, 0
	for i, pick := range picks {
		for ; pick-skipped >= d.runs[run].Len; run++ {
			skipped += d.runs[run].Len
		}
		sample[i] = cut{run, pick - skipped}
	}
	slices.SortStableFunc(sample, func(x, y cut) int { return d.order.Compare(d.keys[x.run], x.row, d.keys[y.run], y.row) })
	cuts := make([]cut, count-1)
	for i := range cuts {
		cuts[i] = sample[(i+1)*samplesPerRange]
	}
	return cuts
}

// locate returns where each range starts in a run, and then the run's length. Rows that
// tie are divided by their place in the input, so a common key makes no large range.
func (d *division) locate(run int, cuts []cut) []int {
	bounds, n := make([]int, 1, len(cuts)+2), d.runs[run].Len
	for i, c := range cuts {
		from := bounds[i]
		bounds = append(bounds, from+sort.Search(n-from, func(step int) bool {
			row := from + step
			if order := d.order.Compare(d.keys[run], row, d.keys[c.run], c.row); order != 0 {
				return order > 0
			}
			return d.isGrouped || run > c.run || run == c.run && row >= c.row
		}))
	}
	return append(bounds, n)
}

func (d *division) ranges(count int, bounds [][]int) (ranges []keyRange) {
	for i := range count {
		var r keyRange
		for run := range d.runs {
			if lo, hi := bounds[run][i], bounds[run][i+1]; lo < hi {
				r.pieces, r.rows = append(r.pieces, piece{&d.runs[run], lo, hi}), r.rows+hi-lo
			}
		}
		r.kept = r.rows
		if r.rows > 0 {
			ranges = append(ranges, r)
		}
	}
	return ranges
}

// firstRows keeps the ranges that hold the first rows, of which there are at least one.
func firstRows(ranges []keyRange, rows int64) []keyRange {
	for i, r := range ranges {
		if rows <= int64(r.rows) {
			ranges[i].kept = int(rows)
			return ranges[:i+1]
		}
		rows -= int64(r.rows)
	}
	return ranges
}

// concat returns the rows of at least one piece. It doesn't copy the bytes of strings.
func concat(a *vec.Arena, pieces []piece) *vec.Batch {
	cols, parts, rows := a.Vectors(len(pieces[0].run.Cols)), a.Vectors(len(pieces)), 0
	for _, p := range pieces {
		rows += p.hi - p.lo
	}
	for c := range cols {
		for i, p := range pieces {
			parts[i] = vec.Slice(a, p.run.Cols[c], p.lo, p.hi)
		}
		cols[c] = vec.Chain(a, parts...)
	}
	return vec.NewBatch(a, rows, cols...)
}
