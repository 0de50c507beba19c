package analyze

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// A block gathers the parts of one SELECT. Its expressions are first analysed over
// the input, with a column in place of each aggregate, window function and generator.
// Only then is it known which operators they need.
type block struct {
	syntax  *plan.Select
	outputs []*output
	index   nameIndex
	same    plan.Identities
	sameKey keyIdentities

	keys      []plan.Expr
	sets      [][]int // places in keys; nil unless there are grouping sets
	measures  []plan.Measure
	measured  map[plan.ColumnID]bool // the columns of measures and groupings
	groupings []groupingCall
	calls     map[callKey]plan.Column // of measures and windows, so that each is computed once

	qualify plan.Expr
	hidden  []field // of the input, which are passed on
	// subqueries are those of GROUP BY that have been analysed, so that the select list finds the same keys.
	subqueries map[*plan.Nested]plan.Expr

	steps     []*step
	stepOf    map[plan.ColumnID]*step
	width     int  // of the input
	isChained bool // it is one of several in a chain of verbs
	pads      bool // a generator may give rows that have none of the input's values
}

// An output is a column of the select list.
type output struct {
	name, qualifier string
	aliased         bool
	syntax, expr    plan.Expr
	pos             fault.Pos
	named           plan.Expr // a step's column, once a name has referred to it
}

// A step adds columns after grouping: an output that others use, a generator's
// columns, or a window function. It is an operator that has no input yet.
type step struct {
	op    plan.Operator
	level int // above that of every step that it reads
	pos   fault.Pos
	done  bool
}

// find returns the output that a name starts with, or nil.
func (b *block) find(id *plan.Ident, lateral bool) (found *output) {
	for _, i := range b.index.find(id.Parts[0], len(b.outputs), func(i int) string { return b.outputs[i].name }) {
		switch out := b.outputs[i]; {
		case lateral && !out.aliased:
		case found == nil:
			found = out
		case lateral:
			bind.Fail(id.Pos, "AMBIGUOUS_LATERAL_COLUMN_ALIAS", "two earlier columns are named %s", quoteName(out.name))
		case b.same.Of(found.expr) != b.same.Of(out.expr):
			bind.Fail(id.Pos, "AMBIGUOUS_REFERENCE", "two selected columns are named %s", quoteName(out.name))
		}
	}
	return found
}

// refer returns an output's value, which is then computed only once.
func (a *analyzer) refer(b *block, out *output) plan.Expr {
	switch out.expr.(type) {
	case *plan.ColumnRef, *plan.Literal:
		return out.expr
	}
	if out.named == nil {
		item := a.IDs.Item(out.name, out.expr)
		item.Nullable = item.Nullable || b.hasSets()
		b.addStep(&plan.Project{Items: []plan.Item{item}}, out.pos, item.Column)
		out.named = plan.Ref(item.Column)
	}
	return out.named
}

func (b *block) hasSets() bool {
	g := b.syntax.GroupBy
	return g != nil && (g.Multiple || len(g.Sets) > 1)
}

func (b *block) addStep(op plan.Operator, pos fault.Pos, cols ...plan.Column) {
	s := &step{op: op, pos: pos}
	for _, needed := range b.stepsRead(plan.Exprs(op)...) {
		s.level = max(s.level, needed.level+1)
	}
	if b.stepOf == nil {
		b.stepOf = map[plan.ColumnID]*step{}
	}
	for _, c := range cols {
		b.stepOf[c.ID] = s
	}
	b.steps = append(b.steps, s)
}

// stepsRead returns the steps whose columns the expressions read themselves.
func (b *block) stepsRead(exprs ...plan.Expr) (steps []*step) {
	if len(b.steps) == 0 {
		return nil
	}
	for _, e := range exprs {
		for c := range plan.Reads(e) {
			if s := b.stepOf[c.ID]; s != nil {
				steps = append(steps, s)
			}
		}
	}
	return steps
}

// stepsNeeded returns the steps that e reads, directly or through others.
func (b *block) stepsNeeded(e plan.Expr) []*step {
	steps := lo.Uniq(b.stepsRead(e))
	for i := 0; i < len(steps); i++ {
		steps = lo.Union(steps, b.stepsRead(plan.Exprs(steps[i].op)...))
	}
	return steps
}

