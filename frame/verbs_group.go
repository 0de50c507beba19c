package frame

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft/weft/expr"
	"github.com/weft/weft/internal/query/plan"
)

// Groups is a frame's rows divided by key, waiting for what to do with each group.
type Groups struct {
	df   *DataFrame
	keys []plan.Expr
}

// GroupBy divides the rows by keys that are given as to [DataFrame.Select]. With no
// keys, all rows are one group.
func (df *DataFrame) GroupBy(cols ...any) *Groups { return &Groups{df, plan.Spread(cols)} }

// Agg computes aggregates over all rows, and gives one row.
func (df *DataFrame) Agg(exprs ...expr.Expr) *DataFrame { return df.GroupBy().Agg(exprs...) }

func groupBy(keys []plan.Expr) *plan.Grouping {
	return &plan.Grouping{Keys: keys, Sets: [][]plan.Expr{keys}, Verb: true}
}

// Agg gives a row for each group: its keys, then the aggregates.
func (g *Groups) Agg(exprs ...expr.Expr) *DataFrame { return g.aggregate(groupBy(g.keys), exprs) }

// Rollup is [Groups.Agg] with subtotals: further rows for each leading part of the
// keys, down to none, in which the other keys are NULL.
func (g *Groups) Rollup(exprs ...expr.Expr) *DataFrame {
	grouping := &plan.Grouping{Keys: g.keys, Multiple: true, Verb: true}
	for n := len(g.keys); n >= 0; n-- {
		grouping.Sets = append(grouping.Sets, g.keys[:n])
	}
	return g.aggregate(grouping, exprs)
}

// Cube is [Groups.Rollup] for every subset of the keys, of which there may be 12.
func (g *Groups) Cube(exprs ...expr.Expr) *DataFrame {
	const maxKeys = 12
	if len(g.keys) > maxKeys {
		return g.df.fail(fmt.Errorf("a cube may have %d keys at most", maxKeys))
	}
	grouping := &plan.Grouping{Keys: g.keys, Sets: [][]plan.Expr{nil}, Multiple: true, Verb: true}
	for _, key := range g.keys {
		for _, set := range grouping.Sets {
			grouping.Sets = append(grouping.Sets, append(slices.Clip(set), key))
		}
	}
	return g.aggregate(grouping, exprs)
}

func (g *Groups) aggregate(grouping *plan.Grouping, exprs []expr.Expr) *DataFrame {
	return g.df.derive(&plan.Select{From: g.df.input(), Items: plan.Spread([]any{exprs}), GroupBy: grouping})
}

// Pivot gives a row for each group: its keys, then a column of the aggregates for each
// of the listed values of a column. A value may be an [expr.Lit] with a name. With no values it
// takes all that the column has, in order, and so reads its input to learn its own columns.
//
//	sales.GroupBy("region").Pivot("year", []any{2024, 2025}, agg.Sum("qty"))
//
// A pivot finds up to 10,000 values of its own, as it does for SQL's IN (ANY). That runs the input an
// extra time, also for [DataFrame.Schema], so cache an expensive one.
func (g *Groups) Pivot(col any, values []any, aggregates ...expr.Expr) *DataFrame {
	if len(aggregates) == 0 {
		return g.df.fail(errors.New("a pivot needs at least one aggregate"))
	}
	pivot := &plan.Pivot{Input: g.df.input(), GroupBy: g.keys, Verb: true, For: plan.Spread([]any{col}), Aggregates: plan.Spread([]any{aggregates})}
	for _, value := range values {
		pivot.Values = append(pivot.Values, plan.Operand(value))
	}
	return g.df.derive(pivot)
}

// Explode runs a table function by key. Each group gets a fresh instance, its rows in
// the given order, and one Close. The result has the keys, then the function's columns.
//
//	visits := clicks.GroupBy("user").Explode(explode.Apply(sessions, "at", "page"), "at")
func (g *Groups) Explode(call expr.Expr, order ...any) *DataFrame {
	invoke, names, err := tableFunction(call)
	if err != nil {
		return g.df.fail(err)
	}
	byKey := *invoke
	byKey.Args = []plan.Expr{&plan.TableArg{Input: g.df.input(), Args: invoke.Args, PartitionBy: g.keys, OrderBy: plan.SpreadKeys(order)}}
	result := g.df.derive(&plan.TableCall{Call: &byKey})
	if names == nil {
		return result
	}
	return result.reshape("Rename", func(input plan.Node, cols columns) (plan.Node, error) {
		if given := len(cols) - len(g.keys); given != len(names) {
			return nil, fmt.Errorf("%s gives %d columns, but %d names are given", invoke.Name, given, len(names))
		}
		items := cols.Exprs()
		for i, name := range names {
			items[len(g.keys)+i] = aliased(items[len(g.keys)+i], name)
		}
		return &plan.Select{From: input, Items: items}, nil
	})
}
