// Package udf turns Go functions into column functions for frames and SQL.
//
//	shout := udf.Func1("shout", strings.ToUpper)
//	df.WithColumn(udf.Apply(shout, "name"))
//
// [types.FromGo] lists the Go types of parameters and results. A NULL argument gives
// NULL without a call, unless the parameter is a pointer or a sql.Null.
//
// Calls may run concurrently and in any order, and identical calls may be shared, so
// a function that is not deterministic must say [Volatile]. A function may keep and
// change what it is handed, and may reuse what it returned. An error or a panic ends
// the query with a [CallError].
//
// Pick the constructor by the function's shape. Its number counts the parameters, less a context.
//
//	func(A) R                            Func1
//	func(A) (R, error)                   TryFunc1
//	func(A) (R, bool)                    OKFunc1
//	func(context.Context, A) (R, error)  ContextFunc1
//	func(...A) R                         VariadicFunc1
//
// [Append1] writes text without allocating, [Stateful1] adds a set-up step, [Vector1] takes
// a batch at a time, and [Dynamic] and [Factory] learn their types at run time. The built-in
// functions are declared in the same way.
//
// A result's column is nullable only if its Go type can hold NULL, or a plain parameter may be given
// one.
package udf

import (
	"github.com/weft/weft/expr"
	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/fn/gofunc"
)

// A Function is a scalar, aggregate or table function, from this package, agg or explode.
// No other type implements it.
type Function interface{ sealed }

type (
	sealed = function.Sealed
	handle = function.Handle
)

// A Scalar gives one value for each row. It is immutable.
type Scalar struct{ handle }

func newScalar(s gofunc.Spec, opts []Option, open gofunc.Opener) *Scalar {
	s.Site = usertype.CallSite(1)
	return &Scalar{function.NewHandle(gofunc.Scalar(gofunc.Configure[CallError](s, opts), open))}
}

// Apply calls f, which needs no registration. A string argument is a column's name,
// and any other Go value but an expression is a literal.
func Apply(f *Scalar, args ...any) expr.Expr { return expr.Expr(gofunc.Invoke(gofunc.Of(f), args)) }
