package optimize

import (
	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/plan"
)

// hintScans tells each scan of the filters that its rows must pass, so that it can skip
// the splits in which none would. The filters stay.
func (o *optimizer) hintScans(n plan.Operator) plan.Operator { return o.hint(n, nil) }

func (o *optimizer) hint(n plan.Operator, conds []plan.Expr) plan.Operator {
	o.Poll()
	if len(conds) > 0 && isVolatile(n) {
		conds = nil
	}
	switch n := n.(type) {
	case *plan.Scan:
		if len(conds) > 0 {
			hinted := *n
			hinted.Hints = conds
			return &hinted
		}
	case *plan.Filter:
		return plan.WithInput(n, o.hint(n.Input, append(bounded(plan.Conjuncts(n.Cond)), conds...)))
	case *plan.Project:
		if len(conds) > 0 {
			const most = 64 // or a long chain of filters would rewrite them all at each link
			return plan.WithInput(n, o.hint(n.Input, bounded(substituteAll(conds[:min(len(conds), most)], definitions(n.Items)))))
		}
	case *plan.Union:
		if !o.fitsCopies(conds, len(n.Inputs)) {
			break
		}
		return o.MapInputs(n, func(input plan.Operator) plan.Operator {
			return o.hint(input, substituteAll(conds, renaming(n.Cols, input.Columns())))
		})
	case *plan.Join:
		if n.Kind == plan.Inner && len(conds) > 0 {
			return o.MapInputs(n, func(input plan.Operator) plan.Operator {
				side := setOf(input.Columns())
				return o.hint(input, lo.Filter(conds, func(e plan.Expr, _ int) bool { return side.covers(e) }))
			})
		}
	}
	return o.MapInputs(n, o.hintScans)
}

// bounded returns the conditions that the ranges of their columns may rule out.
func bounded(conds []plan.Expr) []plan.Expr {
	return lo.Filter(conds, func(e plan.Expr, _ int) bool {
		const mostCalls = 256 // substitution can double a condition at each projection
		calls := 0
		return !plan.HasCall(e, func(c *plan.Call) bool {
			calls++
			return calls > mostCalls || c.Bound.Func.Volatile || !c.Bound.Func.Builtin && c.Bound.Domain == nil
		})
	})
}
