package eval

import (
	"time"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
)

// mayTakeLong reports whether a built-in's input is too much to go through without a look at the
// context. That takes a lambda's many elements, or rows that all view one large value.
func (c *callState) mayTakeLong() bool {
	const rowWork, mostWork = 64, 32 << 20 // a slow function may take a microsecond for a row
	if !c.call.Bound.Func.Builtin {
		return false
	}
	var bytes int64
	for _, arg := range c.input.Args {
		if arg != nil {
			bytes += arg.RoughSize()
		}
	}
	c.work = int(min(bytes+rowWork*int64(c.input.Len), mostWork))
	if bytes == 0 && vec.LayoutOf(c.call.Type()).IsFixed() {
		return c.input.Len > mostWork/8 && c.lazy == nil
	}
	return c.work == mostWork && c.input.Len > 1 && c.lazy == nil
}

// invokeInStints is invoke, on one row at first and then on more, for as long as that proves quick.
func (c *callState) invokeInStints(rows []int32) (*vec.Vector, error) {
	const aim, growth = 20 * time.Millisecond, 8
	a := c.input.Arena
	if c.piecesNeeded() > 1 {
		return c.invokeLoaded(rows) // whose pieces come back here
	}
	if rows == nil {
		rows = vec.Sequence(a, 0, c.input.Len)
	}
	var parts []*vec.Vector
	before := a.Taken()
	for size := 1; len(rows) > 0; {
		stint, began := rows[:min(size, len(rows))], time.Now()
		c.load(stint)
		part, err := c.invokeLoaded(stint)
		if err != nil {
			return nil, err
		}
		if err := c.owner.checkRoom(int64(a.Taken() - before)); err != nil {
			return nil, fault.At(c.call.Pos, err)
		}
		parts, rows = append(parts, part), rows[len(stint):]
		size = int(max(min(time.Duration(size)*aim/(time.Since(began)+1), time.Duration(growth*size)), 1))
	}
	return vec.Concat(a, c.call.Type(), parts...), nil
}
