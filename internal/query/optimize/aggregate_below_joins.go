package optimize

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/internal/query/stats"
)

// aggregateBelowJoins groups the rows of some tables before they meet the others, by the columns
// that are read later. Rows that are equal in those have the same matches and end in the same
// groups, so their state can stand for them all. States are exact, and only the last phase can overflow.
func (o *optimizer) aggregateBelowJoins(n plan.Operator) plan.Operator {
	if aggregate, ok := n.(*plan.Aggregate); ok {
		if divided := o.aggregateEarly(aggregate); divided != nil {
			n = divided
		}
	}
	return o.MapInputs(n, o.aggregateBelowJoins)
}

// aggregateEarly returns nil if it would not be sound, or not pay.
func (o *optimizer) aggregateEarly(n *plan.Aggregate) *plan.Aggregate {
	if !lo.EveryBy(n.Measures, isDivisible) {
		return nil
	}
	n = absorbProjections(n)
	join, ok := n.Input.(*plan.Join)
	if !ok || join.Kind != plan.Inner || !lo.EveryBy(plan.Exprs(n), isPure) || !o.isLarge(join) {
		return nil
	}
	const mostSearched = 7
	e := &earlyGrouping{joinGraph: &joinGraph{optimizer: o, isOrdered: true}, last: n}
	e.conds = e.flatten(join, mostSearched)
	if len(e.tables) < 2 || !lo.EveryBy(e.conds, isPure) {
		return nil
	}
	e.connect(e.conds)
	e.measures = lo.Map(n.Measures, withoutIndex(o.caseAsFilter))
	trees := e.search(e.leaves())
	if best := e.cheapest(trees); best != nil {
		return e.divide(best)
	}
	return nil
}

// absorbProjections writes the projections below an aggregate into it, if a join is below them.
func absorbProjections(n *plan.Aggregate) *plan.Aggregate {
	for {
		project, ok := n.Input.(*plan.Project)
		if !ok || !isOverJoin(project) || !lo.EveryBy(plan.Exprs(project), isPure) {
			return n
		}
		defined := definitions(project.Items)
		merged := plan.SubstituteIn(plan.WithInput(n, project.Input), defined)
		if !isSmall(plan.Exprs(merged)) {
			return n
		}
		n = merged.(*plan.Aggregate)
	}
}

func isOverJoin(n plan.Operator) bool {
	const mostProjections = 4
	for range mostProjections {
		project, ok := n.(*plan.Project)
		if !ok {
			break
		}
		n = project.Input
	}
	_, ok := n.(*plan.Join)
	return ok
}

// caseAsFilter turns sum(CASE WHEN c THEN x END) into sum(x) FILTER (WHERE c), as the function
// skips NULLs. The condition may then be tested later than x is added up.
func (o *optimizer) caseAsFilter(m plan.Measure) plan.Measure {
	if len(m.Args) != 1 || m.Filter != nil || m.Phase.TakesStates() || m.Bound.Mode(0) != function.Strict {
		return m
	}
	choice, ok := plan.AsBuiltin(m.Args[0], plan.Case, "if")
	if !ok || len(choice.Args) > 3 || !plan.IsHarmless(choice) || plan.TypeOf(choice.Args[1]) != choice.Type() {
		return m
	}
	if len(choice.Args) == 3 {
		if otherwise, ok := choice.Args[2].(*plan.Literal); !ok || !otherwise.Nullable() {
			return m
		}
	}
	m.Filter, m.Args = choice.Args[0], choice.Args[1:2]
	return m
}

// An earlyGrouping is the search for the tables to group first.
type earlyGrouping struct {
	*joinGraph
	last     *plan.Aggregate
	measures []plan.Measure
	conds    []plan.Expr
}

// A division is what is done before the join to the other tables, and what after.
type division struct {
	early *joinTree
	keys  []plan.Expr // of the early groups
	// guard, unless nil, is the one other table. The arguments may fail, so only rows with a match in it reach them.
	guard plan.Operator
}

