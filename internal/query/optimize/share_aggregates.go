package optimize

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// shareAggregates computes together the aggregates that group the same rows by the same keys. A
// measure then runs if any of them is read, so they must all have the same ones, or none that can fail.
func (o *optimizer) shareAggregates(root plan.Operator) plan.Operator {
	var all []*plan.Aggregate
	for n := range plan.Operators(root) {
		if aggregate, ok := n.(*plan.Aggregate); ok && lo.EveryBy(aggregate.Measures, isDivisible) {
			all = append(all, aggregate)
		}
	}
	if len(all) < 2 || o.Query.Settings.NoReuse {
		return root
	}
	ids := &planIdentities{poll: o.Poll, byAddress: map[plan.Operator]int{}, byShape: map[planShape]int{}}
	readers := map[plan.Operator]plan.Operator{}
	for _, alike := range lo.PartitionBy(all, ids.ofGrouping) {
		if len(alike) > 1 && o.readsMuch(alike[0]) {
			o.shareAmong(alike, ids, readers)
		}
	}
	if len(readers) == 0 {
		return root
	}
	done := map[*plan.SharedResult]bool{}
	var replace func(plan.Operator) plan.Operator
	replace = func(n plan.Operator) plan.Operator {
		reader, ok := readers[n].(*plan.Shared)
		if !ok {
			return o.MapInputs(n, replace)
		}
		if !done[reader.Result] {
			done[reader.Result], reader.Result.Input = true, o.MapInputs(reader.Result.Input, replace)
		}
		return reader
	}
	return replace(root)
}

func (o *optimizer) readsMuch(root plan.Operator) bool {
	for n := range plan.Operators(root) {
		if _, isScan := n.(*plan.Scan); isScan && o.isLarge(n) {
			return true
		}
	}
	return false
}

// shareAmong notes a reader of one result in place of each aggregate, if they may be joined.
func (o *optimizer) shareAmong(alike []*plan.Aggregate, ids *planIdentities, readers map[plan.Operator]plan.Operator) {
	areSame := lo.EveryBy(alike, func(n *plan.Aggregate) bool { return ids.of(n) == ids.of(alike[0]) })
	if !areSame && !lo.EveryBy(alike, func(n *plan.Aggregate) bool { return lo.EveryBy(n.Measures, cannotFail) }) {
		return
	}
	first := alike[0]
	joined := &plan.Aggregate{Input: first.Input, Keys: lo.Map(first.Keys, func(key plan.Item, _ int) plan.Item { return o.IDs.Item(key.Name, key.Expr) })}
	result, places := &plan.SharedResult{Input: joined}, map[string]int{}
	for _, n := range alike {
		reader := &plan.Shared{Result: result, Cols: n.Columns(), Fields: lo.Range(len(n.Keys))}
		byPlace, renamed := byPlaces(n), renaming(n.Input.Columns(), first.Input.Columns())
		moved := plan.SubstituteIn(n, renamed).(*plan.Aggregate)
		for i, m := range moved.Measures {
			id := ids.ofMeasure(n.Measures[i], byPlace)
			if !lo.HasKey(places, id) {
				m.Column = o.IDs.New(m.Name, m.Type, m.Nullable)
				places[id], joined.Measures = len(joined.Keys)+len(joined.Measures), append(joined.Measures, m)
			}
			reader.Fields = append(reader.Fields, places[id])
		}
		readers[n] = reader
	}
}

func cannotFail(m plan.Measure) bool {
	return isHarmlessMeasure(m) && allHarmless(m.Args...) && (m.Filter == nil || plan.IsHarmless(m.Filter))
}

// planIdentities numbers plans, so that two have one number only if they give the same rows in the same columns.
type planIdentities struct {
	poll      func()
	exprs     plan.Identities
	byAddress map[plan.Operator]int
	byShape   map[planShape]int
}

type planShape struct {
	origin any // a source, a shared result, or an operator that is like no other
	parts  string
}

func (ids *planIdentities) of(n plan.Operator) int {
	if _, ok := ids.byAddress[n]; !ok {
		ids.byAddress[n] = ids.number(ids.shapeOf(n))
		ids.poll()
	}
	return ids.byAddress[n]
}

func (ids *planIdentities) number(s planShape) int {
	if _, ok := ids.byShape[s]; !ok {
		ids.byShape[s] = len(ids.byShape)
	}
	return ids.byShape[s]
}

// ofGrouping is the same for aggregates that differ only in their measures.
func (ids *planIdentities) ofGrouping(n *plan.Aggregate) int {
	if !lo.EveryBy(plan.Exprs(n), isPure) {
		return ids.of(n)
	}
	return ids.number(planShape{parts: fmt.Sprint("grouping", ids.of(n.Input), ids.ofExprs(byPlaces(n), plan.ItemExprs(n.Keys)...))})
}

func (ids *planIdentities) shapeOf(n plan.Operator) planShape {
	unique := planShape{origin: n}
	if !lo.EveryBy(plan.Exprs(n), isPure) {
		return unique
	}
	var details any
	switch n := n.(type) {
	case *plan.Scan:
		if !isComparable(n.Source) {
			return unique
		}
		return planShape{n.Source, fmt.Sprint(n.Fields, plan.Schema(n.Cols))}
	case *plan.Shared:
		return planShape{n.Result, fmt.Sprint(n.Fields)}
	case *plan.Filter, *plan.Project, *plan.Union:
	case *plan.Join:
		details = fmt.Sprint(n.Kind, n.On == nil)
	case *plan.Aggregate:
		if !lo.EveryBy(n.Measures, isDivisible) {
			return unique
		}
		byPlace := byPlaces(n)
		details = lo.Map(n.Measures, func(m plan.Measure, _ int) string { return ids.ofMeasure(m, byPlace) })
	default:
		return unique
	}
	inputs := lo.Map(plan.Inputs(n), func(input plan.Operator, _ int) int { return ids.of(input) })
	return planShape{parts: fmt.Sprintf("%T %v %v %v", n, details, inputs, ids.ofExprs(byPlaces(n), plan.Exprs(n)...))}
}

func isComparable(s source.Source) bool { return reflect.ValueOf(s).Comparable() }

func (ids *planIdentities) ofMeasure(m plan.Measure, byPlace substitution) string {
	return fmt.Sprint(m.Bound.Func.Name, ids.ofExprs(byPlace, m.Args...), ids.ofExprs(byPlace, lo.Compact([]plan.Expr{m.Filter})...))
}

func (ids *planIdentities) ofExprs(byPlace substitution, exprs ...plan.Expr) []int {
	return lo.Map(exprs, func(e plan.Expr, _ int) int { return ids.exprs.Of(plan.Substitute(e, byPlace)) })
}

// byPlaces names the columns of n's inputs by where they stand, with ids that no plan has.
func byPlaces(n plan.Operator) substitution {
	const first = 1 << 30
	cols := slices.Concat(lo.Map(plan.Inputs(n), func(input plan.Operator, _ int) []plan.Column { return input.Columns() })...)
	named := make(substitution, len(cols))
	for place, c := range cols {
		named[c.ID] = plan.Ref(plan.Column{ID: plan.ColumnID(first + place), Type: c.Type, Nullable: c.Nullable})
	}
	return named
}
