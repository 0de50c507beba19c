package plan

import "slices"

// An Extend gives its input's columns, then the items, each of which may read those before it.
// It stands for a long chain of projections and filters, which would each list all the columns so far.
type Extend struct {
	Input Operator
	Items []Item // none has a subquery, or is volatile
	Tests []Test // likewise; in order
}

// A Test drops the rows for which a condition is not true, once so many items have been computed.
type Test struct {
	After int
	Cond  Expr
}

// Columns implements [Operator].
func (n *Extend) Columns() []Column { return slices.Clip(n.appendColumns(nil)) }

func (n *Extend) input(i int) Operator   { return nth(i, n.Input) }
func (n *Extend) accept(v Visitor) error { return v.Extend(n) }

func (n *Extend) exprs() []Expr { return append(ItemExprs(n.Items), n.Conds()...) }

// Conds returns the condition of each test.
func (n *Extend) Conds() []Expr { return each(n.Tests, func(t Test) Expr { return t.Cond }) }

func (n *Extend) appendColumns(cols []Column) []Column {
	return append(appendColumns(cols, n.Input), itemColumns(n.Items)...)
}

func (n *Extend) traits() Traits {
	return Traits{Needs: OneRow, Purity: Harmless, PassesColumns: true, KeepsOrder: true}
}

func (n Extend) rebuild(r rebuilder) Operator {
	n.Input, n.Items = r.input(n.Input), r.items(n.Items)
	n.Tests = eachPart(r, n.Tests, func(t Test) Test { return Test{t.After, r.expr(t.Cond)} })
	return &n
}

func (n *Extend) describe(p *printer) {
	p.write("Extend ", commas(n.Items))
	p.writeIf(len(n.Tests) > 0, " WHERE ", commas(n.Conds()))
}
