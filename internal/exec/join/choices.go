package join

import (
	"slices"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
)

// choices is the index of an OR: a row may match whatever any one side finds.
type choices struct {
	sides []*matcher
	found *pipeline.Local[[]bool] // the build rows that a side has found for the probe row in hand
	// isVolatile says that a pair which several sides find must be tested only once.
	isVolatile bool
}

// A finder passes on the rows of an index that may match one key, a run at a time, until yield
// returns false.
type finder func(key int32, yield func(rows []int32) bool)

// A keyedIndex can also be searched a key at a time.
type keyedIndex interface{ finder(s *search) finder }

func (m *matcher) newChoices(whole physical.Condition) (*choices, error) {
	all := &choices{found: pipeline.NewLocal(m.query, func() *[]bool { return new(make([]bool, m.rows.Len)) })}
	all.isVolatile = slices.ContainsFunc(whole.Residual, plan.IsVolatile)
	for _, c := range whole.Choices {
		side, err := m.newMatcherOf(c)
		if err != nil {
			return nil, err
		}
		side.residual = m.residual
		all.sides = append(all.sides, side)
	}
	return all, m.held.Grow(int64(m.query.Workers) * int64(m.rows.Len))
}

// start computes the keys of every side before any pair is given, so that a failure can fall back.
func (all *choices) start(w *pipeline.Worker, b *vec.Batch) (searches []search, err error) {
	for _, side := range all.sides {
		s, err := side.start(w, b)
		if err != nil {
			return nil, err
		}
		if s.keys.Len > 0 {
			searches = append(searches, s)
		}
	}
	return searches, nil
}

func (all *choices) search(s *search) error {
	if s.settled != nil && !all.isVolatile {
		return settle(s)
	}
	a, found := s.worker.Arena, *all.found.Get(s.worker)
	var fresh []int32
	lookUps := make([]func(row int), len(s.sides))
	for i := range s.sides {
		side := &s.sides[i]
		find, keys := side.index.(keyedIndex).finder(side), spread(a, s.batch.Len, side.keyed, vec.Sequence(a, 0, side.keys.Len))
		keep := func(rows []int32) bool {
			for _, row := range rows {
				if side.indexed != nil {
					row = side.indexed[row]
				}
				if !found[row] {
					found[row], fresh = true, append(fresh, row)
				}
			}
			return true
		}
		lookUps[i] = func(row int) {
			if keys[row] >= 0 {
				find(keys[row], keep)
			}
		}
	}
	for row := range s.batch.Len {
		fresh = fresh[:0]
		for _, lookUp := range lookUps {
			lookUp(row)
		}
		for _, match := range fresh {
			found[match] = false
		}
		if err := s.add(int32(row), fresh); err != nil {
			return err
		}
	}
	return nil
}

// settle has each side look for one match of the rows that have none so far.
func settle(s *search) error {
	for _, side := range s.sides {
		side.settled = s.settled
		if side.keyed != nil {
			side.settled = vec.Pick(s.worker.Arena, s.settled, side.keyed)
		}
		err := side.pairs(func(probe, build []int32) error {
			for _, row := range probe {
				s.settled[row] = true
			}
			return s.emit(probe, build)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *groups) finder(s *search) finder {
	heads := s.find(g)
	return func(key int32, yield func([]int32) bool) {
		switch head := heads[key]; {
		case head < 0:
		case g.isUnique():
			yield(heads[key : key+1])
		default:
			yield(g.members[g.starts[head]:g.starts[head+1]])
		}
	}
}
