package exec

import (
	"math"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/growth"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/buffer"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/query/plan"
)

// A forecast refuses a recursion whose rows would grow too large in the levels that it has left.
type forecast struct {
	trend      growth.Trend
	wasSpilled bool
	gaps       []float64 // of the level before, if they were measured
}

// check looks at the last level, which has the given number.
func (f *forecast) check(l *loop, level int64) error {
	const mostForeseen = 100 // levels, since a raised limit says little of when they end
	left, size := int64(mostForeseen), l.rowBytes()
	if l.op.MaxLevels != plan.NoLimit {
		left = min(left, l.op.MaxLevels-level)
	}
	if l.op.Wanted > 0 {
		left = min(left, max(l.op.Wanted-l.found.Load(), 0))
	}
	isSpilled := l.last.Spilled != nil
	if isSpilled != f.wasSpilled { // the same row has another size there
		f.trend, f.wasSpilled = growth.Trend{}, isSpilled
	}
	before := f.gaps
	f.gaps = nil
	if size > growth.MaxBytes/2 {
		f.gaps = l.gaps()
	}
	for i, gap := range f.gaps {
		switch {
		case before == nil || gap < 0:
			left = 0
		case gap < before[i]:
			left = int64(min(float64(left), math.Ceil(gap/(before[i]-gap))))
		}
	}
	return f.trend.Step("a recursion", size, left, "if it ends sooner, say so with MAX RECURSION LEVEL")
}

// rowBytes returns the mean size of the last level's rows.
func (l *loop) rowBytes() int64 {
	if l.last.Spilled != nil {
		return l.last.Spilled.Bytes / int64(l.last.Spilled.Rows)
	}
	sizeOf := func(run buffer.Run) int64 { return lo.SumBy(run.Chunk().Cols, growth.SizeOfRow) * int64(run.Len) }
	return lo.SumBy(l.last.Runs, sizeOf) / int64(l.last.Len)
}

// gaps returns, for each test such as n < 12 that the step makes of the last level, how far a row can be from failing it.
func (l *loop) gaps() (gaps []float64) {
	for op := range plan.Operators(l.op.Step) {
		filter, ok := op.(*plan.Filter)
		if !ok {
			continue
		}
		level, ok := filter.Input.(*plan.LastLevel)
		if !ok || level.Loop != l.op.Loop {
			continue
		}
		for _, test := range plan.Conjuncts(filter.Cond) {
			call, ok := plan.AsBuiltin(test, plan.Lt, plan.Le, plan.Gt, plan.Ge, plan.Ne)
			if ok && lo.EveryBy(call.Args, isNumber) && !plan.HasUserCode(call) {
				gaps = append(gaps, l.gap(level.Cols, call))
			}
		}
	}
	return gaps
}

func isNumber(e plan.Expr) bool {
	return slices.Contains([]vec.Layout{vec.Int8, vec.Int16, vec.Int32, vec.Int64, vec.Float64}, vec.LayoutOf(plan.TypeOf(e)))
}

// gap is negative if no row passes, or if the test can't be computed, since the step itself will say why.
func (l *loop) gap(columns []plan.Column, test *plan.Call) float64 {
	numberAt := func(v *vec.Vector, row int) float64 {
		if v.Layout() == vec.Float64 {
			return vec.At[float64](v, row)
		}
		return float64(v.IntAt(row))
	}
	var mu sync.Mutex
	name, most := test.Bound.Func.Name, -1.0
	err := l.rows(pipeline.NewProjection(l.q, columns, test.Args...).Into(pipeline.Consumer{Push: func(_ *pipeline.Worker, b *vec.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		for row := range b.Len {
			if b.Col(0).IsNull(row) || b.Col(1).IsNull(row) {
				continue
			}
			gap := numberAt(b.Col(1), row) - numberAt(b.Col(0), row)
			if name == plan.Gt || name == plan.Ge || name == plan.Ne && gap < 0 {
				gap = -gap
			}
			most = max(most, gap)
		}
		return nil
	}}))
	return lo.Ternary(err == nil, most, -1)
}
