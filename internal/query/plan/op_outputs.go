package plan

import (
	"errors"

	"github.com/samber/lo"
)

// Several is the syntax of a query that has a result for each of several sinks.
type Several struct{ Inputs []Node }

func (n *Several) describe(p *printer) {
	p.write("Outputs")
	p.below(n.Inputs...)
}

// Outputs is the top of such a query, so that the rules see one plan. It never runs: see [Roots].
type Outputs struct {
	Inputs []Operator
	Items  [][]Item // of each result
}

// Roots returns the plan of each of a query's results.
func Roots(query Operator) []Operator {
	outputs, ok := query.(*Outputs)
	if !ok {
		return []Operator{query}
	}
	return lo.Map(outputs.Inputs, func(input Operator, i int) Operator {
		return &Project{Input: input, Items: outputs.Items[i]}
	})
}

// Columns implements [Operator].
func (n *Outputs) Columns() []Column { return nil }

func (n *Outputs) input(i int) Operator { return nth(i, n.Inputs...) }
func (n *Outputs) accept(Visitor) error { return errors.New("the outputs of a query run as its roots") }
func (n *Outputs) traits() Traits       { return Traits{} }

func (n Outputs) rebuild(r rebuilder) Operator {
	n.Inputs, n.Items = each(n.Inputs, r.input), eachPart(r, n.Items, r.items)
	return &n
}

func (n *Outputs) describe(p *printer) { p.write("Outputs ", commas(n.Items)) }
