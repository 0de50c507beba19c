package eval

import (
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/limit"
)

// piecesNeeded returns how many calls to divide a batch among, so that flattening an
// argument that repeats long lists takes little memory.
func (c *callState) piecesNeeded() int {
	var elements int64
	for _, arg := range c.input.Args {
		if arg != nil && arg.Layout().IsNested() && arg.Encoding() != vec.Flat && !c.call.Bound.Encoded {
			values, _ := arg.Measure(0, arg.Len)
			elements += values - int64(arg.Len)
		}
	}
	return int(min(elements/vec.ManyElements+1, int64(c.input.Len)))
}

// invokeInPieces is invoke, in so many calls.
func (c *callState) invokeInPieces(rows []int32, pieces int) (*vec.Vector, error) {
	e, a := c.owner, c.owner.batch.Arena()
	if err := c.foreseeLengths(); err != nil {
		return nil, fault.At(c.call.Pos, err)
	}
	if rows == nil {
		rows = vec.Sequence(a, 0, e.batch.Len)
	}
	size := (len(rows) + pieces - 1) / pieces
	results, tally := vec.NewBuilder(c.call.Type()), limit.Total{Function: c.call.Bound.Func.Name}
	piece := func(lo int) error {
		defer a.Release(a.Open())
		out, err := c.invoke(rows[lo:min(lo+size, len(rows))])
		if err != nil {
			return err
		}
		if err := tally.Add(out); err != nil {
			return fault.At(c.call.Pos, err)
		}
		a.Charge(out.CopySize())
		results.Append(a, out)
		return e.ctx.Err()
	}
	for lo := 0; lo < len(rows); lo += size {
		if err := piece(lo); err != nil {
			return nil, err
		}
	}
	return vec.Slice(a, results.Vector(), 0, len(rows)), nil
}

// foreseeLengths refuses results that would have too many elements together, if the input tells so.
func (c *callState) foreseeLengths() error {
	if !c.call.Bound.KeepsLength {
		return nil
	}
	lists, tally := c.input.Args[0], limit.Tally{Function: c.call.Bound.Func.Name}
	for row := range lists.Len {
		if lists.IsNull(row) {
			continue
		}
		list, at := lists.Resolve(row)
		length := int64(list.Offsets()[at+1] - list.Offsets()[at])
		if err := tally.Elements(min(length, limit.MaxElements)); err != nil { // a longer one came from a file, and may go through
			return err
		}
	}
	return nil
}
