package arithmetic

import (
	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/types"
)

// overTimes is [exactOp.over] for timestamps and intervals. If either operand has nanoseconds, all three do.
func (e exactOp) overTimes(x, y, result types.Type, failure error) scalar.Op {
	if !vec.HasNanos(x) && !vec.HasNanos(y) {
		return e.over(x, y, result, failure)
	}
	return scalar.Try2(withNanos(x), withNanos(y), withNanos(result), func(a, b decimal.Int128) (decimal.Int128, error) {
		n := e.nanos(a, b)
		return scalar.Checked(n, calendar.FitsNanos(n), failure)
	}).Monotonic(2)
}

// withNanos returns a type that has nanoseconds, and that a timestamp or a day-time interval casts to.
func withNanos(t types.Type) types.Type {
	switch {
	case vec.HasNanos(t):
		return t
	case vec.HasUnit(t):
		return vec.Declared(t)
	}
	return vec.Declared(daysToSeconds)
}