func (e *earlyGrouping) tablesOf(exprs ...plan.Expr) (tables tableSet) {
	for _, expr := range exprs {
		if expr != nil {
			tables |= e.member(expr).table
		}
	}
	return tables
}

// filtersEarly reports whether a measure's filter reads no more tables than its arguments need anyway.
func (e *earlyGrouping) filtersEarly(m plan.Measure) bool {
	return e.tablesOf(m.Filter).within(e.tablesOf(m.Args...))
}

// cheapest tries each set of tables that has the measures' arguments.
func (e *earlyGrouping) cheapest(trees []joinTree) (best *division) {
	const leastGain, leastShrinking, stateCost = 1.3, 2, 8
	all := &trees[len(trees)-1]
	lastKeys := plan.ItemExprs(e.last.Keys)
	lastGroups, _ := e.stats.Groups(e.last.Input, lastKeys)
	perRow := e.costOfRow(lastKeys, lastGroups) + costOfCalls(plan.Exprs(e.last))
	plain := all.cost + all.rows*perRow
	partials := e.partials()
	perPartial, perGroup := costOfCalls(plan.Exprs(&plan.Aggregate{Measures: partials})), stateCost*stats.Estimate(1+len(partials))
	needed := e.tablesOf(lo.FlatMap(e.measures, func(m plan.Measure, _ int) []plan.Expr { return m.Args })...)
	var least stats.Estimate
	for i := 1; i < len(trees)-1; i++ {
		early := &trees[i]
		if !needed.within(early.tables) {
			continue
		}
		d := e.division(early)
		if d == nil {
			continue
		}
		groups := e.groupsOf(d)
		cost := early.cost + early.rows*(e.costOfRow(d.keys, groups)+perPartial) + groups*perGroup + all.rows*groups/early.rows*perRow
		for t, table := range e.tables {
			if early.tables>>t&1 == 0 {
				cost += groups + 2*e.stats.Rows(table)
			}
		}
		if d.guard != nil {
			cost += early.rows + 2*e.stats.Rows(d.guard)
		}
		if e.pays(early.rows, groups, leastShrinking) && e.pays(plain, cost, leastGain) && (best == nil || cost < least) {
			best, least = d, cost
		}
	}
	return best
}

// costOfRow guesses what it takes to find a row's group, against looking a row up in a join.
func (e *earlyGrouping) costOfRow(keys []plan.Expr, groups stats.Estimate) stats.Estimate {
	const cachedGroups, fewStrings = 1 << 16, 256
	cost := lo.SumBy(keys, func(key plan.Expr) stats.Estimate {
		if vec.LayoutOf(plan.TypeOf(key)).IsFixed() {
			return 0.5
		}
		values, _ := e.stats.Groups(e.last.Input, []plan.Expr{key})
		return lo.Ternary[stats.Estimate](values <= fewStrings, 1.5, 4)
	})
	return lo.Ternary(groups > cachedGroups, 2*cost, cost)
}

func costOfCalls(exprs []plan.Expr) (cost stats.Estimate) {
	for _, e := range exprs {
		for range plan.Walk(e) {
			cost += 0.25
		}
	}
	return cost
}

// groupsOf takes each row for a group, unless the sources know better.
func (e *earlyGrouping) groupsOf(d *division) stats.Estimate {
	groups := stats.Estimate(1)
	for t, table := range e.tables {
		var own []plan.Expr
		for _, key := range d.keys {
			for c := range plan.References(key) {
				if e.tableOf[c.ID] == t {
					own = append(own, plan.Ref(c))
				}
			}
		}
		values, isFounded := e.stats.Groups(table, own)
		groups = min(lo.Ternary(isFounded, groups*values, d.early.rows), d.early.rows)
	}
	return groups
}

