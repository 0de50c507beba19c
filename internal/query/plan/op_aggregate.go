package plan

import (
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/fn/function"
)

// An Aggregate gives a row for each distinct key, or exactly one if it has no
// keys: the keys, then the measures.
type Aggregate struct {
	Input    Operator
	Keys     []Item
	Measures []Measure
}

// Columns implements [Operator].
func (n *Aggregate) Columns() []Column {
	cols := make([]Column, len(n.Keys), len(n.Keys)+len(n.Measures))
	for i, key := range n.Keys {
		cols[i] = key.Column
	}
	return withMeasures(cols, n.Measures)
}

func (n *Aggregate) exprs() []Expr {
	exprs := make([]Expr, 0, len(n.Keys)+len(n.Measures))
	for _, key := range n.Keys {
		exprs = append(exprs, key.Expr)
	}
	return appendMeasured(exprs, n.Measures)
}

func (n *Aggregate) input(i int) Operator   { return nth(i, n.Input) }
func (n *Aggregate) accept(v Visitor) error { return v.Aggregate(n) }

func (n *Aggregate) traits() Traits {
	return Traits{Needs: RowsOfKey, Keys: ItemExprs(n.Keys), Purity: Fallible}
}

func (n Aggregate) rebuild(r rebuilder) Operator {
	n.Input, n.Keys, n.Measures = r.input(n.Input), r.items(n.Keys), r.measures(n.Measures)
	return &n
}

func (n *Aggregate) describe(p *printer) {
	p.write("Aggregate")
	p.writeIf(len(n.Measures) > 0, " ", commas(n.Measures))
	p.writeIf(len(n.Keys) > 0, " GROUP BY ", commas(n.Keys))
}

// A Measure is an aggregate or window function and the column of its result.
type Measure struct {
	Column
	Application
	Distinct bool
	Filter   Expr   // a guard of the arguments; may be nil
	Frame    *Frame // always set in a Window
	// SkippedKeys counts the last sort keys of a Window that serve only its other measures.
	SkippedKeys int
	Phase       Phase
}

// A Phase is the part of an aggregate function's work that a measure does. Only a function
// that has a [function.Bound.State] is divided. A measure that merges has one argument, the states.
type Phase string

// The phases.
const (
	Whole   Phase = ""
	Partial Phase = "partial" // from rows to states
	Merging Phase = "merging" // from states to states
	Final   Phase = "final"   // from states to results
)

// TakesStates reports whether a measure's argument is states.
func (p Phase) TakesStates() bool { return p == Merging || p == Final }

// GivesStates reports whether its result is.
func (p Phase) GivesStates() bool { return p == Partial || p == Merging }

// Split divides a measure into one that gives states, and one that finishes its work from those.
func (m Measure) Split(ids *IDs) (first, second Measure) {
	first = m
	first.Column, first.Phase = ids.New("state", m.Bound.State, true), Partial
	if m.Phase.TakesStates() {
		first.Phase = Merging
	}
	return first, m.From(first.Column)
}

// From returns a measure that computes m's column from states of its function.
func (m Measure) From(states Column) Measure {
	merged := Measure{Column: m.Column, Application: Application{Bound: m.Bound, Args: []Expr{Ref(states)}, Pos: m.Pos}, Phase: Final}
	if m.Phase.GivesStates() {
		merged.Phase = Merging
	}
	return merged
}

// appendMeasured lists the measures' expressions in the order of [rebuilder.measures].
func appendMeasured(exprs []Expr, measures []Measure) []Expr {
	add := func(e Expr) {
		if e != nil {
			exprs = append(exprs, e)
		}
	}
	for _, m := range measures {
		add(m.Filter)
		exprs = append(exprs, m.Args...)
		if m.Frame != nil {
			add(m.Frame.Start.Offset)
			add(m.Frame.End.Offset)
		}
	}
	return exprs
}

func withMeasures(cols []Column, measures []Measure) []Column {
	for _, m := range measures {
		cols = append(cols, m.Column)
	}
	return cols
}

// An Application is a call of an aggregate, window or table function, with arguments
// of exactly its parameters' types.
type Application struct {
	Bound *function.Bound
	Args  []Expr
	Pos   fault.Pos
}

func (a Application) purity() Purity {
	if a.Bound.Func.Volatile {
		return Volatile
	}
	return Fallible
}
