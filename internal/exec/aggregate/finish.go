package aggregate

import (
	"errors"
	"slices"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/query/physical"
)

// finish brings the workers' partials together, and pushes a row for each group.
func (g *grouping) finish(out pipeline.Consumer) error {
	partials := g.partials()
	switch {
	case len(partials) == 0 && len(g.keys) > 0:
		return nil
	case len(partials) == 0:
		return g.query.Produce(1, out, func(w *pipeline.Worker, _ int) error {
			t, err := g.newTable(false)
			if err != nil {
				return err
			}
			return t.emit(w, out, 0, 1)
		})
	}
	slices.SortFunc(partials, func(a, b *partial) int { return b.table.len() - a.table.len() })
	for _, s := range partials {
		if s.wasSkewed {
			g.profile.Took(physical.HotKeys)
		}
		if s.table.grouper != nil && s.table.len() > 0 {
			g.profile.Took(physical.KeyShortcut(s.table.grouper.Way()))
		}
	}
	if len(g.keys) == 0 && g.hasDeferred() {
		return g.finishByPartition(partials, out) // of which there is one
	}
	if len(g.keys) > 0 && (g.hasDeferred() || g.worthPartitioning(partials)) {
		g.profile.Took(physical.PartitionKeys)
		return g.finishByPartition(partials, out)
	}
	if len(g.keys) > 0 {
		g.profile.Took(physical.MergeTables)
	}
	return g.finishInLargest(partials, out)
}

// worthPartitioning reports whether one worker would take long to merge the partials,
// which are in order of size.
func (g *grouping) worthPartitioning(partials []*partial) bool {
	const mostGroups, mostBytes = 1 << 18, 16 << 20
	groups, bytes := 0, int64(0)
	for _, s := range partials[1:] {
		groups, bytes = groups+s.table.len(), bytes+s.table.stateSize()
	}
	if g.isSmallArray(partials[0].table) {
		groups /= 4 // since each is found so much sooner
	}
	return groups > g.query.Thresholds().MergedGroups.Or(mostGroups) || bytes > mostBytes
}

