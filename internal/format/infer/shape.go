package infer

import (
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// MaxFields is how many keys a nested object may have, over all rows, and be a struct.
// With more it is a map.
const MaxFields = 1000

// A Shape is the evidence about values that may be nested. A table's shape has a field
// for each column.
type Shape struct {
	Name string
	Column
	// Row is free for a reader to note where it last met the field.
	Row int

	elements *Shape   // if there were arrays
	isObject bool     // there were objects
	fields   []*Shape // in the order that they came
	byName   map[string]int
	values   *Shape // of all the keys, once those are too many
	isTable  bool
}

// NewTable returns the shape of a table without columns.
func NewTable() *Shape { return &Shape{isTable: true} }

// Elements notes that there was an array, and returns the shape of its elements.
func (s *Shape) Elements() *Shape {
	if s.elements == nil {
		s.elements = &Shape{}
	}
	return s.elements
}

// ObserveObject notes that there was an object.
func (s *Shape) ObserveObject() { s.isObject = true }

// Fields returns the fields so far.
func (s *Shape) Fields() []*Shape { return s.fields }

// IsMap reports whether all keys share one shape.
func (s *Shape) IsMap() bool { return s.values != nil }

// Field returns the shape of a key's values, and its index. The likely index is tried first.
func (s *Shape) Field(name string, likely int) (*Shape, int) {
	if likely < len(s.fields) && s.fields[likely].Name == name {
		return s.fields[likely], likely
	}
	if i, found := s.byName[name]; found {
		return s.fields[i], i
	}
	if len(s.fields) == MaxFields && !s.isTable {
		s.becomeMap()
	}
	if s.IsMap() {
		return s.values, 0
	}
	if s.byName == nil {
		s.byName = map[string]int{}
	}
	field := &Shape{Name: strings.Clone(name)}
	s.byName[field.Name], s.fields = len(s.fields), append(s.fields, field)
	return field, len(s.fields) - 1
}

func (s *Shape) becomeMap() {
	s.values = &Shape{}
	for _, field := range s.fields {
		s.values.Merge(field)
	}
	s.fields, s.byName = nil, nil
}

// Merge takes in the evidence of later values.
func (s *Shape) Merge(later *Shape) {
	s.Column.Merge(&later.Column)
	s.isObject = s.isObject || later.isObject
	if later.elements != nil {
		s.Elements().Merge(later.elements)
	}
	if later.IsMap() {
		if !s.IsMap() {
			s.becomeMap()
		}
		s.values.Merge(later.values)
	}
	for i, field := range later.fields {
		into, _ := s.Field(field.Name, i)
		into.Merge(field)
	}
}

// A Plan says how to read a value that may be nested.
type Plan struct {
	Name     string
	Type     types.Type
	Readings Readings // if 0, all that the file allows
	Children []Plan   // one for each child of the type, or none
	Unread   bool     // it is given as NULL, whatever it holds
}

// Parts returns a plan for each child of the type.
func (p Plan) Parts() []Plan {
	if p.Children != nil {
		return p.Children
	}
	var parts []Plan
	for _, t := range vec.ChildTypes(p.Type) {
		parts = append(parts, Plan{Type: t})
	}
	for i, f := range p.Type.Fields() {
		parts[i].Name = f.Name
	}
	return parts
}

// DependsOnOthers reports whether a column's type rests on the columns beside it, which may show
// what marks the file's decimals.
func (s *Shape) DependsOnOthers() bool {
	return s.ruledOut&Numbers == 0 && s.saw(sawGroupPoint|sawGroupComma)
}

// Plans returns a plan for each field. It tells doubt what a user should know.
func (s *Shape) Plans(doubt func(path, message string)) []Plan {
	var marks Readings
	for _, field := range s.fields {
		marks |= field.decimalMark()
	}
	plans := make([]Plan, len(s.fields))
	for i, field := range s.fields {
		plans[i] = field.plan(marks, func(path, message string) {
			doubt(strings.TrimSuffix(field.Name+"."+path, "."), message)
		})
	}
	return plans
}

func (s *Shape) plan(marks Readings, doubt func(path, message string)) Plan {
	p := Plan{Name: s.Name, Type: types.StringType}
	switch isArray := s.elements != nil; {
	case !isArray && !s.isObject:
		v := s.verdict(marks)
		p.Type, p.Readings = v.Type, v.Readings
		if v.Doubt != "" {
			doubt("", v.Doubt)
		}
	case !s.IsEmpty() || isArray && s.isObject:
		doubt("", "is read as JSON text: it mixes arrays, objects or plain values")
	case isArray:
		p.Children = []Plan{s.elements.plan(marks, doubt)}
		p.Type = types.ArrayType(p.Children[0].Type)
	case s.IsMap():
		p.Children = []Plan{{Type: types.StringType}, s.values.plan(marks, doubt)}
		p.Type = types.MapType(types.StringType, p.Children[1].Type)
	case len(s.fields) > 0:
		p.Children = s.Plans(doubt)
		p.Type = types.StructType(Schema(p.Children)...)
	}
	return p
}

// Schema returns the names and types of plans.
func Schema(plans []Plan) types.Schema {
	return lo.Map(plans, func(p Plan, _ int) types.Field { return types.Field{Name: p.Name, Type: p.Type, Nullable: true} })
}