// takeSteps stacks those of the steps that are not yet done on op.
func (a *analyzer) takeSteps(b *block, op plan.Operator, steps []*step) plan.Operator {
	levels := lo.GroupBy(steps, func(s *step) int { return s.level })
	isLong := b.isChained || len(levels) >= a.longChain()
	var pending [][]plan.Item // levels that have had nothing else
	for _, level := range slices.Sorted(maps.Keys(levels)) {
		var items []plan.Item
		var windows []*plan.Window
		for _, s := range levels[level] {
			if s.done {
				continue
			}
			s.done = true
			switch n := s.op.(type) {
			case *plan.Project:
				items = append(items, n.Items...)
			case *plan.Generate:
				n.Input, op, pending = a.extendBy(op, pending, isLong), n, nil
			case *plan.Window:
				windows = append(windows, n)
			}
		}
		// Windows of one partitioning and order share an operator.
		for _, alike := range lo.PartitionBy(windows, b.windowKey) {
			w := alike[0]
			w.Measures = lo.FlatMap(alike, func(other *plan.Window, _ int) []plan.Measure { return other.Measures })
			w.Input, op, pending = a.extendBy(op, pending, isLong), w, nil
		}
		if len(windows) > 0 && len(levels) > 1 {
			a.grow(b.width + len(steps)/2) // on average, as it passes on all before it
		}
		if items != nil {
			pending = append(pending, items)
		}
	}
	return a.extendBy(op, pending, isLong)
}

func (b *block) windowKey(w *plan.Window) string {
	return b.keyOf(w.PartitionBy...) + b.keyOf(plan.SortExprs(w.OrderBy)...) + directionsKey(w.OrderBy)
}

// keyOf identifies a list of expressions, any of which may be nil.
func (b *block) keyOf(exprs ...plan.Expr) string {
	return numbersKey(lo.Map(exprs, func(e plan.Expr, _ int) int {
		if e == nil {
			return -1
		}
		return b.same.Of(e)
	})...)
}

func directionsKey(keys []plan.SortKey) string {
	return numbersKey(lo.Map(keys, func(k plan.SortKey, _ int) int {
		return lo.Ternary(k.Descending, 2, 0) + lo.Ternary(k.NullsFirst, 1, 0)
	})...)
}

// numbersKey starts with their count, so that keys can be joined.
func numbersKey(numbers ...int) string {
	key := binary.AppendVarint(make([]byte, 0, 32), int64(len(numbers)))
	for _, n := range numbers {
		key = binary.AppendVarint(key, int64(n))
	}
	return string(key)
}

// A callKey is the same for identical calls of an aggregate or window function.
type callKey struct {
	function               *function.Function
	name, details          string
	distinct, ignoresNulls bool
}

// remember returns the column of an identical earlier call, or records that of m.
func (b *block) remember(m plan.Measure, call *plan.Invoke, window string) (col plan.Column, known bool) {
	if m.Bound.Func.Volatile {
		return m.Column, false
	}
	details := b.keyOf(m.Args...) + b.keyOf(m.Filter) + directionsKey(call.OrderBy) + window
	key := callKey{m.Bound.Func, strings.ToLower(call.Name), details, m.Distinct, call.IgnoreNulls}
	col, known = b.calls[key]
	if known {
		return col, true
	}
	if b.calls == nil {
		b.calls = map[callKey]plan.Column{}
	}
	b.calls[key] = m.Column
	return m.Column, false
}

// replace rewrites e from the top, putting a column in place of each part that one computes.
func (b *block) replace(e plan.Expr, columns map[int]plan.Expr) plan.Expr {
	if column, ok := columns[b.sameKey.of(e)]; ok {
		return column
	}
	if subquery, ok := e.(*plan.Subquery); ok {
		outer := map[plan.ColumnID]plan.Expr{}
		for _, c := range plan.OuterColumns(subquery.Query) {
			outer[c.ID] = b.replace(plan.Ref(c), columns)
		}
		e = &plan.Subquery{Kind: subquery.Kind, Query: plan.SubstituteOuter(subquery.Query, outer), Test: subquery.Test, Pos: subquery.Pos}
	}
	return plan.MapOperands(e, func(operand plan.Expr) plan.Expr { return b.replace(operand, columns) })
}
