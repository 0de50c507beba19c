// Package join pairs the rows of two streams.
//
// One side, the build side, is held in memory and indexed by the part of the condition
// that an index can answer. The other streams past it, and keeps its order. Output
// batches only select rows of the two, so a column that is never read is never copied.
package join

import (
	"cmp"

	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/buffer"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
)

// A join is one run of the operator.
type join struct {
	query        *pipeline.Query
	node         *plan.Join
	method       *physical.Join
	build, probe side
	measures     *pipeline.Measures

	rows    vec.Chunk // of the build side
	held    *memory.Reservation
	filters pipeline.RuntimeFilters // nil for a bucket of spilled rows, whose scans have ended
}

// A side is one of the inputs.
type side struct {
	columns []plan.Column
	stream  pipeline.Stream
	// isKept says that its rows are given even if they have no match.
	isKept bool
	// isDivided says that its batches have few elements of the array that is its key.
	isDivided bool
}

const owner = "join"

// New returns the stream of a join. It sets its runtime filters between running one side and the other.
func New(q *pipeline.Query, n *plan.Join, method *physical.Join, filters pipeline.RuntimeFilters, left, right pipeline.Stream) pipeline.Stream {
	return func(out pipeline.Consumer) error {
		j := newJoin(q, n, method, left, right)
		j.filters = filters
		defer j.unsetRuntimeFilters()
		return j.run(needOf(method), out)
	}
}

func newJoin(q *pipeline.Query, n *plan.Join, method *physical.Join, left, right pipeline.Stream) *join {
	j := &join{
		query: q, node: n, method: method, measures: q.Measures(), held: q.Memory.NewReservation(owner),
		probe: side{columns: n.Left.Columns(), stream: left, isKept: n.Kind.KeepsLeft()},
		build: side{columns: n.Right.Columns(), stream: right, isKept: n.Kind.KeepsRight()},
	}
	if method.BuildLeft {
		j.build, j.probe = j.probe, j.build
	}
	return j
}

// run never spills if need is nil.
func (j *join) run(need buffer.Need, out pipeline.Consumer) error {
	defer j.held.Release()
	buf, err := buffer.CollectOrDivide(j.query, owner, plan.Types(j.build.columns), need, j.divideBuild, j.build.stream)
	if err != nil {
		return err
	}
	defer buf.Release()
	if buf.Divided != nil {
		return j.runExternal(buf.Divided, out)
	}
	j.rows, err = buf.Merge()
	if err != nil {
		return err
	}
	j.setValueFilters()
	if j.node.Kind.IsExistence() {
		return j.runExistence(out)
	}
	return j.runPairing(out)
}

func (j *join) buildBatch(a *vec.Arena) *vec.Batch {
	return vec.NewBatch(a, j.rows.Len, j.rows.Cols...)
}

// zip puts the left side's columns first.
func (j *join) zip(probe, build *vec.Batch) *vec.Batch {
	if j.method.BuildLeft {
		return build.Zip(probe)
	}
	return probe.Zip(build)
}

// scan passes the rows of a chunk to visit, in batches and in parallel.
func scan(q *pipeline.Query, rows vec.Chunk, out pipeline.Consumer, visit func(w *pipeline.Worker, b *vec.Batch, first int) error) error {
	size := buffer.RunRows(q)
	return q.Produce((rows.Len+size-1)/size, out, func(w *pipeline.Worker, i int) error {
		return eachBatch(q, w, i*size, min((i+1)*size, rows.Len), func(lo, hi int) error {
			return visit(w, rows.Slice(w.Arena, lo, hi), lo)
		})
	})
}

// eachBatch visits rows from up to end a batch at a time, each in a scope of its own.
func eachBatch(q *pipeline.Query, w *pipeline.Worker, from, end int, visit func(lo, hi int) error) error {
	for lo := from; lo < end; lo += q.BatchRows {
		scope := w.Arena.Open()
		err := cmp.Or(visit(lo, min(lo+q.BatchRows, end)), w.Ctx.Err())
		w.Arena.Release(scope)
		if err != nil {
			return err
		}
	}
	return nil
}

// marks notes which build rows have met a match. Each worker has a mask of its own.
type marks struct{ masks *pipeline.Local[[]bool] }

func (j *join) newMarks() (marks, error) {
	masks := pipeline.NewLocal(j.query, func() *[]bool { return new(make([]bool, j.rows.Len)) })
	return marks{masks}, j.held.Grow(int64(j.query.Workers+1) * int64(j.rows.Len))
}

// set passes over negative rows.
func (m marks) set(w *pipeline.Worker, rows []int32) {
	mask := *m.masks.Get(w)
	for _, row := range rows {
		if row >= 0 {
			mask[row] = true
		}
	}
}

// merge returns the marks of all the workers, for n rows.
func (m marks) merge(n int) []bool {
	merged := make([]bool, n)
	for mask := range m.masks.All() {
		all := vec.Reinterpret[uint8](merged)
		for i, bit := range vec.Reinterpret[uint8](*mask) {
			all[i] |= bit
		}
	}
	return merged
}
