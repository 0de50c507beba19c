package aggregate

import (
	"slices"
	"sync"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/types"
)

// The top bits of a key's hash pick its partition. Tables use the bottom ones. Wide rows that are put aside have fewer partitions.
const (
	partitionBits = 7
	partitions    = 1 << partitionBits
	finerBits     = 4 // by which one that is too large is divided again
)

func partitionsOf(a *vec.Arena, hashes []uint64, bits int) []int32 {
	routes := vec.Scratch[int32](a, len(hashes))
	for i, hash := range hashes {
		routes[i] = int32(hash >> (64 - bits))
	}
	return routes
}

// A hashRange is the keys whose hashes start with some bits: a partition, or a part of one.
type hashRange struct {
	prefix uint64
	bits   int
}

func (s hashRange) partition(bits int) int { return int(s.prefix >> (s.bits - bits)) }

// rows selects the hashes of a partition that are in s.
func (s hashRange) rows(a *vec.Arena, hashes []uint64) []int32 {
	rows := vec.Scratch[int32](a, len(hashes)+1)[:0]
	for row, hash := range hashes {
		if hash>>(64-s.bits) == s.prefix {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// deferred is the rows of one payload that were put aside, in memory or on disk. Each is
// stored with its hash, unless its keys are all numbers, and with its place in the input if a measure
// cares. Spilling rows, and not states, works for a buffer of any type.
type deferred struct {
	payload *payload
	bits    int // that pick a partition
	hashed  bool
	ordered bool
	buckets func() *spill.Buckets
}

func newDeferred(g *grouping, pl *payload) *deferred {
	u := &deferred{payload: pl, bits: g.deferredBits}
	u.hashed = slices.ContainsFunc(g.keys, func(t types.Type) bool { return !vec.LayoutOf(t).IsFixed() })
	u.ordered = slices.ContainsFunc(pl.feeds, func(f feed) bool { return g.measures[f.measure].Bound.UsesOrder })
	u.buckets = sync.OnceValue(func() *spill.Buckets {
		columns := slices.Clone(pl.types)
		if u.hashed {
			columns = append(columns, types.BigIntType)
		}
		if u.ordered {
			columns = append(columns, types.BigIntType)
		}
		buckets := spill.New(g.query, owner, columns, 1<<u.bits)
		buckets.MayHold, buckets.Others = true, g.others
		return buckets
	})
	return u
}

func (u *deferred) add(w *pipeline.Worker, b *vec.Batch, hashes []uint64) error {
	a := w.Arena
	if u.hashed {
		b = b.With(vec.Of(a, types.BigIntType, hashes, nil))
	}
	if u.ordered {
		orders, values := vec.NewUnset[uint64](a, types.BigIntType, b.Len)
		first := w.Order(b.Len)
		for i := range values {
			values[i] = first + uint64(i)
		}
		b = b.With(orders)
	}
	return u.buckets().Add(w, b, partitionsOf(a, hashes, u.bits))
}

func (u *deferred) hashes(g *grouping, b *vec.Batch) []uint64 {
	if u.hashed {
		return vec.Values[uint64](b.Col(len(u.payload.types)))
	}
	return g.hash(b)
}

// feed folds some of the rows into a table.
func (u *deferred) feed(w *pipeline.Worker, t *table, rows spill.Part) error {
	fold := func(b *vec.Batch) error {
		var orders []uint64
		if u.ordered {
			orders = vec.Values[uint64](b.Col(b.Width() - 1))
		}
		groups, err := t.assign(b, u.hashes(t.grouping, b))
		if err != nil {
			return err
		}
		return t.fold(w, u.payload, b, groups, orders)
	}
	return rows.Each(w, func(b *vec.Batch) error { return t.paced(b, fold) })
}

// divide puts the rows of a hashRange into buckets by the next bits of their hashes.
func (u *deferred) divide(w *pipeline.Worker, g *grouping, s hashRange, rows spill.Part) (*spill.Buckets, error) {
	return rows.Divide(w, 1<<finerBits, func(b *vec.Batch) []int32 {
		routes := vec.Scratch[int32](w.Arena, b.Len)
		for i, hash := range u.hashes(g, b) {
			routes[i] = int32(hash << s.bits >> (64 - finerBits))
		}
		return routes
	})
}
