package collection

import (
	"sort"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/decimal"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

// A walk is a sequence whose steps vary in length: they have months, or days in a zone.
type walk struct {
	elem types.Type
	zone calendar.Zone
}

// walkFor reports whether a call needs a walk.
func walkFor(r *function.Request, elem types.Type) (walk, bool) {
	w, step := walk{elem: elem}, r.Args[len(r.Args)-1].Type
	_, smallest := step.Units()
	stepsHaveTime := step == types.CalendarIntervalType || smallest > types.Day
	if elem.Kind() == types.KindTimestamp || elem.Kind() == types.KindDate && stepsHaveTime {
		w.zone = r.Zone()
	}
	return w, !w.zone.IsUTC() || step.Kind() == types.KindYearMonthInterval || step == types.CalendarIntervalType
}

// A path is one row's walk. Its times count nanoseconds.
type path struct {
	zone              calendar.Zone
	start, stop, rest decimal.Int128
	months, days      int64 // of a step, beside the rest
	direction         int
}

// at returns the time so many steps on, if it is not past the stop.
func (p *path) at(steps int64) (decimal.Int128, bool) {
	micros, nanos := calendar.SplitNanos(p.start)
	micros, ok := p.zone.Add(micros, steps*p.months, steps*p.days, 0)
	t := calendar.JoinNanos(micros, nanos).Add(p.rest.Mul(decimal.FromInt64(steps)))
	return t, ok && t.Cmp(p.stop) != p.direction
}

// stepLength takes a month to have so many days.
func (p *path) stepLength(daysInMonth int64) decimal.Int128 {
	return decimal.FromInt64(p.months*daysInMonth + p.days).Mul(decimal.FromInt64(calendar.NanosPerDay)).Add(p.rest)
}

// count stops at a number that is past the limit on arrays.
func (p *path) count() (int64, error) {
	const tooMany = 1 << 30
	switch {
	case p.direction == 0:
		return 1, nil
	case p.stepLength(28).Sign() != p.direction || p.stepLength(31).Sign() != p.direction:
		return 0, errWrongStep
	}
	isPast := func(steps int) bool {
		_, ok := p.at(int64(steps))
		return !ok
	}
	most := 1
	for most < tooMany && !isPast(most) {
		most *= 2
	}
	return int64(sort.Search(most, isPast)), nil
}

func (w walk) instantAt(v *vec.Vector, row int) (decimal.Int128, bool) {
	if w.elem.Kind() != types.KindDate {
		return calendar.JoinNanos(v.TimeAt(row)), true
	}
	micros, ok := w.zone.StartOfDay(vec.At[int32](v, row))
	return calendar.JoinNanos(micros, 0), ok
}

func (w walk) pathAt(args []*vec.Vector, row int) (path, error) {
	start, startFits := w.instantAt(args[0], row)
	stop, stopFits := w.instantAt(args[1], row)
	p := path{zone: w.zone, start: start, stop: stop, direction: stop.Cmp(start)}
	switch step := args[len(args)-1]; {
	case !startFits || !stopFits:
		return p, errFarDates
	case len(args) == 2:
		p.days = int64(p.direction)
	case step.Type.Kind() == types.KindYearMonthInterval:
		p.months = step.IntAt(row)
	case step.Type == types.CalendarIntervalType:
		m := calendar.MixedOf(step.DecimalAt(row))
		p.months, p.days, p.rest = int64(m.Months), int64(m.Days), calendar.JoinNanos(m.Micros, 0)
	default:
		micros, nanos := step.TimeAt(row)
		p.days = micros / calendar.MicrosPerDay
		p.rest = calendar.JoinNanos(micros%calendar.MicrosPerDay, nanos)
	}
	if w.elem.Kind() == types.KindDate && p.months == 0 && p.days == 0 && p.rest.Sign() != 0 {
		return p, errShortStep
	}
	return p, nil
}

func (w walk) sizer(_ *vec.Arena, args []*vec.Vector) func(row int) (int64, error) {
	return func(row int) (int64, error) {
		p, err := w.pathAt(args, row)
		if err != nil {
			return 0, err
		}
		return p.count()
	}
}

func (w walk) elements(a *vec.Arena, args []*vec.Vector, s stretch) *vec.Vector {
	micros, nanos := vec.Scratch[int64](a, s.len()), vec.Scratch[int32](a, s.len())
	s.each(func(row int, from, to int32, skipped int64) {
		p, _ := w.pathAt(args, row)
		for i := from; i < to; i++ {
			t, _ := p.at(skipped + int64(i-from))
			whole, rest := calendar.SplitNanos(t)
			micros[i], nanos[i] = whole, int32(rest)
		}
	})
	if w.elem.Kind() != types.KindDate {
		return scalar.Times(a, w.elem, micros, nanos)
	}
	dates, days := vec.NewUnset[int32](a, w.elem, len(micros))
	for i, instant := range micros {
		days[i], _ = calendar.Split(w.zone.FromUTC(instant))
	}
	return dates
}
