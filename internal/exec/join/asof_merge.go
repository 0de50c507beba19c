package join

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/order"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// merge is for a right side that has spilled. Both sides are sorted together by key and time, and
// each left row takes the right one that came last. That needs no memory, however common a key.
func (j *asOf) merge(right pipeline.Stream) error {
	left, width := j.probe.stream, len(j.probe.columns)
	carried := plan.Types(j.probe.columns)
	if j.op.Search == plan.Nearest { // a first pass adds the earlier row, and whether there is one
		both := slices.Concat(carried, plan.Types(j.build.columns), []types.Type{types.IntType})
		rows := spill.Scratch(j.query, both)
		defer rows.Close()
		out := pipeline.Encode(j.query, rows.NewWriter)
		err := j.mergePass(plan.Backward, carried, left, right, out, func(w *pipeline.Worker, left, right *vec.Batch, closest []int32) error {
			return w.Emit(out, left.Zip(right.TakeOrNull(closest)).With(vec.Of(w.Arena, types.IntType, closest, nil)))
		})
		if err != nil {
			return err
		}
		left, carried = rows.Stream(j.query), both
	}
	search := min(j.op.Search, plan.Forward)
	return j.mergePass(search, carried, left, right, j.out, func(w *pipeline.Worker, left, right *vec.Batch, closest []int32) error {
		if j.op.Search != plan.Nearest {
			return j.emit(w, left, right, closest, closest)
		}
		a, n := w.Arena, left.Len
		earlier, later := vec.Sequence(a, 0, n), vec.Sequence(a, n, 2*n)
		for i, row := range vec.Values[int32](vec.Flatten(a, left.Col(left.Width()-1))) {
			earlier[i] |= row >> 31
			later[i] |= closest[i] >> 31
		}
		candidates := concat(a, left.Pick(lo.RangeFrom(width, right.Width())), right.TakeOrNull(closest))
		return j.emit(w, left.Pick(lo.Range(width)), candidates, earlier, later)
	})
}

func concat(a *vec.Arena, first, second *vec.Batch) *vec.Batch {
	cols := a.Vectors(first.Width())
	for i := range cols {
		cols[i] = vec.Concat(a, first.Col(i).Type, first.Col(i), second.Col(i))
	}
	return vec.NewBatch(a, first.Len+second.Len, cols...)
}

// A mergePass sorts rows that have the keys and the time, then which side they are of, and then the
// columns of both sides, of which the other's are NULL.
type mergePass struct {
	keys, left, right []int
	isRight           int
	keepsFirst        bool // of right rows with one time
	last              *vec.Chunk
	emit              func(w *pipeline.Worker, left, right *vec.Batch, closest []int32) error
}

func (j *asOf) mergePass(search plan.Search, leftTypes []types.Type, left, right pipeline.Stream, out pipeline.Consumer,
	emit func(w *pipeline.Worker, left, right *vec.Batch, closest []int32) error,
) error {
	s, ids := &order.Sort{Owner: owner}, new(plan.IDs)
	add := func(t types.Type, _ int) plan.Column { return ids.New("", t, true) }
	keys := lo.Map(j.op.LeftKeys, func(key plan.Expr, i int) plan.SortKey {
		isTime := i == len(j.op.LeftKeys)-1
		return plan.SortKey{Expr: plan.Ref(add(plan.TypeOf(key), 0)), Direction: function.Direction{Descending: isTime && search == plan.Forward, NullsFirst: true}}
	})
	// Right rows come before the left ones of their time, unless the times must differ.
	side := plan.SortKey{Expr: plan.Ref(add(types.BooleanType, 0)), Direction: function.Direction{Descending: !j.op.Strict}}
	p := &mergePass{keys: slices.Clone(s.By(keys)), isRight: s.By([]plan.SortKey{side})[0], keepsFirst: search == plan.Forward, emit: emit}
	leftColumns := lo.Map(leftTypes, add)
	p.left, p.right = s.Layout.AddColumns(leftColumns), s.Layout.AddColumns(lo.Map(plan.Types(j.build.columns), add))

	tagged := func(isRight bool, of []plan.Column, keys []plan.Expr, to pipeline.Consumer) pipeline.Consumer {
		places := plan.Positions(of)
		picked := lo.Map(keys, func(key plan.Expr, _ int) int { return places[key.(*plan.ColumnRef).Column.ID] })
		tag := vec.Scalar(types.BooleanType, isRight)
		return to.Through(func(w *pipeline.Worker, b *vec.Batch) error {
			front := b.Pick(picked).With(vec.Repeat(w.Arena, tag, b.Len))
			if isRight {
				return to.Push(w, front.Zip(pipeline.NullRows(w.Arena, leftColumns, b.Len)).Zip(b))
			}
			return to.Push(w, front.Zip(b).Zip(pipeline.NullRows(w.Arena, j.build.columns, b.Len)))
		})
	}
	both := func(to pipeline.Consumer) error {
		if err := right(tagged(true, j.build.columns, j.op.RightKeys, to)); err != nil {
			return err
		}
		return left(tagged(false, j.probe.columns, j.op.LeftKeys, to))
	}
	return s.Run(j.query, both, out, func(w *pipeline.Worker, sorted *vec.Batch) error {
		if err := w.AwaitTurn(); err != nil {
			return err
		}
		return eachBatch(j.query, w, 0, sorted.Len, func(lo, hi int) error { return p.match(w, sorted.Slice(lo, hi)) })
	})
}

// match takes the next rows in order, after the last right row of those before.
func (p *mergePass) match(w *pipeline.Worker, b *vec.Batch) error {
	a := w.Arena
	if p.last != nil {
		b = concat(a, p.last.Slice(a, 0, 1), b)
	}
	keys, starts := b.Pick(p.keys).Cols(), vec.Alloc[bool](a, b.Len+1)
	sortkey.Starts(a, starts, keys[:len(keys)-1]...)
	times, last := keys[len(keys)-1], int32(-1)
	rows, closest := vec.Scratch[int32](a, b.Len)[:0], vec.Scratch[int32](a, b.Len)[:0]
	for i, isRight := range vec.Values[bool](vec.Flatten(a, b.Col(p.isRight))) {
		if starts[i] {
			last = -1
		}
		switch {
		case !isRight:
			rows, closest = append(rows, int32(i)), append(closest, last)
		case !p.keepsFirst || last < 0 || vec.Compare(times, int(last), times, i) != 0:
			last = int32(i)
		}
	}
	p.last = nil
	if last >= 0 {
		p.last = &vec.Chunk{Len: 1, Cols: lo.Map(b.Slice(int(last), int(last)+1).Cols(), func(v *vec.Vector, _ int) *vec.Vector { return vec.Store(a, v) })}
	}
	if len(rows) == 0 {
		return nil
	}
	return p.emit(w, b.Pick(p.left).Take(rows), b.Pick(p.right), closest)
}
