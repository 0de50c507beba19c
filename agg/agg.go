// Package agg turns Go code into aggregate functions, and names the built-in ones.
//
//	average := agg.Func1("average", mean{})
//	df.GroupBy("topic").Agg(agg.Apply(average, "score"), agg.Count("*"))
//
// An aggregator keeps a buffer, of any Go type, for each group and worker:
//
//   - NewBuffer returns the buffer of no rows.
//   - Iterate adds a row. One with a NULL argument is skipped, unless that parameter
//     is a pointer or a sql.Null.
//   - Merge adds the rows of from to into. It must leave from as it is, and share no
//     mutable memory with it.
//   - Terminate returns the result, which is copied at once. It may be called many
//     times, between other calls, and must leave the buffer's meaning as it is.
//
// Rows and buffers come in any order, and the methods run concurrently on different
// buffers. Package udftest checks these rules. Any aggregate is a window function too.
//
// [Func1] takes a value with those four methods, and [Fold1] takes four functions.
//
// In a package variable, Go infers [Func1]'s type arguments only from an aggregator
// that is declared earlier.
//
// What buffers point to counts towards the memory limit. It is measured in a sample of
// them, unless the buffer's type has a method SizeInBytes() int64 that tells it.
//
// To be serialised, a buffer must implement [encoding.BinaryMarshaler] and
// [encoding.BinaryUnmarshaler], or hold no pointers, or be kept exactly by the type
// mapping: all its fields exported, and none a time or a decimal.
package agg

import (
	"github.com/weft/weft/expr"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/fn/gofunc"
	"github.com/weft/weft/udf"
)

type handle = function.Handle

// An Aggregate gives one value for each group. It is immutable.
type Aggregate struct{ handle }

func newAggregate[Buf, R any](s gofunc.Spec, opts []udf.Option, open func(*gofunc.Context) (gofunc.Aggregator[Buf, R], error)) *Aggregate {
	return &Aggregate{function.NewHandle(gofunc.Aggregate(gofunc.Configure[udf.CallError](s, opts), open))}
}

// buffers is what aggregators of every arity have in common.
type buffers[Buf, R any] interface {
	NewBuffer() Buf
	Merge(into, from *Buf)
	Terminate(buf *Buf) R
}

func infallible[Buf, R any](a buffers[Buf, R], iterate gofunc.Loop) gofunc.Aggregator[Buf, R] {
	return gofunc.Aggregator[Buf, R]{
		NewBuffer: a.NewBuffer,
		Iterate:   iterate,
		Merge:     func(into, from *Buf) error { a.Merge(into, from); return nil },
		Terminate: func(buf *Buf) (R, error) { return a.Terminate(buf), nil },
	}
}

// Apply calls f, which needs no registration. A string argument is a column's name,
// and any other Go value but an expression is a literal.
func Apply(f *Aggregate, args ...any) expr.Expr { return expr.Expr(gofunc.Invoke(gofunc.Of(f), args)) }

// Dynamic makes an aggregate whose types are given as text, as for [udf.Dynamic].
// Iterate gets all of a row's arguments, with nil for NULL.
func Dynamic[Buf any](name, signature string, a TryAggregator1[[]any, Buf, any], opts ...udf.Option) *Aggregate {
	return newAggregate(gofunc.Dynamic[any](name, signature, a), opts, func(*gofunc.Context) (gofunc.Aggregator[Buf, any], error) {
		return try1(a), nil
	})
}

// StatefulDynamic is [Dynamic] with a set-up step, as [Stateful1] has.
func StatefulDynamic[Buf any, G TryAggregator1[[]any, Buf, any]](name, signature string, open func(*udf.Context) (G, error), opts ...udf.Option) *Aggregate {
	s := gofunc.Dynamic[any](name, signature, open)
	s.SetUp = true
	return newAggregate(s, opts, func(c *gofunc.Context) (gofunc.Aggregator[Buf, any], error) {
		a, err := open((*udf.Context)(c))
		if err != nil {
			return gofunc.Aggregator[Buf, any]{}, err
		}
		return try1[[]any, Buf, any](a), nil
	})
}

// Factory makes an aggregate that is chosen during analysis, as for [udf.Factory].
func Factory(name string, choose func(args []udf.Arg) (*Aggregate, error), opts ...udf.Option) *Aggregate {
	return &Aggregate{function.NewHandle(gofunc.Factory(gofunc.Configure[udf.CallError](gofunc.Spec{Name: name}, opts), function.Aggregate, choose))}
}
