// Package factory declares and binds the built-in functions that a row closure from package
// udf can't be: those that see whole vectors, take lazy arguments or serve a family of types.
package factory

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A Binder is the Bind of a [function.Function].
type Binder = func(*function.Request) (*function.Bound, error)

// Traits are the flags of a [function.Bound].
type Traits uint8

// The traits, as [function.Bound] describes them.
const (
	Infallible Traits = 1 << iota
	Nullable
	Masked
	Encoded
	Compares
)

// Bound binds a kernel that workers can share.
func Bound(result types.Type, traits Traits, k function.Kernel, params ...types.Type) *function.Bound {
	return &function.Bound{
		Params: params, Result: result, NewKernel: function.Stateless(k),
		Infallible: traits&Infallible != 0, Nullable: traits&Nullable != 0,
		Masked: traits&Masked != 0, Encoded: traits&Encoded != 0, Compares: traits&Compares != 0,
	}
}

// Spread returns a parameter for each of r's arguments, repeating the last as needed.
func Spread[T any](r *function.Request, params ...T) []T {
	all := make([]T, len(r.Args))
	for i := range all {
		all[i] = params[min(i, len(params)-1)]
	}
	return all
}

// WithModes sets the modes of b's arguments, repeating the last as needed.
func WithModes(b *function.Bound, modes ...function.Mode) *function.Bound {
	b.Modes = make([]function.Mode, len(b.Params))
	for i := range b.Modes {
		b.Modes[i] = modes[min(i, len(modes)-1)]
	}
	return b
}

// TypesOf returns the types of some arguments.
func TypesOf(args []function.Arg) []types.Type {
	return lo.Map(args, func(arg function.Arg, _ int) types.Type { return arg.Type })
}

// Is reports whether arg is of one of the kinds, or is a bare NULL.
func Is(arg function.Arg, kinds ...types.Kind) bool {
	return arg.Type == types.VoidType || slices.Contains(kinds, arg.Type.Kind())
}

// Skipped reports whether a masked kernel is to pass over a row.
func Skipped(in *function.Input, row int) bool { return in.Skip != nil && in.Skip[row] }

// Optional returns the values of argument i, or the fallback for each row of a call without it.
func Optional[T vec.Value](in *function.Input, i int, fallback T) []T {
	if i < len(in.Args) {
		return vec.Values[T](in.Args[i])
	}
	values := vec.Scratch[T](in.Arena, in.Len)
	vec.Fill(values, fallback)
	return values
}

// Mismatch refuses a call's arguments, and says what the function needs.
func Mismatch(r *function.Request, needs string) error {
	return fault.New("DATATYPE_MISMATCH", "%v needs %s", r, needs)
}

// Pick evaluates for each row only the lazy argument that it has chosen. A row whose
// choice is not a lazy argument is NULL.
func Pick(in *function.Input, t types.Type, choices []int32) (*vec.Vector, error) {
	var pieces []vec.Piece
	rows := vec.Scratch[int32](in.Arena, in.Len)[:0]
	for arg, thunk := range in.Lazy {
		if thunk == nil {
			continue
		}
		rows = rows[len(rows):]
		for row, choice := range choices {
			if int(choice) == arg {
				rows = append(rows, int32(row))
			}
		}
		if len(rows) == 0 {
			continue
		}
		values, err := thunk(rows)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, vec.Piece{Values: values, Rows: rows})
	}
	return vec.Scatter(in.Arena, t, in.Len, pieces...), nil
}
