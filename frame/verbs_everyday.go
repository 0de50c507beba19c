package frame

import (
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/expr"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// Top keeps the n rows of each group that are first in an order. Of rows that tie, any may be kept.
//
//	dearest := orders.GroupBy("city").Top(3, expr.Col("price").Desc())
func (g *Groups) Top(n int, order ...any) *DataFrame {
	keys := plan.SpreadKeys(order)
	number := &plan.Derived{Verb: "Number", Input: g.df.input()}
	number.Build = func(input plan.Node, cols columns) (_ plan.Node, err error) {
		place := plan.NewInvoke("row_number")
		place.Over = new(plan.WindowSpec)
		place.Over.OrderBy, err = plan.ExpandSortKeys(keys, cols)
		if err != nil {
			return nil, err
		}
		if len(place.Over.OrderBy) == 0 {
			place.Over.OrderBy = []plan.SortKey{plan.KeyOf(plan.Lit(types.BooleanType, true))}
		}
		place.Over.PartitionBy, err = plan.ExpandSelectors(g.keys, cols, false)
		return &plan.Select{From: input, Items: append(cols.Exprs(), place)}, err
	}
	number.Columnwise = !plan.HasSelector(g.keys...) && !plan.HasSelector(plan.SortExprs(keys)...)
	return g.df.derive(number).reshapeEach("Top", nil, func(input plan.Node, cols columns) (plan.Node, error) {
		last := len(cols) - 1
		return &plan.Select{From: input, Items: cols[:last].Exprs(), Where: plan.NewInvoke(plan.Le, cols[last], plan.Operand(n))}, nil
	})
}

// ValueCounts gives each value of some columns, and how many rows have it as count, the commonest first.
func (df *DataFrame) ValueCounts(cols ...any) *DataFrame {
	return df.GroupBy(cols...).Agg(agg.Count("*").As("count")).reshape("ValueCounts", func(input plan.Node, cols columns) (plan.Node, error) {
		last := len(cols) - 1
		keys := []plan.SortKey{{Expr: cols[last]}}
		keys[0].Descending = true
		for _, value := range cols[:last] {
			keys = append(keys, plan.KeyOf(value))
		}
		return &plan.OrderBy{Input: input, Keys: keys, Verb: true}, nil
	})
}

// WithRowIndex adds a column that numbers the rows from 0, in the order that they have.
func (df *DataFrame) WithRowIndex(name string) *DataFrame {
	return df.WithColumn(agg.Count("*").Over(expr.Window{}.Cumulative()).Sub(1).As(name))
}

// Unnest puts the fields of each named struct in its place, or those of every struct if none is named.
func (df *DataFrame) Unnest(names ...string) *DataFrame {
	names = append([]string(nil), names...)
	return df.reshape("Unnest", func(input plan.Node, cols columns) (plan.Node, error) {
		places, err := cols.Places(names)
		if err != nil {
			return nil, err
		}
		var items []plan.Expr
		var named, fields []string
		for i, ref := range cols {
			switch isStruct := ref.Type().Kind() == types.KindStruct; {
			case !lo.Contains(places, i) || !isStruct && names == nil:
				items, named = append(items, ref), append(named, strings.ToLower(ref.Column.Name))
				continue
			case !isStruct:
				return nil, fault.New("DATATYPE_MISMATCH", "%q is %v, and only a struct can be unnested", ref.Column.Name, ref.Type())
			}
			for _, f := range ref.Type().Fields() {
				items = append(items, aliased(plan.NewInvoke(plan.GetField, ref, plan.Lit(types.StringType, f.Name)), f.Name))
				fields = append(fields, strings.ToLower(f.Name))
			}
		}
		if clashes := append(lo.FindDuplicates(fields), lo.Intersect(named, fields)...); len(clashes) > 0 {
			return nil, fault.New("COLUMN_ALREADY_EXISTS", "two columns would be named %q; rename one, or select the fields with expr.Path", clashes[0])
		}
		return &plan.Select{From: input, Items: items}, nil
	})
}
