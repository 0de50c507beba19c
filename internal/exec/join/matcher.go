package join

import (
	"errors"
	"slices"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
)

// An index finds the build rows that a probe row may match. It knows rows by their
// places among the keys that it was built from.
type index interface {
	// search adds each pair to s. Unless s settles rows, it goes in the order of the probe rows.
	search(s *search) error
}

// A matcher finds the pairs that meet a condition. Workers share it.
type matcher struct {
	*join
	keys     keyReader
	index    index   // nil if no build row can match
	indexed  []int32 // the build rows that it has; nil for all
	residual *pipeline.Predicate
	// fallback, unless nil, takes the batches whose speculative keys fail.
	fallback *matcher
}

// newMatcher indexes more of the condition than its equalities, unless those leave few rows to try.
func (j *join) newMatcher(c physical.Condition) (*matcher, error) {
	m, err := j.newGuardedMatcher(c)
	if err != nil || c.Finer == nil {
		return m, err
	}
	g, ok := m.index.(*groups)
	if m.index == nil || ok && g.crowding() <= float64(j.query.Thresholds().CrowdedRows.Or(physical.CrowdedRows)) {
		return m, nil
	}
	held := j.held.Size()
	finer, err := j.newMatcherOf(*c.Finer)
	if err != nil { // its keys are speculative, and its memory is optional
		return m, errors.Join(j.held.Resize(held), j.query.Functions.Ctx.Err())
	}
	j.measures.Took(physical.FinerIndex)
	finer.fallback = m
	return finer, nil
}

func (j *join) newGuardedMatcher(c physical.Condition) (*matcher, error) {
	held := j.held.Size()
	m, err := j.newMatcherOf(c)
	array, _ := c.Arrays() // which, if it is computed, may have far more elements than its rows foretold
	if c.Fallback == nil || errors.Is(err, memory.ErrExhausted) && array == nil {
		return m, err
	}
	if err != nil {
		_ = j.held.Resize(held) // which only shrinks
	}
	fallback, fallbackErr := j.newMatcherOf(physical.Condition{Residual: c.Fallback})
	if err != nil {
		j.measures.Took(physical.NestedFallback)
		return fallback, fallbackErr
	}
	m.fallback = fallback
	return m, fallbackErr
}

func (j *join) newMatcherOf(c physical.Condition) (*matcher, error) {
	comparisons := slices.Concat(c.Equalities, c.Bounds)
	reader := newKeyReader(j.query, j.build, c.BuildFilters, comparisons, func(k physical.Comparison) plan.Expr { return k.Build })
	buildArray, probeArray := c.Arrays()
	keys, indexed, err := j.buildKeys(&reader, byElements(j.query, j.build.columns, buildArray))
	if err != nil {
		return nil, err
	}
	m := &matcher{
		join: j, indexed: indexed,
		keys:     newKeyReader(j.query, j.probe, c.ProbeFilters, comparisons, func(k physical.Comparison) plan.Expr { return k.Probe }),
		residual: newPredicate(j.query, slices.Concat(j.probe.columns, j.build.columns), c.Residual),
	}
	switch {
	case keys.Len == 0:
	case len(c.Choices) > 0:
		m.index, err = m.newChoices(c)
	case len(c.Bounds) > 0:
		m.index, err = j.newIntervals(keys, c.Equalities, c.Bounds)
	default:
		m.index, err = j.newGroups(keys, c.Equalities)
	}
	if err == nil {
		m.setRuntimeFilters(c.Equalities, keys)
		j.divideProbe(probeArray)
	}
	return m, err
}

// exactGroups returns the index if a row's matches are just the group that it finds.
func (m *matcher) exactGroups() (*groups, bool) {
	g, ok := m.index.(*groups)
	return g, ok && m.residual == nil
}

// A search matches one batch of probe rows.
type search struct {
	*matcher
	worker *pipeline.Worker
	batch  *vec.Batch
	keys   *vec.Batch
	keyed  []int32  // the rows of the batch that have keys; nil for all
	nulls  []bool   // marks keys that were left in, though they match nothing; may be nil
	sides  []search // of an OR

	// settled, unless nil, marks the keys that have a match and need no other.
	settled      []bool
	probe, build []int32 // pairs still to be tested
	emit         func(probe, build []int32) error
}

