package stats

import (
	"math"

	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// Bounds enclose a number of rows. They are exact if they are equal.
type Bounds struct{ AtLeast, AtMost int64 }

const unbounded = math.MaxInt64

// Is reports whether there are exactly so many rows.
func (b Bounds) Is(rows int64) bool { return b == Bounds{rows, rows} }

// Bounds returns what is certain of the number of n's rows, unless n fails.
func (m *Model) Bounds(n plan.Operator) Bounds {
	switch n := n.(type) {
	case *plan.Scan:
		bounds := boundsOf(SourceRows(n))
		if len(n.Applied) > 0 {
			bounds.AtLeast = 0
		}
		return bounds
	case *plan.Values:
		return boundsOf(source.Exactly(int64(len(n.Rows))))
	case *plan.Extend:
		if len(n.Tests) == 0 {
			return m.Bounds(n.Input)
		}
	case *plan.Project, *plan.Window:
		return m.Bounds(plan.Inputs(n)[0])
	case *plan.Aggregate:
		if len(n.Keys) == 0 {
			return Bounds{1, 1}
		}
	case *plan.Join:
		return m.joinBounds(n)
	}
	return Bounds{0, unbounded}
}

func boundsOf(count source.Count) Bounds {
	switch count.Certainty {
	case source.Exact:
		return Bounds{count.N, count.N}
	case source.AtMost:
		return Bounds{0, count.N}
	case source.Estimated, source.Unknown:
	}
	return Bounds{0, unbounded}
}

func (m *Model) joinBounds(n *plan.Join) Bounds {
	switch {
	case n.Kind == plan.Single || n.Kind == plan.Mark:
		return m.Bounds(n.Left)
	case n.Kind == plan.Inner && n.On == nil:
		left, right := m.Bounds(n.Left), m.Bounds(n.Right)
		return Bounds{multiply(left.AtLeast, right.AtLeast), multiply(left.AtMost, right.AtMost)}
	}
	return Bounds{0, unbounded}
}

func multiply(x, y int64) int64 {
	if y != 0 && x > unbounded/y {
		return unbounded
	}
	return x * y
}
