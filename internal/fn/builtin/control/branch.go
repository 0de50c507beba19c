package control

import (
	"slices"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// guarded binds a kernel that is given its first argument, NULLs and all, and evaluates the rest itself.
func guarded(result types.Type, params []types.Type, run function.Kernel) *function.Bound {
	return factory.WithModes(factory.Bound(result, factory.Infallible, run, params...), function.Nullable, function.Lazy)
}

func isCondition(arg function.Arg) bool {
	return arg.Type.Kind() == types.KindBoolean || arg.Type == types.VoidType
}

func isNullable(arg function.Arg) bool { return arg.Nullable }

// holds marks the rows in which a condition is true.
func holds(a *vec.Arena, condition *vec.Vector) []bool {
	values := scalar.Load[bool](a, condition)
	if condition.Nulls == nil {
		return values
	}
	return scalar.Without(vec.Clone(a, values), condition.Nulls)
}

// A split hands each row of a batch to one branch.
type split struct {
	in     *function.Input
	open   []int32 // the rows that no branch has taken; nil at first, for all
	pieces []vec.Piece
}

func (s *split) done() bool { return s.open != nil && len(s.open) == 0 }

// take gives a branch the open rows that mask marks.
func (s *split) take(mask []bool, branch function.Thunk) error {
	a := s.in.Arena
	switch count := vec.Count(mask); count {
	case 0:
		return nil
	case len(mask):
		return s.takeRest(branch)
	}
	taken, left := vec.Where(a, mask, true), vec.Where(a, mask, false)
	if s.open != nil {
		taken, left = vec.Pick(a, s.open, taken), vec.Pick(a, s.open, left)
	}
	v, err := branch(taken)
	s.open, s.pieces = left, append(s.pieces, vec.Piece{Rows: taken, Values: v})
	return err
}

func (s *split) takeRest(branch function.Thunk) error {
	if s.done() {
		return nil
	}
	v, err := branch(s.open)
	s.open, s.pieces = []int32{}, append(s.pieces, vec.Piece{Rows: s.open, Values: v})
	return err
}

func (s *split) join(t types.Type) *vec.Vector {
	if len(s.pieces) == 1 && s.pieces[0].Rows == nil {
		return s.pieces[0].Values
	}
	return vec.Scatter(s.in.Arena, t, s.in.Len, s.pieces...)
}

func bindCase(req *function.Request) (*function.Bound, error) {
	n := len(req.Args)
	isValue := func(i int) bool { return i%2 == 1 || i == n-1 }
	var values []function.Arg
	for i, arg := range req.Args {
		if isValue(i) {
			values = append(values, arg)
		} else if !isCondition(arg) {
			return nil, function.ErrNoMatch
		}
	}
	result, ok := function.CommonArgType(values...)
	if !ok {
		return nil, function.ErrNoMatch
	}
	params := slices.Repeat([]types.Type{result}, n)
	for i := 0; i < n-1; i += 2 {
		params[i] = types.BooleanType
	}
	b := guarded(result, params, func(in *function.Input) (*vec.Vector, error) { return runCase(in, result, holds(in.Arena, in.Args[0])) })
	b.Nullable = n%2 == 0 || slices.ContainsFunc(values, isNullable)
	return b, nil
}

// runCase is given the rows in which the first condition holds.
func runCase(in *function.Input, result types.Type, first []bool) (*vec.Vector, error) {
	s := split{in: in, pieces: make([]vec.Piece, 0, 4)}
	err := s.take(first, in.Lazy[1])
	for rest := in.Lazy[2:]; len(rest) > 0 && err == nil && !s.done(); rest = rest[2:] {
		if len(rest) == 1 {
			err = s.takeRest(rest[0])
			break
		}
		var condition *vec.Vector
		if condition, err = rest[0](s.open); err == nil {
			err = s.take(holds(in.Arena, condition), rest[1])
		}
	}
	if err != nil {
		return nil, err
	}
	return s.join(result), nil
}

func bindNvl2(req *function.Request) (*function.Bound, error) {
	result, ok := function.CommonArgType(req.Args[1:]...)
	if !ok {
		return nil, function.ErrNoMatch
	}
	b := guarded(result, []types.Type{req.Args[0].Type, result, result}, func(in *function.Input) (*vec.Vector, error) {
		return runCase(in, result, scalar.Not(in.Arena, in.Args[0].Nulls, in.Len))
	})
	b.Nullable = slices.ContainsFunc(req.Args[1:], isNullable)
	return b, nil
}

func bindCoalesce(req *function.Request) (*function.Bound, error) {
	result, ok := function.CommonArgType(req.Args...)
	if !ok {
		return nil, function.ErrNoMatch
	}
	b := guarded(result, slices.Repeat([]types.Type{result}, len(req.Args)), func(in *function.Input) (v *vec.Vector, err error) {
		v = in.Args[0]
		for i := 1; i < len(in.Args) && err == nil; i++ {
			v, err = replace(in, v, v.Nulls, in.Lazy[i])
		}
		return v, err
	})
	b.Nullable = !slices.ContainsFunc(req.Args, func(arg function.Arg) bool { return !arg.Nullable })
	return b, nil
}

// replace returns v with a branch's values in the rows that mask marks.
func replace(in *function.Input, v *vec.Vector, mask []bool, branch function.Thunk) (*vec.Vector, error) {
	if !vec.Any(mask) {
		return v, nil
	}
	s := split{in: in, pieces: make([]vec.Piece, 0, 2)}
	if err := s.take(mask, branch); err != nil {
		return nil, err
	}
	if !s.done() {
		s.pieces = append(s.pieces, vec.Piece{Rows: s.open, Values: vec.Take(in.Arena, v, s.open)})
	}
	return s.join(v.Type), nil
}
