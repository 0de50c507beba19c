package lambda

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/growth"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

func bindAggregate(r *function.Request) (*function.Bound, error) {
	t, ok := listType(r.Args[0], types.KindArray)
	if !ok {
		return nil, function.ErrNoMatch
	}
	state := r.Args[1].Type
	merge, err := bindBody(r, 2, state, t.Elem())
	if err == nil && !sameButForNames(merge.result, state) && vec.Declared(state) != state { // the steps may bring nanoseconds
		state = vec.Declared(state)
		merge, err = bindBody(r, 2, state, t.Elem())
	}
	if err != nil {
		return nil, err
	}
	if !sameButForNames(vec.Declared(merge.result), vec.Declared(state)) {
		return nil, factory.Mismatch(r, fmt.Sprintf("a lambda that gives %v, the type of the start, and not %v", state, merge.result))
	}
	merge.result = state
	finish := merge
	if len(r.Args) > 3 {
		finish, err = bindBody(r, 3, state)
	}
	return foldBy(func(in *function.Input, merge body) (*vec.Vector, error) { return fold(in, merge, false) }, r, merge, finish), err
}

// Planned returns the forms of aggregate that the optimizer puts in its place.
// Their lambdas have their types already, and may run twice on an element.
func Planned() []udf.Function {
	form := func(name string, how folder) udf.Function {
		return factory.Scalar(name, "array, start, merge, [finish]", func(r *function.Request) (*function.Bound, error) {
			merge := body{arg: 2, arity: 2, result: r.Args[2].Type}
			finish := merge
			if len(r.Args) > 3 {
				finish = body{arg: 3, arity: 1, result: r.Args[3].Type}
			}
			return foldBy(how, r, merge, finish), nil
		})
	}
	return []udf.Function{
		form("aggregate_append", func(in *function.Input, merge body) (*vec.Vector, error) { return appendAll(in, merge, false) }),
		form("aggregate_prepend", func(in *function.Input, merge body) (*vec.Vector, error) { return appendAll(in, merge, true) }),
		form("aggregate_blind", func(in *function.Input, merge body) (*vec.Vector, error) { return fold(in, merge, true) }),
	}
}

// A folder returns each row's last state.
type folder func(in *function.Input, merge body) (*vec.Vector, error)

// foldBy binds a way to fold. Finish is merge itself if the call has none.
func foldBy(fold folder, r *function.Request, merge, finish body) *function.Bound {
	return factory.WithModes(factory.Bound(finish.result, factory.Nullable, func(in *function.Input) (*vec.Vector, error) {
		states, err := fold(in, merge)
		if err != nil || finish == merge {
			return states, err
		}
		return finish.run(in, vec.Sequence(in.Arena, 0, in.Len), states)
	}, factory.Spread(r, r.Args[0].Type.Stored(), merge.result, merge.result, finish.result)...), function.Strict, function.Lazy)
}

func sameButForNames(a, b types.Type) bool {
	return a == b || a.Kind().IsNested() && a.Kind() == b.Kind() && slices.EqualFunc(vec.ChildTypes(a), vec.ChildTypes(b), sameButForNames)
}

// fold steps all rows together. With the longest arrays first, the rows still going are
// always a prefix. Each step's states are copied out of its scope, so that memory doesn't
// grow with the number of steps.
func fold(in *function.Input, merge body, looksAhead bool) (*vec.Vector, error) {
	a, offsets, elements := in.Arena, in.Args[0].Offsets(), in.Args[0].Child(0)
	size := func(row int32) int32 { return offsets[row+1] - offsets[row] }
	order := vec.Sequence(a, 0, in.Len)
	slices.SortFunc(order, func(i, j int32) int { return cmp.Or(int(size(j)-size(i)), int(i-j)) })
	states, err := in.Lazy[1](order)
	if err != nil {
		return nil, err
	}
	defer a.LeaveRoom()()
	var done []vec.Piece
	var record growth.Record
	var trend growth.Trend
	ahead := lookout{in: in, merge: merge, row: order[0], isDone: !looksAhead}
	stateSize := growth.SizeOfRow(states)
	for position := int32(0); ; position++ {
		going := len(order)
		for going > 0 && size(order[going-1]) == position {
			going--
		}
		if going < len(order) {
			done = append(done, vec.Piece{Values: vec.Slice(a, states, going, len(order)), Rows: order[going:]})
			trend = growth.Trend{} // since the mean is of other rows
		}
		order = order[:going]
		if going == 0 {
			return vec.Scatter(a, merge.result, in.Len, done...), nil
		}
		scope := a.Open()
		picked := vec.Scratch[int32](a, going)
		for i, row := range order {
			picked[i] = offsets[row] + position
		}
		next, err := merge.run(in, order, vec.Slice(a, states, 0, going), vec.Take(a, elements, picked))
		if err == nil {
			before := stateSize
			stateSize = growth.SizeOfRow(next)
			left := int64(size(order[going-1]) - position - 1)
			err = cmp.Or(record.Step("aggregate", before, stateSize), trend.Step("aggregate", stateSize, left, foldRemedy))
		}
		if err == nil {
			states = lasting(a, next)
			err = cmp.Or(ahead.step(states, stateSize, int64(position)+1), in.Ctx.Err())
		}
		a.Release(scope)
		if err != nil {
			return nil, err
		}
	}
}

// lasting takes flat states out of the arena. The bytes of strings last as they are, so the next step can add to them.
func lasting(a *vec.Arena, states *vec.Vector) *vec.Vector {
	switch {
	case states.Layout() == vec.String:
		return vec.Of(nil, states.Type, slices.Clone(vec.Values[string](states)), slices.Clone(states.Nulls))
	case states.Type.Kind() == types.KindStruct:
		fields := lo.Map(states.Children(), func(field *vec.Vector, _ int) *vec.Vector { return lasting(a, vec.Flatten(a, field)) })
		return vec.NewStoredStruct(nil, states.Type, states.Len, slices.Clone(states.Nulls), fields...)
	}
	return vec.Store(a, states)
}
