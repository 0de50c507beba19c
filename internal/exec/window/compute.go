package window

import (
	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/query/physical"
)

// A calculation is one measure's progress through a run.
type calculation struct {
	*measure
	kernel function.WindowKernel
	gauge  function.WindowKernel // only refuses results that would be too large; may be nil
	framer framer
	// grows says that a result may be as large as its frame.
	grows bool

	// Of the batch in hand. Frames are read ahead only if it grows.
	peers, frames []span
}

// A computation is that of all the measures.
type computation struct {
	*window
	worker       *pipeline.Worker
	run          run
	all, growing []*calculation
	// copies says that some other measure's results are arrays or the like, which it may repeat for each row.
	copies bool
	// pace counts the rows in the frames of the measures that grow, where others count the rows of a batch.
	pace vec.Pace
	// made is the bytes of the results so far.
	made int64
}

func (op *window) compute(w *pipeline.Worker, r run, rows int) (err error) {
	const firstRows = 16
	held := op.query.Memory.NewReservation(owner)
	defer held.Release()
	all := &computation{window: op, worker: w, run: r, pace: op.query.Functions.NewPace(firstRows)}
	for i, m := range op.measures {
		c := &calculation{measure: &op.measures[i], framer: op.newFramer(m, r)}
		switch {
		case m.Bound.Func.Class == function.Window:
			c.kernel, err = m.Bound.NewWindow(op.query.Functions)
		case op.how.Window.OrderStatistics && physical.FollowsFrames(*m.Measure):
			f := &follower{measure: m, run: r, held: held, batchRows: r.batchRows(), worker: w}
			defer f.close()
			c.kernel = f.kernel
		case op.how.Window.Sliders && physical.Slides(*m.Measure):
			c.kernel = newSlide(op.query, w, m, r, held)
		default:
			c.kernel, c.gauge, err = newAggregate(op.query, w, m, r, held)
			c.grows = m.mayGrow()
		}
		if err != nil {
			return fault.At(m.Pos, err)
		}
		all.all, all.copies = append(all.all, c), all.copies || !c.grows && vec.LayoutOf(m.Bound.Result).IsNested()
	}
	all.growing = lo.Filter(all.all, func(c *calculation, _ int) bool { return c.grows })
	for in := (&function.WindowInput{Arena: w.Arena, Len: rows}); in.From < rows && err == nil; in.From = in.To {
		err = all.emitBatch(in)
	}
	return err
}

// gaugeAll refuses a result that would be too large, wherever in the run it is. To make all
// those before it could take hours, since each may be nearly as large.
func (all *computation) gaugeAll(rows int) (err error) {
	held := all.query.Memory.NewReservation(owner)
	defer held.Release()
	ahead := &computation{window: all.window, worker: all.worker, run: all.run.fromStart()}
	for _, c := range all.growing {
		if c.gauge == nil {
			continue
		}
		own := &calculation{measure: c.measure, framer: all.newFramer(*c.measure, ahead.run), grows: true}
		_, own.gauge, err = newAggregate(all.query, all.worker, *c.measure, ahead.run, held)
		if err != nil {
			return fault.At(c.Pos, err)
		}
		ahead.all = append(ahead.all, own)
	}
	for in := (&function.WindowInput{Arena: all.worker.Arena, Len: rows}); in.From < rows && err == nil && ahead.all != nil; in.From = in.To {
		scope := in.Arena.Open()
		_, err = ahead.readBatch(in)
		in.Arena.Release(scope)
	}
	return err
}

func (m *measure) mayGrow() bool { return !vec.LayoutOf(m.Bound.Result).IsFixed() }

// readBatch returns the columns that are passed on.
func (all *computation) readBatch(in *function.WindowInput) (*vec.Batch, error) {
	outputs, err := all.run.next(in)
	if err != nil {
		return nil, err
	}
	peers := make([][]span, len(all.keys)+1)
	for _, keys := range all.peerKeys {
		peers[keys], err = all.run.peers(in, keys)
		if err != nil {
			return nil, err
		}
	}
	for _, c := range all.all {
		c.peers = peers[len(all.keys)-c.SkippedKeys]
		if err := c.readAhead(*in); err != nil {
			return nil, fault.At(c.Pos, err)
		}
	}
	return outputs, nil
}

func (all *computation) emitBatch(in *function.WindowInput) error {
	const muchMade = 64 << 20
	defer in.Arena.Release(in.Arena.Open())
	outputs, err := all.readBatch(in)
	for from := 0; err == nil && from < outputs.Len; {
		to, frameRows := all.cut(from, outputs.Len)
		before := all.made
		err = all.emitRows(*in, outputs, from, to, frameRows)
		if err == nil && before < muchMade && all.made >= muchMade && all.query.Limits == 0 {
			err = all.gaugeAll(in.Len)
		}
		from = to
	}
	return err
}

func (c *calculation) readAhead(in function.WindowInput) (err error) {
	if !c.grows {
		return nil
	}
	in.Peers, in.Frame = c.peers, func() ([]span, error) { return c.frames, nil }
	c.frames, err = c.framer.read(&in)
	if err == nil && c.gauge != nil {
		_, err = c.gauge(&in)
	}
	return err
}

// cut returns where a part of the batch should end, and the rows in its frames. Those are 0 if
// the part has one frame throughout, and so one result.
func (all *computation) cut(from, end int) (to, frameRows int) {
	const widest = 1 << 24 // that counts, so that no sum overflows
	if len(all.growing) == 0 && !all.copies {
		return end, 0
	}
	rowsAt := func(row int) int {
		return 1 + lo.SumBy(all.growing, func(c *calculation) int { return min(int(c.frames[row].Len()), widest) })
	}
	to = from + 1
	for to < end && !all.copies && lo.EveryBy(all.growing, func(c *calculation) bool { return c.frames[to] == c.frames[from] }) {
		to++
	}
	if to-from > 2 && (to-from)*rowsAt(from) > all.pace.Rows {
		return to, 0
	}
	for to, frameRows = from+1, rowsAt(from); to < end; to++ {
		rows := rowsAt(to)
		if frameRows+rows > all.pace.Rows {
			break
		}
		frameRows += rows
	}
	return to, frameRows
}

func (all *computation) emitRows(in function.WindowInput, outputs *vec.Batch, from, to, frameRows int) (err error) {
	a := in.Arena
	defer a.Release(a.Open())
	in.From, in.To, in.Partition = in.From+from, in.From+to, in.Partition[from:to]
	results, before := a.Vectors(len(all.all)), a.Used()
	for i, c := range all.all {
		in.Peers = c.peers[from:to]
		in.Arg = func(arg int, rows []int32) (*vec.Vector, error) { return all.run.takeOrNull(a, c.args[arg], rows) }
		in.Frame = func() ([]span, error) {
			if c.grows {
				return c.frames[from:to], nil
			}
			return c.framer.read(&in)
		}
		results[i], err = c.kernel(&in)
		if err != nil {
			return fault.At(c.Pos, err)
		}
	}
	all.made += a.Used() - before
	if frameRows > 0 {
		all.pace.Observe(frameRows, a.Used()-before)
	}
	if to-from < outputs.Len {
		outputs = outputs.Slice(from, to)
	}
	return all.worker.Emit(all.out, outputs.With(results...))
}
