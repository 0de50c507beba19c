package aggregate

import (
	"slices"

	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/vec"
)

// finish brings the workers' shares together, and pushes a row for each group.
func (g *grouping) finish(out pipeline.Consumer) error {
	shares := g.shares()
	switch {
	case len(shares) == 0 && len(g.keys) > 0:
		return nil
	case len(shares) == 0:
		return g.query.Produce(1, out, func(w *pipeline.Worker, _ int) error {
			t, err := g.newTable(0)
			if err != nil {
				return err
			}
			return t.emit(w, out, 0, 1)
		})
	}
	slices.SortFunc(shares, func(a, b *share) int { return b.table.len() - a.table.len() })
	if len(g.keys) > 0 && worthPartitioning(shares) {
		return g.finishByPartition(shares, out)
	}
	return g.finishInLargest(shares, out)
}

// worthPartitioning reports whether one worker would take long to merge the shares,
// which are in order of size.
func worthPartitioning(shares []*share) bool {
	const mostGroups, mostBytes = 1 << 18, 16 << 20
	groups, bytes := 0, int64(0)
	for _, s := range shares[1:] {
		groups, bytes = groups+s.table.len(), bytes+s.table.stateSize()
	}
	return groups > mostGroups || bytes > mostBytes || slices.ContainsFunc(shares, func(s *share) bool { return s.rows != nil })
}

func (g *grouping) finishInLargest(shares []*share, out pipeline.Consumer) error {
	t := shares[0].table
	err := g.query.Parallel(min(len(shares)-1, 1), func(w *pipeline.Worker, _ int) error {
		for _, s := range shares[1:] {
			if err := t.merge(w, s.table, vec.Sequence(nil, 0, s.table.len()), nil); err != nil {
				return err
			}
			s.table.reserved.Release()
			s.table = nil
		}
		return nil
	})
	if err != nil {
		return err
	}
	size := 4 * g.query.BatchRows
	return g.query.Produce((t.len()+size-1)/size, out, func(w *pipeline.Worker, i int) error {
		return t.emit(w, out, i*size, min((i+1)*size, t.len()))
	})
}

// A dividedTable lists a table's groups by partition.
type dividedTable struct {
	hashes []uint64
	groups []int32
	bounds [partitions + 1]int32
}

func (d *dividedTable) of(partition int) []int32 {
	return d.groups[d.bounds[partition]:d.bounds[partition+1]]
}

func (s *share) divide(a *vec.Arena) (d dividedTable, err error) {
	_ = s.table.grouper.Keys().Each(a, vec.BatchRows, func(keys *vec.Batch) error {
		d.hashes = append(slices.Grow(d.hashes, s.table.len()-len(d.hashes)), vec.Hash(a, keys.Len, keys.Cols()...)...)
		return nil
	})
	d.groups, d.bounds = divide(nil, d.hashes)
	for _, rows := range s.rows {
		if err := rows.seal(a); err != nil {
			return d, err
		}
	}
	return d, nil
}

func (g *grouping) finishByPartition(shares []*share, out pipeline.Consumer) error {
	divided := make([]dividedTable, len(shares))
	err := g.query.Parallel(len(shares), func(w *pipeline.Worker, i int) (err error) {
		divided[i], err = shares[i].divide(w.Arena)
		return err
	})
	if err != nil {
		return err
	}
	return g.query.Produce(partitions, out, func(w *pipeline.Worker, partition int) error {
		t, err := g.newTable(expectedGroups(shares, divided, partition))
		if err != nil {
			return err
		}
		defer t.reserved.Release()
		for i, s := range shares {
			if err := t.merge(w, s.table, divided[i].of(partition), divided[i].hashes); err != nil {
				return err
			}
			for _, rows := range s.rows {
				if err := rows.feed(w, t, partition); err != nil {
					return err
				}
			}
		}
		return t.emit(w, out, 0, t.len())
	})
}

// expectedGroups guesses that the largest share has most of a partition's groups.
func expectedGroups(shares []*share, divided []dividedTable, partition int) int {
	most := 1
	for i, s := range shares {
		groups := len(divided[i].of(partition))
		for _, rows := range s.rows {
			groups = max(groups, rows.count(partition))
		}
		most = max(most, groups)
	}
	return most
}
