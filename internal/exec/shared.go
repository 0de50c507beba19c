package exec

import (
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/exec/spill"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// Shared holds a result from when it is first read to the end of the query, unless it is streamed.
func (o *operator) Shared(n *plan.Shared) error {
	result := o.node.Inputs[0]
	if o.node.Strategy == physical.Tee {
		return o.awaitTee(n, result)
	}
	if o.shared[result] == nil {
		rows := spill.NewTable(o.q.Memory, o.q.Memory.Disk(), plan.Schema(result.Op.Columns()))
		rows.OnlyDisk, rows.Spilled = o.q.ForceSpill, &o.q.Tally.Spilled
		if o.shared == nil {
			o.shared, o.kept = map[*physical.Node]source.Source{}, map[*physical.Node]*spill.Table{}
		}
		o.kept[result] = rows
		if err := o.chain.watch(o.stream(result), result.Link)(pipeline.Encode(o.q, rows.NewWriter)); err != nil {
			return err
		}
		o.shared[result] = rows.Source()
	}
	return scan(o.q, &plan.Scan{Source: o.shared[result], Cols: n.Cols, Fields: n.Fields}, nil)(o.out)
}

// forget has a shared result computed again when it is next read.
func (e *executor) forget(result *physical.Node) {
	if rows := e.kept[result]; rows != nil {
		rows.Close()
	}
	delete(e.kept, result)
	delete(e.shared, result)
}

// A branch is one reader of a streamed result.
type branch struct {
	fields []int
	out    pipeline.Consumer
}

// awaitTee asks for a result's rows, and runs the plan's later steps from within this one. The
// other readers thus ask too, and then the result's own step pushes its rows to them all.
func (o *operator) awaitTee(n *plan.Shared, result *physical.Node) error {
	if o.branches == nil {
		o.branches = map[*physical.Node][]branch{}
	}
	o.branches[result] = append(o.branches[result], branch{n.Fields, o.out})
	return o.runSteps()
}

func (e *executor) tee(result *physical.Node) error {
	branches := e.branches[result]
	if branches == nil {
		return nil
	}
	return e.stream(result)(pipeline.Consumer{
		Push: func(w *pipeline.Worker, b *vec.Batch) error {
			for _, to := range branches {
				scope := w.Arena.Open()
				err := to.out.Push(w, b.Pick(to.fields))
				w.Arena.Release(scope)
				if err != nil {
					return err
				}
			}
			return nil
		},
		End: func(w *pipeline.Worker) error {
			for _, to := range branches {
				if to.out.End == nil {
					continue
				}
				if err := to.out.End(w); err != nil {
					return err
				}
			}
			return nil
		},
	})
}
