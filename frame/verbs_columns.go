package frame

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/expr"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// columns are those of a verb's input, which are known only in analysis.
type columns = plan.ColumnRefs

// reshape adds a verb whose syntax depends on its input's columns.
func (df *DataFrame) reshape(verb string, build func(input plan.Node, cols columns) (plan.Node, error)) *DataFrame {
	return df.derive(&plan.Derived{Verb: verb, Input: df.input(), Build: build})
}

// reshapeEach is reshape for a verb that is [plan.Derived.Columnwise], and touches the named columns or else any.
func (df *DataFrame) reshapeEach(verb string, touches []string, build func(input plan.Node, cols columns) (plan.Node, error)) *DataFrame {
	return df.derive(&plan.Derived{Verb: verb, Input: df.input(), Build: build, Columnwise: true, Touches: touches})
}

// selecting applies a verb to expressions once their selectors have been written out.
func (df *DataFrame) selecting(verb string, exprs []plan.Expr, apply func(*DataFrame, []expr.Expr) *DataFrame) *DataFrame {
	return df.reshape(verb, func(input plan.Node, cols columns) (plan.Node, error) {
		expanded, err := plan.ExpandSelectors(exprs, cols, true)
		return apply(&DataFrame{node: input}, lo.Map(expanded, func(e plan.Expr, _ int) expr.Expr {
			if ref, ok := e.(*plan.ColumnRef); ok {
				e = plan.Col(ref.Column.Name)
			}
			return expr.Expr(plan.Wrap(e))
		})).input(), err
	})
}

func aliased(e plan.Expr, names ...string) plan.Expr { return &plan.Alias{Expr: e, Names: names} }

// uncast returns what a chain of casts starts with.
func uncast(e plan.Expr) plan.Expr {
	if call, ok := e.(*plan.Invoke); ok && (call.Name == plan.Cast || call.Name == plan.TryCast) && len(call.Args) == 2 {
		return uncast(call.Args[0])
	}
	return e
}

// keepName gives a cast of a column that column's name.
func keepName(e plan.Expr, _ int) plan.Expr {
	inner := uncast(e)
	if inner == e {
		return e
	}
	switch inner := inner.(type) {
	case *plan.Ident:
		return aliased(e, lo.LastOrEmpty(inner.Parts))
	case *plan.Alias:
		return aliased(e, inner.Names...)
	}
	return e
}

// replacedBy returns the places of the columns that WithColumn replaces with e, and e under its name.
func replacedBy(cols columns, e plan.Expr) ([]int, plan.Expr) {
	if id, ok := uncast(e).(*plan.Ident); ok && plan.Expr(id) != e {
		// A struct's field is not the column of its name.
		isColumn := len(id.Parts) == 1 || len(id.Parts) == 2 && cols.Find(id.Parts[0]) == nil
		if places := cols.Find(lo.LastOrEmpty(id.Parts)); isColumn && len(places) == 1 {
			return places, aliased(e, cols[places[0]].Column.Name)
		}
		return nil, keepName(e, 0)
	}
	e = keepName(e, 0)
	if alias, ok := e.(*plan.Alias); ok {
		return lo.FlatMap(alias.Names, func(name string, _ int) []int { return cols.Find(name) }), e
	}
	return nil, e
}

// WithColumn adds columns at the end. One that is given the name of an existing column, or is
// a cast of it, takes its place. A table function gives a row for each one that it yields.
func (df *DataFrame) WithColumn(exprs ...expr.Expr) *DataFrame {
	added := plan.Spread([]any{exprs})
	if plan.HasSelector(added...) {
		return df.selecting("WithColumn", added, func(df *DataFrame, exprs []expr.Expr) *DataFrame { return df.WithColumn(exprs...) })
	}
	return df.reshapeEach("WithColumn", lo.FlatMap(added, namesOf), func(input plan.Node, cols columns) (plan.Node, error) {
		items := cols.Exprs()
		for _, e := range added {
			replaced, e := replacedBy(cols, e)
			if len(replaced) == 0 {
				items = append(items, e)
				continue
			}
			for _, i := range replaced {
				if items[i] != cols[i] {
					return nil, fault.New("COLUMN_ALREADY_EXISTS", "WithColumn replaces %q twice", cols[i].Column.Name)
				}
				items[i] = nil
			}
			items[replaced[0]] = e
		}
		return &plan.Select{From: input, Items: lo.Compact(items), KeepsOrder: true}, nil
	})
}

// namesOf returns those that [replacedBy] looks for.
func namesOf(e plan.Expr, _ int) []string {
	switch e := uncast(e).(type) {
	case *plan.Ident:
		return e.Parts
	case *plan.Alias:
		return e.Names
	}
	return nil
}

