package variant

import (
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/variant"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/builtin/schema"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

func chooseToObject(args []function.Arg) (scalar.Op, error) {
	t := args[0].Type
	if !t.Kind().IsNested() || !variant.HoldsWithObjects(t) {
		return scalar.NoMatch()
	}
	return scalar.NewFallible(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		return scalar.EachText(c, types.VariantType, func(dst []byte, row int) ([]byte, error) {
			dst, err := variant.Encode(c.Arena, dst, args[0], row)
			if err != nil {
				err = fault.New("MALFORMED_VARIANT", "%w", err)
			}
			return dst, err
		})
	}, types.VariantType, t).WritesOut("to_variant_object"), nil
}

func schemas(c *scalar.Call, args []*vec.Vector) *vec.Vector {
	stored := vec.Values[string](args[0])
	var tree schema.Tree
	return scalar.EachText(c, types.StringType, func(dst []byte, row int) ([]byte, error) {
		tree.Reset()
		tree.AddVariant(c.Arena, schema.Root, variant.Of(stored[row]))
		return tree.Append(dst, schema.Root), nil
	})
}
