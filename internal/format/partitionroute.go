package format

import (
	"iter"
	"slices"

	"github.com/weft/weft/internal/data/hashtable"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format/native"
	"github.com/weft/weft/source"
	"github.com/weft/weft/types"
)

// vectorBytes is what a vector takes beside its values, which is most of a chunk of a few wide rows.
const vectorBytes = 128

func (s *partitionedSink) NewWriter() source.Writer {
	s.encoders.Add(1)
	return &router{sink: s, keyTypes: s.typesOf(s.keys), dataTypes: s.typesOf(s.data)}
}

// A router sorts one worker's rows into their folders. It gathers them all in one
// builder, since one for each folder could take far more memory than the rows do.
type router struct {
	sink                *partitionedSink
	keyTypes, dataTypes []types.Type

	groups *hashtable.Grouper
	rows   *vec.ChunkBuilder
	lists  [][]int32 // the rows of each group
}

func (r *router) Add(batch source.Batch) (full bool, err error) {
	b := native.Rows(batch)
	if r.groups == nil {
		r.groups, r.rows = hashtable.NewGrouper(r.keyTypes), vec.NewChunkBuilder(r.dataTypes)
	}
	groups := r.groups.Assign(b.Arena(), b.Pick(r.sink.keys).Cols())
	r.lists = append(r.lists, make([][]int32, r.groups.Len()-len(r.lists))...)
	for i, group := range groups[:b.Len] {
		r.lists[group] = append(r.lists[group], int32(r.rows.Len+i))
	}
	r.rows.Append(b.Pick(r.sink.data))
	return r.size() >= r.room(), nil
}

func (r *router) size() int64 {
	const ofRow, ofGroup = 4, 64
	return r.rows.Size() + int64(ofRow*r.rows.Len+ofGroup*len(r.lists))
}

func (r *router) room() int64 {
	const pieceBytes = 8 << 20
	return r.sink.options.Memory.Buffer(pieceBytes)
}

// Flush divides the rows at once, unless the folders' vectors would outgrow the worker's room.
// Each folder is then made only as the sink takes it.
func (r *router) Flush() (source.Piece, error) {
	if r.groups == nil {
		return source.Piece{Write: func() error { return nil }}, nil
	}
	folders, bytes := r.divide(r.groups.Keys(), r.rows.Chunk(), r.lists), r.size()
	if overhead := vectorBytes * int64(len(r.dataTypes)) * int64(len(r.lists)); overhead <= r.room() {
		folders, bytes = slices.Values(slices.Collect(folders)), bytes+overhead
	}
	r.groups, r.rows, r.lists = nil, nil, nil
	return source.Piece{Bytes: bytes, Write: func() error { return r.sink.hold(folders) }}, nil
}

// divide copies out the rows of each key.
func (r *router) divide(keys, all vec.Chunk, lists [][]int32) iter.Seq[heldFolder] {
	return func(yield func(heldFolder) bool) {
		var a vec.Arena
		own := vec.NewChunkBuilder(r.dataTypes)
		for group, list := range lists {
			var f heldFolder
			for _, key := range keys.Cols {
				f.values = append(f.values, keyAt(key, group, r.sink.options.Zone))
			}
			for rows := range slices.Chunk(list, vec.BatchRows) {
				scope := a.Open()
				own.Append(all.Take(&a, rows))
				a.Release(scope)
			}
			f.bytes = own.Size() + vectorBytes*int64(len(own.Cols))
			f.chunks = []vec.Chunk{own.Finish()}
			if !yield(f) {
				return
			}
		}
	}
}
