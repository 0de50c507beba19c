package scalar

import (
	"slices"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/limit"
	"github.com/weft/weft/types"
)

// EachText is [Each] for a function that appends its result to a buffer.
func EachText(c *Call, result types.Type, f func(dst []byte, row int) ([]byte, error)) *vec.Vector {
	return Each(c, result, func(row int) (string, error) {
		text, err := f(c.Arena.Text(TextRoom), row)
		if err != nil {
			return "", err
		}
		return c.Arena.Seal(text), nil
	})
}

// Composed is [EachText] for results that may be long, and whose sizes show only as they are
// written. It may call f twice for a row: see [vec.Arena.Compose].
func Composed(c *Call, result types.Type, f func(dst []byte, row int) ([]byte, error)) *vec.Vector {
	out, texts := vec.New[string](c.Arena, result, c.Len)
	for row := range texts {
		if c.IsNull(row) {
			continue
		}
		text, err := c.Arena.Compose(TextRoom, row, f)
		if err != nil {
			c.Fail(row, err)
		}
		texts[row] = text
	}
	return out
}

// Rewrite returns an Op whose result is what f appends for a string or a binary value.
func Rewrite(param, result types.Type, f func(dst []byte, s string) ([]byte, error)) Op {
	return NewFallible(func(c *Call, args []*vec.Vector) *vec.Vector {
		x := Load[string](c.Arena, args[0])
		return EachText(c, result, func(dst []byte, row int) ([]byte, error) { return f(dst, x[row]) })
	}, result, param)
}

// Piecewise returns an Op whose result is what f appends for the characters of a string, each on its own.
func Piecewise(param types.Type, f func(dst []byte, s string) []byte) Op {
	return New(func(c *Call, args []*vec.Vector) *vec.Vector {
		x := Load[string](c.Arena, args[0])
		return Composed(c, types.StringType, func(dst []byte, row int) ([]byte, error) { return c.Arena.AppendInStints(dst, x[row], f), nil })
	}, types.StringType, param)
}

// WritesOut declares that op's result has all the strings of its argument, so one that is too long is refused beforehand.
func (op Op) WritesOut(name string) Op {
	run := op.Run
	op.Run = func(c *Call, args []*vec.Vector) *vec.Vector {
		if err := limit.CheckWritten(name, args[0]); err != nil {
			c.FailBatch(err)
			return vec.AllNull(c.Arena, op.Result, c.Len)
		}
		return run(c, args)
	}
	return op
}

// Sized is [EachText] for results whose sizes are known beforehand. They are checked
// against the limit before any is made, and then share one buffer.
func Sized(c *Call, name string, result types.Type, size func(row int) int64, fill func(dst []byte, row int) []byte) *vec.Vector {
	out, values := vec.New[string](c.Arena, result, c.Len)
	tally := limit.Tally{Function: name}
	for row := range values {
		if c.IsNull(row) {
			continue
		}
		if err := tally.Bytes(size(row)); err != nil {
			c.Fail(row, AsFatal(err))
			return out
		}
	}
	text := c.Arena.Text(tally.Total())
	if tally.Total() > limit.MaxBytes { // too much to seal as one
		return EachText(c, result, func(dst []byte, row int) ([]byte, error) { return fill(dst, row), nil })
	}
	for row := range values {
		if !c.IsNull(row) {
			start := len(text)
			text = fill(text, row)
			values[row] = vec.StringOf(text[start:])
		}
	}
	c.Arena.Seal(text)
	return out
}

// Map3 is [Map1] for three arguments.
func Map3[A, B, C, R vec.Value](first, second, third, result types.Type, f func(A, B, C) R) Op {
	return New(func(c *Call, args []*vec.Vector) *vec.Vector {
		x, y, z := Load[A](c.Arena, args[0]), Load[B](c.Arena, args[1]), Load[C](c.Arena, args[2])
		out := vec.Scratch[R](c.Arena, len(x))
		for i, a := range x {
			out[i] = f(a, y[i], z[i])
		}
		return Store(c.Arena, result, out)
	}, result, first, second, third)
}

// WithDefaults returns op, and then op with one more of its last arguments supplied each time.
// The defaults are listed in the order of the parameters.
func (op Op) WithDefaults(defaults ...*vec.Vector) []Op {
	ops := []Op{op}
	for _, value := range slices.Backward(defaults) {
		op = op.Default(value)
		ops = append(ops, op)
	}
	return ops
}

// FailBatch ends the query with an error that already names the value at fault.
func (c *Call) FailBatch(err error) {
	if c.err == nil {
		c.err, c.errRow = err, -1
	}
}

// Try is [Call.Apply], but gives NULL wherever op fails.
func (c *Call) Try(op Op, v *vec.Vector) *vec.Vector {
	lenient := Call{Query: c.Query, Arena: c.Arena, Zone: c.Zone, lenient: true}
	return vec.Flatten(c.Arena, lenient.Apply(op, v))
}

// IsLenient reports whether the call is of a try_ form.
func (c *Call) IsLenient() bool { return c.lenient }
