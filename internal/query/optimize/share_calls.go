package optimize

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// shareCalls has an operator read, as a column, the result of a call that an operator
// below it makes anyway. The call stays where it was, behind the same guards, and is
// only taken from where it runs on every row that goes on.
func (o *optimizer) shareCalls(root plan.Operator) plan.Operator {
	if o.Query.Settings.NoReuse || !hasCallWorthSharing(root) {
		return root // and spare a survey of every shared result below it
	}
	s := &sharer{
		optimizer: o, defined: substitution{}, expanded: map[plan.Expr]plan.Expr{},
		first: map[int]int{}, repeated: map[int]bool{}, surveyed: map[*plan.SharedResult]bool{},
	}
	s.survey(root)
	if len(s.repeated) == 0 {
		return root
	}
	return o.mergeProjections(o.pruneColumns(s.share(root)))
}

func hasCallWorthSharing(root plan.Operator) bool {
	for n := range plan.Operators(root) {
		for _, e := range plan.Exprs(n) {
			if !isTrivial(e) && plan.HasCall(e, func(call *plan.Call) bool { return isWorthSharing(call) }) {
				return true
			}
		}
	}
	return false
}

// A sharer first finds which calls might be repeated, so that it searches only for those.
type sharer struct {
	*optimizer
	defined   substitution // every computed column, in terms of the scans
	expanded  map[plan.Expr]plan.Expr
	operators int
	first     map[int]int // for each call, the operator that it was first seen in
	repeated  map[int]bool
	surveyed  map[*plan.SharedResult]bool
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
	switch n := n.(type) {
	case *plan.Project:
		maps.Copy(s.defined, definitions(n.Items))
	case *plan.Union:
		maps.Copy(s.defined, renaming(n.Cols, n.Inputs[0].Columns()))
	case *plan.Shared:
		if !s.surveyed[n.Result] {
			s.surveyed[n.Result] = true
			s.survey(n.Result.Input)
		}
		maps.Copy(s.defined, renaming(n.Cols, at(n.Result.Input.Columns(), n.Fields)))
	}
}

// expand writes e without computed columns. It ignores the NULLs that outer joins add,
// so two expressions that expand alike may yet differ.
func (s *sharer) expand(e plan.Expr) plan.Expr {
	if s.expanded[e] == nil {
		if c, ok := asColumn(e); ok && s.defined[c.ID] != nil {
			s.expanded[e] = e // a domain join's left side keeps its ids, and so is defined by them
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
		slices.ContainsFunc(call.Args, func(arg plan.Expr) bool { return !vec.LayoutOf(plan.TypeOf(arg)).IsFixed() })
}

func (s *sharer) share(n plan.Operator) plan.Operator {
	n = s.mapInputs(n, s.share)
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

// shareWithSubquery has a subquery read the user calls on outer columns that are made
// anyway: by the lifter's input, or for every row by the operator that holds the subquery.
func (l *lifter) shareWithSubquery(n plan.Operator) plan.Operator {
	var reuse func(plan.Expr) plan.Expr
	reuse = func(e plan.Expr) plan.Expr {
		call, ok := e.(*plan.Call)
		if !ok || call.Bound.Func.Builtin || plan.IsVolatile(e) || plan.HasSubquery(e) || !setOf(l.input.Columns()).covers(e) {
			return plan.MapOperands(e, reuse)
		}
		provider, col := l.provide(l.input, e)
		if provider == nil && slices.ContainsFunc(l.certain, func(other plan.Expr) bool { return l.alwaysComputes(other, e) }) {
			provider, col = l.withColumn(l.input, e)
		}
		if provider == nil {
			return plan.MapOperands(e, reuse)
		}
		l.input = provider
		return plan.Ref(col)
	}
	return plan.MapExprs(l.MapInputs(n, l.shareWithSubquery), reuse)
}
