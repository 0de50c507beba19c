package ranking

import (
	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/arithmetic"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
)

func bindSession(req *function.Request) (*function.Bound, error) {
	time, gap := req.Args[0].Type.Stored(), req.Args[1].Type
	if !vec.HasUnit(time) || !time.Kind().IsDatetime() {
		if _, ok := function.CastCost(time, types.TimestampType); !ok {
			return nil, factory.Mismatch(req, "a timestamp")
		}
		time = vec.InMicros(types.TimestampType)
	}
	if gap.Kind() == types.KindString {
		text, isConstant := function.ConstOf[string](req.Args[1], gap)
		if _, _, ok := calendar.ParseMixed(text); isConstant && !ok {
			return nil, fault.New("CANNOT_PARSE_INTERVAL", "the gap of a session must be such as '30 minutes', not %q", fault.Shorten(text, 64))
		}
		gap = types.CalendarIntervalType
	}
	if !gap.Kind().IsInterval() && gap != types.CalendarIntervalType {
		return nil, factory.Mismatch(req, "an interval as the gap")
	}
	operands := *req
	operands.Args = []function.Arg{{Type: time, Nullable: true}, {Type: gap, Nullable: true}}
	plus, err := arithmetic.BindPlus(&operands)
	if err != nil {
		return nil, err
	}
	edge := plus.Result
	result := types.StructType(types.Field{Name: "start", Type: edge, Nullable: true}, types.Field{Name: "end", Type: edge, Nullable: true})
	b := &function.Bound{Result: result, Params: plus.Params, Nullable: true, NewWindow: func(q *function.Query) (function.WindowKernel, error) {
		kernel, err := plus.NewKernel(q)
		return (&sessions{plus: kernel, params: plus.Params, result: result}).next, err
	}}
	return factory.WithModes(b, function.Nullable), nil
}

// An instant is microseconds and then nanoseconds.
type instant struct {
	micros int64
	nanos  int32
}

func (x instant) isAfter(y instant) bool {
	return x.micros > y.micros || x.micros == y.micros && x.nanos > y.nanos
}

// instants are those of some rows.
type instants struct {
	micros []int64
	nanos  []int32 // nil for none
}

func (all instants) at(i int) instant {
	if all.nanos == nil {
		return instant{micros: all.micros[i]}
	}
	return instant{all.micros[i], all.nanos[i]}
}

func (all instants) set(i int, x instant) { all.micros[i], all.nanos[i] = x.micros, x.nanos }

// reaches has some rows' times, and how long each keeps its session open. One that is skipped is in none.
type reaches struct {
	first        int
	starts, ends instants
	skipped      []bool
}

// sessions finds each by reading ahead from its first row to its last.
type sessions struct {
	plus   function.Kernel
	params []types.Type
	result types.Type

	start, end instant
	after      int // the first row that is not in the latest session
}

func (s *sessions) read(in *function.WindowInput, from, to int) (r reaches, err error) {
	a, rows := in.Arena, vec.Sequence(in.Arena, from, to)
	args := []*vec.Vector{argOf(in, 0, rows, s.params[0], &err), argOf(in, 1, rows, s.params[1], &err)}
	if err != nil {
		return r, err
	}
	nulls := vec.Or(a, args[0].Nulls, args[1].Nulls)
	ends, err := s.plus(&function.Input{Arena: a, Len: len(rows), Args: args, Skip: nulls})
	if err != nil {
		return r, err
	}
	r = reaches{first: from, skipped: vec.Alloc[bool](a, len(rows))}
	r.starts.micros, r.starts.nanos = vec.SplitTimes(a, args[0])
	r.ends.micros, r.ends.nanos = vec.SplitTimes(a, ends)
	for i := range rows {
		r.skipped[i] = nulls != nil && nulls[i] || !r.ends.at(i).isAfter(r.starts.at(i))
	}
	return r, nil
}

var errDescending = fault.New("INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC", "the window of session_window must be ordered by its time, ascending")

// extend takes rows into the session, up to a limit, and reports whether it met one that starts the next.
func (s *sessions) extend(r *reaches, limit int) (hasEnded bool, err error) {
	for limit = min(limit, r.first+len(r.skipped)); s.after < limit; s.after++ {
		switch i := s.after - r.first; {
		case r.skipped[i]:
		case r.starts.at(i).isAfter(s.end):
			return true, nil
		case s.start.isAfter(r.starts.at(i)):
			return true, errDescending
		case r.ends.at(i).isAfter(s.end):
			s.end = r.ends.at(i)
		}
	}
	return false, nil
}

func (s *sessions) open(in *function.WindowInput, r *reaches, i int) error {
	limit := int(in.Partition[i].End())
	s.start, s.end, s.after = r.starts.at(i), r.ends.at(i), in.From+i+1
	hasEnded, err := s.extend(r, limit)
	for block := 64; !hasEnded && err == nil && s.after < limit; block = min(2*block, vec.BatchRows) {
		scope := in.Arena.Open()
		var ahead reaches
		if ahead, err = s.read(in, s.after, min(s.after+block, limit)); err == nil {
			hasEnded, err = s.extend(&ahead, limit)
		}
		in.Arena.Release(scope)
	}
	return err
}

func (s *sessions) next(in *function.WindowInput) (*vec.Vector, error) {
	a, n := in.Arena, in.To-in.From
	r, err := s.read(in, in.From, in.To)
	starts, ends := instants{vec.Scratch[int64](a, n), vec.Scratch[int32](a, n)}, instants{vec.Scratch[int64](a, n), vec.Scratch[int32](a, n)}
	for i := 0; i < n && err == nil; i++ {
		if in.From+i >= s.after && !r.skipped[i] {
			err = s.open(in, &r, i)
		}
		starts.set(i, s.start)
		ends.set(i, s.end)
	}
	if err != nil {
		return nil, err
	}
	edge := s.result.Fields()[0].Type
	return vec.WithNulls(a, vec.NewStruct(a, s.result, n, nil, scalar.Times(a, edge, starts.micros, starts.nanos), scalar.Times(a, edge, ends.micros, ends.nanos)), r.skipped), nil
}