// Drop removes columns, given by name or by [expr.Path]. One that isn't there is an error.
func (df *DataFrame) Drop(cols ...any) *DataFrame {
	star, dropped := &plan.Star{}, plan.Spread(cols)
	if plan.HasSelector(dropped...) {
		return df.selecting("Drop", dropped, func(df *DataFrame, exprs []expr.Expr) *DataFrame {
			return df.Drop(lo.UniqBy(exprs, func(e expr.Expr) string { return strings.ToLower(e.String()) }))
		})
	}
	for _, e := range dropped {
		name, ok := e.(*plan.Ident)
		if !ok {
			return df.fail(fmt.Errorf("only a column can be dropped, not %s", plan.FormatExpr(e)))
		}
		star.Except = append(star.Except, name)
	}
	return df.derive(&plan.Select{From: df.input(), Items: []plan.Expr{star}, KeepsOrder: true})
}

// Rename changes the name of a column.
func (df *DataFrame) Rename(from, to string) *DataFrame {
	return df.reshapeEach("Rename", []string{from}, func(input plan.Node, cols columns) (plan.Node, error) {
		places, err := cols.Places([]string{from})
		items := cols.Exprs()
		for _, i := range places {
			items[i] = aliased(cols[i], to)
		}
		return &plan.Select{From: input, Items: items}, err
	})
}

// DropNulls removes the rows that have a NULL in any of the named columns, or in any
// column if none is named.
func (df *DataFrame) DropNulls(names ...string) *DataFrame {
	names = slices.Clone(names)
	return df.reshapeEach("DropNulls", names, func(input plan.Node, cols columns) (plan.Node, error) {
		places, err := cols.Places(names)
		tests := lo.Map(places, func(i, _ int) plan.Expr { return plan.NewInvoke(plan.IsNotNull, cols[i]) })
		if len(tests) > 1 {
			return &plan.Select{From: input, Where: plan.NewInvoke(plan.And, tests...)}, err
		}
		return &plan.Select{From: input, Where: lo.FirstOrEmpty(tests)}, err
	})
}

// FillNulls replaces the NULLs of the named columns with a Go value, or those of every
// column that the value suits if none is named. Columns keep their types: a value suits
// its own type, an integer suits any number, and a fraction any number but an integer.
func (df *DataFrame) FillNulls(value any, names ...string) *DataFrame {
	names, operand := slices.Clone(names), plan.Operand(value)
	return df.reshapeEach("FillNulls", names, func(input plan.Node, cols columns) (plan.Node, error) {
		fill, ok := operand.(*plan.Literal)
		if !ok {
			return nil, fmt.Errorf("NULLs can only be filled with a constant, not %s", plan.FormatExpr(operand))
		}
		places, err := cols.Places(names)
		items := cols.Exprs()
		for _, i := range places {
			switch c := cols[i].Column; {
			case suits(fill.Type(), c.Type):
				items[i] = aliased(plan.NewInvoke("coalesce", cols[i], cast(fill, c.Type)), c.Name)
			case len(names) > 0:
				return nil, fault.New("DATATYPE_MISMATCH", "%q is %v, so it can't be filled with %s", c.Name, c.Type, plan.FormatExpr(fill))
			}
		}
		return &plan.Select{From: input, Items: items}, err
	})
}

func suits(value, column types.Type) bool {
	return value == column || plan.IsNumber(value) && plan.IsNumber(column) && (value.Kind().IsInteger() || !column.Kind().IsInteger())
}

func cast(e plan.Expr, to types.Type) plan.Expr { return plan.NewInvoke(plan.Cast, e, plan.Null(to)) }

var statistics = []struct {
	label, function string
	applies         func(types.Type) bool
}{
	{"count", "count", func(types.Type) bool { return true }},
	{"mean", "avg", plan.IsNumber},
	{"stddev", "stddev", plan.IsNumber},
	{"min", "min", function.Sortable},
	{"max", "max", function.Sortable},
}

// Describe summarises each column as text, in five rows: count, mean, stddev, min and
// max. The first column, summary, holds those words. What doesn't apply is NULL.
func (df *DataFrame) Describe() *DataFrame {
	return df.reshape("Describe", func(input plan.Node, cols columns) (plan.Node, error) {
		rows := plan.NewInvoke("stack", plan.Lit(types.IntType, int32(len(statistics))))
		for _, s := range statistics {
			rows.Args = append(rows.Args, plan.Lit(types.StringType, s.label))
			for _, ref := range cols {
				var cell plan.Expr = plan.Null(types.StringType)
				if s.applies(ref.Type()) {
					cell = cast(plan.NewInvoke(s.function, ref), types.StringType)
				}
				rows.Args = append(rows.Args, cell)
			}
		}
		names := append([]string{"summary"}, cols.Names()...)
		return &plan.Select{From: input, Items: []plan.Expr{aliased(rows, names...)}, GroupBy: groupBy(nil)}, nil
	})
}
