package frame

import (
	"context"

	"github.com/weft/weft/agg"
	"github.com/weft/weft/expr"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/format/inmem"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// A LiveTable is rows in memory that a service adds to while it queries them. It is safe for
// concurrent use. Like a collected table, it counts against no memory limit.
type LiveTable[T any] struct {
	rows  *inmem.Growing
	frame *DataFrame // one for all, so that a query that reads it twice takes one snapshot
}

// NewLiveTable returns an empty table, with the columns that [FromStructs] gives a T.
func NewLiveTable[T any]() (*LiveTable[T], error) {
	schema, _, err := codec.FromStructs[T](nil)
	if err != nil {
		return nil, ours(err)
	}
	rows := inmem.NewGrowing(schema)
	return &LiveTable[T]{rows, FromSource(rows)}, nil
}

// Append copies rows to the end of the table. A query sees all of them or none.
// Its cost depends on them alone, and it waits for no query.
func (t *LiveTable[T]) Append(rows ...T) error {
	_, chunks, err := codec.FromStructs(rows)
	if err != nil {
		return ours(err)
	}
	t.rows.Append(chunks...)
	return nil
}

// Frame returns a frame that reads, on each run, the rows that the table has when that starts.
func (t *LiveTable[T]) Frame() *DataFrame { return t.frame }

// Delete drops the rows for which a condition is true, all at once, and returns how many.
// After an error it has dropped none. Appends and queries go on meanwhile.
//
//	events.Delete(ctx, expr.Col("at").Lt(time.Now().Add(-time.Hour)))
//
// Deletes and filters by time are quickest if the rows were appended in order of time.
func (t *LiveTable[T]) Delete(ctx context.Context, condition expr.Expr, opts ...Option) (int, error) {
	matching := func(rows *inmem.Table) (int, error) {
		return ToValue[int](ctx, fromTable(rows).Filter(condition).Agg(agg.Count("*")), opts...)
	}
	// As SQL's WHERE, this refuses a window, which would see only a part of the table.
	none := fromTable(inmem.NewTable(t.rows.Table().Columns))
	if _, err := none.derive(&plan.Select{From: none.input(), Where: plan.Operand(condition)}).Collect(ctx, opts...); err != nil {
		return 0, err
	}
	deleted := 0
	err := t.rows.Rewrite(func(part *inmem.Table) (*inmem.Table, error) {
		n, err := matching(part)
		if n == 0 || err != nil {
			return part, err
		}
		kept := &Table{rows: inmem.NewTable(part.Columns)}
		if n < part.Len {
			kept, err = fromTable(part).without(condition).Collect(ctx, opts...)
		}
		if err != nil {
			return nil, err
		}
		deleted += part.Len - kept.rows.Len
		return kept.rows, nil
	})
	if err != nil {
		return 0, err
	}
	return deleted, nil
}

// without keeps the rows that [DataFrame.Filter] drops. Selectors are written out first, or each column would have to fail.
func (df *DataFrame) without(condition expr.Expr) *DataFrame {
	return df.reshape("Delete", func(input plan.Node, cols columns) (plan.Node, error) {
		meets, err := plan.ForAll(plan.Operand(condition), cols)
		isTrue := plan.NewInvoke(plan.EqNull, meets, plan.Lit(types.BooleanType, true))
		return &plan.Select{From: input, Where: plan.NewInvoke(plan.Not, isTrue), KeepsOrder: true}, err
	})
}
