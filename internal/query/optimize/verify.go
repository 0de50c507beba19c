package optimize

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// verify fails, if the settings ask for it, unless a plan is well formed and has the given columns.
func (o *optimizer) verify(n plan.Operator, cols []plan.Column, after ...string) {
	if !o.Query.Settings.Verify {
		return
	}
	_, err := bind.Catch(func() bool {
		verifyRefs(plan.Refs(cols), verifyPlan(n, nil))
		return true
	})
	if err != nil {
		bind.Fail(fault.Pos{}, "INTERNAL_ERROR", "after %s: %v, in\n%s", strings.Join(after, ""), err, plan.Format(n))
	}
}

// A visibility is the columns that an expression may read, from the outermost query's inwards.
type visibility []map[plan.ColumnID]plan.Column

func (v visibility) with(cols []plan.Column) visibility {
	byID := make(map[plan.ColumnID]plan.Column, len(cols))
	for _, c := range cols {
		require(!lo.HasKey(byID, c.ID), "%s#%d is defined twice", c.Name, c.ID)
		byID[c.ID] = c
	}
	return append(slices.Clip(v), byID)
}

func require(holds bool, format string, args ...any) {
	if !holds {
		bind.Check(fault.Pos{}, fmt.Errorf(format, args...))
	}
}

// verifyPlan returns what can be read of n's rows. It leaves shared results to their own turn.
func verifyPlan(n plan.Operator, outer visibility) visibility {
	var inputs []plan.Column
	join, _ := n.(*plan.Join)
	for _, input := range plan.Inputs(n) {
		if join != nil && join.Lateral {
			verifyPlan(input, outer.with(inputs))
		} else {
			verifyPlan(input, outer)
		}
		inputs = append(inputs, input.Columns()...)
	}
	switch n := n.(type) {
	case *plan.Scan:
		inputs = n.Cols
	case *plan.Extend:
		inputs = n.Columns()
	case *plan.Union:
		inputs = nil // they go by position
	}
	verifyRefs(plan.Exprs(n), outer.with(inputs))
	verifyTypes(n)
	return outer.with(n.Columns())
}

func verifyRefs(exprs []plan.Expr, visible visibility) {
	for _, e := range exprs {
		inner := visible
		switch e := e.(type) {
		case *plan.ColumnRef:
			verifyRef(e.Column, visible)
		case *plan.Call:
			verifyArgs(e.Bound, e.Args)
		case *plan.Lambda:
			inner = visible.with(e.Params)
		case *plan.Subquery:
			inner = verifyPlan(e.Query, visible)
		case *plan.Literal:
		default:
			require(false, "%s is not analysed", plan.FormatExpr(e))
		}
		verifyRefs(plan.Operands(e), inner)
	}
}

func verifyRef(ref plan.Column, visible visibility) {
	for _, level := range slices.Backward(visible) {
		if c, ok := level[ref.ID]; ok {
			require(c.Type == ref.Type, "%s#%d is %v, but is read as %v", ref.Name, ref.ID, c.Type, ref.Type)
			require(ref.Nullable || !c.Nullable, "%s#%d may be NULL, but is read as if it couldn't", ref.Name, ref.ID)
			return
		}
	}
	require(false, "%s#%d is read, but no input has it", ref.Name, ref.ID)
}

func verifyArgs(bound *function.Bound, args []plan.Expr) {
	requireTypes("the arguments of "+bound.Func.Name, typesOf(args), bound.Params[:min(len(args), len(bound.Params))])
}

// verifyTypes checks that what n computes is of the types that it declares.
func verifyTypes(n plan.Operator) {
	var rows [][]plan.Expr
	var measures []plan.Measure
	switch n := n.(type) {
	case *plan.Filter:
		requireConditions(n.Cond)
	case *plan.Join:
		requireConditions(n.On, n.Test)
	case *plan.Project:
		rows = [][]plan.Expr{plan.Exprs(n)}
	case *plan.Values:
		rows = n.Rows
	case *plan.Expand:
		rows = n.Rows
	case *plan.Union:
		rows = lo.Map(n.Inputs, func(input plan.Operator, _ int) []plan.Expr { return plan.Refs(input.Columns()) })
	case *plan.Shared:
		rows = [][]plan.Expr{plan.Refs(at(n.Result.Input.Columns(), n.Fields))}
	case *plan.Aggregate:
		requireTypes("the keys", typesOf(plan.ItemExprs(n.Keys)), plan.Types(n.Columns()[:len(n.Keys)]))
		measures = n.Measures
	case *plan.Window:
		measures = n.Measures
	}
	for _, row := range rows {
		requireTypes("the columns", typesOf(row), plan.Types(n.Columns()))
	}
	for _, m := range measures {
		if m.Phase.TakesStates() {
			requireTypes("the states of "+m.Name, typesOf(m.Args), []types.Type{m.Bound.State})
		} else {
			verifyArgs(m.Bound, m.Args)
		}
		requireConditions(m.Filter)
		result := lo.Ternary(m.Phase.GivesStates(), m.Bound.State, m.Bound.Result)
		require(m.Type == result, "%s is %v, not %v", m.Name, result, m.Type)
	}
}

func requireConditions(conds ...plan.Expr) {
	for _, cond := range lo.Compact(conds) {
		require(plan.TypeOf(cond) == types.BooleanType, "a condition is %v", plan.TypeOf(cond))
	}
}

func requireTypes(what string, got, want []types.Type) {
	require(slices.Equal(got, want), "%s are %v, not %v", what, got, want)
}

func typesOf(exprs []plan.Expr) []types.Type {
	return lo.Map(exprs, func(e plan.Expr, _ int) types.Type { return plan.TypeOf(e) })
}
