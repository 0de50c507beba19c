package gofunc

import (
	"errors"
	"fmt"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// arg has the fields of udf.Arg.
type arg = struct {
	Type     types.Type
	Nullable bool
	Constant bool
	Value    any
}

// Factory returns a function that asks choose for the one to call, once the arguments are known.
func Factory[A ~arg, F function.Sealed](s *Spec, class function.Class, choose func([]A) (F, error)) *function.Function {
	s.Code = choose
	if s.Monotonic || s.Domain != nil || s.Concurrency > 0 || s.NullOnError || s.Infallible {
		s.Err = errors.New("give a domain, Concurrency, Infallible or NullOnError to the functions that the factory returns")
	}
	f := s.function(class, func(req *function.Request) (*function.Bound, error) {
		args := lo.Map(req.Args, func(known function.Arg, _ int) A { return A(describe(known)) })
		var chosen *function.Function
		err := protect(func() error {
			public, err := choose(args)
			chosen = Of(public)
			return err
		})
		switch n := len(args); {
		case err != nil:
			return nil, fault.New("DATATYPE_MISMATCH", "%v: %w", req, err)
		case chosen == nil || n < chosen.MinArgs || chosen.MaxArgs != function.Many && n > chosen.MaxArgs:
			return nil, function.ErrNoMatch
		case chosen.Volatile && !s.Volatile && !s.Deterministic:
			return nil, s.invalid(fmt.Errorf("it returned %s, which is volatile, so it must say Volatile or Deterministic itself", chosen.Name))
		}
		return chosen.Bind(req)
	})
	f.MaxArgs, f.Params, f.Volatile = function.Many, nil, s.Volatile
	return f
}

func describe(known function.Arg) arg {
	described := arg{Type: known.Type, Nullable: known.Nullable}
	if v := known.Const(known.Type); v != nil {
		value, err := codec.Value[any](v, 0)
		described.Value, described.Constant = value, err == nil
	}
	return described
}