// division returns nil if it would not be sound to group some tables first.
func (e *earlyGrouping) division(early *joinTree) *division {
	d := &division{early: early}
	isEarly := func(expr plan.Expr) bool { return e.tablesOf(expr).within(early.tables) }
	later := lo.Reject(e.conds, func(cond plan.Expr, _ int) bool { return isEarly(cond) })
	for _, key := range e.last.Keys {
		if isEarly(key.Expr) && e.tablesOf(key.Expr) != 0 && plan.IsHarmless(key.Expr) {
			d.keys = append(d.keys, key.Expr)
		} else {
			later = append(later, key.Expr)
		}
	}
	mayFail := false
	for _, m := range e.measures {
		switch {
		case e.filtersEarly(m):
			mayFail = mayFail || !allHarmless(m.Args...) || m.Filter != nil && !plan.IsHarmless(m.Filter)
		case allHarmless(m.Args...):
			later = append(later, m.Filter)
		default:
			return nil
		}
	}
	for _, expr := range later {
		for c := range plan.References(expr) {
			if isEarly(plan.Ref(c)) {
				d.keys = append(d.keys, plan.Ref(c))
			}
		}
	}
	d.keys = lo.UniqBy(d.keys, e.same.Of)
	if len(d.keys) == 0 || !lo.EveryBy(d.keys, func(key plan.Expr) bool { return isGroupable(plan.TypeOf(key)) }) {
		return nil
	}
	if mayFail {
		others := uint64(1<<len(e.tables)-1) &^ uint64(early.tables)
		d.guard = e.tables[bits.TrailingZeros64(others)]
		if _, isRepeatable := repeatableScans(d.guard); !isRepeatable || bits.OnesCount64(others) > 1 {
			return nil
		}
	}
	return d
}

// early returns the part of a measure that is done first, though without its phase, after a name that its equals share.
func (e *earlyGrouping) early(m plan.Measure) (string, plan.Measure) {
	if !e.filtersEarly(m) {
		m.Filter = nil
	}
	numbers := func(exprs ...plan.Expr) []int { return lo.Map(lo.Compact(exprs), withoutIndex(e.same.Of)) }
	return fmt.Sprint(m.Bound.Func.Name, numbers(m.Args...), numbers(m.Filter)), m
}

func (e *earlyGrouping) partials() []plan.Measure {
	return lo.Values(lo.Associate(e.measures, e.early))
}

func (e *earlyGrouping) divide(d *division) *plan.Aggregate {
	conds := lo.Reject(e.conds, func(cond plan.Expr, _ int) bool { return e.tablesOf(cond).within(d.early.tables) })
	first := &plan.Aggregate{Input: e.build(d.early)}
	if d.guard != nil {
		first.Input = &plan.Join{Kind: plan.Semi, Left: first.Input, Right: d.guard, On: e.And(conds...)}
	}
	last := &plan.Aggregate{Keys: slices.Clone(e.last.Keys)}
	first.Keys = plan.Keep(columnSet{}.add(lo.Filter(d.keys, withoutIndex(isTrivial))...).pick(first.Input.Columns()))
	for _, key := range lo.Reject(d.keys, withoutIndex(isTrivial)) {
		item := e.IDs.Item("key", key)
		first.Keys = append(first.Keys, item)
		for i, own := range last.Keys {
			if e.same.Of(own.Expr) == e.same.Of(key) {
				last.Keys[i].Expr = plan.Ref(item.Column)
			}
		}
	}
	states := map[string]plan.Column{}
	for _, m := range e.measures {
		id, early := e.early(m)
		if !lo.HasKey(states, id) {
			partial, _ := early.Split(e.IDs)
			first.Measures, states[id] = append(first.Measures, partial), partial.Column
		}
		late := m.From(states[id])
		if early.Filter == nil {
			late.Filter = m.Filter
		}
		last.Measures = append(last.Measures, late)
	}
	e.markOrdered(first)
	var joined plan.Operator = first
	for t, table := range e.tables {
		if d.early.tables>>t&1 == 0 {
			e.markOrdered(table)
			joined = &plan.Join{Left: joined, Right: table}
		}
	}
	joined.(*plan.Join).On = e.And(conds...)
	last.Input = e.orderJoins(joined)
	return last
}
