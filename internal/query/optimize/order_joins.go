package optimize

import (
	"math"
	"math/bits"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/stats"
)

// orderJoins rearranges each tree of inner joins to keep the results along the way small.
// Inner joins commute and associate. A condition that is not harmless holds its join in
// place, or is tested last if that join is the topmost, where the same tables have met.
func (o *optimizer) orderJoins(n plan.Operator) plan.Operator {
	if o.ordered[n] {
		return n
	}
	if joined := o.joinLast(n); joined != nil {
		return joined
	}
	j, ok := n.(*plan.Join)
	switch {
	case !ok:
		return o.mapInputs(n, o.orderJoins)
	case j.Kind == plan.Inner:
		n = o.orderInner(j)
	default:
		n = o.placeSemiJoin(o.mapInputs(n, o.orderJoins).(*plan.Join))
	}
	o.Poll()
	o.markOrdered(n)
	return n
}

func (o *optimizer) markOrdered(n plan.Operator) {
	if o.ordered == nil {
		o.ordered = map[plan.Operator]bool{}
	}
	o.ordered[n] = true
}

func (o *optimizer) orderInner(j *plan.Join) plan.Operator {
	free, last := o.freeConditions(plan.Conjuncts(j.On))
	g := &joinGraph{optimizer: o}
	conds := append(g.flatten(&plan.Join{Left: j.Left, Right: j.Right}, max(o.thresholds().JoinGraphTables.Or(mostTables), 2)), free...)
	if len(g.tables) == 2 {
		return &plan.Join{Left: g.tables[0], Right: g.tables[1], On: j.On, Pos: j.Pos}
	}
	g.connect(conds)
	for _, table := range g.tables {
		o.markOrdered(table)
	}
	trees := g.leaves()
	searchable := o.thresholds().SearchedTables.Or(8) // the search takes 3^n steps
	for len(trees) > searchable {
		trees = g.joinCheapestPair(trees)
	}
	best := g.search(trees)
	top := g.build(&best[len(best)-1]).(*plan.Join)
	top.On = o.And(top.On, o.And(last...))
	return top
}

// freeConditions returns those that can be tested anywhere, and the others.
func (o *optimizer) freeConditions(conds []plan.Expr) (free, last []plan.Expr) {
	return lo.FilterReject(lo.Map(conds, withoutIndex(o.withoutOverflow)), withoutIndex(plan.IsHarmless))
}

// withoutOverflow frees a key such as a.n = b.n + 1 to be tested anywhere. A sum that overflows
// its type equals no value of that type, so NULL serves as well as the error.
func (o *optimizer) withoutOverflow(cond plan.Expr) plan.Expr {
	eq, ok := plan.AsBuiltin(cond, plan.Eq)
	if !ok || plan.IsHarmless(cond) {
		return cond
	}
	lenient := plan.MapOperands(eq, func(operand plan.Expr) plan.Expr {
		for _, names := range [][2]string{{plan.Plus, "try_add"}, {plan.Minus, "try_subtract"}} {
			if sum, ok := plan.AsBuiltin(operand, names[0]); ok && len(sum.Args) == 2 && sum.Type().Kind().IsInteger() {
				if tried := o.Call(names[1], sum.Args...); plan.TypeOf(tried) == sum.Type() {
					return tried
				}
			}
		}
		return operand
	})
	isOneSided := isTrivial(eq.Args[0]) || isTrivial(eq.Args[1]) // two sums could be equal beyond their type
	return lo.Ternary(isOneSided && plan.IsHarmless(lenient), lenient, cond)
}

func (g *joinGraph) leaves() []*joinTree {
	return lo.Map(g.tables, func(table plan.Operator, i int) *joinTree {
		return &joinTree{tables: 1 << i, rows: g.stats.Rows(table)}
	})
}

// A joinTree is one way to join some tables.
type joinTree struct {
	tables      tableSet
	left, right *joinTree // nil for a single table
	rows, cost  stats.Estimate
	isProduct   bool // no key pairs its sides
}

// isSmallTable reports whether t costs so little to hold that it should be, whatever it is joined to.
// The size of a join is far less certain, and a table that is held filters the scans of the other side.
func (t *joinTree) isSmallTable() bool { return t.left == nil && t.rows <= 1024 }

func (g *joinGraph) pair(left, right *joinTree) joinTree {
	const buildCost = 2 // of storing a row, against looking one up or giving one out
	swaps := left.rows < right.rows
	if left.left != nil || right.left != nil {
		swaps = left.isSmallTable() || swaps && !right.isSmallTable()
	}
	if swaps {
		left, right = right, left
	}
	selectivity, keys := g.selectivity(left, right)
	t := joinTree{tables: left.tables | right.tables, left: left, right: right, rows: min(max(left.rows*right.rows*selectivity, 1), math.MaxFloat32)}
	t.cost = left.cost + right.cost + t.rows + left.rows + buildCost*right.rows
	switch {
	case keys == 0:
		t.cost, t.isProduct = t.cost+left.rows*right.rows, true
	case keys > 1 && right.isProduct: // to look up both its sides at once saves nothing
		t.cost += 2 * left.rows
	}
	return t
}

// joinCheapestPair is the greedy step. It makes a cross product only if it must.
func (g *joinGraph) joinCheapestPair(trees []*joinTree) []*joinTree {
	var best joinTree
	bestKeyed := false
	for i, x := range trees {
		g.Poll()
		for _, y := range trees[:i] {
			_, keys := g.selectivity(x, y)
			keyed := keys > 0
			if bestKeyed && !keyed {
				continue
			}
			if t := g.pair(y, x); best.tables == 0 || keyed && !bestKeyed || t.rows < best.rows {
				best, bestKeyed = t, keyed
			}
		}
	}
	return append(lo.Without(trees, best.left, best.right), &best)
}

// search finds the cheapest tree for every subset of the parts, from the small ones up.
func (g *joinGraph) search(parts []*joinTree) []joinTree {
	best := make([]joinTree, 1<<len(parts))
	for i, part := range parts {
		best[1<<i] = *part
	}
	for set := range best {
		g.Poll()
		for some := (set - 1) & set; some > set^some; some = (some - 1) & set {
			if t := g.pair(&best[set^some], &best[some]); best[set].tables == 0 || t.cost < best[set].cost {
				best[set] = t
			}
		}
	}
	return best
}

func (g *joinGraph) build(t *joinTree) plan.Operator {
	if t.left == nil {
		return g.tables[bits.TrailingZeros64(uint64(t.tables))]
	}
	return &plan.Join{Left: g.build(t.left), Right: g.build(t.right), On: g.And(g.conditions(t.left.tables, t.right.tables)...)}
}
