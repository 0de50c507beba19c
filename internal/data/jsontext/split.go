package jsontext

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// KindOf returns the kind of a value as [Scanner.Skip] returns it, and Null for "".
func KindOf(text string) Kind {
	if text == "" {
		return Null
	}
	return kinds[text[0]]
}

// Content returns what a string stands for, given what [Scanner.Skip] returned for it.
func Content(text string) string { return Unescape(text[1 : len(text)-1]) }

// Parts are JSON values taken apart by one level, so that each part can be converted a
// column at a time. A part is JSON text, or "" if it is absent.
type Parts struct {
	// Children has a column for each field of a struct, for an array's elements, or
	// for a map's keys, which are plain strings, and its values.
	Children [][]string
	Offsets  []int32 // of arrays and maps
	Nulls    []bool  // the rows that are null, absent or misfits, which have no parts; it may be nil
	Misfits  []bool  // the rows that are malformed or of another kind
}

// Split takes texts apart as values of the nested type t. Of a repeated key, a struct keeps the last value.
func Split(a *vec.Arena, t types.Type, texts []string) Parts {
	p := splitter{Parts: Parts{Nulls: vec.Scratch[bool](a, len(texts)), Misfits: vec.Scratch[bool](a, len(texts))}, kind: Object}
	p.Arena = a
	if t.Kind() == types.KindStruct {
		p.expectFields(a, t, len(texts))
	} else {
		p.expectLists(a, t, len(texts))
	}
	for row, text := range texts {
		a.Spend(1)
		p.Reset(cmp.Or(text, "null"))
		kind := p.Peek()
		switch {
		case kind != p.kind:
			p.Skip()
		case p.Offsets == nil:
			p.readFields(row)
		default:
			p.readList()
		}
		p.Misfits[row] = p.err != nil || kind != p.kind && kind != Null
		p.Nulls[row] = p.err != nil || kind != p.kind
		p.endRow(row)
	}
	if !vec.Any(p.Nulls) {
		p.Nulls = nil
	}
	return p.Parts
}

type splitter struct {
	Parts
	Scanner
	kind   Kind // of the values that fit
	names  []string
	fields map[string]int // by name, if they are too many to search
}

func (p *splitter) expectFields(a *vec.Arena, t types.Type, rows int) {
	const mostSearched = 8
	for _, f := range t.Fields() {
		p.names, p.Children = append(p.names, f.Name), append(p.Children, vec.Alloc[string](a, rows))
	}
	if len(p.names) > mostSearched {
		p.fields = make(map[string]int, len(p.names))
		for i, name := range slices.Backward(p.names) {
			p.fields[name] = i
		}
	}
}

func (p *splitter) expectLists(a *vec.Arena, t types.Type, rows int) {
	const usualLength = 8
	if t.Kind() == types.KindArray {
		p.kind = Array
	}
	p.Offsets = vec.Alloc[int32](a, rows+1)
	for range vec.ChildTypes(t) {
		p.Children = append(p.Children, vec.Scratch[string](a, usualLength*rows)[:0])
	}
}

func (p *splitter) readFields(row int) {
	likely := 0 // keys mostly come in the order of the fields
	for more := p.Enter(); more; more = p.NextMember() {
		field := p.fieldOf(p.Key(), likely)
		value := p.Skip()
		if field >= 0 {
			p.Children[field][row], likely = value, field+1
		}
	}
}

// fieldOf returns -1 for a key that is no field's.
func (p *splitter) fieldOf(key string, likely int) int {
	if likely < len(p.names) && p.names[likely] == key {
		return likely
	}
	if p.fields == nil {
		return slices.Index(p.names, key)
	}
	if field, ok := p.fields[key]; ok {
		return field
	}
	return -1
}

func (p *splitter) readList() {
	if p.kind == Array {
		for more := p.Enter(); more; more = p.NextElement() {
			p.Children[0] = appendPart(p.Children[0], p.Skip())
		}
		return
	}
	for more := p.Enter(); more; more = p.NextMember() {
		p.Children[0] = appendPart(p.Children[0], p.Key())
		p.Children[1] = appendPart(p.Children[1], p.Skip())
	}
}

// appendPart doubles the room, where append would copy a long list many times.
func appendPart(parts []string, part string) []string {
	if len(parts) == cap(parts) {
		parts = slices.Grow(parts, len(parts)+1)
	}
	return append(parts, part)
}

// endRow takes back the parts of a misfit.
func (p *splitter) endRow(row int) {
	for i := range p.Children {
		switch {
		case !p.Misfits[row]:
		case p.Offsets == nil:
			p.Children[i][row] = ""
		default:
			p.Children[i] = p.Children[i][:p.Offsets[row]]
		}
	}
	if p.Offsets != nil {
		p.Offsets[row+1] = int32(len(p.Children[0]))
	}
}

// Join makes values of type t from the parts, converting all but a map's keys.
func (p *Parts) Join(a *vec.Arena, t types.Type, convert func(t types.Type, texts []string) *vec.Vector) *vec.Vector {
	children := a.Vectors(len(p.Children))
	for i, child := range vec.ChildTypes(t) {
		if i == 0 && t.Kind() == types.KindMap {
			children[i] = vec.Of(a, child, p.Children[i], nil)
		} else {
			children[i] = convert(child, p.Children[i])
		}
	}
	if t.Kind() == types.KindStruct {
		return vec.NewStruct(a, t, len(p.Misfits), p.Nulls, children...)
	}
	return vec.NewList(a, t, p.Offsets, p.Nulls, children...)
}

// Splittable reports whether [Split] can make every level of t: all its maps have strings for keys.
func Splittable(t types.Type) bool {
	return (t.Kind() != types.KindMap || t.Key().Kind() == types.KindString) && lo.EveryBy(vec.ChildTypes(t), Splittable)
}
