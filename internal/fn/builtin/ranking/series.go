package ranking

import (
	"cmp"
	"math"
	"slices"

	"github.com/weft/weft/internal/base/calendar"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/arithmetic"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

// seriesFunctions go by the order of their input, if their window has none.
func seriesFunctions() []udf.Function {
	const rows = " OVER (ORDER BY t) FROM VALUES (1, 10), (2, NULL), (5, 50), (6, 40) AS s(t, x)"
	return []udf.Function{
		factory.Window("fill_forward", "value", bindFill(-1),
			udf.Doc("Returns the value, or else the last one before it that is not NULL."), udf.Example("fill_forward(x)"+rows, "10; 10; 50; 40")),
		factory.Window("fill_backward", "value", bindFill(1),
			udf.Doc("Returns the value, or else the first one after it that is not NULL."), udf.Example("fill_backward(x)"+rows, "10; 50; 50; 40")),
		factory.Window("interpolate", "value, [position]", bindInterpolate,
			udf.Doc("Returns the value, or else that on the line between its neighbours: by a number or a time, or by rows."),
			udf.Example("interpolate(x, t)"+rows, "10.0; 20.0; 50.0; 40.0")),
		factory.Window("diff", "value, [offset]", bindDiff,
			udf.Doc("Returns the value less that of an earlier row."), udf.Example("diff(t)"+rows, "NULL; 1; 3; 1")),
		factory.Window("pct_change", "value, [offset]", bindChange,
			udf.Doc("Returns diff as a fraction of the earlier value, or NULL if that is 0."), udf.Example("pct_change(x)"+rows, "NULL; NULL; NULL; -0.2")),
		factory.Window("ewm_mean", "value, alpha, [time]", bindWeightedMean,
			udf.Doc("Returns the mean so far, with weights that shrink by 1 - alpha at each row. Given a time, it moves towards each value by a half-life in place of alpha."),
			udf.Example("ewm_mean(x, 0.5)"+rows, "10.0; NULL; 42.0; 40.769230769230774")),
	}
}

func inInputOrder(b *function.Bound) *function.Bound {
	b.UsesOrder, b.Nullable = true, true
	return b
}

// neighbour returns the nearest row in a direction, from a row on, that has a value, or -1.
func (c *counter) neighbour(row, direction int, partition function.Span) int32 {
	if direction < 0 {
		return c.step(row+1, -1, partition)
	}
	return c.step(row, 0, partition)
}

func bindFill(direction int) factory.Binder {
	return func(req *function.Request) (*function.Bound, error) {
		return inInputOrder(bindPicker(req, req.Args[0].Type, true, func(c *counter, rows []int32) (err error) {
			in := c.in
			copy(rows, vec.Sequence(in.Arena, in.From, in.To))
			for _, i := range gapsIn(in.Arena, argOf(in, 0, rows, req.Args[0].Type, &err)) {
				rows[i] = c.neighbour(in.From+int(i), direction, in.Partition[i])
			}
			return err
		})), nil
	}
}

func gapsIn(a *vec.Arena, values *vec.Vector) []int32 { return vec.Where(a, values.Nulls, true) }

// argOf reads an argument for some rows, of which the negative ones are NULL. It notes the first failure.
func argOf(in *function.WindowInput, arg int, rows []int32, t types.Type, failure *error) *vec.Vector {
	v, err := in.Arg(arg, rows)
	if err != nil {
		*failure = cmp.Or(*failure, err)
		v = vec.AllNull(in.Arena, t, len(rows))
	}
	return vec.Flatten(in.Arena, v)
}

// lineOf returns the type in which distances along an argument are measured, if they can be.
func lineOf(t types.Type) (types.Type, bool) {
	if t.Kind().IsInteger() { // a double would blur a count of nanoseconds
		return types.BigIntType, true
	}
	if t.Kind().IsNumber() || t == types.VoidType {
		return types.DoubleType, true
	}
	return t, t.Kind().IsDatetime()
}

// between returns how far a row of one vector lies beyond that of another. Times count in microseconds.
func between(from *vec.Vector, i int, to *vec.Vector, j int) float64 {
	switch {
	case from.Type == types.DoubleType:
		return vec.At[float64](to, j) - vec.At[float64](from, i)
	case from.Type == types.BigIntType:
		start, end := from.IntAt(i), to.IntAt(j)
		return float64(float64(end>>32-start>>32)*(1<<32)) + float64(end&math.MaxUint32-start&math.MaxUint32) // by halves, which can't overflow
	case from.Type.Kind() == types.KindDate:
		return float64(to.IntAt(j)-from.IntAt(i)) * calendar.MicrosPerDay
	}
	start, startNanos := from.TimeAt(i)
	end, endNanos := to.TimeAt(j)
	return float64(end-start) + float64(endNanos-startNanos)/1e3
}

func bindInterpolate(req *function.Request) (*function.Bound, error) {
	params := []types.Type{types.DoubleType}
	if len(req.Args) > 1 {
		line, ok := lineOf(req.Args[1].Type)
		if !ok {
			return nil, factory.Mismatch(req, "a number, a date or a timestamp as the position")
		}
		params = append(params, line)
	}
	b := bound(types.DoubleType, func() function.WindowKernel {
		before, after := &counter{ignoreNulls: true}, &counter{ignoreNulls: true}
		return func(in *function.WindowInput) (*vec.Vector, error) {
			before.in, after.in = in, in
			return interpolate(in, params, before, after)
		}
	})
	b.Params = params
	return inInputOrder(factory.WithModes(b, function.Nullable)), nil
}

func interpolate(in *function.WindowInput, params []types.Type, before, after *counter) (_ *vec.Vector, err error) {
	a, rows := in.Arena, vec.Sequence(in.Arena, in.From, in.To)
	values := argOf(in, 0, rows, params[0], &err)
	gaps := gapsIn(a, values)
	if len(gaps) == 0 {
		return values, err
	}
	own, left, right := vec.Pick(a, rows, gaps), vec.Scratch[int32](a, len(gaps)), vec.Scratch[int32](a, len(gaps))
	for i, row := range own {
		partition := in.Partition[gaps[i]]
		left[i], right[i] = before.neighbour(int(row), -1, partition), after.neighbour(int(row), 1, partition)
	}
	low, high := vec.Values[float64](argOf(in, 0, left, params[0], &err)), vec.Values[float64](argOf(in, 0, right, params[0], &err))
	var places [3]*vec.Vector
	if len(params) > 1 {
		places = [...]*vec.Vector{argOf(in, 1, left, params[1], &err), argOf(in, 1, own, params[1], &err), argOf(in, 1, right, params[1], &err)}
	}
	out, nulls := vec.Clone(a, vec.Values[float64](values)), vec.Alloc[bool](a, len(rows))
	for i, gap := range gaps {
		out[gap], nulls[gap] = low[i], left[i] < 0 || right[i] < 0
		part, whole := float64(own[i]-left[i]), float64(right[i]-left[i])
		if places[0] != nil {
			nulls[gap] = nulls[gap] || slices.ContainsFunc(places[:], func(v *vec.Vector) bool { return v.IsNull(i) })
			part, whole = between(places[0], i, places[1], i), between(places[0], i, places[2], i)
		}
		if whole != 0 {
			out[gap] += float64((high[i] - low[i]) * (part / whole))
		}
	}
	return vec.Of(a, types.DoubleType, out, nulls), cmp.Or(err, before.err, after.err)
}

// bindChangeOf binds a function of each row's value and an earlier row's. Its kernel skips the rows that lack either.
func bindChangeOf(req *function.Request, of *function.Bound) (*function.Bound, error) {
	offset, err := count(req, 1)
	if err != nil {
		return nil, err
	}
	t := of.Params[0]
	b := &function.Bound{Result: of.Result, Params: []types.Type{t, types.IntType}[:len(req.Args)]}
	b.NewWindow = func(q *function.Query) (function.WindowKernel, error) {
		kernel, err := of.NewKernel(q)
		return func(in *function.WindowInput) (_ *vec.Vector, err error) {
			a, c := in.Arena, counter{}
			earlier := vec.Scratch[int32](a, in.To-in.From)
			for i, partition := range in.Partition {
				earlier[i] = c.step(in.From+i, -int(offset), partition)
			}
			args := []*vec.Vector{argOf(in, 0, vec.Sequence(a, in.From, in.To), t, &err), argOf(in, 0, earlier, t, &err)}
			if err != nil {
				return nil, err
			}
			skip := vec.Or(a, args[0].Nulls, args[1].Nulls)
			changes, err := kernel(&function.Input{Arena: a, Len: len(earlier), Args: args, Skip: skip})
			if err != nil {
				return nil, err
			}
			return vec.WithNulls(a, changes, skip), nil
		}, err
	}
	return inInputOrder(factory.WithModes(b, function.Nullable, function.Consumed)), nil
}

func bindDiff(req *function.Request) (*function.Bound, error) {
	operands := *req
	operands.Args = []function.Arg{{Type: req.Args[0].Type, Nullable: true}, {Type: req.Args[0].Type, Nullable: true}}
	if req.Settings != nil { // times differ by what elapses, whatever the clocks do
		inUTC := *req.Settings
		inUTC.TimeZone = calendar.Zone{}
		operands.Settings = &inUTC
	}
	minus, err := arithmetic.BindMinus(&operands)
	if err != nil {
		return nil, err
	}
	return bindChangeOf(req, minus)
}

func bindChange(req *function.Request) (*function.Bound, error) {
	return bindChangeOf(req, factory.Bound(types.DoubleType, 0, func(in *function.Input) (*vec.Vector, error) {
		now, out, nulls := vec.Values[float64](in.Args[0]), vec.Scratch[float64](in.Arena, in.Len), vec.Scratch[bool](in.Arena, in.Len)
		for i, then := range vec.Values[float64](in.Args[1]) {
			out[i], nulls[i] = (now[i]-then)/then, then == 0
		}
		return vec.Of(in.Arena, types.DoubleType, out, nulls), nil
	}, types.DoubleType, types.DoubleType))
}

func bindWeightedMean(req *function.Request) (*function.Bound, error) {
	if len(req.Args) == 3 {
		return bindMeanByTime(req)
	}
	alpha, ok := function.ConstOf[float64](req.Args[1], types.DoubleType)
	if !ok || !(alpha > 0 && alpha <= 1) {
		return nil, factory.Mismatch(req, "a constant alpha above 0 and at most 1, or a half-life and a time")
	}
	b := bound(types.DoubleType, func() function.WindowKernel {
		var mean, weight float64
		return func(in *function.WindowInput) (_ *vec.Vector, err error) {
			values := argOf(in, 0, vec.Sequence(in.Arena, in.From, in.To), types.DoubleType, &err)
			out := vec.Scratch[float64](in.Arena, values.Len)
			for i, x := range vec.Values[float64](values) {
				weight *= 1 - alpha
				if int(in.Partition[i].Start()) == in.From+i {
					weight = 0
				}
				if !values.IsNull(i) {
					mean, weight = blend(mean, x, 1/(weight+1)), weight+1
				}
				out[i] = mean
			}
			return vec.Of(in.Arena, types.DoubleType, out, values.Nulls), err
		}
	})
	b.Params = []types.Type{types.DoubleType, types.DoubleType}
	return inInputOrder(factory.WithModes(b, function.Nullable, function.Consumed)), nil
}

// blend moves a mean some of the way to x. All the way, it forgets even a NaN.
func blend(mean, x, share float64) float64 {
	if share == 1 || mean == x {
		return x
	}
	return float64(mean*(1-share)) + float64(x*share)
}

func bindMeanByTime(req *function.Request) (*function.Bound, error) {
	line, ok := lineOf(req.Args[2].Type)
	halfLife, _ := function.ConstOf[float64](req.Args[1], types.DoubleType)
	if line.Kind().IsDatetime() {
		halfLife = 0
		if span := req.Args[1].Const(req.Args[1].Type); span != nil && span.Type.Kind() == types.KindDayTimeInterval && !span.IsNull(0) {
			micros, nanos := span.TimeAt(0)
			halfLife = float64(micros) + float64(nanos)/1e3
		}
	}
	if !ok || !(halfLife > 0) {
		return nil, factory.Mismatch(req, "a constant, positive half-life: an interval for a date or a timestamp, and a number for a number")
	}
	b := bound(types.DoubleType, func() function.WindowKernel {
		mean, last := 0.0, int32(-1)
		return func(in *function.WindowInput) (_ *vec.Vector, err error) {
			a, rows := in.Arena, vec.Sequence(in.Arena, in.From, in.To)
			values, times := argOf(in, 0, rows, types.DoubleType, &err), argOf(in, 2, rows, line, &err)
			lastTimes, lastAt := argOf(in, 2, []int32{last}, line, &err), 0
			out, nulls := vec.Scratch[float64](a, len(rows)), vec.Or(a, values.Nulls, times.Nulls)
			for i, x := range vec.Values[float64](values) {
				if nulls != nil && nulls[i] {
					continue
				}
				share := 1.0
				if last >= in.Partition[i].Start() {
					share -= math.Exp2(-math.Abs(between(lastTimes, lastAt, times, i)) / halfLife)
				}
				mean, last, lastTimes, lastAt = blend(mean, x, share), rows[i], times, i
				out[i] = mean
			}
			return vec.Of(a, types.DoubleType, out, nulls), err
		}
	})
	b.Params = []types.Type{types.DoubleType, req.Args[1].Type, line}
	return inInputOrder(factory.WithModes(b, function.Nullable, function.Consumed, function.Nullable)), nil
}
