package udf

import (
	"fmt"
	"sync/atomic"

	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/fn/gofunc"
	"github.com/weft/weft/types"
)

// An Option says more about a function. One that can't apply is an error in analysis.
type Option opaqueOption

type opaqueOption = gofunc.Option

func option(apply func(*gofunc.Settings)) Option { return Option(gofunc.NewOption(apply)) }

// Aliases gives a function more names.
func Aliases(names ...string) Option {
	return option(func(s *gofunc.Settings) { s.Aliases = append(s.Aliases, names...) })
}

// Doc describes a function in a line, for listings.
func Doc(text string) Option { return option(func(s *gofunc.Settings) { s.Doc = text }) }

// Example adds a SQL expression and the text of its value to a function's description.
func Example(sql, result string) Option {
	return option(func(s *gofunc.Settings) { s.Examples = append(s.Examples, function.Example{SQL: sql, Result: result}) })
}

// Params names the parameters of a typed function, for listings and messages.
func Params(names ...string) Option { return option(func(s *gofunc.Settings) { s.Names = names }) }

// Infallible says that no input makes a scalar function fail. Like a built-in that can't, it may
// then see rows that a guard excludes, and a row twice, so that a filter on it can move below a join.
// It has that effect only if the parameters and the result are booleans, signed integers, floats,
// strings, bytes, dates or times, since converting other values can itself fail.
func Infallible() Option { return option(func(s *gofunc.Settings) { s.Infallible = true }) }

// ReadOnly says that a function neither changes nor keeps the slices that it is handed, so that
// they need not be copied for it. One that changed them would change the table that they come from.
func ReadOnly() Option { return option(func(s *gofunc.Settings) { s.ReadOnly = true }) }

// Volatile says that equal arguments may give different results, or that a call has
// effects. Such calls are never folded or shared.
func Volatile() Option { return option(func(s *gofunc.Settings) { s.Volatile = true }) }

// Deterministic says that equal arguments give equal results. Only functions with a
// set-up step or with no arguments need it: the others are taken to be so.
func Deterministic() Option { return option(func(s *gofunc.Settings) { s.Deterministic = true }) }

// Concurrency keeps up to n calls in flight over the whole query, however many workers
// it has, for a scalar function that waits. The rows stay in order. A function with a
// set-up step is opened n times.
func Concurrency(n int) Option {
	const most = 1 << 16
	return option(func(s *gofunc.Settings) {
		s.Concurrency = n
		if n < 1 || n > most {
			s.Err = fmt.Errorf("its Concurrency is %d, and must be from 1 to %d", n, most)
		}
	})
}

// NullOnError makes a scalar function's errors and panics give NULL, and adds one to
// failures, unless that is nil, for each. A failed set-up still ends the query.
func NullOnError(failures *atomic.Int64) Option {
	return option(func(s *gofunc.Settings) { s.NullOnError, s.Failures = true, failures })
}

// Monotonic says that a scalar function never decreases, or never increases, as any one
// argument grows. It may then be called on the bounds of a partition or a row group,
// so that a filter can skip all of it.
//
// Those bounds may be values that a guard would exclude. A failure on them only means that nothing is
// skipped.
func Monotonic() Option { return option(func(s *gofunc.Settings) { s.Monotonic = true }) }

// A Range is the values from Min to Max, both included.
type Range[T any] struct{ Min, Max T }

// Domain1 does for any scalar function of one argument what [Monotonic] does: bound
// must return a range that holds the result of every argument in a range, or false.
func Domain1[A, R any](bound func(Range[A]) (Range[R], bool)) Option {
	return domain(1, func(args []function.Range) (Range[R], bool) {
		if a, ok := rangeOf[A](args[0]); ok {
			return bound(a)
		}
		return Range[R]{}, false
	})
}

// Domain2 is [Domain1] for a function of two arguments.
func Domain2[A1, A2, R any](bound func(Range[A1], Range[A2]) (Range[R], bool)) Option {
	return domain(2, func(args []function.Range) (Range[R], bool) {
		a1, ok1 := rangeOf[A1](args[0])
		if a2, ok2 := rangeOf[A2](args[1]); ok1 && ok2 {
			return bound(a1, a2)
		}
		return Range[R]{}, false
	})
}

func rangeOf[T any](r function.Range) (Range[T], bool) {
	bounds, err := codec.Decode[T](r.Min.Type, r.Min, r.Max)
	if err != nil {
		return Range[T]{}, false
	}
	return Range[T]{bounds[0], bounds[1]}, true
}

func domain[R any](arity int, bound func([]function.Range) (Range[R], bool)) Option {
	return option(func(s *gofunc.Settings) {
		s.DomainArity = arity
		s.Domain = func(args []function.Range, result types.Type) (r function.Range) {
			if bounds, ok := bound(args); ok {
				// A bound that doesn't fit the result's type stays nil, and so unknown.
				r.Min, _ = codec.LiteralAs(bounds.Min, result)
				r.Max, _ = codec.LiteralAs(bounds.Max, result)
			}
			return r
		}
	})
}
