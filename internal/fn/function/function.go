// Package function says what a function is, and finds the one that a call means.
//
// Built-in and user functions are the same thing here. A [Function] is asked to
// bind to a call's arguments, and answers with a [Bound]: the types that it wants,
// the type that it returns, and how to run it over batches.
//
// It imports no plan and no function, so every layer above may use it.
package function

import (
	"context"
	"errors"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/settings"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// A Class is the way a function relates its input rows to its output rows.
type Class uint8

// The classes of function.
const (
	Scalar    Class = iota // one value for each row
	Aggregate              // one value for each group or window frame
	Generator              // any number of rows for each row
	Window                 // one value for each row, from its place in a partition
)

// Many is the MaxArgs of a variadic function.
const Many = -1

// A Function is one overload, or a factory of them. It is immutable, and calls
// are identical only if they are of the same *Function.
type Function struct {
	Name    string
	Aliases []string
	Class   Class

	MinArgs, MaxArgs int
	// Bind returns ErrNoMatch if the arguments are not for this function, and any other
	// error if they are but can't be used. It leaves implicit casts to its caller.
	Bind func(*Request) (*Bound, error)
	// Params describes the parameters for messages and listings, as "bigint, string".
	// Two user functions with one name and the same Params clash. It may be nil.
	Params func() string

	// Builtin marks our own functions. Unlike user code they may run during
	// planning, and the optimizer may know them by name.
	Builtin bool
	// Volatile calls are never folded, shared, or run once for several rows.
	Volatile bool
	// Ordered and NullTreatment say that WITHIN GROUP and IGNORE NULLS are accepted.
	Ordered, NullTreatment bool
	// HigherOrder says that an argument may be a lambda.
	HigherOrder bool
	// Plugin is where it was loaded from, if it is no part of the program.
	Plugin *Plugin
	// Definition is the *plan.Routine of a function that is written in SQL. Such a one is never bound.
	Definition any
	// Whole and Part are set in a copy that [Function.Within] made.
	Whole *Function
	Part  func(*Query) *Query

	Doc      string
	Examples []Example
}

// An Example is a SQL expression and the text of its value. That of an aggregate,
// window or table function may go on with a FROM clause; rows are joined by "; "
// and columns by ", ".
type Example struct{ SQL, Result string }

// ErrNoMatch says that a function doesn't take arguments of the given types.
var ErrNoMatch = errors.New("the arguments don't fit")

// ErrUndecided says that it could not be found out whether a function takes the arguments.
// No other overload may then stand in for it.
var ErrUndecided = errors.New("the call could not be bound")

// A Request is a call to be bound.
type Request struct {
	Ctx  context.Context // of the query, for a function whose binding can take long; it may be nil
	Name string          // as written, in lower case: it may be an alias
	Args []Arg
	// Settings are the session's. Nil stands for the defaults.
	Settings *settings.Settings
	// OrderBy describes the last len(OrderBy) arguments, which are the keys of WITHIN GROUP.
	// They don't count towards MinArgs and MaxArgs.
	OrderBy     []Direction
	IgnoreNulls bool
	Distinct    bool // the executor removes the duplicates
	Columns     int  // how many names an alias gives a generator's columns, or 0
}

// Zone returns the time zone in which the call was written.
func (r *Request) Zone() calendar.Zone {
	if r == nil || r.Settings == nil {
		return calendar.Zone{}
	}
	return r.Settings.TimeZone
}

// A Direction is how a sort key is ordered.
type Direction struct{ Descending, NullsFirst bool }

// An Arg is what is known of an argument before any row is read.
type Arg struct {
	Type     types.Type
	Nullable bool
	Name     string // of the column, field or alias, if it is one
	Literal  bool   // written as a literal, which narrows an integer that meets a decimal
	// Fold returns a constant argument's value, cast to t, as a vector of one row. It
	// returns nil, or is nil, if the argument varies, calls user code or fails.
	Fold func(t types.Type) *vec.Vector
	// Lambda is set if the argument is a lambda, whose Type is then void.
	Lambda *Lambda
}

// A Lambda is an argument that is typed once its function says what it will pass.
type Lambda struct {
	Arity int
	Bind  func(params ...types.Type) (result types.Type, err error)
}

// Const returns the value of a constant argument that casts implicitly to t, or nil. It may be NULL.
func (a Arg) Const(t types.Type) *vec.Vector {
	if _, ok := CastCost(a.Type, t); !ok || a.Fold == nil {
		return nil
	}
	return a.Fold(t)
}

// ConstOf returns the value of a constant argument that is not NULL.
func ConstOf[T vec.Value](a Arg, t types.Type) (value T, ok bool) {
	v := a.Const(t)
	if v == nil || v.IsNull(0) {
		return value, false
	}
	return vec.At[T](v, 0), true
}

// A Mode is how an argument reaches its function.
type Mode uint8

// The modes.
const (
	// Strict: a NULL gives NULL (or a skipped row, or no rows) without a call.
	Strict Mode = iota
	// Nullable: the function sees NULLs.
	Nullable
	// Lazy: the function evaluates the argument, for the rows that it chooses, through
	// [Input.Lazy]. That is what makes AND and CASE guards. Lambdas are lazy.
	Lazy
	// Consumed: the argument is a constant that Bind has read. It is not evaluated.
	Consumed
)

// IsEager reports whether the argument is evaluated before the call.
func (m Mode) IsEager() bool { return m == Strict || m == Nullable }

// A Bound is a function made ready for arguments of particular types.
type Bound struct {
	// Resolve sets these, from which another process can bind the call again.
	Func    *Function
	Request *Request
	// Params are the types that the arguments are cast to; for a lambda, its body.
	Params []types.Type
	// Modes has one entry for each argument. Nil means all Strict.
	Modes []Mode

	Result  types.Type   // of all but a generator
	Columns types.Schema // of a generator
	// Nullable says that the function can itself give NULL. Calls with a nullable Strict
	// argument are nullable too.
	Nullable bool

	// Masked lets rows with a NULL Strict argument stay in the input, marked in
	// [Input.Skip]. Otherwise they are removed before the call.
	Masked bool
	// Encoded lets arguments arrive as Constant or Dictionary vectors. Otherwise all are flat.
	Encoded bool
	// Infallible promises that no input makes it fail, so it may be moved past a guard.
	Infallible bool
	// MayTakeLong says that small arguments can keep it busy until it fails, so it is not tried beforehand.
	MayTakeLong bool
	// Compares says that the arguments which are not Lazy are only compared, in a [ComparedType]
	// or a [MatchedType]. A decimal that doesn't fit that then neither fails nor is rounded:
	// it arrives as ±10^38, which is beyond every other.
	Compares bool
	// KeepsLength says that the result is a list as long as the first argument, so its size can be foreseen.
	KeepsLength bool
	// UsesOrder says that an aggregate reads [Input.OrderOf], or that a window function with no
	// ORDER BY goes by the order of its input.
	UsesOrder bool
	// State is the StateType of an aggregate whose accumulators are [Portable], and otherwise void.
	State types.Type
	// Subtotals says that an aggregate's accumulators are [Subtotaller]s.
	Subtotals bool
	// OrderStatistic is another way to compute an aggregate, for a window. It may be nil.
	OrderStatistic *OrderStatistic
	// NewSlider makes another, for a window whose frames drop rows. It may be nil.
	NewSlider func() Slider
	// Sweep is another, for a group with too many values for memory. It may be nil.
	Sweep *Sweep
	// Domain bounds the result from bounds on the arguments. It may be nil.
	Domain func(q *Query, args []Range) Range
	// Concurrency is how many rows a scalar works on at once, if that is several.
	Concurrency int
	// Source is the text of the generated loops that it runs, if any.
	Source string

	// One of these is set, by class. Each is called once for each worker that meets
	// a row, so what it returns is used by one goroutine at a time.
	NewKernel      func(*Query) (Kernel, error)
	NewAccumulator func(*Query) (Accumulator, error)
	NewProducer    func(*Query) (Producer, error)
	NewWindow      func(*Query) (WindowKernel, error)
}

// Mode returns the mode of argument i.
func (b *Bound) Mode(i int) Mode {
	if b.Modes == nil {
		return Strict
	}
	return b.Modes[i]
}

// A Range bounds the values of a column or an expression. The zero Range allows all.
type Range struct {
	// Min and Max are vectors of one row, in the order of [vec.Compare], or nil if
	// unknown. A float column that may hold NaN therefore has NaN or no Max.
	Min, Max *vec.Vector
	NoNulls  bool
	NoValues bool // every row is NULL
}

// Sealed is implemented by the public function types, which embed a [Handle].
type Sealed interface{ function() *Function }

// A Handle carries a function through the public API without exposing it.
type Handle struct{ f *Function }

// NewHandle wraps f.
func NewHandle(f *Function) Handle { return Handle{f} }

func (h Handle) function() *Function { return h.f }

// Of returns the function behind a public value.
func Of(s Sealed) *Function { return s.function() }
