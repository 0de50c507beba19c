package analyze

import (
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/typedesc"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/types"
)

// A short query can double at each step: by reading a view twice, by two stars, or by a struct
// of two copies. So the limits on its text don't bound what it stands for, and these do.
const (
	maxColumns   = typedesc.MaxFields
	maxSize      = 16_000_000 // in columns, summed over the steps
	maxTypeDepth = 1000
	// What a step and a call cost to plan, against a column.
	stepSize, callSize = 40, 4
)

// A size measures a query with its views and frames written out.
type size struct {
	total  int
	shapes map[types.Type]shape
}

// grow counts what has been analysed. All the work of analysis passes here, so it also polls.
func (a *analyzer) grow(by int) {
	a.Poll()
	a.total += by
	a.foresee(0)
	a.checkOutline()
}

// foresee refuses a query that is sure to grow by too much.
func (s *size) foresee(more int) {
	if s.total+more > maxSize {
		s.total += more
		bind.Fail(fault.Pos{}, "LIMIT_EXCEEDED", "written out, a query may have %d steps, or %d columns in all its steps, at most; "+
			"collect or write a table that it reads many times", maxSize/stepSize, maxSize)
	}
}

func checkWidth(columns int, pos fault.Pos) {
	if columns > maxColumns {
		bind.Fail(pos, "LIMIT_EXCEEDED", "a table may have %d columns at most", maxColumns)
	}
}

func (s *size) checkType(t types.Type, pos fault.Pos) {
	switch shape := s.shapeOf(t); {
	case shape.fields > maxColumns:
		bind.Fail(pos, "LIMIT_EXCEEDED", "a type may have %d fields at most, with those of the types within it", maxColumns)
	case shape.depth > maxTypeDepth:
		bind.Fail(pos, "LIMIT_EXCEEDED", "a value may nest %d deep at most", maxTypeDepth)
	}
}

type shape struct{ fields, depth int }

func (s *size) shapeOf(t types.Type) shape {
	if !t.Kind().IsNested() {
		return shape{}
	}
	whole, known := s.shapes[t]
	if known {
		return whole
	}
	for _, child := range vec.ChildTypes(t) {
		part := s.shapeOf(child)
		whole = shape{min(whole.fields+1+part.fields, maxColumns+1), max(whole.depth, 1+part.depth)}
	}
	if s.shapes == nil {
		s.shapes = map[types.Type]shape{}
	}
	s.shapes[t] = whole
	return whole
}
