package analyze

import (
	"errors"
	"slices"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// To reach the limit on a query's size by analysing it would take seconds. Here the usual ways
// of getting there are foreseen.

// A sketch stands in for a part of the query that keeps coming back, as the views or functions of
// a doubling chain do. A round that has used one only tells the query's size.
type sketch struct {
	size   int
	fields []field    // of a table
	typ    types.Type // of an expression
}

type sketches struct {
	isAllowed, isUsed bool
	// Each piece of syntax is nil once it has been analysed, and is sketched the second time.
	bySyntax map[any]*sketch
	fields   int
}

var errSketch = errors.New("the plan is only a sketch")

// isSketching leaves out all but very large queries.
func (a *analyzer) isSketching() bool { return a.total > maxSize/256 && a.sketches.isAllowed }

// noteSketch follows the analysis of some syntax.
func (a *analyzer) noteSketch(syntax any, made sketch) {
	const leastSize, mostFields = 1000, 1 << 20
	s := &a.sketches
	if !a.isSketching() || made.size < leastSize || s.fields > mostFields {
		return
	}
	if s.bySyntax == nil {
		s.bySyntax = map[any]*sketch{}
	}
	if _, isRepeated := s.bySyntax[syntax]; !isRepeated {
		s.bySyntax[syntax] = nil
		return
	}
	s.bySyntax[syntax] = new(made)
	s.fields += len(made.fields)
}

// useSketch returns that of some syntax, and counts its size, unless there is none.
func (a *analyzer) useSketch(syntax any) *sketch {
	if !a.isSketching() || a.sketches.bySyntax[syntax] == nil {
		return nil
	}
	found := a.sketches.bySyntax[syntax]
	a.sketches.isUsed = true
	a.grow(found.size)
	return found
}

// table returns one with no rows. It is not repeatable, so nothing is written out that the real one would share.
func (s *sketch) table(ids *plan.IDs) *table {
	values, fields := new(plan.Values), slices.Clone(s.fields)
	for i, f := range fields {
		fields[i].Column, fields[i].copyOf = ids.New(f.Name, f.Type, f.Nullable), 0
		values.Cols = append(values.Cols, fields[i].Column)
	}
	return &table{op: &plan.Limit{Input: values}, fields: fields}
}

// invokeOrSketch is [analyzer.invoke], unless the call has a sketch.
func (a *analyzer) invokeOrSketch(call *plan.Invoke, s scope) plan.Expr {
	if found := a.useSketch(call); found != nil {
		return plan.Null(found.typ)
	}
	before := a.total
	e := a.invoke(call, s)
	a.noteSketch(call, sketch{size: a.total - before, typ: plan.TypeOf(e)})
	return e
}

// withTablesAnalysed returns a long chain of joins with its right sides analysed, which tells its size.
func (a *analyzer) withTablesAnalysed(n *plan.JoinClause, in namespace) *plan.JoinClause {
	const long = 64
	if a.common != nil {
		return n // which of its links are shared goes by their addresses
	}
	chain := make([]*plan.JoinClause, 0, long)
	for link := n; link != nil && !link.Lateral; link, _ = link.Left.(*plan.JoinClause) {
		if _, isDone := link.Right.(*analysed); isDone {
			break
		}
		chain = append(chain, link)
	}
	if len(chain) < long {
		return n
	}
	left, width, size := chain[len(chain)-1].Left, 0, 0
	for _, link := range slices.Backward(chain) {
		right := a.node(link.Right, in)
		if !link.Kind.IsExistence() {
			width += len(right.fields)
		}
		size += stepSize + width
		a.foresee(size)
		n = new(*link)
		n.Left, n.Right = left, &analysed{right.op, right}
		left = n
	}
	return n
}

// collect runs a part of the query, unless that may have a sketch in it.
func (a *analyzer) collect(op plan.Operator) ([]vec.Chunk, error) {
	if a.sketches.isUsed {
		return nil, errSketch
	}
	return a.env.Collect(op)
}
