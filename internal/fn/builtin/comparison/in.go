package comparison

import (
	"math/bits"
	"slices"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/cast"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

func bindIn(req *function.Request) (*function.Bound, error) {
	b := &function.Bound{Modes: allNullable(len(req.Args)), Result: types.BooleanType, Masked: true, Encoded: true, Infallible: true, Compares: true}
	b.Params = inParams(req.Args)
	if b.Params == nil {
		return nil, function.ErrNoMatch
	}
	b.Modes[0] = function.Strict
	var constants []*vec.Vector
	for i := 1; i < len(req.Args); i++ {
		if v := constant(req.Args[i], b.Params[i]); v != nil && !v.IsNull(0) {
			constants, b.Modes[i] = append(constants, vec.Retype(nil, v, b.Params[0])), function.Consumed
		} else {
			b.Nullable = b.Nullable || req.Args[i].Nullable || v != nil
		}
	}
	set := newSet(constants)
	b.NewKernel = function.Stateless(func(in *function.Input) (*vec.Vector, error) {
		found := set.contains(in.Arena, in.Args[0])
		var open []bool
		for _, candidate := range in.Args[1:] {
			if candidate != nil {
				found = vec.Or(in.Arena, found, scalar.Without(Equal(in.Arena, in.Args[0], candidate), candidate.Nulls))
				open = vec.Or(in.Arena, open, candidate.Nulls)
			}
		}
		if open != nil {
			open = scalar.Without(vec.Clone(in.Arena, open), found)
		}
		return vec.Of(in.Arena, types.BooleanType, found, open), nil
	})
	if len(constants) == len(req.Args)-1 {
		b.Domain = func(_ *function.Query, args []function.Range) function.Range {
			canMatch := slices.ContainsFunc(constants, func(v *vec.Vector) bool { return overlap(args[0], function.Range{Min: v, Max: v}) })
			return scalar.Truth(canMatch, !args[0].NoValues, args[0].NoNulls)
		}
	}
	return b, nil
}

// constant is [function.Arg.Const], without rounding a decimal.
func constant(arg function.Arg, t types.Type) *vec.Vector {
	if !function.LosesDigits(arg.Type, t) {
		return arg.Const(t)
	}
	v := arg.Const(arg.Type)
	if v == nil {
		return nil
	}
	return new(scalar.Call).Apply(cast.ToCompare(arg.Type, t), v)
}

func inParams(args []function.Arg) (params []types.Type) {
	common, ok := function.MatchedType(factory.TypesOf(args)...)
	common = function.WithText(common, args...)
	for _, arg := range args {
		if !ok && !function.SameShape(vec.Declared(args[0].Type), vec.Declared(arg.Type)) {
			return nil
		}
		param := common
		if !ok {
			param = vec.Declared(arg.Type)
		}
		params = append(params, param)
	}
	if !function.Orderable(params[0]) {
		return nil
	}
	return params
}

// A set holds constants. It looks for a few by comparing with each, and for many by their hashes.
type set struct {
	listed []*vec.Vector
	hashed *vec.Vector
	slots  []slot // open addressing
}

type slot struct {
	hash uint64
	row  int32
	used bool
}

// Past these lengths hashing is the faster. Integers are compared many at once.
const mostListed, mostListedIntegers = 8, 24

func newSet(values []*vec.Vector) *set {
	if len(values) <= mostListed || len(values) <= mostListedIntegers && (values[0].Layout() == vec.Int32 || values[0].Layout() == vec.Int64) {
		return &set{listed: values}
	}
	const fewestSlots = 1024 // so that most searches end at once, as the processor predicts
	s := &set{hashed: vec.Concat(nil, values[0].Type, values...), slots: make([]slot, max(4<<bits.Len(uint(len(values))), fewestSlots))}
	for row, hash := range vec.Hash(nil, len(values), s.hashed) {
		if at := s.find(hash); !at.used {
			*at = slot{hash, int32(row), true}
		} else if vec.Compare(s.hashed, row, s.hashed, int(at.row)) != 0 {
			s.listed = append(s.listed, values[row]) // so that a hash names one value
		}
	}
	return s
}

func (s *set) find(hash uint64) *slot {
	for i := hash; ; i++ {
		if at := &s.slots[i&uint64(len(s.slots)-1)]; !at.used || at.hash == hash {
			return at
		}
	}
}

func (s *set) contains(a *vec.Arena, v *vec.Vector) (found []bool) {
	v = vec.Flatten(a, v)
	if s.hashed != nil {
		// A miss yields row 0, which then differs.
		rows := vec.Scratch[int32](a, v.Len)
		for i, hash := range vec.Hash(a, v.Len, v) {
			rows[i] = s.find(hash).row
		}
		found = Equal(a, v, vec.Take(a, s.hashed, rows))
	}
	for _, value := range s.listed {
		found = vec.Or(a, found, Equal(a, v, vec.Repeat(a, value, v.Len)))
	}
	if found == nil {
		return vec.Alloc[bool](a, v.Len)
	}
	return found
}
