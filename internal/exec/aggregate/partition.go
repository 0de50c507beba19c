package aggregate

import (
	"slices"

	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/memory"
	"github.com/weft/weft/internal/vec"
	"github.com/weft/weft/types"
)

// The top bits of a key's hash pick its partition. Tables use the bottom ones.
const (
	partitionBits = 6
	partitions    = 1 << partitionBits
)

// divide lists rows by partition: those of partition p are rows[bounds[p]:bounds[p+1]].
func divide(a *vec.Arena, hashes []uint64) (rows []int32, bounds [partitions + 1]int32) {
	for _, hash := range hashes {
		bounds[hash>>(64-partitionBits)+1]++
	}
	for p := range partitions {
		bounds[p+1] += bounds[p]
	}
	rows, next := vec.Scratch[int32](a, len(hashes)), bounds
	for row, hash := range hashes {
		p := hash >> (64 - partitionBits)
		rows[next[p]] = int32(row)
		next[p]++
	}
	return rows, bounds
}

// partitioned is one worker's rows of one lane, not yet grouped. Each is stored with
// its hash, and with its place in the input if a measure cares.
type partitioned struct {
	lane     *lane
	keys     int
	ordered  bool
	columns  []types.Type
	pending  *vec.ChunkBuilder
	hashes   []uint64 // of the pending rows
	blocks   []block
	reserved *memory.Reservation
}

// A block is rows sorted by partition.
type block struct {
	rows   vec.Chunk
	bounds [partitions + 1]int32
}

// blockRows gives each partition's part of a block about half a batch.
const blockRows = partitions * vec.BatchRows / 2

func newPartitioned(g *grouping, ln *lane) *partitioned {
	p := &partitioned{lane: ln, keys: len(g.keys), reserved: g.query.Memory.NewReservation("GROUP BY")}
	p.ordered = slices.ContainsFunc(ln.feeds, func(f feed) bool { return g.measures[f.measure].Bound.UsesOrder })
	p.columns = append(slices.Clip(ln.types), types.BigIntType)
	if p.ordered {
		p.columns = append(p.columns, types.BigIntType)
	}
	p.pending = vec.NewChunkBuilder(p.columns)
	return p
}

func (p *partitioned) add(w *pipeline.Worker, b *vec.Batch) error {
	a := w.Arena
	hashes := vec.Hash(a, b.Len, b.Cols()[:p.keys]...)
	b = b.With(vec.Of(a, types.BigIntType, hashes, nil))
	if p.ordered {
		orders, values := vec.NewUnset[uint64](a, types.BigIntType, b.Len)
		first := w.Order(b.Len)
		for i := range values {
			values[i] = first + uint64(i)
		}
		b = b.With(orders)
	}
	p.pending.Append(b)
	if p.hashes = append(p.hashes, hashes...); len(p.hashes) < blockRows {
		return nil
	}
	return p.seal(a)
}

// seal makes a block of the pending rows.
func (p *partitioned) seal(a *vec.Arena) error {
	if len(p.hashes) == 0 {
		return nil
	}
	defer a.Release(a.Open())
	rows, bounds := divide(a, p.hashes)
	sorted := vec.Chunk{Len: len(rows), Cols: make([]*vec.Vector, len(p.columns))}
	size := int64(0)
	for i, pending := range p.pending.Cols {
		sorted.Cols[i] = vec.StoreRows(a, pending.Vector(), rows)
		size += sorted.Cols[i].Size()
	}
	p.pending.Recycle()
	p.blocks, p.hashes = append(p.blocks, block{sorted, bounds}), p.hashes[:0]
	return p.reserved.Grow(size)
}

func (p *partitioned) count(partition int) (rows int) {
	for i := range p.blocks {
		rows += int(p.blocks[i].bounds[partition+1] - p.blocks[i].bounds[partition])
	}
	return rows
}

// feed folds one partition's rows into a table.
func (p *partitioned) feed(w *pipeline.Worker, t *table, partition int) error {
	for i := range p.blocks {
		blk := &p.blocks[i]
		for lo, hi := int(blk.bounds[partition]), int(blk.bounds[partition+1]); lo < hi; lo += vec.BatchRows {
			scope := w.Arena.Open()
			b := blk.rows.Slice(w.Arena, lo, min(lo+vec.BatchRows, hi))
			var orders []uint64
			if p.ordered {
				orders = vec.Values[uint64](b.Col(b.Width() - 1))
			}
			err := t.add(w, p.lane, b, vec.Values[uint64](b.Col(len(p.lane.types))), orders)
			w.Arena.Release(scope)
			if err != nil {
				return err
			}
		}
	}
	return w.Ctx.Err()
}
