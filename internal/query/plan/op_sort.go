package plan

// A Sort orders rows, keeping the order of those that tie.
type Sort struct {
	Input Operator
	Keys  []SortKey
	Limit int64 // only so many of the first rows are given, unless NoLimit
}

// Columns implements [Operator].
func (n *Sort) Columns() []Column { return n.Input.Columns() }

func (n *Sort) input(i int) Operator                 { return nth(i, n.Input) }
func (n *Sort) exprs() []Expr                        { return SortExprs(n.Keys) }
func (n *Sort) appendColumns(cols []Column) []Column { return appendColumns(cols, n.Input) }
func (n *Sort) accept(v Visitor) error               { return v.Sort(n) }

func (n *Sort) traits() Traits {
	return Traits{Purity: Harmless, PassesColumns: true, HoldsRows: true}
}

func (n Sort) rebuild(r rebuilder) Operator {
	n.Input, n.Keys = r.input(n.Input), r.sortKeys(n.Keys)
	return &n
}

func (n *Sort) describe(p *printer) {
	p.write("Sort ", commas(n.Keys))
	p.writeIf(n.Limit != NoLimit, " LIMIT ", n.Limit)
}
