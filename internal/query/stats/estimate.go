package stats

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// An Estimate is a guess at a number of rows or values.
type Estimate float64

// What is assumed where nothing is known.
const (
	unknownRows      = 1e6
	rowsPerGroup     = 10
	rowsPerGenerator = 4
)

// Rows estimates the size of n, at 1 or more, and notes the origins of its columns.
func (m *Model) Rows(n plan.Operator) Estimate {
	if m.rows == nil {
		m.rows, m.origins = map[plan.Operator]Estimate{}, map[plan.ColumnID]Origin{}
	}
	if m.rows[n] == 0 {
		m.rows[n] = min(max(m.estimate(n), 1), math.MaxFloat32)
	}
	return m.rows[n]
}

func (m *Model) estimate(n plan.Operator) Estimate {
	input := lo.SumBy(plan.Inputs(n), m.Rows)
	switch n := n.(type) {
	case *plan.Scan:
		return m.estimateScan(n)
	case *plan.Shared:
		rows, stored := m.Rows(n.Result.Input), n.Result.Input.Columns()
		for i, c := range n.Cols {
			m.origins[c.ID] = m.origins[stored[n.Fields[i]].ID]
		}
		return rows
	case *plan.Values:
		return Estimate(len(n.Rows))
	case *plan.Filter:
		return input * m.Selectivity(n.Cond)
	case *plan.Extend:
		m.inherit(n.Items)
		for _, t := range n.Tests {
			input *= m.Selectivity(t.Cond)
		}
	case *plan.Project:
		m.inherit(n.Items)
	case *plan.Aggregate:
		m.inherit(n.Keys)
		groups, _ := m.Groups(n.Input, plan.ItemExprs(n.Keys))
		return groups
	case *plan.Union:
		m.unite(n)
	case *plan.Expand:
		return input * Estimate(len(n.Rows))
	case *plan.Generate:
		return input * rowsPerGenerator
	case *plan.Limit:
		return limited(input, n.Rows)
	case *plan.Sort:
		return limited(input, n.Limit)
	case *plan.Join:
		return m.estimateJoin(n)
	case *plan.AsOfJoin:
		return m.Rows(n.Left)
	}
	return input
}

func limited(rows Estimate, limit int64) Estimate {
	if limit == plan.NoLimit {
		return rows
	}
	return min(rows, Estimate(limit))
}

func (m *Model) estimateScan(n *plan.Scan) Estimate {
	count := SourceRows(n)
	rows := lo.Ternary(count.Certainty == source.Unknown, unknownRows, Estimate(count.N))
	for i, c := range n.Cols {
		from := Origin{Rows: rows}
		if s, ok := n.Source.(source.Statistics); ok {
			from.distinct = sync.OnceValue(func() Estimate { return Estimate(s.Distinct(n.Fields[i]).N) })
			from.extent = sync.OnceValue(func() span { return spanOf(s, n.Fields[i]) })
		}
		m.origins[c.ID] = from
	}
	return rows * Estimate(cmp.Or(n.Selectivity, 1))
}

func (m *Model) inherit(items []plan.Item) {
	for _, item := range items {
		m.origins[item.ID] = m.OriginOf(item.Expr, 0)
	}
}

// unite takes the inputs of a union to draw on the same values.
func (m *Model) unite(n *plan.Union) {
	const mostInputs = 16 // that are asked
	inputs := lo.Map(n.Inputs[:min(len(n.Inputs), mostInputs)], func(input plan.Operator, _ int) []plan.Column { return input.Columns() })
	for i, c := range n.Cols {
		parts := lo.Map(inputs, func(cols []plan.Column, _ int) Origin { return m.origins[cols[i].ID] })
		m.origins[c.ID] = Origin{
			Rows: lo.SumBy(parts, func(o Origin) Estimate { return o.Rows }),
			distinct: sync.OnceValue(func() Estimate {
				counts := lo.Map(parts, func(o Origin, _ int) Estimate { return o.values() })
				return lo.Ternary(slices.Min(counts) == 0, 0, slices.Max(counts))
			}),
			extent: sync.OnceValue(func() span {
				return lo.Reduce(parts, func(all span, o Origin, _ int) span { return all.cover(o.span()) }, parts[0].span())
			}),
		}
	}
}

func (m *Model) estimateJoin(n *plan.Join) Estimate {
	left, right := m.Rows(n.Left), m.Rows(n.Right)
	leftCols := plan.Positions(n.Left.Columns())
	isLeft := func(c plan.Column) bool { return lo.HasKey(leftCols, c.ID) }
	var key JoinKey
	pairs := left * right
	for _, cond := range plan.Conjuncts(n.On) {
		x, y, ok := plan.AsEquality(cond)
		if !ok {
			pairs *= m.Selectivity(cond)
			continue
		}
		if !slices.ContainsFunc(slices.Collect(plan.Reads(x)), isLeft) {
			x, y = y, x
		}
		key.Add(m.OriginOf(x, left), m.OriginOf(y, right))
	}
	pairs *= key.Selectivity()
	switch n.Kind {
	case plan.Inner:
		return pairs
	case plan.Left:
		return max(pairs, left)
	case plan.Right:
		return max(pairs, right)
	case plan.Full:
		return max(pairs, left, right)
	case plan.Semi:
		return min(pairs, left)
	case plan.Anti:
		return max(left-pairs, left*ofOther)
	case plan.Single, plan.Mark:
	}
	return left
}
