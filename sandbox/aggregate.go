package sandbox

import (
	"bytes"
	"slices"
	"sync"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/sandbox/internal/wire"
)

// A shard is an instance that holds aggregates' buffers, which outlast a batch.
type shard struct {
	sync.Mutex
	*instance
}

// shards deals an aggregate's accumulators out over an instance for each worker. If its
// buffers can't be serialised, they must meet in one instance, so all go to the first.
type shards struct {
	mu    sync.Mutex
	all   []*shard
	dealt map[*binding]int
}

// An accumulator stands for one inside the guest.
type accumulator struct {
	*binding
	pool   *pool
	shard  *shard
	handle int
	groups int
}

func (b *binding) newAccumulator(q *function.Query) (function.Accumulator, error) {
	p := b.plugin.poolOf(q)
	l := &p.shards
	l.mu.Lock()
	defer l.mu.Unlock()
	turn := l.dealt[b] % p.workers
	for turn >= len(l.all) {
		in, err := p.take(q.Ctx)
		if err != nil {
			return nil, b.blame("start", err)
		}
		l.all = append(l.all, &shard{instance: in})
	}
	chosen := l.all[turn]
	chosen.Lock()
	defer chosen.Unlock()
	handle, portable, err := p.open(q.Ctx, chosen.instance, b)
	if portable {
		l.dealt[b]++
	}
	return &accumulator{binding: b, pool: p, shard: chosen, handle: handle}, err
}

func (acc *accumulator) call(op int, write func(*wire.Writer), read func(*wire.Reader)) error {
	acc.shard.Lock()
	defer acc.shard.Unlock()
	request := acc.shard.request.Begin(op, acc.handle)
	write(request)
	return acc.pool.call(acc.pool.query.Ctx, acc.shard.instance, request, read)
}

func (acc *accumulator) Resize(groups int) error {
	if groups == acc.groups {
		return nil
	}
	acc.groups = groups
	return acc.blame("NewBuffer", acc.call(wire.Resize, func(w *wire.Writer) { w.Int(groups) }, nil))
}

func (acc *accumulator) Update(in *function.Input, groups []int32) error {
	return inCalls(in, func(part *function.Input, first int) error {
		var own []int32
		if groups != nil {
			own = groups[first:][:part.Len]
		}
		write := func(w *wire.Writer) { w.Ints(own).Int(part.Len).Columns(part.Arena, part.Args...) }
		return acc.blameBatch(part, acc.call(wire.Update, write, nil))
	})
}

func (acc *accumulator) Merge(into []int32, other function.Accumulator, from []int32) error {
	for batch := range slices.Chunk(into, wire.MostRows) {
		if err := acc.merge(batch, other.(*accumulator), from[:len(batch)]); err != nil {
			return acc.blame("Merge", err)
		}
		from = from[len(batch):]
	}
	return nil
}

func (acc *accumulator) merge(into []int32, other *accumulator, from []int32) error {
	if other.shard == acc.shard {
		return acc.call(wire.Merge, func(w *wire.Writer) { w.Ints(into).Int(other.handle).Ints(from) }, nil)
	}
	var states []byte // which only another copy of the guest reads
	err := other.call(wire.Export, func(w *wire.Writer) { w.Ints(from) }, func(r *wire.Reader) {
		r.Number()
		states = bytes.Clone(r.Raw(len(r.Data), 1))
	})
	if err != nil {
		return err
	}
	return acc.call(wire.Import, func(w *wire.Writer) { w.Ints(into).Raw(states) }, nil)
}

func (acc *accumulator) Finish(a *vec.Arena, groups []int32) (*vec.Vector, error) {
	var results []*vec.Vector
	for batch := range slices.Chunk(groups, wire.MostRows) {
		read := func(r *wire.Reader) { results = append(results, acc.readResult(r, a, len(batch))) }
		if err := acc.call(wire.Finish, func(w *wire.Writer) { w.Ints(batch) }, read); err != nil {
			return nil, acc.blame("Terminate", err)
		}
	}
	return vec.Concat(a, acc.results[0].Type, results...), nil
}

// Size is nothing, since the buffers come under the plugin's own limit.
func (acc *accumulator) Size() int64 { return 0 }
