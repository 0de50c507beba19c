package cast

import (
	"math"
	"math/bits"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/data/variant"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/types"
)

// toVariant takes scalars and arrays of them, as Spark does.
func toVariant(from types.Type) (scalar.Op, bool) {
	op := scalar.New(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		return scalar.EachText(c, types.VariantType, func(dst []byte, row int) ([]byte, error) { return variant.Encode(c.Arena, dst, args[0], row) })
	}, types.VariantType, from)
	leaf := from
	for leaf.Kind() == types.KindArray {
		leaf = leaf.Elem()
	}
	op.Fallible = leaf.Kind() == types.KindVariant // the arrays may take it past the limit on depth
	return op, variant.Holds(from)
}

func fromVariant(to types.Type) (scalar.Op, bool) {
	return scalar.NewFallible(func(c *scalar.Call, args []*vec.Vector) *vec.Vector {
		values := variant.NewValues(c.Arena, c.Len)
		for row, stored := range scalar.Load[string](c.Arena, args[0]) {
			if !c.IsNull(row) {
				values.Set(row, variant.Of(stored))
			}
		}
		return Variants(c, to, values)
	}, to, types.VariantType).OrNull(), jsontext.Splittable(to) && to != types.VoidType
}

// Variants casts values, of which the missing ones become NULL. In a try_ cast only the part that doesn't fit is NULL.
func Variants(c *scalar.Call, to types.Type, values variant.Values) *vec.Vector {
	switch kind := to.Kind(); {
	case kind == types.KindVariant:
		return wholeVariants(c.Arena, to, values)
	case kind == types.KindStruct:
		return variantStructs(c, to, values)
	case kind.IsNested():
		return variantLists(c, to, values)
	}
	return variantScalars(c, to, values)
}

func wholeVariants(a *vec.Arena, to types.Type, values variant.Values) *vec.Vector {
	out, stored := vec.New[string](a, to, values.Len())
	for row := range stored {
		if v := values.At(row); v.IsMissing() {
			out.SetNull(a, row)
		} else {
			stored[row] = a.Seal(v.AppendTo(a.Text(scalar.TextRoom)))
		}
	}
	return out
}

// otherKinds marks the values that are not of a kind, and refuses those of them that aren't null.
func otherKinds(c *scalar.Call, to types.Type, values variant.Values, want variant.Kind) []bool {
	others := vec.Scratch[bool](c.Arena, values.Len())
	for row := range others {
		others[row] = values.At(row).Kind() != want
	}
	refuseLost(c, to, values, others)
	return others
}

func variantStructs(c *scalar.Call, to types.Type, values variant.Values) *vec.Vector {
	nulls := otherKinds(c, to, values, variant.Object)
	fields, members := c.Arena.Vectors(to.NumFields()), variant.NewValues(c.Arena, values.Len())
	var path variant.Path
	for i := range fields {
		f := to.Field(i)
		path.Reset(jsontext.Step{Key: f.Name, Index: jsontext.ByKey})
		for row := range values.Len() {
			members.Set(row, path.Follow(values.At(row)))
		}
		fields[i] = Variants(c, f.Type, members)
	}
	return vec.NewStruct(c.Arena, to, values.Len(), nulls, fields...)
}

// variantLists makes arrays of arrays, and maps of objects.
func variantLists(c *scalar.Call, to types.Type, values variant.Values) *vec.Vector {
	a, want := c.Arena, variant.Array
	if to.Kind() == types.KindMap {
		want = variant.Object
	}
	nulls, offsets := otherKinds(c, to, values, want), vec.Alloc[int32](a, values.Len()+1)
	for row, null := range nulls {
		offsets[row+1] = offsets[row]
		if !null {
			offsets[row+1] += int32(values.At(row).Len())
		}
	}
	elements := variant.NewValues(a, int(offsets[values.Len()]))
	var keys []string
	if want == variant.Object {
		keys = vec.Scratch[string](a, elements.Len())
	}
	for row := range nulls {
		list, first := values.At(row), int(offsets[row])
		for i := range int(offsets[row+1]) - first {
			if want == variant.Array {
				elements.Set(first+i, list.Index(i))
				continue
			}
			key, value := list.Member(i)
			keys[first+i] = key
			elements.Set(first+i, value)
		}
	}
	if want == variant.Array {
		return vec.NewList(a, to, offsets, nulls, Variants(c, to.Elem(), elements))
	}
	return vec.NewList(a, to, offsets, nulls, vec.Of(a, to.Key(), keys, nil), Variants(c, to.Elem(), elements))
}

// variantScalars sorts the values by their own types, and gives those of each to that type's cast.
func variantScalars(c *scalar.Call, to types.Type, values variant.Values) *vec.Vector {
	a, target := c.Arena, to.Kind()
	sorts, found := vec.Scratch[uint8](a, values.Len()), uint64(0)
	for row := range sorts {
		sorts[row] = sortOf(values.At(row), target)
		found |= 1 << sorts[row]
	}
	var pieces []vec.Piece
	for found &^= 1 << variant.Null; found != 0; found &= found - 1 {
		rows, wanted := vec.Scratch[int32](a, len(sorts))[:0], uint8(bits.TrailingZeros64(found))
		for row, sort := range sorts {
			if sort == wanted {
				rows = append(rows, int32(row))
			}
		}
		source := values.Scalars(a, rows)
		if op, ok := Between(source.Type, to); ok {
			pieces = append(pieces, vec.Piece{Values: c.Try(op, source), Rows: rows})
		}
	}
	out := vec.Scatter(a, to, len(sorts), pieces...)
	refuseLost(c, to, values, out.Nulls)
	return out
}

// sortOf returns a value's kind, a number past those for each scale of decimal, or Null for what can't be cast.
func sortOf(v variant.Value, target types.Kind) uint8 {
	kind := v.Kind()
	switch {
	case kind >= variant.Array && target != types.KindString,
		target == types.KindTimestamp && (kind == variant.Integer || kind == variant.Decimal) && !fitsSeconds(v):
		return uint8(variant.Null)
	case kind == variant.Decimal:
		_, scale := v.Decimal()
		return uint8(int(variant.Object) + 1 + scale)
	}
	return uint8(kind)
}

// fitsSeconds reports whether a number is in a timestamp's range, which its own cast doesn't check.
func fitsSeconds(v variant.Value) bool {
	unscaled, scale := v.Decimal()
	return decimal.Compare(unscaled.Abs(), scale, decimal.FromInt64(math.MaxInt64/calendar.MicrosPerSecond), 0) <= 0
}

// refuseLost fails if a value that isn't null is marked as NULL.
func refuseLost(c *scalar.Call, to types.Type, values variant.Values, nulls []bool) {
	if c.IsLenient() {
		return
	}
	for row, null := range nulls {
		if v := values.At(row); null && v.Kind() != variant.Null {
			text := fault.Shorten(string(v.AppendJSON(nil)), 60)
			c.FailBatch(fault.New("INVALID_VARIANT_CAST", "the variant %s can't be cast to %v (use try_variant_get to get NULL instead)", text, to))
			return
		}
	}
}
