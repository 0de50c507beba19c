// Package cluster runs a query as stages, in many processes. It schedules and moves
// nothing itself: that is a [Transport]'s work.
//
// The physical plan's stages make a chain of waves, each of the same number of slots. A slot
// reads the frames that the wave before sent it, runs its tasks, and sends frames on.
package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/internal/cluster/ship"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// A Transport starts workers, and carries frames between them.
type Transport interface {
	// Slots returns how many tasks a stage should have.
	Slots(ctx context.Context) (int, error)
	// Run has a [Worker] run each slot of each wave, and passes the last wave's frames to
	// receive, one at a time. It may run a slot again. It returns a worker's error as that was.
	Run(ctx context.Context, p *Parcel, receive func(frame []byte) error) error
}

// A Parcel is a job, ready to be sent.
type Parcel struct {
	File         *io.SectionReader
	Slots, Waves int
	Functions    []*function.Function // that workers must have been built with
	// IsLarge says that the result may be more than the transport can bring at once.
	IsLarge bool
}

// ErrTooLarge says that a result is large, though its parcel didn't say so. The driver then runs the job again.
var ErrTooLarge = errors.New("the result is too large to be brought at once")

// LargeBytes is the size past which a result is large.
const LargeBytes = 256 << 20

// SmallBytes is the usual size up to which a join's side is broadcast.
const SmallBytes = 16 << 20

// A Driver is an [engine.Cluster].
type Driver struct {
	Transport  Transport
	SmallBytes float64
}

// Run implements [engine.Cluster].
func (d *Driver) Run(q *engine.Handover, sinks ...source.Sink) error {
	_, _, err := d.run(q, sinks, false)
	return err
}

// Explain implements [engine.Cluster].
func (d *Driver) Explain(q *engine.Handover, note func(*physical.Node) string) (string, error) {
	j, err := d.newJob(q, nil)
	if err != nil {
		return "", err
	}
	return j.Format(nil, note), nil
}

// Measure implements [engine.Cluster].
func (d *Driver) Measure(q *engine.Handover, sink source.Sink) (string, error) {
	j, reports, err := d.run(q, []source.Sink{sink}, true)
	if err != nil {
		return "", err
	}
	return j.explain(reports), nil
}

func (d *Driver) run(q *engine.Handover, sinks []source.Sink, measure bool) (*job, []*report, error) {
	file := new(temp.File)
	defer file.Close()
	j, err := d.newJob(q, file)
	if err != nil {
		return nil, nil, err
	}
	j.IsMeasured = measure
	if len(sinks) == 1 {
		j.Parts, err = format.Divide(sinks[0])
	}
	if err != nil {
		return nil, nil, err
	}
	if j.Parts != nil {
		defer j.Parts.Remove()
	}
	p, err := pack(q, j, file)
	if err != nil {
		return nil, nil, err
	}
	s, err := d.attempt(q.Functions.Ctx, p, q.Memory.Disk())
	if err != nil {
		return nil, nil, err
	}
	defer s.file.Close()
	own := &task{job: j, stage: j.Driver(), in: s.receiver(0)}
	reports, err := own.readNotes()
	if err == nil {
		err = own.deliver(q, reports, sinks)
	}
	return j, reports, err
}

func pack(q *engine.Handover, j *job, file *temp.File) (*Parcel, error) {
	return bind.Catch(func() *Parcel {
		stowed := map[function.Resources]function.Resources{}
		s := ship.Sender{Kinds: kinds, Query: q.Functions, Stow: func(r function.Resources) function.Resources {
			if stowed[r] == nil {
				stowed[r] = stow(q, file, r)
			}
			return stowed[r]
		}}
		for _, b := range plan.Bounds(q.Root) {
			if !b.Func.Builtin && b.Func.Whole == nil {
				j.Resources = s.Stow(q.Functions.Resources)
			}
		}
		functions, err := ship.Write(file, j, s)
		check(err)
		return &Parcel{file.All(), j.Slots, j.Waves, functions, j.Parts == nil && j.ResultBytes > LargeBytes}
	})
}

// attempt runs a job until its result is whole. Nothing has been passed on before then,
// so a second run doubles no row.
func (d *Driver) attempt(ctx context.Context, p *Parcel, disk *temp.Space) (s *spool, err error) {
	const mostRuns = 3
	for run := 1; ; run++ {
		s = &spool{file: temp.File{Space: disk}}
		if err = d.Transport.Run(ctx, p, s.receive); err == nil {
			_, err = s.receiver(0).open(p.Slots)
		}
		if err == nil {
			return s, nil
		}
		_ = s.file.Close()
		if errors.Is(err, ErrTooLarge) && !p.IsLarge {
			p.IsLarge = true
		} else if run >= mostRuns || !errors.Is(err, ErrInconsistent) {
			return nil, err
		}
	}
}

// readNotes passes on what scans remarked, and returns the tasks' reports in the order of their rows.
func (t *task) readNotes() (reports []*report, err error) {
	for _, files := range t.job.Files {
		defer files.SumUp()
	}
	for _, b := range t.in.blocks(t.stage, 0, notes) {
		var n note
		if err := json.NewDecoder(b.Data).Decode(&n); err != nil {
			return nil, err
		}
		if n.Report != nil {
			reports = append(reports, n.Report)
		} else if err := t.job.Files[n.Files].Hear(*n.Remark); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

// deliver gives the sinks the files that the tasks wrote, or else their rows.
func (t *task) deliver(q *engine.Handover, reports []*report, sinks []source.Sink) (err error) {
	q.Tally.Written.Store(0) // what travels with the job was counted there
	t.job.running = t
	for i, x := range t.job.Results {
		if t.job.Parts == nil && err == nil {
			err = q.RunHere(&plan.Scan{Source: &input{Job: t.job, Exchange: x}, Cols: x.Cols, Fields: lo.Range(len(x.Cols))}, sinks[i].NewWriter)
		}
	}
	for _, r := range reports {
		if r.Part != "" && err == nil {
			q.Tally.Written.Add(r.Rows)
			err = errors.Join(q.Functions.Ctx.Err(), t.job.Parts.Adopt(r.Part))
		}
	}
	q.Tally.Read.Store(lo.SumBy(reports, func(r *report) int64 { return lo.Ternary(t.job.Stages[r.Stage].OnlySamples(), 0, r.RowsRead) }))
	q.Tally.Spilled.Add(lo.SumBy(reports, func(r *report) int64 { return r.Spilled }))
	return err
}
