package limit

import (
	"errors"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/hashtable"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/aggregate"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// FirstDistinct gives distinct keys, and stops its input once it has at least so many. Each worker passes
// on only the keys that are new to it. They are in the order that they first came, unless they spill.
func FirstDistinct(q *pipeline.Query, n *plan.Aggregate, limit int, input pipeline.Stream) pipeline.Stream {
	return func(out pipeline.Consumer) error {
		columns, enough := plan.Types(n.Columns()), errors.New("there are enough distinct keys")
		all, own := &gathered{set: newKeySet(q, columns)}, pipeline.NewLocal(q, func() *keySet { return newKeySet(q, columns) })
		release := func() {
			for set := range own.All() {
				set.clear()
			}
		}
		defer release()
		defer all.close()
		gather := func(keys vec.Chunk) error {
			if err := all.add(keys.Slice(nil, 0, keys.Len)); err != nil || all.set.Len()+len(all.hashes) < limit {
				return err
			}
			return enough
		}
		relay := pipeline.Encode(q, func() source.Writer { return pipeline.NewRelay(columns, gather) })
		projection := pipeline.NewProjection(q, n.Input.Columns(), plan.Exprs(n)...)
		err := input(projection.Into(relay.Through(func(w *pipeline.Worker, keys *vec.Batch) error {
			set := own.Get(w)
			known := set.Len()
			if known >= limit {
				return w.AwaitTurn() // by when the keys that it has passed on have ended the input
			}
			if !set.add(w.Arena, keys) {
				defer set.clear() // it only spares the others some work
			}
			if set.Len() == known {
				return nil
			}
			return relay.Push(w, set.Keys().Slice(w.Arena, known, set.Len()))
		}).Copying()))
		if err != nil && !errors.Is(err, enough) {
			return err
		}
		if all.overflow == nil {
			return produce(q, all.set.Keys(), out)
		}
		release()
		return aggregate.Unseen(q, columns, all.overflow.stream, nil)(out)
	}
}

type keySet struct {
	*hashtable.Grouper
	query   *pipeline.Query
	columns []types.Type
	held    *memory.Reservation
}

func newKeySet(q *pipeline.Query, columns []types.Type) *keySet {
	return &keySet{hashtable.NewGrouper(columns), q, columns, q.Memory.NewReservation(distinctOwner)}
}

const distinctOwner = "DISTINCT"

// add reports whether there is room for more.
func (s *keySet) add(a *vec.Arena, keys *vec.Batch) bool {
	cols := a.Vectors(keys.Width())
	for i := range cols {
		cols[i] = keys.Col(i)
		if vec.HasFloats(cols[i].Type) {
			cols[i] = vec.WithoutNegativeZero(a, cols[i])
		}
	}
	s.Assign(a, cols)
	return fits(s.query, s.held, s.Size())
}

func (s *keySet) clear() {
	s.Grouper = hashtable.NewGrouper(s.columns)
	s.held.Release()
}

// gathered is the keys of all the workers. Once they are too large for a set they are only
// held, repeats and all, and their hashes tell how many at least are distinct.
type gathered struct {
	set      *keySet
	overflow *holder
	hashes   map[uint64]struct{}
}

func (g *gathered) add(keys *vec.Batch) error {
	if g.overflow == nil {
		if g.set.add(nil, keys) {
			return nil
		}
		keys = g.set.Keys().Slice(nil, 0, g.set.Len())
		g.set.clear()
		g.overflow, g.hashes = newHolder(g.set.query, distinctOwner, g.set.columns), map[uint64]struct{}{}
	}
	for _, hash := range vec.Hash(nil, keys.Len, keys.Cols()...) {
		g.hashes[hash] = struct{}{}
	}
	return keys.Split(g.set.query.BatchBytes(), func(run *vec.Batch, _ int) error { return g.overflow.add(run) })
}

func (g *gathered) close() {
	g.set.held.Release()
	if g.overflow != nil {
		g.overflow.close()
	}
}
