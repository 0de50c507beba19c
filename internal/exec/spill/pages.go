package spill

import (
	"slices"
	"sort"

	"github.com/weft/weft/internal/data/vec"
)

// Pages reads a part's rows by number, for one goroutine. It keeps the pieces that were
// used last, and so suits a few readers that each move through the rows in order.
type Pages struct {
	part   Part
	ends   []int // of each piece
	most   int
	recent []page // the latest last
	bytes  int64
}

type page struct {
	piece piece
	rows  vec.Chunk
}

// Pages returns a reader that keeps at most so many pieces, and fewer if they are large.
func (p Part) Pages(most int) *Pages {
	pages, rows := &Pages{part: p, most: most}, 0
	for _, pc := range p.pieces {
		rows += int(pc.rows)
		pages.ends = append(pages.ends, rows)
	}
	return pages
}

// At returns the piece that has a row, and the number of its first. It stays valid.
func (p *Pages) At(row int) (rows vec.Chunk, first int, err error) {
	at := sort.SearchInts(p.ends, row+1)
	found := page{piece: p.part.pieces[at]}
	if i := slices.IndexFunc(p.recent, func(kept page) bool { return kept.piece == found.piece }); i >= 0 {
		found = p.recent[i]
		p.forget(i)
	} else {
		found.rows, err = p.part.from.load(nil, found.piece)
	}
	if err != nil {
		return rows, 0, err
	}
	for len(p.recent) >= p.most || len(p.recent) > 0 && p.bytes+found.piece.bytes > Allowance(p.part.from.query) {
		p.forget(0)
	}
	p.recent, p.bytes = append(p.recent, found), p.bytes+found.piece.bytes
	return found.rows, p.ends[at] - found.rows.Len, nil
}

// Take returns some rows of a column, and NULL for a negative one. They should mostly be neighbours.
func (p *Pages) Take(a *vec.Arena, col int, rows []int32) (*vec.Vector, error) {
	var parts []*vec.Vector
	t, within := p.part.from.columns[col], vec.Scratch[int32](a, len(rows))
	for len(rows) > 0 {
		next := slices.IndexFunc(rows, func(row int32) bool { return row >= 0 })
		if next < 0 {
			parts = append(parts, vec.AllNull(a, t, len(rows)))
			break
		}
		page, first, err := p.At(int(rows[next]))
		if err != nil {
			return nil, err
		}
		n := 0
		for ; n < len(rows) && (rows[n] < 0 || first <= int(rows[n]) && int(rows[n]) < first+page.Len); n++ {
			within[n] = max(rows[n]-int32(first), -1)
		}
		parts, rows, within = append(parts, vec.TakeOrNull(a, page.Cols[col], within[:n])), rows[n:], within[n:]
	}
	return vec.Concat(a, t, parts...), nil
}

func (p *Pages) forget(i int) {
	p.bytes -= p.recent[i].piece.bytes
	p.recent = slices.Delete(p.recent, i, i+1)
}
