package plan

import "slices"

// Columns implements [Operator].
func (n *Scan) Columns() []Column { return n.Cols }

// Columns implements [Operator].
func (n *Values) Columns() []Column { return n.Cols }

// Columns implements [Operator].
func (n *Expand) Columns() []Column { return n.Cols }

// Columns implements [Operator].
func (n *Union) Columns() []Column { return n.Cols }

// Columns implements [Operator].
func (n *Shared) Columns() []Column { return n.Cols }

// Columns implements [Operator].
func (n *Filter) Columns() []Column { return n.Input.Columns() }

// Columns implements [Operator].
func (n *Sort) Columns() []Column { return n.Input.Columns() }

// Columns implements [Operator].
func (n *Limit) Columns() []Column { return n.Input.Columns() }

// Columns implements [Operator].
func (n *Project) Columns() []Column { return itemColumns(n.Items) }

// Columns implements [Operator].
func (n *Aggregate) Columns() []Column { return withMeasures(itemColumns(n.Keys), n.Measures) }

// Columns implements [Operator].
func (n *Window) Columns() []Column { return withMeasures(slices.Clip(n.Input.Columns()), n.Measures) }

// Columns implements [Operator].
func (n *Generate) Columns() []Column { return slices.Concat(n.Input.Columns(), n.Cols) }

// Columns implements [Operator].
func (n *GenerateByKey) Columns() []Column { return append(itemColumns(n.Keys), n.Cols...) }

// Columns implements [Operator].
func (n *Join) Columns() []Column {
	left := n.Left.Columns()
	switch n.Kind {
	case Semi, Anti:
		return left
	case Mark:
		return append(slices.Clip(left), n.MarkColumn)
	}
	cols := slices.Concat(left, n.Right.Columns())
	for i := range cols {
		padded := n.Kind == Full || i < len(left) && n.Kind == Right || i >= len(left) && (n.Kind == Left || n.Kind == Single)
		cols[i].Nullable = cols[i].Nullable || padded
	}
	return cols
}

func itemColumns(items []Item) []Column {
	cols := make([]Column, len(items))
	for i, item := range items {
		cols[i] = item.Column
	}
	return cols
}

func withMeasures(cols []Column, measures []Measure) []Column {
	for _, m := range measures {
		cols = append(cols, m.Column)
	}
	return cols
}
