package eval

import (
	"sync"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
)

// Constant computes an expression that reads no column, as a lasting vector of one row.
func Constant(q *function.Query, e plan.Expr) (value *vec.Vector, err error) {
	if literal, ok := e.(*plan.Literal); ok {
		return literal.Value, nil
	}
	withArena(func(a *vec.Arena) { value, err = constantIn(a, q, e) })
	return value, err
}

// SmallConstant is [Constant], but gives nil if that fails, or as soon as it would take much memory.
func SmallConstant(q *function.Query, e plan.Expr) (value *vec.Vector) {
	const mostBytes = 1 << 20
	withArena(func(a *vec.Arena) {
		fitted, err := within(a, mostBytes, func() (err error) {
			value, err = constantIn(a, q, e)
			return err
		})
		if !fitted || err != nil {
			value = nil
		}
	})
	return value
}

func constantIn(a *vec.Arena, q *function.Query, e plan.Expr) (*vec.Vector, error) {
	out, err := Compile(q, nil, e).NewEvaluator().Project(q.Ctx, 0, vec.NewBatch(a, 1))
	if err != nil {
		return nil, err
	}
	return vec.Flatten(nil, vec.Take(nil, out.Col(0), []int32{0})), nil
}

var arenas = sync.Pool{New: func() any { return new(vec.Arena) }}

// withArena lends an arena, which holds built-ins to their limits in planning too.
func withArena(f func(*vec.Arena)) {
	a := arenas.Get().(*vec.Arena)
	scope := a.Open()
	f(a)
	a.Release(scope)
	if a.Recycle() {
		arenas.Put(a)
	}
}
