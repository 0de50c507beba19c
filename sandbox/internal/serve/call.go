package serve

import (
	"fmt"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/sandbox/internal/wire"
)

// A call is an open instance of a function. One of its last fields is set, by class.
type call struct {
	bound       *function.Bound
	input       function.Input
	kernel      function.Kernel
	accumulator function.Accumulator
	producer    function.Producer
}

func (s *Server) open(r *wire.Reader, w *wire.Writer) error {
	handle := r.Number()
	// Bindings are shared, so that Concurrency and the like see one call.
	b, err := function.Shared(&s.query, string(r.Data), func() (*function.Bound, error) { return s.bind(r) })
	if err != nil {
		return err
	}
	c := &call{bound: b, input: function.Input{Ctx: s.query.Ctx, Arena: s.arena}}
	switch b.Func.Class {
	case function.Aggregate:
		c.accumulator, err = b.NewAccumulator(&s.query)
	case function.Generator:
		c.producer, err = b.NewProducer(&s.query)
	case function.Scalar, function.Window: // a plugin has no window functions
		c.kernel, err = b.NewKernel(&s.query)
	}
	_, portable := c.accumulator.(function.Portable)
	w.Flag(portable)
	s.calls[handle] = c
	return err
}

func (c *call) read(r *wire.Reader) *function.Input {
	c.input.Len = r.Number()
	c.input.Args = r.Columns(c.input.Arena, c.input.Len, c.bound.Params...)
	return &c.input
}

// run serves the requests that name an open call.
func (s *Server) run(op int, r *wire.Reader, w *wire.Writer) (err error) {
	handle := r.Number()
	a, c := s.arena, s.calls[handle]
	var result *vec.Vector
	switch op {
	case wire.Evaluate:
		result, err = c.kernel(c.read(r))
	case wire.Resize:
		err = c.accumulator.Resize(r.Number())
	case wire.Update:
		groups := r.Ints(a)
		if len(groups) == 0 {
			groups = nil
		}
		err = c.accumulator.Update(c.read(r), groups)
	case wire.Merge:
		err = c.accumulator.Merge(r.Ints(a), s.calls[r.Number()].accumulator, r.Ints(a))
	case wire.Export:
		result, err = c.accumulator.(function.Portable).Export(a, r.Ints(a))
	case wire.Import:
		portable, into := c.accumulator.(function.Portable), r.Ints(a)
		err = portable.Import(a, into, r.Columns(a, len(into), portable.StateType())[0])
	case wire.Finish:
		result, err = c.accumulator.Finish(a, r.Ints(a))
	case wire.Process:
		err = c.producer.Process(c.read(r), s.yield)
	case wire.Close:
		delete(s.calls, handle)
		err = c.producer.Close(&function.Input{Ctx: s.query.Ctx, Arena: a}, s.yield)
	default:
		err = fmt.Errorf("there is no request %d", op)
	}
	if result != nil && err == nil {
		w.Int(result.Len).Columns(a, result)
	}
	return err
}

func (s *Server) yield(cols []*vec.Vector, rows []int32) error {
	for lo := 0; lo < len(rows); lo += wire.MostRows {
		hi := min(lo+wire.MostRows, len(rows))
		_, err := s.host.ask(wire.Yield, func(w *wire.Writer) { w.Ints(rows[lo:hi]).Columns(s.arena, wire.Slice(s.arena, cols, lo, hi)...) })
		if err != nil {
			return err
		}
	}
	return nil
}
