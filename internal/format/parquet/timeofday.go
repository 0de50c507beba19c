package parquet

import (
	"time"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/types"
)

// timeOfDayReading reads the times since midnight that a file counts in a unit.
func timeOfDayReading(unit time.Duration) (types.Type, reading) {
	digits := calendar.NanoDigits
	for calendar.Tick(digits) < unit.Nanoseconds() {
		digits--
	}
	return types.TimeType(digits), reading{scaled(int64(unit), 0, int64(calendar.NanosPerDay/unit)), signedOrder}
}

// describeTimeOfDay picks the coarsest unit that has so many digits.
func describeTimeOfDay(e *spec.SchemaElement, digits int) {
	unit := nanos
	switch {
	case digits <= 3:
		unit, e.Type.V = millis, spec.Int32
	case digits <= calendar.MicroDigits:
		unit = micros
	}
	e.LogicalType.Value = &spec.TimeType{Unit: unit}
}

// inTicks returns flat times of day as counts of a unit.
func inTicks(a *vec.Arena, v *vec.Vector, unit time.Duration) *vec.Vector {
	out, ticks := vec.NewUnset[int64](a, types.BigIntType, v.Len)
	for i, since := range vec.Values[int64](v) {
		ticks[i] = since / int64(unit)
	}
	return out
}
