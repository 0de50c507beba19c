package frame

import (
	"errors"

	"github.com/weft/weft/expr"
	"github.com/weft/weft/internal/query/plan"
)

// Check passes the rows on as they are, and fails the query at any for which a condition is
// false or NULL. The error shows some of those rows.
//
//	orders.Check(expr.Col("id").IsNotNull(), expr.Col("qty").Between(1, 100))
//
// Later filters and joins spare no row its check, though a Limit ends the reading.
//
// A condition may hold a window. Rows that are never read go unchecked, as on one side of a join whose
// other side is empty.
func (df *DataFrame) Check(conditions ...expr.Expr) *DataFrame {
	for _, condition := range plan.Spread([]any{conditions}) {
		df = df.derive(&plan.Assertion{Input: df.input(), Cond: condition})
	}
	return df
}

// CheckUnique is [DataFrame.Check] that no two rows have the same key, which is given as to
// [DataFrame.Select]. As in SQL, a key with a NULL in it is like no other.
func (df *DataFrame) CheckUnique(key ...any) *DataFrame {
	cols := plan.Spread(key)
	if len(cols) == 0 {
		return df.fail(errors.New("CheckUnique needs the columns of a key"))
	}
	return df.derive(&plan.Assertion{Input: df.input(), Unique: cols})
}
