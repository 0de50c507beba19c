package optimize

import (
	"cmp"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/analyze/bind"
	"github.com/weft/weft/internal/function"
	"github.com/weft/weft/internal/plan"
	"github.com/weft/weft/internal/vec"
	"github.com/weft/weft/types"
)

// shareCalls has an operator read, as a column, the result of a call that an operator
// below it makes anyway. The call stays where it was, behind the same guards, and is
// only taken from where it runs on every row that goes on.
func (o *optimizer) shareCalls(root plan.Operator) plan.Operator {
	s := &sharer{optimizer: o, defined: substitution{}, expanded: map[plan.Expr]plan.Expr{}, first: map[int]int{}, repeated: map[int]bool{}}
	if s.survey(root); len(s.repeated) == 0 {
		return root
	}
	return s.share(root)
}

// A sharer first finds which calls might be repeated, so that it searches only for those.
type sharer struct {
	*optimizer
	defined   substitution // every computed column, in terms of the scans
	expanded  map[plan.Expr]plan.Expr
	operators int
	first     map[int]int // for each call, the operator that it was first seen in
	repeated  map[int]bool
}

func (s *sharer) survey(n plan.Operator) {
	for _, input := range plan.Inputs(n) {
		s.survey(input)
	}
	s.operators++
	for _, e := range plan.Exprs(n) {
		if isTrivial(e) {
			continue
		}
		for part := range plan.Walk(e) {
			if !isWorthSharing(part) {
				continue
			}
			id := s.same.Of(s.expand(part))
			s.first[id] = cmp.Or(s.first[id], s.operators)
			if s.first[id] != s.operators {
				s.repeated[id] = true
			}
		}
	}
	if project, ok := n.(*plan.Project); ok {
		maps.Copy(s.defined, definitions(project.Items))
	}
}

// expand writes e without computed columns. It ignores the NULLs that outer joins add,
// so two expressions that expand alike may yet differ.
func (s *sharer) expand(e plan.Expr) plan.Expr {
	if s.expanded[e] == nil {
		if c, ok := asColumn(e); ok && s.defined[c.ID] != nil {
			s.expanded[e] = s.expand(s.defined[c.ID])
		} else {
			s.expanded[e] = plan.MapOperands(e, s.expand)
		}
	}
	return s.expanded[e]
}

// isWorthSharing picks user code, and the built-ins that work through strings or collections.
func isWorthSharing(e plan.Expr) bool {
	call, ok := e.(*plan.Call)
	if !ok || call.Bound.Func.Volatile {
		return false
	}
	return !call.Bound.Func.Builtin || call.Type() != types.BooleanType && call.Bound.Func.Name != plan.GetField &&
		slices.ContainsFunc(call.Args, func(arg plan.Expr) bool { return vec.LayoutOf(plan.TypeOf(arg)) >= vec.String })
}

func (s *sharer) share(n plan.Operator) plan.Operator {
	n = mapInputs(n, s.share)
	inputs := plan.Inputs(n)
	var reuse func(plan.Expr) plan.Expr
	reuse = func(e plan.Expr) plan.Expr {
		if isWorthSharing(e) && s.repeated[s.same.Of(s.expand(e))] && !plan.IsVolatile(e) {
			for i, input := range inputs {
				if !setOf(input.Columns()).covers(e) {
					continue
				}
				if provider, col := s.provide(input, e); provider != nil {
					inputs[i], s.defined[col.ID] = provider, cmp.Or(s.defined[col.ID], e)
					return plan.Ref(col)
				}
			}
		}
		return plan.MapOperands(e, reuse)
	}
	n = plan.MapExprs(n, reuse)
	next := -1
	return plan.MapInputs(n, func(plan.Operator) plan.Operator { next++; return inputs[next] })
}

// provide returns n with a column that holds e, or nil if neither n nor its inputs compute e.
func (s *sharer) provide(n plan.Operator, e plan.Expr) (plan.Operator, plan.Column) {
	switch n := n.(type) {
	case *plan.Project:
		return s.provideFromProject(n, e)
	case *plan.Join:
		return s.provideFromJoin(*n, e)
	case *plan.Aggregate:
		// A function of the keys is the same for a whole group, so it can be one more key.
		keys := wholeGroups(n.Keys)
		if !setOf((&plan.Aggregate{Keys: keys}).Columns()).covers(e) || len(keys) == 0 || hasFloat(plan.TypeOf(e)) || !function.Orderable(plan.TypeOf(e)) {
			break
		}
		if input, col := s.provide(n.Input, plan.Substitute(e, definitions(keys))); input != nil && !setOf(n.Columns())[col.ID] {
			return &plan.Aggregate{Input: input, Keys: slices.Concat(n.Keys, plan.Keep([]plan.Column{col})), Measures: n.Measures}, col
		}
	case *plan.Filter, *plan.Sort, *plan.Limit, *plan.Window, *plan.Generate:
		return s.provideFromInput(n, e)
	}
	return nil, plan.Column{}
}

