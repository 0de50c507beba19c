package plan

import "math"

// NoLimit is the limit of an operator that has none.
const NoLimit = -1

// A Limit skips Offset rows and keeps the next Rows, unless that is NoLimit.
type Limit struct {
	Input        Operator
	Rows, Offset int64
}

// AddRows adds an offset to a limit, without overflow.
func AddRows(rows, offset int64) int64 {
	if rows == NoLimit {
		return rows
	}
	return min(rows, math.MaxInt64-offset) + offset
}

// Columns implements [Operator].
func (n *Limit) Columns() []Column { return n.Input.Columns() }

func (n *Limit) input(i int) Operator   { return nth(i, n.Input) }
func (n *Limit) accept(v Visitor) error { return v.Limit(n) }

func (n *Limit) traits() Traits {
	return Traits{Purity: Harmless, PassesColumns: true, KeepsOrder: true}
}

func (n Limit) rebuild(r rebuilder) Operator {
	n.Input = r.input(n.Input)
	return &n
}

func (n *Limit) describe(p *printer) {
	p.write("Limit")
	p.writeIf(n.Rows != NoLimit, " ", n.Rows)
	p.writeIf(n.Offset > 0, " OFFSET ", n.Offset)
}
