// Package analyze turns syntax into operators: it resolves names, overloads and
// types by the rules of Spark SQL 4 in ANSI mode.
package analyze

import (
	"context"

	"github.com/weft/weft/internal/fault"
	"github.com/weft/weft/internal/function"
	"github.com/weft/weft/internal/plan"
)

// An Env is what a plan is analysed in.
type Env struct {
	IDs     *plan.IDs
	Query   *function.Query
	Workers int // for describing sources
	// Views and Functions override those of every [plan.Scope].
	Views     map[string]plan.Node
	Functions []*function.Function
}

// Run analyses a plan. It may read files, and runs no user function.
func Run(ctx context.Context, node plan.Node, env Env) (plan.Operator, error) {
	if op, ok := node.(plan.Operator); ok {
		return op, nil
	}
	return nil, fault.New("UNSUPPORTED_FEATURE", "a %T can't be analysed", node)
}
