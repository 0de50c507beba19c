package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// lacksKeys reports whether the row group's Bloom filters show that no row meets the request's filters.
func (g *groupScan) lacksKeys(readers []*chunkReader) bool {
	r := g.request
	if slices.ContainsFunc(r.Filters, g.rulesOut) {
		return true
	}
	hasFilter := func(r *chunkReader) bool { return r.chunk.Meta.BloomOffset > 0 }
	return r.Runtime != nil && slices.ContainsFunc(readers, hasFilter) && slices.ContainsFunc(r.Runtime(), g.rulesOut)
}

func (g *groupScan) rulesOut(f source.Filter) bool {
	const mostValues = 64 // past which one of them is likely to pass by chance
	if f.Op == source.And {
		return slices.ContainsFunc(f.Filters, g.rulesOut)
	}
	if f.Op == source.Or {
		return lo.EveryBy(f.Filters, g.rulesOut)
	}
	if f.Op != source.In || len(f.Values) > mostValues {
		return false
	}
	n := g.file.columns[f.Column]
	if n.leaf() == nil || len(n.leaves) > 1 {
		return false
	}
	offset := g.file.hints(g.storedGroup, n.leaf()).Meta.BloomOffset
	if offset <= 0 {
		return false
	}
	hashes := make([]uint64, len(f.Values))
	for i, value := range f.Values {
		stored, ok := n.leaf().stored(native.Vector(value))
		if !ok {
			return false
		}
		hashes[i] = xxhash.Sum64String(stored)
	}
	return g.file.lacksAll(offset, hashes)
}

// stored returns the one run of bytes that the leaf would read as a value, if that can be told.
func (l *leaf) stored(v *vec.Vector) (string, bool) {
	v = vec.Flatten(nil, v)
	var guess []byte
	switch layout := v.Layout(); {
	case l.order == unordered || l.isRebased:
		return "", false
	case l.typ.Kind() == types.KindDate && int32(v.IntAt(0)) < firstGregorianDay:
		return "", false // two days of the old calendar may be one of ours
	case l.order == floatOrder:
		if isNaN(v) || isZero(v) { // which have several forms
			return "", false
		}
		guess = v.Bytes()
	case layout == vec.String && l.physical == spec.ByteArray:
		guess = vec.BytesOf(vec.At[string](v, 0))
	case slices.Contains([]vec.Layout{vec.Int8, vec.Int16, vec.Int32, vec.Int64}, layout) && (l.physical == spec.Int32 || l.physical == spec.Int64):
		guess = binary.LittleEndian.AppendUint64(nil, uint64(v.IntAt(0)/max(l.unit.Microseconds(), 1)))[:l.width]
	default:
		return "", false
	}
	read := l.bound(thrift.New(string(guess)))
	return string(guess), read != nil && vec.Compare(read, 0, v, 0) == 0
}

// lacksAll reports whether the Bloom filter at an offset has none of some hashes. It reads only
// their blocks, and ignores a filter that it can't read.
func (f *file) lacksAll(offset int64, hashes []uint64) bool {
	const headerBytes = 64
	if offset >= f.size {
		return false
	}
	p := pager{file: f.data, at: offset, end: f.size}
	defer p.buffer.release()
	data, err := p.peek(headerBytes)
	if err != nil {
		return false
	}
	var h bloomHeader
	size, err := unmarshal(data, &h)
	if err != nil || !h.Algorithm.Chosen.Valid || !h.Hash.Chosen.Valid || !h.Compression.Chosen.Valid ||
		h.Bytes <= 0 || h.Bytes%bloom.BlockSize != 0 || int64(size)+int64(h.Bytes) > f.size-offset {
		return false
	}
	slices.Sort(hashes) // and so their blocks
	for _, hash := range hashes {
		p.seek(offset + int64(size) + int64(hash>>32*uint64(h.Bytes/bloom.BlockSize)>>32)*bloom.BlockSize)
		data, err := p.peek(bloom.BlockSize)
		if err != nil {
			return false
		}
		var block bloom.Block
		copy(block.Bytes(), data)
		if block.Check(uint32(hash)) {
			return false
		}
	}
	return true
}
