package optimize

import (
	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
)

// A demand is what one reader asks of a shared result: conditions on single columns, by their places.
type demand map[int][]plan.Expr

// filterShared drops the rows of a shared result that none of its readers wants: if each has
// conditions on a column, a row must meet those of one. They are harmless, and the readers keep theirs.
func (o *optimizer) filterShared(n plan.Operator) plan.Operator {
	if len(o.demands) == 0 {
		return n
	}
	var conds []plan.Expr
	for field, stored := range n.Columns() {
		if !lo.EveryBy(o.demands, func(d demand) bool { return d[field] != nil }) {
			continue
		}
		asked := lo.Map(o.demands, func(d demand, _ int) plan.Expr {
			cond := o.And(d[field]...)
			read, _ := onlyColumn(cond)
			return plan.Substitute(cond, substitution{read.ID: plan.Ref(stored)})
		})
		conds = append(conds, o.Or(o.unique(asked)...))
	}
	if !isSmall(conds) { // they would double at each link of a chain of results
		return n
	}
	return o.Filter(n, conds...)
}

// noteDemands adds that of each reader in a plan whose filters have been pushed down.
func noteDemands(demands map[*plan.SharedResult][]demand, root plan.Operator) {
	var visit func(n plan.Operator, conds []plan.Expr)
	visit = func(n plan.Operator, conds []plan.Expr) {
		switch n := n.(type) {
		case *plan.Filter:
			visit(n.Input, lo.Ternary(isVolatile(n), nil, plan.Conjuncts(n.Cond)))
		case *plan.Shared:
			d, places := demand{}, plan.Positions(n.Cols)
			for _, cond := range conds {
				if c, ok := onlyColumn(cond); ok && plan.IsHarmless(cond) && !runsUserCode(cond) {
					field := n.Fields[places[c.ID]]
					d[field] = append(d[field], cond)
				}
			}
			demands[n.Result] = append(demands[n.Result], d)
		default:
			for _, input := range plan.Inputs(n) {
				visit(input, nil)
			}
		}
	}
	visit(root, nil)
}

func onlyColumn(e plan.Expr) (only plan.Column, ok bool) {
	for c := range plan.References(e) {
		if ok && c.ID != only.ID {
			return only, false
		}
		only, ok = c, true
	}
	return only, ok
}

// isSmall reports whether some expressions are few enough parts to be copied freely.
func isSmall(exprs []plan.Expr) bool { return plan.HasAtMost(512, exprs...) }
