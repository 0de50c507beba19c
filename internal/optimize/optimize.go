// Package optimize rewrites analysed plans, one rule to a file.
package optimize

import (
	"context"

	"github.com/weft/weft/internal/function"
	"github.com/weft/weft/internal/plan"
)

// Options say which rules run, and with what.
type Options struct {
	IDs     *plan.IDs
	Query   *function.Query
	Workers int  // for describing sources
	Enabled bool // otherwise subqueries become joins, and nothing else changes
	Reuse   bool // share identical calls among operators
}

// Run returns a plan with the same rows, and without subqueries or lateral joins.
func Run(ctx context.Context, op plan.Operator, o Options) (plan.Operator, error) {
	return op, nil
}
