package udf

import (
	"fmt"
	"math"

	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/base/numtext"
	"github.com/weft/weft/internal/data/codec"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/fn/gofunc"
	"github.com/weft/weft/types"
)

// Dynamic makes a scalar function whose types are given as text: "bigint,double->string",
// "*->string" for any arguments, or "->double" for none. Arguments are checked in
// analysis, and results as they are returned.
//
// The function sees NULL as nil. Other values have the Go types of [types.FromGo]: int64
// for bigint, int32 for int, []any for an array or a struct, map[any]any for a map.
//
// Any type's name may appear in the signature, and datetime is timestamp. [Int] and [TryInt] convert a
// value to an integer.
func Dynamic(name, signature string, f func(args []any) (any, error), opts ...Option) *Scalar {
	return newScalar(gofunc.Dynamic[any](name, signature, f), opts, gofunc.Ready(try1(f)))
}

// StatefulDynamic is [Dynamic] with a set-up step, as [Stateful1] has.
func StatefulDynamic(name, signature string, open func(*Context) (func(args []any) (any, error), error), opts ...Option) *Scalar {
	s := gofunc.Dynamic[any](name, signature, open)
	s.SetUp = true
	return newScalar(s, opts, func(c *gofunc.Context) (gofunc.Loop, error) {
		f, err := open((*Context)(c))
		return try1(f), err
	})
}

// Int converts a dynamic value to an int64, or returns nil, which is NULL, if [TryInt] can't.
func Int(value any) any {
	n, _ := TryInt(value)
	return n
}

// TryInt converts a dynamic value to an int64 as CAST does: a number loses its fraction,
// a string must hold an integer, a boolean is 0 or 1, and nil stays nil.
func TryInt(value any) (any, error) {
	if _, ok := value.(int64); ok {
		return value, nil
	}
	v, err := codec.Literal(value)
	if err != nil {
		return nil, fmt.Errorf("a %T can't be converted to an integer", value)
	}
	if v.IsNull(0) {
		return nil, nil
	}
	if n, ok := integerOf(v); ok {
		return n, nil
	}
	return nil, fmt.Errorf("%s can't be converted to an integer", codec.Excerpt(v, 0))
}

func integerOf(v *vec.Vector) (int64, bool) {
	switch kind := v.Type.Kind(); {
	case kind == types.KindBoolean:
		return int64(vec.At[uint8](v, 0)), true
	case kind == types.KindString:
		return numtext.ParseInt(vec.At[string](v, 0))
	case kind.IsInteger(), kind == types.KindDecimal:
		whole, _ := decimal.Round(v.DecimalAt(0), v.Type.Scale(), 0, decimal.Down)
		return whole.Int64()
	case kind.IsNumber():
		f, _ := codec.Value[float64](v, 0)
		return int64(f), f >= math.MinInt64 && f < math.MaxInt64
	}
	return 0, false
}

// An Arg is what a factory knows of an argument before any row is read.
type Arg struct {
	Type     types.Type
	Nullable bool
	// Constant says that every row has Value, which is as [Dynamic] would see it.
	Constant bool
	Value    any
}

// Factory makes a scalar function that is chosen during analysis, from the types of a
// call's arguments and the values of the constant ones. That is how a function takes any
// number or type of arguments, or prepares a constant once. To leave a call to other
// overloads, choose returns nil and no error.
func Factory(name string, choose func(args []Arg) (*Scalar, error), opts ...Option) *Scalar {
	return &Scalar{function.NewHandle(gofunc.Factory(gofunc.Configure[CallError](gofunc.Spec{Name: name}, opts), function.Scalar, choose))}
}
