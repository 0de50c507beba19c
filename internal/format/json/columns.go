package json

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/data/kernel"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/infer"
	"github.com/weft/weft/types"
)

// A column is a copy of a node's values. It can be read as whatever type the whole file gives it,
// but that its arrays and objects can't become text.
type column struct {
	name  string
	count int
	kinds jsontext.Kinds // none if all are NULL

	texts    infer.Texts // unless they are all objects, or all arrays
	nulls    []bool      // of those
	fields   []*column
	elements *column
	offsets  []int32
}

var (
	allObjects = jsontext.KindsOf(jsontext.Object)
	allArrays  = jsontext.KindsOf(jsontext.Array)
	allStrings = jsontext.KindsOf(jsontext.String)
	allNumbers = jsontext.KindsOf(jsontext.Number)
)

// A view gives the cells of a batch's nodes. Those that are to be copied have their numbers read just once.
type view struct {
	text    []byte
	numbers map[*jsontext.Node]infer.Cells // nil if nothing is copied
}

func newView(b *format.Block, copies bool) view {
	if copies {
		return view{b.Padded(), map[*jsontext.Node]infer.Cells{}}
	}
	return view{text: b.Padded()}
}

func (v view) cells(n *jsontext.Node) infer.Cells {
	cells := infer.Cells{Text: v.text, Spans: n.Spans}
	if n.Kinds != allNumbers || v.numbers == nil {
		return cells
	}
	if _, known := v.numbers[n]; !known {
		v.numbers[n] = cells.WithNumbers()
	}
	return v.numbers[n]
}

func (v view) copyNode(n *jsontext.Node) *column {
	c := &column{name: strings.Clone(n.Name), count: len(n.Spans), kinds: n.Kinds}
	text, cells := v.text, v.cells(n)
	switch {
	case n.Kinds == 0:
	case n.Kinds == allObjects:
		c.nulls, c.fields = cells.Nulls(), v.copyFields(n)
	case n.Kinds == allArrays:
		c.nulls, c.elements, c.offsets = cells.Nulls(), v.copyNode(n.Elements), slices.Clone(n.Offsets)
	case n.Escaped:
		c.texts = cells.CopyWith(func(dst []byte, cell kernel.Span) []byte {
			if isString(text, cell) {
				return jsontext.AppendUnescaped(dst, vec.StringOf(text[cell.From:cell.To]))
			}
			return append(dst, text[cell.From:cell.To]...)
		})
	default:
		c.texts = cells.Copy()
	}
	return c
}

func (v view) copyFields(n *jsontext.Node) (fields []*column) {
	for _, field := range n.Fields {
		if field.Stored && field.Kinds != 0 {
			fields = append(fields, v.copyNode(field))
		}
	}
	return fields
}

// isString reports whether a cell is a string's content. A quote precedes no other value.
func isString(text []byte, cell kernel.Span) bool { return cell.From > 0 && text[cell.From-1] == '"' }

func (c *column) size() int64 {
	const overhead = 256
	size := overhead + c.texts.Size() + int64(len(c.nulls)+4*len(c.offsets))
	size += lo.SumBy(c.fields, (*column).size)
	if c.elements != nil {
		size += c.elements.size()
	}
	return size
}

// shredded are the columns of a batch of records.
type shredded struct {
	*syntax
	rows   int
	fields []*column
}

func (s *shredded) Size() int64 { return (&column{fields: s.fields}).size() }

func (s *shredded) Fits(columns []infer.Plan) bool { return fitFields(s.fields, columns) }

func (s *shredded) Batch(columns []infer.Plan, a *vec.Arena) (*vec.Batch, bool) {
	vectors, ok := s.vectors(a, s.fields, s.rows, columns)
	if !ok {
		return nil, false
	}
	return vec.NewBatch(a, s.rows, vectors...), true
}

func byName(fields []*column) map[string]*column {
	return lo.KeyBy(fields, func(c *column) string { return c.name })
}

func fitFields(fields []*column, plans []infer.Plan) bool {
	named := byName(fields)
	return lo.EveryBy(plans, func(p infer.Plan) bool { return named[p.Name].fits(p) })
}

// fits reports whether c, which may be nil, has the shape of a plan.
func (c *column) fits(p infer.Plan) bool {
	switch kind := p.Type.Kind(); {
	case c == nil || c.kinds == 0 || p.Unread:
		return true
	case c.kinds == allObjects:
		return kind == types.KindStruct && fitFields(c.fields, p.Parts())
	case c.kinds == allArrays:
		return kind == types.KindArray && c.elements.fits(p.Parts()[0])
	default:
		return !kind.IsNested() && kind != types.KindBinary && kind != types.KindVariant
	}
}

// vectors takes fields that fit their plans.
func (s *syntax) vectors(a *vec.Arena, fields []*column, count int, plans []infer.Plan) ([]*vec.Vector, bool) {
	vectors, named := a.Vectors(len(plans)), byName(fields)
	for i, p := range plans {
		v, ok := s.vector(a, named[p.Name], count, p)
		if !ok {
			return nil, false
		}
		vectors[i] = v
	}
	return vectors, true
}

func (s *syntax) vector(a *vec.Arena, c *column, count int, p infer.Plan) (*vec.Vector, bool) {
	switch {
	case c == nil || c.kinds == 0 || p.Unread:
		return vec.AllNull(a, p.Type, count), true
	case c.kinds == allObjects:
		fields, ok := s.vectors(a, c.fields, count, p.Parts())
		if !ok {
			return nil, false
		}
		return vec.NewStruct(a, p.Type, count, c.nulls, fields...), true
	case c.kinds == allArrays:
		elements, ok := s.vector(a, c.elements, c.elements.count, p.Parts()[0])
		if !ok {
			return nil, false
		}
		return vec.NewList(a, p.Type, c.offsets, c.nulls, elements), true
	}
	return s.parser(p.Type, p.Readings).ParseTexts(a, &c.texts)
}

func (s *syntax) parser(t types.Type, readings infer.Readings) *infer.Parser {
	return &infer.Parser{Type: t, Readings: cmp.Or(readings, infer.Point|infer.Dates), Rules: &s.rules}
}

// rename gives the fields of a node's copy the names that a given schema has for them. It reports
// false if the keys and the names don't pair off plainly, so that each record must settle it.
func rename(n *jsontext.Node, fields []*column, plans []infer.Plan, fold func(string) string) bool {
	folded := lo.KeyBy(plans, func(p infer.Plan) string { return fold(p.Name) })
	if len(folded) < len(plans) {
		return false
	}
	nodes := map[string]*jsontext.Node{}
	for _, field := range n.Fields {
		key := fold(field.Name)
		if _, wanted := folded[key]; wanted && nodes[key] != nil {
			return false
		}
		nodes[key] = field
	}
	for _, c := range fields {
		key := fold(c.name)
		p, wanted := folded[key]
		if !wanted {
			continue
		}
		c.name = p.Name
		node := nodes[key]
		for c.kinds == allArrays && p.Type.Kind() == types.KindArray {
			node, c, p = node.Elements, c.elements, p.Parts()[0]
		}
		if c.kinds == allObjects && p.Type.Kind() == types.KindStruct && !rename(node, c.fields, p.Parts(), fold) {
			return false
		}
	}
	return true
}
