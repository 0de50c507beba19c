package plan

import (
	"slices"

	"github.com/weft/weft/internal/fn/function"
)

// A Window gives its input's columns, then the measures, in any order of rows.
type Window struct {
	Input       Operator
	PartitionBy []Expr
	OrderBy     []SortKey
	Measures    []Measure
}

// Columns implements [Operator].
func (n *Window) Columns() []Column { return slices.Clip(n.appendColumns(nil)) }

func (n *Window) input(i int) Operator   { return nth(i, n.Input) }
func (n *Window) accept(v Visitor) error { return v.Window(n) }

func (n *Window) appendColumns(cols []Column) []Column {
	return withMeasures(appendColumns(cols, n.Input), n.Measures)
}

func (n *Window) exprs() []Expr {
	return appendMeasured(append(slices.Clone(n.PartitionBy), SortExprs(n.OrderBy)...), n.Measures)
}

func (n *Window) traits() Traits {
	return Traits{Needs: RowsOfKey, Keys: n.PartitionBy, Purity: Fallible, PassesColumns: true, HoldsRows: true}
}

func (n Window) rebuild(r rebuilder) Operator {
	n.Input, n.PartitionBy = r.input(n.Input), r.exprs(n.PartitionBy)
	n.OrderBy, n.Measures = r.sortKeys(n.OrderBy), r.measures(n.Measures)
	return &n
}

func (n *Window) describe(p *printer) {
	p.write("Window ", commas(n.Measures))
	p.partitioning(n.PartitionBy, n.OrderBy)
}

// IsWhole reports whether the frame is all of the partition.
func (f *Frame) IsWhole() bool {
	return f.Start.Kind == UnboundedPreceding && f.End.Kind == UnboundedFollowing
}

// SeesTies reports whether a window's measure depends on the order of rows whose keys are equal.
func (m Measure) SeesTies() bool {
	if m.Bound.Func.Class == function.Window {
		return !slices.Contains([]string{"rank", "dense_rank", "percent_rank", "cume_dist"}, m.Bound.Func.Name)
	}
	return m.Bound.UsesOrder || !m.Bound.Func.Builtin || !m.Frame.Range && !m.Frame.IsWhole()
}
