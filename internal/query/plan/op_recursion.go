package plan

// A Recursion gives the rows of Anchor, and then those that Step makes of the rows before, level
// after level, until one has none.
type Recursion struct {
	Anchor, Step Operator
	// FromAnchor and FromStep have each input's value for each of Cols.
	FromAnchor, FromStep []Expr
	Cols                 []Column
	Loop                 LoopID
	Distinct             bool  // a level leaves out the rows that have been given
	MaxLevels, MaxRows   int64 // past which it fails, unless NoLimit
	Wanted               int64 // the rows that a limit above will take, or 0 if that is unknown
}

// A LoopID ties a [Recursion] to the nodes that read its levels.
type LoopID int32

// Columns implements [Operator].
func (n *Recursion) Columns() []Column { return n.Cols }

func (n *Recursion) input(i int) Operator   { return nth(i, n.Anchor, n.Step) }
func (n *Recursion) accept(v Visitor) error { return v.Recursion(n) }

func (n *Recursion) traits() Traits { return Traits{Purity: Fallible} }

func (n Recursion) rebuild(r rebuilder) Operator {
	n.Anchor, n.Step = r.input(n.Anchor), r.input(n.Step)
	n.FromAnchor, n.FromStep = r.exprs(n.FromAnchor), r.exprs(n.FromStep)
	return &n
}

func (n *Recursion) describe(p *printer) {
	p.write("Recursion ", n.Loop)
	p.writeIf(n.Distinct, " distinct")
	p.write(" ", commas(n.Cols), ": ", n.FromAnchor, " then ", n.FromStep)
}

// A LastLevel gives the rows that a [Recursion] above it has found last.
type LastLevel struct {
	Loop LoopID
	Cols []Column
}

// Columns implements [Operator].
func (n *LastLevel) Columns() []Column { return n.Cols }

func (n *LastLevel) input(int) Operator     { return nil }
func (n *LastLevel) accept(v Visitor) error { return v.LastLevel(n) }

func (n *LastLevel) traits() Traits { return Traits{Purity: Volatile} }

func (n LastLevel) rebuild(rebuilder) Operator { return &n }

func (n *LastLevel) describe(p *printer) {
	p.write("Last level of recursion ", n.Loop, ": ", commas(n.Cols))
}
