package json

import (
	"github.com/weft/weft/internal/data/jsontext"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/format/infer"
)

// An observer adds JSON values to shapes.
type observer struct {
	cursor
	objects  int // so far, which numbers them
	repeated *jsontext.Mismatch
}

func (s *syntax) Observe(b *format.Block, found *format.Observation) error {
	o := &observer{cursor: cursor{syntax: s, block: b}}
	o.shred(found.Projection.Has, func(shredder *jsontext.Shredder, rows int) bool {
		v := newView(b, found.Keeps)
		s.observeFields(shredder.Root, v, found.Table)
		found.Rows += int64(rows)
		if found.Keeps {
			found.Parsed = append(found.Parsed, &shredded{s, rows, v.copyFields(shredder.Root)})
		}
		return true
	})
	if o.done {
		return nil
	}
	rows, err := o.observeEach(found.Table)
	found.Rows, found.Parsed = found.Rows+rows, nil
	return err
}

func (s *syntax) observeFields(n *jsontext.Node, v view, shape *infer.Shape) {
	for i, field := range n.Fields {
		into, _ := shape.Field(field.Name, i)
		if field.Stored {
			s.observeNode(field, v, into)
		}
	}
}

// What strings and other values may be read as.
const ofStrings, ofLiterals = infer.ISO | infer.Patterned, infer.Point | infer.Boolean

func (s *syntax) observeNode(n *jsontext.Node, v view, shape *infer.Shape) {
	if n.Kinds&allObjects != 0 {
		shape.ObserveObject()
		s.observeFields(n, v, shape)
	}
	if n.Kinds&allArrays != 0 {
		s.observeNode(n.Elements, v, shape.Elements())
	}
	cells := v.cells(n)
	observeOne := func(row int) {
		switch value := cells.At(row); {
		case isString(v.text, n.Spans[row]):
			if !shape.IsText() {
				s.observeString(jsontext.Unescape(value), shape)
			}
		case value != "" && value[0] != '{' && value[0] != '[':
			s.observeLiteral(value, shape)
		}
	}
	switch {
	case n.Kinds&^(allObjects|allArrays) == 0:
	case n.Kinds == allStrings:
		shape.ObserveCells(cells, ofStrings, &s.rules, observeOne)
	case n.Kinds == allNumbers:
		shape.ObserveCells(cells, ofLiterals, &s.rules, observeOne)
	default:
		for row := range n.Spans {
			observeOne(row)
		}
	}
}

func (s *syntax) observeString(text string, shape *infer.Shape) {
	switch {
	case text == "NaN" || text == "Infinity" || text == "-Infinity":
		shape.ObserveNonFinite()
	case !s.rules.IsMissing(text):
		shape.Observe(text, ofStrings, &s.rules)
	}
}

func (s *syntax) observeLiteral(text string, shape *infer.Shape) {
	if !s.rules.IsMissing(text) {
		shape.Observe(text, ofLiterals, &s.rules)
	}
}

// observeEach reads the records that are left, one at a time, and all their keys.
func (o *observer) observeEach(table *infer.Shape) (rows int64, err error) {
	for o.next() && len(table.Fields()) <= format.MaxColumns {
		o.repeated = nil
		if stray := o.skipStray(); stray != nil {
			o.finish(stray)
			continue
		}
		if o.options.SkipBadRows { // a row that will be skipped must leave no evidence
			o.scanner.Skip()
			if !o.finish(nil) {
				continue
			}
			o.rewind()
		}
		if o.bare {
			column, _ := table.Field(format.BareColumn, 0)
			o.observe(column)
		} else {
			o.observe(table)
		}
		if o.finish(o.repeated) {
			rows++
		}
	}
	return rows, o.err
}

func (o *observer) observe(shape *infer.Shape) {
	switch s := &o.scanner; s.Peek() {
	case jsontext.Object:
		shape.ObserveObject()
		o.objects++
		for object, next, more := o.objects, 0, s.Enter(); more; more = s.NextMember() {
			key := s.Key()
			if len(shape.Fields()) > format.MaxColumns { // the file will be refused
				s.Skip()
				continue
			}
			field, i := shape.Field(key, next)
			if field.Row == object && !shape.IsMap() && o.repeated == nil {
				o.repeated = jsontext.Repeated(key)
			}
			field.Row, next = object, i+1
			o.observe(field)
		}
	case jsontext.Array:
		elements := shape.Elements()
		for more := s.Enter(); more; more = s.NextElement() {
			o.observe(elements)
		}
	case jsontext.Null, jsontext.Invalid:
		s.Skip()
	case jsontext.String:
		if shape.IsText() {
			s.Skip()
		} else {
			o.observeString(s.Text(), shape)
		}
	default:
		o.observeLiteral(s.Skip(), shape)
	}
}
