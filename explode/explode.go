// Package explode turns Go functions into table functions, which give any number of
// rows for each row, and names the built-in ones.
//
//	words := explode.SeqFunc1("words", strings.FieldsSeq)
//	df.Explode(explode.Apply(words, "text").As("word"))
//
// Pick the constructor by the function's shape:
//
//	func(A) iter.Seq[R]                SeqFunc1
//	func(A) iter.Seq2[K, V]            Seq2Func1
//	func(A) iter.Seq2[R, error]        TrySeqFunc1
//	func(A) []R                        SliceFunc1
//	func(A, yield func(R) bool)        Func1
//	func(A, yield func(R) bool) error  TryFunc1
//
// A struct gives one column for each field, unless it is a user-defined type. Any other
// value gives one column, named col. A NULL argument gives no rows, unless the parameter
// is a pointer or a sql.Null.
//
// What is yielded is copied at once. Call yield from one goroutine at a time, and only
// until the function returns. It returns false once LIMIT is met or the query is
// cancelled, so a function may be endless.
//
// That LIMIT must come before any sort or aggregate. After DISTINCT it may be up to 65,536.
package explode

import (
	"github.com/weft/weft/expr"
	"github.com/weft/weft/internal/base/usertype"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/fn/gofunc"
	"github.com/weft/weft/udf"
)

type handle = function.Handle

// A Generator is a table function. It is immutable.
type Generator struct{ handle }

func newGenerator[R any](s gofunc.Spec, opts []udf.Option, open func(*gofunc.Context) (gofunc.Processor[R], error)) *Generator {
	s.Site = usertype.CallSite(1)
	return &Generator{function.NewHandle(gofunc.Generator(gofunc.Configure[udf.CallError](s, opts), open))}
}

func ready[R any](process gofunc.Loop) func(*gofunc.Context) (gofunc.Processor[R], error) {
	return func(*gofunc.Context) (gofunc.Processor[R], error) { return gofunc.Processor[R]{Process: process}, nil }
}

// Apply calls f, which needs no registration. A string argument is a column's name,
// and any other Go value but an expression is a literal.
func Apply(f *Generator, args ...any) expr.Expr { return expr.Expr(gofunc.Invoke(gofunc.Of(f), args)) }

// Dynamic makes a table function whose types are given as text, as for [udf.Dynamic],
// but with any number of results: "bigint,boolean->string,datetime". Its columns are
// named col0, col1 and so on.
//
// With an empty signature it takes any arguments, and gives a string column for each
// name in the call's alias, or one if there is none. Values are cast to strings.
func Dynamic(name, signature string, f func(args []any, yield func(row []any) bool) error, opts ...udf.Option) *Generator {
	return newGenerator(gofunc.Dynamic[[]any](name, signature, f), opts, ready[[]any](try1(f)))
}

// StatefulDynamic is [Dynamic] with a set-up step, as [Stateful1] has.
func StatefulDynamic[P Processor1[[]any, []any]](name, signature string, open func(*udf.Context) (P, error), opts ...udf.Option) *Generator {
	s := gofunc.Dynamic[[]any](name, signature, open)
	s.SetUp = true
	return newGenerator(s, opts, func(c *gofunc.Context) (gofunc.Processor[[]any], error) {
		p, err := open((*udf.Context)(c))
		if err != nil {
			return gofunc.Processor[[]any]{}, err
		}
		return gofunc.Processor[[]any]{Process: try1(p.Process), Close: p.Close}, nil
	})
}

// Factory makes a table function that is chosen during analysis, as for [udf.Factory].
func Factory(name string, choose func(args []udf.Arg) (*Generator, error), opts ...udf.Option) *Generator {
	return &Generator{function.NewHandle(gofunc.Factory(gofunc.Configure[udf.CallError](gofunc.Spec{Name: name}, opts), function.Generator, choose))}
}

// Elements gives a row for each element of an array or entry of a map, as SQL's explode does.
func Elements(col any) expr.Expr { return expr.Call("explode", col) }

// Positions is [Elements] with each one's place, from 0, as a first column: SQL's posexplode.
func Positions(col any) expr.Expr { return expr.Call("posexplode", col) }

// Inline gives a row for each struct of an array, and a column for each field.
func Inline(col any) expr.Expr { return expr.Call("inline", col) }
