// Package scalar builds the kernels of the built-in functions whose types depend on their arguments.
//
// Such a function picks an [Op] while it binds:
//
//	scalar.Map1(t, t, func(x int64) int64 { return ^x })
//
// An Op works on the stored values of vectors, is strict in all its arguments, and can be
// chained to another. It reports a bad row with an error made once, to which the argument
// values are added only if the query ends there, so the try_ forms pay nothing for errors.
package scalar

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A Loop computes a batch from arguments in any encoding. Its result need not mark the NULLs.
type Loop func(c *Call, args []*vec.Vector) *vec.Vector

// An Op is a strict function of arguments of particular types. Its methods return changed copies.
type Op struct {
	Params []types.Type
	Result types.Type
	Run    Loop

	Fallible bool // Run may end the query
	Nullable bool // Run may fail a row with ErrNull

	encoded   bool // Run gains from constants that are not flattened
	lenient   bool
	leading   int  // constants before the Params
	monotonic uint // a bit for each argument that the result is monotonic in
	disorder  disorder
}

// ErrNull is the error that makes a row NULL.
var ErrNull = errors.New("null")

// A Fatal error ends the query even in a try_ function.
type Fatal struct{ error }

// Unwrap returns the error that was made fatal.
func (f Fatal) Unwrap() error { return f.error }

// AsFatal makes err [Fatal], unless it is nil.
func AsFatal(err error) error {
	if err == nil {
		return nil
	}
	return Fatal{err}
}

// A Call is one batch on its way through an Op.
type Call struct {
	Query *function.Query
	Arena *vec.Arena
	Len   int
	Zone  calendar.Zone // in which the call was written

	nulls     []bool // the rows that are NULL so far
	ownsNulls bool
	lenient   bool
	err       error
	errRow    int
}

// IsNull reports whether a row's result is already known to be NULL.
func (c *Call) IsNull(row int) bool { return c.nulls != nil && c.nulls[row] }

// Fail reports that a row has no result, which is of no account if it is NULL.
func (c *Call) Fail(row int, err error) {
	if c.IsNull(row) {
		return
	}
	if _, fatal := err.(Fatal); c.err == nil && (fatal || !c.lenient && err != ErrNull) { //nolint:errorlint // neither is ever wrapped
		c.err, c.errRow = err, row
	}
	if !c.ownsNulls {
		nulls := vec.Alloc[bool](c.Arena, c.Len)
		copy(nulls, c.nulls)
		c.nulls, c.ownsNulls = nulls, true
	}
	c.nulls[row] = true
}

// Apply runs op, as part of c, over a vector with rows of its own, such as the elements of arrays.
func (c *Call) Apply(op Op, v *vec.Vector) *vec.Vector {
	if v.Len == 0 {
		return vec.AllNull(c.Arena, op.Result, 0)
	}
	if v.Len > vec.ManyElements {
		return c.applyInParts(op, v)
	}
	c.Arena.Spend(v.Len)
	inner := &Call{Query: c.Query, Arena: c.Arena, Len: v.Len, Zone: c.Zone, nulls: v.Nulls, lenient: c.lenient}
	args := c.Arena.Vectors(1)
	args[0] = v
	out := op.Run(inner, args)
	if c.err == nil && inner.err != nil {
		c.err, c.errRow = explain("", args, inner), -1
	}
	return vec.WithNulls(c.Arena, out, inner.nulls)
}

// applyInParts lets the arena look at the context between them.
func (c *Call) applyInParts(op Op, v *vec.Vector) *vec.Vector {
	var parts []*vec.Vector
	for lo := 0; lo < v.Len; lo += vec.ManyElements {
		parts = append(parts, c.Apply(op, vec.Slice(c.Arena, v, lo, min(lo+vec.ManyElements, v.Len))))
	}
	return vec.Concat(c.Arena, parts[0].Type, parts...)
}

// explain adds the values on which a call failed to its error.
func explain(name string, args []*vec.Vector, c *Call) error {
	if c.errRow < 0 {
		return c.err
	}
	const mostCharacters = 250
	values := make([]string, len(args))
	for i, arg := range args {
		values[i] = codec.Excerpt(arg, c.errRow)
		if zone := c.ZoneOf(arg.Type); !zone.IsUTC() && !arg.IsNull(c.errRow) {
			micros, nanos := arg.TimeAt(c.errRow)
			values[i] = fmt.Sprintf("TIMESTAMP '%s'", calendar.AppendInstant(nil, micros, nanos, zone))
		}
	}
	if name == "" {
		return fmt.Errorf("%w, at the value %s", c.err, values[0])
	}
	return fmt.Errorf("%w, in %s(%s)", c.err, name, fault.Shorten(strings.Join(values, ", "), mostCharacters))
}

