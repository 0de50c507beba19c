package inmem

import (
	"github.com/weft/weft/internal/data/hashtable"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A union is one dictionary in place of the several that a column came with, such as one
// from each row group of a file. Operators then learn what a code means once, and
// can keep codes where they would otherwise copy strings.
type union struct {
	entries *vec.Vector
	// codes has the new codes of each dictionary's entries, and of the rows of each flat chunk.
	codes map[*vec.Vector][]int32
}

// unite returns nil unless most of a field's rows are coded, and not all in one dictionary.
func (t *Table) unite(field int) *union {
	u := &union{codes: map[*vec.Vector][]int32{}}
	var parts []*vec.Vector
	flatRows := 0
	for _, chunk := range t.Chunks {
		v := chunk.Cols[field]
		if v.Encoding() == vec.Dictionary && v.Layout() == vec.String {
			v = v.Base()
		} else {
			flatRows += v.Len
		}
		if u.codes[v] == nil {
			parts, u.codes[v] = append(parts, v), []int32{}
		}
	}
	if len(parts) < 2 || flatRows > t.Len/4 {
		return nil
	}
	var a vec.Arena
	all := hashtable.NewGrouper([]types.Type{t.Columns[field].Type})
	for _, part := range parts {
		codes := make([]int32, 0, part.Len)
		_ = vec.Chunk{Len: part.Len, Cols: []*vec.Vector{part}}.Each(&a, vec.BatchRows, func(b *vec.Batch) error {
			// Entries are never NULL. Whatever lies under one will do, since its rows stay marked.
			texts := vec.Of(&a, part.Type, vec.Values[string](vec.Flatten(&a, b.Col(0))), nil)
			codes = append(codes, all.Assign(&a, []*vec.Vector{texts})...)
			return nil
		})
		u.codes[part] = codes
	}
	u.entries = vec.AsDistinctEntries(all.Keys().Cols[0])
	return u
}

// recode gives column i of a batch, which is rows lo up to hi of v, the union's codes. Unless
// it has NULLs, that is left until they are read, when a filter may have dropped most.
func (u *union) recode(b *vec.Batch, i int, v *vec.Vector, lo, hi int) {
	a := b.Arena()
	var nulls []bool
	if v.Nulls != nil {
		nulls = v.Nulls[lo:hi]
	}
	switch {
	case v.Encoding() != vec.Dictionary:
		b.Set(i, vec.NewDictionary(a, u.entries, u.codes[v][lo:hi], nulls), nil)
	case nulls != nil:
		b.Set(i, vec.NewDictionary(a, u.entries, vec.Pick(a, u.codes[v.Base()], v.Codes()[lo:hi]), nulls), nil)
	default:
		b.Set(i, vec.NewDictionary(a, u.entries, u.codes[v.Base()], nil), v.Codes()[lo:hi])
	}
}
