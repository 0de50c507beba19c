package cluster

import (
	"cmp"
	"context"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/weft/weft/internal/cluster/ship"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/format"
)

// An Env is what a worker's process has.
type Env struct {
	Functions   []*function.Function
	Formats     []*format.Format
	CacheDir    string // for plugins' compiled code; "" for none
	MemoryLimit int64  // of each task, if the job sets none
	IsLarge     bool   // as the parcel says
}

// A Worker runs some slots of one wave: all that it is assigned, or is given frames for.
type Worker struct {
	job     *job
	wave    int
	isLarge bool
	spool   spool
}

// NewWorker reads a job's file. The caller closes the worker.
func NewWorker(ctx context.Context, file *io.SectionReader, wave int, env Env) (*Worker, error) {
	j, err := ship.Read[job](ctx, file, ship.Receiver{Kinds: kinds, Functions: env.Functions, Formats: env.Formats, CacheDir: env.CacheDir})
	if err != nil {
		return nil, err
	}
	j.Settings.MemoryLimit = cmp.Or(j.Settings.MemoryLimit, env.MemoryLimit)
	return &Worker{job: j, wave: wave, isLarge: env.IsLarge}, nil
}

// MemoryLimit returns that of each task, or 0.
func (w *Worker) MemoryLimit() int64 { return w.job.Settings.MemoryLimit }

// Assign gives the worker a slot of the first wave.
func (w *Worker) Assign(slot int) { w.spool.receiver(slot) }

// Receive takes a frame of the wave before. They may come in any order.
func (w *Worker) Receive(frame []byte) error { return w.spool.receive(frame) }

// Close frees the worker's disk.
func (w *Worker) Close() { _ = w.spool.file.Close() }

// Run runs the slots' tasks, and sends their frames to the slots of the next wave. The
// driver is slot 0 after the last. Calls of send don't overlap.
func (w *Worker) Run(ctx context.Context, send func(slot int, frame []byte) error) error {
	for _, slot := range slices.Sorted(maps.Keys(w.spool.receivers)) {
		if err := w.runSlot(ctx, slot, send); err != nil {
			return err
		}
	}
	return nil
}

func (w *Worker) runSlot(ctx context.Context, slot int, send func(int, []byte) error) (err error) {
	j, in, history := w.job, w.spool.receiver(slot), uint64(0)
	out := &sender{transmit: send, checksums: make([]checksum, j.Slots), room: math.MaxInt64}
	if w.wave == j.Waves-1 {
		out.checksums = out.checksums[:1]
		if !w.isLarge {
			out.room = j.shareOfResult()
		}
	}
	if w.wave > 0 {
		history, err = in.open(j.Slots)
		if err != nil {
			return err
		}
	}
	for _, l := range in.frames {
		if j.Stages[l.Stage].Wave > w.wave {
			body, err := io.ReadAll(l.body.Data)
			if err = cmp.Or(err, out.send(l.header, body)); err != nil {
				return err
			}
		}
	}
	for _, s := range j.Stages {
		for number := range s.Tasks {
			if s.Wave == w.wave && j.SlotOf(s, number) == slot {
				if err := (&task{job: j, stage: s, number: number, in: in, out: out}).run(ctx); err != nil {
					return err
				}
			}
		}
	}
	return out.finish(slot, history)
}
