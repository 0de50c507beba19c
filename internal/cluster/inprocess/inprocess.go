// Package inprocess stands in for a cluster in tests. Jobs go through their real file, and
// frames arrive in a random order.
package inprocess

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/weft/weft/internal/cluster"
	"github.com/weft/weft/internal/format/formats"
	"github.com/weft/weft/parallel"
)

// A Transport runs each slot on a goroutine. Its workers have all the driver's functions.
type Transport struct {
	Width int
	// Meddle, unless nil, stands between a slot and the next wave. Each call of run runs the slot anew.
	Meddle func(wave, slot int, run func() ([]Frame, error)) ([]Frame, error)
}

// A Frame is on its way to a slot.
type Frame struct {
	Slot int
	Data []byte
}

// Slots implements [cluster.Transport].
func (t *Transport) Slots(context.Context) (int, error) { return t.Width, nil }

// Run implements [cluster.Transport].
func (t *Transport) Run(ctx context.Context, p *cluster.Parcel, receive func([]byte) error) error {
	var frames []Frame
	for wave := range p.Waves {
		sent, err := parallel.Map(ctx, p.Slots, p.Slots, func(ctx context.Context, slot int) ([]Frame, error) {
			run := func() ([]Frame, error) { return runSlot(ctx, p, wave, slot, frames) }
			if t.Meddle != nil {
				return t.Meddle(wave, slot, run)
			}
			return run()
		})
		if err != nil {
			return cmp.Or(ctx.Err(), cluster.DecodeFailure(cluster.EncodeFailure(err)))
		}
		frames = slices.Concat(sent...)
		rand.Shuffle(len(frames), func(i, j int) { frames[i], frames[j] = frames[j], frames[i] })
	}
	for _, f := range frames {
		if err := receive(f.Data); err != nil {
			return err
		}
	}
	return nil
}

func runSlot(ctx context.Context, p *cluster.Parcel, wave, slot int, frames []Frame) (sent []Frame, err error) {
	w, err := cluster.NewWorker(ctx, p.File, wave, cluster.Env{Functions: p.Functions, Formats: formats.All(), IsLarge: p.IsLarge})
	if err != nil {
		return nil, err
	}
	defer w.Close()
	w.Assign(slot)
	for _, f := range frames {
		if f.Slot == slot {
			if err := w.Receive(f.Data); err != nil {
				return nil, err
			}
		}
	}
	err = w.Run(ctx, func(slot int, data []byte) error { sent = append(sent, Frame{slot, data}); return nil })
	return sent, err
}