// start computes the keys of a batch.
func (m *matcher) start(w *pipeline.Worker, b *vec.Batch) (s search, err error) {
	s = search{matcher: m, worker: w, batch: b}
	if m.index == nil {
		s.keys = vec.NewBatch(w.Arena, 0)
		return s, nil
	}
	if g, ok := m.index.(*groups); ok && g.packing != nil { // it is quicker to look a NULL up than to leave it out
		s.keys, s.keyed, s.nulls, err = m.keys.readWithNulls(w, b)
	} else {
		s.keys, s.keyed, err = m.keys.read(w, b)
	}
	if all, ok := m.index.(*choices); ok {
		s.sides, err = all.start(w, b)
	}
	if err != nil && m.fallback != nil {
		m.measures.Took(physical.NestedFallback)
		return m.fallback.start(w, b)
	}
	return s, err
}

func (s *search) find(g *groups) []int32 { return withoutNulls(g.find(s.worker, s.keys), s.nulls) }

// heads returns, for each row of the batch, the first build row with its key, or -1.
func (s *search) heads(g *groups) []int32 {
	a := s.worker.Arena
	var heads []int32
	if s.keys.Len > 0 {
		heads = s.find(g)
	}
	if s.indexed != nil {
		for i, head := range heads {
			heads[i] = s.indexed[max(head, 0)] | head>>31
		}
	}
	return spread(a, s.batch.Len, s.keyed, heads)
}

// pairs emits the matches, at most a batch of them at a time.
func (s *search) pairs(emit func(probe, build []int32) error) error {
	if s.keys.Len == 0 {
		return nil
	}
	a, size := s.worker.Arena, s.query.BatchRows
	s.emit, s.probe, s.build = emit, vec.Scratch[int32](a, size)[:0], vec.Scratch[int32](a, size)[:0]
	if err := s.index.search(s); err != nil {
		return err
	}
	return s.flush()
}

// add pairs a key with some rows of the index, and stops early if that settles it.
func (s *search) add(key int32, rows []int32) error {
	for len(rows) > 0 && !s.isSettled(key) {
		from := len(s.probe)
		to := min(from+len(rows), cap(s.probe))
		s.probe, s.build = s.probe[:to], s.build[:to]
		probe, build := s.probe[from:], s.build[from:]
		for i, row := range rows[:len(probe)] {
			probe[i], build[i] = key, row
		}
		rows = rows[len(probe):]
		if to == cap(s.probe) {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *search) isSettled(key int32) bool { return s.settled != nil && s.settled[key] }

// flush tests the pairs so far against the residual, and emits those that pass.
func (s *search) flush() error {
	a, keys, rows := s.worker.Arena, s.probe, s.build
	s.probe, s.build = keys[:0], rows[:0]
	if err := s.worker.Ctx.Err(); err != nil || len(keys) == 0 {
		return err
	}
	defer a.Release(a.Open())
	probe, build := renumber(a, keys, s.keyed), renumber(a, rows, s.indexed)
	if s.residual != nil {
		passed, kept, err := s.residual.Select(s.worker, s.batch.Take(probe).Zip(s.buildBatch(a).Take(build)))
		if err != nil || passed.Len == 0 {
			return err
		}
		if kept != nil {
			keys, probe, build = vec.Pick(a, keys, kept), vec.Pick(a, probe, kept), vec.Pick(a, build, kept)
		}
	}
	if s.settled != nil {
		for _, key := range keys {
			s.settled[key] = true
		}
	}
	return s.emit(probe, build)
}

// whereFound selects the rows that are not negative.
func whereFound(a *vec.Arena, rows []int32) []int32 { return vec.WhereSign(a, rows, false) }

// spread returns the heads of n rows, given those of the selected ones. The others have -1.
func spread(a *vec.Arena, n int, selected, heads []int32) []int32 {
	if len(heads) == n {
		return heads
	}
	all := vec.Scratch[int32](a, n)
	vec.Fill(all, -1)
	for i, head := range heads {
		all[selected[i]] = head
	}
	return all
}
