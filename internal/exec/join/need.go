package join

import (
	"cmp"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/buffer"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
)

// What an index takes for each of its keys.
const (
	groupBytes = 48
	boundBytes = 72 // with the sort's, and then the trees'
)

// need allows for an index of equalities, and for a column being copied while the runs are merged.
func need(bytes int64, rows int) int64 { return 2*bytes + groupBytes*int64(rows) }

// needOf allows for a join's larger indexes, except a finer one, which it can do without. Where
// elements are the keys, it takes all the bytes for elements.
func needOf(method *physical.Join) buffer.Need {
	perKey, perByte := max(lo.SumBy(method.Conditions, indexBytes)-groupBytes, 0), int64(0)
	if array, _ := method.Conditions[0].Arrays(); array != nil {
		const shortString = 8
		width := int64(cmp.Or(vec.LayoutOf(plan.TypeOf(array).Elem()).Width(), shortString))
		perByte = (need(width, 1) + perKey) / width
	}
	return func(bytes int64, rows int) int64 { return need(bytes, rows) + perKey*int64(rows) + perByte*bytes }
}

func indexBytes(c physical.Condition) int64 {
	return int64(groupBytes*min(len(c.Equalities), 1)+boundBytes*len(c.Bounds)) + lo.SumBy(c.Choices, indexBytes)
}
