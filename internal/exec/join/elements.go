package join

import (
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/query/plan"
)

// A divider passes on a batch in runs, each with the place of its first row.
type divider func(w *pipeline.Worker, b *vec.Batch, visit func(run *vec.Batch, first int) error) error

// byElements bounds the runs by the elements of an array, since each becomes a key. The array may be nil.
func byElements(q *pipeline.Query, columns []plan.Column, array plan.Expr) divider {
	if array == nil {
		return func(_ *pipeline.Worker, b *vec.Batch, visit func(*vec.Batch, int) error) error { return visit(b, 0) }
	}
	arrays, most := pipeline.NewProjection(q, columns, array), 16*q.BatchRows
	return func(w *pipeline.Worker, b *vec.Batch, visit func(*vec.Batch, int) error) error {
		var ends []int
		var row, elements int
		// The array is speculative, so its failure is left to the reader of the keys.
		_ = arrays.Each(w, b, func(_, results *vec.Batch) error {
			offsets := vec.Flatten(w.Arena, results.Col(0)).Offsets()
			for i := range results.Len {
				length := int(offsets[i+1] - offsets[i])
				if elements > 0 && elements+length > most {
					ends, elements = append(ends, row), 0
				}
				row, elements = row+1, elements+length
			}
			return nil
		})
		first := 0
		for _, end := range append(ends, b.Len) {
			scope := w.Arena.Open()
			err := visit(b.Slice(first, end), first)
			w.Arena.Release(scope)
			if err != nil {
				return err
			}
			first = end
		}
		return nil
	}
}

// divideProbe has the probe side come in runs of few elements of an array, which may be nil.
func (j *join) divideProbe(array plan.Expr) {
	if array == nil || j.probe.isDivided {
		return
	}
	j.probe.isDivided = true
	whole, divide := j.probe.stream, byElements(j.query, j.probe.columns, array)
	j.probe.stream = func(out pipeline.Consumer) error {
		return whole(out.Through(func(w *pipeline.Worker, b *vec.Batch) error {
			return divide(w, b, func(run *vec.Batch, _ int) error { return out.Push(w, run) })
		}))
	}
}
