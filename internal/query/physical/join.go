package physical

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/stats"
)

// A Join says how rows are paired. One side, the build side, is held and indexed, and the
// other probes it.
type Join struct {
	BuildLeft bool
	// MaySwap says that the other side may be held instead, for a bucket of spilled rows.
	MaySwap bool
	// Conditions starts with the one that makes a match. Any others make a mark NULL.
	Conditions []Condition
	// SpillKeys divide spilled rows. They may be computed for any row, and more than once.
	SpillKeys []Comparison
	// Compared lists the values of a subquery that a filter above will compare with the other side's.
	Compared []ComparedValue
}

// A ComparedValue is a column of the build side, which makes a runtime filter if that side has one row.
type ComparedValue struct{ Column, RuntimeFilter int }

// Holding returns the same join with the given build side.
func (j *Join) Holding(left bool) *Join {
	if left == j.BuildLeft {
		return j
	}
	swapped := &Join{BuildLeft: left, MaySwap: j.MaySwap, SpillKeys: mirror(j.SpillKeys)}
	for _, c := range j.Conditions {
		swapped.Conditions = append(swapped.Conditions, c.mirror())
	}
	return swapped
}

func (p *planner) join(n *Node, op *plan.Join, filters []runtimeFilter) {
	j := p.newJoin(op)
	n.Join, n.Strategy, n.Alternatives = j, j.Conditions[0].strategy(), j.alternatives()
	if op.Kind.IsExistence() {
		n.Alternatives |= Blocks
	}
	if op.Kind == plan.Single {
		n.Alternatives |= SwapSides | Blocks
	}
	var pushed [2][]runtimeFilter
	for i := range pushed {
		pushed[i] = p.pushDown(n, filters, i)
	}
	if j.BuildLeft && !op.Kind.KeepsRight() {
		pushed[1] = append(pushed[1], j.runtimeFilters(op.Left)...)
	}
	if !j.BuildLeft && !op.Kind.KeepsLeft() {
		pushed[0] = append(pushed[0], j.runtimeFilters(op.Right)...)
	}
	if op.Kind == plan.Single && op.On == nil {
		pushed[0] = append(pushed[0], j.valueFilters(op, p.filterAbove[op])...)
	}
	n.Inputs = []*Node{p.lower(op.Left, pushed[0]), p.lower(op.Right, pushed[1])}
}

func (p *planner) newJoin(op *plan.Join) *Join {
	j := &Join{MaySwap: op.Kind != plan.Single}
	if op.Kind.IsExistence() {
		j.Conditions = p.conditions(op, op.Right)
		// To mark the left rows visits every pair, unless equal keys are marked together.
		j.MaySwap = len(j.Conditions[0].Bounds) == 0
	}
	j.BuildLeft = j.MaySwap && p.prefersLeft(op) && (j.Conditions == nil || !p.hasManyMatches(op, j.Conditions[0]))
	build := lo.Ternary(j.BuildLeft, op.Left, op.Right)
	if j.BuildLeft || j.Conditions == nil {
		j.Conditions = p.conditions(op, build)
	}
	on := j.Conditions[0]
	if op.Test != nil {
		on = newSplitter(build, plan.Conjuncts(op.On)).careful()
	}
	j.SpillKeys = lo.Filter(on.Equalities, func(e Comparison, _ int) bool { return e.isHarmless() && !e.ByElements })
	return j
}

// prefersLeft has a join hold its smaller side. That changes only the order of its rows,
// so it is not done for a small gain, nor where they were sorted.
func (p *planner) prefersLeft(op *plan.Join) bool {
	const worthwhileRatio = 1.5
	if left, settled := p.buildsLeft[op]; settled || p.options.KeepSides {
		return left
	}
	rows, worthwhileRows := p.options.Stats.Rows, stats.Estimate(p.Query.Settings.Thresholds.BuildLeftRows.Or(1024))
	return rows(op.Right) > max(worthwhileRatio*rows(op.Left), worthwhileRows) && (!isSubquery(op) || !isSorted(op.Left))
}

// hasManyMatches reports whether a right row may match a great many left rows, under a condition
// whose index would find one match for a left row quickly.
func (p *planner) hasManyMatches(op *plan.Join, c Condition) bool {
	if c.Finer == nil {
		return len(c.Choices) > 0
	}
	keys, _ := p.options.Stats.Groups(op.Left, lo.Map(c.Equalities, func(e Comparison, _ int) plan.Expr { return e.Probe }))
	return p.options.Stats.Rows(op.Left) > CrowdedRows*keys
}

// isSubquery reports whether a join only filters its left rows or adds to them, and so must not undo a sort.
func isSubquery(op *plan.Join) bool { return op.Kind.IsExistence() || op.Kind == plan.Single }

func isSorted(op plan.Operator) bool {
	switch op := op.(type) {
	case *plan.Sort:
		return true
	case *plan.Join:
		return isSorted(op.Left)
	}
	return plan.TraitsOf(op).KeepsOrder && isSorted(plan.Inputs(op)[0])
}

