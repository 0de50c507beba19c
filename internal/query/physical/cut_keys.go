package physical

import (
	"github.com/samber/lo"

	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
)

// keys are values that an exchange goes by. They are computed before it and travel as
// columns, so that no function runs twice on a row, and a volatile one has one value.
type keys struct {
	cutter *cutter
	same   plan.Identities
	items  []plan.Item
	known  map[int]plan.Column // by identity
	given  map[plan.Expr]plan.Column
}

func (c *cutter) newKeys() *keys {
	return &keys{cutter: c, known: map[int]plan.Column{}, given: map[plan.Expr]plan.Column{}}
}

// add returns the column that will hold e, for the rows that meet a guard, which may be nil.
func (k *keys) add(e, guard plan.Expr) plan.Column {
	if col, ok := k.find(e); ok {
		return col
	}
	item := k.cutter.IDs.Item("key", k.cutter.Guarded(guard, e))
	k.items, k.known[k.same.Of(e)], k.given[e] = append(k.items, item), item.Column, item.Column
	return item.Column
}

// addVarying passes over constants, which tell no rows apart.
func (k *keys) addVarying(exprs []plan.Expr) (cols []plan.Column) {
	for _, e := range exprs {
		if !plan.IsConstant(e) {
			cols = append(cols, k.add(e, nil))
		}
	}
	return lo.UniqBy(cols, func(col plan.Column) plan.ColumnID { return col.ID })
}

func (k *keys) find(e plan.Expr) (col plan.Column, ok bool) {
	if ref, ok := e.(*plan.ColumnRef); ok {
		return ref.Column, true
	}
	if k.cutter.Query.Settings.NoReuse {
		col, ok = k.given[e]
	} else {
		col, ok = k.known[k.same.Of(e)]
	}
	return col, ok
}

// compute adds the keys to a relation's columns.
func (k *keys) compute(r relation) relation {
	return r.each(func(input plan.Operator) plan.Operator { return bind.Extend(input, k.items...) })
}

// use returns n, reading the columns wherever it computed the keys.
func (k *keys) use(n plan.Operator) plan.Operator { return plan.ReplaceParts(n, k.find) }
