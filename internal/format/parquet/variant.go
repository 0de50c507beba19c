package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/variant"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A variant is a group of its parts. Its node keeps them as children, though its type has none.
func (n *node) isVariant() bool { return n.typ.Kind() == types.KindVariant && len(n.children) > 0 }

func isVariant(e *spec.SchemaElement) bool {
	_, ok := e.LogicalType.Value.(*spec.VariantType)
	return ok
}

// readAsVariant leaves alone a group that is not shaped as one.
func (n *node) readAsVariant() {
	if variant.IsParts(n.typ) {
		n.typ = types.VariantType
	}
}

// groupType returns the struct that n's children make, even if they are the parts of a variant.
func (n *node) groupType() types.Type {
	return types.StructType(lo.Map(n.children, func(child *node, _ int) types.Field { return types.Field{Name: child.name, Type: child.typ} })...)
}

func assembleVariants(a *vec.Arena, n *node, readers []*chunkReader) (*vec.Vector, error) {
	group := *n
	group.typ = n.groupType()
	if !variant.IsParts(group.typ) { // other programs' metadata may have retyped them
		return nil, errSchema
	}
	parts, err := assemble(a, &group, readers)
	if err != nil {
		return nil, err
	}
	return variant.Join(a, n.typ, parts)
}

// fromJSON reads the text that the first release wrote for a variant.
func fromJSON(a *vec.Arena, t types.Type, p *physical) (*vec.Vector, error) {
	texts, err := toStrings(a, types.StringType, p)
	if err != nil {
		return nil, err
	}
	return variant.FromJSON(a, t, texts, variant.Stored)
}

// appendVariant lists the group of a variant that is not shredded.
func appendVariant(elements []spec.SchemaElement, group spec.SchemaElement) []spec.SchemaElement {
	part := func(name string) spec.SchemaElement {
		return spec.SchemaElement{Name: name, Type: thrift.New(spec.ByteArray), RepetitionType: thrift.New(spec.Required)}
	}
	group.NumChildren.Set(2)
	group.LogicalType.Value = &spec.VariantType{SpecificationVersion: 1}
	return append(elements, group, part(variant.MetadataField), part(variant.ValueField))
}

// shredVariants passes the parts to their leaves, whose levels are the group's.
func shredVariants(a *vec.Arena, v *vec.Vector, l levels, writers []*chunkWriter) error {
	metadatas, values := variant.Split(a, v)
	if err := writers[0].add(vec.Of(a, types.BinaryType, metadatas, v.Nulls), l); err != nil {
		return err
	}
	return writers[1].add(vec.Of(a, types.BinaryType, values, v.Nulls), l)
}