func (g *grouping) finishInLargest(partials []*partial, out pipeline.Consumer) error {
	t := partials[0].table
	t.mayOverdraw = false
	err := g.query.Parallel(min(len(partials)-1, 1), func(w *pipeline.Worker, _ int) error {
		for _, s := range partials[1:] {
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
	*table
	bits           int // that pick a partition
	hashes         []uint64
	groups, bounds []int32
}

func divide(a *vec.Arena, t *table, bits int, cuts []int64) dividedTable {
	d := dividedTable{table: t, bits: bits, hashes: make([]uint64, 0, t.len())}
	_ = t.keyRows().Each(a, vec.BatchRows, func(keys *vec.Batch) error {
		d.hashes = append(d.hashes, vec.Hash(a, keys.Len, keys.Cols()...)...)
		return nil
	})
	if cuts != nil {
		routeByRange(d.hashes, t, cuts)
	}
	d.groups, d.bounds = spill.Divide(nil, partitionsOf(nil, d.hashes, bits), 1<<bits)
	return d
}

func (d *dividedTable) of(a *vec.Arena, s hashRange) []int32 {
	partition := s.partition(d.bits)
	groups := d.groups[d.bounds[partition]:d.bounds[partition+1]]
	if s.bits == d.bits {
		return groups
	}
	return vec.Pick(a, groups, s.rows(a, vec.Pick(a, d.hashes, groups)))
}

// A finisher groups one partition at a time, from the workers' tables and deferred rows.
type finisher struct {
	*grouping
	tables   []dividedTable
	deferred []*deferred
	reused   *pipeline.Local[*table]
	out      pipeline.Consumer
}

func (g *grouping) finishByPartition(partials []*partial, out pipeline.Consumer) error {
	f := &finisher{grouping: g, tables: make([]dividedTable, len(partials)), out: out, reused: pipeline.NewLocal[*table](g.query, nil)}
	defer func() {
		for t := range f.reused.All() {
			if *t != nil {
				(*t).reserved.Release()
			}
		}
	}()
	var cuts []int64
	bits := partitionBits
	if g.hasDeferred() {
		f.deferred, bits = g.deferred, g.deferredBits
	} else {
		cuts = rangeCuts(partials)
	}
	err := g.query.Parallel(len(partials), func(w *pipeline.Worker, i int) error {
		f.tables[i] = divide(w.Arena, partials[i].table, bits, cuts)
		return nil
	})
	for i := 0; i < len(f.deferred) && err == nil; i++ {
		buckets := f.deferred[i].buckets()
		err = buckets.Seal()
		if buckets.IsOnDisk() {
			g.profile.Took(physical.Spill)
		}
	}
	if err != nil {
		return err
	}
	return g.query.Produce(1<<bits, out, func(w *pipeline.Worker, partition int) error {
		rows := make([]spill.Part, len(f.deferred))
		for i, u := range f.deferred {
			rows[i] = u.buckets().Part(partition)
		}
		err := f.group(w, subpartition{hashRange{uint64(partition), bits}, rows})
		for _, u := range f.deferred {
			u.buckets().Drop(partition)
		}
		return err
	})
}

// A subpartition is the keys of a hashRange, with their deferred rows of each payload.
type subpartition struct {
	hashRange
	rows []spill.Part
}

// group finishes a subpartition in memory if it can.
func (f *finisher) group(w *pipeline.Worker, s subpartition) (err error) {
	if f.isEmpty(w.Arena, s) {
		return nil
	}
	// Partitions are alike, so the table that a worker had for the last one is the right size.
	reused := f.reused.Get(w)
	if *reused == nil {
		*reused, err = f.newTable(true)
	} else {
		err = (*reused).reset()
	}
	if err != nil {
		return err
	}
	t := *reused
	t.allowance = f.allowance(s)
	if err = f.fill(w, t, s); err == nil {
		return t.emit(w, f.out, 0, t.len())
	} else if !errors.Is(err, errTooLarge) {
		return err
	}
	shouldSort := t.shouldSort()
	t.close()
	*reused = nil
	if shouldSort {
		if isDone, err := f.groupOnDisk(w, s); isDone {
			return err
		}
	}
	return f.subdivide(w, s)
}

func (f *finisher) allowance(s subpartition) int64 {
	const mostBits = 32
	if s.bits >= mostBits {
		return 0
	}
	allowance := spill.Allowance(f.query) / int64(f.query.Workers)
	if f.grouping.deferred[0].hashed { // the keys' text may be all of the table, and doubles before it is measured
		return allowance / 2
	}
	return allowance
}

// groupOnDisk is for a subpartition that has a group of too many values. It is not done if the groups are too many as well.
func (f *finisher) groupOnDisk(w *pipeline.Worker, s subpartition) (isDone bool, err error) {
	f.profile.Took(physical.SortValues)
	t, err := f.newTable(true)
	if err != nil {
		return true, err
	}
	defer t.close()
	t.allowance = f.allowance(s)
	if err := t.sortOnDisk(w); err != nil {
		return true, err
	}
	if err := f.fill(w, t, s); err != nil {
		return !errors.Is(err, errTooLarge), err
	}
	return true, t.emit(w, f.out, 0, t.len())
}

func (f *finisher) subdivide(w *pipeline.Worker, s subpartition) (err error) {
	buckets := make([]*spill.Buckets, len(f.deferred))
	for i, u := range f.deferred {
		buckets[i], err = u.divide(w, f.grouping, s.hashRange, s.rows[i])
		defer buckets[i].Close()
		if err != nil {
			return err
		}
	}
	for i := 0; i < 1<<finerBits && err == nil; i++ {
		finer := subpartition{hashRange: hashRange{s.prefix<<finerBits | uint64(i), s.bits + finerBits}}
		for _, b := range buckets {
			finer.rows = append(finer.rows, b.Part(i))
		}
		err = f.group(w, finer)
	}
	return err
}

func (f *finisher) fill(w *pipeline.Worker, t *table, s subpartition) error {
	defer w.Arena.Release(w.Arena.Open())
	for _, d := range f.tables {
		if err := t.merge(w, d.table, d.of(w.Arena, s.hashRange), d.hashes); err != nil {
			return err
		}
	}
	for i, u := range f.deferred {
		if err := u.feed(w, t, s.rows[i]); err != nil {
			return err
		}
	}
	return nil
}

func (f *finisher) isEmpty(a *vec.Arena, s subpartition) bool {
	defer a.Release(a.Open())
	return !slices.ContainsFunc(s.rows, func(p spill.Part) bool { return p.Rows > 0 }) &&
		!slices.ContainsFunc(f.tables, func(d dividedTable) bool { return len(d.of(a, s.hashRange)) > 0 })
}
