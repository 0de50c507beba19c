package arrowdata

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/variant"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

var variantStorage = arrow.StructOf(
	arrow.Field{Name: variant.MetadataField, Type: arrow.BinaryTypes.Binary},
	arrow.Field{Name: variant.ValueField, Type: arrow.BinaryTypes.Binary},
)

// toParts returns the fields of variants, which are never NULL themselves.
func (r remainders) toParts(v *vec.Vector) ([]arrow.ArrayData, error) {
	metadatas, values := variant.Split(nil, v)
	return lo.MapErr([][]string{metadatas, values}, func(part []string, _ int) (arrow.ArrayData, error) {
		return r.toData(arrow.BinaryTypes.Binary, vec.Of(nil, types.BinaryType, part, nil))
	})
}

// variants reads their parts, or the JSON that the first release wrote.
func (m *importer) variants(a *vec.Arena, t types.Type, arr arrow.Array, s span) (*vec.Vector, error) {
	if e, ok := arr.(array.ExtensionArray); ok {
		arr = e.Storage()
	}
	stored, err := fromType(arr.DataType())
	if err != nil {
		return nil, err
	}
	if stored.Kind() == types.KindVariant { // a dictionary or runs of them
		return m.decode(a, t, arr, s)
	}
	v, err := m.vector(a, stored, arr, s)
	switch {
	case err != nil:
		return nil, err
	case stored == types.StringType:
		return variant.FromJSON(a, t, v, variant.Stored)
	}
	return variant.Join(a, t, v)
}