// conditions returns the one that makes a match, then those that make a mark NULL. Several
// may read one operand, so the optimizer makes a column of any that is not harmless.
func (p *planner) conditions(op *plan.Join, build plan.Operator) []Condition {
	return lo.Map(append([][]plan.Expr{{op.Test}}, p.nullTests(op)...), func(more []plan.Expr, _ int) Condition {
		s := newSplitter(build, slices.Concat(plainly(&p.Binder, op.On), plainly(&p.Binder, more...)))
		s.binder = &p.Binder
		return s.best()
	})
}

// nullTests lists the ways in which a mark join's test can be NULL, each as conjuncts.
func (p *planner) nullTests(op *plan.Join) (ways [][]plan.Expr) {
	if op.Test == nil || !plan.IsNullable(op.Test) {
		return nil
	}
	// Equalities are NULL only where an operand is, which leaves few rows of one side to try.
	tests, sides := plan.Conjuncts(op.Test), newSplitter(op.Right, nil)
	var left, right []plan.Expr
	for _, e := range tests {
		eq, ok := plan.AsBuiltin(e, plan.Eq)
		if !ok {
			return [][]plan.Expr{{p.Call(plan.IsNull, op.Test)}}
		}
		for _, operand := range eq.Args {
			switch onRight, _ := sides.reads(operand); {
			case !plan.IsNullable(operand):
			case onRight:
				right = append(right, p.Call(plan.IsNull, operand))
			default:
				left = append(left, p.Call(plan.IsNull, operand))
			}
		}
	}
	for _, areNull := range [][]plan.Expr{left, right} {
		if len(areNull) == 0 {
			continue
		}
		way := []plan.Expr{p.Or(areNull...)}
		if len(tests) > 1 { // another of them may be false
			way = append(way, p.Call(plan.IsNull, op.Test))
		}
		ways = append(ways, way)
	}
	return ways
}

// runtimeFilters returns what the build side's keys will ask of the probe side's rows.
func (j *Join) runtimeFilters(build plan.Operator) (filters []runtimeFilter) {
	c := j.Conditions[0]
	if len(j.Conditions) > 1 || c.Fallback != nil { // the other conditions ask about rows that don't match
		return nil
	}
	isOnlyKey := len(c.Equalities) == 1 // so the join's own index can test a row
	for i, e := range c.Equalities {
		if !e.NullSafe && e.hasOneType() && !vec.LayoutOf(plan.TypeOf(e.Build)).IsNested() {
			filters = append(filters, runtimeFilter{
				key: e.Probe, number: &c.Equalities[i].RuntimeFilter, build: build,
				isExact: isOnlyKey, testsRows: isOnlyKey || hasOrdinals(e.Build),
			})
		}
	}
	return filters
}

// valueFilters returns what a filter above will ask of the left rows, by comparing them with a subquery's value.
func (j *Join) valueFilters(op *plan.Join, above *plan.Filter) (filters []runtimeFilter) {
	if above == nil || plan.IsVolatile(above.Cond) {
		return nil
	}
	conds := plan.Conjuncts(above.Cond)
	sides := newSplitter(op.Right, nil)
	j.Compared = make([]ComparedValue, 0, len(conds)) // the filters point into it
	for _, cond := range conds {
		e, ok := sides.comparison(cond)
		value, isColumn := e.Build.(*plan.ColumnRef)
		if !ok || e.name != plan.Eq || !isColumn || !e.hasOneType() || vec.LayoutOf(value.Type()).IsNested() {
			continue
		}
		j.Compared = append(j.Compared, ComparedValue{Column: sides.build[value.Column.ID]})
		filters = append(filters, runtimeFilter{
			key: e.Probe, number: &j.Compared[len(j.Compared)-1].RuntimeFilter, build: op.Right, testsRows: hasOrdinals(value),
		})
	}
	return filters
}

func hasOrdinals(e plan.Expr) bool { return sortkey.HasOrdinals(vec.LayoutOf(plan.TypeOf(e))) }

func (j *Join) alternatives() Alternative {
	set := Spill
	if j.MaySwap {
		set |= SwapSides | Blocks
	}
	for _, c := range j.Conditions {
		set |= c.alternatives()
	}
	return set
}

func (c *Condition) alternatives() (set Alternative) {
	if c.Fallback != nil {
		set |= NestedFallback
	}
	if c.Finer != nil {
		set |= FinerIndex | NestedFallback | c.Finer.alternatives()
	}
	for _, choice := range c.Choices {
		set |= choice.alternatives()
	}
	if len(c.Equalities) > 0 {
		set |= HashIndex | BloomFilter
		if lo.EveryBy(c.Equalities, func(e Comparison) bool { return hasOrdinals(e.Build) || hasOrdinals(e.Probe) }) {
			set |= ArrayIndex | BitmapIndex
		}
	}
	return set
}
