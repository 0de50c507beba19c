package ranking

import (
	"github.com/weft/weft/internal/function"
	"github.com/weft/weft/internal/vec"
	"github.com/weft/weft/types"
)

// A counter numbers the rows of a run that an offset counts: all of them or, under
// IGNORE NULLS, those with a value.
type counter struct {
	before []int32 // for each row and the end, how many counted rows are before it; nil if all count
	rows   []int32 // the counted rows
}

func newCounter(values *vec.Vector, ignoreNulls bool) *counter {
	if !ignoreNulls || !values.HasNulls() {
		return new(counter)
	}
	c := &counter{before: make([]int32, values.Len+1), rows: vec.Where(nil, values.Nulls, false)}
	for row, null := range vec.Reinterpret[uint8](values.Nulls) {
		c.before[row+1] = c.before[row] + 1 - int32(null)
	}
	return c
}

// step returns the counted row that is so many on from the first at or after a row, or
// -1 if that is outside a span.
func (c *counter) step(row, steps int, within function.Span) int32 {
	if c.before == nil {
		row += steps
	} else if at := int(c.before[row]) + steps; 0 <= at && at < len(c.rows) {
		row = int(c.rows[at])
	} else {
		return -1
	}
	if row < int(within.Start()) || row >= int(within.End()) {
		return -1
	}
	return int32(row)
}

// bindPicker binds a function that gives the value of another row, which pick finds.
// Where it finds none, the result is the third argument or NULL.
func bindPicker(req *function.Request, result types.Type, ignoreNulls bool, pick func(in *function.WindowInput, c *counter, rows []int32)) *function.Bound {
	b := bound(result, func() function.WindowKernel {
		var c *counter
		return func(in *function.WindowInput) (*vec.Vector, error) {
			if c == nil {
				c = newCounter(in.Args[0], ignoreNulls)
			}
			rows := vec.Scratch[int32](in.Arena, in.To-in.From)
			pick(in, c, rows)
			values := vec.TakeOrNull(in.Arena, in.Args[0], rows)
			if len(in.Args) < 3 {
				return values, nil
			}
			return withDefaults(in.Arena, values, rows, vec.Slice(in.Arena, in.Args[2], in.From, in.To)), nil
		}
	})
	n := len(req.Args)
	b.Params, b.Nullable = []types.Type{result, types.IntType, result}[:n], true
	b.Modes = []function.Mode{function.Nullable, function.Consumed, function.Nullable}[:n]
	return b
}

func withDefaults(a *vec.Arena, values *vec.Vector, rows []int32, defaults *vec.Vector) *vec.Vector {
	choice := vec.Sequence(a, 0, len(rows))
	for i, row := range rows {
		choice[i] += int32(len(rows)) & (row >> 31)
	}
	return vec.Take(a, vec.Concat(a, values.Type, values, defaults), choice)
}

func bindShift(direction int) binder {
	return func(req *function.Request) (*function.Bound, error) {
		n, err := count(req, 1)
		if err != nil {
			return nil, err
		}
		result := req.Args[0].Type
		if result == types.VoidType && len(req.Args) == 3 {
			result = req.Args[2].Type
		}
		// Counting forwards begins at the next row, whether or not this one counts.
		steps, from := direction*int(n), 0
		if steps > 0 {
			steps, from = steps-1, 1
		}
		return bindPicker(req, result, req.IgnoreNulls && n != 0, func(in *function.WindowInput, c *counter, rows []int32) {
			for i, partition := range in.Partition {
				rows[i] = c.step(in.From+i+from, steps, partition)
			}
		}), nil
	}
}

func bindNthValue(req *function.Request) (*function.Bound, error) {
	n, err := positive(req, 1)
	if err != nil {
		return nil, err
	}
	return bindPicker(req, req.Args[0].Type, req.IgnoreNulls, func(in *function.WindowInput, c *counter, rows []int32) {
		for i, frame := range in.Frame() {
			rows[i] = c.step(int(frame.Start()), int(n)-1, frame)
		}
	}), nil
}
