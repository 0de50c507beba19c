package optimize

import (
	"cmp"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// rollUp computes each grouping set from the states of a finer one, and only the finest from the
// rows. Every group still merges all of its rows once, and only the results that were asked for are finished.
func (o *optimizer) rollUp(n plan.Operator) plan.Operator {
	n = o.MapInputs(n, o.rollUp)
	aggregate, ok := n.(*plan.Aggregate)
	if !ok {
		return n
	}
	const mostSets = 64
	expand, ok := aggregate.Input.(*plan.Expand)
	if !ok || len(expand.Rows) < 2 || len(expand.Rows) > mostSets || !lo.EveryBy(aggregate.Measures, isDivisible) || !o.isLarge(expand.Input) {
		return n
	}
	sets, measures := o.groupingSets(aggregate, expand)
	if sets == nil {
		return n
	}
	finest := &level{keys: lo.UniqBy(lo.FlatMap(sets, func(s groupingSet, _ int) []plan.Column { return s.keys() }), idOf)}
	levels := append([]*level{finest}, coarserLevels(finest, sets)...)
	for _, l := range levels {
		o.compute(l, expand.Input, measures)
	}
	union := &plan.Union{Cols: aggregate.Columns()}
	for _, set := range sets {
		l, _ := lo.Find(levels, func(l *level) bool { return l.is(set.keys()) })
		rows, renamed := o.read(l)
		exprs := substituteAll(slices.Concat(set, plan.Refs(l.results)), renamed)
		union.Inputs = append(union.Inputs, &plan.Project{Input: rows, Items: lo.Map(exprs, func(e plan.Expr, i int) plan.Item {
			return o.IDs.Item(union.Cols[i].Name, e)
		})})
	}
	return union
}

// isDivisible reports whether a measure's work can be done in parts, in any order, with small states.
func isDivisible(m plan.Measure) bool {
	return m.Bound.Func.Builtin && m.Bound.State != types.VoidType && !m.Distinct && !m.Bound.UsesOrder &&
		slices.Contains(divisible, m.Bound.Func.Name) && !slices.ContainsFunc(m.Bound.Params, plan.HasUserType)
}

var divisible = []string{
	"count", "count_if", "sum", "try_sum", "avg", "try_avg", "min", "max", "bool_and", "bool_or", "bit_and", "bit_or", "bit_xor",
	"var_samp", "var_pop", "stddev_samp", "stddev_pop",
}

func idOf(c plan.Column) plan.ColumnID { return c.ID }

// A groupingSet has a literal or a column of the rows for each of an aggregate's keys.
type groupingSet []plan.Expr

func (s groupingSet) keys() []plan.Column {
	return lo.UniqBy(lo.FilterMap(s, func(e plan.Expr, _ int) (plan.Column, bool) { return asColumn(e) }), idOf)
}

// groupingSets restates an aggregate of an expansion over that one's input. It returns nil unless
// each copy of a row has the same arguments, and a literal key keeps the copies' groups apart.
func (o *optimizer) groupingSets(n *plan.Aggregate, expand *plan.Expand) (sets []groupingSet, measures []plan.Measure) {
	alike := o.constantColumns(expand)
	unkeyed := &plan.Aggregate{Input: expand, Measures: n.Measures}
	if !lo.EveryBy(plan.Exprs(expand), isTrivial) || !lo.EveryBy(plan.Exprs(n), isTrivial) ||
		!lo.EveryBy(plan.Exprs(unkeyed), setOf((&plan.Project{Items: alike}).Columns()).covers) {
		return nil, nil
	}
	for _, row := range expand.Rows {
		values := substitution{}
		for i, c := range expand.Cols {
			values[c.ID] = row[i]
		}
		sets = append(sets, substituteAll(plan.ItemExprs(n.Keys), values))
	}
	tellsApart := func(key int) bool {
		numbers := lo.FilterMap(sets, func(s groupingSet, _ int) (int, bool) {
			_, isLiteral := s[key].(*plan.Literal)
			return o.same.Of(s[key]), isLiteral && isGroupable(plan.TypeOf(s[key]))
		})
		return len(lo.Uniq(numbers)) == len(sets)
	}
	if !slices.ContainsFunc(lo.Range(len(n.Keys)), tellsApart) {
		return nil, nil
	}
	defined := definitions(alike)
	return sets, plan.SubstituteIn(unkeyed, defined).(*plan.Aggregate).Measures
}

// A level is the groups of some keys.
type level struct {
	keys              []plan.Column
	from              *level // nil for the finest
	isAsked, isSource bool   // its results are read, and its states

	stored          *plan.SharedResult // the keys come first
	results, states []plan.Column
}

func (l *level) has(keys []plan.Column) bool {
	return lo.Every(lo.Map(l.keys, withoutIndex(idOf)), lo.Map(keys, withoutIndex(idOf)))
}
func (l *level) is(keys []plan.Column) bool { return len(keys) == len(l.keys) && l.has(keys) }

// coarserLevels lists each after the one that it is computed from, which has the fewest keys that will do.
func coarserLevels(finest *level, sets []groupingSet) []*level {
	levels := []*level{finest}
	all := lo.Map(sets, withoutIndex(groupingSet.keys))
	slices.SortStableFunc(all, func(x, y []plan.Column) int { return len(y) - len(x) })
	for _, keys := range all {
		from, _, _ := lo.FindLastIndexOf(levels, func(l *level) bool { return l.has(keys) })
		if from.is(keys) {
			from.isAsked = true
			continue
		}
		from.isSource = true
		levels = append(levels, &level{keys: keys, from: from, isAsked: true})
	}
	return levels[1:]
}

func (o *optimizer) compute(l *level, rows plan.Operator, measures []plan.Measure) {
	keys := plan.Refs(l.keys)
	if l.from != nil {
		var renamed substitution
		rows, renamed = o.read(l.from)
		keys = substituteAll(keys, renamed)
		measures = lo.Map(measures, func(m plan.Measure, i int) plan.Measure {
			states, _ := asColumn(renamed[l.from.states[i].ID])
			return m.From(states)
		})
	}
	if len(keys) == 0 {
		keys = []plan.Expr{plan.Lit(types.BooleanType, true)} // or no rows would give one
	}
	grouped := &plan.Aggregate{Input: rows, Keys: lo.Map(keys, func(e plan.Expr, _ int) plan.Item {
		c, _ := asColumn(e)
		return o.IDs.Item(cmp.Or(c.Name, "all"), e)
	})}
	for _, m := range measures {
		if l.isAsked {
			m.Column = o.IDs.New(m.Name, m.Type, m.Nullable)
			grouped.Measures, l.results = append(grouped.Measures, m), append(l.results, m.Column)
		}
		if l.isSource {
			partial, _ := m.Split(o.IDs)
			grouped.Measures, l.states = append(grouped.Measures, partial), append(l.states, partial.Column)
		}
	}
	l.stored = &plan.SharedResult{Input: grouped}
	if l.from == nil {
		l.stored.Input = o.raiseOuterJoins(o.aggregateBelowJoins(grouped)) // the later rules won't come here
	}
}

// read returns a level's rows, and their columns in place of its keys, results and states.
func (o *optimizer) read(l *level) (plan.Operator, substitution) {
	stored := l.stored.Input.Columns()
	cols := o.freshColumns(stored)
	renamed := renaming(stored, cols)
	maps.Copy(renamed, renaming(l.keys, cols))
	return readShared(l.stored, cols), renamed
}