// Fast gives op a loop to try first, which returns nil to leave the batch to the general one.
func (op Op) Fast(fast Loop) Op {
	general := op.Run
	op.encoded, op.Run = true, func(c *Call, args []*vec.Vector) *vec.Vector {
		if out := fast(c, args); out != nil {
			return out
		}
		return general(c, args)
	}
	return op
}

// Encoded declares that op's loop gains from constant arguments.
func (op Op) Encoded() Op {
	op.encoded = true
	return op
}

// OrNull declares that op may fail a row with [ErrNull].
func (op Op) OrNull() Op {
	op.Nullable = true
	return op
}

// OnlyNull declares that op fails rows with nothing but [ErrNull].
func (op Op) OnlyNull() Op {
	op.Nullable, op.Fallible = true, false
	return op
}

// Lenient makes every failure that is not [Fatal] a NULL, if try is set.
func (op Op) Lenient(try bool) Op {
	op.lenient, op.Nullable = try, op.Nullable || try && op.Fallible
	return op
}

// After declares that the call's first argument is a constant which binding has read.
// Arguments past the Params are taken to be such constants anyway.
func (op Op) After() Op {
	op.leading = 1
	return op
}

// Then feeds op's result to next, which takes one argument.
func (op Op) Then(next Op) Op { return next.through(0, op, op.Params) }

// Through passes argument i through first, which takes one argument.
func (op Op) Through(i int, first Op) Op {
	return op.through(i, first, slices.Replace(slices.Clone(op.Params), i, i+1, first.Params[0]))
}

func (op Op) through(i int, first Op, params []types.Type) Op {
	run, width := op.Run, len(first.Params)
	op.Run = func(c *Call, args []*vec.Vector) *vec.Vector {
		passed := c.Arena.Vectors(len(args) + 1)[:i]
		copy(passed, args)
		passed = append(passed, first.Run(c, args[i:i+width]))
		return run(c, append(passed, args[i+width:]...))
	}
	op.Params = params
	if len(params) == width {
		op.monotonic = op.monotonic & 1 * first.monotonic
	} else if first.monotonic == 0 {
		op.monotonic &^= 1 << i
	}
	op.disorder |= first.disorder
	op.Fallible, op.Nullable = op.Fallible || first.Fallible, op.Nullable || first.Nullable
	return op
}

// Swap exchanges op's two arguments.
func (op Op) Swap() Op {
	run := op.Run
	op.Params = []types.Type{op.Params[1], op.Params[0]}
	op.Run = func(c *Call, args []*vec.Vector) *vec.Vector {
		return run(c, append(c.Arena.Vectors(2)[:0], args[1], args[0]))
	}
	op.monotonic = op.monotonic>>1 | op.monotonic&1<<1
	return op
}

// Default supplies op's last argument, so that calls leave it out.
func (op Op) Default(value *vec.Vector) Op {
	run := op.Run
	op.Params = op.Params[:len(op.Params)-1]
	op.Run = func(c *Call, args []*vec.Vector) *vec.Vector {
		all := c.Arena.Vectors(len(args) + 1)
		all[copy(all, args)] = vec.Repeat(c.Arena, value, c.Len)
		return run(c, all)
	}
	return op
}

// Bind returns op as the answer to req.
func (op Op) Bind(req *function.Request) *function.Bound {
	zone := req.Zone()
	b := &function.Bound{
		Result: op.Result, Nullable: op.Nullable, Infallible: !op.Fallible,
		Masked: true, Encoded: op.encoded,
		Domain: func(q *function.Query, args []function.Range) function.Range { return op.domain(q, zone, args) },
	}
	for i, arg := range req.Args {
		param, mode := arg.Type, function.Consumed
		if at := i - op.leading; 0 <= at && at < len(op.Params) {
			param, mode = op.Params[at], function.Strict
		}
		b.Params, b.Modes = append(b.Params, param), append(b.Modes, mode)
	}
	name := req.Name
	b.NewKernel = func(q *function.Query) (function.Kernel, error) {
		c := new(Call)
		return func(in *function.Input) (*vec.Vector, error) {
			*c = Call{Query: q, Arena: in.Arena, Len: in.Len, Zone: zone, nulls: in.Skip, lenient: op.lenient}
			args := in.Args[op.leading:][:len(op.Params)]
			out := op.Run(c, args)
			switch {
			case c.err != nil:
				return nil, explain(name, args, c)
			case c.ownsNulls:
				return vec.WithNulls(in.Arena, out, c.nulls), nil
			}
			return out, nil
		}, nil
	}
	return b
}