// provideFromInput is for operators that pass their input's columns on.
func (s *sharer) provideFromInput(n plan.Operator, e plan.Expr) (plan.Operator, plan.Column) {
	input := plan.Inputs(n)[0]
	cols := setOf(input.Columns())
	generate, _ := n.(*plan.Generate)
	pads := generate != nil && !generate.Bound.Func.Builtin
	if !cols.covers(e) || pads && !cols.makeNull(e) {
		return nil, plan.Column{}
	}
	provider, col := s.provide(input, e)
	if provider == nil {
		certain := unguarded(n)
		place := slices.IndexFunc(certain, func(part plan.Expr) bool { return s.alwaysComputes(part, e) })
		if place < 0 {
			return nil, col
		}
		if _, ok := n.(*plan.Filter); ok {
			input, n = s.Filter(input, certain[:place]...), s.Filter(input, certain[place:]...)
		}
		provider, col = s.compute(input, e)
	}
	n = s.reading(withInput(n, provider), e, col)
	col.Nullable = col.Nullable || pads
	return n, col
}

// unguarded returns the expressions that n computes for all the rows that it gives.
func unguarded(n plan.Operator) []plan.Expr {
	switch n := n.(type) {
	case *plan.Filter:
		return plan.Conjuncts(n.Cond)
	case *plan.Window:
		all := *n
		all.Measures = lo.Filter(n.Measures, func(m plan.Measure, _ int) bool { return m.Filter == nil })
		return plan.Exprs(&all)
	}
	return plan.Exprs(n)
}

func (s *sharer) provideFromProject(n *plan.Project, e plan.Expr) (plan.Operator, plan.Column) {
	if e = plan.Substitute(e, definitions(n.Items)); plan.IsVolatile(e) {
		return nil, plan.Column{}
	}
	for _, item := range n.Items {
		if !isTrivial(item.Expr) && s.same.Of(item.Expr) == s.same.Of(e) {
			return n, item.Column
		}
	}
	provider, col := s.provide(n.Input, e)
	if provider == nil {
		if !slices.ContainsFunc(n.Items, func(item plan.Item) bool { return s.alwaysComputes(item.Expr, e) }) {
			return nil, col
		}
		item := s.IDs.Item("shared", e) // the evaluator computes it once for both items
		return &plan.Project{Input: n.Input, Items: append(slices.Clip(n.Items), item)}, item.Column
	}
	items := n.Items
	if !setOf(n.Columns())[col.ID] {
		items = append(slices.Clip(items), plan.Item{Column: col, Expr: plan.Ref(col)})
	}
	return &plan.Project{Input: provider, Items: items}, col
}

func (s *sharer) provideFromJoin(j plan.Join, e plan.Expr) (plan.Operator, plan.Column) {
	for _, side := range []*plan.Operator{&j.Left, &j.Right} {
		cols := setOf((*side).Columns())
		pads := j.Kind == plan.Full || side == &j.Left && j.Kind == plan.Right || side == &j.Right && (j.Kind == plan.Left || j.Kind == plan.Single)
		if !cols.covers(e) || !cols.touches(e) || pads && !cols.makeNull(e) {
			continue
		}
		provider, col := s.provide(*side, e)
		if conds := plan.Conjuncts(j.On); provider == nil && len(conds) > 0 && s.alwaysComputes(conds[0], e) {
			provider, col = s.compute(*side, e) // the join computes its first key for every row
		}
		if provider != nil {
			*side = provider
			join := s.reading(&j, e, col)
			col.Nullable = col.Nullable || pads
			return join, col
		}
	}
	return nil, plan.Column{}
}

func (s *sharer) compute(input plan.Operator, e plan.Expr) (plan.Operator, plan.Column) {
	item := s.IDs.Item("shared", e)
	return bind.Extend(input, item), item.Column
}

// alwaysComputes reports whether part is in e, and under no guard there.
func (s *sharer) alwaysComputes(e, part plan.Expr) bool {
	call, ok := e.(*plan.Call)
	if !ok {
		return false
	}
	for i, arg := range call.Args {
		if call.Bound.Mode(i) < function.Lazy && s.alwaysComputes(arg, part) {
			return true
		}
	}
	return s.same.Of(e) == s.same.Of(part)
}

// reading returns n with col in place of part.
func (s *sharer) reading(n plan.Operator, part plan.Expr, col plan.Column) plan.Operator {
	var replace func(plan.Expr) plan.Expr
	replace = func(e plan.Expr) plan.Expr {
		if s.same.Of(e) == s.same.Of(part) {
			return plan.Ref(col)
		}
		return plan.MapOperands(e, replace)
	}
	return plan.MapExprs(n, replace)
}
